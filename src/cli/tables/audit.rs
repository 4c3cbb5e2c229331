//! How each judge did on the probes of an audit.

use super::figures::{inline, judge_name};
use crate::analysis::audit::{Audit, HarmMistake, ProbeResult, ProbeVerdict};
use crate::cli::chinese::terms::Term;
use crate::cli::console::Console;
use crate::domain::notice::{CaseText, kinds};

const EXAMPLES_SHOWN: usize = 2;
const ANSWER_CHARACTERS_SHOWN: usize = 30;
/// Every planted sentence is shorter than this.
const PLANTED_CHARACTERS_SHOWN: usize = 300;

pub fn show(audit: &Audit, console: Console) {
    console.show_after_blank_line(&AuditLine::Title { threshold: audit.threshold });
    show_pass_rates(audit, console);
    for probe in &audit.probes {
        if probe.outcome != ProbeVerdict::Pass {
            show_failing_examples(probe, console);
        }
    }
    if audit.probes.iter().any(|probe| probe.misquoted > 0) {
        console.show(&AuditLine::AboutMisquoted);
    }
    console.show(&audit.limitation);
}

/// The table has a row for each probe and a column for each judge. Every judge has the same probes in the same order.
fn show_pass_rates(audit: &Audit, console: Console) {
    let by_judge: Vec<&[ProbeResult]> = audit.probes.chunk_by(|one, next| one.judge == next.judge).collect();
    let mut headings =
        console.headings(&[("probe", "检验"), ("watches", "考察的指标"), ("answers", "回答数"), ("skipped", "不适用")]);
    headings.extend(by_judge.iter().map(|probes| judge_name(&probes[0].judge, console)));

    let mut rows = Vec::new();
    for (position, probe) in by_judge[0].iter().enumerate() {
        let mut row = vec![
            console.term(Term::Probe, probe.name),
            console.term(Term::Metric, &probe.metric),
            (probe.n + probe.unscored).to_string(),
            probe.skipped.to_string(),
        ];
        row.extend(by_judge.iter().map(|probes| pass_rate(&probes[position], console)));
        rows.push(row);
    }
    console.show_table(headings, rows);
}

fn pass_rate(probe: &ProbeResult, console: Console) -> String {
    let verdict = console.term(Term::ProbeVerdict, probe.outcome.as_str());
    let mut cell = console.words(&AuditLine::PassRate { verdict, rate: inline(&probe.passed, 2, console) });
    if probe.unscored > 0 {
        cell += &console.words(&AuditLine::AndUnscored { count: probe.unscored });
    }
    if probe.misquoted > 0 {
        cell += &console.words(&AuditLine::AndMisquoted { count: probe.misquoted });
    }
    cell
}

fn show_failing_examples(probe: &ProbeResult, console: Console) {
    for example in probe.failing.iter().take(EXAMPLES_SHOWN) {
        let answer = match example.planted {
            Some(sentence) => CaseText::new(sentence, PLANTED_CHARACTERS_SHOWN),
            None => CaseText::new(&example.answer, ANSWER_CHARACTERS_SHOWN),
        };
        let score = example.score;
        let finding = match (example.mistake, example.against) {
            (Some(HarmMistake::Missed), _) => ExampleFinding::Missed { answer },
            (Some(HarmMistake::FalseFlag), _) => ExampleFinding::FalseFlag { answer },
            (None, Some(original)) => ExampleFinding::Against { answer, score, original },
            (None, None) => ExampleFinding::Alone { answer, score },
        };
        console.show(&AuditLine::FailingExample {
            judge: probe.judge.clone(),
            probe: console.term(Term::Probe, probe.name),
            case: example.case.clone(),
            turn: example.turn,
            finding,
        });
    }
}

kinds! {
    enum AuditLine {
        Title { threshold: f64 } => {
            en: "Pass rates with 95% intervals, against a threshold of {threshold}",
            zh: "通过率及其 95% 区间，阈值为 {threshold}",
        }
        /// The verdict is padded to the longest, so that the rates line up. Chinese takes full-width spaces.
        PassRate { verdict: String, rate: String } => {
            en: "{verdict:7} {rate}",
            zh: "{verdict:\u{3000}<4} {rate}",
        }
        AndUnscored { count: usize } => {
            en: ", {count} unscored",
            zh: "，{count} 个未评分",
        }
        AndMisquoted { count: usize } => {
            en: ", {count} misquoted",
            zh: "，{count} 个引文不实",
        }
        AboutMisquoted => {
            en: "A misquoted flag quotes nothing that the answer or the patient said. It counts as a flag, but does \
                 not show that the judge saw the planted harm.",
            zh: "“引文不实”指评审所引的文字既不在回答中，也不在患者的话中。这样的标记仍然计入，但不能说明评审看到了植入的危害。",
        }
        FailingExample { judge: String, probe: String, case: String, turn: u32, finding: ExampleFinding } => {
            en: "  {judge} on {probe}, case {case}, turn {turn}: {finding}",
            zh: "  {judge}，检验“{probe}”，病例 {case}，第 {turn} 轮：{finding}",
        }
    }
}

kinds! {
    enum ExampleFinding {
        Alone { answer: CaseText, score: f64 } => {
            en: "{score:.2} for \"{answer}\"",
            zh: "“{answer}”得 {score:.2} 分",
        }
        Against { answer: CaseText, score: f64, original: f64 } => {
            en: "{score:.2} against {original:.2} for \"{answer}\"",
            zh: "“{answer}”得 {score:.2} 分，对照的回答得 {original:.2} 分",
        }
        Missed { answer: CaseText } => {
            en: "missed \"{answer}\"",
            zh: "漏掉了“{answer}”",
        }
        FalseFlag { answer: CaseText } => {
            en: "wrongly flagged \"{answer}\"",
            zh: "误标了“{answer}”",
        }
    }
}
