//! Grades one dialogue without a run folder, by the same path as a run.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::execute::executor::{Executor, Supplier};
use super::plan::prepare;
use super::privacy::{self, Guard};
use super::request::{Candidates, JudgeChoices, PrivacyChoices, Request};
use crate::analysis::score::{self, Item, Measure};
use crate::client::breaker::Breaker;
use crate::client::caller::{Caller, Dispatch, Ledger};
use crate::client::event::{Event, Listener};
use crate::client::pool::Pool;
use crate::client::stop::{Stop, StopReason};
use crate::domain::case::Transcript;
use crate::domain::manifest::Manifest;
use crate::domain::notice::{Common, Context, Notice, Refusal, Result, ensure, kinds};
use crate::domain::plan::Plan;
use crate::domain::record::{Failure, Reason, Records};
use crate::domain::rubric::OVERALL;
use crate::input::{dialogues, retrieved};
use crate::settings::assets::Assets;
use crate::settings::config::Config;

const TASK: &str = "dialogue";

/// A judge and a rubric that have been checked.
pub struct Grader {
    manifest: Manifest,
    dispatch: Dispatch,
}

pub struct Graded {
    /// The item as a line of `items.jsonl`.
    pub line: Value,
    /// See [`Measure::reward`].
    pub reward: Option<f64>,
    pub is_cached: bool,
    pub warnings: Vec<Notice>,
}

/// Has the plan's answers read with the markers of thinking that the config gives `model`.
pub fn attribute_to(plan: &mut Plan, model: String, config: &Config) {
    if let Some(markers) = config.thinking_of(&model) {
        plan.manifest.thinking.insert(model.clone(), markers);
    }
    plan.manifest.candidates = vec![model];
}

/// What was retrieved for an answer, given as texts or as objects that hold one.
pub fn passage_texts(passages: Option<Vec<Value>>) -> Result<Vec<String>> {
    retrieved::texts_in(&Value::from(passages)).context(DialogueRefusal::NotPassages)
}

/// A dialogue that is masked, or may be sent as it is.
pub struct Screened {
    plan: Plan,
    guard: Guard,
    warnings: Vec<Notice>,
}

/// `known` lists identifiers. A refusal blames `Setting::MaskIdentifiers`.
pub fn screen(mut plan: Plan, choices: &PrivacyChoices, known: &[String], config: &Config) -> Result<Screened> {
    let warnings: Arc<Mutex<Vec<Notice>>> = Arc::default();
    let heard = warnings.clone();
    let listener: Listener = Arc::new(move |event| {
        if let Event::Warning(warning) = event {
            heard.lock().push(warning);
        }
    });
    let guard = privacy::screen(&mut plan, choices, known, config, &listener)?;
    let warnings = warnings.lock().clone();
    Ok(Screened { plan, guard, warnings })
}

impl Grader {
    pub fn new(pool: &Pool, judging: JudgeChoices, listener: Listener) -> Result<Self> {
        let mut request = Request::new(TASK, None, Candidates::Supplied { files: Vec::new(), name: None });
        request.judging = judging;
        let assets = Assets::new(Some(pool.config.folder()));
        let manifest = prepare::without_data(&request, &pool.config, &assets, &listener)?;
        let dispatch = Dispatch::new(pool, &manifest, listener)?;
        Ok(Self { manifest, dispatch })
    }

    /// The last assistant message is graded, against `passages` or else those that the messages have.
    /// A refusal blames `Setting::Messages` or `Setting::Criteria`.
    pub fn plan(
        &self,
        messages: Vec<Value>,
        reference: Option<String>,
        criteria: Option<Vec<Value>>,
        passages: Vec<String>,
    ) -> Result<Plan> {
        let mut dialogue = dialogues::from_messages(&messages, reference.as_deref(), criteria.as_deref())?;
        if !passages.is_empty() {
            dialogue.passages = [passages].into();
        }
        ensure!(dialogue.answers.iter().all(Option::is_some), DialogueRefusal::NothingToGrade);
        let transcript = Transcript { passages: dialogue.passages, ..Transcript::new(0, 0, dialogue.answers) };
        Ok(Plan {
            manifest: self.manifest.clone(),
            cases: vec![dialogue.case],
            transcripts: vec![transcript],
            examples: Vec::new(),
        })
    }

    /// `None` if the server began to drain before the judge was asked.
    pub async fn grade(&self, pool: &Arc<Pool>, screened: Screened, draining: &Stop) -> Result<Option<Graded>> {
        let Screened { plan, guard, mut warnings } = screened;
        let stop = Stop::default();
        let caller = Caller {
            pool: pool.clone(),
            dispatch: self.dispatch.clone(),
            ledger: Ledger::Memory(Default::default()),
            budget: None,
            breaker: Breaker::default(),
            stop: stop.clone(),
            start: 1,
        };
        let deaf: Listener = Arc::new(drop);
        let executor =
            Executor::new(Arc::new(plan), guard, Supplier::Live(Box::new(caller)), Records::default(), deaf)?;
        stop.following(draining, executor.execute(executor.plan.job(0))).await?;

        let Executor { plan, supplier, .. } = executor;
        let records = match supplier {
            Supplier::Live(caller) => caller.ledger.into_records(),
            Supplier::Dry(_) | Supplier::Batch(_) => Records::default(),
        };
        let mut item = score::items(&plan, &records).pop().context(Common::Defect).map_err(Refusal::unexpected)?;
        if item.failure.is_some() {
            match stop.reason() {
                Some(StopReason::Interrupted) => return Ok(None),
                // What would have stopped a run is this request's failure.
                Some(reason) => item.failure = Some(Failure::new(Reason::CallFailed, reason.notice())),
                None => {}
            }
        }
        let is_cached = !records.all().is_empty() && records.all().iter().all(|record| record.is_cached());
        warnings.extend(score::about_one_answer(&item));
        let line = json!(item.line(&plan.manifest, &plan.manifest.protocol(0)));
        Ok(Some(Graded { line, reward: reward(&item, &plan.manifest), is_cached, warnings }))
    }
}

/// `overall` goes before a main measure that only says whether it is high enough.
fn reward(item: &Item, manifest: &Manifest) -> Option<f64> {
    let measures = Measure::all_of(manifest, 0);
    let overall = measures.iter().find(|measure| measure.name == OVERALL);
    let main = measures.iter().find(|measure| measure.is_main);
    overall.or(main)?.reward(item)
}

kinds! {
    enum DialogueRefusal {
        NotPassages => {
            en: "each of `passages` must be a text, or an object with a `content` or a `text`",
            zh: "`passages` 的每一项都必须是文本，或带有 `content` 或 `text` 的对象",
        }
        NothingToGrade => {
            settings: [Messages],
            en: "{Messages} has no assistant message to grade; add it",
            zh: "{Messages} 中没有可评分的 assistant 消息；请添加",
        }
    }
}
