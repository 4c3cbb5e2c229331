//! Packs a wave's calls into files: one model to a file, within the provider's limits and the budget.

use indexmap::IndexMap;
use serde_json::json;

use super::collector::{BatchRoute, Collector, custom_id};
use super::messages::{BatchNews, BatchStop, LineFailure, blocked};
use super::stored::Line;
use crate::client::call::Call;
use crate::client::sent::SentCall;
use crate::client::stop::StopReason;
use crate::domain::record::{Failure, Reason};
use crate::settings::batch_terms::BatchTerms;
use crate::text::compact_json;

const STREAMING_FIELDS: [&str; 2] = ["stream", "stream_options"];

pub struct PackedFile {
    pub model: String,
    pub lines: Vec<Line>,
    /// What is uploaded.
    pub content: Vec<u8>,
}

impl Collector {
    /// The calls that are left out are wanted again by the next walk.
    pub(super) fn pack(&self, calls: Vec<Call>) -> Result<Vec<PackedFile>, StopReason> {
        let mut by_model: IndexMap<String, Vec<PackedFile>> = IndexMap::new();
        for call in self.within_the_budget(self.within_the_queues(calls))? {
            let model = call.id.callee().to_owned();
            let way = self.way_to(&model);
            let terms = &way.api.terms;
            let line = self.line_for(call, way);
            let request = request_line(&line, terms);
            if request.len() > terms.largest_line {
                self.fail_as_too_large(&line.call, request.len(), terms);
                continue;
            }
            let files = by_model.entry(model.clone()).or_default();
            match files.last_mut() {
                Some(file) if file.has_room_for(&request, terms) => {
                    file.lines.push(line);
                    file.content.extend(request);
                }
                _ => files.push(PackedFile { model, lines: vec![line], content: request }),
            }
        }
        Ok(by_model.into_values().flatten().collect())
    }

    fn within_the_queues(&self, mut calls: Vec<Call>) -> Vec<Call> {
        let mut room = self.memory.lock().most_lines_in_a_wave.clone();
        calls.retain(|call| match room.get_mut(call.id.callee()) {
            None => true,
            Some(0) => false,
            Some(lines) => {
                *lines -= 1;
                true
            }
        });
        calls
    }

    /// Nothing else is sent while a wave runs, so all that is left of the budget can be set aside for its worst case.
    fn within_the_budget(&self, mut calls: Vec<Call>) -> Result<Vec<Call>, StopReason> {
        let Some(budget) = &self.caller.budget else { return Ok(calls) };
        let wanted = calls.len();
        let mut room = budget.room();
        let mut needed = budget.limit - room;
        calls.retain(|call| {
            let BatchRoute { route, api } = self.way_to(call.id.callee());
            let most_cost = api.terms.rate * budget.cost(&route.model, route.most_usage(call));
            needed += most_cost;
            let fits = most_cost == 0.0 || most_cost <= room;
            if fits {
                room -= most_cost;
            }
            fits
        });
        if calls.len() == wanted {
            return Ok(calls);
        }
        let needed = (needed * 100.0).ceil() / 100.0;
        // Each wave can take a day, so what one leaves of the budget must not be spent in ever smaller ones.
        let was_cut_before = std::mem::replace(&mut self.memory.lock().has_cut_a_wave, true);
        if calls.is_empty() || (was_cut_before && 2 * calls.len() < wanted) {
            return Err(blocked(BatchStop::WaveIsOverTheBudget { calls: wanted, needed }));
        }
        self.tell(BatchNews::HeldBackByTheBudget { sent: calls.len(), wanted, needed });
        Ok(calls)
    }

    fn line_for(&self, mut call: Call, way: BatchRoute) -> Line {
        let tally_so_far = self.memory.lock().tallies.get(&call.id).copied().unwrap_or_default();
        let tally = tally_so_far.with_another_line(way.route, &call);
        call.body = way.route.body(&call, None);
        call.body.retain(|field, _| !STREAMING_FIELDS.contains(&field.as_str()));
        Line { custom_id: custom_id(&call), call, tally }
    }

    /// The provider would turn down the whole file for it.
    fn fail_as_too_large(&self, call: &Call, bytes: usize, terms: &BatchTerms) {
        let failure = Failure::new(Reason::TooLong, LineFailure::TooLarge { bytes, most: terms.largest_line });
        let unsent = SentCall::unsent(call.body.clone(), failure);
        self.keep(call, unsent, None);
    }
}

impl PackedFile {
    fn has_room_for(&self, request: &[u8], terms: &BatchTerms) -> bool {
        self.lines.len() < terms.most_lines && self.content.len() + request.len() <= terms.largest_file
    }
}

fn request_line(line: &Line, terms: &BatchTerms) -> Vec<u8> {
    let body = line.call.body_in(line.tally.format);
    let request = json!({"custom_id": line.custom_id, "method": "POST", "url": terms.route, "body": body});
    let mut bytes = Vec::new();
    compact_json::append_line(&mut bytes, &request);
    bytes
}
