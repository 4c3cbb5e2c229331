//! `calls`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::domain::notice::{Notice, Result, SystemError, ensure, kinds};
use crate::domain::record::Record;
use crate::store::folder::RunFolder;
use crate::text::compact_json;

const EXAMPLES: &str = "Examples:
  clinjudge calls runs/june > calls.jsonl
  clinjudge calls runs/june --case 12 --json";

/// Print a run's calls, each with its whole request and its raw reply, as JSON lines
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct CallsCommand {
    /// A run folder; the run may still be going
    #[arg(value_name = "DIR")]
    run: PathBuf,
    /// Only the calls on the case with this id
    #[arg(long, value_name = "ID")]
    case: Option<String>,
}

/// It has the form of a journal's line in format 1.
#[derive(Serialize)]
struct WholeCall<'a> {
    #[serde(flatten)]
    record: &'a Record,
    request: Option<Map<String, Value>>,
}

/// What `--json` prints.
#[derive(Serialize)]
struct CallsDocument<'a> {
    calls: Vec<WholeCall<'a>>,
}

impl CallsCommand {
    pub fn execute(self, console: Console) -> Result<Exit> {
        let folder = RunFolder::new(&self.run);
        let run = folder.read()?;
        console.warn_of_all(&run.damage);
        if let Some(id) = &self.case {
            let is_known = run.plan.cases.iter().any(|case| case.id == *id);
            ensure!(is_known, CallsProblem::NoSuchCase { run: self.run, id: id.clone() });
        }

        let mut requests = folder.requests(&run.plan)?;
        let mut lost = 0;
        let is_wanted = |record: &&Record| self.case.as_ref().is_none_or(|id| record.call.case == *id);
        let calls = run.records.all().iter().filter(is_wanted).map(|record| {
            let request = requests.request_of(record).and_then(|request| request.body());
            lost += usize::from(request.is_none());
            WholeCall { record, request }
        });
        if console.wants_json() {
            console.show_json(&CallsDocument { calls: calls.collect() });
        } else if let Err(error) = print_lines(calls) {
            let reader_has_left = error.kind() == io::ErrorKind::BrokenPipe;
            ensure!(reader_has_left, CallsProblem::CannotPrint { cause: SystemError::of(&error).into() });
        }
        if lost > 0 {
            console.warn(&CallsProblem::RequestsLost { calls: lost });
        }
        Ok(Exit::Done)
    }
}

fn print_lines<'a>(calls: impl Iterator<Item = WholeCall<'a>>) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    for call in calls {
        writeln!(out, "{}", compact_json::to_string(&call))?;
    }
    out.flush()
}

kinds! {
    enum CallsProblem {
        NoSuchCase { run: PathBuf, id: String } => {
            en: "{run} has no case with the id `{id}`; its cases.jsonl has the ids",
            zh: "{run} 中没有编号为 `{id}` 的病例；各病例的编号见其中的 cases.jsonl",
        }
        CannotPrint { cause: Notice } => {
            en: "cannot print all the calls: {cause}",
            zh: "无法输出全部调用：{cause}",
        }
        RequestsLost { calls: usize } => {
            en: "{calls} calls have `null` as their request, since lines of the journal that held a part of it are \
                 damaged or deleted. Their replies and scores are whole",
            en_if_one: (calls, "{calls} call has `null` as its request, since lines of the journal that held a part of \
                 it are damaged or deleted. Its reply and scores are whole"),
            zh: "有 {calls} 次调用的 request 为 `null`，因为调用记录中存有其部分内容的行已损坏或被删除。\
                 它们的回复和得分不受影响",
        }
    }
}
