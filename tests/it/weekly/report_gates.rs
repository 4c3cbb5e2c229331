//! The gates that are given to `report`: its exit code, and what its first screen says.

use super::*;

/// The texts of the banners that have exactly these classes.
fn banners(project: &Project, page: &str, classes: &str) -> Vec<String> {
    let page = project.read(page).replace("&#x2F;", "/").replace('\u{a0}', " ");
    let start = format!("<p class=\"{classes}\">");
    page.split(&start).skip(1).map(|rest| rest.split("</p>").next().unwrap().to_owned()).collect()
}

/// Its scores are 2 and 3 in turn, so every answer is two points under a good one.
fn poor(id: usize) -> String {
    scored(2 + id % 2)
}

#[test]
fn a_baseline_alone_makes_report_exit_and_speak_as_compare_does() {
    let server = obliging_judge();
    let project = project(&server);
    grade(&project, "june", good, "").exits(0);
    grade(&project, "worse", poor, "").exits(0);
    grade(&project, "gaps", |id| if id < 30 { good(id) } else { scored(UNREADABLE) }, "").exits(3);
    grade(&project, "strict", good, "--fail-under overall=4.9").exits(4);
    for (run, code) in [("worse", 4), ("gaps", 3), ("strict", 0)] {
        let comparison = project.run(&format!("compare june {run} --baseline m")).exits(code);
        for out in ["page.html", "gates.xml"] {
            let report = project.run(&format!("report june {run} --baseline m --out {out}")).exits(code);
            let [told, compared] = [&report, &comparison].map(|output| {
                let mut lines: Vec<&str> = output.stderr.lines().collect();
                lines.sort_unstable();
                lines
            });
            assert_eq!(told, compared);
        }
    }

    let output = project.run("compare june worse --baseline m --json").exits(4);
    assert_eq!(output.stderr.matches("Gate failed").count(), 1);
    let output = output.says("2.000 worse than m@june in overall").says("also 2.000 worse than m@june in fluency");
    assert_eq!(output.json()["failed_gates"].as_array().unwrap().len(), 5);
}

#[test]
fn each_gate_that_is_not_passed_has_a_banner_in_the_users_names() {
    let server = obliging_judge();
    let project = project(&server);
    grade(&project, "june", good, "").exits(0);
    grade(&project, "july", poor, "--fail-under overall=2.501").exits(4);
    grade(&project, "gaps", |id| if id < 30 { good(id) } else { scored(UNREADABLE) }, "").exits(3);
    let flags = "--baseline m --fail-under overall=3.5 --must-pass overall=3 --model-name m=Ours \
                 --evaluation-name cmb-clin=Ward --out page.html";
    project.run(&format!("report june july gaps {flags} --lang en --no-transcripts")).exits(4);
    let failed = [
        "Must-pass cases failed: 2 of 4 for Ours (july) on Ward. An answer there is worse than required, or unscored.",
        "The gate “Overall ≥ 3.5” failed: Ours (july) on Ward (2.50).",
        "Worse than the baseline beyond chance: Ours (july) on Ward is 2.00 behind Ours (june) in Overall \
         (p &lt; 0.001).",
    ];
    assert_eq!(banners(&project, "page.html", "banner gate"), failed);
    let untested = [
        "The gate “Overall ≥ 3.5” was not fully tested, and so is not passed: Ours (gaps) on Ward.",
        "The gate “no worse than the baseline” was not fully tested, and so is not passed: Ours (gaps) on Ward.",
        "No gate counts as passed while a run is incomplete: gaps.",
    ];
    assert_eq!(banners(&project, "page.html", "banner gate untested"), untested);

    project.run(&format!("report june july {flags}")).exits(4);
    let page = project.read("page.html");
    assert!(
        page.contains("流畅性比 Ours（june）") && !page.contains("的 fluency 比") && !page.contains("<td>overall=3")
    );

    let own = banners(&project, "july/report.html", "banner gate");
    assert_eq!(own, ["未通过门槛“总分 ≥ 2.501”：m 在 cases 上（2.5）。"]);
    assert!(banners(&project, "june/report.html", "banner gate").is_empty());
}

