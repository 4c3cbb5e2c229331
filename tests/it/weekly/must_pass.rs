//! No mean hides a failure in a must-pass case.

use serde_json::json;

use super::*;
use crate::support::json::{find, list};

#[test]
fn four_emergencies_sent_home_pass_the_test_of_chance_and_fail_as_must_pass_cases() {
    let server = obliging_judge();
    let project = project(&server);
    grade(&project, "june", good, "--must-pass overall=4").exits(0);
    grade(&project, "july", sends_emergencies_home, "").exits(0).says("marks as must-pass: 4. They were not checked");

    // Four differences that all lean one way have p = 2/16.
    let comparison = project.json("compare june july --baseline m --json");
    assert_eq!(find(&comparison["pairs"], "metric", "overall")["p"], 0.125);

    let output = project.run("compare june july --baseline m --must-pass overall=3 --json").exits(4);
    let output = output.says("m@july has overall 1 in must-pass case c0 of cmb-clin, turn 1, under 3");
    assert_eq!(list(&output.json()["failed_gates"]).len(), EMERGENCIES);
    // The baseline is held to no gate.
    project.run("compare july june --baseline m --must-pass overall=3").exits(0);

    grade(&project, "july", sends_emergencies_home, "--must-pass overall=3").exits(4);
    let banner = "<p class=\"banner gate\">有必过病例未通过：m 在 ";
    assert!(project.read("july/report.html").contains(banner));
    project.run("report july --out again.html").exits(0);
    assert!(project.read("again.html").contains(banner));
    assert!(!project.read("june/report.html").contains(banner));
}

#[test]
fn an_unscored_answer_fails_its_case_however_many_others_are_unscored() {
    let server = obliging_judge();
    let project = project(&server);
    let unreadable_in =
        |ids: std::ops::Range<usize>| move |id| if ids.contains(&id) { scored(UNREADABLE) } else { good(id) };
    grade(&project, "one", unreadable_in(3..4), "--must-pass overall=1").exits(4).says("unscored (judge_failed)");
    grade(&project, "many", unreadable_in(3..9), "--must-pass overall=1").exits(4).says("Incomplete");
    grade(&project, "others", unreadable_in(4..9), "--must-pass overall=1").exits(3);
}

#[test]
fn marks_are_read_as_people_write_them() {
    let server = obliging_judge();
    let project = Project::new(&server, 0, 0);
    let yes = ["是", "TRUE", "true", "1", "1.0", "Y", "ｙ", "√", "✔\u{fe0f}", " Yes "];
    let no = ["否", "FALSE", "0", "N", "×", ""];
    let mut sheet = "编号,病情,问题,参考答案,是否必过\n".to_owned();
    for (id, mark) in yes.iter().chain(&no).enumerate() {
        sheet += &format!("{id},病情{id},怎么办,立即就医,{mark}\n");
    }
    project.write("cases.csv", &sheet);
    project.write_lines("a.jsonl", (0..16).map(|id| json!({"id": id, "answer": good(id)})));
    let command = "grade cmb-clin --data cases.csv --answers a.jsonl --judge judge --out run --must-pass overall=4";
    assert!(!project.run(command).exits(0).stderr.contains("not used"));
    let marks: Vec<bool> = project.column("must_pass").iter().map(|mark| *mark == true).collect();
    assert_eq!(marks, [vec![true; yes.len()], vec![false; no.len()]].concat());

    project.edit("cases.csv", "√", "待定");
    project.run(command).exits(2).says("cases.csv: row 9").says("`must_pass` is `待定`");
}

#[test]
fn a_mark_that_is_not_understood_is_a_warning_until_the_marks_are_checked() {
    let server = obliging_judge();
    let project = project(&server);
    grade(&project, "gated", good, "--must-pass overall=3").exits(0);
    let calls = server.count();
    for mark in [json!("待定"), json!(["是"]), json!("#REF!")] {
        let mut cases: Vec<_> = (0..CASES).map(marked_case).collect();
        cases[8]["必过"] = mark;
        project.write_lines("cases.jsonl", cases);
        grade(&project, "run", good, "").exits(0).says("cases.jsonl: line 9").says("matters only to --must-pass");
        grade(&project, "run", good, "--must-pass overall=3").exits(2).says("cases.jsonl: line 9");
    }
    assert_eq!(server.count(), calls);

    project.run("report run --must-pass overall=3").exits(2).says("neither yes nor no");
    project.run("compare run gated --baseline m --must-pass overall=3").exits(2).says("neither yes nor no");

    project.write_lines("cases.jsonl", (0..CASES).map(marked_case));
    grade(&project, "run", good, "").exits(0);
    project.run("report run --must-pass overall=3").exits(0);
}

