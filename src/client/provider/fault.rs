//! A request that brought no usable reply: what to do about it, and what to tell the user.

use std::fmt;
use std::time::Duration;

use crate::domain::chat::Usage;
use crate::domain::notice::{Notice, Verbatim, Wording, Words, kinds};
use crate::domain::record::Reason;

#[derive(Debug, Clone)]
pub struct Fault {
    pub kind: FaultKind,
    /// It is free of keys by the time that it leaves this folder.
    pub problem: RequestProblem,
    pub status: Option<u16>,
    pub retry_after: Option<Duration>,
    /// What the provider says that it billed.
    pub usage: Option<Usage>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    /// Wait, and go more slowly.
    Throttled,
    /// The server failed for now. Retry.
    Busy,
    /// The reply broke off, stalled or never ended, and may have been billed. Retry.
    Interrupted,
    /// There is no connection. Retry, unless there never was one.
    Unreachable,
    /// The reply is not a chat completion. Retry, unless there never was one.
    Garbled,
    /// The endpoint does not take this `response_format`. Ask without it.
    FormatRefused,
    /// The endpoint does not take `stream_options`. Ask without them.
    StreamOptionsRefused,
    /// The endpoint gives no `logprobs`. Ask without them.
    LogprobsRefused,
    /// This request will never do; others may.
    Rejected(Reason),
    /// No request will do until the user mends what is named.
    Misconfigured(Misconfiguration),
    OutOfCredit,
}

/// The part of the config that is wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Misconfiguration {
    Address,
    Key,
    ModelName,
    Parameter,
    /// The limit on the reply takes up the whole context.
    MaxTokens,
    Certificate,
    Proxy,
    /// An application does not take or send what its description says.
    Application,
}

impl Fault {
    pub(super) fn new(kind: FaultKind, problem: RequestProblem) -> Self {
        Self { kind, problem, status: None, retry_after: None, usage: None }
    }

    /// Whether the same request may succeed later.
    pub fn may_pass(&self) -> bool {
        use FaultKind::{Busy, Garbled, Interrupted, Throttled, Unreachable};
        matches!(self.kind, Throttled | Busy | Interrupted | Unreachable | Garbled)
    }

    /// Whether the server may have acted on the request: added it to a session, or made a batch of it.
    pub fn may_have_been_taken(&self) -> bool {
        let was_turned_away = self.kind == FaultKind::Throttled && self.status == Some(429);
        self.kind != FaultKind::Unreachable && !was_turned_away
    }
}

/// A fault has to be an error to pass through async-openai. Users are shown its `problem`.
impl std::error::Error for Fault {}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.problem.write(Wording::default(), out)
    }
}

/// What a server said. It may repeat the prompt, so a report without transcripts leaves it out.
#[derive(Debug, Clone)]
pub struct ServerWords(pub String);

impl Words for ServerWords {
    fn write(&self, _: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// How long a reply was waited for.
#[derive(Debug, Clone)]
pub struct Timeout(pub Duration);

impl Words for Timeout {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        // A duration has no other way to write itself with its unit, as in `1.5s` or `200.0ms`.
        out.write_str(&wording.choose(format!("{:.1?}", self.0), format!("{:.1} 秒", self.0.as_secs_f64())))
    }

    fn is_shareable(&self, _: &str) -> bool {
        true
    }
}

kinds! {
    /// Whatever one of these quotes stands at its end.
    pub enum RequestProblem {
        ErrorStatus { status: u16, quoted: ServerWords } => {
            en: "HTTP {status}: {quoted}",
            zh: "HTTP {status}：{quoted}",
        }
        /// The provider's or the HTTP library's words say it all.
        Quoted { quoted: ServerWords } => {
            en: "{quoted}",
            zh: "{quoted}",
        }
        BadFinishReason { quoted: ServerWords } => {
            en: "the reply ended with the finish reason {quoted}",
            zh: "回复异常结束，结束原因是 {quoted}",
        }
        NotACompletion { quoted: ServerWords } => {
            en: "the reply is not a chat completion: {quoted}",
            zh: "返回的内容不是对话补全（chat completion）：{quoted}",
        }
        BlankReply => {
            en: "the reply is blank",
            zh: "返回的内容为空",
        }
        ReplyTooLarge => {
            en: "the reply is larger than max_reply_mb",
            zh: "回复的大小超过了 max_reply_mb",
        }
        TimedOut { timeout: Timeout } => {
            en: "no whole reply within {timeout} (timeout_s)",
            zh: "在 {timeout}内没有收到完整的回复（timeout_s）",
        }
        StreamEndedEarly => {
            en: "the stream ended before the reply did",
            zh: "回复尚未结束，数据流就已关闭",
        }
        StreamBrokeOff { quoted: ServerWords } => {
            en: "HTTP 200: the stream broke off: {quoted}",
            zh: "HTTP 200：数据流中断：{quoted}",
        }
        StreamBrokeOffWithoutAWord => {
            en: "HTTP 200: the stream broke off:",
            zh: "HTTP 200：数据流中断",
        }
        CannotConnect { cause: Notice } => {
            en: "cannot connect: {cause}",
            zh: "无法连接：{cause}",
        }
        ConnectionBroke { cause: Notice } => {
            en: "the connection broke: {cause}",
            zh: "连接中断：{cause}",
        }
        NotOfABatchApi { quoted: ServerWords } => {
            en: "the reply is not what a Batch API sends: {quoted}",
            zh: "返回的内容不符合批量接口的格式：{quoted}",
        }
        AbsentFromItsBatch => {
            en: "its batch ended without a result for it",
            zh: "批次已结束，但其中没有这次调用的结果",
        }
        NoOutputFile => {
            en: "the batch has ended with replies, but names no file of them",
            zh: "批次已结束且有回复，却没有给出结果文件",
        }
        ListWithoutEnd => {
            en: "the list says that it has more pages, but leads to none",
            zh: "列表显示还有下一页，却无法翻页",
        }
        OfAnApplication { problem: Notice } => {
            en: "{problem}",
            zh: "{problem}",
        }
        QuotingAnApplication { problem: Notice, quoted: ServerWords } => {
            en: "{problem}: {quoted}",
            zh: "{problem}：{quoted}",
        }
    }
}

impl RequestProblem {
    /// Makes it fit to be followed by a full stop of ours.
    pub fn without_full_stop(&self) -> Self {
        let mut problem = self.clone();
        problem.edit_quotation(|quoted| quoted.trim_end_matches('.').to_owned());
        problem
    }

    /// Changes the words in it that are not ours.
    pub fn edit_quotation(&mut self, edit: impl FnOnce(&str) -> String) {
        match self {
            Self::ErrorStatus { quoted, .. }
            | Self::Quoted { quoted }
            | Self::BadFinishReason { quoted }
            | Self::NotACompletion { quoted }
            | Self::NotOfABatchApi { quoted }
            | Self::QuotingAnApplication { quoted, .. }
            | Self::StreamBrokeOff { quoted } => *quoted = ServerWords(edit(&quoted.0)),
            Self::CannotConnect { cause } | Self::ConnectionBroke { cause } => {
                if let Some(Verbatim(quoted)) = cause.as_kind() {
                    *cause = Verbatim(edit(quoted)).into();
                }
            }
            Self::BlankReply
            | Self::ReplyTooLarge
            | Self::AbsentFromItsBatch
            | Self::NoOutputFile
            | Self::ListWithoutEnd
            | Self::OfAnApplication { .. }
            | Self::TimedOut { .. }
            | Self::StreamEndedEarly
            | Self::StreamBrokeOffWithoutAWord => {}
        }
    }
}
