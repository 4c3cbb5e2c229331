//! The results of an analysis of agreement, as they are printed and saved.

use serde::{Deserialize, Serialize};

use super::answer_key::AnswerKey;
use super::baselines::Baseline;
use super::corrected::Corrected;
use super::humans::HumanResult;
use super::intake::Intake;
use super::joined::Rated;
use super::judge::JudgeResult;
use super::judge_pairs::JudgePair;
use super::next_steps::{self, CalibratedJudge, NextStep};
use crate::domain::notice::{KeptNotice, Notice};
use crate::stats::Estimate;

pub const FORMAT: u32 = 1;

/// What `agree` prints and saves. Its notices are saved as English sentences.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Agreement {
    pub format: u32,
    /// The results of one judge stand next to each other.
    pub results: Vec<JudgeResult>,
    pub humans: Vec<HumanResult>,
    pub baselines: Vec<Baseline>,
    pub judge_pairs: Vec<JudgePair>,
    pub corrected: Vec<Corrected>,
    pub ratings: Intake,
    /// The rule by which the verdicts were reached.
    pub rule: Notice,
    pub resamples: usize,
    pub seed: u64,
    /// The run's protocol, when the verdicts came from a run.
    pub protocol: Option<String>,
    /// This is set for the bundled example ratings, which are model-labelled.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub example: bool,
    /// Whether it pools runs of different models, as that of a rating study can.
    #[serde(skip)]
    pub is_of_several_runs: bool,
    pub warnings: Vec<Notice>,
    /// The first release saved none.
    #[serde(default)]
    pub next_steps: Vec<NextStep>,
}

/// The content of `agreement.json`.
#[derive(Debug, Serialize, Deserialize)]
pub struct SavedAgreement {
    #[serde(flatten)]
    pub agreement: Agreement,
    /// The agreement's warnings in both languages. The first release did not save these.
    #[serde(default)]
    pub kept_warnings: Vec<KeptNotice>,
    /// The report marks single answers by how far the humans were from the judge.
    pub rated: Vec<Rated>,
    /// The remarks come from the run's rating studies.
    #[serde(default)]
    pub remarks: Vec<Remark>,
    /// Whether it rests on nothing but the run and its rating studies, and so can be made anew.
    #[serde(default)]
    pub of_studies_only: bool,
    /// The name of its folder.
    #[serde(skip)]
    pub name: String,
    /// Whether the run's rating studies have since gone on to further answers.
    #[serde(skip)]
    pub lacks_newer_ratings: bool,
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

impl Agreement {
    /// Gives the next steps anew, so that they do not advise a calibration which a judge has.
    pub fn allow_for_calibrations(&mut self, calibrated: &[CalibratedJudge]) {
        self.next_steps = next_steps::of(&self.results, &self.humans, &self.judge_pairs, calibrated);
    }

    /// A correction rests on a random sample, which these models are known to lack.
    pub fn withhold_corrected_scores(&mut self, models: &[String]) {
        self.withhold_corrected_scores_by(|_| true, models);
    }

    /// The same, for some of the judges.
    pub fn withhold_corrected_scores_by(&mut self, is_concerned: impl Fn(&str) -> bool, models: &[String]) {
        for corrected in self.corrected.iter_mut().filter(|corrected| is_concerned(&corrected.judge)) {
            if corrected.model.as_ref().is_some_and(|model| models.contains(model)) {
                corrected.estimate = Estimate::undefined("the rated answers are no random sample of this model's");
                corrected.lambda = 0.0;
            }
        }
    }
}

impl SavedAgreement {
    pub fn judges(&self) -> impl Iterator<Item = &str> {
        let by_judge = self.agreement.results.chunk_by(|one, next| one.judge == next.judge);
        by_judge.map(|results| results[0].judge.as_str())
    }
}
