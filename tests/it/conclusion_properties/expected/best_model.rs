//! "The best model" in docs/conclusions.md, for a task and for a suite.

use serde_json::Value;

use super::leaderboard::{Entry, Fill, Leaderboard, is_better};
use super::mean;
use super::paired_test::{ALPHA, Difference, holm, p_value};
use crate::conclusion_properties::scenario::{Kind, SUITE};
use crate::support::json::find;

const ENOUGH_CASES: usize = 30;

/// The models of a leaderboard, or of runs of a suite.
pub struct Contest<'a> {
    pub task: &'static str,
    pub kind: Kind,
    pub folders: Vec<&'static str>,
    pub boards: Vec<&'a Leaderboard<'a>>,
    pub models: Vec<Contestant<'a>>,
}

pub struct Contestant<'a> {
    pub name: &'a str,
    /// It has one for each leaderboard of the contest.
    pub entries: Vec<&'a Entry<'a>>,
    /// Its figure in the summary, which has the interval.
    pub in_summary: &'a Value,
}

pub struct Best<'a> {
    pub answer: &'static str,
    pub contenders: Vec<&'a Contestant<'a>>,
}

/// The suites come first.
pub fn contests<'a>(boards: &'a [Leaderboard<'a>]) -> Vec<Contest<'a>> {
    let mut contests = suite_contests(boards);
    contests.extend(boards.iter().map(Contest::of_task));
    contests
}

fn suite_contests<'a>(boards: &'a [Leaderboard<'a>]) -> Vec<Contest<'a>> {
    let mut contests: Vec<Contest> = Vec::new();
    for run in boards.iter().flat_map(|board| &board.runs) {
        let (folder, kind) = (run.plan.folder, run.plan.setup.kind);
        if !matches!(kind, Kind::Suite { .. }) || contests.iter().any(|contest| contest.folders.contains(&folder)) {
            continue;
        }
        let own_boards: Vec<&Leaderboard> = boards.iter().filter(|board| board.folders().contains(&folder)).collect();
        let is_alike = |contest: &Contest| contest.kind == kind && std::ptr::eq(contest.boards[0], own_boards[0]);
        let place = contests.iter().position(is_alike).unwrap_or(contests.len());
        if place == contests.len() {
            let boards = own_boards.clone();
            contests.push(Contest { task: SUITE, kind, folders: Vec::new(), boards, models: Vec::new() });
        }
        contests[place].folders.push(folder);
        for model in &run.plan.models {
            let all_entries = own_boards.iter().flat_map(|board| &board.entries);
            let entries: Vec<&Entry> =
                all_entries.filter(|entry| entry.folder == folder && entry.result["model"] == model.name).collect();
            let in_summary = &find(&run.outputs.summary["suites"], "model", model.name)["mean"];
            contests[place].models.push(Contestant { name: &entries[0].name_in_sums, entries, in_summary });
        }
    }
    contests
}

impl<'a> Contest<'a> {
    pub fn of_task(board: &'a Leaderboard<'a>) -> Self {
        let mut models = Vec::new();
        for entry in &board.entries {
            let in_summary = &entry.result["metrics"][entry.kind.main_metric()];
            models.push(Contestant { name: &entry.name, entries: vec![entry], in_summary });
        }
        Self { task: board.task, kind: board.setup.kind, folders: board.folders(), boards: vec![board], models }
    }

    pub fn is_suite(&self) -> bool {
        self.task == SUITE
    }

    pub fn best(&self) -> Best<'_> {
        let is_unbeaten = |model: &&Contestant| !self.others(model).any(|other| self.beats(other, model));
        let mut contenders: Vec<&Contestant> = self.models.iter().filter(is_unbeaten).collect();
        if let [only] = contenders[..] {
            contenders.extend(self.others(only).filter(|other| !self.beats(only, other)));
        }
        let answer = if self.models.len() == 1 {
            "single"
        } else if contenders.len() == 1 {
            "lead"
        } else if pairs(&contenders).iter().any(|[first, second]| self.is_open(first, second)) {
            "undecided"
        } else {
            "tie"
        };
        Best { answer, contenders }
    }

    pub fn others(&self, model: &Contestant) -> impl Iterator<Item = &Contestant<'a>> {
        self.models.iter().filter(move |other| other.name != model.name)
    }

    pub fn pairs(&self) -> Vec<[&Contestant<'a>; 2]> {
        pairs(&self.models.iter().collect::<Vec<_>>())
    }

    pub fn beats(&self, model: &Contestant, other: &Contestant) -> bool {
        let paired_test_agrees = self.is_suite() || self.is_ahead_in_paired_test(model, other);
        model.stays_ahead_of(other) && self.corrected_p(model, other) < ALPHA && paired_test_agrees
    }

    /// Whether the gaps could decide between two contenders.
    fn is_open(&self, first: &Contestant, second: &Contestant) -> bool {
        if first.differences(Fill::Nothing, second, Fill::Nothing).is_none() {
            return true;
        }
        let could_win = |model: &Contestant, other: &Contestant| {
            let wins_as_it_is = !self.is_suite() && self.is_ahead_in_paired_test(model, other);
            wins_as_it_is || self.p_of_being_ahead(model, Fill::Best, other, Fill::Worst) < ALPHA
        };
        (first.has_gaps() || second.has_gaps()) && (could_win(first, second) || could_win(second, first))
    }

    fn p_of_being_ahead(&self, model: &Contestant, fill: Fill, other: &Contestant, other_fill: Fill) -> f64 {
        if is_better(model.filled(fill), other.filled(other_fill)) {
            p_value(&model.differences(fill, other, other_fill).unwrap()).unwrap_or(1.0)
        } else {
            1.0
        }
    }

    pub fn p_of_lead(&self, leader: &Contestant) -> f64 {
        self.others(leader).map(|other| self.corrected_p(leader, other)).fold(0.0, f64::max)
    }

    /// Step 1 of the rule.
    fn corrected_p(&self, model: &Contestant, other: &Contestant) -> f64 {
        let p_of_pair = |[first, second]: [&Contestant; 2]| {
            let first_ahead = self.p_of_being_ahead(first, Fill::Worst, second, Fill::Best);
            first_ahead.min(self.p_of_being_ahead(second, Fill::Worst, first, Fill::Best))
        };
        let family: Vec<f64> = self.pairs().into_iter().map(p_of_pair).collect();
        holm(p_of_pair([model, other]), &family)
    }

    /// What `compare` should give as `p_adjusted`.
    pub fn paired_p(&self, model: &Contestant, other: &Contestant) -> Option<f64> {
        let p_of_pair =
            |[first, second]: [&Contestant; 2]| p_value(&first.differences(Fill::Nothing, second, Fill::Nothing)?);
        let family: Vec<f64> = self.pairs().into_iter().filter_map(p_of_pair).collect();
        Some(holm(p_of_pair([model, other])?, &family))
    }

    fn is_ahead_in_paired_test(&self, model: &Contestant, other: &Contestant) -> bool {
        let is_ahead = model.paired_difference(other).is_some_and(|difference| is_better(difference, 0.0));
        is_ahead && self.paired_p(model, other).is_some_and(|p| p < ALPHA)
    }

    /// The model whose figure is better than every other.
    pub fn highest(&self) -> Option<&Contestant<'a>> {
        self.models.iter().find(|model| {
            self.others(model).all(|other| match (model.figure(), other.figure()) {
                (Some(own), Some(theirs)) => is_better(own, theirs),
                _ => false,
            })
        })
    }

    pub fn can_be_compared(&self) -> bool {
        !self.is_suite() && self.pairs().iter().any(|[first, second]| self.paired_p(first, second).is_some())
    }

    pub fn has_gaps(&self) -> bool {
        self.models.iter().any(Contestant::has_gaps)
    }

    pub fn tasks_led_by(&self, leader: &Contestant) -> usize {
        let leads = |board: &&&'a Leaderboard, entry: &&&Entry| {
            let contest = Contest::of_task(board);
            let best = contest.best();
            best.answer == "lead" && best.contenders[0].name == entry.name
        };
        self.boards.iter().zip(&leader.entries).filter(|(board, entry)| leads(board, entry)).count()
    }

    pub fn shares_tasks(&self) -> bool {
        self.boards.iter().any(|board| board.folders() != self.folders)
    }

    pub fn fewest_cases(&self) -> Option<usize> {
        let counts = self.models.iter().flat_map(|model| &model.entries).map(|entry| entry.scored_cases());
        counts.filter(|cases| (1..ENOUGH_CASES).contains(cases)).min()
    }
}

