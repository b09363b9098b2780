// Return a description of each fault in the layout of the open page.
async () => {
  await document.fonts.ready;
  await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  const faults = [];
  const check = (selector, fault, isFaulty) => {
    for (const element of document.querySelectorAll(selector)) {
      if (element.checkVisibility() && isFaulty(element, getComputedStyle(element))) {
        faults.push(`${fault}: ${(element.alt ?? element.textContent).trim().slice(0, 80)}`);
      }
    }
  };
  const hasText = (element) => [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  const canScroll = (overflow) => ["auto", "scroll"].includes(overflow);
  const getExcessWidth = (element) => element.scrollWidth - element.clientWidth;
  check("html", "page overflow", (element) => getExcessWidth(element) > 0);
  check("body *", "small text", (element, style) => hasText(element) && parseFloat(style.fontSize) < 12);
  // A figure's text is 12 px when its tile is 390 px wide.
  check("img", "small figure", (element) => element.width < 390);
  check("main *", "vertical scroll bar", (element, style) =>
    canScroll(style.overflowY) && element.scrollHeight > element.clientHeight);
  check(".math.block", "stray scroll bar", (element) =>
    getExcessWidth(element) > 0 && (innerWidth > 800 || getExcessWidth(element) < 4));
  if (innerWidth > 800) {
    check("section", "slide overflow", (element) => element.offsetHeight > innerHeight + 1);
    check("section :is(.wide, code)", "slide scroll bar", (element) => getExcessWidth(element) > 1);
    check(".slide-body", "shrunken slide", (_, style) => style.zoom < 0.75);
    const readHeading = (slide) => slide.firstElementChild.textContent;
    check("section:has(.slide-body > .math.block:first-child)", "equation without its sentence", (slide) =>
      readHeading(slide) === readHeading(slide.previousElementSibling));
  }
  return faults;
}
