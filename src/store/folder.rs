//! The run folder: its files and its lock.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::files::{self, Survives};
use super::memory_need::{self, Reservation};
use super::notices::{self, RunEnding, RunNotices};
use super::unsettled::{self, UnsettledCalls};
use super::{journal, json_lines};
use crate::analysis::agreement::{self, SavedAgreement};
use crate::analysis::harm_review::{self, HarmReview, SavedReviews};
use crate::analysis::score::Scored;
use crate::domain::manifest::{FORMAT, Manifest};
use crate::domain::notice::{Common, Context, Language, Notice, Result, bail, ensure, kinds};
use crate::domain::plan::Plan;
use crate::domain::record::Records;
use crate::domain::unsettled::UnsettledCall;
use crate::grading::run_size::RunSize;
use crate::text::digest;

pub const MANIFEST: &str = "manifest.json";
pub const CASES: &str = "cases.jsonl";
pub const ANSWERS: &str = "answers.jsonl";
pub const EXAMPLES: &str = "examples.jsonl";
pub const SLICES: &str = "case-slices.jsonl";
pub const PASSAGES: &str = "answer-passages.jsonl";
pub const JOURNAL: &str = "journal.jsonl";
pub const SUMMARY: &str = "summary.json";
pub const ITEMS: &str = "items.jsonl";
pub const REPORT: &str = "report.html";
pub const AGREEMENT: &str = "agreement.json";
pub(super) const HARM_REVIEWS: &str = "harm-reviews.json";
pub const DISAGREEMENTS: &str = "disagreements.csv";
pub const AUDIT: &str = "audit.json";
pub const NOTICES: &str = "run-notices.json";
pub(super) const REPORT_LANGUAGE: &str = "report-language.json";
const LOCK: &str = ".lock";

const REPORT_LANGUAGE_FORMAT: u32 = 1;

/// A server that lists the runs holds a folder's lock for an instant, so a lock that is taken is tried again.
const PAUSE_BEFORE_LOCKING_AGAIN: Duration = Duration::from_millis(50);

#[derive(Debug, Clone)]
pub struct RunFolder {
    pub path: PathBuf,
}

/// A run as it stood when its folder was read.
pub struct StoredRun {
    pub name: String,
    pub plan: Plan,
    pub records: Records,
    pub unsettled: Vec<UnsettledCall>,
    /// The warnings that were kept with it.
    pub warnings: Vec<Notice>,
    /// What could not be read of its files. Whoever uses the run has to tell the user.
    pub damage: Vec<Notice>,
    _memory: Reservation,
}

/// The system releases a lock when the process ends, however it ends.
pub struct Lock(#[expect(dead_code, reason = "the file is held for its lock")] File);

#[derive(Serialize, Deserialize)]
struct StoredReportLanguage {
    format: u32,
    language: Option<Language>,
}

impl StoredRun {
    pub fn score(&self) -> Scored<'_> {
        let mut scored = Scored::new(&self.name, &self.plan, &self.records);
        scored.count_money_at_risk(&self.unsettled);
        scored.summary.warnings.extend(self.warnings.iter().cloned());
        // A start of the run may have met the same damage, and kept its warning.
        scored.summary.warnings.extend(self.damage.iter().filter(|damage| !self.warnings.contains(damage)).cloned());
        scored
    }
}

impl RunFolder {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    pub fn name(&self) -> String {
        let path = std::path::absolute(&self.path).unwrap_or_else(|_| self.path.clone());
        path.file_name().unwrap_or(self.path.as_os_str()).to_string_lossy().into_owned()
    }

    /// Makes the folder if it is missing, and keeps other runs out of it.
    pub fn lock(&self) -> Result<Lock> {
        let unwritable = || Common::CannotWriteInOut { folder: self.path.clone() };
        fs::create_dir_all(&self.path).with_context(unwritable)?;
        let file = File::create(self.file(LOCK)).with_context(unwritable)?;
        let mut locked = file.try_lock();
        if locked.is_err() {
            std::thread::sleep(PAUSE_BEFORE_LOCKING_AGAIN);
            locked = file.try_lock();
        }
        match locked {
            Err(TryLockError::WouldBlock) => bail!(FolderRefusal::InUse { folder: self.path.clone() }),
            // Some network file systems have no locks, which is no reason to refuse the run.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(Lock(file)),
        }
    }

