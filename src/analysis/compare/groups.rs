//! The groups of models that cannot be told apart.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::pair::Pair;
use crate::stats::Cluster;

/// Stretches of the order, best first, in which no two models can be told apart. They may overlap.
#[derive(Debug, Clone, Serialize)]
pub struct TiedGroups {
    pub task: String,
    pub metric: String,
    pub groups: Vec<Vec<String>>,
    /// The models that are in no group, because they could not be tested against those that are.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ungrouped: Vec<String>,
}

/// Both orders of the labels of some pairs.
type LabelPairs<'a> = FxHashSet<(&'a str, &'a str)>;

impl TiedGroups {
    /// Takes all the models of one task, and their pairs in one metric, of which there must be one.
    pub fn new(models: &[&str], pairs: &[Pair]) -> Self {
        let grouped = all_tested_against_each_other(models, pairs);
        let is_grouped = |model: &str| grouped.contains(&model);
        let among_them: Vec<&Pair> = pairs.iter().filter(|pair| is_grouped(&pair.a) && is_grouped(&pair.b)).collect();
        Self {
            task: pairs[0].task.clone(),
            metric: pairs[0].metric.clone(),
            groups: tied_groups(&among_them),
            ungrouped: models.iter().filter(|model| !is_grouped(model)).map(|&model| model.to_owned()).collect(),
        }
    }
}

fn label_pairs<'a>(pairs: impl Iterator<Item = &'a Pair>) -> LabelPairs<'a> {
    pairs.flat_map(|pair| [(pair.a.as_str(), pair.b.as_str()), (pair.b.as_str(), pair.a.as_str())]).collect()
}

/// Leaves out the model that lacks the most tests, the last among equals, until none lacks one.
fn all_tested_against_each_other<'a>(models: &[&'a str], pairs: &[Pair]) -> Vec<&'a str> {
    let tested = label_pairs(pairs.iter().filter(|pair| pair.is_tested));
    let mut kept = models.to_vec();
    while kept.len() > 1 {
        let lacking_tests =
            |model: &str| kept.iter().filter(|&&other| other != model && !tested.contains(&(model, other))).count();
        match kept.iter().map(|model| lacking_tests(model)).enumerate().max_by_key(|&(_, lacking)| lacking) {
            Some((position, lacking)) if lacking > 0 => kept.remove(position),
            _ => return kept,
        };
    }
    Vec::new()
}

fn tied_groups(pairs: &[&Pair]) -> Vec<Vec<String>> {
    let order = best_first(pairs);
    let differing = label_pairs(pairs.iter().copied().filter(|pair| pair.is_significant()));
    let differ = |one: &str, other: &str| differing.contains(&(one, other));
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
fn best_first<'a>(pairs: &[&'a Pair]) -> Vec<&'a str> {
    let mut leads: IndexMap<&str, Cluster> = IndexMap::new();
    for &pair in pairs {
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
            is_tested: true,
            possible_items: 1,
            is_main: true,
            lower_is_better: false,
        }
    }

    #[test]
    fn groups_overlap_where_a_model_lies_between_two_that_differ() {
        let pairs = [pair("mid", "low", 0.1, 0.3), pair("mid", "top", -0.1, 0.3), pair("low", "top", -0.2, 0.01)];
        assert_eq!(TiedGroups::new(&["mid", "low", "top"], &pairs).groups, [["top", "mid"], ["mid", "low"]]);
    }

    #[test]
    fn a_model_that_was_not_tested_against_all_of_a_group_is_in_none() {
        let untested = |one, other| Pair { is_tested: false, ..pair(one, other, 0.5, 0.5) };
        let pairs = [untested("few", "a"), untested("few", "b"), pair("a", "b", 0.1, 0.3)];
        let tied = TiedGroups::new(&["few", "a", "b", "unpaired"], &pairs);
        assert_eq!(tied.groups, [["a", "b"]]);
        assert_eq!(tied.ungrouped, ["few", "unpaired"]);

        let tied = TiedGroups::new(&["few", "a"], &pairs[..1]);
        assert!(tied.groups.is_empty());
        assert_eq!(tied.ungrouped, ["few", "a"]);
    }
}
