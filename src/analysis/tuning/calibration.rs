//! Fits the map from a judge's scores to the raters' scale, and measures it on the held-out part.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::split::{Matched, Part, Rating, as_pairs, matched_in};
use crate::analysis::agreement::{AnswerKey, CalibratedJudge, FEWEST_ANSWERS, Rated};
use crate::analysis::score::Item;
use crate::domain::manifest::Judging;
use crate::domain::notice::{Notice, kinds};
use crate::stats::bootstrap::Cases;
use crate::stats::{Estimate, Scale, clustered, isotonic, mean_interval, settle};

const FOLDS: usize = 5;

#[derive(Debug, Serialize)]
pub struct CalibrationCheck {
    pub points: Vec<[f64; 2]>,
    /// These are mean absolute errors against the raters' mean, on the held-out part.
    pub raw_error: f64,
    pub calibrated_error: f64,
    /// The second minus the first.
    pub change: Estimate,
    /// The error of giving every answer the raters' mean of the fit part, which takes no judge.
    pub constant_error: f64,
}

/// Returns why there is none, if there is none. Only the fit part has a say in that, so the check is a fair one.
pub fn calibrate(
    ratings: &[Rating],
    scores: &[Option<f64>],
    scale: Scale,
    seed: u64,
) -> Result<CalibrationCheck, Notice> {
    let fit = matched_in(Part::Fit, ratings, scores);
    let held_out = matched_in(Part::HeldOut, ratings, scores);
    if fit.len() < FEWEST_ANSWERS || held_out.is_empty() {
        return Err(NoCalibration::TooFewAnswers { answers: fit.len(), needed: FEWEST_ANSWERS }.into());
    }
    let errors = errors_on_unseen_cases(&fit);
    if settle(errors.calibrated - errors.raw) >= 0.0 {
        return Err(NoCalibration::DoesNotHelp.into());
    }
    let points = isotonic::fit(&as_pairs(&fit));
    let is_flat = points.iter().all(|[_, y]| *y == points[0][1]);
    if is_flat || settle(errors.calibrated - errors.constant) >= 0.0 {
        return Err(NoCalibration::NoBetterThanAConstant.into());
    }

    let constant = mean_rating(&fit);
    let mean_of = |error: &dyn Fn(&Matched) -> f64| held_out.iter().map(error).sum::<f64>() / held_out.len() as f64;
    let changes = held_out.iter().map(|answer| (answer.case, error_after(&points, answer) - raw_error(answer)));
    Ok(CalibrationCheck {
        raw_error: mean_of(&raw_error),
        calibrated_error: mean_of(&|answer| error_after(&points, answer)),
        change: mean_interval(clustered(changes), scale.of_differences(), seed),
        constant_error: mean_of(&|answer| (constant - answer.human).abs()),
        points,
    })
}

/// What the calibration of a run's profile does on the rated answers. Returns `None` if it has none, or if no answer
/// has ratings in its dimensions.
pub fn calibrated_judge(judging: &Judging, items: &[Item], rated: &[Rated]) -> Option<CalibratedJudge> {
    let dimensions = &judging.calibration()?.dimensions;
    let rubric = &judging.rubric;
    let by_answer: FxHashMap<&AnswerKey, &Rated> = rated.iter().map(|rated| (&rated.answer, rated)).collect();
    let mut sums = Errors::default();
    let mut count = 0.0;
    for (item, key) in items.iter().zip(AnswerKey::of_all(items)) {
        let (Some(scores), Some(rated)) = (&item.scores, by_answer.get(&key)) else { continue };
        // A dimension without a rating spoils the mean only if it is one of the calibration's.
        let rating_in = |name: &String| rated.human.get(name).copied().unwrap_or(f64::NAN);
        let ratings: Vec<f64> = rubric.dimensions.iter().map(|dimension| rating_in(&dimension.name)).collect();
        let human = rubric.mean_over(dimensions, &ratings)?;
        if human.is_finite() {
            sums.raw += (rubric.mean_over(dimensions, scores)? - human).abs();
            sums.calibrated += (item.calibrated(judging)? - human).abs();
            count += 1.0;
        }
    }
    if count == 0.0 {
        return None;
    }
    let judge = judging.judges.join("+");
    Some(CalibratedJudge { judge, raw_error: sums.raw / count, calibrated_error: sums.calibrated / count })
}

/// Sums of distances from the raters' scores.
#[derive(Default)]
struct Errors {
    raw: f64,
    calibrated: f64,
    constant: f64,
}

/// Each fold of cases is mapped by the line, and by the mean rating, of the others.
fn errors_on_unseen_cases(answers: &[Matched]) -> Errors {
    let cases = Cases::new(answers.iter().map(|answer| answer.case));
    let mut errors = Errors::default();
    for fold in 0..FOLDS {
        let mut seen = Vec::new();
        let mut unseen = Vec::new();
        for (&answer, case) in answers.iter().zip(&cases.of_row) {
            if case % FOLDS == fold { unseen.push(answer) } else { seen.push(answer) }
        }
        let points = isotonic::fit(&as_pairs(&seen));
        let constant = mean_rating(&seen);
        for answer in &unseen {
            errors.raw += raw_error(answer);
            errors.calibrated += error_after(&points, answer);
            errors.constant += (constant - answer.human).abs();
        }
    }
    errors
}

fn mean_rating(answers: &[Matched]) -> f64 {
    answers.iter().map(|answer| answer.human).sum::<f64>() / answers.len() as f64
}

fn raw_error(answer: &Matched) -> f64 {
    (answer.judge - answer.human).abs()
}

fn error_after(points: &[[f64; 2]], answer: &Matched) -> f64 {
    (isotonic::value_at(points, answer.judge).unwrap_or(answer.judge) - answer.human).abs()
}

kinds! {
    enum NoCalibration {
        TooFewAnswers { answers: usize, needed: usize } => {
            en: "The profile has no calibration: that needs {needed} scored answers in the fit part, which has \
                 {answers}.",
            zh: "评审方案不含分数校准：校准需要挑选部分中有 {needed} 个已评分的回答，现有 {answers} 个。",
        }
        NoBetterThanAConstant => {
            en: "The profile has no calibration: on the fit part, calibrated scores came no nearer to the raters' than \
                 simply giving every answer the raters' mean. Only a better judge can mend that.",
            zh: "评审方案不含分数校准：在挑选部分中，校准后的分数并不比所有回答一律给人工评分的平均分更准。这需要换用更好的评审。",
        }
        DoesNotHelp => {
            en: "The profile has no calibration: within the fit part, it brought the scores no nearer to the raters'.",
            zh: "评审方案不含分数校准：在挑选部分中，校准没有让分数更接近人工评分。",
        }
    }
}
