//! The service under outside tools: a browser, schemathesis, and the examples in the docs.

use crate::support::project::{Output, Project, RUN};
use crate::support::server::{Request, Server};
use crate::support::service::{Service, TOKEN};

#[test]
#[ignore = "needs Chromium"]
fn a_whole_study_is_played_in_a_browser() {
    let server = Server::start(|request| crate::studies::boastful(request).after_ms(100));
    let project = Project::new(&server, 12, 2);
    project.python("tests/browser/study.py", env!("CARGO_BIN_EXE_clinjudge"));
}

#[test]
#[ignore = "needs schemathesis"]
fn schemathesis_finds_no_server_error_and_no_reply_that_breaks_the_document() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 3, 1);
    project.json(&RUN.replace("out run", "out runs/r"));
    project.json("study new runs/r --rater x --json");
    let service = Service::start(&project, "");
    // Without these it would meet little but 404.
    project.write("schemathesis.toml", "[parameters]\n'path.id' = 'r'\n'path.study' = 1\n");
    let checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance";
    let mut command = project.program(Project::python_path());
    command.args(["-m", "schemathesis.cli", "run", &format!("{}/openapi.json", service.address)]);
    command.args(["--header", &format!("Authorization: Bearer {TOKEN}")]);
    command.args(["--checks", checks, "--max-examples", "30", "--seed", "1", "--phases", "examples,coverage,fuzzing"]);
    let output = Output::of(command.spawn().unwrap());
    assert_eq!(output.code, Some(0), "{}{}", output.stdout, output.stderr);
    assert!(output.stdout.contains("Tested: 35"), "{}", output.stdout);
}

#[test]
#[ignore = "needs curl and Python"]
fn the_examples_in_the_docs_work() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 3, 1);
    project.edit("clinjudge.toml", "[models.a]", "[models.qwen]");
    project.edit("clinjudge.toml", "[models.judge]", "[models.deepseek]");
    let service = Service::start(&project, "");
    let code_blocks = include_str!("../../docs/service.md").split("```").skip(1).step_by(2);
    let mut printed = String::new();
    for block in code_blocks.filter(|block| block.contains("127.0.0.1:8750/")) {
        let (language, code) = block.split_once('\n').unwrap();
        let (interpreter, flag) = match language {
            "python" => (Project::python_path(), "-c"),
            _ => ("bash".into(), "-ec"),
        };
        let mut command = project.program(interpreter);
        command.arg(flag).arg(code.replace("http://127.0.0.1:8750", &service.address));
        command.env("CLINJUDGE_TOKEN", TOKEN).env("no_proxy", "127.0.0.1");
        printed += &Output::of(command.spawn().unwrap()).exits(0).stdout;
    }
    for words in ["\"status\":\"scored\"", "event: end", "\"link\":\"/rate/", "scored {'fluency'"] {
        assert!(printed.contains(words), "no {words} in {printed}");
    }
    assert!(project.read("report.html").contains("qwen"));
}
