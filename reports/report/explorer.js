// The explorer's search, filters, pages and links. The rest of the report needs no script.
/* global Cards, element */

const CASES_PER_PAGE = 20;
const LONGEST_TITLE = 60;
const DISAGREEMENTS = ["judges_split", "humans_differ"];

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {Card} card
 * @param {AnswerTest} isCounted
 */
function countAnswers(card, isCounted) {
  let count = 0;
  for (const turn of card.turns) {
    for (const answer of turn.answers) {
      if (isCounted(answer, turn)) count += 1;
    }
  }
  return count;
}

/**
 * Lists the texts in which a search looks for an answer.
 * @param {Card} card
 * @param {Turn} turn
 * @param {Answer} answer
 */
function searchedTexts(card, turn, answer) {
  const ids = [card.description, turn.question, turn.options, turn.gold, turn.reference, answer.text];
  for (const [, id] of card.context) ids.push(id);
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
    this.page = 0;
    /**
     * These are made at the first search.
     * @type {string[] | undefined}
     */
    this.lowerCaseTexts = undefined;

    this.fillForm();
    this.form.addEventListener("input", () => this.show(0));
    // The form still has its old values while it handles the event.
    this.form.addEventListener("reset", () => setTimeout(() => this.show(0)));
    this.form.addEventListener("submit", (event) => event.preventDefault());
    byId("back").addEventListener("click", () => this.turnPage(-1));
    byId("next").addEventListener("click", () => this.turnPage(1));
    byId("left-out").textContent = data.left_out;
    byId("left-out").hidden = !data.left_out;
    this.show(0);
  }

  fillForm() {
    const { boards, cases, texts } = this.data;
    const answers = cases.flatMap((card) => card.turns).flatMap((turn) => turn.answers);
    const models = new Set(answers.map((answer) => texts[answer.model]));
    const flags = new Set(answers.flatMap((answer) => answer.flags));
    const scores = new Set(boards.flatMap((board) => board.scores).map((scale) => scale.name));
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
    this.offer("model", [all, ...Array.from(models, byName)]);
    this.offer("status", [all, ...statuses.map(byFlag)]);
    this.offer("disagreement", disagreements.length > 0 ? [all, ...disagreements.map(byFlag)] : []);
    this.offer("score", Array.from(scores, byName));
    for (const field of ["from", "to"]) this.form[field].parentElement.hidden = scores.size === 0;
    this.form.hidden = false;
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
    const filters = /** @type {Filters} */ (values);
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
      if ((filters.from || filters.to) && !this.scoresInRange(filters, card, answer)) return false;
      return !filters.search || this.mentions(filters.search, card, turn, answer);
    };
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
   * Lists a page of the cases that pass the filters. With `linkedCard`, it is the page of that case.
   * @param {number} page
   * @param {Card} [linkedCard]
   * @param {AnswerTest} isTarget
   */
  show(page, linkedCard, isTarget = () => false) {
    const filters = this.readFilters();
    this.cards.sought = filters.search;

    const found = [];
    let answerCount = 0;
    for (const card of this.data.cases) {
      const count = countAnswers(card, this.passes(filters, card));
      if (count > 0) found.push(card);
      answerCount += count;
    }
    byId("count").textContent = this.cards.word("x_count", { cases: found.length, answers: answerCount });

    this.page = linkedCard ? Math.floor(found.indexOf(linkedCard) / CASES_PER_PAGE) : page;
    const onPage = found.slice(this.page * CASES_PER_PAGE, (this.page + 1) * CASES_PER_PAGE);
    const openCard = linkedCard ?? onPage[0];
    // A case that is open only to show what cases look like is not printed.
    const opensASample = !linkedCard && found.length === this.data.cases.length;
    byId("list").textContent = "";
    for (const card of onPage) {
      const entry = this.listEntry(card, this.passes(filters, card), isTarget);
      if (card === openCard) {
        entry.unfold();
        entry.details.classList.toggle("sample", opensASample);
      }
      byId("list").append(entry.details);
    }
    this.showPager(Math.ceil(found.length / CASES_PER_PAGE));
  }

  /**
   * A case's body is drawn only when it is unfolded.
   * @param {Card} card
   * @param {AnswerTest} isShown
   * @param {AnswerTest} isTarget
   */
  listEntry(card, isShown, isTarget) {
    const summary = this.summary(card);
    const details = /** @type {HTMLDetailsElement} */ (element("details", "case", summary));
    const drawBody = () => {
      const hasBody = details.childElementCount > 1;
      if (!hasBody) details.append(this.cards.body(card, isShown, isTarget));
    };
    const unfold = () => {
      details.open = true;
      drawBody();
    };
    details.addEventListener("toggle", drawBody);
    summary.addEventListener("click", () => details.classList.remove("sample"));
    return { details, unfold };
  }

  /** @param {Card} card */
  summary(card) {
    const { boards, texts } = this.data;
    let title = card.title || texts[card.turns[0].question].replace(/\s+/g, " ");
    if (title.length > LONGEST_TITLE) title = `${title.slice(0, LONGEST_TITLE)}…`;
    const summary = element("summary", "", element("b", "", card.id), element("span", "muted", title));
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
    this.show(this.page + pages);
    this.form.scrollIntoView();
  }

  /**
   * Opens the case or the answer that a link names.
   * @param {URLSearchParams} place
   */
  follow(place) {
    /** @type {AnswerTest} */
    const isTarget = (answer, turn) =>
      String(turn.number) === place.get("turn") &&
      this.data.texts[answer.model] === place.get("model") &&
      (answer.repeat ?? 0) === Number(place.get("repeat"));
    const namesakes = this.data.cases.filter(
      (card) => String(card.board) === place.get("task") && card.id === place.get("case"),
    );
    const linkedCard = namesakes.find((card) => countAnswers(card, isTarget) > 0) ?? namesakes[0];

    for (const field of ["search", "task", "model", "status", "disagreement", "from", "to"]) {
      this.form[field].value = "";
    }
    this.show(0, linkedCard, isTarget);

    /** @type {Element} */
    let destination = this.form;
    if (linkedCard) {
      destination = document.querySelector(".target") ?? document.querySelector(".case[open]") ?? this.form;
    } else {
      byId("count").textContent = this.cards.word("x_not_here");
    }
    destination.scrollIntoView();
    const firstControl = destination.querySelector("a, summary");
    if (firstControl instanceof HTMLElement) firstControl.focus({ preventScroll: true });
  }
}

/** @param {Explorer | undefined} explorer */
function followHash(explorer) {
  const hash = location.hash.slice(1);
  const place = new URLSearchParams(hash);
  if (place.has("case")) {
    explorer?.follow(place);
    return;
  }
  const section = document.getElementById(hash);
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
  window.addEventListener("hashchange", () => followHash(explorer));
  window.addEventListener("beforeprint", unfoldWhilePrinting);
  followHash(explorer);
}

startReport();
