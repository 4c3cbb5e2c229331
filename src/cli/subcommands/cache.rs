//! `cache`: show, prune and refill.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, Subcommand};
use indicatif::HumanBytes;
use serde::Serialize;

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::flags::values::any_count;
use crate::client::caching;
use crate::client::event::Listener;
use crate::domain::notice::{Notice, Refusal, Result, kinds};
use crate::store::cache::{self, Cache, CacheError, Entry};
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
    fn removes(&self, entry: &Entry, now: u64) -> bool {
        let is_old_enough =
            self.older_than.is_none_or(|days| entry.at.saturating_add(u64::from(days) * SECONDS_IN_A_DAY) <= now);
        let is_of_the_model = self.model.as_ref().is_none_or(|model| *model == entry.model);
        is_old_enough && is_of_the_model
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
            let cache = self.open_or_replace()?;
            for path in runs {
                let run = RunFolder::new(path).read()?;
                console.warn_of_all(&run.damage);
                inventory.added += caching::refill(&cache, &run.plan.manifest, run.records.all());
            }
            self.prune_and_count(cache, &mut inventory)?;
        } else if Cache::exists(&self.cache) {
            let cache = Cache::open(&self.cache).map_err(|error| self.explain(error))?;
            self.prune_and_count(cache, &mut inventory)?;
        }

        if console.wants_json() {
            console.show_json(&inventory);
        } else {
            self.show(inventory, console);
        }
        Ok(Exit::Done)
    }

    /// A damaged cache is set aside for a new one.
    fn open_or_replace(&self) -> Result<Cache> {
        let opened = match Cache::open(&self.cache) {
            Err(CacheError::Damaged) => {
                let silent: Listener = Arc::new(drop);
                caching::open(&self.cache, &silent).ok_or(CacheError::Damaged)
            }
            opened => opened,
        };
        opened.map_err(|error| self.explain(error))
    }

    /// One pass over the cache does both, and then the cache is closed.
    fn prune_and_count(&self, cache: Cache, inventory: &mut CacheInventory) -> Result<()> {
        let now = now();
        cache.retain(|entry| {
            if let Some(CacheAction::Prune(prune)) = &self.action
                && prune.removes(entry, now)
            {
                inventory.removed += 1;
                return false;
            }
            inventory.replies += 1;
            *inventory.replies_by_model.entry(entry.model.clone()).or_default() += 1;
            true
        });
        let closed = if inventory.removed > 0 { cache.compact() } else { cache.close() };
        closed.map_err(|error| self.explain(error))?;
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
            CacheError::Locked => CacheCommandRefusal::Locked { folder },
            CacheError::Damaged => CacheCommandRefusal::Damaged { folder },
            CacheError::Unusable(cause) => CacheCommandRefusal::Unusable { folder, cause },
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
        Locked { folder: PathBuf } => {
            en: "the cache in {folder} is in use by another process; try again when that has finished",
            zh: "{folder} 中的缓存正被另一个进程使用；请等它结束后再试",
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
