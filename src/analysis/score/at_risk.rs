//! The money that a run may have been billed beyond what it is known to have spent.

use super::scored::Scored;
use super::usage::{cost, spent};
use crate::domain::manifest::Manifest;
use crate::domain::money::Money;
use crate::domain::notice::{Notice, kinds};
use crate::domain::record::Records;
use crate::domain::unsettled::UnsettledCall;

/// The worst case of the attempts that broke off, and of the calls that have no record.
pub fn at_risk(manifest: &Manifest, records: &Records, unsettled: &[UnsettledCall]) -> f64 {
    let broken_off = records.all().iter().filter_map(|record| cost(manifest, record, record.at_risk));
    broken_off.chain(unsettled.iter().map(|call| call.most_cost(manifest))).sum()
}

/// What counts against a budget.
pub fn spent_at_most(manifest: &Manifest, records: &Records, unsettled: &[UnsettledCall]) -> f64 {
    spent(manifest, records) + at_risk(manifest, records, unsettled)
}

pub fn warning_of_risk(at_risk: f64, currency: Option<&str>) -> Option<Notice> {
    if at_risk > 0.0 {
        Some(MoneyAtRisk::MayHaveBeenBilled { at_risk: Money::new(at_risk, currency) }.into())
    } else {
        None
    }
}

impl Scored<'_> {
    /// The unsettled calls are no part of the records, so whoever has the folder adds them.
    pub fn count_money_at_risk(&mut self, unsettled: &[UnsettledCall]) {
        self.summary.calls.at_risk = at_risk(&self.plan.manifest, self.records, unsettled);
        self.summary
            .warnings
            .extend(warning_of_risk(self.summary.calls.at_risk, self.plan.manifest.currency.as_deref()));
    }
}

kinds! {
    enum MoneyAtRisk {
        MayHaveBeenBilled { at_risk: Money } => {
            en: "some calls were sent, but their replies timed out, were cut off or were never collected. They may \
                 have been billed up to {at_risk}, which is not in the costs shown",
            zh: "有些调用已经发出，但回复超时、中断或未被取回。它们最多可能被计费 {at_risk}；\
                 这笔费用不在所列花费之内",
        }
    }
}
