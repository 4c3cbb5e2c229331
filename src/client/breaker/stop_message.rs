//! What the user is told when the breaker stops a run: who failed, in which words, and what to try.

use indexmap::IndexMap;

use super::standing::FailedCall;
use crate::client::sent::FailureCause;
use crate::client::stop::StopReason;
use crate::domain::callee::{Callee, FailureGist};
use crate::domain::notice::{Notice, kinds};
use crate::domain::record::Reason;

/// Returns `None` only for an empty row.
pub fn after(callee: &Callee, row: &[&FailedCall]) -> Option<StopReason> {
    let mut by_gist: IndexMap<FailureGist, Vec<&FailedCall>> = IndexMap::new();
    for call in row {
        by_gist.entry(FailureGist::of(&call.failure)).or_default().push(call);
    }
    let commonest = by_gist.values().max_by_key(|alike| alike.len())?[0];
    let message = BreakerStop::CallAfterCallFailed {
        callee: callee.clone(),
        calls: row.len(),
        message: commonest.failure.message.clone(),
        remedy: remedy_for(commonest, callee.model.clone()),
    };
    Some(StopReason::Blocked(message.into()))
}

fn remedy_for(call: &FailedCall, model: String) -> Remedy {
    match call.failure.reason {
        Reason::Filtered => Remedy::AskAboutTheFilter,
        Reason::TooLong => Remedy::MakeRoomForThePrompt { model },
        Reason::Truncated | Reason::JudgeFailed => Remedy::RaiseTheTokenLimit { model },
        _ if call.cause == FailureCause::Refused => Remedy::CheckTheModel { model },
        _ => Remedy::CheckTheServer,
    }
}

kinds! {
    enum BreakerStop {
        CallAfterCallFailed { callee: Callee, calls: usize, message: Notice, remedy: Remedy } => {
            en: "{calls} calls in a row to {callee} failed, most often with “{message}”; {remedy}",
            zh: "对{callee} 的调用连续 {calls} 次未成功，最常见的报错是“{message}”；{remedy}",
        }
    }
}

kinds! {
    enum Remedy {
        CheckTheServer => {
            en: "check the server",
            zh: "请检查服务器",
        }
        CheckTheModel { model: String } => {
            en: "check the name and the settings in [models.{model}], and that the account may use this model",
            zh: "请检查 [models.{model}] 中的名称和设置，并确认账户可以使用这个模型",
        }
        MakeRoomForThePrompt { model: String } => {
            en: "no prompt has fitted, so lower max_tokens in [models.{model}] or give the model a longer context",
            zh: "没有一条提示词放得下，请调低 [models.{model}] 中的 max_tokens，或加大模型的上下文长度",
        }
        RaiseTheTokenLimit { model: String } => {
            en: "no reply has fitted, so raise max_tokens or max_completion_tokens in [models.{model}]",
            zh: "没有一条回复写得完，请调高 [models.{model}] 中的 max_tokens 或 max_completion_tokens",
        }
        AskAboutTheFilter => {
            en: "the content filter has let no case through, so check the prompt or ask the provider about the filter",
            zh: "内容过滤拦截了所有病例，请检查提示词，或向服务商咨询过滤规则",
        }
    }
}
