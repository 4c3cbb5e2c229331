//! What an organiser does: starts a study, follows it, hands out and takes back its sheets, and gathers its ratings.

use indexmap::IndexMap;
use serde::Serialize;
use utoipa::ToSchema;

use super::masking::MaskedNames;
use super::ratings::{self, LatestRatings, Rating};
use super::study::{BlindedAnswer, Design, Study};
use super::study_folder::StudyFolder;
use super::{returned_sheets, sampling, sheet};
use crate::analysis::agreement::{Ratings, Remark};
use crate::domain::notice::Result;
use crate::input::InputFile;
use crate::output::strings::Strings;
use crate::settings::assets::Assets;
use crate::store::clock::now;
use crate::store::folder::{RunFolder, StoredRun};

#[derive(Serialize, ToSchema)]
pub struct StudyProgress {
    pub number: u32,
    pub answers: usize,
    pub raters: Vec<RaterProgress>,
    /// The lines of the study's `ratings.jsonl` that cannot be read, and do not count.
    pub damaged_lines: Vec<usize>,
    pub masked: MaskedNames,
}

#[derive(Serialize, ToSchema)]
pub struct RaterProgress {
    /// From 1.
    pub number: usize,
    pub name: String,
    /// The path of their private page; null once it is revoked.
    pub link: Option<String>,
    pub rated: usize,
    pub skipped: usize,
    pub total: usize,
}

/// What came of reading sheets back.
#[derive(Serialize, ToSchema)]
pub struct SheetImport {
    /// How many answers the sheets rate.
    pub rated: usize,
    /// How many of those ratings are new or changed.
    pub changed: usize,
}

/// All that a study's folder holds, but for superseded ratings.
struct StudyContents {
    study: Study,
    blinded: Vec<BlindedAnswer>,
    latest: LatestRatings,
}

impl StudyContents {
    fn read(folder: &StudyFolder) -> Result<Self> {
        let study = folder.study()?;
        Ok(Self { blinded: folder.all_blinded(&study)?, latest: folder.ratings(&study)?, study })
    }
}

pub fn create(folder: &RunFolder, run: &StoredRun, design: &Design) -> Result<StudyFolder> {
    let (study, blinded) = draw(folder, run, design)?;
    StudyFolder::create(folder, &study, &blinded)
}

/// Makes a study without storing it. A refusal blames a setting unless the run itself cannot be rated.
pub fn draw(folder: &RunFolder, run: &StoredRun, design: &Design) -> Result<(Study, Vec<BlindedAnswer>)> {
    // A study that cannot be read is refused where its ratings are wanted, and is no reason to forbid a new one.
    let earlier_studies = StudyFolder::all(folder).into_iter().filter_map(|earlier| earlier.study().ok());
    let earlier_raters: Vec<String> = earlier_studies.flat_map(|study| study.raters).map(|rater| rater.name).collect();
    sampling::draw(&run.score(), design, &earlier_raters)
}

pub fn progress(folder: &StudyFolder) -> Result<StudyProgress> {
    let study = folder.study()?;
    let mut raters = Vec::new();
    for (position, rater) in study.raters.iter().enumerate() {
        raters.push(RaterProgress {
            number: position + 1,
            name: rater.name.clone(),
            link: if rater.is_revoked { None } else { Some(rater.link()) },
            rated: 0,
            skipped: 0,
            total: rater.order.len(),
        });
    }
    for rating in folder.ratings(&study)?.values() {
        if rating.is_skipped() {
            raters[rating.rater].skipped += 1;
        } else {
            raters[rating.rater].rated += 1;
        }
    }
    let damaged_lines = folder.damaged_lines(&study)?;
    let masked = folder.masked_names();
    Ok(StudyProgress { number: folder.number, answers: study.answers.len(), raters, damaged_lines, masked })
}

/// The oldest study comes first.
pub fn progress_of_all(run: &RunFolder) -> Result<Vec<StudyProgress>> {
    StudyFolder::all(run).iter().map(progress).collect()
}

/// Returns `None` if there is no such rater.
pub fn workbook(folder: &StudyFolder, rater: usize, assets: &Assets) -> Result<Option<Vec<u8>>> {
    let study = folder.study()?;
    let strings = Strings::load(study.language, &assets.report_files()?)?;
    if rater >= study.raters.len() {
        return Ok(None);
    }
    let blinded = folder.all_blinded(&study)?;
    let latest = folder.ratings(&study)?;
    sheet::workbook(&study, rater, &blinded, &latest, &strings).map(Some)
}

/// Stores all of the files' ratings or none.
pub fn import_sheets(folder: &StudyFolder, files: &[InputFile], assets: &Assets) -> Result<SheetImport> {
    let StudyContents { study, blinded, mut latest } = StudyContents::read(folder)?;
    let strings = Strings::load(study.language, &assets.report_files()?)?;
    // A sheet tells no times, so ratings are compared without theirs.
    let timeless = |rating: Rating| Rating { at: 0, ..rating };
    let history: Vec<Rating> = folder.history(&study)?.into_iter().map(timeless).collect();

    let mut rated = 0;
    let mut changes = Vec::new();
    for file in files {
        for said in returned_sheets::read(file, &study, &blinded, &strings)? {
            rated += 1;
            let assignment = said.rating.assignment();
            let earlier = latest.get(&assignment).cloned().map_or_else(|| Rating::blank(assignment), timeless);
            let merged = said.laid_over(&earlier);
            if merged == earlier {
                continue;
            }
            // A row that says what was said once before is an old sheet's, and must not undo what came after.
            if !said.denies_a_flag() && history.contains(&said.rating) {
                continue;
            }
            changes.push(Rating { at: now(), ..merged.clone() });
            latest.insert(assignment, merged);
        }
    }
    folder.add(&changes)?;
    Ok(SheetImport { rated, changed: changes.len() })
}

/// Adds the ratings of all the run's studies. Where one person rated an answer in two, the later study counts.
pub fn gather(run: &RunFolder, humans: &mut Ratings) -> Result<Vec<Remark>> {
    let studies = StudyFolder::all(run).iter().map(StudyContents::read).collect::<Result<Vec<_>>>()?;
    let mut remarks = Vec::new();
    let mut by_rater_and_answer = IndexMap::new();
    for contents in &studies {
        let study = &contents.study;
        remarks.extend(ratings::remarks(&contents.latest, study));
        for rating in contents.latest.values().filter(|rating| !rating.is_skipped()) {
            let key = (&study.raters[rating.rater].name, &study.answers[rating.answer]);
            by_rater_and_answer.insert(key, (rating, contents));
        }
    }
    for (rating, contents) in by_rater_and_answer.into_values() {
        rating.add_to(humans, &contents.study, &contents.blinded[rating.answer]);
    }
    Ok(remarks)
}
