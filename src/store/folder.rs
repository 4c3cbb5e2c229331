//! The run folder: its files, its lock, and writes that a crash cannot leave half done.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::journal;
use super::notices::{self, RunEnding, RunNotices};
use crate::analysis::agreement::{self, SavedAgreement};
use crate::analysis::score::Scored;
use crate::domain::manifest::{FORMAT, Manifest};
use crate::domain::notice::{Context, Language, Notice, Result, bail, ensure};
use crate::domain::plan::Plan;
use crate::domain::record::Records;
use crate::text::{compact_json, digest};

pub const MANIFEST: &str = "manifest.json";
pub const CASES: &str = "cases.jsonl";
pub const ANSWERS: &str = "answers.jsonl";
pub const EXAMPLES: &str = "examples.jsonl";
pub const JOURNAL: &str = "journal.jsonl";
pub const SUMMARY: &str = "summary.json";
pub const ITEMS: &str = "items.jsonl";
pub const REPORT: &str = "report.html";
pub const AGREEMENT: &str = "agreement.json";
pub const AUDIT: &str = "audit.json";
const NOTICES: &str = "run-notices.json";
const REPORT_LANGUAGE: &str = "report-language.json";
const LOCK: &str = ".lock";

#[derive(Debug, Clone)]
pub struct RunFolder {
    pub path: PathBuf,
}

/// A run as it stood when its folder was read.
pub struct StoredRun {
    pub name: String,
    pub plan: Plan,
    pub records: Records,
    /// The warnings that were kept with it.
    pub warnings: Vec<Notice>,
}

impl StoredRun {
    pub fn score(&self) -> Scored<'_> {
        let mut scored = Scored::new(&self.name, &self.plan, &self.records);
        scored.summary.warnings.extend(self.warnings.iter().cloned());
        scored
    }
}

/// Reads several runs, and gives each a name of its own.
pub fn read_all(paths: &[PathBuf]) -> Result<Vec<StoredRun>> {
    let mut runs: Vec<StoredRun> = Vec::new();
    for (path, number) in paths.iter().zip(1..) {
        let mut run = RunFolder::new(path).read()?;
        if runs.iter().any(|other| other.name == run.name) {
            run.name = format!("{}#{number}", run.name);
        }
        runs.push(run);
    }
    Ok(runs)
}

