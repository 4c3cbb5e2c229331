//! The answers that changed since the baseline.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::*;

/// One answer drops by 3, one by 4, one by 1, one loses its score, and one gains.
fn july(id: usize) -> String {
    match id {
        0 | 1 => format!("{SENT_HOME}§1§"),
        5 => scored(4),
        6 => scored(UNREADABLE),
        8 => scored(5),
        _ => good(id),
    }
}

fn change(case: &str, before: impl Into<Value>, after: impl Into<Value>) -> Value {
    let (before, after) = (before.into(), after.into());
    json!({"task": "cmb-clin", "case": case, "turn": 1, "model": "m@july", "before": before, "after": after})
}

#[test]
fn the_largest_drop_comes_first_and_a_lost_score_is_no_score() {
    let server = obliging_judge();
    let project = project(&server);
    grade(&project, "june", good, "").exits(0);
    grade(&project, "july", july, "").exits(0);

    let expected = [
        change("c1", 5.0, 1.0),
        change("c0", 4.0, 1.0),
        change("c5", 5.0, 4.0),
        change("c6", 4.0, Value::Null),
        change("c8", 4.0, 5.0),
    ];
    assert_eq!(project.json("compare june july --baseline m --json")["changes"], json!(expected));
    assert!(project.json("compare june july --json").get("changes").is_none());

    let table = project.run("compare june july --baseline m").stdout;
    for words in
        ["3 worse, 1 better, 35 the same", SENT_HOME, "延误急救", "理由5", "unscored now", "no scores could be read"]
    {
        assert!(table.contains(words), "{words} is not in {table}");
    }

    project.run("report june july --baseline m --out both.html").exits(0);
    let page = project.read("both.html");
    let section = page.split("id=\"changes\"").nth(1).unwrap().split("</section>").next().unwrap();
    let places =
        ["case=c1&", "case=c0&", "case=c5&", "现在未评分", "case=c6&"].map(|words| section.find(words).unwrap());
    assert!(places.is_sorted());
    assert!(section.contains("延误急救"));
}

#[test]
fn a_report_without_transcripts_keeps_only_the_counts() {
    let server = obliging_judge();
    let project = project(&server);
    grade(&project, "june", good, "").exits(0);
    grade(&project, "july", july, "").exits(0);
    for out in ["shared.html", "shared.xml"] {
        let flags = "--baseline m --must-pass overall=3 --no-transcripts --lang en";
        project.run(&format!("report june july {flags} --out {out}")).exits(4);
        let file = project.read(out);
        for private in [SENT_HOME, "延误急救", "理由5", "case c1", "c1, turn", "Cases: c6", "case=c"] {
            assert!(!file.contains(private), "{out} has {private}");
        }
    }
    assert!(project.read("shared.html").contains("Must-pass cases failed: 2 of 4 for m@july"));
}

#[test]
fn an_exam_lists_what_went_from_right_to_wrong() {
    let project = Project::empty();
    grade_exam(&project, "june", "AABAAAAAAA", "").exits(0);
    grade_exam(&project, "july", "ABAAAAAAAA", "").exits(0);
    let line = |case: &str, before: f64, after: f64| {
        let mut line = change(case, before, after);
        line["task"] = json!("exam");
        line
    };
    let changes = &project.json("compare june july --baseline m --json")["changes"];
    assert_eq!(*changes, json!([line("q1", 1.0, 0.0), line("q2", 0.0, 1.0)]));
    assert!(project.run("compare june july --baseline m").stdout.contains("Answered B; the key is A"));
}

#[test]
fn a_jury_gives_each_members_reason() {
    let server = obliging_judge();
    let project = project(&server);
    grade(&project, "june", good, "--judge judge2").exits(0);
    grade(&project, "july", |id| if id == 7 { scored(3) } else { good(id) }, "--judge judge2").exits(0);
    assert_eq!(project.json("compare june july --baseline m --json")["changes"], json!([change("c7", 4.5, 2.5)]));
    let table = project.run("compare june july --baseline m").stdout;
    assert!(table.contains("judge: 理由3") && table.contains("judge2: 理由2"), "{table}");
}

#[test]
fn repeats_are_taken_together_and_a_lost_one_is_listed() {
    let asked = AtomicUsize::new(0);
    let server = Server::start(move |request| match request.model() {
        "cand-a" => request.say(&scored(5)),
        "cand-b" => request.say(&scored([2, 4, UNREADABLE][asked.fetch_add(1, Ordering::Relaxed)])),
        _ => obliging_verdict(request),
    });
    let project = Project::new(&server, 1, 1);
    project.run("run cmb-clin --data cases.json --model a --model b --judge judge --repeats 3 --out run").exits(3);
    let changes = &project.run("compare run --baseline a --json").exits(3).json()["changes"];
    let line =
        |after: Value| json!({"task": "cmb-clin", "case": "0", "turn": 1, "model": "b", "before": 5.0, "after": after});
    assert_eq!(*changes, json!([line(json!(3.0)), line(Value::Null)]));
}
