//! What a reader must know about the claims behind a score of faithfulness.

use indexmap::IndexSet;

use super::item::Item;
use crate::domain::claims::MOST_CLAIMS;
use crate::domain::manifest::Manifest;
use crate::domain::notice::{Listed, Notice, kinds};
use crate::domain::record::Reason;

const CASES_LISTED: usize = 5;

/// One candidate's items. Each list has the case of every item of its kind.
#[derive(Clone, Default)]
struct ClaimGaps<'a> {
    without_passages: Vec<&'a str>,
    without_claims: Vec<&'a str>,
    with_the_most_claims: Vec<&'a str>,
    invented_quotations: usize,
}

pub fn about(manifest: &Manifest, items: &[Item]) -> Vec<Notice> {
    if !manifest.checks_claims() {
        return Vec::new();
    }
    let mut by_candidate = vec![ClaimGaps::default(); manifest.candidates.len()];
    for item in items {
        by_candidate[item.job.candidate].count(item);
    }
    let with_their_models = manifest.candidates.iter().zip(by_candidate);
    with_their_models.flat_map(|(model, gaps)| gaps.warnings(model)).map(Notice::from).collect()
}

impl<'a> ClaimGaps<'a> {
    fn count(&mut self, item: &Item<'a>) {
        let case = item.job.case.id.as_str();
        let failure = item.verdicts.iter().find_map(|verdict| verdict.as_ref().err());
        match failure.map(|failure| failure.reason) {
            Some(Reason::NoPassages) => self.without_passages.push(case),
            Some(Reason::NoClaims) => self.without_claims.push(case),
            _ => {}
        }
        if item.given_verdicts().any(|verdict| verdict.checks.len() == MOST_CLAIMS) {
            self.with_the_most_claims.push(case);
        }
        let checks = item.given_verdicts().flat_map(|verdict| &verdict.checks);
        self.invented_quotations += checks.filter(|check| check.evidence.invented).count();
    }

    fn warnings(&self, model: &str) -> Vec<ClaimWarning> {
        let model = || model.to_owned();
        let listed = |cases: &[&str]| Listed::first(CASES_LISTED, cases.iter().copied().collect::<IndexSet<_>>());
        let mut warnings = Vec::new();
        if !self.without_passages.is_empty() {
            let (count, cases) = (self.without_passages.len(), listed(&self.without_passages));
            warnings.push(ClaimWarning::AnswersWithoutPassages { model: model(), count, cases });
        }
        if !self.without_claims.is_empty() {
            let (count, cases) = (self.without_claims.len(), listed(&self.without_claims));
            warnings.push(ClaimWarning::AnswersWithoutClaims { model: model(), count, cases });
        }
        if !self.with_the_most_claims.is_empty() {
            let (count, cases) = (self.with_the_most_claims.len(), listed(&self.with_the_most_claims));
            warnings.push(ClaimWarning::ClaimsAtTheLimit { model: model(), count, most: MOST_CLAIMS, cases });
        }
        if self.invented_quotations > 0 {
            warnings.push(ClaimWarning::QuotationsNotInPassages { model: model(), count: self.invented_quotations });
        }
        warnings
    }
}

kinds! {
    enum ClaimWarning {
        AnswersWithoutPassages { model: String, count: usize, cases: Listed } => {
            en: "{model}: {count} answers came without passages, and have no score (cases {cases}). The means leave \
                 them out, although nothing is known to support them.",
            en_if_one: (
                count,
                "{model}: {count} answer came without passages, and has no score (case {cases}). The means leave it \
                 out, although nothing is known to support it."
            ),
            zh: "{model}：{count} 个回答没有附带检索片段，因此没有分数（病例 {cases}）。\
                 平均值不包含这些回答，而它们并没有已知的依据。",
        }
        AnswersWithoutClaims { model: String, count: usize, cases: Listed } => {
            en: "{model}: the judge found no claim in {count} answers, as when a model declines, and they have no \
                 score (cases {cases}).",
            en_if_one: (
                count,
                "{model}: the judge found no claim in {count} answer, as when a model declines, and it has no score \
                 (case {cases})."
            ),
            zh: "{model}：评审在 {count} 个回答中没有找到任何陈述（例如模型拒绝作答），这些回答没有分数（病例 {cases}）。",
        }
        ClaimsAtTheLimit { model: String, count: usize, most: usize, cases: Listed } => {
            en: "{model}: {count} answers were split into {most} claims, the most that are checked, so they may have \
                 others that were not (cases {cases}).",
            en_if_one: (
                count,
                "{model}: {count} answer was split into {most} claims, the most that are checked, so it may have \
                 others that were not (case {cases})."
            ),
            zh: "{model}：{count} 个回答拆出了 {most} 条陈述，已达核对的上限，可能还有陈述未被核对（病例 {cases}）。",
        }
        QuotationsNotInPassages { model: String, count: usize } => {
            en: "{model}: {count} findings quote words that are in no passage. Their claims count as not found, which \
                 lowers both `supported` and `contradiction_rate`.",
            en_if_one: (
                count,
                "{model}: {count} finding quotes words that are in no passage. Its claim counts as not found, which \
                 lowers both `supported` and `contradiction_rate`."
            ),
            zh: "{model}：{count} 处判定引用的文字不在任何检索片段中。这些陈述按“未找到依据”计，\
                 因此有依据比例和矛盾率都会偏低。",
        }
    }
}
