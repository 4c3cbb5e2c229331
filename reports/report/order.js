// Puts the explorer's cases in order, and says on each closed row what its answers scored.
/* global element */

/** An order by one score is named like this, with the score's name after it. */
const BY_SCORE = "worst:";
const MOST_MODELS_ON_A_ROW = 6;

/**
 * A bare "3/5" would hide that a scale starts below zero.
 * @param {number} score
 * @param {ScoreScale} scale
 */
function scoreOnItsScale(score, scale) {
  if (scale.is_share) return `${(100 * score).toFixed(1)}%`;
  const figure = Number(score.toFixed(2));
  if (scale.is_count) return `${figure}`;
  return scale.min < 0 ? `${figure} (${scale.min} ~ ${scale.max})` : `${figure}/${scale.max}`;
}

/**
 * Compares lists of numbers as a dictionary does words.
 * @param {number[]} one
 * @param {number[]} other
 */
function compareKeys(one, other) {
  const position = one.findIndex((value, index) => value !== other[index]);
  return position < 0 ? 0 : one[position] - other[position];
}

/** @param {number[]} numbers */
function meanOf(numbers) {
  return numbers.reduce((sum, number) => sum + number, 0) / numbers.length;
}

/** @param {number[]} numbers */
function lowestOf(numbers) {
  return numbers.reduce((lowest, number) => Math.min(lowest, number), Infinity);
}

// eslint-disable-next-line no-unused-vars -- explorer.js follows in the same script element.
class CaseOrder {
  /**
   * @param {Data} data
   * @param {Cards} cards
   * @param {string} name
   */
  constructor(data, cards, name) {
    this.data = data;
    this.cards = cards;
    this.name = name;
    /** Without it, answers go by their main score or by their key. */
    this.scoreName = name.startsWith(BY_SCORE) ? name.slice(BY_SCORE.length) : undefined;
  }

  /**
   * @param {Cards} cards
   * @param {string[]} scoreNames
   * @returns {Choice[]}
   */
  static choices(cards, scoreNames) {
    /** @type {Choice[]} */
    const choices = ["worst", "best", "apart", "data"].map((name) => [name, cards.word(`x_order_${name}`)]);
    for (const name of scoreNames) choices.push([BY_SCORE + name, cards.word("x_order_by_score", { name })]);
    return choices;
  }

  /**
   * Gives the score that this order goes by, with its scale, unless the answer has none.
   * @param {Card} card
   * @param {Answer} answer
   */
  score(card, answer) {
    const scales = this.data.boards[card.board - 1].scores;
    const position = this.scoreName === undefined ? 0 : scales.findIndex((scale) => scale.name === this.scoreName);
    const value = answer.scores[position];
    return typeof value === "number" ? { value, scale: scales[position] } : undefined;
  }

  /**
   * It runs from 0 for the worst score to 1 for the best.
   * @param {Card} card
   * @param {Answer} answer
   */
  standing(card, answer) {
    if (this.scoreName === undefined) return answer.standing;
    const score = this.score(card, answer);
    if (!score) return undefined;
    const share = (score.value - score.scale.min) / (score.scale.max - score.scale.min);
    return score.scale.is_fault ? 1 - share : share;
  }

  /** @param {Found} found */
  standings({ card, answers }) {
    return answers.flatMap((answer) => this.standing(card, answer) ?? []);
  }

  /** @param {Found} found */
  byModel({ card, answers }) {
    /** @type {Map<TextId, Found>} */
    const models = new Map();
    for (const answer of answers) {
      const ofModel = models.get(answer.model) ?? { card, answers: [] };
      ofModel.answers.push(answer);
      models.set(answer.model, ofModel);
    }
    return [...models.values()];
  }

  /**
   * The smallest key comes first. A failure is no score, so a case without a score comes last.
   * @param {Found} found
   */
  key(found) {
    if (this.name === "data") return [];
    const standings = this.standings(found);
    if (standings.length === 0) return [Infinity, 0, 0];
    if (this.name === "best") return [0, -meanOf(standings), 0];
    if (this.name === "apart") {
      const scoredModels = this.byModel(found).map((own) => this.standings(own)).filter((own) => own.length > 0);
      const means = scoredModels.map(meanOf);
      return [0, Math.min(...means) - Math.max(...means), 0];
    }
    const comesFirst = this.name === "worst" && found.answers.some((answer) => answer.flags.includes("harmful"));
    return [comesFirst ? 0 : 1, lowestOf(standings), meanOf(standings)];
  }

  /** @param {Found[]} cases */
  sorted(cases) {
    const keyed = cases.map((found) => ({ found, key: [...this.key(found), found.card.board, found.card.position] }));
    keyed.sort((one, other) => compareKeys(one.key, other.key));
    return keyed.map(({ found }) => found);
  }

  /**
   * Words the score of a model's worst answer to a case, or how many of its answers are right.
   * @param {Found} found
   */
  figure({ card, answers }) {
    const scored = answers.filter((answer) => this.standing(card, answer) !== undefined);
    if (scored.length === 0) return "";
    const right = scored.filter((answer) => answer.flags.includes("right")).length;
    const hasAKey = right > 0 || scored[0].flags.includes("wrong");
    if (hasAKey && this.scoreName === undefined) {
      if (scored.length > 1) return this.cards.word("x_right_of", { right, total: scored.length });
      return this.cards.word(right > 0 ? "status_right" : "status_wrong");
    }
    scored.sort((one, other) => Number(this.standing(card, one)) - Number(this.standing(card, other)));
    const worst = this.score(card, scored[0]);
    if (!worst) return "";
    const score = scoreOnItsScale(worst.value, worst.scale);
    return scored.length > 1 ? this.cards.word("x_worst_of", { score, count: scored.length }) : score;
  }

  /**
   * @param {Found} ofModel
   * @param {Map<string, string>} colours
   */
  modelChip(ofModel, colours) {
    const model = this.data.texts[ofModel.answers[0].model];
    const figure = element("b", "", this.figure(ofModel));
    const chip = element("span", `chip model ${colours.get(model)}`, `${model} `, figure);
    const remarks = new Set();
    for (const { flags } of ofModel.answers) {
      const [status] = flags;
      if (status !== "scored") remarks.add(status);
      if (flags.includes("harmful")) remarks.add("harmful");
    }
    for (const remark of remarks) chip.append(" ", element("span", "warning", this.cards.word(`status_${remark}`)));
    return chip;
  }

  /**
   * Draws each model's score on a case, in this order. The models that have no room are counted.
   * @param {Found} found
   * @param {Map<string, string>} colours
   */
  chips(found, colours) {
    const models = this.sorted(this.byModel(found));
    const row = element("div", "chips");
    for (const ofModel of models.slice(0, MOST_MODELS_ON_A_ROW)) row.append(this.modelChip(ofModel, colours));
    const count = models.length - MOST_MODELS_ON_A_ROW;
    if (count > 0) row.append(element("small", "", this.cards.word("x_more_models", { count })));
    return row;
  }
}
