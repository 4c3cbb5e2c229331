//! Gives the ratings of drawn answers to the same answers in a run, and says which do not count there.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::drawn_answers::{DrawOrigin, DrawnAnswer, GivenRating};
use super::run_answers::RunAnswers;
use super::study::Selection;
use crate::analysis::agreement::{AnswerKey, Ratings, Remark};
use crate::analysis::score::MOST_UNSCORED;
use crate::domain::notice::{Listed, Notice, kinds};
use crate::stats::settle;

const MODELS_LISTED: usize = 8;
/// A sample may miss as many of a model's answers as a complete run may leave unscored.
const LEAST_SHARE_COVERED: f64 = 1.0 - MOST_UNSCORED;

/// The runs whose verdicts are checked.
pub struct CheckedRuns<'a> {
    pub names: Vec<&'a str>,
    pub answers: RunAnswers<'a>,
}

#[derive(Default)]
pub struct Gathered {
    pub remarks: Vec<Remark>,
    /// The models whose rated answers are no random sample of their answers in the checked runs.
    pub unevenly_sampled: Vec<String>,
    pub warnings: Vec<Notice>,
}

/// A drawn answer, with the key that it has in the checked runs.
struct Placed<'a> {
    drawn: &'a DrawnAnswer,
    key: &'a AnswerKey,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Carried,
    OtherRubric,
    OfOtherModels,
    NotInTheRun,
    NotAtRandom,
}

/// Without a run, the answers go by their ids, as those of any file of ratings do.
pub fn gather(drawn: &[DrawnAnswer], runs: Option<&CheckedRuns>, humans: &mut Ratings) -> Gathered {
    let mut placed = Vec::new();
    // One answer can come by two ways, such as its study and a file of that study's ratings.
    let mut answers_by_fate: BTreeMap<(Fate, &str), FxHashSet<_>> = BTreeMap::new();
    let mut titles: FxHashMap<&str, &str> = FxHashMap::default();
    let models: FxHashSet<&str> = runs.iter().flat_map(|runs| &runs.answers.all).map(|own| own.model()).collect();
    for answer in drawn.iter().filter(|answer| !answer.ratings.is_empty()) {
        let key = match runs {
            Some(runs) => answer.position_in(&runs.answers).map(|position| &runs.answers.all[position].key),
            None => Some(&answer.key),
        };
        placed.extend(key.map(|key| Placed { drawn: answer, key }));
        if let Some(fate) = fate_of(answer, key, runs, &models) {
            titles.insert(&answer.origin.run, &answer.origin.run_title);
            answers_by_fate.entry((fate, &answer.origin.run)).or_default().insert((&answer.hash, &answer.key));
        }
    }

    let mut gathered = Gathered { remarks: remarks(&placed), ..Gathered::default() };
    for ((fate, run), answers) in answers_by_fate {
        let their_models: BTreeSet<&str> = answers.iter().filter_map(|(_, key)| key.model.as_deref()).collect();
        let their_models = Listed::first(MODELS_LISTED, their_models);
        gathered.warnings.push(fate.warning(answers.len(), titles[run].to_owned(), their_models).into());
    }
    placed.retain(|placed| counts_as_a_sample(placed.drawn));
    gathered.warnings.extend(add_scores(&placed, humans));
    if let Some(runs) = runs {
        gathered.unevenly_sampled = unevenly_sampled(drawn, &placed, &runs.answers);
    }
    if !gathered.unevenly_sampled.is_empty() {
        let models = Listed::first(MODELS_LISTED, &gathered.unevenly_sampled);
        gathered.warnings.push(GatheringWarning::UnevenSample { models }.into());
    }
    gathered
}

fn counts_as_a_sample(answer: &DrawnAnswer) -> bool {
    answer.selection == Selection::Random && answer.is_rated()
}

/// Nothing has to be said of an answer that was drawn at random by a run's own study. `models` are the runs'.
fn fate_of(
    answer: &DrawnAnswer,
    key: Option<&AnswerKey>,
    runs: Option<&CheckedRuns>,
    models: &FxHashSet<&str>,
) -> Option<Fate> {
    if answer.is_rated() && answer.selection != Selection::Random {
        Some(Fate::NotAtRandom)
    } else if runs.is_some_and(|runs| runs.answers.rubric_hash != answer.rubric_hash) {
        Some(Fate::OtherRubric)
    } else if key.is_none() && answer.key.model.as_deref().is_some_and(|model| !models.contains(model)) {
        Some(Fate::OfOtherModels)
    } else if key.is_none() {
        Some(Fate::NotInTheRun)
    } else if !answer.is_rated() {
        None
    } else if runs.is_some_and(|runs| !runs.names.contains(&answer.origin.run.as_str())) {
        Some(Fate::Carried)
    } else {
        None
    }
}

