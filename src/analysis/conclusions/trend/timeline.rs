//! Puts a task's runs in order of time, and tells a change of an evaluation from a second one that runs beside it.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::{Captures, Regex};

use crate::analysis::compare::{Drift, Entrant, Moment};
use crate::analysis::conclusions::leaderboard::Leaderboard;
use crate::analysis::score::Scored;

/// A, B, A is a change that was undone. A, B, A, B is two evaluations.
const SWITCHES_OF_TWO_EVALUATIONS: usize = 3;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new("[0-9]+").expect("the pattern is valid"));

/// One run's part in one task.
pub struct Sitting<'a> {
    pub run: &'a Scored<'a>,
    pub board: &'a Leaderboard<'a>,
    /// They are in the order of the run's models. There is at least one.
    pub entrants: Vec<&'a Entrant<'a>>,
}

/// The positions, in ascending order, of sittings between which nothing changed.
type Setup = Vec<usize>;

impl Sitting<'_> {
    pub fn began(&self) -> Moment {
        self.entrants[0].began()
    }

    pub fn drift_to(&self, later: &Sitting) -> Drift {
        Drift::between(&self.entrants, &later.entrants)
    }
}

/// Gives each task's sittings, the oldest first. Each leaderboard is of one run.
pub fn by_task<'a>(boards: &'a [Leaderboard<'a>]) -> Vec<Vec<Sitting<'a>>> {
    let mut sittings = Vec::new();
    for board in boards {
        let mut entrants: Vec<&Entrant> = board.entrants.iter().collect();
        entrants.sort_by_key(|entrant| entrant.candidate());
        sittings.push(Sitting { run: entrants[0].run, board, entrants });
    }
    sittings.sort_by_cached_key(|sitting| (sitting.began(), sortable(sitting.run.name), sitting.entrants[0].task()));
    let mut by_task: IndexMap<&str, Vec<Sitting>> = IndexMap::new();
    for sitting in sittings {
        by_task.entry(&sitting.board.task.name).or_default().push(sitting);
    }
    by_task.into_values().collect()
}

/// Pads the numbers in a name, so that `week-9` comes before `week-10`.
fn sortable(name: &str) -> String {
    NUMBER.replace_all(name, |number: &Captures| format!("{:0>20}", &number[0])).into_owned()
}

/// Splits one task's sittings into the evaluations that ran side by side, such as two sets of cases every week.
pub fn tracks<'a>(sittings: &'a [Sitting<'a>]) -> Vec<Vec<&'a Sitting<'a>>> {
    let mut tracks: Vec<Vec<Setup>> = Vec::new();
    for setup in setups(sittings) {
        let open = tracks.iter_mut().filter(|track| !track.iter().any(|other| take_turns(other, &setup)));
        let most_alike = open.min_by_key(|track| {
            let latest_setup = &track[track.len() - 1];
            let drift = sittings[latest_setup[0]].drift_to(&sittings[setup[0]]);
            (drift.cases.kept == 0, drift.size())
        });
        match most_alike {
            Some(track) => track.push(setup),
            None => tracks.push(vec![setup]),
        }
    }
    let in_order_of_time = |track: Vec<Setup>| {
        let mut positions = track.concat();
        positions.sort_unstable();
        positions.into_iter().map(|position| &sittings[position]).collect()
    };
    tracks.into_iter().map(in_order_of_time).collect()
}

fn setups(sittings: &[Sitting]) -> Vec<Setup> {
    let mut setups: Vec<Setup> = Vec::new();
    for (position, sitting) in sittings.iter().enumerate() {
        match setups.iter_mut().rfind(|setup| sittings[setup[0]].drift_to(sitting).is_empty()) {
            Some(setup) => setup.push(position),
            None => setups.push(vec![position]),
        }
    }
    setups
}

fn take_turns(one: &[usize], other: &[usize]) -> bool {
    let mut positions = [one, other].concat();
    positions.sort_unstable();
    let switches = positions.windows(2).filter(|pair| one.contains(&pair[0]) != one.contains(&pair[1]));
    switches.count() >= SWITCHES_OF_TWO_EVALUATIONS
}
