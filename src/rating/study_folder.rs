//! Rating studies on disk, under their run's `studies/`. The server and the command line may both be at work on one.

use std::collections::BTreeSet;
use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::masking::MaskedNames;
use super::questions;
use super::ratings::{LatestRatings, Rating, RatingLine};
use super::study::{BlindedAnswer, FORMAT, Rater, Study, StudyAnswer};
use crate::domain::notice::{Common, Context, Listed, Notice, Result, ensure, kinds};
use crate::store::files::{Survives, read_versioned, replace_file, sync_folder};
use crate::store::folder::RunFolder;
use crate::store::json_lines::write_lines;
use crate::text::compact_json;

pub(super) const STUDIES: &str = "studies";
const STUDY: &str = "study.json";
const BLINDED: &str = "blinded.jsonl";
const MASKED: &str = "masked.json";
const RATINGS: &str = "ratings.jsonl";

/// An editor on Windows may put this before the first line.
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
const LINES_LISTED: usize = 5;

#[derive(Default)]
struct RatingLines {
    ratings: Vec<RatingLine>,
    damaged_lines: Vec<usize>,
}

#[derive(Debug, Clone)]
pub struct StudyFolder {
    /// The run that holds it.
    pub run: RunFolder,
    pub number: u32,
    path: PathBuf,
}

/// A study that no other process changes or rates in while this is held.
pub struct LockedStudy<'a> {
    pub study: Study,
    folder: &'a StudyFolder,
    ratings: File,
}

impl LockedStudy<'_> {
    pub fn save(&mut self) -> Result<()> {
        self.study.format = FORMAT;
        self.folder.save(&self.study)
    }

    /// `added` is what raters see of the study's last answers, which are new. It is written first, so that a reader
    /// never meets an answer without it.
    pub fn save_with(&mut self, added: Vec<BlindedAnswer>) -> Result<()> {
        let mut blinded = self.folder.first_blinded(self.study.answers.len() - added.len())?;
        let first_new = blinded.len();
        blinded.extend(added);
        self.folder.write_blinded(&blinded)?;
        self.save()?;
        self.folder.add_masked_names(&blinded[first_new..])
    }

    pub fn blinded(&self) -> Result<Vec<BlindedAnswer>> {
        self.folder.all_blinded(&self.study)
    }

    /// `blinded` is what raters see of all its answers, in which `masked` has been hidden too.
    pub fn save_masked_anew(&mut self, blinded: &[BlindedAnswer], masked: &MaskedNames) -> Result<()> {
        self.folder.write_blinded(blinded)?;
        self.save()?;
        MaskedNames::add_to_file(&self.folder.path.join(MASKED), [masked])
    }

    pub fn append(&mut self, lines: &[RatingLine]) -> Result<()> {
        self.folder.append_to(&mut self.ratings, lines)
    }
}

impl StudyFolder {
    /// Returns `None` if the run has no study of that number.
    pub fn of(run: &RunFolder, number: u32) -> Option<Self> {
        Some(Self::numbered(run, number)).filter(Self::exists)
    }

    /// The oldest comes first.
    pub fn all(run: &RunFolder) -> Vec<Self> {
        Self::numbered_folders(run).into_iter().filter(Self::exists).collect()
    }

    fn numbered_folders(run: &RunFolder) -> Vec<Self> {
        let Ok(entries) = fs::read_dir(run.file(STUDIES)) else { return Vec::new() };
        let numbers: BTreeSet<u32> =
            entries.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
        numbers.into_iter().map(|number| Self::numbered(run, number)).collect()
    }

    fn numbered(run: &RunFolder, number: u32) -> Self {
        Self { run: run.clone(), number, path: run.file(STUDIES).join(number.to_string()) }
    }

    /// Two paths can lead to one study.
    pub fn is_the_same_as(&self, other: &Self) -> bool {
        self.number == other.number && self.path.canonicalize().ok() == other.path.canonicalize().ok()
    }

    pub(super) fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    fn exists(&self) -> bool {
        self.path.join(STUDY).is_file()
    }

    /// `study.json` is written last, because it is what makes the folder a study.
    pub fn create(run: &RunFolder, study: &Study, blinded: &[BlindedAnswer]) -> Result<Self> {
        let parent = run.file(STUDIES);
        let unwritable = || Common::CannotWriteInFolder { folder: parent.clone() };
        let created = Self::claim_next_number(run).with_context(unwritable)?;
        created.write_blinded(blinded)?;
        created.add_masked_names(blinded)?;
        File::create(created.path.join(RATINGS)).with_context(unwritable)?;
        created.save(study)?;
        sync_folder(&parent).with_context(unwritable)?;
        sync_folder(&run.path).with_context(unwritable)?;
        Ok(created)
    }

    /// Making the folder is the claim, so two processes cannot get the same number.
    fn claim_next_number(run: &RunFolder) -> io::Result<Self> {
        fs::create_dir_all(run.file(STUDIES))?;
        let mut number: u32 = 1;
        loop {
            let folder = Self::numbered(run, number);
            match fs::create_dir(&folder.path) {
                Ok(()) => return Ok(folder),
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
                Err(error) => return Err(error),
            }
        }
    }

