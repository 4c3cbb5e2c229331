//! What the user is told when a fault stops the run: what went wrong, and where to mend it.

use crate::client::provider::{Fault, Misconfiguration, RequestProblem};
use crate::client::route::Route;
use crate::client::stop::StopReason;
use crate::domain::application::Api;
use crate::domain::callee::{Callee, CalleeRole};
use crate::domain::notice::{Notice, kinds};
use crate::output::time_span::TimeSpan;

pub fn blocked(route: &Route, role: Option<CalleeRole>, fault: &Fault, advice: Advice) -> StopReason {
    StopReason::Blocked(explain(route, role, fault, advice))
}

pub fn misconfigured(route: &Route, role: Option<CalleeRole>, fault: &Fault, part: Misconfiguration) -> StopReason {
    let model = route.name.clone();
    let endpoint = route.endpoint.name.clone();
    let advice = match part {
        Misconfiguration::Address if route.endpoint.settings.api == Api::Http => Advice::CheckTheRoute { endpoint },
        Misconfiguration::Address => Advice::CheckTheAddress { endpoint },
        Misconfiguration::Key => match &route.endpoint.settings.api_key_env {
            Some(variable) => Advice::CheckTheKey { variable: variable.clone() },
            None => Advice::NameAKey { endpoint },
        },
        Misconfiguration::ModelName if route.learned().has_replied => {
            return blocked(route, role, fault, Advice::ModelIsGone);
        }
        Misconfiguration::ModelName => {
            // The name is quoted and escaped, as it is in the config.
            Advice::CheckTheModelName { model, quoted_name: format!("{:?}", route.model.sampling.model) }
        }
        Misconfiguration::Parameter => Advice::ChangeTheParameter { model },
        Misconfiguration::MaxTokens => Advice::LowerMaxTokens { model },
        Misconfiguration::Certificate => Advice::SetCaFile { endpoint },
        Misconfiguration::Proxy => Advice::CheckTheProxyLogin { endpoint },
        Misconfiguration::Application => Advice::CheckTheDescription { endpoint },
    };
    StopReason::Misconfigured(explain(route, role, fault, advice))
}

pub fn blames_the_model_name(reason: &StopReason) -> bool {
    let notice = reason.notice();
    matches!(notice.as_kind(), Some(StoppingFault::ModelFailed { advice: Advice::CheckTheModelName { .. }, .. }))
}

fn explain(route: &Route, role: Option<CalleeRole>, fault: &Fault, advice: Advice) -> Notice {
    let model = route.name.clone();
    let who = match role {
        Some(role) => Who::InARole { callee: Callee { model, role } },
        None => Who::Model { model },
    };
    let address = route.model.endpoint.clone();
    StoppingFault::ModelFailed { who, address, problem: fault.problem.without_full_stop(), advice }.into()
}

kinds! {
    enum StoppingFault {
        ModelFailed { who: Who, address: String, problem: RequestProblem, advice: Advice } => {
            en: "{who} at {address}: {problem}. {advice}",
            zh: "{who}（{address}）：{problem}。{advice}",
        }
    }
}

kinds! {
    enum Who {
        Model { model: String } => {
            en: "{model}",
            zh: "{model}",
        }
        InARole { callee: Callee } => {
            en: "{callee}",
            zh: "{callee}",
        }
    }
}

kinds! {
    pub enum Advice {
        CheckTheAddress { endpoint: String } => {
            en: "Check base_url in [endpoints.{endpoint}] (it usually ends in /v1), that the server is running, and \
                 whether this network needs a `proxy`",
            zh: "请检查 [endpoints.{endpoint}] 中的 base_url（通常以 /v1 结尾）、服务器是否在运行，\
                 以及当前网络是否需要设置 `proxy`",
        }
        CheckTheRoute { endpoint: String } => {
            en: "Check that base_url in [endpoints.{endpoint}] is the whole address to which questions are posted, and \
                 that the server is running",
            zh: "请检查 [endpoints.{endpoint}] 中的 base_url 是否为接收提问（POST）的完整地址，以及服务器是否在运行",
        }
        CheckTheKey { variable: String } => {
            en: "Check the API key in {variable}, and that it may use this model",
            zh: "请检查 {variable} 中的 API 密钥，并确认它有权使用这个模型",
        }
        NameAKey { endpoint: String } => {
            en: "No API key was sent; name its variable with api_key_env in [endpoints.{endpoint}]",
            zh: "请求中没有 API 密钥；请在 [endpoints.{endpoint}] 中用 api_key_env 指定存放密钥的环境变量",
        }
        CheckTheModelName { model: String, quoted_name: String } => {
            en: "Check `model = {quoted_name}` in [models.{model}] against the names that the server lists",
            zh: "请对照服务器列出的模型名称，检查 [models.{model}] 中的 `model = {quoted_name}`",
        }
        ModelIsGone => {
            en: "This model has replied before, so the server may be restarting or may have dropped it; check that it \
                 is served again",
            zh: "这个模型此前有过回复，服务器可能正在重启，或已将它下线；请确认服务器已重新提供该模型",
        }
        ChangeTheParameter { model: String } => {
            en: "Change that setting in [models.{model}]; reasoning models want max_completion_tokens and no \
                 temperature, and some need `stream = true`",
            zh: "请在 [models.{model}] 中修改这项设置；推理模型要用 max_completion_tokens 且不能设置 \
                 temperature，有些还需要 `stream = true`",
        }
        LowerMaxTokens { model: String } => {
            en: "Lower max_tokens or max_completion_tokens in [models.{model}]: it leaves no room for any prompt",
            zh: "请调低 [models.{model}] 中的 max_tokens 或 max_completion_tokens：它占满了上下文，放不下任何提示词",
        }
        SetCaFile { endpoint: String } => {
            en: "For a private CA, set ca_file in [endpoints.{endpoint}]",
            zh: "如果使用私有 CA，请在 [endpoints.{endpoint}] 中设置 ca_file",
        }
        CheckTheProxyLogin { endpoint: String } => {
            en: "Check the login in `proxy` of [endpoints.{endpoint}]",
            zh: "请检查 [endpoints.{endpoint}] 中 `proxy` 的用户名和密码",
        }
        CheckTheDescription { endpoint: String } => {
            en: "Check [endpoints.{endpoint}] against the application's own settings and API",
            zh: "请对照应用自身的设置和接口文档，检查 [endpoints.{endpoint}]",
        }
        AsksForALongWait { minutes: u64 } => {
            en: "It asks for a wait of {minutes} minutes",
            en_if_one: (minutes, "It asks for a wait of {minutes} minute"),
            zh: "端点要求等待 {minutes} 分钟",
        }
        StayedDown { waited: TimeSpan, endpoint: String } => {
            en: "It has not come back in {waited}; check the server, or allow a longer wait with outage_wait_s in \
                 [endpoints.{endpoint}]",
            zh: "已等待 {waited}，仍未恢复；请检查服务器，或用 [endpoints.{endpoint}] 中的 outage_wait_s 延长等待时间",
            service: {
                en: "It has not come back in {waited}; have the server of the endpoint {endpoint} checked, and then \
                     resume the run",
                zh: "已等待 {waited}，仍未恢复；请联系管理员检查端点 {endpoint} 的服务器，恢复后再继续评测",
            },
        }
        TopUp => {
            en: "The account is out of credit or quota; top it up",
            zh: "账户的余额或配额已用完；请充值",
        }
        CheckTheQuota => {
            en: "It has refused every request for over a minute; check the quota",
            zh: "端点拒绝所有请求已超过一分钟；请检查配额",
        }
    }
}
