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

/** A filter by a column of the data is named like this, with the column after it, in the form and in an address. */
const BY_COLUMN = "slice:";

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
    const fixedNames = new Set(["case", "page", ...Object.values(NAMES_IN_AN_ADDRESS)]);
    return [...place.keys()].some((name) => fixedNames.has(name) || name.startsWith(BY_COLUMN));
  }

  /** Lists each field of the form with its name in an address. */
  names() {
    const lists = Array.from(this.form.querySelectorAll("select"), (list) => list.name);
    const byColumns = lists.filter((field) => field.startsWith(BY_COLUMN)).map((field) => [field, field]);
    return [...Object.entries(NAMES_IN_AN_ADDRESS), ...byColumns];
  }

  /** @param {string} field */
  defaultOf(field) {
    return this.form[field].options?.[0]?.value ?? "";
  }

  /** Gives the fields that the reader has changed. */
  read() {
    const place = new URLSearchParams();
    for (const [field, name] of this.names()) {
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
    for (const [field, name] of this.names()) {
      const control = this.form[field];
      control.value = place.get(name) ?? this.defaultOf(field);
      if (control.selectedIndex === -1) control.value = this.defaultOf(field);
    }
  }
}
