// Keeps what is marked `data-live` current, by fetching the page again and changing only what differs.
// An event stream would keep one of the six connections that a browser's tabs share for a server.
"use strict";
{
  const PAUSE_WHILE_A_RUN_GOES_MS = 1500;
  const PAUSE_OTHERWISE_MS = 10000;
  // A page that is slow to make is asked for less often.
  const PAUSE_PER_WAIT = 5;
  const GIVE_UP_AFTER_MS = 60000;
  const UNAUTHORIZED = 401;

  /** @param {number} number */
  const twoDigits = (number) => String(number).padStart(2, "0");

  /**
   * Fills in what only the browser knows: its time zone, and the address by which it reaches the server.
   * @param {Document} page
   */
  const complete = (page) => {
    for (const time of page.querySelectorAll("time[data-seconds]")) {
      const at = new Date(1000 * Number(time.getAttribute("data-seconds")));
      const day = [at.getFullYear(), at.getMonth() + 1, at.getDate()].map(twoDigits).join("-");
      time.textContent = `${day} ${twoDigits(at.getHours())}:${twoDigits(at.getMinutes())}`;
    }
    for (const link of page.querySelectorAll("input[data-link]")) {
      link.setAttribute("value", new URL(link.getAttribute("value") ?? "", location.href).href);
    }
  };

  /**
   * Two nodes stand for the same thing if this is equal.
   * @param {Node} node
   */
  const identityOf = (node) => {
    if (!(node instanceof Element)) return node.nodeName;
    return [node.nodeName, ...["id", "class", "action"].map((name) => node.getAttribute(name))].join("|");
  };

  /**
   * @param {Element} shown
   * @param {Element} fresh
   */
  const updateAttributes = (shown, fresh) => {
    for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
      const value = fresh.getAttribute(name);
      // Whether something is unfolded is up to the reader.
      if (name === "open" || value === shown.getAttribute(name)) continue;
      if (value === null) shown.removeAttribute(name);
      else shown.setAttribute(name, value);
    }
  };

  /**
   * No node that is still wanted is moved or replaced, since that would end its focus and its selection.
   * @param {Element} shown
   * @param {Element} fresh
   */
  const updateChildren = (shown, fresh) => {
    const wanted = [...fresh.childNodes];
    const lastPlaceOf = new Map(wanted.map((node, place) => [identityOf(node), place]));
    const left = [...shown.childNodes].reverse();
    const next = () => left[left.length - 1];
    wanted.forEach((node, place) => {
      const matches = () => left.length > 0 && identityOf(next()) === identityOf(node);
      const isWantedLater = () => next() instanceof Element && (lastPlaceOf.get(identityOf(next())) ?? -1) > place;
      while (left.length > 0 && !matches() && !isWantedLater()) left.pop()?.remove();
      if (matches()) {
        update(next(), node);
        left.pop();
      } else {
        shown.insertBefore(node, next() ?? null);
      }
    });
    for (const node of left) node.remove();
  };

  /**
   * A form is left as it is, with what was typed into it and the refusal that it shows.
   * @param {Node} shown
   * @param {Node} fresh
   */
  const update = (shown, fresh) => {
    if (shown instanceof HTMLFormElement) return;
    if (shown instanceof Element && fresh instanceof Element) {
      updateAttributes(shown, fresh);
      updateChildren(shown, fresh);
    } else if (shown.nodeValue !== fresh.nodeValue) {
      shown.nodeValue = fresh.nodeValue;
    }
  };

  /** @returns {Promise<{page?: Document, status?: number}>} */
  const fetchThisPage = async () => {
    const address = new URL(location.href);
    address.searchParams.set("lang", document.body.dataset.language ?? "");
    const patience = new AbortController();
    const timer = setTimeout(() => patience.abort(), GIVE_UP_AFTER_MS);
    try {
      const response = await fetch(address, { headers: { "Clinjudge-Front-End": "page" }, signal: patience.signal });
      const text = await response.text();
      if (!response.ok) return { status: response.status };
      return { page: new DOMParser().parseFromString(text, "text/html") };
    } catch {
      return {};
    } finally {
      clearTimeout(timer);
    }
  };

  /** @param {Document} page */
  const show = (page) => {
    complete(page);
    const freshParts = page.querySelectorAll("[data-live]");
    document.querySelectorAll("[data-live]").forEach((part, place) => {
      if (freshParts[place]) update(part, freshParts[place]);
    });
    document.title = page.title;
  };

  let timer = 0;
  let latestRefresh = 0;

  /** @param {number} lastWaitMs */
  const refreshLater = (lastWaitMs) => {
    const usualPause = document.querySelector("[data-going]") ? PAUSE_WHILE_A_RUN_GOES_MS : PAUSE_OTHERWISE_MS;
    timer = setTimeout(refresh, Math.max(usualPause, PAUSE_PER_WAIT * lastWaitMs));
  };

  const refresh = async () => {
    clearTimeout(timer);
    if (document.hidden) return;
    const number = ++latestRefresh;
    const began = performance.now();
    const { page, status } = await fetchThisPage();
    // A later refresh has been asked for, and may have come back first.
    if (number !== latestRefresh) return;
    if (page) show(page);
    const isLoggedOut = status === UNAUTHORIZED;
    document.getElementById("logged-out")?.toggleAttribute("hidden", !isLoggedOut);
    document.getElementById("not-current")?.toggleAttribute("hidden", Boolean(page) || isLoggedOut);
    refreshLater(page ? performance.now() - began : 0);
  };

  complete(document);
  if (document.querySelector("[data-live]")) {
    document.addEventListener("visibilitychange", refresh);
    // Other scripts send this once they have changed something on the server.
    document.addEventListener("outdated", refresh);
    refreshLater(0);
  }
}
