//! What the service says of a request that it cannot take, and whether its forms can do what it advises.

use serde_json::{Value, json};

use crate::serving::{FROM_A_PAGE, assert_shows, dialogue, error_message, send_with, submission};
use crate::support::json::{keys, list};
use crate::support::project::{Project, RUN};
use crate::support::server::{Request, Server};
use crate::support::service::{Reply, Service};

const MULTIPART: (&str, &str) = ("content-type", "multipart/form-data; boundary=cut");

fn post_form(service: &Service, fields: &[(&str, &str)], headers: &[(&str, &str)]) -> Reply {
    let mut body = String::new();
    for (name, value) in fields {
        let file_name = if *name == "data" { "; filename=\"cases\"" } else { "" };
        body += &format!("--cut\r\nContent-Disposition: form-data; name=\"{name}\"{file_name}\r\n\r\n{value}\r\n");
    }
    send_with(service, "POST /v1/runs?lang=zh", &[&[MULTIPART], headers].concat(), body + "--cut--\r\n")
}

#[track_caller]
fn assert_refusal(reply: Reply, field: impl Into<Value>, message: &str) {
    let reply = reply.is(400);
    assert_eq!(error_message(&reply), message);
    assert_eq!(reply.json()["error"]["field"], field.into());
}

#[test]
fn a_bad_field_of_a_form_is_named_and_explained_in_chinese() {
    let project = Project::new(&Server::start(Request::usual), 1, 1);
    let service = Service::start(&project, "");
    let cases = project.read("cases.json");
    for (name, value, field, message) in [
        ("judge", "judge2", "judges", "`judges` 同时用单数和复数两种字段名给出；请只用其中一种"),
        ("repeats", "三", "repeats", "repeats 不符合要求：应为整数，如 10"),
        ("limit", "2.5", "limit", "limit 不符合要求：应为整数，如 10"),
        ("limit", "5000000000", "limit", "limit 不符合要求：数值太大"),
        ("seed", "-7", "seed", "seed 不符合要求：不能是负数"),
        ("budget", "NaN", "budget", "budget 不符合要求：应为数字，如 0.5"),
        ("cot", "是", "cot", "cot 不符合要求：应为 true 或 false"),
        ("history", "gold", "history", "history 不符合要求：应为下列之一：own、reference"),
    ] {
        let fields = [("task", "cmb-clin"), ("data", &cases), ("models", "a"), ("judges", "judge"), (name, value)];
        assert_refusal(post_form(&service, &fields, &[]), field, message);
    }
}

