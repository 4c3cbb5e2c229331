//! Checks that a request names only tasks, models and rubrics that the server has.

use indexmap::IndexSet;

use crate::domain::manifest::LEXICAL;
use crate::domain::notice::{Result, Suggestion, kinds};
use crate::server::error::ApiError;
use crate::server::state::App;
use crate::text::excerpt::excerpt;

/// A refusal quotes at most this many characters of a name.
pub const LONGEST_QUOTED_NAME: usize = 60;

/// Suites come before their tasks.
pub fn tasks(app: &App) -> Result<IndexSet<String>> {
    let mut tasks = app.assets().tasks()?;
    tasks.sort_by_key(|task| (task.is_keyed(), task.suite().is_some()));
    let mut names = IndexSet::new();
    for task in &tasks {
        names.extend(task.suite().map(str::to_owned));
        names.insert(task.name.clone());
    }
    Ok(names)
}

pub fn judges(app: &App) -> impl Iterator<Item = &str> + Clone {
    app.pool.config.model_names().chain([LEXICAL])
}

pub fn check_task(app: &App, task: &str) -> Result<(), ApiError> {
    check("task", task, tasks(app)?.iter().map(String::as_str))
}

pub fn check_models(app: &App, models: &[String]) -> Result<(), ApiError> {
    models.iter().try_for_each(|model| check("models", model, app.pool.config.model_names()))
}

/// The routes differ in what they call the `field`.
pub fn check_judges(app: &App, field: &str, names: &[String]) -> Result<(), ApiError> {
    names.iter().try_for_each(|name| check(field, name, judges(app)))
}

pub fn check_model(app: &App, field: &str, model: Option<&str>) -> Result<(), ApiError> {
    let Some(name) = model else { return Ok(()) };
    check(field, name, app.pool.config.model_names())
}

pub fn check_rubric(app: &App, rubric: Option<&str>) -> Result<(), ApiError> {
    let Some(name) = rubric else { return Ok(()) };
    check("rubric", name, app.assets().rubric_names().iter().map(String::as_str))
}

pub fn check<'a>(field: &str, name: &str, known: impl Iterator<Item = &'a str> + Clone) -> Result<(), ApiError> {
    if known.clone().any(|known_name| known_name == name) {
        return Ok(());
    }
    let name = excerpt(name, LONGEST_QUOTED_NAME);
    let suggestion = Suggestion::new(&name, known);
    Err(ApiError::bad_field(field, KnownNameRefusal::NotOnTheServer { name, suggestion }))
}

kinds! {
    enum KnownNameRefusal {
        NotOnTheServer { name: String, suggestion: Suggestion } => {
            en: "the server has no `{name}`; {suggestion}",
            zh: "服务器上没有 `{name}`；{suggestion}",
        }
    }
}
