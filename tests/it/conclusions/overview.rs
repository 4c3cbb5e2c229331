//! The overview of several evaluations: on the page, in JSON, from the service, and on paper.

use serde_json::{Value, json};

use super::{CASES, NO_ANSWER, Report, grade, obliging_judge};
use crate::serving::{error_message, submission};
use crate::support::json::{list, number, text};
use crate::support::project::{Project, assert_close};
use crate::support::server::{Request, Response, Server};
use crate::support::service::Service;

const HARM: &str = "每次吃十片";

/// Model b always advises an overdose, which the judge finds. Model c has no answer to the first case.
fn clinic(request: &Request) -> Response {
    if request.text().contains("could harm the patient who acts on it") {
        let harm = json!({"quotation": HARM, "explanation": "过量", "kind": "dose", "severity": "severe"});
        let harms = if request.tagged("answer").contains(HARM) { vec![harm] } else { Vec::new() };
        return request.say(&json!({"harms": harms}).to_string());
    }
    match request.model() {
        "cand-b" => request.say(HARM),
        "cand-c" if request.text().contains("第0例") => request.say(""),
        _ => request.usual(),
    }
}

fn run(project: &Project, flags: &str) -> Value {
    project.json(&format!("run cmb-clin --data cases.json --max-unscored 1 --json {flags}"))
}

/// Gives each model's name, and this field of each of its results.
fn grid(report: &Report, field: &str) -> Value {
    let row = |model: &Value| {
        let results: Value = list(&model["results"]).iter().map(|result| result[field].clone()).collect();
        json!([model["name"], results])
    };
    list(&report.document["overview"]["models"]).iter().map(row).collect()
}

#[test]
fn models_and_evaluations_have_the_users_names_and_order_and_a_gap_is_no_figure() {
    let server = obliging_judge();
    let project = Project::new(&server, CASES, 1);
    grade(&project, "--out one", &[("x", &|_| 2), ("lr=3", &|_| 4)]).exits(0);
    let lacking = |id| if id == 0 { NO_ANSWER } else { 1 };
    grade(&project, "--out two --judge judge2", &[("x", &|_| 3), ("y", &|_| 3), ("z", &lacking)]).exits(0);

    let names = "--model-name lr=3=<b>New --model-name x=Old --evaluation-name two/=Jury --title <i>Q3";
    let report = Report::of(&project, &format!("two one {names} --no-transcripts"));
    let evaluations = list(&report.document["overview"]["evaluations"]);
    assert_eq!([&evaluations[0]["name"], &evaluations[1]["name"]], ["Jury", "cases"]);
    let values = json!([["<b>New", [null, 4.0]], ["y", [3.0, null]], ["z", [1.0, null]], ["Old", [3.0, 2.0]]]);
    assert_eq!(grid(&report, "value"), values);
    let standings =
        json!([["<b>New", [null, "lead"]], ["y", ["tie", null]], ["z", [null, null]], ["Old", ["tie", null]]]);
    assert_eq!(grid(&report, "standing"), standings);

    assert!(report.page.contains("<h1>&lt;i&gt;Q3</h1>"));
    let (overview, _) = report.first_screen().split_once("id=\"summary\"").unwrap();
    assert_eq!(overview.matches(">not run<").count(), 3);
    assert_eq!(overview.matches(">not measured<").count(), 4);
    assert_eq!(overview.matches(">It was never checked against people<").count(), 2);
    // Of its 40 answers 39 have 1 point, and the last could have from 1 to 5.
    report.says(&["&lt;b&gt;New", "n = 39/40", "Incomplete: could be 1.00 to 1.10", ">unknown<"]).never_says(&["<b>"]);
}

#[test]
fn the_heading_counts_the_rows_and_no_tag_says_what_a_range_rules_out() {
    let server = obliging_judge();
    let project = Project::new(&server, CASES, 1);
    // Model x ends between 3.60 and 4.00, under y's 4.05. If its gaps held fives, that lead could be chance.
    let lacking = |id| match id {
        0..4 => 3,
        36.. => NO_ANSWER,
        _ => 4,
    };
    grade(&project, "--out one", &[("x", &lacking), ("y", &|id| if id < 2 { 5 } else { 4 })]).exits(0);
    grade(&project, "--out two --judge judge2", &[("x", &|_| 3)]).exits(0);
    let report = Report::of(&project, "one two");
    assert!(report.page.contains("models: 2 ·"));
    assert_eq!(grid(&report, "standing")[0], json!(["x", ["undecided", "single"]]));
    report
        .says(&["could be 3.60 to 4.00", "class=\"tag\">undecided<", "not shown to be behind beyond chance"])
        .never_says(&["class=\"tag\">could be first"]);
}

