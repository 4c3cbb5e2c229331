//! A study that has grown over two runs: its plans, its top-ups, its report, and the names that it hides.

use serde_json::{Value, json};

use crate::serving::{FROM_A_PAGE, assert_shows, error_message, send_with};
use crate::study_design::cases_by_model;
use crate::study_support::{answer, grade, rate_all, usual_answers, write_cases};
use crate::support::json::{list, text};
use crate::support::project::Project;
use crate::support::server::{Server, verdict};
use crate::support::service::Service;

const STUDY: &str = "runs/june/studies/1";
const FROM_A_BROWSER: (&str, &str) = ("accept", "text/html");

/// Both runs have 30 cases. The models a and b are in `june` and c is in `july`, each with 6 rated answers.
fn rated_over_two_runs() -> Project {
    let project = Project::empty();
    write_cases(&project, "cases.json", 30);
    grade(&project, "june", usual_answers(&["a", "b"], 30), "");
    grade(&project, "july", usual_answers(&["c"], 30), "");
    project.json("study new runs/june --rater x --rater y --size 12 --json");
    project.run("study add runs/june --run runs/july").exits(0).says("now count in the run july too.");
    rate_all(&project, STUDY);
    project
}

#[test]
fn more_answers_are_of_every_model_of_the_study_whichever_run_has_it() {
    let project = rated_over_two_runs();
    project.run("study add runs/june --size 12 --overlap 25%").exits(0).says("(a × 4, b × 4, c × 4)");
    let cases = cases_by_model(&project, "june");
    assert!(cases["a"].len() == 10 && cases["b"] == cases["a"] && cases["c"] == cases["a"]);
    // The three answers that both raters get are one of each model.
    let study = project.read_json(&format!("{STUDY}/study.json"));
    let order_of = |rater: usize| list(&study["raters"][rater]["order"]).iter().filter_map(Value::as_u64);
    let shared = order_of(0).filter(|&answer| answer >= 18 && order_of(1).any(|other| other == answer));
    let mut models: Vec<&str> = shared.map(|answer| text(&study["answers"][answer as usize]["model"])).collect();
    models.sort_unstable();
    assert_eq!(models, ["a", "b", "c"]);
    // The first character of an answer tells its model.
    for (drawn, shown) in list(&study["answers"]).iter().zip(project.lines(&format!("{STUDY}/blinded.jsonl"))) {
        assert_eq!(text(&shown["answer"])[..3], text(&answer(text(&drawn["model"]), 0, 0)["answer"])[..3]);
    }

    project.run("study add runs/june --size 1 --model c").exits(0).says("(c × 1)");
    project.run("study add runs/june --size 8 --run runs/june").exits(0).says("Nothing was added for c");
    project.run("study add runs/july").exits(0).says("added to study 1 of runs/june").says("(c × 3)");
}

#[test]
fn a_plan_builds_on_the_ratings_that_there_are() {
    let project = rated_over_two_runs();
    // An answer takes 80 seconds, so one rater has time for 12, which with the 18 make the 30 that a verdict needs.
    let planned = project.run("study plan runs/june --raters 1 --minutes 17 --json").exits(0);
    let plan = planned.says("clinjudge study add runs/june --study 1 --size 12 --overlap 0%").json();
    assert_eq!(plan["adds_to"], json!({"run": "june", "study": 1, "answers": 18, "rated": 18}));
    assert_eq!([&plan["size"], &plan["models"], &plan["cases"]], [12, 3, 10]);
    assert!(plan["fit_from"].is_number());

    let service = Service::start(&project, "");
    let of_july = service.post("/v1/runs/july/study-plan", &json!({"raters": 1, "minutes": 600})).is(200).json();
    assert_eq!([&of_july["size"], &of_july["adds_to"]["answers"]], [24, 18]);
    assert_eq!(of_july["top_up_page"], "/runs/june/studies/1?size=24&overlap=0&run=july#top-up");
    let page = service.get(text(&of_july["top_up_page"])).is(200);
    assert_shows(&page, "<option value=\"july\" selected>");
    assert_shows(&page, "value=\"24\"");

    project.json("study add runs/june --size 99 --json");
    project.run("study plan runs/june --raters 1 --minutes 60").exits(2).says("nothing left to plan");
}

#[test]
fn a_report_has_all_the_models_of_a_study_and_their_pooled_verdict() {
    let project = rated_over_two_runs();
    project.write("runs/june/run-notes.json", json!({"format": 1, "name": "六月三家"}).to_string());
    let service = Service::start(&project, "");
    assert_shows(&service.get("/runs/june/studies/1"), "/v1/runs/june/report?study=1");
    let conclusions = service.get("/v1/runs/june/conclusions?study=1").is(200).json();
    let judge = &conclusions["conclusions"][1];
    assert_eq!(judge["agreements"][0]["dimensions"][0]["answers"], 18);
    assert_eq!([&judge["out_of_date"], &judge["unrated_models"]], [&json!(false), &json!([])]);
    assert_eq!(judge["runs"], json!(["july", "六月三家"]));
    assert_shows(&service.get("/v1/runs/june/report?study=1&lang=en").is(200), "checked on 18 answers");
    assert_eq!(judge["agreements"][0]["study"], "july + 六月三家");
    assert_eq!(service.get("/v1/runs/june/report?study=2").is(400).json()["error"]["field"], "study");

    let of_july = send_with(&service, "GET /v1/runs/july/report?lang=zh", &[FROM_A_BROWSER], "").is(200);
    assert_shows(&of_july, "六月三家 的评分任务还评了其他模型（a、b）的 12 个回答。这些评分没有丢失");
    assert!(!of_july.text().contains("须全部相同"));
}

