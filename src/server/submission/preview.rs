//! Walks a submission as its run would, without a call, and tells what was read and what the run would take.

use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use serde::Serialize;
use tokio::runtime::Handle;
use utoipa::ToSchema;

use super::case_excerpts::{self, CaseExcerpt};
use super::intake;
use super::reading::{self, ReceivedSubmission};
use crate::client::event::{Event, Listener};
use crate::domain::notice::{Notice, Result, Setting, Wording, Words, kinds};
use crate::domain::plan::Plan;
use crate::input::{InputFile, Origin};
use crate::run::{self, Candidates, DryRun, Forecast, Request, forecast_lines};
use crate::server::error::ApiError;
use crate::server::state::{App, heavy};
use crate::store::folder::RunFolder;

#[derive(Serialize, ToSchema)]
pub struct Preview {
    task: String,
    cases: usize,
    /// An item is one model's answer to one turn.
    items: usize,
    pub models: Vec<String>,
    pub judges: Vec<String>,
    rubric: Option<String>,
    pub files: Vec<FileReading>,
    first_cases: Vec<CaseExcerpt>,
    /// What the run would say before its first call.
    warnings: Vec<String>,
    /// The address of each model that would be sent case text. It is empty where workers make the calls.
    #[schema(value_type = Object)]
    pub addresses: IndexMap<String, String>,
    /// As `--dry-run --json`.
    #[schema(value_type = Object)]
    pub forecast: Forecast,
    /// The calls, the cost, the time and the identifiers, in words.
    forecast_in_words: Vec<String>,
}

#[derive(Serialize, ToSchema)]
pub struct FileReading {
    name: String,
    /// The known format that was recognised, if any.
    format: Option<String>,
    /// It is empty for an archive.
    pub columns: Vec<ColumnReading>,
    unused: Vec<String>,
}

#[derive(Serialize, ToSchema)]
pub struct ColumnReading {
    /// Our name for the column.
    pub name: String,
    /// Its header or its path in the file.
    source: String,
}

pub async fn of(app: &App, request: axum::extract::Request, wording: Wording) -> Result<Preview, ApiError> {
    let upload = app.uploads.receive(request).await?;
    heavy(app, upload.expected_memory(), move |app| {
        let received = reading::read(upload, wording.front_end, &app.pool.config)?;
        let incoming = app.runs.new_incoming_folder();
        let preview = walk(app, &received, &incoming, wording);
        intake::discard(&incoming);
        preview
    })
    .await
}

fn walk(app: &App, received: &ReceivedSubmission, incoming: &RunFolder, wording: Wording) -> Result<Preview, ApiError> {
    let mut request = intake::store_and_check(app, received, incoming)?;
    let files = open_for_inspection(&mut request)?;
    let heard: Arc<Mutex<Vec<Notice>>> = Arc::default();
    let dry_run = Handle::current().block_on(run::dry_run_in(&app.pool, &request, &listener_into(heard.clone())));
    let DryRun { plan, forecast } = dry_run.map_err(|refusal| ApiError::bad_setting(refusal, Setting::Data))?;

    let mut warnings = heard.lock().clone();
    if let (Some(budget), Some(cost)) = (request.calling.budget, forecast.cost)
        && budget < cost
    {
        warnings.push(PreviewWarning::BudgetUnderTheCost.into());
    }
    let in_words = |notices: &[Notice]| notices.iter().map(|notice| notice.words(wording)).collect::<Vec<_>>();
    let mut forecast_in_words = in_words(&forecast_lines(&forecast));
    forecast_in_words.extend(forecast.privacy.statements().iter().map(|statement| statement.words(wording)));
    let judging = plan.manifest.judging.as_ref();
    Ok(Preview {
        task: request.task,
        cases: case_count(&plan),
        items: plan.jobs().map(|job| job.case.turns.len()).sum(),
        models: plan.manifest.candidates.clone(),
        judges: judging.map(|judging| judging.judges.clone()).unwrap_or_default(),
        rubric: judging.map(|judging| judging.rubric.name.clone()),
        files: files.iter().map(reading_of).collect(),
        first_cases: case_excerpts::first_of(&plan),
        warnings: in_words(&warnings),
        addresses: addresses(app, &plan),
        forecast_in_words,
        forecast,
    })
}

/// The run will read these very files, so that their logs tell what it took from them.
fn open_for_inspection(request: &mut Request) -> Result<Vec<InputFile>> {
    let mut origins: Vec<&mut Origin> = request.data.cases.iter_mut().chain(&mut request.data.key).collect();
    if let Candidates::Supplied { files, .. } = &mut request.candidates {
        origins.extend(files);
    }
    let mut files = Vec::new();
    for origin in origins {
        let Some(path) = origin.path() else { continue };
        let path = path.to_owned();
        let file = origin.open()?.inspected();
        files.push(file.clone());
        *origin = Origin::Opened { path, file };
    }
    Ok(files)
}

fn listener_into(heard: Arc<Mutex<Vec<Notice>>>) -> Listener {
    Arc::new(move |event| {
        if let Event::Warning(notice) | Event::Notice(notice) = event {
            heard.lock().push(notice);
        }
    })
}

fn reading_of(file: &InputFile) -> FileReading {
    let log = file.log();
    let used = |(name, source): (&str, &str)| ColumnReading { name: name.to_owned(), source: source.to_owned() };
    FileReading {
        name: file.name.clone(),
        format: log.format.map(str::to_owned),
        columns: log.used_columns().map(used).collect(),
        unused: log.unused_columns().map(str::to_owned).collect(),
    }
}

/// The logged dialogues of several models are one case if they share an id.
fn case_count(plan: &Plan) -> usize {
    plan.cases.iter().map(|case| (case.task, &case.id)).collect::<FxHashSet<_>>().len()
}

fn addresses(app: &App, plan: &Plan) -> IndexMap<String, String> {
    if app.pool.has_workers() {
        return IndexMap::new();
    }
    plan.manifest.models.iter().map(|(name, model)| (name.clone(), model.endpoint.clone())).collect()
}

kinds! {
    enum PreviewWarning {
        BudgetUnderTheCost => {
            settings: [Budget],
            en: "{Budget} is less than the estimated cost, so the run may stop early. It can then be given more.",
            zh: "{Budget} 低于预估费用，评测可能中途停下；届时可以追加预算。",
        }
    }
}
