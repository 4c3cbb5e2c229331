//! How the user wants some runs presented: the title, the names, and whether as a trend.

use indexmap::{IndexMap, IndexSet};

use super::leaderboard::Leaderboard;
use super::suite::SuiteBoard;
use crate::analysis::score::Scored;

#[derive(Debug, Clone, Default)]
pub struct Presentation {
    pub title: Option<String>,
    pub as_a_trend: bool,
    /// The names to show, by the model's own, in the order that the user gave them.
    pub model_names: IndexMap<String, String>,
    /// The names to show, by the name of a run, a task or a suite.
    pub evaluation_names: IndexMap<String, String>,
}

impl Presentation {
    pub fn has_names(&self) -> bool {
        !self.model_names.is_empty() || !self.evaluation_names.is_empty()
    }

    pub(super) fn name_of_model<'a>(&'a self, model: &'a str) -> &'a str {
        self.model_names.get(model).map_or(model, String::as_str)
    }

    pub(super) fn name_of_suite(&self, suite: &SuiteBoard) -> String {
        let by_run = self.names_of(suite.members.iter().map(|member| member.run.name));
        by_run.or_else(|| self.names_of([suite.name])).unwrap_or_else(|| suite.name.to_owned())
    }

    /// The name of the board's task in these runs. A name for a whole suite stands before the task's own.
    pub(super) fn name_of_task(&self, board: &Leaderboard, runs: &[&Scored]) -> String {
        let title = board.task_title();
        let (of_suites, of_one_task): (Vec<&Scored>, Vec<&Scored>) =
            runs.iter().copied().partition(|run| !run.summary.suites.is_empty());
        let own_name = self
            .names_of(of_one_task.iter().map(|run| run.name))
            .or_else(|| self.names_of([title]))
            .or_else(|| self.names_of([board.task.name.as_str()]));
        if let Some(name) = own_name {
            return name;
        }
        match self.names_of(of_suites.iter().map(|run| run.name).chain(board.task.suite())) {
            Some(suite) => format!("{suite} · {title}"),
            None => title.to_owned(),
        }
    }

    /// Runs that were given different names can turn out to be one evaluation, which then has them all.
    fn names_of<'a>(&self, keys: impl IntoIterator<Item = &'a str>) -> Option<String> {
        let names: IndexSet<&str> =
            keys.into_iter().filter_map(|key| self.evaluation_names.get(key)).map(String::as_str).collect();
        if names.is_empty() { None } else { Some(Vec::from_iter(names).join(" / ")) }
    }
}
