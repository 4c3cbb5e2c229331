//! A conversation in one text, with a mark before each message: a chat template's, or a speaker's name.

use std::sync::LazyLock;

use regex::Regex;

use super::messages;
use crate::domain::chat::{Message, Role};

/// Each has one group for the role. A text keeps to one of them, which is the one that it begins with.
const ROLE_MARKS: [&str; 7] = [
    r"<\|im_start\|>(\w+)\n?",
    r"<\|start_header_id\|>(\w+)<\|end_header_id\|>",
    r"<start_of_turn>(\w+)\n?",
    r"<[|｜]((?i:system|user|assistant|observation))[|｜]>",
    // What is left of Llama 3's marks when special tokens are skipped. No line break comes before them.
    r"(system|user|assistant)(?:\n\n|\z)",
    r"(?m)^(system|user|assistant|model)$",
    r"(?m)^(?:### )?(System|Human|User|Assistant|Patient|Doctor|患者|病人|用户|医生|助手) ?[:：]",
];
const BEGINNINGS: [&str; 5] = ["<|begin_of_text|>", "<bos>", "<s>", "[gMASK]<sop>", "<｜begin▁of▁sentence｜>"];
const ENDINGS: [&str; 7] =
    ["<|im_end|>", "<|eot_id|>", "<end_of_turn>", "<|end|>", "<|endoftext|>", "</s>", "<｜end▁of▁sentence｜>"];

static PATTERNS: LazyLock<Vec<Regex>> =
    LazyLock::new(|| ROLE_MARKS.iter().map(|mark| Regex::new(mark).expect("the marks are valid")).collect());

/// Reads a transcript. It gives `None` unless the text begins with a mark.
pub fn transcript(text: &str) -> Option<Vec<Message>> {
    let text = BEGINNINGS.iter().fold(text, |rest, beginning| rest.trim_start_matches(beginning)).trim_start();
    let pattern = PATTERNS.iter().find(|pattern| pattern.find(text).is_some_and(|mark| mark.start() == 0))?;
    let mut conversation = Vec::new();
    let mut marks = pattern.captures_iter(text).peekable();
    while let Some(mark) = marks.next() {
        let end = marks.peek().map_or(text.len(), |next| next.get_match().start());
        let content = text[mark.get_match().end()..end].trim();
        let content = ENDINGS.iter().fold(content, |rest, ending| rest.trim_end_matches(ending));
        messages::add(&mut conversation, messages::role_called(&mark[1])?, content);
    }
    Some(conversation)
}

/// Reads a prompt as a model was given it. One that does not end by opening the model's turn is a plain question.
pub fn prompt(text: &str) -> Vec<Message> {
    if let Some(mut conversation) = transcript(text)
        && let Some(last) = conversation.pop()
        && last.role == Role::Assistant
        && is_only_an_opening(&last.content)
        && conversation.iter().any(|message| message.role == Role::User)
    {
        return conversation;
    }
    vec![Message::new(Role::User, text)]
}

/// Some templates open the model's thinking for it, or give it an empty one.
fn is_only_an_opening(content: &str) -> bool {
    content.replace("<think>", "").replace("</think>", "").trim().is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_templates_marks_are_not_part_of_the_question() {
        let expected = [Message::new(Role::System, "你是医生"), Message::new(Role::User, "头痛\n患者：三天")];
        for text in [
            "system\n你是医生\nuser\n头痛\n患者：三天\nassistant",
            "system\n\n你是医生user\n\n头痛\n患者：三天assistant",
            "<|im_start|>system\n你是医生<|im_end|>\n<|im_start|>user\n头痛\n患者：三天<|im_end|>\n<|im_start|>assistant",
            "[gMASK]<sop><|system|>\n你是医生<|user|>\n头痛\n患者：三天<|assistant|>\n<think></think>",
        ] {
            assert_eq!(prompt(text), expected, "{text}");
        }
    }

    #[test]
    fn a_question_that_only_begins_like_a_transcript_stays_whole() {
        for text in ["患者：男，45岁。\n医生：建议复查。对吗？", "user manual 在哪里？"] {
            assert_eq!(prompt(text), [Message::new(Role::User, text)]);
        }
    }
}
