//! Reads a file as a run would, and says how it was read.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};

use super::agree::FALLBACK_RUBRIC;
use super::inspect_consultations;
use super::own_files::assets_beside;
use crate::analysis::agreement::{Ratings, Scales, Vocabulary};
use crate::client::event::{Event, Listener};
use crate::domain::case::Case;
use crate::domain::chat::Message;
use crate::domain::notice::{Context, Notice, Result, ensure, kinds};
use crate::domain::task::{Layout, Task};
use crate::input::answers::AnswerFile;
use crate::input::answers::settling::{self, AnsweredCases};
use crate::input::dataset_folder::{DatasetFolder, FolderScope};
use crate::input::dialogues::{self, Turns};
use crate::input::slices::SliceReader;
use crate::input::{ColumnChoice, ColumnRole, InputFile, Origin, cases, consultations, exams, keyed, llmeval, ratings};
use crate::run::plan::answer_files::{self, ReadAnswers};
use crate::run::plan::data;
use crate::run::{Candidates, Request};
use crate::settings::assets::Assets;

/// The task that answers and exams are read for unless another is named.
const DEFAULT_TASK: &str = "exam";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FileKind {
    Cases,
    Dialogues,
    Exam,
    Consultation,
    Answers,
    Ratings,
}

pub struct InspectionRequest {
    pub file: PathBuf,
    pub kind: FileKind,
    pub columns: Vec<String>,
    /// How many rows are shown.
    pub rows: usize,
    pub task: Option<String>,
    /// The cases that a file of answers is for.
    pub data: Option<PathBuf>,
    /// It names the dimensions of a file of ratings.
    pub rubric: Option<String>,
    pub config: Option<PathBuf>,
    /// Where consultation cases are exported to.
    pub out: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct Inspection {
    pub file: String,
    #[serde(rename = "as")]
    pub kind: FileKind,
    /// `json`, `csv`, `xlsx`, `parquet` or, also for an archive, `folder`.
    pub container: &'static str,
    /// The known format that was recognised, if any.
    pub format: Option<&'static str>,
    pub columns: Vec<UsedColumn>,
    pub unused: Vec<String>,
    /// How many cases, dialogues, questions, answers or scores were read.
    pub count: usize,
    /// The first of them, as objects.
    pub rows: Vec<Value>,
    /// The consultation cases that cannot be split, each with its `id` and the `reason`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<Value>,
    pub warnings: Vec<Notice>,
}

#[derive(Serialize)]
pub struct UsedColumn {
    pub name: String,
    pub source: String,
}

/// What a reader made of the file.
struct ReadRows {
    count: usize,
    first: Vec<Value>,
}

impl ReadRows {
    fn of<T>(all: &[T], shown: usize, as_json: impl Fn(&T) -> Value) -> Self {
        Self { count: all.len(), first: all.iter().take(shown).map(as_json).map(without_blanks).collect() }
    }
}

pub fn inspect(request: &InspectionRequest) -> Result<Inspection> {
    ensure!(request.data.is_none() || request.kind == FileKind::Answers, InspectionNotice::DataIsForAnswers);
    ensure!(request.out.is_none() || request.kind == FileKind::Consultation, InspectionNotice::OutIsForConsultations);
    let roles: &[ColumnRole] = match request.kind {
        FileKind::Cases | FileKind::Dialogues | FileKind::Consultation => &[ColumnRole::Data],
        FileKind::Exam => &[ColumnRole::Data, ColumnRole::Key],
        FileKind::Answers if request.data.is_some() => &[ColumnRole::Answers, ColumnRole::Data],
        FileKind::Answers => &[ColumnRole::Answers],
        FileKind::Ratings => &[ColumnRole::Human, ColumnRole::Judged],
    };
    let choices = ColumnChoice::parse_all(&request.columns, roles)?;
    let mut role = roles[0];
    if request.data.is_none() {
        // The one file has whichever role the first choice gives it, and then no choice can be for another.
        role = choices.first().map_or(role, |choice| choice.role);
        ColumnChoice::parse_all(&request.columns, &[role])?;
    }
    let is_a_folder = request.kind != FileKind::Ratings && DatasetFolder::open(&origin_of(request))?.is_some();
    let file = if is_a_folder {
        InputFile::from_bytes(request.file.display().to_string(), [])
    } else {
        InputFile::open(&request.file)?
    };
    let file = file.in_role(role, &choices).inspected();
    let is_read_as_a_tasks_data = is_a_folder || has_another_layout(&file, request)?;
    let mut left_out = Vec::new();
    let ReadRows { count, first } = match request.kind {
        FileKind::Consultation => {
            let data = if is_a_folder { file_of_consultations(request)?.in_role(role, &choices) } else { file.clone() };
            let mut split = consultations::split(&data, &mut SliceReader::default())?;
            data.take_warnings().into_iter().for_each(|warning| file.warn(warning));
            if let Some(path) = &request.out {
                inspect_consultations::export(&split, path)?;
            }
            left_out = inspect_consultations::left_out(&split);
            split.retain(|case| case.flaw.is_none());
            ReadRows::of(&split, request.rows, inspect_consultations::case_as_json)
        }
        FileKind::Answers if is_a_folder => read_submissions(&file, &choices, request)?,
        FileKind::Cases | FileKind::Dialogues | FileKind::Exam if is_read_as_a_tasks_data => read_data(&file, request)?,
        FileKind::Cases => ReadRows::of(&cases::read(&file, &mut SliceReader::default())?, request.rows, case_as_json),
        FileKind::Dialogues => read_dialogues(&file, request)?,
        FileKind::Exam => ReadRows::of(
            &exams::read_keys(&file, &tasks(request)?[0], &mut SliceReader::default())?,
            request.rows,
            question_as_json,
        ),
        FileKind::Answers => read_answers(&file, request)?,
        FileKind::Ratings => read_ratings(&file, role, request)?,
    };
    let warnings = file.take_warnings();
    let log = file.log();
    let used = |(name, source): (&str, &str)| UsedColumn { name: name.to_owned(), source: source.to_owned() };
    Ok(Inspection {
        file: file.name.clone(),
        kind: request.kind,
        container: if is_a_folder { "folder" } else { file.container() },
        format: log.format,
        columns: log.used_columns().map(used).collect(),
        unused: log.unused_columns().map(str::to_owned).collect(),
        count,
        rows: first,
        left_out,
        warnings,
    })
}

/// The file that a run would take from a folder or an archive.
fn file_of_consultations(request: &InspectionRequest) -> Result<InputFile> {
    let tasks = assets_beside(request.config.as_deref())?.tasks_named("consultation")?;
    let mut files = Vec::new();
    if let Some(folder) = DatasetFolder::open(&origin_of(request))?
        && let Some(found) = folder.find_split(&tasks[0], None, FolderScope::OneTask)?
    {
        files = found.files;
    }
    files.pop().context(InspectionNotice::NoCasesInTheFolder { path: request.file.clone() })
}

fn origin_of(request: &InspectionRequest) -> Origin {
    Origin::Path(request.file.clone())
}

/// Whether the task reads its data otherwise than the kind of file alone would have it read.
fn has_another_layout(file: &InputFile, request: &InspectionRequest) -> Result<bool> {
    let usual_layout = match request.kind {
        FileKind::Cases => Layout::Clinical,
        FileKind::Dialogues => Layout::Dialogue,
        FileKind::Exam => Layout::Exam,
        FileKind::Consultation | FileKind::Answers | FileKind::Ratings => return Ok(false),
    };
    if request.task.is_none() {
        return Ok(request.kind == FileKind::Cases && llmeval::has_its_rows(file));
    }
    Ok(tasks(request)?[0].layout != usual_layout)
}

/// Reads the data by a run's own steps, which also find its keys and labels.
fn read_data(file: &InputFile, request: &InspectionRequest) -> Result<ReadRows> {
    let name = match (&request.task, request.kind) {
        (Some(name), _) => name.as_str(),
        (None, FileKind::Cases) if llmeval::has_its_rows(file) => "llmeval-med",
        (None, FileKind::Cases) => "cmb-clin",
        (None, FileKind::Dialogues) => "dialogue",
        (None, _) => DEFAULT_TASK,
    };
    let tasks = assets_beside(request.config.as_deref())?.tasks_named(name)?;
    let mut run = Request::new(name, Some(origin_of(request)), Candidates::Asked(Vec::new()));
    run.data.columns = request.columns.clone();
    let warned = file.clone();
    let listener: Listener = Arc::new(move |event| {
        if let Event::Warning(warning) = event {
            warned.warn(warning);
        }
    });
    let (data, _) = data::cases_to_grade(&run, &origin_of(request), &tasks, &listener)?;
    if !file.bytes.is_empty() {
        note_columns(file, &tasks[0])?;
    }
    Ok(ReadRows::of(&data.cases, request.rows, |case| {
        let mut row = if case.key.is_some() { question_as_json(case) } else { case_as_json(case) };
        if tasks.len() > 1 {
            row["task"] = json!(data.tasks[case.task].name);
        }
        row
    }))
}

/// A run opens its own copy of the file, so this one is read too for its log. Nested passages have no columns.
fn note_columns(file: &InputFile, task: &Task) -> Result<()> {
    let slices = &mut SliceReader::default();
    match task.layout {
        Layout::Clinical => cases::read(file, slices).map(drop),
        Layout::Dialogue | Layout::Healthbench => dialogues::read_questions(file, Turns::Last, slices).map(drop),
        Layout::Llmeval => llmeval::read(file, slices).map(drop),
        Layout::Consultation => consultations::read(file, slices).map(drop),
        Layout::Exam => exams::read_keys(file, task, slices).map(drop),
        Layout::Rows | Layout::Wsc => keyed::read_rows(file, task, slices).map(drop),
        Layout::Promptcblue | Layout::Cmrc | Layout::Chid | Layout::C3 => Ok(()),
    }
}

fn task_name(request: &InspectionRequest) -> &str {
    request.task.as_deref().unwrap_or(DEFAULT_TASK)
}

fn tasks(request: &InspectionRequest) -> Result<Vec<Task>> {
    assets_beside(request.config.as_deref())?.tasks_named(task_name(request))
}

fn without_blanks(mut row: Value) -> Value {
    if let Value::Object(members) = &mut row {
        members.retain(|name, value| name == "answer" || !(value.is_null() || *value == "" || *value == json!([])));
    }
    row
}

fn case_as_json(case: &Case) -> Value {
    let Case { id, title, description, context, turns, .. } = case;
    json!({"id": id, "title": title, "description": description, "context": context, "turns": turns})
}

fn question_as_json(case: &Case) -> Value {
    let key = case.key.clone().unwrap_or_default();
    json!({
        "id": case.id,
        "question": case.question(),
        "options": if key.options.is_empty() { None } else { Some(key.options) },
        "answer": key.gold,
        "flaw": key.flaw,
        "explanation": case.turns.first().and_then(|turn| turn.reference.as_ref()),
        "slices": case.tags,
    })
}

fn read_dialogues(file: &InputFile, request: &InspectionRequest) -> Result<ReadRows> {
    let dialogues = dialogues::read_answered(file, Turns::Last, &mut SliceReader::default())?;
    Ok(ReadRows::of(&dialogues, request.rows, |dialogue| {
        let context: &[Message] = &dialogue.case.context;
        json!({
            "id": dialogue.case.id,
            "model": dialogue.model,
            "context": context,
            "question": dialogue.case.question(),
            "answer": dialogue.answers.last(),
            "passages": dialogue.passages.last(),
            "reference": dialogue.case.turns.last().and_then(|turn| turn.reference.as_ref()),
        })
    }))
}

fn read_answers(file: &InputFile, request: &InspectionRequest) -> Result<ReadRows> {
    let tasks = tasks(request)?;
    let only_task = if tasks.len() == 1 { Some(0) } else { None };
    let answers = AnswerFile::read(file, &tasks, only_task, &file.stem())?;
    answers_as_rows(vec![ReadAnswers { file: answers, source: file.source("answers") }], file, &tasks, request)
}

/// `folder` only gathers the warnings.
fn read_submissions(folder: &InputFile, choices: &[ColumnChoice], request: &InspectionRequest) -> Result<ReadRows> {
    let tasks = tasks(request)?;
    let files = answer_files::read_all(&[origin_of(request)], &tasks, None, choices)?;
    answers_as_rows(files, folder, &tasks, request)
}

fn answers_as_rows(
    files: Vec<ReadAnswers>,
    inspected: &InputFile,
    tasks: &[Task],
    request: &InspectionRequest,
) -> Result<ReadRows> {
    let files = match &request.data {
        Some(path) => joined_to_the_data(files, tasks, path, request)?,
        None => files.into_iter().map(|read| settling::without_cases(read.file)).collect::<Result<_>>()?,
    };
    let mut rows = Vec::new();
    for answers in &files {
        answers.warnings.iter().for_each(|warning| inspected.warn(warning.clone()));
        let given = answers.entries.iter().filter(|entry| !entry.is_absent);
        rows.extend(given.map(|entry| (entry, &answers.models[entry.model])));
    }
    Ok(ReadRows::of(
        &rows,
        request.rows,
        |(entry, model)| json!({"id": entry.id, "turn": entry.turn, "model": model, "answer": entry.text, "passages": entry.passages}),
    ))
}

/// Settles the files as `grade` does, and gives each answer its case's id.
fn joined_to_the_data(
    files: Vec<ReadAnswers>,
    tasks: &[Task],
    path: &Path,
    request: &InspectionRequest,
) -> Result<Vec<AnswerFile>> {
    let supplied = Candidates::Supplied { files: vec![origin_of(request)], name: None };
    let mut run = Request::new(task_name(request), Some(Origin::Path(path.to_owned())), supplied);
    run.data.columns = request.columns.clone();
    let deaf: Listener = Arc::new(drop);
    let (data, task_positions) = data::cases_to_grade(&run, &Origin::Path(path.to_owned()), tasks, &deaf)?;
    let cases = AnsweredCases { tasks: &data.tasks, cases: &data.cases, task_positions: &task_positions };
    let mut joined = Vec::with_capacity(files.len());
    for ReadAnswers { mut file, source } in files {
        file.is_also_the_data = data.has_the_file(&source);
        let mut settled = settling::settle(file, cases)?;
        for (entry, position) in settled.file.entries.iter_mut().zip(&settled.case_positions) {
            if let Some(position) = *position {
                entry.id = Some(data.cases[position].id.clone());
            }
        }
        let count = settled.case_positions.iter().filter(|position| position.is_none()).count();
        if count > 0 {
            settled.file.warnings.push(InspectionNotice::NotInTheData { count }.into());
        }
        joined.push(settled.file);
    }
    Ok(joined)
}

fn read_ratings(file: &InputFile, role: ColumnRole, request: &InspectionRequest) -> Result<ReadRows> {
    let assets = assets_beside(request.config.as_deref())?;
    let rubric = request.rubric.as_ref().map(|name| assets.rubric(name)).transpose()?;
    let scales = Scales { rubric, fallback_names: Assets::new(None).rubric(FALLBACK_RUBRIC)?, given: Vec::new() };
    let mut read = Ratings::default();
    let vocabulary = match role {
        ColumnRole::Judged => Vocabulary::for_judges(&scales, &read),
        _ => Vocabulary::for_humans(&scales, &read),
    };
    ratings::read(file, &file.stem(), &vocabulary, &mut read)?;
    Ok(ReadRows::of(&read.scores, request.rows, |rating| {
        let answer = read.answers.get_index(rating.answer).map(|(key, _)| key);
        json!({
            "case": answer.map(|key| &key.case),
            "turn": answer.and_then(|key| key.turn),
            "model": answer.and_then(|key| key.model.as_ref()),
            "repeat": answer.map(|key| key.repeat).filter(|&repeat| repeat > 0),
            "rater": read.raters[rating.rater],
            "dimension": read.dimensions[rating.dimension],
            "score": rating.score,
            "out_of": rating.out_of,
        })
    }))
}

kinds! {
    enum InspectionNotice {
        DataIsForAnswers => {
            en: "--data names the cases that answers are for; leave it out, or use --as answers",
            zh: "--data 用于指定回答所对应的病例；请去掉，或改用 --as answers",
        }
        OutIsForConsultations => {
            en: "--out exports consultation cases; leave it out, or use --as consultation",
            zh: "--out 用于导出问诊病例；请去掉，或改用 --as consultation",
        }
        NoCasesInTheFolder { path: PathBuf } => {
            en: "{path} does not hold CMB-Clin's cases; name the file itself",
            zh: "{path} 中没有 CMB-Clin 的病例；请直接指定文件",
        }
        NotInTheData { count: usize } => {
            en: "{count} answers have ids that are not in the data",
            en_if_one: (count, "{count} answer has an id that is not in the data"),
            zh: "有 {count} 个回答的编号不在数据中",
        }
    }
}
