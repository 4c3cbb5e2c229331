//! Finds a task's files in a folder or a ZIP archive, by the names that its publisher gives them.

use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use super::format::limits::Room;
use super::{InputFile, Origin};
use crate::domain::notice::{Context, Result, bail};
use crate::domain::task::Task;
use crate::text::names::first_few;

const DEEPEST: usize = 4;

pub struct DatasetFolder {
    root: PathBuf,
    archive: Option<InputFile>,
    /// Relative to the root, with `/`.
    names: Vec<String>,
}

pub fn names_under(folder: &Path, depth: usize) -> Vec<String> {
    let mut names = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if !entry.path().is_dir() {
            names.push(name);
        } else if depth > 1 && !name.starts_with('.') {
            names.extend(names_under(&entry.path(), depth - 1).into_iter().map(|inner| format!("{name}/{inner}")));
        }
    }
    names.sort();
    names
}

impl DatasetFolder {
    /// `None` for a plain file.
    pub fn open(origin: &Origin) -> Result<Option<Self>> {
        let Some(path) = origin.path() else { return Ok(None) };
        if path.is_dir() {
            return Ok(Some(Self { root: path.to_owned(), archive: None, names: names_under(path, DEEPEST) }));
        }
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip")) {
            return Ok(None);
        }
        let file = origin.open()?;
        let archive = ZipArchive::new(Cursor::new(&file.bytes))
            .with_context(|| format!("{} is not a whole ZIP archive; get it again", file.name))?;
        let names = archive
            .file_names()
            .filter_map(|name| Some(name.ok()?.to_string()))
            .filter(|name| !name.contains("__MACOSX"))
            .collect();
        Ok(Some(Self { root: path.to_owned(), archive: Some(file), names }))
    }

    /// The files in the same folder as `path`.
    pub fn beside(path: &Path) -> Self {
        let root = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Self { root: root.to_owned(), archive: None, names: names_under(root, 1) }
    }

    /// The task's file whose name starts with `start`. Among several tasks' files, as in a suite, only one in a folder
    /// of the task's name, or named after it, can be the task's.
    pub fn find(&self, task: &Task, start: &str, is_shared: bool) -> Result<Option<InputFile>> {
        let start = start.to_lowercase();
        let named =
            |name: &&String| name.rsplit('/').next().is_some_and(|file| file.to_lowercase().starts_with(&start));
        let root = self.root.file_stem().unwrap_or_default().to_string_lossy();
        let is_the_tasks = |name: &&String| {
            name.split('/').chain([&*root]).any(|part| task.goes_by(part.split('_').next().unwrap_or(part)))
        };
        let (own, others): (Vec<&String>, Vec<&String>) = self.names.iter().filter(named).partition(is_the_tasks);
        match if own.is_empty() && !is_shared { &others[..] } else { &own[..] } {
            [] => Ok(None),
            [name] => self.read(name).map(Some),
            several => bail!(
                "{} holds several files for {}: {}; name one",
                self.archive.as_ref().map_or_else(|| self.root.display().to_string(), |file| file.name.clone()),
                task.name,
                first_few(several, 4)
            ),
        }
    }

    /// The first split that is there, unless one is named, with its files.
    pub fn split<'a>(
        &self,
        task: &'a Task,
        wanted: Option<&str>,
        is_shared: bool,
    ) -> Result<Option<(&'a str, Vec<InputFile>)>> {
        let is_dev = |split: &str| matches!(split, "dev" | "val" | "validation");
        for (split, names) in
            task.files.iter().filter(|(split, _)| wanted.is_none_or(|it| it == *split || (is_dev(it) && is_dev(split))))
        {
            let files: Vec<InputFile> =
                names.iter().filter_map(|name| self.find(task, name, is_shared).transpose()).collect::<Result<_>>()?;
            if !files.is_empty() {
                return Ok(Some((split, files)));
            }
        }
        Ok(None)
    }

    fn read(&self, name: &str) -> Result<InputFile> {
        let Some(file) = &self.archive else { return InputFile::open(&self.root.join(name)) };
        let (full_name, mut bytes) = (format!("{}/{name}", file.name), Vec::new());
        let mut archive = ZipArchive::new(Cursor::new(&file.bytes))?;
        let damaged = || format!("{full_name} is damaged or has a password; get it again, or unpack it");
        let entry = archive.by_name(name).with_context(damaged)?;
        let size = entry.size();
        Room::for_packed(file.bytes.len()).spend(size).with_context(|| full_name.clone())?;
        // The size that an archive declares can be false.
        if entry.take(size + 1).read_to_end(&mut bytes).with_context(damaged)? as u64 != size {
            bail!(damaged());
        }
        Ok(InputFile::from_bytes(full_name, bytes))
    }
}
