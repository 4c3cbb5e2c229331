//! What a reader must know about how the replies were read.

use super::item::Item;
use super::verdicts;
use crate::domain::manifest::Manifest;
use crate::domain::notice::{CaseText, Notice, kinds};
use crate::text::thinking::control_token_in;

const LONGEST_TOKEN_SHOWN: usize = 50;

/// One candidate's items, counted by what was unusual in reading them.
#[derive(Clone, Default)]
struct Unusual<'a> {
    with_control_tokens: usize,
    first_control_token: Option<&'a str>,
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

impl<'a> Unusual<'a> {
    fn count(&mut self, item: &Item<'a>) {
        if item.rests_on_thinking {
            self.resting_on_thinking += 1;
        } else if let Some(token) = item.answer.and_then(control_token_in) {
            self.with_control_tokens += 1;
            self.first_control_token.get_or_insert(token);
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
            zh: "{model}：{count} 个回答中仍有疑似控制 token 的内容（如 `{token}`），评分时未去除。\
                 若它标记的是思考过程，请在 [models.{model}] 中设置 thinking = [\"开始标记\", \"结束标记\"]，\
                 或让服务端保留特殊 token 或单独返回思考过程。",
        }
        Extracted { model: String, count: usize, extractor: String } => {
            en: "{model}: in {count} items the rules found no answer in a reply, and the extractor {extractor} read \
                 it. They have `extracted` in items.jsonl.",
            zh: "{model}：有 {count} 个条目的回复按规则读不出答案，由答案提取模型 {extractor} 读出。\
                 它们在 items.jsonl 中标有 `extracted`。",
        }
        RestsOnThinking { model: String, count: usize } => {
            en: "{model}: in {count} items, an earlier version of clinjudge showed the model's thinking to the judge \
                 or carried it into a later turn. Those calls were kept, so their scores rest on the thinking. Run \
                 again in a new folder to correct them; the cache keeps every reply that still applies.",
            zh: "{model}：在 {count} 个条目中，旧版 clinjudge 把模型的思考过程给评审看了，或带入了后续轮次。\
                 这些调用已保留，因此其分数受思考过程影响。在新的文件夹中重新评测即可纠正；仍然适用的回复都保留在缓存中。",
        }
        VerdictsNoLongerReadable { model: String, count: usize } => {
            en: "{model}: {count} answers have no score from a judge, because the verdict that an earlier version of \
                 clinjudge stored is unusable as it is read now, such as a draft inside the judge's thinking. Resuming \
                 the run asks the judge again.",
            zh: "{model}：{count} 个回答没有评审的分数，因为旧版 clinjudge 保存的评审结果按现在的读法不可用\
                 （例如只是评审思考过程中的草稿）。继续该评测会重新询问评审。",
        }
    }
}
