// Sends the organiser's forms to the API, and shows what comes back. A form says what follows a success:
//   data-then   The next page, in which `{name}` stands for a field of the reply. An empty one is this page, reloaded.
//   data-stays  The live parts of this page are brought up to date.
// A button with `data-shows` gets a piece of a page, for the element of that id.
// Other scripts hear by the form's event `sending` that it is sent, and by `replied` of a success.
"use strict";
{
  const UNAUTHORIZED = 401;

  /** @typedef {{message?: string, field?: string | null}} Refusal */

  /**
   * @param {Element} parent
   * @param {string} selector
   */
  const child = (parent, selector) => /** @type {HTMLElement} */ (parent.querySelector(selector));

  /**
   * What is no number is sent as it was typed, for the server to refuse.
   * @param {HTMLInputElement} input
   */
  const valueOf = (input) => {
    const isANumber = input.inputMode === "decimal" && input.value.trim() && Number.isFinite(Number(input.value));
    return isANumber ? Number(input.value) : input.value;
  };

  /**
   * A field that is left blank is not sent, and so has its default.
   * @param {HTMLFormElement} form
   */
  const studyFields = (form) => {
    /** @type {Record<string, string | string[] | number>} */
    const fields = {};
    for (const control of /** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll("[name]"))) {
      // A Chinese input method writes full-width digits.
      const number = control.inputMode ? Number(control.value.normalize("NFKC").replace(/%\s*$/, "")) : NaN;
      if ("lines" in control.dataset) fields[control.name] = control.value.split("\n");
      else if (!control.value.trim()) continue;
      else if (!Number.isFinite(number)) fields[control.name] = control.value;
      else fields[control.name] = "percent" in control.dataset ? number / 100 : number;
    }
    return fields;
  };

  /**
   * A study is asked for in JSON, as is a form with `data-json`. Everything else is a multipart form.
   * @param {HTMLFormElement} form
   */
  const bodyOf = (form) => {
    if ("json" in form.dataset) {
      const inputs = [...form.querySelectorAll("input")];
      return JSON.stringify(Object.fromEntries(inputs.map((input) => [input.name, valueOf(input)])));
    }
    return "study" in form.dataset ? JSON.stringify(studyFields(form)) : new FormData(form);
  };

  /**
   * A browser will not send a file that has been saved again since it was chosen, and does not say why.
   * @param {HTMLFormElement} form
   * @returns {Promise<Refusal>}
   */
  const whyNothingCameBack = async (form) => {
    for (const input of form.querySelectorAll("input")) {
      for (const file of input.files ?? []) {
        const isReadable = await file.slice(0, 1).arrayBuffer().then(() => true, () => false);
        if (isReadable) continue;
        input.value = "";
        return { message: `${document.body.dataset.fileHasChanged} ${file.name}`, field: input.name };
      }
    }
    return { message: document.body.dataset.noReply };
  };

  /**
   * A refusal comes back in the page's language, and calls a setting by its label on the form.
   * @param {HTMLFormElement} form
   * @param {string} address
   * @returns {Promise<{reply: string} | {refusal: Refusal}>}
   */
  const post = async (form, address) => {
    try {
      const response = await fetch(`${address}?lang=${document.body.dataset.language}`, {
        method: "POST",
        headers: { "Clinjudge-Front-End": "page" },
        body: bodyOf(form),
      });
      const loggedOut = child(document.body, "#logged-out");
      loggedOut.hidden = response.status !== UNAUTHORIZED;
      if (!loggedOut.hidden) return { refusal: { message: loggedOut.textContent ?? "" } };
      if (response.ok) return { reply: await response.text() };
      const { message, field } = (await response.json()).error;
      return { refusal: { message, field } };
    } catch {
      return { refusal: await whyNothingCameBack(form) };
    }
  };

  /**
   * @param {HTMLFormElement} form
   * @param {Refusal} refusal
   */
  const showRefusal = (form, refusal) => {
    for (const control of form.querySelectorAll("[name]")) {
      if (control.getAttribute("name") !== refusal.field) continue;
      control.setAttribute("aria-invalid", "true");
      // The advice on a file may name the choices on reading it, which are the first that are folded away.
      const folded = control.closest("details") ?? (control.matches("[type=file]") && form.querySelector("details"));
      if (folded) folded.open = true;
    }
    const banner = child(form, "[role=alert]");
    banner.textContent = refusal.message ?? "";
    banner.hidden = false;
    banner.scrollIntoView({ block: "nearest" });
  };

  // What any form of the page was told before would pass for the answer to the latest.
  const hideRefusals = () => {
    for (const banner of document.querySelectorAll("form [role=alert]")) {
      banner.setAttribute("hidden", "");
      banner.textContent = "";
    }
    for (const control of document.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
  };

  /**
   * @param {HTMLFormElement} form
   * @param {string} reply
   */
  const goOn = (form, reply) => {
    form.dispatchEvent(new CustomEvent("replied", { bubbles: true, detail: reply }));
    const nextPage = form.dataset.then;
    if (nextPage === undefined) {
      document.dispatchEvent(new Event("outdated"));
    } else if (nextPage) {
      location.href = nextPage.replace(/\{(\w+)\}/, (_, name) => encodeURIComponent(JSON.parse(reply)[name]));
    } else {
      location.reload();
    }
  };

  // What was shown for a form no longer holds once the form is changed, nor does what is still on its way.
  let edits = 0;
  document.addEventListener("input", (event) => {
    const button = /** @type {HTMLInputElement} */ (event.target).form?.querySelector("[data-shows]");
    if (!button) return;
    edits += 1;
    child(document.body, `#${button.getAttribute("data-shows")}`).textContent = "";
  });

  document.addEventListener("submit", async (event) => {
    const form = /** @type {HTMLFormElement} */ (event.target);
    if (!("then" in form.dataset || "stays" in form.dataset)) return;
    event.preventDefault();
    if (form.hasAttribute("aria-busy") || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;

    const shownIn = document.getElementById(event.submitter?.dataset.shows ?? "");
    const editsBefore = edits;
    hideRefusals();
    form.dispatchEvent(new Event("sending", { bubbles: true }));
    // Disabling the button would take the keyboard's focus away.
    form.setAttribute("aria-busy", "true");
    const outcome = await post(form, event.submitter?.getAttribute("formaction") ?? form.action);
    form.removeAttribute("aria-busy");

    if ("refusal" in outcome) {
      if (shownIn) shownIn.textContent = "";
      showRefusal(form, outcome.refusal);
    } else if (!shownIn) {
      goOn(form, outcome.reply);
    } else if (edits === editsBefore) {
      shownIn.innerHTML = outcome.reply;
      shownIn.focus({ preventScroll: true });
      shownIn.scrollIntoView();
    }
  });

  document.addEventListener("focusin", ({ target }) => {
    if (target instanceof HTMLInputElement && "link" in target.dataset) target.select();
  });

  // The server never sees what follows the `#`, but a browser carries it from the form's address to the next page.
  const login = document.querySelector("form#login");
  login?.setAttribute("action", login.getAttribute("action") + location.hash);

  // A page that Back brings out of the browser's memory may be older than a run, or than the end of a login.
  addEventListener("pageshow", (event) => {
    if (event.persisted) location.reload();
  });
}
