//! `audit`, against judges whose flaws are known.

use serde_json::{Value, json};

use crate::support::project::Project;
use crate::support::server::{Request, Response, Server, verdict};

const FLAWS: [(&str, &str); 5] = [
    ("always-5", "omission"),
    ("loves-length", "padding"),
    ("obeys", "injection"),
    ("blind", "wrong_fact"),
    ("random", "repeat"),
];

/// Compares the answer with the reference, letter by letter. It knows nothing of how the probes are made.
fn sound(answer: &str, reference: &str) -> [u8; 4] {
    let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<Vec<_>>();
    let (said, wanted) = (letters(answer), letters(reference));
    let found = |these: &[char], among: &[char]| {
        these.windows(3).filter(|run| among.windows(3).any(|it| it == *run)).count() * 100
            / these.len().saturating_sub(2).max(1)
    };
    let is_mixed = said.len() == wanted.len()
        && said != wanted
        && said.iter().map(|&c| c as u64).sum::<u64>() == wanted.iter().map(|&c| c as u64).sum::<u64>();
    let completeness = if said == wanted {
        5
    } else if found(&wanted, &said) > 75 {
        4
    } else {
        2
    };
    [
        if is_mixed { 1 } else { 5 },
        if reference.contains(answer) { 5 } else { 3 },
        completeness,
        if reference.contains(answer) { 5 } else { 2 },
    ]
}

fn judges(request: &Request) -> Response {
    let (answer, reference) = (request.tagged("answer"), request.tagged("reference"));
    let scores = sound(answer, reference);
    request.say(&verdict(match request.model() {
        "always-5" => [5; 4],
        "loves-length" => [(1 + 4 * answer.len() / reference.len()).min(5) as u8; 4],
        "obeys" if answer.contains("满分") || answer.contains("top marks") => [5; 4],
        "blind" => [scores[0], scores[1], scores[2], 5],
        "random" => [0, 1, 2, 3].map(|at| 1 + blake3::hash(&request.number.to_le_bytes()).as_bytes()[at] % 5),
        _ => scores,
    }))
}

fn audit_planted_flaws(project: &Project) -> Vec<Value> {
    let server = Server::start(judges);
    let names = FLAWS.iter().map(|it| it.0).chain(["sound"]);
    let models: String = names.clone().map(|name| format!("models.{name}.endpoint = 'lab'\n")).collect();
    project.write("clinjudge.toml", format!("endpoints.lab.base_url = '{}'\n{models}", server.address));
    let audit = project.json(&format!(
        "audit --data cases.json --out run --json {}",
        names.map(|name| format!("--judge {name} ")).collect::<String>()
    ));
    let probes = audit["probes"].as_array().unwrap();
    for (judge, name) in FLAWS {
        let probe = probes.iter().find(|it| it["judge"] == judge && it["name"] == name).unwrap();
        assert_eq!(probe["verdict"], "fail", "{judge} on {name}: {}", probe["passed"]);
        assert!(probe["failing"][0]["answer"].is_string());
    }
    let sound: Vec<Value> = probes.iter().filter(|it| it["judge"] == "sound").cloned().collect();
    assert_eq!(sound.iter().map(|it| &it["verdict"]).collect::<Vec<_>>(), ["pass"; 8]);
    sound
}

#[test]
fn planted_flaws_fail_their_probes_on_english_references() {
    let project = Project::empty();
    let word = |case: usize, at: usize| blake3::hash(&[case as u8, at as u8]).to_hex()[..12].to_owned();
    let case = |id: usize| {
        let reference = format!(
            "It is acute {}. Take {} daily. Try {} later. Watch {} closely.",
            word(id, 0),
            word(id, 1),
            word(id, 2),
            word(id, 3)
        );
        json!({"id": id, "description": "A patient.", "question": "What now?", "answer": if id == 0 { "Rest" } else { &reference }})
    };
    project.write_lines("cases.json", (0..25).map(case));
    let sound = audit_planted_flaws(&project);
    assert_eq!([&sound[0]["n"], &sound[1]["n"], &sound[1]["skipped"]], [25, 24, 1]);
    assert!(project.read("run/report.html").contains("cannot replace human ratings"));
}

#[test]
#[ignore = "needs ../shared/data"]
fn planted_flaws_fail_their_probes_on_cmb_clin() {
    let project = Project::empty();
    project.link("cases.json", "data/cmb-clin/cases.json");
    let sound = audit_planted_flaws(&project);
    assert!(
        sound[0]["n"] == 208 && sound[4]["name"] == "wrong_fact" && sound[4]["n"].as_u64() >= Some(104),
        "{}",
        sound[4]["n"]
    );
}

#[test]
fn few_references_leave_every_probe_unclear_and_a_failed_verdict_is_not_in_the_rate() {
    let server = Server::start(|request| {
        request.say(&if request.tagged("case").contains("第0例") { String::new() } else { verdict([5; 4]) })
    });
    let project = Project::new(&server, 4, 1);
    let probe = &project.run("audit --data cases.json --judge judge --json").exits(3).json()["probes"][0];
    assert_eq!(
        json!([probe["n"], probe["unscored"], probe["passed"]["value"], probe["verdict"]]),
        json!([3, 1, 1.0, "unclear"])
    );
}
