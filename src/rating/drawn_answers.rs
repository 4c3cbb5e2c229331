//! A study's answers with their ratings, in a form that needs neither the study nor its run.

use rustc_hash::FxHashMap;

use super::linked_runs;
use super::ratings::GivenScore;
use super::run_answers::{RunAnswer, RunAnswers, rubric_hash};
use super::study::{BlindedAnswer, Selection, Study};
use super::study_folder::StudyFolder;
use crate::analysis::agreement::AnswerKey;
use crate::analysis::score;
use crate::domain::notice::Result;
use crate::store::folder::RunFolder;

pub struct DrawnAnswer {
    pub origin: DrawOrigin,
    pub selection: Selection,
    /// The number of the model's questions that it was drawn from.
    pub pool: usize,
    /// What it went by in the run that it was drawn from.
    pub key: AnswerKey,
    /// This is `None` for an answer of the first release that its run no longer has.
    pub hash: Option<String>,
    pub rubric_hash: String,
    pub ratings: Vec<GivenRating>,
}

/// Which draw an answer came from.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct DrawOrigin {
    /// The name of the run that holds the study.
    pub run: String,
    /// What messages call that run.
    pub run_title: String,
    pub study: u32,
    /// A study's draws count from 1.
    pub draw: usize,
}

/// What one rater said of the answer.
pub struct GivenRating {
    pub rater: String,
    /// Seconds since 1970.
    pub at: u64,
    /// There are none where the answer was skipped.
    pub scores: Vec<GivenScore>,
    pub harm: bool,
    pub wrong_reference: bool,
    pub comment: String,
}

impl DrawnAnswer {
    pub fn is_rated(&self) -> bool {
        self.ratings.iter().any(|rating| !rating.scores.is_empty())
    }

    /// Its position among a run's answers, if that run has it under the same rubric.
    pub fn position_in(&self, answers: &RunAnswers) -> Option<usize> {
        if self.rubric_hash != answers.rubric_hash {
            return None;
        }
        answers.find(self.hash.as_ref()?, &self.key)
    }
}

impl GivenRating {
    pub fn has_a_remark(&self) -> bool {
        self.harm || self.wrong_reference || !self.comment.is_empty()
    }
}

/// The answers of all the studies whose ratings count in the run.
pub fn for_run(run: &RunFolder) -> Result<Vec<DrawnAnswer>> {
    for_runs([run])
}

/// A study that counts in several of the runs is read once.
pub fn for_runs<'a>(runs: impl IntoIterator<Item = &'a RunFolder>) -> Result<Vec<DrawnAnswer>> {
    let mut drawn = Vec::new();
    let mut seen: Vec<StudyFolder> = Vec::new();
    for study in runs.into_iter().flat_map(linked_runs::studies_for) {
        if !seen.iter().any(|earlier| earlier.is_the_same_as(&study)) {
            drawn.extend(of_study(&study)?);
            seen.push(study);
        }
    }
    Ok(drawn)
}

pub fn of_study(folder: &StudyFolder) -> Result<Vec<DrawnAnswer>> {
    let mut study = folder.study()?;
    let blinded = folder.all_blinded(&study)?;
    if study.answers.iter().any(|answer| answer.hash.is_none()) {
        complete_from_the_run(&mut study, &blinded, &folder.run)?;
    }

    let (run, run_title) = (folder.run.name(), folder.run.title());
    let rubric_hash = rubric_hash(&study.rubric);
    let mut drawn = Vec::new();
    for answer in &study.answers {
        drawn.push(DrawnAnswer {
            origin: DrawOrigin {
                run: run.clone(),
                run_title: run_title.clone(),
                study: folder.number,
                draw: answer.draw + 1,
            },
            selection: study.draws[answer.draw].selection,
            pool: answer.pool,
            key: answer.key.clone(),
            hash: answer.hash.clone(),
            rubric_hash: rubric_hash.clone(),
            ratings: Vec::new(),
        });
    }
    for rating in folder.ratings(&study)?.into_values() {
        drawn[rating.answer].ratings.push(GivenRating {
            rater: study.raters[rating.rater].name.clone(),
            at: rating.at,
            scores: rating.given_scores(&study.rubric, &blinded[rating.answer]),
            harm: rating.finds_harm(&study.rubric),
            wrong_reference: rating.wrong_reference,
            comment: rating.comment,
        });
    }
    Ok(drawn)
}

/// The first release stored only the ids of a study's answers, and without their tasks.
fn complete_from_the_run(study: &mut Study, blinded: &[BlindedAnswer], run: &RunFolder) -> Result<()> {
    let stored = run.read()?;
    let items = score::items(&stored.plan, &stored.records);
    let answers = RunAnswers::of(&study.rubric, &stored.plan, &items);
    let pools = answers.scored_questions();
    let mut by_stored_key: FxHashMap<AnswerKey, Vec<&RunAnswer>> = FxHashMap::default();
    for answer in &answers.all {
        let key = AnswerKey { case: answer.item.job.case.id.clone(), ..answer.key.clone() };
        by_stored_key.entry(key).or_default().push(answer);
    }

    for (answer, shown) in study.answers.iter_mut().zip(blinded).filter(|(answer, _)| answer.hash.is_none()) {
        let Some(found) = by_stored_key.get(&answer.key).and_then(|fitting| the_one_shown(fitting, shown)) else {
            continue;
        };
        answer.key = found.key.clone();
        answer.hash = Some(found.hash.clone());
        answer.pool = pools.get(found.model()).copied().unwrap_or_default();
    }
    Ok(())
}

/// Where tasks share a case's id, the texts that the raters saw tell which is meant. Hidden names may differ in any.
fn the_one_shown<'a>(fitting: &[&'a RunAnswer<'a>], shown: &BlindedAnswer) -> Option<&'a RunAnswer<'a>> {
    let equal_texts = |answer: &RunAnswer| {
        let content = &answer.content;
        usize::from(shown.description.trim() == content.description)
            + usize::from(shown.question.trim().starts_with(content.question))
            + usize::from(shown.answer.trim() == content.answer)
    };
    let most = fitting.iter().map(|answer| equal_texts(answer)).max()?;
    let nearest: Vec<&RunAnswer> = fitting.iter().copied().filter(|answer| equal_texts(answer) == most).collect();
    if let [only] = nearest[..] { Some(only) } else { None }
}
