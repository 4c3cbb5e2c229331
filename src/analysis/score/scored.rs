//! A run with all that is derived from it.

use super::item::Item;
use super::items::items;
use super::summary::Summary;
use super::unchecked_marks::warning_of_unchecked_marks;
use super::{claim_warnings, consultation_warnings, reading_warnings};
use crate::analysis::harm_review::HarmReview;
use crate::domain::plan::Plan;
use crate::domain::record::Records;

pub struct Scored<'a> {
    /// The name of its folder, which tells it from other runs.
    pub name: &'a str,
    pub plan: &'a Plan,
    pub records: &'a Records,
    pub items: Vec<Item<'a>>,
    pub summary: Summary,
    /// These are no part of the records, so whoever has the folder adds them.
    pub harm_reviews: Vec<HarmReview>,
}

impl<'a> Scored<'a> {
    pub fn new(name: &'a str, plan: &'a Plan, records: &'a Records) -> Self {
        let items = items(plan, records);
        let mut summary = Summary::new(plan, records, &items);
        summary.warnings.extend(reading_warnings::about(&plan.manifest, &items));
        summary.warnings.extend(claim_warnings::about(&plan.manifest, &items));
        summary.warnings.extend(consultation_warnings::about(&plan.manifest, &items));
        summary.warnings.extend(warning_of_unchecked_marks(plan));
        Self { name, plan, records, items, summary, harm_reviews: Vec::new() }
    }
}
