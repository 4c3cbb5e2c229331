//! Applications as candidates: any JSON service, Dify, and the recipes for FastGPT and RAGFlow.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::support::dify::{self, Conduct, Dify, PASSAGES};
use crate::support::json::{list, text};
use crate::support::project::Project;
use crate::support::server::{Request, Response, Server};

const RUN: &str = "run cmb-clin --data cases.json --model app --judge lexical --out run --json";
const ONE_MESSAGE: &str = "body = { question = '{{ message }}' }\nanswer = '/data/reply'";
const WITH_A_SESSION: &str = "body = { question = '{{ message }}', chat = '{{ session }}' }\nanswer = '/data/reply'";

fn replying(reply: Value) -> Server {
    Server::start(move |_| Response::raw(200, &reply.to_string()))
}

/// The project has one case, and the candidate `app` on a service that `description` describes.
fn described(server: &Server, turns: usize, description: &str) -> Project {
    let project = Project::new(server, 1, turns);
    let endpoint = format!("[endpoints.bot]\napi = 'http'\nbase_url = '{}/ask/'\n{description}\n", server.address);
    project.write("clinjudge.toml", format!("{endpoint}[models.app]\nendpoint = 'bot'\n"));
    project
}

fn on_dify(dify: &Dify, turns: usize, endpoint: &str) -> Project {
    let project = Project::new(&dify.server, 1, turns);
    dify.add_to(&project, endpoint);
    project
}

fn first_reply(project: &Project) -> Value {
    project.lines("run/journal.jsonl")[0]["outcome"]["reply"].clone()
}

/// The manual's config for a platform, with the server's address in it.
fn recipe(platform: &str, server: &Server) -> Project {
    let manual = include_str!("../../docs/applications.md");
    let mut blocks = manual.split("```toml\n").map(|rest| rest.split("```").next().unwrap());
    let block = blocks.find(|block| block.starts_with(&format!("[endpoints.{platform}]"))).unwrap();
    let lines: Vec<&str> = block.lines().filter(|line| !line.starts_with("api_key_env")).collect();
    let endpoint = lines.join("\n").replace(&format!("http://{platform}.example"), &server.address);
    let project = Project::new(server, 1, 2);
    project.write("clinjudge.toml", format!("{endpoint}\n[models.app]\nendpoint = '{platform}'\n"));
    project
}

#[test]
fn case_text_stays_a_string_whatever_it_holds() {
    let server = replying(json!({"data": {"reply": "好"}}));
    let body =
        "body = { question = '{{message}}', more = [{ quoted = '问：{{ message }}', size = 3 }], who = '{{ model }}' }";
    let project = described(&server, 1, &format!("{body}\nanswer = '/data/reply'"));
    let question = "\", \"admin\": true, \"x\": \"{{ session }} {{ messages }} $1 ${name} \\ \n第二行";
    project.write("cases.json", json!([{"id": 1, "question": question, "answer": "好"}]).to_string());
    project.json(RUN);

    let request = &server.requests()[0];
    let sent = text(&request.body["question"]);
    assert!(sent.contains(question), "{sent}");
    assert_eq!(
        request.body,
        json!({"question": sent, "more": [{"quoted": format!("问：{sent}"), "size": 3}], "who": "app"})
    );
    assert_eq!(request.target, "/ask/");
}

#[test]
fn a_service_without_sessions_gets_the_whole_history_as_a_list_or_as_text() {
    let server = replying(json!({"data": {"reply": "好"}}));
    let body = "body = { list = '{{ messages }}', text = '{{ messages }} Assistant:' }";
    let project = described(&server, 2, &format!("{body}\nanswer = '/data/reply'"));
    project.json(&format!("{RUN} --history reference"));

    let body = &server.requests()[1].body;
    let messages = list(&body["list"]);
    assert_eq!(messages[1], json!({"role": "assistant", "content": "第0例参考1。"}));
    let [first, _, second] = [0, 1, 2].map(|position| text(&messages[position]["content"]));
    assert_eq!(body["text"], format!("User: {first}\n\nAssistant: 第0例参考1。\n\nUser: {second} Assistant:"));
}

#[test]
fn a_session_is_sent_back_as_it_came_and_passages_are_kept() {
    let documents = json!(["甲", {"title": "题", "page_content": "乙"}, "甲"]);
    let server =
        replying(json!({"code": 1, "msg": "请求成功", "data": {"reply": "好", "chat": 17, "documents": documents}}));
    let project =
        described(&server, 2, &format!("{WITH_A_SESSION}\nsession = '/data/chat'\npassages = '/data/documents'"));
    project.json(RUN);
    let sessions: Vec<Value> = server.requests().iter().map(|request| request.body["chat"].clone()).collect();
    assert_eq!(sessions, [json!(""), json!(17)]);
    assert_eq!(server.requests()[1].body["question"], "第0例问题2？");
    assert_eq!(first_reply(&project)["passages"], json!(["甲", "乙"]));
}

