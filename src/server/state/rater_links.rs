//! Which study and rater a private link belongs to.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::rating::study::Study;
use crate::rating::study_folder::StudyFolder;

const SEARCHES_APART: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct LinkOwner {
    pub folder: StudyFolder,
    /// A position in the study's raters.
    pub rater: usize,
}

#[derive(Default)]
pub struct RaterLinks {
    /// The key is the hash of the link's secret, so that the time of a look-up tells nothing about the secret.
    owners: Mutex<FxHashMap<blake3::Hash, LinkOwner>>,
    last_search: tokio::sync::Mutex<Option<Instant>>,
}

impl RaterLinks {
    pub fn add(&self, folder: &StudyFolder, study: &Study) {
        let mut owners = self.owners.lock();
        for (position, rater) in study.raters.iter().enumerate() {
            owners.insert(blake3::hash(rater.token.as_bytes()), LinkOwner { folder: folder.clone(), rater: position });
        }
    }

    pub fn owner(&self, token: &str) -> Option<LinkOwner> {
        self.owners.lock().get(&blake3::hash(token.as_bytes())).cloned()
    }

    /// Anyone can bring about a search with an unknown link, so searches are spaced out, and those who wait share one.
    pub async fn search_in_turn(&self, search: impl Future) {
        let asked_at = Instant::now();
        let mut last_search = self.last_search.lock().await;
        if let Some(began_at) = *last_search {
            if began_at >= asked_at {
                return;
            }
            tokio::time::sleep(SEARCHES_APART.saturating_sub(began_at.elapsed())).await;
        }
        *last_search = Some(Instant::now());
        search.await;
    }
}
