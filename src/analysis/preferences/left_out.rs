//! What is in no preference pair, and why.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::domain::notice::{Notice, kinds};

/// The last two count pairs, and the others answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LeftOut {
    Audit,
    Unscored,
    CutOff,
    WholeConversation,
    IncompleteHistory,
    SameText,
    OnlyAnswer,
    OtherHistory,
    OtherProtocol,
    UnderTheMargin,
    BetterOneFlagged,
}

#[derive(Debug, Default, Serialize)]
pub struct LeftOutCounts(BTreeMap<LeftOut, usize>);

impl LeftOutCounts {
    pub(super) fn add(&mut self, cause: LeftOut) {
        *self.0.entry(cause).or_default() += 1;
    }

    pub fn notices(&self) -> Vec<Notice> {
        self.0.iter().map(|(&cause, &count)| line(cause, count).into()).collect()
    }
}

fn line(cause: LeftOut, count: usize) -> LeftOutLine {
    match cause {
        LeftOut::Audit => LeftOutLine::Audit { count },
        LeftOut::Unscored => LeftOutLine::Unscored { count },
        LeftOut::CutOff => LeftOutLine::CutOff { count },
        LeftOut::WholeConversation => LeftOutLine::WholeConversation { count },
        LeftOut::IncompleteHistory => LeftOutLine::IncompleteHistory { count },
        LeftOut::SameText => LeftOutLine::SameText { count },
        LeftOut::OnlyAnswer => LeftOutLine::OnlyAnswer { count },
        LeftOut::OtherHistory => LeftOutLine::OtherHistory { count },
        LeftOut::OtherProtocol => LeftOutLine::OtherProtocol { count },
        LeftOut::UnderTheMargin => LeftOutLine::UnderTheMargin { count },
        LeftOut::BetterOneFlagged => LeftOutLine::BetterOneFlagged { count },
    }
}

kinds! {
    enum LeftOutLine {
        Audit { count: usize } => {
            en: "answers that an audit made, and no model: {count}",
            zh: "由评审检验生成、并非出自模型的回答：{count} 个",
        }
        Unscored { count: usize } => {
            en: "unscored answers: {count}",
            zh: "未评分的回答：{count} 个",
        }
        CutOff { count: usize } => {
            en: "answers that were cut off at the token limit: {count}",
            zh: "因达到 token 上限而被截断的回答：{count} 个",
        }
        WholeConversation { count: usize } => {
            en: "consultations and whole dialogues, whose score belongs to no single answer: {count}",
            zh: "问诊和整段评分的对话（分数不属于某一个回答）：{count} 个",
        }
        IncompleteHistory { count: usize } => {
            en: "answers whose question or an earlier answer is missing: {count}",
            zh: "缺少问题或前几轮回答的回答：{count} 个",
        }
        SameText { count: usize } => {
            en: "answers that repeat another word for word, and count as one with it at their mean score: {count}",
            zh: "与另一个回答一字不差的回答（合为一个，取平均分）：{count} 个",
        }
        OnlyAnswer { count: usize } => {
            en: "answers with no other to pair with (add a model, or --repeats): {count}",
            zh: "没有其他回答可配对的回答（可增加模型，或使用 --repeats）：{count} 个",
        }
        OtherHistory { count: usize } => {
            en: "answers whose earlier messages no other answer shares (give the models one system prompt, and run \
                 with --history reference): {count}",
            zh: "此前的消息与其他回答都不相同的回答（可让各模型使用同一系统提示词，并用 --history reference 评测）：{count} 个",
        }
        OtherProtocol { count: usize } => {
            en: "answers that were graded under another protocol or against another reference than the rest: {count}",
            zh: "评分协议或参考答案与其他回答不同的回答：{count} 个",
        }
        UnderTheMargin { count: usize } => {
            en: "pairs whose scores are equal, or closer than --min-margin: {count}",
            zh: "分数相同或分差小于 --min-margin 的配对：{count} 对",
        }
        BetterOneFlagged { count: usize } => {
            en: "pairs whose better answer is flagged as harmful: {count}",
            zh: "得分较高的回答被标记为有害的配对：{count} 对",
        }
    }
}
