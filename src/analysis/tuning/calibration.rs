//! Fits the map from a judge's scores to the raters' scale, and measures it on the held-out part.

use serde::Serialize;

use super::split::{Matched, Part, Rating, as_pairs, matched_in};
use crate::analysis::agreement::FEWEST_ANSWERS;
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
    if settle(change_on_unseen_cases(&fit)) >= 0.0 {
        return Err(NoCalibration::DoesNotHelp.into());
    }

    let points = isotonic::fit(&as_pairs(&fit));
    let mean_of = |error: &dyn Fn(&Matched) -> f64| held_out.iter().map(error).sum::<f64>() / held_out.len() as f64;
    let changes = held_out.iter().map(|answer| (answer.case, error_after(&points, answer) - raw_error(answer)));
    Ok(CalibrationCheck {
        raw_error: mean_of(&raw_error),
        calibrated_error: mean_of(&|answer| error_after(&points, answer)),
        change: mean_interval(clustered(changes), scale.of_differences(), seed),
        points,
    })
}

/// The sum of the changes in the errors, where each fold of cases is mapped by the line of the others.
fn change_on_unseen_cases(answers: &[Matched]) -> f64 {
    let cases = Cases::new(answers.iter().map(|answer| answer.case));
    let mut change = 0.0;
    for fold in 0..FOLDS {
        let mut seen = Vec::new();
        let mut unseen = Vec::new();
        for (answer, case) in answers.iter().zip(&cases.of_row) {
            if case % FOLDS == fold { unseen.push(answer) } else { seen.push(answer) }
        }
        let points = isotonic::fit(&as_pairs(seen));
        change += unseen.into_iter().map(|answer| error_after(&points, answer) - raw_error(answer)).sum::<f64>();
    }
    change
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
        DoesNotHelp => {
            en: "The profile has no calibration: within the fit part, it brought the scores no nearer to the raters'.",
            zh: "评审方案不含分数校准：在挑选部分中，校准没有让分数更接近人工评分。",
        }
    }
}
