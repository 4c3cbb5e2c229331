//! Our own reading of a model's reply.

use super::parsed::Parsed;
use super::reading::{Reading, ReplyEnd};
use super::{choice, instances, label, texts, tree};
use crate::domain::task::Parser;

/// Reads a model's reply, whose thinking has been removed.
pub fn read_reply(reading: Reading, reply: &str, end: ReplyEnd) -> Parsed {
    if reply.is_empty() {
        return Parsed::Nothing;
    }
    let parsed = match reading.parser {
        Parser::Choice => choice::read(reply, reading.case.question(), reading.key, end).map(Parsed::Choice),
        Parser::Label => label::read(reading, reply).map(Parsed::Label),
        Parser::Text => Some(Parsed::text(reply)),
        Parser::Excerpt => Some(Parsed::text(texts::after_answer_cue(reply))),
        Parser::Sections => texts::sections(reply).map(Parsed::Sections),
        Parser::Tree => tree::read(reply).map(Parsed::Tree),
        _ => instances::read(reading, reply).map(Parsed::instances),
    };
    parsed.unwrap_or(Parsed::Nothing)
}
