//! Finds the question that a prompt asks, whatever template surrounds it.

use aho_corasick::{AhoCorasick, MatchKind};
use indexmap::{IndexMap, IndexSet};

use crate::domain::case::Case;
use crate::domain::notice::{Refusal, Result};
use crate::domain::task::{Layout, Task};
use crate::text::characters::without_spaces;

/// A question that more cases share identifies none of them, and comparing them all would be quadratic.
const MOST_CASES_WITH_ONE_QUESTION: usize = 2000;

/// A turn of a case, both by position.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TurnAt {
    pub case: usize,
    pub turn: usize,
}

/// What any prompt for a turn must have. White space is left out, since templates change it.
#[derive(PartialEq, Eq)]
pub struct TurnText {
    question: String,
    /// Options, a description or earlier questions, which tell apart the turns that share a question.
    details: Vec<String>,
}

impl TurnText {
    pub fn new(task: &Task, case: &Case, turn: usize) -> Self {
        let question = &case.turns[turn].question;
        let mut details: Vec<String> = Vec::new();
        if task.layout == Layout::Rows {
            // The question is made of fields under titles of ours, which another program's prompt does not have.
            let untitled = |line: &str| {
                let mut titles = task.fields.values();
                let text = titles.find_map(|title| line.strip_prefix(title.as_str())?.strip_prefix('：'));
                without_spaces(text.unwrap_or(line))
            };
            details.extend(question.lines().map(untitled));
            details.sort_by_key(String::len);
            return Self { question: details.pop().unwrap_or_default(), details };
        }
        let options = case.key.iter().flat_map(|key| key.options.iter()).map(|(_, text)| text);
        let earlier_question = case.turns[..turn].last().map(|earlier| earlier.question.as_str());
        let context = case.context.iter().map(|message| message.content.as_str());
        let texts = options.chain([case.description.as_str()]).chain(earlier_question).chain(context);
        details.extend(texts.map(without_spaces).filter(|text| !text.is_empty()));
        Self { question: without_spaces(question), details }
    }

    pub fn is_asked_in(&self, prompt: &Prompt) -> bool {
        prompt.0.contains(&self.question)
    }

    /// How much of the details a prompt has, in bytes.
    pub fn details_in(&self, prompt: &Prompt) -> usize {
        self.details.iter().filter(|detail| prompt.0.contains(detail.as_str())).map(String::len).sum()
    }
}

/// A prompt without its white space.
pub struct Prompt(String);

impl Prompt {
    pub fn new(text: &str) -> Self {
        Self(without_spaces(text))
    }
}

pub struct PromptIndex {
    /// Every turn, in the data's order.
    turns: IndexMap<TurnAt, TurnText>,
    /// For each pattern of `searcher`, the turns that have that question.
    sharing: Vec<Vec<TurnAt>>,
    searcher: AhoCorasick,
}

impl PromptIndex {
    pub fn new(task: &Task, cases: &[Case]) -> Result<Self> {
        let mut turns = IndexMap::new();
        for (position, case) in cases.iter().enumerate() {
            for turn in 0..case.turns.len() {
                turns.insert(TurnAt { case: position, turn }, TurnText::new(task, case, turn));
            }
        }
        let mut by_question: IndexMap<&str, Vec<TurnAt>> = IndexMap::new();
        for (at, text) in turns.iter().filter(|(_, text)| !text.question.is_empty()) {
            by_question.entry(&text.question).or_default().push(*at);
        }
        let searcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(by_question.keys());
        let searcher = searcher.map_err(Refusal::from_defect)?;
        let sharing = by_question.into_values().collect();
        Ok(Self { turns, sharing, searcher })
    }

    pub fn text(&self, at: TurnAt) -> &TurnText {
        &self.turns[&at]
    }

    /// The turns that fit a prompt best: those with the most details in it, and then those that it asks last. A prompt
    /// with worked examples has their details too, so any turn that is there whole is as good as another.
    pub fn best_fits(&self, prompt: &Prompt) -> Vec<TurnAt> {
        let matches: Vec<usize> = self.searcher.find_iter(&prompt.0).map(|found| found.pattern().as_usize()).collect();
        let last_first: IndexSet<usize> = matches.into_iter().rev().collect();
        let mut best = Vec::new();
        let mut best_details = 0;
        for pattern in last_first {
            if self.sharing[pattern].len() > MOST_CASES_WITH_ONE_QUESTION {
                continue;
            }
            let (fits, details) = self.with_most_details(&self.sharing[pattern], prompt);
            let all_details: usize = self.text(fits[0]).details.iter().map(String::len).sum();
            if details == all_details {
                return fits;
            }
            if best.is_empty() || details > best_details {
                (best, best_details) = (fits, details);
            }
        }
        best
    }

    fn with_most_details(&self, turns: &[TurnAt], prompt: &Prompt) -> (Vec<TurnAt>, usize) {
        let details: Vec<usize> = turns.iter().map(|&at| self.text(at).details_in(prompt)).collect();
        let most = details.iter().copied().max().unwrap_or_default();
        let fits = turns.iter().zip(details).filter(|(_, details)| *details == most).map(|(&at, _)| at);
        (fits.collect(), most)
    }
}
