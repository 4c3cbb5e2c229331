//! `key-points`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::domain::notice::{Result, ensure, kinds};
use crate::output::export;
use crate::store::files::{Survives, replace_file};
use crate::store::folder::RunFolder;

const EXAMPLES: &str = "Example:
  clinjudge key-points runs/june --out points.xlsx
  clinjudge run cmb-clin --data cases.json --model qwen --judge deepseek --rubric key-points --key-points points.xlsx";

/// Export a run's key points to a spreadsheet, for a doctor to correct
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct KeyPointsCommand {
    /// A run with --rubric key-points
    #[arg(value_name = "DIR")]
    run: PathBuf,
    /// An .xlsx or .csv file that does not exist yet
    #[arg(long, value_name = "FILE", default_value = "key-points.xlsx")]
    out: PathBuf,
}

impl KeyPointsCommand {
    pub fn execute(self, console: Console) -> Result<Exit> {
        ensure!(!self.out.exists(), KeyPointsCommandRefusal::FileExists { path: self.out });
        let run = RunFolder::new(&self.run).read()?;
        console.warn_of_all(&run.damage);
        let table = export::key_points(&run.score());
        let count = table.rows.len();
        ensure!(count > 0, KeyPointsCommandRefusal::NoKeyPoints { run: self.run });

        let is_csv = self.out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv"));
        let bytes = if is_csv { export::csv(&table)? } else { export::xlsx(&[table])? };
        replace_file(&self.out, Survives::ACrash, |file| file.write_all(&bytes))?;

        if console.wants_json() {
            console.show_json(&json!({"file": self.out.display().to_string(), "key_points": count}));
        } else {
            console.show(&KeyPointsLine::Wrote { count, path: self.out });
        }
        Ok(Exit::Done)
    }
}

kinds! {
    enum KeyPointsLine {
        Wrote { count: usize, path: PathBuf } => {
            en: "Wrote {count} key points to {path}. Edit, add or remove rows, and give it back as --key-points.",
            zh: "已将 {count} 个要点写入 {path}。请修改、添加或删除其中的行，再用 --key-points 传入。",
        }
    }
}

kinds! {
    enum KeyPointsCommandRefusal {
        FileExists { path: PathBuf } => {
            en: "{path} exists already, and may hold corrections; name another --out",
            zh: "{path} 已存在，其中可能有修订；请用 --out 另选一个文件",
        }
        NoKeyPoints { run: PathBuf } => {
            en: "{run} has no key points; they come from a run with --rubric key-points",
            zh: "{run} 中没有要点；要点来自使用 --rubric key-points 的评测",
        }
    }
}
