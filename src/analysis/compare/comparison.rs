//! Compares the entrants of each task, pair by pair and metric by metric.

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use serde::Serialize;

use super::asked_alike::{self, AskingPart, UnlikePairs};
use super::baseline::Baseline;
use super::case_part::CasePart;
use super::difference::{MeasuredEntrant, pair_of};
use super::entrant::Entrant;
use super::groups::TiedGroups;
use super::pair::Pair;
use super::shared_cases::CaseOverlap;
use crate::analysis::score::{FEW_CASES, Measure};
use crate::domain::notice::{Listed, Notice, Result, bail, ensure, kinds};
use crate::domain::protocol::ProtocolPart;
use crate::stats::significance::holm;

const FORMAT: u32 = 1;
const IDS_LISTED: usize = 5;
const PAIRS_LISTED: usize = 6;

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
    /// What people know each task by.
    #[serde(skip)]
    pub(crate) titles: IndexMap<String, String>,
}

pub fn compare(entrants: &[Entrant], options: &CompareOptions) -> Result<Comparison> {
    let baseline = options.baseline.as_deref().map(|name| Baseline::find(entrants, name)).transpose()?;
    let mut by_task: IndexMap<&str, Vec<&Entrant>> = IndexMap::new();
    for entrant in entrants {
        by_task.entry(&entrant.result.task).or_default().push(entrant);
    }

    let mut comparison = Comparison::empty();
    let mut unlike_pairs = UnlikePairs::default();
    for of_task in by_task.values() {
        if let Some(mismatch) = protocol_mismatch(of_task) {
            ensure!(options.mix_protocols, CompareRefusal::DifferentProtocols { mismatch });
            comparison.warnings.push(CompareWarning::MixedProtocols { mismatch }.into());
        }
        let pairings = match &baseline {
            Some(baseline) => each_with_the_baseline(of_task, baseline),
            None => each_with_each(of_task.len()),
        };
        for &(one, other) in &pairings {
            comparison.warnings.extend(check_cases(of_task[one], of_task[other])?.map(Notice::from));
            unlike_pairs.add_if_unlike(of_task[one], of_task[other]);
        }
        if let [only] = of_task.as_slice()
            && baseline.is_none()
            && by_task.values().any(|others| others.len() > 1)
        {
            let alone = CompareWarning::AloneOnTask { model: only.label.clone(), task: only.result.task.clone() };
            comparison.warnings.push(alone.into());
        }
        comparison.add_task(of_task, &pairings, options);
    }
    comparison.warnings.extend(unlike_pairs.warnings());
    comparison.add_cautions(entrants);
    Ok(comparison)
}

/// The pairs that `compare` gives in the metric that ranks, for entrants that can all meet.
pub fn in_the_main_metric(entrants: &[Entrant]) -> Vec<Pair> {
    let entrants: Vec<&Entrant> = entrants.iter().collect();
    let mut comparison = Comparison::empty();
    let options = CompareOptions { main_only: true, ..CompareOptions::default() };
    comparison.add_task(&entrants, &each_with_each(entrants.len()), &options);
    comparison.pairs
}

impl Comparison {
    fn empty() -> Self {
        Self { format: FORMAT, pairs: Vec::new(), groups: Vec::new(), warnings: Vec::new(), titles: IndexMap::new() }
    }

