//! What a provider keeps behind its Batch API: files, batches, and its bill. It follows the providers' documents.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::support::json::text;
use crate::support::server::{Request, Response};

const CREATED_AT: u64 = 1_790_000_000;
/// Lists come in pages this short, so that a client has to turn them.
const PAGE: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Openai,
    Azure,
    Dashscope,
    Zhipu,
    Siliconflow,
}

/// What becomes of a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// It gets what the model says, which may be an error.
    Run,
    Fail(u16),
    Expire,
    /// It is in neither file.
    Vanish,
}

/// It is given a line, and the number of batches that the line has been in before.
pub type Fates = fn(&Request, usize) -> Fate;

pub struct File {
    name: String,
    purpose: &'static str,
    pub content: String,
    is_processed: bool,
}

struct Batch {
    object: Value,
    lines: Vec<(String, Request)>,
    /// What it shows once it has been seen running.
    ending: Option<Value>,
    was_polled: bool,
}

pub struct Provider {
    pub dialect: Dialect,
    pub model: Box<dyn Fn(&Request) -> Response + Send>,
    pub fates: Fates,
    /// While this holds, batches stay in progress.
    pub is_paused: bool,
    /// A batch of more lines fails, as one over the limit of enqueued tokens does.
    pub queue: usize,
    /// Where SiliconFlow's results are downloaded.
    pub storage_address: String,
    pub files: IndexMap<String, File>,
    batches: IndexMap<String, Batch>,
    files_made: usize,
    tries: HashMap<String, usize>,
    /// The lines that succeeded.
    pub billed: Vec<Request>,
    pub live_calls: Vec<Request>,
}

pub type Reply = Result<Value, (u16, &'static str)>;

impl Dialect {
    pub fn root(self) -> &'static str {
        match self {
            Self::Azure => "/openai/v1",
            Self::Zhipu => "/api/paas/v4",
            Self::Openai | Self::Dashscope | Self::Siliconflow => "/v1",
        }
    }

    fn route(self) -> &'static str {
        if self == Self::Zhipu { "/v4/chat/completions" } else { "/v1/chat/completions" }
    }
}

fn request_of(body: Value) -> Request {
    Request { number: 0, at: Instant::now(), target: String::new(), headers: HashMap::new(), body }
}

fn page_of(entries: Vec<Value>, after: Option<&str>) -> Value {
    let start = entries.iter().position(|entry| entry["id"].as_str() == after).map_or(0, |position| position + 1);
    let page: Vec<&Value> = entries.iter().skip(start).take(PAGE).collect();
    json!({"object": "list", "data": page, "has_more": start + PAGE < entries.len()})
}

impl Provider {
    pub fn new(model: impl Fn(&Request) -> Response + Send + 'static, storage_address: String) -> Self {
        Self {
            dialect: Dialect::Openai,
            model: Box::new(model),
            fates: |_, _| Fate::Run,
            is_paused: false,
            queue: usize::MAX,
            storage_address,
            files: IndexMap::new(),
            batches: IndexMap::new(),
            files_made: 0,
            tries: HashMap::new(),
            billed: Vec::new(),
            live_calls: Vec::new(),
        }
    }

    /// The lines of each batch, in the order of creation.
    pub fn submitted(&self) -> Vec<Vec<Request>> {
        self.batches.values().map(|batch| batch.lines.iter().map(|(_, line)| line.clone()).collect()).collect()
    }

    pub fn chat(&mut self, body: Value) -> (u16, Value) {
        if self.dialect == Dialect::Azure {
            let message = "The chatCompletion operation does not work with a deployment for batches.";
            return (400, json!({"error": {"code": "OperationNotSupported", "message": message}}));
        }
        let request = request_of(body);
        let (status, reply) = self.complete(&request);
        if status == 200 {
            self.live_calls.push(request);
        }
        (status, reply)
    }

    fn complete(&self, request: &Request) -> (u16, Value) {
        let Response::Http { status, body, .. } = (self.model)(request) else { panic!("a line needs a whole reply") };
        let mut reply: Value = serde_json::from_str(&body).unwrap();
        if status == 200 {
            reply["id"] = json!("chatcmpl-1");
            reply["object"] = json!("chat.completion");
            reply["created"] = json!(CREATED_AT);
            reply["model"] = json!(request.model());
            reply["choices"][0]["index"] = json!(0);
            reply["choices"][0]["message"]["role"] = json!("assistant");
            let tokens = |name: &str| reply["usage"][name].as_u64().unwrap_or_default();
            let total = tokens("prompt_tokens") + tokens("completion_tokens");
            reply["usage"]["total_tokens"] = json!(total);
        }
        (status, reply)
    }

