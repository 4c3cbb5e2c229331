//! One model's answer as the explorer shows it: its text, its scores or its mark, and what to filter it by.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};

use super::calls::{CallIndex, CallView};
use super::chat::{self, ChatView};
use super::highlights::{self, Highlight};
use super::readings;
use super::standing::{item_measures, standing};
use super::text_table::{TextId, TextTable};
use crate::analysis::compare::Entrant;
use crate::analysis::score::{Item, Measure};
use crate::domain::notice::{FrontEnd, Wording, Words};
use crate::domain::serde_defaults::is_zero;
use crate::grading::answer::{Instance, Parsed, Reading};
use crate::grading::judge::{Evidence, Harm, Verdict};
use crate::output::markdown::{self, MarkdownNode};
use crate::output::report::case_links::AnswerAddress;
use crate::output::report::harms;
use crate::output::report::leaderboard::Leaderboard;
use crate::output::strings::Strings;

/// Only the texts of this many earlier turns are sought in a request, since each is sought in all of it.
pub const RECENT_TURNS: usize = 4;
/// Each request repeats all earlier turns, so those of a long conversation would outweigh the rest of the report.
const MOST_TURNS_WITH_CALLS: usize = 20;
const MOST_INSTANCES_MARKED: usize = 300;
/// Scores keep four decimals, since more would only lengthen the page.
const SCORE_PRECISION: f64 = 1e4;

/// Scores are in the order of `item_measures`.
type ScoreList = Vec<Option<f64>>;

#[derive(Default, Serialize)]
pub struct AnswerView {
    model: TextId,
    #[serde(skip_serializing_if = "is_zero")]
    repeat: u32,
    /// These are its status, and whatever else a reader may filter by.
    flags: Vec<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<TextId>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tree: Vec<MarkdownNode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    chat: Option<ChatView>,
    /// The script puts the answers in order by this.
    #[serde(skip_serializing_if = "Option::is_none")]
    standing: Option<f64>,
    scores: ScoreList,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    human: ScoreList,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    verdicts: Vec<VerdictView>,
    /// These mark the judges' quotations in the answer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    quotes: Vec<Highlight>,
    /// Each is a retrieved passage, with the judges' quotations to mark in it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    passages: Vec<(TextId, Vec<Highlight>)>,
    /// Each is a column of the data, and one of the item's values in it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    slices: Vec<(TextId, TextId)>,
    /// Each is a labelled line: the key of its label, and its text.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    facts: Vec<(&'static str, TextId)>,
    /// This is the case's text, with the instances to mark in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    marked: Option<(TextId, Vec<Highlight>)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    calls: Vec<CallView>,
}

struct VerdictView {
    judge: TextId,
    /// A judge has scores of its own only in a jury.
    scores: ScoreList,
    reason: TextId,
    findings: Vec<FindingView>,
}

struct FindingView {
    /// This is a harm's severity, or what was found of a criterion or key point.
    found: &'static str,
    subject: TextId,
    /// A harm has no points.
    points: Option<f64>,
    remark: TextId,
}

/// A list takes less room in the page than an object.
impl Serialize for VerdictView {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.judge, &self.scores, self.reason, &self.findings).serialize(serializer)
    }
}

impl Serialize for FindingView {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.found, self.subject, self.points, self.remark).serialize(serializer)
    }
}

/// It writes the answers of one leaderboard.
pub struct AnswerWriter<'a> {
    pub board: &'a Leaderboard<'a>,
    pub strings: &'a Strings,
    calls: &'a CallIndex<'a>,
    measures: Vec<&'a Measure<'a>>,
    human_means: FxHashMap<AnswerAddress<'a>, &'a IndexMap<String, f64>>,
}

impl<'a> AnswerWriter<'a> {
    pub fn new(board: &'a Leaderboard<'a>, calls: &'a CallIndex<'a>, strings: &'a Strings) -> Self {
        let mut human_means = FxHashMap::default();
        for rated in board.studies.iter().flat_map(|study| &study.rated) {
            if rated.answer.turn.is_some() && rated.answer.model.is_some() {
                human_means.insert(AnswerAddress::of_rating(&rated.answer), &rated.human);
            }
        }
        Self { board, strings, calls, measures: item_measures(board), human_means }
    }

