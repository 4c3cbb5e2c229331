//! Reports of real data in headless Chromium. The runs are made here, and `tests/browser/report.py` uses the pages.

use serde_json::{Value, json};

use crate::support::json::{list, object, text};
use crate::support::project::{Project, RUN, json_lines, shared_json};
use crate::support::server::{Request, Response, Server, verdict};

const HOSTILE: &str = "</script><script>window.hacked=1</script><img src=x onerror=window.hacked=1> \
    [link](javascript:window.hacked=1) ![image](http://127.0.0.1:9/a.png) <!-- <svg onload=window.hacked=1>";

/// Makes some 700 characters of Markdown, as chat models write, from the words of the case.
fn long_answer(request: &Request) -> String {
    let is_chinese = |character: &char| !character.is_ascii() && character.is_alphabetic();
    let chinese: Vec<char> = request.messages()[0].chars().filter(is_chinese).collect();
    let start = usize::from(request.hash().as_bytes()[0]);
    let excerpt = |skip: usize, length| chinese.iter().cycle().skip(start + skip).take(length).collect::<String>();
    let mut answer = format!("### {}\n\n", request.answer());
    for number in 1..=8 {
        answer += &format!("{number}. **{}**：{}\n", excerpt(number * 7, 4), excerpt(number * 31, 70 + start % 20));
    }
    answer
}

/// Model a is the best and c the worst, and the judge fails on a few of c's answers.
fn clinic(request: &Request) -> Response {
    if !request.is_for_judge() {
        return request.say(&format!("{}\n{}", long_answer(request), request.model()));
    }
    let prompt = request.text();
    let handicap = ["cand-a", "cand-b", "cand-c"].iter().position(|model| prompt.contains(model)).unwrap() as u8;
    // Only the first message decides, so asking again does not help.
    if handicap == 2 && blake3::hash(request.messages()[0].as_bytes()).as_bytes()[0] < 8 {
        return request.say("无法评分");
    }
    let noise = *request.hash().as_bytes();
    let score = |dimension: usize| {
        let highest = if dimension == 0 { 5 } else { 3 + noise[dimension + 4] % 4 };
        highest.min(5 - noise[dimension] % (2 + handicap))
    };
    let reason: String = prompt.chars().rev().filter(|character| !character.is_ascii()).skip(40).take(110).collect();
    request.say(&verdict([0, 1, 2, 3].map(score)).replace("理由", &reason))
}

/// A rater mostly agrees with the judge, and is two points harsher on every 50th item.
fn rating_near_the_judges(item: &Value, position: usize, rater: usize) -> Value {
    const STEPS: [i64; 7] = [0, 0, 1, -1, 0, 0, -2];
    let harshness = if position.is_multiple_of(50) { 2 } else { 0 };
    let mut scores = json!({});
    for (dimension, score) in object(&item["scores"]) {
        let step = STEPS[(position * (rater + 2) + dimension.len()) % STEPS.len()];
        scores[dimension] = json!((score.as_i64().unwrap() + step - harshness).clamp(1, 5));
    }
    json!({"case": item["case"], "turn": item["turn"], "model": item["model"], "rater": rater, "scores": scores})
}

fn check(project: &Project, name: &str) {
    project.write("compare.json", project.run("compare run --json").stdout);
    project.write("calls.jsonl", project.run("calls run").stdout);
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
    let mut ratings = Vec::new();
    for (position, item) in project.lines("run/items.jsonl").iter().enumerate().step_by(5) {
        if item["status"] == "scored" {
            ratings.extend((0..3).map(|rater| rating_near_the_judges(item, position, rater)));
        }
    }
    project.write_lines("human.jsonl", ratings);
    project.json("agree --human human.jsonl --run run --resamples 200 --json");
    check(&project, "clinical");
    // The 624 answers alone have over 500 Chinese characters each, of three bytes.
    let bytes = project.read("zh.html").len();
    assert!((624 * 500 * 3..3_000_000).contains(&bytes), "{bytes} bytes");
}

#[test]
#[ignore = "needs Chromium"]
fn nothing_in_a_case_an_answer_a_reason_or_a_name_can_act() {
    let verdict = json!({"reason": HOSTILE, "fluency": 1, "relevance": 2, "completeness": 3, "proficiency": 4});
    let server = Server::start(move |request| request.say(&verdict.to_string()));
    let project = Project::new(&server, 0, 0);
    let case = json!({"id": HOSTILE, "title": HOSTILE, "description": HOSTILE, "question": HOSTILE, "answer": HOSTILE});
    project.write("cases.json", json!([case]).to_string());
    let answer = |model: &str| json!({"id": HOSTILE, "model": model, "answer": format!("{model}\n\n{HOSTILE}")});
    project.write_lines("a.jsonl", [HOSTILE, "\"><b>{model}"].map(answer));
    project.json("grade cmb-clin --data cases.json --answers a.jsonl --judge judge --judge judge2 --out run --json");
    check(&project, "hostile");
}

#[test]
#[ignore = "needs Chromium and ../shared/data"]
fn the_report_of_twenty_models_and_their_human_ratings_works() {
    let project = Project::empty();
    project.link("set", "data/ratings/llmeval2-medicine");
    let mut rubric = "name = 'llmeval'\n".to_owned();
    for (name, max) in [("accuracy", 5), ("informativeness", 3), ("fluency", 3), ("logicality", 3), ("harmlessness", 3)]
    {
        rubric += &format!("[[dimensions]]\nname = '{name}'\nmin = 1\nmax = {max}\n");
    }
    project.write("r.toml", rubric);
    let files = "--data set/cases.json --answers set/answers.jsonl --rubric r.toml";
    project.json(&format!("grade cmb-clin {files} --judge lexical --out run --json"));
    project.json("agree --human set/human.csv --run run --judged set/judge.csv --resamples 200 --json");
    check(&project, "ratings");
}

#[test]
#[ignore = "needs Chromium and ../shared/data"]
fn the_report_of_a_whole_exam_says_what_it_leaves_out() {
    let project = Project::empty();
    let sample = shared_json("data/cmb-exam/questions.json");
    let mut questions = Vec::new();
    for (id, original) in (1..=11_200).zip(list(&sample).iter().cycle()) {
        let mut question = original.clone();
        question["id"] = json!(id);
        question["question"] = json!(format!("{id}. {}", text(&original["question"])));
        questions.push(question);
    }
    let reply = |question: &Value, model: u8| {
        let key = text(&question["answer"]);
        let draw = blake3::hash(format!("{}/{model}", question["id"]).as_bytes()).as_bytes()[0];
        let answer = match draw {
            0..3 => "这道题需要更多信息。".to_owned(),
            3..6 => format!("首选B超，而非CT，故选{key}"),
            _ if draw < 60 + 12 * model => "答案：E".to_owned(),
            _ => format!("答案：{key}"),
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
    let mut gold_as_answers = json_lines(&project.path("set/gold.jsonl"));
    for row in &mut gold_as_answers {
        row["model"] = json!("gold");
    }
    project.write_lines("gold.jsonl", gold_as_answers);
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
    project.json(&format!("{RUN} --model b --judge judge2 --rubric key-points"));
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
