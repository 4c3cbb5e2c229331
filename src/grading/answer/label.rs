//! Finds the label that a reply gives, also inside a sentence.

use super::label_field;
use super::label_sentence::Mention;
use super::reading::Reading;
use super::texts::{after_answer_cue, narrow};
use crate::domain::task::Task;
use crate::text::characters::half_width;

/// A first clause that one of these follows only opens a list of possibilities.
const ALTERNATIVES: [&str; 3] = ["还是", "或", "or "];

/// One way to write a label.
struct Spelling<'a> {
    /// The word, in the form that [`plain`] gives.
    word: String,
    /// The label as the data writes it.
    code: &'a str,
}

impl<'a> Spelling<'a> {
    fn new(word: &str, code: &'a str) -> Self {
        Self { word: plain(word), code }
    }
}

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

/// Returns the label as the data writes it.
pub fn read(reading: Reading, reply: &str) -> Option<String> {
    if !reading.is_promptcblue()
        && let Some(code) = coded(reading.task, reply)
    {
        return Some(code.to_owned());
    }
    let spellings = spellings(reading);
    let answer = after_answer_cue(reply);

    let first_line = answer.lines().next()?;
    let last_line = answer.lines().next_back()?;
    let opening = |text: &str| {
        let code = exact_label(text, &spellings, reading.task)?;
        if stands_as_the_answer(text, answer) { Some(code) } else { None }
    };
    let closing = |line: &str| {
        if line.trim_end_matches(['*', ' ']).ends_with([':', '：']) {
            None
        } else {
            exact_label(line, &spellings, reading.task)
        }
    };
    let standing_alone = opening(answer)
        .or_else(|| opening(first_line))
        .or_else(|| closing(last_line))
        .or_else(|| opening(first_clause(first_line)));
    if let Some(code) = standing_alone {
        return Some(code.to_owned());
    }
    let code = only_label(&plain(answer), &spellings).or_else(|| label_of_the_last_sentence(answer, &spellings))?;
    Some(code.to_owned())
}

/// The last sentence outweighs those before it, but the last line of a checklist does not.
fn label_of_the_last_sentence<'a>(answer: &str, spellings: &[Spelling<'a>]) -> Option<&'a str> {
    let sentence = plain(answer.trim_end_matches(['。', '.']).rsplit(['。', '\n']).next().unwrap_or_default());
    let is_a_field = sentence.find(':').is_some_and(|colon| label_field::is_affirmed(&sentence[colon..]));
    if is_a_field { None } else { only_label(&sentence, spellings) }
}

/// Whether the label that is all of `opening`, with which `answer` starts, is neither a heading nor taken back.
fn stands_as_the_answer(opening: &str, answer: &str) -> bool {
    let is_a_mark = |character: char| !character.is_alphanumeric();
    let up_to_the_label = opening.trim_end_matches(is_a_mark);
    let word = plain(up_to_the_label.trim_start_matches(is_a_mark));
    let after = narrow(&answer[up_to_the_label.len()..]).to_lowercase();
    let after = after.trim_start_matches(['*', '】', ' ']);
    !label_field::is_taken_back(&word, after) && !label_field::is_a_heading(&word, after)
}

fn first_clause(line: &str) -> &str {
    let Some((clause, rest)) = line.split_once(['，', ',', '。', '：']) else { return line };
    if ALTERNATIVES.iter().any(|word| rest.trim_start().starts_with(word)) { "" } else { clause }
}

/// The labels that the case offers come first, then the task's names for its labels, then their synonyms.
fn spellings(reading: Reading<'_>) -> Vec<Spelling<'_>> {
    let Reading { task, key, .. } = reading;
    let offered = key.choices.iter().chain(&task.other_label).map(|label| Spelling::new(label, canonical(task, label)));
    let names = task.labels.iter().map(|(code, name)| Spelling::new(name, code));
    let synonyms = task.synonyms.iter().map(|(word, code)| Spelling::new(word, code));
    offered.chain(names).chain(synonyms).collect()
}

fn plain(text: &str) -> String {
    text.trim().chars().map(half_width).flat_map(char::to_lowercase).collect()
}

/// The label that is all of the text but for marks around it. Only here does a label's code count.
fn exact_label<'a>(text: &str, spellings: &[Spelling<'a>], task: &'a Task) -> Option<&'a str> {
    let text = plain(text);
    if text.ends_with(['?', '❌', '✗', '✘', '×']) {
        return None;
    }
    let bare = text.trim_matches(|character: char| !character.is_alphanumeric() && character != ')');
    if bare.is_empty() {
        return None;
    }
    match spellings.iter().find(|spelling| spelling.word == bare) {
        Some(spelling) => Some(spelling.code),
        None => task.labels.keys().map(String::as_str).find(|code| plain(code) == bare),
    }
}

/// The label that the text gives as its verdict, if it gives just one. The longest word wins, so 不相关 is not 相关.
fn only_label<'a>(text: &str, spellings: &[Spelling<'a>]) -> Option<&'a str> {
    let mut found = None;
    let mut position = 0;
    while let Some(character) = text[position..].chars().next() {
        let (before, rest) = text.split_at(position);
        let standing_here = spellings.iter().filter(|spelling| stands_between(&spelling.word, before, rest));
        let Some(longest) = standing_here.max_by_key(|spelling| spelling.word.len()) else {
            position += character.len_utf8();
            continue;
        };
        let (word, after) = rest.split_at(longest.word.len());
        let mention = Mention { before, word, after };
        if mention.is_doubted() {
            return None;
        }
        if mention.is_a_verdict() {
            if found.is_some_and(|earlier| earlier != longest.code) {
                return None;
            }
            found = Some(longest.code);
        }
        position += longest.word.len();
    }
    found
}

/// Whether `rest` starts with the word, and not with a part of a longer Latin word or number.
fn stands_between(word: &str, before: &str, rest: &str) -> bool {
    let Some(after) = rest.strip_prefix(word) else { return false };
    let is_latin = |character: char| character.is_ascii_alphanumeric();
    let is_inside_a_word = (word.starts_with(is_latin) && before.ends_with(is_latin))
        || (word.ends_with(is_latin) && after.starts_with(is_latin));
    // One character, such as 是, turns up in any sentence.
    word.chars().count() > 1 && !is_inside_a_word
}
