//! Links from a table to one answer in the case explorer.

use url::form_urlencoded::Serializer;

use super::layout::TableCell;
use super::leaderboard::Leaderboard;
use crate::analysis::agreement::AnswerKey;
use crate::analysis::score::Item;
use crate::output::strings::Strings;
use crate::text::characters::in_stored_order;
use crate::text::excerpt::excerpt;

const LONGEST_ID_SHOWN: usize = 20;

/// It tells an answer from the others of its leaderboard.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AnswerAddress<'a> {
    pub case: &'a str,
    pub turn: u32,
    pub model: &'a str,
    pub repeat: u32,
}

impl<'a> AnswerAddress<'a> {
    pub fn of_item(item: &Item<'a>, model: &'a str) -> Self {
        Self { case: &item.job.case.id, turn: item.turn(), model, repeat: item.job.repeat }
    }

    pub fn of_rating(key: &'a AnswerKey) -> Self {
        let model = key.model.as_deref().unwrap_or_default();
        Self { case: &key.case, turn: key.turn.unwrap_or(1), model, repeat: key.repeat }
    }

    /// `reports/report/explorer.js` follows the link, and knows ids as the page shows them.
    pub fn link(self, board: &Leaderboard) -> String {
        let query = Serializer::new(String::new())
            .append_pair("task", &board.number.to_string())
            .append_pair("case", &in_stored_order(self.case))
            .append_pair("turn", &self.turn.to_string())
            .append_pair("model", &in_stored_order(self.model))
            .append_pair("repeat", &self.repeat.to_string())
            .finish();
        format!("#{query}")
    }

    pub fn case_and_turn(self, strings: &Strings) -> String {
        strings.fill("case_and_turn", &[("case", &self.case), ("turn", &self.turn)])
    }

    /// The cell does not wrap, so a long id is shortened.
    pub fn linked_cell(self, board: &Leaderboard, strings: &Strings) -> TableCell {
        let short_id = excerpt(self.case, LONGEST_ID_SHOWN);
        let text = AnswerAddress { case: &short_id, ..self }.case_and_turn(strings);
        TableCell::text(text).with_link(self.link(board)).classed("place")
    }
}
