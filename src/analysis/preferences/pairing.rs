//! Gathers the answers that may be set against each other, and pairs them.

use std::rc::Rc;

use indexmap::IndexMap;

use super::histories::Histories;
use super::left_out::{LeftOut, LeftOutCounts};
use crate::analysis::score::{Item, Measure, Scored};
use crate::domain::chat::Message;
use crate::domain::manifest::Manifest;
use crate::domain::notice::{Result, ensure, kinds};
use crate::stats::{Cluster, Scale, settle};
use crate::text::digest;

/// The least by which a chosen answer has to lead.
#[derive(Debug, Clone, Copy)]
pub enum Margin {
    Points(f64),
    ShareOfTheScale(f64),
}

#[derive(Default)]
pub struct Preferences<'a> {
    pub pairs: Vec<PreferencePair<'a>>,
    /// How many answers the runs have, usable or not.
    pub answers: usize,
    pub left_out: LeftOutCounts,
}

pub struct PreferencePair<'a> {
    pub prompt: Rc<[Message]>,
    pub metric: &'a str,
    pub chosen: ScoredAnswer<'a>,
    pub rejected: ScoredAnswer<'a>,
}

#[derive(Clone, Copy)]
pub struct ScoredAnswer<'a> {
    /// The name of its run.
    pub run: &'a str,
    pub item: &'a Item<'a>,
    pub text: &'a str,
    pub score: f64,
}

#[derive(PartialEq, Eq, Hash)]
struct Question<'a> {
    task: &'a str,
    case: &'a str,
    turn: u32,
}

/// The answers to one question, by a hash of how they were graded and then by one of the messages before them.
type Answers<'a> = IndexMap<String, IndexMap<String, Rivals<'a>>>;

/// Answers to the same messages, which were graded in the same way.
struct Rivals<'a> {
    prompt: Rc<[Message]>,
    measure: Measure<'a>,
    by_text: IndexMap<&'a str, Rival<'a>>,
}

struct Rival<'a> {
    run: &'a str,
    first: &'a Item<'a>,
    scores: Cluster,
    is_flagged: bool,
}

impl Margin {
    fn on(self, scale: Scale) -> f64 {
        match self {
            Self::Points(points) => points,
            Self::ShareOfTheScale(share) => share * (scale.max - scale.min),
        }
    }

    /// Refuses a margin that no two answers in any of the tasks could be apart by.
    fn check(self, runs: &[Scored]) -> Result<()> {
        let Self::Points(points) = self else { return Ok(()) };
        let mut scales = Vec::new();
        for manifest in runs.iter().map(|run| &run.plan.manifest) {
            let measures = (0..manifest.tasks.len()).filter_map(|task| Measure::of_single_answers(manifest, task));
            scales.extend(measures.map(|measure| measure.scale));
        }
        let width = |scale: &Scale| settle(scale.max - scale.min);
        if let Some(widest) = scales.iter().max_by(|one, other| width(one).total_cmp(&width(other))) {
            ensure!(
                points <= width(widest),
                MarginRefusal::WiderThanTheScale { points, min: widest.min, max: widest.max }
            );
        }
        Ok(())
    }
}

