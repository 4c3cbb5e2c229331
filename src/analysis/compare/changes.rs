//! The answers whose scores differ from the baseline's.

use indexmap::IndexMap;
use serde::Serialize;

use super::baseline::Baseline;
use super::entrant::Entrant;
use crate::analysis::score::{Item, Measure, Scored};
use crate::domain::notice::{Notice, kinds};
use crate::stats::settle;

#[derive(Default)]
pub struct Changes<'a> {
    pub by_model: Vec<ModelChanges<'a>>,
    pub warnings: Vec<Notice>,
}

/// One model against the baseline on one task, in the turns that both were given.
pub struct ModelChanges<'a> {
    pub model: String,
    pub baseline: String,
    pub task: &'a str,
    pub run: &'a Scored<'a>,
    pub measure: Measure<'a>,
    /// The largest drop comes first.
    pub worse: Vec<Change<'a>>,
    /// With repeats, a turn that lost only some of its scores is here, and also among those that its others put it in.
    pub no_longer_scored: Vec<Change<'a>>,
    /// The largest gain comes first.
    pub better: Vec<Change<'a>>,
    pub newly_scored: Vec<Change<'a>>,
    pub unchanged: usize,
    pub never_scored: usize,
}

#[derive(Clone, Copy)]
pub struct Change<'a> {
    pub before: Side<'a>,
    pub after: Side<'a>,
}

/// A model's answers to one turn. Repeats have no partners in another run, so they are taken together.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub run: &'a Scored<'a>,
    /// Of several, it is the one whose score is nearest to the mean.
    pub item: &'a Item<'a>,
    pub score: Option<f64>,
    /// How many answers the score is the mean of, or how many are unscored.
    pub answers: usize,
}

/// A change in `--json`. An unscored side is null.
#[derive(Serialize)]
pub struct ChangeLine<'a> {
    task: &'a str,
    case: &'a str,
    turn: u32,
    model: &'a str,
    before: Option<f64>,
    after: Option<f64>,
}

/// A turn's answers, split by whether they have a score.
struct Sides<'a> {
    scored: Option<Side<'a>>,
    unscored: Option<Side<'a>>,
    unscored_share: f64,
}

impl<'a> Changes<'a> {
    pub fn since(baseline: &Baseline, entrants: &[Entrant<'a>]) -> Self {
        let mut changes = Self::default();
        for entrant in entrants.iter().filter(|entrant| !baseline.is(entrant)) {
            let task = &entrant.result.task;
            let Some(earlier) = entrants.iter().find(|other| other.result.task == *task && baseline.is(other)) else {
                continue;
            };
            match common_measure(earlier, entrant) {
                Some(measure) => changes.by_model.push(ModelChanges::new(earlier, entrant, measure)),
                None => {
                    let (model, baseline) = (entrant.label.clone(), earlier.label.clone());
                    changes.warnings.push(ChangesWarning::OtherScale { model, baseline, task: task.clone() }.into());
                }
            }
        }
        changes
    }

    /// The drops by their share of the scale, then what is no longer scored, the gains, and what is newly scored.
    pub fn lines(&self) -> Vec<ChangeLine<'_>> {
        let mut lines = Vec::new();
        for of_model in &self.by_model {
            let ModelChanges { worse, no_longer_scored, better, newly_scored, measure, .. } = of_model;
            for (group, changes) in [worse, no_longer_scored, better, newly_scored].into_iter().enumerate() {
                for change in changes {
                    let share = change.gain(measure).unwrap_or_default() / (measure.scale.max - measure.scale.min);
                    lines.push((group, settle(share), of_model.line(change)));
                }
            }
        }
        lines.sort_by(|(group, share, _), (other_group, other_share, _)| {
            group.cmp(other_group).then(share.total_cmp(other_share))
        });
        lines.into_iter().map(|(_, _, line)| line).collect()
    }
}

