//! The browsers that are logged in. They are kept on disk, so that a restart neither ends a login nor brings one back.

use std::fs;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::domain::notice::Words;
use crate::store::clock::now;
use crate::store::files::{Survives, read_versioned, replace_file};

const FILE: &str = ".logins.json";
const FORMAT: u32 = 1;
/// One more than this ends the oldest.
const MOST_LOGINS: usize = 1000;

/// When each login ends, in seconds since 1970, by a fingerprint from which its cookie cannot be made.
type Endings = IndexMap<String, u64>;

#[derive(Serialize, Deserialize)]
struct StoredLogins {
    format: u32,
    logins: Endings,
}

pub struct Logins {
    path: PathBuf,
    endings: Mutex<Endings>,
}

impl Logins {
    /// If the file cannot be read, everybody has to log in again.
    pub fn kept_in(folder: &Path) -> Self {
        let path = folder.join(FILE);
        let stored = read_versioned::<StoredLogins>(&path, FORMAT);
        Self { path, endings: Mutex::new(stored.map(|stored| stored.logins).unwrap_or_default()) }
    }

    pub fn has(&self, fingerprint: &str) -> bool {
        self.endings.lock().get(fingerprint).is_some_and(|&ending| ending > now())
    }

    pub fn begin(&self, fingerprint: String, ending: u64) {
        let mut endings = self.endings.lock();
        let now = now();
        endings.retain(|_, ending| *ending > now);
        if endings.len() >= MOST_LOGINS {
            endings.shift_remove_index(0);
        }
        endings.insert(fingerprint, ending);
        self.save(&endings);
    }

    pub fn end(&self, fingerprint: &str) {
        let mut endings = self.endings.lock();
        if endings.shift_remove(fingerprint).is_some() {
            self.save(&endings);
        }
    }

    fn save(&self, endings: &Endings) {
        let stored = StoredLogins { format: FORMAT, logins: endings.clone() };
        let saved = replace_file(&self.path, Survives::APowerCut, |file| Ok(serde_json::to_writer(file, &stored)?));
        if let Err(refusal) = saved {
            // The old file may hold a login that has ended. Without it, a restart ends them all.
            _ = fs::remove_file(&self.path);
            tracing::warn!(warning = refusal.english());
        }
    }
}
