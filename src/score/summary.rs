//! The summary: each model's metrics with their intervals, counts and slices.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::Item;
use super::ranking::{self, Ranking};
use super::usage::{self, Calls, Spending};
use crate::manifest::{History, LEXICAL, Manifest, Plan};
use crate::record::{Reason, Records};
use crate::rubric::{OVERALL, Rubric, Scale};
use crate::stats::{Cluster, Estimate, mean_interval};

const FORMAT: u32 = 1;

/// Below this, an interval is itself too uncertain to lean on.
pub const FEW_CASES: usize = 30;

#[derive(Debug, Serialize)]
pub struct Summary {
    pub format: u32,
    pub results: Vec<ModelResult>,
    pub calls: Calls,
    /// Why the run ended early, if it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped: Option<String>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct ModelResult {
    pub task: String,
    pub model: String,
    pub protocol: String,
    pub history: History,
    pub rubric: Option<String>,
    pub judges: Vec<String>,
    pub counts: Counts,
    pub metrics: IndexMap<String, Metric>,
    /// Field, then value, then metric.
    pub slices: IndexMap<String, IndexMap<String, IndexMap<String, Metric>>>,
    pub ranking: Option<Ranking>,
    pub usage: Spending,
}

#[derive(Debug, Serialize)]
pub struct Counts {
    pub total: usize,
    pub scored: usize,
    pub unscored: BTreeMap<Reason, usize>,
    /// Cases with a scored item: the sample size of the intervals.
    pub cases: usize,
    pub cut_off: usize,
}

#[derive(Debug, Clone, Serialize)]
pub struct Metric {
    #[serde(flatten)]
    pub estimate: Estimate,
    pub scored: usize,
    pub total: usize,
    /// The mean with every unscored item at the lowest score; present when there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_lowest: Option<f64>,
}

/// One number that can be taken from each scored item.
pub struct Measure<'a> {
    pub name: &'a str,
    pub scale: Scale,
    rubric: &'a Rubric,
    /// `None` for the weighted mean of all.
    dimension: Option<usize>,
}

impl<'a> Measure<'a> {
    /// A rubric's dimensions, and last the one that ranks.
    pub fn all_of(manifest: &'a Manifest) -> Vec<Self> {
        let Some(rubric) = manifest.judging.as_ref().map(|judging| &judging.rubric) else { return Vec::new() };
        let dimensions = rubric.dimensions.iter().enumerate().filter(|(_, dimension)| dimension.name != OVERALL);
        let dimensions =
            dimensions.map(|(at, it)| Self { name: &it.name, scale: it.scale(), rubric, dimension: Some(at) });
        dimensions.chain([Self { name: OVERALL, scale: rubric.overall_scale(), rubric, dimension: None }]).collect()
    }

    pub fn of(&self, item: &Item) -> Option<f64> {
        item.scores().map(|scores| self.dimension.map_or_else(|| self.rubric.overall(scores), |at| scores[at]))
    }

    pub fn metric(&self, items: &[&Item], seed: u64) -> Metric {
        let mut cases: FxHashMap<&str, Cluster> = FxHashMap::default();
        let mut all = Cluster::default();
        for (item, score) in items.iter().filter_map(|item| Some((item, self.of(item)?))) {
            cases.entry(&item.job.case.id).or_default().add(score);
            all.add(score);
        }
        let (scored, total) = (all.count as usize, items.len());
        Metric {
            estimate: mean_interval(cases.into_values().collect(), self.scale, seed),
            at_lowest: (scored < total).then(|| (all.sum + (total - scored) as f64 * self.scale.min) / total as f64),
            scored,
            total,
        }
    }
}

pub fn summary(plan: &Plan, records: &Records, items: &[Item]) -> Summary {
    let manifest = &plan.manifest;
    let measures = Measure::all_of(manifest);
    let mut results = Vec::new();
    for (position, task) in manifest.tasks.iter().enumerate() {
        let mut by_model: Vec<Vec<&Item>> = vec![Vec::new(); manifest.candidates.len()];
        items
            .iter()
            .filter(|item| item.job.case.task == position)
            .for_each(|item| by_model[item.job.candidate].push(item));
        let mut rankings =
            measures.last().map(|main| ranking::rank(&by_model, main, manifest.seed)).unwrap_or_default().into_iter();
        for (model, items) in manifest.candidates.iter().zip(&by_model) {
            let ranking = rankings.next().flatten();
            if items.is_empty() {
                continue;
            }
            let metrics = |items: &[&Item]| {
                measures.iter().map(|it| (it.name.to_owned(), it.metric(items, manifest.seed))).collect()
            };
            let mut by_turn: BTreeMap<u32, Vec<&Item>> = BTreeMap::new();
            items.iter().for_each(|item| by_turn.entry(item.turn()).or_default().push(item));
            let by_turn = by_turn.iter().map(|(turn, items)| (turn.to_string(), metrics(items)));
            results.push(ModelResult {
                task: task.task.name.clone(),
                model: model.clone(),
                protocol: manifest.protocol(),
                history: manifest.history,
                rubric: manifest.judging.as_ref().map(|judging| judging.rubric.name.clone()),
                judges: manifest.judging.as_ref().map(|judging| judging.judges.clone()).unwrap_or_default(),
                counts: counts(items),
                metrics: metrics(items),
                slices: IndexMap::from([("turn".to_owned(), by_turn.collect())]),
                ranking,
                usage: usage::spending(manifest, records, &task.task.name, model),
            });
        }
    }
    let warnings = warnings(manifest, records, &results);
    Summary { format: FORMAT, results, calls: usage::calls(manifest, records), stopped: None, warnings }
}

