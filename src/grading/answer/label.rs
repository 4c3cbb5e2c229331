//! Finds the label that a reply gives, also inside a sentence.

use super::Reading;
use super::texts::after_answer_cue;
use crate::domain::task::{Layout, Task};
use crate::text::characters::half_width;

const DENIALS: [&str; 11] = ["不", "非", "未", "不是", "不太", "不算", "不属于", "没有", "并不", "而非", "not "];

pub fn canonical<'a>(task: &'a Task, label: &'a str) -> &'a str {
    task.synonyms.get(label).map_or(label, String::as_str)
}

/// The label that a program's output stands for: `TRUE`, `1.0`, or `LABEL_1` as Transformers names a class.
pub fn coded<'a>(task: &'a Task, output: &str) -> Option<&'a str> {
    let output = output.trim().to_lowercase();
    let output = output.strip_prefix("label_").unwrap_or(&output);
    let is_binary = task.labels.len() == 2;
    let number = match output {
        "true" if is_binary => "1",
        "false" if is_binary => "0",
        _ => output.strip_suffix(".0").unwrap_or(output),
    };
    task.labels.keys().map(String::as_str).find(|code| code.eq_ignore_ascii_case(output) || *code == number)
}

/// The label as the data writes it.
pub fn read(reading: Reading, reply: &str) -> Option<String> {
    let Reading { task, key, .. } = reading;
    if let Some(code) = coded(task, reply).filter(|_| task.layout != Layout::Promptcblue) {
        return Some(code.to_owned());
    }
    let offered = key.choices.iter().chain(&task.other_label).map(|label| (label.as_str(), canonical(task, label)));
    let named = task.labels.iter().map(|(code, name)| (name.as_str(), code.as_str()));
    let synonyms = task.synonyms.iter().map(|(word, code)| (word.as_str(), code.as_str()));
    let words: Vec<(String, &str)> =
        offered.chain(named).chain(synonyms).map(|(word, code)| (plain(word), code)).collect();

    let bare = |text: &str| plain(text).trim_matches(|c: char| !c.is_alphanumeric() && c != ')').to_owned();
    let answer = after_answer_cue(reply);
    let (first_line, last_line) = (answer.lines().next()?, answer.lines().next_back()?);
    let codes = task.labels.keys().map(|code| (plain(code), code.as_str()));
    let exactly = |text: &str| {
        words.iter().cloned().chain(codes.clone()).find(|(word, _)| *word == bare(text)).map(|(_, code)| code)
    };
    let opening = first_line.split(['，', ',', '。', '：']).next().unwrap_or_default();
    let found = [answer, first_line, last_line, opening].into_iter().find_map(exactly);
    let last_sentence = answer.trim_end_matches(['。', '.']).rsplit(['。', '\n']).next().unwrap_or_default();
    found
        .or_else(|| [answer, last_sentence].into_iter().find_map(|text| only_label(&plain(text), &words)))
        .map(str::to_owned)
}

fn plain(text: &str) -> String {
    text.trim().chars().map(half_width).flat_map(char::to_lowercase).collect()
}

/// The label that the text names, if it names just one. The longest word wins, so 不相关 is not 相关.
fn only_label<'a>(text: &str, words: &[(String, &'a str)]) -> Option<&'a str> {
    let (mut found, mut at) = (None, 0);
    while let Some(c) = text[at..].chars().next() {
        let (before, rest) = text.split_at(at);
        let is_inside_a_word = |word: &str| {
            let joins = |c: char| c.is_ascii_alphanumeric();
            (word.starts_with(joins) && before.ends_with(joins))
                || (word.ends_with(joins) && rest[word.len()..].starts_with(joins))
        };
        // One character, such as 是, turns up in any sentence.
        let candidates = words
            .iter()
            .filter(|(word, _)| rest.starts_with(word) && word.chars().count() > 1 && !is_inside_a_word(word));
        let Some((word, code)) = candidates.max_by_key(|(word, _)| word.len()) else {
            at += c.len_utf8();
            continue;
        };
        let before = before.trim_end_matches(['“', '"', '「', '*', '很']);
        if !DENIALS.iter().any(|denial| before.ends_with(denial))
            && !before.ends_with("是否")
            && *found.get_or_insert(*code) != *code
        {
            return None;
        }
        at += word.len();
    }
    found
}
