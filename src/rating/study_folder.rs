//! Rating studies on disk, under their run's `studies/`. The server and the command line may both be at work on one.

use std::fs::{self, File, OpenOptions};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::ratings::{Latest, Rating};
use super::study::{Blinded, FORMAT, Study};
use crate::domain::notice::{Context, Result, ensure};
use crate::store::folder::{self, RunFolder};
use crate::text::compact_json;

const STUDIES: &str = "studies";
const STUDY: &str = "study.json";
const BLINDED: &str = "blinded.jsonl";
const RATINGS: &str = "ratings.jsonl";

#[derive(Debug, Clone)]
pub struct StudyFolder {
    pub number: u32,
    path: PathBuf,
}

impl StudyFolder {
    pub fn of(run: &RunFolder, number: u32) -> Option<Self> {
        Some(Self { number, path: run.file(STUDIES).join(number.to_string()) })
            .filter(|it| it.path.join(STUDY).is_file())
    }

    /// Oldest first.
    pub fn all(run: &RunFolder) -> Vec<Self> {
        let entries = fs::read_dir(run.file(STUDIES)).into_iter().flatten().flatten();
        let mut all: Vec<Self> =
            entries.filter_map(|entry| Self::of(run, entry.file_name().to_str()?.parse().ok()?)).collect();
        all.sort_by_key(|it| it.number);
        all
    }

    pub fn create(run: &RunFolder, study: &Study, blinded: &[Blinded]) -> Result<Self> {
        let parent = run.file(STUDIES);
        let unwritable = || format!("cannot write to {}", parent.display());
        fs::create_dir_all(&parent).with_context(unwritable)?;
        let claim = |number: u32| match fs::create_dir(parent.join(number.to_string())) {
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => None,
            made => Some(made.map(|()| number)),
        };
        let number = (1..).find_map(claim).transpose().with_context(unwritable)?.unwrap_or_default();
        let own = Self { number, path: parent.join(number.to_string()) };
        folder::replace_file(&own.path.join(BLINDED), true, |file| folder::write_lines(file, blinded, |it| it))?;
        File::create(own.path.join(RATINGS)).with_context(unwritable)?;
        own.save(study)?;
        [&parent, &run.path].iter().try_for_each(|path| folder::sync_folder(path)).with_context(unwritable)?;
        Ok(own)
    }

    fn save(&self, study: &Study) -> Result<()> {
        folder::replace_file(&self.path.join(STUDY), true, |file| Ok(serde_json::to_writer(file, study)?))
    }

    pub fn study(&self) -> Result<Study> {
        let study: Study = folder::read_versioned(&self.path.join(STUDY), FORMAT)?;
        let fits = |order: &[usize]| !order.is_empty() && order.iter().all(|&at| at < study.answers.len());
        let is_whole = study.raters.iter().all(|rater| fits(&rater.order)) && study.rubric.clone().checked().is_ok();
        ensure!(is_whole, "{} was changed; restore it", self.path.join(STUDY).display());
        Ok(study)
    }

    /// `false` if there is no such rater.
    pub fn revoke(&self, rater: usize) -> Result<bool> {
        let _locked = self.locked_ratings()?;
        let mut study = self.study()?;
        let Some(own) = study.raters.get_mut(rater) else { return Ok(false) };
        own.is_revoked = true;
        self.save(&study).map(|()| true)
    }

    fn blinded_lines(&self) -> Result<impl Iterator<Item = std::io::Result<Vec<u8>>>> {
        Ok(BufReader::new(File::open(self.path.join(BLINDED)).with_context(|| self.damaged())?).split(b'\n'))
    }

    fn damaged(&self) -> String {
        format!("{} is missing or was changed; restore it", self.path.join(BLINDED).display())
    }

    pub fn blinded(&self, answer: usize) -> Result<Blinded> {
        let line = self.blinded_lines()?.nth(answer).and_then(Result::ok);
        line.and_then(|line| serde_json::from_slice(&line).ok()).with_context(|| self.damaged())
    }

    pub fn all_blinded(&self, study: &Study) -> Result<Vec<Blinded>> {
        let all: Option<Vec<Blinded>> =
            self.blinded_lines()?.map(|line| serde_json::from_slice(&line.ok()?).ok()).collect();
        all.filter(|all| all.len() == study.answers.len()).with_context(|| self.damaged())
    }

    pub fn ratings(&self, study: &Study) -> Result<Latest> {
        Ok(self.history(study)?.into_iter().map(|it| ((it.rater, it.answer), it)).collect())
    }

    /// Superseded ratings too. A line that a crash tore was never acknowledged, and is passed over.
    pub fn history(&self, study: &Study) -> Result<Vec<Rating>> {
        let path = self.path.join(RATINGS);
        let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let all = bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Rating>(line).ok());
        let known = all.filter(|it| it.rater < study.raters.len() && it.answer < study.answers.len());
        Ok(known.collect())
    }

    /// Once this returns, the ratings survive a power cut.
    pub fn add(&self, ratings: &[Rating]) -> Result<()> {
        let mut file = self.locked_ratings()?;
        let mut append = || {
            let mut last = [b'\n'];
            if file.seek(SeekFrom::End(-1)).is_ok() {
                file.read_exact(&mut last)?;
            }
            let mut lines = if last == [b'\n'] { Vec::new() } else { vec![b'\n'] };
            ratings.iter().for_each(|rating| compact_json::append_line(&mut lines, rating));
            file.write_all(&lines).and_then(|()| file.sync_data())
        };
        append().with_context(|| format!("cannot write {}; free some disk space", self.path.join(RATINGS).display()))
    }

    fn locked_ratings(&self) -> Result<File> {
        let path = self.path.join(RATINGS);
        let file = OpenOptions::new()
            .read(true)
            .append(true)
            .open(&path)
            .with_context(|| format!("cannot write {}", path.display()))?;
        // Some network file systems have no locks, and appending is safe enough without.
        _ = file.lock();
        Ok(file)
    }

    /// Whether a rating came after `file` was written, or that does not exist.
    pub fn has_ratings_after(&self, file: &Path) -> bool {
        let changed = |path: &Path| fs::metadata(path).ok().filter(|it| it.len() > 0).and_then(|it| it.modified().ok());
        let rated = changed(&self.path.join(RATINGS));
        rated.is_some() && rated >= changed(file)
    }
}
