//! Model-written ratings that are on another scale, or that stand beside numbers which are no rater's.

use rust_xlsxwriter::Workbook;
use serde_json::{Value, json};

use crate::support::project::{Project, RUN};
use crate::support::server::{Server, verdict};

const AGREE: &str = "agree --human h --judged j.csv --rubric cmb-clin --resamples 100 --json";
const CASES: usize = 30;
const DOCTORS: [&str; 3] = ["赵医生", "钱医生", "孙医生"];

fn scores(case: usize) -> [usize; 3] {
    [1 + case % 5, 1 + (case * 2 + 1) % 5, 1 + case / 2 % 4]
}

fn table(header: &str, cells: impl Fn(usize) -> String) -> String {
    let rows: String = (0..CASES).map(|case| format!("k{case},{}\n", cells(case))).collect();
    format!("{header}\n{rows}")
}

fn project() -> Project {
    let project = Project::empty();
    project.write("j.csv", table("case,fluency", |case| (1 + case % 5).to_string()));
    project
}

fn write_columns(project: &Project, headers: &str, more: impl Fn([usize; 3]) -> String) {
    let cells = |case| {
        let [one, two, three] = scores(case);
        format!("流畅性,{one},{two},{three},{}", more(scores(case)))
    };
    project.write("h", table(&format!("病例,维度,{headers}"), cells));
}

/// Writes two doctors' sheets, and then `more`.
fn write_sheets(project: &Project, more: &[(&str, String)]) {
    let own = [0, 1].map(|doctor| (DOCTORS[doctor], table("病例,流畅性", |case| scores(case)[doctor].to_string())));
    let mut workbook = Workbook::new();
    for (name, content) in own.iter().chain(more) {
        let sheet = workbook.add_worksheet().set_name(*name).unwrap();
        for (row, line) in (0..).zip(content.lines()) {
            sheet.write_row(row, 0, line.split(',')).unwrap();
        }
    }
    project.write("h", workbook.save_to_buffer().unwrap());
}

fn raters(agreement: &Value) -> &Value {
    &agreement["humans"][0]["raters"]
}

#[test]
fn no_flag_changes_the_scale_that_a_run_was_judged_on() {
    let server = Server::start(|request| request.say(&verdict([3; 4])));
    let project = Project::new(&server, 3, 1);
    project.json(RUN);
    let agree = "agree --human h --run run --resamples 100";
    project.write("h", "case,fluency\n0,4/10\n1,2/10\n");
    let output = project.run(agree).exits(2).says("grade the answers again");
    assert!(!output.stderr.contains("--scale"));
    for scale in ["1-10", "流畅性=1-10"] {
        project.run(&format!("{agree} --scale {scale}")).exits(2).says("the run judged fluency on 1-5");
    }
    project.write("h", "case,fluency\n0,4\n1,2\n");
    project.run(&format!("{agree} --scale 1-5")).exits(0);
    project.write("h", "case,warmth\n0,9\n1,2\n");
    project.run(&format!("{agree} --judged h --scale 1-10")).exits(0);
}

#[test]
fn a_label_that_states_another_scale_is_refused() {
    let project = project();
    let low = |case| scores(case)[0].to_string();
    for label in ["流畅性（满分10分）", "流畅性（百分制）", "fluency (0-5)"] {
        project.write("h", table(&format!("病例,{label}"), low));
        project.run(AGREE).exits(2).says(&format!("`{label}` states another scale than 1-5"));
    }
    project.write("h", table("病例,维度,得分", |case| format!("流畅性（1-10）,{}", low(case))));
    project.run(AGREE).exits(2).says("states another scale");
    let without_a_scale = AGREE.replace(" --rubric cmb-clin", "");
    project.run(&without_a_scale).exits(2).says("the other side's scores go up to 5");
    project.write("h", table("病例,流畅性（1-5分）", low));
    project.run(AGREE).exits(0);
    project.run(&without_a_scale).exits(0);
}

#[test]
fn many_scores_off_the_scale_are_another_scale_and_a_few_are_slips() {
    let project = project();
    project.write("h", table("病例,流畅性", |case| (1 + case % 10).to_string()));
    project.run(AGREE).exits(2).says("15 of its 30 scores are off the scale 1-5");
    project.run(&format!("{AGREE} --off-scale keep")).exits(0);
    write_columns(&project, "甲,乙,丙,丁", |[one, ..]| (one * 2).to_string());
    project.run(AGREE).exits(2).says("18 of 丁's 30 scores");
    project.write("h", table("病例,流畅性", |case| if case < 3 { 55 } else { 1 + case % 5 }.to_string()));
    assert_eq!(project.run(AGREE).exits(0).says("3 scores are off the scale").json()["ratings"]["matched"], 27);
}

