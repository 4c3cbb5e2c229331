//! The flags that say how a run's calls are made and paid for.

use std::path::PathBuf;

use clap::Args;

use super::queue::QueueFlags;
use crate::run::{Batches, CallChoices, Request};
use crate::store::cache;
use crate::text::shell;

#[derive(Args)]
pub struct CostFlags {
    /// Show calls, tokens, cost and time, and call nothing
    #[arg(long, help_heading = "Cost")]
    pub dry_run: bool,
    /// With --dry-run, write the first requests to each model into this JSON file
    #[arg(long, value_name = "FILE", requires = "dry_run", help_heading = "Cost")]
    pub sample_requests: Option<PathBuf>,
    /// Stop before the run folder's spending could pass this sum
    #[arg(long, value_name = "SUM", help_heading = "Cost")]
    budget: Option<f64>,
    /// Send the calls through the providers' Batch APIs: usually half the price, and up to a day for each wave
    #[arg(long, help_heading = "Cost")]
    batch: bool,
    /// Cancel the run's open batches, keep the replies that they have, and stop
    #[arg(long, conflicts_with = "dry_run", help_heading = "Cost")]
    cancel_batches: bool,
    /// Where replies are kept across runs
    #[arg(long, value_name = "DIR", default_value = cache::DEFAULT_PATH, help_heading = "Cost")]
    cache: PathBuf,
    /// Neither read nor write the cache
    #[arg(long, help_heading = "Cost")]
    no_cache: bool,
    /// Which weights stand behind a model's name, so that cached replies of others are not used; repeat for several
    #[arg(long = "revision", value_name = "NAME=TEXT", help_heading = "Cost")]
    revisions: Vec<String>,
    /// Resume although base_url has changed, because the same model has moved
    #[arg(long, help_heading = "Cost")]
    endpoint_moved: bool,
    #[command(flatten)]
    queue: QueueFlags,
}

impl CostFlags {
    /// This also records the command line, for the run's manifest.
    pub fn add_to(&self, request: &mut Request) {
        request.calling = CallChoices {
            cache: if self.no_cache { None } else { Some(self.cache.clone()) },
            budget: self.budget,
            workers: self.queue.workers(),
            endpoint_moved: self.endpoint_moved,
            batches: self.batches(),
        };
        request.revisions = self.revisions.clone();
        let words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
        request.results.command = shell::command_line(words.collect());
    }

    fn batches(&self) -> Batches {
        if self.cancel_batches {
            Batches::Cancelled
        } else if self.batch {
            Batches::Used
        } else {
            Batches::Unused
        }
    }
}
