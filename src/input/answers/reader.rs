//! Reads the rows of a file of answers.

use serde_json::Value;

use super::cells::{self, CellContent, LIKELIHOODS, TURN_ANSWERS, TargetColumn};
use super::evidence::{self, CONTINUATIONS, GOLD, GoldUse, POSITION, POSITION_FROM_1, PROMPT, SpareCells};
use super::file::{AnswerEntry, AnswerFile, AnswerSource, GradedColumn, SAMPLE};
use super::refusals::AnswerFileRefusal;
use super::spare_cells;
use super::warnings::AnswerFileWarning;
use crate::domain::notice::{Context, Listed, Result, ensure};
use crate::domain::task::{Layout, Task};
use crate::input::columns::{ANSWER, ID, MODEL, TASK, TURN};
use crate::input::exams::QUESTION;
use crate::input::format::column_choice::ColumnRole;
use crate::input::format::field::{Field, FieldOrigin};
use crate::input::format::file::InputFile;
use crate::input::format::known_formats::FormatFamily;
use crate::input::format::place::Place;
use crate::input::format::plain_id::plain_id;
use crate::input::format::row::Row;
use crate::input::format::schema::RowSchema;
use crate::input::format::source_path;
use crate::input::llmeval::{self, RoundId};
use crate::input::passages;
use crate::input::retrieved::{PASSAGES, PassageReader, RowPassages};
use crate::input::row_ids::RowIds;
use crate::input::spellings::{NameBearer, Spellings};
use crate::text::names::loose;

const MOST_PLACES_LISTED: usize = 3;

impl AnswerFile {
    /// Rows that name no model are `model`'s; rows that name no task are `only_task`'s.
    pub fn read(file: &InputFile, tasks: &[Task], only_task: Option<usize>, model: &str) -> Result<Self> {
        Self::read_with_evidence(file, tasks, only_task, model, SAMPLE)
    }

    /// Of entries with ids, the first `checked_entries` keep what they repeat of their cases.
    fn read_with_evidence(
        file: &InputFile,
        tasks: &[Task],
        only_task: Option<usize>,
        model: &str,
        checked_entries: usize,
    ) -> Result<Self> {
        if let Some(task) = only_task
            && tasks[task].layout == Layout::C3
            && passages::is_c3(file)
        {
            return Self::read_c3(file, task, model);
        }
        if let Some(task) = only_task
            && tasks[task].layout == Layout::Llmeval
            && llmeval::has_its_rows(file)
        {
            return Self::read_llmeval(file, task, model);
        }
        let gold_fields: Vec<String> = tasks.iter().map(|task| loose(task.gold_field()).into_owned()).collect();
        let mut reader = AnswerRowReader {
            file,
            tasks,
            gold_fields: &gold_fields,
            only_task,
            default_model: model,
            gold_use: if file.disowns(&GOLD) { GoldUse::Ignored } else { GoldUse::Compared },
            checked_entries,
            ids: RowIds::default(),
            passages: PassageReader::default(),
            spellings: Spellings::of(NameBearer::Model),
            answers: Self { name: file.name.clone(), ..Self::default() },
        };
        let schema = RowSchema {
            known: &[&ID, &ANSWER, &TURN, &MODEL, &TASK],
            task_columns: &gold_fields,
            optional: &[
                &QUESTION,
                &PROMPT,
                &GOLD,
                &POSITION,
                &POSITION_FROM_1,
                &TURN_ANSWERS,
                &LIKELIHOODS,
                &CONTINUATIONS,
                &PASSAGES,
            ],
            formats: Some(FormatFamily::Answers),
            ..RowSchema::default()
        };
        file.for_each_row_of(&schema, |row| reader.add_row(row))?;
        reader.passages.warn(file);
        let mut answers = reader.answers;
        answers.used_columns = file.log().used_columns().map(|(_, source)| source.to_owned()).collect();
        for (position, task) in tasks.iter().enumerate() {
            if matches!(task.layout, Layout::C3 | Layout::Chid) {
                answers.recognise_option_numbers(position);
            }
        }
        answers.warnings.extend(file.take_warnings());
        answers.account_for_absent_answers()?;
        if !answers.other_columns.is_empty() || answers.entries.iter().any(|entry| entry.evidence.is_some()) {
            let (file, tasks, model) = (file.clone(), tasks.to_vec(), model.to_owned());
            answers.source = Some(AnswerSource { file, tasks, only_task, model });
        }
        Ok(answers)
    }

