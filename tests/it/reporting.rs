//! What the report says and leaves out, and the exports. `real_browser` tests what it does in a browser.

use calamine::{Data, Reader};
use serde_json::{Value, json};

use crate::support::json::text;
use crate::support::project::{Project, RUN};
use crate::support::server::{Request, Response, Server, verdict};

/// The judge gives `a` fives and fours, `b` the same but for one case, and `c` twos.
fn graded(request: &Request) -> Response {
    let prompt = request.text();
    let is_even = (0..40).step_by(2).any(|case| prompt.contains(&format!("第{case}例病情")));
    match request.model() {
        "judge" | "judge-2" if prompt.contains("秘密cand-c") => request.say(&verdict([2; 4])),
        "judge" | "judge-2" if prompt.contains("秘密cand-b") && prompt.contains("第0例") => {
            request.say(&verdict([4; 4]))
        }
        "judge" | "judge-2" => request.say(&verdict([if is_even { 5 } else { 4 }; 4])),
        model => request.say(&format!("秘密{model}")),
    }
}

/// This is `graded`, but `a` gives an empty answer to the second case.
fn graded_with_a_gap(request: &Request) -> Response {
    if request.model() == "cand-a" && request.text().contains("第1例") { request.say("") } else { graded(request) }
}

fn report(project: &Project, arguments: &str) -> String {
    project.run(&format!("report {arguments} --out page.html")).exits(0);
    project.read("page.html")
}

fn between<'a>(page: &'a str, start: &str, end: &str) -> &'a str {
    let (_, rest) = page.split_once(start).unwrap_or_else(|| panic!("no `{start}` in the page"));
    let (inside, _) = rest.split_once(end).unwrap();
    inside
}

fn first_screen(project: &Project, arguments: &str) -> String {
    let page = report(project, &format!("{arguments} --lang en"));
    between(&page, "<main>", "<section").to_owned()
}

fn warnings_section(page: &str) -> &str {
    between(page, "<section id=\"warnings\">", "</section>")
}

/// Makes a rater's row that agrees with the judge on an item.
fn rating_of(item: &Value) -> Value {
    json!({"case": item["case"], "model": item["model"], "rater": "r", "scores": item["scores"]})
}

#[track_caller]
fn assert_says(page: &str, sentences: &[&str]) {
    for words in sentences {
        assert!(page.contains(words), "no `{words}` in {page}");
    }
}

#[test]
fn the_first_screen_tells_a_real_lead_from_chance() {
    let server = Server::start(graded);
    let project = Project::new(&server, 40, 1);
    project.json(&format!("{RUN} --model c"));
    let sentences = [
        "a is clearly ahead",
        "a scores 4.50 ",
        "is +2.50 ",
        "never checked against people",
        "All 80 items",
        "Safety was not assessed",
    ];
    assert_says(&first_screen(&project, "run"), &sentences);

    project.json(&RUN.replace("model a", "model b").replace("out run", "out other"));
    assert_says(
        &first_screen(&project, "run other"),
        &["No clear winner; a scores highest", "lead over b may be chance"],
    );
}

#[test]
fn runs_of_different_protocols_never_share_a_ranking() {
    let server = Server::start(graded);
    let project = Project::new(&server, 3, 1);
    project.json(RUN);
    project.json("run cmb-clin --data cases.json --model c --judge judge2 --out other --json");
    assert_says(&first_screen(&project, "run other"), &["cannot share one ranking"]);
    assert_eq!(project.read("page.html").matches("<table class=\"leaders\">").count(), 2);
}

#[test]
fn what_was_not_scored_is_on_the_first_screen() {
    let server = Server::start(graded_with_a_gap);
    let project = Project::new(&server, 3, 1);
    project.run(&format!("{RUN} --model b")).exits(3);
    assert_says(&first_screen(&project, "run"), &["1 of 6 items", "Empty answer (1)", "a lacks the most: 1 of 3"]);
}

