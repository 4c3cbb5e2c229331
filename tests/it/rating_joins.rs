//! `agree` joins a rating to the answer that was rated, or says why it cannot, and drops nothing without a word.

use std::sync::atomic::{AtomicU8, Ordering};

use serde_json::{Value, json};

use crate::support::json::{find, list, text};
use crate::support::project::{Project, RUN};
use crate::support::server::{Server, verdict};

const AGREE: &str = "agree --human h.csv --run run --resamples 100 --json";

/// Each answer is `第N号回答`, with a number of its own, and every judge gives it 1 + N % 5.
fn judged_run(flags: &str) -> Project {
    let answers = AtomicU8::new(0);
    let server = Server::start(move |request| {
        if !request.is_for_judge() {
            return request.say(&format!("第{}号回答", answers.fetch_add(1, Ordering::SeqCst)));
        }
        let number = (0..40).find(|number| request.text().contains(&format!("第{number}号回答"))).unwrap();
        request.say(&verdict([1 + number % 5; 4]))
    });
    let project = Project::new(&server, 4, 1);
    project.configure(&server, "", "temperature = 0.7");
    project.json(format!("{RUN} {flags}").trim());
    project
}

/// Writes a rating of every item that is the judge's score. `cells` gives what stands between the case and that.
fn rate_as_the_judge(project: &Project, header: &str, cells: impl Fn(&Value) -> String) {
    let line = |item: &Value| format!("{},{},{}\n", text(&item["case"]), cells(item), item["scores"]["fluency"]);
    let lines: String = project.lines("run/items.jsonl").iter().rev().map(line).collect();
    project.write("h.csv", format!("case,{header},fluency\n{lines}"));
}

fn repeat_of(item: &Value) -> u64 {
    item["repeat"].as_u64().unwrap_or(0)
}

#[track_caller]
fn assert_agrees_on(agreement: &Value, judge: &str, answers: usize) {
    let result = find(&agreement["results"], "judge", judge);
    assert_eq!((&result["n"], &result["item"]["spearman"]["value"]), (&json!(answers), &json!(1.0)), "{judge}");
}

#[test]
fn ratings_of_repeats_are_joined_by_their_text_or_refused() {
    let project = judged_run("--repeats 3");
    rate_as_the_judge(&project, "answer", |item| format!(" {} ", text(&item["answer"])));
    assert_agrees_on(&project.run(AGREE).exits(0).says("were joined by the answer's text").json(), "judge", 12);
    assert!(project.read("run/report.html").contains("已按回答的文本对应"));

    rate_as_the_judge(&project, "answer", |_| "别的回答".to_owned());
    project.run(AGREE).exits(2).says("h.csv: row 2").says("its text is not that of just one");
    rate_as_the_judge(&project, "遍", |item| repeat_of(item).to_string());
    project.run(AGREE).exits(2).says("add a `repeat` column").says("--column human.repeat=SOURCE");
    assert_agrees_on(&project.json(&format!("{AGREE} --column human.repeat=遍")), "judge", 12);

    rate_as_the_judge(&project, "repeat", |item| (repeat_of(item) + 1).to_string());
    project.run(AGREE).exits(2).says("count repeats from 0");
}

#[test]
fn a_judges_file_without_repeats_is_not_taken_for_the_first() {
    let project = Project::empty();
    project.write("j.csv", "case,fluency\n1,1\n2,3\n");
    project.write("h.csv", "case,repeat,fluency\n1,0,1\n1,1,5\n2,0,3\n");
    project.run("agree --human h.csv --judged j.csv").exits(2).says("add a `repeat` column to it");
}

#[test]
fn repeats_with_one_text_take_a_raters_rows_in_order() {
    let project = Project::empty();
    project.write("j.csv", "case,repeat,answer,fluency\n1,0,休息,1\n1,1,休息,2\n1,2,手术,5\n");
    project.write("h.csv", "case,answer,fluency\n1,手术,4\n1,休息,2\n1,休息,3\n");
    let output = project.run("agree --human h.csv --judged j.csv --scale 1-5 --json").exits(0);
    assert_agrees_on(&output.says("2 rows have no `repeat` and a text that several repeats share").json(), "j", 3);
}

