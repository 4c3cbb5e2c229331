//! What an organiser has changed about a run since it was started, and whether its budget stopped it. None of it
//! changes a score.

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::domain::notice::{Refusal, Result, Setting, kinds};
use crate::server::error::ApiError;
use crate::store::files::{Survives, read_versioned, replace_file};
use crate::store::folder::RunFolder;

const FILE: &str = "run-notes.json";
const FORMAT: u32 = 1;
pub const LONGEST_NAME: usize = 100;

/// Two changes at once must not undo each other.
static CHANGING: Mutex<()> = Mutex::new(());

/// A name or a budget here stands in place of the submission's, which stays as it was sent.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunNotes {
    format: u32,
    pub name: Option<String>,
    pub budget: Option<f64>,
    pub archived: bool,
    /// Whether the budget ended its latest start. This is `None` without a budget, and for the first release.
    pub was_stopped_by_its_budget: Option<bool>,
}

impl RunNotes {
    pub fn read(run: &RunFolder) -> Result<Self> {
        let path = run.file(FILE);
        if path.exists() { read_versioned(&path, FORMAT) } else { Ok(Self::default()) }
    }

    pub fn change(run: &RunFolder, edit: impl FnOnce(&mut Self)) -> Result<()> {
        let _turn = CHANGING.lock();
        let mut notes = Self { format: FORMAT, ..Self::read(run)? };
        edit(&mut notes);
        replace_file(&run.file(FILE), Survives::APowerCut, |file| Ok(serde_json::to_writer(file, &notes)?))
    }
}

pub fn check_name(name: &str) -> Result<(), ApiError> {
    if name.chars().count() <= LONGEST_NAME {
        return Ok(());
    }
    let refusal = Refusal::new(RunNameRefusal::NameTooLong { longest: LONGEST_NAME });
    Err(ApiError::bad_setting(refusal, Setting::RunName))
}

kinds! {
    enum RunNameRefusal {
        NameTooLong { longest: usize } => {
            settings: [RunName],
            en: "{RunName} is longer than {longest} characters; shorten it",
            zh: "{RunName} 超过了 {longest} 个字；请缩短",
        }
    }
}