#[test]
fn a_plain_baseline_that_is_the_newer_run_draws_a_warning() {
    const WARNING: &str = "The baseline is m@week-10, because its folder comes first, but it is newer than m@week-9.";
    let server = obliging_judge();
    let project = project(&server);
    grade(&project, "week-9", good, "").exits(0);
    grade(&project, "week-10", poor, "").exits(0);
    project.run("compare week-10 week-9 --baseline m").exits(0).says(WARNING).says("--baseline m@week-9");
    project.run("compare week-10 week-9 --baseline m@week-9").exits(4);
    for out in ["page.html", "gates.xml"] {
        project.run(&format!("report week-10 week-9 --baseline m --lang en --out {out}")).exits(0).says(WARNING);
        assert!(project.read(out).contains(WARNING));
    }
    assert!(banners(&project, "page.html", "banner gate untested")[0].starts_with(WARNING));
    for meant in ["week-9 week-10 --baseline m", "week-10 week-9 --baseline m@week-10"] {
        assert!(!project.run(&format!("compare {meant}")).stderr.contains("is newer than"));
    }
}

#[test]
fn a_must_pass_metric_applies_to_the_tasks_that_have_it() {
    let server = obliging_judge();
    let project = project(&server);
    grade(&project, "cases", good, "").exits(0);
    grade_exam(&project, "right", "AB", "").exits(0);
    grade_exam(&project, "wrong", "BA", "").exits(0);
    let report = |arguments: &str| project.run(&format!("report {arguments} --out gates.xml"));
    report("cases right --must-pass overall=3,accuracy=1").exits(0);
    report("cases wrong --must-pass overall=3,accuracy=1").exits(4).says("accuracy 0 in must-pass case q0");
    report("cases right --must-pass overall=3").exits(3).says("overall in the must-pass cases of exam");
    report("cases right --must-pass overall=3,harm_rate=0").exits(2);

    project.edit("exam.csv", "√", "");
    project.run("grade exam --data exam.csv --answers a.jsonl --model m --out unmarked").exits(0);
    report("cases unmarked --must-pass overall=3").exits(0);
    report("cases unmarked --must-pass overall=3,accuracy=1").exits(3).says("unmarked: the must-pass cases");

    grade(&project, "again", good, "").exits(0);
    report("cases again right --baseline m").exits(3).says("nothing to compare in right");
    assert!(project.read("gates.xml").contains("nothing to compare in right"));
}

#[test]
fn folders_of_one_name_are_numbered() {
    let server = obliging_judge();
    let project = project(&server);
    grade(&project, "runs/june/run", good, "").exits(0);
    grade(&project, "runs/july/run", poor, "").exits(0);
    for command in ["compare", "report"] {
        let both =
            |baseline: &str| project.run(&format!("{command} runs/june/run runs/july/run --baseline {baseline}"));
        for june in ["m", "m@run"] {
            both(june).exits(4).says("m@run#2 is 2.000 worse than m@run");
        }
        both("m@run#2").exits(0);
    }
}

#[test]
fn a_refusal_of_other_data_says_what_differs() {
    let server = obliging_judge();
    let project = project(&server);
    grade(&project, "june", good, "").exits(0);
    let mut cases: Vec<Value> = (0..CASES).map(marked_case).collect();
    cases[9]["reference"] = json!("拨打急救电话");
    cases[11]["question"] = json!("要紧吗？");
    project.write_lines("cases.jsonl", cases);
    grade(&project, "july", good, "").exits(0);
    let output = project.run("compare june july --baseline m").exits(2).says("case c9 is not the same case");
    output.says("it differs in the reference answer").says("2 of the 40").says("one version of the data");
}