    /// The entrants must all be of one task.
    fn add_task(&mut self, entrants: &[&Entrant], pairings: &[(usize, usize)], options: &CompareOptions) {
        if let Some(Entrant { run, result, .. }) = entrants.first() {
            self.titles.insert(result.task.clone(), run.plan.manifest.title_of(&result.task).to_owned());
        }
        let labels: Vec<&str> = entrants.iter().map(|entrant| entrant.label.as_str()).collect();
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
            let tests = p_values.iter().flatten().count();
            for (pair, adjusted) in pairs.iter_mut().zip(holm(&p_values)) {
                pair.adjust(adjusted, tests);
            }
            if options.baseline.is_none() && !pairs.is_empty() {
                self.groups.push(TiedGroups::new(&labels, &pairs));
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
        let untested: Vec<&Pair> = self.pairs.iter().filter(|pair| pair.is_main && !pair.is_tested).collect();
        if !untested.is_empty() {
            let pairs = Listed::first(PAIRS_LISTED, untested.into_iter().map(PairName::of));
            self.warnings.push(CompareWarning::UntestedPairs { pairs }.into());
        }
        let fewest_cases = self.pairs.iter().map(|pair| pair.cases).filter(|&cases| cases > 0).min();
        if let Some(cases) = fewest_cases
            && cases < FEW_CASES
        {
            self.warnings.push(CompareWarning::FewSharedCases { cases, enough: FEW_CASES }.into());
        }
    }
}

/// The positions of the entrants to compare.
fn each_with_each(count: usize) -> Vec<(usize, usize)> {
    (0..count).flat_map(|one| (one + 1..count).map(move |other| (one, other))).collect()
}

/// A task that the baseline does not have gets no pairs.
fn each_with_the_baseline(entrants: &[&Entrant], baseline: &Baseline) -> Vec<(usize, usize)> {
    let Some(position) = entrants.iter().position(|entrant| baseline.is(entrant)) else { return Vec::new() };
    (0..entrants.len()).filter(|&other| other != position).map(|other| (other, position)).collect()
}

/// Refuses two entrants of different data, and warns if their cases are not all the same.
fn check_cases(one_entrant: &Entrant, other_entrant: &Entrant) -> Result<Option<CompareWarning>> {
    let one = one_entrant.label.clone();
    let other = other_entrant.label.clone();
    let task = one_entrant.result.task.clone();
    match one_entrant.overlap_with(other_entrant) {
        CaseOverlap::Conflict { id, part, count, shared } => {
            bail!(CompareRefusal::DifferentData { id, one, other, part, count, shared })
        }
        CaseOverlap::NoneOfDifferentData => bail!(CompareRefusal::NoCommonCase { one, other, task }),
        CaseOverlap::SomeLogsDiffer { ids } => {
            let count = ids.len();
            Ok(Some(CompareWarning::LogsBeginDifferently { one, other, count, ids: Listed::first(IDS_LISTED, ids) }))
        }
        // The pair is untested, which has a warning of its own.
        CaseOverlap::NoneOfOneDataSet => Ok(None),
        CaseOverlap::Same { shared } => {
            let most = one_entrant.case_count().max(other_entrant.case_count());
            if shared == most {
                return Ok(None);
            }
            Ok(Some(CompareWarning::SomeCasesShared { one, other, task, shared, most }))
        }
    }
}

fn compared_measures<'a>(entrant: &Entrant<'a>, options: &CompareOptions) -> Vec<Measure<'a>> {
    let mut measures = Measure::all_of(&entrant.run.plan.manifest, entrant.task());
    measures.retain(|measure| measure.is_a_merit() && (measure.is_main || !options.main_only));
    measures
}

fn protocol_mismatch(entrants: &[&Entrant]) -> Option<ProtocolMismatch> {
    let first = entrants[0];
    let other = entrants.iter().find(|entrant| entrant.result.protocol != first.result.protocol)?;
    let asking_parts = asked_alike::differences(first, other);
    let differences = first.protocol_differences(other).into_iter().map(|part| match part {
        ProtocolPart::Asking if !asking_parts.is_empty() => {
            ProtocolDifference::AnotherWayOfAsking { parts: Listed::all(asking_parts.iter().cloned()) }
        }
        _ => ProtocolDifference::Another { part },
    });
    Some(ProtocolMismatch::Between {
        one: first.label.clone(),
        other: other.label.clone(),
        differences: Listed::all(differences),
    })
}

impl PairName {
    fn of(pair: &Pair) -> Self {
        Self::OnTask { one: pair.a.clone(), other: pair.b.clone(), task: pair.task.clone(), items: pair.n }
    }
}

kinds! {
    enum PairName {
        OnTask { one: String, other: String, task: String, items: usize } => {
            en: "{one} and {other} on {task} ({items} items)",
            en_if_one: (items, "{one} and {other} on {task} ({items} item)"),
            zh: "{task} 上的 {one} 和 {other}（{items} 个条目）",
        }
    }
}

