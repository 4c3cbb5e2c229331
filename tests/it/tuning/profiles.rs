//! A profile in the hands of `grade`, `audit` and the service.

use super::*;
use crate::serving::dialogue;
use crate::support::json::{list, text};
use crate::support::leaks::leaks_under;
use crate::support::service::Service;

const PHONE: &str = "13812345678";

/// It is written out here, so that it also shows that a profile of format 1 is still read.
const PROFILE: &str = r#"
format = 1
judges = ["judge2"]
jury = "mean"
judge_samples = 1
prompt = "Give JSON.\n<answer>\n{{ answer }}\n</answer>"

[calibration]
dimensions = ["fluency"]
points = [[2.0, 1.0], [4.0, 2.0]]

[rubric]
name = "own"
dimensions = [{ name = "fluency", min = 1, max = 5 }]

[examples]
shots = 1
prompt = "{% for example in examples %}{{ example.answer }} got {{ example.scores }}{% endfor %}"

[[examples.answers]]
case = "0"
question = "如何联系？"
answer = "请拨打电话13812345678。"
scores = { fluency = 4 }

[[examples.answers]]
case = "ZY0012345"
question = "如何服药？"
answer = "饭后服用。"
scores = { fluency = 5 }
"#;

fn project_with_a_profile(server: &Server) -> Project {
    let project = Project::new(server, CASES, 1);
    write_answers_and_ratings(&project, 1);
    project.write("judge.toml", PROFILE);
    project
}

fn grade(flags: &str) -> String {
    format!("{GRADE} --limit 2 --judge-profile judge.toml {flags}")
}

#[test]
fn a_profile_is_part_of_the_protocol_and_an_example_is_kept_from_a_case_with_its_id() {
    let server = Server::start(one_good_judge);
    let project = project_with_a_profile(&server);
    let protocol = |out: &str| project.json(&grade(&format!("--out {out}")))["results"][0]["protocol"].clone();
    let first = protocol("run");
    for request in server.requests() {
        let is_of_case_0 = request.tagged("answer").contains("第0例");
        let example =
            if is_of_case_0 { "饭后服用。 got fluency 5" } else { "请拨打电话13812345678。 got fluency 4" };
        assert!(request.text().starts_with(example), "{}", request.text());
    }

    project.edit("judge.toml", "[4.0, 2.0]", "[4.0, 3.0]");
    let recalibrated = protocol("run");
    assert!(recalibrated != first && server.count() == 6);
    project.edit("judge.toml", "fluency = 4", "fluency = 3");
    project.run(&grade("--out run")).exits(2).says("the examples that --judge-profile shows");
    assert_ne!(protocol("other"), recalibrated);
}

#[test]
fn an_example_is_kept_from_its_case_in_whatever_form_that_comes() {
    let server = Server::start(|request| request.say(&verdict([3; 4])));
    let project = project_with_a_profile(&server);
    let service = Service::start(&project, "");
    let shows_the_first_example = |profile: &str, mut messages: Vec<Value>| {
        messages.push(json!({"role": "assistant", "content": format!("回答{}", server.count())}));
        service.post("/v1/grade", &json!({"judge_profile": profile, "messages": messages})).is(200);
        server.requests().pop().unwrap().text().contains(PHONE)
    };
    let user = |content: &str| json!({"role": "user", "content": content});
    let system = |content: &str| json!({"role": "system", "content": content});

    let described = PROFILE.replace("case = \"0\"", "description = \"患者[姓名1]，43岁，喘息两周，夜间加重。\"");
    let joined =
        PROFILE.replace("case = \"0\"", "").replace("如何联系？", "患者张伟，43岁，喘息两周，夜间加重。如何联系？");
    let case = "患者张伟，43岁，喘息两周，夜间加重。";
    assert!(!shows_the_first_example(
        &described,
        vec![user("病例：患者张伟, 43岁, 喘息两周, 夜间加重\n问题：如何治疗？")]
    ));
    assert!(!shows_the_first_example(&described, vec![system(case), user("如何治疗？")]));
    assert!(!shows_the_first_example(&joined, vec![system(case), user("如何联系？")]));
    assert!(!shows_the_first_example(&joined, vec![user(case)]));
    assert!(shows_the_first_example(&described, vec![user("患者李娜，60岁，胸痛一天。如何联系？")]));

    // A description that every example has tells no case from another.
    let generic = PROFILE.replace("case = \"0\"", "").replace("question =", "description = \"门诊咨询\"\nquestion =");
    assert!(shows_the_first_example(&generic, vec![system("门诊咨询"), user("如何治疗？")]));

    let both = json!({"judge": "judge", "judge_profile": PROFILE, "messages": dialogue("低盐")["messages"]});
    assert!(text(&service.post("/v1/grade", &both).is(400).json()["error"]["message"]).ends_with("leave out `judge`"));
}

