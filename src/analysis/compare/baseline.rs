//! Which entrant is the baseline of each task.

use indexmap::{IndexMap, IndexSet};

use super::entrant::Entrant;
use crate::domain::notice::{Notice, Result, Suggestion, bail, ensure, kinds};
use crate::text::shell::quoted;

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

    pub fn check_every_run_takes_part(&self, entrants: &[Entrant]) -> Result<()> {
        match self.runs_without_a_comparison(entrants).first() {
            Some(run) => bail!(self.nothing_to_compare_in(run)),
            None => Ok(()),
        }
    }

    pub(super) fn runs_without_a_comparison<'b>(&self, entrants: &[Entrant<'b>]) -> IndexSet<&'b str> {
        let mut runs: IndexSet<&str> = entrants.iter().map(|entrant| entrant.run.name).collect();
        for challenger in entrants.iter().filter(|entrant| !self.is(entrant)) {
            if let Some(baseline) = self.of_task(&challenger.result.task) {
                runs.retain(|run| *run != challenger.run.name && *run != baseline.run.name);
            }
        }
        runs
    }

    pub(super) fn nothing_to_compare_in(&self, run: &str) -> BaselineRefusal {
        BaselineRefusal::RunMeetsNoBaseline { run: run.to_owned(), baseline: self.name.to_owned() }
    }

    /// A shell puts `week-10` before `week-9`. Whoever names the baseline's run has meant it.
    pub(super) fn warning_if_newer(&self, entrants: &[Entrant]) -> Option<Notice> {
        for baseline in self.by_task.values().filter(|baseline| baseline.result.model == self.name) {
            let of_its_task = entrants.iter().filter(|other| other.result.task == baseline.result.task);
            let namesakes = of_its_task.filter(|other| other.result.model == self.name);
            if let Some(oldest) = namesakes.min_by_key(|other| other.began())
                && oldest.began() < baseline.began()
            {
                let model = quoted(&oldest.label).into_owned();
                return Some(BaselineWarning::NewerBaseline { baseline: baseline.label.clone(), model }.into());
            }
        }
        None
    }
}

kinds! {
    enum BaselineWarning {
        NewerBaseline { baseline: String, model: String } => {
            en: "The baseline is {baseline}, because its folder comes first, but it is newer than {model}. So the \
                 newer run is held to no gate, and a drop shows as a gain. To test it, give --baseline {model}.",
            zh: "{baseline} 的文件夹排在最前，因此成了基线，但它比 {model} 更新。这样，较新的评测不受任何门槛的检查，\
                 退步也会显示为进步。要检验它，请指定 --baseline {model}。",
        }
    }
}

kinds! {
    pub(super) enum BaselineRefusal {
        RunMeetsNoBaseline { run: String, baseline: String } => {
            en: "there is nothing to compare in {run}: none of its tasks has both the baseline {baseline} and another \
                 model; name runs of the same tasks",
            zh: "{run} 中没有可比较的内容：它的任务中，没有一项同时有基线 {baseline} 和其他模型的结果；\
                 请指定相同任务的评测",
        }
        UnknownBaseline { name: String, suggestion: Suggestion } => {
            settings: [Baseline],
            en: "{Baseline} {name} is in none of the runs; {suggestion}",
            zh: "{Baseline} {name} 不在任何一次评测中；{suggestion}",
        }
    }
}
