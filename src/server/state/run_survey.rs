//! Tells from the outside of some runs' files whether they have changed, and how heavy scoring them is.

use std::fs::{self, Metadata};
use std::io::Write;

use indexmap::IndexSet;
use walkdir::{DirEntry, WalkDir};

use crate::rating::drafts::DRAFTS;
use crate::rating::linked_runs;
use crate::rating::study_folder::StudyFolder;
use crate::store::folder::{self, RunFolder};

/// The deepest files that count are those in `studies/N/`.
const LEVELS: usize = 3;
/// A case may be a short line, and each pass through it makes items that are many times larger.
const GROWTH_OF_CASES: u64 = 10;
const GROWTH_OF_ANSWERS: u64 = 3;

/// The runs, and all that share a study with them, however indirectly. Results may rest on any of these.
pub fn with_related(runs: Vec<RunFolder>) -> Vec<RunFolder> {
    let mut seen = IndexSet::new();
    let mut to_visit = runs;
    while let Some(run) = to_visit.pop() {
        let Ok(path) = run.path.canonicalize() else { continue };
        if seen.insert(path) {
            to_visit.extend(linked_runs::studies_for(&run).iter().flat_map(runs_of));
        }
    }
    seen.into_iter().map(RunFolder::new).collect()
}

/// The run that holds the study, and those that it has drawn from.
fn runs_of(folder: &StudyFolder) -> Vec<RunFolder> {
    let draws = folder.study().map(|study| study.draws).unwrap_or_default();
    let others = draws.iter().filter_map(|draw| draw.run.as_ref());
    others.map(|path| RunFolder::new(folder.run.path.join(path))).chain([folder.run.clone()]).collect()
}

/// Adds what changes with any file of the run. No list of names is kept, so a new kind of file cannot be missed.
pub fn add_to_stamp(run: &RunFolder, stamp: &mut blake3::Hasher) {
    // A rater's drafts change at every key, and count for nothing.
    let counts = |entry: &DirEntry| entry.depth() < LEVELS || entry.file_name() != DRAFTS;
    let walk = WalkDir::new(&run.path).max_depth(LEVELS).follow_links(true).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(counts).flatten() {
        if let Ok(metadata) = fs::metadata(entry.path())
            && metadata.is_file()
        {
            _ = writeln!(stamp, "{:?} {} {}", entry.path(), metadata.len(), version_of(&metadata));
        }
    }
    // A journal's torn end is damage only once nobody writes it.
    stamp.update(&[u8::from(run.is_locked())]);
}

/// A copy that keeps a file's time, as from a backup, changes these all the same.
#[cfg(unix)]
fn version_of(metadata: &Metadata) -> String {
    use std::os::unix::fs::MetadataExt;
    format!("{} {} {}", metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn version_of(metadata: &Metadata) -> String {
    format!("{:?} {:?}", metadata.created().ok(), metadata.modified().ok())
}

/// A generous guess in bytes, which only chooses the lane.
pub fn expected_memory(run: &RunFolder) -> u64 {
    let length_of = |name| fs::metadata(run.file(name)).map_or(0, |metadata| metadata.len());
    let manifest = run.manifest().unwrap_or_default();
    let passes = manifest.map_or(1, |manifest| manifest.candidates.len() as u64 * u64::from(manifest.repeats));
    let of_items = (GROWTH_OF_CASES * length_of(folder::CASES)).saturating_mul(passes);
    of_items.saturating_add(GROWTH_OF_ANSWERS * length_of(folder::ANSWERS) + length_of(folder::JOURNAL))
}
