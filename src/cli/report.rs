//! `report`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde_json::json;

use super::{Exit, console};
use crate::commands::reporting::{Form, Sources};
use crate::domain::notice::{Language, Result};
use crate::output::report::ReportOptions;
use crate::settings::assets::Assets;
use crate::settings::config::Config;

/// Make one self-contained HTML report from run folders, or export their results; no model is called
#[derive(Args)]
#[command(
    after_help = "Examples:\n  clinjudge report runs/demo --lang en --out report.html\n  clinjudge report runs/june runs/july --out results.xlsx"
)]
pub struct Report {
    /// Run folders, or folders that `agree` wrote; a run may still be going
    #[arg(value_name = "DIR", required = true)]
    runs: Vec<PathBuf>,
    /// [default: that of the cases]
    #[arg(long)]
    lang: Option<Lang>,
    /// [default: report.html, in the run folder if there is only one]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// [default: by the extension of --out, or html]
    #[arg(long)]
    format: Option<Format>,
    /// Leave out all case text, answers, reasons and comments, for sharing outside the hospital
    #[arg(long)]
    no_transcripts: bool,
    /// Your own templates are looked for in reports/ beside it [default: ./clinjudge.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Html,
    /// The summary, and the items in a second file
    Csv,
    /// The summary and the items, a sheet each
    Xlsx,
    /// The leaderboards
    #[value(alias = "markdown")]
    Md,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Lang {
    En,
    Zh,
}

impl From<Lang> for Language {
    fn from(lang: Lang) -> Self {
        match lang {
            Lang::En => Self::English,
            Lang::Zh => Self::Chinese,
        }
    }
}

impl Report {
    pub fn execute(self, json: bool) -> Result<Exit> {
        let assets = Assets::new(Some(Config::load(self.config.as_deref())?.folder()));
        let by_extension = || Format::from_str(self.out.as_ref()?.extension()?.to_str()?, true).ok();
        let (form, extension) = match self.format.or_else(by_extension).unwrap_or(Format::Html) {
            Format::Html => (Form::Html, "html"),
            Format::Csv => (Form::Csv, "csv"),
            Format::Xlsx => (Form::Xlsx, "xlsx"),
            Format::Md => (Form::Markdown, "md"),
        };
        // The run's own report is written again when it resumes, so one for sharing must not have its name.
        let name = format!("report{}.{extension}", if self.no_transcripts { "-no-transcripts" } else { "" });
        let out = self.out.unwrap_or_else(|| match self.runs.as_slice() {
            [only] => only.join(name),
            _ => name.into(),
        });
        let options = ReportOptions { language: self.lang.map(Lang::into), without_transcripts: self.no_transcripts };
        let files: Vec<String> = Sources::read(&self.runs)?
            .write(&out, form, options, &assets)?
            .iter()
            .map(|path| path.display().to_string())
            .collect();
        match json {
            true => console::show_json(&json!({"report": files[0], "files": files})),
            false => console::show(&format!("Report: {}", files.join(", "))),
        }
        Ok(Exit::Done)
    }
}
