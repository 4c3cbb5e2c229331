//! What can be wrong between us and an application, in words.

use crate::client::provider::fault::{Fault, FaultKind, Misconfiguration, RequestProblem, ServerWords};
use crate::domain::notice::kinds;

/// The description does not fit the application, unless other replies have shown that it does.
pub const MISDESCRIBED: FaultKind = FaultKind::Misconfigured(Misconfiguration::Application);

impl ApplicationProblem {
    pub fn into_fault(self, kind: FaultKind) -> Fault {
        Fault::new(kind, RequestProblem::OfAnApplication { problem: self.into() })
    }

    pub fn quoting(self, quoted: String, kind: FaultKind) -> Fault {
        Fault::new(kind, RequestProblem::QuotingAnApplication { problem: self.into(), quoted: ServerWords(quoted) })
    }
}

kinds! {
    pub enum ApplicationProblem {
        NotJson => {
            en: "the reply is not JSON",
            zh: "返回的内容不是 JSON",
        }
        IsAStream => {
            en: "the reply is a stream, and api = \"http\" reads one JSON document; ask for that in `body`, often with \
                 stream = false",
            zh: "返回的是数据流，而 api = \"http\" 只读取完整的 JSON；请在 `body` 中要求一次性返回，通常是 stream = false",
        }
        NothingAtPointer { key: &'static str, pointer: String } => {
            en: "{key} = \"{pointer}\" finds no text in the reply, whose shape is",
            zh: "{key} = \"{pointer}\" 在返回的内容中找不到文本，返回内容的结构是",
        }
        ErrorInPlaceOfAnAnswer { pointer: String } => {
            en: "answer = \"{pointer}\" finds no text in the reply, which may be an error. Its words and its shape",
            zh: "answer = \"{pointer}\" 在返回的内容中找不到文本，它可能是一条报错。其中的消息和结构是",
        }
        PassagesWithoutText { pointer: String } => {
            en: "passages = \"{pointer}\" finds entries without a text that we know. Point at their text, as in \
                 \"/documents/*/body\", or leave `passages` out. The reply's shape is",
            zh: "passages = \"{pointer}\" 找到的条目中没有可识别的文本。请直接指向文本（如 \"/documents/*/body\"），\
                 或去掉 `passages`。返回内容的结构是",
        }
        SessionIsNotNew => {
            en: "a new conversation was given the session of an earlier one, so cases would share a history",
            zh: "新对话得到的会话编号与之前的对话相同，不同病例会共用历史",
        }
        AnsweredInAnotherSession => {
            en: "the answer came from another session than the one that holds the earlier turns",
            zh: "回答来自另一个会话，而不是保存着之前各轮的那个会话",
        }
        SessionIsElsewhere => {
            en: "the session is on a server at another address; give every worker the same base_url and replicas",
            zh: "该会话位于另一个地址的服务器上；请给所有工作进程配置相同的 base_url 和 replicas",
        }
        CannotTakeHistory => {
            en: "the application is sent one message at a time, and cannot be given the messages before it",
            zh: "该应用每次只接收一条消息，无法向它提供此前的消息",
        }
        AnswersOnlyWhenStreamed => {
            en: "this Dify application answers only when streamed, so set `stream = true`",
            zh: "这个 Dify 应用只支持流式返回，请设置 `stream = true`",
        }
        NeedsInputs => {
            en: "this Dify application has a form to fill in, so set body = {{ inputs = {{ NAME = \"…\" }} }}",
            zh: "这个 Dify 应用有必填的表单变量，请设置 body = {{ inputs = {{ 变量名 = \"…\" }} }}",
        }
        WaitsForAPerson => {
            en: "the workflow has paused to wait for a person, so its answer is not whole",
            zh: "工作流已暂停并等待人工输入，回答不完整",
        }
    }
}
