//! Free text in replies: what follows an answer cue, a report's sections, and an exam's explanation.

use std::sync::LazyLock;

use regex::Regex;

pub const SECTIONS: [&str; 6] = ["主诉", "现病史", "辅助检查", "既往史", "诊断", "建议"];

static CUE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)(?:^[#* ]*(?:答|结论|类别|标签)|答案|(?i-u:answer))\**[是为]?[:：]\**|答案[是为]")
        .expect("the pattern is valid")
});
static EXPLANATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:解析|解释|理由|(?i-u:explanation))[*】]*[:：】]\**").expect("the pattern is valid")
});

/// What follows the last cue such as 答案：, or else the whole reply.
pub fn after_answer_cue(reply: &str) -> &str {
    let after = CUE.find_iter(reply).last().map(|cue| reply[cue.end()..].trim());
    after.filter(|after| !after.is_empty()).unwrap_or(reply)
}

/// What follows a heading such as 解析：, or else the reply without its short answer line.
pub fn explanation_in(reply: &str) -> String {
    match EXPLANATION.find(reply) {
        Some(heading) => reply[heading.end()..].trim().to_owned(),
        None => {
            let is_answer_line = |line: &&str| line.chars().count() <= 16 && (CUE.is_match(line) || line.is_ascii());
            reply.lines().filter(|line| !is_answer_line(line)).collect::<Vec<_>>().join("\n").trim().to_owned()
        }
    }
}

/// A line without the bullet, number or emphasis that a chat model puts on it.
pub fn undecorated(line: &str) -> String {
    let line = line.trim().trim_start_matches(['-', '•', '#', '*', ' ']);
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let unnumbered = unnumbered
        .strip_prefix(['.', '、'])
        .filter(|rest| unnumbered.len() < line.len() && !rest.starts_with(|c: char| c.is_ascii_digit()));
    unnumbered.unwrap_or(line).replace("**", "").trim().to_owned()
}

/// A section goes on until the next heading.
pub fn sections(reply: &str) -> Option<Vec<(String, String)>> {
    let mut sections: Vec<(String, String)> = Vec::new();
    for line in reply.lines().map(undecorated) {
        match line.split_once(['：', ':']).filter(|(name, _)| SECTIONS.contains(&name.trim())) {
            Some((name, text)) => {
                sections.retain(|section| section.0 != name.trim());
                sections.push((name.trim().to_owned(), text.trim().to_owned()));
            }
            None => sections.last_mut().into_iter().for_each(|(_, text)| text.push_str(&line)),
        }
    }
    Some(sections).filter(|sections| !sections.is_empty())
}