/// A flag is kept although its rater has rated the answer again in another study.
fn remarks(placed: &[Placed]) -> Vec<Remark> {
    let mut latest: IndexMap<(&str, u32, &str, &AnswerKey), &GivenRating> = IndexMap::new();
    for Placed { drawn, key } in placed {
        for rating in &drawn.ratings {
            let kept = latest.entry((&drawn.origin.run, drawn.origin.study, &rating.rater, key)).or_insert(rating);
            if rating.at >= kept.at {
                *kept = rating;
            }
        }
    }
    let mut remarks = Vec::new();
    for ((.., key), rating) in latest.into_iter().filter(|(_, rating)| rating.has_a_remark()) {
        remarks.push(Remark {
            answer: key.clone(),
            rater: rating.rater.clone(),
            harm: rating.harm,
            wrong_reference: rating.wrong_reference,
            comment: rating.comment.clone(),
        });
    }
    remarks
}

/// Where one person rated an answer twice, the later rating counts.
fn add_scores(placed: &[Placed], humans: &mut Ratings) -> Option<Notice> {
    let mut latest: IndexMap<(&str, &AnswerKey), &GivenRating> = IndexMap::new();
    let mut rated_differently = FxHashSet::default();
    for &Placed { drawn, key } in placed {
        for rating in drawn.ratings.iter().filter(|rating| !rating.scores.is_empty()) {
            let kept = latest.entry((&rating.rater, key)).or_insert(rating);
            if comparable_scores(kept) != comparable_scores(rating) {
                rated_differently.insert((&rating.rater, key));
            }
            if rating.at >= kept.at {
                *kept = rating;
            }
        }
    }
    for ((rater, key), rating) in latest {
        humans.rows.push(StudyRatingPlace::ByRater { rater: rater.to_owned() });
        for given in &rating.scores {
            let answer = humans.answer(AnswerKey { point: given.point, ..key.clone() }, None);
            humans.add(answer, rater, &given.dimension, given.score);
        }
    }
    if rated_differently.is_empty() {
        return None;
    }
    Some(GatheringWarning::RatedTwice { count: rated_differently.len() }.into())
}

/// A spreadsheet may have sorted the rows, and cut the last digits.
fn comparable_scores(rating: &GivenRating) -> BTreeMap<(u32, &str), f64> {
    rating.scores.iter().map(|given| ((given.point, given.dimension.as_str()), settle(given.score))).collect()
}

/// A draw stands for a model's answers in a run if it was made from about as many questions, and if the run still has
/// about all that it drew. Otherwise it stands only for the old cases, or for the answers that stayed the same.
fn unevenly_sampled(drawn: &[DrawnAnswer], placed: &[Placed], answers: &RunAnswers) -> Vec<String> {
    type DrawOfModel<'a> = (&'a DrawOrigin, &'a Option<String>);
    fn draw_of(answer: &DrawnAnswer) -> DrawOfModel<'_> {
        (&answer.origin, &answer.key.model)
    }
    let mut rated: FxHashMap<DrawOfModel, f64> = FxHashMap::default();
    for answer in drawn.iter().filter(|answer| counts_as_a_sample(answer)) {
        *rated.entry(draw_of(answer)).or_default() += 1.0;
    }
    let mut found: FxHashMap<(DrawOfModel, &Option<String>), f64> = FxHashMap::default();
    for Placed { drawn, key } in placed {
        *found.entry((draw_of(drawn), &key.model)).or_default() += 1.0;
    }

    let scored_questions = answers.scored_questions();
    let mut is_covering_by_model: BTreeMap<&str, Vec<bool>> = BTreeMap::new();
    for Placed { drawn, key } in placed {
        let model = key.model.as_deref().unwrap_or_default();
        let Some(&questions) = scored_questions.get(model) else { continue };
        let share_found = found[&(draw_of(drawn), &key.model)] / rated[&draw_of(drawn)];
        let share_in_the_pool = (drawn.pool as f64 / questions as f64).min(1.0);
        is_covering_by_model.entry(model).or_default().push(share_found * share_in_the_pool >= LEAST_SHARE_COVERED);
    }
    let mut models = BTreeSet::new();
    for (model, is_covering) in is_covering_by_model {
        let covering = is_covering.iter().filter(|&&covers| covers).count();
        if (covering as f64) < LEAST_SHARE_COVERED * is_covering.len() as f64 {
            models.insert(model.to_owned());
        }
    }
    models.into_iter().collect()
}