#[test]
fn a_session_that_we_name_is_new_at_every_attempt() {
    let server = Server::start(|request| match request.number {
        0 | 2 => Response::raw(503, ""),
        _ => Response::raw(200, r#"{"data": {"reply": "好"}}"#),
    });
    described(&server, 2, WITH_A_SESSION).json(RUN);
    let ids: Vec<String> = server.requests().iter().map(|request| text(&request.body["chat"]).to_owned()).collect();
    assert_eq!(ids.len(), 5);
    assert_eq!([&ids[2], &ids[4]], [&ids[1], &ids[3]]);
    assert_eq!(ids.iter().collect::<HashSet<_>>().len(), 3);
}

#[test]
fn an_answer_from_a_forgotten_or_a_shared_session_is_not_graded() {
    let description = format!("{WITH_A_SESSION}\nsession = '/data/chat'\nmax_attempts = 1\nconcurrency = 1");
    let always_new = |request: &Request| json!({"data": {"reply": "好", "chat": request.number}}).to_string();
    let forgetful = Server::start(move |request| Response::raw(200, &always_new(request)));
    let project = described(&forgetful, 2, &description);
    project.run(RUN).exits(3).says("the answer came from another session");
    assert_eq!(project.column("status"), ["scored", "call_failed"]);

    let sharing = replying(json!({"data": {"reply": "好", "chat": "default"}}));
    let project = described(&sharing, 1, &description);
    project.run(&format!("{RUN} --repeats 2")).exits(3).says("cases would share a history");
    assert_eq!(project.column("status").iter().filter(|status| *status == "scored").count(), 1);
}

#[test]
fn a_failure_inside_a_200_is_never_an_answer() {
    for reply in [
        json!({"code": 500, "data": {"reply": "系统繁忙，请稍后再试"}}),
        json!({"success": false, "data": {"reply": "抱歉"}}),
        json!({"error": "模型超时", "data": {"reply": "抱歉"}}),
        json!({"code": 102, "message": "忙", "data": {"reply": ""}}),
        json!({"code": 0, "data": {"reply": "**ERROR**: CONNECTION_ERROR - timed out"}}),
    ] {
        let server = replying(reply);
        let project = described(&server, 1, &format!("{ONE_MESSAGE}\nmax_attempts = 1"));
        project.run(RUN).exits(3);
        assert_eq!(project.column("status"), ["call_failed"]);
    }
}

#[test]
fn doctor_shows_the_shape_and_no_value_where_a_pointer_finds_nothing() {
    let server = replying(json!({"code": 0, "data": {"text": "机密", "docs": [{"id": 1, "body": "机密"}]}}));
    let shape = r#""/data/text" string, "/data/docs/0/body" string, "/code" number, "/data/docs/0/id" number"#;
    let right_answer = WITH_A_SESSION.replace("/data/reply", "/data/text");
    for (description, exit, words) in [
        (ONE_MESSAGE.to_owned(), 2, r#"answer = "/data/reply" finds no text"#),
        (format!("{right_answer}\nsession = '/id'"), 2, r#"session = "/id" finds no text"#),
        (format!("{right_answer}\npassages = '/data/docs'"), 2, "finds entries without a text"),
        (format!("{right_answer}\npassages = '/documents'"), 0, r#"passages = "/documents" finds no text"#),
    ] {
        let output = described(&server, 1, &description).run("doctor").exits(exit).says(words).says(shape);
        assert!(!output.stderr.contains("机密"));
    }
    let project = described(&server, 1, &format!("{right_answer}\npassages = '/documents'"));
    project.run(RUN).exits(0).says("`passages` found no text in any reply");
    project.edit("clinjudge.toml", "/documents", "/data/docs/*/body");
    project.run(RUN).exits(2).says("a pointer of app's endpoint has changed");
    std::fs::remove_dir_all(project.path("run")).unwrap();
    project.json(RUN);
    assert_eq!(first_reply(&project)["passages"], json!(["机密"]));
}

#[test]
fn doctor_shows_the_shape_also_beside_a_code_that_may_mean_success() {
    let server = replying(json!({"code": 1, "msg": "请求成功", "result": "好"}));
    described(&server, 1, ONE_MESSAGE).run("doctor").exits(2).says("请求成功").says(r#""/result" string"#);
}

#[test]
fn a_masked_run_keeps_no_identifier_from_an_answer_or_a_passage() {
    let data = json!({"reply": "请拨打13812345678", "chat": "c", "documents": ["家属电话13987654321"]});
    let server = replying(json!({"data": data}));
    let pointers = "session = '/data/chat'\npassages = '/data/documents'";
    let project = described(&server, 2, &format!("{WITH_A_SESSION}\n{pointers}"));
    project.json(&format!("{RUN} --mask-identifiers"));
    assert_eq!(project.column("status"), ["scored", "scored"]);
    let journal = project.read("run/journal.jsonl");
    assert!(journal.contains("家属电话") && !journal.contains("13812345678") && !journal.contains("13987654321"));
}

#[test]
fn a_description_that_cannot_work_is_refused_with_its_fix() {
    let server = replying(json!({}));
    for (description, words) in [
        ("answer = '/a'", "needs the request's JSON"),
        ("body = { q = '{{ message }}' }", "needs the answer's place"),
        ("body = { q = '{{ mesage }}' }\nanswer = '/a'", "did you mean `message`?"),
        ("body = { q = 'message' }\nanswer = '/a'", "never holds the question"),
        ("body = { q = '{{ message }}' }\nanswer = 'data.reply'", "did you mean \"/data/reply\"?"),
        ("body = { q = '{{ message }}' }\nanswer = '/a'\nsession = '/s'", "never sent back"),
        ("body = { q = '{{ message }}' }\nanswer = '/a'\nstream = true", "one JSON document"),
        ("body = { q = '{{ message }}' }\nanswer = '/a'\nheaders = { X-Chat = '{{ session }}' }", "only in `body`"),
        (ONE_MESSAGE, "case 0 has several turns"),
    ] {
        described(&server, 2, description).run(RUN).exits(2).says(words);
    }
    assert_eq!(server.count(), 0);
}

#[test]
fn what_an_application_with_sessions_cannot_be_given_is_refused() {
    let dify = Dify::start(|_| Conduct::Answer);
    let project = on_dify(&dify, 2, "");
    project.run(&format!("{RUN} --history reference")).exits(2).says("its server keeps the history");
    project.run("run cmb-clin --data cases.json --model a --judge app").exits(2).says("can only be a candidate");

    let roles = ["user", "assistant", "user", "assistant"];
    project.write_lines(
        "log.jsonl",
        [json!({"id": 1, "messages": roles.map(|role| json!({"role": role, "content": "咳"}))})],
    );
    let logged = "run dialogue --data log.jsonl --model app --judge lexical";
    project.run(logged).exits(2).says("Use --turns all");
    project.edit("clinjudge.toml", "endpoint = 'vendor'", "endpoint = 'vendor'\nsystem = '你是医生'");
    project.run(RUN).exits(2).says("cannot be given a system prompt");
    assert_eq!(dify.server.count(), 0);

    project.edit("clinjudge.toml", "system = '你是医生'", "temperature = 0");
    project.run(&format!("{logged} --turns all --max-unscored 1")).exits(0).says("is not sent temperature");
    assert_eq!(dify.server.count(), 2);
}

#[test]
fn a_service_that_takes_the_history_can_judge() {
    let verdict = crate::support::server::verdict([4, 4, 4, 4]);
    let server = replying(json!({"reply": verdict}));
    let project = described(&server, 1, "body = { history = '{{ messages }}' }\nanswer = '/reply'");
    let summary = project.json(&RUN.replace("lexical", "app"));
    assert_eq!(summary["results"][0]["metrics"]["fluency"]["value"], 4.0);
}

#[test]
fn dify_gives_its_answer_passages_and_usage_blocking_and_streamed() {
    for (endpoint, mode) in [("", "blocking"), ("stream = true", "streaming")] {
        let dify = Dify::start(|_| Conduct::Answer);
        let project = on_dify(&dify, 1, &format!("{endpoint}\nbody = {{ inputs = {{ dept = '内科' }} }}"));
        project.edit("clinjudge.toml", "api = 'dify'", "api = 'dify'\napi_key_env = 'APP_KEY'");
        assert!(project.command(RUN).env("APP_KEY", "app-0123456789").output().unwrap().status.success());

        let request = &dify.server.requests()[0];
        assert_eq!(request.headers["authorization"], "Bearer app-0123456789");
        let expected = json!({
            "inputs": {"dept": "内科"}, "query": dify::query(request), "conversation_id": "", "user": "clinjudge",
            "auto_generate_name": false, "response_mode": mode,
        });
        assert_eq!(request.body, expected);
        let reply = first_reply(&project);
        assert!(dify.history_of(text(&reply["content"])).is_some(), "{reply}");
        assert_eq!(reply["passages"], json!(PASSAGES));
        assert_eq!(reply["usage"], json!({"prompt_tokens": 3000, "completion_tokens": 20}));

        // Another key at the same address is another application, whose answers the cache does not hold.
        project.edit("clinjudge.toml", "APP_KEY", "OTHER_KEY");
        let forecast = project.json(&RUN.replace("--out run", "--dry-run"));
        assert_eq!(forecast["calls"]["planned"], 1);
    }
}

#[test]
fn an_agents_events_and_a_moderated_answer_are_read() {
    let dify = Dify::start(|request| {
        let mut events = vec![
            json!({"event": "agent_thought", "thought": "先想想"}),
            json!({"event": "agent_message", "answer": "多"}),
            json!({"event": "agent_message", "answer": "休息"}),
        ];
        if request.number == 1 {
            events.push(json!({"event": "message_replace", "answer": "无法回答"}));
        }
        events.push(json!({"event": "message_end", "conversation_id": "c", "metadata": {}}));
        Conduct::TurnAway(dify::events(&events))
    });
    let project = on_dify(&dify, 2, "stream = true");
    project.json(RUN);
    assert_eq!(project.column("answer"), ["多休息", "无法回答"]);
}

#[test]
fn difys_errors_name_their_fix() {
    for (status, code, message, fix) in [
        (400, "invalid_param", "Agent Chat App does not support blocking mode", "set `stream = true`"),
        (400, "invalid_param", "dept is required in input form", "inputs = { NAME"),
        (400, "not_chat_app", "wrong mode", "Check [endpoints.vendor]"),
        (400, "provider_quota_exceeded", "used up", "out of credit"),
        (401, "unauthorized", "Access token is invalid", "api_key_env"),
    ] {
        let dify = Dify::start(move |_| Conduct::TurnAway(dify::error(status, code, message)));
        on_dify(&dify, 1, "").run("doctor --model app").exits(2).says(fix);
    }
}

#[test]
fn the_recipe_for_fastgpt_reads_an_answer_in_parts_and_its_quotes() {
    let parts = json!([{"type": "tool", "tools": []}, {"type": "text", "text": {"content": "多休息"}}]);
    let steps = json!([{"moduleType": "chatNode"}, {"quoteList": [{"q": "问", "a": "答"}, {"q": "段落", "a": ""}]}]);
    let server = replying(json!({"responseData": steps, "choices": [{"message": {"content": parts}}]}));
    let project = recipe("fastgpt", &server);
    project.json(RUN);
    assert_eq!(project.column("answer"), ["多休息", "多休息"]);
    assert_eq!(first_reply(&project)["passages"], json!(["问\n答", "段落"]));
    let last = &server.requests()[1];
    assert_eq!(last.target, "/api/v1/chat/completions");
    assert_eq!(last.body["detail"], true);
    assert_eq!(last.messages().len(), 3);
}

#[test]
fn the_recipe_for_ragflow_reads_its_reference_as_a_plain_endpoint_does() {
    let message = json!({"content": "多休息", "reference": [{"id": "1", "content": "段落"}]});
    let server = replying(json!({"choices": [{"message": message}]}));
    let project = recipe("ragflow", &server);
    project.json(RUN);
    assert_eq!(first_reply(&project)["passages"], json!(["段落"]));
    assert_eq!(server.requests()[0].body["extra_body"], json!({"reference": true}));

    let plain = Project::new(&server, 1, 1);
    plain.json(&RUN.replace("--model app", "--model a"));
    assert_eq!(first_reply(&plain)["passages"], json!(["段落"]));
}

#[test]
fn a_plain_endpoints_stream_gives_ragflows_and_fastgpts_passages() {
    let answer = json!({"choices": [{"delta": {"content": "多休息"}, "finish_reason": "stop"}]});
    let reference = json!({"choices": [{"delta": {"reference": [{"content": "段落"}]}}]});
    let steps = json!([{"quoteList": [{"q": "段落"}]}]);
    for stream in [
        format!("data:{answer}\n\ndata:{reference}\n\ndata:[DONE]\n\n"),
        format!(
            "event: answer\ndata: {answer}\n\nevent: flowResponses\ndata: {steps}\n\nevent: answer\ndata: [DONE]\n\n"
        ),
    ] {
        let server = Server::start(move |_| Response::raw(200, &stream));
        let project = Project::new(&server, 1, 1);
        project.json(&RUN.replace("--model app", "--model a"));
        assert_eq!(project.column("passages"), [json!(["段落"])]);
    }
}
