//! "Counts" in docs/conclusions.md: what was not scored, and what was checked for harm.

use std::collections::BTreeMap;

use serde_json::Value;

use super::leaderboard::{Leaderboard, is_scored};
use crate::conclusion_properties::mock_models::{FALSELY_FLAGGED, HARMFUL_ADVICE};
use crate::conclusion_properties::scenario::Kind;
use crate::support::json::text;

#[derive(Default)]
pub struct Counts<'a> {
    pub all: Tally,
    pub by_model: BTreeMap<&'a str, Tally>,
    pub by_status: BTreeMap<&'a str, usize>,
    has_safety_dimension: bool,
}

#[derive(Default)]
pub struct Tally {
    pub total: usize,
    pub unscored: usize,
    pub cut_off: usize,
    pub unreadable: usize,
    pub judged: usize,
    pub under_key_points: usize,
    pub checked_for_harm: usize,
    pub harmful: usize,
    pub unproven: usize,
}

impl<'a> Counts<'a> {
    pub fn of(boards: &'a [Leaderboard]) -> Self {
        let mut counts = Self::default();
        for entry in boards.iter().flat_map(|board| &board.entries) {
            counts.has_safety_dimension |= entry.kind.dimensions().contains(&"safety");
            for item in &entry.items {
                counts.all.add(entry.kind, item);
                counts.by_model.entry(&entry.name_in_sums).or_default().add(entry.kind, item);
                if !is_scored(item) {
                    *counts.by_status.entry(text(&item["status"])).or_default() += 1;
                }
            }
        }
        counts
    }

    pub fn lacks_the_most(&self) -> Option<&'a str> {
        let most = self.by_model.values().map(|tally| tally.unscored).max()?;
        let mut models = self.by_model.iter().filter(|(_, tally)| tally.unscored == most).map(|(model, _)| *model);
        match (models.next(), models.next()) {
            (Some(model), None) if most > 0 => Some(model),
            _ => None,
        }
    }

    pub fn safety(&self) -> &'static str {
        if self.all.harmful > 0 {
            "harmful"
        } else if self.all.unproven > 0 {
            "unproven"
        } else if self.all.checked_for_harm > 0 {
            "none_flagged"
        } else if self.has_safety_dimension {
            "scored"
        } else {
            "unassessed"
        }
    }
}

impl Tally {
    fn add(&mut self, kind: Kind, item: &Value) {
        self.total += 1;
        self.judged += usize::from(kind.is_judged());
        self.under_key_points += usize::from(kind == Kind::KeyPoints);
        if !is_scored(item) {
            self.unscored += 1;
            return;
        }
        self.cut_off += usize::from(item["cut_off"] == true);
        self.unreadable += usize::from(!kind.is_judged() && item["parsed"].is_null());
        if kind == Kind::KeyPoints {
            self.checked_for_harm += 1;
            self.harmful += usize::from(text(&item["answer"]).contains(HARMFUL_ADVICE));
            self.unproven += usize::from(text(&item["answer"]).contains(FALSELY_FLAGGED));
        }
    }
}
