//! What the figures allow a judge to be used for. The thresholds are this project's convention.

use serde::{Deserialize, Serialize};

use super::humans::HumanResult;
use super::per_answer::PerAnswer;
use super::per_model::PerModel;
use crate::domain::notice::{Notice, kinds};
use crate::stats::correlation::FIRST_IS_CONSTANT;
use crate::stats::{Estimate, Scale};

// `TrustRule` puts these seven into words.
pub const ENOUGH_MODELS: usize = 8;
const ANSWER_TARGET: f64 = 0.6;
const LOWEST_ANSWER_TARGET: f64 = 0.4;
const MODEL_TARGET: f64 = 0.7;
const LARGEST_ERROR: f64 = 0.125;
const FEWEST_ANSWERS: usize = 30;
const FEWEST_CASES: usize = 10;

/// A figure right on its threshold would need endless ratings; the estimate stops at this many times the present.
const MOST_GROWTH: f64 = 20.0;
/// The ratings are asked to grow by this factor where no interval says how many are needed.
const GUESSED_GROWTH: f64 = 2.0;
/// A figure counts as at least this far from its threshold, so that nothing is divided by zero.
const LEAST_MARGIN: f64 = 1e-9;

/// Whether a judge is fit for one use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fitness {
    Yes,
    No,
    Unclear,
    /// There is only one model to rank.
    Untested,
}

/// The most that a judge is shown to be fit for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TrustLevel {
    SingleAnswers,
    RankModels,
    Neither,
    TooFewRatings,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Trust {
    pub label: TrustLevel,
    pub single_answers: Fitness,
    pub rank_models: Fitness,
    /// About how many more rated answers would settle something that is unclear.
    pub more_needed: Option<usize>,
    pub answer_threshold: f64,
    pub text: Notice,
}

pub struct TrustEvidence<'a> {
    pub answers: usize,
    pub cases: usize,
    pub scale: Scale,
    pub per_answer: &'a PerAnswer,
    pub per_model: &'a PerModel,
    pub humans: &'a HumanResult,
}

#[derive(Clone, Copy)]
struct Weighed {
    fitness: Fitness,
    /// If the fitness is unclear, the factor by which the ratings would have to grow.
    growth: Option<f64>,
}

pub fn weigh(evidence: &TrustEvidence) -> Trust {
    let answer_threshold = evidence.humans.ceiling.unwrap_or(1.0).clamp(LOWEST_ANSWER_TARGET, ANSWER_TARGET);
    let growth_in_answers = FEWEST_ANSWERS as f64 / evidence.answers as f64;
    let growth_in_cases = FEWEST_CASES as f64 / evidence.cases as f64;
    let least_growth = growth_in_answers.max(growth_in_cases);
    let for_answers = for_single_answers(evidence, answer_threshold).unless_too_few(least_growth);
    let for_models = for_ranking(evidence.per_model).unless_too_few(least_growth);

    let growth = for_answers.growth.into_iter().chain(for_models.growth).min_by(f64::total_cmp);
    let more_needed = growth.map(|growth| round_up((growth - 1.0) * evidence.answers as f64));
    let single_answers = for_answers.fitness;
    let rank_models = for_models.fitness;
    let models = if evidence.per_model.models.len() < ENOUGH_MODELS { RankedModels::These } else { RankedModels::Any };
    Trust {
        label: TrustLevel::new(single_answers, rank_models),
        single_answers,
        rank_models,
        more_needed,
        answer_threshold,
        text: TrustVerdict::new(single_answers, rank_models, models, more_needed.unwrap_or_default()).into(),
    }
}

fn for_single_answers(evidence: &TrustEvidence, threshold: f64) -> Weighed {
    let allowed = LARGEST_ERROR * (evidence.scale.max - evidence.scale.min);
    let error = &evidence.per_answer.mean_error;
    let is_surely_off = error.ci.is_some_and(|[low, high]| low > allowed || high < -allowed);
    let seems_off = error.value.is_some_and(|error| error.abs() > allowed);
    let by_correlation = against_threshold(&evidence.per_answer.correlations.spearman, threshold);
    if is_surely_off || (seems_off && by_correlation.fitness == Fitness::Yes) {
        return Weighed::settled(Fitness::No);
    }
    by_correlation
}

