//! What a run or a comparison has to say about how its figures came about.

use serde_json::{Value, json};

use crate::support::json::assert_lacks;
use crate::support::project::{Project, RUN};
use crate::support::server::{Request, Response, Server};

const ASK: &str = "run cmb-clin --data cases.json --model a --judge lexical";
const UNLIKE: &str = "not asked alike";
const CACHED: &str = "came from the cache";
const TASK: &str = "name = 'fever'\nreader = 'rows'\nprompt = 'candidate/label.txt'\nparser = 'label'\n\
                    metrics = ['accuracy']\ninstruction = '是否发热？'\nfields = { text = '' }\n\
                    labels = { 1 = '发热', 0 = '正常' }\n";

fn fever(server: &Server) -> Project {
    let project = Project::new(server, 0, 0);
    let row = |id: usize| {
        let ward = if id < 3 { " " } else { "东区" };
        let note = "长".repeat(101);
        let text = format!("体温{id}");
        json!({"id": id, "text": text, "label": id % 2, "ward": ward, "note": note, "meta": {"bed": id % 2}})
    };
    project.write_lines("rows.jsonl", (0..12).map(row));
    project.write_lines("examples.jsonl", (20..26).map(row));
    project.write_lines("others.jsonl", (30..36).map(row));
    project.write("fever.toml", TASK);
    project
}

#[test]
fn compare_names_what_differs_in_how_the_candidates_were_asked() {
    let server = Server::start(|request| request.say("发热"));
    let project = fever(&server);
    let run = |flags: &str| project.run(&format!("run fever.toml --data rows.jsonl {flags}")).exits(0);
    run("--model a --out base");
    run("--model b --out alike");
    assert!(!project.run("compare base alike").exits(0).stderr.contains(UNLIKE));

    project.write("own.txt", "{{ question }}，请回答");
    run("--model b --out template --prompt own.txt");
    project.run("compare base template").exits(0).says("they differ in the prompt template.");
    run("--model a --out shots --examples examples.jsonl --shots 2");
    run("--model b --out others --examples others.jsonl --shots 2");
    project.run("compare base shots").exits(2).says("another way of asking: --shots");
    project.run("compare base shots --mix-protocols").exits(0).says("they differ in --shots.");
    project.run("compare shots others").exits(0).says("they differ in the worked examples.");

    project.edit("fever.toml", "是否发热？", "38 度以上算发热。");
    project.edit("clinjudge.toml", "model = 'cand-b'", "model = 'cand-b'\nsystem = '你是护士'\ntemperature = 1.0");
    run("--model b --out changed");
    let comparison = project.json("compare base changed --baseline a --json");
    let parts = "b and a on fever were not asked alike: they differ in the system prompt, the task's `instruction`, \
                 the model's `temperature`.";
    assert!(comparison["warnings"].to_string().contains(parts), "{comparison}");
    run("--model a --model b --out together");
    project.run("compare together").exits(0).says("they differ in the system prompt.");
}

#[test]
fn a_tenth_of_the_answers_from_the_cache_draws_the_warning() {
    for (tried, warning) in [(1, None), (2, Some("2 of a's 20 answers")), (19, Some("19 of a's 20 answers"))] {
        let server = Server::start(Request::usual);
        let project = Project::new(&server, 20, 1);
        project.run(&format!("{ASK} --out trial --limit {tried}")).exits(0);
        let output = project.run(&format!("{ASK} --out whole")).exits(0);
        match warning {
            Some(count) => _ = output.says(&format!("{count} {CACHED}")),
            None => assert!(!output.stderr.contains(CACHED)),
        }
    }
}

#[test]
fn calls_that_were_refused_at_the_stop_are_counted_and_resuming_reuses_nothing_old() {
    let server = Server::start(|request| match request.number {
        4 | 5 => Response::error(402, "", "Spent"),
        _ => request.usual(),
    });
    let project = Project::new(&server, 10, 1);
    project.configure(&server, "concurrency = 1", "");
    let command = format!("{ASK} --out run");
    let table = project.run(&command).exits(3).stdout;
    assert!(table.contains("4 calls finished before the stop (0 retries, 0 failed), 1 more was refused"), "{table}");
    let calls = &project.run(&format!("{command} --json")).exits(3).json()["calls"];
    assert_eq!([&calls["sent"], &calls["failed"], &calls["unfinished"]], [0, 0, 1]);

    // The cache still has the replies of a journal that is lost.
    project.write("run/journal.jsonl", "");
    let output = project.run(&format!("{command} --json")).exits(0);
    assert!(!output.stderr.contains(CACHED), "{}", output.stderr);
    assert_eq!(output.json()["calls"]["cached"], 4);
    assert_lacks(&output.json()["calls"], "unfinished");
}

