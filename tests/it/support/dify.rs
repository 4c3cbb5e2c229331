//! An imitation of Dify's chat API that keeps each conversation, as Dify does, also for a client that has gone.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::json::text;
use super::project::Project;
use super::server::{Request, Response, Server};

pub const PASSAGES: [&str; 2] = ["指南：先评估生命体征。", "指南：再完善检查。"];

/// One question and its answer.
#[derive(Debug, Clone, PartialEq)]
pub struct Exchange {
    pub question: String,
    pub answer: String,
}

/// What the server does with a request.
pub enum Conduct {
    Answer,
    AnswerAfterMs(u64),
    /// It keeps the question and an answer, and sends this in place of the answer.
    KeepAndSend(Response),
    /// It keeps nothing.
    TurnAway(Response),
    /// It forgets every conversation first.
    Forget,
}

#[derive(Default)]
struct Memory {
    conversations: HashMap<String, Vec<Exchange>>,
    /// For each answer, all that its conversation held once it was given.
    histories: HashMap<String, Vec<Exchange>>,
}

pub struct Dify {
    pub server: Server,
    memory: Arc<Mutex<Memory>>,
}

pub fn error(status: u16, code: &str, message: &str) -> Response {
    Response::raw(status, &json!({"code": code, "message": message, "status": status}).to_string())
}

pub fn events(events: &[Value]) -> Response {
    let events: String = events.iter().map(|event| format!("data: {event}\n\n")).collect();
    Response::raw(200, &format!("event: ping\n\n{events}")).header("content-type", "text/event-stream")
}

pub fn query(request: &Request) -> &str {
    text(&request.body["query"])
}

impl Dify {
    pub fn start(conduct: impl Fn(&Request) -> Conduct + Send + Sync + 'static) -> Self {
        let memory: Arc<Mutex<Memory>> = Arc::default();
        let servers_memory = memory.clone();
        let server = Server::start(move |request| {
            let mut memory = servers_memory.lock().unwrap();
            match conduct(request) {
                Conduct::Answer => memory.answer(request),
                Conduct::AnswerAfterMs(millis) => memory.answer(request).after_ms(millis),
                Conduct::KeepAndSend(response) => {
                    memory.answer(request);
                    response
                }
                Conduct::TurnAway(response) => response,
                Conduct::Forget => {
                    memory.conversations.clear();
                    memory.answer(request)
                }
            }
        });
        Self { server, memory }
    }

    /// Adds the candidate `app` to the project's config. `endpoint` has further lines for its endpoint.
    pub fn add_to(&self, project: &Project, endpoint: &str) {
        let address = &self.server.address;
        let tables = format!(
            "[endpoints.vendor]\napi = 'dify'\nbase_url = '{address}/v1'\n{endpoint}\n[models.app]\nendpoint = 'vendor'\n"
        );
        project.write("clinjudge.toml", project.read("clinjudge.toml") + &tables);
    }

    pub fn conversations(&self) -> usize {
        self.memory.lock().unwrap().conversations.len()
    }

    /// What the answer's conversation held when it was given, if this server gave it.
    pub fn history_of(&self, answer: &str) -> Option<Vec<Exchange>> {
        self.memory.lock().unwrap().histories.get(answer).cloned()
    }
}

impl Memory {
    fn answer(&mut self, request: &Request) -> Response {
        let body = &request.body;
        if request.target != "/v1/chat-messages" {
            return error(404, "not_found", "The requested URL was not found on the server.");
        }
        let is_json = request.headers.get("content-type").is_some_and(|name| name == "application/json");
        if !is_json || !body["inputs"].is_object() || !body["query"].is_string() || !body["user"].is_string() {
            return error(400, "invalid_param", "Missing required parameter in the JSON body");
        }
        // No two answers and no two conversations are alike, even on two servers.
        let serial = format!("{}-{}", request.headers["host"].rsplit(':').next().unwrap(), request.number);
        let mut id = body["conversation_id"].as_str().unwrap_or_default().to_owned();
        if id.is_empty() {
            id = format!("conversation-{serial}");
            self.conversations.insert(id.clone(), Vec::new());
        }
        let Some(conversation) = self.conversations.get_mut(&id) else {
            return error(404, "not_found", "Conversation Not Exists.");
        };
        let answer = format!("回答{serial}");
        conversation.push(Exchange { question: query(request).to_owned(), answer: answer.clone() });
        self.histories.insert(answer.clone(), conversation.clone());

        let resources = PASSAGES.map(|passage| json!({"document_name": "指南.pdf", "score": 0.9, "content": passage}));
        let usage = json!({"prompt_tokens": 3000, "completion_tokens": 20, "total_tokens": 3020});
        let metadata = json!({"usage": usage, "retriever_resources": resources});
        if body["response_mode"] != "streaming" {
            let reply = json!({"event": "message", "conversation_id": id, "answer": answer, "metadata": metadata});
            return Response::raw(200, &reply.to_string());
        }
        events(&[
            json!({"event": "workflow_started", "conversation_id": id, "data": {}}),
            json!({"event": "message", "conversation_id": id, "answer": "回答"}),
            json!({"event": "message", "conversation_id": id, "answer": serial}),
            json!({"event": "workflow_finished", "conversation_id": id, "data": {"status": "succeeded"}}),
            json!({"event": "message_end", "conversation_id": id, "metadata": metadata}),
        ])
    }
}