    /// Whether some process is at work here.
    pub fn is_locked(&self) -> bool {
        let Ok(file) = File::open(self.file(LOCK)) else { return false };
        matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock))
    }

    /// Reads a run without locking it, so it may still be going.
    pub fn read(&self) -> Result<StoredRun> {
        let plan = self.plan()?;
        let _memory = self.reserve_memory(&plan)?;
        let is_being_written = self.is_locked();
        let journal = self.journal()?;
        let mut damage = Vec::from_iter(journal.warning_of_damage(&self.name_of(JOURNAL)));
        if !is_being_written {
            damage.extend(journal.warning_of_a_torn_end(&self.name_of(JOURNAL)));
        }
        // No score depends on these, so a file that cannot be read is only damage.
        let noted = self.unsettled_calls().unwrap_or_else(UnsettledCalls::lost);
        let mut unsettled = noted.all();
        damage.extend(noted.damage);
        if is_being_written {
            // The present start's calls are merely in flight.
            unsettled.retain(|call| call.start as usize != plan.manifest.starts.len());
        }
        let warnings = self.notices().all_warnings();
        Ok(StoredRun { name: self.name(), plan, unsettled, records: journal.records, warnings, damage, _memory })
    }

    /// Refuses if the plan could not be scored with the records that are here.
    pub fn reserve_memory(&self, plan: &Plan) -> Result<Reservation> {
        let texts = [CASES, ANSWERS, PASSAGES].map(|name| self.file(name));
        memory_need::reserve(RunSize::of(plan), &texts, &self.file(JOURNAL))
    }

    /// What a warning calls one of its files. That reaches reports, so it tells nothing of where the folder is.
    pub fn name_of(&self, file: &str) -> String {
        format!("{}/{file}", self.name())
    }

    /// `None` where no run has started. Files of our names that no run wrote are the user's, and are not touched.
    pub fn manifest(&self) -> Result<Option<Manifest>> {
        let path = self.file(MANIFEST);
        if path.exists() {
            return Ok(Some(files::read_versioned(&path, FORMAT)?));
        }
        for file in [CASES, ANSWERS, EXAMPLES, SLICES, PASSAGES, JOURNAL, SUMMARY, ITEMS, REPORT] {
            ensure!(!self.file(file).exists(), FolderRefusal::HoldsOtherFiles { folder: self.path.clone(), file });
        }
        Ok(None)
    }

    fn plan(&self) -> Result<Plan> {
        let manifest = self.manifest()?.with_context(|| FolderRefusal::NoManifest { folder: self.path.clone() })?;
        let cases = self.rows(CASES, &manifest.cases_hash)?;
        let mut plan = Plan { manifest, cases, transcripts: Vec::new(), examples: Vec::new() };
        if plan.manifest.kind.has_supplied_answers() {
            plan.transcripts = self.rows(ANSWERS, &plan.manifest.answers_hash)?;
        }
        if plan.manifest.asking.shots > 0 {
            plan.examples = self.rows(EXAMPLES, &plan.manifest.examples_hash)?;
        }
        plan.manifest.must_pass_cases.mark(&mut plan.cases);
        if let Some(hash) = &plan.manifest.slices_hash {
            for (case, values) in plan.cases.iter_mut().zip(self.rows(SLICES, hash)?) {
                case.slice_values = values;
            }
        }
        if let Some(hash) = &plan.manifest.passages_hash {
            for (transcript, passages) in plan.transcripts.iter_mut().zip(self.rows(PASSAGES, hash)?) {
                transcript.passages = passages;
            }
        }
        ensure!(plan.is_whole(), FolderRefusal::ManifestDoesNotFit { folder: self.path.clone() });
        Ok(plan)
    }

    fn rows<T: DeserializeOwned>(&self, name: &str, hash: &str) -> Result<Vec<T>> {
        let path = self.file(name);
        let changed = || FolderRefusal::MissingOrChanged { path: path.clone() };
        let bytes = fs::read(&path).with_context(changed)?;
        ensure!(digest::of_bytes(&bytes) == hash, changed());
        let rows: serde_json::Result<Vec<T>> = serde_json::Deserializer::from_slice(&bytes).into_iter().collect();
        rows.with_context(changed)
    }

    pub fn journal(&self) -> Result<journal::Contents> {
        self.journal_after(journal::Contents::default())
    }

    /// The `earlier` contents, and what was appended since.
    pub fn journal_after(&self, earlier: journal::Contents) -> Result<journal::Contents> {
        let path = self.file(JOURNAL);
        journal::read_on(&path, earlier).context(Common::CannotRead { path })
    }

    pub fn unsettled_calls(&self) -> Result<UnsettledCalls> {
        unsettled::read(&self.path)
    }

    /// `plan` is the run's own, which holds a part of each request.
    pub fn requests<'a>(&self, plan: &'a Plan) -> Result<journal::RequestReader<'a>> {
        let path = self.file(JOURNAL);
        journal::RequestReader::open(&path, plan).context(Common::CannotRead { path })
    }

    /// The study that `agree` saved here, if it did.
    pub fn agreement(&self) -> Result<Option<SavedAgreement>> {
        let path = self.file(AGREEMENT);
        if !path.exists() {
            return Ok(None);
        }
        let mut saved: SavedAgreement = files::read_versioned(&path, agreement::FORMAT)?;
        saved.name = self.name();
        Ok(Some(saved))
    }

    /// A file of notices that cannot be read becomes a warning, since no result depends on it.
    pub fn notices(&self) -> RunNotices {
        let path = self.file(NOTICES);
        if !path.exists() {
            return RunNotices::default();
        }
        files::read_versioned(&path, notices::FORMAT).unwrap_or_else(|_| RunNotices::lost(NOTICES))
    }

    pub fn write_notices(&self, notices: &RunNotices) -> Result<()> {
        self.write_json(NOTICES, notices)
    }

    /// How the run's latest start ended. `None` if it is still going, or was killed.
    pub fn ending(&self) -> Option<RunEnding> {
        if self.file(NOTICES).exists() {
            return self.notices().ending;
        }
        let bytes = fs::read(self.file(SUMMARY)).ok()?;
        let summary = serde_json::from_slice(&bytes).ok()?;
        Some(RunEnding::from_summary(&summary))
    }

    /// The language that was chosen for the folder's own report, if one was.
    pub fn report_language(&self) -> Option<Language> {
        let path = self.file(REPORT_LANGUAGE);
        let stored: StoredReportLanguage = files::read_versioned(&path, REPORT_LANGUAGE_FORMAT).ok()?;
        stored.language
    }

    /// Whoever writes the folder's own report calls this, so that the next one can be in the same language.
    pub fn keep_report_language(&self, language: Option<Language>) -> Result<()> {
        self.write_json(REPORT_LANGUAGE, &StoredReportLanguage { format: REPORT_LANGUAGE_FORMAT, language })
    }

    pub fn write(&self, name: &str, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        // The manifest marks the folder as a run's. Without it the journal could not be taken up again.
        let survives = if name == MANIFEST { Survives::APowerCut } else { Survives::ACrash };
        files::replace_file(&self.file(name), survives, content)
    }

    /// The doctors' reviews as they stood when the folder's own report was last made from its studies.
    pub fn harm_reviews(&self) -> Result<Vec<HarmReview>> {
        let path = self.file(HARM_REVIEWS);
        if !path.exists() {
            return Ok(Vec::new());
        }
        let saved: SavedReviews = files::read_versioned(&path, harm_review::FORMAT)?;
        Ok(saved.reviews)
    }

    pub fn keep_harm_reviews(&self, reviews: &[HarmReview]) -> Result<()> {
        if reviews.is_empty() && !self.file(HARM_REVIEWS).exists() {
            return Ok(());
        }
        self.write_json(HARM_REVIEWS, &SavedReviews { format: harm_review::FORMAT, reviews: reviews.to_vec() })
    }

    pub fn write_json(&self, name: &str, document: &impl Serialize) -> Result<()> {
        self.write(name, |file| Ok(serde_json::to_writer_pretty(file, document)?))
    }

    /// Writes the rows unless there are none, or the file has them already.
    pub fn keep_rows<T: Serialize + Sync>(&self, name: &str, hash: &str, rows: &[T]) -> Result<()> {
        if rows.is_empty() || hash_of_file(&self.file(name)).is_ok_and(|stored| stored == hash) {
            return Ok(());
        }
        self.write(name, |file| json_lines::write_lines(file, rows, |row| row))
    }
}