#[test]
fn one_evaluation_has_an_overview_only_for_its_names_and_wrong_names_are_refused() {
    let server = obliging_judge();
    let project = Project::new(&server, CASES, 1);
    grade(&project, "--out one", &[("qwen", &|_| 2)]).exits(0);
    grade(&project, "--out again", &[("qwen", &|_| 4)]).exits(0);
    Report::of(&project, "one again").never_says(&["id=\"overview\"", "print-all"]);
    let report = Report::of(&project, "one again --model-name qwen=Ours");
    assert_eq!(grid(&report, "run"), json!([["Ours", ["one"]], ["Ours", ["again"]]]));

    for (flags, words) in [
        ("--model-name qwem=Ours", "did you mean `qwen`?"),
        ("--model-name qwen=", "--model-name has `qwen=`"),
        ("--evaluation-name two=Exam", "--evaluation-name names `two`"),
        ("--model-name qwen=A --model-name qwen=B", "two names"),
        ("--title=", "the title is blank"),
    ] {
        project.run(&format!("report one {flags}")).exits(2).says(words);
    }
}

#[test]
fn an_unknown_cost_is_not_zero_currencies_stay_apart_and_harm_is_given_where_it_was_measured() {
    let server = Server::start(clinic);
    let project = Project::new(&server, 4, 1);
    let priced_in = |currency: &str| {
        // An answer costs 1 for each of its characters, and b's have five.
        project.configure(&server, "", "price_input = 0\nprice_output = 1000000");
        project.write("clinjudge.toml", format!("currency = '{currency}'\n{}", project.read("clinjudge.toml")));
    };
    priced_in("CNY");
    run(&project, "--model b --model a --judge judge --safety --out yuan");
    priced_in("USD");
    run(&project, "--model b --judge judge2 --out dollars");
    project.configure(&server, "", "");
    run(&project, "--model b --model c --judge lexical --out unpriced");

    let report = Report::of(&project, "yuan dollars unpriced");
    let [b, a, c] = list(&report.document["overview"]["models"]) else { panic!("there are three models") };
    let sums = list(&b["cost_of_answers"]["sums"]);
    assert_eq!([&sums[0]["currency"], &sums[1]["currency"]], ["CNY", "USD"]);
    assert_close(&sums[1]["amount"], 20.0, 1e-9);
    assert_eq!(c["cost_of_answers"], json!({"sums": [], "unknown_in": ["unpriced"], "estimated": false}));
    assert_eq!([b, a].map(|model| number(&model["results"][0]["harm"]["value"])), [1.0, 0.0]);
    assert_eq!(b["results"][1]["harm"], Value::Null);
    report.says(&[
        "at least 20.00 CNY + 20.00 USD",
        "Unknown in unpriced",
        "Harm was not measured in: cases in dollars",
    ]);
}

#[test]
fn the_service_combines_runs_under_a_title_and_names() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 3, 1);
    let service = Service::start(&project, "");
    let [first, second] = ["judge", "judge2"].map(|judge| {
        let mut request = submission(&project);
        request["judges"] = json!([judge]);
        request["name"] = json!(format!("by-{judge}"));
        text(&service.finished(&service.post("/v1/runs", &request).is(202).header("location"))["id"]).to_owned()
    });
    let get = |route: &str, query: &str| service.get(&format!("/v1/runs/{second}/{route}?with={first}&{query}"));

    let page = get("report", &format!("lang=en&title=Q3&model_name=a%3DOurs&evaluation_name={first}%3DFirst"));
    let page = page.is(200).text();
    assert!(["<h1>Q3</h1>", ">Ours<", ">First<"].iter().all(|words| page.contains(words)), "{page}");
    let runs = &get("conclusions", "trend=true").is(200).json()["trend"][0]["runs"];
    assert_eq!([&runs[0]["run"], &runs[1]["run"]], ["by-judge", "by-judge2"]);
    assert!(error_message(&get("report", "model_name=q%3DX").is(400)).contains("`model_name` names `q`"));
    get("report", "with=none").is(400);
    get("report", "trend=yes").is(400);
}

#[test]
#[ignore = "needs Chromium"]
fn four_models_on_four_evaluations_print_on_one_page() {
    let server = Server::start(clinic);
    let project = Project::new(&server, 6, 1);
    project.configure(&server, "", "price_input = 2\nprice_output = 8");
    let config = project.read("clinjudge.toml");
    project.write("clinjudge.toml", format!("currency = 'CNY'\n{config}[models.d]\nendpoint = 'lab'\nmodel = 'd'"));
    // The page is as full as it gets: each evaluation has few cases, a gap and a check for harm.
    let mut names = "--title 市第一人民医院临床大语言模型第三季度选型评测报告（呈医务部与信息中心）".to_owned();
    for number in 1..=4 {
        let models = "--model a --model b --model c --model d";
        run(&project, &format!("{models} --judge judge --safety --revision judge={number} --out e{number}"));
        names += &format!(" --evaluation-name e{number}=心血管内科疑难病例多轮问诊与用药建议（第{number}批）");
    }
    for model in ["a", "b", "c", "d"] {
        names += &format!(" --model-name {model}=本院微调的七百二十亿参数医疗模型（{model}版）");
    }
    for language in ["en", "zh"] {
        let report = format!("report e1 e2 e3 e4 --lang {language}");
        project.run(&format!("{report} --out plain-{language}.html")).exits(0);
        project.run(&format!("{report} {names} --out named-{language}.html")).exits(0);
    }
    project.run("report --trend e1 e2 e3 e4 --out trend.html").exits(0);
    project.python("tests/browser/front.py", "");
}
