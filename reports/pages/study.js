// What the forms of a rating study need beyond being sent, and the buttons that copy a link. A form may have:
//   data-tells   The reply's `messages` and `warnings` are shown in the form's `.outcome`, or else in the page's.
//   data-resets  It is emptied after a success, so that a second click does not repeat it.
//   data-fills   The id of the form that takes the reply's `size` and `overlap`, unless it names another page.
"use strict";
{
  const KEPT_FOR_THE_NEXT_PAGE = "clinjudge-study-outcome";
  const COPIED_IS_SHOWN_FOR_MS = 2500;

  /**
   * @typedef {{messages: string[], warnings: string[], size?: number, overlap?: number, top_up_page?: string}} Reply
   */

  /**
   * @param {HTMLElement} outcome
   * @param {Reply} reply
   */
  const tell = (outcome, reply) => {
    /**
     * @param {string} text
     * @param {string} className
     */
    const addLine = (text, className) => {
      outcome.append(Object.assign(document.createElement("p"), { textContent: text, className }));
    };
    outcome.textContent = "";
    for (const message of reply.messages) addLine(message, "");
    for (const warning of reply.warnings) addLine(warning, "banner");
    if (reply.top_up_page) {
      const link = { href: reply.top_up_page, textContent: outcome.dataset.toTheStudy, className: "button main" };
      addLine("", "");
      outcome.lastElementChild?.append(Object.assign(document.createElement("a"), link));
    } else if (outcome.dataset.afterwards) {
      addLine(outcome.dataset.afterwards, "muted");
    }
    if (outcome.hasChildNodes()) outcome.focus();
  };

  /**
   * @param {HTMLFormElement} form
   * @param {Reply} plan
   */
  const fill = (form, plan) => {
    /** @param {string} name */
    const field = (name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));
    field("size").value = String(plan.size);
    field("overlap").value = String(Math.round(100 * (plan.overlap ?? 0)));
  };

  const pageOutcome = document.getElementById("outcome");

  document.addEventListener("replied", (event) => {
    const form = /** @type {HTMLFormElement} */ (event.target);
    if (!("tells" in form.dataset)) return;
    const text = /** @type {CustomEvent<string>} */ (event).detail;
    const reply = JSON.parse(text);
    const outcome = /** @type {HTMLElement | null} */ (form.querySelector(".outcome")) ?? pageOutcome;
    if (form.dataset.then) sessionStorage.setItem(KEPT_FOR_THE_NEXT_PAGE, JSON.stringify({ ...reply, raters: [] }));
    else if (outcome) tell(outcome, reply);
    if ("resets" in form.dataset) {
      // A size that a plan has filled in would come back with the reset.
      form.querySelector("[name=size]")?.removeAttribute("value");
      form.reset();
    }
    const filled = document.getElementById(form.dataset.fills ?? "");
    if (filled instanceof HTMLFormElement && !reply.top_up_page) fill(filled, reply);
  });

  // What a form said before must not pass for its answer to what it holds now.
  document.addEventListener("input", ({ target }) => {
    /** @type {Element} */ (target).closest("form")?.querySelector(".outcome")?.replaceChildren();
  });
  document.addEventListener("sending", () => {
    for (const outcome of document.querySelectorAll(".outcome")) outcome.replaceChildren();
  });

  const kept = pageOutcome && sessionStorage.getItem(KEPT_FOR_THE_NEXT_PAGE);
  if (kept) {
    sessionStorage.removeItem(KEPT_FOR_THE_NEXT_PAGE);
    tell(pageOutcome, JSON.parse(kept));
  }

  /**
   * A page that is served without TLS, as in most hospitals, has no `navigator.clipboard`.
   * @param {HTMLInputElement} link
   */
  const copy = async (link) => {
    try {
      await navigator.clipboard.writeText(link.value);
      return true;
    } catch {
      link.focus();
      link.select();
      return document.execCommand("copy");
    }
  };

  document.addEventListener("click", async ({ target: button }) => {
    if (!(button instanceof HTMLButtonElement && "copies" in button.dataset)) return;
    const isCopied = await copy(/** @type {HTMLInputElement} */ (button.parentElement?.querySelector("[data-link]")));
    if (isCopied) button.focus();
    const label = button.dataset.label ?? button.textContent ?? "";
    button.dataset.label = label;
    button.textContent = (isCopied ? button.dataset.copied : button.dataset.notCopied) ?? label;
    setTimeout(() => {
      button.textContent = label;
    }, COPIED_IS_SHOWN_FOR_MS);
  });
}
