//! The other runs whose studies have drawn from a run, and whose ratings therefore count in it.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::study_folder::{STUDIES, StudyFolder};
use crate::domain::notice::{Common, Context, Notice, Result, kinds};
use crate::store::files::{Survives, read_versioned, replace_file};
use crate::store::folder::RunFolder;
use crate::text::shell;

const FORMAT: u32 = 1;
const FILE: &str = "linked-runs.json";

#[derive(Serialize, Deserialize)]
struct StoredLinks {
    format: u32,
    /// Each is as [`path_between`] gives it.
    runs: Vec<PathBuf>,
}

/// The way from one run's folder to another's, or `None` if they are one. Between neighbours it is relative, so that
/// they can be moved together.
pub fn path_between(from: &RunFolder, to: &RunFolder) -> Result<Option<PathBuf>> {
    let real = |run: &RunFolder| run.path.canonicalize().with_context(|| Common::CannotRead { path: run.path.clone() });
    let (from, to) = (real(from)?, real(to)?);
    if from == to {
        return Ok(None);
    }
    Ok(Some(match to.file_name() {
        Some(name) if to.parent() == from.parent() => Path::new("..").join(name),
        _ => to,
    }))
}

/// The run's folder as a user would type it, without the detour by which a link leads to it.
pub fn as_typed(run: &RunFolder) -> String {
    let real = run.path.canonicalize().unwrap_or_else(|_| run.path.clone());
    let here = Path::new(".").canonicalize().unwrap_or_default();
    let path = match real.strip_prefix(here) {
        Ok(from_here) if from_here != Path::new("") => from_here,
        _ => real.as_path(),
    };
    shell::quoted(&path.display().to_string()).to_string()
}

/// Makes the ratings of `other`'s studies count in `run`. Returns whether they did not yet.
pub fn add(run: &RunFolder, other: &RunFolder) -> Result<bool> {
    let Some(path) = path_between(run, other)? else { return Ok(false) };
    let mut runs = stored_paths(run)?;
    if runs.contains(&path) {
        return Ok(false);
    }
    runs.push(path);
    let folder = run.file(STUDIES);
    fs::create_dir_all(&folder).context(Common::CannotWriteInFolder { folder })?;
    let links = StoredLinks { format: FORMAT, runs };
    replace_file(&file_of(run), Survives::APowerCut, |file| Ok(serde_json::to_writer(file, &links)?))?;
    Ok(true)
}

/// The studies whose ratings count in a run: those of its linked runs, and then its own.
pub fn studies_for(run: &RunFolder) -> Vec<StudyFolder> {
    // `damage` tells of links that cannot be read.
    let linked = linked_to(run).unwrap_or_default();
    linked.iter().chain([run]).flat_map(StudyFolder::all).collect()
}

/// A warning for each of those studies whose ratings do not all count, and for each linked run that is gone.
pub fn damage(run: &RunFolder) -> Vec<Notice> {
    let mut warnings = StudyFolder::damage(run);
    let linked = linked_to(run).unwrap_or_else(|unreadable| {
        warnings.push(unreadable.into());
        Vec::new()
    });
    for other in linked {
        if StudyFolder::all(&other).is_empty() {
            let file = run.name_of(&format!("{STUDIES}/{FILE}"));
            warnings.push(LinkWarning::LinkedRunIsGone { run: other.name(), file }.into());
        }
        for warning in StudyFolder::damage(&other) {
            warnings.push(LinkWarning::InLinkedRun { run: other.title(), warning }.into());
        }
    }
    warnings
}

/// Whether a rating counts in the run that `file` cannot know of, because it is older or does not exist.
pub fn has_ratings_after(run: &RunFolder, file: &Path) -> bool {
    let written = |path: &Path| fs::metadata(path).and_then(|metadata| metadata.modified()).ok();
    let linked_at = written(&file_of(run));
    let was_linked_since = linked_at.is_some() && linked_at >= written(file);
    was_linked_since || studies_for(run).iter().any(|study| study.has_ratings_after(file))
}

fn linked_to(run: &RunFolder) -> Result<Vec<RunFolder>> {
    Ok(stored_paths(run)?.iter().map(|path| RunFolder::new(run.path.join(path))).collect())
}

fn stored_paths(run: &RunFolder) -> Result<Vec<PathBuf>> {
    let path = file_of(run);
    if !path.exists() {
        return Ok(Vec::new());
    }
    let links: StoredLinks = read_versioned(&path, FORMAT)?;
    Ok(links.runs)
}

fn file_of(run: &RunFolder) -> PathBuf {
    run.file(STUDIES).join(FILE)
}

kinds! {
    enum LinkWarning {
        LinkedRunIsGone { run: String, file: String } => {
            en: "The studies of the run {run} were not found, so their ratings do not count. Put that run's folder \
                 back, or correct its path in {file}.",
            zh: "找不到评测 {run} 的评分任务，其评分未计入。请把该评测的文件夹放回原处，或改正 {file} 中的路径。",
        }
        InLinkedRun { run: String, warning: Notice } => {
            en: "{run}: {warning}",
            zh: "{run}：{warning}",
        }
    }
}
