//! What an organiser does: starts a study, follows it, and hands out its workbooks.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;
use serde::Serialize;
use utoipa::ToSchema;

use super::drafts::Drafts;
use super::masking::MaskedNames;
use super::ratings::AnswerState;
use super::run_answers::RunAnswers;
use super::sampling::{self, DesignRefusal, Pick, SampleWarning, Sampler};
use super::sheet::{self, Export};
use super::study::{Assignment, BlindedAnswer, Design, FORMAT, Rater, Selection, Study};
use super::study_folder::StudyFolder;
use super::{drawn_answers, rater_names, review_sample, reviews, shares};
use crate::analysis::harm_review::ReviewFigures;
use crate::analysis::score::Scored;
use crate::domain::case::language_of;
use crate::domain::notice::{Notice, Result, ensure};
use crate::domain::rubric::Rubric;
use crate::output::strings::Strings;
use crate::settings::assets::Assets;
use crate::store::clock::now;
use crate::store::folder::RunFolder;
use crate::text::file_name::safe_for_a_file;

#[derive(Serialize, ToSchema)]
pub struct StudyProgress {
    pub number: u32,
    #[schema(value_type = String, pattern = "^(random|flagged|lowest)$")]
    pub select: Selection,
    pub answers: usize,
    /// The flags that were confirmed and the harms that were missed; null for a random sample.
    #[schema(value_type = Option<Object>)]
    pub review: Option<ReviewFigures>,
    pub raters: Vec<RaterProgress>,
    /// The lines of the study's `ratings.jsonl` that cannot be read, and do not count.
    pub damaged_lines: Vec<usize>,
    /// An archived study's links do not open. Its ratings still count.
    pub archived: bool,
    pub masked: MaskedNames,
}

#[derive(Serialize, ToSchema)]
pub struct RaterProgress {
    /// From 1.
    pub number: usize,
    pub name: String,
    /// The path of their private page; null while it is revoked.
    pub link: Option<String>,
    /// The answers that have all their scores.
    pub rated: usize,
    pub skipped: usize,
    pub total: usize,
}

/// A study that is not stored yet.
pub struct DrawnStudy {
    pub study: Study,
    pub blinded: Vec<BlindedAnswer>,
    pub warnings: Vec<Notice>,
}

impl RaterProgress {
    /// The number keeps two names apart that are the same once they are safe for a file.
    pub fn workbook_name(&self) -> String {
        format!("{}-{}.xlsx", self.number, safe_for_a_file(&self.name))
    }
}

/// A refusal blames a setting unless the run itself cannot be rated.
pub fn draw(folder: &RunFolder, run: &Scored, design: &Design) -> Result<DrawnStudy> {
    let rubric = sampling::rubric_to_rate_by(run)?;
    let names = rater_names::checked(&design.raters, &shares::names_of_all_raters(folder))?;
    sampling::check_size_and_overlap(design.size, design.overlap)?;
    if let Some(mut sample) = review_sample::of(run, rubric, design)? {
        let candidates = sample.candidates();
        let mut study = without_answers(run, &sample.rubric, design, raters(&names, &candidates, design)?);
        let mut warnings = sampling::warnings(run, design.size, candidates.len());
        warnings.append(&mut sample.warnings);
        let blinded = sample.add_to(&mut study, run, design);
        return Ok(DrawnStudy { study, blinded, warnings });
    }

    let answers = RunAnswers::of(rubric, run.plan, &run.items);
    let picks = Sampler::fresh(&answers, design.seed).take(design.size);
    let mut study = without_answers(run, rubric, design, raters(&names, &sampling::candidates(&picks), design)?);
    let draw = sampling::random_draw(run, None);
    let blinded = sampling::add_draw(&mut study, run, &picks, draw, &design.configured_names);
    let mut warnings = sampling::warnings(run, design.size, picks.len());
    warnings.extend(warning_if_rated_before(folder, &answers, &picks));
    Ok(DrawnStudy { study, blinded, warnings })
}

fn without_answers(run: &Scored, rubric: &Rubric, design: &Design, raters: Vec<Rater>) -> Study {
    Study {
        format: FORMAT,
        seed: design.seed,
        language: design.language.unwrap_or_else(|| language_of(run.plan.cases.iter())),
        rubric: rubric.clone(),
        answers: Vec::new(),
        raters,
        draws: Vec::new(),
        is_archived: false,
        blind_names: design.blind_names.clone(),
    }
}

