//! `cache`: show, prune and refill.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use clap::{Args, Subcommand};
use indicatif::HumanBytes;
use serde::Serialize;

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::flags::values::any_count;
use crate::client::caching;
use crate::domain::notice::{Notice, Refusal, Result, kinds};
use crate::store::cache::{self, Cache, CacheError, Pruning};
use crate::store::clock::now;
use crate::store::folder::RunFolder;

const SECONDS_IN_A_DAY: u64 = 86_400;

const EXAMPLES: &str = "Examples:
  clinjudge cache
  clinjudge cache prune --older-than 90
  clinjudge cache refill runs/*";

/// Show the cache, prune it, or refill it from run folders
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct CacheCommand {
    #[command(subcommand)]
    action: Option<CacheAction>,
    /// The cache's folder
    #[arg(long, value_name = "DIR", default_value = cache::DEFAULT_PATH, global = true)]
    cache: PathBuf,
}

#[derive(Subcommand)]
enum CacheAction {
    /// Count the replies per model (the default)
    Show,
    /// Remove the replies that meet every condition given
    Prune(PruneFlags),
    /// Add the replies of run folders
    Refill {
        #[arg(value_name = "DIR", required = true)]
        runs: Vec<PathBuf>,
    },
}

#[derive(Args)]
#[group(required = true, multiple = true)]
struct PruneFlags {
    /// Replies made more than this many days ago
    #[arg(long, value_name = "DAYS", value_parser = any_count)]
    older_than: Option<u32>,
    /// Replies of this model, by the name that `cache show` lists
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Every reply
    #[arg(long, conflicts_with_all = ["older_than", "model"])]
    all: bool,
}

impl PruneFlags {
    fn pruning(&self) -> Pruning {
        let made_until = self.older_than.map(|days| now().saturating_sub(u64::from(days) * SECONDS_IN_A_DAY));
        Pruning { made_until, model: self.model.clone() }
    }
}

/// What the cache holds after the action. `--json` prints this.
#[derive(Default, Serialize)]
struct CacheInventory {
    path: String,
    replies: usize,
    bytes: u64,
    #[serde(rename = "models")]
    replies_by_model: BTreeMap<String, usize>,
    added: usize,
    removed: usize,
}

impl CacheCommand {
    pub fn execute(self, console: Console) -> Result<Exit> {
        let mut inventory = CacheInventory { path: self.cache.display().to_string(), ..CacheInventory::default() };
        if let Some(CacheAction::Refill { runs }) = &self.action {
            let cache = Cache::open(&self.cache);
            inventory.added = self.refill(&cache, runs, console)?;
            self.prune_and_count(&cache, &mut inventory)?;
        } else if Cache::exists(&self.cache) {
            self.prune_and_count(&Cache::open(&self.cache), &mut inventory)?;
        }

        if console.wants_json() {
            console.show_json(&inventory);
        } else {
            self.show(inventory, console);
        }
        Ok(Exit::Done)
    }

    /// Returns how many replies were added. A damaged cache is first set aside for a new one.
    fn refill(&self, cache: &Cache, runs: &[PathBuf], console: Console) -> Result<usize> {
        cache.replace_if_damaged();
        cache.check().map_err(|error| self.explain(error))?;
        let started_at = Instant::now();
        let mut added = 0;
        for path in runs {
            let run = RunFolder::new(path).read()?;
            console.warn_of_all(&run.damage);
            added += caching::refill(cache, &run.plan.manifest, run.records.all());
        }
        _ = cache.flush();
        match cache.fault_since(started_at) {
            Some(error) => Err(self.explain(error)),
            None => Ok(added),
        }
    }

    fn prune_and_count(&self, cache: &Cache, inventory: &mut CacheInventory) -> Result<()> {
        let pruning = match &self.action {
            Some(CacheAction::Prune(flags)) => Some(flags.pruning()),
            _ => None,
        };
        let stock = cache.take_stock(pruning).map_err(|error| self.explain(error))?;
        inventory.removed = stock.removed;
        inventory.replies = stock.replies_by_model.values().sum();
        inventory.replies_by_model = stock.replies_by_model;
        inventory.bytes = Cache::bytes_on_disk(&self.cache);
        Ok(())
    }

    fn show(&self, inventory: CacheInventory, console: Console) {
        match self.action {
            Some(CacheAction::Prune(_)) => console.show(&CacheLine::Removed { replies: inventory.removed }),
            Some(CacheAction::Refill { .. }) => console.show(&CacheLine::Added { replies: inventory.added }),
            Some(CacheAction::Show) | None => {}
        }
        let size = HumanBytes(inventory.bytes).to_string();
        console.show(&CacheLine::Holds { path: inventory.path, replies: inventory.replies, size });
        if inventory.replies > 0 {
            let headings = console.headings(&[("model", "模型"), ("replies", "回复数")]);
            let rows = inventory.replies_by_model.into_iter().map(|(model, count)| vec![model, count.to_string()]);
            console.show_table(headings, rows);
        }
    }

    fn explain(&self, error: CacheError) -> Refusal {
        let folder = self.cache.clone();
        Refusal::new(match error {
            CacheError::Locked => CacheCommandRefusal::Locked { folder, fault: error },
            CacheError::Damaged => CacheCommandRefusal::Damaged { folder },
            CacheError::Unusable(cause) => CacheCommandRefusal::Unusable { folder, cause: (*cause).into() },
        })
    }
}

kinds! {
    enum CacheLine {
        Removed { replies: usize } => {
            en: "Removed {replies} replies.",
            en_if_one: (replies, "Removed {replies} reply."),
            zh: "已删除 {replies} 条回复。",
        }
        Added { replies: usize } => {
            en: "Added {replies} replies.",
            en_if_one: (replies, "Added {replies} reply."),
            zh: "已添加 {replies} 条回复。",
        }
        Holds { path: String, replies: usize, size: String } => {
            en: "{path} holds {replies} replies in {size}.",
            en_if_one: (replies, "{path} holds {replies} reply in {size}."),
            zh: "{path} 存有 {replies} 条回复，占用 {size}。",
        }
    }
}

kinds! {
    enum CacheCommandRefusal {
        Locked { folder: PathBuf, fault: CacheError } => {
            en: "the cache in {folder} {fault}; try again when that has finished",
            zh: "{folder} 中的缓存{fault}；请等它结束后再试",
        }
        Damaged { folder: PathBuf } => {
            en: "the cache in {folder} is damaged; `clinjudge cache refill RUN...` rebuilds it from run folders",
            zh: "{folder} 中的缓存已损坏；可用 `clinjudge cache refill RUN...` 从评测文件夹重建",
        }
        Unusable { folder: PathBuf, cause: Notice } => {
            en: "the cache in {folder} cannot be used ({cause}); check the folder's permissions and the free space",
            zh: "{folder} 中的缓存无法使用（{cause}）；请检查文件夹的权限和剩余空间",
        }
    }
}