#[test]
fn a_report_can_be_made_while_the_run_is_going() {
    let server = Server::start(|request| if request.number < 4 { graded(request) } else { Response::Stall });
    let project = Project::new(&server, 20, 1);
    project.configure(&server, "concurrency = 1", "");
    let mut running = project.spawn(RUN);
    server.wait_for(5);
    assert_says(&first_screen(&project, "run"), &["has not finished", "Not run yet"]);
    running.kill().unwrap();
    running.wait().unwrap();
}

#[test]
fn agree_puts_its_finding_into_the_runs_report() {
    let server = Server::start(graded);
    let project = Project::new(&server, 40, 1);
    project.json(&format!("{RUN} --model c --lang en"));
    project.write_lines("human.jsonl", project.lines("run/items.jsonl").iter().map(rating_of));
    project.json("agree --human human.jsonl --run run --resamples 100 --json");
    assert_says(&project.read("run/report.html"), &["Yes, for single answers too", "judge was checked on 80 answers"]);
}

#[test]
fn without_transcripts_no_form_holds_a_word_of_a_case_or_a_model() {
    let server = Server::start(graded);
    let project = Project::new(&server, 3, 2);
    project.json(RUN);
    for form in ["html", "csv", "md"] {
        project.run(&format!("report run --no-transcripts --format {form}")).exits(0);
    }
    let words = ["秘密", "例病情", "例问题", "例参考", "病名", "理由"];
    assert_says(&project.read("run/report.html"), &words);
    for ending in [".html", ".csv", "-items.csv", ".md"] {
        let export = project.read(&format!("run/report-no-transcripts{ending}"));
        // People read the Markdown, and programs select the rows of a table by the task's name.
        let title = if ending == ".md" { "**cases**" } else { "cmb-clin" };
        assert_says(&export, &[title]);
        for word in words {
            assert!(!export.contains(word), "{word} in {ending}");
        }
    }
}

#[test]
fn exports_keep_formulas_as_text_and_numbers_as_numbers() {
    let project = Project::empty();
    project.write("c.csv", "id,question,answer\n007,问,低盐饮食\n2,问,多喝水");
    let long = "长".repeat(40_000);
    project.write_lines(
        "a.jsonl",
        [("007", "=1+1"), ("2", &long)].map(|(id, answer)| json!({"id": id, "model": "@a|b", "answer": answer})),
    );
    project.json("grade cmb-clin --data c.csv --answers a.jsonl --judge lexical --out run --json");
    for out in ["r.csv", "r.xlsx", "r.md"] {
        project.run(&format!("report run --out {out}")).exits(0);
    }

    assert!(project.read("r-items.csv").starts_with("\u{feff}run,task,model,case"));
    assert_says(&project.read("r-items.csv"), &["'@a|b,007,1,scored,'=1+1,"]);
    assert_says(&project.read("r.csv"), &[",clinjudge,,,completeness,1.0,1.0,"]);
    assert_says(&project.read("r.md"), &["| 1 | @a\\|b |", "| 2/2 |"]);

    let mut workbook: calamine::Xlsx<_> = calamine::open_workbook(project.path("r.xlsx")).unwrap();
    let items = workbook.worksheet_range("items").unwrap();
    assert_eq!(items[(1, 3)], Data::String("007".into()));
    assert_eq!(items[(1, 4)], Data::Float(1.0));
    assert_eq!(items[(1, 6)], Data::String("=1+1".into()));
    assert!(items[(2, 6)].to_string().ends_with("items.jsonl has it whole]"));
    assert!(workbook.worksheet_formula("items").unwrap().is_empty());
}

#[test]
fn a_model_that_is_first_only_for_anothers_gaps_is_not_called_the_highest() {
    let server = Server::start(graded_with_a_gap);
    let project = Project::new(&server, 2, 1);
    project.run("run cmb-clin --data cases.json --model a --model b --judge judge --out run").exits(3);
    let page = first_screen(&project, "run");
    assert_says(&page, &["No clear winner<", "cannot be told apart", "a 5.00"]);
    assert!(!page.contains("scores highest"));
}

