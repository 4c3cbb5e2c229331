// Draws a consultation: its chat, and the facts of the history that were found and missed.
/* global element */
"use strict";

/**
 * @param {Cards} cards
 * @param {ChatLine} line
 */
function chatBubble(cards, line) {
  const speaker = element("small", "", cards.word(`x_speaker_${line.speaker}`));
  const words = element("p", "text", cards.marked(cards.text(line.text), line.marks));
  const remark = line.ran_on ? element("small", "warning", cards.word("x_ran_on")) : undefined;
  return element("div", `bubble ${line.speaker}`, speaker, words, remark);
}

/**
 * @param {Cards} cards
 * @param {HistoryFact[]} facts
 */
function historyFacts(cards, facts) {
  if (facts.length === 0) return undefined;
  const found = facts.filter(([finding]) => finding === "covered").length;
  const heading = element("small", "", cards.word("x_history_facts", { found, total: facts.length }));
  const list = element("div", "verdict", heading);
  for (const [finding, fact, remark] of facts) {
    const label = element("mark", `chip ${finding}`, cards.word(`x_fact_${finding}`));
    const note = cards.text(remark) ? element("small", "", cards.text(remark)) : undefined;
    list.append(element("p", "finding", label, cards.marked(cards.text(fact)), note));
  }
  return list;
}

/**
 * @param {Cards} cards
 * @param {Chat} chat
 */
// eslint-disable-next-line no-unused-vars -- cards.js is in the same script element.
function consultation(cards, chat) {
  const bubbles = chat.lines.map((line) => chatBubble(cards, line));
  return [element("div", "chat", ...bubbles), historyFacts(cards, chat.facts)];
}
