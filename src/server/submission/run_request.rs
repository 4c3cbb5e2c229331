//! Turns a submission into the request of a run.

use serde_json::{Value, json};

use super::stored::{Names, Submission, UploadRole};
use super::{known_names, unmasked_uploads};
use crate::domain::notice::{FrontEnd, kinds};
use crate::input::Origin;
use crate::run::{Batches, Candidates, DEFAULT_SHOTS, PrivacyChoices, Request, Selection};
use crate::server::error::ApiError;
use crate::server::state::App;
use crate::store::folder::RunFolder;
use crate::text::shell;

/// `run` holds the uploads, and is to be the run's folder. The run itself checks ranges and combinations.
pub fn of(submission: &Submission, app: &App, run: &RunFolder) -> Result<Request, ApiError> {
    let choices = &submission.choices;
    let models = choices.models();
    let judges = choices.judges();
    known_names::check_task(app, &choices.task)?;
    known_names::check_models(app, &models)?;
    known_names::check_judges(app, "judges", &judges)?;
    known_names::check_model(app, "extractor", choices.extractor.as_deref())?;
    known_names::check_model(app, "patient", choices.patient.as_deref())?;
    known_names::check_model(app, "examiner", choices.examiner.as_deref())?;
    known_names::check_rubric(app, choices.rubric.as_deref())?;

    let answers = origins(submission, UploadRole::Answers, run);
    let candidates = if models.is_empty() {
        Candidates::Supplied { files: answers, name: None }
    } else if answers.is_empty() {
        Candidates::Asked(models)
    } else {
        return Err(ApiError::bad_field("answers", CandidatesRefusal::ModelsAndAnswers));
    };

    let only_file = |role| origins(submission, role, run).pop();
    let mut request = Request::new(&choices.task, only_file(UploadRole::Data), candidates);
    request.data.selection = choices.limit.map_or(Selection::All, |count| Selection::First(count as usize));
    request.data.columns = choices.columns();
    request.data.key = only_file(UploadRole::Key);
    request.data.labels = only_file(UploadRole::Labels);
    request.data.examples = only_file(UploadRole::Examples);
    request.data.key_points = only_file(UploadRole::KeyPoints);
    request.answering.history = choices.history.unwrap_or_default();
    request.answering.repeats = choices.repeats.unwrap_or(1);
    request.answering.asking.cot = choices.cot.unwrap_or_default();
    request.answering.asking.explain = choices.explain.unwrap_or_default();
    if request.data.examples.is_some() {
        request.answering.asking.shots = DEFAULT_SHOTS;
    }
    request.judging.judges = judges;
    request.judging.profile_file = only_file(UploadRole::JudgeProfile);
    request.judging.extractor = choices.extractor.clone();
    request.judging.rubric = choices.rubric.clone();
    request.judging.adds_safety = choices.safety.unwrap_or_default() || submission.has_added_safety;
    request.privacy =
        PrivacyChoices { mask: submission.is_masked, list: only_file(UploadRole::Identifiers), ..choices.privacy() };
    request.data.turns = choices.turns;
    request.consulting.patient = choices.patient.clone();
    request.consulting.examiner = choices.examiner.clone();
    request.consulting.max_turns = choices.max_turns;
    request.calling.budget = choices.budget;
    if choices.batch == Some(true) {
        request.calling.batches = Batches::Used;
    }
    request.results.folder = Some(run.path.clone());
    request.results.front_end = if submission.is_from_a_page { FrontEnd::Page } else { FrontEnd::Api };
    request.results.command = command_line(submission);
    request.results.slices = choices.slice.clone().map(Names::into_list).unwrap_or_default();
    request.results.gates = choices.gates().parse()?;
    request.results.max_unscored = request.results.gates.most_unscored();
    request.revisions = choices.revision.clone().map(Names::into_list).unwrap_or_default();
    request.seed = choices.seed.unwrap_or_default();
    Ok(request)
}

fn origins(submission: &Submission, role: UploadRole, run: &RunFolder) -> Vec<Origin> {
    let uploads = unmasked_uploads::folder_of(submission, run);
    let files = submission.files.iter().filter(|file| file.role == role);
    files.map(|file| Origin::Upload { path: uploads.join(&file.path), name: file.name().to_owned() }).collect()
}

/// The command line that does the same, for the report's methods.
fn command_line(submission: &Submission) -> String {
    let choices = &submission.choices;
    let models = choices.models();
    let command = if models.is_empty() { "grade" } else { "run" };
    let mut words = vec![command.to_owned(), choices.task.clone()];
    for file in &submission.files {
        words.extend([format!("--{}", file.role.field().replace('_', "-")), file.name().to_owned()]);
    }
    for model in models {
        words.extend(["--model".to_owned(), model]);
    }
    for judge in choices.judges() {
        words.extend(["--judge".to_owned(), judge]);
    }
    for column in choices.columns() {
        words.extend(["--column".to_owned(), column]);
    }
    // Every other field has the name of its flag.
    for (field, value) in json!(choices).as_object().into_iter().flatten() {
        if matches!(field.as_str(), "name" | "task" | "columns" | "models" | "judges") {
            continue;
        }
        let flag = format!("--{}", field.replace('_', "-"));
        match value {
            Value::Null | Value::Bool(false) => {}
            Value::Bool(true) => words.push(flag),
            Value::String(text) => words.extend([flag, text.clone()]),
            Value::Array(texts) => {
                for text in texts.iter().filter_map(Value::as_str) {
                    words.extend([flag.clone(), text.to_owned()]);
                }
            }
            number => words.extend([flag, number.to_string()]),
        }
    }
    if submission.has_added_safety && choices.safety != Some(true) {
        words.push("--safety".to_owned());
    }
    shell::command_line(words)
}

kinds! {
    enum CandidatesRefusal {
        ModelsAndAnswers => {
            settings: [Answers, Model],
            en: "name {Model} to ask, or upload {Answers} to grade, not both",
            zh: "请指定 {Model}，或上传 {Answers}，二者只能选其一",
        }
    }
}