impl<'a> ModelChanges<'a> {
    fn new(baseline: &Entrant<'a>, entrant: &Entrant<'a>, measure: Measure<'a>) -> Self {
        let mut changes = Self {
            model: entrant.label.clone(),
            baseline: baseline.label.clone(),
            task: &entrant.result.task,
            run: entrant.run,
            measure,
            worse: Vec::new(),
            no_longer_scored: Vec::new(),
            better: Vec::new(),
            newly_scored: Vec::new(),
            unchanged: 0,
            never_scored: 0,
        };
        // The baseline's scores are read by its own rubric, which under mixed protocols is another.
        let earlier_measure = measure_of(baseline).unwrap_or(measure);
        let earlier_turns = by_turn(baseline);
        for (turn, items) in by_turn(entrant) {
            if let Some(earlier) = earlier_turns.get(&turn) {
                let before = Sides::of(baseline.run, earlier, &earlier_measure);
                changes.add(&before, &Sides::of(entrant.run, &items, &measure));
            }
        }
        let gain = |change: &Change| change.gain(&measure).unwrap_or_default();
        changes.worse.sort_by(|one, other| gain(one).total_cmp(&gain(other)));
        changes.better.sort_by(|one, other| gain(other).total_cmp(&gain(one)));
        changes
    }

    fn add(&mut self, earlier: &Sides<'a>, now: &Sides<'a>) {
        let Some(before) = earlier.scored else {
            match earlier.unscored.zip(now.scored) {
                Some((before, after)) => self.newly_scored.push(Change { before, after }),
                None => self.never_scored += 1,
            }
            return;
        };
        let has_lost_scores = now.unscored_share > earlier.unscored_share;
        if has_lost_scores && let Some(after) = now.unscored {
            self.no_longer_scored.push(Change { before, after });
        }
        let Some(after) = now.scored else { return };
        let change = Change { before, after };
        match change.gain(&self.measure) {
            Some(gain) if gain < 0.0 => self.worse.push(change),
            Some(gain) if gain > 0.0 => self.better.push(change),
            _ if has_lost_scores => {}
            _ => self.unchanged += 1,
        }
    }

    fn line<'b>(&'b self, change: &Change<'b>) -> ChangeLine<'b> {
        let Change { before, after } = *change;
        let (case, turn) = (&after.item.job.case.id, after.item.turn());
        ChangeLine { task: self.task, case, turn, model: &self.model, before: before.score, after: after.score }
    }
}

impl Change<'_> {
    /// It is below 0 for a drop, also where lower is better.
    fn gain(&self, measure: &Measure) -> Option<f64> {
        Some(settle(measure.lead(self.after.score?, self.before.score?)))
    }
}

impl<'a> Sides<'a> {
    fn of(run: &'a Scored<'a>, items: &[&'a Item<'a>], measure: &Measure) -> Self {
        let mut scored = Vec::new();
        let mut unscored = Vec::new();
        for &item in items {
            match measure.of_answer(item) {
                Some(score) => scored.push((item, score)),
                None => unscored.push(item),
            }
        }
        let mean = settle(scored.iter().map(|(_, score)| score).sum::<f64>() / scored.len() as f64);
        let nearest = scored.iter().min_by(|(_, one), (_, other)| (one - mean).abs().total_cmp(&(other - mean).abs()));
        Self {
            scored: nearest.map(|&(item, _)| Side { run, item, score: Some(mean), answers: scored.len() }),
            unscored: unscored.first().map(|&item| Side { run, item, score: None, answers: unscored.len() }),
            unscored_share: unscored.len() as f64 / items.len() as f64,
        }
    }
}

/// Its items by their case's id and their turn.
fn by_turn<'a>(entrant: &Entrant<'a>) -> IndexMap<(&'a str, u32), Vec<&'a Item<'a>>> {
    let mut turns: IndexMap<_, Vec<_>> = IndexMap::new();
    for &item in &entrant.items {
        turns.entry((item.job.case.id.as_str(), item.turn())).or_default().push(item);
    }
    turns
}

fn measure_of<'a>(entrant: &Entrant<'a>) -> Option<Measure<'a>> {
    Measure::of_single_answers(&entrant.run.plan.manifest, entrant.task())
}

/// The entrant's measure, if the baseline has it on the same scale.
fn common_measure<'a>(baseline: &Entrant<'a>, entrant: &Entrant<'a>) -> Option<Measure<'a>> {
    let earlier = measure_of(baseline)?;
    measure_of(entrant).filter(|measure| measure.name == earlier.name && measure.scale == earlier.scale)
}

kinds! {
    enum ChangesWarning {
        OtherScale { model: String, baseline: String, task: String } => {
            en: "{model} and {baseline} are scored on different scales on {task}, so no changed answers are listed.",
            zh: "{model} 和 {baseline} 在 {task} 上的分数量程不同，因此没有列出有变化的回答。",
        }
    }
}
