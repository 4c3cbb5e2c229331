//! Checks ratings and joins the humans' to the judges', accounting for every one that is left out.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::answer_key::AnswerKey;
use super::claims::{FINDING, FINDING_SCALE};
use super::intake::{Intake, LeftOut, OffScale};
use super::joined::{DimensionScores, JoinedAnswer, JoinedRatings, RaterScore};
use super::key_matching::matching_keys;
use super::ratings::{Ratings, RawRating, UNNAMED};
use super::scale_checks::{ScaleCheck, SideScores};
use super::scales::Scales;
use crate::domain::notice::{Listed, Notice, Refusal, Result, Suggestion, ensure, kinds};
use crate::domain::rubric::FINEST_STEP;
use crate::grading::metric::{rouge_l, tokens};
use crate::stats::Scale;
use crate::stats::bootstrap::Cases;
use crate::text::names::loose;

const DIMENSIONS_LISTED: usize = 8;

pub struct RatingSources<'a> {
    pub humans: &'a Ratings,
    pub judges: &'a Ratings,
    pub scales: &'a Scales,
    pub off_scale: OffScale,
}

/// Each dimension's name by its loose spelling, in the order in which they first occur.
type DimensionNames = IndexMap<String, String>;

pub fn join(sources: &RatingSources) -> Result<(JoinedRatings, Intake)> {
    let RatingSources { humans, judges, scales, off_scale } = *sources;
    ensure!(!humans.scores.is_empty(), JoinRefusal::NoHumanScores);
    ensure!(!judges.scores.is_empty(), JoinRefusal::NoJudgeScores);

    let rated_keys = matching_keys(humans, judges)?;
    let mut keys: Vec<&AnswerKey> = judges.answers.keys().chain(rated_keys.iter().copied()).collect();
    keys.sort_unstable();
    keys.dedup();

    let mut names = DimensionNames::new();
    let unnamed_as = meaning_of_unnamed(humans, judges, scales);
    let name_of = |spelled: &str| match &unnamed_as {
        Some(name) if spelled == UNNAMED => name.clone(),
        _ => scales.name_of(spelled),
    };
    let judged = Renumbered::new(judges, judges.answers.keys(), &keys, &name_of, &mut names);
    let rated = Renumbered::new(humans, rated_keys.into_iter(), &keys, &name_of, &mut names);
    check_given_scales(scales, &names)?;

    let unused_columns: IndexSet<&String> = humans.unused_columns.iter().chain(&judges.unused_columns).collect();
    let mut intake = Intake {
        human: humans.scores.len(),
        blank_human: humans.blank_cells,
        blank_judge: judges.blank_cells,
        blank_by_rater: humans.blanks_by_rater.clone(),
        raters_without_scores: humans
            .blanks_by_rater
            .keys()
            .filter(|name| !humans.raters.contains(*name))
            .cloned()
            .collect(),
        off_scale_handling: off_scale,
        unused_columns: unused_columns.into_iter().cloned().collect(),
        unnamed_as,
        ..Intake::default()
    };
    let joiner = Joiner { judged, rated, keys, scales };
    let mut dimensions = Vec::new();
    for (position, name) in names.values().enumerate() {
        if let Some(scores) = joiner.join_dimension(position, name, &mut intake)? {
            dimensions.push(scores);
        }
    }
    ensure!(intake.matched > 0, joiner.why_nothing_matches(&intake));

    let answers = joined_answers(&joiner.keys, sources);
    let mut joined =
        JoinedRatings { answers, raters: joiner.rated.rater_names, judges: joiner.judged.rater_names, dimensions };
    intake.unchecked_judges = joined.judges_without_a_match();
    joined.add_overall();
    Ok((joined, intake))
}

/// Scores without a dimension are on the other side's dimension, if that has only one.
fn meaning_of_unnamed(humans: &Ratings, judges: &Ratings, scales: &Scales) -> Option<String> {
    for (side, other) in [(humans, judges), (judges, humans)] {
        let names: IndexSet<String> = other.dimensions.iter().map(|spelled| scales.name_of(spelled)).collect();
        let has_only_unnamed = side.dimensions.iter().all(|spelled| spelled == UNNAMED);
        if has_only_unnamed && names.len() == 1 && names[0] != UNNAMED {
            return names.into_iter().next();
        }
    }
    None
}

fn check_given_scales(scales: &Scales, names: &DimensionNames) -> Result<()> {
    for (dimension, _) in &scales.given {
        let Some(name) = dimension else { continue };
        ensure!(
            names.contains_key(&*loose(&scales.name_of(name))),
            JoinRefusal::ScaleOfUnratedDimension {
                name: name.clone(),
                suggestion: Suggestion::new(name, names.values().map(String::as_str)),
            }
        );
    }
    Ok(())
}