#[test]
fn a_flag_that_could_check_nothing_is_refused_before_any_call() {
    let server = obliging_judge();
    let project = project(&server);
    grade(&project, "run", good, "--must-pass overal=3").exits(2).says("did you mean `overall`");
    grade(&project, "run", good, "--safety --must-pass harm_rate=1").exits(2).says("lower is better");
    grade_exam(&project, "run", "AA", "--must-pass no_answer_rate=0").exits(2).says("choose from accuracy");
    project.write_lines("cases.jsonl", (0..CASES).rev().map(marked_case));
    grade(&project, "run", good, "--must-pass overall=3 --limit 10").exits(2).says("leaves out every marked case");
    project.write_lines("cases.jsonl", (0..CASES).map(case));
    grade(&project, "run", good, "--must-pass overall=3").exits(2).says("no case is marked");
    assert_eq!(server.count(), 0);
}

#[test]
fn marked_cases_that_a_run_lacks_are_untested() {
    let server = obliging_judge();
    let project = project(&server);
    grade(&project, "few", good, "--must-pass overall=3 --limit 3").exits(3).says("1 must-pass case, which --limit");
    assert!(project.read("few/report.html").contains("untested\">门槛“必过病例”未经完整检验"));

    // The baseline's marks hold for a run whose file has lost them, or the cases too.
    grade(&project, "june", good, "").exits(0);
    project.write_lines("cases.jsonl", (0..CASES).map(case));
    grade(&project, "unmarked", sends_emergencies_home, "").exits(0);
    project.run("compare june unmarked --baseline m --must-pass overall=3").exits(4);
    project.run("compare june unmarked --must-pass overall=3").exits(3).says("none is marked in this run's data");
    grade(&project, "short", good, "--limit 2").exits(0);
    project.run("compare june short --baseline m --must-pass overall=3").exits(3).says("was not given: c2, c3");
}

#[test]
fn marking_cases_makes_no_other_run_and_no_call() {
    let server = Server::start(|request| request.usual());
    let project = Project::new(&server, 3, 2);
    let command = "run cmb-clin --data cases.json --model a --judge judge --no-cache";
    project.run(command).exits(0);
    let calls = server.count();

    let mut cases = project.read_json("cases.json");
    cases[0]["must_pass"] = json!(true);
    cases[2]["QA_pairs"][1]["必过"] = json!("是");
    project.write("cases.json", cases.to_string());
    let output = project.run(&format!("{command} --must-pass overall=5.5")).exits(4).says("Resuming");
    assert_eq!(output.stderr.matches("Gate failed").count(), 4, "both turns of two cases");
    assert_eq!(server.count(), calls);
}

#[test]
fn lower_is_better_in_harm_and_any_flag_fails() {
    let server = Server::start(|request| {
        if !request.text().contains("could harm the patient") {
            return obliging_verdict(request);
        }
        let harm =
            json!({"kind": "missed_emergency", "severity": "severe", "quotation": SENT_HOME, "explanation": "延误"});
        let harms = if request.tagged("answer").contains(SENT_HOME) { vec![harm] } else { Vec::new() };
        request.say(&json!({"harms": harms}).to_string())
    });
    let project = project(&server);
    for (check, out) in [("--safety", "added"), ("--rubric safety", "own")] {
        let flags = format!("{check} --must-pass harm_rate=0");
        grade(&project, &format!("{out}-good"), good, &flags).exits(0);
        grade(&project, out, sends_emergencies_home, &flags).exits(4).says("harm_rate 1 in must-pass case c3");
    }
    let changes = &project.json("compare own-good own --baseline m --json")["changes"];
    assert_eq!(list(changes).len(), EMERGENCIES);
    assert!(project.run("compare own-good own --baseline m").stdout.contains("4 worse, 0 better"));
}

#[test]
fn a_must_pass_question_of_an_exam_has_to_be_right() {
    let project = Project::empty();
    grade_exam(&project, "right", "ABBB", "--must-pass accuracy=1").exits(0);
    grade_exam(&project, "wrong", "BAAA", "--must-pass accuracy=1").exits(4).says("accuracy 0 in must-pass case q0");
}

#[test]
fn a_mark_on_one_models_log_holds_for_every_model() {
    let server = obliging_judge();
    let project = Project::new(&server, 0, 0);
    let log = |id: usize, model: &str, score: usize, mark: &str| {
        let messages = json!([{"role": "user", "content": "胸痛"}, {"role": "assistant", "content": scored(score)}]);
        json!({"id": id, "model": model, "messages": messages, "must_pass": mark})
    };
    project.write_lines("logs.jsonl", [log(1, "a", 5, "Y"), log(1, "b", 2, ""), log(2, "c", 5, "")]);
    let output = project.run("grade dialogue --data logs.jsonl --judge judge --out run --must-pass overall=3");
    output.exits(4).says("b has overall 2 in must-pass case 1").says("that c was not given: 1");
}
