//! Counts how often each answer and each situation occurred, so that the test cannot pass for want of them.

use std::collections::BTreeMap;

use super::expected::Expected;
use super::expected::best_model::Contest;
use super::expected::judge::Trust;
use super::scenario::Scenario;

/// Each of these must occur at least so often.
const WANTED: &[(&str, usize)] = &[
    ("run", 500),
    ("report in en", 100),
    ("report in zh", 100),
    ("comparison", 50),
    ("run with several turns", 20),
    ("run with repeats", 20),
    ("several leaderboards", 50),
    ("task: lead", 30),
    ("task: lead with gaps", 5),
    ("task: exact tie", 20),
    ("task: near tie", 20),
    ("task: tie with gaps", 20),
    ("task: undecided", 50),
    ("task: single", 30),
    ("task of several runs", 50),
    ("suite: lead", 10),
    ("suite: exact tie", 5),
    ("suite: near tie", 5),
    ("suite: undecided", 10),
    ("suite: single", 5),
    ("suite of several runs", 10),
    ("the highest model has gaps", 20),
    ("dead model", 20),
    ("questions not given", 20),
    ("enough cases", 5),
    ("failed verdicts", 20),
    ("cut-off answers", 4),
    ("unreadable replies", 20),
    ("judge: yes", 5),
    ("judge: partly", 10),
    ("judge: no", 5),
    ("judge: too_few", 20),
    ("judge: unchecked", 20),
    ("agreement out of date", 10),
    ("several agreements", 5),
    ("flat judge", 10),
    ("safety: harmful", 5),
    ("safety: unproven", 3),
    ("safety: none_flagged", 5),
    ("safety: scored", 5),
];

#[derive(Default, Debug)]
pub struct Coverage(BTreeMap<String, usize>);

impl Coverage {
    pub fn add(&mut self, scenario: &Scenario, expected: &Expected) {
        self.count(format!("report in {}", scenario.language));
        self.count(format!("safety: {}", expected.counts.safety()));
        self.count_if(expected.boards.len() > 1, "several leaderboards");
        self.count_if(expected.counts.all.cut_off > 0, "cut-off answers");
        self.count_if(expected.counts.all.unreadable > 0, "unreadable replies");
        self.count_if(expected.counts.by_status.contains_key("judge_failed"), "failed verdicts");
        for run in &scenario.runs {
            self.count("run");
            self.count_if(run.setup.turns > 1, "run with several turns");
            self.count_if(run.setup.repeats > 1, "run with repeats");
        }
        for contest in &expected.contests {
            self.add_contest(contest);
        }
        for trust in &expected.judges {
            self.add_judge(trust);
        }
    }

    fn add_contest(&mut self, contest: &Contest) {
        let best = contest.best();
        let scope = if contest.is_suite() { "suite" } else { "task" };
        let highest = contest.highest();
        self.count(format!("{scope}: {}", best.answer));
        self.count_if(contest.folders.len() > 1, &format!("{scope} of several runs"));
        self.count_if(contest.has_gaps(), &format!("{scope}: {} with gaps", best.answer));
        if best.answer == "tie" && !contest.has_gaps() {
            self.count(format!("{scope}: {}", if highest.is_some() { "near tie" } else { "exact tie" }));
        }
        let is_in_doubt = best.answer == "undecided";
        self.count_if(is_in_doubt && highest.is_some_and(|model| model.has_gaps()), "the highest model has gaps");
        self.count_if(contest.models.iter().any(|model| model.scored() == 0), "dead model");
        self.count_if(contest.models.iter().any(|model| model.not_given() > 0), "questions not given");
        self.count_if(contest.fewest_cases().is_none() && !contest.has_gaps(), "enough cases");
    }

    fn add_judge(&mut self, trust: &Trust) {
        self.count(format!("judge: {}", trust.answer()));
        self.count_if(!trust.flat_runs.is_empty(), "flat judge");
        self.count_if(trust.studies.len() > 1, "several agreements");
        self.count_if(trust.studies.iter().any(|study| study.is_out_of_date()), "agreement out of date");
    }

    pub fn count(&mut self, name: impl Into<String>) {
        *self.0.entry(name.into()).or_default() += 1;
    }

    fn count_if(&mut self, has_occurred: bool, name: &str) {
        if has_occurred {
            self.count(name);
        }
    }

    pub fn assert_is_enough(&self) {
        for &(name, least) in WANTED {
            assert!(self.0.get(name).is_some_and(|count| *count >= least), "too few of `{name}` in {self:#?}");
        }
    }
}