    pub fn upload(&mut self, name: String, content: String) -> Value {
        let id = self.add_file(name, "batch", content);
        let file = self.file_object(&id);
        if self.dialect == Dialect::Siliconflow { json!({"code": 20000, "data": file}) } else { file }
    }

    fn add_file(&mut self, name: String, purpose: &'static str, content: String) -> String {
        self.files_made += 1;
        let id = format!("file-{}", self.files_made);
        self.files.insert(id.clone(), File { name, purpose, content, is_processed: self.dialect != Dialect::Azure });
        id
    }

    fn file_object(&self, id: &str) -> Value {
        let file = &self.files[id];
        json!({
            "id": id,
            "object": "file",
            "bytes": file.content.len(),
            "created_at": CREATED_AT,
            "filename": file.name,
            "purpose": file.purpose,
            "status": if file.is_processed { "processed" } else { "pending" },
        })
    }

    pub fn look_at_file(&mut self, id: &str) -> Reply {
        self.files.get(id).ok_or((404, "No such file."))?;
        let file = self.file_object(id);
        self.files[id].is_processed = true;
        Ok(file)
    }

    pub fn list_files(&self, after: Option<&str>) -> Value {
        page_of(self.files.keys().rev().map(|id| self.file_object(id)).collect(), after)
    }

    pub fn delete(&mut self, id: &str) -> Reply {
        if self.dialect == Dialect::Siliconflow {
            return Err((404, "No such route."));
        }
        self.files.shift_remove(id).ok_or((404, "No such file."))?;
        Ok(json!({"id": id, "object": "file", "deleted": true}))
    }

    pub fn create(&mut self, order: &Value) -> Reply {
        let file = self.files.get(text(&order["input_file_id"])).ok_or((400, "No such file."))?;
        if !file.is_processed || order["endpoint"] != self.dialect.route() || order["completion_window"] != "24h" {
            return Err((400, "The file, the endpoint or the window is not valid."));
        }
        let rows: Vec<Value> = file.content.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let id = format!("batch_{}", self.batches.len() + 1);
        let mut object = order.clone();
        object["id"] = json!(id);
        object["object"] = json!("batch");
        object["created_at"] = json!(CREATED_AT);
        object["status"] = json!(match self.dialect {
            Dialect::Azure => "Validating",
            Dialect::Siliconflow => "in_queue",
            _ => "validating",
        });
        let ending = self.objection_to(&rows).map(|(code, message)| {
            let listed = json!({"object": "list", "data": [{"code": code, "message": message}]});
            let errors = if self.dialect == Dialect::Siliconflow { json!([message]) } else { listed };
            json!({"status": "failed", "errors": errors})
        });
        let as_line = |row: &Value| (text(&row["custom_id"]).to_owned(), request_of(row["body"].clone()));
        let lines = rows.iter().map(as_line).collect();
        self.batches.insert(id, Batch { object: object.clone(), lines, ending, was_polled: false });
        self.work();
        Ok(object)
    }

    fn objection_to(&self, rows: &[Value]) -> Option<(&'static str, &'static str)> {
        let ids: HashSet<&str> = rows.iter().map(|row| text(&row["custom_id"])).collect();
        let is_valid = |row: &Value| {
            row["method"] == "POST" && row["url"] == self.dialect.route() && row["body"].get("stream").is_none()
        };
        if ids.len() < rows.len() {
            Some(("duplicate_custom_id", "The custom_id must be unique."))
        } else if !rows.iter().all(is_valid) {
            Some(("invalid_request", "A line is not valid."))
        } else if rows.iter().any(|row| row["body"]["model"] != rows[0]["body"]["model"]) {
            Some(("mismatched_model", "A file takes one model."))
        } else if rows[0]["body"]["model"] == "cand-live-only" {
            Some(("model_not_found", "This model is not offered in batches."))
        } else if rows.len() > self.queue {
            Some(("token_limit_exceeded", "Enqueued token limit reached."))
        } else {
            None
        }
    }

