//! `scan`.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::flags::columns::ColumnFlags;
use crate::cli::flags::privacy::KnownIdentifierFlags;
use crate::cli::progress;
use crate::commands::scan::{self, Scan};
use crate::domain::notice::{FrontEnd, Listed, Result, Wording, ensure, kinds};
use crate::domain::privacy::KindCount;
use crate::input::Origin;
use crate::output::export;
use crate::run::{Candidates, Request};
use crate::store::files::write_private_file;

const EXAMPLES: &str = "Example:
  clinjudge scan --data cases.xlsx --identifier-column 姓名 --out review.xlsx";

const MOST_SHOWN: usize = 20;

/// List what --mask-identifiers would mask, as a sheet to review
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct ScanCommand {
    /// The cases or the logged dialogues
    #[arg(long, value_name = "PATH")]
    data: PathBuf,
    /// Answers to the cases; repeat for several
    #[arg(long, value_name = "FILE")]
    answers: Vec<PathBuf>,
    /// The task that reads the data [default: the first usual one that can]
    #[arg(long, value_name = "NAME")]
    task: Option<String>,
    #[command(flatten)]
    columns: ColumnFlags,
    /// An .xlsx or .csv file that does not exist yet
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Your own tasks are looked for in rubrics/tasks/ beside it [default: ./clinjudge.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    known: KnownIdentifierFlags,
}

impl ScanCommand {
    pub fn execute(self, console: Console) -> Result<Exit> {
        if let Some(path) = &self.out {
            ensure!(!path.exists(), ScanLine::FileExists { path: path.clone() });
        }
        let files = self.answers.into_iter().map(Origin::Path).collect();
        let candidates = Candidates::Supplied { files, name: None };
        let mut request = Request::new(self.task.unwrap_or_default(), Some(Origin::Path(self.data)), candidates);
        request.config = self.config;
        request.data.columns = self.columns.columns;
        self.known.add_to(&mut request);

        let scan = scan::scan(&request, &progress::listener(console))?;
        if console.wants_json() {
            console.show_json(&scan);
        } else {
            show(&scan, console);
        }
        if let Some(path) = self.out {
            write_sheet(&scan, &path, console)?;
            console.show_beside_json(&ScanLine::Wrote { path });
        } else if scan.found.len() > MOST_SHOWN && !console.wants_json() {
            console.show(&ScanLine::OnlyTheFirst { shown: MOST_SHOWN });
        }
        Ok(Exit::Done)
    }
}

fn show(scan: &Scan, console: Console) {
    if scan.found.is_empty() {
        console.show(&ScanLine::Nothing { cases: scan.cases });
    } else {
        let headings = console.headings(&[("case", "病例"), ("kind", "类型"), ("context", "上下文")]);
        let first = scan.found.iter().take(MOST_SHOWN);
        console.show_table(
            headings,
            first.map(|found| vec![found.case.clone(), console.words(&found.kind), found.in_context()]),
        );
        let (count, kinds) = (scan.counts.total(), scan.counts.listed());
        console.show(&ScanLine::Found { count, kinds, with_any: scan.counts.cases, cases: scan.cases });
    }
    console.show(&ScanLine::CanMiss);
}

fn write_sheet(scan: &Scan, path: &Path, console: Console) -> Result<()> {
    let table = scan.table(Wording::new(console.language(), FrontEnd::CommandLine));
    let is_csv = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv"));
    let bytes = if is_csv { export::csv(&table)? } else { export::xlsx(&[table])? };
    write_private_file(path, &bytes)
}

kinds! {
    enum ScanLine {
        Nothing { cases: usize } => {
            en: "No identifier was found. Cases searched: {cases}.",
            zh: "在 {cases} 个病例中未发现身份信息。",
        }
        Found { count: usize, kinds: Listed<KindCount>, with_any: usize, cases: usize } => {
            en: "Identifiers found: {count} ({kinds}). Cases with any: {with_any} of {cases}.",
            zh: "{cases} 个病例中有 {with_any} 个含有身份信息，共 {count} 处（{kinds}）。",
        }
        CanMiss => {
            en: "The rules can miss some. Read a sample of the cases, and list what they miss with --identifiers.",
            zh: "规则可能有遗漏。请抽查部分病例，并用 --identifiers 列出遗漏的内容。",
        }
        OnlyTheFirst { shown: usize } => {
            en: "The table has the first {shown}; --out FILE.xlsx writes all.",
            zh: "表中只列出前 {shown} 处；用 --out 文件.xlsx 可导出全部。",
        }
        Wrote { path: PathBuf } => {
            en: "Wrote {path}. It holds the identifiers themselves, so keep it with the data.",
            zh: "已写入 {path}。其中含有身份信息原文，请与原始数据一样保管。",
        }
        FileExists { path: PathBuf } => {
            en: "{path} exists already, and may hold a review; name another --out",
            zh: "{path} 已存在，其中可能有审核记录；请用 --out 另选一个文件",
        }
    }
}
