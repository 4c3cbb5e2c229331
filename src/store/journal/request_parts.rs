//! A request as a line of format 2 holds it: in pieces, of which those that are stored elsewhere are only named.
//!
//! A named piece is one of the call's case texts, or stands in the `shared_texts` of two lines. So one damaged line
//! takes nothing from any other.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::domain::sent_request::{SentMessage, SentRequest};
use crate::text::pieces::{self, Piece, SHORTEST_SHARED};

/// So many lines carry a shared text, after the one that had it first.
const COPIES: u8 = 2;
/// The writer then forgets them all, and stores again those that it meets again.
const MOST_TEXTS_REMEMBERED: usize = 50_000;
/// Every reader of JSON keeps a number of this size exact.
const BITS_OF_A_NAME: u32 = 53;

/// The first bits of a text's BLAKE3 hash. A text that has changed does not answer to it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TextName(u64);

#[derive(Serialize, Deserialize)]
pub struct RequestParts<'a> {
    settings: StoredPiece<'a>,
    messages: Vec<MessageParts<'a>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shared_texts: Vec<Cow<'a, str>>,
}

#[derive(Serialize, Deserialize)]
struct MessageParts<'a> {
    role: Cow<'a, str>,
    content: Vec<StoredPiece<'a>>,
}

/// The text comes first, since serde spells out the whole value in its error for each variant that does not fit.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum StoredPiece<'a> {
    Text(Cow<'a, str>),
    Named(TextName),
}

/// On how many lines this start of the run has written each text.
#[derive(Default)]
pub struct WrittenTexts(FxHashMap<TextName, u8>);

/// Takes one request apart.
struct Splitter<'a, 'w> {
    written: &'w WrittenTexts,
    /// The texts that stand in full on this line.
    on_this_line: FxHashSet<TextName>,
    shared_texts: Vec<Cow<'a, str>>,
}

impl TextName {
    pub fn of(text: &str) -> Self {
        let hash = blake3::hash(text.as_bytes());
        let first_bytes = *hash.as_bytes().first_chunk().expect("a hash has 32 bytes");
        Self(u64::from_be_bytes(first_bytes) >> (u64::BITS - BITS_OF_A_NAME))
    }
}

impl WrittenTexts {
    /// Also gives the texts to [`count`](Self::count) once the line is written.
    pub fn split<'a>(&self, request: &'a SentRequest, case_texts: &[&str]) -> (RequestParts<'a>, Vec<TextName>) {
        let mut splitter = Splitter { written: self, on_this_line: FxHashSet::default(), shared_texts: Vec::new() };
        let settings = splitter.store(Piece { text: &request.settings, is_known: false });
        let mut messages = Vec::new();
        for message in &request.messages {
            let pieces = pieces::cut(&message.content, case_texts);
            let content = pieces.into_iter().map(|piece| splitter.store(piece)).collect();
            messages.push(MessageParts { role: Cow::Borrowed(&*message.role), content });
        }
        let parts = RequestParts { settings, messages, shared_texts: splitter.shared_texts };
        (parts, splitter.on_this_line.into_iter().collect())
    }

    pub fn count(&mut self, on_a_line: Vec<TextName>) {
        if self.0.len() >= MOST_TEXTS_REMEMBERED {
            self.0.clear();
        }
        for name in on_a_line {
            *self.0.entry(name).or_default() += 1;
        }
    }
}

impl<'a> Splitter<'a, '_> {
    fn store(&mut self, Piece { text, is_known }: Piece<'a>) -> StoredPiece<'a> {
        if text.len() < SHORTEST_SHARED {
            return StoredPiece::Text(text.into());
        }
        let name = TextName::of(text);
        if is_known {
            return StoredPiece::Named(name);
        }
        let Some(&lines) = self.written.0.get(&name) else {
            // Many texts never come again, and a reader should not have to index those.
            self.on_this_line.insert(name);
            return StoredPiece::Text(text.into());
        };
        if lines <= COPIES && self.on_this_line.insert(name) {
            self.shared_texts.push(text.into());
        }
        StoredPiece::Named(name)
    }
}

impl RequestParts<'_> {
    /// `append_named` adds the text of a name to a string. The request is `None` if any is lost.
    pub fn join(
        self,
        mut append_named: impl FnMut(TextName, &mut String) -> Option<()>,
    ) -> Option<SentRequest<'static>> {
        let mut joined = |pieces: &[StoredPiece]| {
            let mut text = String::new();
            for piece in pieces {
                match piece {
                    StoredPiece::Named(name) => append_named(*name, &mut text)?,
                    StoredPiece::Text(own) => text.push_str(own),
                }
            }
            Some(text)
        };
        let settings = joined(&[self.settings])?;
        let mut messages = Vec::new();
        for MessageParts { role, content } in self.messages {
            messages.push(SentMessage { role: role.into_owned().into(), content: joined(&content)?.into() });
        }
        Some(SentRequest { settings, messages })
    }
}
