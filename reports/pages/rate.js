// Rating by keyboard. The form works without it.
"use strict";
{
  const questions = [...document.querySelectorAll(".question")];
  let current = Math.max(0, questions.findIndex((question) => !question.querySelector(":checked")));

  /** @param {number} position */
  const moveTo = (position) => {
    current = Math.min(Math.max(position, 0), questions.length - 1);
    questions.forEach((question, index) => question.classList.toggle("current", index === current));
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

  /**
   * The choice that a digit picks in the current question, if there is one.
   * @param {string} code
   */
  const choiceFor = (code) => {
    const digit = /^(?:Digit|Numpad)(\d)$/.exec(code);
    if (!digit) return null;
    return /** @type {HTMLElement | null} */ (questions[current].querySelector(`[data-key="${digit[1]}"]`));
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
    // A key goes by its place, so that it also works while a Chinese input method is on.
    const choice = choiceFor(event.code);
    const action = actions[event.code.replace("Numpad", "")];
    if (!choice && !action) return;
    event.preventDefault();
    if (choice) choice.click();
    else action();
    questions[current].scrollIntoView({ block: "nearest" });
  };

  if (questions.length) {
    moveTo(current);
    for (const [position, question] of questions.entries()) {
      question.addEventListener("click", (event) => {
        if (event.target instanceof HTMLInputElement && event.target.type === "radio") moveTo(position + 1);
      });
    }
    document.addEventListener("keydown", onKey);
  }
}
