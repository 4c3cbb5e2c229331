//! Carries out an agreement study: reads the ratings, analyses them, and saves the results beside the run.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::own_files::assets_beside;
use crate::analysis::agreement::{
    self, Agreement, AgreementOptions, OffScale, RatingSources, Ratings, SavedAgreement, Scales, Vocabulary,
};
use crate::analysis::score;
use crate::client::event::{Event, Listener};
use crate::domain::criteria::lowest_score;
use crate::domain::notice::{Common, Context, FrontEnd, KeptNotice, Notice, Result, bail, ensure, kinds};
use crate::domain::rubric::{OVERALL, Rubric, RubricKind};
use crate::input::{ColumnChoice, ColumnRole, InputFile, Origin, ratings};
use crate::rating::organise;
use crate::rating::study_folder::StudyFolder;
use crate::settings::assets::Assets;
use crate::stats::Scale;
use crate::stats::bootstrap::Bootstrap;
use crate::store::folder::{self, RunFolder, StoredRun};

pub const EPSILON: f64 = 0.2;
pub const RESAMPLES: u32 = 2000;

/// The results go here when there is neither a run nor a folder of the user's choice.
const DEFAULT_FOLDER: &str = "runs/agreement";
/// The other names of this rubric's dimensions are understood whatever the rubric.
pub const FALLBACK_RUBRIC: &str = "cmb-clin";

pub struct AgreementRequest {
    pub humans: Vec<Origin>,
    pub run: Option<PathBuf>,
    pub judged: Vec<Origin>,
    /// Each is `ROLE.NAME=SOURCE`.
    pub columns: Vec<String>,
    /// A scale without a name is for every dimension.
    pub scales: Vec<(Option<String>, Scale)>,
    pub rubric: Option<String>,
    pub off_scale: OffScale,
    pub epsilon: f64,
    pub resamples: u32,
    pub seed: u64,
    pub out: Option<PathBuf>,
    pub config: Option<PathBuf>,
}

impl AgreementRequest {
    /// A request with the default of every other choice.
    pub fn new(humans: Vec<Origin>, run: Option<PathBuf>) -> Self {
        Self {
            humans,
            run,
            judged: Vec::new(),
            columns: Vec::new(),
            scales: Vec::new(),
            rubric: None,
            off_scale: OffScale::Drop,
            epsilon: EPSILON,
            resamples: RESAMPLES,
            seed: 0,
            out: None,
            config: None,
        }
    }

    /// Opens a file of ratings, with what the user says about its columns.
    fn open(&self, origin: &Origin, role: ColumnRole) -> Result<InputFile> {
        let by_role = [(ColumnRole::Human, &self.humans), (ColumnRole::Judged, &self.judged)];
        let roles: Vec<ColumnRole> =
            by_role.iter().filter(|(_, files)| !files.is_empty()).map(|&(role, _)| role).collect();
        Ok(origin.open()?.in_role(role, &ColumnChoice::parse_all(&self.columns, &roles)?))
    }

    fn has_only_example_ratings(&self) -> bool {
        !self.humans.is_empty() && self.humans.iter().all(|origin| matches!(origin, Origin::Bundled { .. }))
    }
}

/// Returns the results, and the folder that they were saved in.
pub fn agree(request: &AgreementRequest, listener: &Listener) -> Result<(Agreement, RunFolder)> {
    let run = match &request.run {
        Some(path) => Some(RunFolder::new(path).read()?),
        None => None,
    };
    let mut damage: Vec<_> = run.iter().flat_map(|run| run.damage.iter().cloned()).collect();
    damage.extend(request.run.iter().flat_map(|path| StudyFolder::damage(&RunFolder::new(path))));
    let Some(mut saved) = analyse(request, run.as_ref(), listener)? else {
        // The damage may be why there are none.
        for warning in damage {
            listener(Event::Warning(warning));
        }
        bail!(AgreeRefusal::NoHumanRatings);
    };
    saved.agreement.warnings.extend(damage);

    let chosen_path = request.out.clone().or_else(|| request.run.clone());
    let folder = RunFolder::new(chosen_path.unwrap_or_else(|| DEFAULT_FOLDER.into()));
    fs::create_dir_all(&folder.path).with_context(|| Common::CannotWriteInOut { folder: folder.path.clone() })?;
    folder.write(folder::AGREEMENT, |file| Ok(serde_json::to_writer(file, &saved)?))?;
    Ok((saved.agreement, folder))
}

/// The agreement with the ratings that a run's studies have so far.
pub fn of_studies(folder: &RunFolder, run: &StoredRun) -> Result<Option<SavedAgreement>> {
    let request = AgreementRequest::new(Vec::new(), Some(folder.path.clone()));
    let silent: Listener = Arc::new(drop);
    let saved = analyse(&request, Some(run), &silent)?;
    Ok(saved.map(|saved| SavedAgreement { name: run.name.clone(), ..saved }))
}

