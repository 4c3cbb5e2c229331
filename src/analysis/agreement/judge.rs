//! One judge against the humans on one dimension: per answer, within a case and per model.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Settings;
use super::alt_test::{self, AltTest};
use super::bias::{self, Bias};
use super::humans::HumanResult;
use super::study::{Match, Sheet, Study, cases_of};
use super::verdict::{self, Trust};
use crate::stats::bootstrap::{Bootstrap, Cases, SIGNED_UNIT};
use crate::stats::correlation::{Levels, Paired, correlations};
use crate::stats::reliability::KappaSums;
use crate::stats::significance::{ALPHA, paired_test};
use crate::stats::{Estimate, Scale, clustered, mean_interval, settle};

pub const NO_LEVELS: &str = "these scores do not come in a few levels";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct JudgeResult {
    pub judge: String,
    pub dimension: String,
    pub scale: Scale,
    /// Answers scored by both sides, and the cases that they belong to.
    pub n: usize,
    pub cases: usize,
    pub item: PerAnswer,
    pub within_case: WithinCase,
    pub system: PerModel,
    pub confusion: Option<Confusion>,
    pub alt_test: Option<AltTest>,
    pub bias: Bias,
    pub verdict: Trust,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Correlations {
    pub spearman: Estimate,
    pub pearson: Estimate,
    pub kendall: Estimate,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PerAnswer {
    #[serde(flatten)]
    pub correlations: Correlations,
    pub kappa_quadratic: Estimate,
    pub exact: Estimate,
    pub within_one: Estimate,
    pub mean_error: Estimate,
}

/// Means over the questions that several models answered.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct WithinCase {
    #[serde(flatten)]
    pub correlations: Correlations,
    pub questions: usize,
    /// Those on which both sides told the answers apart, and so have a correlation.
    pub questions_used: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PerModel {
    #[serde(flatten)]
    pub correlations: Correlations,
    pub models: Vec<ModelMeans>,
    pub pairs: ModelPairs,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ModelMeans {
    pub model: String,
    pub n: usize,
    pub judge: f64,
    pub human: f64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ModelPairs {
    pub total: usize,
    /// Put in the same order by both sides, or tied by both.
    pub agreeing: usize,
    /// Told apart by the humans beyond chance, and of those, the ones that the judge orders the same way.
    pub clear: usize,
    pub clear_agreeing: usize,
}

/// `counts[human][judge]`, pooled over raters.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Confusion {
    pub levels: Vec<f64>,
    pub counts: Vec<Vec<usize>>,
}

impl From<[Estimate; 3]> for Correlations {
    fn from([spearman, pearson, kendall]: [Estimate; 3]) -> Self {
        Self { spearman, pearson, kendall }
    }
}

/// `None` if the judge scored none of the answers that humans did.
pub fn against_humans(
    study: &Study,
    sheet: &Sheet,
    judge: usize,
    humans: &HumanResult,
    settings: Settings,
) -> Option<JudgeResult> {
    let matches = Some(study.matches(sheet, judge)).filter(|matches| !matches.is_empty())?;
    let (cases, bootstrap) = (cases_of(&matches), settings.bootstrap);
    let item = per_answer(&matches, &cases, sheet, bootstrap);
    let system = per_model(&matches, &cases, bootstrap);
    let evidence = verdict::Evidence {
        answers: matches.len(),
        cases: cases.count,
        scale: sheet.scale,
        item: &item,
        system: &system,
        humans,
    };
    Some(JudgeResult {
        judge: study.judges[judge].clone(),
        dimension: sheet.name.clone(),
        scale: sheet.scale,
        n: matches.len(),
        cases: cases.count,
        verdict: verdict::weigh(&evidence),
        within_case: within_case(&matches, bootstrap.seed),
        confusion: confusion(&matches, sheet),
        alt_test: (humans.raters >= 3).then(|| alt_test::run(&matches, study.raters.len(), settings.epsilon)),
        bias: bias::find(&matches, &cases, sheet.scale, bootstrap),
        item,
        system,
    })
}

/// The judge's score with each rater's, and the case.
fn pooled<'a>(matches: &'a [Match]) -> impl Iterator<Item = (usize, f64, f64)> + Clone + 'a {
    matches.iter().flat_map(|it| it.humans.iter().map(|&(_, human)| (it.answer.case, it.judge, human)))
}

fn per_answer(matches: &[Match], cases: &Cases, sheet: &Sheet, bootstrap: Bootstrap) -> PerAnswer {
    let paired = Paired::new(&matches.iter().map(|it| (it.judge, it.human)).collect::<Vec<_>>(), &cases.of_row);
    let mut sums = vec![KappaSums::default(); cases.count];
    for (it, &case) in matches.iter().zip(&cases.of_row) {
        it.humans.iter().for_each(|&(_, human)| sums[case].add(it.judge, human));
    }
    let [spearman, pearson, kendall, kappa_quadratic] = bootstrap.estimates(cases.count, SIGNED_UNIT, |weights| {
        let mut all = KappaSums::default();
        sums.iter().zip(weights).for_each(|(sums, &weight)| all.merge(*sums, weight));
        let [spearman, pearson, kendall] = paired.weighted(weights).all(3);
        [spearman, pearson, kendall, all.kappa()]
    });
    let within = |distance: f64| {
        let hits =
            pooled(matches).map(|(case, judge, human)| (case, f64::from(settle((judge - human).abs()) <= distance)));
        match sheet.step {
            Some(_) => mean_interval(clustered(hits), Scale::SHARE, bootstrap.seed),
            None => Estimate::undefined(NO_LEVELS),
        }
    };
    let errors = clustered(matches.iter().map(|it| (it.answer.case, it.judge - it.human)));
    PerAnswer {
        correlations: [spearman, pearson, kendall].into(),
        kappa_quadratic,
        exact: within(0.0),
        within_one: within(1.0),
        mean_error: mean_interval(errors, sheet.scale.of_differences(), bootstrap.seed),
    }
}

fn within_case(matches: &[Match], seed: u64) -> WithinCase {
    let questions = matches.chunk_by(|a, b| (a.answer.case, a.answer.key.turn) == (b.answer.case, b.answer.key.turn));
    let of_question = |answers: &[Match]| {
        (answers[0].answer.case, correlations(&answers.iter().map(|it| (it.judge, it.human)).collect::<Vec<_>>(), 2))
    };
    let questions: Vec<_> = questions.filter(|answers| answers.len() >= 2).map(of_question).collect();
    let questions_used = questions.iter().filter(|(_, figures)| figures[0].is_ok()).count();
    let mean = |kind: usize| match (questions.len(), questions_used) {
        (0, _) => Estimate::undefined("no question has rated answers from two models"),
        (_, 0) => Estimate::undefined("on every question, one side gave all answers the same score"),
        _ => mean_interval(
            clustered(questions.iter().filter_map(|(case, it)| Some((case, it[kind].ok()?)))),
            SIGNED_UNIT,
            seed,
        ),
    };
    WithinCase { correlations: [0, 1, 2].map(mean).into(), questions: questions.len(), questions_used }
}

pub fn by_model<'a, 'b>(matches: &'a [Match<'b>], cases: &Cases) -> BTreeMap<&'b str, Vec<(usize, &'a Match<'b>)>> {
    let mut models: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    matches
        .iter()
        .zip(&cases.of_row)
        .for_each(|(it, &case)| models.entry(it.answer.model()).or_default().push((case, it)));
    models
}