    /// Reads the file again, as if the user had named these columns as its answers.
    pub(super) fn read_again(&self, columns: &[String]) -> Result<Option<Self>> {
        let Some(AnswerSource { file, tasks, only_task, model }) = &self.source else { return Ok(None) };
        let mut choices = file.choices().to_vec();
        choices.extend(columns.iter().map(|column| self.flag("answer", column)));
        file.log().forget_uses();
        Self::read(&file.clone().in_role(ColumnRole::Answers, &choices), tasks, *only_task, model).map(Some)
    }

    /// Reads the file again if some of its rows have not kept what they repeat of their cases.
    pub(super) fn read_again_in_full(&self) -> Result<Option<Self>> {
        match &self.source {
            Some(AnswerSource { file, tasks, only_task, model }) if self.entries.len() > SAMPLE => {
                Self::read_with_evidence(file, tasks, *only_task, model, usize::MAX).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Reads C3's own form, with each `answer` filled in.
    fn read_c3(file: &InputFile, task: usize, model: &str) -> Result<Self> {
        let mut answers = Self { name: file.name.clone(), ..Self::default() };
        let model = answers.position_of_model(model);
        for (case, row) in passages::read_c3(file, 0)?.into_iter().zip(1..) {
            let question = Some(case.question().into());
            let text = case.key.and_then(|key| key.gold).unwrap_or_default();
            let entry = AnswerEntry::prediction(task, model, text, Place::Row { row });
            answers.entries.push(AnswerEntry { question, ..entry });
        }
        ensure!(!answers.entries.is_empty(), AnswerFileRefusal::NoQuestions { file: answers.name });
        Ok(answers)
    }

    /// Reads LLMEval-Med's own rows, with a `model_answer` added to each.
    fn read_llmeval(file: &InputFile, task: usize, default_model: &str) -> Result<Self> {
        let mut answers = Self { name: file.name.clone(), ..Self::default() };
        llmeval::for_each_round(file, |RoundId { conversation, round }, row| {
            let field = row.field(&ANSWER)?.ok_or_else(|| row.lacks_named("model_answer"))?;
            let text = field.text()?.unwrap_or_default().into_owned();
            let model = answers.position_of_model(row.text(&MODEL)?.as_deref().unwrap_or(default_model));
            let entry = AnswerEntry::blank(Some(task), model, row.place.without_worksheet());
            answers.entries.push(AnswerEntry { id: Some(conversation), turn: Some(round), text, ..entry });
            Ok(())
        })?;
        answers.warnings.extend(file.take_warnings());
        Ok(answers)
    }

    /// CLUE numbers its options. One number could be an option's text, but a whole column of them could not.
    fn recognise_option_numbers(&mut self, task: usize) {
        let is_blank_or_a_number = |text: &str| text.is_empty() || plain_id(text.into()).parse::<i64>().is_ok();
        let mut of_the_task = self.entries.iter().filter(|entry| entry.task == Some(task));
        if !of_the_task.all(|entry| is_blank_or_a_number(entry.text.trim())) {
            return;
        }
        for entry in self.entries.iter_mut().filter(|entry| entry.task == Some(task)) {
            entry.text = plain_id(entry.text.trim().into()).into_owned();
            entry.is_prediction = true;
        }
    }

    /// Drops a model that has no answer in this file, and warns of the other rows that have none.
    fn account_for_absent_answers(&mut self) -> Result<()> {
        let Some(first) = self.entries.iter().find(|entry| entry.is_absent) else { return Ok(()) };
        let mut has_answers = vec![false; self.models.len()];
        for entry in self.entries.iter().filter(|entry| !entry.is_absent) {
            has_answers[entry.model] = true;
        }
        let first = first.place.clone();
        ensure!(has_answers.contains(&true), AnswerFileRefusal::NoAnswerInAnyRow { file: self.name.clone(), first });

        let all_models = std::mem::take(&mut self.models);
        let mut entries = std::mem::take(&mut self.entries);
        entries.retain(|entry| has_answers[entry.model]);
        for entry in &mut entries {
            entry.model = self.position_of_model(&all_models[entry.model]);
        }
        self.entries = entries;

        let absent = self.entries.iter().filter(|entry| entry.is_absent);
        let places: Vec<Place> = absent.map(|entry| entry.place.clone()).collect();
        if !places.is_empty() {
            let (file, count) = (self.name.clone(), places.len());
            let places = Listed::first(MOST_PLACES_LISTED, places);
            self.warnings.push(AnswerFileWarning::AbsentAnswers { file, count, places }.into());
        }
        Ok(())
    }
}

/// Gathers an `AnswerFile` row by row.
struct AnswerRowReader<'a> {
    file: &'a InputFile,
    tasks: &'a [Task],
    /// The name of each task's gold field, in loose form.
    gold_fields: &'a [String],
    only_task: Option<usize>,
    default_model: &'a str,
    gold_use: GoldUse,
    checked_entries: usize,
    ids: RowIds,
    passages: PassageReader,
    spellings: Spellings,
    answers: AnswerFile,
}

enum RowTask {
    At(usize),
    /// The id alone must say which task of a suite it is.
    FoundById,
    /// A suite's file may be graded one task at a time.
    NotAskedFor,
}

/// What the entries of one row have in common.
struct RowHead<'a> {
    task_position: Option<usize>,
    task: &'a Task,
    gold_field: &'a str,
    id: Option<String>,
    spare_cells: Option<SpareCells>,
    passages: RowPassages,
}

impl<'a> AnswerRowReader<'a> {
    fn add_row(&mut self, row: &Row) -> Result<()> {
        let has_id = row.has(&ID);
        let mapped = cells::mapped_answers(row);
        if !has_id && mapped.is_empty() && self.is_a_map(row) {
            let model = self.model_of(row)?;
            return self.add_map(row, model);
        }
        let id = self.ids.next(row)?;
        let task_position = match self.task_of(row)? {
            RowTask::At(position) => Some(position),
            RowTask::FoundById => None,
            RowTask::NotAskedFor => return self.model_of(row).map(drop),
        };
        // The tasks that are found by id share their layout, so the first stands for them all.
        let task = &self.tasks[task_position.unwrap_or(0)];
        let gold_field = self.gold_fields[task_position.unwrap_or(0)].as_str();
        let has_passages = cells::takes_passages(task) && !self.file.disowns(&PASSAGES);
        let passages = if has_passages { self.passages.of_row(row)? } else { RowPassages::default() };
        let mut head =
            RowHead { task_position, task, gold_field, id: has_id.then_some(id), spare_cells: None, passages };
        if mapped.len() > 1 {
            if !head.passages.is_empty() {
                self.passages.note_sharing();
            }
            head.spare_cells = self.spare_cells(row, &head, None);
            for field in mapped {
                let model = self.answers.position_of_model(&field.name);
                self.add_field(row, &head, field, model)?;
            }
            return Ok(());
        }
        let model = self.model_of(row)?;
        let field = match mapped.first() {
            Some(&field) => Some(field),
            None => cells::graded_field(row, task.is_keyed().then_some(gold_field), TargetColumn::of(task))?,
        };
        self.note_columns(row, field, task)?;
        head.spare_cells = self.spare_cells(row, &head, field);
        match field {
            Some(field) => self.add_field(row, &head, field, model),
            None => {
                let entry = self.blank_entry(row, &head, None, model)?;
                self.answers.entries.push(entry);
                Ok(())
            }
        }
    }