#[test]
fn what_is_worked_out_from_the_raters_is_no_rater() {
    let project = project();
    let mut expected = None;
    for formula in ["mean", "rounded mean", "median", "sum", "range", "count"] {
        for names in ["赵医生,钱医生,孙医生", "Ann,Bob,Cy"] {
            write_columns(&project, &format!("{names},结论"), |mut scores| {
                scores.sort_unstable();
                let sum: usize = scores.iter().sum();
                match formula {
                    "mean" => format!("{:.1}", sum as f64 / 3.0),
                    "rounded mean" => ((sum + 1) / 3).to_string(),
                    "median" => scores[1].to_string(),
                    "sum" => sum.to_string(),
                    "range" => (scores[2] - scores[0]).to_string(),
                    _ => "3".to_owned(),
                }
            });
            let agreement = project.run(AGREE).exits(0).says(&format!("`结论` is always the {formula} of")).json();
            assert_eq!(raters(&agreement), 3);
            let spearman = &agreement["results"][0]["item"]["spearman"]["value"];
            assert_eq!(expected.get_or_insert(spearman.clone()), spearman);
        }
    }
    let mean = |case| ((scores(case)[0] + scores(case)[1]) as f64 / 2.0).to_string();
    write_sheets(&project, &[("定稿", table("病例,流畅性", mean))]);
    assert_eq!(raters(&project.run(AGREE).exits(0).says("`定稿` is always the mean").json()), 2);
}

#[test]
fn a_heading_that_may_be_no_raters_stops_with_flags_that_work() {
    let project = project();
    let other = |[one, two, _]: [usize; 3]| (1 + one * two % 3).to_string();
    let assert_both_readings_work = || {
        let output = project.run(AGREE).exits(2).says("may be something else (机评)");
        let readings: Vec<&str> = output.stderr.lines().filter_map(|line| Some(line.split_once(", add ")?.1)).collect();
        let counts: Vec<Value> = readings
            .iter()
            .map(|flags| raters(&project.json(&format!("{AGREE} {}", flags.replace('\'', "")))).clone())
            .collect();
        assert_eq!(counts, [3, 4]);
    };
    write_columns(&project, "赵医生,钱医生,孙医生,机评", other);
    assert_both_readings_work();
    let cells = |case| format!("{},{}", scores(case).map(|score| score.to_string()).join(","), other(scores(case)));
    project.write("h", table("病例,赵医生-流畅性,钱医生-流畅性,孙医生-流畅性,机评-流畅性", cells));
    assert_both_readings_work();

    write_columns(&project, "Ann,Bob,Cy,level", other);
    project.run(AGREE).exits(0).says("--column human.level=");
    assert_eq!(raters(&project.json(&format!("{AGREE} --column human.level="))), 3);
}

#[test]
fn a_sheet_of_scores_under_other_headers_is_an_error_and_notes_are_not() {
    let project = project();
    for name in ["孙医生", "Sheet3"] {
        write_sheets(&project, &[(name, table("住院号,通顺", |case| scores(case)[2].to_string()))]);
        project.run(AGREE).exits(2).says(name).says("住院号, 通顺");
    }
    let legend = "等级,含义\n1,很差\n2,较差\n3,一般\n4,较好\n5,很好".to_owned();
    write_sheets(&project, &[("标准", legend), ("题目", table("病例,问题", |_| "如何处理".to_owned()))]);
    project.run(AGREE).exits(0).says("were not read: 标准, 题目");
}

#[test]
fn blanks_are_given_by_rater() {
    let project = project();
    let half = table("病例,流畅性", |case| if case < 20 { scores(case)[2].to_string() } else { String::new() });
    write_sheets(&project, &[("孙医生", half), ("周医生", table("病例,流畅性", |_| String::new()))]);
    let output = project.run(AGREE).exits(0).says("one rater's: 赵医生, 钱医生, 孙医生.");
    let agreement = output.says("孙医生 10, 周医生 30").says("do not count as raters: 周医生").json();
    assert_eq!(agreement["ratings"]["blank_by_rater"], json!({"孙医生": 10, "周医生": 30}));
}

#[test]
fn a_reports_summary_points_to_its_items() {
    let server = Server::start(|request| request.say(&verdict([3; 4])));
    let project = Project::new(&server, 3, 1);
    project.json(RUN);
    project.run("report run --format csv --out t.csv").exits(0);
    project.run("agree --human t-items.csv --judged t.csv").exits(2).says("use t-items.csv");
}

#[test]
fn inspect_knows_repeats_in_chinese_and_counts_in_good_chinese() {
    let project = Project::empty();
    project.write("h", "病例,重复,流畅性\nk1,0,2\nk1,1,4\n");
    assert_eq!(project.json("inspect h --as ratings --json")["rows"][1]["repeat"], 1);
    let output = project.run("inspect h --as ratings --lang zh").exits(0);
    assert!(output.stdout.contains("读到的分数共 2 个"), "{}", output.stdout);
}
