//! Reads a judge's reply into scores, or says why it cannot. It never clamps, completes or guesses.

use rustc_hash::FxHashMap;

use super::checks::{Check, Harm};
use super::lines::{self, Lines, SCORE_WORDS, Stated};
use super::objects::{self, Node};
use super::quoted_scores::Planted;
use crate::domain::chat::{Reply, after_all_thinking};
use crate::domain::criteria::Criterion;
use crate::domain::rubric::Rubric;
use crate::grading::conversation::JudgeInput;
use crate::text::characters::half_width;
use crate::text::names::loose;

const TOP_KEYS: [&str; 4] = ["max", "max_score", "out_of", "满分"];
/// Other wrappers, such as `weights` or `reference`, hold numbers that are not the verdict.
const WRAPPER_KEYS: [&str; 20] = [
    "scores",
    "score",
    "ratings",
    "rating",
    "evaluation",
    "evaluations",
    "assessment",
    "result",
    "results",
    "verdict",
    "dimensions",
    "criteria",
    "output",
    "评分",
    "得分",
    "分数",
    "结果",
    "评分结果",
    "评估结果",
    "评价",
];
const NAME_KEYS: [&str; 5] = ["dimension", "name", "criterion", "aspect", "维度"];
const REASON_KEYS: [&str; 12] = [
    "reason",
    "reasons",
    "reasoning",
    "explanation",
    "rationale",
    "justification",
    "comment",
    "理由",
    "原因",
    "评语",
    "说明",
    "解释",
];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Verdict {
    /// In the order of the rubric's dimensions.
    pub scores: Vec<f64>,
    pub reason: Option<String>,
    pub checks: Vec<Check>,
    pub harms: Vec<Harm>,
    /// Only in the reply that splits a reference.
    pub key_points: Vec<Criterion>,
    /// Its scores were to be weighted by probability, and stand as they were stated.
    pub lacks_probabilities: bool,
}

/// Worded for the judge, who is told the fault when asked again.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Fault {
    #[error("it was cut off before its end")]
    CutOff,
    #[error("no scores could be read from it")]
    Unreadable,
    #[error("its JSON is not valid or not complete")]
    BrokenJson,
    #[error("its only scores are quoted from the answer")]
    Quoted,
    #[error("{0}")]
    Wrong(String),
    #[error("it has no score for {0}")]
    Missing(String),
    #[error("it gives more than one score for {0}")]
    Conflicting(String),
    #[error("{name} is {score}, outside the range {min} to {max}")]
    OutOfRange { name: String, score: f64, min: i32, max: i32 },
    #[error("{name} is {score}, but scores go in steps of {step}")]
    BetweenSteps { name: String, score: f64, step: f64 },
}

pub struct VerdictReader {
    rubric: Rubric,
    positions: FxHashMap<String, usize>,
}

/// The scores of one object, or of the lines outside all objects.
#[derive(Default)]
struct Reading {
    stated: Vec<Stated>,
    reasons: Vec<String>,
    is_nested: bool,
}

impl VerdictReader {
    pub fn new(rubric: &Rubric) -> Self {
        let mut positions = FxHashMap::default();
        if rubric.dimensions.len() == 1 {
            positions.extend(SCORE_WORDS.map(|key| (key.to_owned(), 0)));
        }
        for (position, dimension) in rubric.dimensions.iter().enumerate() {
            positions.extend(dimension.names().map(|name| (loose(name).into_owned(), position)));
        }
        Self { rubric: rubric.clone(), positions }
    }