    fn keeps_evidence(&self, head: &RowHead) -> bool {
        head.id.is_none() || self.answers.entries.len() < self.checked_entries
    }

    fn spare_cells(&mut self, row: &Row, head: &RowHead, graded: Option<&Field>) -> Option<SpareCells> {
        if !self.keeps_evidence(head) {
            return None;
        }
        let is_spare = |field: &Field| {
            let is_read = [&ID, &MODEL, &TURN, &TASK, &GOLD].iter().any(|column| column.goes_by(&field.key));
            !is_read && !field.is_mapped() && graded.is_none_or(|graded| graded.name != field.name)
        };
        spare_cells::of_row(row, is_spare, &mut self.answers.spare_columns)
    }

    fn model_of(&mut self, row: &Row) -> Result<usize> {
        let name = if row.has(&MODEL) { row.required(&MODEL)? } else { self.default_model.into() };
        Ok(self.answers.position_of_model(self.spellings.checked(&name)?))
    }

    fn add_field(&mut self, row: &Row, head: &RowHead, field: &Field, model: usize) -> Result<()> {
        if let Some(texts) = cells::answers_by_turn(field, head.task)? {
            if head.id.is_none() {
                return Err(row.lacks(&ID));
            }
            let turns = texts.len();
            for (text, turn) in texts.into_iter().zip(1..) {
                let Some(text) = text else { continue };
                let passages = head.passages.of_turn(turn as usize - 1, turns).into();
                let entry = AnswerEntry::blank(head.task_position, model, row.place.without_worksheet());
                self.answers.entries.push(AnswerEntry {
                    id: head.id.clone(),
                    turn: Some(turn),
                    text,
                    passages,
                    ..entry
                });
            }
            return Ok(());
        }
        let CellContent { text, is_prediction } = cells::content(row, field, head.task, head.gold_field)?;
        let entry = self.blank_entry(row, head, Some(field), model)?;
        let (text, is_absent) = (text.into_owned(), field.is_absent);
        let passages = head.passages.all().into();
        self.answers.entries.push(AnswerEntry { text, passages, is_prediction, is_absent, ..entry });
        Ok(())
    }