    pub fn view(
        &self,
        entrant: &Entrant<'a>,
        item: &Item<'a>,
        earlier_answers: &[&str],
        texts: &mut TextTable,
    ) -> AnswerView {
        let scores = self.score_list(|measure| measure.of(item));
        let human = self.human_scores(entrant, item);
        let mut view = AnswerView {
            verdicts: self.verdicts(item, texts),
            model: texts.add(&entrant.label),
            repeat: item.job.repeat,
            flags: self.flags(item, &scores, &human),
            text: item.answer.map(|answer| texts.add(answer)),
            quotes: highlights::of_quotations(item),
            standing: standing(item, &self.measures).map(shortened),
            scores,
            human,
            ..AnswerView::default()
        };
        for (passage, number) in item.retrieved().iter().zip(1..) {
            view.passages.push((texts.add(passage), highlights::in_a_passage(item, number)));
        }
        for (column, values) in item.slices(&entrant.run.plan.manifest) {
            let column = texts.add(&self.strings.term("field", column));
            view.slices.extend(values.into_iter().map(|value| (column, texts.add(value))));
        }
        if let Some(failure) = &item.failure {
            view.facts.push(("x_error", texts.add(&failure.message.words(self.wording()))));
        }
        if let Some(consultation) = &item.consultation {
            view.chat = Some(ChatView::new(item, consultation, self.strings, texts));
            view.quotes.clear();
            view.flags.extend(chat::flags(consultation));
            for (label_key, remark) in chat::remarks(consultation, self.board.rubric(), self.wording()) {
                view.facts.push((label_key, texts.add(&remark)));
            }
        } else if let Some(answer) = item.answer {
            if item.mark.is_some() {
                self.add_mark(&mut view, item, texts);
            } else {
                view.tree = markdown::tree(answer);
            }
        }
        if item.index >= MOST_TURNS_WITH_CALLS && !entrant.run.records.all().is_empty() {
            let note = self.strings.fill("calls_only_in_the_journal", &[("turns", &MOST_TURNS_WITH_CALLS)]);
            view.facts.push(("x_calls_left_out", texts.add(&note)));
            return view;
        }
        let options = item.job.case.key.as_ref().map(|key| key.options.to_string()).unwrap_or_default();
        let known = texts_on_the_card(item, &options, earlier_answers);
        view.calls = self.calls.views(entrant.run.name, item, &known, texts);
        view
    }

    fn score_list(&self, score_in: impl Fn(&Measure) -> Option<f64>) -> ScoreList {
        self.measures.iter().map(|measure| score_in(measure).map(shortened)).collect()
    }

    fn human_scores(&self, entrant: &Entrant, item: &Item<'a>) -> ScoreList {
        // Another run's model of the same name gave other answers.
        let has_no_namesake = entrant.label == item.job.model;
        let is_of_the_study = has_no_namesake || self.board.studies.iter().all(|study| study.name == entrant.run.name);
        match self.human_means.get(&AnswerAddress::of_item(item, item.job.model)) {
            Some(means) if is_of_the_study => self.score_list(|measure| means.get(measure.name).copied()),
            _ => Vec::new(),
        }
    }

