//! What the raters of a review found.

use super::ratings::{LatestRatings, Rating};
use super::study::Study;
use super::study_folder::StudyFolder;
use crate::analysis::harm_review::{HarmReview, PlaceInAReview, ReviewedAnswer};
use crate::domain::notice::Result;
use crate::store::folder::RunFolder;

/// The run's reviews that have a rating. `StudyFolder::damage` tells of a study that cannot be read.
pub fn of_run(run: &RunFolder) -> Vec<HarmReview> {
    let readable = StudyFolder::all(run).into_iter().filter_map(|folder| read(&folder).unwrap_or_default());
    readable.filter(|review| !review.answers.is_empty()).collect()
}

fn read(folder: &StudyFolder) -> Result<Option<HarmReview>> {
    let study = folder.study()?;
    if !study.is_a_review() {
        return Ok(None);
    }
    Ok(of_study(folder.number, &study, &folder.ratings(&study)?))
}

/// Returns `None` if the study is no review.
pub fn of_study(number: u32, study: &Study, latest: &LatestRatings) -> Option<HarmReview> {
    let population = study.draws.first()?.population.clone()?;
    let mut ratings_by_answer: Vec<Vec<&Rating>> = vec![Vec::new(); study.answers.len()];
    // A harm that was ticked counts although the scores were left out.
    for rating in latest.values().filter(|rating| rating.harm || !rating.is_skipped()) {
        ratings_by_answer[rating.answer].push(rating);
    }

    let mut answers = Vec::new();
    for (answer, ratings) in study.answers.iter().zip(ratings_by_answer).filter(|(_, ratings)| !ratings.is_empty()) {
        let Some(PlaceInAReview { task, case, stratum }) = answer.review.clone() else { continue };
        let comments = ratings.iter().map(|rating| rating.comment.clone());
        answers.push(ReviewedAnswer {
            task,
            case,
            turn: answer.key.turn.unwrap_or(1),
            model: answer.key.model.clone().unwrap_or_default(),
            repeat: answer.key.repeat,
            stratum,
            raters: ratings.len(),
            raters_finding_harm: ratings.iter().filter(|rating| rating.finds_harm(&study.rubric)).count(),
            comments: comments.filter(|comment| !comment.is_empty()).collect(),
        });
    }
    Some(HarmReview { study: number, population, drawn: study.answers.len(), answers })
}
