//! `cache`: show, prune and refill.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, Subcommand};
use indicatif::HumanBytes;
use serde_json::json;

use super::{Exit, console};
use crate::client::caching;
use crate::client::event::Listener;
use crate::domain::notice::{Refusal, Result, anyhow};
use crate::store::cache::{self, CacheError, Entry};
use crate::store::clock::now;
use crate::store::folder::RunFolder;

/// Show the cache, prune it, or refill it from run folders
#[derive(Args)]
#[command(
    after_help = "Examples:\n  clinjudge cache\n  clinjudge cache prune --older-than 90\n  clinjudge cache refill runs/*"
)]
pub struct Cache {
    #[command(subcommand)]
    action: Option<Action>,
    /// The cache's folder
    #[arg(long, value_name = "DIR", default_value = cache::DEFAULT_PATH, global = true)]
    cache: PathBuf,
}

#[derive(Subcommand)]
enum Action {
    /// Count the replies per model (the default)
    Show,
    /// Remove the replies that meet every condition given
    Prune(Prune),
    /// Add the replies of run folders
    Refill {
        #[arg(value_name = "DIR", required = true)]
        runs: Vec<PathBuf>,
    },
}

#[derive(Args)]
#[group(required = true, multiple = true)]
struct Prune {
    /// Replies made more than this many days ago
    #[arg(long, value_name = "DAYS")]
    older_than: Option<u32>,
    /// Replies of this model, by the name that `cache show` lists
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Every reply
    #[arg(long, conflicts_with_all = ["older_than", "model"])]
    all: bool,
}

impl Prune {
    fn removes(&self, entry: &Entry, now: u64) -> bool {
        self.older_than.is_none_or(|days| entry.at.saturating_add(u64::from(days) * 86_400) <= now)
            && self.model.as_ref().is_none_or(|model| *model == entry.model)
    }
}

impl Cache {
    pub fn execute(self, json: bool) -> Result<Exit> {
        let mut models: BTreeMap<String, usize> = BTreeMap::new();
        let (mut added, mut removed, mut bytes) = (0, 0, 0);
        let is_refill = matches!(self.action, Some(Action::Refill { .. }));
        if is_refill || cache::Cache::exists(&self.cache) {
            let cache = match cache::Cache::open(&self.cache) {
                Err(CacheError::Damaged) if is_refill => {
                    caching::open(&self.cache, &(Arc::new(drop) as Listener)).ok_or(CacheError::Damaged)
                }
                opened => opened,
            };
            let cache = cache.map_err(|error| self.explain(&error))?;
            if let Some(Action::Refill { runs }) = &self.action {
                for path in runs {
                    let run = RunFolder::new(path).read()?;
                    added += caching::refill(&cache, &run.plan.manifest, run.records.all());
                }
            }
            let now = now();
            cache.retain(|entry| {
                let removes = matches!(&self.action, Some(Action::Prune(prune)) if prune.removes(entry, now));
                *if removes { &mut removed } else { models.entry(entry.model.clone()).or_default() } += 1;
                !removes
            });
            if removed > 0 { cache.compact() } else { cache.close() }.map_err(|error| self.explain(&error))?;
            bytes = cache::Cache::bytes_on_disk(&self.cache);
        }
        let (path, replies) = (self.cache.display().to_string(), models.values().sum::<usize>());
        if json {
            let document = json!({"path": path, "replies": replies, "bytes": bytes, "models": models, "added": added, "removed": removed});
            console::show_json(&document);
            return Ok(Exit::Done);
        }
        match self.action {
            Some(Action::Prune(_)) => console::show(&format!("Removed {removed} replies.")),
            Some(Action::Refill { .. }) => console::show(&format!("Added {added} replies.")),
            Some(Action::Show) | None => {}
        }
        console::show(&format!("{path} holds {replies} replies in {}.", HumanBytes(bytes)));
        if replies > 0 {
            console::show_table(
                console::header(["model", "replies"]),
                models.into_iter().map(|(model, count)| vec![model, count.to_string()]),
            );
        }
        Ok(Exit::Done)
    }

    fn explain(&self, error: &CacheError) -> Refusal {
        let fix = match error {
            CacheError::Locked => "try again when that has finished",
            CacheError::Damaged => "`clinjudge cache refill RUN...` rebuilds it from run folders",
            CacheError::Unusable(_) => "check the folder's permissions and the free space",
        };
        anyhow!("the cache in {} {error}; {fix}", self.cache.display())
    }
}