fn raters(names: &IndexSet<&str>, candidates: &[usize], design: &Design) -> Result<Vec<Rater>> {
    let mut raters = Vec::new();
    for (name, share) in names.iter().zip(sampling::deal(candidates, names.len(), design.overlap)) {
        ensure!(!share.is_empty(), DesignRefusal::RaterWithoutAnswers);
        let mut rater = Rater::new(name);
        rater.give(&share, design.seed);
        raters.push(rater);
    }
    Ok(raters)
}

fn warning_if_rated_before(folder: &RunFolder, answers: &RunAnswers, picks: &[Pick]) -> Option<Notice> {
    // A study that cannot be read is refused where its ratings are wanted, and is no reason to forbid a new one.
    let earlier = drawn_answers::for_run(folder).unwrap_or_default();
    let positions = earlier.iter().filter(|answer| answer.is_rated()).filter_map(|answer| answer.position_in(answers));
    let rated: FxHashSet<_> = positions.map(|position| &answers.all[position].key).collect();
    let count = picks.iter().filter(|pick| rated.contains(&pick.answer.key)).count();
    if count == 0 { None } else { Some(SampleWarning::AlreadyRated { count }.into()) }
}

/// What limits the study for good.
pub fn cautions(study: &Study) -> Vec<Notice> {
    let count = study.answers.iter().filter(|answer| study.draws[answer.draw].run_was_unfinished).count();
    if count == 0 { Vec::new() } else { vec![SampleWarning::DrawnFromAnUnfinishedRun { count }.into()] }
}

pub fn progress(folder: &StudyFolder) -> Result<StudyProgress> {
    let study = folder.study()?;
    let latest = folder.ratings(&study)?;
    let mut raters = Vec::new();
    for (position, rater) in study.raters.iter().enumerate() {
        let drafts = Drafts::read(folder, position);
        let state_of = |&answer: &usize| match latest.get(&Assignment { rater: position, answer }) {
            // The rater's own page has an answer that was skipped half filled as open too.
            Some(rating) if rating.is_skipped() && drafts.differ_from(rating) => AnswerState::Open,
            rating => AnswerState::of(rating, &study.answers[answer]),
        };
        let count = |wanted: AnswerState| rater.order.iter().map(state_of).filter(|&state| state == wanted).count();
        // A workbook can come back after its answers were handed on.
        let is_rated_late = |answer: &&usize| state_of(answer) == AnswerState::Rated && !rater.order.contains(answer);
        let late = FxHashSet::from_iter(rater.handed_on.iter().filter(is_rated_late)).len();
        raters.push(RaterProgress {
            number: position + 1,
            name: rater.name.clone(),
            link: if rater.is_revoked { None } else { Some(rater.link()) },
            rated: count(AnswerState::Rated) + late,
            skipped: count(AnswerState::Skipped),
            total: rater.order.len() + late,
        });
    }
    Ok(StudyProgress {
        number: folder.number,
        select: study.selection(),
        answers: study.answers.len(),
        review: reviews::of_study(folder.number, &study, &latest).map(|review| review.figures()),
        raters,
        damaged_lines: folder.damaged_lines(&study)?,
        archived: study.is_archived,
        masked: folder.masked_names(),
    })
}

/// The oldest study comes first.
pub fn progress_of_all(run: &RunFolder) -> Result<Vec<StudyProgress>> {
    StudyFolder::all(run).iter().map(progress).collect()
}

/// Returns `None` if there is no such rater, or all their answers were handed on.
pub fn workbook(folder: &StudyFolder, rater: usize, assets: &Assets) -> Result<Option<Vec<u8>>> {
    let study = folder.study()?;
    let strings = Strings::load(study.language, &assets.report_files()?)?;
    if study.raters.get(rater).is_none_or(|rater| rater.order.is_empty()) {
        return Ok(None);
    }
    let blinded = folder.all_blinded(&study)?;
    let saves: Vec<_> = folder.history(&study)?.into_iter().filter(|line| line.rating.rater == rater).collect();
    let export = Export { study_number: folder.number, rater, saves: saves.len(), at: now() };
    let latest = saves.into_iter().map(|line| (line.rating.assignment(), line.rating)).collect();
    sheet::workbook(&study, export, &blinded, &latest, &strings).map(Some)
}
