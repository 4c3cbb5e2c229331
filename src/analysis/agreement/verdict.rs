//! What the figures allow a judge to be used for. The thresholds are this project's convention.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::per_answer::PerAnswer;
use super::per_model::PerModel;
use crate::domain::notice::{Notice, Wording, Words, kinds};
use crate::stats::correlation::FIRST_IS_CONSTANT;
use crate::stats::{Estimate, Scale, settle};

// `TrustRule` puts these seven into words.
pub const ENOUGH_MODELS: usize = 8;
pub const ANSWER_TARGET: f64 = 0.6;
pub const LOWEST_ANSWER_TARGET: f64 = 0.4;
pub const MODEL_TARGET: f64 = 0.7;
pub const LARGEST_ERROR: f64 = 0.125;
pub const FEWEST_ANSWERS: usize = 30;
pub const FEWEST_CASES: usize = 10;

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

/// The side of its threshold that a figure is on, while there are too few ratings to be sure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Leaning {
    Yes,
    No,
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub single_answers_leans: Option<Leaning>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rank_models_leans: Option<Leaning>,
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
    /// How well the raters agree with each other.
    pub ceiling: Option<f64>,
}

#[derive(Clone, Copy)]
pub struct Weighed {
    pub fitness: Fitness,
    pub leaning: Option<Leaning>,
    /// If the fitness is unclear, the factor by which the ratings would have to grow.
    growth: Option<f64>,
}

impl TrustEvidence<'_> {
    pub fn seems_offset(&self) -> bool {
        self.per_answer.mean_error.value.is_some_and(|error| settle(error.abs()) > self.allowed_error())
    }

    fn allowed_error(&self) -> f64 {
        LARGEST_ERROR * (self.scale.max - self.scale.min)
    }

    fn answer_threshold(&self) -> f64 {
        self.ceiling.unwrap_or(1.0).clamp(LOWEST_ANSWER_TARGET, ANSWER_TARGET)
    }

    /// The factor that would bring the ratings to the fewest that can settle anything.
    fn least_growth(&self) -> f64 {
        let growth_in_answers = FEWEST_ANSWERS as f64 / self.answers as f64;
        let growth_in_cases = FEWEST_CASES as f64 / self.cases as f64;
        growth_in_answers.max(growth_in_cases)
    }

    /// More ratings of the same few cases would settle nothing.
    fn shortage(&self, more: usize) -> Shortage {
        let cases = self.cases;
        if cases >= FEWEST_CASES {
            Shortage::Answers { more }
        } else if self.answers >= FEWEST_ANSWERS {
            Shortage::Cases { cases, needed: FEWEST_CASES }
        } else {
            Shortage::AnswersAndCases { more, cases, needed: FEWEST_CASES }
        }
    }
}

pub fn weigh(evidence: &TrustEvidence) -> Trust {
    let for_answers = for_single_answers(evidence);
    let for_models = for_ranking(evidence);
    let more_needed =
        [for_answers, for_models].iter().filter_map(|weighed| weighed.more_needed(evidence.answers)).min();
    let single_answers = for_answers.fitness;
    let rank_models = for_models.fitness;
    let models = if evidence.per_model.models.len() < ENOUGH_MODELS { RankedModels::These } else { RankedModels::Any };
    let more = evidence.shortage(more_needed.unwrap_or_default());
    let verdict = TrustVerdict::new(single_answers, rank_models, models, more);
    Trust {
        label: TrustLevel::new(single_answers, rank_models),
        single_answers,
        rank_models,
        single_answers_leans: for_answers.leaning,
        rank_models_leans: for_models.leaning,
        more_needed,
        answer_threshold: evidence.answer_threshold(),
        text: with_leanings(verdict, for_answers.leaning, for_models.leaning),
    }
}

