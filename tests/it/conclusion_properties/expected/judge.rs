//! "The judge" and "A judge whose scores hardly vary" in docs/conclusions.md.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::leaderboard::{Entry, Leaderboard, PlayedRun, is_scored};
use super::{mean, rounded};
use crate::conclusion_properties::outputs::Agreement;
use crate::support::json::{find, number, text};

/// An eighth of the scale from 1 to 5.
const LARGEST_MEAN_ERROR: f64 = 0.5;

pub struct Trust<'a> {
    pub board: &'a Leaderboard<'a>,
    pub studies: Vec<Study<'a>>,
    pub flat_runs: Vec<Flatness>,
}

/// The agreement in one run's folder.
pub struct Study<'a> {
    pub folder: &'static str,
    pub dimensions: Vec<Dimension<'a>>,
    pub unrated: Vec<&'static str>,
    pub scores_then: usize,
    pub scores_now: usize,
    agreement: &'a Agreement,
}

pub struct Dimension<'a> {
    pub name: &'static str,
    pub answers: usize,
    pub cases: usize,
    pub mean_error: f64,
    pub only_ratings_vary: bool,
    /// What `agree` printed for it.
    pub result: &'a Value,
}

pub struct Flatness {
    pub folder: &'static str,
    pub answers: usize,
    pub alike: usize,
}

impl<'a> Trust<'a> {
    pub fn of(board: &'a Leaderboard<'a>) -> Self {
        let studies = board.runs.iter().filter_map(|run| Some(Study::of(*run, run.outputs.agreement.as_ref()?)));
        Self { board, studies: studies.collect(), flat_runs: board.runs.iter().filter_map(flatness).collect() }
    }

    pub fn current_studies(&self) -> impl Iterator<Item = &Study<'a>> {
        self.studies.iter().filter(|study| !study.is_out_of_date())
    }

    /// There are none unless an agreement counts.
    pub fn unrated_models(&self) -> Vec<&'a str> {
        if self.current_studies().next().is_none() {
            return Vec::new();
        }
        let is_rated = |entry: &Entry| self.current_studies().any(|study| study.has_rated(entry));
        self.board.entries.iter().filter(|entry| !is_rated(entry)).map(|entry| entry.name.as_str()).collect()
    }

    pub fn answer(&self) -> &'static str {
        let answers: BTreeSet<&str> = self.current_studies().map(Study::answer).collect();
        let firm: Vec<&str> = answers.iter().copied().filter(|answer| *answer != "too_few").collect();
        match firm[..] {
            [] if answers.is_empty() => "unchecked",
            [] => "too_few",
            ["yes"] if !self.unrated_models().is_empty() => "partly",
            [answer] => answer,
            _ => "partly",
        }
    }
}

impl<'a> Study<'a> {
    fn of(run: PlayedRun<'a>, agreement: &'a Agreement) -> Self {
        let kind = run.plan.setup.kind;
        let mut dimensions = Vec::new();
        let mut unrated = Vec::new();
        for name in kind.dimensions() {
            match Dimension::of(name, &[name], agreement) {
                Some(dimension) => dimensions.push(dimension),
                None => unrated.push(*name),
            }
        }
        if unrated.is_empty() {
            dimensions.extend(Dimension::of("overall", kind.dimensions(), agreement));
        }
        let scored = |items: &[Value]| items.iter().filter(|item| is_scored(item)).count();
        let (scores_then, scores_now) = (scored(&agreement.items), scored(&run.outputs.items));
        Self { folder: run.plan.folder, dimensions, unrated, scores_then, scores_now, agreement }
    }

    /// Another run's model counts as rated if the study was made from the very scores that it has.
    fn has_rated(&self, entry: &Entry) -> bool {
        let is_of_model = |row: &&Value| row["model"] == entry.result["model"];
        let scored = |item: &Value| json!([item["case"], item["turn"], item["scores"]]);
        let studied = self.agreement.items.iter().filter(is_of_model).map(scored);
        let has_the_same_scores = studied.eq(entry.items.iter().copied().map(scored));
        has_the_same_scores && self.agreement.ratings.iter().any(|rating| is_of_model(&rating))
    }

    /// A resumed run only gains scores.
    pub fn is_out_of_date(&self) -> bool {
        self.scores_then != self.scores_now
    }

    pub fn answer(&self) -> &'static str {
        let is_fit = |own: &Dimension| own.fitness("single_answers") == "yes" && own.fitness("rank_models") != "no";
        let some_use_is = |wanted: &str| {
            self.dimensions
                .iter()
                .any(|own| own.fitness("single_answers") == wanted || own.fitness("rank_models") == wanted)
        };
        if self.unrated.is_empty() && self.dimensions.iter().all(is_fit) {
            "yes"
        } else if some_use_is("yes") {
            "partly"
        } else if some_use_is("no") {
            "no"
        } else {
            "too_few"
        }
    }
}

impl<'a> Dimension<'a> {
    /// `parts` are the dimensions whose mean it is. One rater rated all of them on the same answers.
    fn of(name: &'static str, parts: &[&str], agreement: &'a Agreement) -> Option<Self> {
        let mut judged = Vec::new();
        let mut rated = Vec::new();
        let mut cases = BTreeSet::new();
        for item in &agreement.items {
            let is_of_item = |rating: &&Value| {
                let is_of_answer = ["case", "turn", "model"].iter().all(|field| item[field] == rating[field]);
                is_of_answer && parts.contains(&text(&rating["dimension"]))
            };
            let ratings = agreement.ratings.iter().filter(is_of_item).map(|rating| number(&rating["score"]));
            let Some(rating) = mean(ratings) else { continue };
            rated.push(rating);
            judged.extend(mean(parts.iter().map(|part| number(&item["scores"][part]))));
            cases.insert(text(&item["case"]));
        }
        let varies = |scores: &[f64]| scores.iter().any(|score| *score != scores[0]);
        Some(Self {
            name,
            answers: rated.len(),
            cases: cases.len(),
            mean_error: mean(judged.iter().zip(&rated).map(|(score, rating)| score - rating))?,
            only_ratings_vary: varies(&rated) && !varies(&judged),
            result: find(&agreement.document["results"], "dimension", name),
        })
    }

    /// `purpose` is `single_answers` or `rank_models`.
    pub fn fitness(&self, purpose: &str) -> &'a str {
        text(&self.result["verdict"][purpose])
    }

    pub fn leaning(&self, purpose: &str) -> Option<&'a str> {
        self.result["verdict"][format!("{purpose}_leans")].as_str()
    }

    pub fn spearman(&self) -> &'a Value {
        &self.result["item"]["spearman"]
    }

    pub fn is_offset(&self) -> bool {
        rounded(self.mean_error.abs()) > LARGEST_MEAN_ERROR
    }
}

/// Every score here is a multiple of a quarter, so one within 2.5% of the scale of the median is the median.
fn flatness(run: &PlayedRun) -> Option<Flatness> {
    let scored: Vec<&Value> = run.outputs.items.iter().filter(|item| is_scored(item)).collect();
    let mut answers_by_scores: BTreeMap<String, usize> = BTreeMap::new();
    let mut without_repeats = BTreeSet::new();
    for item in &scored {
        *answers_by_scores.entry(item["scores"].to_string()).or_default() += 1;
        without_repeats.insert(format!("{} {} {}", item["model"], item["case"], item["turn"]));
    }
    let alike = answers_by_scores.into_values().max()?;
    let is_flat = alike * 100 >= scored.len() * 95 && without_repeats.len() >= 10;
    is_flat.then_some(Flatness { folder: run.plan.folder, answers: scored.len(), alike })
}
