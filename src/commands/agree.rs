//! Carries out an agreement study: reads the ratings, analyses them, and saves the results beside the run.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::own_files::assets_beside;
use crate::analysis::agreement::{
    self, Agreement, AgreementOptions, OffScale, RatingSources, Ratings, SavedAgreement, Scales, Vocabulary,
};
use crate::analysis::score::{self, Item};
use crate::client::event::{Event, Listener};
use crate::domain::criteria::lowest_score;
use crate::domain::notice::{Common, Context, FrontEnd, KeptNotice, Notice, Result, bail, ensure, kinds};
use crate::domain::rubric::{OVERALL, Rubric, RubricKind};
use crate::input::ratings::{self, LoneRater};
use crate::input::{ColumnChoice, ColumnRole, InputFile, Origin};
use crate::rating::drawn_answers::{self, DrawnAnswer};
use crate::rating::gathering::{self, CheckedRuns};
use crate::rating::run_answers::RunAnswers;
use crate::rating::{linked_runs, ratings_table};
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
    /// Each is a file of ratings, or the folder of a run that has studies.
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

/// A run whose verdicts are checked.
pub struct JudgedRun<'a> {
    folder: RunFolder,
    pub stored: &'a StoredRun,
    pub items: Vec<Item<'a>>,
}

/// The humans' side as it was read.
#[derive(Default)]
struct HumanSources {
    /// The ratings that name their answers by ids.
    ratings: Ratings,
    lone_raters: Vec<LoneRater>,
    /// The ratings of studies, which know their answers by what those say.
    drawn: Vec<DrawnAnswer>,
}

impl<'a> JudgedRun<'a> {
    pub fn new(folder: RunFolder, stored: &'a StoredRun) -> Self {
        Self { folder, stored, items: score::items(&stored.plan, &stored.records) }
    }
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
    let mut damage = Vec::new();
    let mut run = None;
    if let Some(path) = &request.run {
        let folder = RunFolder::new(path);
        let stored = folder.read()?;
        damage = [stored.damage.clone(), linked_runs::damage(&folder)].concat();
        run = Some((folder, stored));
    }
    let runs: Vec<JudgedRun> = run.iter().map(|(folder, stored)| JudgedRun::new(folder.clone(), stored)).collect();
    let Some(mut saved) = analyse(request, &runs, listener)? else {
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
    let saved = of_studies_in(&[JudgedRun::new(folder.clone(), run)])?;
    Ok(saved.map(|saved| SavedAgreement { name: run.name.clone(), ..saved }))
}

/// The same for the verdicts of several runs, which have one protocol and no model in common.
pub fn of_studies_in(runs: &[JudgedRun]) -> Result<Option<SavedAgreement>> {
    let silent: Listener = Arc::new(drop);
    analyse(&AgreementRequest::new(Vec::new(), None), runs, &silent)
}

/// `None` if nobody has rated anything of the runs.
fn analyse(request: &AgreementRequest, runs: &[JudgedRun], listener: &Listener) -> Result<Option<SavedAgreement>> {
    let run = runs.first().map(|run| run.stored);
    let scales = scales(request, run)?;
    let mut file_warnings = Vec::new();
    let judges = read_judges_scores(request, runs, &scales, &mut file_warnings)?;
    let HumanSources { ratings: mut humans, lone_raters, mut drawn } =
        read_human_ratings(request, &judges, &scales, &mut file_warnings)?;
    let has_only_study_ratings = humans.scores.is_empty() && !drawn.is_empty();
    drawn.extend(drawn_answers::for_runs(runs.iter().map(|run| &run.folder))?);
    let checked_runs = if drawn.is_empty() { None } else { checked_runs(runs) };
    let gathered = gathering::gather(&drawn, checked_runs.as_ref(), &mut humans);
    file_warnings.extend(gathered.warnings);
    file_warnings.extend(ratings::pass_over_consensus(&mut humans, lone_raters, &scales));
    file_warnings.extend(ratings::raters_spelt_in_two_ways(&humans));
    // How the files were read may be why they cannot be joined.
    let tell_of_the_files = || {
        for warning in &file_warnings {
            listener(Event::Warning(warning.clone()));
        }
    };
    if humans.scores.is_empty() && (request.humans.is_empty() || has_only_study_ratings) {
        tell_of_the_files();
        return Ok(None);
    }

    agreement::add_shares_of_claims(&mut humans, &judges, &scales);

    let sources = RatingSources { humans: &humans, judges: &judges, scales: &scales, off_scale: request.off_scale };
    let (study, intake) = agreement::join(&sources).inspect_err(|_| tell_of_the_files())?;
    let settings = AgreementOptions {
        bootstrap: Bootstrap { resamples: request.resamples as usize, seed: request.seed },
        epsilon: request.epsilon,
    };
    listener(Event::Started { steps: agreement::steps(&study) as u64 });
    let step_done = || listener(Event::Progress { steps: 1, called: true });
    let mut agreement = agreement::analyse(&study, intake, settings, &step_done);
    listener(Event::Finished);

    agreement.withhold_corrected_scores(&gathered.unevenly_sampled);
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
        remarks: gathered.remarks,
        of_studies_only,
        name: String::new(),
        lacks_newer_ratings: false,
    }))
}

