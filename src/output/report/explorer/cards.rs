//! A case as the explorer shows it: its text, its turns, and every model's answers.

use std::cmp::Ordering;

use serde::Serialize;

use super::answer_view::{AnswerView, AnswerWriter, RECENT_TURNS};
use super::readings;
use super::selection::{Concern, SelectedCase};
use super::text_table::{TextId, TextTable};
use crate::analysis::compare::Entrant;
use crate::analysis::score::Item;
use crate::domain::chat::Role;

#[derive(Serialize)]
pub struct CaseCard {
    board: usize,
    #[serde(rename = "position")]
    position_in_the_data: usize,
    #[serde(skip)]
    concern: Concern,
    id: String,
    title: String,
    description: TextId,
    context: Vec<(Role, TextId)>,
    turns: Vec<TurnView>,
}

#[derive(Serialize)]
struct TurnView {
    number: u32,
    question: TextId,
    #[serde(skip_serializing_if = "Option::is_none")]
    options: Option<TextId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gold: Option<TextId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reference: Option<TextId>,
    answers: Vec<AnswerView>,
}

/// Logged dialogues with one id can differ from model to model, and then each is a card of its own.
pub fn of_case<'a>(selected: &SelectedCase<'a>, writer: &AnswerWriter<'a>, texts: &mut TextTable) -> Vec<CaseCard> {
    let mut cards: Vec<CaseCard> = Vec::new();
    for (place, &(entrant, item)) in selected.items.iter().enumerate() {
        let case = item.job.case;
        let context: Vec<_> = case.context.iter().map(|message| (message.role, texts.add(&message.content))).collect();
        let position = cards.iter().position(|card| card.context == context).unwrap_or(cards.len());
        if position == cards.len() {
            cards.push(CaseCard {
                board: writer.board.number,
                position_in_the_data: selected.position_in_the_data,
                concern: selected.concern,
                id: case.id.clone(),
                title: case.title.clone(),
                description: texts.add(&case.description_for_people()),
                context,
                turns: Vec::new(),
            });
        }
        let turn = cards[position].turn_of(item, writer, texts);
        turn.answers.push(writer.view(entrant, item, &recent_answers(&selected.items[..place], item), texts));
    }
    for card in &mut cards {
        card.turns.sort_by_key(|turn| turn.number);
        // A list of one has room for four, and a page has thousands of them.
        card.turns.shrink_to_fit();
        for turn in &mut card.turns {
            turn.answers.shrink_to_fit();
        }
    }
    cards
}

/// The turns of one conversation stand together, so these are the last of the items `before` this one.
fn recent_answers<'a>(before: &[(&Entrant<'a>, &Item<'a>)], item: &Item) -> Vec<&'a str> {
    let recent = &before[before.len().saturating_sub(item.index.min(RECENT_TURNS))..];
    recent.iter().filter_map(|(_, earlier)| earlier.answer).collect()
}

impl CaseCard {
    pub fn worst_first(&self, other: &Self) -> Ordering {
        let place = |card: &Self| (card.board, card.position_in_the_data);
        self.concern.worst_first(&other.concern).then(place(self).cmp(&place(other)))
    }

    /// Adds the item's turn if the card lacks it.
    fn turn_of(&mut self, item: &Item, writer: &AnswerWriter, texts: &mut TextTable) -> &mut TurnView {
        let case = item.job.case;
        let turn = &case.turns[item.index];
        let number = item.turn();
        let question = texts.add(&turn.question);
        if let Some(position) = self.turns.iter().position(|view| view.number == number && view.question == question) {
            return &mut self.turns[position];
        }

        let options = match &case.key {
            Some(key) if !key.options.is_empty() => Some(texts.add(&key.options.to_string())),
            _ => None,
        };
        let gold = item.mark.as_ref().and_then(|mark| mark.own.gold.as_ref());
        let gold = gold.map(|gold| texts.add(&readings::in_words(gold, writer.board.task, writer.strings)));
        let reference = turn.reference_with_checklist().map(|reference| texts.add(&reference));
        self.turns.push(TurnView { number, question, options, gold, reference, answers: Vec::new() });
        self.turns.last_mut().expect("a turn was just added")
    }
}
