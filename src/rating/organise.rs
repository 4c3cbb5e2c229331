//! Starts rating studies, hands out and takes back their workbooks, and gathers their ratings.

use indexmap::IndexMap;
use serde::Serialize;

use super::ratings::Rating;
use super::returned_sheets::{self, Filled};
use super::sheet;
use super::study::{self, Design};
use super::study_folder::StudyFolder;
use crate::analysis::agreement::{Ratings, Remark};
use crate::domain::notice::Result;
use crate::input::InputFile;
use crate::output::strings::Strings;
use crate::settings::assets::Assets;
use crate::store::clock::now;
use crate::store::folder::RunFolder;
use crate::store::secret::secret;

#[derive(Serialize, utoipa::ToSchema)]
pub struct StudyProgress {
    pub number: u32,
    pub answers: usize,
    pub raters: Vec<RaterProgress>,
}

#[derive(Serialize, utoipa::ToSchema)]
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

pub fn create(run: &RunFolder, design: &Design) -> Result<StudyFolder> {
    let (study, blinded) = study::draw(&run.read()?.score(), design, secret)?;
    StudyFolder::create(run, &study, &blinded)
}

pub fn progress(folder: &StudyFolder) -> Result<StudyProgress> {
    let study = folder.study()?;
    let ratings = folder.ratings(&study)?;
    let rater = |(at, rater): (usize, &study::Rater)| {
        let count =
            |is_skipped| ratings.values().filter(|it| it.rater == at && it.scores.is_empty() == is_skipped).count();
        let link = (!rater.is_revoked).then(|| format!("/rate/{}", rater.token));
        RaterProgress {
            number: at + 1,
            name: rater.name.clone(),
            link,
            rated: count(false),
            skipped: count(true),
            total: rater.order.len(),
        }
    };
    Ok(StudyProgress {
        number: folder.number,
        answers: study.answers.len(),
        raters: study.raters.iter().enumerate().map(rater).collect(),
    })
}

/// `None` if there is no such rater.
pub fn workbook(folder: &StudyFolder, rater: usize, assets: &Assets) -> Result<Option<Vec<u8>>> {
    let study = folder.study()?;
    let t = Strings::load(study.language, &assets.report_files()?)?;
    let write = || sheet::workbook(&study, rater, &folder.all_blinded(&study)?, &folder.ratings(&study)?, &t);
    (rater < study.raters.len()).then(write).transpose()
}

/// Stores all of the files' ratings or none. Returns how many answers they rate, and how many of those are news.
pub fn take_back(folder: &StudyFolder, files: &[InputFile], assets: &Assets) -> Result<(usize, usize)> {
    let study = folder.study()?;
    let (blinded, t) = (folder.all_blinded(&study)?, Strings::load(study.language, &assets.report_files()?)?);
    let (mut latest, mut news, mut count) = (folder.ratings(&study)?, Vec::new(), 0);
    let history: Vec<Rating> = folder.history(&study)?.into_iter().map(|it| Rating { at: 0, ..it }).collect();
    for file in files {
        for (key, Filled { rating: said, denies }) in returned_sheets::read(file, &study, &blinded, &t)? {
            count += 1;
            let earlier =
                Rating { rater: key.0, answer: key.1, at: 0, ..latest.get(&key).cloned().unwrap_or_default() };
            let rating = Rating {
                scores: earlier.scores.clone().into_iter().chain(said.scores.clone()).collect(),
                harm: said.harm || (earlier.harm && !denies[0]),
                wrong_reference: said.wrong_reference || (earlier.wrong_reference && !denies[1]),
                comment: if said.comment.is_empty() { &earlier.comment } else { &said.comment }.clone(),
                ..earlier.clone()
            };
            // A row that says what was said once before is an old sheet's, and must not undo what came after.
            if rating != earlier && (denies.contains(&true) || !history.contains(&said)) {
                news.push(Rating { at: now(), ..rating.clone() });
                latest.insert(key, rating);
            }
        }
    }
    folder.add(&news).map(|()| (count, news.len()))
}

/// Adds the ratings of all the run's studies. Where one person rated an answer in two, the later study counts.
pub fn gather(run: &RunFolder, ratings: &mut Ratings) -> Result<Vec<Remark>> {
    let read = |folder: &StudyFolder| {
        folder.study().and_then(|study| Ok((folder.ratings(&study)?, folder.all_blinded(&study)?, study)))
    };
    let studies = StudyFolder::all(run).iter().map(read).collect::<Result<Vec<_>>>()?;
    let (mut scored, mut remarks) = (IndexMap::new(), Vec::new());
    for (latest, blinded, study) in &studies {
        remarks.extend(latest.values().filter(|it| it.has_a_remark()).map(|it| it.remark(study)));
        for rating in latest.values().filter(|it| !it.scores.is_empty()) {
            scored.insert(
                (&study.raters[rating.rater].name, &study.answers[rating.answer]),
                (rating, study, &blinded[rating.answer]),
            );
        }
    }
    scored.values().for_each(|(rating, study, blinded)| rating.add_to(ratings, study, blinded));
    Ok(remarks)
}
