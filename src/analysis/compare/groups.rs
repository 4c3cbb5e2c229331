//! The groups of models that cannot be told apart.

use indexmap::IndexMap;
use serde::Serialize;

use super::pair::Pair;
use crate::stats::Cluster;

/// Stretches of the order, best first, in which no two models can be told apart. They may overlap.
#[derive(Debug, Clone, Serialize)]
pub struct TiedGroups {
    pub task: String,
    pub metric: String,
    pub groups: Vec<Vec<String>>,
}

/// Takes the pairs of one task and metric.
pub fn tied_groups(pairs: &[Pair]) -> Vec<Vec<String>> {
    let order = best_first(pairs);
    let differ = |one: &str, other: &str| pairs.iter().any(|pair| pair.is_significant() && pair.is_of(one, other));
    let mut groups = Vec::new();
    let mut covered = 0;
    for start in 0..order.len() {
        let mut end = start + 1;
        while end < order.len() && !order[start..end].iter().any(|member| differ(member, order[end])) {
            end += 1;
        }
        // A stretch that ends no later than the one before lies within it.
        if end > covered {
            groups.push(order[start..end].iter().map(|&label| label.to_owned()).collect());
            covered = end;
        }
    }
    groups
}

/// Orders the models by their mean lead over the others, which the items that a model lacks cannot raise much.
fn best_first(pairs: &[Pair]) -> Vec<&str> {
    let mut leads: IndexMap<&str, Cluster> = IndexMap::new();
    for pair in pairs {
        if let Some(lead) = pair.lead() {
            leads.entry(&pair.a).or_default().add(lead);
            leads.entry(&pair.b).or_default().add(-lead);
        }
    }
    let mean = |leads: &Cluster| leads.sum / leads.count;
    leads.sort_by(|_, one, _, other| mean(other).total_cmp(&mean(one)));
    leads.into_keys().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::Estimate;

    fn pair(one: &str, other: &str, difference: f64, p_value: f64) -> Pair {
        Pair {
            task: String::new(),
            metric: String::new(),
            a: one.to_owned(),
            b: other.to_owned(),
            n: 1,
            cases: 1,
            difference: Estimate::new(difference, None),
            p: Some(p_value),
            p_adjusted: Some(p_value),
            is_main: true,
            lower_is_better: false,
        }
    }

    #[test]
    fn groups_overlap_where_a_model_lies_between_two_that_differ() {
        let pairs = [pair("mid", "low", 0.1, 0.3), pair("mid", "top", -0.1, 0.3), pair("low", "top", -0.2, 0.01)];
        assert_eq!(tied_groups(&pairs), [["top", "mid"], ["mid", "low"]]);
    }
}
