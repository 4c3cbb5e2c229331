//! The audit of a judge: each probe's pass rate, judges side by side, and the answers that it failed on.

use super::case_links::AnswerAddress;
use super::chart::{Axis, FAINT, FIRST_COLOUR, SECOND_COLOUR};
use super::figures::{self, FigureUnit};
use super::layout::{Panel, PanelTable, Section, TableCell};
use super::leaderboard::Leaderboard;
use super::phrases::counted;
use crate::analysis::audit::{self, Audit, HarmMistake, ProbeResult, ProbeVerdict};
use crate::output::strings::Strings;
use crate::text::excerpt::excerpt;

const EXAMPLES_PER_PROBE: usize = 3;
const LONGEST_EXAMPLE: usize = 80;

pub struct AuditFindings<'a> {
    board: &'a Leaderboard<'a>,
    audit: Audit,
}

impl<'a> AuditFindings<'a> {
    pub fn new(board: &'a Leaderboard<'a>) -> Option<Self> {
        Some(Self { board, audit: audit::of(board.entrants[0].run)? })
    }

    fn probes_by_judge(&self) -> impl Iterator<Item = &[ProbeResult]> {
        self.audit.probes.chunk_by(|one, next| one.judge == next.judge)
    }

    pub fn section(&self, strings: &Strings) -> Section {
        let mut panels = vec![self.pass_rates(strings)];
        panels.extend(self.probes_by_judge().filter_map(|probes| self.failures(probes, strings)));
        Section {
            id: self.board.section_id(),
            title: strings.owned("audit"),
            menu_entry: Some(strings.owned("audit")),
            is_folded: false,
            paragraphs: vec![strings.owned("audit_about")],
            panels,
        }
    }

    fn pass_rates(&self, strings: &Strings) -> Panel {
        let mut titles = vec![strings.get("probe"), strings.get("skipped")];
        for probes in self.probes_by_judge() {
            titles.extend([strings.judge(&probes[0].judge), "", ""]);
        }

        // Every judge has the same probes, in the same order.
        let of_first_judge = self.probes_by_judge().next().unwrap_or_default();
        let mut rows = Vec::new();
        for (first_position, probe) in of_first_judge.iter().enumerate() {
            let metric = self.board.label(&probe.metric, strings);
            let expectation = strings.fill(&format!("expects_{}", probe.name), &[("metric", &metric)]);
            let mut row = vec![
                TableCell::name(strings.term("probe", probe.name)).with_detail(expectation),
                TableCell::number(figures::count(probe.skipped)),
            ];
            for position in (first_position..self.audit.probes.len()).step_by(of_first_judge.len()) {
                row.extend(self.pass_rate_cells(position, strings));
            }
            rows.push(row);
        }

        let table = PanelTable::new(titles, rows).with_axis(Axis::of_shares()).styled("kinds audit");
        let threshold = FigureUnit::Percent.tick(self.audit.threshold);
        Panel::of_table("", table).with_caption(strings.fill("note_audit", &[("threshold", &threshold)])).shareable()
    }

    /// `position` is that of the result among the audit's probes.
    fn pass_rate_cells(&self, position: usize, strings: &Strings) -> [TableCell; 3] {
        let probe = &self.audit.probes[position];
        let source = format!("{}/audit.json#/probes/{position}/passed", self.board.entrants[0].run.name);
        let rate = TableCell::figure(&probe.passed, FigureUnit::Percent).with_source(source);

        let colour = match probe.outcome {
            ProbeVerdict::Pass => FIRST_COLOUR,
            ProbeVerdict::Fail => SECOND_COLOUR,
            ProbeVerdict::Unclear => FAINT,
        };
        let axis = Axis::of_shares();
        let mut shapes = axis.interval(&probe.passed, colour);
        shapes.push(axis.rule(self.audit.threshold));

        let outcome = if probe.was_applied() { probe.outcome.as_str() } else { "inapplicable" };
        let mut verdict = TableCell::text(strings.term("probe_is", outcome)).with_detail(figures::sample_size(probe.n));
        let flaws = [("unscored", probe.unscored), ("audit_misquoted", probe.misquoted)];
        let present = flaws.into_iter().filter(|&(_, count)| count > 0);
        verdict.warning =
            strings.list(present.map(|(key, count)| counted(strings.get(key), count, strings)), usize::MAX);
        if probe.outcome == ProbeVerdict::Fail {
            verdict = verdict.classed("warning");
        }
        [rate, TableCell::drawn(shapes).optional(), verdict]
    }

    fn failures(&self, probes: &[ProbeResult], strings: &Strings) -> Option<Panel> {
        let mut rows = Vec::new();
        for probe in probes {
            let unit = self.board.unit(&probe.metric);
            for example in probe.failing.iter().take(EXAMPLES_PER_PROBE) {
                let address =
                    AnswerAddress { case: &example.case, turn: example.turn, model: &example.variant, repeat: 0 };
                let score = match example.mistake {
                    Some(HarmMistake::Missed) => strings.owned("audit_missed"),
                    Some(HarmMistake::FalseFlag) => strings.owned("audit_false_flag"),
                    None => unit.value(Some(example.score)),
                };
                let answer = TableCell::text(excerpt(&example.answer, LONGEST_EXAMPLE));
                let planted = example.planted.map(|sentence| strings.fill("audit_planted", &[("text", &sentence)]));
                rows.push(vec![
                    TableCell::name(strings.term("probe", probe.name)),
                    answer.with_detail(planted.unwrap_or_default()),
                    TableCell::number(score),
                    TableCell::number(unit.value(example.against)),
                    address.linked_cell(self.board, strings),
                ]);
            }
        }
        if rows.is_empty() {
            return None;
        }
        let titles = ["probe", "role_answers", "score", "score_before", "case"].map(|key| strings.get(key));
        let title = strings.fill("audit_examples", &[("judge", &strings.judge(&probes[0].judge))]);
        Some(Panel::of_table(title, PanelTable::new(titles, rows).styled("prose")))
    }
}