#[test]
fn a_mean_of_few_ratings_is_not_passed_off_as_a_corrected_score() {
    let project = rated_over_two_runs();
    let agree = |flags: &str| project.run(&format!("agree --run runs/june --resamples 100 {flags}")).exits(0);
    let printed = agree("--lang en").stdout;
    assert_eq!(printed.matches("not corrected: raters' mean").count(), 2, "{printed}");
    assert!(printed.contains("Among the largest differences") && !printed.contains("Far apart"), "{printed}");
    assert!(project.read("runs/june/report.html").contains("两者之差不能说明评审偏宽或偏严"));
    let corrected = &agree("--json").json()["corrected"][0];
    assert!(corrected["value"].is_number() && corrected["lambda"] == 0.0);

    // The judge and the raters both go by the case's id, so with enough cases the judge has a say.
    project.json("study add runs/june --size 27 --json");
    rate_all(&project, STUDY);
    assert!(!agree("--lang en").stdout.contains("not corrected"));
}

#[test]
fn an_organiser_hides_further_names_in_old_and_new_answers() {
    let project = Project::empty();
    write_cases(&project, "cases.json", 4);
    let said = |case: u32| json!({"id": case, "model": "a", "answer": "请到仁心云或 CareGuide 复诊。"});
    grade(&project, "june", (0..4).map(said).collect(), "");
    let shown = || -> Vec<Value> {
        project.lines(&format!("{STUDY}/blinded.jsonl")).iter().map(|shown| shown["answer"].clone()).collect()
    };
    project.json("study new runs/june --rater x --size 2 --blind-name 仁心云 --json");
    assert_eq!(shown(), ["请到■■■或 CareGuide 复诊。"; 2]);

    let service = Service::start(&project, "");
    let add = |names: &str| {
        let request = json!({"blind_names": [names]}).to_string();
        send_with(&service, "POST /v1/runs/june/studies/1/add?lang=zh", &[FROM_A_PAGE], request)
    };
    assert_eq!(error_message(&add("云").is(400)), "“另需隐去的名称” 中有 “云”；每个名称应有 2 到 60 个字符");
    let study = add("careguide，别的名称").is(200).json();
    assert_eq!(study["messages"], json!(["已对评分者隐去 careguide、别的名称，目前共 2 处。"]));
    assert_eq!([&study["answers"], &study["masked"]["answers"], &study["masked"]["hidden"][1]["count"]], [2, 2, 2]);
    project.json("study add runs/june --size 2 --json");
    assert_eq!(shown(), ["请到■■■或 ■■■ 复诊。"; 4]);
}

#[test]
fn a_command_prints_only_the_links_that_it_has_made() {
    let project = rated_over_two_runs();
    let links_in = |command: &str| {
        let printed = project.run(&format!("study {command}")).exits(0).stdout;
        (printed.matches("/rate/").count(), printed.contains("--blind-name"))
    };
    assert_eq!(links_in("add runs/june --size 6"), (2, true));
    assert_eq!(links_in("show runs/july"), (2, true));
    for command in ["reissue runs/june --rater 2", "hand-on runs/june --from x --rater z"] {
        assert_eq!(links_in(command), (1, false), "{command}");
    }
    for command in ["export runs/june", "import runs/june sheets/2-y.xlsx", "archive runs/june", "restore runs/june"] {
        assert_eq!(links_in(command), (0, false), "{command}");
    }
}

#[test]
fn a_report_that_is_opened_from_the_pages_names_no_flag_and_no_command() {
    let project = Project::empty();
    write_cases(&project, "cases.json", 30);
    let server =
        Server::start(|request| if request.is_for_judge() { request.say(&verdict([4; 4])) } else { request.usual() });
    project.configure(&server, "", "");
    project.json("run cmb-clin --data cases.json --model a --model b --judge judge --out runs/r --json");
    let service = Service::start(&project, "");
    for language in ["en", "zh"] {
        let report = |headers: &[(&str, &str)]| {
            send_with(&service, &format!("GET /v1/runs/r/report?lang={language}"), headers, "").is(200).text()
        };
        for words in ["--safety", "clinjudge audit"] {
            assert!(report(&[]).contains(words) && !report(&[FROM_A_BROWSER]).contains(words), "{words}");
        }
    }
}