impl Summary {
    /// One task's results, best first. Within a range of ranks, the mean that failing cannot lift decides.
    pub fn in_rank_order(&self, task: &str) -> Vec<&ModelResult> {
        let place = |result: &ModelResult| result.ranking.as_ref().map_or((usize::MAX, 0.0), |it| (it.rank, -it.floor));
        let mut results: Vec<&ModelResult> = self.results.iter().filter(|result| result.task == task).collect();
        results.sort_by(|a, b| place(a).0.cmp(&place(b).0).then(place(a).1.total_cmp(&place(b).1)));
        results
    }

    /// The largest share of any one model's items that is unscored. One model's failures must not hide in the total.
    pub fn worst_unscored(&self) -> Option<(&ModelResult, f64)> {
        let share = |counts: &Counts| (counts.total - counts.scored) as f64 / counts.total as f64;
        self.results.iter().map(|result| (result, share(&result.counts))).max_by(|a, b| a.1.total_cmp(&b.1))
    }
}

fn counts(items: &[&Item]) -> Counts {
    let mut unscored = BTreeMap::new();
    items
        .iter()
        .filter_map(|item| item.failure())
        .for_each(|failure| *unscored.entry(failure.reason).or_default() += 1);
    let scored = || items.iter().filter(|item| item.failure().is_none());
    Counts {
        total: items.len(),
        scored: scored().count(),
        unscored,
        cases: scored().map(|item| item.job.case.id.as_str()).collect::<FxHashSet<_>>().len(),
        cut_off: items.iter().filter(|item| item.is_cut_off).count(),
    }
}

fn warnings(manifest: &Manifest, records: &Records, results: &[ModelResult]) -> Vec<String> {
    let mut warnings = Vec::new();
    if manifest.example {
        warnings
            .push("The cases and answers are model-written examples, not the results of any real model.".to_owned());
    }
    let judges = manifest.judging.as_ref().map_or(&[][..], |judging| &judging.judges);
    if judges.iter().any(|judge| judge == LEXICAL) {
        warnings.push(
            "The lexical judge is a weak baseline: it counts shared words and understands no medicine.".to_owned(),
        );
    }
    let upstream = |name: &String| manifest.models.get(name).map_or(name, |model| &model.sampling.model).clone();
    for model in
        manifest.candidates.iter().filter(|model| judges.iter().any(|judge| upstream(judge) == upstream(model)))
    {
        warnings.push(format!("{model} is judged by itself, and models tend to favour their own answers."));
    }
    if let Some(fewest) =
        results.iter().map(|result| result.counts.cases).filter(|cases| (1..FEW_CASES).contains(cases)).min()
    {
        warnings.push(format!("As few as {fewest} cases are scored; below {FEW_CASES} cases the intervals are rough."));
    }
    if results.iter().any(|it| it.ranking.as_ref().is_none_or(|rank| rank.common.scored < it.counts.total))
        && results.iter().all(|it| it.counts.scored == it.counts.total)
    {
        warnings.push("The models were not given the same cases, so their means are not comparable.".to_owned());
    }
    for ModelResult { model, counts, ranking, .. } in results {
        if counts.cut_off > 0 {
            warnings.push(format!(
                "{model}: {} answers hit the token limit and were graded as they stand.",
                counts.cut_off
            ));
        }
        if let Some(ranking) = ranking.as_ref().filter(|ranking| ranking.best_rank != ranking.rank) {
            let Ranking { best_rank, rank, .. } = ranking;
            warnings
                .push(format!("{model} ranks from {best_rank} to {rank}, depending on the items that are unscored."));
        }
    }
    for (model, calls) in usage::shortened_prompts(records) {
        warnings.push(format!(
            "{model} reported far fewer prompt tokens than were sent in {calls} calls. Its server may be cutting long \
             prompts; check its context size."
        ));
    }
    warnings
}