fn joined_answers(keys: &[&AnswerKey], sources: &RatingSources) -> Vec<JoinedAnswer> {
    let cases = Cases::new(keys.iter().map(|key| &key.case));
    let mut answers = Vec::with_capacity(keys.len());
    for (&key, case) in keys.iter().zip(cases.of_row) {
        let mut answer = JoinedAnswer { key: key.clone(), case, length: None, rouge_l: None };
        let text = [sources.judges, sources.humans].into_iter().find_map(|ratings| ratings.answers.get(key)?.as_ref());
        if let Some(text) = text {
            answer.length = Some(text.answer.chars().count() as f64);
            if let Some(reference) = &text.reference {
                answer.rouge_l = Some(rouge_l(&tokens::characters(reference), &tokens::characters(&text.answer)));
            }
        }
        answers.push(answer);
    }
    answers
}

struct Joiner<'a> {
    judged: Renumbered<'a>,
    rated: Renumbered<'a>,
    /// The answers of both sides, sorted.
    keys: Vec<&'a AnswerKey>,
    scales: &'a Scales,
}

impl Joiner<'_> {
    /// Returns `None` if no human rating on the dimension matches a judge's score.
    fn join_dimension(&self, position: usize, name: &str, intake: &mut Intake) -> Result<Option<DimensionScores>> {
        let Self { judged, rated, keys, scales } = self;
        let is_of_claims = name == FINDING && !judged.ratings.claim_numbers.is_empty();
        let declared_scale = if is_of_claims { Some(FINDING_SCALE) } else { scales.scale_of(name) };
        let scale_check = ScaleCheck {
            dimension: name,
            declared: declared_scale,
            of_the_run: judged.scale_of_the_run(position),
            off_scale: intake.off_scale_handling,
        };
        scale_check.check(&judged.on_dimension(position), &rated.on_dimension(position))?;
        let by_judges = judged.checked_ratings(position, name, declared_scale, intake)?;
        let by_humans = rated.checked_ratings(position, name, declared_scale, intake)?;

        let in_rubric = scales.dimension(name);
        let step = in_rubric.map_or(1.0, |dimension| dimension.step);
        let all_scores = by_judges.iter().chain(&by_humans).map(|rating| rating.score);
        let mut scores = DimensionScores {
            name: name.to_owned(),
            scale: spanning_scale(declared_scale, all_scores),
            step: if step > FINEST_STEP { Some(step) } else { None },
            weight: in_rubric.map_or(1.0, |dimension| dimension.weight),
            humans: vec![Vec::new(); keys.len()],
            judges: vec![vec![None; keys.len()]; judged.rater_names.len()],
        };
        for rating in &by_judges {
            let judge = judged.raters[rating.rater];
            let answer = judged.answers[rating.answer];
            scores.judges[judge][answer] = Some(rating.score);
        }

        let mut matched = 0;
        for rating in &by_humans {
            let answer = rated.answers[rating.answer];
            scores.humans[answer].push(RaterScore { rater: rated.raters[rating.rater], score: rating.score });
            if scores.judges.iter().any(|by_answer| by_answer[answer].is_some()) {
                matched += 1;
                continue;
            }
            let why = if by_judges.is_empty() {
                LeftOutReason::DimensionNotJudged
            } else if judged.ratings.answers.contains_key(keys[answer]) {
                LeftOutReason::AnswerNotScored
            } else if is_of_claims {
                LeftOutReason::UnknownClaim
            } else {
                LeftOutReason::UnknownAnswer
            };
            intake.unmatched.push(rated.left_out(rating, name, why));
        }
        if matched == 0 {
            if !by_judges.is_empty() {
                intake.unrated_dimensions.push(name.to_owned());
            }
            return Ok(None);
        }

        intake.matched += matched;
        if declared_scale.is_none() {
            intake.assumed_scales.insert(name.to_owned(), scores.scale);
        }
        for of_answer in &mut scores.humans {
            of_answer.sort_unstable_by_key(|given| given.rater);
        }
        Ok(Some(scores))
    }

    fn why_nothing_matches(&self, intake: &Intake) -> JoinRefusal {
        if let Some(first) = intake.off_scale.first()
            && intake.unmatched.is_empty()
        {
            return JoinRefusal::AllScoresOffScale { row: first.row.clone(), why: first.why.clone() };
        }
        let first_answer = |ratings: &Ratings| ratings.answers.keys().next().cloned().unwrap_or_default();
        let dimensions = |ratings: &Ratings| Listed::first(DIMENSIONS_LISTED, &ratings.dimensions);
        JoinRefusal::NamesDoNotMatch {
            rated: first_answer(self.rated.ratings),
            rated_dimensions: dimensions(self.rated.ratings),
            judged: first_answer(self.judged.ratings),
            judged_dimensions: dimensions(self.judged.ratings),
        }
    }
}

