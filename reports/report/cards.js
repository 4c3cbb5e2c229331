// Draws one case of the explorer. Every text goes in as a text node, so nothing in a case or an answer can act.
"use strict";

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string | undefined | false)} children
 */
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children) if (child) node.append(child);
  return node;
}

// eslint-disable-next-line no-unused-vars -- explorer.js follows in the same script element.
class Cards {
  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    /** What is searched for, in lower case. */
    this.sought = "";
  }

  /**
   * @param {string} key
   * @param {Record<string, number | string>} values
   */
  word(key, values = {}) {
    return (this.data.words[key] || key).replace(/\{(\w+)\}/g, (_, name) => String(values[name]));
  }

  /**
   * A stretch of a text, with its marks and search hits, which may overlap.
   * @param {string} text
   * @param {Stretch[]} marks
   */
  marked(text, marks = [], from = 0, to = text.length) {
    const all = marks.filter(([start, end]) => start < to && end > from);
    const lower = this.sought ? text.slice(from, to).toLowerCase() : "";
    const canPlaceHits = lower.length === to - from && lower !== "";
    for (let at = canPlaceHits ? lower.indexOf(this.sought) : -1; at >= 0 && all.length < 200; at = lower.indexOf(this.sought, at + this.sought.length)) {
      all.push([from + at, from + at + this.sought.length, "hit"]);
    }
    const cuts = new Set([from, to]);
    for (const [start, end] of all) cuts.add(Math.max(start, from)).add(Math.min(end, to));
    const sorted = [...cuts].sort((a, b) => a - b);
    const parts = document.createDocumentFragment();
    sorted.slice(1).forEach((end, at) => {
      const kinds = all.filter((mark) => mark[0] <= sorted[at] && end <= mark[1]).map((mark) => mark[2]);
      const piece = text.slice(sorted[at], end);
      parts.append(kinds.length ? element("mark", kinds.join(" "), piece) : piece);
    });
    return parts;
  }

  /**
   * @param {MarkdownNode} node
   * @param {string} source
   * @param {Stretch[] | undefined} marks
   * @returns {Node}
   */
  markdown(node, source, marks) {
    if (typeof node === "string") return this.marked(node);
    const [head, ...rest] = node;
    if (typeof head === "number") return this.marked(source, marks, head, Number(rest[0]));
    const [tag, start] = head.split(" ");
    const made = element(tag, "");
    for (const child of rest) made.append(this.markdown(/** @type {MarkdownNode} */ (child), source, marks));
    if (start) made.setAttribute("start", start);
    return made;
  }

  /**
   * @param {string} className
   * @param {string} label
   * @param {TextId | undefined} id
   */
  labelled(className, label, id) {
    const text = id === undefined ? "" : this.data.texts[id];
    return text ? element("p", `${className} text`, label && element("b", "", label), this.marked(text)) : undefined;
  }

  /**
   * @param {Card} card
   * @param {Scores | undefined} scores
   */
  chips(card, scores, label = "") {
    const chips = (scores || []).map((score, at) => {
      const { name, max, is_share } = this.data.boards[card.board - 1].scores[at];
      if (score === null) return undefined;
      const figure = is_share ? `${(100 * score).toFixed(1)}%` : `${Number(score.toFixed(2))}/${max}`;
      return element("span", "chip", `${name} `, element("b", "", figure));
    });
    return chips.some(Boolean) && element("div", "chips", label && element("small", "", `${label} `), ...chips);
  }

  /** @param {Finding} finding */
  finding([found, point, points, remark]) {
    const texts = this.data.texts;
    const isHarm = points === null;
    // Meeting a criterion with negative points is a fault.
    const kind = isHarm ? "harmful" : found === "met" && points < 0 ? "contradicted" : found;
    const label = element("mark", `chip ${kind}`, isHarm ? this.word("x_harm", { severity: this.word(`severity_${found}`) }) : this.word(`x_${found}`));
    const weight = !isHarm && element("span", "muted", ` (${points})`);
    return element("p", "finding", label, this.marked(texts[point]), weight, texts[remark] && element("small", "", this.marked(texts[remark])));
  }

  /** @param {Call[]} calls */
  raw(calls) {
    const texts = this.data.texts;
    const details = element("details", "raw", element("summary", "", this.word("x_raw")));
    const joined = (/** @type {TextId[]} */ pieces) => pieces.map((id) => texts[id]).join("");
    const fill = () => {
      for (const [callee, settings, messages, reply] of calls) {
        details.append(element("small", "", this.word("x_request", { model: texts[callee] })), element("pre", "", texts[settings]));
        for (const [role, pieces] of messages) details.append(element("small", "", texts[role]), element("pre", "message", joined(pieces)));
        details.append(element("small", "", this.word("x_reply", { model: texts[callee] })), element("pre", "", joined(reply)));
      }
    };
    details.addEventListener("toggle", fill, { once: true });
    return details;
  }

  /**
   * @param {Card} card
   * @param {Record<string, string>} more
   * @param {string} text
   */
  link(card, more, text) {
    const link = element("a", "", text);
    link.setAttribute("href", `#${new URLSearchParams({ task: String(card.board), case: card.id, ...more })}`);
    return link;
  }

  /**
   * @param {Card} card
   * @param {Turn} turn
   * @param {Answer} answer
   */
  reply(card, turn, answer) {
    const texts = this.data.texts;
    const [model, text] = [texts[answer.model], answer.text === undefined ? "" : texts[answer.text]];
    const flags = answer.flags.filter((flag) => flag !== "scored").map((flag) => element("span", flag === "right" ? "chip" : "chip warning", this.word(`status_${flag}`)));
    const place = { turn: String(turn.number), model, ...(answer.repeat ? { repeat: String(answer.repeat) } : {}) };
    const said = element("div", "said markdown");
    for (const node of answer.tree || [text]) said.append(this.markdown(node, text, answer.quotes));
    const key = ["found", "missed", "spurious"].map((kind) => element("mark", `chip ${kind}`, this.word(`x_${kind}`)));
    const verdicts = (answer.verdicts || []).map(([judge, scores, reason, findings]) =>
      element(
        "div",
        "verdict",
        this.chips(card, scores, texts[judge]) || element("small", "", texts[judge]),
        this.labelled("fact", "", reason),
        ...findings.map((finding) => this.finding(finding)),
      ),
    );
    return element(
      "article",
      "reply",
      element("h5", "", this.link(card, place, answer.repeat ? `${model} #${answer.repeat + 1}` : model), ...flags),
      this.chips(card, answer.scores),
      answer.marked && element("p", "given text", element("b", "", ...key), this.marked(texts[answer.marked[0]], answer.marked[1])),
      said,
      ...(answer.facts || []).map(([word, id]) => this.labelled("fact", this.word(word), id)),
      ...verdicts,
      this.chips(card, answer.human, this.word("x_human")),
      answer.calls && this.raw(answer.calls),
    );
  }

  /**
   * @param {Card} card
   * @param {(answer: Answer, turn: Turn) => boolean} isShown
   * @param {(answer: Answer, turn: Turn) => boolean} isTarget
   */
  body(card, isShown, isTarget) {
    const body = element("div", "body", this.labelled("given", this.word("x_description"), card.description));
    for (const [role, id] of card.context) body.append(this.labelled("given", this.word(`x_role_${role}`), id) || "");
    for (const turn of card.turns) {
      const replies = element("div", "replies");
      for (const answer of turn.answers.filter((it) => isShown(it, turn))) {
        replies.appendChild(this.reply(card, turn, answer)).classList.toggle("target", isTarget(answer, turn));
      }
      if (!replies.firstChild) continue;
      const question = this.data.texts[turn.question];
      const number = card.turns.length > 1 || turn.number > 1 ? `${turn.number}. ` : "";
      const given = [
        this.labelled("", "", turn.options),
        this.labelled("given", this.word("x_gold"), turn.gold),
        this.labelled("given", this.word("x_reference"), turn.reference),
      ];
      const heading = element("h4", question.length > 120 ? "text long" : "text", number, this.marked(question));
      body.append(element("div", "turn", heading, ...given, replies));
    }
    body.append(element("small", "", this.link(card, {}, this.word("x_whole_case"))));
    return body;
  }
}
