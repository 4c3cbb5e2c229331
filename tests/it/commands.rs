//! The first commands that a new user meets, and the library's API.

use serde_json::json;

use crate::support::json::{list, metric};
use crate::support::project::{Project, RUN};
use crate::support::server::{Request, Server};

#[test]
fn the_demo_needs_nothing_and_ranks_the_examples_by_their_quality() {
    let project = Project::empty();
    project.write("clinjudge.toml", "not a config");
    let summary =
        project.run("demo --json").exits(0).says("weak baseline").says("model-written").says("clinjudge init").json();
    let results = list(&summary["results"]);
    let ranks: Vec<_> = results.iter().map(|result| json!([result["model"], result["ranking"]["rank"]])).collect();
    assert_eq!(json!(ranks), json!([["thorough", 1], ["brief", 2], ["careless", 3]]));
    assert_eq!(project.read_json("runs/demo/summary.json"), summary);
    assert!(project.read("runs/demo/report.html").contains("弱基线"));
    project.run("demo").exits(0);
}

#[test]
fn init_writes_a_config_that_works_and_never_overwrites_one() {
    let project = Project::empty();
    project.run("init").exits(0);
    project.write("cases.json", include_str!("../../examples/demo/cases.json"));
    let command =
        "run cmb-clin --data cases.json --model qwen --model local --model qwen-plus --model gpt --judge deepseek";
    let forecast = project.json(&format!("{command} --dry-run --json"));
    // Each of 4 models answers 12 turns, and the judge gives a verdict on each answer.
    assert_eq!(forecast["calls"]["planned"], 4 * 12 * 2);
    project.run("init").exits(2).says("exists already");
}

#[test]
fn a_users_own_task_and_prompt_need_no_recompiling() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    project.write(
        "rubrics/tasks/ward/ward.toml",
        "name = 'ward'\nreader = 'clinical'\nprompt = 'ward.txt'\nrubric = 'cmb-clin'",
    );
    project.write("prompts/ward.txt", "查房：{{ question }}");
    project.write("prompts/judge/dimensions.txt", "评 {{ answer }}");
    assert!(project.run("tasks").exits(0).stdout.contains("ward"));
    project.run(&RUN.replace("cmb-clin", "ward")).exits(0).says("Using your prompts/judge/dimensions.txt");
    assert_eq!(server.requests()[0].text(), "查房：第0例问题1？");
}

#[test]
fn the_table_lines_up_chinese_names() {
    let project = Project::empty();
    project.write("c.csv", "id,question,answer\n1,问,低盐饮食");
    project.write("a.csv", "id,model,answer\n1,通义千问,低盐饮食\n1,gpt,多喝水");
    let table = project.run("grade cmb-clin --data c.csv --answers a.csv --judge lexical").exits(0).stdout;
    let width = |name: &str| -> usize {
        let row = table.lines().find(|line| line.contains(name)).unwrap();
        row.chars().map(|character| if "通义千问".contains(character) { 2 } else { 1 }).sum()
    };
    assert_eq!(width("通义千问"), width("gpt"));
}

#[test]
fn the_library_runs_the_same_job_from_a_spawned_task() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 3, 2);
    let evaluation = clinjudge::Evaluation::run("cmb-clin", project.path("cases.json"), ["a"])
        .judge("judge")
        .config(project.path("clinjudge.toml"))
        .cache(None)
        .out(project.path("run"));
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let results = runtime.block_on(runtime.spawn(evaluation.clone().execute())).unwrap().unwrap();
    assert!(results.is_complete());
    let resumed = project.json(RUN);
    assert_eq!(resumed["calls"]["sent"], 0);
    let fluency = server.mean_usual_fluency();
    assert_eq!(metric(&resumed["results"][0], "fluency"), fluency);
    assert_eq!(results.value("a", "fluency"), Some(fluency));
    assert!(matches!(runtime.block_on(evaluation.repeats(2).execute()), Err(clinjudge::Error::Refused(_))));
}
