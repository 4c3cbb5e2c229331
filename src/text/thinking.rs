//! Takes a model's thinking out of its reply.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use regex::Regex;

/// Each opening tag with its closing tag.
const TAGS: [(&str, &str); 6] = [
    ("[THINK]", "[/THINK]"),
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("◁think▷", "◁/think▷"),
];

static ANY_TAG: LazyLock<Regex> = LazyLock::new(|| {
    let pairs = TAGS.map(|(opening, closing)| format!("{}|{}", regex::escape(opening), regex::escape(closing)));
    Regex::new(&pairs.join("|")).expect("the pattern is valid")
});

static TAG_PAIRS: LazyLock<[TagPair; TAGS.len()]> = LazyLock::new(|| {
    TAGS.map(|(opening, closing)| TagPair { opening: Finder::new(opening), closing: Finder::new(closing) })
});

struct TagPair {
    opening: Finder<'static>,
    closing: Finder<'static>,
}

/// The part of a reply that is meant for the reader.
///
/// Chat templates often put the opening tag in the prompt, so a closing tag alone ends the thinking too. Thinking
/// that never closes used up the whole reply.
pub fn without_thinking(content: &str) -> &str {
    let mut rest = content.trim();
    while ANY_TAG.is_match(rest) {
        match TAG_PAIRS.iter().find_map(|tags| tags.strip_first_block(rest)) {
            Some(kept) => rest = kept,
            None => break,
        }
    }
    rest
}

/// As `without_thinking`, and also drops what came before thinking in the middle, since a draft is no verdict.
pub fn after_all_thinking(content: &str) -> &str {
    let answer = without_thinking(content);
    let mut start = 0;
    for (_, closing) in TAGS {
        if let Some(closed) = answer.rfind(closing) {
            start = start.max(closed + closing.len());
        }
    }
    answer[start..].trim()
}

impl TagPair {
    /// The text without the first block in these tags, if that block begins or ends it.
    fn strip_first_block<'a>(&self, text: &'a str) -> Option<&'a str> {
        let closing_tag = self.closing.needle();
        let after_closing = |closed: usize| &text[closed + closing_tag.len()..];
        let (before, after) = match (self.opening.find(text.as_bytes()), self.closing.find(text.as_bytes())) {
            (None, None) => return None,
            (Some(opened), None) => (&text[..opened], ""),
            (Some(opened), Some(closed)) if opened < closed => (&text[..opened], after_closing(closed)),
            (_, Some(closed)) => ("", after_closing(closed)),
        };
        match (before.trim(), after.trim()) {
            ("", kept) => Some(kept),
            (kept, "") if text.as_bytes().ends_with(closing_tag) => Some(kept),
            // Text on both sides means that the tags are quoted inside the answer, and cutting would lose some of it.
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinking_is_removed_in_every_form() {
        for (content, answer) in [
            ("<think>先想想</think>\n肺炎", "肺炎"),
            ("先想想\n</think>\n肺炎", "肺炎"),
            ("<think>先想想，还没想完", ""),
            ("<think>a</think><think>b</think>c", "c"),
            ("<thinking>a</thinking> b", "b"),
            ("肺炎<think>对吗</think>", "肺炎"),
            ("血钾<3.5 需补钾", "血钾<3.5 需补钾"),
            ("It wrote <think>x</think> in its answer.", "It wrote <think>x</think> in its answer."),
            ("{\"reason\": \"含有<think>标签\"}", "{\"reason\": \"含有<think>标签\"}"),
        ] {
            assert_eq!(without_thinking(content), answer, "{content}");
        }
    }
}
