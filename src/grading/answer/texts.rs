//! Free text in replies: what follows an answer cue, a report's sections, and an exam's explanation.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern::pattern;
use crate::text::characters::half_width;

pub const SECTIONS: [&str; 6] = ["主诉", "现病史", "辅助检查", "既往史", "诊断", "建议"];

/// A line of more characters says more than the answer.
const LONGEST_ANSWER_LINE: usize = 16;

/// This matches `## 结论：`, `**Answer**:` and `答案是`.
static ANSWER_CUE: LazyLock<Regex> = LazyLock::new(|| {
    const AT_LINE_START: &str = r"^[#* ]*(?:答|结论|类别|标签)";
    const ANYWHERE: &str = r"答案|(?i-u:answer)";
    const COLON: &str = r"\**[是为]?[:：]\**";
    pattern(&format!("(?m)(?:{AT_LINE_START}|{ANYWHERE}){COLON}|答案[是为]"))
});

/// This matches `解析：`, `**Explanation**:` and the end of `【解析】`.
static EXPLANATION_HEADING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:解析|解释|理由|(?i-u:explanation))[*】]*[:：】]\**"));

/// The text with full-width letters, digits and punctuation in their plain forms.
pub fn narrow(text: &str) -> String {
    text.chars().map(half_width).collect()
}

/// What follows the last cue such as 答案：, or else the whole reply.
pub fn after_answer_cue(reply: &str) -> &str {
    let Some(cue) = ANSWER_CUE.find_iter(reply).last() else { return reply };
    let answer = reply[cue.end()..].trim();
    if answer.is_empty() { reply } else { answer }
}

/// What follows a heading such as 解析：, or else the reply without its short answer line.
pub fn explanation_in(reply: &str) -> String {
    if let Some(heading) = EXPLANATION_HEADING.find(reply) {
        return reply[heading.end()..].trim().to_owned();
    }
    let other_lines: Vec<&str> = reply.lines().filter(|line| !is_answer_line(line)).collect();
    other_lines.join("\n").trim().to_owned()
}

fn is_answer_line(line: &str) -> bool {
    line.chars().count() <= LONGEST_ANSWER_LINE && (ANSWER_CUE.is_match(line) || line.is_ascii())
}

/// A line without the bullet, number or emphasis that a chat model puts on it.
pub fn undecorated(line: &str) -> String {
    let line = line.trim().trim_start_matches(['-', '•', '#', '*', ' ']);
    unnumbered(line).replace("**", "").trim().to_owned()
}

/// Strips `1.` or `2、`, but not the start of `1.5`.
fn unnumbered(line: &str) -> &str {
    let is_digit = |character: char| character.is_ascii_digit();
    match line.trim_start_matches(is_digit).strip_prefix(['.', '、']) {
        Some(rest) if line.starts_with(is_digit) && !rest.starts_with(is_digit) => rest,
        _ => line,
    }
}

/// A section goes on until the next heading, and replaces an earlier one of its name.
pub fn sections(reply: &str) -> Option<Vec<(String, String)>> {
    let mut sections: Vec<(String, String)> = Vec::new();
    for line in reply.lines().map(undecorated) {
        if let Some((heading, text)) = line.split_once(['：', ':'])
            && SECTIONS.contains(&heading.trim())
        {
            let name = heading.trim();
            sections.retain(|(earlier, _)| earlier != name);
            sections.push((name.to_owned(), text.trim().to_owned()));
        } else if let Some((_, text)) = sections.last_mut() {
            text.push_str(&line);
        }
    }
    if sections.is_empty() { None } else { Some(sections) }
}
