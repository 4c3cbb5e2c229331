//! The server's limits, as the OpenAPI document states them.

use serde_json::{Value, json};

use super::grading::{ANSWER_WITHIN, MOST_ITEMS};
use crate::server::limits::Limits;
use crate::server::state::{DIALOGUE_BYTES_AT_ONCE, LONGEST_WAIT, MOST_BYTES_ON_DISK, MOST_REPLIES, MOST_WAITING};
use crate::server::{body, connections, pace, upload};

pub struct LimitDescription {
    name: &'static str,
    value: u64,
    meaning: &'static str,
}

pub fn all(limits: &Limits) -> Vec<LimitDescription> {
    let limit = |name, value, meaning| LimitDescription { name, value, meaning };
    vec![
        limit("run_size", limits.largest_run, "calls, or items, in a submitted run; more get 400"),
        limit("runs_going", limits.most_running as u64, "runs go at a time"),
        limit("runs_waiting", MOST_WAITING as u64, "runs wait; more get 429"),
        limit("heavy_jobs_going", limits.most_heavy as u64, "uploads, reports or exports at a time, and one large one"),
        limit("heavy_jobs_waiting", limits.most_queued as u64, "of each size wait; more get 503"),
        limit("heavy_job_wait_seconds", LONGEST_WAIT.as_secs(), "seconds of waiting, then 503"),
        limit("upload_bytes", limits.largest_upload, "bytes in an upload; more get 413"),
        limit(
            "all_uploads_bytes",
            upload::LARGEST_AT_ONCE * limits.largest_upload,
            "bytes in all uploads that arrive or wait; more get 503",
        ),
        limit("dialogue_bytes", body::LARGEST_JSON as u64, "bytes in a dialogue; more get 413"),
        limit("batch_bytes", body::LARGEST_BATCH as u64, "bytes in a batch of dialogues; more get 413"),
        limit("batch_items", MOST_ITEMS.min(limits.most_pending) as u64, "dialogues in a batch; more get 400"),
        limit("other_body_bytes", body::LARGEST_FORM as u64, "bytes in any other body; more get 413"),
        limit("dialogues_pending", limits.most_pending as u64, "dialogues are graded at a time; more get 429"),
        limit("all_dialogues_bytes", DIALOGUE_BYTES_AT_ONCE, "bytes in all dialogues under way; more get 503"),
        limit("grading_seconds", ANSWER_WITHIN.as_secs(), "seconds to grade, then 503"),
        limit(
            "client_timeout_seconds",
            limits.client_timeout.as_secs(),
            "seconds in which a client may send or read nothing; then it gets 408, or is cut off",
        ),
        limit("slowest_bytes_a_second", pace::SLOWEST_BYTES_A_SECOND, "bytes a second, on average; less get 408"),
        limit("connections", connections::connection_limit() as u64, "connections; more wait"),
        limit("remembered_replies", MOST_REPLIES as u64, "results and reports are kept until their run changes"),
        limit("remembered_bytes", MOST_BYTES_ON_DISK, "bytes of disk for those"),
    ]
}

pub fn as_markdown(limits: &[LimitDescription]) -> String {
    let line = |LimitDescription { name, value, meaning }: &LimitDescription| format!("- `{name}`: {value} {meaning}");
    limits.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub fn as_json(limits: &[LimitDescription]) -> Value {
    limits.iter().map(|limit| (limit.name, json!(limit.value))).collect()
}
