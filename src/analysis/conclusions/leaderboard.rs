//! Leaderboards: the models that may share a ranking, because task, protocol and cases are the same.

use indexmap::IndexSet;

use super::out_of_date;
use crate::analysis::agreement::SavedAgreement;
use crate::analysis::compare::{self, Entrant, Pair};
use crate::analysis::score::{self, Measure, Ranking, Scored};
use crate::domain::manifest::Manifest;
use crate::domain::rubric::{Rubric, RubricKind};
use crate::domain::task::Task;

pub struct Leaderboard<'a> {
    /// Leaderboards are numbered from 1.
    pub number: usize,
    pub manifest: &'a Manifest,
    pub task: &'a Task,
    pub measures: Vec<Measure<'a>>,
    /// The best comes first.
    pub entrants: Vec<Entrant<'a>>,
    /// These are in the order of `entrants`.
    pub rankings: Vec<Option<Ranking>>,
    /// The pairs are compared in the main metric.
    pub pairs: Vec<Pair>,
    /// These are the agreement studies of its own verdicts.
    pub studies: Vec<&'a SavedAgreement>,
}

/// The leaderboards of audits come last.
pub fn all_of<'a>(entrants: Vec<Entrant<'a>>, studies: &'a [SavedAgreement]) -> Vec<Leaderboard<'a>> {
    let mut groups: Vec<Vec<Entrant>> = Vec::new();
    for mut newcomers in by_run_and_task(entrants) {
        let may_join = |member: &Entrant| newcomers.iter().all(|newcomer| may_share_a_ranking(member, newcomer));
        match groups.iter().position(|group| group.iter().all(may_join)) {
            Some(position) => groups[position].append(&mut newcomers),
            None => groups.push(newcomers),
        }
    }
    groups.sort_by_key(|group| is_of_an_audit(&group[0]));
    (1..).zip(groups).map(|(number, group)| Leaderboard::new(number, group, studies)).collect()
}

/// Gives each run a leaderboard of its own on each task.
pub fn of_single_runs(entrants: Vec<Entrant>) -> Vec<Leaderboard> {
    (1..).zip(by_run_and_task(entrants)).map(|(number, block)| Leaderboard::new(number, block, &[])).collect()
}

/// The models of one run stay together, whichever other runs they meet.
fn by_run_and_task(entrants: Vec<Entrant>) -> Vec<Vec<Entrant>> {
    let mut blocks: Vec<Vec<Entrant>> = Vec::new();
    for entrant in entrants {
        match blocks.last_mut() {
            Some(block) if block[0].run.name == entrant.run.name && block[0].result.task == entrant.result.task => {
                block.push(entrant);
            }
            _ => blocks.push(vec![entrant]),
        }
    }
    blocks
}

fn is_of_an_audit(entrant: &Entrant) -> bool {
    entrant.run.plan.manifest.is_an_audit()
}

fn may_share_a_ranking(one: &Entrant, other: &Entrant) -> bool {
    !is_of_an_audit(one) && !is_of_an_audit(other) && one.can_meet(other)
}

/// A run's summary ranks only its own models, so those of several runs are ranked anew.
fn rankings_of(entrants: &[Entrant], measures: &[Measure], seed: u64) -> Vec<Option<Ranking>> {
    let spans_runs = entrants.iter().any(|entrant| entrant.run.name != entrants[0].run.name);
    if spans_runs && let Some(main) = measures.iter().find(|measure| measure.is_main) {
        let items: Vec<_> = entrants.iter().map(|entrant| entrant.items.clone()).collect();
        return score::rank(&items, main, seed);
    }
    entrants.iter().map(|entrant| entrant.result.ranking.clone()).collect()
}

