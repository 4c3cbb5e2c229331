//! CMB-Clin in batches, and OpenAI's own client against the imitation.

use super::provider::Fate;
use super::{BatchServer, Lab, unreliable};
use crate::support::project::{Project, scores};
use crate::support::server::Request;

#[test]
#[ignore = "needs ../shared/data"]
fn cmb_clin_in_unreliable_batches_with_a_kill_at_each_step_scores_as_a_live_run() {
    let lab = Lab::new(Request::usual, 0, 0);
    lab.project.link("cases.json", "data/cmb-clin/cases.json");
    lab.batches.provider().fates = unreliable;
    let command = "run cmb-clin --data cases.json --model a --model b --model c --judge judge --out run --json --batch";
    let kills = lab.kill_at_each_step(command);
    assert_eq!(scores(&lab.project.json(command)), scores(&lab.made_live(command)));
    lab.assert_paid_once_for(1248);
    lab.assert_nothing_is_left();
    let sizes = lab.batch_sizes();
    println!("{kills} kills; {} lines in {} batches", sizes.iter().sum::<usize>(), sizes.len());
}

#[test]
#[ignore = "needs Python with openai"]
fn the_official_client_works_against_the_imitation() {
    let server = BatchServer::start(|request| request.say(&request.text().to_uppercase()));
    server.provider().fates = |line, _| match line.text().as_str() {
        "fail" => Fate::Fail(500),
        "expire" => Fate::Expire,
        "vanish" => Fate::Vanish,
        _ => Fate::Run,
    };
    let project = Project::empty();
    let run =
        |scene: &str| project.python("tests/clients/openai_batches.py", &format!("{}/v1 {scene}", server.address));
    run("results");
    assert_eq!(server.provider().billed.len(), 10);
    server.pause();
    run("cancelling");
    assert_eq!(server.provider().billed.len(), 10 + 2);
    assert!(server.provider().files.is_empty());
}
