//! `inspect`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde_json::Value;

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::flags::columns::ColumnFlags;
use crate::commands::inspect::{self, FileKind, Inspection, InspectionRequest};
use crate::domain::notice::{Listed, Result, kinds};
use crate::text::excerpt::excerpt;

const EXAMPLES: &str = "Examples:
  clinjudge inspect chats.jsonl --as dialogues
  clinjudge inspect cases.json --as consultation --out cases.xlsx
  clinjudge inspect out.jsonl --as answers --column answers.answer=result.outputs.0.text
  clinjudge inspect predictions.json --as answers --task cmb-exam --data exam.json";

const LONGEST_TEXT: usize = 100;
const MOST_ENTRIES_SHOWN: usize = 12;
/// The parts of a consultation's case: their names in JSON, in English and in Chinese.
const PARTS_OF_A_CONSULTATION: [[&str; 3]; 9] = [
    ["id", "id", "编号"],
    ["title", "title", "标题"],
    ["complaint", "complaint", "主诉"],
    ["history", "history", "病史"],
    ["findings", "finding", "检查结果"],
    ["diagnosis", "diagnosis", "诊断"],
    ["other_names", "other name", "诊断别名"],
    ["facts", "fact", "病史要点"],
    ["diagnosis_named_in", "diagnosis named in", "写有诊断的检查"],
];

