//! `report`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use serde_json::json;

use super::{Exit, console};
use crate::assets::Assets;
use crate::config::Config;
use crate::folder;
use crate::report::{self, Language};

/// Make one self-contained HTML report from run folders, with no model call
#[derive(Args)]
#[command(after_help = "Example:\n  clinjudge report runs/demo --lang en --out report.html")]
pub struct Report {
    /// Run folders; a run may still be going
    #[arg(value_name = "DIR", required = true)]
    runs: Vec<PathBuf>,
    /// [default: that of the cases]
    #[arg(long)]
    lang: Option<Lang>,
    /// [default: report.html, in the run folder if there is only one]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Your own templates are looked for in reports/ beside it [default: ./clinjudge.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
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
        let stored = folder::read_all(&self.runs)?;
        let runs: Vec<_> = stored.iter().map(folder::Stored::score).collect();
        let page = report::render(&runs, self.lang.map(Lang::into), &assets.report_files()?)?;
        let out = self.out.unwrap_or_else(|| match self.runs.as_slice() {
            [only] => only.join(folder::REPORT),
            _ => folder::REPORT.into(),
        });
        folder::replace_file(&out, false, |file| file.write_all(page.as_bytes()))?;
        match json {
            true => console::show_json(&json!({"report": out.display().to_string()})),
            false => console::show(&format!("Report: {}", out.display())),
        }
        Ok(Exit::Done)
    }
}
