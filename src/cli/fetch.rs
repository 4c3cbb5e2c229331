//! `fetch`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::{Exit, console, progress};
use crate::commands::fetch::{self, Dataset};
use crate::domain::notice::{Result, ensure};
use crate::run::plan::fetched::default_folder;
use crate::settings::assets::Assets;
use crate::settings::config::Config;

/// Download a benchmark from its publisher
#[derive(Args)]
#[command(after_help = "Example:\n  clinjudge fetch cmb && clinjudge run cmb-exam --model qwen")]
pub struct Fetch {
    /// cmb or cmexam
    name: String,
    /// A host that serves the same files at OWNER/REPOSITORY/COMMIT/PATH
    #[arg(long, value_name = "URL", default_value = fetch::DEFAULT_HOST)]
    mirror: String,
    /// [default: under .clinjudge/data, where `run` looks when it has no --data]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Your own descriptions are looked for in rubrics/datasets/ beside it [default: ./clinjudge.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Fetch {
    pub fn execute(self, json: bool) -> Result<Exit> {
        let dataset: Dataset = Assets::new(Some(Config::load(self.config.as_deref())?.folder())).dataset(&self.name)?;
        ensure!(dataset.format == 1, "the description of {} is newer than this clinjudge; upgrade", self.name);
        console::note(&format!(
            "{} belongs to its publisher, {}. Licence: {}",
            self.name, dataset.repository, dataset.licence
        ));
        let folder = self.out.unwrap_or_else(|| default_folder(&self.name));
        super::running::runtime()?.block_on(fetch::fetch(&dataset, &self.mirror, &folder, &progress::listener()))?;
        match json {
            true => console::show_json(&json!({"path": folder.display().to_string(), "licence": dataset.licence})),
            false => console::show(&format!("Checked and saved in {}.", folder.display())),
        }
        Ok(Exit::Done)
    }
}