fn hash_of_file(path: &Path) -> io::Result<String> {
    let mut hasher = blake3::Hasher::new();
    hasher.update_reader(File::open(path)?)?;
    Ok(hasher.finalize().to_hex().to_string())
}

kinds! {
    enum FolderRefusal {
        InUse { folder: PathBuf } => {
            en: "another clinjudge is running in {folder}; wait, or choose another --out",
            zh: "另一个 clinjudge 正在 {folder} 中运行；请等它结束，或用 --out 另选一个文件夹",
            service: {
                en: "another clinjudge is running in {folder}; wait for it to end",
                zh: "另一个 clinjudge 正在 {folder} 中运行；请等它结束",
            },
        }
        HoldsOtherFiles { folder: PathBuf, file: &'static str } => {
            en: "{folder} has a {file} but no manifest.json, so it is not a run folder; name another",
            zh: "{folder} 中有 {file} 却没有 manifest.json，不是评测文件夹；请另选一个",
        }
        NoManifest { folder: PathBuf } => {
            en: "{folder} is not a run folder: it has no manifest.json",
            zh: "{folder} 不是评测文件夹：其中没有 manifest.json",
        }
        ManifestDoesNotFit { folder: PathBuf } => {
            en: "the manifest.json in {folder} does not fit the cases beside it; restore it",
            zh: "{folder} 中的 manifest.json 与同一文件夹中的病例不符；请恢复它",
        }
        MissingOrChanged { path: PathBuf } => {
            en: "{path} is missing or was changed; run the run's command again to restore it",
            zh: "{path} 缺失或已被改动；重新运行该评测的命令即可恢复",
            service: {
                en: "{path} is missing or was changed; restore it",
                zh: "{path} 缺失或已被改动；请恢复它",
            },
        }
    }
}
