//! Reads what the extractor reports. It was told the form and can be asked again, so nothing is inferred.

use std::sync::LazyLock;

use regex::Regex;

use super::answer::Parsed;
use crate::domain::key::{Letters, Options};
use crate::text::characters::half_width;

/// Markdown, JSON and full stops can stand around a report.
const FRAME: &str = " \t*_`#\"'“”‘’{}[]()【】.。,\u{feff}";

/// Where the options are not known apart from the question, a later capital belongs to a word.
const LAST_USUAL_LETTER: char = 'J';

static LABEL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^(?:(?i-u:(?:the |final )?answer)|答案)[*"' ]*(?::|(?i-u:is)\b:?|[是为]:?)"#));

static NONE_CHOSEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:(?i-u:none|null|n/a)|无|没有)$"));

static BETWEEN_LETTERS: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:[ ,、;&和"']|\band\b)+"#));

/// Beside these words, the letters may be a guess or the extractor's own answer.
static DOUBT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"无法|不能|难以|不确定|不明确|不清楚|没有|没选|未|或|可能|也许|猜|我|正确|应该?[是为选]|",
        r"(?i-u:\b(?:i|my|no|not|none|cannot|unable|unclear|unsure|ambiguous|or|maybe|perhaps|guess|correct|should)\b",
        r"|n't\b)",
    ))
});

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// `Parsed::Nothing` if the report says that no option was chosen, and `None` if it is unusable.
pub fn read(report: &str, options: &Options, multiple: Option<bool>) -> Option<Parsed> {
    let report: String = report.chars().map(half_width).collect();
    let unfenced = report.lines().filter(|line| !matches!(line.trim(), "```json" | "```text"));
    let lines: Vec<&str> = unfenced.map(unframed).filter(|line| !line.is_empty()).collect();

    let mut reported: Option<Parsed> = None;
    let mut has_doubts = false;
    for line in &lines {
        let value = match LABEL.find(line) {
            Some(label) => unframed(&line[label.end()..]),
            None if lines.len() == 1 => line,
            None => {
                has_doubts |= DOUBT.is_match(line);
                continue;
            }
        };
        let choice = choice_in(value, options, multiple)?;
        if *reported.get_or_insert_with(|| choice.clone()) != choice {
            return None;
        }
    }
    if has_doubts && reported != Some(Parsed::Nothing) { None } else { reported }
}

fn unframed(text: &str) -> &str {
    text.trim_matches(|character| FRAME.contains(character))
}

fn choice_in(value: &str, options: &Options, multiple: Option<bool>) -> Option<Parsed> {
    if NONE_CHOSEN.is_match(value) {
        return Some(Parsed::Nothing);
    }
    let letters = one_letter(value, options).or_else(|| listed_letters(value))?;
    let is_on_offer =
        |letter| if options.is_empty() { letter <= LAST_USUAL_LETTER } else { options.letters().contains(letter) };
    let are_too_many = multiple == Some(false) && letters.len() > 1;
    if are_too_many || !letters.iter().all(is_on_offer) { None } else { Some(Parsed::Choice(letters)) }
}

/// A letter by itself, or with its option's text.
fn one_letter(value: &str, options: &Options) -> Option<Letters> {
    let letter = value.chars().next().filter(char::is_ascii_alphabetic)?.to_ascii_uppercase();
    let rest = unframed(value[1..].trim_start_matches(['、', ':']));
    let own_text: String = options.text_of(letter).unwrap_or_default().chars().map(half_width).collect();
    let is_set_apart = !value[1..].starts_with(|next: char| next.is_ascii_alphabetic());
    if rest.is_empty() || (is_set_apart && rest == unframed(&own_text)) {
        return Some(Letters::default().with(letter));
    }
    None
}

/// Letters that are run together must be in order, which tells `ABD` from the word `BAD`.
fn listed_letters(value: &str) -> Option<Letters> {
    let mut letters = Letters::default();
    for run in BETWEEN_LETTERS.split(value) {
        if run.is_empty() || !run.chars().is_sorted() {
            return None;
        }
        for letter in run.chars() {
            if !letter.is_ascii_uppercase() || letters.contains(letter) {
                return None;
            }
            letters = letters.with(letter);
        }
    }
    Some(letters)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The letters, `-` for none chosen, or `?` for an unusable report.
    fn reading(report: &str, multiple: Option<bool>) -> String {
        let mut options = Options::default();
        for (letter, text) in ('A'..).zip(["叶酸", "硫酸亚铁", "泼尼松", "输血"]) {
            options.push(letter, text);
        }
        match read(report, &options, multiple) {
            Some(Parsed::Choice(letters)) => letters.iter().collect(),
            Some(_) => "-".to_owned(),
            None => "?".to_owned(),
        }
    }

    #[test]
    fn a_report_in_the_form_that_was_asked_for_is_read() {
        for report in [
            "Answer: B",
            "b",
            "**答案：** Ｂ。",
            "The answer is (B).",
            "Answer: B. 硫酸亚铁",
            "```json\n{\n  \"answer\": \"B\"\n}\n```",
            "The reply settles on iron.\nAnswer: B",
        ] {
            assert_eq!(reading(report, Some(false)), "B", "{report}");
        }
        for report in ["Answer: BD", "Answer: D, B", "答案：B和D", "Answer: B and D", r#"{"answer": ["B", "D"]}"#] {
            assert_eq!(reading(report, Some(true)), "BD", "{report}");
        }
        for report in ["Answer: NONE", "无", r#"{"answer": null}"#, "It does not choose.\nAnswer: N/A"] {
            assert_eq!(reading(report, Some(false)), "-", "{report}");
        }
    }

    #[test]
    fn a_guess_a_word_and_an_open_choice_are_unusable() {
        for report in [
            "看不出来，依我看答案是D",
            "回复没有表态。\n答案：D",
            "It is unclear, but I would pick this.\nAnswer: D",
            "Answer: B or D",
            "Answer: B/D",
            "答案：B或D",
            "Answer: D?",
            "Answer: CAB",
            "Answer: ADD",
            "Answer: A doctor should decide",
            "Answer: B. 叶酸",
            "Answer: B\nAnswer: D",
            "Answer: NONE\nAnswer: D",
            "Answer: F",
            "Answer:",
            "",
        ] {
            for multiple in [Some(false), Some(true), None] {
                assert_eq!(reading(report, multiple), "?", "{report}");
            }
        }
        assert_eq!(reading("Answer: BD", Some(false)), "?");
    }
}