/// The declared scale, widened to any scores that are kept although they are off it.
fn spanning_scale(declared: Option<Scale>, scores: impl Iterator<Item = f64>) -> Scale {
    let Scale { mut min, mut max } = declared.unwrap_or(Scale { min: f64::MAX, max: f64::MIN });
    for score in scores {
        min = min.min(score.floor());
        max = max.max(score.ceil());
    }
    Scale { min, max: if max > min { max } else { min + 1.0 } }
}

/// One side's ratings, with the position that each of its answers, raters and dimensions has once they are joined.
struct Renumbered<'a> {
    ratings: &'a Ratings,
    answers: Vec<usize>,
    raters: Vec<usize>,
    dimensions: Vec<usize>,
    /// The raters' names, sorted.
    rater_names: Vec<String>,
}

impl<'a> Renumbered<'a> {
    /// Adds the side's new dimensions to `dimension_names`.
    fn new(
        ratings: &'a Ratings,
        own_keys: impl Iterator<Item = &'a AnswerKey>,
        all_keys: &[&AnswerKey],
        name_of: &dyn Fn(&str) -> String,
        dimension_names: &mut DimensionNames,
    ) -> Self {
        let answers = own_keys.map(|key| all_keys.partition_point(|other| *other < key)).collect();

        let mut rater_names: Vec<String> = ratings.raters.iter().cloned().collect();
        rater_names.sort_unstable();
        let raters = ratings.raters.iter().map(|name| rater_names.partition_point(|other| other < name)).collect();

        let mut dimensions = Vec::new();
        for spelled in &ratings.dimensions {
            let name = name_of(spelled);
            let entry = dimension_names.entry(loose(&name).into_owned());
            dimensions.push(entry.index());
            entry.or_insert(name);
        }
        Self { ratings, answers, raters, dimensions, rater_names }
    }

    fn on_dimension(&self, dimension: usize) -> SideScores<'a> {
        let scores = self.ratings.scores.iter().filter(|rating| self.dimensions[rating.dimension] == dimension);
        let all_stated = self.ratings.stated_scales.values().map(|(stated, rating)| (stated, rating));
        let stated = all_stated.filter(|(_, rating)| self.dimensions[rating.dimension] == dimension).collect();
        SideScores { ratings: self.ratings, scores: scores.collect(), stated }
    }

    fn scale_of_the_run(&self, dimension: usize) -> Option<Scale> {
        let spellings = self.ratings.dimensions.iter().zip(&self.dimensions);
        let mut own = spellings.filter(|&(_, &position)| position == dimension);
        own.find_map(|(spelled, _)| self.ratings.scales_of_the_run.get(spelled).copied())
    }

    /// The ratings on one dimension, each once, less those that are dropped for being off the scale.
    fn checked_ratings(
        &self,
        dimension: usize,
        name: &str,
        scale: Option<Scale>,
        intake: &mut Intake,
    ) -> Result<Vec<RawRating>> {
        let mut by_answer_and_rater: FxHashMap<(usize, usize), &RawRating> = FxHashMap::default();
        let mut kept = Vec::new();
        for rating in self.on_dimension(dimension).scores {
            if let Some(earlier) = by_answer_and_rater.insert((self.answers[rating.answer], rating.rater), rating) {
                if earlier.score != rating.score {
                    return Err(self.conflict(earlier, rating, name));
                }
                intake.repeated += 1;
                continue;
            }
            if let Some(scale) = scale
                && !scale.contains(rating.score)
            {
                let Scale { min, max } = scale;
                let why = LeftOutReason::OffTheScale { dimension: name.to_owned(), score: rating.score, min, max };
                if intake.off_scale_handling == OffScale::Refuse {
                    let refusal = Refusal::new(JoinRefusal::ScoreOffScale { why });
                    return Err(refusal.context(self.ratings.place_of(rating)));
                }
                intake.off_scale.push(self.left_out(rating, name, why));
                if intake.off_scale_handling == OffScale::Drop {
                    continue;
                }
            }
            kept.push(*rating);
        }
        Ok(kept)
    }

    fn conflict(&self, earlier: &RawRating, rating: &RawRating, dimension: &str) -> Refusal {
        let conflict = JoinRefusal::ConflictingScores {
            rater: self.ratings.raters[rating.rater].clone(),
            dimension: dimension.to_owned(),
            score: rating.score,
            answer: self.ratings.key_of(rating).clone(),
            earlier_score: earlier.score,
            earlier_row: self.ratings.place_of(earlier),
        };
        let refusal = match self.ratings.advice_on_conflicts.get(&self.ratings.raters[rating.rater]) {
            Some(advice) => Refusal::new(JoinRefusal::WithAdvice { fault: conflict.into(), advice: advice.clone() }),
            None => Refusal::new(conflict),
        };
        refusal.context(self.ratings.place_of(rating))
    }

    fn left_out(&self, rating: &RawRating, dimension: &str, why: LeftOutReason) -> LeftOut {
        LeftOut {
            row: self.ratings.place_of(rating),
            answer: self.ratings.key_of(rating).clone(),
            dimension: dimension.to_owned(),
            score: rating.score,
            why: why.into(),
        }
    }
}