    fn flags(&self, item: &Item, scores: &ScoreList, human: &ScoreList) -> Vec<&'static str> {
        let mut flags = vec![item.status()];
        if item.is_cut_off {
            flags.push("cut_off");
        }
        if item.is_wrong() {
            flags.push("wrong");
        } else if item.failure.is_none() && item.has_a_right_answer() {
            flags.push("right");
        }
        if item.is_unreadable() {
            flags.push("unreadable");
        }
        if item.official_differs() {
            flags.push("official_differs");
        }
        if self.board.rubric().is_some_and(|rubric| item.is_split(rubric)) {
            flags.push("judges_split");
        }
        if item.harms().next().is_some() {
            flags.push("harmful");
        }
        if self.are_far_apart(scores, human) {
            flags.push("humans_differ");
        }
        flags
    }

    fn are_far_apart(&self, scores: &ScoreList, human: &ScoreList) -> bool {
        for (measure, both) in self.measures.iter().zip(scores.iter().zip(human)) {
            if let (Some(by_judge), Some(by_raters)) = both
                && measure.scale.are_far_apart(*by_judge, *by_raters)
            {
                return true;
            }
        }
        false
    }

    fn verdicts(&self, item: &Item, texts: &mut TextTable) -> Vec<VerdictView> {
        let is_a_jury = item.verdicts.len() > 1;
        let mut views = Vec::new();
        for (judge, verdict) in self.board.judges().iter().zip(&item.verdicts) {
            let judge = self.strings.judge(judge);
            match verdict {
                Ok(verdict) => {
                    let scores = if is_a_jury {
                        self.score_list(|measure| measure.of_scores(&verdict.scores))
                    } else {
                        Vec::new()
                    };
                    views.push(VerdictView {
                        judge: texts.add(judge),
                        scores,
                        reason: texts.add(verdict.reason.as_deref().unwrap_or_default()),
                        findings: self.findings(verdict, texts),
                    });
                }
                // The item's own failure is among its facts.
                Err(failure) if item.failure.as_ref() == Some(failure) => {}
                Err(failure) => views.push(VerdictView {
                    judge: texts.add(judge),
                    scores: Vec::new(),
                    reason: texts.add(&failure.message.words(self.wording())),
                    findings: Vec::new(),
                }),
            }
        }
        views.extend(self.added_verdicts(item, texts));
        views
    }

    fn wording(&self) -> Wording {
        Wording::new(self.strings.language, FrontEnd::CommandLine)
    }

    fn added_verdicts(&self, item: &Item, texts: &mut TextTable) -> Vec<VerdictView> {
        let mut views = Vec::new();
        for added in item.own_answer().added_verdicts() {
            let (reason, findings) = match &added.verdict {
                Ok(verdict) if verdict.harms.is_empty() => (self.strings.owned("no_harm_listed"), Vec::new()),
                Ok(verdict) => (String::new(), self.findings(verdict, texts)),
                Err(failure) => (failure.message.words(self.wording()), Vec::new()),
            };
            let judge = texts.add(&self.strings.fill("added_check_by", &[("judge", &added.judge)]));
            views.push(VerdictView { judge, scores: Vec::new(), reason: texts.add(&reason), findings });
        }
        views
    }

    fn remark_on_a_harm(&self, harm: &Harm, texts: &mut TextTable) -> TextId {
        if !harm.counts {
            return self.remark(&harm.evidence, texts);
        }
        let mut parts = Vec::from_iter(harm.kind.map(|kind| self.strings.term("harm_kind", kind.as_str())));
        parts.push(harm.evidence.explanation.clone());
        parts.extend(harms::caveat(harm, self.strings));
        parts.retain(|part| !part.is_empty());
        texts.add(&parts.join(" · "))
    }

    fn findings(&self, verdict: &Verdict, texts: &mut TextTable) -> Vec<FindingView> {
        let mut findings = Vec::new();
        for harm in &verdict.harms {
            findings.push(FindingView {
                found: harm.severity.as_str(),
                subject: texts.add(&harm.evidence.quotation),
                points: None,
                remark: self.remark_on_a_harm(harm, texts),
            });
        }
        for check in &verdict.checks {
            findings.push(FindingView {
                found: check.finding.as_str(),
                subject: texts.add(&check.criterion.criterion),
                points: Some(check.criterion.points),
                remark: self.remark(&check.evidence, texts),
            });
        }
        findings
    }

    fn remark(&self, evidence: &Evidence, texts: &mut TextTable) -> TextId {
        let quotation = &evidence.quotation;
        if evidence.invented {
            let key = if self.board.manifest.checks_claims() { "not_in_the_passages" } else { "invented" };
            texts.add(&self.strings.fill(key, &[("quotation", quotation)]))
        } else if let Some(number) = evidence.passage {
            texts.add(&self.strings.fill("quoted_from_passage", &[("number", &number), ("quotation", quotation)]))
        } else {
            texts.add(&evidence.explanation)
        }
    }

    fn add_mark(&self, view: &mut AnswerView, item: &Item, texts: &mut TextTable) {
        let (Some(mark), Some(key)) = (&item.mark, &item.job.case.key) else { return };
        let task = self.board.task;
        let own = &mark.own;
        if matches!(own.parsed, Parsed::Choice(_) | Parsed::Label(_)) {
            view.facts.push(("x_read_as", texts.add(&readings::in_words(&own.parsed, task, self.strings))));
        }
        if item.official_differs()
            && let Some(official) = mark.official()
        {
            view.facts.push(("x_official_reads", texts.add(&readings::in_words(&official.parsed, task, self.strings))));
        }
        if !matches!(own.gold, Some(Parsed::Instances(_))) {
            return;
        }

        let missed: Vec<&Instance> = own.missed().collect();
        let spurious: Vec<&Instance> = own.spurious().collect();
        for (label_key, instances) in [("x_missed", &missed), ("x_spurious", &spurious)] {
            if !instances.is_empty() {
                view.facts.push((label_key, texts.add(&readings::instance_lines(instances.iter().copied()))));
            }
        }

        let found = own.gold_instances().iter().filter(|instance| !missed.contains(instance));
        let classed = found
            .map(|instance| (instance, "found"))
            .chain(missed.iter().map(|&instance| (instance, "missed")))
            .chain(spurious.iter().map(|&instance| (instance, "spurious")));
        let source_text = Reading::new(task, item.job.case, key).source_text();
        let mut marks = Vec::new();
        for (instance, class) in classed.take(MOST_INSTANCES_MARKED) {
            marks.extend(highlights::of_instance(instance, source_text, class));
        }
        view.marked = Some((texts.add(source_text), marks));
    }
}

fn shortened(score: f64) -> f64 {
    (score * SCORE_PRECISION).round() / SCORE_PRECISION
}

/// The item's requests and replies repeat these texts, which the page holds already.
fn texts_on_the_card<'t>(item: &'t Item, options: &'t str, earlier_answers: &[&'t str]) -> Vec<&'t str> {
    let case = item.job.case;
    let mut known = vec![case.description.as_str(), options];
    known.extend(case.context.iter().rev().take(2 * RECENT_TURNS).map(|message| message.content.as_str()));
    for turn in &case.turns[item.index.saturating_sub(RECENT_TURNS)..=item.index] {
        known.extend(turn.reference.as_deref());
        known.push(&turn.question);
    }
    known.extend(earlier_answers);
    known.extend(item.answer);
    let lines = item.consultation.iter().flat_map(|consultation| &consultation.transcript.lines);
    known.extend(lines.map(|line| line.text.as_str()));
    known.extend(item.retrieved().iter().map(String::as_str));
    known.extend(item.verdicts.iter().flatten().filter_map(|verdict| verdict.reason.as_deref()));
    known
}
