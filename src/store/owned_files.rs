//! Keeps exports from taking the place of a run folder's own files.

use std::path::{self, Component, Path, PathBuf};

use super::folder::{self, AGREEMENT, CASES, DISAGREEMENTS, JOURNAL, MANIFEST};
use crate::domain::notice::{Result, ensure, kinds};

/// The files and folders that docs/storage.md lists for a run. One that is not there yet would be read as the run's.
const OF_A_RUN: [&str; 23] = [
    MANIFEST,
    CASES,
    folder::ANSWERS,
    folder::EXAMPLES,
    folder::SLICES,
    folder::PASSAGES,
    JOURNAL,
    folder::SUMMARY,
    folder::ITEMS,
    folder::REPORT,
    AGREEMENT,
    folder::HARM_REVIEWS,
    DISAGREEMENTS,
    folder::AUDIT,
    folder::NOTICES,
    folder::REPORT_LANGUAGE,
    "unsettled-calls.jsonl",
    "held-out-uses.json",
    "run-notes.json",
    "open-batches",
    "studies",
    "submission",
    "submissions",
];
const OF_AN_AGREEMENT: [&str; 2] = [AGREEMENT, DISAGREEMENTS];

/// Refuses a path that belongs to any run folder, whether or not the command was given that folder.
pub fn ensure_no_run_owns(path: &Path) -> Result<()> {
    for entry in resolved(path).ancestors() {
        let (Some(parent), Some(name)) = (entry.parent(), entry.file_name()) else { continue };
        // Some file systems ignore case.
        let is_owned = names_owned_by(parent).iter().any(|owned| name.eq_ignore_ascii_case(owned));
        ensure!(!is_owned, OwnedFileRefusal::BelongsToARun { path: path.to_owned() });
    }
    Ok(())
}

pub fn is_the_same_path(one: &Path, other: &Path) -> bool {
    resolved(one) == resolved(other)
}

fn names_owned_by(parent: &Path) -> &'static [&'static str] {
    let has = |name: &str| parent.join(name).exists();
    if has(MANIFEST) && (has(CASES) || has(JOURNAL)) {
        &OF_A_RUN
    } else if has(AGREEMENT) {
        &OF_AN_AGREEMENT
    } else {
        &[]
    }
}

/// Follows links and `..`, also in a path whose end does not exist yet.
fn resolved(path: &Path) -> PathBuf {
    let mut so_far = PathBuf::new();
    for component in path::absolute(path).unwrap_or_else(|_| path.to_owned()).components() {
        if component == Component::ParentDir {
            so_far.pop();
        } else {
            so_far.push(component);
        }
        if let Ok(real) = so_far.canonicalize() {
            so_far = real;
        }
    }
    so_far
}

kinds! {
    enum OwnedFileRefusal {
        BelongsToARun { path: PathBuf } => {
            en: "{path} is the place of a run folder's own file, so nothing was written; choose another name",
            zh: "{path} 是评测文件夹自己的文件所在的位置，因此没有写入任何内容；请另选一个文件名",
        }
    }
}
