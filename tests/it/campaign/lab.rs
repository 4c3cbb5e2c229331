//! The kinds of run that the campaign disturbs, each with its mock servers and their bill.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::dice::Dice;
use super::mishaps::{self, Mishap};
use crate::batches::{self, BatchServer};
use crate::consultations;
use crate::support::dify::{Conduct, Dify};
use crate::support::project::{Project, RUN};
use crate::support::server::{Request, Response, Server};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Workload {
    Conversations,
    Sessions,
    Consultations,
    Batches,
}

pub const WORKLOADS: [Workload; 4] =
    [Workload::Conversations, Workload::Sessions, Workload::Consultations, Workload::Batches];

pub const CASES: usize = 14;
pub const TURNS: usize = 3;
const CONSULTATIONS: usize = 7;

const ENDPOINT: &str = "timeout_s = 1\nmax_reply_mb = 0.2\nmax_attempts = 3\n\
                        batch_poll_s = 0.01\nbatch_search_s = 0.01\nbatch_rate = 1";
/// Each reply claims all its tokens, so it costs 1, and no slack in the worst case can hide a call from the budget.
const PRICES: &str = "max_tokens = 200\nprice_input = 0\nprice_output = 5000";
const TOKENS_OF_A_REPLY: usize = 200;

/// Another run on the same cache has this config. Its requests carry the header, which is in no cache key.
const NEIGHBOURS_CONFIG: &str = "neighbour.toml";
const NEIGHBOURS_HEADER: &str = "x-neighbour";

pub struct Lab {
    pub project: Project,
    pub command: String,
    pub models: Server,
    pub application: Option<Dify>,
    pub batches: Option<BatchServer>,
    /// Without dice nothing goes wrong.
    dice: Option<Dice>,
}

/// A reply carries its request's stamp as its reasoning, which ties a record in the journal to a request on the wire.
pub fn stamp_of(request: &Request) -> String {
    stamp_of_body(&request.body)
}

pub fn stamp_of_body(body: &Value) -> String {
    blake3::hash(format!("{}{}", body["model"], body["messages"]).as_bytes()).to_hex().to_string()
}

fn reply_to(request: &Request, workload: Workload) -> Response {
    let plain = if workload == Workload::Consultations { consultations::scripted(request) } else { request.usual() };
    let Response::Http { body, .. } = plain else { panic!("the usual reply is whole") };
    let mut completion: Value = serde_json::from_str(&body).unwrap();
    completion["choices"][0]["message"]["reasoning_content"] = json!(stamp_of(request));
    completion["usage"]["completion_tokens"] = json!(TOKENS_OF_A_REPLY);
    Response::raw(200, &completion.to_string()).after_ms(10)
}

impl Lab {
    pub fn new(workload: Workload, dice: Option<Dice>) -> Self {
        let models = Server::start(move |request| match dice.and_then(|dice| mishaps::of_a_model(dice, request)) {
            Some(Mishap::Free(response) | Mishap::Billed(response)) => response,
            None => reply_to(request, workload),
        });
        let project = Project::new(&models, CASES, TURNS);
        project.configure(&models, ENDPOINT, PRICES);
        let mut lab = Self { project, command: RUN.to_owned(), models, application: None, batches: None, dice };
        match workload {
            Workload::Sessions => lab.add_an_application(),
            Workload::Consultations => lab.add_consultations(),
            Workload::Conversations | Workload::Batches => {}
        }
        let with_the_header = format!("[endpoints.lab]\nheaders = {{ {NEIGHBOURS_HEADER} = 'yes' }}");
        let config = lab.project.read("clinjudge.toml");
        lab.project.write(NEIGHBOURS_CONFIG, config.replace("[endpoints.lab]", &with_the_header));
        if workload == Workload::Batches {
            lab.move_to_a_batch_api();
        }
        lab
    }

    fn add_an_application(&mut self) {
        let dice = self.dice;
        let application = Dify::start(move |request| {
            dice.and_then(|dice| mishaps::of_an_application(dice, request)).unwrap_or(Conduct::AnswerAfterMs(10))
        });
        application.add_to(&self.project, "timeout_s = 1");
        self.project.edit("clinjudge.toml", "[models.app]", "[models.app]\nprice_input = 0\nprice_output = 0");
        self.command = RUN.replace("--model a", "--model app");
        self.application = Some(application);
    }

    fn add_consultations(&mut self) {
        self.project.write_lines("cases.jsonl", consultations::distinct_cases(CONSULTATIONS));
        self.command = consultations::RUN.to_owned();
    }

    fn move_to_a_batch_api(&mut self) {
        let server = BatchServer::start(|request| reply_to(request, Workload::Batches));
        if let Some(dice) = self.dice {
            server.provider().fates = batches::unreliable;
            mishaps::set_traps(dice, &server);
        }
        self.project.edit("clinjudge.toml", &self.models.address, &server.address);
        self.command += " --batch";
        self.batches = Some(server);
    }

    /// The same run in another folder, and always live.
    pub fn neighbours_command(&self) -> String {
        let command = self.command.replace("--out run", "--out neighbour").replace("--batch", "");
        format!("{command} --config {NEIGHBOURS_CONFIG}")
    }

    /// The server that the candidate is called on, unless that is in batches.
    pub fn candidates_server(&self) -> &Server {
        self.application.as_ref().map_or(&self.models, |application| &application.server)
    }

    /// It rises as a run goes on. A wave of batches takes few requests, so each counts double.
    pub fn traffic(&self) -> usize {
        let turns = self.application.as_ref().map_or(0, |application| application.server.count());
        let visits = self.batches.as_ref().map_or(0, |batches| batches.visits().len());
        self.models.count() + turns + 2 * visits
    }

    fn own_live_requests(&self) -> Vec<Request> {
        let is_its_own = |request: &Request| !request.headers.contains_key(NEIGHBOURS_HEADER);
        self.models.requests().into_iter().filter(is_its_own).collect()
    }

    /// How often the run has sent each request to a model, by its stamp.
    pub fn times_sent(&self) -> HashMap<String, usize> {
        let mut requests = self.own_live_requests();
        if let Some(batches) = &self.batches {
            let provider = batches.provider();
            requests.extend(provider.submitted().concat());
            requests.extend_from_slice(&provider.live_calls);
        }
        let mut times = HashMap::new();
        for request in &requests {
            *times.entry(stamp_of(request)).or_default() += 1;
        }
        times
    }

    /// What the mocks have billed the run, whether or not it got the replies.
    pub fn bill(&self) -> f64 {
        let is_billed = |request: &&Request| {
            !matches!(self.dice.and_then(|dice| mishaps::of_a_model(dice, request)), Some(Mishap::Free(_)))
        };
        let mut calls = self.own_live_requests().iter().filter(is_billed).count();
        if let Some(batches) = &self.batches {
            let provider = batches.provider();
            calls += provider.billed.len() + provider.live_calls.len();
        }
        calls as f64
    }
}
