// The explorer's search, filters, pages and links. The rest of the report needs no script.
/* global Cards, element */

const PAGE = 20;
const DISAGREEMENTS = ["judges_split", "humans_differ"];

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

class Explorer {
  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    this.cards = new Cards(data);
    this.form = /** @type {HTMLFormElement} */ (byId("filters"));
    this.page = 0;
    /** @type {string[] | undefined} */
    this.lowerTexts = undefined;
    this.fillForm();
    this.form.addEventListener("input", () => this.show(0));
    this.form.addEventListener("reset", () => setTimeout(() => this.show(0)));
    this.form.addEventListener("submit", (event) => event.preventDefault());
    byId("back").addEventListener("click", () => this.turnPage(-1));
    byId("next").addEventListener("click", () => this.turnPage(1));
    byId("left-out").textContent = data.left_out;
    byId("left-out").hidden = !data.left_out;
    this.show(0);
  }

  fillForm() {
    const { data, cards } = this;
    const [models, flags, scores] = [new Set(), new Set(), new Set()];
    for (const card of data.cases) for (const turn of card.turns) for (const answer of turn.answers) {
      models.add(data.texts[answer.model]);
      for (const flag of answer.flags) flags.add(flag);
    }
    for (const board of data.boards) for (const score of board.scores) scores.add(score.name);
    const named = (/** @type {string} */ flag) => [flag, cards.word(`status_${flag}`)];
    const all = ["", cards.word("x_all")];
    const choices = {
      task: data.boards.length > 1 ? [all, ...data.boards.map((board, at) => [String(at + 1), board.title])] : [],
      model: [all, ...[...models].map((model) => [model, model])],
      status: [all, ...[...flags].filter((flag) => !DISAGREEMENTS.includes(flag)).map(named)],
      disagreement: DISAGREEMENTS.some((flag) => flags.has(flag)) ? [all, ...DISAGREEMENTS.filter((flag) => flags.has(flag)).map(named)] : [],
      score: [...scores].map((name) => [name, name]),
    };
    for (const [name, options] of Object.entries(choices)) {
      for (const [value, label] of options) this.form[name].append(new Option(label, value));
      this.form[name].parentElement.hidden = options.length === 0;
    }
    for (const name of ["from", "to"]) this.form[name].parentElement.hidden = scores.size === 0;
    this.form.hidden = false;
  }

  /** Whether an answer of a case passes the filters. */
  test() {
    const { data } = this;
    const wanted = /** @type {Filters} */ ({ task: "", disagreement: "", ...Object.fromEntries(new FormData(this.form)) });
    const sought = wanted.search.trim().toLowerCase();
    this.cards.sought = sought;
    if (sought && !this.lowerTexts) this.lowerTexts = data.texts.map((text) => text.toLowerCase());
    const lower = this.lowerTexts || [];
    const has = (/** @type {(TextId | undefined)[]} */ ids) => ids.some((id) => id !== undefined && lower[id].includes(sought));
    return (/** @type {Card} */ card, /** @type {Turn} */ turn, /** @type {Answer} */ answer) => {
      if (wanted.task && String(card.board) !== wanted.task) return false;
      if (wanted.model && data.texts[answer.model] !== wanted.model) return false;
      if ([wanted.status, wanted.disagreement].some((flag) => flag && !answer.flags.includes(flag))) return false;
      if (wanted.from || wanted.to) {
        const scales = data.boards[card.board - 1].scores;
        const at = scales.findIndex((scale) => scale.name === wanted.score);
        const score = at < 0 ? null : answer.scores[at];
        if (score === null) return false;
        const shown = scales[at].is_share ? 100 * score : score;
        if (shown < Number(wanted.from || -Infinity) || shown > Number(wanted.to || Infinity)) return false;
      }
      return (
        !sought ||
        `${card.id} ${card.title}`.toLowerCase().includes(sought) ||
        has([card.description, turn.question, turn.options, turn.gold, turn.reference, answer.text]) ||
        has([...card.context, ...(answer.facts || [])].map((it) => it[1])) ||
        has((answer.verdicts || []).flatMap(([, , reason, findings]) => [reason, ...findings.flatMap((it) => [it[1], it[3]])]))
      );
    };
  }

  /**
   * @param {number} page
   * @param {Card} [opened]
   * @param {(answer: Answer, turn: Turn) => boolean} isTarget
   */
  show(page, opened, isTarget = () => false) {
    const { data, cards } = this;
    const passes = this.test();
    const count = (/** @type {Card} */ card) => card.turns.reduce((sum, turn) => sum + turn.answers.filter((it) => passes(card, turn, it)).length, 0);
    const counts = data.cases.map(count);
    const found = data.cases.filter((_, at) => counts[at] > 0);
    const pages = Math.ceil(found.length / PAGE);
    this.page = opened ? Math.floor(found.indexOf(opened) / PAGE) : page;
    byId("count").textContent = cards.word("x_count", { cases: found.length, answers: counts.reduce((a, b) => a + b, 0) });
    byId("list").textContent = "";
    for (const card of found.slice(this.page * PAGE, (this.page + 1) * PAGE)) {
      const start = card.title || data.texts[card.turns[0].question].replace(/\s+/g, " ");
      const task = data.boards.length > 1 && element("span", "chip", data.boards[card.board - 1].title);
      const summary = element("summary", "", task, element("b", "", card.id), element("span", "muted", start.length > 60 ? `${start.slice(0, 60)}…` : start));
      const details = /** @type {HTMLDetailsElement} */ (element("details", "case", summary));
      const fill = () => details.childElementCount > 1 || details.append(cards.body(card, (answer, turn) => passes(card, turn, answer), isTarget));
      details.addEventListener("toggle", fill);
      details.open = opened ? card === opened : card === found[this.page * PAGE];
      details.classList.toggle("sample", details.open && !opened && found.length === data.cases.length);
      summary.addEventListener("click", () => details.classList.remove("sample"));
      if (details.open) fill();
      byId("list").append(details);
    }
    byId("pager").hidden = pages < 2;
    byId("page").textContent = `${this.page + 1} / ${pages}`;
    byId("back").toggleAttribute("disabled", this.page === 0);
    byId("next").toggleAttribute("disabled", this.page + 1 >= pages);
  }

  /** @param {number} by */
  turnPage(by) {
    this.show(this.page + by);
    this.form.scrollIntoView();
  }

  /** @param {URLSearchParams} place */
  follow(place) {
    const isTarget = (/** @type {Answer} */ answer, /** @type {Turn} */ turn) =>
      String(turn.number) === place.get("turn") && this.data.texts[answer.model] === place.get("model") && (answer.repeat || 0) === Number(place.get("repeat"));
    const namesakes = this.data.cases.filter((it) => String(it.board) === place.get("task") && it.id === place.get("case"));
    const card = namesakes.find((it) => it.turns.some((turn) => turn.answers.some((answer) => isTarget(answer, turn)))) || namesakes[0];
    for (const name of ["search", "task", "model", "status", "disagreement", "from", "to"]) this.form[name].value = "";
    this.show(0, card, isTarget);
    if (!card) byId("count").textContent = this.cards.word("x_not_here");
    const target = (card && (document.querySelector(".target") || document.querySelector(".case[open]"))) || this.form;
    target.scrollIntoView();
    /** @type {HTMLElement | null} */ (target.querySelector("a, summary"))?.focus({ preventScroll: true });
  }
}

{
  const source = document.getElementById("data");
  const explorer = source && new Explorer(JSON.parse(source.textContent || ""));
  const followHash = () => {
    const place = new URLSearchParams(location.hash.slice(1));
    if (place.has("case")) return explorer?.follow(place);
    const section = document.getElementById(location.hash.slice(1));
    if (section instanceof HTMLDetailsElement) section.open = true;
  };
  window.addEventListener("hashchange", followHash);
  followHash();

  // Paper cannot be unfolded.
  const folded = () => document.querySelectorAll("details.panel:not([open]), .folded-section:not([open])");
  window.addEventListener("beforeprint", () => {
    const opened = folded();
    for (const it of opened) it.setAttribute("open", "");
    window.addEventListener("afterprint", () => opened.forEach((it) => it.removeAttribute("open")), { once: true });
  });
}
