//! What the report says and leaves out, and the exports. `real_browser` tests what it does in a browser.

use calamine::{Data, Reader};
use serde_json::json;

use crate::support::project::{Project, RUN};
use crate::support::server::{Request, Response, Server, verdict};

/// The judge gives `a` fives and fours, `b` the same but for one case, and `c` twos.
fn graded(request: &Request) -> Response {
    let text = request.text();
    let is_even = (0..40).step_by(2).any(|case| text.contains(&format!("第{case}例病情")));
    match request.model() {
        "judge" | "judge-2" if text.contains("秘密cand-c") => request.say(&verdict([2; 4])),
        "judge" | "judge-2" if text.contains("秘密cand-b") && text.contains("第0例") => {
            request.say(&verdict([4; 4]))
        }
        "judge" | "judge-2" => request.say(&verdict([if is_even { 5 } else { 4 }; 4])),
        model => request.say(&format!("秘密{model}")),
    }
}

fn first_screen(project: &Project, arguments: &str) -> String {
    project.run(&format!("report {arguments} --lang en --out page.html")).exits(0);
    let page = project.read("page.html");
    page[page.find("<main>").unwrap()..page.find("<section").unwrap()].to_owned()
}

#[track_caller]
fn assert_says(page: &str, sentences: &[&str]) {
    sentences.iter().for_each(|words| assert!(page.contains(words), "no `{words}` in {page}"));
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
    let server = Server::start(|request| match request.model() == "cand-a" && request.text().contains("第1例") {
        true => request.say(""),
        false => graded(request),
    });
    let project = Project::new(&server, 3, 1);
    project.run(&format!("{RUN} --model b")).exits(3);
    assert_says(&first_screen(&project, "run"), &["1 of 6 items", "Empty answer (1)", "a lacks the most: 1 of 3"]);
}

#[test]
fn a_report_can_be_made_while_the_run_is_going() {
    let server = Server::start(|request| if request.number < 4 { graded(request) } else { Response::Stall });
    let project = Project::new(&server, 20, 1);
    project.configure(&server, "concurrency = 1", "");
    let mut running = project.command(RUN).spawn().unwrap();
    server.wait_for(5);
    assert_says(&first_screen(&project, "run"), &["has not finished", "Not run yet"]);
    running.kill().and_then(|()| running.wait()).unwrap();
}

#[test]
fn agree_puts_its_finding_into_the_runs_report() {
    let server = Server::start(graded);
    let project = Project::new(&server, 40, 1);
    project.json(&format!("{RUN} --model c --lang en"));
    let row = |it: &serde_json::Value| json!({"case": it["case"], "model": it["model"], "rater": "r", "scores": it["scores"]});
    project.write_lines("human.jsonl", project.lines("run/items.jsonl").iter().map(row));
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
    for word in ["秘密", "例病情", "例问题", "例参考", "病名", "理由"] {
        assert!(project.read("run/report.html").contains(word), "{word}");
        for end in [".html", ".csv", "-items.csv", ".md"] {
            assert!(!project.read(&format!("run/report-no-transcripts{end}")).contains(word), "{word} in {end}");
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
    ["r.csv", "r.xlsx", "r.md"].iter().for_each(|out| _ = project.run(&format!("report run --out {out}")).exits(0));

    assert!(project.read("r-items.csv").starts_with("\u{feff}run,task,model,case"));
    assert_says(&project.read("r-items.csv"), &["'@a|b,007,1,scored,'=1+1,"]);
    assert_says(&project.read("r.csv"), &[",clinjudge,,,completeness,1.0,1.0,"]);
    assert_says(&project.read("r.md"), &["| 1 | @a\\|b |", "| 2/2 |"]);

    let mut workbook: calamine::Xlsx<_> = calamine::open_workbook(project.path("r.xlsx")).unwrap();
    let items = workbook.worksheet_range("items").unwrap();
    assert_eq!(
        [&items[(1, 3)], &items[(1, 4)], &items[(1, 6)]],
        [&Data::String("007".into()), &Data::Float(1.0), &Data::String("=1+1".into())]
    );
    assert!(items[(2, 6)].to_string().ends_with("items.jsonl has it whole]"));
    assert!(workbook.worksheet_formula("items").unwrap().is_empty());
}

#[test]
fn a_model_that_is_first_only_for_anothers_gaps_is_not_called_the_highest() {
    let server = Server::start(|request| match request.model() == "cand-a" && request.text().contains("第1例") {
        true => request.say(""),
        false => graded(request),
    });
    let project = Project::new(&server, 2, 1);
    project.run("run cmb-clin --data cases.json --model a --model b --judge judge --out run").exits(3);
    let page = first_screen(&project, "run");
    assert_says(&page, &["No clear winner<", "a is ahead on the items scored for both, by +1.00"]);
    assert!(!page.contains("scores highest"));
}
