// Keeps the explorer's filters in the page's address, so that a view can be shared and Back returns to it.

/**
 * These are the filters' names in an address. There, `task` and `model` name the answer that a link leads to.
 * @type {Record<FilterName, string>}
 */
const NAMES_IN_AN_ADDRESS = {
  search: "search",
  task: "only_task",
  model: "only_model",
  status: "status",
  disagreement: "disagreement",
  score: "score",
  from: "from",
  to: "to",
  order: "order",
};

// eslint-disable-next-line no-unused-vars -- explorer.js follows in the same script element.
class FormInTheAddress {
  /** @param {HTMLFormElement} form */
  constructor(form) {
    this.form = form;
  }

  /**
   * Whether an address says what to list, and does not merely name a section.
   * @param {URLSearchParams} place
   */
  static isOfTheExplorer(place) {
    return ["case", "page", ...Object.values(NAMES_IN_AN_ADDRESS)].some((name) => place.has(name));
  }

  /** @param {string} field */
  defaultOf(field) {
    return this.form[field].options?.[0]?.value ?? "";
  }

  /** Gives the fields that the reader has changed. */
  read() {
    const place = new URLSearchParams();
    for (const [field, name] of Object.entries(NAMES_IN_AN_ADDRESS)) {
      const { value } = this.form[field];
      if (value !== this.defaultOf(field)) place.set(name, value);
    }
    return place;
  }

  /**
   * A choice that this report does not offer leaves its field at the default.
   * @param {URLSearchParams} place
   */
  write(place) {
    for (const [field, name] of Object.entries(NAMES_IN_AN_ADDRESS)) {
      const control = this.form[field];
      control.value = place.get(name) ?? this.defaultOf(field);
      if (control.selectedIndex === -1) control.value = this.defaultOf(field);
    }
  }
}
