//! The routes that score a run. Each reply is remembered until the files that it rests on change.

use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, Uri};
use axum::response::Response;
use serde::Deserialize;
use utoipa::IntoParams;

use super::gate_query::GateQuery;
use super::presentation_query::{PresentationQuery, QueryPairs};
use super::run_descriptions::{read_results, unreadable_results};
use super::stored_outputs::in_place_of_scoring;
use crate::commands::reporting::ReportSources;
use crate::domain::notice::{FrontEnd, Language, Refusal, Setting, kinds};
use crate::output::report::ReportOptions;
use crate::rating::linked_runs;
use crate::rating::study_folder::StudyFolder;
use crate::run::write_items;
use crate::server::error::{ApiError, NoSuch};
use crate::server::field_faults::bad_parameter;
use crate::server::headers;
use crate::server::state::{App, RunsRead, remembered, spooled, spooled_bytes, spooled_json};
use crate::store::folder::{self, RunFolder};

const JSON: &str = "application/json";
const JSON_LINES: &str = "application/jsonl";
const HTML: &str = "text/html; charset=utf-8";
const XML: &str = "application/xml; charset=utf-8";

// Each of the report's parameters is read by itself, so that an error can name its field.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LanguageQuery {
    /// `en` or `zh`. The default is the language chosen for the run's own report, or else that of the cases.
    #[param(value_type = Option<String>, pattern = "^(en|zh)$")]
    lang: Option<Language>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TranscriptsQuery {
    /// Leaves out every case's text, for sharing outside the hospital.
    no_transcripts: Option<bool>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct FormatQuery {
    /// `html`, or `junit` for the gates and the tests against the baseline.
    #[param(value_type = Option<String>, pattern = "^(html|junit)$")]
    format: Option<ServedFormat>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ServedFormat {
    Html,
    Junit,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SourcesQuery {
    /// The id of another run, whose check of the same judge against people is cited.
    validation: Option<String>,
    /// The number of one of the run's studies. All the runs that it has ratings for are then taken together.
    #[param(value_type = Option<u32>, minimum = 1)]
    study: Option<String>,
}

impl SourcesQuery {
    fn runs_read(&self, id: &str, parameters: &QueryPairs) -> Result<RunsRead, ApiError> {
        let mut runs = RunsRead::and(id, self.validation.as_ref());
        runs.others.extend(PresentationQuery::read(parameters.clone())?.with);
        Ok(runs)
    }

    fn sources_of(
        &self,
        run: &RunFolder,
        parameters: QueryPairs,
        gates: GateQuery,
        app: &App,
    ) -> Result<ReportSources, ApiError> {
        let presentation = PresentationQuery::read(parameters)?;
        let mut paths = vec![run.path.clone()];
        for id in presentation.with.iter().filter(|id| **id != run.name()) {
            paths.push(app.runs.folder(id).map_err(|error| ApiError::bad_field("with", error.message))?.path);
        }
        let sources = match &self.study {
            Some(_) if paths.len() > 1 => return Err(ApiError::bad_field("with", SourcesRefusal::BesideAStudy)),
            Some(number) => {
                let study = number.parse().ok().and_then(|number| StudyFolder::of(run, number));
                ReportSources::of_study(&study.ok_or_else(|| ApiError::bad_field("study", NoSuch::Study))?)
            }
            None => ReportSources::read(&paths),
        };
        let mut sources = sources.map_err(|refusal| unreadable_results(run, refusal))?;
        gates.apply_to(&mut sources)?;
        if paths.len() > 1 {
            sources.call_runs_by_their_titles();
        }
        if let Some(id) = &self.validation {
            let cited = app.runs.folder(id).map_err(|error| ApiError::bad_field("validation", error.message))?;
            sources.cite(&cited).map_err(|refusal| ApiError::bad_field("validation", refusal))?;
        }
        presentation.apply_to(&mut sources)?;
        Ok(sources)
    }
}

kinds! {
    enum SourcesRefusal {
        BesideAStudy => {
            en: "`study` and `with` both choose the runs; keep one",
            zh: "`study` 和 `with` 都用来选择评测；请只保留一个",
        }
    }
}

/// The summary, from the records so far
#[utoipa::path(
    get, path = "/v1/runs/{id}/results", tag = "runs_api", operation_id = "run_results",
    params(("id" = String, Path)),
    responses((status = 200, description = "As summary.json", body = Object)),
)]
pub async fn results(State(app): State<App>, Path(id): Path<String>) -> Result<Response, ApiError> {
    let reply = remembered(&app, RunsRead::only(&id), "results", move |app| {
        let run = app.runs.folder(&id)?;
        match read_results(&run) {
            Ok(stored) => spooled_json(app, &stored.score().summary),
            Err(error) => in_place_of_scoring(&run, folder::SUMMARY, error),
        }
    });
    Ok(reply.await?.sent_as(JSON))
}

/// What the report's first screen says, as data
#[utoipa::path(
    get, path = "/v1/runs/{id}/conclusions", tag = "runs_api", operation_id = "run_conclusions",
    params(("id" = String, Path), SourcesQuery, PresentationQuery),
    responses((status = 200, description = "As `report --json`, without the files", body = Object)),
)]
pub async fn conclusions(
    State(app): State<App>,
    Path(id): Path<String>,
    Query(cited): Query<SourcesQuery>,
    Query(parameters): Query<QueryPairs>,
) -> Result<Response, ApiError> {
    let question = format!("conclusions {parameters:?}");
    let reply = remembered(&app, cited.runs_read(&id, &parameters)?, &question, move |app| {
        let run = app.runs.folder(&id)?;
        spooled_json(app, &cited.sources_of(&run, parameters, GateQuery::default(), app)?.conclusions())
    });
    Ok(reply.await?.sent_as(JSON))
}