impl Fate {
    fn warning(self, count: usize, run: String, models: Listed) -> GatheringWarning {
        match self {
            Self::Carried => GatheringWarning::CarriedRatings { count, run },
            Self::OtherRubric => GatheringWarning::RatedByOtherRubric { count, run },
            Self::OfOtherModels => GatheringWarning::RatedAnswersOfOtherModels { count, run, models },
            Self::NotInTheRun => GatheringWarning::RatedAnswersAreElsewhere { count, run },
            Self::NotAtRandom => GatheringWarning::NotDrawnAtRandom { count, run },
        }
    }
}

kinds! {
    enum GatheringWarning {
        CarriedRatings { count: usize, run: String } => {
            en: "{count} answers were rated in a study of the run {run}. They are the same here, so their ratings \
                 count.",
            en_if_one: (count, "{count} answer was rated in a study of the run {run}. It is the same here, so its \
                 ratings count."),
            zh: "有 {count} 个回答是在评测 {run} 的评分任务中评的；它们与本次评测中的相同，评分已计入。",
        }
        RatedByOtherRubric { count: usize, run: String } => {
            en: "{count} answers in the studies of {run} were rated by another rubric, so their ratings do not count.",
            en_if_one: (count, "{count} answer in the studies of {run} was rated by another rubric, so its ratings do \
                 not count."),
            zh: "{run} 的评分任务中有 {count} 个回答是按另一份评分标准评的，评分未计入。",
        }
        RatedAnswersOfOtherModels { count: usize, run: String, models: Listed } => {
            en: "The studies of {run} also have ratings of other models ({models}; answers: {count}). Those are not \
                 lost: they count in the runs that have these models, and the study's page checks the judge on all \
                 of its runs together.",
            zh: "{run} 的评分任务还评了其他模型（{models}）的 {count} 个回答。这些评分没有丢失：它们计入含有这些模型的评测；\
                 评分任务的页面上有合并各次评测的核对结果。",
        }
        RatedAnswersAreElsewhere { count: usize, run: String } => {
            en: "{count} answers in the studies of {run} are not among those checked here, so their ratings do not \
                 count. The case, earlier turns, question, reference, answer and any key points must all be the same.",
            en_if_one: (count, "{count} answer in the studies of {run} is not among those checked here, so its \
                 ratings do not count. The case, earlier turns, question, reference, answer and any key points must \
                 all be the same."),
            zh: "{run} 的评分任务中有 {count} 个回答不在这里核对的回答之中，评分未计入。\
                 病例、前几轮对话、问题、参考答案、回答和要点须全部相同，才算同一个回答。",
        }
        NotDrawnAtRandom { count: usize, run: String } => {
            en: "{count} answers in the studies of {run} were not drawn at random, so they count in no agreement and \
                 no corrected score. The report on that run has what their review found.",
            en_if_one: (count, "{count} answer in the studies of {run} was not drawn at random, so it counts in no \
                 agreement and no corrected score. The report on that run has what its review found."),
            zh: "{run} 的评分任务中有 {count} 个回答不是随机抽取的，不计入一致性和校正分数；复核的结果见该评测的报告。",
        }
        RatedTwice { count: usize } => {
            en: "Where a rater scored one answer differently at two times, the later scores count ({count} in all).",
            zh: "有 {count} 处是同一位评分者先后给同一个回答评了不同的分数；以较晚的为准。",
        }
        UnevenSample { models: Listed } => {
            en: "The rated answers of {models} are no random sample of their answers here: they were drawn from fewer \
                 cases, or only the unchanged ones count. So these models get no corrected score, and the agreement \
                 may not hold for their other answers.",
            zh: "{models} 已评的回答不是其在本次评测中全部回答的随机样本：抽样时的病例较少，或只有未变的回答被计入。\
                 因此不给出这些模型的校正分数，一致性结果也未必适用于它们的其余回答。",
        }
    }
}

kinds! {
    /// Where a rating stands, for a message about it.
    enum StudyRatingPlace {
        ByRater { rater: String } => {
            en: "the rating by {rater}",
            zh: "{rater} 的评分",
        }
    }
}
