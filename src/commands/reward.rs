//! Grades one batch of a trainer's completions, all at once and without a run folder.

use std::path::PathBuf;
use std::time::Instant;

use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::client::event::{Event, Listener};
use crate::client::pool::{Pool, PoolRole};
use crate::client::stop::Stop;
use crate::domain::notice::{Context, Notice, Result, kinds};
use crate::input::Origin;
use crate::run::single::{self, Graded, Grader, Screened};
use crate::run::{JudgeChoices, PrivacyChoices};
use crate::settings::config::Config;

/// PyTorch's launchers say in this variable how many processes a training job has.
const RANK_COUNT_VARIABLE: &str = "WORLD_SIZE";

pub struct RewardRequest {
    /// A file with a [`Dialogue`] on each line.
    pub dialogues: Origin,
    pub judging: JudgeChoices,
    /// The model of the config whose markers of thinking apply.
    pub model: Option<String>,
    pub privacy: PrivacyChoices,
    pub config: Option<PathBuf>,
    pub cache: Option<PathBuf>,
}

/// The members are named as in a request to `/v1/grade`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Dialogue {
    messages: Vec<Value>,
    reference: Option<String>,
    criteria: Option<Vec<Value>>,
    passages: Option<Vec<Value>>,
}

/// The members are named as in a reply of `/v1/grade`.
#[derive(Serialize)]
pub struct Reward {
    pub status: Value,
    pub reward: Option<f64>,
    cached: bool,
    pub error: Value,
    pub warnings: Vec<Notice>,
}

impl From<Graded> for Reward {
    fn from(Graded { line, reward, is_cached, warnings }: Graded) -> Self {
        Self { status: line["status"].clone(), reward, cached: is_cached, error: line["error"].clone(), warnings }
    }
}

/// The rewards in the order of the dialogues, or `None` if the work was stopped.
pub async fn reward(request: &RewardRequest, listener: &Listener, stop: &Stop) -> Result<Option<Vec<Reward>>> {
    let config = Config::load(request.config.as_deref())?;
    if let Some(model) = &request.model {
        config.model(model)?;
    }
    let pool = Pool::new(config, request.cache.clone(), PoolRole::Run(None));
    let grader = Grader::new(&pool, request.judging.clone(), listener.clone())?;
    let dialogues = read(request, &grader, &pool.config)?;
    if let Some(count) = rank_count()
        && count > 1
    {
        listener(Event::Warning(RewardWarning::LimitsAreForEachRank { count }.into()));
    }

    let cache_was_sound_at = pool.open_cache(listener).map(|_| Instant::now());
    let grades = try_join_all(dialogues.into_iter().map(|dialogue| grader.grade(&pool, dialogue, stop))).await;
    pool.flush_cache(cache_was_sound_at, listener);
    Ok(grades?.into_iter().map(|graded| graded.map(Reward::from)).collect())
}

fn rank_count() -> Option<usize> {
    std::env::var(RANK_COUNT_VARIABLE).ok()?.parse().ok()
}

/// All are checked before any is sent.
fn read(request: &RewardRequest, grader: &Grader, config: &Config) -> Result<Vec<Screened>> {
    let file = request.dialogues.open()?;
    let text = file.text()?;
    let mut dialogues = Vec::new();
    for (parsed, number) in serde_json::Deserializer::from_str(&text).into_iter::<Dialogue>().zip(1..) {
        let screened =
            parsed.context(RewardRefusal::NotADialogue).and_then(|dialogue| screen(dialogue, request, grader, config));
        dialogues.push(screened.context(RewardRefusal::InDialogue { number }).context(file.as_context())?);
    }
    Ok(dialogues)
}

fn screen(dialogue: Dialogue, request: &RewardRequest, grader: &Grader, config: &Config) -> Result<Screened> {
    let Dialogue { messages, reference, criteria, passages } = dialogue;
    let passages = single::passage_texts(passages)?;
    let mut plan = grader.plan(messages, reference, criteria, passages)?;
    if let Some(model) = &request.model {
        single::attribute_to(&mut plan, model.clone(), config);
    }
    single::screen(plan, &request.privacy, &[], config)
}

kinds! {
    enum RewardRefusal {
        InDialogue { number: usize } => {
            en: "dialogue {number}",
            zh: "第 {number} 段对话",
        }
        NotADialogue => {
            en: "it must be a JSON object with `messages`, and optionally the text `reference` and the lists \
                 `criteria` and `passages`",
            zh: "它必须是含有 `messages` 的 JSON 对象，另可含有文本 `reference` 以及列表 `criteria` 和 `passages`",
        }
    }
}

kinds! {
    enum RewardWarning {
        LimitsAreForEachRank { count: usize } => {
            en: "Each of the job's {count} processes keeps to the endpoint's limits by itself, so together they can \
                 pass them. To share the limits, grade through `clinjudge serve`.",
            zh: "训练任务的 {count} 个进程各自遵守端点的限额，合计可能超出限额。\
                 如需共用限额，请通过 `clinjudge serve` 评分。",
        }
    }
}
