//! What the routes of rating studies share: the parts of their paths, and their reply.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::domain::notice::{Notice, Refusal, Setting, Wording, Words};
use crate::rating::organise::{self, StudyProgress};
use crate::rating::outcome::Outcome;
use crate::rating::shares::ShareRefusal;
use crate::rating::study_folder::StudyFolder;
use crate::server::error::{ApiError, NoSuch};
use crate::server::state::App;

/// The parts of a path that name a study.
#[derive(Debug, Clone, Deserialize)]
pub struct StudyPath {
    pub id: String,
    study: u32,
}

/// The parts of a path that name a rater.
#[derive(Deserialize)]
pub struct RaterPath {
    id: String,
    study: u32,
    /// Raters count from 1.
    rater: usize,
}

/// A study, and what was just done to it.
#[derive(Serialize, ToSchema)]
pub struct ChangedStudy {
    #[serde(flatten)]
    study: StudyProgress,
    messages: Vec<String>,
    warnings: Vec<String>,
}

impl StudyPath {
    pub fn folder(&self, app: &App) -> Result<StudyFolder, ApiError> {
        study_folder(app, &self.id, self.study)
    }
}

impl RaterPath {
    /// The study, and the rater's position in it.
    pub fn find(&self, app: &App) -> Result<(StudyFolder, usize), ApiError> {
        let folder = study_folder(app, &self.id, self.study)?;
        if !(1..=folder.study()?.raters.len()).contains(&self.rater) {
            return Err(ApiError::not_found(NoSuch::Rater));
        }
        Ok((folder, self.rater - 1))
    }
}

fn study_folder(app: &App, id: &str, number: u32) -> Result<StudyFolder, ApiError> {
    StudyFolder::of(&app.runs.folder(id)?, number).ok_or_else(|| ApiError::not_found(NoSuch::Study))
}

impl ChangedStudy {
    /// It also makes any new links known to the server.
    pub fn new(app: &App, folder: &StudyFolder, outcome: &Outcome, wording: Wording) -> Result<Self, ApiError> {
        app.links.add(folder, &folder.study()?);
        Ok(Self {
            study: organise::progress(folder)?,
            messages: worded(&outcome.messages, wording),
            warnings: worded(&outcome.warnings, wording),
        })
    }
}

pub fn worded(notices: &[Notice], wording: Wording) -> Vec<String> {
    notices.iter().map(|notice| notice.words(wording)).collect()
}

/// Where no field is to blame, the run or the study is not in a state that allows it.
pub fn cannot_be_done(refusal: Refusal) -> ApiError {
    match refusal.setting().and_then(Setting::field) {
        Some(field) => ApiError::bad_field(field, refusal),
        None => ApiError::conflict(refusal),
    }
}

/// Of a change to a rater's share, any other refusal is a failure to read or write the study.
pub fn share_cannot_change(refusal: Refusal) -> ApiError {
    let is_the_clients = refusal.find::<ShareRefusal>().is_some() || refusal.setting().is_some();
    if is_the_clients { cannot_be_done(refusal) } else { refusal.into() }
}
