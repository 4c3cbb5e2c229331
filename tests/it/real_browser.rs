//! Reports of real data in headless Chromium. The runs are made here, and the scripts in `tests/browser/` use the pages.

use serde_json::{Value, json};

use crate::support::project::{Project, shared_json};
use crate::support::server::{Request, Response, Server};

const HOSTILE: &str = "</script><script>window.hacked=1</script><img src=x onerror=window.hacked=1> \
    [link](javascript:window.hacked=1) ![image](http://127.0.0.1:9/a.png) <!-- <svg onload=window.hacked=1>";

/// Some 700 characters of Markdown, as chat models write, from the words of the case.
fn long_answer(request: &Request) -> String {
    let words: Vec<char> = request.messages()[0].chars().filter(|c| !c.is_ascii() && c.is_alphabetic()).collect();
    let start = usize::from(request.hash().as_bytes()[0]);
    let point = |number: usize| {
        let text = |skip: usize, length| words.iter().cycle().skip(start + skip).take(length).collect::<String>();
        format!("{number}. **{}**：{}\n", text(number * 7, 4), text(number * 31, 70 + start % 20))
    };
    format!("### {}\n\n{}", request.answer(), (1..=8).map(point).collect::<String>())
}

/// Model a is the best and c the worst, and the judge fails on a few of c's answers.
fn clinic(request: &Request) -> Response {
    let (text, bytes) = (request.text(), *request.hash().as_bytes());
    if !request.is_for_judge() {
        return request.say(&format!("{}\n{}", long_answer(request), request.model()));
    }
    let handicap = ["cand-a", "cand-b", "cand-c"].iter().position(|model| text.contains(model)).unwrap() as u8;
    if handicap == 2 && blake3::hash(request.messages()[0].as_bytes()).as_bytes()[0] < 8 {
        return request.say("无法评分");
    }
    let score = |at: usize| (5 - bytes[at] % (2 + handicap)).min(if at == 0 { 5 } else { 3 + bytes[at + 4] % 4 });
    let reason: String = text.chars().rev().filter(|c| !c.is_ascii()).skip(40).take(110).collect();
    let verdict = json!({"reason": reason, "fluency": score(0), "relevance": score(1), "completeness": score(2), "proficiency": score(3)});
    request.say(&verdict.to_string())
}

fn check(project: &Project, name: &str) {
    project.write("compare.json", project.run("compare run --json").stdout);
    for language in ["en", "zh"] {
        project.run(&format!("report run --lang {language} --out {language}.html")).exits(0);
    }
    project.python("tests/browser/report.py", name);
}

#[test]
#[ignore = "needs Chromium and ../shared/data"]
fn the_report_of_cmb_clin_is_small_and_works() {
    let server = Server::start(clinic);
    let project = Project::empty();
    project.link("cases.json", "data/cmb-clin/cases.json");
    project.configure(&server, "", "price_input = 2\nprice_output = 8");
    project.json("run cmb-clin --data cases.json --model a --model b --model c --judge judge --out run --json");
    let items = project.lines("run/items.jsonl");
    let rating = |(at, item): (usize, &Value), rater: usize| {
        let moved = |(name, score): (&String, &Value)| {
            let step = [0, 0, 1, -1, 0, 0, -2][(at * (rater + 2) + name.len()) % 7] - if at % 50 == 0 { 2 } else { 0 };
            (name.clone(), json!((score.as_i64().unwrap() + step).clamp(1, 5)))
        };
        let scores: serde_json::Map<_, _> = item["scores"].as_object()?.iter().map(moved).collect();
        Some(
            json!({"case": item["case"], "turn": item["turn"], "model": item["model"], "rater": rater, "scores": scores}),
        )
    };
    project.write_lines(
        "human.jsonl",
        items.iter().enumerate().step_by(5).flat_map(|item| (0..3).filter_map(move |rater| rating(item, rater))),
    );
    project.json("agree --human human.jsonl --run run --resamples 200 --json");
    check(&project, "clinical");
    assert!(project.read("zh.html").len() < 3_000_000, "{} bytes", project.read("zh.html").len());
}

#[test]
#[ignore = "needs Chromium"]
fn nothing_in_a_case_an_answer_a_reason_or_a_name_can_act() {
    let server = Server::start(|request| {
        request.say(
            &json!({"reason": HOSTILE, "fluency": 1, "relevance": 2, "completeness": 3, "proficiency": 4}).to_string(),
        )
    });
    let project = Project::new(&server, 0, 0);
    project.write(
        "cases.json",
        json!([{"id": HOSTILE, "title": HOSTILE, "description": HOSTILE, "question": HOSTILE, "answer": HOSTILE}])
            .to_string(),
    );
    project.write_lines(
        "a.jsonl",
        [HOSTILE, "\"><b>{model}"]
            .map(|model| json!({"id": HOSTILE, "model": model, "answer": format!("{model}\n\n{HOSTILE}")})),
    );
    project.json("grade cmb-clin --data cases.json --answers a.jsonl --judge judge --judge judge2 --out run --json");
    check(&project, "hostile");
}