impl Contestant<'_> {
    pub fn figure(&self) -> Option<f64> {
        mean(self.entries.iter().map(|entry| entry.figure()).collect::<Option<Vec<f64>>>()?)
    }

    pub fn filled(&self, fill: Fill) -> f64 {
        mean(self.entries.iter().map(|entry| entry.filled(fill))).unwrap()
    }

    pub fn stays_ahead_of(&self, other: &Contestant) -> bool {
        is_better(self.filled(Fill::Worst), other.filled(Fill::Best))
    }

    pub fn could_be(&self) -> Option<[f64; 2]> {
        self.has_gaps().then(|| [self.filled(Fill::Worst), self.filled(Fill::Best)])
    }

    pub fn scored(&self) -> usize {
        self.entries.iter().map(|entry| entry.scored()).sum()
    }

    pub fn total(&self) -> usize {
        self.entries.iter().map(|entry| entry.items.len()).sum()
    }

    pub fn not_given(&self) -> usize {
        self.entries.iter().map(|entry| entry.not_given()).sum()
    }

    pub fn has_gaps(&self) -> bool {
        self.entries.iter().any(|entry| entry.has_gaps())
    }

    pub fn paired_difference(&self, other: &Self) -> Option<f64> {
        mean(self.differences(Fill::Nothing, other, Fill::Nothing)?.iter().map(|difference| difference.mean))
    }

    fn differences(&self, fill: Fill, other: &Contestant, other_fill: Fill) -> Option<Vec<Difference>> {
        let tasks = self.entries.iter().zip(&other.entries);
        tasks.map(|(own, theirs)| Difference::between(own, fill, theirs, other_fill)).collect()
    }
}

fn pairs<T: Copy>(members: &[T]) -> Vec<[T; 2]> {
    let mut pairs = Vec::new();
    for (place, first) in members.iter().enumerate() {
        pairs.extend(members[place + 1..].iter().map(|second| [*first, *second]));
    }
    pairs
}
