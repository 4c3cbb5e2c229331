//! The models that may share a ranking by their mean over a suite, because they share one on each of its tasks.

use super::leaderboard::{Leaderboard, label_across};
use crate::analysis::score::{Scored, SuiteResult};

pub struct SuiteBoard<'a> {
    pub name: &'a str,
    /// The position of each task's leaderboard among all.
    pub boards: Vec<usize>,
    pub members: Vec<SuiteMember<'a>>,
}

/// One model of one run.
pub struct SuiteMember<'a> {
    pub label: String,
    pub run: &'a Scored<'a>,
    /// Its place among the `suites` of its run's summary.
    pub position: usize,
    pub result: &'a SuiteResult,
}

pub fn all_of<'a>(runs: &'a [Scored<'a>], boards: &[Leaderboard]) -> Vec<SuiteBoard<'a>> {
    let mut suites: Vec<SuiteBoard> = Vec::new();
    for run in runs {
        let Some(first) = run.summary.suites.first() else { continue };
        let has_the_run =
            |&position: &usize| boards[position].entrants.iter().any(|entrant| entrant.run.name == run.name);
        let own_boards: Vec<usize> = (0..boards.len()).filter(has_the_run).collect();
        // A trend's older runs are on no leaderboard.
        if own_boards.is_empty() {
            continue;
        }
        let members = run.summary.suites.iter().enumerate().map(|(position, result)| SuiteMember {
            label: label_across(boards, run.name, &result.model),
            run,
            position,
            result,
        });
        match suites.iter_mut().find(|suite| suite.boards == own_boards) {
            Some(suite) => suite.members.extend(members),
            None => suites.push(SuiteBoard { name: &first.suite, boards: own_boards, members: members.collect() }),
        }
    }
    suites
}

impl SuiteBoard<'_> {
    pub fn run_names(&self) -> Vec<String> {
        let mut names: Vec<String> = self.members.iter().map(|member| member.run.name.to_owned()).collect();
        names.dedup();
        names
    }
}