/// The system releases it when the process ends, however it ends.
pub struct Lock(#[expect(dead_code, reason = "held for its lock")] File);

impl RunFolder {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    pub fn lock(&self) -> Result<Lock> {
        let name = self.path.display();
        let file = fs::create_dir_all(&self.path)
            .and_then(|()| File::create(self.file(LOCK)))
            .with_context(|| format!("cannot write to {name}; choose another --out"))?;
        // A server that lists the runs holds the lock for an instant.
        let again = |_| (std::thread::sleep(std::time::Duration::from_millis(50)), file.try_lock()).1;
        match file.try_lock().or_else(again) {
            Err(TryLockError::WouldBlock) => {
                bail!("another clinjudge is running in {name}; wait, or choose another --out")
            }
            // Some network file systems have no locks, which is no reason to refuse the run.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(Lock(file)),
        }
    }

    /// Whether some process is at work here.
    pub fn is_locked(&self) -> bool {
        File::open(self.file(LOCK)).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// `None` where no run has started. Files of our names that no run wrote are the user's, and are not touched.
    pub fn manifest(&self) -> Result<Option<Manifest>> {
        let path = self.file(MANIFEST);
        if !path.exists() {
            let taken = [CASES, ANSWERS, EXAMPLES, JOURNAL, SUMMARY, ITEMS, REPORT]
                .into_iter()
                .find(|it| self.file(it).exists());
            if let Some(taken) = taken {
                bail!(
                    "{} has a {taken} but no {MANIFEST}, so it is not a run folder; name another",
                    self.path.display()
                );
            }
            return Ok(None);
        }
        read_versioned(&path, FORMAT).map(Some)
    }

    /// The study that `agree` saved here, if it did.
    pub fn agreement(&self) -> Result<Option<SavedAgreement>> {
        let path = self.file(AGREEMENT);
        let read = || Ok(SavedAgreement { name: self.name(), ..read_versioned(&path, agreement::FORMAT)? });
        path.exists().then(read).transpose()
    }

    /// Reads a run without locking it, so it may still be going.
    pub fn read(&self) -> Result<StoredRun> {
        Ok(StoredRun {
            name: self.name(),
            plan: self.plan()?,
            records: self.journal()?.records,
            warnings: self.notices()?.all_warnings(),
        })
    }

    pub fn notices(&self) -> Result<RunNotices> {
        let path = self.file(NOTICES);
        if path.exists() { read_versioned(&path, notices::FORMAT) } else { Ok(RunNotices::default()) }
    }

    pub fn write_notices(&self, notices: &RunNotices) -> Result<()> {
        self.write(NOTICES, |file| Ok(serde_json::to_writer_pretty(file, notices)?))
    }

    /// How the run's latest start ended. `None` if it is still going, or was killed.
    pub fn ending(&self) -> Option<RunEnding> {
        if self.file(NOTICES).exists() {
            return self.notices().ok()?.ending;
        }
        let summary = serde_json::from_slice(&fs::read(self.file(SUMMARY)).ok()?).ok()?;
        Some(RunEnding::from_summary(&summary))
    }

    /// The language that was chosen for the folder's own report, if one was.
    pub fn report_language(&self) -> Option<Language> {
        let stored: serde_json::Value = read_versioned(&self.file(REPORT_LANGUAGE), 1).ok()?;
        serde_json::from_value(stored["language"].clone()).ok()
    }

    /// Whoever writes the folder's own report calls this, so that the next one can be in the same language.
    pub fn keep_report_language(&self, language: Option<Language>) -> Result<()> {
        self.write(REPORT_LANGUAGE, |file| {
            Ok(serde_json::to_writer(file, &serde_json::json!({"format": 1, "language": language}))?)
        })
    }

    pub fn name(&self) -> String {
        let path = std::path::absolute(&self.path).unwrap_or_else(|_| self.path.clone());
        path.file_name().unwrap_or(self.path.as_os_str()).to_string_lossy().into_owned()
    }

    fn plan(&self) -> Result<Plan> {
        let name = self.path.display();
        let manifest = self.manifest()?.with_context(|| format!("{name} is not a run folder: it has no {MANIFEST}"))?;
        let cases = self.lines(CASES, &manifest.cases_hash)?;
        let transcripts = if manifest.kind.has_supplied_answers() {
            self.lines(ANSWERS, &manifest.answers_hash)?
        } else {
            Vec::new()
        };
        let examples =
            if manifest.asking.shots > 0 { self.lines(EXAMPLES, &manifest.examples_hash)? } else { Vec::new() };
        let plan = Plan { manifest, cases, transcripts, examples };
        ensure!(plan.is_whole(), "the {MANIFEST} in {name} does not fit the cases beside it; restore it");
        Ok(plan)
    }

    pub fn journal(&self) -> Result<journal::Contents> {
        self.journal_after(journal::Contents::default())
    }

    /// The `earlier` contents, and what was appended since.
    pub fn journal_after(&self, earlier: journal::Contents) -> Result<journal::Contents> {
        let path = self.file(JOURNAL);
        journal::read_on(&path, earlier).with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn write(&self, name: &str, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        replace_file(&self.file(name), name == MANIFEST, content)
    }

    /// Writes the rows unless there are none, or the file has them already.
    pub fn keep<T: Serialize + Sync>(&self, name: &str, hash: &str, rows: &[T]) -> Result<()> {
        let stored =
            File::open(self.file(name)).and_then(|file| Ok(blake3::Hasher::new().update_reader(file)?.finalize()));
        match rows.is_empty() || stored.is_ok_and(|stored| stored.to_hex().as_str() == hash) {
            true => Ok(()),
            false => self.write(name, |file| write_lines(file, rows, |row| row)),
        }
    }

    fn lines<T: DeserializeOwned>(&self, name: &str, hash: &str) -> Result<Vec<T>> {
        let path = self.file(name);
        let advice =
            || format!("{} is missing or was changed; run the run's command again to restore it", path.display());
        let bytes = fs::read(&path).with_context(advice)?;
        ensure!(digest::of_bytes(&bytes) == hash, advice());
        serde_json::Deserializer::from_slice(&bytes).into_iter().collect::<Result<_, _>>().with_context(advice)
    }
}

/// A JSON file whose `format` must not be above `newest`.
pub fn read_versioned<T: DeserializeOwned>(path: &Path, newest: u32) -> Result<T> {
    let name = path.display();
    let bytes = fs::read(path).with_context(|| format!("cannot read {name}"))?;
    let damaged = || format!("{name} is damaged or not clinjudge's; restore it, or name another folder");
    let value: Value = serde_json::from_slice(&bytes).with_context(damaged)?;
    let format = value["format"].as_u64().with_context(damaged)?;
    ensure!(format <= newest.into(), "{name} has format {format}, which is newer than this clinjudge; upgrade");
    serde_json::from_value(value).with_context(damaged)
}

/// Writes a JSON line for each row. Stretches are made side by side, and never all held at once.
pub fn write_lines<'a, T: Sync, L: Serialize>(
    out: &mut dyn Write,
    rows: &'a [T],
    line: impl Fn(&'a T) -> L + Sync,
) -> io::Result<()> {
    const STRETCH: usize = 512;
    let mut buffers = vec![Vec::new(); 2 * rayon::current_num_threads()];
    for batch in rows.chunks(STRETCH * buffers.len()) {
        let buffers = &mut buffers[..batch.len().div_ceil(STRETCH)];
        buffers.par_iter_mut().zip(batch.par_chunks(STRETCH)).for_each(|(buffer, rows)| {
            buffer.clear();
            rows.iter().for_each(|row| compact_json::append_line(buffer, &line(row)));
        });
        buffers.iter().try_for_each(|buffer| out.write_all(buffer))?;
    }
    Ok(())
}

/// The hash that a file of these rows has.
pub fn hash_of_lines<T: Serialize + Sync>(rows: &[T]) -> String {
    let mut hasher = blake3::Hasher::new();
    write_lines(&mut hasher, rows, |row| row).expect("a hasher takes any bytes");
    hasher.finalize().to_hex().to_string()
}

/// Writes beside the file and renames, so that a reader sees the old file or the new one. `durable` is for files
/// that cannot be rebuilt after a power cut.
pub fn replace_file(path: &Path, durable: bool, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut partial = path.as_os_str().to_owned();
    partial.push(".partial");
    let written = File::create(&partial).and_then(|file| {
        let mut writer = BufWriter::with_capacity(1 << 16, &file);
        content(&mut writer)?;
        writer.flush()?;
        if durable {
            file.sync_data()?;
        }
        fs::rename(&partial, path)?;
        path.parent().filter(|_| durable).map_or(Ok(()), sync_folder)
    });
    if written.is_err() {
        _ = fs::remove_file(&partial);
    }
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Makes the names in a folder survive a power cut, where the system can.
pub fn sync_folder(path: &Path) -> io::Result<()> {
    match File::open(Path::new(".").join(path)).and_then(|folder| folder.sync_all()) {
        Err(error) if error.kind() == io::ErrorKind::StorageFull => Err(error),
        _ => Ok(()),
    }
}
