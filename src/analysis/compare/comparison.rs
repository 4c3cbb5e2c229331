//! Compares the entrants of each task, pair by pair and metric by metric.

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use serde::Serialize;

use super::difference::{MeasuredEntrant, pair_of};
use super::entrant::{Entrant, differing_case};
use super::groups::{TiedGroups, tied_groups};
use super::pair::Pair;
use crate::analysis::score::{FEW_CASES, Measure};
use crate::domain::notice::{Listed, Notice, Result, Suggestion, bail, ensure, kinds};
use crate::domain::protocol::ProtocolPart;
use crate::stats::significance::holm;

const FORMAT: u32 = 1;

#[derive(Debug, Clone, Default)]
pub struct CompareOptions {
    pub baseline: Option<String>,
    pub mix_protocols: bool,
    pub seed: u64,
    pub main_only: bool,
}

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub format: u32,
    pub pairs: Vec<Pair>,
    pub groups: Vec<TiedGroups>,
    pub warnings: Vec<Notice>,
}

pub fn compare(entrants: &[Entrant], options: &CompareOptions) -> Result<Comparison> {
    if let Some(name) = &options.baseline {
        ensure!(
            entrants.iter().any(|entrant| entrant.goes_by(name)),
            CompareRefusal::UnknownBaseline {
                name: name.clone(),
                suggestion: Suggestion::new(name, entrants.iter().map(|entrant| entrant.label.as_str())),
            }
        );
    }
    let mut by_task: IndexMap<&str, Vec<&Entrant>> = IndexMap::new();
    for entrant in entrants {
        by_task.entry(&entrant.result.task).or_default().push(entrant);
    }

    let mut comparison = Comparison::empty();
    for of_task in by_task.values() {
        if let Some(mismatch) = protocol_mismatch(of_task) {
            ensure!(options.mix_protocols, CompareRefusal::DifferentProtocols { mismatch });
            comparison.warnings.push(CompareWarning::MixedProtocols { mismatch }.into());
        }
        if let Some(case) = differing_case(of_task) {
            bail!(CompareRefusal::DifferentData {
                id: case.id.to_owned(),
                one: case.one_label.to_owned(),
                other: case.other_label.to_owned(),
            });
        }
        comparison.add_task(of_task, options);
    }
    comparison.add_cautions(entrants);
    Ok(comparison)
}

/// The pairs and the groups that `compare` gives in the metric that ranks, for entrants that can all meet.
pub fn in_the_main_metric(entrants: &[Entrant]) -> (Vec<Pair>, Vec<Vec<String>>) {
    let entrants: Vec<&Entrant> = entrants.iter().collect();
    let mut comparison = Comparison::empty();
    comparison.add_task(&entrants, &CompareOptions { main_only: true, ..CompareOptions::default() });
    let groups = comparison.groups.pop().map(|tied| tied.groups).unwrap_or_default();
    (comparison.pairs, groups)
}

impl Comparison {
    fn empty() -> Self {
        Self { format: FORMAT, pairs: Vec::new(), groups: Vec::new(), warnings: Vec::new() }
    }

    /// The entrants must all be of one task.
    fn add_task(&mut self, entrants: &[&Entrant], options: &CompareOptions) {
        let pairings = pairings(entrants, options.baseline.as_deref());
        let measures: Vec<Vec<Measure>> = entrants.iter().map(|entrant| compared_measures(entrant, options)).collect();
        let metrics: IndexSet<&str> = measures.iter().flatten().map(|measure| measure.name).collect();
        for metric in metrics {
            let measured = |position: usize| {
                let measure = measures[position].iter().find(|measure| measure.name == metric)?;
                Some(MeasuredEntrant { entrant: entrants[position], measure })
            };
            // Under mixed protocols an entrant may lack the metric, or have it on another scale.
            let compare_pairing = |&(one, other): &(usize, usize)| {
                let one = measured(one)?;
                let other = measured(other)?;
                if one.measure.scale == other.measure.scale { Some(pair_of(one, other, options.seed)) } else { None }
            };
            let mut pairs: Vec<Pair> = pairings.par_iter().filter_map(compare_pairing).collect();

            let p_values: Vec<Option<f64>> = pairs.iter().map(|pair| pair.p).collect();
            for (pair, adjusted) in pairs.iter_mut().zip(holm(&p_values)) {
                pair.p_adjusted = adjusted;
            }
            if options.baseline.is_none() && !pairs.is_empty() {
                let task = pairs[0].task.clone();
                self.groups.push(TiedGroups { task, metric: metric.to_owned(), groups: tied_groups(&pairs) });
            }
            self.pairs.append(&mut pairs);
        }
    }

