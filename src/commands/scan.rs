//! Lists what a masked run would mask, with the words around it.

use std::sync::Arc;

use serde::Serialize;
use serde_json::json;

use super::own_files::assets_beside;
use crate::client::event::{Event, Listener};
use crate::domain::case::{Case, Transcript, Turn};
use crate::domain::notice::{Result, Wording, Words, kinds};
use crate::domain::privacy::{IdentifierCounts, TextPart};
use crate::input::loose_rows;
use crate::input::slices::SliceReader;
use crate::output::export::ExportedTable;
use crate::run::plan::data;
use crate::run::privacy::listed::{self, answer_files};
use crate::run::privacy::search::{Searched, Treatment, search};
use crate::run::{Candidates, Request};
use crate::text::identifiers::{IdentifierKind, Replacement};

const FORMAT: u32 = 1;
const CHARACTERS_AROUND: usize = 25;

/// Without a task, the first of these that can read the data is taken.
const USUAL_TASKS: [&str; 5] = ["cmb-clin", "dialogue", "consultation", "exam", "llmeval-med"];

#[derive(Serialize)]
pub struct Scan {
    pub format: u32,
    /// The task that read the data. It is `None` where none could, and every cell was searched.
    pub task: Option<String>,
    pub cases: usize,
    pub counts: IdentifierCounts,
    pub found: Vec<Finding>,
}

#[derive(Serialize)]
pub struct Finding {
    pub case: String,
    pub kind: IdentifierKind,
    pub text: String,
    /// A case id has none, since it is replaced whole.
    pub placeholder: Option<String>,
    pub part: TextPart,
    pub before: String,
    pub after: String,
}

struct ReadData {
    task: Option<String>,
    cases: Vec<Case>,
    transcripts: Vec<Transcript>,
}

/// The request's task is empty if the user named none.
pub fn scan(request: &Request, listener: &Listener) -> Result<Scan> {
    let listed = listed::read(request, listener)?.known;
    let ReadData { task, mut cases, mut transcripts } = read(request, listener)?;
    let mut scan = Scan { format: FORMAT, task, cases: 0, counts: IdentifierCounts::default(), found: Vec::new() };
    scan.cases = search(&mut cases, &mut transcripts, &listed, Treatment::LeaveAsItIs, |searched| {
        searched.add_to(&mut scan.counts);
        scan.found.extend(searched.replacements.iter().map(|replacement| Finding::new(&searched, replacement)));
    });
    Ok(scan)
}

fn read(request: &Request, listener: &Listener) -> Result<ReadData> {
    if !request.task.is_empty() {
        return read_for(request, &request.task);
    }
    let first_refusal = match read_for(request, USUAL_TASKS[0]) {
        Ok(data) => return Ok(data),
        Err(refusal) => refusal,
    };
    if let Some(data) = USUAL_TASKS[1..].iter().find_map(|task| read_for(request, task).ok()) {
        return Ok(data);
    }
    // Answers and chosen columns mean nothing without a task.
    let is_plain = request.data.columns.is_empty() && answer_files(request).is_empty();
    let rows = request.data.cases.iter().find_map(|origin| loose_rows::read(&origin.open().ok()?).ok());
    let (Some(rows), true) = (rows, is_plain) else { return Err(first_refusal) };
    listener(Event::Warning(ScanWarning::NoTaskReadsIt.into()));
    let as_a_case = |row: loose_rows::LooseRow| Case {
        id: row.id,
        turns: row.texts.into_iter().map(|text| Turn::new(text, None)).collect(),
        ..Case::default()
    };
    Ok(ReadData { task: None, cases: rows.into_iter().map(as_a_case).collect(), transcripts: Vec::new() })
}

/// Reads as `grade` would and, where there are no answers, as `run` would.
fn read_for(request: &Request, task: &str) -> Result<ReadData> {
    let tasks = assets_beside(request.config.as_deref())?.tasks_named(task)?;
    let deaf: Listener = Arc::new(drop);
    let mut request = Request { task: task.to_owned(), ..request.clone() };
    let mut loaded = data::load(&request, &tasks, None, &mut SliceReader::default(), &deaf);
    if loaded.is_err() && answer_files(&request).is_empty() {
        request.candidates = Candidates::Asked(Vec::new());
        loaded = data::load(&request, &tasks, None, &mut SliceReader::default(), &deaf);
    }
    let data = loaded?;
    Ok(ReadData { task: Some(request.task), cases: data.cases, transcripts: data.transcripts })
}

impl Finding {
    fn new(searched: &Searched, replacement: &Replacement) -> Self {
        let text = &searched.texts[replacement.passage].text;
        let part = searched.part_of(replacement);
        let on_one_line = |character: char| if character.is_control() { ' ' } else { character };
        let mut before: Vec<char> = text[..replacement.range.start].chars().rev().take(CHARACTERS_AROUND).collect();
        before.reverse();
        Self {
            case: searched.id().to_owned(),
            kind: replacement.kind,
            text: text[replacement.range.clone()].to_owned(),
            placeholder: if part == TextPart::Id { None } else { Some(replacement.placeholder.clone()) },
            part,
            before: before.into_iter().map(on_one_line).collect(),
            after: text[replacement.range.end..].chars().take(CHARACTERS_AROUND).map(on_one_line).collect(),
        }
    }

    pub fn in_context(&self) -> String {
        format!("{}【{}】{}", self.before, self.text, self.after)
    }
}

impl Scan {
    /// The sheet that people review.
    pub fn table(&self, wording: Wording) -> ExportedTable {
        let columns = wording.choose(
            ["case", "kind", "found", "placeholder", "in", "context"],
            ["病例", "类型", "原文", "替换为", "位置", "上下文"],
        );
        let row_of = |finding: &Finding| {
            vec![
                json!(finding.case),
                json!(finding.kind.words(wording)),
                json!(finding.text),
                json!(finding.placeholder),
                json!(finding.part.words(wording)),
                json!(finding.in_context()),
            ]
        };
        let columns = columns.map(str::to_owned).into();
        ExportedTable { name: "identifiers", columns, rows: self.found.iter().map(row_of).collect() }
    }
}

kinds! {
    enum ScanWarning {
        NoTaskReadsIt => {
            en: "no usual task reads this file, so every cell was searched. Give --task, and --column if it needs \
                 one, to see exactly what a run would mask",
            zh: "常用的任务都无法读取此文件，因此查找了每一个单元格。如需查看评测时实际遮蔽的内容，请指定 --task，必要时加上 --column",
        }
    }
}
