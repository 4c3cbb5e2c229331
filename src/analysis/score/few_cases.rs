//! The figure that rests on the fewest cases, where those are too few for a good interval.

use serde::Serialize;

use super::metric::FEW_CASES;
use super::model_result::ModelResult;

#[derive(Debug, Clone, Serialize)]
pub struct FewCases {
    pub task: String,
    /// This is `None` where every model of the task has as few.
    pub model: Option<String>,
    pub cases: usize,
}

impl FewCases {
    /// Takes each result with the name that its model goes by. A result without a score has no interval to doubt.
    pub fn among<'a>(results: impl Iterator<Item = (&'a str, &'a ModelResult)> + Clone) -> Option<Self> {
        let too_few = results.clone().filter(|(_, result)| (1..FEW_CASES).contains(&result.counts.cases));
        let (model, fewest) = too_few.min_by_key(|(_, result)| result.counts.cases)?;
        let cases = fewest.counts.cases;
        let mut of_the_task = results.filter(|(_, result)| result.task == fewest.task);
        let is_true_of_all = of_the_task.all(|(_, result)| result.counts.cases == cases);
        Some(Self {
            task: fewest.task.clone(),
            model: if is_true_of_all { None } else { Some(model.to_owned()) },
            cases,
        })
    }
}
