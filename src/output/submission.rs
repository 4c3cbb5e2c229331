//! A model's answers in the files that each leaderboard takes.

use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::analysis::score::{Item, Scored};
use crate::domain::task::{Scorer, SubmissionForm as Form};
use crate::grading::answer::{Reading, to_prediction};

/// PromptCBLUE wants the replies beside what was read from them.
const REPLIES_FILE: &str = "test_predictions.json";

/// File names and contents. An item without an answer gets an empty one.
pub fn files(run: &Scored, candidate: usize) -> IndexMap<String, String> {
    let (mut files, mut by_task, mut replies) = (IndexMap::new(), serde_json::Map::new(), String::new());
    let items: Vec<&Item> =
        run.items.iter().filter(|item| item.job.candidate == candidate && item.job.repeat == 0).collect();
    for items in items.chunk_by(|a, b| a.job.case.task == b.job.case.task) {
        let task = &run.plan.manifest.tasks[items[0].job.case.task].task;
        let Some(submission) = &task.submission else { continue };
        let predictions = items.iter().filter_map(|item| {
            let (key, mark) = (item.job.case.key.as_ref()?, item.mark.as_ref()?);
            // Our reading evens out punctuation, which PromptCBLUE's scorer would take for other instances.
            let marking =
                mark.official.as_ref().filter(|_| task.scorer() == Some(Scorer::Promptcblue)).unwrap_or(&mark.own);
            Some((*item, key, to_prediction(Reading::new(task, item.job.case, key), &marking.parsed)))
        });
        let id = |item: &Item| {
            item.job
                .case
                .id
                .parse::<u64>()
                .ok()
                .filter(|it| it.to_string() == item.job.case.id)
                .map_or(json!(item.job.case.id), Value::from)
        };
        let entries = predictions.map(|(item, key, prediction)| match submission.form {
            Form::Cmb => json!({"id": id(item), "model_answer": prediction}),
            Form::IdLines => json!({"id": id(item), "label": prediction}),
            Form::IdMap => json!([item.job.case.id, prediction]),
            Form::Rows | Form::RowLines => {
                let mut row = key.row.as_deref().filter(|row| row.is_object()).cloned().unwrap_or(json!({}));
                row[task.gold_field()] = prediction;
                row
            }
            Form::Promptcblue => {
                let field = |name: &str| key.row.as_ref().map(|row| &row[name]);
                let row = json!({
                    "input": item.job.case.question(),
                    "target": item.answer.unwrap_or_default(),
                    "answer_choices": Some(&key.choices).filter(|choices| !choices.is_empty()),
                    "task_type": field("task_type"),
                    "task_dataset": field("task_dataset"),
                    "sample_id": item.job.case.id,
                });
                replies.push_str(&format!("{row}\n"));
                json!({"sample_id": item.job.case.id, "answer": prediction})
            }
        });
        let content = match submission.form {
            Form::IdLines | Form::RowLines => entries.map(|entry| format!("{entry}\n")).collect(),
            Form::Cmb | Form::Rows => listed(['[', ']'], entries.map(|entry| entry.to_string())),
            Form::IdMap => listed(['{', '}'], entries.map(|pair| format!("{}: {}", pair[0], pair[1]))),
            Form::Promptcblue => {
                by_task.insert(task.known_as.first().unwrap_or(&task.name).clone(), entries.collect());
                String::new()
            }
        };
        files.insert(submission.file.clone(), content);
    }
    if let Some((_, results)) = files.first_mut().filter(|_| !by_task.is_empty()) {
        *results = format!("{}\n", Value::Object(by_task));
        files.insert(REPLIES_FILE.to_owned(), replies);
    }
    files
}

/// One member to a line.
fn listed([open, close]: [char; 2], members: impl Iterator<Item = String>) -> String {
    let mut text = String::from(open);
    for (at, member) in members.enumerate() {
        text.extend([if at == 0 { "\n" } else { ",\n" }, &member]);
    }
    text.extend(['\n', close, '\n']);
    text
}
