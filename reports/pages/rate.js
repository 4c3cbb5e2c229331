// Rating by keyboard. The form works without it.
"use strict";
if (document.querySelector("#rating .question")) {
  /**
   * A score that is being typed on a question with choices.
   * @typedef {object} Typing
   * @property {number} position The question's.
   * @property {string} text
   * @property {HTMLInputElement | undefined} before The choice that comes back if the text turns out to name none.
   * @property {number} at When its last key was pressed.
   */

  // Digits that follow a refused number this closely are the rest of it.
  const REST_OF_A_NUMBER_MS = 1000;
  /** @type {Record<string, string>} */
  const SIGNS = { Period: ".", Comma: ".", NumpadDecimal: ".", Minus: "-", NumpadSubtract: "-" };

  /** @param {string} selector */
  const element = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
  const form = element("#rating");
  const refusal = element("#no-such-choice");
  const questions = [...document.querySelectorAll(".question")];
  const last = questions.length - 1;

  /** @param {number} position */
  const inputsOf = (position) => [...questions[position].querySelectorAll("input")];
  /** @param {number} position */
  const typedFieldOf = (position) => inputsOf(position).find((input) => input.type === "text");
  /** @param {HTMLInputElement} input */
  const isFilled = (input) => (input.type === "text" ? input.value !== "" : input.checked);

  let current = Math.max(0, questions.findIndex((_, position) => !inputsOf(position).some(isFilled)));
  /** @type {Typing | null} */
  let typing = null;

  /** @param {Element} target */
  const reveal = (target) => {
    // The buttons stay at the foot of the form, and cover what is under them.
    const covered = `${element("#rating .foot").offsetHeight + 8}px`;
    /** @type {HTMLElement} */ (target).style.scrollMarginBottom = covered;
    target.scrollIntoView({ block: "nearest" });
  };

  /** @param {number} position */
  const mark = (position) => {
    current = Math.min(Math.max(position, 0), last);
    questions.forEach((question, index) => question.classList.toggle("current", index === current));
  };

  /** @param {number} position */
  const moveTo = (position) => {
    mark(position);
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
    typedFieldOf(current)?.focus();
    typedFieldOf(current)?.select();
    reveal(questions[current]);
  };

  /**
   * @param {number} position
   * @param {string} text
   */
  const choiceNamed = (position, text) =>
    inputsOf(position).find((input) => Number(input.dataset.key) === Number(text));

  /**
   * Whether further keys could make a choice of it, as 1 can become 10 and 4 can become 4.5.
   * @param {number} position
   * @param {string} text
   */
  const canGrow = (position, text) =>
    inputsOf(position).some(({ dataset: { key = "" } }) => key.startsWith(text) && key !== text);

  /**
   * @param {number} position
   * @param {string} text
   */
  const canMean = (position, text) => Boolean(choiceNamed(position, text)) || canGrow(position, text);

  /**
   * @param {number} position
   * @param {HTMLInputElement | undefined} choice
   */
  const choose = (position, choice) => {
    const inputs = inputsOf(position);
    if (inputs.find(isFilled) === choice) return;
    for (const input of inputs) input.checked = input === choice;
    inputs[0].dispatchEvent(new Event("input", { bubbles: true }));
  };

  /** @param {Typing} refused */
  const refuse = ({ position, text }) => {
    const name = questions[position].querySelector("legend")?.textContent ?? "";
    const words = refusal.dataset.words ?? "";
    refusal.textContent = words.replace("{typed}", text).replace("{name}", () => name);
    refusal.hidden = false;
  };

  /**
   * Whether the character belongs to the score that is being typed, and does not begin the next one.
   * @param {Typing} score
   * @param {string} character
   */
  const continues = ({ position, text, at }, character) => {
    if (!canMean(position, text)) return Date.now() - at < REST_OF_A_NUMBER_MS;
    if (character === "-") return false;
    if (character === "." || text.endsWith(".") || !choiceNamed(position, text)) return true;
    if (inputsOf(position).some((input) => input.dataset.key?.startsWith(text + character))) return true;
    // On a scale that ends at 5, 10 is a mistake and not a 1.
    const following = Math.min(position + 1, last);
    return text + character === "10" && !typedFieldOf(following) && !canMean(following, "0");
  };

  /**
   * Returns whether the key is used up. If not, the browser puts it into the field that has the focus by then.
   * @param {string} character
   */
  const type = (character) => {
    if (typing && continues(typing, character)) {
      typing = { ...typing, text: typing.text + character, at: Date.now() };
    } else {
      if (typing && choiceNamed(typing.position, typing.text)) mark(typing.position + 1);
      typing = null;
      if (typedFieldOf(current)) {
        moveTo(current);
        return false;
      }
      const text = character === "." ? "0." : character;
      typing = { position: current, text, before: inputsOf(current).find(isFilled), at: Date.now() };
    }
    const { position, text, before } = typing;
    const choice = choiceNamed(position, text);
    choose(position, choice ?? before);
    if (!canMean(position, text)) refuse(typing);
    const isComplete = choice && !canGrow(position, text) && !text.endsWith(".");
    mark(isComplete ? position + 1 : position);
    reveal(questions[current]);
    reveal(choice?.parentElement ?? questions[position]);
    return true;
  };

  /** @param {string} selector */
  const toggle = (selector) => {
    const box = /** @type {HTMLElement | null} */ (form.querySelector(selector));
    if (!box) return;
    box.click();
    reveal(box.parentElement ?? box);
  };

  const comment = () => {
    const field = element("#rating textarea");
    field.focus();
    reveal(field);
  };

  /** @type {Record<string, () => void>} */
  const actions = {
    Enter: () => element("#save").click(),
    KeyN: () => moveTo(current + 1),
    Backspace: () => moveTo(current - 1),
    KeyS: () => element("#skip").click(),
    KeyB: () => element("#back")?.click(),
    KeyH: () => toggle("[name=harm]"),
    KeyW: () => toggle("[name=wrong_reference]"),
    KeyA: () => element("#answer").scrollIntoView(),
    KeyC: comment,
  };

  /** @param {string} code */
  const act = (code) => {
    const unfinished = typing && !choiceNamed(typing.position, typing.text) ? typing : null;
    typing = null;
    // Saving now would store the choice from before, which is not what was typed.
    if (unfinished && code === "Enter") refuse(unfinished);
    else if (unfinished && code === "Backspace") moveTo(unfinished.position);
    else actions[code]();
  };

  /** @param {KeyboardEvent} event */
  const onKey = (event) => {
    const target = /** @type {HTMLInputElement} */ (event.target);
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      act("Enter");
      return;
    }
    if (event.key === "Escape" && !event.isComposing) target.blur();
    if (target.matches("textarea") || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (event.key === "Enter" && target.matches("a, button, summary")) return;

    // A key goes by its place, so that it also works while a Chinese input method is on.
    const character = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1] ?? SIGNS[event.code];
    const code = event.code.replace("Numpad", "");
    const isInAField = target.matches("[type=text]");
    if (isInAField && (character || (code === "Backspace" && target.value))) return;
    if (!character && !actions[code]) return;
    // Keys that are meant for the next answer must not change the one that is being saved.
    if (event.repeat || form.hasAttribute("aria-busy")) {
      event.preventDefault();
      return;
    }
    form.classList.add("by-keys");
    refusal.hidden = true;
    // A link that was used before would take the Enter that is meant to save.
    if (target.matches("a, button, summary")) target.blur();
    if (character && !type(character)) return;
    event.preventDefault();
    if (!character) act(isInAField && code === "Enter" && current < last ? "KeyN" : code);
  };

  for (const [position, question] of questions.entries()) {
    question.addEventListener("focusin", () => {
      typing = null;
      mark(position);
    });
    question.addEventListener("click", (event) => {
      if (!(event.target instanceof HTMLInputElement) || event.target.type !== "radio") return;
      typing = null;
      refusal.hidden = true;
      mark(position + 1);
    });
  }
  form.addEventListener("problem", (event) => {
    const field = /** @type {CustomEvent<string | null>} */ (event).detail;
    const position = questions.findIndex((_, index) => inputsOf(index)[0].name === field);
    if (position >= 0) moveTo(position);
    else if (field) comment();
    else element("#problem").scrollIntoView({ block: "nearest" });
  });
  document.addEventListener("keydown", onKey);
  mark(current);
}
