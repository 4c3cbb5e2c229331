// Keeps what a rater enters. Each change goes to the server as a draft, and stays in the browser until it has arrived.
"use strict";
if (document.querySelector("#rating")) {
  /** @typedef {Record<string, string>} Entries The text of each field that is not blank. */
  /** @typedef {Record<string, {text: string, before: string}>} Changes */
  /** @typedef {{message: string, field: string | null}} Problem */
  /** @typedef {{entries: Entries, is_unsaved: boolean, problem: Problem | null, next: string | null}} FormState */

  const PAUSE_IN_TYPING_MS = 400;
  const GIVE_UP_AFTER_MS = 15000;
  // No score or flag has this text, so the server sees a change even in one that was set back to what it was.
  const TOUCHED = "?";

  const form = /** @type {HTMLFormElement} */ (document.querySelector("#rating"));
  /** @param {string} selector */
  const part = (selector) => /** @type {HTMLInputElement} */ (form.querySelector(selector));
  const fields = /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll("input:not([type=hidden]), textarea")]);
  const banner = part("#problem");
  const answerId = part("[name=answer]").value;
  const storageKey = `clinjudge-unsent-${answerId}`;

  /** @type {Entries} */
  let onServer = JSON.parse(part("[name=shown]").value);
  /** @type {string | null} */
  let whyTheLinkIsClosed = null;
  let serverHasADraft = !part("#unsaved").hidden;

  // All tabs share the unsent changes. A browser may refuse to store them, and then only this page has them.
  /** @type {Changes | null} */
  let unstored = null;

  /** @returns {Changes} */
  const unsent = () => {
    try {
      return unstored ?? JSON.parse(localStorage.getItem(storageKey) ?? "{}");
    } catch {
      return {};
    }
  };
  const hasUnsent = () => Object.keys(unsent()).length > 0;

  /** @param {Changes} changes */
  const setUnsent = (changes) => {
    try {
      if (Object.keys(changes).length) localStorage.setItem(storageKey, JSON.stringify(changes));
      else localStorage.removeItem(storageKey);
      unstored = null;
    } catch {
      unstored = changes;
    }
  };

  /** @param {HTMLInputElement} field */
  const isTickable = (field) => field.type === "radio" || field.type === "checkbox";

  const showEntries = () => {
    const changes = unsent();
    for (const field of fields) {
      const text = changes[field.name]?.text ?? onServer[field.name] ?? "";
      if (isTickable(field)) field.checked = field.value === text;
      // Writing the same text again would move the cursor.
      else if (field.value !== text) field.value = text;
    }
    part("#unsaved").hidden = !serverHasADraft && !hasUnsent();
  };

  /** @param {Problem} problem */
  const showProblem = ({ message, field }) => {
    banner.textContent = message;
    banner.dataset.field = field ?? "";
    banner.hidden = false;
    form.dispatchEvent(new CustomEvent("problem", { detail: field }));
  };

  /**
   * The server takes over the fields that differ from `shown`, and leaves the others as it has them.
   * @param {string} action
   * @param {Changes} changes
   */
  const bodyOf = (action, changes) => {
    const body = new URLSearchParams({ answer: answerId, [action]: "1" });
    /** @type {Entries} */
    const shown = {};
    for (const [name, { text, before }] of Object.entries(changes)) {
      if (text) body.set(name, text);
      shown[name] = name === "comment" ? before : TOUCHED;
    }
    body.set("shown", JSON.stringify(shown));
    return body;
  };

  /**
   * What was entered while the request was under way stays unsent.
   * @param {Changes} sent
   */
  const forgetArrived = (sent) => {
    const changes = unsent();
    for (const [name, { text }] of Object.entries(sent)) {
      if (changes[name]?.text === text) delete changes[name];
      else if (changes[name]) changes[name].before = text;
    }
    if (Object.keys(sent).length) setUnsent(changes);
  };

  /**
   * Gives the form's state, or the words for why the server has not taken the request.
   * @param {string} action
   * @returns {Promise<FormState | string>}
   */
  const post = async (action) => {
    const { failed = "", linkIsDead = "" } = form.dataset;
    const sent = unsent();
    const waiting = new AbortController();
    const timer = setTimeout(() => waiting.abort(), GIVE_UP_AFTER_MS);
    try {
      const response = await fetch(`${form.action}?lang=${document.body.dataset.language}`, {
        method: "POST",
        headers: { "Clinjudge-Front-End": "page" },
        body: bodyOf(action, sent),
        signal: waiting.signal,
      });
      const reply = await response.json();
      if (response.status === 401) {
        const why = reply.error?.field === "study" ? String(reply.error.message) : linkIsDead;
        whyTheLinkIsClosed = why;
        return why;
      }
      if (response.status >= 500) return failed;
      if (!response.ok) return reply.error.message;
      // A proxy can answer in the server's place.
      if (!reply.entries) return failed;
      forgetArrived(sent);
      onServer = reply.entries;
      serverHasADraft = reply.is_unsaved;
      showEntries();
      return reply;
    } catch {
      return failed;
    } finally {
      clearTimeout(timer);
    }
  };

  // Requests go one at a time, so that no draft arrives after the rating that it became.
  /** @type {Promise<unknown>} */
  let lastRequest = Promise.resolve();
  /** @param {string} action */
  const postInTurn = (action) => {
    const request = lastRequest.then(() => post(action));
    lastRequest = request;
    return request;
  };

  const isBusy = () => form.getAttribute("aria-busy") === "true";
  let isSyncing = false;
  let needsSyncing = false;

  // Sends the unsent changes, and fetches those of other tabs and devices.
  const sync = async () => {
    needsSyncing = true;
    if (isSyncing) return;
    isSyncing = true;
    while (needsSyncing && !isBusy()) {
      needsSyncing = false;
      const reply = await postInTurn("draft");
      // A network may be back by the time of saving, but a dead link is worth no further minute.
      if (typeof reply === "string" && reply === whyTheLinkIsClosed) showProblem({ message: reply, field: null });
    }
    isSyncing = false;
  };

  let typingTimer = 0;
  form.addEventListener("input", (event) => {
    const field = /** @type {HTMLInputElement} */ (event.target);
    const changes = unsent();
    const text = String(new FormData(form).get(field.name) ?? "").replace(/\r\n/g, "\n");
    changes[field.name] = { text, before: changes[field.name]?.before ?? onServer[field.name] ?? "" };
    setUnsent(changes);
    part("#unsaved").hidden = false;
    if (banner.dataset.field === field.name) banner.hidden = true;
    clearTimeout(typingTimer);
    typingTimer = setTimeout(sync, isTickable(field) ? 0 : PAUSE_IN_TYPING_MS);
  });

  /** @param {string} action */
  const submit = async (action) => {
    if (isBusy() || (action === "discard" && !confirm(form.dataset.discardForGood))) return;
    form.setAttribute("aria-busy", "true");
    banner.hidden = true;
    const reply = await postInTurn(action);
    if (typeof reply !== "string" && reply.next) {
      location.assign(reply.next);
      return;
    }
    form.removeAttribute("aria-busy");
    if (typeof reply === "string") showProblem({ message: reply, field: null });
    else if (reply.problem) showProblem(reply.problem);
  };
  form.addEventListener("submit", (event) => event.preventDefault());
  for (const button of form.querySelectorAll("button")) {
    button.addEventListener("click", () => submit(button.id));
  }

  // The next page must find the draft on the server.
  for (const link of /** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll("header a"))) {
    link.addEventListener("click", async (event) => {
      if (!hasUnsent() || event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      await postInTurn("draft");
      location.assign(link.href);
    });
  }

  addEventListener("beforeunload", (event) => {
    if (unstored && hasUnsent()) event.preventDefault();
  });
  addEventListener("pagehide", () => {
    if (hasUnsent()) navigator.sendBeacon(form.action, bodyOf("draft", unsent()));
  });
  addEventListener("pageshow", (event) => {
    form.removeAttribute("aria-busy");
    if (event.persisted || hasUnsent()) sync();
  });
  addEventListener("storage", (event) => {
    if (event.key !== storageKey) return;
    if (hasUnsent()) showEntries();
    else sync();
  });
  addEventListener("online", sync);
  document.addEventListener("visibilitychange", () => {
    if (!document.hidden) sync();
  });
  showEntries();
}
