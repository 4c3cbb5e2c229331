//! The best model by the mean over a suite.

use serde_json::{Value, json};

use super::Report;
use crate::support::project::Project;

const TASKS: [&str; 2] = ["KUAKE-IR", "KUAKE-QQR"];
const RIGHT: Option<&str> = Some("相关");
const WRONG: Option<&str> = Some("不相关");

fn row(task: &str, id: usize, target: &str) -> Value {
    let input = format!("{task} {id}");
    json!({"input": input, "target": target, "answer_choices": ["相关", "不相关"], "task_dataset": task, "sample_id": id})
}

/// Each task has 30 questions.
fn project() -> Project {
    let project = Project::empty();
    project.write_lines("gold", TASKS.iter().flat_map(|task| (0..30).map(move |id| row(task, id, "相关"))));
    project
}

fn answer(project: &Project, model: &str, reply: impl Fn(&str, usize) -> Option<&'static str>) {
    let mut rows = Vec::new();
    for task in TASKS {
        rows.extend((0..30).filter_map(|id| Some(row(task, id, reply(task, id)?))));
    }
    project.write_lines(&format!("{model}.jsonl"), rows);
}

fn grade(project: &Project, out: &str, models: &[&str]) {
    let answers: String = models.iter().map(|model| format!(" --answers {model}.jsonl")).collect();
    project.run(&format!("grade promptcblue --data gold --max-unscored 1 --out {out}{answers}")).exits(0);
}

#[test]
fn an_exact_tie_in_a_suite_names_no_winner_although_each_task_has_one() {
    let project = project();
    answer(&project, "x", |task, id| if task == TASKS[0] || id < 10 { RIGHT } else { WRONG });
    answer(&project, "y", |task, id| if task == TASKS[1] || id < 10 { RIGHT } else { WRONG });
    grade(&project, "run", &["x", "y"]);
    let report = Report::of(&project, "run");
    assert_eq!(report.best(), json!(["tie", ["x", "y"]]));
    report.says(&["x, y cannot be told apart", "x 66.7%, y 66.7%"]).never_says(&["highest"]);

    let each: Vec<Value> =
        report.conclusions("best").iter().map(|best| json!([best["task"], best["answer"]])).collect();
    let expected = [["promptcblue", "tie"], ["promptcblue/kuake-ir", "lead"], ["promptcblue/kuake-qqr", "lead"]];
    assert_eq!(json!(each), json!(expected));
    assert!(report.conclusions("judge").is_empty());
}

#[test]
fn two_runs_of_one_suite_share_one_ranking() {
    let project = project();
    answer(&project, "x", |_, id| if id < 27 { RIGHT } else { WRONG });
    answer(&project, "y", |_, id| if id < 12 { RIGHT } else { WRONG });
    grade(&project, "june", &["y"]);
    grade(&project, "july", &["x"]);
    let report = Report::of(&project, "june july");
    assert_eq!(report.best(), json!(["lead", ["x"]]));
    report.says(&["x is clearly ahead", "x scores 90.0%", "in 2 of 2 tasks"]).never_says(&["cannot share"]);
    assert_eq!(report.page.matches(">Mean, official<").count(), 1);
}

#[test]
fn a_small_difference_in_the_mean_is_a_tie() {
    let project = project();
    answer(&project, "x", |_, id| if id < 21 { RIGHT } else { WRONG });
    answer(&project, "y", |_, id| if (2..22).contains(&id) { RIGHT } else { WRONG });
    grade(&project, "run", &["x", "y"]);
    assert_eq!(Report::of(&project, "run").best(), json!(["tie", ["x", "y"]]));
}

#[test]
fn a_mean_that_rises_by_failing_is_undecided_and_the_counts_are_of_all_tasks() {
    let project = project();
    answer(&project, "x", |task, id| if id < 10 || (task == TASKS[0] && id < 15) { RIGHT } else { None });
    answer(&project, "y", |_, id| if id < 24 { RIGHT } else { WRONG });
    grade(&project, "run", &["x", "y"]);
    let report = Report::of(&project, "run");
    assert_eq!(report.best(), json!(["undecided", ["x", "y"]]));
    report.says(&[
        "35 of 120 items",
        "x lacks the most: 35 of 60",
        "The figures of x on promptcblue/kuake-qqr rest on only 10 cases",
    ]);
}

/// With all of its missing task right, `y` would have half of what `x` has.
#[test]
fn a_model_that_lacks_a_task_and_could_not_catch_up_leaves_a_lead() {
    let project = project();
    answer(&project, "x", |_, _| RIGHT);
    answer(&project, "y", |task, _| if task == TASKS[0] { WRONG } else { None });
    grade(&project, "run", &["x", "y"]);
    assert_eq!(Report::of(&project, "run").best(), json!(["lead", ["x"]]));
}

#[test]
fn few_cases_in_one_task_are_not_given_for_the_suite() {
    let project = project();
    let rows = project.lines("gold").into_iter().take(40);
    project.write_lines("gold", rows);
    project.write("x.jsonl", project.read("gold").replace("相关\",\"answer", "不相关\",\"answer"));
    grade(&project, "run", &["x"]);
    Report::of(&project, "run").says(&["All 40 items", "The figures of promptcblue/kuake-qqr rest on only 10 cases"]);
}
