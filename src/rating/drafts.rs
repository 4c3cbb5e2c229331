//! What a rater has entered but not saved. It is shown to them again, on any device, and counts in no figure.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::entries::Entries;
use super::ratings::Rating;
use super::study_folder::StudyFolder;
use crate::domain::notice::{Common, Context, Result};
use crate::store::files::{Survives, read_versioned, replace_file};

const FORMAT: u32 = 1;
pub const DRAFTS: &str = "drafts";

/// Two tabs may write at once. Only the server writes drafts, so a lock within the process is enough.
static WRITING: Mutex<()> = Mutex::new(());

/// One rater's drafts.
#[derive(Serialize, Deserialize)]
pub struct Drafts {
    format: u32,
    /// The key is a position in the study's answers.
    by_answer: BTreeMap<usize, Draft>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Draft {
    /// The rating as it was saved when the draft was written.
    saved: Entries,
    entered: Entries,
}

impl Drafts {
    /// A file that cannot be read holds no rating, and must not keep its rater from rating.
    pub fn read(folder: &StudyFolder, rater: usize) -> Self {
        read_versioned(&path_of(folder, rater), FORMAT).unwrap_or(Self { format: FORMAT, by_answer: BTreeMap::new() })
    }

    /// What the form is to show. What a sheet has changed since the draft was written goes before the draft.
    pub fn laid_over(&self, rating: &Rating) -> Entries {
        let saved = Entries::of(rating);
        match self.by_answer.get(&rating.answer) {
            Some(draft) => draft.entered.with_changes(&draft.saved, &saved),
            None => saved,
        }
    }

    /// Whether something is entered that this rating, which is the saved one, does not have.
    pub fn differ_from(&self, rating: &Rating) -> bool {
        self.by_answer.contains_key(&rating.answer) && self.laid_over(rating) != Entries::of(rating)
    }

    /// `rating` is the saved one. Entries that say the same leave no draft.
    pub fn keep(folder: &StudyFolder, rating: &Rating, entered: &Entries) -> Result<()> {
        let _writing = WRITING.lock();
        let mut drafts = Self::read(folder, rating.rater);
        let earlier = drafts.by_answer.remove(&rating.answer);
        let saved = Entries::of(rating);
        if saved != *entered {
            drafts.by_answer.insert(rating.answer, Draft { saved, entered: entered.clone() });
        }
        if drafts.by_answer.get(&rating.answer) == earlier.as_ref() {
            return Ok(());
        }
        let parent = folder.file(DRAFTS);
        fs::create_dir_all(&parent).context(Common::CannotWriteInFolder { folder: parent })?;
        let path = path_of(folder, rating.rater);
        replace_file(&path, Survives::APowerCut, |file| Ok(serde_json::to_writer(file, &drafts)?))
    }
}

fn path_of(folder: &StudyFolder, rater: usize) -> PathBuf {
    folder.file(DRAFTS).join(format!("{}.json", rater + 1))
}
