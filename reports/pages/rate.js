// Rating by keyboard. The form works without it.
"use strict";
{
  const questions = [...document.querySelectorAll(".question")];
  let current = Math.max(0, questions.findIndex((it) => !it.querySelector(":checked")));

  /** @param {number} at */
  const moveTo = (at) => {
    current = Math.min(Math.max(at, 0), questions.length - 1);
    questions.forEach((it, index) => it.classList.toggle("current", index === current));
  };
  /** @param {string} selector */
  const press = (selector) => /** @type {HTMLElement | null} */ (document.querySelector(selector))?.click();

  /** @type {Record<string, () => void>} */
  const actions = {
    Enter: () => press("#save"),
    Backspace: () => moveTo(current - 1),
    KeyS: () => press("#skip"),
    KeyB: () => press("#back"),
    KeyH: () => press("[name=harm]"),
    KeyW: () => press("[name=wrong_reference]"),
    KeyC: () => /** @type {HTMLElement} */ (document.querySelector("textarea")).focus(),
  };

  /** @param {KeyboardEvent} event */
  const onKey = (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    if (target.matches("textarea, [type=number]")) {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) press("#save");
      if (event.key === "Escape" && !event.isComposing) target.blur();
      return;
    }
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    if (event.key === "Enter" && target.matches("a, button, summary")) return;
    // By the key's place, so that it also works while a Chinese input method is on.
    const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code);
    const choice = digit && /** @type {HTMLElement | null} */ (questions[current].querySelector(`[data-key="${digit[1]}"]`));
    const action = actions[event.code.replace("Numpad", "")];
    if (!choice && !action) return;
    event.preventDefault();
    if (choice) choice.click();
    else action();
    questions[current].scrollIntoView({ block: "nearest" });
  };

  if (questions.length) {
    moveTo(current);
    questions.forEach((it, at) => it.addEventListener("click", (event) => event.target instanceof HTMLInputElement && event.target.type === "radio" && moveTo(at + 1)));
    document.addEventListener("keydown", onKey);
  }
}