/// `None` if nobody has rated anything.
fn analyse(request: &AgreementRequest, run: Option<&StoredRun>, listener: &Listener) -> Result<Option<SavedAgreement>> {
    let scales = scales(request, run)?;
    let mut file_warnings = Vec::new();
    let judges = read_judges_scores(request, run, &scales, &mut file_warnings)?;
    let mut humans = read_human_ratings(request, &judges, &scales, &mut file_warnings)?;
    let remarks = match &request.run {
        Some(path) => organise::gather(&RunFolder::new(path), &mut humans)?,
        None => Vec::new(),
    };
    if request.humans.is_empty() && humans.scores.is_empty() {
        return Ok(None);
    }
    agreement::add_shares_of_claims(&mut humans, &judges, &scales);

    let sources = RatingSources { humans: &humans, judges: &judges, scales: &scales, off_scale: request.off_scale };
    let (study, intake) = agreement::join(&sources).inspect_err(|_| {
        // How the files were read may be why they cannot be joined.
        for warning in &file_warnings {
            listener(Event::Warning(warning.clone()));
        }
    })?;
    let settings = AgreementOptions {
        bootstrap: Bootstrap { resamples: request.resamples as usize, seed: request.seed },
        epsilon: request.epsilon,
    };
    listener(Event::Started { steps: agreement::steps(&study) as u64 });
    let step_done = || listener(Event::Progress { steps: 1, called: true });
    let mut agreement = agreement::analyse(&study, intake, settings, &step_done);
    listener(Event::Finished);

    agreement.warnings.splice(..0, file_warnings);
    agreement.protocol = run.map(|run| run.plan.manifest.protocol(0));
    agreement.example = request.has_only_example_ratings();
    let of_studies_only = request.humans.is_empty() && request.judged.is_empty();
    let kept_warnings =
        agreement.warnings.iter().map(|warning| KeptNotice::new(warning, FrontEnd::CommandLine)).collect();
    Ok(Some(SavedAgreement {
        agreement,
        kept_warnings,
        rated: study.rated(),
        remarks,
        of_studies_only,
        name: String::new(),
        lacks_newer_ratings: false,
    }))
}

fn scales(request: &AgreementRequest, run: Option<&StoredRun>) -> Result<Scales> {
    let rubric = match &request.rubric {
        Some(name) => Some(assets_beside(request.config.as_deref())?.rubric(name)?),
        None => run.and_then(|run| run.plan.manifest.judging.as_ref()).map(|judging| judging.rubric.clone()),
    };
    let mut given = match (run, &rubric) {
        (Some(run), Some(rubric)) => scales_of_checks(run, rubric),
        _ => Vec::new(),
    };
    // The user's scales come last, because the last for a dimension counts.
    given.extend(request.scales.iter().cloned());
    Ok(Scales { rubric, fallback_names: Assets::new(None).rubric(FALLBACK_RUBRIC)?, given })
}

/// A rubric of key points or criteria has no dimensions to take scales from.
fn scales_of_checks(run: &StoredRun, rubric: &Rubric) -> Vec<(Option<String>, Scale)> {
    let mut scales = Vec::new();
    if ![RubricKind::Dimensions, RubricKind::Faithfulness].contains(&rubric.kind) {
        scales.push((Some(agreement::MET.to_owned()), Scale::SHARE));
    }
    if rubric.kind == RubricKind::Criteria {
        // Criteria with negative points can take an answer's score below zero.
        let turns = run.plan.cases.iter().flat_map(|case| &case.turns);
        let lowest_scores = turns.map(|turn| lowest_score(rubric.criteria.iter().chain(&turn.criteria)));
        scales.push((Some(OVERALL.to_owned()), Scale { min: lowest_scores.fold(0.0, f64::min), max: 1.0 }));
    }
    scales
}

fn read_judges_scores(
    request: &AgreementRequest,
    run: Option<&StoredRun>,
    scales: &Scales,
    warnings: &mut Vec<Notice>,
) -> Result<Ratings> {
    let mut judges = Ratings::default();
    if let Some(run) = run {
        judges.add_run(&run.plan, &score::items(&run.plan, &run.records));
    }
    let judges_of_the_run = judges.raters.clone();
    for origin in &request.judged {
        let file = request.open(origin, ColumnRole::Judged)?;
        let mut judge = default_rater(&file, &request.judged);
        if judges_of_the_run.contains(&judge) {
            judge.clone_from(&file.name);
        }
        let scores_before = judges.scores.len();
        ratings::read(&file, &judge, &Vocabulary::for_judges(scales, &judges), &mut judges)?;
        ensure!(judges.scores.len() > scores_before, AgreeRefusal::JudgeWithoutScores { file: file.name });
        warnings.extend(file.take_warnings());
    }
    Ok(judges)
}

fn read_human_ratings(
    request: &AgreementRequest,
    judges: &Ratings,
    scales: &Scales,
    warnings: &mut Vec<Notice>,
) -> Result<Ratings> {
    let mut humans = Ratings::default();
    if request.humans.is_empty() {
        return Ok(humans);
    }
    let vocabulary = Vocabulary::for_humans(scales, judges);
    for origin in &request.humans {
        let file = request.open(origin, ColumnRole::Human)?;
        ratings::read(&file, &default_rater(&file, &request.humans), &vocabulary, &mut humans)?;
        warnings.extend(file.take_warnings());
    }
    warnings.extend(ratings::raters_spelt_in_two_ways(&humans));
    Ok(humans)
}

/// Files of one name in different folders are different raters'.
fn default_rater(file: &InputFile, all: &[Origin]) -> String {
    let own = Path::new(&file.name);
    let is_a_namesake = |other: &Path| other.file_stem() == own.file_stem() && other.parent() != own.parent();
    if all.iter().any(|origin| is_a_namesake(Path::new(&origin.name()))) { file.name.clone() } else { file.stem() }
}

kinds! {
    enum AgreeRefusal {
        JudgeWithoutScores { file: String } => {
            en: "{file} has no score in any row; leave it out, or see how it is read with `clinjudge inspect`",
            zh: "{file} 的各行都没有分数；请去掉它，或用 `clinjudge inspect` 查看它是如何读取的",
        }
        NoHumanRatings => {
            en: "there are no human ratings; add --human FILE, or collect some with `clinjudge study`",
            zh: "没有人工评分；请添加 --human FILE，或用 `clinjudge study` 收集",
        }
    }
}