impl<'a> Preferences<'a> {
    pub fn of(runs: &'a [Scored<'a>], margin: Margin) -> Result<Self> {
        margin.check(runs)?;
        let mut preferences = Self::default();
        let mut questions = IndexMap::new();
        for run in runs {
            preferences.gather(run, &mut questions)?;
        }
        for by_grading in questions.values() {
            for by_history in by_grading.values() {
                for rivals in by_history.values() {
                    if rivals.by_text.len() > 1 {
                        preferences.pair(rivals, margin);
                    } else if by_history.len() > 1 {
                        preferences.left_out.add(LeftOut::OtherHistory);
                    } else if by_grading.len() > 1 {
                        preferences.left_out.add(LeftOut::OtherProtocol);
                    } else {
                        preferences.left_out.add(LeftOut::OnlyAnswer);
                    }
                }
            }
        }
        Ok(preferences)
    }

    fn gather(&mut self, run: &'a Scored<'a>, questions: &mut IndexMap<Question<'a>, Answers<'a>>) -> Result<()> {
        let manifest = &run.plan.manifest;
        let histories = Histories::new(run)?;
        let tasks = 0..manifest.tasks.len();
        let protocols: Vec<String> = tasks.clone().map(|task| manifest.protocol(task)).collect();
        let measures: Vec<Option<Measure>> = tasks.map(|task| Measure::of_single_answers(manifest, task)).collect();
        self.answers += run.items.len();

        for (position, item) in run.items.iter().enumerate() {
            let task = item.job.case.task;
            let score = measures[task].and_then(|measure| measure.of_answer(item));
            let (Some(measure), Some(score), Some(text)) = (measures[task], score, item.answer) else {
                self.left_out.add(LeftOut::Unscored);
                continue;
            };
            if let Some(cause) = why_unusable(item, manifest).or_else(|| histories.gap_before(position)) {
                self.left_out.add(cause);
                continue;
            }

            let messages = histories.messages_before(position)?;
            let question = Question { task: item.job.task, case: &item.job.case.id, turn: item.turn() };
            let grading = hash_of_the_grading(item, manifest, &protocols[task], measure.name);
            let by_history = questions.entry(question).or_default().entry(grading).or_default();
            let rivals = by_history.entry(digest::of_json(&messages)).or_insert_with(|| Rivals {
                prompt: messages.into(),
                measure,
                by_text: IndexMap::new(),
            });
            if rivals.by_text.contains_key(text) {
                self.left_out.add(LeftOut::SameText);
            }
            let unseen = Rival { run: run.name, first: item, scores: Cluster::default(), is_flagged: false };
            let rival = rivals.by_text.entry(text).or_insert(unseen);
            rival.scores.add(score);
            rival.is_flagged |= item.own_answer().is_flagged();
        }
        Ok(())
    }

    fn pair(&mut self, rivals: &Rivals<'a>, margin: Margin) {
        let measure = rivals.measure;
        let mut best_first = Vec::new();
        for (&text, rival) in &rivals.by_text {
            let score = settle(rival.scores.sum / rival.scores.count);
            best_first.push(ScoredAnswer { run: rival.run, item: rival.first, text, score });
        }
        let merit = |answer: &ScoredAnswer| measure.lead(answer.score, 0.0);
        best_first.sort_by(|one, other| merit(other).total_cmp(&merit(one)));

        let least = settle(margin.on(measure.scale));
        for (position, &chosen) in best_first.iter().enumerate() {
            for &rejected in &best_first[position + 1..] {
                let lead = settle(measure.lead(chosen.score, rejected.score));
                if lead <= 0.0 || lead < least {
                    self.left_out.add(LeftOut::UnderTheMargin);
                } else if rivals.by_text[chosen.text].is_flagged {
                    self.left_out.add(LeftOut::BetterOneFlagged);
                } else {
                    let prompt = rivals.prompt.clone();
                    self.pairs.push(PreferencePair { prompt, metric: measure.name, chosen, rejected });
                }
            }
        }
    }
}

fn why_unusable(item: &Item, manifest: &Manifest) -> Option<LeftOut> {
    if manifest.is_an_audit() {
        Some(LeftOut::Audit)
    } else if item.is_cut_off {
        Some(LeftOut::CutOff)
    } else {
        None
    }
}

/// The protocol leaves out what an answer was held against, which two runs' files need not share.
fn hash_of_the_grading(item: &Item, manifest: &Manifest, protocol: &str, metric: &str) -> String {
    let case = item.job.case;
    let gold = case.key.as_ref().map(|key| &key.gold);
    let passages = if manifest.checks_claims() { item.passages } else { &[] };
    digest::of_json(&(protocol, metric, &case.turns[item.index], gold, passages))
}

kinds! {
    enum MarginRefusal {
        WiderThanTheScale { points: f64, min: f64, max: f64 } => {
            en: "--min-margin {points} is in points, and wider than the scale of {min} to {max}, so no pair could \
                 reach it; for a percentage of the scale add %, as in 10%",
            zh: "--min-margin {points} 的单位是分，超过了 {min} 到 {max} 的量程，任何配对都达不到；\
                 要按量程的百分比指定，请加上 %，如 10%",
        }
    }
}
