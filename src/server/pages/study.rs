//! The organiser's page of a rating study, and the studies on a run's page.

use axum::extract::{Path, Query, State};
use axum::response::Response;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{agreement_so_far, run_view};
use crate::domain::notice::Result;
use crate::domain::rubric::{Rubric, RubricKind};
use crate::output::report;
use crate::rating::organise::{self, StudyProgress};
use crate::rating::planning::USUAL_READING_SPEED;
use crate::rating::run_answers::rubric_hash;
use crate::rating::study::{Selection, Study};
use crate::rating::study_folder::StudyFolder;
use crate::rating::{linked_runs, ratings};
use crate::server::api::run_descriptions::{describe, describe_all};
use crate::server::api::study_paths::StudyPath;
use crate::server::audience::Audience;
use crate::server::error::ApiError;
use crate::server::state::{App, blocking};
use crate::store::folder::RunFolder;
use crate::text::url_path::as_path_segment;

const MOST_MODELS_SHOWN: usize = 8;

#[derive(Deserialize)]
pub struct StudyPageQuery {
    /// The run that the form for adding to the study offers first. Without one, it offers all of the study's.
    run: Option<String>,
    /// A plan fills these two into that form.
    size: Option<String>,
    overlap: Option<String>,
}

#[derive(Serialize)]
struct RunLink {
    segment: String,
    title: String,
}

#[derive(Serialize)]
struct ListedStudy {
    #[serde(flatten)]
    progress: StudyProgress,
    path: String,
    /// The title of its run, where that is not the page's own.
    of_run: Option<String>,
}

#[derive(Serialize)]
pub struct StudiesOfRun {
    open: Vec<ListedStudy>,
    archived: Vec<ListedStudy>,
    /// Other runs' studies, to which this run could be added.
    to_continue: Vec<ListedStudy>,
    reading_speed: u32,
    /// The values of `select` that suit the run.
    selections: Vec<Selection>,
}

pub async fn show(
    State(app): State<App>,
    Path(path): Path<StudyPath>,
    Query(query): Query<StudyPageQuery>,
    audience: Audience,
) -> Result<Response, ApiError> {
    let so_far = agreement_so_far::of(&app, path.clone(), audience.clone()).await?;
    blocking(&app, move |app| {
        let strings = app.pages.strings(&audience);
        let folder = path.folder(app)?;
        let study = folder.study()?;
        let latest = folder.ratings(&study)?;

        let mut agreements = Vec::new();
        for agreement in &so_far.by_protocol {
            let runs: Vec<RunLink> = agreement.run_ids.iter().filter_map(|id| run_link(app, id, &audience)).collect();
            agreements.push(json!({"runs": runs, "rows": agreement.rows, "warnings": agreement.warnings}));
        }
        let progress = organise::progress(&folder)?;
        let review = progress.review.as_ref().filter(|review| review.rated() > 0);
        let values = json!({
            "run": run_link(app, &path.id, &audience),
            "study": progress,
            "review": review.map(|review| report::review_in_words(review, strings)).unwrap_or_default(),
            "models": strings.list(answers_by_model(&study), MOST_MODELS_SHOWN),
            "cautions": so_far.cautions,
            "has_ratings": !agreements.is_empty() || !latest.is_empty(),
            "agreements": agreements,
            "has_several_runs": so_far.by_protocol.iter().any(|agreement| agreement.run_ids.len() > 1),
            "asked": {"run": query.run, "size": query.size, "overlap": query.overlap},
            "remarks": ratings::remarks(&latest, &study),
            "sources": runs_to_draw_from(app, &study, query.run.as_ref().unwrap_or(&path.id), &audience),
            "has_token": app.access.has_token(),
        });
        app.pages.render(&audience, "study", values)
    })
    .await
}

/// Returns `None` for a run that cannot be rated.
pub fn studies_of(app: &App, id: &str, run: &RunFolder, audience: &Audience) -> Result<Option<StudiesOfRun>> {
    let Some(own_rubric) = rubric_of(run).as_ref().map(rubric_hash) else { return Ok(None) };
    let mut studies = StudiesOfRun {
        open: Vec::new(),
        archived: Vec::new(),
        to_continue: Vec::new(),
        reading_speed: USUAL_READING_SPEED,
        selections: selections_for(run),
    };
    let counting = linked_runs::studies_for(run);
    let mut all_runs = app.runs.all();
    all_runs.sort_by(|(one, _), (other, _)| one.cmp(other));
    for (other_id, other) in all_runs {
        let is_own = other_id == id;
        for folder in StudyFolder::all(&other) {
            let counts = counting.iter().any(|counted| counted.is_the_same_as(&folder));
            let fits =
                |study: Study| !study.is_archived && !study.is_a_review() && rubric_hash(&study.rubric) == own_rubric;
            if !counts && !folder.study().is_ok_and(fits) {
                continue;
            }
            let progress = match organise::progress(&folder) {
                Ok(progress) => progress,
                Err(refusal) if is_own => return Err(refusal),
                // Its own run's page says what is wrong with it.
                Err(_) => continue,
            };
            let mut path = format!("/runs/{}/studies/{}", as_path_segment(&other_id), folder.number);
            let mut of_run = None;
            if !is_own {
                of_run = run_link(app, &other_id, audience).map(|link| link.title);
            }
            let list = if !counts {
                path += &format!("?run={}#top-up", as_path_segment(id));
                &mut studies.to_continue
            } else if progress.archived {
                &mut studies.archived
            } else {
                &mut studies.open
            };
            list.push(ListedStudy { progress, path, of_run });
        }
    }
    Ok(Some(studies))
}

fn selections_for(run: &RunFolder) -> Vec<Selection> {
    let mut selections = vec![Selection::Random];
    if run.manifest().unwrap_or_default().is_some_and(|manifest| manifest.looks_for_harm()) {
        selections.push(Selection::Flagged);
    }
    if rubric_of(run).is_some_and(|rubric| rubric.kind != RubricKind::Safety) {
        selections.push(Selection::Lowest);
    }
    selections
}

fn rubric_of(run: &RunFolder) -> Option<Rubric> {
    let manifest = run.manifest().ok()??;
    if manifest.is_an_audit() { None } else { Some(manifest.judging?.rubric) }
}

/// Returns `None` for a run outside the server's folder.
fn run_link(app: &App, id: &str, audience: &Audience) -> Option<RunLink> {
    let description = describe(app, id, &app.runs.folder(id).ok()?, audience.page_wording());
    Some(RunLink { segment: as_path_segment(id), title: run_view::title_of(&description).to_owned() })
}

fn answers_by_model(study: &Study) -> Vec<String> {
    study.answers_by_model().iter().map(|(model, count)| format!("{model} × {count}")).collect()
}

/// The runs with the study's rubric: the one with the id `first`, and then the newest.
fn runs_to_draw_from(app: &App, study: &Study, first: &str, audience: &Audience) -> Vec<Value> {
    let wanted = Some(rubric_hash(&study.rubric));
    let has_the_rubric =
        |id: &str| app.runs.folder(id).is_ok_and(|run| rubric_of(&run).as_ref().map(rubric_hash) == wanted);
    let mut runs = describe_all(app, audience.page_wording());
    runs.retain(|run| (run.id == first || !run.archived) && has_the_rubric(&run.id));
    runs.sort_by_key(|run| run.id != first);
    let mut choices = Vec::new();
    for run in &runs {
        let models = app.pages.strings(audience).list(&run.models, MOST_MODELS_SHOWN);
        choices.push(json!({"id": run.id, "title": run_view::title_of(run), "models": models}));
    }
    choices
}
