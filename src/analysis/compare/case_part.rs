//! What tells two cases of one id apart.

use std::iter::zip;

use crate::domain::case::{Case, Turn};
use crate::domain::notice::kinds;

impl CasePart {
    /// Gives the first that differs. The two must not be the same case.
    pub fn differing(one: &Case, other: &Case) -> Self {
        let in_any_turn =
            |differ: fn(&Turn, &Turn) -> bool| zip(&one.turns, &other.turns).any(|(own, theirs)| differ(own, theirs));
        // Some files of answers to a key have no questions.
        let have_questions = !one.question().is_empty() && !other.question().is_empty();
        if one.is_whole != other.is_whole || one.turns.len() != other.turns.len() {
            Self::Turns
        } else if have_questions && in_any_turn(|own, theirs| own.question != theirs.question) {
            Self::Question
        } else if have_questions && one.description != other.description {
            Self::Description
        } else if one.context != other.context {
            Self::EarlierMessages
        } else if one.key != other.key {
            Self::Key
        } else if in_any_turn(|own, theirs| own.reference != theirs.reference) {
            Self::Reference
        } else if one.consultation != other.consultation {
            Self::Record
        } else {
            Self::Criteria
        }
    }
}

kinds! {
    #[derive(PartialEq, Eq)]
    pub enum CasePart {
        Turns => {
            en: "the turns that are graded",
            zh: "评分的轮次",
        }
        Question => {
            en: "the question",
            zh: "问题",
        }
        Description => {
            en: "the description",
            zh: "病情描述",
        }
        EarlierMessages => {
            en: "the earlier messages",
            zh: "此前的消息",
        }
        Key => {
            en: "the key or the options",
            zh: "标准答案或选项",
        }
        Reference => {
            en: "the reference answer",
            zh: "参考答案",
        }
        Record => {
            en: "the patient's record",
            zh: "患者的病历",
        }
        Criteria => {
            en: "the criteria, key points or checklist",
            zh: "评分细则、要点或核对清单",
        }
    }
}