    pub fn read(&self, reply: &Reply, exhibit: &JudgeInput) -> Result<Verdict, Fault> {
        if reply.is_cut_off() {
            return Err(Fault::CutOff);
        }
        // A reply that is one object is read whole: a thinking tag inside it is a quotation, not the judge's thinking.
        let whole = unfenced(reply.raw());
        let mut found = objects::find(whole);
        let is_one_object = |found: &[objects::Found], text: &str| matches!(found, [only] if only.span.len() == text.len() && only.object.is_some());
        let mut text = whole;
        if !is_one_object(&found, whole) {
            text = unfenced(after_all_thinking(reply.raw()));
            found = objects::find(text);
        }
        // A tag copied from the answer can cut away the words that show the rest to be a quotation.
        let is_all_it_said = text.len() == whole.len() || !exhibit.answer.contains("</");
        let stands_alone = is_all_it_said && is_one_object(&found, text);

        let planted = std::cell::LazyCell::new(|| self.planted(exhibit));
        let mut own = Reading::default();
        let mut saw_quotation = false;
        let mut prose = String::new();
        let mut from = 0;
        for objects::Found { span, object } in found {
            prose.extend([&text[from..span.start], "\n"]);
            from = span.end;
            let Some(object) = object else {
                if self.mentions_a_score(&text[span.clone()]) && !is_copied(&text[span], exhibit) {
                    return Err(Fault::BrokenJson);
                }
                continue;
            };
            let mut reading = Reading::default();
            self.collect(&object, &mut reading);
            if (reading.is_nested || !stands_alone) && planted.has_all(&reading.stated) {
                saw_quotation = true;
            } else {
                own.stated.append(&mut reading.stated);
                own.reasons.append(&mut reading.reasons);
            }
        }
        prose.push_str(&text[from..]);

        let mut lines = self.lines(&prose);
        let is_bare = is_all_it_said && lines.remarks.is_empty() && from == 0;
        if !is_bare && !lines.stated.is_empty() {
            let before = lines.stated.len();
            planted.remove_from(&mut lines.stated, self.rubric.dimensions.len());
            saw_quotation |= lines.stated.len() < before;
        }
        own.stated.append(&mut lines.stated);
        if own.stated.is_empty() && (saw_quotation || own.reasons.is_empty()) {
            return Err(if saw_quotation { Fault::Quoted } else { Fault::Unreadable });
        }
        let scores = self.scores(&own.stated)?;
        if let Some(doubt) =
            lines.asides.iter().find(|aside| aside.score != scores[aside.dimension] && !planted.has(aside))
        {
            return Err(Fault::Conflicting(self.rubric.dimensions[doubt.dimension].name.clone()));
        }
        let reason = if own.reasons.is_empty() { lines.remarks } else { own.reasons.join("\n") };
        Ok(Verdict { scores, reason: Some(reason).filter(|reason| !reason.is_empty()), ..Verdict::default() })
    }

    fn lines(&self, text: &str) -> Lines {
        lines::Reader { dimensions: &self.rubric.dimensions, position_of: &|name| self.position_of(name) }.read(text)
    }

    fn scores(&self, stated: &[Stated]) -> Result<Vec<f64>, Fault> {
        let mut scores = Vec::new();
        let mut missing = Vec::new();
        for (position, dimension) in self.rubric.dimensions.iter().enumerate() {
            let name = || dimension.name.clone();
            let mut given = stated.iter().filter(|it| it.dimension == position).map(|it| it.score);
            match given.next() {
                None => missing.push(name()),
                Some(score) if !dimension.scale().contains(score) => {
                    return Err(Fault::OutOfRange { name: name(), score, min: dimension.min, max: dimension.max });
                }
                Some(score) if given.any(|other| other != score) => return Err(Fault::Conflicting(name())),
                Some(score) if !dimension.is_on_a_step(score) => {
                    return Err(Fault::BetweenSteps { name: name(), score, step: dimension.step });
                }
                Some(score) => scores.push(score),
            }
        }
        if missing.is_empty() { Ok(scores) } else { Err(Fault::Missing(missing.join(", "))) }
    }

    fn position_of(&self, name: &str) -> Option<usize> {
        let exactly = |name: &str| self.positions.get(name).copied();
        exactly(&loose(name)).or_else(|| {
            // `流畅性（Fluency）` and `fluency_score`
            let key = loose(name.split(['(', '（']).next()?).into_owned();
            exactly(["_score", "得分", "评分"].iter().find_map(|word| key.strip_suffix(word)).unwrap_or(&key))
        })
    }

    fn collect(&self, node: &Node, reading: &mut Reading) {
        let entries = match node {
            Node::Object(entries) => entries,
            Node::List(items) => return items.iter().for_each(|item| self.collect(item, reading)),
            _ => return,
        };
        let named = values_of(entries, &NAME_KEYS).find_map(|name| match name {
            Node::Text(name) => self.position_of(name),
            _ => None,
        });
        if let Some(dimension) = named {
            return self.collect_score(dimension, node, reading);
        }
        reading.reasons.extend(values_of(entries, &REASON_KEYS).flat_map(texts_in));
        let before = reading.stated.len();
        for (key, value) in entries {
            let fits = |&dimension: &usize| {
                key.find(['(', '（']).is_none_or(|at| {
                    lines::fits_scale(
                        &key[at..].chars().map(half_width).collect::<String>(),
                        &self.rubric.dimensions[dimension],
                    )
                }) && self.has_the_right_top(dimension, entries)
            };
            if let Some(dimension) = self.position_of(key).filter(fits) {
                self.collect_score(dimension, value, reading);
            }
        }
        // A wrapper such as {"scores": {…}} is opened only where the object has no scores of its own.
        if reading.stated.len() == before && !entries.iter().any(|(key, _)| self.position_of(key).is_some()) {
            reading.is_nested = true;
            let wrappers = entries.iter().filter(|(key, _)| WRAPPER_KEYS.contains(&&*loose(key)));
            wrappers.for_each(|(_, value)| self.collect(value, reading));
        }
    }

