// The explorer's search, filters, pages and links. The rest of the report needs no script.
/* global BY_COLUMN, Cards, CaseOrder, FormInTheAddress, element */

const CASES_PER_PAGE = 20;
const LONGEST_TITLE = 60;
const DISAGREEMENTS = ["judges_split", "humans_differ"];

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {Card} card
 * @param {AnswerTest} isWanted
 */
function answersOf(card, isWanted) {
  return card.turns.flatMap((turn) => turn.answers.filter((answer) => isWanted(answer, turn)));
}

/**
 * Lists the texts in which a search looks for an answer.
 * @param {Card} card
 * @param {Turn} turn
 * @param {Answer} answer
 */
function searchedTexts(card, turn, answer) {
  const ids = [card.description, turn.question, turn.options, turn.gold, turn.reference, answer.text];
  for (const line of answer.chat?.lines ?? []) ids.push(line.text);
  for (const [, id] of card.context) ids.push(id);
  for (const [id] of answer.passages ?? []) ids.push(id);
  for (const [, id] of answer.facts ?? []) ids.push(id);
  for (const [, , reason, findings] of answer.verdicts ?? []) {
    ids.push(reason);
    for (const [, point, , remark] of findings) ids.push(point, remark);
  }
  return ids;
}

class Explorer {
  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    this.cards = new Cards(data);
    this.form = /** @type {HTMLFormElement} */ (byId("filters"));
    this.address = new FormInTheAddress(this.form);
    this.colours = new Map(data.colours);
    this.page = 0;
    /** This is what the list shows, as an address says it. */
    this.place = new URLSearchParams();
    /**
     * The reader has unfolded these cases.
     * @type {Set<Card>}
     */
    this.openCards = new Set();
    /**
     * These cases show all their answers, whatever the filters.
     * @type {Set<Card>}
     */
    this.wholeCards = new Set();
    /**
     * While the reader types in this field, the browser's history gets no further entry.
     * @type {EventTarget | null}
     */
    this.fieldBeingTyped = null;
    /**
     * These are made at the first search.
     * @type {string[] | undefined}
     */
    this.lowerCaseTexts = undefined;