kinds! {
    enum LeftOutReason {
        DimensionNotJudged => {
            en: "no judge scored this dimension",
            zh: "没有评审给这个维度评分",
        }
        AnswerNotScored => {
            en: "no judge has a score for it",
            zh: "没有评审给它评出分数",
        }
        UnknownAnswer => {
            en: "the judges have no such answer",
            zh: "评审的结果中没有这个回答",
        }
        UnknownClaim => {
            en: "the judges have no such answer, or no claim of it with this text or number",
            zh: "评审的结果中没有这个回答，或该回答没有文字或编号相同的陈述",
        }
        OffTheScale { dimension: String, score: f64, min: f64, max: f64 } => {
            en: "{dimension} is {score}, off the scale {min}-{max}",
            zh: "{dimension} 为 {score}，超出量程 {min}-{max}",
        }
    }
}

kinds! {
    enum JoinRefusal {
        NoHumanScores => {
            en: "the human ratings hold no score; they need `dimension` and `score`, or a column per dimension",
            zh: "人工评分中没有任何分数；需要有 `dimension` 和 `score` 两列，或每个维度各一列",
        }
        NoJudgeScores => {
            en: "the judges have no score to compare with",
            zh: "评审没有可供比较的分数",
        }
        ScaleOfUnratedDimension { name: String, suggestion: Suggestion } => {
            en: "--scale names `{name}`, which nobody rated; {suggestion}",
            zh: "--scale 指定了 `{name}`，但没有人评过这个维度；{suggestion}",
        }
        ConflictingScores {
            rater: String,
            dimension: String,
            score: f64,
            answer: AnswerKey,
            earlier_score: f64,
            earlier_row: Notice,
        } => {
            en: "{rater} gives {dimension} {score} for {answer}, but {earlier_score} at {earlier_row}; keep one",
            zh: "{rater} 给“{answer}”的 {dimension} 评了 {score} 分，但在另一处（{earlier_row}）评了 \
                 {earlier_score} 分；请只保留一个",
        }
        WithAdvice { fault: Notice, advice: Notice } => {
            en: "{fault}. But {advice}",
            zh: "{fault}。不过，{advice}",
        }
        ScoreOffScale { why: LeftOutReason } => {
            en: "{why}; correct it, or use --off-scale drop",
            zh: "{why}；请改正，或使用 --off-scale drop",
        }
        AllScoresOffScale { row: Notice, why: Notice } => {
            en: "no human rating matches a judge's score. The scores are off the scale, as in {row}: {why}; write \
                 both sides' scores on one scale",
            zh: "没有一条人工评分能与评审的分数对应。分数超出了量程，例如 {row}：{why}；请让双方按同一量程评分",
        }
        NamesDoNotMatch {
            rated: AnswerKey,
            rated_dimensions: Listed,
            judged: AnswerKey,
            judged_dimensions: Listed,
        } => {
            en: "no human rating matches a judge's score. The humans' begin with {rated} on {rated_dimensions}, and \
                 the judges' with {judged} on {judged_dimensions}; make the ids and names agree, or name \
                 the columns as in --column human.case=SOURCE and --column human.DIMENSION=SOURCE",
            zh: "没有一条人工评分能与评审的分数对应。人工评分的第一条是“{rated}”（维度：{rated_dimensions}），\
                 评审的第一条是“{judged}”（维度：{judged_dimensions}）；请使双方的 id 和名称一致，\
                 或参照 --column human.case=SOURCE 和 --column human.DIMENSION=SOURCE 指明各列",
        }
    }
}
