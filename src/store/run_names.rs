//! Gives each of several run folders a name of its own.

use std::path::{Component, Path, PathBuf};

use super::folder::{RunFolder, StoredRun};
use crate::domain::notice::Result;

/// Reads several runs, and gives each a name of its own.
pub fn read_all(paths: &[PathBuf]) -> Result<Vec<StoredRun>> {
    let mut runs = Vec::new();
    for (path, name) in paths.iter().zip(told_apart(paths)) {
        let mut run = RunFolder::new(path).read()?;
        run.name = name;
        runs.push(run);
    }
    Ok(runs)
}

/// The first release told folders of one name apart as `run` and `run#2`, and scripts may have `model@run#2`.
pub fn in_the_present_spelling(model_in_a_run: &str, paths: &[PathBuf]) -> String {
    let former_names = numbered(paths.iter().map(|path| RunFolder::new(path).name()));
    for (former, present) in former_names.into_iter().zip(told_apart(paths)) {
        if let Some(model) = model_in_a_run.strip_suffix(&format!("@{former}")) {
            return format!("{model}@{present}");
        }
    }
    model_in_a_run.to_owned()
}

/// Folders of one name get as much of their paths as tells them apart: `june/run` and `july/run`.
fn told_apart(paths: &[PathBuf]) -> Vec<String> {
    let all: Vec<Vec<String>> = paths.iter().map(|path| innermost_first(path)).collect();
    let mut names = Vec::new();
    for (position, own) in all.iter().enumerate() {
        let parts_in_common = |other: &Vec<String>| own.iter().zip(other).take_while(|(one, two)| one == two).count();
        let needed = 1 + all.iter().filter(|other| *other != own).map(parts_in_common).max().unwrap_or_default();
        let mut parts: Vec<&str> = own.iter().take(needed).map(String::as_str).collect();
        // The bare name has always stood for the first folder that has it.
        if parts.len() == 1 && all[..position].iter().any(|other| other != own && other[0] == own[0]) {
            parts.push(".");
        }
        parts.reverse();
        names.push(parts.join("/"));
    }
    numbered(names.into_iter())
}

/// The folder's name, and then those of the folders around it that the path spells out.
fn innermost_first(path: &Path) -> Vec<String> {
    let mut names = vec![RunFolder::new(path).name()];
    for component in path.components().rev().skip(1) {
        if let Component::Normal(name) = component {
            names.push(name.to_string_lossy().into_owned());
        }
    }
    names
}

/// A name that is taken gets its place in the list.
fn numbered(names: impl Iterator<Item = String>) -> Vec<String> {
    let mut distinct: Vec<String> = Vec::new();
    for (name, number) in names.zip(1..) {
        let is_taken = distinct.contains(&name);
        distinct.push(if is_taken { format!("{name}#{number}") } else { name });
    }
    distinct
}
