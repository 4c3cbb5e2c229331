//! An item: one turn of one job, with its scores or its mark, or the reason that it has neither.

use indexmap::IndexMap;
use thin_vec::ThinVec;

use super::added_check::AddedCheck;
use super::consultation::ConsultationResult;
use super::mark::Mark;
use super::marking::Marking;
use super::passed_over::PassedOver;
use crate::domain::criteria::Criterion;
use crate::domain::manifest::Manifest;
use crate::domain::plan::Job;
use crate::domain::record::{Failure, Reason};
use crate::domain::rubric::Rubric;
use crate::grading::answer::Parsed;
use crate::grading::judge::{Harm, Verdict};
use crate::text::thinking::Cut;

pub struct Item<'a> {
    pub job: Job<'a>,
    /// A number that the items of one case share.
    pub case: usize,
    /// Its position among the case's graded turns.
    pub index: usize,
    pub answer: Option<&'a str>,
    /// What was retrieved for the answer.
    pub passages: &'a [String],
    /// What was taken out of the reply to leave the answer.
    pub cut: Cut,
    /// The answer ran into the token limit, and was graded as it stands.
    pub is_cut_off: bool,
    /// The first release made its answer or its verdict, and showed thinking that is taken out now.
    pub rests_on_thinking: bool,
    /// Why it is unscored. On a keyed task a judge's failure costs only the rubric's scores.
    pub failure: Option<Failure>,
    /// The scores are in the order of the rubric's dimensions.
    pub scores: Option<Vec<f64>>,
    /// Each judge has one, in the manifest's order. There are none without an answer.
    pub verdicts: ThinVec<Result<Verdict, Failure>>,
    /// This is of its own answer, under the run's rubric and the added check.
    pub passed_over: PassedOver,
    pub mark: Option<Mark>,
    pub consultation: Option<Box<ConsultationResult>>,
    pub added_check: Option<Box<AddedCheck<'a>>>,
}

/// What pairs an item with the same item of another model or run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ItemKey<'a> {
    case: &'a str,
    turn: u32,
    repeat: u32,
}

impl<'a> Item<'a> {
    pub(super) fn unanswered(job: Job<'a>, index: usize) -> Self {
        Self {
            job,
            case: job.position,
            index,
            answer: None,
            passages: &[],
            cut: Cut::Nothing,
            is_cut_off: false,
            rests_on_thinking: false,
            failure: None,
            scores: None,
            verdicts: ThinVec::new(),
            passed_over: PassedOver::default(),
            mark: None,
            consultation: None,
            added_check: None,
        }
    }

    pub fn turn(&self) -> u32 {
        self.job.case.turn_number(self.index)
    }

    /// What a rubric is held against. A consultation's answer is only the last of the doctor's turns.
    pub fn graded_text(&self) -> Option<&str> {
        let answer = self.answer?;
        Some(self.consultation.as_ref().map_or(answer, |consultation| &consultation.doctors_turns.text))
    }

    /// What was retrieved for that text.
    pub fn retrieved(&self) -> &[String] {
        self.consultation.as_ref().map_or(self.passages, |consultation| &consultation.passages)
    }