/// The items, from the records so far
#[utoipa::path(
    get, path = "/v1/runs/{id}/items", tag = "runs_api", operation_id = "run_items",
    params(("id" = String, Path)),
    responses((status = 200, description = "As items.jsonl", body = String, content_type = "application/jsonl")),
)]
pub async fn items(State(app): State<App>, Path(id): Path<String>) -> Result<Response, ApiError> {
    let reply = remembered(&app, RunsRead::only(&id), "items", move |app| {
        let run = app.runs.folder(&id)?;
        let stored = match read_results(&run) {
            Ok(stored) => stored,
            Err(error) => return in_place_of_scoring(&run, folder::ITEMS, error),
        };
        let scored = stored.score();
        spooled(app, |out| write_items(out, &scored))
    });
    Ok(reply.await?.sent_as(JSON_LINES))
}

/// The report, from the records and ratings so far
#[utoipa::path(
    get, path = "/v1/runs/{id}/report", tag = "runs_api", operation_id = "run_report",
    params(
        ("id" = String, Path), LanguageQuery, TranscriptsQuery, FormatQuery, SourcesQuery, PresentationQuery,
        GateQuery,
    ),
    responses((
        status = 200, description = "One self-contained page, or JUnit XML",
        content((String = "text/html"), (String = "application/xml"))
    )),
)]
pub async fn report(
    State(app): State<App>,
    Path(id): Path<String>,
    request_headers: HeaderMap,
    uri: Uri,
    Query(cited): Query<SourcesQuery>,
    Query(parameters): Query<QueryPairs>,
) -> Result<Response, ApiError> {
    let format = Query::<FormatQuery>::try_from_uri(&uri).map_err(|_| bad_parameter("format", &["html", "junit"]))?;
    let is_junit = format.format == Some(ServedFormat::Junit);
    let gates = GateQuery::read(parameters.clone())?;
    let language = Query::<LanguageQuery>::try_from_uri(&uri).map_err(|_| bad_parameter("lang", &["en", "zh"]))?;
    let transcripts = Query::<TranscriptsQuery>::try_from_uri(&uri)
        .map_err(|_| bad_parameter("no_transcripts", &["true", "false"]))?;
    let without_transcripts = transcripts.no_transcripts.unwrap_or_default();
    // A report that is saved or sent on would have a dead link.
    let stays_here = headers::wants_a_page(&request_headers) && !without_transcripts && !is_junit;
    let asked = ReportOptions {
        language: language.lang,
        without_transcripts,
        front_end: if stays_here { FrontEnd::Page } else { FrontEnd::CommandLine },
    };
    let question = format!("report {asked:?} {parameters:?}");
    let reply = remembered(&app, cited.runs_read(&id, &parameters)?, &question, move |app| {
        let run = app.runs.folder(&id)?;
        let options = ReportOptions { language: asked.language.or_else(|| run.report_language()), ..asked };
        let is_plain = parameters.iter().all(|(name, _)| name == "lang");
        match cited.sources_of(&run, parameters, gates, app) {
            Ok(sources) if is_junit => spooled_bytes(app, &sources.junit(asked).map_err(blame_the_gates)?),
            Ok(sources) => {
                spooled_bytes(app, sources.page(options, &app.assets()).map_err(blame_the_gates)?.as_bytes())
            }
            Err(error) if is_plain && has_a_fitting_report(&run, options.language) => {
                in_place_of_scoring(&run, folder::REPORT, error)
            }
            Err(error) => Err(error),
        }
    });
    Ok(reply.await?.sent_as(if is_junit { XML } else { HTML }))
}

/// Any refusal that blames no setting is the server's own, such as a faulty template.
fn blame_the_gates(refusal: Refusal) -> ApiError {
    if refusal.setting().is_some() { ApiError::bad_setting(refusal, Setting::Baseline) } else { refusal.into() }
}

/// Whether the run's own `report.html` is in this language, and knows all its ratings.
fn has_a_fitting_report(run: &RunFolder, language: Option<Language>) -> bool {
    language == run.report_language() && !linked_runs::has_ratings_after(run, &run.file(folder::REPORT))
}
