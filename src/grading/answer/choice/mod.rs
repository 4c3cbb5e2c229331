//! Finds the options that a reply chooses. It goes by what the reply says, and never by any capital letter.
//!
//! In order: the statement that stands once the reply has said and corrected all it does; letters that it closes with;
//! a weak cue; letters that it calls correct; and an option's text, if it is the only one named.

mod cued;
mod cues;
mod letter_list;
mod lines;
mod lookalikes;
mod markup;
mod option_text;
mod prefix;
mod shortcuts;
mod standing;
mod statement;
#[cfg(test)]
mod tests;
mod uncued;
mod wording;

use statement::Force;

use super::reading::ReplyEnd;
use crate::domain::key::{Key, Letters};

pub fn read(reply: &str, key: &Key, end: ReplyEnd) -> Option<Letters> {
    if shortcuts::is_bare(reply, key) {
        return shortcuts::bare_letters(reply, key).or_else(|| option_text::named(reply, key));
    }
    if let Some(letters) = shortcuts::plain_ending(reply, key) {
        return Some(letters);
    }
    if let Some(statement) = shortcuts::settled_in_tail(reply, key) {
        return statement.letters;
    }

    let reply = &markup::plain(reply);
    let standing = standing::last_standing(reply, key, uncued::opening(reply, key, end));
    if let Some(statement) = standing
        && statement.force > Force::Weak
    {
        return statement.letters;
    }
    // A reply that broke off in mid-thought has weighed options, and chosen none.
    if end == ReplyEnd::CutOff {
        return None;
    }
    if let Some(letters) = uncued::closing(reply, key) {
        return Some(letters);
    }
    if let Some(weak) = standing
        && weak.letters.is_some()
        && !wording::gives_up(&reply[weak.end..])
    {
        return weak.letters;
    }
    uncued::approved(reply, key).or_else(|| option_text::named(reply, key))
}
