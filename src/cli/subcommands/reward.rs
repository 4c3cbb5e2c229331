//! `reward`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use crate::cli::console::Console;
use crate::cli::evaluation;
use crate::cli::exit::Exit;
use crate::client::stop::StopReason;
use crate::commands::reward::{self, Reward, RewardRequest};
use crate::domain::notice::Result;
use crate::input::Origin;
use crate::run::{JudgeChoices, PrivacyChoices};
use crate::store::cache;

const EXAMPLES: &str = "Example:
  clinjudge reward batch.jsonl --judge deepseek --json";

/// Turn a batch of a trainer's completions into rewards
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct RewardCommand {
    /// JSON lines with messages, whose last answer is graded, and optionally reference, criteria and passages
    #[arg(value_name = "FILE")]
    dialogues: PathBuf,
    /// A model of the config, or `lexical`; several make a jury
    #[arg(long = "judge", value_name = "NAME")]
    judges: Vec<String>,
    /// The judge.toml that `tune` wrote, in place of --judge and --rubric
    #[arg(long, value_name = "FILE")]
    judge_profile: Option<PathBuf>,
    /// A rubric's name, or your own rubric file [default: cmb-clin]
    #[arg(long, value_name = "NAME|FILE")]
    rubric: Option<String>,
    /// The model of the config that wrote the answers, if it has its own markers of thinking
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Mask names, numbers, addresses and birth dates before anything is sent or cached
    #[arg(long)]
    mask_identifiers: bool,
    /// Send unmasked identifiers even to an endpoint with outside = true
    #[arg(long)]
    send_identifiers: bool,
    /// [default: ./clinjudge.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Where verdicts are kept across batches
    #[arg(long, value_name = "DIR", default_value = cache::DEFAULT_PATH)]
    cache: PathBuf,
    /// Neither read nor write the cache
    #[arg(long)]
    no_cache: bool,
}

impl RewardCommand {
    pub fn execute(self, console: Console) -> Result<Exit> {
        let request = self.request();
        let rewards =
            evaluation::until_stopped(console, async |listener, stop| reward::reward(&request, listener, stop).await)?;
        let Some(rewards) = rewards else {
            evaluation::tell_of_the_stop(StopReason::Interrupted.notice(), console);
            return Ok(Exit::Incomplete);
        };
        if console.wants_json() {
            console.show_json(&json!({"results": rewards}));
        } else {
            show(&rewards, console);
        }
        Ok(Exit::Done)
    }

    fn request(self) -> RewardRequest {
        RewardRequest {
            dialogues: Origin::Path(self.dialogues),
            judging: JudgeChoices {
                judges: self.judges,
                rubric: self.rubric,
                profile_file: self.judge_profile.map(Origin::Path),
                ..JudgeChoices::default()
            },
            model: self.model,
            privacy: PrivacyChoices {
                mask: self.mask_identifiers,
                send_identifiers: self.send_identifiers,
                ..PrivacyChoices::default()
            },
            config: self.config,
            cache: if self.no_cache { None } else { Some(self.cache) },
        }
    }
}

fn show(rewards: &[Reward], console: Console) {
    let headings = console.headings(&[("dialogue", "对话"), ("reward", "奖励"), ("status", "状态"), ("cause", "原因")]);
    let mut rows = Vec::new();
    for (position, reward) in rewards.iter().enumerate() {
        rows.push(vec![
            (position + 1).to_string(),
            reward.reward.map(|value| format!("{value:.3}")).unwrap_or_default(),
            reward.status.as_str().unwrap_or_default().to_owned(),
            reward.error.as_str().unwrap_or_default().to_owned(),
        ]);
    }
    console.show_table(headings, rows);
    for reward in rewards {
        console.warn_of_all(&reward.warnings);
    }
}
