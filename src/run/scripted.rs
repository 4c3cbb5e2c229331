//! Makes a run of consultations whose replies are written down, as the demo's are. Nothing is called.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::plan::prepare::{Prepared, prepare};
use super::request::Request;
use super::{outputs, start};
use crate::analysis::score::Scored;
use crate::client::event::Listener;
use crate::domain::call_id::{CallId, CallKind};
use crate::domain::chat::{Reply, Usage};
use crate::domain::consultation::Simulator;
use crate::domain::manifest::Manifest;
use crate::domain::notice::{Common, Context, Refusal, Result};
use crate::domain::record::{Outcome, Record, Records};
use crate::domain::recorded_key::RecordedKey;
use crate::grading::consultation::{Conclusion, Consultation, Halt, Subject};
use crate::grading::judge::{self, Standard};
use crate::settings::config::Config;
use crate::store::clock::now;
use crate::store::folder::RunFolder;

/// An order is served only if it is a finding's exact name, which the examiner is not asked about.
const EXAMINERS_REPLY: &str = r#"{"findings": []}"#;

/// The replies by case, and then by candidate. The cases must list their facts.
#[derive(Deserialize)]
pub struct Script(IndexMap<String, IndexMap<String, ScriptedConsultation>>);

#[derive(Deserialize)]
struct ScriptedConsultation {
    /// Each has what the doctor says and, unless it only orders or diagnoses, what the patient replies.
    turns: Vec<Vec<String>>,
    whole_case: String,
    verdicts: ScriptedVerdicts,
}

#[derive(Deserialize)]
struct ScriptedVerdicts {
    diagnosis: Value,
    whole_case: Value,
    history: Value,
    patient: Value,
}

pub fn run(request: &Request, config: &Config, script: &Script, listener: &Listener) -> Result<RunFolder> {
    let Prepared { mut plan, assets, guard } = prepare(request, config, listener)?;
    let folder = start::folder_for(request, &plan.manifest);
    let _lock = folder.lock()?;
    let earlier = start::take_over(request, &mut plan.manifest, &folder, listener)?;
    start::begin(guard.masked(&request.results.command), &mut plan, &folder)?;
    let plan = Arc::new(plan);
    let journal = start::open_journal(&plan, &folder, &earlier)?;

    let mut records = Records::default();
    for job in plan.jobs() {
        let scripted = script.0.get(&job.case.id).and_then(|by_model| by_model.get(job.model));
        let consultation = Consultation::of(job, &plan.manifest);
        let played =
            scripted.zip(consultation).and_then(|(scripted, own)| scripted.play(own, &plan.manifest, &mut records));
        played.context(Common::Defect)?;
    }
    for record in records.all() {
        journal.append(record, &Map::new()).map_err(Refusal::from_defect)?;
    }
    let records = folder.journal()?.records;
    let name = folder.name();
    outputs::write(&folder, &Scored::new(&name, &plan, &records), &assets, request.results.language).outcome?;
    Ok(folder)
}

impl ScriptedConsultation {
    /// Returns `None` if the script lacks a reply.
    fn play(&self, mut consultation: Consultation, manifest: &Manifest, records: &mut Records) -> Option<()> {
        let conclusion = self.play_out(records, |records| consultation.walk(&|call| outcome_in(records, call)))?;
        let on_the_whole_case =
            self.play_out(records, |records| consultation.walk_the_whole_case(&|call| outcome_in(records, call)))?;
        for (subject, conclusion, verdict) in [
            (Subject::Diagnosis, &conclusion, &self.verdicts.diagnosis),
            (Subject::WholeCase, &on_the_whole_case, &self.verdicts.whole_case),
            (Subject::History, &conclusion, &self.verdicts.history),
            (Subject::Patient, &conclusion, &self.verdicts.patient),
        ] {
            let judging = subject.judging(manifest)?;
            let material = consultation.material(subject, conclusion)?;
            let input = material.input();
            let first_call = consultation.verdict_call(&material, &judging.judges[0]);
            let Ok(Standard::Known(standard)) = judge::standard(judging, &input, &first_call) else { return None };
            for (call, _) in judge::calls(judging, &first_call, &standard, &input).into_iter().flatten() {
                records.push(record_of(call, verdict.to_string()));
            }
        }
        Some(())
    }

    fn play_out(
        &self,
        records: &mut Records,
        mut walk: impl FnMut(&Records) -> Result<Conclusion, Halt>,
    ) -> Option<Conclusion> {
        loop {
            match walk(records) {
                Ok(conclusion) => return Some(conclusion),
                Err(Halt::Awaits(next)) if next.id.ask == 0 => {
                    let reply = self.reply_to(&next.id)?;
                    records.push(record_of(next.id, reply.to_owned()));
                }
                Err(Halt::Awaits(_) | Halt::Failed(_)) => return None,
            }
        }
    }

    /// A call's `part` is the number of its turn, and 0 for the whole case.
    fn reply_to(&self, call: &CallId) -> Option<&str> {
        let Some(position) = (call.part as usize).checked_sub(1) else { return Some(&self.whole_case) };
        let turn = self.turns.get(position)?;
        match call.kind {
            CallKind::Simulation { role: Simulator::Examiner, .. } => Some(EXAMINERS_REPLY),
            CallKind::Simulation { role: Simulator::Patient, .. } => turn.get(1).map(String::as_str),
            _ => turn.first().map(String::as_str),
        }
    }
}

fn outcome_in<'a>(records: &'a Records, call: &CallId) -> Option<&'a Outcome> {
    records.get(call).map(|record| &record.outcome)
}

/// It has no attempt, like a reply from the cache, since nothing was sent.
fn record_of(call: CallId, reply: String) -> Record {
    Record {
        call,
        start: 1,
        at: now(),
        cache_key: RecordedKey::default(),
        attempts: 0,
        latency_ms: 0,
        prompt_estimate: 0,
        response_format: None,
        wasted: Usage::default(),
        at_risk: Usage::default(),
        batch: None,
        outcome: Outcome::Reply(Reply { content: Some(reply), ..Reply::default() }),
        line: 0..0,
    }
}