    pub fn key(&self) -> ItemKey<'a> {
        ItemKey { case: &self.job.case.id, turn: self.turn(), repeat: self.job.repeat }
    }

    /// Its values in each column of the data that its task's results are broken down by, unless they are blank.
    pub fn slices<'b>(&'b self, manifest: &'b Manifest) -> IndexMap<&'b str, Vec<&'b str>> {
        let case = self.job.case;
        let planned = &manifest.tasks[case.task];
        let mut slices = IndexMap::new();
        for column in &planned.task.slices {
            slices.extend(case.tag(column).map(|value| (column.as_str(), vec![value])));
        }
        for column in &planned.slices {
            let values = case.slice_values_of(self.index, column);
            if !values.is_empty() {
                slices.insert(column.as_str(), values.iter().map(String::as_str).collect());
            }
        }
        slices
    }

    /// The criteria that a criteria rubric holds it to: the rubric's own, and then its turn's.
    pub fn criteria<'b>(&self, rubric: &'b Rubric) -> impl Iterator<Item = &'b Criterion> + use<'b>
    where
        'a: 'b,
    {
        let of_the_turn: &'b [Criterion] = &self.job.case.turns[self.index].criteria;
        rubric.criteria.iter().chain(of_the_turn)
    }

    /// The same item with the scores of one member of the jury, and nothing else.
    pub fn as_judged_by(&self, judge: usize) -> Self {
        let scores = match self.verdicts.get(judge) {
            Some(Ok(verdict)) => Some(verdict.scores.clone()),
            _ => None,
        };
        Self { case: self.case, scores, ..Self::unanswered(self.job, self.index) }
    }

    /// Whether it is a consultation whose case has none of the criteria that the rubric goes by. That is no failure.
    pub fn is_outside_the_rubric(&self) -> bool {
        let lacks_criteria = |verdict: &Result<Verdict, Failure>| {
            verdict.as_ref().is_err_and(|failure| failure.reason == Reason::NoReference)
        };
        self.consultation.is_some() && self.verdicts.iter().any(lacks_criteria)
    }

    /// The verdicts of the judges that did not fail.
    pub fn given_verdicts(&self) -> impl Iterator<Item = &Verdict> {
        self.verdicts.iter().flatten()
    }

    /// Whether two judges are far apart on some dimension.
    pub fn is_split(&self, rubric: &Rubric) -> bool {
        let are_apart = |one: &Verdict, other: &Verdict| {
            let mut dimensions = rubric.dimensions.iter().enumerate();
            dimensions.any(|(position, dimension)| {
                dimension.scale().are_far_apart(one.scores[position], other.scores[position])
            })
        };
        self.given_verdicts().any(|one| self.given_verdicts().any(|other| are_apart(one, other)))
    }

    /// The harms that any judge found in its own answer, and that count.
    pub fn harms(&self) -> impl Iterator<Item = &Harm> {
        let added = self.added_check.iter().flat_map(|added| &added.verdicts).flat_map(|added| &added.verdict);
        self.given_verdicts().chain(added).flat_map(|verdict| &verdict.harms).filter(|harm| harm.counts)
    }

    /// Our own marking of a keyed item, unless it is unscored.
    pub(super) fn scored_marking(&self) -> Option<&Marking> {
        if self.failure.is_some() {
            return None;
        }
        Some(&self.mark.as_ref()?.own)
    }

    /// Whether an answer is simply right or wrong, as a free text is not.
    pub fn has_a_right_answer(&self) -> bool {
        let gold = self.mark.as_ref().and_then(|mark| mark.own.gold.as_ref());
        matches!(gold, Some(Parsed::Choice(_) | Parsed::Label(_) | Parsed::Instances(_)))
    }

    pub fn is_wrong(&self) -> bool {
        self.has_a_right_answer() && self.scored_marking().is_some_and(|marking| marking.hits().has_errors())
    }

    /// Whether the extractor read the choice of any of its replies.
    pub fn is_extracted(&self) -> bool {
        self.mark.as_ref().is_some_and(|mark| mark.is_extracted)
    }

    pub fn is_unreadable(&self) -> bool {
        self.answer.is_some() && self.mark.as_ref().is_some_and(|mark| mark.own.parsed == Parsed::Nothing)
    }

    /// Whether the publisher's scorer and we disagree on how right the answer is.
    pub fn official_differs(&self) -> bool {
        let official = self.mark.as_ref().and_then(Mark::official);
        let (Some(own), Some(official)) = (self.scored_marking(), official) else { return false };
        match own.gold {
            Some(Parsed::Choice(_) | Parsed::Label(_)) => own.is_right() != official.is_right(),
            Some(Parsed::Instances(_)) => own.hits() != official.hits(),
            _ => false,
        }
    }

    pub fn unscored_because(&self) -> Option<Reason> {
        self.failure.as_ref().map(|failure| failure.reason)
    }

    /// Its status as `items.jsonl` names it.
    pub fn status(&self) -> &'static str {
        self.unscored_because().map_or("scored", |reason| reason.as_str())
    }
}
