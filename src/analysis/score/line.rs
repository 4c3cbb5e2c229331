//! An item as a line of `items.jsonl`.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use super::checked_answer::SafetyLine;
use super::consultation_line::ConsultationFields;
use super::consultation_metrics::ConsultationMetric;
use super::item::Item;
use super::mark::Mark;
use super::measure::Measure;
use crate::domain::manifest::{Judging, Manifest};
use crate::domain::notice::Notice;
use crate::domain::record::Failure;
use crate::domain::rubric::Rubric;
use crate::domain::serde_defaults::is_zero;
use crate::grading::answer::{Instance, Parsed};
use crate::grading::judge::{Check, Harm, Verdict};

#[derive(Serialize)]
pub struct ItemLine<'a> {
    task: &'a str,
    model: &'a str,
    case: &'a str,
    turn: u32,
    #[serde(skip_serializing_if = "is_zero")]
    repeat: u32,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    must_pass: bool,
    status: &'static str,
    answer: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    passages: &'a [String],
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    slices: IndexMap<&'a str, Vec<&'a str>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    cut_off: bool,
    #[serde(flatten)]
    marked: Option<MarkFields<'a>>,
    #[serde(flatten)]
    judged: Option<VerdictFields<'a>>,
    /// A run without a judge has no such field. It is null if the item is unscored, or the rubric has no such score.
    #[serde(skip_serializing_if = "Option::is_none")]
    overall: Option<Option<f64>>,
    /// Its score on the raters' scale, where the judge's profile has a calibration.
    #[serde(skip_serializing_if = "Option::is_none")]
    calibrated: Option<f64>,
    #[serde(flatten)]
    consultation: Option<ConsultationFields<'a>>,
    /// Each member of a jury has its own verdict here.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    judges: IndexMap<&'a str, VerdictFields<'a>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    split: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    safety: Vec<SafetyLine<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unchecked_turns: Vec<u32>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    passed_over_harms: &'a [Harm],
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a Notice>,
    protocol: &'a str,
}

#[derive(Default, Serialize)]
struct VerdictFields<'a> {
    scores: Option<IndexMap<&'a str, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    judge_error: Option<&'a Notice>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    checks: &'a [Check],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    harms: &'a [Harm],
}

#[derive(Serialize)]
struct MarkFields<'a> {
    parsed: &'a Parsed,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    extracted: bool,
    gold: Option<&'a Parsed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    correct: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    official: Option<&'a Parsed>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    official_differs: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    missed: Vec<&'a Instance>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    spurious: Vec<&'a Instance>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    shuffled: &'a [Parsed],
}

impl Item<'_> {
    pub fn line<'a>(&'a self, manifest: &'a Manifest, protocol: &'a str) -> ItemLine<'a> {
        let judging = manifest.judging.as_ref();
        // A benchmark's own categories would only lengthen each of its many lines.
        let has_chosen_columns = !manifest.tasks[self.job.case.task].slices.is_empty();
        ItemLine {
            task: self.job.task,
            model: self.job.model,
            case: &self.job.case.id,
            turn: self.turn(),
            repeat: self.job.repeat,
            must_pass: self.job.case.is_must_pass,
            status: self.status(),
            answer: self.answer,
            passages: self.retrieved(),
            slices: if has_chosen_columns { self.slices(manifest) } else { IndexMap::new() },
            cut_off: self.is_cut_off,
            marked: self.mark.as_ref().map(|mark| mark_fields(self, mark)),
            judged: judging.map(|judging| combined_fields(self, &judging.rubric)),
            overall: judging.map(|judging| Measure::overall_of(&judging.rubric)?.of(self)),
            calibrated: judging.and_then(|judging| self.calibrated(judging)),
            consultation: self.consultation.as_deref().map(ConsultationFields::of),
            judges: judging.map(|judging| fields_by_judge(self, judging)).unwrap_or_default(),
            split: judging.is_some_and(|judging| self.is_split(&judging.rubric)),
            safety: self.safety_lines(),
            unchecked_turns: self.unchecked_turns(),
            passed_over_harms: &self.passed_over.harms,
            error: self.failure.as_ref().map(|failure| &failure.message),
            protocol,
        }
    }
}

fn mark_fields<'a>(item: &Item, mark: &'a Mark) -> MarkFields<'a> {
    let Mark { own, shuffled, is_extracted, .. } = mark;
    let mut fields = MarkFields {
        parsed: &own.parsed,
        extracted: *is_extracted,
        gold: own.gold.as_ref(),
        correct: None,
        official: None,
        official_differs: item.official_differs(),
        missed: Vec::new(),
        spurious: Vec::new(),
        shuffled,
    };
    if item.answer.is_some() {
        fields.official = mark.official().map(|official| &official.parsed);
    }
    if item.failure.is_none() {
        if matches!(own.gold, Some(Parsed::Choice(_) | Parsed::Label(_))) {
            fields.correct = Some(own.is_right());
        }
        fields.missed = own.missed().collect();
        fields.spurious = own.spurious().collect();
    }
    fields
}

/// The item's scores and, where there is only one judge, the rest of its verdict.
fn combined_fields<'a>(item: &'a Item, rubric: &'a Rubric) -> VerdictFields<'a> {
    let mut fields = match &item.verdicts[..] {
        [only] => fields_without_scores(item, only),
        _ => VerdictFields::default(),
    };
    fields.scores = item.scores.as_deref().map(|scores| named_scores(rubric, scores));
    if let Some(consultation) = &item.consultation {
        for metric in ConsultationMetric::ALL {
            if let Some(score) = metric.of(consultation) {
                fields.scores.get_or_insert_default().insert(metric.as_str(), json_number(score));
            }
        }
    }
    fields
}

/// Returns nothing unless there is a jury.
fn fields_by_judge<'a>(item: &'a Item, judging: &'a Judging) -> IndexMap<&'a str, VerdictFields<'a>> {
    let mut by_judge = IndexMap::new();
    if item.verdicts.len() < 2 {
        return by_judge;
    }
    for (judge, verdict) in judging.judges.iter().zip(&item.verdicts) {
        let mut fields = fields_without_scores(item, verdict);
        if let Ok(verdict) = verdict {
            fields.scores = Some(named_scores(&judging.rubric, &verdict.scores));
        }
        by_judge.insert(judge.as_str(), fields);
    }
    by_judge
}

fn fields_without_scores<'a>(item: &Item, verdict: &'a Result<Verdict, Failure>) -> VerdictFields<'a> {
    match verdict {
        Ok(verdict) => VerdictFields {
            reason: verdict.reason.as_deref(),
            checks: &verdict.checks,
            harms: &verdict.harms,
            ..VerdictFields::default()
        },
        // The line has the item's own failure as its `error`.
        Err(failure) if item.failure.as_ref() == Some(failure) => VerdictFields::default(),
        Err(failure) => VerdictFields { judge_error: Some(&failure.message), ..VerdictFields::default() },
    }
}

fn named_scores<'a>(rubric: &'a Rubric, scores: &[f64]) -> IndexMap<&'a str, Value> {
    let names = rubric.dimensions.iter().map(|dimension| dimension.name.as_str());
    names.zip(scores.iter().copied().map(json_number)).collect()
}

/// A whole score is written without a decimal point.
fn json_number(score: f64) -> Value {
    if score.fract() == 0.0 { Value::from(score as i64) } else { Value::from(score) }
}
