// The organiser's pages: forms go to the API, and progress stays live.
"use strict";
{
  const REFRESH_MS = 15000;
  // A browser opens only six connections to one server.
  const MOST_FOLLOWED = 4;

  /** @param {HTMLFormElement} form */
  const bodyOf = (form) => {
    const fields = new FormData(form);
    if (!("study" in form.dataset)) return fields;
    const raters = String(fields.get("raters")).split("\n").map((name) => name.trim()).filter(Boolean);
    const [size, overlap, seed] = ["size", "overlap", "seed"].map((name) => Number(fields.get(name)));
    return JSON.stringify({ raters, size, overlap: overlap / 100, seed });
  };

  document.addEventListener("submit", async (event) => {
    const form = /** @type {HTMLFormElement} */ (event.target);
    const { then, confirm: question } = form.dataset;
    if (then === undefined) return;
    event.preventDefault();
    if (question && !confirm(question)) return;
    const [button, alert] = ["button", "[role=alert]"].map((it) => /** @type {HTMLElement} */ (form.querySelector(it)));
    button.toggleAttribute("disabled", true);
    try {
      const response = await fetch(form.action, { method: "POST", body: bodyOf(form) });
      const reply = await response.json();
      if (!response.ok) throw new Error(reply.error.message);
      if (then) location.href = then.replace(/\{(\w+)\}/, (_, name) => encodeURIComponent(reply[name]));
      else location.reload();
    } catch (error) {
      alert.textContent = error instanceof Error ? error.message : String(error);
      alert.hidden = false;
    }
    button.toggleAttribute("disabled", false);
  });

  let isEdited = false;
  document.addEventListener("input", () => (isEdited = true));

  /** @param {Element} state */
  const follow = (state) => {
    const events = new EventSource(state.getAttribute("data-events") || "");
    /** @param {MessageEvent} event */
    const show = (event) => {
      const { status, done, total } = JSON.parse(event.data);
      Object.assign(/** @type {HTMLElement} */ (state.querySelector("progress")), { max: total || 1, value: done });
      /** @type {HTMLElement} */ (state.querySelector("small")).textContent = `${done}/${total}`;
      if (event.type === "end") events.close();
      // Reloading would lose what has been typed into a form.
      if (status !== state.getAttribute("data-status") && !isEdited) location.reload();
    };
    events.addEventListener("progress", show);
    events.addEventListener("end", show);
  };
  [...document.querySelectorAll("[data-events]")].slice(0, MOST_FOLLOWED).forEach(follow);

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
