//! A model's answers in the files that each leaderboard takes.

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use crate::analysis::score::{Item, Scored};
use crate::domain::key::Key;
use crate::domain::manifest::Manifest;
use crate::domain::task::{Scorer, SubmissionForm, Task};
use crate::grading::answer::{Reading, to_prediction};

/// PromptCBLUE wants the replies beside what was read from them, in the order of its test file.
const REPLIES_FILE: &str = "test_predictions.json";

/// What was read from an item's answer, in the publisher's notation.
struct SubmittedItem<'a> {
    item: &'a Item<'a>,
    key: &'a Key,
    prediction: Value,
}

/// Gives file names and contents. An item without an answer gets the default label, or an empty answer.
pub fn files(run: &Scored, candidate: usize) -> IndexMap<String, String> {
    let mut files = IndexMap::new();
    let mut promptcblue_results = Map::new();
    let mut promptcblue_replies = Vec::new();

    let own_items: Vec<&Item> =
        run.items.iter().filter(|item| item.job.candidate == candidate && item.job.repeat == 0).collect();
    for items in own_items.chunk_by(|one, next| one.job.case.task == next.job.case.task) {
        let task = &run.plan.manifest.tasks[items[0].job.case.task].task;
        let Some(submission) = task.submission_in(&run.plan.manifest.kind) else { continue };
        let submitted = items.iter().filter_map(|item| SubmittedItem::new(task, item));
        let content = match submission.form {
            SubmissionForm::Cmb => json_array(submitted.map(|entry| entry.with_id("model_answer"))),
            SubmissionForm::IdLines => json_lines(submitted.map(|entry| entry.with_id("label"))),
            SubmissionForm::IdMap => one_to_a_line('{', submitted.map(|entry| entry.object_member()), '}'),
            SubmissionForm::Rows => json_array(submitted.map(|entry| entry.in_its_row(task))),
            SubmissionForm::RowLines => json_lines(submitted.map(|entry| entry.in_its_row(task))),
            SubmissionForm::Promptcblue => {
                let mut results = Vec::new();
                for entry in submitted {
                    results.push(json!({"sample_id": entry.item.job.case.id, "answer": entry.prediction}));
                    promptcblue_replies.push(entry);
                }
                let published_name = task.known_as.first().unwrap_or(&task.name);
                promptcblue_results.insert(published_name.clone(), results.into());
                // The suite's tasks share one file, which is filled below.
                String::new()
            }
        };
        files.insert(submission.file.clone(), content);
    }

    if !promptcblue_results.is_empty() {
        files[0] = format!("{}\n", Value::Object(promptcblue_results));
        promptcblue_replies.sort_by_key(|entry| entry.key.position_in_file);
        files.insert(
            REPLIES_FILE.to_owned(),
            json_lines(promptcblue_replies.iter().map(SubmittedItem::promptcblue_reply)),
        );
    }
    files
}

/// The names under which an earlier start of the run may have written the same files.
pub fn former_names(manifest: &Manifest) -> impl Iterator<Item = &String> {
    let submissions = manifest.tasks.iter().filter_map(|planned| planned.task.submission.as_ref());
    submissions.filter_map(|submission| submission.former_file.as_ref().filter(|former| **former != submission.file))
}

impl<'a> SubmittedItem<'a> {
    fn new(task: &Task, item: &'a Item<'a>) -> Option<Self> {
        let key = item.job.case.key.as_ref()?;
        let mark = item.mark.as_ref()?;
        // Our reading evens out punctuation, which PromptCBLUE's scorer would take for other instances.
        let marking = match mark.official() {
            Some(official) if task.scorer() == Some(Scorer::Promptcblue) => official,
            _ => &mark.own,
        };
        let prediction = to_prediction(Reading::new(task, item.job.case, key), &marking.parsed);
        Some(Self { item, key, prediction })
    }

    /// An id is written as a number where that loses nothing, such as a leading zero.
    fn with_id(self, prediction_field: &str) -> Value {
        let text = &self.item.job.case.id;
        let id = match text.parse::<u64>() {
            Ok(number) if number.to_string() == *text => json!(number),
            _ => json!(text),
        };
        json!({"id": id, prediction_field: self.prediction})
    }

    fn object_member(&self) -> String {
        format!("{}: {}", json!(self.item.job.case.id), self.prediction)
    }

    fn in_its_row(self, task: &Task) -> Value {
        let mut row = match self.key.row.as_deref() {
            Some(row) if row.is_object() => row.clone(),
            _ => json!({}),
        };
        row[task.gold_field()] = self.prediction;
        row
    }

    fn promptcblue_reply(&self) -> Value {
        let field = |name: &str| self.key.row.as_ref().map(|row| &row[name]);
        let choices = if self.key.choices.is_empty() { None } else { Some(&self.key.choices) };
        json!({
            "input": self.item.job.case.question(),
            "target": self.item.answer.unwrap_or_default(),
            "answer_choices": choices,
            "task_type": field("task_type"),
            "task_dataset": field("task_dataset"),
            "sample_id": self.item.job.case.id,
        })
    }
}

fn json_lines(entries: impl Iterator<Item = Value>) -> String {
    entries.map(|entry| format!("{entry}\n")).collect()
}

fn json_array(entries: impl Iterator<Item = Value>) -> String {
    one_to_a_line('[', entries.map(|entry| entry.to_string()), ']')
}

fn one_to_a_line(open: char, members: impl Iterator<Item = String>, close: char) -> String {
    let mut text = String::from(open);
    for (position, member) in members.enumerate() {
        if position > 0 {
            text.push(',');
        }
        text.push('\n');
        text.push_str(&member);
    }
    text.extend(['\n', close, '\n']);
    text
}
