//! Which entrant is the baseline of each task.

use indexmap::{IndexMap, IndexSet};

use super::entrant::Entrant;
use crate::domain::notice::{Result, Suggestion, ensure, kinds};

pub struct Baseline<'a> {
    /// The name that the user gave.
    pub name: &'a str,
    by_task: IndexMap<&'a str, &'a Entrant<'a>>,
}

impl<'a> Baseline<'a> {
    /// A plain name that is in several runs means the first of them. A later run is never its own baseline, not even
    /// on a task that only it has.
    pub fn find(entrants: &'a [Entrant<'a>], name: &'a str) -> Result<Self> {
        let mut by_task: IndexMap<&str, &Entrant> = IndexMap::new();
        let mut later_runs = IndexSet::new();
        for entrant in entrants.iter().filter(|entrant| entrant.goes_by(name)) {
            let task = entrant.result.task.as_str();
            if by_task.contains_key(task) {
                later_runs.insert(entrant.run.name);
            } else {
                by_task.insert(task, entrant);
            }
        }
        by_task.retain(|_, entrant| !later_runs.contains(entrant.run.name));

        let labels: IndexSet<&str> = entrants.iter().map(|entrant| entrant.label.as_str()).collect();
        ensure!(
            !by_task.is_empty(),
            BaselineRefusal::UnknownBaseline { name: name.to_owned(), suggestion: Suggestion::new(name, labels) }
        );
        Ok(Self { name, by_task })
    }

    pub fn of_task(&self, task: &str) -> Option<&'a Entrant<'a>> {
        self.by_task.get(task).copied()
    }

    pub fn is(&self, entrant: &Entrant) -> bool {
        self.of_task(&entrant.result.task).is_some_and(|baseline| baseline.is_the_same_model_as(entrant))
    }
}

kinds! {
    enum BaselineRefusal {
        UnknownBaseline { name: String, suggestion: Suggestion } => {
            en: "--baseline {name} is in none of the runs; {suggestion}",
            zh: "--baseline {name} 不在任何一次评测中；{suggestion}",
        }
    }
}
