//! How many of a model's items were scored, and what became of the rest.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::harm_counts::HarmCounts;
use super::item::Item;
use crate::domain::manifest::Manifest;
use crate::domain::record::Reason;
use crate::domain::serde_defaults::is_zero;
use crate::grading::judge::Verdict;
use crate::text::thinking::Cut;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Counts {
    pub total: usize,
    pub scored: usize,
    pub unscored: BTreeMap<Reason, usize>,
    /// The cases with a scored item. This is the sample size of the intervals.
    pub cases: usize,
    pub cut_off: usize,
    /// The items whose reply had thinking taken out of it.
    #[serde(skip_serializing_if = "is_zero")]
    pub thinking_removed: usize,
    /// The items with a reply whose choice the extractor read.
    #[serde(skip_serializing_if = "is_zero")]
    pub extracted: usize,
    /// The scored answers that lack a verdict: on a keyed task with a judge, or on a part of a consultation.
    #[serde(skip_serializing_if = "is_zero")]
    pub unjudged: usize,
    /// The findings that were discarded because their quotation is not in the answer.
    #[serde(skip_serializing_if = "is_zero")]
    pub invented_quotations: usize,
    /// The harms among those findings.
    #[serde(skip_serializing_if = "is_zero")]
    pub unproven_harms: usize,
    /// The answers in which any judge flagged harm, with a real quotation or not, scored or not.
    #[serde(skip_serializing_if = "is_zero")]
    pub flagged: usize,
    /// The other answers on whose harm a judge replied, and never in a form that could be read.
    #[serde(skip_serializing_if = "is_zero")]
    pub harm_in_doubt: usize,
    /// It is there under the rubric `safety`, and with `--safety`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub safety: Option<HarmCounts>,
    /// The verdicts that count as they were stated, although `--by-probability` was given.
    #[serde(skip_serializing_if = "is_zero")]
    pub without_probabilities: usize,
}

impl Counts {
    /// `items` must hold the items of one case next to each other.
    pub(super) fn of(manifest: &Manifest, items: &[&Item]) -> Self {
        let safety = manifest.safety_check().map(|_| HarmCounts::of(items));
        let mut counts = Self { total: items.len(), safety, ..Self::default() };
        let mut latest_scored_case = None;
        for item in items {
            if item.is_cut_off {
                counts.cut_off += 1;
            }
            if item.cut != Cut::Nothing {
                counts.thinking_removed += 1;
            }
            if item.is_extracted() {
                counts.extracted += 1;
            }
            counts.flagged += item.checked_answers().filter(|answer| answer.is_flagged()).count();
            counts.harm_in_doubt += item.checked_answers().filter(|answer| answer.is_in_doubt()).count();
            let unproven_harms = item.passed_over.harms.iter().filter(|harm| !harm.counts).count();
            counts.unproven_harms += unproven_harms;
            counts.invented_quotations += unproven_harms;
            for verdict in item.given_verdicts() {
                counts.add_flaws_of(verdict);
            }
            if let Some(reason) = item.unscored_because() {
                *counts.unscored.entry(reason).or_default() += 1;
                continue;
            }
            counts.scored += 1;
            if latest_scored_case != Some(item.case) {
                latest_scored_case = Some(item.case);
                counts.cases += 1;
            }
            let consultation = item.consultation.as_deref();
            let facts = consultation.iter().flat_map(|consultation| consultation.facts());
            counts.invented_quotations += facts.filter(|fact| fact.evidence.invented).count();
            let lacks_a_part = consultation.is_some_and(|consultation| !consultation.failures().is_empty());
            let lacks_a_verdict = item.verdicts.iter().any(Result::is_err) && !item.is_outside_the_rubric();
            if lacks_a_part || lacks_a_verdict {
                counts.unjudged += 1;
            }
        }
        counts
    }

    fn add_flaws_of(&mut self, verdict: &Verdict) {
        let unproven_harms = verdict.harms.iter().filter(|harm| !harm.counts).count();
        let unproven_checks = verdict.checks.iter().filter(|check| check.evidence.invented).count();
        self.unproven_harms += unproven_harms;
        self.invented_quotations += unproven_harms + unproven_checks;
        if verdict.lacks_probabilities {
            self.without_probabilities += 1;
        }
    }

    /// The items that failed. One without a usable key is unscored too, but no run could mend that.
    pub fn failed(&self) -> usize {
        let mut failed = self.unjudged;
        for (reason, count) in &self.unscored {
            if !matches!(reason, Reason::BadItem | Reason::NoKey) {
                failed += count;
            }
        }
        failed
    }
}