    fn save(&self, study: &Study) -> Result<()> {
        replace_file(&self.path.join(STUDY), Survives::APowerCut, |file| Ok(serde_json::to_writer(file, study)?))
    }

    fn write_blinded(&self, blinded: &[BlindedAnswer]) -> Result<()> {
        replace_file(&self.path.join(BLINDED), Survives::APowerCut, |file| write_lines(file, blinded, |answer| answer))
    }

    pub fn study(&self) -> Result<Study> {
        let path = self.path.join(STUDY);
        let mut study: Study = read_versioned(&path, FORMAT)?;
        let has_known_answers = |rater: &Rater| {
            let are_known = rater.order.iter().chain(&rater.handed_on).all(|&answer| answer < study.answers.len());
            are_known && (rater.is_revoked || !rater.order.is_empty())
        };
        let has_a_known_draw = |answer: &StudyAnswer| answer.draw < study.draws.len();
        let is_whole = study.raters.iter().all(has_known_answers)
            && study.answers.iter().all(has_a_known_draw)
            && study.rubric.clone().checked().is_ok();
        ensure!(is_whole, StudyFolderRefusal::StudyWasChanged { path });
        if study.format < FORMAT {
            self.count_questions(&mut study)?;
        }
        Ok(study)
    }

    fn count_questions(&self, study: &mut Study) -> Result<()> {
        let blinded = if questions::are_on_points(&study.rubric) { self.all_blinded(study)? } else { Vec::new() };
        for (position, answer) in study.answers.iter_mut().enumerate() {
            let points = blinded.get(position).map_or(0, |shown| shown.points.len());
            answer.questions = questions::count(&study.rubric, points);
        }
        Ok(())
    }

    pub fn lock(&self) -> Result<LockedStudy<'_>> {
        let ratings = self.locked_ratings()?;
        Ok(LockedStudy { study: self.study()?, folder: self, ratings })
    }

    pub fn blinded(&self, answer: usize) -> Result<BlindedAnswer> {
        self.blinded_lines()?.nth(answer).and_then(parse_blinded).with_context(|| self.blinded_is_damaged())
    }

    pub fn all_blinded(&self, study: &Study) -> Result<Vec<BlindedAnswer>> {
        self.first_blinded(study.answers.len())
    }

    /// The file has more lines while answers are being added, or if that broke off.
    fn first_blinded(&self, count: usize) -> Result<Vec<BlindedAnswer>> {
        let answers: Option<Vec<BlindedAnswer>> = self.blinded_lines()?.take(count).map(parse_blinded).collect();
        answers.filter(|answers| answers.len() == count).with_context(|| self.blinded_is_damaged())
    }

    pub fn masked_names(&self) -> MaskedNames {
        MaskedNames::read(&self.path.join(MASKED))
    }

    /// Whatever adds answers to the study calls this with them.
    fn add_masked_names(&self, added: &[BlindedAnswer]) -> Result<()> {
        MaskedNames::add_to_file(&self.path.join(MASKED), added.iter().map(|answer| &answer.masked))
    }

    fn blinded_lines(&self) -> Result<io::Split<BufReader<File>>> {
        let file = File::open(self.path.join(BLINDED)).with_context(|| self.blinded_is_damaged())?;
        Ok(BufReader::new(file).split(b'\n'))
    }

    fn blinded_is_damaged(&self) -> StudyFolderRefusal {
        StudyFolderRefusal::AnswersAreDamaged { path: self.path.join(BLINDED) }
    }

    pub fn ratings(&self, study: &Study) -> Result<LatestRatings> {
        Ok(self.history(study)?.into_iter().map(|line| (line.rating.assignment(), line.rating)).collect())
    }

    /// Superseded ratings are among these. Damaged lines are passed over, and `damage` tells of them.
    pub fn history(&self, study: &Study) -> Result<Vec<RatingLine>> {
        Ok(self.read_ratings(study)?.ratings)
    }

    /// The numbers of the lines of `ratings.jsonl` that hold no rating of this study.
    pub fn damaged_lines(&self, study: &Study) -> Result<Vec<usize>> {
        Ok(self.read_ratings(study)?.damaged_lines)
    }

    /// A warning for each of the run's studies whose ratings do not all count.
    pub fn damage(run: &RunFolder) -> Vec<Notice> {
        let mut warnings = Vec::new();
        for study in Self::numbered_folders(run) {
            if !study.exists() {
                // A study that was never finished has no ratings, and nothing of it is lost.
                if last_written(&study.path.join(RATINGS)).is_some() {
                    let folder = run.name_of(&format!("{STUDIES}/{}", study.number));
                    warnings.push(StudyDamage::RatingsWithoutAStudy { folder }.into());
                }
                continue;
            }
            match study.study().and_then(|design| study.damaged_lines(&design)) {
                Ok(lines) => warnings.extend(study.warning_of(&lines)),
                Err(unreadable) => warnings.push(unreadable.into()),
            }
        }
        warnings
    }

    pub fn warning_of(&self, damaged_lines: &[usize]) -> Option<Notice> {
        if damaged_lines.is_empty() {
            return None;
        }
        let lines = Listed::first(LINES_LISTED, damaged_lines.iter().copied());
        Some(StudyDamage::DamagedRatings { file: format!("{STUDIES}/{}/{RATINGS}", self.number), lines }.into())
    }

    fn read_ratings(&self, study: &Study) -> Result<RatingLines> {
        let path = self.path.join(RATINGS);
        let bytes = fs::read(&path).context(Common::CannotRead { path })?;
        let text = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes);
        let mut read = RatingLines::default();
        for (line, number) in text.split(|&byte| byte == b'\n').zip(1..) {
            match serde_json::from_slice::<RatingLine>(line) {
                Ok(saved) if saved.rating.rater < study.raters.len() && saved.rating.answer < study.answers.len() => {
                    read.ratings.push(saved);
                }
                _ if line.trim_ascii().is_empty() => {}
                _ => read.damaged_lines.push(number),
            }
        }
        Ok(read)
    }

    /// Once this returns, the ratings survive a power cut.
    pub fn add(&self, ratings: &[Rating]) -> Result<()> {
        let on_the_page = |rating: &Rating| RatingLine { rating: rating.clone(), sheet: None };
        self.append_to(&mut self.locked_ratings()?, &ratings.iter().map(on_the_page).collect::<Vec<_>>())
    }

    fn append_to(&self, file: &mut File, lines: &[RatingLine]) -> Result<()> {
        append(file, lines).with_context(|| StudyFolderRefusal::CannotAppend { path: self.path.join(RATINGS) })
    }

    fn locked_ratings(&self) -> Result<File> {
        let path = self.path.join(RATINGS);
        let file = OpenOptions::new().read(true).append(true).open(&path).context(Common::CannotWrite { path })?;
        // Some network file systems have no locks, and appending is safe enough without.
        _ = file.lock();
        Ok(file)
    }

    /// Whether there is a rating that `file` cannot know of, because it is older or does not exist.
    pub fn has_ratings_after(&self, file: &Path) -> bool {
        match (last_written(&self.path.join(RATINGS)), last_written(file)) {
            (None, _) => false,
            (Some(_), None) => true,
            (Some(rated), Some(written)) => rated >= written,
        }
    }
}

