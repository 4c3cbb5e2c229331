//! Finds a task's files in a folder or a ZIP archive, by the names that its publisher gives them.

use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use super::file_names::names_under;
use super::format::file::InputFile;
use super::format::limits::{LimitRefusal, MOST_FILES, UnpackingRoom};
use super::format::{archive, memory};
use super::origin::Origin;
use crate::domain::notice::{Context, Listed, Refusal, Result, Verbatim, bail, ensure, kinds};
use crate::domain::task::Task;

const MOST_LEVELS: usize = 4;
const MOST_FILES_LISTED: usize = 4;

pub struct DatasetFolder {
    root: PathBuf,
    archive: Option<InputFile>,
    /// The names of its files, relative to the root and with `/`.
    names: Vec<String>,
}

/// Whose files a folder holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FolderScope {
    /// Any file of the right name can be the task's.
    OneTask,
    /// Only a file in a folder of the task's name, or named after the task, can be the task's.
    SeveralTasks,
}

pub struct SplitFiles<'a> {
    pub split: &'a str,
    pub files: Vec<InputFile>,
}

impl DatasetFolder {
    /// Gives `None` for a plain file.
    pub fn open(origin: &Origin) -> Result<Option<Self>> {
        let Some(path) = origin.path() else { return Ok(None) };
        if path.is_dir() {
            let names = names_under(path, MOST_LEVELS);
            if names.len() > MOST_FILES {
                let refusal = Refusal::new(LimitRefusal::TooManyFiles { most: MOST_FILES });
                return Err(refusal.context(Verbatim(path.display().to_string())));
            }
            return Ok(Some(Self { root: path.to_owned(), archive: None, names }));
        }
        let is_an_archive = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"));
        if !is_an_archive {
            return Ok(None);
        }
        let file = origin.open()?;
        archive::check_file_count(&file.bytes).with_context(|| file.as_context())?;
        let archive = ZipArchive::new(Cursor::new(&file.bytes))
            .with_context(|| DatasetFolderRefusal::BrokenArchive { archive: file.name.clone() })?;
        let all_names = archive.file_names().flatten().map(|name| name.to_string());
        let names = all_names.filter(|name| !name.contains("__MACOSX")).collect();
        Ok(Some(Self { root: path.to_owned(), archive: Some(file), names }))
    }

    /// The files in the same folder as `path`.
    pub fn beside(path: &Path) -> Self {
        let root = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Self { root: root.to_owned(), archive: None, names: names_under(root, 1) }
    }

    /// The task's file whose name starts with `start`, or else with the other name that the task has for it.
    pub fn find_file(&self, task: &Task, start: &str, scope: FolderScope) -> Result<Option<InputFile>> {
        match (self.find_by_start(task, start, scope)?, task.other_names.get(start)) {
            (None, Some(other_name)) => self.find_by_start(task, other_name, scope),
            (found, _) => Ok(found),
        }
    }

    fn find_by_start(&self, task: &Task, start: &str, scope: FolderScope) -> Result<Option<InputFile>> {
        let start = start.to_lowercase();
        let named = self.names.iter().filter(|name| file_name(name).to_lowercase().starts_with(&start));
        let (own, others): (Vec<&String>, Vec<&String>) = named.partition(|name| self.is_named_after(task, name));
        let found = if own.is_empty() && scope == FolderScope::OneTask { others } else { own };
        match found.as_slice() {
            [] => Ok(None),
            [name] => self.read(name).map(Some),
            _ => bail!(DatasetFolderRefusal::SeveralFiles {
                folder: self.name(),
                task: task.name.clone(),
                files: Listed::first(MOST_FILES_LISTED, found),
            }),
        }
    }

    /// The files of the split that is wanted, or else of the first split that is there.
    pub fn find_split<'a>(
        &self,
        task: &'a Task,
        wanted: Option<&str>,
        scope: FolderScope,
    ) -> Result<Option<SplitFiles<'a>>> {
        for (split, names) in &task.files {
            if wanted.is_some_and(|wanted| !is_the_same_split(wanted, split)) {
                continue;
            }
            let mut files = Vec::new();
            for name in names {
                files.extend(self.find_file(task, name, scope)?);
            }
            if !files.is_empty() {
                return Ok(Some(SplitFiles { split, files }));
            }
        }
        Ok(None)
    }

    /// Whether the file, one of its folders or the root has the task's name, up to a first `_`.
    fn is_named_after(&self, task: &Task, name: &str) -> bool {
        let root = self.root.file_stem().unwrap_or_default().to_string_lossy();
        let mut parts = name.split('/').chain([&*root]);
        parts.any(|part| task.goes_by(part.split('_').next().unwrap_or(part)))
    }

    /// What messages call it.
    fn name(&self) -> String {
        match &self.archive {
            Some(archive) => archive.name.clone(),
            None => self.root.display().to_string(),
        }
    }

    fn read(&self, name: &str) -> Result<InputFile> {
        match &self.archive {
            Some(archive) => unpack(archive, name),
            None => InputFile::open(&self.root.join(name)),
        }
    }
}

fn file_name(relative_path: &str) -> &str {
    relative_path.rsplit('/').next().unwrap_or(relative_path)
}

fn is_the_same_split(one: &str, other: &str) -> bool {
    let is_dev = |split: &str| matches!(split, "dev" | "val" | "validation");
    one == other || (is_dev(one) && is_dev(other))
}

fn unpack(file: &InputFile, name: &str) -> Result<InputFile> {
    let full_name = format!("{}/{name}", file.name);
    let damaged = || DatasetFolderRefusal::DamagedEntry { file: full_name.clone() };
    // These bytes were read as an archive when the folder was opened.
    let mut archive = ZipArchive::new(Cursor::new(&file.bytes)).map_err(Refusal::from_defect)?;
    let entry = archive.by_name(name).with_context(damaged)?;
    let declared_size = entry.size();
    let in_the_entry = || Verbatim(full_name.clone());
    UnpackingRoom::for_packed(file.bytes.len()).spend(declared_size).with_context(in_the_entry)?;
    memory::ensure_room_for(2 * declared_size).with_context(in_the_entry)?;
    let mut bytes = Vec::with_capacity(declared_size as usize);
    // The size that an archive declares can be false.
    entry.take(declared_size + 1).read_to_end(&mut bytes).with_context(damaged)?;
    ensure!(bytes.len() as u64 == declared_size, damaged());
    Ok(InputFile::from_bytes(full_name, bytes))
}

kinds! {
    enum DatasetFolderRefusal {
        BrokenArchive { archive: String } => {
            en: "{archive} is not a whole ZIP archive; get it again",
            zh: "{archive} 不是完整的 ZIP 压缩包；请重新获取",
        }
        DamagedEntry { file: String } => {
            en: "{file} is damaged or has a password; get it again, or unpack it",
            zh: "{file} 已损坏或设有密码；请重新获取，或先解压",
        }
        SeveralFiles { folder: String, task: String, files: Listed } => {
            en: "{folder} holds several files for {task}: {files}; name one",
            zh: "{folder} 中有多个 {task} 的文件：{files}；请指定其中一个",
        }
    }
}
