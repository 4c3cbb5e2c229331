//! What the records show of applications: conversations that were started again, and passages that never came.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::domain::call_id::CallId;
use crate::domain::manifest::Manifest;
use crate::domain::notice::{Notice, kinds};
use crate::domain::record::{Record, Records};

/// One candidate's one pass through one case.
#[derive(PartialEq, Eq, Hash)]
struct JobAddress<'a> {
    task: &'a str,
    case: &'a str,
    candidate: &'a str,
    repeat: u32,
}

/// The conversations that were started again in a new session.
pub struct Restarts<'a> {
    /// Each has the record of its first turn in the session that counts.
    latest_openings: FxHashMap<JobAddress<'a>, &'a Record>,
    by_candidate: IndexMap<&'a str, usize>,
}

impl<'a> JobAddress<'a> {
    fn of(call: &'a CallId) -> Option<Self> {
        Some(Self { task: &call.task, case: &call.case, candidate: call.candidate()?, repeat: call.repeat })
    }
}

impl<'a> Restarts<'a> {
    /// A first turn that has had a reply is asked again only to open a new session.
    pub fn in_records(records: &'a Records) -> Self {
        let mut restarts = Self { latest_openings: FxHashMap::default(), by_candidate: IndexMap::new() };
        for record in records.all().iter().filter(|record| opens_a_session(record)) {
            let (Some(latest), Some(job)) = (records.get(&record.call), JobAddress::of(&record.call)) else { continue };
            if !std::ptr::eq(latest, record) && restarts.latest_openings.insert(job, latest).is_none() {
                *restarts.by_candidate.entry(record.call.callee()).or_default() += 1;
            }
        }
        restarts
    }

    /// Whether the record is of a later turn in a session that was given up.
    pub fn have_left_behind(&self, record: &'a Record) -> bool {
        let Some(opening) = JobAddress::of(&record.call).and_then(|job| self.latest_openings.get(&job)) else {
            return false;
        };
        record.call.kind == opening.call.kind && record.line.start < opening.line.start
    }
}

fn opens_a_session(record: &Record) -> bool {
    record.reply().and_then(|reply| reply.session.as_ref()).is_some_and(|session| session.turns == 1)
}

pub fn warnings(manifest: &Manifest, records: &Records) -> Vec<Notice> {
    let mut warnings = Vec::new();
    for (model, conversations) in Restarts::in_records(records).by_candidate {
        warnings.push(ApplicationWarning::ConversationsStartedAgain { model: model.to_owned(), conversations }.into());
    }
    for (name, model) in &manifest.models {
        let promises_passages = model.sampling.application.as_ref().is_some_and(|known| known.promises_passages);
        let replies = || records.all().iter().filter(|record| record.call.callee() == name).filter_map(Record::reply);
        if promises_passages && replies().next().is_some() && replies().all(|reply| reply.passages.is_empty()) {
            warnings.push(ApplicationWarning::NoPassagesFound { model: name.clone() }.into());
        }
    }
    warnings
}

kinds! {
    enum ApplicationWarning {
        ConversationsStartedAgain { model: String, conversations: usize } => {
            en: "{model}: {conversations} of its conversations had to be started again in a new session. After a stop, \
                 a failed call or a turn from the cache, the server's history may have differed from ours. Only the \
                 last session's answers are graded.",
            zh: "{model}：有 {conversations} 段对话已在新会话中从头重新开始。评测中断、调用失败或某一轮取自缓存之后，\
                 服务端的历史可能与记录不一致。只有最后一个会话中的回答参与评分。",
        }
        NoPassagesFound { model: String } => {
            en: "{model}: `passages` found no text in any reply. `clinjudge doctor --model {model}` shows a reply's \
                 shape.",
            zh: "{model}：`passages` 在所有返回内容中都没有找到文本。可用 `clinjudge doctor --model {model}` 查看返回内容的结构。",
            service: {
                en: "{model}: `passages` found no text in any reply; have it checked in the server's config.",
                zh: "{model}：`passages` 在所有返回内容中都没有找到文本；请服务器管理员检查配置中的这一项。",
            },
        }
    }
}