impl<'a> Leaderboard<'a> {
    fn new(number: usize, entrants: Vec<Entrant<'a>>, studies: &'a [SavedAgreement]) -> Self {
        let manifest = &entrants[0].run.plan.manifest;
        let task_position = entrants[0].task();
        let measures = Measure::all_of(manifest, task_position);
        let rankings = rankings_of(&entrants, &measures, manifest.seed);
        let pairs = if manifest.is_an_audit() { Vec::new() } else { compare::in_the_main_metric(&entrants) };

        let mut ranked: Vec<(Entrant, Option<Ranking>)> = entrants.into_iter().zip(rankings).collect();
        if !manifest.is_an_audit() {
            ranked.sort_by(|(_, one), (_, other)| Ranking::order(one.as_ref(), other.as_ref()));
        }
        let (entrants, rankings) = ranked.into_iter().unzip();

        let task = &manifest.tasks[task_position].task;
        let mut board = Self { number, manifest, task, measures, entrants, rankings, pairs, studies: Vec::new() };
        board.studies = studies.iter().filter(|study| board.run_checked_by(study).is_some()).collect();
        board
    }

    /// The run whose verdicts a study checked, if it is on this leaderboard. Tasks and data sets can share a protocol,
    /// so the study must also lie in the run's folder, or rest on the very scores that the run has.
    pub fn run_checked_by(&self, study: &SavedAgreement) -> Option<&'a Scored<'a>> {
        if study.agreement.protocol.as_ref() != Some(&self.entrants[0].result.protocol) {
            return None;
        }
        let runs = self.runs();
        let in_its_folder = runs.iter().find(|run| run.name == study.name);
        in_its_folder.or_else(|| runs.iter().find(|run| out_of_date::rests_on(study, run))).copied()
    }

    pub fn runs(&self) -> Vec<&'a Scored<'a>> {
        let mut seen = IndexSet::new();
        self.entrants.iter().map(|entrant| entrant.run).filter(|run| seen.insert(run.name)).collect()
    }

    /// What people know its task by.
    pub fn task_title(&self) -> &'a str {
        self.manifest.title_of(&self.task.name)
    }

    pub fn run_names(&self) -> Vec<String> {
        self.runs().iter().map(|run| run.name.to_owned()).collect()
    }

    pub fn is_an_audit(&self) -> bool {
        self.manifest.is_an_audit()
    }

    /// Whether the tables of suites have all its models, so that it needs no place of its own beside them.
    pub fn is_in_a_suite(&self) -> bool {
        self.entrants.iter().all(|entrant| !entrant.run.summary.suites.is_empty())
    }

    pub fn rubric(&self) -> Option<&'a Rubric> {
        self.manifest.judging.as_ref().map(|judging| &judging.rubric)
    }

    pub fn rubric_is(&self, kind: RubricKind) -> bool {
        self.rubric().is_some_and(|rubric| rubric.kind == kind)
    }

    pub fn judges(&self) -> &'a [String] {
        self.manifest.judging.as_ref().map_or(&[], |judging| &judging.judges)
    }

    pub fn main_metric(&self) -> &'a str {
        &self.entrants[0].result.main
    }

    pub fn main_measure(&self) -> Measure<'a> {
        *self.measures.iter().find(|measure| measure.is_main).expect("a task without a main measure has no results")
    }

    pub fn entrant(&self, run: &str, model: &str) -> Option<&Entrant<'a>> {
        self.entrants.iter().find(|entrant| entrant.run.name == run && entrant.result.model == model)
    }

    /// The pair's difference is `one` minus `other`.
    pub fn pair(&self, one: &Entrant, other: &Entrant) -> Option<Pair> {
        let find = |first: &Entrant, second: &Entrant| {
            self.pairs.iter().find(|pair| pair.a == first.label && pair.b == second.label)
        };
        match find(one, other) {
            Some(pair) => Some(pair.clone()),
            None => find(other, one).map(Pair::reversed),
        }
    }
}

/// What a model goes by where several leaderboards are counted together: `model@run` if any of them calls it so.
pub fn label_across(boards: &[Leaderboard], run: &str, model: &str) -> String {
    let labels = boards.iter().filter_map(|board| board.entrant(run, model)).map(|entrant| entrant.label.as_str());
    labels.max_by_key(|label| label.len()).unwrap_or(model).to_owned()
}