pub fn for_single_answers(evidence: &TrustEvidence) -> Weighed {
    let allowed = evidence.allowed_error();
    let is_surely_offset =
        evidence.per_answer.mean_error.ci.is_some_and(|[low, high]| low > allowed || high < -allowed);
    let mut weighed = against_threshold(&evidence.per_answer.correlations.spearman, evidence.answer_threshold());
    if is_surely_offset || (evidence.seems_offset() && weighed.fitness == Fitness::Yes) {
        weighed = Weighed::settled(Fitness::No);
    } else if evidence.seems_offset() && weighed.fitness == Fitness::Unclear {
        weighed.leaning = Some(Leaning::No);
    }
    weighed.unless_too_few(evidence.least_growth())
}

pub fn for_ranking(evidence: &TrustEvidence) -> Weighed {
    let per_model = evidence.per_model;
    let models = per_model.models.len();
    let pairs = &per_model.pairs;
    let weighed = if models < 2 {
        Weighed::settled(Fitness::Untested)
    } else if models >= ENOUGH_MODELS {
        against_threshold(&per_model.correlations.spearman, MODEL_TARGET)
    } else if pairs.clear_agreeing < pairs.clear {
        Weighed::settled(Fitness::No)
    } else if 2 * pairs.clear >= pairs.total {
        Weighed::settled(Fitness::Yes)
    } else {
        // One clear pair among many says little about the rest.
        Weighed::unclear(GUESSED_GROWTH, None)
    };
    weighed.unless_too_few(evidence.least_growth())
}

fn against_threshold(correlation: &Estimate, threshold: f64) -> Weighed {
    let leaning = correlation.value.map(|value| if value >= threshold { Leaning::Yes } else { Leaning::No });
    let (Some(value), Some([low, high])) = (correlation.value, correlation.ci) else {
        if correlation.reason.as_deref() == Some(FIRST_IS_CONSTANT) {
            return Weighed::settled(Fitness::No);
        }
        return Weighed::unclear(GUESSED_GROWTH, leaning);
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
    Weighed::unclear((reach / margin).powi(2).min(MOST_GROWTH), leaning)
}

fn with_leanings(verdict: TrustVerdict, single_answers: Option<Leaning>, rank_models: Option<Leaning>) -> Notice {
    match (single_answers, rank_models) {
        (Some(single), Some(rank)) => LeaningVerdict::Both { verdict, single, rank }.into(),
        (Some(single), None) => LeaningVerdict::SingleAnswers { verdict, single }.into(),
        (None, Some(rank)) => LeaningVerdict::Ranking { verdict, rank }.into(),
        (None, None) => verdict.into(),
    }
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
        Self { fitness, leaning: None, growth: None }
    }

    fn unclear(growth: f64, leaning: Option<Leaning>) -> Self {
        Self { fitness: Fitness::Unclear, leaning, growth: Some(growth) }
    }

    /// `answers` is the number that are rated so far.
    pub fn more_needed(self, answers: usize) -> Option<usize> {
        Some(round_up((self.growth? - 1.0) * answers as f64))
    }

    fn unless_too_few(self, least_growth: f64) -> Self {
        let leaning = match self.fitness {
            Fitness::Untested => return self,
            _ if least_growth <= 1.0 => return self,
            Fitness::Yes => Some(Leaning::Yes),
            Fitness::No => Some(Leaning::No),
            Fitness::Unclear => self.leaning,
        };
        Self::unclear(self.growth.unwrap_or_default().max(least_growth), leaning)
    }
}

