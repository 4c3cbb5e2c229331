// The organiser's pages: forms go to the API, and progress stays live.
"use strict";
{
  const REFRESH_MS = 15000;
  // A browser opens only six connections to one server.
  const MOST_FOLLOWED = 4;

  /**
   * @param {Element} parent
   * @param {string} selector
   */
  const child = (parent, selector) => /** @type {HTMLElement} */ (parent.querySelector(selector));

  /**
   * A study is asked for in JSON, and everything else as a multipart form.
   * @param {HTMLFormElement} form
   */
  const bodyOf = (form) => {
    const fields = new FormData(form);
    if (!("study" in form.dataset)) return fields;
    const lines = String(fields.get("raters")).split("\n");
    return JSON.stringify({
      raters: lines.map((name) => name.trim()).filter(Boolean),
      size: Number(fields.get("size")),
      overlap: Number(fields.get("overlap")) / 100,
      seed: Number(fields.get("seed")),
    });
  };

  /**
   * An error comes back in the page's language, and calls a setting by its label on the form.
   * @param {HTMLFormElement} form
   */
  const post = async (form) => {
    try {
      const response = await fetch(`${form.action}?lang=${document.body.dataset.language}`, {
        method: "POST",
        headers: { "Clinjudge-Front-End": "page" },
        body: bodyOf(form),
      });
      return await response.json();
    } catch {
      return { error: { message: document.body.dataset.noReply } };
    }
  };

  // `data-then` holds the next page, in which `{name}` stands for a field of the reply. An empty one is this page.
  document.addEventListener("submit", async (event) => {
    const form = /** @type {HTMLFormElement} */ (event.target);
    const { then: nextPage, confirm: question } = form.dataset;
    if (nextPage === undefined) return;
    event.preventDefault();
    if (question && !confirm(question)) return;

    const button = child(form, "button");
    button.toggleAttribute("disabled", true);
    const reply = await post(form);
    if (reply.error) {
      const banner = child(form, "[role=alert]");
      banner.textContent = reply.error.message;
      banner.hidden = false;
      // The message may name a choice that is folded away.
      form.querySelector("details")?.toggleAttribute("open", true);
    } else if (nextPage) {
      location.href = nextPage.replace(/\{(\w+)\}/, (_, name) => encodeURIComponent(reply[name]));
    } else {
      location.reload();
    }
    button.toggleAttribute("disabled", false);
  });

  let isEdited = false;
  document.addEventListener("input", () => {
    isEdited = true;
  });

  /** @param {Element} state */
  const follow = (state) => {
    const events = new EventSource(state.getAttribute("data-events") || "");
    /** @param {MessageEvent} event */
    const show = (event) => {
      const { status, done, total } = JSON.parse(event.data);
      const bar = /** @type {HTMLProgressElement} */ (child(state, "progress"));
      bar.max = total || 1;
      bar.value = done;
      child(state, "small").textContent = `${done}/${total}`;
      if (event.type === "end") events.close();
      // Reloading would lose what has been typed into a form.
      if (status !== state.getAttribute("data-status") && !isEdited) location.reload();
    };
    events.addEventListener("progress", show);
    events.addEventListener("end", show);
  };
  [...document.querySelectorAll("[data-events]")].slice(0, MOST_FOLLOWED).forEach(follow);

  // Only the browser knows by which address the server is reached.
  const completeLinks = () => {
    for (const link of /** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll("[data-link]"))) {
      link.value = new URL(link.value, location.href).href;
      link.addEventListener("focus", () => link.select());
    }
  };
  completeLinks();

  const refresh = async () => {
    const old = document.querySelector("[data-live]");
    if (!old || document.hidden || old.contains(document.activeElement)) return;
    const page = await fetch(location.href).then((response) => response.text(), () => "");
    const fresh = new DOMParser().parseFromString(page, "text/html").querySelector("[data-live]");
    if (!fresh) return;
    old.replaceWith(fresh);
    completeLinks();
  };
  setInterval(refresh, REFRESH_MS);
}
