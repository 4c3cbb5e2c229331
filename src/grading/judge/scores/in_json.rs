//! Reads the scores and the reasons in one JSON object.

use super::dimension_names::{DimensionNames, SCORE_WORDS};
use super::one_score::{StatedScore, fits_scale, whole_score};
use crate::domain::rubric::Dimension;
use crate::grading::judge::json_objects::JsonNode;
use crate::text::characters::half_width;
use crate::text::names::loose;

/// These hold the top of the scale.
pub const TOP_KEYS: [&str; 4] = ["max", "max_score", "out_of", "满分"];

/// These hold the name of a dimension, as in `{"dimension": "fluency", "score": 4}`.
pub const NAME_KEYS: [&str; 5] = ["dimension", "name", "criterion", "aspect", "维度"];

/// These wrap a verdict. Other wrappers, such as `weights` or `reference`, hold numbers that are not the verdict.
pub const WRAPPER_KEYS: [&str; 20] = [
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

type Entries = [(String, JsonNode)];

#[derive(Default)]
pub struct ObjectScores {
    pub stated: Vec<StatedScore>,
    pub reasons: Vec<String>,
    /// Whether the scores had to be sought inside a wrapper.
    pub is_wrapped: bool,
}

pub fn read(names: &DimensionNames, object: &JsonNode) -> ObjectScores {
    let mut scores = ObjectScores::default();
    scores.add_node(names, object);
    scores
}

impl ObjectScores {
    fn add_node(&mut self, names: &DimensionNames, node: &JsonNode) {
        match node {
            JsonNode::Object(entries) => match dimension_named_in(entries, names) {
                Some(position) => self.add_score(names, position, node),
                None => self.add_entries(names, entries),
            },
            JsonNode::List(items) => {
                for item in items {
                    self.add_node(names, item);
                }
            }
            JsonNode::Text(_) | JsonNode::Number(_) | JsonNode::Truth(_) | JsonNode::Null => {}
        }
    }

    /// Reads an object whose keys are dimensions, or which wraps such an object.
    fn add_entries(&mut self, names: &DimensionNames, entries: &Entries) {
        self.reasons.extend(reasons_in(entries));
        let mut has_a_dimension = false;
        // A key may come any number of times, so the entries are searched for a top once for each dimension.
        let mut top_fits = vec![None; names.dimensions.len()];
        for (key, value) in entries {
            let Some(position) = names.position_of(key) else { continue };
            has_a_dimension = true;
            let dimension = &names.dimensions[position];
            let has_its_top = *top_fits[position].get_or_insert_with(|| has_the_right_top(entries, dimension));
            if has_its_top && key_fits_scale(key, dimension) {
                self.add_score(names, position, value);
            }
        }
        // A wrapper such as {"scores": {…}} is opened only where the object has no scores of its own.
        if !has_a_dimension {
            self.is_wrapped = true;
            for wrapped in values_of(entries, &WRAPPER_KEYS) {
                self.add_node(names, wrapped);
            }
        }
    }

    /// Reads what is given for the dimension at `position`: a score, or an object with a score and a reason.
    fn add_score(&mut self, names: &DimensionNames, position: usize, value: &JsonNode) {
        let dimension = &names.dimensions[position];
        match value {
            JsonNode::Number(score) => self.stated.push(StatedScore { dimension: position, score: *score }),
            JsonNode::Text(text) => {
                if let Some(score) = whole_score(text, dimension) {
                    self.stated.push(StatedScore { dimension: position, score });
                }
            }
            JsonNode::Object(entries) if has_the_right_top(entries, dimension) => {
                self.reasons.extend(reasons_in(entries).map(|reason| format!("{}: {reason}", dimension.name)));
                for score in values_of(entries, &SCORE_WORDS) {
                    self.add_score(names, position, score);
                }
            }
            JsonNode::Object(_) | JsonNode::List(_) | JsonNode::Truth(_) | JsonNode::Null => {}
        }
    }
}

fn dimension_named_in(entries: &Entries, names: &DimensionNames) -> Option<usize> {
    values_of(entries, &NAME_KEYS).find_map(|value| match value {
        JsonNode::Text(name) => names.position_of(name),
        _ => None,
    })
}

/// This is false for `fluency (1-10)` on a scale to 5.
fn key_fits_scale(key: &str, dimension: &Dimension) -> bool {
    let Some(bracket) = key.find(['(', '（']) else { return true };
    let remark: String = key[bracket..].chars().map(half_width).collect();
    fits_scale(&remark, dimension)
}

/// This is false for `{"score": 4, "max": 10}` on a scale to 5.
fn has_the_right_top(entries: &Entries, dimension: &Dimension) -> bool {
    values_of(entries, &TOP_KEYS).all(|value| match value {
        JsonNode::Number(top) => *top == f64::from(dimension.max),
        _ => true,
    })
}

fn values_of<'a>(entries: &'a Entries, keys: &'a [&str]) -> impl Iterator<Item = &'a JsonNode> {
    entries.iter().filter(|(key, _)| keys.contains(&&*loose(key))).map(|(_, value)| value)
}

fn reasons_in(entries: &Entries) -> impl Iterator<Item = String> {
    values_of(entries, &REASON_KEYS).flat_map(texts_in)
}

/// Every text in a node that is not blank, each after the keys that lead to it.
fn texts_in(node: &JsonNode) -> Vec<String> {
    match node {
        JsonNode::Text(text) if !text.trim().is_empty() => vec![text.trim().to_owned()],
        JsonNode::List(items) => items.iter().flat_map(texts_in).collect(),
        JsonNode::Object(entries) => {
            let mut texts = Vec::new();
            for (key, value) in entries {
                texts.extend(texts_in(value).into_iter().map(|text| format!("{key}: {text}")));
            }
            texts
        }
        _ => Vec::new(),
    }
}