#[test]
fn a_rating_of_another_text_is_told_of() {
    let project = judged_run("");
    rate_as_the_judge(&project, "answer", |_| "上个月的回答".to_owned());
    project.run(AGREE).exits(0).says("4 rows were joined by their ids although they give another text");
}

#[test]
fn our_own_exports_give_every_judge() {
    let project = judged_run("--repeats 2 --judge judge2");
    rate_as_the_judge(&project, "repeat", |item| repeat_of(item).to_string());
    project.run("report run --format csv --out t.csv").exits(0);
    project.run("report run --format xlsx --out t.xlsx").exits(0);
    for (file, jury) in [("t-items.csv", "t-items"), ("t.xlsx", "t"), ("run/items.jsonl", "items")] {
        let alone = project.json(&format!("agree --human h.csv --judged {file} --scale 1-5 --resamples 100 --json"));
        let beside_the_run = project.json(&format!("{AGREE} --judged {file}"));
        for judge in ["judge", "judge2", jury] {
            assert_agrees_on(&alone, judge, 8);
            assert_agrees_on(&beside_the_run, judge, 8);
        }
        assert_agrees_on(&beside_the_run, &format!("judge2@{jury}"), 8);
    }
}

#[test]
fn the_judges_columns_are_not_human_ratings_where_people_added_their_own() {
    let project = Project::empty();
    project.write("h.csv", "task,model,case,protocol,scores.fluency,流畅性\nt,a,1,p,1,3\nt,a,2,p,2,2\nt,a,3,p,3,1\n");
    let agreement = project.json("agree --human h.csv --judged h.csv --scale 1-5 --json");
    assert_eq!(agreement["results"][0]["item"]["spearman"]["value"], -1.0);
}

#[test]
fn cases_of_different_tasks_stay_apart() {
    let project = Project::empty();
    let agree = "agree --human h.csv --judged j.csv --scale 1-5 --json";
    let two_tasks = "task,case,fluency\nx,1,1\nx,2,2\ny,1,4\ny,2,5\n";
    project.write("j.csv", two_tasks);
    project.write("h.csv", two_tasks);
    assert_agrees_on(&project.json(agree), "j", 4);
    project.write("h.csv", "case,fluency\n1,1\n");
    project.run(agree).exits(2).says("several tasks have a case 1");

    project.write("h.csv", "task,case,fluency\nx,1,1\nx,2,2\nx,3,3\ny,4,1\n");
    project.write("j.csv", "task,case,fluency\nx,1,1\nx,2,2\nx,3,3\nx,4,5\n");
    assert_agrees_on(&project.run(agree).exits(0).says("was left out: y").json(), "j", 3);
}

#[test]
fn whatever_has_no_counterpart_is_named() {
    let project = Project::empty();
    project.write("j.csv", "case,model,rater,fluency,safety\n1,a,x,1,1\n2,a,x,2,1\n3,b,x,3,1\n9,a,y,3,1\n");
    project.write("one/h.csv", "case,fluency,score\n1,1,1\n2,2,2\n3,3,3\n");
    project.write("two/h.csv", "case,fluency\n1,1\n2,3\n");
    project.write("blank.csv", "case,fluency\n1,\n");
    let agreement = project.json("agree --human one/h.csv two/h.csv blank.csv --judged j.csv --scale 1-5 --json");
    assert_eq!(agreement["humans"][0]["raters"], 2);
    for words in [
        "the judges' scores on safety",
        "have no result: y",
        "3 rows have no `model`",
        "not read as scores: score",
        "blank.csv has no score in any row",
    ] {
        assert!(list(&agreement["warnings"]).iter().any(|warning| text(warning).contains(words)), "{words}");
    }
    project.run("agree --human one/h.csv --judged j.csv blank.csv").exits(2).says("blank.csv has no score");
}
