//! Carries out an agreement study: reads the ratings, analyses them, and saves the results beside the run.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::own_files::assets_beside;
use super::several_runs::{self, KnownAnswers};
use crate::analysis::agreement::{
    self, AgreementOptions, AnswerKey, ExplainedDisagreement, Intake, JoinedRatings, OffScale, RatingSources, Ratings,
    SavedAgreement, Scales, Vocabulary,
};
use crate::analysis::score::{self, Item};
use crate::analysis::tuning;
use crate::client::event::{Event, Listener};
use crate::domain::criteria::lowest_score;
use crate::domain::manifest::Judging;
use crate::domain::notice::{Common, Context, FrontEnd, KeptNotice, Notice, Refusal, Result, ensure, kinds};
use crate::domain::rubric::{OVERALL, Rubric, RubricKind};
use crate::input::ratings::{self, LoneRater};
use crate::input::{ColumnChoice, ColumnRole, InputFile, Origin};
use crate::output::export::{self, ExportedTable};
use crate::rating::drawn_answers::{self, DrawnAnswer};
use crate::rating::gathering::{self, CheckedRuns, Gathered};
use crate::rating::run_answers::RunAnswers;
use crate::rating::{linked_runs, ratings_table, reviews};
use crate::settings::assets::Assets;
use crate::stats::Scale;
use crate::stats::bootstrap::Bootstrap;
use crate::store::folder::{self, RunFolder, StoredRun};
use crate::store::run_names;

pub const EPSILON: f64 = 0.2;
pub const RESAMPLES: u32 = 2000;

/// The results go here when there is neither just one run nor a folder of the user's choice.
const DEFAULT_FOLDER: &str = "runs/agreement";
/// The other names of this rubric's dimensions are understood whatever the rubric.
pub const FALLBACK_RUBRIC: &str = "cmb-clin";

pub struct AgreementRequest {
    /// Each is a file of ratings, or the folder of a run that has studies.
    pub humans: Vec<Origin>,
    pub runs: Vec<PathBuf>,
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
    /// Beside other runs, its judges may go by other names than in its manifest.
    judging: Option<&'a Judging>,
    pub items: Vec<Item<'a>>,
}

/// People's ratings beside the judges' scores, and what there is to say about how they were read.
pub struct RatingsSideBySide {
    pub joined: JoinedRatings,
    pub intake: Intake,
    pub warnings: Vec<Notice>,
    humans: Ratings,
    judges: Ratings,
    gathered: Gathered,
}

/// All that `agree` works out.
pub struct Checked {
    pub saved: SavedAgreement,
    pub disagreements: ExportedTable,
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
        Self {
            folder,
            stored,
            judging: stored.plan.manifest.judging.as_ref(),
            items: score::items(&stored.plan, &stored.records),
        }
    }
}