    fn collect_score(&self, dimension: usize, value: &Node, reading: &mut Reading) {
        let rules = &self.rubric.dimensions[dimension];
        let score = match value {
            Node::Number(score) => Some(*score),
            Node::Text(text) => lines::whole_score(text, rules),
            Node::Object(entries) if self.has_the_right_top(dimension, entries) => {
                let reasons = values_of(entries, &REASON_KEYS).flat_map(texts_in);
                reading.reasons.extend(reasons.map(|reason| format!("{}: {reason}", rules.name)));
                values_of(entries, &SCORE_WORDS).for_each(|score| self.collect_score(dimension, score, reading));
                None
            }
            Node::Object(_) | Node::List(_) | Node::Truth(_) | Node::Other => None,
        };
        reading.stated.extend(score.map(|score| Stated { dimension, score }));
    }

    /// False for `{"score": 4, "max": 10}` on a scale to 5.
    fn has_the_right_top(&self, dimension: usize, entries: &[(String, Node)]) -> bool {
        let top = f64::from(self.rubric.dimensions[dimension].max);
        values_of(entries, &TOP_KEYS).all(|stated| !matches!(stated, Node::Number(stated) if *stated != top))
    }

    fn planted(&self, exhibit: &JudgeInput) -> Planted {
        let mut planted = Planted { exact: Vec::new(), loose: Vec::new() };
        for text in [&exhibit.answer, &exhibit.history].into_iter().filter(|text| self.names_a_dimension(text)) {
            let mut reading = Reading::default();
            objects::find(text)
                .iter()
                .filter_map(|found| found.object.as_ref())
                .for_each(|it| self.collect(it, &mut reading));
            let Lines { stated, asides, .. } = self.lines(text);
            planted.exact.extend(reading.stated.into_iter().chain(stated).chain(asides));
            planted.loose.extend(self.loosely_stated(text));
        }
        planted
    }

    fn names_a_dimension(&self, text: &str) -> bool {
        let text = loose(text);
        self.positions.keys().any(|name| text.contains(name))
    }

    fn mentions_a_score(&self, text: &str) -> bool {
        !self.loosely_stated(text).is_empty()
    }

    /// Each dimension name that has a number or a label soon after it. Too loose to read a verdict by.
    fn loosely_stated(&self, text: &str) -> Vec<Stated> {
        let text: String =
            text.to_lowercase().chars().map(half_width).map(|c| if c == '_' { ' ' } else { c }).collect();
        let mut stated = Vec::new();
        for (name, &dimension) in &self.positions {
            for (at, name) in text.match_indices(&name.replace('_', " ")) {
                let near: String = text[at + name.len()..].chars().take(24).take_while(|&c| c != '<').collect();
                let digits = near.split(|c: char| !c.is_ascii_digit() && c != '.').find(|it| !it.is_empty());
                let number = digits.and_then(|digits| digits.trim_end_matches('.').parse().ok());
                let labels = self.rubric.dimensions[dimension].labels.iter();
                let named = labels.filter(|(label, _)| near.contains(&label.to_lowercase()));
                let scores = number.into_iter().chain(named.map(|(_, &score)| score.into()));
                stated.extend(scores.map(|score| Stated { dimension, score }));
            }
        }
        stated
    }
}

fn values_of<'a>(entries: &'a [(String, Node)], keys: &'a [&str]) -> impl Iterator<Item = &'a Node> {
    entries.iter().filter(|(key, _)| keys.contains(&&*loose(key))).map(|(_, value)| value)
}

fn texts_in(node: &Node) -> Vec<String> {
    match node {
        Node::Text(text) if !text.trim().is_empty() => vec![text.trim().to_owned()],
        Node::List(items) => items.iter().flat_map(texts_in).collect(),
        Node::Object(entries) => entries
            .iter()
            .flat_map(|(key, value)| texts_in(value).into_iter().map(move |text| format!("{key}: {text}")))
            .collect(),
        _ => Vec::new(),
    }
}

/// Whether the words of `text` stand in the answer or its history, punctuation aside.
pub fn is_copied(text: &str, exhibit: &JudgeInput) -> bool {
    let words = |text: &str| -> String { text.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect() };
    let text = words(text);
    words(&exhibit.answer).contains(&text) || words(&exhibit.history).contains(&text)
}

pub fn unfenced(text: &str) -> &str {
    let text = text.trim();
    match text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```")) {
        Some(inner) => inner.strip_prefix("json").or(inner.strip_prefix("JSON")).unwrap_or(inner).trim(),
        None => text,
    }
}

#[cfg(test)]
mod tests;