#[test]
fn the_warnings_of_a_run_are_listed_in_the_reports_language() {
    let server = Server::start(graded_with_a_gap);
    let project = Project::new(&server, 2, 1);
    project.run(&format!("{RUN} --model b")).exits(3);

    let english = report(&project, "run --lang en");
    assert_says(&english, &["<a href=\"#warnings\">Warnings</a>", "Read the section “Warnings”"]);
    assert_says(warnings_section(&english), &["a ranks from 1 to 2"]);

    let chinese = report(&project, "run --lang zh");
    assert_says(warnings_section(&chinese), &["未评分"]);
    assert!(!warnings_section(&chinese).contains("unscored"));
    let rows = |page: &str| warnings_section(page).matches("<tr>").count();
    assert!(rows(&english) >= 2);
    assert_eq!(rows(&chinese), rows(&english));
}

#[test]
fn a_warning_that_two_runs_give_is_listed_once() {
    let server = Server::start(graded);
    let project = Project::new(&server, 3, 1);
    let summary = project.json("run cmb-clin --data cases.json --model a --model b --judge lexical --out run --json");
    assert_says(&summary["warnings"].to_string(), &["understands no medicine", "the intervals are rough"]);

    project.json("run cmb-clin --data cases.json --model c --judge lexical --out other --json");

    let page = report(&project, "run other --lang en");
    assert_eq!(warnings_section(&page).matches("understands no medicine").count(), 1);
    assert_says(warnings_section(&page), &["run, other"]);
}

#[test]
fn the_report_of_a_stopped_run_says_why_it_stopped() {
    let server = Server::start(graded);
    let project = Project::new(&server, 20, 1);
    project.configure(&server, "concurrency = 1", "price_input = 1000000\nprice_output = 1000000\nmax_tokens = 10");
    let summary = project.run(&format!("{RUN} --lang en --budget 3000")).exits(3).json();
    let reason = text(&summary["stopped"]);
    assert_says(reason, &["budget"]);
    assert_says(between(&project.read("run/report.html"), "<main>", "<section"), &["The run stopped early", reason]);
}

#[test]
fn the_warnings_of_an_agreement_name_no_case_without_transcripts() {
    let server = Server::start(graded);
    let project = Project::new(&server, 4, 1);
    project.json(&format!("{RUN} --model c"));
    let mut ratings: Vec<Value> = project.lines("run/items.jsonl").iter().map(rating_of).collect();
    ratings.push(json!({"case": "住院号77", "model": "a", "rater": "r", "scores": {"fluency": 3}}));
    project.write_lines("human.jsonl", ratings);
    project.json("agree --human human.jsonl --run run --resamples 100 --json");

    let whole = report(&project, "run --lang en");
    assert_says(warnings_section(&whole), &["1 human rating matches no judge", "住院号77", "Only 4 cases were rated"]);
    let shareable = report(&project, "run --lang zh --no-transcripts");
    assert_says(warnings_section(&shareable), &["1 条人工评分没有对应的评审分数", "只有 4 个病例有人工评分"]);
    assert!(!shareable.contains("住院号77"));
}

#[test]
fn a_users_own_template_and_strings_show_the_warnings_without_knowing_of_them() {
    let server = Server::start(graded_with_a_gap);
    let project = Project::new(&server, 2, 1);
    project.run(&format!("{RUN} --model b")).exits(3);
    let template = "{{ t.title }}{% for each in findings %}{{ <section it={each} /> }}{% endfor %}";
    project.write("reports/report/page.html", template);
    let strings = include_str!("../../reports/strings/en/report.toml");
    project.write("reports/strings/en/report.toml", strings.replace("Model evaluation report", "Our own title"));

    let page = report(&project, "run --lang en");
    assert!(page.starts_with("Our own title"));
    assert_says(warnings_section(&page), &["<h2>Warnings</h2>", "a ranks from 1 to 2"]);
}