#[test]
fn a_faulty_profile_or_a_flag_against_it_is_refused() {
    let server = Server::start(one_good_judge);
    let project = project_with_a_profile(&server);
    for (flags, words) in [
        ("--judge judge", "leave out --judge"),
        ("--rubric cmb-clin", "leave out --rubric"),
        ("--jury median", "--jury"),
    ] {
        project.run(&grade(flags)).exits(2).says(words);
    }
    for (old, new, words) in [
        ("format = 1", "format = 2\nnovelty = 1", "newer than this clinjudge"),
        ("judges = [\"judge2\"]", "", "is no judge profile"),
        ("\"judge2\"", "\"glm\"", "`judges` in judge.toml"),
        ("[4.0, 2.0]", "[4.0, 0.5]", "in [calibration]: `points` must"),
        ("[4.0, 2.0]", "[4.0, nan]", "`points` must"),
        ("[4.0, 2.0]", "[4.0, 9.0]", "`points` has 9, off the scale 1-5"),
        ("fluency = 5", "fluency = 9", "example 2: fluency is 9"),
        ("shots = 1", "shots = 3", "`shots` must"),
        ("{{ example.answer }}", "", "never shows their answers"),
    ] {
        project.write("judge.toml", PROFILE.replace(old, new));
        project.run(&grade("")).exits(2).says(words);
    }
    assert_eq!(server.count(), 0);
}

#[test]
fn identifiers_in_a_profile_are_masked_or_kept_from_a_judge_outside() {
    let server = Server::start(one_good_judge);
    let project = project_with_a_profile(&server);
    project.configure(&server, "outside = true", "");
    project.run(&grade("")).exits(2).says("profile-example-1");
    assert_eq!(server.count(), 0);

    project.json(&grade("--mask-identifiers --out run"));
    assert!(server.requests().iter().any(|request| request.text().contains("请拨打电话[")));
    assert!(server.requests().iter().all(|request| !request.text().contains(PHONE)));
    assert_eq!(leaks_under(&project.path("run"), &[PHONE, "ZY0012345"]), Vec::<String>::new());
}

#[test]
fn tuning_is_as_masked_as_its_run() {
    let server = Server::start(learns_from_examples);
    let project = project_with_a_profile(&server);
    project.edit("cases.json", "病情。", &format!("病情。电话{PHONE}。"));
    project.edit("human.csv", "意见", &format!("电话{PHONE}，"));
    project.json(&format!("{GRADE} --judge judge --out open"));
    let before = server.count();
    project.configure(&server, "outside = true", "");
    project.run("tune --run open --human human.csv --shots 2").exits(2).says("outside = true");

    project.json(&format!("{GRADE} --judge judge --out run --mask-identifiers"));
    assert_eq!(tune(&project, "--shots 2")["chosen"]["shots"], 2);
    project.json("agree --run run --human human.csv --resamples 100 --json");
    // The masked profile finds the same calls in the cache, so it is recognised as it is masked again.
    let summary = project.json(&format!("{GRADE} --judge-profile tuned/judge.toml --out next --mask-identifiers"));
    assert_eq!(summary["calls"]["sent"], 0);
    assert!(server.requests()[before..].iter().all(|request| !request.text().contains(PHONE)));
    for folder in ["run", "tuned", "next"] {
        assert_eq!(leaks_under(&project.path(folder), &[PHONE]), Vec::<String>::new());
    }
}

#[test]
fn an_audit_and_the_service_take_a_profile() {
    let server = Server::start(|request| request.say(&verdict([3; 4])));
    let project = project_with_a_profile(&server);
    project.json("audit --data cases.json --limit 2 --judge-profile judge.toml --json");
    let service = Service::start(&project, "");

    let mut request = dialogue("低盐饮食");
    request["judge"] = Value::Null;
    request["judge_profile"] = json!(PROFILE);
    let graded = service.post("/v1/grade", &request).is(200).json();
    // A 3 lies halfway between the two points.
    assert_eq!((&graded["overall"], &graded["calibrated"]), (&json!(3.0), &json!(1.5)));

    let mut submission = json!({"task": "cmb-clin", "limit": 2, "judge_profile": PROFILE});
    submission["data"] = json!(project.read("cases.json"));
    submission["answers"] = json!(project.read("answers.jsonl"));
    let run = format!("/v1/runs/{}", text(&service.post("/v1/runs", &submission).json()["id"]));
    service.finished(&run);
    let results = service.get(&format!("{run}/results")).is(200).json();
    assert_eq!(list(&results["results"])[0]["protocol"], graded["protocol"]);
    assert!(server.requests().iter().all(|request| request.text().contains(" got fluency ")));

    submission["judge_profile"] = json!("name = 'a rubric'");
    assert_eq!(service.post("/v1/runs", &submission).is(400).json()["error"]["field"], "judge_profile");
}
