//! The organiser's pages. They show what the API gives, and their forms post to it.

use axum::extract::{Path, State};
use axum::response::{Redirect, Response};
use serde_json::{Value, json};

use super::render::Reader;
use super::runs_api::{self, Run};
use super::{ApiError, App, blocking, studies_api, submission};
use crate::commands::agree;
use crate::domain::manifest::LEXICAL;
use crate::output::report;
use crate::output::strings::Strings;
use crate::rating::organise;
use crate::rating::study_folder::StudyFolder;
use crate::store::folder::RunFolder;
use crate::store::secret::secret;

fn escaped(id: &str) -> String {
    url::form_urlencoded::byte_serialize(id.as_bytes()).collect::<String>().replace('+', "%20")
}

fn view(run: Run, t: &Strings) -> Value {
    json!({"path": escaped(&run.id), "models": t.list(&run.models, 5), "date": run.started.map(report::date), "run": run})
}

pub async fn home() -> Redirect {
    Redirect::to("/")
}

pub async fn runs(State(app): State<App>, reader: Reader) -> Result<Response, ApiError> {
    blocking(&app, move |app| {
        let (t, models) = (app.pages.strings(&reader), app.pool.config.model_names());
        app.pages.show(
            &reader,
            "runs",
            json!({
                "runs": runs_api::all(app).runs.into_iter().map(|run| view(run, t)).collect::<Vec<_>>(),
                "tasks": submission::task_names(app)?,
                "models": models.clone().collect::<Vec<_>>(),
                "judges": models.chain([LEXICAL]).map(|name| [name, t.judge(name)]).collect::<Vec<_>>(),
                "rubrics": app.assets().rubric_names(),
                "idempotency_key": secret(),
                "has_token": app.guard.has_token(),
            }),
        )
    })
    .await
}

pub async fn run(State(app): State<App>, Path(id): Path<String>, reader: Reader) -> Result<Response, ApiError> {
    blocking(&app, move |app| {
        let (folder, mut values) =
            (app.runs.folder(&id)?, view(runs_api::describe(app, &id)?, app.pages.strings(&reader)));
        values["studies"] =
            json!(StudyFolder::all(&folder).iter().map(organise::progress).collect::<Result<Vec<_>, _>>()?);
        values["can_be_rated"] =
            json!(folder.manifest().ok().flatten().is_some_and(|it| it.judging.is_some() && !it.is_an_audit()));
        values["has_token"] = json!(app.guard.has_token());
        app.pages.show(&reader, "run", values)
    })
    .await
}

pub async fn study(
    State(app): State<App>,
    Path((id, number)): Path<(String, u32)>,
    reader: Reader,
) -> Result<Response, ApiError> {
    blocking(&app, move |app| {
        let (folder, t) = (studies_api::study(app, &id, number)?, app.pages.strings(&reader));
        let run: RunFolder = app.runs.folder(&id)?;
        let (study, saved) = (folder.study()?, agree::of_studies(&run, &run.read()?)?);
        let remarks = folder.ratings(&study)?.into_values().filter(|it| it.has_a_remark()).map(|it| it.remark(&study));
        app.pages.show(&reader, "study", json!({
            "id": id,
            "run_path": escaped(&id),
            "study": organise::progress(&folder)?,
            "agreement": saved.iter().flat_map(|saved| report::agreement_in_brief(saved, &study.rubric, t)).collect::<Vec<_>>(),
            "remarks": remarks.collect::<Vec<_>>(),
            "has_token": app.guard.has_token(),
        }))
    })
    .await
}