    this.fillForm();
    this.form.addEventListener("input", ({ target }) => {
      this.change(0, target instanceof HTMLInputElement ? target : null);
    });
    this.form.addEventListener("reset", (event) => {
      event.preventDefault();
      this.address.write(new URLSearchParams());
      this.change(0, null);
    });
    this.form.addEventListener("submit", (event) => event.preventDefault());
    byId("back").addEventListener("click", () => this.turnPage(-1));
    byId("next").addEventListener("click", () => this.turnPage(1));
    byId("left-out").textContent = data.left_out;
    byId("left-out").hidden = !data.left_out;
  }

  fillForm() {
    const { boards, cases, texts } = this.data;
    const answers = cases.flatMap((card) => card.turns).flatMap((turn) => turn.answers);
    const models = new Set(answers.map((answer) => texts[answer.model]));
    const flags = new Set(answers.flatMap((answer) => answer.flags));
    const scales = boards.flatMap((board) => board.scores);
    const scores = new Map(scales.map((scale) => [scale.name, this.nameWithScale(scale)]));
    const statuses = [...flags].filter((flag) => !DISAGREEMENTS.includes(flag));
    const disagreements = DISAGREEMENTS.filter((flag) => flags.has(flag));

    /** @type {Choice} */
    const all = ["", this.cards.word("x_all")];
    /** @type {(name: string) => Choice} */
    const byName = (name) => [name, name];
    /** @type {(flag: string) => Choice} */
    const byFlag = (flag) => [flag, this.cards.word(`status_${flag}`)];
    /** @type {Choice[]} */
    const tasks = boards.map((board, position) => [String(position + 1), board.title]);

    this.offer("task", tasks.length > 1 ? [all, ...tasks] : []);
    this.offer("model", [all, ...[...models].sort().map(byName)]);
    this.offer("status", [all, ...statuses.map(byFlag)]);
    this.offer("disagreement", disagreements.length > 0 ? [all, ...disagreements.map(byFlag)] : []);
    this.offer("score", [...scores]);
    this.addColumnFields(answers, all);
    this.addOrderField();
    this.offer("order", CaseOrder.choices(this.cards, [...scores.keys()]));
    for (const field of ["from", "to"]) this.form[field].parentElement.hidden = scores.size === 0;
    this.form.hidden = false;
  }

  /** @param {ScoreScale} scale */
  nameWithScale({ name, min, max, is_share, is_count }) {
    if (is_count) return name;
    return is_share ? this.cards.word("x_in_percent", { name }) : this.cards.word("x_on_scale", { name, min, max });
  }

  /** The field is not in the template, since a user's own copy of that would lack it. */
  addOrderField() {
    const list = element("select", "");
    list.setAttribute("name", "order");
    this.form.prepend(element("label", "", this.cards.word("x_order"), list));
  }

  /**
   * Adds a list for each column of the data that results are broken down by.
   * @param {Answer[]} answers
   * @param {Choice} all
   */
  addColumnFields(answers, all) {
    const { texts } = this.data;
    /** @type {Map<string, Set<string>>} */
    const valuesByColumn = new Map();
    for (const [column, value] of answers.flatMap((answer) => answer.slices ?? [])) {
      valuesByColumn.set(texts[column], (valuesByColumn.get(texts[column]) ?? new Set()).add(texts[value]));
    }
    const collator = new Intl.Collator(document.documentElement.lang || undefined, { numeric: true });
    for (const [column, values] of valuesByColumn) {
      const list = element("select", "");
      list.setAttribute("name", BY_COLUMN + column);
      this.form.status.parentElement.before(element("label", "", column, list));
      /** @type {Choice[]} */
      const choices = [...values].sort(collator.compare).map((value) => [value, value]);
      this.offer(BY_COLUMN + column, [all, ...choices]);
    }
  }

  /**
   * Fills a list of the form, or hides it if there is nothing to choose.
   * @param {string} field
   * @param {Choice[]} choices
   */
  offer(field, choices) {
    const list = this.form[field];
    for (const [value, label] of choices) list.append(new Option(label, value));
    list.parentElement.hidden = choices.length === 0;
  }

  readFilters() {
    // A list without choices gives no value.
    const values = { task: "", disagreement: "", ...Object.fromEntries(new FormData(this.form)) };
    /** @type {Filters} */
    const filters = { .../** @type {Record<FilterName, string>} */ (values), slices: [] };
    for (const [field, value] of Object.entries(values)) {
      if (field.startsWith(BY_COLUMN) && value) filters.slices.push([field.slice(BY_COLUMN.length), value]);
    }
    filters.search = filters.search.trim().toLowerCase();
    return filters;
  }

  /**
   * @param {Filters} filters
   * @param {Card} card
   * @returns {AnswerTest}
   */
  passes(filters, card) {
    return (answer, turn) => {
      if (filters.task && String(card.board) !== filters.task) return false;
      if (filters.model && this.data.texts[answer.model] !== filters.model) return false;
      if (filters.status && !answer.flags.includes(filters.status)) return false;
      if (filters.disagreement && !answer.flags.includes(filters.disagreement)) return false;
      if (!filters.slices.every(([column, value]) => this.isInSlice(answer, column, value))) return false;
      if ((filters.from || filters.to) && !this.scoresInRange(filters, card, answer)) return false;
      return !filters.search || this.mentions(filters.search, card, turn, answer);
    };
  }

  /**
   * @param {Answer} answer
   * @param {string} column
   * @param {string} value
   */
  isInSlice(answer, column, value) {
    const { texts } = this.data;
    return (answer.slices ?? []).some(([ownColumn, own]) => texts[ownColumn] === column && texts[own] === value);
  }

  /**
   * @param {Filters} filters
   * @param {Card} card
   * @param {Answer} answer
   */
  scoresInRange(filters, card, answer) {
    const scales = this.data.boards[card.board - 1].scores;
    const position = scales.findIndex((scale) => scale.name === filters.score);
    if (position < 0) return false;
    const score = answer.scores[position];
    if (score === null) return false;

    const shownScore = scales[position].is_share ? 100 * score : score;
    const lowest = filters.from ? Number(filters.from) : -Infinity;
    const highest = filters.to ? Number(filters.to) : Infinity;
    return lowest <= shownScore && shownScore <= highest;
  }

  /**
   * @param {string} sought
   * @param {Card} card
   * @param {Turn} turn
   * @param {Answer} answer
   */
  mentions(sought, card, turn, answer) {
    if (`${card.id} ${card.title}`.toLowerCase().includes(sought)) return true;
    if (!this.lowerCaseTexts) this.lowerCaseTexts = this.data.texts.map((text) => text.toLowerCase());
    const texts = this.lowerCaseTexts;
    return searchedTexts(card, turn, answer).some((id) => id !== undefined && texts[id].includes(sought));
  }

  /**
   * Lists what the reader has just asked for, and puts it into the address.
   * @param {number} page
   * @param {EventTarget | null} typedField
   */
  change(page, typedField) {
    const place = this.address.read();
    if (page > 0) place.set("page", String(page + 1));
    this.openCards.clear();
    this.wholeCards.clear();
    this.show(place);

    const hash = `#${String(place) || "cases"}`;
    if (typedField && typedField === this.fieldBeingTyped) history.replaceState(this.view(), "", hash);
    else history.pushState(this.view(), "", hash);
    this.fieldBeingTyped = typedField;
  }

  /** @returns {View} */
  view() {
    /** @type {(cards: Set<Card>) => number[]} */
    const positions = (cards) => Array.from(cards, (card) => this.data.cases.indexOf(card));
    return { place: String(this.place), open: positions(this.openCards), whole: positions(this.wholeCards) };
  }

  remember() {
    history.replaceState(this.view(), "");
  }

  /** @param {View} view */
  restore(view) {
    this.openCards = new Set(view.open.map((position) => this.data.cases[position]));
    this.wholeCards = new Set(view.whole.map((position) => this.data.cases[position]));
    this.fieldBeingTyped = null;
    const place = new URLSearchParams(view.place);
    this.address.write(place);
    this.show(place);
  }

  /**
   * Shows what a link or a typed address names, and moves there.
   * @param {URLSearchParams} place
   */
  follow(place) {
    const linkedCard = this.linkedCard(place);
    this.address.write(place);
    if (linkedCard && answersOf(linkedCard, this.passes(this.readFilters(), linkedCard)).length === 0) {
      for (const name of this.address.read().keys()) place.delete(name);
    }
    const linked = linkedCard ? [this.data.cases.indexOf(linkedCard)] : [];
    this.restore({ place: String(place), open: linked, whole: linked });

    /** @type {Element} */
    let destination = this.form;
    if (linkedCard) {
      destination = document.querySelector(".target") ?? document.querySelector(".case[open]") ?? this.form;
    } else if (place.has("case")) {
      byId("count").textContent = this.cards.word("x_not_here");
    }
    destination.scrollIntoView();
    const firstControl = destination.querySelector("a, summary");
    if (firstControl instanceof HTMLElement) firstControl.focus({ preventScroll: true });
  }

  /**
   * @param {URLSearchParams} place
   * @returns {AnswerTest}
   */
  isNamedIn(place) {
    return (answer, turn) =>
      String(turn.number) === place.get("turn") &&
      this.data.texts[answer.model] === place.get("model") &&
      (answer.repeat ?? 0) === Number(place.get("repeat"));
  }

  /**
   * @param {URLSearchParams} place
   * @returns {Card | undefined}
   */
  linkedCard(place) {
    const namesakes = this.data.cases.filter(
      (card) => String(card.board) === place.get("task") && card.id === place.get("case"),
    );
    return namesakes.find((card) => answersOf(card, this.isNamedIn(place)).length > 0) ?? namesakes[0];
  }

  /**
   * Lists a page of the cases that pass the form's filters: the page that `place` names, or that of its case.
   * @param {URLSearchParams} place
   */
  show(place) {
    const filters = this.readFilters();
    this.place = place;
    this.cards.sought = filters.search;
    this.cards.keptInLinks = this.address.read();

    const order = new CaseOrder(this.data, this.cards, filters.order);
    const all = this.data.cases.map((card) => ({ card, answers: answersOf(card, this.passes(filters, card)) }));
    const found = order.sorted(all.filter(({ answers }) => answers.length > 0));
    const answerCount = found.reduce((count, { answers }) => count + answers.length, 0);
    byId("count").textContent = this.cards.word("x_count", { cases: found.length, answers: answerCount });

    const linkedCard = this.linkedCard(place);
    const pages = Math.ceil(found.length / CASES_PER_PAGE);
    let page = Math.floor(Number(place.get("page")) || 1) - 1;
    if (linkedCard) page = Math.floor(found.findIndex(({ card }) => card === linkedCard) / CASES_PER_PAGE);
    this.page = Math.max(0, Math.min(page, pages - 1));

    const onPage = found.slice(this.page * CASES_PER_PAGE, (this.page + 1) * CASES_PER_PAGE);
    if (this.openCards.size === 0 && onPage.length > 0) this.openCards.add(onPage[0].card);
    byId("list").textContent = "";
    for (const listed of onPage) {
      const { card } = listed;
      const isTarget = card === linkedCard ? this.isNamedIn(place) : () => false;
      const summary = this.summary(card, order.chips(listed, this.colours));
      const entry = this.listEntry(card, summary, this.passes(filters, card), isTarget);
      if (this.openCards.has(card)) {
        entry.unfold();
        // A case that is open only to show what cases look like is not printed.
        entry.details.classList.toggle("sample", listed === onPage[0] && String(place) === "");
      }
      byId("list").append(entry.details);
    }
    this.showPager(pages);
  }

  /**
   * A case's body is drawn only when it is unfolded.
   * @param {Card} card
   * @param {HTMLElement} summary
   * @param {AnswerTest} passes
   * @param {AnswerTest} isTarget
   */
  listEntry(card, summary, passes, isTarget) {
    const details = /** @type {HTMLDetailsElement} */ (element("details", "case", summary));
    const drawBody = () => {
      const hasBody = details.childElementCount > 1;
      if (!hasBody) details.append(this.body(card, passes, isTarget));
    };
    const unfold = () => {
      details.open = true;
      drawBody();
    };
    details.addEventListener("toggle", () => {
      drawBody();
      // The event comes late, when the list may have been drawn anew.
      if (!details.isConnected) return;
      if (details.open) this.openCards.add(card);
      else this.openCards.delete(card);
      this.remember();
    });
    summary.addEventListener("click", () => details.classList.remove("sample"));
    return { details, unfold };
  }

  /**
   * Draws a case. If the filters hide some of its answers, it says so, and offers them in place.
   * @param {Card} card
   * @param {AnswerTest} passes
   * @param {AnswerTest} isTarget
   */
  body(card, passes, isTarget) {
    const isWhole = this.wholeCards.has(card);
    const body = this.cards.body(card, isWhole ? () => true : passes, isTarget);
    const count = answersOf(card, (answer, turn) => !passes(answer, turn)).length;
    if (count === 0) return body;

    const button = element("button", "", this.cards.word(isWhole ? "x_hide_others" : "x_show_others"));
    button.addEventListener("click", () => {
      if (isWhole) this.wholeCards.delete(card);
      else this.wholeCards.add(card);
      const redrawn = this.body(card, passes, isTarget);
      body.replaceWith(redrawn);
      redrawn.querySelector("button")?.focus({ preventScroll: true });
      this.remember();
    });
    const words = this.cards.word(isWhole ? "x_others_shown" : "x_others_hidden", { count });
    body.prepend(element("p", "others muted", words, button));
    return body;
  }

  /**
   * @param {Card} card
   * @param {HTMLElement} scores
   */
  summary(card, scores) {
    const { boards, texts } = this.data;
    let title = card.title || texts[card.turns[0].question].replace(/\s+/g, " ");
    if (title.length > LONGEST_TITLE) title = `${title.slice(0, LONGEST_TITLE)}…`;
    const summary = element("summary", "", element("b", "", card.id), element("span", "muted", title), scores);
    if (boards.length > 1) summary.prepend(element("span", "chip", boards[card.board - 1].title));
    return summary;
  }

  /** @param {number} pages */
  showPager(pages) {
    byId("pager").hidden = pages < 2;
    byId("page").textContent = `${this.page + 1} / ${pages}`;
    byId("back").toggleAttribute("disabled", this.page === 0);
    byId("next").toggleAttribute("disabled", this.page + 1 >= pages);
  }

  /** @param {number} pages */
  turnPage(pages) {
    this.change(this.page + pages, null);
    this.form.scrollIntoView();
  }

  /** An entry of the history gets its list back. A link to another section leaves the list as it is. */
  followAddress() {
    const place = new URLSearchParams(location.hash.slice(1));
    if (history.state) this.restore(history.state);
    else if (FormInTheAddress.isOfTheExplorer(place)) this.follow(place);
    else if (!byId("count").textContent) this.show(new URLSearchParams());
    this.remember();
  }
}

/** @param {Explorer | undefined} explorer */
function followHash(explorer) {
  explorer?.followAddress();
  const section = document.getElementById(location.hash.slice(1));
  if (section instanceof HTMLDetailsElement) section.open = true;
}

/** Paper cannot be unfolded. */
function unfoldWhilePrinting() {
  const folded = document.querySelectorAll("details.panel:not([open]), .folded-section:not([open])");
  for (const details of folded) details.setAttribute("open", "");
  const foldAgain = () => {
    for (const details of folded) details.removeAttribute("open");
  };
  window.addEventListener("afterprint", foldAgain, { once: true });
}

function startReport() {
  // A report without transcripts has no data.
  const source = document.getElementById("data");
  const explorer = source ? new Explorer(JSON.parse(source.textContent ?? "")) : undefined;
  // This comes for a link within the page as well as for Back and Forward.
  window.addEventListener("popstate", () => followHash(explorer));
  window.addEventListener("beforeprint", unfoldWhilePrinting);
  followHash(explorer);
}

startReport();