    fn blank_entry(&self, row: &Row, head: &RowHead, graded: Option<&Field>, model: usize) -> Result<AnswerEntry> {
        let mut entry = AnswerEntry::blank(head.task_position, model, row.place.without_worksheet());
        entry.turn = row.ordinal(&TURN)?;
        entry.id = head.id.clone();
        if self.keeps_evidence(head) {
            let mut evidence = evidence::of_row(row, graded, self.gold_use)?;
            evidence.spare_cells = head.spare_cells.clone();
            entry.evidence = if evidence.is_empty() { None } else { Some(Box::new(evidence)) };
        }
        // A task's own field, such as `query`, is only a part of its question.
        if let Some(evidence) = &mut entry.evidence
            && head.task.fields.keys().any(|name| row.named(&loose(name)).is_some())
        {
            evidence.prompt = None;
        }
        if head.id.is_none() && entry.position().is_none() && row.mapped(&PROMPT).all(|field| field.key != "prompt") {
            entry.question = cells::repeated_question(row, head.task);
        }
        Ok(entry)
    }

    fn task_of(&self, row: &Row) -> Result<RowTask> {
        let first_task = &self.tasks[0];
        if let Some(name) = row.text(&TASK)?
            && first_task.is_keyed()
        {
            let position = self.tasks.iter().position(|task| task.goes_by(&name));
            return Ok(position.map_or(RowTask::NotAskedFor, RowTask::At));
        }
        if first_task.layout == Layout::Promptcblue && row.has(&ID) {
            return Ok(self.only_task.map_or(RowTask::FoundById, RowTask::At));
        }
        self.only_task.map(RowTask::At).context(AnswerFileRefusal::NoTask)
    }

