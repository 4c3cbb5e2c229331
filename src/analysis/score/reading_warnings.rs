//! What a reader must know about how the replies were read.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use super::item::Item;
use super::verdicts;
use crate::domain::manifest::Manifest;
use crate::domain::notice::{CaseText, Listed, Notice, kinds};
use crate::text::thinking::{Cut, control_token_in};

const LONGEST_TOKEN_SHOWN: usize = 50;
const CASES_LISTED: usize = 5;

/// One candidate's items, counted by what was unusual in reading them.
#[derive(Clone, Default)]
struct Unusual<'a> {
    with_control_tokens: usize,
    first_control_token: Option<&'a str>,
    /// The case of each item, by what was cut from its reply.
    cases_by_cut: BTreeMap<Cut, Vec<&'a str>>,
    resting_on_thinking: usize,
    with_lost_verdicts: usize,
    extracted: usize,
}

pub fn about(manifest: &Manifest, items: &[Item]) -> Vec<Notice> {
    let mut by_candidate = vec![Unusual::default(); manifest.candidates.len()];
    for item in items {
        by_candidate[item.job.candidate].count(item);
    }
    let mut warnings = Vec::new();
    for (model, unusual) in manifest.candidates.iter().zip(by_candidate) {
        warnings.extend(unusual.warnings(model).into_iter().map(Notice::from));
        if let Some(extraction) = &manifest.extraction
            && unusual.extracted > 0
        {
            let extractor = extraction.extractor.clone();
            warnings
                .push(ReadingWarning::Extracted { model: model.clone(), count: unusual.extracted, extractor }.into());
        }
    }
    warnings
}

/// The same for an answer that is graded by itself, where there is nothing to count.
pub fn about_one_answer(item: &Item) -> Vec<Notice> {
    let mut warnings = Vec::new();
    if let Some(token) = item.answer.and_then(control_token_in) {
        warnings.push(AnswerWarning::HoldsAControlToken { token: CaseText::new(token, LONGEST_TOKEN_SHOWN) });
    }
    match item.cut {
        Cut::Nothing | Cut::Thinking => {}
        Cut::UnclosedEnd => warnings.push(AnswerWarning::EndWasCut),
        Cut::LeadIn => warnings.push(AnswerWarning::LeadInWasCut),
        Cut::LoneClosing => warnings.push(AnswerWarning::StartWasCut),
    }
    warnings.into_iter().map(Notice::from).collect()
}

impl<'a> Unusual<'a> {
    fn count(&mut self, item: &Item<'a>) {
        if item.rests_on_thinking {
            self.resting_on_thinking += 1;
        } else if let Some(token) = item.answer.and_then(control_token_in) {
            self.with_control_tokens += 1;
            self.first_control_token.get_or_insert(token);
        }
        if item.cut > Cut::Thinking {
            self.cases_by_cut.entry(item.cut).or_default().push(&item.job.case.id);
        }
        if item.is_extracted() {
            self.extracted += 1;
        }
        if item.verdicts.iter().any(|verdict| verdict.as_ref().is_err_and(verdicts::is_no_longer_readable)) {
            self.with_lost_verdicts += 1;
        }
    }

    fn warnings(&self, model: &str) -> Vec<ReadingWarning> {
        let model = || model.to_owned();
        let mut warnings = Vec::new();
        if let Some(token) = self.first_control_token {
            let token = CaseText::new(token, LONGEST_TOKEN_SHOWN);
            warnings.push(ReadingWarning::ControlTokens { model: model(), count: self.with_control_tokens, token });
        }
        for (cut, cases) in &self.cases_by_cut {
            let (model, count) = (model(), cases.len());
            let cases = Listed::first(CASES_LISTED, cases.iter().copied().collect::<IndexSet<_>>());
            match cut {
                Cut::Nothing | Cut::Thinking => {}
                Cut::UnclosedEnd => warnings.push(ReadingWarning::UnclosedEnds { model, count, cases }),
                Cut::LeadIn => warnings.push(ReadingWarning::LeadIns { model, count, cases }),
                Cut::LoneClosing => warnings.push(ReadingWarning::LoneClosings { model, count, cases }),
            }
        }
        if self.resting_on_thinking > 0 {
            warnings.push(ReadingWarning::RestsOnThinking { model: model(), count: self.resting_on_thinking });
        }
        if self.with_lost_verdicts > 0 {
            warnings.push(ReadingWarning::VerdictsNoLongerReadable { model: model(), count: self.with_lost_verdicts });
        }
        warnings
    }
}