/// Show how a file is read: its format, its columns and its first rows
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct InspectCommand {
    /// The file, or a folder or ZIP archive as `run` and `grade` take it
    file: PathBuf,
    /// What the file holds
    #[arg(long = "as", value_name = "KIND")]
    kind: KindFlag,
    #[command(flatten)]
    columns: ColumnFlags,
    /// How many rows to show
    #[arg(long, value_name = "N", default_value_t = 3)]
    rows: usize,
    /// The task that the file is read for [default: exam, for an exam or answers]
    #[arg(long, value_name = "NAME")]
    task: Option<String>,
    /// The cases that answers are for; with them, the answers are joined and checked as `grade` does it
    #[arg(long, value_name = "PATH")]
    data: Option<PathBuf>,
    /// The rubric whose dimensions a file of ratings has
    #[arg(long, value_name = "NAME|FILE")]
    rubric: Option<String>,
    /// Export consultation cases to a new .xlsx or .csv file, for a doctor to correct
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Your own tasks are looked for in rubrics/tasks/ beside it [default: ./clinjudge.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum KindFlag {
    Cases,
    Dialogues,
    Exam,
    Consultation,
    Answers,
    Ratings,
}

impl InspectCommand {
    pub fn execute(self, console: Console) -> Result<Exit> {
        let kind = match self.kind {
            KindFlag::Cases => FileKind::Cases,
            KindFlag::Dialogues => FileKind::Dialogues,
            KindFlag::Exam => FileKind::Exam,
            KindFlag::Consultation => FileKind::Consultation,
            KindFlag::Answers => FileKind::Answers,
            KindFlag::Ratings => FileKind::Ratings,
        };
        let Self { file, rows, task, data, rubric, config, columns, out, .. } = self;
        let inspection = inspect::inspect(&InspectionRequest {
            file,
            kind,
            columns: columns.columns,
            rows,
            task,
            data,
            rubric,
            config,
            out: out.clone(),
        })?;
        if console.wants_json() {
            console.show_json(&inspection);
        } else {
            show(&inspection, console);
        }
        for warning in &inspection.warnings {
            console.warn(warning);
        }
        if let Some(path) = out {
            console.show_beside_json(&InspectLine::Exported { path });
        }
        Ok(Exit::Done)
    }
}

fn show(inspection: &Inspection, console: Console) {
    let (file, container) = (inspection.file.clone(), inspection.container.to_uppercase());
    console.show(&match inspection.format {
        Some(format) => InspectLine::KnownFormat { file, container, format },
        None => InspectLine::PlainFormat { file, container },
    });
    let headings = console.headings(&[("our column", "读作"), ("from", "来源")]);
    let columns =
        inspection.columns.iter().map(|column| vec![column.name.clone(), excerpt(&column.source, LONGEST_TEXT)]);
    console.show_table(headings, columns);
    if !inspection.unused.is_empty() {
        let names = inspection.unused.iter().map(|name| excerpt(name, LONGEST_TEXT));
        console.show(&InspectLine::Unused { columns: Listed::all(names) });
    }
    let unit = match inspection.kind {
        FileKind::Cases | FileKind::Consultation => console.choose("Cases", "病例"),
        FileKind::Dialogues => console.choose("Dialogues", "对话"),
        FileKind::Exam => console.choose("Questions", "题目"),
        FileKind::Answers => console.choose("Answers", "回答"),
        FileKind::Ratings => console.choose("Scores", "分数"),
    };
    console.show_after_blank_line(&InspectLine::Count { unit, count: inspection.count, shown: inspection.rows.len() });
    for row in &inspection.rows {
        console.show_blank_line();
        if inspection.kind == FileKind::Consultation {
            show_consultation(row, console);
            continue;
        }
        for (name, value) in row.as_object().into_iter().flatten() {
            show_value(name, value, console);
        }
    }
}

/// A doctor reads this, so each part has the name of its column, and every finding is shown.
fn show_consultation(case: &Value, console: Console) {
    for [key, english, chinese] in PARTS_OF_A_CONSULTATION {
        let Some(part) = case.get(key) else { continue };
        let label = console.choose(english, chinese);
        for entry in part.as_array().map_or(std::slice::from_ref(part), Vec::as_slice) {
            match entry["name"].as_str() {
                Some(name) => {
                    show_value(&format!("{label} [{}]", excerpt(name, LONGEST_TEXT)), &entry["text"], console)
                }
                None => show_value(&label, entry, console),
            }
        }
    }
}

/// A list or an object gets a line for each thing in it.
fn show_value(path: &str, value: &Value, console: Console) {
    match value {
        Value::Object(members) => {
            for (name, member) in members {
                show_value(&format!("{path}.{name}"), member, console);
            }
        }
        Value::Array(entries) => {
            for (position, entry) in entries.iter().enumerate().take(MOST_ENTRIES_SHOWN) {
                show_value(&format!("{path}.{position}"), entry, console);
            }
            if entries.len() > MOST_ENTRIES_SHOWN {
                console.show(&format!("  {path}: …"));
            }
        }
        Value::String(text) => console.show(&format!("  {path}: {}", excerpt(text, LONGEST_TEXT))),
        Value::Null => console.show(&format!("  {path}: {}", console.choose("(none)", "（无）"))),
        other => console.show(&format!("  {path}: {other}")),
    }
}

kinds! {
    enum InspectLine {
        KnownFormat { file: String, container: String, format: &'static str } => {
            en: "{file}: {container}, recognised as {format}",
            zh: "{file}：{container}，识别为 {format} 格式",
        }
        PlainFormat { file: String, container: String } => {
            en: "{file}: {container}, read by the names of its columns",
            zh: "{file}：{container}，按列名读取",
        }
        Exported { path: PathBuf } => {
            en: "Wrote the cases to {path}. Have a doctor correct them and add each diagnosis's everyday names \
                 under `other_names`, so that leaks in those words are found. Then give that file as --data.",
            zh: "已将病例写入 {path}。请医生修订，并在“诊断别名”中填上各诊断的俗称和简称，以便发现这类泄露；\
                 然后用 --data 传入该文件。",
        }
        Unused { columns: Listed } => {
            en: "Not used: {columns}",
            zh: "未使用：{columns}",
        }
        Count { unit: String, count: usize, shown: usize } => {
            en: "{unit} read: {count}. The first {shown}, with long texts cut short:",
            zh: "读到的{unit}共 {count} 个。以下是前 {shown} 个，较长的文本已截短：",
        }
    }
}
