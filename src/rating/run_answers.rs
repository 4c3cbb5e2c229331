//! The answers of a run, each known by a hash of what a rater rates, so that a rating finds its answer in any run.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::analysis::agreement::AnswerKey;
use crate::analysis::score::Item;
use crate::domain::case::Case;
use crate::domain::chat::Role;
use crate::domain::manifest::{History, Manifest};
use crate::domain::plan::Plan;
use crate::domain::rubric::Rubric;
use crate::grading::earlier_answers::EarlierAnswer;
use crate::text::digest;

const HASH_DIGITS: usize = 20;

pub struct RunAnswers<'a> {
    pub rubric_hash: String,
    /// The items that have an answer, scored or not.
    pub all: Vec<RunAnswer<'a>>,
    /// The questions of all items, answered or not.
    pub questions: FxHashSet<Question>,
    positions_by_hash: FxHashMap<String, Vec<usize>>,
}

pub struct RunAnswer<'a> {
    pub item: &'a Item<'a>,
    pub key: AnswerKey,
    pub content: RatedContent<'a>,
    pub hash: String,
}

/// One turn of one case, which every model may have answered.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Question {
    pub case: String,
    pub turn: u32,
}

/// All that a rating rests on but the rubric, before any name is hidden. It has no id and no model, so a case may be
/// renumbered and a model renamed. Its hash is stored, so its serialised form must not change.
#[derive(Serialize)]
pub struct RatedContent<'a> {
    pub description: &'a str,
    /// A consultation has all of its messages here, since many end in the same words.
    earlier_messages: Vec<Cow<'a, str>>,
    pub question: &'a str,
    options: String,
    reference: Cow<'a, str>,
    pub answer: &'a str,
    /// The criteria or key points, each with its weight.
    pub points: Vec<(&'a str, f64)>,
    /// There are none unless the answer is held against them.
    passages: &'a [String],
}

impl<'a> RunAnswers<'a> {
    pub fn new(rubric: &Rubric) -> Self {
        Self {
            rubric_hash: rubric_hash(rubric),
            all: Vec::new(),
            questions: FxHashSet::default(),
            positions_by_hash: FxHashMap::default(),
        }
    }

    pub fn of(rubric: &Rubric, plan: &Plan, items: &'a [Item<'a>]) -> Self {
        let mut answers = Self::new(rubric);
        answers.add(plan, items);
        answers
    }

    /// The turns of one conversation must stand together in `items`, as they do in a run's.
    pub fn add(&mut self, plan: &Plan, items: &'a [Item<'a>]) {
        for (position, (item, key)) in items.iter().zip(AnswerKey::of_all(items)).enumerate() {
            self.questions.insert(Question::of(&key));
            let Some(answer) = item.answer else { continue };
            let earlier_items = &items[position.saturating_sub(item.index)..position];
            let content = RatedContent::new(item, answer, earlier_items, &plan.manifest);
            let hash = text_hash('a', &content);
            self.positions_by_hash.entry(hash.clone()).or_default().push(self.all.len());
            self.all.push(RunAnswer { item, key, content, hash });
        }
    }

    /// The position of the answer with this hash. Of several with one text, it is the one that goes most nearly by
    /// `key`: a rating that counted for each would count several times.
    pub fn find(&self, hash: &str, key: &AnswerKey) -> Option<usize> {
        let distance = |&position: &usize| {
            let own = &self.all[position].key;
            (own.model != key.model, own.case != key.case, own.repeat != key.repeat)
        };
        self.positions_by_hash.get(hash)?.iter().copied().min_by_key(distance)
    }

    /// For each model, the number of questions to which it has a scored answer.
    pub fn scored_questions(&self) -> FxHashMap<&'a str, usize> {
        let mut seen = FxHashSet::default();
        let mut counts = FxHashMap::default();
        for answer in self.all.iter().filter(|answer| answer.is_scored()) {
            if seen.insert((answer.model(), &answer.key.case, answer.key.turn)) {
                *counts.entry(answer.model()).or_default() += 1;
            }
        }
        counts
    }
}

impl<'a> RunAnswer<'a> {
    pub fn model(&self) -> &'a str {
        self.item.job.model
    }

    pub fn is_scored(&self) -> bool {
        self.item.scores.is_some()
    }

    /// Everything that a rater is shown.
    pub fn texts(&self) -> Vec<&str> {
        let content = &self.content;
        let mut texts =
            vec![content.description, content.question, &content.options, &content.reference, content.answer];
        texts.extend(content.earlier_messages.iter().map(|message| &**message));
        texts.extend(content.points.iter().map(|&(text, _)| text));
        texts.extend(self.item.retrieved().iter().map(String::as_str));
        texts
    }
}

impl Question {
    pub fn of(key: &AnswerKey) -> Self {
        Self { case: key.case.clone(), turn: key.turn.unwrap_or(1) }
    }
}

impl<'a> RatedContent<'a> {
    fn new(item: &'a Item<'a>, answer: &'a str, earlier_items: &'a [Item<'a>], manifest: &Manifest) -> Self {
        let case = item.job.case;
        let turn = &case.turns[item.index];
        let logged = case.context.iter().filter(|message| message.role != Role::System);
        let mut earlier_messages: Vec<Cow<str>> = logged.map(|message| message.content.trim().into()).collect();
        if let Some(consultation) = &item.consultation {
            let chat = consultation.transcript.as_the_doctors_chat();
            earlier_messages.extend(chat.into_iter().map(|message| Cow::Owned(message.content)));
        }
        for earlier in earlier_items {
            let earlier_turn = &earlier.job.case.turns[earlier.index];
            let reply = match manifest.history {
                History::Own => earlier.answer,
                History::Reference => earlier_turn.reference.as_deref(),
            };
            earlier_messages.extend([earlier_turn.question.trim(), reply.unwrap_or_default().trim()].map(Cow::from));
        }
        let checks = item.given_verdicts().take(1).flat_map(|verdict| &verdict.checks);
        Self {
            description: case.description.trim(),
            earlier_messages,
            question: turn.question.trim(),
            options: case.key.as_ref().map(|key| key.options.to_string()).unwrap_or_default(),
            reference: turn.reference_with_checklist().unwrap_or_default(),
            answer: answer.trim(),
            points: checks.map(|check| (check.criterion.criterion.as_str(), check.criterion.points)).collect(),
            passages: if manifest.checks_claims() { item.retrieved() } else { &[] },
        }
    }
}

/// It is no item's answer, so no run finds it by this.
pub fn hash_of_earlier_answer(case: &Case, earlier: EarlierAnswer) -> String {
    let messages: Vec<&str> = case.context[..=earlier.position].iter().map(|message| message.content.trim()).collect();
    text_hash('a', &(case.description.trim(), messages))
}

/// A rubric's name, aliases and translations are not in it.
pub fn rubric_hash(rubric: &Rubric) -> String {
    text_hash('r', &rubric.substance())
}

/// The letter keeps Excel from taking a hash for a number.
fn text_hash(letter: char, value: &impl Serialize) -> String {
    format!("{letter}{}", &digest::of_json(value)[..HASH_DIGITS])
}
