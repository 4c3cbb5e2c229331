//! What one agreement study shows about one judge, over all the dimensions that were rated.

use std::collections::BTreeMap;

use serde::Serialize;

use super::out_of_date::OutOfDate;
use crate::analysis::agreement::{Agreement, Fitness, JudgeResult, Leaning, Outlook, SavedAgreement, ranks_the_models};
use crate::analysis::score::Scored;
use crate::domain::rubric::Rubric;
use crate::stats::Estimate;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum JudgeAnswer {
    Yes,
    Partly,
    No,
    TooFew,
    Unchecked,
}

#[derive(Debug, Clone, Serialize)]
pub struct AgreementCheck {
    /// The name of the study's folder.
    pub study: String,
    pub judge: String,
    /// What its figures say, whether or not they count.
    pub answer: JudgeAnswer,
    /// Whether the ratings are the bundled, model-labelled ones.
    pub example: bool,
    pub out_of_date: Option<OutOfDate>,
    pub dimensions: Vec<DimensionCheck>,
    /// The rubric's dimensions that nobody rated.
    pub unrated: Vec<String>,
    /// Whether people rated any answer of each model that the judge scored.
    #[serde(skip)]
    is_rated_by_model: BTreeMap<String, bool>,
}

#[derive(Debug, Clone, Serialize)]
pub struct DimensionCheck {
    pub dimension: String,
    pub answers: usize,
    pub raters: usize,
    pub spearman: Estimate,
    pub mean_error: Option<f64>,
    /// Whether the mean error is beyond an eighth of the scale.
    pub is_offset: bool,
    pub single_answers: Outlook,
    pub rank_models: Outlook,
}

/// A leaderboard rests on its judges' combined scores, which a study knows by the names that its own run gave them.
pub fn check_of_the_jury(study: &SavedAgreement, run: &Scored) -> Option<AgreementCheck> {
    let judging = run.plan.manifest.judging.as_ref()?;
    let jury = judging.judges.join("+");
    let mut check = AgreementCheck::new(&study.name, &study.agreement, &jury, Some(&judging.rubric))?;
    check.out_of_date = OutOfDate::of(study, run);
    Some(check)
}

impl AgreementCheck {
    /// Returns `None` if the agreement is not of this judge.
    pub fn new(study: &str, agreement: &Agreement, judge: &str, rubric: Option<&Rubric>) -> Option<Self> {
        let results = agreement.results.iter().filter(|result| result.judge == judge);
        let dimensions: Vec<DimensionCheck> = results.map(|result| DimensionCheck::new(result, agreement)).collect();
        if dimensions.is_empty() {
            return None;
        }
        let mut unrated: Vec<String> =
            rubric.iter().flat_map(|rubric| &rubric.dimensions).map(|dimension| dimension.name.clone()).collect();
        unrated.retain(|name| dimensions.iter().all(|rated| rated.dimension != *name));

        let is_found = |fitness| dimensions.iter().flat_map(DimensionCheck::uses).any(|own| own.fitness == fitness);
        let answer = if unrated.is_empty() && dimensions.iter().all(DimensionCheck::is_fully_fit) {
            JudgeAnswer::Yes
        } else if is_found(Fitness::Yes) {
            JudgeAnswer::Partly
        } else if is_found(Fitness::No) {
            JudgeAnswer::No
        } else {
            JudgeAnswer::TooFew
        };
        let mut is_rated_by_model = BTreeMap::new();
        for corrected in agreement.corrected.iter().filter(|corrected| corrected.judge == judge) {
            if let Some(model) = &corrected.model {
                *is_rated_by_model.entry(model.clone()).or_default() |= corrected.labelled > 0;
            }
        }
        Some(Self {
            study: study.to_owned(),
            judge: judge.to_owned(),
            answer,
            example: agreement.example,
            out_of_date: None,
            dimensions,
            unrated,
            is_rated_by_model,
        })
    }

    pub fn has_rated(&self, model: &str) -> bool {
        self.is_rated_by_model.get(model) == Some(&true)
    }

    /// The models that the judge scored, and of which people rated nothing.
    pub fn unrated_models(&self) -> Vec<String> {
        self.is_rated_by_model.keys().filter(|model| !self.has_rated(model)).cloned().collect()
    }

    /// Whether it is shown to rank models in every rated dimension.
    pub fn ranks(&self) -> bool {
        self.dimensions.iter().all(|rated| rated.rank_models.fitness == Fitness::Yes)
    }

    /// Whether it says anything about the judge as it is now.
    pub fn counts(&self) -> bool {
        !self.example && self.out_of_date.is_none()
    }

    /// The dimension that stands for all, if there is one.
    pub fn headline(&self) -> Option<&DimensionCheck> {
        match &self.dimensions[..] {
            [only] => Some(only),
            all => all.iter().find(|rated| ranks_the_models(&rated.dimension)),
        }
    }

    /// Whether it can rank models in every dimension, and is shown to grade single answers in none.
    pub fn only_ranks(&self) -> bool {
        let only_ranks = |rated: &DimensionCheck| {
            rated.rank_models.fitness == Fitness::Yes && rated.single_answers.fitness != Fitness::Yes
        };
        self.unrated.is_empty() && self.dimensions.iter().all(only_ranks)
    }

    /// The way that every unclear use leans, if they lean alike.
    pub fn leaning(&self) -> Option<Leaning> {
        let mut leanings = self.dimensions.iter().flat_map(DimensionCheck::uses).filter_map(|outlook| outlook.leans);
        let first = leanings.next()?;
        if leanings.all(|leaning| leaning == first) { Some(first) } else { None }
    }
}

impl DimensionCheck {
    fn new(result: &JudgeResult, agreement: &Agreement) -> Self {
        let humans = agreement.humans.iter().find(|humans| humans.dimension == result.dimension);
        Self {
            dimension: result.dimension.clone(),
            answers: result.n,
            raters: humans.map_or(0, |humans| humans.raters),
            spearman: result.item.correlations.spearman.clone(),
            mean_error: result.item.mean_error.value,
            is_offset: result.is_offset(),
            single_answers: result.for_single_answers(),
            rank_models: result.for_ranking(),
        }
    }

    fn uses(&self) -> [Outlook; 2] {
        [self.single_answers, self.rank_models]
    }

    /// Ranking need not be shown, since it cannot be where the models are alike.
    fn is_fully_fit(&self) -> bool {
        self.single_answers.fitness == Fitness::Yes && self.rank_models.fitness != Fitness::No
    }
}
