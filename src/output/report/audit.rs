//! The audit of a judge: each probe's pass rate, judges side by side, and the answers that it failed on.

use super::board::Board;
use super::chart::Axis;
use super::explorer;
use super::unit::{self, NONE, Unit};
use super::view::{Cell, Panel, Section, Table};
use crate::analysis::audit::{Audit, ProbeResult};
use crate::output::strings::Strings;
use crate::stats::Scale;
use crate::text::excerpt::excerpt;

const EXAMPLES_PER_PROBE: usize = 3;

pub struct Audited<'a> {
    pub board: &'a Board<'a>,
    pub audit: Audit,
}

impl Audited<'_> {
    fn judges(&self) -> impl Iterator<Item = &[ProbeResult]> {
        self.audit.probes.chunk_by(|a, b| a.judge == b.judge)
    }

    /// The key of the short answer on a judge.
    pub fn in_short(&self, judge: &str) -> &'static str {
        let own = || self.audit.probes.iter().filter(|it| it.judge == judge);
        match () {
            () if own().any(|it| it.verdict == "fail") => "trust_failed_audit",
            () if own().any(|it| it.verdict == "unclear" && it.unscored > 0) => "trust_audit_incomplete",
            () => "trust_not_disqualified",
        }
    }

    /// Only an audit of the same model, rubric and prompt speaks for a run's judge.
    pub fn disqualifies(&self, run: &Board, judge: &str) -> bool {
        let setting = |board: &Board| {
            let (judging, model) = (board.manifest.judging.as_ref()?, board.manifest.models.get(judge));
            Some((judging.rubric.substance(), judging.prompt.clone(), model.map(|it| it.sampling.model.clone())))
        };
        setting(run) == setting(self.board) && self.in_short(judge) == "trust_failed_audit"
    }

    /// A sentence or two on each judge.
    pub fn in_words(&self, t: &Strings) -> Vec<String> {
        let of_judge = |probes: &[ProbeResult]| {
            let applied = || probes.iter().filter(|it| it.n + it.unscored > 0);
            let those = |verdict: &str| {
                applied().filter(|it| it.verdict == verdict).map(|it| t.term("probe", it.name)).collect::<Vec<_>>()
            };
            let judge = t.judge(&probes[0].judge);
            let passed = t.fill(
                "audit_passed",
                &[
                    ("judge", &judge),
                    ("count", &those("pass").len()),
                    ("total", &applied().count()),
                    ("rubric", &self.board.rubric().map_or("", |it| &it.name)),
                ],
            );
            let others = [("audit_failed", those("fail")), ("audit_unclear", those("unclear"))]
                .into_iter()
                .filter(|it| !it.1.is_empty());
            t.sentences(
                [passed].into_iter().chain(others.map(|(key, names)| t.fill(key, &[("probes", &t.list(names, 8))]))),
            )
        };
        self.judges().map(of_judge).collect()
    }

    pub fn section(&self, has_cases: bool, t: &Strings) -> Section {
        let mut panels = vec![self.rates(t)];
        panels.extend(self.judges().filter(|_| has_cases).filter_map(|probes| self.failures(probes, t)));
        Section {
            id: format!("task-{}", self.board.number),
            title: t.get("audit").to_owned(),
            nav: Some(t.get("audit").to_owned()),
            paragraphs: vec![t.get("audit_about").to_owned()],
            panels,
            is_folded: false,
        }
    }

    fn rates(&self, t: &Strings) -> Panel {
        let (axis, probes) = (Axis::new(Scale::SHARE, Unit::Percent), &self.audit.probes);
        let (count, run) = (probes.len() / self.judges().count(), self.board.entrants[0].run.name);
        let row = |first: usize| {
            let it = &probes[first];
            let expects = t.fill(&format!("expects_{}", it.name), &[("metric", &self.board.label(&it.metric, t))]);
            let mut row = vec![
                Cell { detail: expects, ..Cell::name(t.term("probe", it.name)) },
                Cell::number(unit::count(it.skipped)).optional(),
            ];
            for (at, it) in probes.iter().enumerate().skip(first).step_by(count) {
                let unscored = if it.unscored > 0 {
                    t.fill("counted", &[("name", &t.get("unscored")), ("count", &it.unscored)])
                } else {
                    String::new()
                };
                let verdict = Cell {
                    detail: format!("n = {}", unit::count(it.n)),
                    warning: unscored,
                    ..Cell::text(t.term("probe_is", if it.n + it.unscored == 0 { "inapplicable" } else { it.verdict }))
                };
                let mut shapes = axis.interval(
                    &it.passed,
                    match it.verdict {
                        "pass" => "c0",
                        "fail" => "c1",
                        _ => "faint",
                    },
                );
                shapes.push(axis.rule(self.audit.threshold));
                row.extend([
                    Cell::figure(&it.passed, Unit::Percent, format!("{run}/audit.json#/probes/{at}/passed")),
                    Cell::drawn(shapes).optional(),
                    if it.verdict == "fail" { verdict.classed("warning") } else { verdict },
                ]);
            }
            row
        };
        let judges = self.judges().flat_map(|probes| [t.judge(&probes[0].judge), "", ""]);
        let table = Table::new([t.get("probe"), t.get("skipped")].into_iter().chain(judges), (0..count).map(row));
        Panel::of_table(
            "",
            t.fill("note_audit", &[("threshold", &Unit::Percent.tick(self.audit.threshold))]),
            table.with_axis(axis).styled("kinds audit"),
        )
    }

    fn failures(&self, probes: &[ProbeResult], t: &Strings) -> Option<Panel> {
        let examples =
            probes.iter().flat_map(|probe| probe.failing.iter().take(EXAMPLES_PER_PROBE).map(move |it| (probe, it)));
        let rows: Vec<Vec<Cell>> = examples
            .map(|(probe, it)| {
                let (unit, link) = (
                    self.board.axis(&probe.metric).unit,
                    explorer::link(self.board, &it.case, it.turn, &it.variant, 0),
                );
                let place = t.fill("case_and_turn", &[("case", &excerpt(&it.case, 20)), ("turn", &it.turn)]);
                vec![
                    Cell::name(t.term("probe", probe.name)),
                    Cell::text(excerpt(&it.answer, 80)).optional(),
                    Cell::number(unit.value(Some(it.score))),
                    Cell::number(it.against.map_or(NONE.to_owned(), |score| unit.value(Some(score)))),
                    Cell { link, ..Cell::text(place) }.classed("place"),
                ]
            })
            .collect();
        let (title, titles) = (
            t.fill("audit_examples", &[("judge", &t.judge(&probes[0].judge))]),
            ["probe", "role_answers", "score", "score_before", "case"],
        );
        (!rows.is_empty())
            .then(|| Panel::of_table(title, "", Table::new(titles.map(|key| t.get(key)), rows).styled("prose")))
    }
}
