//! Carries out an agreement study: reads the ratings, analyses them, and saves the results beside the run.

use std::path::PathBuf;

use crate::analysis::agreement::{self, Agreement, OffScale, Ratings, SavedAgreement, Scales, Settings, Sources};
use crate::analysis::score;
use crate::client::event::{Event, Listener};
use crate::domain::criteria::lowest_score;
use crate::domain::notice::{Context, Result};
use crate::domain::rubric::{OVERALL, RubricKind};
use crate::input::{Origin, ratings};
use crate::rating::organise;
use crate::settings::assets::Assets;
use crate::settings::config::Config;
use crate::stats::Scale;
use crate::stats::bootstrap::Bootstrap;
use crate::store::folder::{self, RunFolder, StoredRun};

pub const EPSILON: f64 = 0.2;
pub const RESAMPLES: u32 = 2000;

pub struct Request {
    pub humans: Vec<Origin>,
    pub run: Option<PathBuf>,
    pub judged: Vec<Origin>,
    pub scales: Vec<(Option<String>, Scale)>,
    pub rubric: Option<String>,
    pub off_scale: OffScale,
    pub epsilon: f64,
    pub resamples: u32,
    pub seed: u64,
    pub out: Option<PathBuf>,
    pub config: Option<PathBuf>,
}

impl Request {
    pub fn new(humans: Vec<Origin>, run: Option<PathBuf>) -> Self {
        Self {
            humans,
            run,
            judged: Vec::new(),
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
}

/// Returns the results, and the folder that they were saved in.
pub fn agree(request: &Request, listener: &Listener) -> Result<(Agreement, RunFolder)> {
    let run = request.run.as_ref().map(|path| RunFolder::new(path).read()).transpose()?;
    let folder = RunFolder::new(request.out.clone().or(request.run.clone()).unwrap_or_else(|| "runs/agreement".into()));
    let saved = analyse(request, run.as_ref(), listener)?
        .context("there are no human ratings; add --human FILE, or collect some with `clinjudge study`")?;
    std::fs::create_dir_all(&folder.path)
        .with_context(|| format!("cannot write to {}; choose another --out", folder.path.display()))?;
    folder.write(folder::AGREEMENT, |file| Ok(serde_json::to_writer(file, &saved)?))?;
    Ok((saved.agreement, folder))
}

/// The agreement with the ratings that a run's studies have so far.
pub fn of_studies(folder: &RunFolder, run: &StoredRun) -> Result<Option<SavedAgreement>> {
    let saved = analyse(
        &Request::new(Vec::new(), Some(folder.path.clone())),
        Some(run),
        &(std::sync::Arc::new(drop) as Listener),
    )?;
    Ok(saved.map(|saved| SavedAgreement { name: run.name.clone(), ..saved }))
}

/// `None` if nobody has rated anything.
fn analyse(request: &Request, run: Option<&StoredRun>, listener: &Listener) -> Result<Option<SavedAgreement>> {
    let rubric = match &request.rubric {
        Some(name) => Some(Assets::new(Some(Config::load(request.config.as_deref())?.folder())).rubric(name)?),
        None => run.as_ref().and_then(|run| Some(run.plan.manifest.judging.as_ref()?.rubric.clone())),
    };
    let mut given = Vec::new();
    if let Some((run, rubric)) =
        run.as_ref().zip(rubric.as_ref()).filter(|(_, rubric)| rubric.kind != RubricKind::Dimensions)
    {
        given.push((Some(agreement::MET.to_owned()), Scale::SHARE));
        let turns = run.plan.cases.iter().flat_map(|case| &case.turns);
        let min = turns.map(|turn| lowest_score(rubric.criteria.iter().chain(&turn.criteria))).fold(0.0, f64::min);
        given
            .extend((rubric.kind == RubricKind::Criteria).then(|| (Some(OVERALL.to_owned()), Scale { min, max: 1.0 })));
    }
    given.extend(request.scales.clone());
    let scales = Scales { rubric, fallback_names: Assets::new(None).rubric("cmb-clin")?, given };

    let (mut humans, mut judges) = (Ratings::default(), Ratings::default());
    if let Some(run) = &run {
        judges.add_run(&run.plan, &score::items(&run.plan, &run.records));
    }
    for origin in &request.judged {
        ratings::read(&origin.open()?, &mut judges, &|name| scales.knows(name))?;
    }
    let is_judged = |name: &str| judges.dimensions.iter().any(|judged| scales.name_of(judged) == scales.name_of(name));
    for origin in &request.humans {
        ratings::read(&origin.open()?, &mut humans, &|name| scales.knows(name) || is_judged(name))?;
    }
    let remarks = request
        .run
        .as_ref()
        .map(|path| organise::gather(&RunFolder::new(path), &mut humans))
        .transpose()?
        .unwrap_or_default();
    if request.humans.is_empty() && humans.scores.is_empty() {
        return Ok(None);
    }
    let (study, intake) =
        agreement::join(&Sources { humans: &humans, judges: &judges, scales: &scales, off_scale: request.off_scale })?;

    listener(Event::Started { steps: agreement::steps(&study) as u64 });
    let settings = Settings {
        bootstrap: Bootstrap { resamples: request.resamples as usize, seed: request.seed },
        epsilon: request.epsilon,
    };
    let mut agreement =
        agreement::analyse(&study, intake, settings, &|| listener(Event::Progress { steps: 1, called: true }));
    listener(Event::Finished);
    agreement.protocol = run.map(|run| run.plan.manifest.protocol(0));
    agreement.example =
        !request.humans.is_empty() && request.humans.iter().all(|origin| matches!(origin, Origin::Bundled { .. }));
    let of_studies_only = request.humans.is_empty() && request.judged.is_empty();
    Ok(Some(SavedAgreement { agreement, rated: study.rated(), remarks, of_studies_only, name: String::new() }))
}
