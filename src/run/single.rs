//! Grades one dialogue without a run folder, by the same path as a run.

use std::sync::Arc;

use serde_json::Value;

use super::execute::executor::{Executor, Supplier};
use super::plan::prepare;
use super::{Candidates, Request};
use crate::analysis::score;
use crate::client::caller::{Caller, Dispatch, Ledger};
use crate::client::event::Listener;
use crate::client::pool::Pool;
use crate::client::stop::{Stop, StopReason};
use crate::domain::case::Transcript;
use crate::domain::manifest::Manifest;
use crate::domain::notice::{Context, Result, ensure};
use crate::domain::plan::Plan;
use crate::domain::record::{Failure, Reason, Records};
use crate::input::dialogues::{self, Turns};
use crate::input::{InputFile, Origin};
use crate::settings::assets::Assets;

/// A judge and a rubric that have been checked.
pub struct Grader {
    manifest: Manifest,
    dispatch: Dispatch,
}

pub struct Graded {
    /// As in `items.jsonl`, with `overall`.
    pub line: Value,
    pub is_cached: bool,
}

impl Grader {
    pub fn new(pool: &Pool, judges: Vec<String>, rubric: Option<String>, listener: Listener) -> Result<Self> {
        let supplied = Candidates::Supplied { files: Vec::new(), name: None };
        let mut request = Request::new("dialogue", None::<Origin>, supplied);
        request.judging.judges = judges;
        request.judging.rubric = rubric;
        let manifest = prepare::without_data(&request, &pool.config, &Assets::new(Some(pool.config.folder())))?;
        Ok(Self { dispatch: Dispatch::new(pool, &manifest, listener)?, manifest })
    }

    /// The last assistant message is graded. A refusal blames `Setting::Messages` or `Setting::Criteria`.
    pub fn plan(&self, messages: Vec<Value>, reference: Option<String>, criteria: Option<Vec<Value>>) -> Result<Plan> {
        let row = serde_json::json!({"messages": messages, "reference": reference, "criteria": criteria});
        let file = InputFile::from_bytes("the request", row.to_string());
        let dialogue = dialogues::read(&file, Turns::Last, false)?.pop().context("there is no dialogue")?;
        ensure!(dialogue.answers.iter().all(Option::is_some), "`messages` has no assistant message to grade; add it");
        let transcript = Transcript { answers: dialogue.answers, ..Transcript::unanswered(0, 0, 0) };
        Ok(Plan {
            manifest: self.manifest.clone(),
            cases: vec![dialogue.case],
            transcripts: vec![transcript],
            examples: Vec::new(),
        })
    }

    /// `None` if the server began to drain before the judge was asked.
    pub async fn grade(&self, pool: &Arc<Pool>, plan: Plan, draining: &Stop) -> Result<Option<Graded>> {
        let stop = Stop::default();
        let caller = Caller {
            pool: pool.clone(),
            dispatch: self.dispatch.clone(),
            ledger: Ledger::Memory(Default::default()),
            budget: None,
            stop: stop.clone(),
            start: 1,
        };
        let executor = Executor::new(plan, Supplier::Live(caller), Records::default(), Arc::new(drop) as Listener)?;
        stop.following(draining, executor.execute(executor.plan.job(0))).await?;
        let Executor { plan, supplier, .. } = executor;
        let records =
            if let Supplier::Live(caller) = supplier { caller.ledger.into_records() } else { Records::default() };
        let mut item = score::items(&plan, &records).pop().context("there is no item")?;
        if item.failure.is_some() && stop.reason() == Some(StopReason::Interrupted) {
            return Ok(None);
        }
        // What would have stopped a run is this request's failure.
        if let Some(reason) = stop.reason().filter(|_| item.failure.is_some()) {
            item.failure = Some(Failure::new(Reason::CallFailed, reason.notice()));
        }
        let mut line = serde_json::json!(item.line(&plan.manifest, &plan.manifest.protocol(0)));
        line["overall"] = score::Measure::all_of(&plan.manifest, 0)
            .iter()
            .find(|it| it.name == crate::domain::rubric::OVERALL)
            .and_then(|it| it.of(&item))
            .into();
        Ok(Some(Graded {
            line,
            is_cached: !records.all().is_empty() && records.all().iter().all(|record| record.is_cached()),
        }))
    }
}