kinds! {
    enum ReadingWarning {
        ControlTokens { model: String, count: usize, token: CaseText } => {
            en: "{model}: {count} answers still hold what looks like a control token, such as `{token}`, and were \
                 graded with it. If it marks thinking, set thinking = [\"OPENING\", \"CLOSING\"] in [models.{model}], \
                 or have the server keep its special tokens or return the thinking apart.",
            en_if_one: (
                count,
                "{model}: {count} answer still holds what looks like a control token, such as `{token}`, and was \
                 graded with it. If it marks thinking, set thinking = [\"OPENING\", \"CLOSING\"] in \
                 [models.{model}], or have the server keep its special tokens or return the thinking apart."
            ),
            zh: "{model}：{count} 个回答中仍有疑似控制 token 的内容（如 `{token}`），评分时未去除。\
                 若它标记的是思考过程，请在 [models.{model}] 中设置 thinking = [\"开始标记\", \"结束标记\"]，\
                 或让服务端保留特殊 token 或单独返回思考过程。",
        }
        LoneClosings { model: String, count: usize, cases: Listed } => {
            en: "{model}: {count} answers have a closing marker of thinking that nothing opens, and all before it was \
                 left out as thinking (cases {cases}). That is right if the chat template opens the thinking itself; \
                 otherwise part of those answers was not graded.",
            en_if_one: (
                count,
                "{model}: {count} answer has a closing marker of thinking that nothing opens, and all before it was \
                 left out as thinking (case {cases}). That is right if the chat template opens the thinking itself; \
                 otherwise part of that answer was not graded."
            ),
            zh: "{model}：{count} 个回答中有思考过程的结束标记而没有对应的开始标记，其前的内容已当作思考过程去除\
                 （病例 {cases}）。若开始标记由对话模板写入，这样处理是对的；否则这些回答有一部分未被评分。",
        }
        LeadIns { model: String, count: usize, cases: Listed } => {
            en: "{model}: {count} answers have a few words before a block of thinking, which were left out with it \
                 (cases {cases}). Check that they were no part of the answer.",
            en_if_one: (
                count,
                "{model}: {count} answer has a few words before a block of thinking, which were left out with it \
                 (case {cases}). Check that they were no part of the answer."
            ),
            zh: "{model}：{count} 个回答在思考过程之前有少量文字，已随思考过程一并去除（病例 {cases}）。\
                 请确认它们不是回答的一部分。",
        }
        UnclosedEnds { model: String, count: usize, cases: Listed } => {
            en: "{model}: {count} answers go on into thinking that never closes, and all from its opening marker on \
                 was left out (cases {cases}).",
            en_if_one: (
                count,
                "{model}: {count} answer goes on into thinking that never closes, and all from its opening marker on \
                 was left out (case {cases})."
            ),
            zh: "{model}：{count} 个回答后面接着没有结束的思考过程，从开始标记起的内容已去除（病例 {cases}）。",
        }
        Extracted { model: String, count: usize, extractor: String } => {
            en: "{model}: in {count} items the rules found no answer in a reply, and the extractor {extractor} read \
                 it. They have `extracted` in items.jsonl.",
            en_if_one: (
                count,
                "{model}: in {count} item the rules found no answer in a reply, and the extractor {extractor} read \
                 it. It has `extracted` in items.jsonl."
            ),
            zh: "{model}：有 {count} 个条目的回复按规则读不出答案，由答案提取模型 {extractor} 读出。\
                 它们在 items.jsonl 中标有 `extracted`。",
        }
        RestsOnThinking { model: String, count: usize } => {
            en: "{model}: in {count} items, an earlier version of clinjudge showed the model's thinking to the judge \
                 or carried it into a later turn, or cut off part of the answer with it. Those calls were kept, so \
                 their scores rest on that text. Run again in a new folder to correct them; the cache keeps every \
                 reply that still applies.",
            en_if_one: (
                count,
                "{model}: in {count} item, an earlier version of clinjudge showed the model's thinking to the judge \
                 or carried it into a later turn, or cut off part of the answer with it. Those calls were kept, so \
                 their scores rest on that text. Run again in a new folder to correct them; the cache keeps every \
                 reply that still applies."
            ),
            zh: "{model}：在 {count} 个条目中，旧版 clinjudge 把模型的思考过程给评审看了，或带入了后续轮次，\
                 或连同部分回答一起去除了。这些调用已保留，因此其分数受此影响。\
                 在新的文件夹中重新评测即可纠正；仍然适用的回复都保留在缓存中。",
        }
        VerdictsNoLongerReadable { model: String, count: usize } => {
            en: "{model}: {count} answers have no score from a judge, because the verdict that an earlier version of \
                 clinjudge stored is unusable as it is read now, such as a draft inside the judge's thinking. Resuming \
                 the run asks the judge again.",
            en_if_one: (
                count,
                "{model}: {count} answer has no score from a judge, because the verdict that an earlier version of \
                 clinjudge stored is unusable as it is read now, such as a draft inside the judge's thinking. \
                 Resuming the run asks the judge again."
            ),
            zh: "{model}：{count} 个回答没有评审的分数，因为旧版 clinjudge 保存的评审结果按现在的读法不可用\
                 （例如只是评审思考过程中的草稿）。继续该评测会重新询问评审。",
        }
    }
}

kinds! {
    enum AnswerWarning {
        HoldsAControlToken { token: CaseText } => {
            en: "The answer still holds what looks like a control token, `{token}`, and was graded with it. If it \
                 marks thinking, set `thinking` for the model in the server's config, and name that model in `model`.",
            zh: "回答中仍有疑似控制 token 的内容（`{token}`），评分时未去除。\
                 若它标记的是思考过程，请在服务器配置中为该模型设置 `thinking`，并在 `model` 中写明该模型。",
        }
        StartWasCut => {
            en: "The answer has a closing marker of thinking that nothing opens. All before it was left out.",
            zh: "回答中有思考过程的结束标记而没有对应的开始标记，其前的内容已去除。",
        }
        LeadInWasCut => {
            en: "The answer has a few words before a block of thinking. They were left out with it.",
            zh: "回答在思考过程之前有少量文字，已随思考过程一并去除。",
        }
        EndWasCut => {
            en: "The answer goes on into thinking that never closes. All from its opening marker on was left out.",
            zh: "回答后面接着没有结束的思考过程，从开始标记起的内容已去除。",
        }
    }
}