/// Returns `None` without a run that has a judge.
fn checked_runs<'a>(runs: &'a [JudgedRun<'a>]) -> Option<CheckedRuns<'a>> {
    let mut answers = RunAnswers::new(&runs.first()?.stored.plan.manifest.judging.as_ref()?.rubric);
    for run in runs {
        answers.add(&run.stored.plan, &run.items);
    }
    Some(CheckedRuns { names: runs.iter().map(|run| run.stored.name.as_str()).collect(), answers })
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
    runs: &[JudgedRun],
    scales: &Scales,
    warnings: &mut Vec<Notice>,
) -> Result<Ratings> {
    let mut judges = Ratings::default();
    for run in runs {
        judges.add_run(&run.stored.plan, &run.items);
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
) -> Result<HumanSources> {
    let mut humans = HumanSources::default();
    if request.humans.is_empty() {
        return Ok(humans);
    }
    let vocabulary = Vocabulary::for_humans(scales, judges);
    for origin in &request.humans {
        if let Some(path) = origin.path().filter(|path| path.is_dir()) {
            let folder = RunFolder::new(path);
            let drawn = drawn_answers::for_run(&folder)?;
            ensure!(!drawn.is_empty(), AgreeRefusal::FolderWithoutStudies { folder: path.to_owned() });
            humans.drawn.extend(drawn);
            warnings.extend(linked_runs::damage(&folder));
            continue;
        }
        let file = request.open(origin, ColumnRole::Human)?;
        // An export has its own columns, whatever `--column` says of the other files.
        if let Some(drawn) = ratings_table::read(&InputFile::from_bytes(&file.name, file.bytes.to_vec()))? {
            humans.drawn.extend(drawn);
            continue;
        }
        let raters_before = humans.ratings.raters.len();
        ratings::read(&file, &default_rater(&file, &request.humans), &vocabulary, &mut humans.ratings)?;
        warnings.extend(file.take_warnings());
        if humans.ratings.raters.len() == raters_before + 1 {
            let name = humans.ratings.raters[raters_before].clone();
            humans.lone_raters.push(LoneRater { file: file.name, name });
        }
    }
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
        FolderWithoutStudies { folder: PathBuf } => {
            en: "{folder} is a folder without a rating study; give --human a file, or the folder of a run that has one",
            zh: "{folder} 是文件夹，其中没有评分任务；请给 --human 指定一个文件，或含有评分任务的评测文件夹",
        }
        NoHumanRatings => {
            en: "there are no human ratings of these answers; add --human FILE or --human RUN_FOLDER, or collect some \
                 with `clinjudge study`",
            zh: "这些回答没有人工评分；请用 --human 指定评分文件或另一个评测的文件夹，或用 `clinjudge study` 收集",
        }
    }
}