#[test]
fn the_slices_of_a_keyed_task_are_checked_like_any_others() {
    let server = Server::start(|request| request.say("发热"));
    let project = fever(&server);
    project.write("fever.toml", format!("{TASK}slices = ['ward', 'floor', 'note', 'meta.bed']\n"));
    let command = "run fever.toml --data rows.jsonl --model a --json";
    for flags in ["", "--slice ward"] {
        let output = project.run(&format!("{command} {flags}")).exits(0);
        let output = output.says("3 of 12 questions of fever have no `ward`").says("has a value in `floor`");
        let summary = output.says("left out: `note`").json();
        let slices = &summary["results"][0]["slices"];
        assert_eq!(slices["ward"]["东区"]["accuracy"]["total"], 9);
        assert_eq!(slices["meta.bed"]["1"]["accuracy"]["value"], 1.0);
        assert_lacks(slices, "note");
    }
    project.run(&format!("{command} --slice note")).exits(2).says("a column of categories");
}

#[test]
fn a_built_in_task_is_quiet_on_absent_columns_and_not_on_blanks() {
    let project = Project::empty();
    project.write("exam.csv", "id,question,A,B,answer,科目\n1,一,x,y,A,内\n2,二,x,y,A,\n3,三,x,y,B,外\n");
    project.write("a.csv", "id,answer\n1,A\n2,B\n3,B\n");
    let output = project.run("grade exam --data exam.csv --answers a.csv").exits(0);
    assert!(!output.says("1 of 3 questions of exam has no `科目`").stderr.contains("has a value in"));
}

fn prompt_row(task: &str, id: usize, target: &str) -> Value {
    let input = format!("{task} {id}");
    json!({"input": input, "target": target, "answer_choices": ["相关"], "task_dataset": task, "sample_id": id})
}

#[test]
fn one_task_of_a_shared_file_makes_a_partial_submission() {
    let server = Server::start(|request| request.say("相关"));
    let project = Project::new(&server, 0, 0);
    let rows = [("KUAKE-IR", 1), ("MedDG", 2), ("MedDG", 3)].map(|(task, id)| prompt_row(task, id, ""));
    project.write_lines("test.json", rows.clone());
    project.write_lines("own.json", rows.into_iter().take(1));
    let run = |task: &str, file: &str| project.run(&format!("run {task} --data {file} --model a")).exits(0);
    run("promptcblue/kuake-ir", "test.json").says("partial: promptcblue/kuake-ir has 1 of the file's 3 rows");
    assert!(!run("promptcblue/kuake-ir", "own.json").stderr.contains("submission is partial"));
    assert!(!run("promptcblue", "test.json").stderr.contains("submission is partial"));
}

#[test]
fn only_the_tasks_without_a_key_are_said_to_have_no_scores() {
    let server = Server::start(|request| request.say("相关"));
    let project = Project::new(&server, 0, 0);
    project.write_lines("dev.json", [prompt_row("KUAKE-IR", 1, "相关"), prompt_row("MedDG", 2, "")]);
    let output = project.run("run promptcblue --data dev.json --model a").exits(0);
    assert!(!output.says("The data of promptcblue/meddg has no answers").stderr.contains("there are no scores"));
    let output = project.run("run promptcblue/meddg --data dev.json --model a").exits(0);
    assert!(!output.says("there are no scores").stderr.contains("--key"), "this task takes none");
}

#[test]
fn an_error_inside_a_200_is_sorted_whatever_its_fields_are_called() {
    let baidu = |code: u32, message: &str| json!({"error_code": code, "error_msg": message});
    let refusals = [
        (baidu(17, "Open api daily request limit reached"), 3, "out of credit or quota"),
        (baidu(19, "Open api total request limit reached"), 3, "out of credit or quota"),
        (baidu(111, "Access token expired"), 2, "API key"),
        (json!({"code": 401, "msg": "请先登录"}), 2, "API key"),
        (json!({"base_resp": {"status_code": 1026, "status_msg": "input new_sensitive"}}), 3, "filtered"),
        (json!({"code": "E7", "msg": "科室未备案"}), 3, "科室未备案"),
        (json!({"success": false, "message": "科室未备案"}), 3, "科室未备案"),
    ];
    for (body, exit, advice) in refusals {
        for body in [body.to_string(), format!("data: {body}\n\n")] {
            let server = Server::start(move |_| Response::raw(200, &body));
            let project = Project::new(&server, 2, 1);
            project.configure(&server, "max_attempts = 1", "");
            assert!(!project.run(RUN).exits(exit).says(advice).stderr.contains("base_url"));
        }
    }

    let throttle = baidu(18, "Open api qps request limit reached").to_string();
    let server = Server::start(move |request| match request.number {
        0 => Response::raw(200, &throttle),
        _ => request.usual(),
    });
    let project = Project::new(&server, 1, 1);
    project.configure(&server, "max_attempts = 1", "");
    assert_eq!(project.json(RUN)["calls"]["retries"], 1);
}