    /// Runs every batch that is waiting, and bills it, whether or not anybody comes for it.
    pub fn work(&mut self) {
        for position in 0..self.batches.len() {
            if !self.is_paused && self.batches[position].ending.is_none() {
                self.run(position, usize::MAX);
            }
        }
    }

    /// Runs the first lines of a batch. It counts as cancelled if those are not all.
    fn run(&mut self, position: usize, most_lines: usize) {
        let mut lines = self.batches[position].lines.clone();
        let total = lines.len();
        let mut status = if most_lines < total { "cancelled" } else { "completed" };
        lines.truncate(most_lines);
        lines.sort_by_key(|(id, _)| *blake3::hash(id.as_bytes()).as_bytes());
        let (mut output, mut errors) = (String::new(), String::new());
        for (id, request) in lines {
            let tries = self.tries.entry(request.body.to_string()).or_default();
            let fate = (self.fates)(&request, *tries);
            *tries += 1;
            let Some(line) = self.result_of(&id, &request, fate) else { continue };
            if line["response"]["status_code"] == 200 {
                output += &format!("{line}\n");
                self.billed.push(request);
            } else {
                errors += &format!("{line}\n");
            }
            if fate == Fate::Expire {
                status = "expired";
            }
        }
        let counts = json!({"total": total, "completed": output.lines().count(), "failed": errors.lines().count()});
        let has_counts = !matches!(self.dialect, Dialect::Azure | Dialect::Siliconflow);
        self.batches[position].ending = Some(json!({
            "status": if self.dialect == Dialect::Azure { status.to_uppercase() } else { status.to_owned() },
            "request_counts": if has_counts { counts } else { Value::Null },
            "output_file_id": self.publish(output),
            "error_file_id": self.publish(errors),
        }));
        if self.dialect == Dialect::Zhipu {
            self.files.shift_remove(text(&self.batches[position].object["input_file_id"]));
        }
    }

    fn result_of(&self, id: &str, request: &Request, fate: Fate) -> Option<Value> {
        let expiry = "This request was not run before the completion window expired.";
        let (status, body) = match fate {
            Fate::Vanish => return None,
            Fate::Expire => {
                let error = match self.dialect {
                    Dialect::Dashscope => json!({"error_code": "Expired", "error_message": expiry}),
                    _ => json!({"code": "batch_expired", "message": expiry}),
                };
                return Some(json!({"id": "batch_req_1", "custom_id": id, "response": null, "error": error}));
            }
            Fate::Fail(status) => (status, json!({"error": {"message": "Try later.", "type": "server_error"}})),
            Fate::Run => self.complete(request),
        };
        let response = json!({"status_code": status, "request_id": "req_1", "body": body});
        let mut line = json!({"id": "batch_req_1", "custom_id": id, "response": response});
        if self.dialect != Dialect::Zhipu {
            line["error"] = Value::Null;
        }
        Some(line)
    }

    fn publish(&mut self, content: String) -> Option<String> {
        if content.is_empty() && self.dialect != Dialect::Azure {
            return None;
        }
        let id = self.add_file("results.jsonl".to_owned(), "batch_output", content);
        if self.dialect == Dialect::Siliconflow {
            return Some(format!("{}/storage/{id}?signature=do-not-keep", self.storage_address));
        }
        Some(id)
    }

    pub fn poll(&mut self, id: &str) -> Reply {
        let batch = self.batches.get_mut(id).ok_or((404, "No such batch."))?;
        match &batch.ending {
            Some(Value::Object(ending)) if batch.was_polled => {
                batch.object.as_object_mut().unwrap().extend(ending.clone());
            }
            _ => batch.object["status"] = json!("in_progress"),
        }
        batch.was_polled = true;
        Ok(batch.object.clone())
    }

    /// Half of its lines are finished by then.
    pub fn cancel(&mut self, id: &str) -> Reply {
        let (position, _, batch) = self.batches.get_full_mut(id).ok_or((404, "No such batch."))?;
        if batch.ending.is_some() {
            return Err((409, "The batch has ended."));
        }
        batch.object["status"] = json!("cancelling");
        let (object, half) = (batch.object.clone(), batch.lines.len() / 2);
        self.run(position, half);
        Ok(object)
    }

    /// The oldest come first, so that a search for a new batch has to go through all the pages.
    pub fn list_batches(&self, after: Option<&str>) -> Value {
        page_of(self.batches.values().map(|batch| batch.object.clone()).collect(), after)
    }
}
