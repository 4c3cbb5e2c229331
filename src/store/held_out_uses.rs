//! The comparisons that have looked at a run's held-out cases. Each look makes a lucky result more likely.

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::files::read_versioned;
use super::folder::RunFolder;
use crate::domain::notice::Result;

const FILE: &str = "held-out-uses.json";
const FORMAT: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct HeldOutUses {
    format: u32,
    uses: Vec<HeldOutUse>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct HeldOutUse {
    /// A hash of what was seen. To see the same again is no further use.
    pub comparison: String,
    /// The fingerprints of the held-out cases.
    pub cases: IndexSet<String>,
}

impl HeldOutUses {
    /// Ratings can come from other runs, whose uses come with them.
    pub fn read(folders: &[RunFolder]) -> Result<Self> {
        let mut all = Self { format: FORMAT, uses: Vec::new() };
        for path in folders.iter().map(|folder| folder.file(FILE)).filter(|path| path.exists()) {
            let kept: Self = read_versioned(&path, FORMAT)?;
            for known in kept.uses {
                all.add(known);
            }
        }
        Ok(all)
    }

    pub fn add(&mut self, new: HeldOutUse) {
        if self.uses.iter().all(|known| known.comparison != new.comparison) {
            self.uses.push(new);
        }
    }

    /// How many have looked at any of these cases.
    pub fn count_for(&self, cases: &IndexSet<String>) -> usize {
        self.uses.iter().filter(|known| !known.cases.is_disjoint(cases)).count()
    }

    pub fn write(&self, run: &RunFolder) -> Result<()> {
        run.write_json(FILE, self)
    }
}