#[test]
fn every_route_explains_a_bad_body_in_chinese() {
    let service = Service::start(&Project::empty(), "");
    let post = |path: &str, body: &str| send_with(&service, &format!("POST /v1/{path}?lang=zh"), &[], body);
    let studies = "runs/r/studies";
    for (path, body, field, message) in [
        ("runs", r#"{"task":"exam","judges":{}}"#, "judges", "judges 不符合要求：应为一个名称，或名称的列表"),
        ("runs", r#"{"task":"exam","models":["a",3]}"#, "models[1]", "models[1] 不符合要求：应为文本"),
        ("runs", r#"{"data":"x"}"#, "task", "缺少字段 `task`"),
        ("runs", r#"{"seed":1e999}"#, "seed", "此字段含有不完整的字符转义、过大的数字，或嵌套过深的列表"),
        ("grade", r#"{"messages":"你好"}"#, "messages", "messages 不符合要求：应为列表"),
        ("grade", r#"{"judge":true}"#, "judge", "judge 不符合要求：应为一个名称，或名称的列表"),
        ("grade", r#"{"referense":""}"#, "referense", "字段 `referense` 无法识别；是否想写 `reference`？"),
        ("grade/batch", r#"{"items":[{"rubric":1}]}"#, "items[0].rubric", "rubric 不符合要求：应为文本"),
        ("grade/batch", r#"{"items":[{"messages":[]}]}"#, "items[0].judge", "缺少字段 `judge` 或 `judge_profile`"),
        (studies, r#"{"raters":"王医生"}"#, "raters", "raters 不符合要求：应为列表"),
        (studies, r#"{"raters":[],"lang":"fr"}"#, "lang", "lang 不符合要求：应为下列之一：en、zh"),
    ] {
        assert_refusal(post(path, body), field, message);
    }
    for path in ["runs", "grade", "grade/batch", studies] {
        let not_json = "提交的内容不是 UTF-8 编码的 JSON 对象：";
        assert_refusal(post(path, "[1]"), Value::Null, "必须是一个 JSON 对象");
        assert_refusal(post(path, "{\"a\":"), Value::Null, &format!("{not_json}内容为空或不完整"));
        assert_refusal(post(path, "{\n  a"), Value::Null, &format!("{not_json}第 2 行第 3 个字节附近有误"));
    }
    assert_shows(&send_with(&service, "POST /v1/runs?lang=zh", &[MULTIPART], "--cut").is(400), "不是完整的表单");
    let query = service.get("/v1/runs/r/report?lang=zh&no_transcripts=是");
    assert_refusal(query, "no_transcripts", "网址中的 `no_transcripts` 只能出现一次，且应为下列之一：true、false");
}

#[test]
fn the_largest_seed_and_a_message_of_any_shape_are_still_taken() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    let service = Service::start(&project, "");
    let mut request = submission(&project);
    request["seed"] = json!(u64::MAX);
    let run = service.post("/v1/runs", &request).is(202).header("location");
    assert_eq!(service.finished(&run)["status"], "done");
    assert_eq!(project.read_json(&format!("{}/manifest.json", &run["/v1/".len()..]))["seed"], u64::MAX);

    let mut request = dialogue("少吃盐");
    request["messages"][0]["extra"] = json!({"none": null, "numbers": [-1, 0.5, u64::MAX]});
    assert_eq!(service.post("/v1/grade", &request).is(200).json()["status"], "scored");
}

#[test]
fn the_form_has_every_field_of_a_submission() {
    let project = Project::new(&Server::start(Request::usual), 1, 1);
    let service = Service::start(&project, "");
    let schemas = &service.get("/openapi.json").json()["components"]["schemas"];
    let mut fields = keys(&schemas["Choices"]["properties"]);
    fields.extend(keys(&schemas["RunForm"]["allOf"][1]["properties"]));
    assert!(fields.contains(&"explain") && fields.contains(&"key_points"), "{fields:?}");
    let page = service.get("/").is(200);
    for field in fields {
        assert_shows(&page, &format!(" name=\"{field}\""));
    }
}

#[test]
fn advice_on_a_page_names_a_label_and_can_be_followed_there() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 0, 0);
    let service = Service::start(&project, "");
    let table = "甲,乙,丙,丁\n7,发热怎么办？,多喝水。,内科\n8,咳嗽怎么办？,拍胸片。,外科\n";
    let mut fields = vec![("task", "cmb-clin"), ("data", table), ("models", "a"), ("judges", "judge")];
    let refusal = error_message(&post_form(&service, &fields, &[FROM_A_PAGE]).is(400));
    assert!(refusal.contains("=SOURCE”（填入“列名对应”）") && !refusal.contains("columns="), "{refusal}");

    fields.extend([
        ("columns", "data.id=甲\r\n data.question=乙\r\n\r\ndata.reference=丙\r\n"),
        ("slice", "丁"),
        ("revision", "a=1\r\njudge=2"),
        ("history", ""),
        ("repeats", "02"),
    ]);
    let run = post_form(&service, &fields, &[FROM_A_PAGE]).is(202).header("location");
    let finished = service.finished(&run);
    assert_eq!(finished["status"], "done");
    assert_eq!(finished["summary"]["results"][0]["counts"]["scored"], 4);

    let exam = json!([{"id": 1, "question": "问", "option": {"A": "甲", "B": "乙"}, "answer": "A"}]).to_string();
    let fields = [("task", "cmb-exam"), ("data", &exam), ("models", "a"), ("judges", "judge")];
    assert_shows(&post_form(&service, &fields, &[FROM_A_PAGE]).is(400), "“要求给出解析”");
}

#[test]
fn a_study_takes_each_person_once() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 4, 1);
    project.json(&RUN.replace("--out run", "--out runs/r"));
    let service = Service::start(&project, "");
    let create = |raters: &[&str], headers: &[(&str, &str)]| {
        send_with(&service, "POST /v1/runs/r/studies", headers, json!({"raters": raters, "overlap": 1}).to_string())
    };
    let assert_refused = |reply: Reply, words: &str| {
        assert_shows(&reply, words);
        assert_eq!(reply.is(400).json()["error"]["field"], "raters");
    };
    for raters in [["赵主任", "赵　主任"], ["Chen", "chen."], ["Ａ1", "a1"], ["Zoë", "Zoe\u{308}"]] {
        assert_refused(create(&raters, &[]), "one name spelt in two ways");
    }
    for line in ["赵主任、钱医生", "赵主任，钱医生", "赵主任;钱医生", "Chen\tWu", "赵（内科）、钱（外科）"]
    {
        assert_refused(create(&[line], &[]), "looks like several people");
    }
    for line in ["Chen, Wu", "赵主任 钱医生"] {
        assert_refused(create(&[line], &[FROM_A_PAGE]), "looks like several people");
    }
    project.run("study new runs/r --rater Chen --rater CHEN").exits(2).says("`Chen` and `CHEN` in --rater");
    assert_eq!(service.get("/v1/runs/r/studies").json(), json!([]));

    create(&["赵 主任", "钱医生（内科，主任）", "Ann Chen"], &[FROM_A_PAGE]).is(201);
    assert_refused(create(&["ann chen"], &[]), "is spelt `Ann Chen` in an earlier study");
    create(&["Ann Chen", "Smith, John"], &[]).is(201);

    // The first release took such names, and its studies go on.
    project.edit("runs/r/studies/2/study.json", "Smith, John", "ann chen.");
    assert_eq!(list(&service.get("/v1/runs/r/studies/2").is(200).json()["raters"]).len(), 2);
    service.get("/runs/r/studies/2").is(200);
    create(&["Ann Chen"], &[]).is(201);
}
