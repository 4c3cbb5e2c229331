//! New weights under an old name: `revision`, and the warning where there is none.

use serde_json::{Value, json};

use crate::serving::{error_message, submission};
use crate::support::json::text;
use crate::support::project::{Project, RUN};
use crate::support::server::{Request, Server};
use crate::support::service::Service;
use crate::support::valkey::Valkey;

const ALL_CACHED: &str = "answers came from the cache";

fn run_into(out: &str, flags: &str) -> String {
    format!("{} {flags}", RUN.replace("--out run", &format!("--out {out}")))
}

fn calls_to(server: &Server, model: &str) -> usize {
    server.requests().iter().filter(|request| request.model() == model).count()
}

fn warns_of_the_cache(summary: &Value) -> bool {
    summary["warnings"].as_array().unwrap().iter().any(|warning| text(warning).contains(ALL_CACHED))
}

#[test]
fn each_revision_has_its_own_replies_and_is_never_sent() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 3, 1);
    project.json(RUN);
    assert!(!project.read("run/manifest.json").contains("revision"));
    project.json(&run_into("one", "--revision a=weights-1"));
    // The new answers happen to be the old ones, so their verdicts are cached.
    assert_eq!((calls_to(&server, "cand-a"), calls_to(&server, "judge")), (6, 3));
    assert_eq!(project.read_json("one/manifest.json")["models"]["a"]["sampling"]["revision"], "weights-1");
    assert!(project.read("one/report.html").contains(">weights-1<"));

    project.edit("clinjudge.toml", "model = 'cand-a'", "model = 'cand-a'\nrevision = 'weights-1'");
    let same = project.json(&run_into("same", ""));
    assert_eq!(same["calls"]["sent"], 0);
    assert!(!warns_of_the_cache(&same));
    assert_eq!(project.json(&run_into("two", "--revision a=weights-2"))["calls"]["sent"], 3);
    assert!(server.requests().iter().all(|request| !request.body.to_string().contains("weights-")));
}

#[test]
fn a_judge_of_another_revision_is_asked_again_and_is_another_protocol() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 3, 1);
    project.json(RUN);
    project.json(&run_into("new", "--revision judge=2"));
    assert_eq!((calls_to(&server, "cand-a"), calls_to(&server, "judge")), (3, 6));
    project.run("compare run new").exits(2).says("another judge");
}

#[test]
fn a_run_resumes_only_with_its_revision_and_refills_the_cache_for_it_alone() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 3, 1);
    let first = run_into("run", "--revision a=1 --no-cache");
    project.json(&first);
    assert_eq!(project.json(&first)["calls"]["sent"], 0);
    project.run(&run_into("run", "--revision a=2")).exits(2).says(r#"`revision` of a was "1" and is now "2""#);
    project.run(RUN).exits(2).says(r#"`revision` of a was "1" and is now unset"#);

    project.run("cache refill run").exits(0);
    assert_eq!(project.json(&run_into("same", "--revision a=1"))["calls"]["sent"], 0);
    assert_eq!(project.json(&run_into("none", ""))["calls"]["sent"], 3);

    let without_a_folder = RUN.replace("--out run", "");
    project.json(&format!("{without_a_folder} --revision a=1"));
    project.json(&format!("{without_a_folder} --revision a=2"));
    assert_eq!(std::fs::read_dir(project.path("runs")).unwrap().count(), 2);
}

#[test]
fn a_new_run_that_took_every_answer_from_the_cache_says_so_and_a_resumed_one_does_not() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 10, 1);
    assert!(!warns_of_the_cache(&project.json(&run_into("half", "--limit 5"))));
    project.run(RUN).exits(0).says("5 of a's 10 answers came from the cache");
    assert!(!project.run(RUN).exits(0).stderr.contains(ALL_CACHED), "it only resumes");

    let command = run_into("new", "--model b");
    let output = project.run(&command).exits(0).says("All of a's answers came from the cache");
    assert!(warns_of_the_cache(&output.json()) && !output.stderr.contains("All of b's"));
    assert!(project.read("new/report.html").contains("a 的回答全部来自缓存"));
    assert!(!project.run(&command).exits(0).stderr.contains(ALL_CACHED));
    project.run("compare run new --baseline a").says("new: All of a's answers came from the cache");
}

#[test]
fn two_names_for_one_model_share_fresh_answers_without_a_warning() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 3, 1);
    project.edit("clinjudge.toml", "cand-b", "cand-a");
    assert!(!warns_of_the_cache(&project.json(&run_into("run", "--model b"))));
    assert_eq!(calls_to(&server, "cand-a"), 3);
}

#[test]
fn a_revision_that_would_do_nothing_is_refused() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 3, 1);
    for (flags, words) in [
        ("--revision a=", "such as qwen=2026-06"),
        ("--revision v2", "such as qwen=2026-06"),
        ("--revision b=2", "`b`, which this run does not call"),
        ("--revision a=1 --revision a=2", "two revisions"),
    ] {
        project.run(&run_into("run", flags)).exits(2).says(words);
    }
    project.configure(&server, "", "revision = ' '");
    project.run(RUN).exits(2).says("[models.a]: revision is blank");
    assert_eq!(server.count(), 0);
}

#[test]
fn a_submission_takes_revisions_and_slices() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 3, 1);
    let service = Service::start(&project, "");
    let submit = |revision: Value| {
        let mut request = submission(&project);
        request["revision"] = revision;
        request["slice"] = json!("title");
        service.post("/v1/runs", &request)
    };
    for (revision, calls) in [(json!("a=1"), 3), (json!(["a=1", "judge=1"]), 3), (json!(["a=2"]), 6)] {
        let run = service.finished(&submit(revision).is(202).header("location"));
        assert_eq!(calls_to(&server, "cand-a"), calls);
        assert_eq!(run["summary"]["results"][0]["slices"]["title"]["病名2"]["overall"]["total"], 1);
    }
    let refused = submit(json!("b=1")).is(400);
    assert!(error_message(&refused).contains("`revision` names `b`"), "{}", refused.text());
}

#[test]
#[ignore = "needs Valkey"]
fn a_worker_serves_only_runs_of_its_revision() {
    let server = Server::start(Request::usual);
    let valkey = Valkey::start("");
    let project = Project::new(&server, 2, 1);
    let _worker = valkey.worker(&project, "--revision a=1");
    let queue = format!("--queue {} --worker-wait 2", valkey.url);
    project.run(&run_into("two", &format!("{queue} --revision a=2"))).exits(2).says("its `revision` of a differs");
    assert_eq!(server.count(), 0);
    assert_eq!(project.json(&run_into("one", &format!("{queue} --revision a=1")))["calls"]["sent"], 4);
}
