//! What the question's own words tell about a reply to it.

use std::cell::OnceCell;
use std::sync::LazyLock;

use regex::Regex;

use super::markup::{self, is_closing, is_wrapping};
use super::{option_text, wording};
use crate::domain::key::{Key, Letters};
use crate::grading::answer::pattern::{any_of, pattern};

/// A reply that repeats this many of the question's last characters is completing it.
const ECHO_CHARACTERS: usize = 7;
const SHORTEST_ECHO: usize = 5;

/// The echo is followed up in this many places, from the end of the reply.
const MOST_ECHOES: usize = 8;

/// Most replies are read without a look at the question, so nothing is worked out until it is needed.
pub struct Stem<'a> {
    question: &'a str,
    text: OnceCell<String>,
    is_negative: OnceCell<bool>,
}

impl<'a> Stem<'a> {
    pub fn new(question: &'a str) -> Self {
        Self { question, text: OnceCell::new(), is_negative: OnceCell::new() }
    }

    /// The question in plain form, with no blank to fill in at its end.
    fn text(&self) -> &str {
        self.text.get_or_init(|| {
            let plain = markup::plain(self.question);
            plain.trim_end_matches(|character| is_closing(character) || "?:_…".contains(character)).to_owned()
        })
    }

    /// Whether it is a question such as 错误的是, 不宜选用 or "all EXCEPT".
    pub fn asks_for_the_wrong_option(&self) -> bool {
        *self.is_negative.get_or_init(|| is_negative(self.text()))
    }

    /// Whether it asks what to add, what comes next or what to tell apart, which are elsewhere beside the answer.
    pub fn asks_for_a_further_step(&self) -> bool {
        static RULE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"[还加再配]|鉴别|[下进]一步|(?i-u:\b(?:next|add\w*|differential)\b)"));
        RULE.is_match(wording::last_sentence(self.text()))
    }

    /// Whether the sentence's first condition is mostly in the question's words, as in 如果腹痛拒按，应选甲.
    pub fn holds_the_condition_of(&self, sentence: &str) -> bool {
        let condition = sentence.split(',').find(|clause| wording::supposes(clause)).unwrap_or_default();
        let characters: Vec<char> = wording::head(condition).chars().collect();
        let pairs = characters.windows(2);
        let all = pairs.len();
        2 * pairs.filter(|pair| self.has(&String::from_iter(*pair))).count() >= all
    }

    pub fn has(&self, words: &str) -> bool {
        self.text().contains(words)
    }

    /// Whether the text ends as the question does, so that what follows it is the answer.
    pub fn is_echoed_by(&self, text: &str) -> bool {
        self.ending().is_some_and(|ending| text.trim_end_matches(is_a_link).ends_with(ending))
    }

    /// Reads the option with which the reply completes the question, as 首选的药物是甲 does.
    pub fn completed_in(&self, reply: &str, key: &Key) -> Option<Letters> {
        let ending = self.ending()?;
        let mut completions = Vec::new();
        for (start, _) in reply.rmatch_indices(ending).take(MOST_ECHOES) {
            let after = wording::head(&reply[start + ending.len()..]).trim_start_matches(is_a_link);
            if let Some(list) = option_text::listed(after, key)
                && list.rest.chars().next().is_none_or(is_closing)
                && !wording::supposes(wording::last_sentence(&reply[..start]))
            {
                completions.push(list.letters);
            }
        }
        completions.dedup();
        let [letters] = completions[..] else { return None };
        if letters.len() == 1 || key.multiple == Some(true) { Some(letters) } else { None }
    }

    /// The end of the last clause, without the word that leads to the answer.
    fn ending(&self) -> Option<&str> {
        let clause = wording::last_clause(self.text()).trim_end_matches(is_a_link);
        let (start, _) = clause.char_indices().rev().take(ECHO_CHARACTERS).last()?;
        let ending = &clause[start..];
        if ending.chars().count() >= SHORTEST_ECHO && !ending.is_ascii() { Some(ending) } else { None }
    }
}

fn is_a_link(character: char) -> bool {
    is_wrapping(character) || "是为应该:".contains(character)
}

fn is_negative(question: &str) -> bool {
    // These can only be about the options, wherever in the last sentence they stand.
    static IN_THE_SENTENCE: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            r"错误|不正确|有误|不[恰妥适]?当|不妥|不合理|除外|例外|除了?(?:下列|以下)?[哪何]|除了$",
            r"哪.{0,6}(?:不是|不属于|不符合|不对|不宜|不能|无关)|(?:下列|以下|下述)(?:各项|选项)?中?,?[不非]",
            r"(?i-u:\b(?:except|incorrect|false|wrong|least|untrue|contraindicated)\b)|(?-u:\bNOT\b)",
            r"(?i-u:\b(?:which|what)\b(?u:[^,])*\bnot\b)",
        ])
    });
    // Earlier clauses describe the patient, who may well have 不能平卧.
    static IN_THE_LAST_CLAUSE: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            r"不(?:太|大)?(?:是|对|属|包括|包含|含|符|宜|适[用合宜于]|合适|能|会|应|可|得|需|必|用|具|支持|考虑|常|易|出现|存在)",
            r"不(?:参[与加]|作为|引起|影响|见于|正常的|相[关符])|无关|无[效需须意]|没有|禁[用忌止]|避免|慎用",
        ])
    });
    let sentence = wording::last_sentence(question);
    IN_THE_SENTENCE.is_match(sentence) || IN_THE_LAST_CLAUSE.is_match(wording::last_clause(sentence))
}
