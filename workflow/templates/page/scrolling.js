// A block that scrolls needs a tab stop, so that the arrow keys can scroll it.
const scrollObserver = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.scrollWidth > target.clientWidth) target.tabIndex = 0;
    else target.removeAttribute("tabindex");
  }
});
document.fonts.ready.then(() => {
  for (const block of document.querySelectorAll(".wide, .math.block, pre code")) {
    scrollObserver.observe(block);
  }
});