fn per_model(matches: &[Match], cases: &Cases, bootstrap: Bootstrap) -> PerModel {
    let models = by_model(matches, cases);
    let rows: Vec<Vec<(usize, f64, f64)>> =
        models.values().map(|rows| rows.iter().map(|(case, it)| (*case, it.judge, it.human)).collect()).collect();
    let means = |weights: &[f64]| -> Vec<(f64, f64)> {
        let of_model = |rows: &Vec<(usize, f64, f64)>| {
            let add = |[n, j, h]: [f64; 3], &(case, judge, human): &(usize, f64, f64)| {
                [n + weights[case], j + weights[case] * judge, h + weights[case] * human]
            };
            let [n, judge, human] = rows.iter().fold([0.0; 3], add);
            (n > 0.0).then(|| (settle(judge / n), settle(human / n)))
        };
        rows.iter().filter_map(of_model).collect()
    };
    let correlations = bootstrap.estimates(cases.count, SIGNED_UNIT, |weights| match rows.len() {
        ..3 => [Err("fewer than three models"); 3],
        _ => correlations(&means(weights), 3),
    });
    let means = means(&vec![1.0; cases.count]);

    let mut pairs = ModelPairs::default();
    let human_means: Vec<BTreeMap<usize, f64>> = rows.iter().map(|rows| case_means(rows)).collect();
    for (a, b) in (0..rows.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let agrees = means[a].0.total_cmp(&means[b].0) == means[a].1.total_cmp(&means[b].1);
        let differences = human_means[a].iter().filter_map(|(case, own)| Some((case, own - human_means[b].get(case)?)));
        let is_clear = paired_test(&clustered(differences)).is_some_and(|p| p < ALPHA);
        pairs.total += 1;
        pairs.agreeing += usize::from(agrees);
        pairs.clear += usize::from(is_clear);
        pairs.clear_agreeing += usize::from(is_clear && agrees);
    }
    let models = models.iter().zip(means).map(|((model, rows), (judge, human))| ModelMeans {
        model: (*model).to_owned(),
        n: rows.len(),
        judge,
        human,
    });
    PerModel { correlations: correlations.into(), models: models.collect(), pairs }
}

/// The humans' mean in each case.
fn case_means(rows: &[(usize, f64, f64)]) -> BTreeMap<usize, f64> {
    let mean = |rows: &[(usize, f64, f64)]| (rows[0].0, rows.iter().map(|row| row.2).sum::<f64>() / rows.len() as f64);
    rows.chunk_by(|a, b| a.0 == b.0).map(mean).collect()
}

fn confusion(matches: &[Match], sheet: &Sheet) -> Option<Confusion> {
    let scale = sheet.levels()?;
    let most_levels = 4 * scale.len();
    let levels = Levels::new(pooled(matches).flat_map(|(_, judge, human)| [human, judge]).chain(scale));
    if levels.values.len() > most_levels {
        return None;
    }
    let mut counts = vec![vec![0; levels.values.len()]; levels.values.len()];
    levels.of_row.chunks(2).take(pooled(matches).count()).for_each(|pair| counts[pair[0]][pair[1]] += 1);
    Some(Confusion { levels: levels.values, counts })
}