impl AgreementRequest {
    /// A request with the default of every other choice.
    pub fn new(humans: Vec<Origin>, runs: Vec<PathBuf>) -> Self {
        Self {
            humans,
            runs,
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

impl Checked {
    pub fn save(&self, folder: &RunFolder) -> Result<()> {
        fs::create_dir_all(&folder.path).with_context(|| Common::CannotWriteInOut { folder: folder.path.clone() })?;
        folder.write(folder::AGREEMENT, |file| Ok(serde_json::to_writer(file, &self.saved)?))?;
        let table = export::csv(&self.disagreements)?;
        folder.write(folder::DISAGREEMENTS, |file| file.write_all(&table))
    }
}

/// Returns the results, and the folder that they were saved in.
pub fn agree(request: &AgreementRequest, listener: &Listener) -> Result<(Checked, RunFolder)> {
    let checked = check(request, listener)?;
    let folder = RunFolder::new(match (&request.out, &request.runs[..]) {
        (Some(path), _) | (None, [path]) => path.as_path(),
        (None, _) => Path::new(DEFAULT_FOLDER),
    });
    checked.save(&folder)?;
    Ok((checked, folder))
}

pub fn check(request: &AgreementRequest, listener: &Listener) -> Result<Checked> {
    let stored = run_names::read_all(&request.runs)?;
    let names = if stored.len() > 1 { several_runs::names_apart(&stored)? } else { Vec::new() };
    let mut about_the_runs = Vec::new();
    let mut runs = Vec::new();
    for (path, stored) in request.runs.iter().zip(&stored) {
        let folder = RunFolder::new(path);
        about_the_runs.extend(stored.damage.iter().cloned().chain(linked_runs::damage(&folder)));
        runs.push(JudgedRun::new(folder, stored));
    }
    let mut known_answers = KnownAnswers::default();
    let mut divided_models = Vec::new();
    for (run, names) in runs.iter_mut().zip(&names) {
        run.judging = Some(&names.judging);
        if let Some(other_answers) = known_answers.set_other_answers_apart(run.stored, &mut run.items, names) {
            divided_models.push((&names.judging.judges, other_answers.divided_models));
            about_the_runs.push(other_answers.warning);
        }
    }

    let Some(ratings) = join_ratings(request, &runs, listener)? else {
        // The damage may be why there are none.
        for warning in about_the_runs {
            listener(Event::Warning(warning));
        }
        return Err(no_human_ratings(&runs));
    };
    let disagreements = table_of_disagreements(&ratings, &runs)?;
    let claims = ratings.judges.claim_numbers.clone();
    let mut saved = analyse(request, &runs, ratings, listener);
    for disagreement in saved.agreement.results.iter_mut().flat_map(|result| &mut result.bias.disagreements) {
        disagreement.claim = claims.text_of(&disagreement.answer).map(str::to_owned);
    }
    for (judges, models) in divided_models {
        let is_of_that_run = |name: &str| judges.iter().any(|judge| judge == name) || name == judges.join("+");
        saved.agreement.withhold_corrected_scores_by(is_of_that_run, &models);
    }
    saved.agreement.warnings.extend(about_the_runs);
    if runs.len() > 1 {
        // The results are no one run's, and no report may take them for that.
        saved.agreement.protocol = None;
        saved.of_studies_only = false;
    }
    Ok(Checked { saved, disagreements })
}

pub fn no_human_ratings(runs: &[JudgedRun]) -> Refusal {
    let has_a_review = runs.iter().any(|run| !reviews::of_run(&run.folder).is_empty());
    Refusal::new(if has_a_review { AgreeRefusal::OnlyReviews } else { AgreeRefusal::NoHumanRatings })
}

fn table_of_disagreements(ratings: &RatingsSideBySide, runs: &[JudgedRun]) -> Result<ExportedTable> {
    let RatingsSideBySide { joined, humans, judges, gathered, .. } = ratings;
    let mut disagreements = agreement::largest_disagreements(joined, humans, judges, &gathered.remarks)?;
    // A masked run's folder holds no identifiers, and a file of ratings has not been through its door.
    if runs.iter().any(|run| run.stored.plan.manifest.privacy.masking.is_some()) {
        disagreements.iter_mut().for_each(ExplainedDisagreement::mask_the_reasons);
    }
    let mut questions = FxHashMap::default();
    for run in runs {
        for (item, key) in run.items.iter().zip(AnswerKey::of_all(&run.items)) {
            questions.insert(key, item.job.case.turns[item.index].question.as_str());
        }
    }
    Ok(export::disagreements(&disagreements, &questions))
}

/// The agreement with the ratings that a run's studies have so far.
pub fn of_studies(folder: &RunFolder, run: &StoredRun) -> Result<Option<SavedAgreement>> {
    let saved = of_studies_in(&[JudgedRun::new(folder.clone(), run)])?;
    Ok(saved.map(|saved| SavedAgreement { name: run.name.clone(), ..saved }))
}

/// The same for the verdicts of several runs, which have one protocol and no model in common.
pub fn of_studies_in(runs: &[JudgedRun]) -> Result<Option<SavedAgreement>> {
    let silent: Listener = Arc::new(drop);
    let request = AgreementRequest::new(Vec::new(), Vec::new());
    let ratings = join_ratings(&request, runs, &silent)?;
    Ok(ratings.map(|ratings| analyse(&request, runs, ratings, &silent)))
}

/// `None` if nobody has rated anything of the runs.
pub fn join_ratings(
    request: &AgreementRequest,
    runs: &[JudgedRun],
    listener: &Listener,
) -> Result<Option<RatingsSideBySide>> {
    let scales = scales(request, runs.first().map(|run| run.stored))?;
    let mut file_warnings = Vec::new();
    let judges = read_judges_scores(request, runs, &scales, &mut file_warnings)?;
    let HumanSources { ratings: mut humans, lone_raters, mut drawn } =
        read_human_ratings(request, &judges, &scales, &mut file_warnings)?;
    let has_only_study_ratings = humans.scores.is_empty() && !drawn.is_empty();
    drawn.extend(drawn_answers::for_runs(runs.iter().map(|run| &run.folder))?);
    let checked_runs = if drawn.is_empty() { None } else { checked_runs(runs) };
    let mut gathered = gathering::gather(&drawn, checked_runs.as_ref(), &mut humans);
    file_warnings.append(&mut gathered.warnings);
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
    let (joined, intake) = agreement::join(&sources).inspect_err(|_| tell_of_the_files())?;
    Ok(Some(RatingsSideBySide { joined, intake, warnings: file_warnings, humans, judges, gathered }))
}

fn analyse(
    request: &AgreementRequest,
    runs: &[JudgedRun],
    ratings: RatingsSideBySide,
    listener: &Listener,
) -> SavedAgreement {
    let RatingsSideBySide { joined: study, intake, warnings: file_warnings, gathered, .. } = ratings;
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
    let rated = study.rated();
    let mut calibrated = Vec::new();
    for run in runs {
        let Some(judging) = run.judging else { continue };
        agreement.warnings.extend(tuning::rated_on_cases_that_chose(judging, &run.items, &rated));
        calibrated.extend(tuning::calibrated_judge(judging, &run.items, &rated));
    }
    agreement.allow_for_calibrations(&calibrated);
    agreement.protocol = runs.first().map(|run| run.stored.plan.manifest.protocol(0));
    agreement.example = request.has_only_example_ratings();
    let of_studies_only = request.humans.is_empty() && request.judged.is_empty();
    let kept_warnings =
        agreement.warnings.iter().map(|warning| KeptNotice::new(warning, FrontEnd::CommandLine)).collect();
    SavedAgreement {
        agreement,
        kept_warnings,
        rated,
        remarks: gathered.remarks,
        of_studies_only,
        name: String::new(),
        lacks_newer_ratings: false,
    }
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
        if let Some(judging) = run.judging {
            judges.add_run(judging, &run.items);
        }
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
        OnlyReviews => {
            en: "the only ratings of these answers are those of a review, which is no random sample; see what it found \
                 with `clinjudge study show`, or draw a random sample with `clinjudge study new`",
            zh: "这些回答只有复核的评分，而复核不是随机样本；请用 `clinjudge study show` 查看复核结果，\
                 或用 `clinjudge study new` 抽取随机样本",
        }
        NoHumanRatings => {
            en: "there are no human ratings of these answers; add --human FILE or --human RUN_FOLDER, or collect some \
                 with `clinjudge study`",
            zh: "这些回答没有人工评分；请用 --human 指定评分文件或另一个评测的文件夹，或用 `clinjudge study` 收集",
        }
    }
}
