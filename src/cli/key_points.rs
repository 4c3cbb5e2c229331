//! `key-points`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::{Exit, console};
use crate::domain::notice::{Result, ensure};
use crate::output::export;
use crate::store::folder::{self, RunFolder};

/// Export a run's key points to a spreadsheet, for a doctor to correct
#[derive(Args)]
#[command(after_help = "Example:\n  clinjudge key-points runs/june --out points.xlsx\n  \
    clinjudge run cmb-clin --data cases.json --model qwen --judge deepseek --rubric key-points --key-points points.xlsx")]
pub struct KeyPoints {
    /// A run with --rubric key-points
    #[arg(value_name = "DIR")]
    run: PathBuf,
    /// An .xlsx or .csv file that does not exist yet
    #[arg(long, value_name = "FILE", default_value = "key-points.xlsx")]
    out: PathBuf,
}

impl KeyPoints {
    pub fn execute(self, json: bool) -> Result<Exit> {
        let name = self.out.display();
        ensure!(!self.out.exists(), "{name} exists already, and may hold corrections; name another --out");
        let sheet = export::key_points(&RunFolder::new(&self.run).read()?.score());
        let count = sheet.rows.len();
        ensure!(count > 0, "{} has no key points; they come from a run with --rubric key-points", self.run.display());
        let is_csv = self.out.extension().is_some_and(|it| it.eq_ignore_ascii_case("csv"));
        let bytes = if is_csv { export::csv(&sheet)? } else { export::xlsx(&[sheet])? };
        folder::replace_file(&self.out, false, |file| file.write_all(&bytes))?;
        match json {
            true => console::show_json(&json!({"file": name.to_string(), "key_points": count})),
            false => console::show(&format!(
                "Wrote {count} key points to {name}. Edit, add or remove rows, and give it back as --key-points."
            )),
        }
        Ok(Exit::Done)
    }
}