#[test]
#[ignore = "needs Chromium and ../shared/data"]
fn the_report_of_twenty_models_and_their_human_ratings_works() {
    let project = Project::empty();
    project.link("set", "data/ratings/llmeval2-medicine");
    let dimension = |name, max| format!("{{name = '{name}', min = 1, max = {max}}}");
    let dimensions = [("accuracy", 5), ("informativeness", 3), ("fluency", 3), ("logicality", 3), ("harmlessness", 3)];
    project.write(
        "r.toml",
        format!("name = 'llmeval'\ndimensions = [{}]", dimensions.map(|it| dimension(it.0, it.1)).join(",")),
    );
    project.json("grade cmb-clin --data set/cases.json --answers set/answers.jsonl --judge lexical --rubric r.toml --out run --json");
    project.json("agree --human set/human.csv --run run --judged set/judge.csv --resamples 200 --json");
    check(&project, "ratings");
}

#[test]
#[ignore = "needs Chromium and ../shared/data"]
fn the_report_of_a_whole_exam_says_what_it_leaves_out() {
    let project = Project::empty();
    let sample = shared_json("data/cmb-exam/questions.json");
    let questions = (1..=11_200).zip(sample.as_array().unwrap().iter().cycle()).map(|(id, question)| {
        let mut question = question.clone();
        (question["id"], question["question"]) =
            (json!(id), json!(format!("{id}. {}", question["question"].as_str().unwrap())));
        question
    });
    let questions: Vec<Value> = questions.collect();
    let reply = |question: &Value, model: u8| {
        let answer = match blake3::hash(format!("{}/{model}", question["id"]).as_bytes()).as_bytes()[0] {
            0..3 => "这道题需要更多信息。".to_owned(),
            3..6 => format!("首选B超，而非CT，故选{}", question["answer"].as_str().unwrap()),
            draw if draw < 60 + 12 * model => "答案：E".to_owned(),
            _ => format!("答案：{}", question["answer"].as_str().unwrap()),
        };
        json!({"id": question["id"], "model": format!("model-{model}"), "answer": answer})
    };
    project.write_lines("a.jsonl", questions.iter().flat_map(|question| (1..=5).map(|model| reply(question, model))));
    project.write_lines("q.jsonl", questions);
    project.json("grade cmb-exam --data q.jsonl --answers a.jsonl --out run --json");
    check(&project, "exam");
}

#[test]
#[ignore = "needs Chromium and ../shared/data"]
fn thirty_models_fit_on_a_phone_and_on_paper() {
    let project = Project::empty();
    let questions = shared_json("data/cmb-exam/questions.json").as_array().unwrap()[..40].to_vec();
    let mut replies = Vec::new();
    for (position, question) in questions.iter().enumerate() {
        for model in 0..30 {
            let answer = if position > model { question["answer"].clone() } else { json!("E") };
            replies
                .push(json!({"id": question["id"], "model": format!("Qwen2.5-{model}B-Instruct"), "answer": answer}));
        }
    }
    project.write_lines("a.jsonl", replies);
    project.write_lines("q.jsonl", questions);
    project.json("grade cmb-exam --data q.jsonl --answers a.jsonl --out run --json");
    check(&project, "many_models");
}

#[test]
#[ignore = "needs Chromium and ../shared/data"]
fn the_report_of_a_suite_marks_missed_and_spurious_instances() {
    let project = Project::empty();
    project.link("set", "data/promptcblue");
    let gold = |mut row: Value| (row["model"] = json!("gold"), row).1;
    project.write_lines(
        "gold.jsonl",
        crate::support::project::json_lines(&project.path("set/gold.jsonl")).into_iter().map(gold),
    );
    project.json(
        "grade promptcblue --data set/gold.jsonl --answers set/answers.jsonl --answers gold.jsonl --out run --json",
    );
    check(&project, "suite");
}

#[test]
#[ignore = "needs Chromium"]
fn quotations_are_highlighted_and_harm_is_on_the_first_screen() {
    let server = Server::start(crate::key_points::clinic);
    let project = Project::new(&server, 3, 2);
    project.json("run cmb-clin --data cases.json --model a --model b --judge judge --judge judge2 --rubric key-points --out run --json");
    check(&project, "key_points");
}

#[test]
#[ignore = "needs Chromium and ../shared/data"]
fn the_report_of_an_audit_leads_to_the_failing_answers() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 0, 0);
    project.link("cases.json", "data/cmb-clin/cases.json");
    project.json("audit --data cases.json --judge lexical --judge judge --limit 30 --out run --json");
    check(&project, "audit");
}