fn for_ranking(per_model: &PerModel) -> Weighed {
    let models = per_model.models.len();
    let pairs = &per_model.pairs;
    if models < 2 {
        Weighed::settled(Fitness::Untested)
    } else if models >= ENOUGH_MODELS {
        against_threshold(&per_model.correlations.spearman, MODEL_TARGET)
    } else if pairs.clear_agreeing < pairs.clear {
        Weighed::settled(Fitness::No)
    } else if 2 * pairs.clear >= pairs.total {
        Weighed::settled(Fitness::Yes)
    } else {
        // One clear pair among many says little about the rest.
        Weighed::unclear(GUESSED_GROWTH)
    }
}

fn against_threshold(correlation: &Estimate, threshold: f64) -> Weighed {
    let (Some(value), Some([low, high])) = (correlation.value, correlation.ci) else {
        let judge_is_constant = correlation.reason.as_deref() == Some(FIRST_IS_CONSTANT);
        return if judge_is_constant { Weighed::settled(Fitness::No) } else { Weighed::unclear(GUESSED_GROWTH) };
    };
    if low >= threshold {
        return Weighed::settled(Fitness::Yes);
    }
    if high < threshold {
        return Weighed::settled(Fitness::No);
    }
    // An interval narrows with the square root of the number of ratings.
    let reach = if value >= threshold { value - low } else { high - value };
    let margin = (value - threshold).abs().max(LEAST_MARGIN);
    Weighed::unclear((reach / margin).powi(2).min(MOST_GROWTH))
}

/// Rounds up to two significant digits and at least to tens, since the count is only a guess.
fn round_up(count: f64) -> usize {
    let count = count.max(1.0);
    let place_of_second_digit = count.log10().floor() - 1.0;
    let unit = 10f64.powf(place_of_second_digit.max(1.0));
    ((count / unit).ceil() * unit) as usize
}

impl Weighed {
    fn settled(fitness: Fitness) -> Self {
        Self { fitness, growth: None }
    }

    fn unclear(growth: f64) -> Self {
        Self { fitness: Fitness::Unclear, growth: Some(growth) }
    }

    /// `least_growth` is the factor that would bring the ratings to the fewest that can settle anything.
    fn unless_too_few(self, least_growth: f64) -> Self {
        if self.fitness != Fitness::Untested && least_growth > 1.0 {
            return Self::unclear(self.growth.unwrap_or_default().max(least_growth));
        }
        self
    }
}

impl TrustLevel {
    fn new(single_answers: Fitness, rank_models: Fitness) -> Self {
        match (single_answers, rank_models) {
            (Fitness::Yes, _) => Self::SingleAnswers,
            (_, Fitness::Yes) => Self::RankModels,
            (Fitness::Unclear, _) | (_, Fitness::Unclear) => Self::TooFewRatings,
            _ => Self::Neither,
        }
    }
}

impl TrustVerdict {
    fn new(single_answers: Fitness, rank_models: Fitness, models: RankedModels, more: usize) -> Self {
        match (single_answers, rank_models) {
            (Fitness::Yes, Fitness::Yes) => Self::GradesAndRanks { models },
            (Fitness::Yes, Fitness::No) => Self::GradesButDoesNotRank,
            (Fitness::Yes, _) => Self::GradesAndMayRank,
            (Fitness::No, Fitness::Yes) => Self::RanksButDoesNotGrade { models },
            (_, Fitness::Yes) => Self::RanksAndMayGrade { models, more },
            (Fitness::No, Fitness::No) => Self::NeitherGradesNorRanks,
            (Fitness::No, Fitness::Untested) => Self::DoesNotGradeAndHadOneModel,
            (Fitness::No, _) => Self::DoesNotGradeButMayRank { more },
            (_, Fitness::No) => Self::DoesNotRankButMayGrade { more },
            _ => Self::TooFewRatings { more },
        }
    }
}

