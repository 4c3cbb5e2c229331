//! The gates as JUnit XML.

use indexmap::IndexMap;
use quick_xml::Reader;
use quick_xml::events::Event;

use super::*;

/// Each test's name, with the element that says why it is no pass, or else `passed`.
fn outcomes(xml: &str) -> IndexMap<String, String> {
    let mut reader = Reader::from_str(xml);
    let mut outcomes: IndexMap<String, String> = IndexMap::new();
    loop {
        let element = match reader.read_event().unwrap() {
            Event::Start(element) | Event::Empty(element) => element,
            Event::Eof => return outcomes,
            _ => continue,
        };
        let attribute = |name: &str| element.try_get_attribute(name).unwrap().unwrap().value.to_string();
        match element.name().as_ref() {
            "testcase" => {
                let name = format!("{}: {}", attribute("classname"), attribute("name"));
                assert!(outcomes.insert(name, "passed".to_owned()).is_none());
            }
            tag @ ("failure" | "error" | "skipped") => *outcomes.last_mut().unwrap().1 = tag.to_owned(),
            _ => {}
        }
    }
}

#[test]
fn gates_regressions_and_must_pass_cases_are_tests() {
    let server = obliging_judge();
    let project = project(&server);
    grade(&project, "june", good, "").exits(0);
    let july = |id| match id {
        0 => format!("{SENT_HOME}]]><a&b>\u{1b}[31m\u{ffff}§1§"),
        1 => scored(UNREADABLE),
        _ => scored(3),
    };
    grade(&project, "july", july, "").exits(0);
    let gates = "--baseline m --must-pass overall=3 --fail-under overall=2,fluency=4";
    project.run(&format!("report june july --format junit {gates}")).exits(4);

    let xml = project.read("report.xml");
    let expected = [
        ("cmb-clin.m@july: must-pass case c0", "failure"),
        ("cmb-clin.m@july: must-pass case c1", "failure"),
        ("cmb-clin.m@july: must-pass case c2", "passed"),
        ("cmb-clin.m@july: must-pass case c3", "passed"),
        ("cmb-clin.m@july: every must-pass case is tested", "passed"),
        ("cmb-clin.m@july: --fail-under overall=2", "passed"),
        ("cmb-clin.m@july: --fail-under fluency=4", "failure"),
        ("cmb-clin.m@july: no worse than m@june", "failure"),
        ("cmb-clin.m@july: unscored items (judge_failed)", "skipped"),
        ("june: the run is complete", "passed"),
        ("july: the run is complete", "passed"),
    ];
    assert_eq!(outcomes(&xml), IndexMap::from(expected.map(|(name, outcome)| (name.to_owned(), outcome.to_owned()))));
    assert!(xml.contains(r#"<testsuites name="clinjudge" tests="11" failures="4" errors="0" skipped="1">"#));
    assert!(xml.contains("]]&gt;&lt;a&amp;b&gt;") && xml.contains("延误急救"));
    assert!(!xml.contains(['\u{1b}', '\u{ffff}']));
}

#[test]
fn a_run_keeps_its_gates_and_an_incomplete_one_is_an_error() {
    let server = obliging_judge();
    let project = project(&server);
    let with_gaps = |id| if id < 30 { good(id) } else { scored(UNREADABLE) };
    grade(&project, "run", with_gaps, "").exits(3);
    project.run("report run --format junit").exits(0);
    let without_gates = outcomes(&project.read("run/report.xml"));
    assert_eq!(without_gates["run: the run is complete"], "error");
    assert_eq!(without_gates["clinjudge: gates"], "skipped");

    grade(&project, "run", with_gaps, "--max-unscored 30% --fail-under overall=4.8").exits(4);
    project.run("report run --out junit.xml").exits(0);
    let with_gates = outcomes(&project.read("junit.xml"));
    assert_eq!(with_gates["run: the run is complete"], "passed");
    assert_eq!(with_gates["cmb-clin.m: --fail-under overall=4.8"], "failure");
}

#[test]
fn what_a_stopped_run_has_not_done_is_neither_passed_nor_failed() {
    let server = obliging_judge();
    let project = project(&server);
    grade(&project, "run", good, "").exits(0);
    // This leaves the run as it was after its verdict on the first case.
    let journal = project.read("run/journal.jsonl");
    let first = project.lines("run/journal.jsonl").iter().position(|line| line["call"]["case"] == "c0");
    project.write("run/journal.jsonl", format!("{}\n", journal.lines().nth(first.unwrap()).unwrap()));

    let gates = "--must-pass overall=3 --fail-under overall=2.5";
    project.run(&format!("compare run {gates}")).exits(3).says("not finished for m; resume the run: c1, c2, c3.");
    project.run(&format!("report run {gates} --out junit.xml")).exits(3);
    let outcomes = outcomes(&project.read("junit.xml"));
    assert_eq!(outcomes["cmb-clin.m: must-pass case c0"], "passed");
    for test in ["must-pass case c1", "every must-pass case is tested", "--fail-under overall=2.5"] {
        assert_eq!(outcomes[&format!("cmb-clin.m: {test}")], "error", "{test}");
    }
    project.run("compare run --must-pass overall=5").exits(4).says("must-pass case c0");
}