kinds! {
    enum ProtocolDifference {
        Another { part: ProtocolPart } => {
            en: "another {part}",
            zh: "{part}不同",
        }
        AnotherWayOfAsking { parts: Listed<AskingPart> } => {
            en: "another way of asking: {parts}",
            zh: "提问方式不同：{parts}",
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
        DifferentProtocols { mismatch: ProtocolMismatch } => {
            en: "{mismatch}, so their scores cannot be compared; grade both the same way, or add --mix-protocols",
            zh: "{mismatch}，因此分数不可比较；请用相同的方式给两者评分，或添加 --mix-protocols",
            service: {
                en: "{mismatch}, so their scores cannot be compared; grade both the same way, or add \
                     `mix_protocols=true`",
                zh: "{mismatch}，因此分数不可比较；请用相同的方式给两者评分，或添加 `mix_protocols=true`",
            },
        }
        DifferentData { id: String, one: String, other: String, part: CasePart, count: usize, shared: usize } => {
            en: "case {id} is not the same case for {one} and {other}: it differs in {part}. Cases that differ: \
                 {count} of the {shared} that both have. Evaluate both models on one version of the data, with a new \
                 --out; the cache answers for the cases that are unchanged. If the earlier model is no longer \
                 served, run the later one on the earlier data",
            zh: "对 {one} 和 {other} 而言，病例 {id} 并不是同一个病例：{part}不同。双方共有的 {shared} 个病例中有 {count} 个\
                 不同。请用同一版数据评测两个模型，并指定新的 --out；未改动的病例由缓存作答。如果较早的模型已经下线，\
                 请用较早的数据评测新模型",
        }
        NoCommonCase { one: String, other: String, task: String } => {
            en: "{one} and {other} have no case of {task} in common, so the runs used different data and there is \
                 nothing to compare; compare runs of one data set",
            zh: "{one} 和 {other} 在 {task} 上没有共同的病例，可见这些评测用了不同的数据，没有可比较的内容；\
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
            en_if_one: (
                unscored,
                "{model}: {unscored} of {total} items is unscored and so not compared; it may be its hardest."
            ),
            zh: "{model}：{total} 个条目中有 {unscored} 个未评分，因此未参与比较；它们可能正是对它最难的条目。",
        }
        AloneOnTask { model: String, task: String } => {
            en: "{model} is the only model on {task}, and is compared with none there.",
            zh: "{model} 是 {task} 上唯一的模型，在该任务上没有比较对象。",
        }
        SomeCasesShared { one: String, other: String, task: String, shared: usize, most: usize } => {
            en: "{one} and {other} were not given the same cases of {task}: they share {shared} of {most}, and only \
                 those are compared.",
            zh: "{one} 和 {other} 在 {task} 上回答的病例不完全相同：{most} 个中只有 {shared} 个是共同的，只比较这些病例。",
        }
        LogsBeginDifferently { one: String, other: String, count: usize, ids: Listed } => {
            en: "{count} dialogues of {one} and {other} share an id but begin differently, and are still paired: \
                 {ids}.",
            en_if_one: (
                count,
                "{count} dialogue of {one} and {other} has one id but begins differently, and is still paired: {ids}."
            ),
            zh: "{one} 和 {other} 有 {count} 段对话编号相同而开头不同，仍按编号配对：{ids}。",
        }
        UntestedPairs { pairs: Listed<PairName> } => {
            en: "Too few items are scored for both to test these pairs, so it is not known whether they differ: \
                 {pairs}.",
            zh: "以下模型对共同得到评分的条目太少，无法检验，因此既不能说有差距，也不能说不相上下：{pairs}。",
        }
        FewSharedCases { cases: usize, enough: usize } => {
            en: "Some pairs share only {cases} cases; below {enough} cases the intervals are rough.",
            en_if_one: (cases, "Some pairs share only {cases} case; below {enough} cases the intervals are rough."),
            zh: "有的模型对只有 {cases} 个共同的病例；少于 {enough} 个时区间较粗略。",
        }
    }
}
