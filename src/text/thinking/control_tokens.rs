//! Finds the signs of thinking, or of a chat template, that are left in an answer.

use std::sync::LazyLock;

use regex::Regex;

static CONTROL_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        // <|im_end|>, <|turn>, <｜Assistant｜>, <turn|>
        r"<[|｜][/A-Za-z][A-Za-z0-9_▁/ -]{1,40}[|｜]?>|<[A-Za-z_]{2,40}\|>",
        // <unused7>, [unused9], <reserved_106>
        r"[<\[](?:unused|reserved_?)[0-9]{1,5}[>\]]",
        // </my_think>, [THOUGHT], ◁/think▷, <思考>
        r"(?i-u:</?[a-z_:]{0,20}(?:think|thought|reason|reflect|scratch|monologue)[a-z_:]{0,20}>)",
        r"\[/?(?:INST|THINK(?:ING)?|THOUGHTS?|REASONING)\]|◁/?[a-z_]{2,20}▷|</?(?:思考|思维|推理)(?:过程|链)?>",
        // <end_of_turn>, <eos>
        r"<(?:start|begin|end)_of_[a-z]{2,20}>|<(?:bos|eos|eot|eoh|pad)>",
        // The heading that ends HuatuoGPT-o1's thinking
        r"(?mR)^## Final Response$",
    ];
    Regex::new(&forms.join("|")).expect("the pattern is valid")
});

/// These tags hold an answer or its layout, and say nothing of thinking.
const HARMLESS: [&str; 2] = ["<|begin_of_box|>", "<|end_of_box|>"];
const TAGS_OF_AN_ANSWER: [&str; 12] =
    ["answer", "final_answer", "答案", "response", "strong", "div", "span", "table", "code", "pre", "mark", "details"];

/// Shorter tags are HTML's, such as `<b>` and `<h1>`.
const SHORTEST_TAG_NAME: usize = 3;
const LONGEST_TAG_NAME: usize = 40;

/// All that a server leaves of Gemma's markers when it skips special tokens.
const BARE_CHANNEL_NAME: &str = "thought";

/// The first thing in an answer that looks like a control token.
pub fn control_token_in(answer: &str) -> Option<&str> {
    if answer.lines().next() == Some(BARE_CHANNEL_NAME) {
        return Some(BARE_CHANNEL_NAME);
    }
    let mut tokens = CONTROL_TOKEN.find_iter(answer).map(|found| found.as_str());
    tokens.find(|token| !HARMLESS.contains(token)).or_else(|| tag_of_a_leading_block(answer))
}

/// The opening tag of `<plan>…</plan>` at the start, if more follows the block.
fn tag_of_a_leading_block(answer: &str) -> Option<&str> {
    let (name, inside) = answer.strip_prefix('<')?.split_once('>')?;
    let is_a_name = (SHORTEST_TAG_NAME..=LONGEST_TAG_NAME).contains(&name.len())
        && name.chars().all(|character| character.is_alphanumeric() || "_:-".contains(character));
    if !is_a_name || TAGS_OF_AN_ANSWER.contains(&&*name.to_lowercase()) {
        return None;
    }
    let (_, after) = inside.split_once(&format!("</{name}>"))?;
    if after.is_empty() { None } else { Some(&answer[..answer.len() - inside.len()]) }
}
