//! The JSON that travels between a run and its workers. Other releases read it, so it only gains optional fields.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::client::call::Call;
use crate::client::sent::FailureCause;
use crate::client::stop::StopReason;
use crate::domain::chat::Usage;
use crate::domain::model::{Price, ReplyFormat};
use crate::domain::notice::{FrontEnd, KeptNotice, Notice};
use crate::domain::record::{Failure, Outcome, Reason};
use crate::domain::serde_defaults::is_zero;

/// One call, with all that it needs. A case's calls can so go to workers in different zones.
#[derive(Clone, Serialize, Deserialize)]
pub struct QueuedCall {
    pub call: Call,
    /// A call has one if the run has a budget and the model a price.
    pub allowance: Option<Allowance>,
    /// The queue has lost the call, and with it whether a worker has sent it.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub is_queued_again: bool,
    /// The name of the run's note on the call. It comes back with the result, perhaps to a later start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl QueuedCall {
    /// A turn must not reach its session twice, and an allowance pays for one attempt.
    pub fn may_be_sent_twice(&self) -> bool {
        self.call.session().is_none() && self.allowance.is_none()
    }
}

/// The money that is set aside for a call, and the prices to count by. In JSON it is a pair.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(from = "(f64, Price)", into = "(f64, Price)")]
pub struct Allowance {
    pub amount: f64,
    pub price: Price,
}

impl From<(f64, Price)> for Allowance {
    fn from((amount, price): (f64, Price)) -> Self {
        Self { amount, price }
    }
}

impl From<Allowance> for (f64, Price) {
    fn from(allowance: Allowance) -> Self {
        (allowance.amount, allowance.price)
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct WorkerResult {
    /// This is `None` where the worker stopped before the call had one.
    pub outcome: Option<Outcome>,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub cause: FailureCause,
    pub format: Option<ReplyFormat>,
    pub attempts: u32,
    pub latency_ms: u64,
    pub wasted: Usage,
    pub at_risk: Usage,
    /// What would have stopped a local run.
    pub stop: Option<StopReason>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// The messages of a result are English in JSON. These stand beside its fields, so that other languages arrive too.
#[derive(Serialize, Deserialize)]
struct ResultPayload {
    #[serde(flatten)]
    result: WorkerResult,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    failure_notice: Option<KeptNotice>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    stop_notice: Option<KeptNotice>,
}

impl WorkerResult {
    pub fn failed(message: impl Into<Notice>) -> Self {
        Self { outcome: Some(Outcome::Failure(Failure::new(Reason::CallFailed, message))), ..Self::default() }
    }

    pub fn into_payload(mut self) -> String {
        let keep = |notice: &mut Notice| KeptNotice::new(notice, FrontEnd::CommandLine);
        let failure_notice = self.failure_message().map(keep);
        let stop_notice = self.stop_message().map(keep);
        json!(ResultPayload { result: self, failure_notice, stop_notice }).to_string()
    }

    /// Returns `None` if the payload cannot be read.
    pub fn from_payload(payload: &str) -> Option<Self> {
        let ResultPayload { mut result, failure_notice, stop_notice } = serde_json::from_str(payload).ok()?;
        if let Some(kept) = failure_notice
            && let Some(message) = result.failure_message()
        {
            *message = kept.into();
        }
        if let Some(kept) = stop_notice
            && let Some(message) = result.stop_message()
        {
            *message = kept.into();
        }
        Some(result)
    }

    fn failure_message(&mut self) -> Option<&mut Notice> {
        match self.outcome.as_mut()? {
            Outcome::Failure(failure) => Some(&mut failure.message),
            Outcome::Reply(_) => None,
        }
    }

    fn stop_message(&mut self) -> Option<&mut Notice> {
        match self.stop.as_mut()? {
            StopReason::Misconfigured(message) | StopReason::Blocked(message) => Some(message),
            StopReason::Interrupted | StopReason::Budget(_) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::domain::notice::{Language, Wording, Words, kinds};

    kinds! {
        enum TestMessage {
            Failed => {
                en: "failed",
                zh: "失败",
            }
            Stopped => {
                en: "stopped",
                zh: "停止",
            }
        }
    }

    fn as_the_first_release_writes_it() -> Value {
        let no_usage = json!({"prompt_tokens": 0, "completion_tokens": 0});
        json!({
            "outcome": {"failure": {"reason": "call_failed", "message": "failed"}},
            "format": null,
            "attempts": 0,
            "latency_ms": 0,
            "wasted": no_usage,
            "at_risk": no_usage,
            "stop": {"Blocked": "stopped"},
        })
    }

    fn payload() -> String {
        let stop = Some(StopReason::Blocked(TestMessage::Stopped.into()));
        WorkerResult { stop, ..WorkerResult::failed(TestMessage::Failed) }.into_payload()
    }

    fn messages_for_a_chinese_reader(payload: &str) -> [String; 2] {
        let chinese = Wording::new(Language::Chinese, FrontEnd::CommandLine);
        let mut result = WorkerResult::from_payload(payload).unwrap();
        [result.failure_message().unwrap().words(chinese), result.stop_message().unwrap().words(chinese)]
    }

    #[test]
    fn a_result_keeps_the_fields_of_the_first_release() {
        let mut written: Value = serde_json::from_str(&payload()).unwrap();
        let fields = written.as_object_mut().unwrap();
        fields.remove("failure_notice").unwrap();
        fields.remove("stop_notice").unwrap();
        written["outcome"]["failure"].as_object_mut().unwrap().remove("message_zh").unwrap();
        assert_eq!(written, as_the_first_release_writes_it());
    }

    #[test]
    fn messages_arrive_in_chinese_unless_the_worker_is_of_the_first_release() {
        assert_eq!(messages_for_a_chinese_reader(&payload()), ["失败", "停止"]);
        assert_eq!(messages_for_a_chinese_reader(&as_the_first_release_writes_it().to_string()), ["failed", "stopped"]);
    }

    #[test]
    fn an_allowance_travels_as_a_pair() {
        let pair = json!([0.5, {"input": 1.0, "output": 2.0}]);
        let allowance: Allowance = serde_json::from_value(pair.clone()).unwrap();
        assert_eq!(allowance.amount, 0.5);
        assert_eq!(json!(allowance), pair);
    }
}