    fn add_cautions(&mut self, entrants: &[Entrant]) {
        for entrant in entrants {
            let counts = &entrant.result.counts;
            let unscored = counts.failed();
            if unscored > 0 {
                let model = entrant.label.clone();
                self.warnings.push(CompareWarning::UnscoredNotCompared { model, unscored, total: counts.total }.into());
            }
        }
        let fewest_cases = self.pairs.iter().map(|pair| pair.cases).min();
        if let Some(cases) = fewest_cases
            && cases < FEW_CASES
        {
            self.warnings.push(CompareWarning::FewSharedCases { cases, enough: FEW_CASES }.into());
        }
    }
}

/// The positions of the entrants to compare: each with the baseline or, if none is named, with each other. A task
/// that the baseline does not have gets no pairs.
fn pairings(entrants: &[&Entrant], baseline: Option<&str>) -> Vec<(usize, usize)> {
    let count = entrants.len();
    let Some(name) = baseline else {
        return (0..count).flat_map(|one| (one + 1..count).map(move |other| (one, other))).collect();
    };
    let Some(baseline) = entrants.iter().position(|entrant| entrant.goes_by(name)) else { return Vec::new() };
    (0..count).filter(|&other| other != baseline).map(|other| (other, baseline)).collect()
}

fn compared_measures<'a>(entrant: &Entrant<'a>, options: &CompareOptions) -> Vec<Measure<'a>> {
    let mut measures = Measure::all_of(&entrant.run.plan.manifest, entrant.task());
    measures.retain(|measure| measure.is_a_merit() && (measure.is_main || !options.main_only));
    measures
}

fn protocol_mismatch(entrants: &[&Entrant]) -> Option<ProtocolMismatch> {
    let first = entrants[0];
    let other = entrants.iter().find(|entrant| entrant.result.protocol != first.result.protocol)?;
    let differences = first.protocol_differences(other).into_iter().map(|part| ProtocolDifference::Another { part });
    Some(ProtocolMismatch::Between {
        one: first.label.clone(),
        other: other.label.clone(),
        differences: Listed::all(differences),
    })
}

kinds! {
    enum ProtocolDifference {
        Another { part: ProtocolPart } => {
            en: "another {part}",
            zh: "{part}不同",
        }
    }
}

kinds! {
    enum ProtocolMismatch {
        Between { one: String, other: String, differences: Listed<ProtocolDifference> } => {
            en: "{one} and {other} were scored under different protocols ({differences})",
            zh: "{one} 和 {other} 是按不同的协议评分的（{differences}）",
        }
    }
}

kinds! {
    enum CompareRefusal {
        UnknownBaseline { name: String, suggestion: Suggestion } => {
            en: "--baseline {name} is in none of the runs; {suggestion}",
            zh: "--baseline {name} 不在任何一次评测中；{suggestion}",
        }
        DifferentProtocols { mismatch: ProtocolMismatch } => {
            en: "{mismatch}, so their scores cannot be compared; grade both the same way, or add --mix-protocols",
            zh: "{mismatch}，因此分数不可比较；请用相同的方式给两者评分，或添加 --mix-protocols",
        }
        DifferentData { id: String, one: String, other: String } => {
            en: "case {id} is not the same case for {one} and {other}, so the runs used different data or keys; \
                 compare runs of one data set",
            zh: "对 {one} 和 {other} 而言，病例 {id} 并不是同一个病例，可见这些评测用了不同的数据或标准答案；\
                 请比较同一数据集上的评测",
        }
    }
}

kinds! {
    enum CompareWarning {
        MixedProtocols { mismatch: ProtocolMismatch } => {
            en: "{mismatch}: a difference may be due to that, not to the models.",
            zh: "{mismatch}：差异可能来自协议，而不是模型本身。",
        }
        UnscoredNotCompared { model: String, unscored: usize, total: usize } => {
            en: "{model}: {unscored} of {total} items are unscored and so not compared; they may be its hardest.",
            zh: "{model}：{total} 个条目中有 {unscored} 个未评分，因此未参与比较；它们可能正是对它最难的条目。",
        }
        FewSharedCases { cases: usize, enough: usize } => {
            en: "Some pairs share only {cases} cases; below {enough} cases the intervals are rough.",
            zh: "有的模型对只有 {cases} 个共同的病例；少于 {enough} 个时区间较粗略。",
        }
    }
}
