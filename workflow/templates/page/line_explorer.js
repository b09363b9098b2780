{
  const figure = document.currentScript.parentElement;
  const select = (selector) => figure.querySelector(selector);
  const selectAll = (selector) => [...figure.querySelectorAll(selector)];
  const { x, y, mean, handleX, bestY, low, high, area } = JSON.parse(select("[type$=json]").text);
  const [squares, points, handles] = [".square", ".point", ".handle"].map(selectAll);
  const unitsPerCoordinate = (high - low) / (area.bottom - area.top);
  const toCoordinate = (value) => area.bottom - (value - low) / unitsPerCoordinate;
  const formatNumber = (value, digits) => String(Number(value.toPrecision(digits)));
  const setAttributes = (element, attributes) => {
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  };
  let heights; // of the line at each value of handleX, in data units

  const drawLine = (newHeights) => {
    heights = newHeights.map((height) => Math.min(high, Math.max(low, height)));
    const slope = (heights[1] - heights[0]) / (handleX[1] - handleX[0]);
    let sse = 0;
    squares.forEach((square, index) => {
      const fitted = heights[0] + slope * (x[index] - handleX[0]);
      const side = Math.abs(y[index] - fitted) / unitsPerCoordinate;
      const pointX = points[index].cx.baseVal.value;
      sse += (y[index] - fitted) ** 2;
      setAttributes(square, {
        x: 2 * pointX > area.left + area.right ? pointX - side : pointX,
        y: toCoordinate(Math.max(y[index], fitted)),
        width: side,
        height: side,
      });
    });
    const [y1, y2] = heights.map(toCoordinate);
    for (const line of selectAll("line")) setAttributes(line, { y1, y2 });
    handles.forEach((handle, index) => setAttributes(handle, {
      transform: `translate(0 ${toCoordinate(heights[index])})`,
      "aria-valuenow": heights[index],
      "aria-valuetext": formatNumber(heights[index], 4),
    }));
    select(".intercept").textContent = formatNumber(heights[0] - slope * handleX[0], 4);
    select(".slope").textContent = formatNumber(slope, 4);
    select(".sse").textContent = formatNumber(sse, 6);
  };
  const shiftHeights = (start, indices, shift) =>
    drawLine(start.map((height, index) => (indices.includes(index) ? height + shift : height)));

  const enableDragging = (element, indices) => {
    element.addEventListener("pointerdown", (press) => {
      const start = heights;
      const unitsPerPixel = unitsPerCoordinate / select("svg").getScreenCTM().d;
      element.setPointerCapture(press.pointerId);
      element.onpointermove = (move) =>
        shiftHeights(start, indices, (press.clientY - move.clientY) * unitsPerPixel);
    });
    element.addEventListener("lostpointercapture", () => (element.onpointermove = null));
    // Browsers ignore touch-action on an SVG's children, and would scroll the page.
    element.addEventListener("touchstart", (event) => event.preventDefault(), { passive: false });
  };

  const percentSteps = {
    ArrowUp: 1, ArrowRight: 1, ArrowDown: -1, ArrowLeft: -1,
    PageUp: 10, PageDown: -10, End: 100, Home: -100,
  };
  handles.forEach((handle, index) => {
    enableDragging(handle, [index]);
    handle.addEventListener("keydown", (event) => {
      if (!(event.key in percentSteps) || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      const percent = percentSteps[event.key] / (event.shiftKey ? 10 : 1);
      shiftHeights(heights, [index], (percent * (high - low)) / 100);
    });
  });
  enableDragging(select(".line-target"), [0, 1]);
  select(".show-best").addEventListener("click", () => drawLine(bestY));
  select(".show-mean").addEventListener("click", () => drawLine([mean, mean]));
  for (const element of selectAll(".needs-script")) element.removeAttribute("hidden");
  drawLine([mean, mean]);
}
