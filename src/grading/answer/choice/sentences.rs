//! Cuts a reply into sentences, and finds what each says of the options that it names.

use super::mentions::{self, Mention};
use super::stance::{Around, Stance, stance};
use super::stem::Stem;
use crate::domain::key::Key;

/// A mention, and what its sentence says of it.
#[derive(Clone, Copy)]
pub struct Judged {
    pub mention: Mention,
    pub stance: Stance,
}

/// Each sentence keeps the mark that ends it. A stop after a single letter is that of a label, as in `A. 肺炎`.
pub fn sentences(text: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    let mut start = 0;
    for (position, mark) in text.match_indices(['。', '\n', '!', '?', '.']) {
        let end = position + mark.len();
        if mark == "." {
            let follows_a_word =
                text[..position].bytes().rev().take(2).all(|byte| byte.is_ascii_lowercase() || byte == b')');
            if !follows_a_word || !text[end..].starts_with(' ') {
                continue;
            }
        }
        sentences.push(&text[start..end]);
        start = end;
    }
    sentences.push(&text[start..]);
    sentences
}

pub fn judged_in(sentence: &str, stem: &Stem, key: &Key) -> Vec<Judged> {
    let mut mentions = mentions::all_in(sentence, key);
    // A conclusion often repeats the question, whose words can be an option's too.
    let is_new = |mention: &Mention| mention.is_by_letter || !stem.has(&sentence[mention.start..mention.end]);
    if mentions.iter().any(is_new) {
        mentions.retain(is_new);
    }
    let mut judged = Vec::with_capacity(mentions.len());
    for (position, &mention) in mentions.iter().enumerate() {
        let from = if position == 0 { 0 } else { mentions[position - 1].end };
        let others = mentions[position + 1..].iter().take(2).find(|next| next.letters != mention.letters);
        let to = others.map_or(sentence.len(), |next| next.start);
        let mut after = &sentence[mention.end..to];
        // The clause that leads to another option is about that one.
        if others.is_some()
            && let Some((own_clauses, _)) = after.rsplit_once([',', ';'])
        {
            after = own_clauses;
        }
        let around = Around { before: &sentence[from..mention.start], after };
        judged.push(Judged { mention, stance: stance(around, stem) });
    }
    judged
}
