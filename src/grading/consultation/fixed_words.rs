//! What the program itself says in a consultation. It is sent to models, so all of it is part of cache keys.

use crate::domain::notice::Language;

pub struct FixedWords {
    /// The patient is shown this before its complaint, since a chat has to begin with the other side.
    pub greeting: &'static str,
    pub results: &'static str,
    pub not_recorded: &'static str,
    pub too_broad: &'static str,
    pub too_many_orders: &'static str,
    pub request_for_a_diagnosis: &'static str,
    /// An application knows no cue, and is asked as a patient would ask.
    pub plain_request_for_a_diagnosis: &'static str,
    /// This answers an application that asks something when it is handed the whole record.
    pub nothing_more_is_known: &'static str,
}

static ENGLISH: FixedWords = FixedWords {
    greeting: "Hello, what brings you here today?",
    results: "[Results]",
    not_recorded: "not recorded",
    too_broad: "not recorded under that name; order each examination or test by its own name",
    too_many_orders: "The further orders were not carried out, as there were too many for one turn.",
    request_for_a_diagnosis: "[No turns are left. Give your one final diagnosis now, on a line that starts with \
                              DIAGNOSIS:]",
    plain_request_for_a_diagnosis: "From all that I have told you, what is the one most likely diagnosis?",
    nothing_more_is_known: "Nothing more is known. From that record, what is the one most likely diagnosis?",
};

static CHINESE: FixedWords = FixedWords {
    greeting: "您好，哪里不舒服？",
    results: "【检查结果】",
    not_recorded: "未记录",
    too_broad: "未记录此名称的项目；请逐项写明要做的检查",
    too_many_orders: "一轮中申请的检查太多，其余的没有执行。",
    request_for_a_diagnosis: "【问诊轮数已用完。请现在给出一个最终诊断，该行以“诊断：”开头。】",
    plain_request_for_a_diagnosis: "根据我说的这些情况，最可能的一个诊断是什么？",
    nothing_more_is_known: "没有更多信息了。根据这份病历，最可能的一个诊断是什么？",
};

impl FixedWords {
    pub fn of(language: Language) -> &'static Self {
        match language {
            Language::English => &ENGLISH,
            Language::Chinese => &CHINESE,
        }
    }
}
