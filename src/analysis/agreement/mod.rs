//! How well judges agree with human raters, and the raters with each other.

mod alt_test;
mod bias;
mod contrast;
mod humans;
mod join;
mod judge;
mod ratings;
mod scales;
mod study;
mod verdict;

pub use join::{Intake, Sources, join};
pub use judge::JudgeResult;
pub use ratings::{AnswerKey, AnswerText, MET, Rating, Ratings};
use rayon::prelude::*;
pub use scales::{OffScale, Scales};
use serde::{Deserialize, Serialize};
pub use study::Study;
pub use verdict::Finding;
use verdict::RULE;

use crate::domain::notice::Notice;
use crate::stats::bootstrap::Bootstrap;

pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub bootstrap: Bootstrap,
    /// The head start that the alternative annotator test gives a judge for being cheaper.
    pub epsilon: f64,
}

/// What `agree` prints and saves.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Agreement {
    pub format: u32,
    pub results: Vec<JudgeResult>,
    pub humans: Vec<humans::HumanResult>,
    pub baselines: Vec<contrast::Baseline>,
    pub judge_pairs: Vec<contrast::JudgePair>,
    pub corrected: Vec<bias::Corrected>,
    pub ratings: Intake,
    pub rule: String,
    pub resamples: usize,
    pub seed: u64,
    /// The run's protocol, when the verdicts came from a run.
    pub protocol: Option<String>,
    /// Set for the bundled example ratings, which are model-labelled.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub example: bool,
    pub warnings: Vec<Notice>,
}

/// The content of `agreement.json`.
#[derive(Debug, Serialize, Deserialize)]
pub struct SavedAgreement {
    #[serde(flatten)]
    pub agreement: Agreement,
    /// The report marks single answers by how far the humans were from the judge.
    pub rated: Vec<study::Rated>,
    /// From the run's rating studies.
    #[serde(default)]
    pub remarks: Vec<Remark>,
    /// Whether it rests on nothing but the run and its rating studies, and so can be made anew.
    #[serde(default)]
    pub of_studies_only: bool,
    /// Its folder's.
    #[serde(skip)]
    pub name: String,
}

/// What a rater flagged or wrote on one answer.
#[derive(Debug, Serialize, Deserialize)]
pub struct Remark {
    #[serde(flatten)]
    pub answer: AnswerKey,
    pub rater: String,
    pub harm: bool,
    pub wrong_reference: bool,
    pub comment: String,
}

impl SavedAgreement {
    pub fn judges(&self) -> impl Iterator<Item = &str> {
        self.agreement.results.chunk_by(|a, b| a.judge == b.judge).map(|results| &*results[0].judge)
    }
}

/// How often `analyse` reports progress.
pub fn steps(study: &Study) -> usize {
    let judges = study.judges.len();
    study.sheets.len() * (1 + judges + judges * (judges - 1) / 2)
}

pub fn analyse(study: &Study, intake: Intake, settings: Settings, step_done: &(dyn Fn() + Sync)) -> Agreement {
    let Settings { bootstrap, .. } = settings;
    let sheets = || study.sheets.par_iter();
    let humans: Vec<_> =
        sheets().map(|sheet| humans::among(study, sheet, bootstrap)).inspect(|_| step_done()).collect();
    let results: Vec<JudgeResult> = (0..study.judges.len())
        .into_par_iter()
        .flat_map(|judge| {
            sheets()
                .zip(&humans)
                .map(move |(sheet, humans)| judge::against_humans(study, sheet, judge, humans, settings))
        })
        .inspect(|_| step_done())
        .flatten()
        .collect();
    let corrected = (0..study.judges.len())
        .into_par_iter()
        .flat_map(|judge| sheets().flat_map_iter(move |sheet| bias::corrected(study, sheet, judge, bootstrap.seed)));
    let mut agreement = Agreement {
        format: FORMAT,
        baselines: sheets().flat_map_iter(|sheet| contrast::baselines(study, sheet, bootstrap)).collect(),
        judge_pairs: sheets()
            .flat_map_iter(|sheet| contrast::judge_pairs(study, sheet, bootstrap, step_done))
            .collect(),
        corrected: corrected.collect(),
        results,
        humans,
        warnings: intake.warnings().into_iter().map(Notice::from).collect(),
        ratings: intake,
        rule: RULE.to_owned(),
        resamples: bootstrap.resamples,
        seed: bootstrap.seed,
        protocol: None,
        example: false,
    };
    agreement.warnings.extend(agreement.cautions().into_iter().map(Notice::from));
    agreement
}

impl Agreement {
    fn cautions(&self) -> Vec<String> {
        let mut cautions = Vec::new();
        if let Some(models @ 2..verdict::ENOUGH_MODELS) =
            self.results.iter().map(|result| result.system.models.len()).max()
        {
            cautions.push(format!(
                "With only {models} models a rank correlation across models proves little; go by the pairs of models \
                 on which judge and humans agree."
            ));
        }
        if let Some(cases @ ..crate::analysis::score::FEW_CASES) = self.results.iter().map(|result| result.cases).max()
        {
            cautions.push(format!("Only {cases} cases were rated; below 30 cases the intervals are rough."));
        }
        if self.humans.iter().all(|humans| humans.shared_items == 0) {
            cautions.push(
                "No answer was rated by two people, so it is unknown how well people agree with each other.".to_owned(),
            );
        }
        if self.corrected.iter().any(|corrected| corrected.labelled < corrected.total) {
            cautions.push(
                "Corrected scores hold only if the rated answers are a random subset of each model's answers."
                    .to_owned(),
            );
        }
        cautions
    }
}

#[cfg(test)]
mod tests;