    fn note_columns(&mut self, row: &Row, graded: Option<&Field>, task: &Task) -> Result<()> {
        let is_first_row = self.answers.graded_column.is_none() && self.answers.lacks_a_column.is_none();
        if is_first_row {
            self.note_first_row(row, graded, task);
        }
        if let Some(refusal) = &self.answers.lacks_a_column {
            ensure!(graded.is_none(), AnswerFileRefusal::AnswersInLaterRows { first: refusal.clone() });
        } else if let Some(earlier) = &self.answers.graded_column {
            let graded = graded.ok_or_else(|| row.lacks_named("answer"))?;
            ensure!(
                earlier.key == graded.key || self.tasks.len() > 1,
                AnswerFileRefusal::AnswersInTwoColumns { earlier: earlier.key.clone(), column: graded.key.to_string() }
            );
        }
        let number = self.answers.entries.len();
        for column in &mut self.answers.other_columns {
            if number < SAMPLE && column.first_cells.len() == number {
                column.first_cells.push(source_path::glance_at(&row.fields, &column.name));
            }
        }
        Ok(())
    }

    fn note_first_row(&mut self, row: &Row, graded: Option<&Field>, task: &Task) {
        self.answers.other_columns = cells::other_columns(row, graded, task);
        let Some(graded) = graded else {
            let refusal = row.lacks_named("answer").context(row.place.clone()).context(self.file.as_context());
            self.answers.lacks_a_column = Some(refusal);
            return;
        };
        let (name, key) = (graded.name.to_string(), graded.key.to_string());
        if graded.origin == FieldOrigin::Header {
            self.file.log().note_use(&name, Some("answer"));
            if row.fields.iter().filter(|other| ANSWER.goes_by(&other.key)).count() > 1 {
                let file = self.answers.name.clone();
                self.file.warn(AnswerFileWarning::SeveralAnswerColumns { file, column: key.clone() });
            }
        } else if LIKELIHOODS.goes_by(&key) {
            self.file.warn(AnswerFileWarning::Likelihoods { file: self.answers.name.clone() });
        }
        self.answers.graded_column = Some(GradedColumn { name, key, origin: graded.origin });
    }

    /// A JSON object outside any list, with no field that could be graded, maps ids or tasks to predictions.
    fn is_a_map(&self, row: &Row) -> bool {
        let has_nothing_to_grade = |gold: &String| {
            matches!(cells::graded_field(row, Some(gold.as_str()), TargetColumn::MayBeTheAnswer), Ok(None))
        };
        matches!(row.place, Place::Line { .. })
            && self.tasks.iter().any(Task::is_keyed)
            && self.gold_fields.iter().all(has_nothing_to_grade)
            && !row.has(&PROMPT)
            && !row.fields.iter().any(|field| field.raw().starts_with('{'))
    }

    /// Adds one object from id to prediction or, as in PromptCBLUE's results, from task to its predictions.
    fn add_map(&mut self, row: &Row, model: usize) -> Result<()> {
        let mut add = |task: usize, id: String, text: String| {
            let entry = AnswerEntry::prediction(task, model, text, row.place.clone());
            self.answers.entries.push(AnswerEntry { id: Some(id), ..entry });
        };
        for field in &row.fields {
            if !field.raw().starts_with('[') {
                let task = self.only_task.ok_or_else(|| row.lacks(&TASK))?;
                add(task, field.name.to_string(), field.text()?.unwrap_or_default().into_owned());
                continue;
            }
            let Some(Value::Array(predictions)) = field.json()? else { continue };
            let Some(task) = self.tasks.iter().position(|task| task.goes_by(&field.name)) else { continue };
            for prediction in &predictions {
                add(task, text_or_json(&prediction["sample_id"]), text_or_json(&prediction["answer"]));
            }
        }
        Ok(())
    }
}

fn text_or_json(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