fn parse_blinded(line: io::Result<Vec<u8>>) -> Option<BlindedAnswer> {
    serde_json::from_slice(&line.ok()?).ok()
}

fn append(file: &mut File, ratings: &[RatingLine]) -> io::Result<()> {
    let mut lines = Vec::new();
    if ends_in_a_torn_line(file)? {
        lines.push(b'\n');
    }
    for rating in ratings {
        compact_json::append_line(&mut lines, rating);
    }
    file.write_all(&lines)?;
    file.sync_data()
}

fn ends_in_a_torn_line(file: &mut File) -> io::Result<bool> {
    let is_empty = file.seek(SeekFrom::End(-1)).is_err();
    if is_empty {
        return Ok(false);
    }
    let mut last_byte = [0];
    file.read_exact(&mut last_byte)?;
    Ok(last_byte != [b'\n'])
}

/// An empty file counts as never written.
fn last_written(path: &Path) -> Option<SystemTime> {
    let metadata = fs::metadata(path).ok()?;
    if metadata.len() == 0 { None } else { metadata.modified().ok() }
}

kinds! {
    enum StudyFolderRefusal {
        StudyWasChanged { path: PathBuf } => {
            en: "{path} was changed; restore it",
            zh: "{path} 被改动过；请恢复原文件",
        }
        AnswersAreDamaged { path: PathBuf } => {
            en: "{path} is missing or was changed; restore it",
            zh: "{path} 缺失或被改动过；请恢复原文件",
        }
        CannotAppend { path: PathBuf } => {
            en: "cannot write {path}; free some disk space",
            zh: "无法写入 {path}；请腾出一些磁盘空间",
        }
    }
}

kinds! {
    enum StudyDamage {
        DamagedRatings { file: String, lines: Listed<usize> } => {
            en: "{file}: damaged lines are passed over: {lines}. The ratings on them do not count, and earlier ones \
                 may count in their place; restore the file, or have those answers rated again and delete the lines",
            zh: "{file}：已跳过损坏的行：{lines}。这些行上的评分未计入，较早的评分可能取而代之；\
                 请恢复该文件，或重新评这些回答后删除这些行",
        }
        RatingsWithoutAStudy { folder: String } => {
            en: "{folder} has ratings but no study.json, so none of them counts; restore that file",
            zh: "{folder} 中有评分却没有 study.json，因此这些评分都未计入；请恢复该文件",
        }
    }
}
