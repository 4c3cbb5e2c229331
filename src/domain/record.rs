//! Records: one finished call each. Every number is computed from them.

use std::fmt;
use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::call_id::CallId;
use super::chat::{Reply, Usage};
use super::model::ReplyFormat;
use super::notice::{Notice, Translated, Verbatim, Wording, Words};
use super::recorded_key::RecordedKey;
use super::serde_defaults::is_zero;
use crate::text::shared_name::NamePool;

/// Why an item has no score.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    CallFailed,
    Filtered,
    TooLong,
    Truncated,
    Empty,
    JudgeFailed,
    ExtractionFailed,
    PatientFailed,
    ExaminerFailed,
    Missing,
    NoReference,
    NoPassages,
    NoClaims,
    BadItem,
    NoKey,
    NotRun,
}

impl Reason {
    /// Its name in JSON and in tables of results.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::CallFailed => "call_failed",
            Self::Filtered => "filtered",
            Self::TooLong => "too_long",
            Self::Truncated => "truncated",
            Self::Empty => "empty",
            Self::JudgeFailed => "judge_failed",
            Self::ExtractionFailed => "extraction_failed",
            Self::PatientFailed => "patient_failed",
            Self::ExaminerFailed => "examiner_failed",
            Self::Missing => "missing",
            Self::NoReference => "no_reference",
            Self::NoPassages => "no_passages",
            Self::NoClaims => "no_claims",
            Self::BadItem => "bad_item",
            Self::NoKey => "no_key",
            Self::NotRun => "not_run",
        }
    }
}

/// In English a reason goes by its name in JSON, so that a user can search the results for it.
impl Words for Reason {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        let chinese = match self {
            Self::CallFailed => "调用失败",
            Self::Filtered => "被内容过滤拦截",
            Self::TooLong => "超出模型长度限制",
            Self::Truncated => "token 用尽",
            Self::Empty => "回答为空",
            Self::JudgeFailed => "评审结果不可用",
            Self::ExtractionFailed => "答案提取失败",
            Self::PatientFailed => "模拟患者出错",
            Self::ExaminerFailed => "检查员出错",
            Self::Missing => "未提供回答",
            Self::NoReference => "没有参考答案",
            Self::NoPassages => "没有检索片段",
            Self::NoClaims => "没有可核对的陈述",
            Self::BadItem => "标准答案不可用",
            Self::NoKey => "没有标准答案",
            Self::NotRun => "尚未运行",
        };
        out.write_str(wording.choose(self.as_str(), chinese))
    }

    fn is_shareable(&self, _: &str) -> bool {
        true
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredFailure", into = "StoredFailure")]
pub struct Failure {
    pub reason: Reason,
    pub message: Notice,
}

#[derive(Serialize, Deserialize)]
struct StoredFailure {
    reason: Reason,
    message: String,
    /// It is left out where it equals the English, and the first release never wrote it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    message_zh: Option<String>,
}

impl From<StoredFailure> for Failure {
    fn from(StoredFailure { reason, message, message_zh }: StoredFailure) -> Self {
        match message_zh {
            Some(chinese) => Self::new(reason, Translated { english: message, chinese }),
            None => Self::new(reason, Verbatim(message)),
        }
    }
}

impl From<Failure> for StoredFailure {
    fn from(failure: Failure) -> Self {
        let Translated { english, chinese } = Translated::of(&failure.message);
        let message_zh = if chinese == english { None } else { Some(chinese) };
        Self { reason: failure.reason, message: english, message_zh }
    }
}

impl Failure {
    pub fn new(reason: Reason, message: impl Into<Notice>) -> Self {
        Self { reason, message: message.into() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Reply(Reply),
    Failure(Failure),
}

/// The batch that a call was answered in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BatchMark {
    /// The provider's id for it.
    pub id: String,
    /// The share of the live price that its lines cost.
    pub rate: f64,
}

/// A journal line, less the request, which only a reader of the raw journal needs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub call: CallId,
    /// Which start of the run made it, from 1.
    pub start: u32,
    /// Seconds since 1970.
    pub at: u64,
    pub cache_key: RecordedKey,
    /// Requests sent, retries included; 0 for a reply from the cache.
    pub attempts: u32,
    /// How long the last request took, when it was first sent. It is 0 for a line of a batch.
    pub latency_ms: u64,
    pub prompt_estimate: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub response_format: Option<ReplyFormat>,
    /// What the provider says that it billed for attempts that failed.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub wasted: Usage,
    /// The most that attempts which broke off could have been billed. It counts against the budget only.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub at_risk: Usage,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub batch: Option<Box<BatchMark>>,
    pub outcome: Outcome,
    /// The bytes of its line, once it has been read from a journal.
    #[serde(skip)]
    pub line: Range<u64>,
}

impl Record {
    pub fn is_cached(&self) -> bool {
        self.attempts == 0
    }

    pub fn reply(&self) -> Option<&Reply> {
        match &self.outcome {
            Outcome::Reply(reply) => Some(reply),
            Outcome::Failure(_) => None,
        }
    }

    pub fn usage(&self) -> Usage {
        match self.reply() {
            Some(reply) => self.wasted + reply.usage_or_estimate(self.prompt_estimate),
            None => self.wasted,
        }
    }

    /// Whether resuming leaves the call alone. A content filter would only refuse it again, and may charge for that.
    pub fn is_final(&self) -> bool {
        match &self.outcome {
            Outcome::Reply(_) => true,
            Outcome::Failure(failure) => failure.reason == Reason::Filtered,
        }
    }
}

/// A run's records in the order of the journal. The last record of a call is the one that counts.
#[derive(Debug, Default)]
pub struct Records {
    all: Vec<Record>,
    /// Positions in `all`, by call. A map would hold every call a second time.
    latest: HashTable<usize>,
    names: NamePool,
}

impl Records {
    pub fn push(&mut self, mut record: Record) {
        record.call.share_names(&mut self.names);
        if let Outcome::Reply(reply) = &mut record.outcome {
            for name in reply.finish_reason.iter_mut().chain(&mut reply.served_by) {
                self.names.share(name);
            }
        }

        let has_this_call = |&position: &usize| self.all[position].call == record.call;
        let hash_at = |&position: &usize| hash_of(&self.all[position].call);
        let entry = self.latest.entry(hash_of(&record.call), has_this_call, hash_at);
        entry.insert(self.all.len());
        self.all.push(record);
    }

    /// Makes room for twice as many, since room that stays unused takes no memory.
    pub fn expect_more(&mut self, records: usize) {
        let room = self.all.capacity() - self.all.len();
        if room < records {
            _ = self.all.try_reserve_exact(2 * records);
        }
    }

    pub fn get(&self, call: &CallId) -> Option<&Record> {
        let position = self.latest.find(hash_of(call), |&position| self.all[position].call == *call)?;
        Some(&self.all[*position])
    }

    /// Superseded records are among these, since they were paid for.
    pub fn all(&self) -> &[Record] {
        &self.all
    }
}

fn hash_of(call: &CallId) -> u64 {
    FxBuildHasher.hash_one(call)
}
