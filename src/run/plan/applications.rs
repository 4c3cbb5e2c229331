//! Refuses a run that an application cannot take part in, and tells what it will not be sent.

use crate::client::event::{Event, Listener};
use crate::domain::application::Application;
use crate::domain::manifest::{History, Manifest};
use crate::domain::model::Sampling;
use crate::domain::notice::{Listed, Result, bail, ensure, kinds};
use crate::domain::plan::Plan;
use crate::run::request::Request;

/// Any other role needs a model that can be shown its own reply and asked again, and that remembers nothing.
pub fn check_roles(manifest: &Manifest, request: &Request) -> Result<()> {
    for (name, model) in &manifest.models {
        let Some(application) = &model.sampling.application else { continue };
        let is_only_a_candidate = request.candidates.asked().contains(name)
            && !request.judging.judges.contains(name)
            && request.judging.extractor.as_ref() != Some(name)
            && request.consulting.patient.as_ref() != Some(name)
            && request.consulting.examiner.as_ref() != Some(name);
        let is_like_a_model = application.takes_history && !application.keeps_sessions;
        ensure!(is_only_a_candidate || is_like_a_model, ApplicationRefusal::OnlyACandidate { model: name.clone() });
    }
    Ok(())
}

pub fn check_plan(plan: &Plan, request: &Request, listener: &Listener) -> Result<()> {
    for (name, model) in &plan.manifest.models {
        let Some(application) = &model.sampling.application else { continue };
        if request.candidates.asked().contains(name) {
            check_candidate(plan, name, &model.sampling, application)?;
        }
        let settings = unsent_settings(&model.sampling);
        if !settings.is_empty() {
            let warning = ApplicationCaveat::SettingsNotSent { model: name.clone(), settings: Listed::all(settings) };
            listener(Event::Warning(warning.into()));
        }
        let costs_money = model.price.is_some_and(|price| price.input > 0.0 || price.output > 0.0);
        if request.calling.budget.is_some() && costs_money {
            listener(Event::Warning(ApplicationCaveat::BudgetCanBePassed { model: name.clone() }.into()));
        }
    }
    Ok(())
}

fn check_candidate(plan: &Plan, name: &str, sampling: &Sampling, application: &Application) -> Result<()> {
    let model = name.to_owned();
    if application.keeps_sessions && plan.manifest.history == History::Reference {
        bail!(ApplicationRefusal::KeepsItsOwnHistory { model });
    }
    if application.takes_history {
        return Ok(());
    }
    ensure!(sampling.system.is_none(), ApplicationRefusal::TakesNoSystemPrompt { model });
    ensure!(plan.manifest.asking.shots == 0, ApplicationRefusal::TakesNoExamples { model });
    if let Some(case) = plan.cases.iter().find(|case| !case.context.is_empty()) {
        bail!(ApplicationRefusal::TakesNoLoggedMessages { model, case: case.id.clone() });
    }
    if !application.keeps_sessions
        && let Some(case) = plan.cases.iter().find(|case| case.turns.len() > 1 || case.consultation.is_some())
    {
        bail!(ApplicationRefusal::ForgetsEarlierTurns { model, case: case.id.clone() });
    }
    Ok(())
}

/// `max_tokens` is not sent either, but tells the limits and the budget how long a reply can be.
fn unsent_settings(sampling: &Sampling) -> Vec<&'static str> {
    let settings = [
        ("temperature", sampling.temperature.is_some()),
        ("top_p", sampling.top_p.is_some()),
        ("send_seed", sampling.send_seed),
        ("response_format", sampling.response_format.is_some()),
    ];
    settings.into_iter().filter(|(_, is_set)| *is_set).map(|(key, _)| key).collect()
}

kinds! {
    enum ApplicationRefusal {
        OnlyACandidate { model: String } => {
            en: "the application {model} can only be a candidate. In another role it would need \
                 \"{{{{ messages }}}}\" in its `body`, and no session; name a model for that role",
            zh: "应用 {model} 只能作为候选模型。若要担任其他角色，它的 `body` 中须有 \"{{{{ messages }}}}\" 且不使用会话；\
                 请为该角色另选一个模型",
        }
        KeepsItsOwnHistory { model: String } => {
            settings: [History],
            en: "{History} reference cannot work with {model}: its server keeps the history, with its own answers in \
                 it. Leave {History} out",
            zh: "{model} 不能使用 {History} reference：对话历史由它的服务端保存，其中只能是它自己的回答。请去掉 {History}",
        }
        TakesNoSystemPrompt { model: String } => {
            en: "{model} is sent one message at a time, and cannot be given a system prompt; leave out `system` in \
                 [models.{model}], and set the prompt in the application",
            zh: "{model} 每次只接收一条消息，无法给它系统提示词；请去掉 [models.{model}] 中的 `system`，改在应用中设置",
        }
        TakesNoExamples { model: String } => {
            settings: [Examples],
            en: "{model} is sent one message at a time, and cannot be shown worked examples; leave out {Examples}",
            zh: "{model} 每次只接收一条消息，无法向它展示示例；请去掉 {Examples}",
        }
        TakesNoLoggedMessages { model: String, case: String } => {
            settings: [Turns],
            en: "{model} is sent one message at a time, and cannot be given the messages that case {case} has before \
                 its first graded turn. Use {Turns} all, so that it answers every turn, and take any system message or \
                 greeting out of the data",
            zh: "{model} 每次只接收一条消息，无法向它提供病例 {case} 在第一个评分轮次之前的消息。\
                 请用 {Turns} all 让它回答每一轮，并从数据中去掉 system 消息和开场白",
        }
        ForgetsEarlierTurns { model: String, case: String } => {
            en: "case {case} has several turns, and {model} would see only the last of them. Put \
                 \"{{{{ session }}}}\" or \"{{{{ messages }}}}\" in its endpoint's `body`; inside a longer text, as in \
                 \"{{{{ messages }}}}\\n\\nAssistant:\", the history is written out",
            zh: "病例 {case} 有多轮对话，而 {model} 只能看到最后一条消息。请在其端点的 `body` 中加入 \"{{{{ session }}}}\" 或 \
                 \"{{{{ messages }}}}\"；写在更长的文本中时（如 \"{{{{ messages }}}}\\n\\nAssistant:\"），历史会展开成文本",
        }
    }
}

kinds! {
    enum ApplicationCaveat {
        SettingsNotSent { model: String, settings: Listed<&'static str> } => {
            en: "{model} is an application, and is not sent {settings}; set that in the application, or in its \
                 endpoint's `body`",
            zh: "{model} 是一个应用，不会收到 {settings}；请在应用中或其端点的 `body` 中设置",
        }
        BudgetCanBePassed { model: String } => {
            settings: [Budget],
            en: "{model} is an application, and adds prompts and passages of its own. What a call costs is known only \
                 afterwards, so the calls in flight can pass {Budget}",
            zh: "{model} 是一个应用，会自行加入提示词和检索片段。一次调用的费用事后才能知道，因此正在进行的调用可能超出 {Budget}",
        }
    }
}