impl Words for Leaning {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Yes => wording.choose("yes", "“能”"),
            Self::No => wording.choose("no", "“不能”"),
        })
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
    fn new(single_answers: Fitness, rank_models: Fitness, models: RankedModels, more: Shortage) -> Self {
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
    /// What the ratings are short of.
    enum Shortage {
        Answers { more: usize } => {
            en: "about {more} more rated answers are needed",
            en_if_one: (more, "about {more} more rated answer is needed"),
            zh: "约需再评 {more} 个回答",
        }
        Cases { cases: usize, needed: usize } => {
            en: "the ratings cover only {cases} of the {needed} cases needed",
            zh: "人工评分只涉及 {cases} 个病例，至少需要 {needed} 个",
        }
        AnswersAndCases { more: usize, cases: usize, needed: usize } => {
            en: "about {more} more rated answers are needed, and the ratings cover only {cases} of the {needed} cases \
                 needed",
            en_if_one: (
                more,
                "about {more} more rated answer is needed, and the ratings cover only {cases} of the {needed} cases \
                 needed"
            ),
            zh: "约需再评 {more} 个回答，而且人工评分只涉及 {cases} 个病例，至少需要 {needed} 个",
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
        RanksAndMayGrade { models: RankedModels, more: Shortage } => {
            en: "Good enough to rank {models}; for single answers, {more}.",
            zh: "可用于给{models}排名；要判断能否给单个回答评分，{more}。",
        }
        NeitherGradesNorRanks => {
            en: "Not good enough to rank models or to grade single answers.",
            zh: "既不能用于给模型排名，也不能用于给单个回答评分。",
        }
        DoesNotGradeAndHadOneModel => {
            en: "Not good enough to grade single answers; there was only one model to rank.",
            zh: "不能用于给单个回答评分；只有一个模型，无法检验排名。",
        }
        DoesNotGradeButMayRank { more: Shortage } => {
            en: "Not good enough to grade single answers. Too few ratings to say if it ranks models: {more}.",
            zh: "不能用于给单个回答评分。人工评分太少，无法判断能否给模型排名：{more}。",
        }
        DoesNotRankButMayGrade { more: Shortage } => {
            en: "Not good enough to rank models. Too few ratings to say if it grades single answers: {more}.",
            zh: "不能用于给模型排名。人工评分太少，无法判断能否给单个回答评分：{more}。",
        }
        TooFewRatings { more: Shortage } => {
            en: "Too few ratings to say: {more}.",
            zh: "人工评分太少，无法判断：{more}。",
        }
    }
}

kinds! {
    enum LeaningVerdict {
        SingleAnswers { verdict: TrustVerdict, single: Leaning } => {
            en: "{verdict} For single answers, it leans to {single} so far.",
            zh: "{verdict}能否给单个回答评分，目前倾向于{single}。",
        }
        Ranking { verdict: TrustVerdict, rank: Leaning } => {
            en: "{verdict} For ranking, it leans to {rank} so far.",
            zh: "{verdict}能否给模型排名，目前倾向于{rank}。",
        }
        Both { verdict: TrustVerdict, single: Leaning, rank: Leaning } => {
            en: "{verdict} So far it leans to {single} for single answers, and to {rank} for ranking.",
            zh: "{verdict}目前，能否给单个回答评分倾向于{single}，能否给模型排名倾向于{rank}。",
        }
    }
}

kinds! {
    pub enum TrustRule {
        Thresholds => {
            en: "A judge can grade single answers if the whole 95% interval of its Spearman per answer is above 0.6 \
                 (or above the raters' own agreement where that is lower, but at least 0.4), and its mean error is \
                 within an eighth of the scale. It can rank models if the whole interval of its Spearman per model is \
                 above 0.7; with fewer than 8 models, if the humans tell at least half of the pairs apart and it \
                 orders all of those as they do. An interval that straddles its threshold, or fewer than 30 answers \
                 or 10 cases, means too few ratings.",
            zh: "若评审的逐条 Spearman 相关的整个 95% 区间高于 0.6（评分者之间的一致性更低时以它为准，但不低于 0.4），\
                 且平均误差不超过量程的八分之一，则可用于给单个回答评分。若按模型 Spearman 相关的整个区间高于 0.7，\
                 则可用于给模型排名；模型少于 8 个时，则要求至少一半的模型对能被评分者分出高下，且评审对这些模型对\
                 排出的顺序都与之相同。\
                 区间跨越阈值，或回答不足 30 个、病例不足 10 个，都算作人工评分太少。",
        }
    }
}
