// Draws one case of the explorer. Every text goes in as a text node, so nothing in a case or an answer can act.
/* global consultation, scoreOnItsScale */
"use strict";

/** Search hits are added to a text until it has this many marks. */
const MOST_MARKS = 200;
/** A longer question is not set as a heading's usual text. */
const LONGEST_SHORT_QUESTION = 120;
const INSTANCE_KINDS = ["found", "missed", "spurious"];

/**
 * Makes an element, and skips the children that are absent or empty.
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string | undefined)} children
 */
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children) {
    if (child) node.append(child);
  }
  return node;
}

// eslint-disable-next-line no-unused-vars -- explorer.js follows in the same script element.
class Cards {
  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    /** This is what is searched for, in lower case. */
    this.sought = "";
    /** A link to an answer carries these, so that following it keeps the list. */
    this.keptInLinks = new URLSearchParams();
    this.colours = new Map(data.colours);
  }

  /**
   * @param {string} key
   * @param {Record<string, number | string>} values
   */
  word(key, values = {}) {
    const template = this.data.words[key] || key;
    return template.replace(/\{(\w+)\}/g, (_placeholder, name) => String(values[name]));
  }

  /** @param {TextId | undefined} id */
  text(id) {
    return id === undefined ? "" : this.data.texts[id];
  }

  /**
   * Adds what is searched for to a text's marks.
   * @param {string} text
   * @param {Stretch[]} marks
   */
  withSearchHits(text, marks = []) {
    if (!this.sought) return marks;
    const lowerCase = text.toLowerCase();
    // A few letters change their length in lower case, and then the offsets would be wrong.
    if (lowerCase.length !== text.length) return marks;

    const all = [...marks];
    let start = lowerCase.indexOf(this.sought);
    while (start >= 0 && all.length < MOST_MARKS) {
      const end = start + this.sought.length;
      all.push([start, end, "hit"]);
      start = lowerCase.indexOf(this.sought, end);
    }
    return all;
  }

  /**
   * Draws a text with its marks and search hits.
   * @param {string} text
   * @param {Stretch[]} [marks]
   */
  marked(text, marks) {
    return this.stretch(text, this.withSearchHits(text, marks), 0, text.length);
  }

  /**
   * Draws a stretch of a text with its marks, which may overlap.
   * @param {string} text
   * @param {Stretch[]} allMarks
   * @param {number} from
   * @param {number} to
   */
  stretch(text, allMarks, from, to) {
    const marks = allMarks.filter(([start, end]) => start < to && end > from);
    const cuts = new Set([from, to]);
    for (const [start, end] of marks) {
      cuts.add(Math.max(start, from));
      cuts.add(Math.min(end, to));
    }
    const sortedCuts = [...cuts].sort((one, other) => one - other);

    const pieces = document.createDocumentFragment();
    for (let position = 1; position < sortedCuts.length; position += 1) {
      const pieceStart = sortedCuts[position - 1];
      const pieceEnd = sortedCuts[position];
      const piece = text.slice(pieceStart, pieceEnd);
      const covering = marks.filter(([start, end]) => start <= pieceStart && pieceEnd <= end);
      const kinds = covering.map(([, , kind]) => kind);
      pieces.append(kinds.length > 0 ? element("mark", kinds.join(" "), piece) : piece);
    }
    return pieces;
  }

  /**
   * @param {MarkdownNode} node
   * @param {string} source
   * @param {Stretch[]} marks
   * @returns {Node}
   */
  markdown(node, source, marks) {
    if (typeof node === "string") return document.createTextNode(node);
    const [head, ...rest] = node;
    if (typeof head === "number") return this.stretch(source, marks, head, Number(rest[0]));

    const container = element(head, "");
    for (const child of rest) {
      container.append(this.markdown(/** @type {MarkdownNode} */ (child), source, marks));
    }
    return container;
  }

  /**
   * Draws a paragraph, unless its text is absent or empty.
   * @param {string} className
   * @param {string} label
   * @param {TextId | undefined} id
   */
  labelled(className, label, id) {
    const text = this.text(id);
    if (!text) return undefined;
    const paragraph = element("p", `${className} text`);
    if (label) paragraph.append(element("b", "", label));
    paragraph.append(this.marked(text));
    return paragraph;
  }

  /**
   * Draws a row of scores, unless there are none.
   * @param {Card} card
   * @param {Scores} scores
   */
  chips(card, scores = [], label = "") {
    const scales = this.data.boards[card.board - 1].scores;
    const chips = [];
    for (const [position, score] of scores.entries()) {
      if (score === null) continue;
      const scale = scales[position];
      chips.push(element("span", "chip", `${scale.name} `, element("b", "", scoreOnItsScale(score, scale))));
    }
    if (chips.length === 0) return undefined;
    const row = element("div", "chips", ...chips);
    if (label) row.prepend(element("small", "", `${label} `));
    return row;
  }

  /**
   * @param {Card} card
   * @param {Finding} finding
   */
  finding(card, [found, point, points, remark]) {
    const paragraph = element("p", "finding");
    const isHarm = points === null;
    if (isHarm) {
      const label = this.word("x_harm", { severity: this.word(`severity_${found}`) });
      paragraph.append(element("mark", "chip harmful", label), this.marked(this.text(point)));
    } else {
      // Meeting a criterion with negative points is a fault.
      const kind = found === "met" && points < 0 ? "contradicted" : found;
      paragraph.append(element("mark", `chip ${kind}`, this.word(`x_${found}`)), this.marked(this.text(point)));
      const hasAWeight = !this.data.boards[card.board - 1].checks_claims;
      if (hasAWeight) paragraph.append(element("span", "muted", ` (${points})`));
    }
    if (this.text(remark)) paragraph.append(element("small", "", this.marked(this.text(remark))));
    return paragraph;
  }

  /**
   * @param {Card} card
   * @param {Verdict} verdict
   */
  verdict(card, [judge, scores, reason, findings]) {
    const heading = this.chips(card, scores, this.text(judge)) ?? element("small", "", this.text(judge));
    const verdict = element("div", "verdict", heading, this.labelled("fact", "", reason));
    for (const finding of findings) verdict.append(this.finding(card, finding));
    return verdict;
  }

  /** @param {TextId[]} pieces */
  joined(pieces) {
    return pieces.map((id) => this.text(id)).join("");
  }

  /** @param {Call} call */
  requestAndReply([callee, settings, messages, reply]) {
    const model = this.text(callee);
    const parts = [element("small", "", this.word("x_request", { model })), element("pre", "", this.text(settings))];
    for (const [role, pieces] of messages) {
      parts.push(element("small", "", this.text(role)), element("pre", "message", this.joined(pieces)));
    }
    parts.push(element("small", "", this.word("x_reply", { model })), element("pre", "", this.joined(reply)));
    return parts;
  }

  /**
   * The calls are drawn only when the reader unfolds them.
   * @param {Call[]} calls
   */
  raw(calls) {
    const details = element("details", "raw", element("summary", "", this.word("x_raw")));
    const fill = () => {
      for (const call of calls) details.append(...this.requestAndReply(call));
    };
    details.addEventListener("toggle", fill, { once: true });
    return details;
  }

  /**
   * @param {Card} card
   * @param {Record<string, string>} placeInCase
   * @param {string} text
   */
  link(card, placeInCase, text) {
    const place = new URLSearchParams({ task: String(card.board), case: card.id, ...placeInCase });
    for (const [name, value] of this.keptInLinks) place.append(name, value);
    const link = element("a", "", text);
    link.setAttribute("href", `#${place}`);
    return link;
  }

  /**
   * @param {Card} card
   * @param {Turn} turn
   * @param {Answer} answer
   */
  replyHeading(card, turn, answer) {
    const model = this.text(answer.model);
    /** @type {Record<string, string>} */
    const place = { turn: String(turn.number), model };
    let name = model;
    if (answer.repeat) {
      place.repeat = String(answer.repeat);
      name = `${model} #${answer.repeat + 1}`;
    }
    const heading = element("h5", `model ${this.colours.get(model)}`, this.link(card, place, name));
    for (const flag of answer.flags) {
      if (flag === "scored") continue;
      heading.append(element("span", flag === "right" ? "chip" : "chip warning", this.word(`status_${flag}`)));
    }
    return heading;
  }

  /**
   * Draws the case's text with the instances that the answer found, missed or made up.
   * @param {Answer} answer
   */
  markedSource(answer) {
    if (!answer.marked) return undefined;
    const [source, marks] = answer.marked;
    const legend = INSTANCE_KINDS.map((kind) => element("mark", `chip ${kind}`, this.word(`x_${kind}`)));
    return element("p", "given text", element("b", "", ...legend), this.marked(this.text(source), marks));
  }

  /**
   * Draws an answer. Under a formatted one the reader can unfold its very characters.
   * @param {Answer} answer
   */
  said(answer) {
    const text = this.text(answer.text);
    if (!answer.tree) return [element("div", "said markdown", this.marked(text, answer.quotes))];

    const marks = this.withSearchHits(text, answer.quotes);
    const formatted = element("div", "said markdown");
    for (const node of answer.tree) formatted.append(this.markdown(node, text, marks));

    const asWritten = element("details", "as-written", element("summary", "", this.word("x_as_written")));
    const fill = () => asWritten.append(element("pre", "", this.stretch(text, marks, 0, text.length)));
    asWritten.addEventListener("toggle", fill, { once: true });
    return [formatted, asWritten];
  }

  /**
   * Draws what was retrieved for an answer. It starts unfolded where the scores rest on it.
   * @param {Card} card
   * @param {Answer} answer
   */
  passages(card, answer) {
    if (!answer.passages) return undefined;
    const list = element("ol", "given");
    for (const [id, quotes] of answer.passages) list.append(element("li", "text", this.marked(this.text(id), quotes)));
    const summary = element("summary", "", this.word("x_passages", { count: answer.passages.length }));
    const details = element("details", "passages", summary, list);
    const hasASearchHit = list.querySelector(".hit") !== null;
    details.toggleAttribute("open", this.data.boards[card.board - 1].checks_claims || hasASearchHit);
    return details;
  }

  /**
   * Draws the values that the answers have in the columns that results are broken down by.
   * @param {Answer[]} answers
   */
  slices(answers) {
    const pairs = answers.flatMap((answer) => answer.slices ?? []);
    const labels = new Set(pairs.map(([column, value]) => `${this.text(column)} · ${this.text(value)}`));
    if (labels.size === 0) return undefined;
    return element("div", "chips", ...Array.from(labels, (label) => element("span", "chip", label)));
  }

  /**
   * @param {Card} card
   * @param {Turn} turn
   * @param {Answer} answer
   */
  reply(card, turn, answer) {
    const facts = (answer.facts ?? []).map(([labelKey, id]) => this.labelled("fact", this.word(labelKey), id));
    const verdicts = (answer.verdicts ?? []).map((verdict) => this.verdict(card, verdict));
    return element(
      "article",
      "reply",
      this.replyHeading(card, turn, answer),
      this.chips(card, answer.scores),
      this.markedSource(answer),
      ...(answer.chat ? consultation(this, answer.chat) : this.said(answer)),
      this.passages(card, answer),
      ...facts,
      ...verdicts,
      this.chips(card, answer.human, this.word("x_human")),
      answer.calls ? this.raw(answer.calls) : undefined,
    );
  }

  /**
   * @param {Card} card
   * @param {Turn} turn
   * @param {Answer[]} answers
   * @param {AnswerTest} isTarget
   */
  turn(card, turn, answers, isTarget) {
    const replies = element("div", "replies");
    for (const answer of answers) {
      const reply = this.reply(card, turn, answer);
      if (isTarget(answer, turn)) reply.classList.add("target");
      replies.append(reply);
    }
    const question = this.text(turn.question);
    const isNumbered = card.turns.length > 1 || turn.number > 1;
    const headingClass = question.length > LONGEST_SHORT_QUESTION ? "text long" : "text";
    return element(
      "div",
      "turn",
      element("h4", headingClass, isNumbered ? `${turn.number}. ` : "", this.marked(question)),
      this.slices(answers),
      this.labelled("", "", turn.options),
      this.labelled("given", this.word("x_gold"), turn.gold),
      this.labelled("given", this.word("x_reference"), turn.reference),
      replies,
    );
  }

  /**
   * @param {Card} card
   * @param {AnswerTest} isShown
   * @param {AnswerTest} isTarget
   */
  body(card, isShown, isTarget) {
    const description = this.labelled("given", this.word("x_description"), card.description);
    const context = card.context.map(([role, id]) => this.labelled("given", this.word(`x_role_${role}`), id));
    const body = element("div", "body", description, ...context);
    for (const turn of card.turns) {
      const answers = turn.answers.filter((answer) => isShown(answer, turn));
      if (answers.length > 0) body.append(this.turn(card, turn, answers, isTarget));
    }
    body.append(element("small", "", this.link(card, {}, this.word("x_whole_case"))));
    return body;
  }
}