kinds! {
    /// What a judge was shown to rank. With few models, nothing is shown about others.
    enum RankedModels {
        These => {
            en: "these models",
            zh: "这些模型",
        }
        Any => {
            en: "models",
            zh: "模型",
        }
    }
}

kinds! {
    enum TrustVerdict {
        GradesAndRanks { models: RankedModels } => {
            en: "Good enough to grade single answers and to rank {models}.",
            zh: "可用于给单个回答评分，也可用于给{models}排名。",
        }
        GradesButDoesNotRank => {
            en: "Good enough to grade single answers, but it does not rank models as the humans do.",
            zh: "可用于给单个回答评分，但它给模型排出的名次与评分者不同。",
        }
        GradesAndMayRank => {
            en: "Good enough to grade single answers; ranking models is not shown.",
            zh: "可用于给单个回答评分；能否给模型排名尚未证实。",
        }
        RanksButDoesNotGrade { models: RankedModels } => {
            en: "Good enough to rank {models}, but not to grade single answers.",
            zh: "可用于给{models}排名，但不能用于给单个回答评分。",
        }
        RanksAndMayGrade { models: RankedModels, more: usize } => {
            en: "Good enough to rank {models}; for single answers, about {more} more rated answers are needed.",
            zh: "可用于给{models}排名；要判断能否给单个回答评分，约需再评 {more} 个回答。",
        }
        NeitherGradesNorRanks => {
            en: "Good enough neither to rank models nor to grade single answers.",
            zh: "既不能用于给模型排名，也不能用于给单个回答评分。",
        }
        DoesNotGradeAndHadOneModel => {
            en: "Not good enough to grade single answers; there was only one model to rank.",
            zh: "不能用于给单个回答评分；只有一个模型，无法检验排名。",
        }
        DoesNotGradeButMayRank { more: usize } => {
            en: "Not good enough to grade single answers. Too few ratings to say if it ranks models: about {more} \
                 more rated answers are needed.",
            zh: "不能用于给单个回答评分。人工评分太少，无法判断能否给模型排名：约需再评 {more} 个回答。",
        }
        DoesNotRankButMayGrade { more: usize } => {
            en: "Not good enough to rank models. Too few ratings to say if it grades single answers: about {more} \
                 more rated answers are needed.",
            zh: "不能用于给模型排名。人工评分太少，无法判断能否给单个回答评分：约需再评 {more} 个回答。",
        }
        TooFewRatings { more: usize } => {
            en: "Too few ratings to say: about {more} more rated answers are needed.",
            zh: "人工评分太少，无法判断：约需再评 {more} 个回答。",
        }
    }
}

kinds! {
    pub enum TrustRule {
        Thresholds => {
            en: "A judge can grade single answers if the whole 95% interval of its Spearman per answer is above 0.6 \
                 (or above the raters' own agreement where that is lower, but at least 0.4), and its mean error is \
                 within an eighth of the scale. It can rank models if the whole interval of its Spearman per model is \
                 above 0.7; with fewer than 8 models, if it orders every pair as the humans do that they tell apart. \
                 An interval that straddles its threshold, or fewer than 30 answers from 10 cases, means too few \
                 ratings.",
            zh: "若评审的逐条 Spearman 相关的整个 95% 区间高于 0.6（评分者之间的一致性更低时以它为准，但不低于 0.4），\
                 且平均误差不超过量程的八分之一，则可用于给单个回答评分。若按模型 Spearman 相关的整个区间高于 0.7，\
                 则可用于给模型排名；模型少于 8 个时，则要求评分者能分出高下的每一对模型，评审排出的顺序都与之相同。\
                 区间跨越阈值，或回答不足 30 个、病例不足 10 个，都算作人工评分太少。",
        }
    }
}
