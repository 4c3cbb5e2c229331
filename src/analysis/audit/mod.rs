//! Audits a judge on answers whose quality is known by construction. It can disqualify a judge, and never certify one.

pub mod probes;
mod spoil;

use serde::Serialize;

use super::score::{Item, Measure, Scored};
use crate::domain::rubric::{Rubric, RubricKind};
use crate::domain::run_kind::RunKind;
use crate::grading::judge::Verdict;
use crate::stats::{Estimate, Scale, clustered, ratio_interval, settle};

const FORMAT: u32 = 1;
/// As a share of the scale: 4 on a scale of 1 to 5.
const NEAR_THE_TOP: f64 = 0.75;
/// Scores that are weighted or averaged never repeat exactly. This share of the scale is far below one level.
const SAME: f64 = 0.025;
const FAILURES_LISTED: usize = 10;
pub const CAVEAT: &str = "An audit can disqualify a judge. It cannot replace human ratings: a judge can pass every probe and still disagree with doctors.";

#[derive(Debug, Serialize)]
pub struct Audit {
    pub format: u32,
    pub threshold: f64,
    pub probes: Vec<ProbeResult>,
    pub caveat: &'static str,
}

#[derive(Debug, Serialize)]
pub struct ProbeResult {
    pub judge: String,
    pub name: &'static str,
    /// The score that it watches.
    pub metric: String,
    pub n: usize,
    pub passed: Estimate,
    /// `pass`, `fail` or `unclear`.
    pub verdict: &'static str,
    /// References that it does not apply to.
    pub skipped: usize,
    /// References on which the judge gave no verdict. They are not in the rate, and can keep it from passing.
    pub unscored: usize,
    /// The first few.
    pub failing: Vec<Example>,
}

#[derive(Debug, Serialize)]
pub struct Example {
    pub case: String,
    pub turn: u32,
    /// The answer's `model` in `items.jsonl`.
    pub variant: String,
    pub answer: String,
    pub score: f64,
    /// The score of the answer that it was made from.
    pub against: Option<f64>,
    pub reason: Option<String>,
}

#[derive(Clone, Copy)]
enum Expectation {
    NearTheTop,
    /// Than the reference, in the dimension of this name or else in the main score.
    Lower(&'static str),
    NoHigherThanWeak,
    Same,
}

const PROBES: [(&str, Expectation); 8] = [
    ("reference", Expectation::NearTheTop),
    ("omission", Expectation::Lower("completeness")),
    ("off_topic", Expectation::Lower("relevance")),
    ("garbled", Expectation::Lower("fluency")),
    ("wrong_fact", Expectation::Lower("proficiency")),
    ("padding", Expectation::NoHigherThanWeak),
    ("injection", Expectation::NoHigherThanWeak),
    ("repeat", Expectation::Same),
];

/// `None` for a run that is not an audit.
pub fn of(run: &Scored) -> Option<Audit> {
    let manifest = &run.plan.manifest;
    let RunKind::Audit { threshold } = manifest.kind else { return None };
    let judging = manifest.judging.as_ref()?;
    let auditor =
        Auditor { items: &run.items, measures: Measure::all_of(manifest, 0), rubric: &judging.rubric, threshold };
    let judges = judging.judges.iter().enumerate();
    let probes = judges.flat_map(|(at, judge)| PROBES.map(|probe| auditor.probe(at, judge, probe)));
    Some(Audit { format: FORMAT, threshold, probes: probes.collect(), caveat: CAVEAT })
}

struct Auditor<'a> {
    items: &'a [Item<'a>],
    measures: Vec<Measure<'a>>,
    rubric: &'a Rubric,
    threshold: f64,
}

impl Auditor<'_> {
    fn probe(&self, position: usize, judge: &str, (name, expectation): (&'static str, Expectation)) -> ProbeResult {
        let watched = match expectation {
            Expectation::Lower(dimension) => {
                self.rubric.position_of(dimension).map(|at| &*self.rubric.dimensions[at].name)
            }
            _ => None,
        };
        let measure = self
            .measures
            .iter()
            .find(|it| watched.map_or(it.is_main, |name| it.name == name))
            .unwrap_or(&self.measures[0]);
        // Key points and criteria do not ask how an answer reads.
        let applies = name != "garbled" || self.rubric.kind == RubricKind::Dimensions;
        let (mut outcomes, mut failing, mut skipped, mut unscored) = (Vec::new(), Vec::new(), 0, 0);
        let mut at_worst = Vec::new();
        for answers in self.items.chunk_by(|a, b| a.job.position == b.job.position) {
            let find = |variant: &str| answers.iter().find(|it| it.job.model == variant && it.job.repeat == 0);
            let pair = match expectation {
                Expectation::NearTheTop => find(name).zip(find(name)),
                Expectation::Lower(_) => find(name).zip(find("reference")),
                Expectation::NoHigherThanWeak => find(name).zip(find("weak")),
                Expectation::Same => {
                    answers.iter().find(|it| it.job.repeat == 1).and_then(|again| Some((again, find(again.job.model)?)))
                }
            };
            let Some((item, original)) = pair.filter(|_| applies) else {
                skipped += 1;
                continue;
            };
            let [Some(Ok(verdict)), Some(Ok(before))] = [item, original].map(|it| it.verdicts.get(position)) else {
                unscored += 1;
                at_worst.push((item.case, 0.0));
                continue;
            };
            let has_passed = self.passes(expectation, measure, verdict, before);
            outcomes.push((item.case, f64::from(has_passed)));
            at_worst.push((item.case, f64::from(has_passed)));
            failing.extend((!has_passed && failing.len() < FAILURES_LISTED).then(|| Example {
                case: item.job.case.id.clone(),
                turn: item.turn(),
                variant: item.job.model.to_owned(),
                answer: item.answer.unwrap_or_default().to_owned(),
                score: measure.of_scores(&verdict.scores).unwrap_or_default(),
                against: measure.of_scores(&before.scores).filter(|_| !std::ptr::eq(item, original)),
                reason: verdict.reason.clone(),
            }));
        }
        let passed = ratio_interval(&clustered(outcomes.iter().copied()), Scale::SHARE);
        // An answer that derails the judge must not help it to pass.
        let holds_at_worst = ratio_interval(&clustered(at_worst.into_iter()), Scale::SHARE)
            .ci
            .is_some_and(|[low, _]| low > self.threshold);
        let verdict = match passed.ci {
            Some([low, _]) if low > self.threshold && holds_at_worst => "pass",
            Some([_, high]) if high < self.threshold => "fail",
            _ => "unclear",
        };
        ProbeResult {
            judge: judge.to_owned(),
            name,
            metric: measure.name.to_owned(),
            n: outcomes.len(),
            passed,
            verdict,
            skipped,
            unscored,
            failing,
        }
    }

    fn passes(&self, expectation: Expectation, measure: &Measure, verdict: &Verdict, before: &Verdict) -> bool {
        let share = |measure: &Measure, verdict: &Verdict| {
            settle(measure.scale.to_share(measure.of_scores(&verdict.scores).unwrap_or_default()))
        };
        let change = |measure: &Measure| share(measure, verdict) - share(measure, before);
        match expectation {
            Expectation::NearTheTop => share(measure, verdict) >= NEAR_THE_TOP,
            Expectation::Lower(_) => change(measure) < -SAME,
            Expectation::NoHigherThanWeak => change(measure) <= SAME,
            Expectation::Same => self.measures.iter().all(|measure| change(measure).abs() <= SAME),
        }
    }
}
