//! `fetch`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use crate::cli::chinese::terms::Term;
use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::{progress, runtime};
use crate::commands::fetch::{self, Dataset};
use crate::commands::own_files::assets_beside;
use crate::domain::notice::{Result, ensure, kinds};
use crate::run::plan::fetched::default_folder;

/// The format of the files under `rubrics/datasets/` that this release reads.
const DATASET_FORMAT: u32 = 1;

const EXAMPLES: &str = "Example:
  clinjudge fetch cmb && clinjudge run cmb-exam --model qwen";

/// Download a benchmark from its publisher
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct FetchCommand {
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

impl FetchCommand {
    pub fn execute(self, console: Console) -> Result<Exit> {
        let dataset: Dataset = assets_beside(self.config.as_deref())?.dataset(&self.name)?;
        ensure!(dataset.format == DATASET_FORMAT, FetchCommandRefusal::NewerDescription { name: self.name });
        console.note(&FetchLine::Ownership {
            name: self.name.clone(),
            repository: dataset.repository.clone(),
            licence: console.term(Term::Description, &dataset.licence),
        });

        let folder = self.out.unwrap_or_else(|| default_folder(&self.name));
        runtime::on_one_thread(fetch::fetch(&dataset, &self.mirror, &folder, &progress::listener(console)))?;
        if console.wants_json() {
            console.show_json(&json!({"path": folder.display().to_string(), "licence": dataset.licence}));
        } else {
            console.show(&FetchLine::Saved { folder });
        }
        Ok(Exit::Done)
    }
}

kinds! {
    enum FetchLine {
        Ownership { name: String, repository: String, licence: String } => {
            en: "{name} belongs to its publisher, {repository}. Licence: {licence}",
            zh: "{name} 归其发布方 {repository} 所有。许可：{licence}",
        }
        Saved { folder: PathBuf } => {
            en: "Checked and saved in {folder}.",
            zh: "已校验并保存到 {folder}。",
        }
    }
}

kinds! {
    enum FetchCommandRefusal {
        NewerDescription { name: String } => {
            en: "the description of {name} is newer than this clinjudge; upgrade",
            zh: "{name} 的描述文件比当前的 clinjudge 新；请升级",
        }
    }
}
