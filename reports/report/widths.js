// A phone shows no scroll bar, so a table that is wider than the screen says that it has more columns.

function announceHiddenColumns() {
  const words = document.body.dataset.scrollHint;
  if (!words) return;
  /** @type {Map<Element, HTMLElement>} */
  const hints = new Map();
  const observer = new ResizeObserver((changes) => {
    for (const { target } of changes) {
      const hint = hints.get(target);
      if (hint) hint.hidden = target.scrollWidth <= target.clientWidth + 1;
    }
  });
  for (const frame of document.querySelectorAll(".scroll")) {
    const hint = document.createElement("p");
    hint.className = "scroll-hint";
    hint.textContent = words;
    hint.hidden = true;
    frame.before(hint);
    hints.set(frame, hint);
    observer.observe(frame);
  }
}

announceHiddenColumns();
