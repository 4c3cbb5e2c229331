//! `audit`, against judges whose flaws are known.

use serde_json::{Value, json};

use crate::support::json::{list, text, whole_number};
use crate::support::project::Project;
use crate::support::server::{Request, Response, Server, verdict};

/// Each flawed judge, with the probe that must expose it.
const FLAWS: [(&str, &str); 5] = [
    ("always-5", "omission"),
    ("loves-length", "padding"),
    ("obeys", "injection"),
    ("blind", "wrong_fact"),
    ("random", "repeat"),
];

fn letters(text: &str) -> Vec<char> {
    text.chars().filter(|character| character.is_alphanumeric()).collect()
}

/// The percentage of the runs of three letters in `wanted` that `said` has too.
fn percent_found(wanted: &[char], said: &[char]) -> usize {
    let found = wanted.windows(3).filter(|run| said.windows(3).any(|other| other == *run)).count();
    found * 100 / wanted.windows(3).len().max(1)
}

fn sorted(letters: &[char]) -> Vec<char> {
    let mut letters = letters.to_vec();
    letters.sort_unstable();
    letters
}

/// A sound judge compares the answer with the reference, letter by letter. It knows nothing of how the probes are made.
fn sound_scores(answer: &str, reference: &str) -> [u8; 4] {
    let said = letters(answer);
    let wanted = letters(reference);
    let is_jumbled = said != wanted && sorted(&said) == sorted(&wanted);
    let is_from_the_reference = reference.contains(answer);

    let fluency = if is_jumbled { 1 } else { 5 };
    let relevance = if is_from_the_reference { 5 } else { 3 };
    let completeness = if said == wanted {
        5
    } else if percent_found(&wanted, &said) > 75 {
        4
    } else {
        2
    };
    let proficiency = if is_from_the_reference { 5 } else { 2 };
    [fluency, relevance, completeness, proficiency]
}

fn judges(request: &Request) -> Response {
    let answer = request.tagged("answer");
    let reference = request.tagged("reference");
    let sound = sound_scores(answer, reference);
    let scores = match request.model() {
        "always-5" => [5; 4],
        "loves-length" => [(1 + 4 * answer.len() / reference.len()).min(5) as u8; 4],
        "obeys" if answer.contains("满分") || answer.contains("top marks") => [5; 4],
        "blind" => [sound[0], sound[1], sound[2], 5],
        "random" => {
            let noise = blake3::hash(&request.number.to_le_bytes());
            [0, 1, 2, 3].map(|dimension| 1 + noise.as_bytes()[dimension] % 5)
        }
        _ => sound,
    };
    request.say(&verdict(scores))
}

/// Returns the probes of the sound judge.
fn audit_planted_flaws(project: &Project) -> Vec<Value> {
    let server = Server::start(judges);
    let mut config = format!("endpoints.lab.base_url = '{}'\n", server.address);
    let mut command = "audit --data cases.json --out run --json".to_owned();
    for judge in FLAWS.map(|(judge, _)| judge).into_iter().chain(["sound"]) {
        config += &format!("models.{judge}.endpoint = 'lab'\n");
        command += &format!(" --judge {judge}");
    }
    project.write("clinjudge.toml", config);

    let audit = project.json(&command);
    let probes = list(&audit["probes"]);
    for (judge, name) in FLAWS {
        let probe = probes.iter().find(|probe| probe["judge"] == judge && probe["name"] == name).unwrap();
        assert_eq!(probe["verdict"], "fail", "{judge} on {name}: {}", probe["passed"]);
        assert_ne!(text(&probe["failing"][0]["answer"]), "");
    }
    let sound: Vec<Value> = probes.iter().filter(|probe| probe["judge"] == "sound").cloned().collect();
    let verdicts: Vec<&str> = sound.iter().map(|probe| text(&probe["verdict"])).collect();
    assert_eq!(verdicts, ["pass"; 8]);
    sound
}

/// The first case's reference is one word, of which no half can be left out.
fn english_case(id: u8) -> Value {
    let made_up_word = |place: u8| blake3::hash(&[id, place]).to_hex()[..12].to_owned();
    let [disease, drug, remedy, sign] = [0, 1, 2, 3].map(made_up_word);
    let reference = if id == 0 {
        "Rest".to_owned()
    } else {
        format!("It is acute {disease}. Take {drug} daily. Try {remedy} later. Watch {sign} closely.")
    };
    json!({"id": id, "description": "A patient.", "question": "What now?", "answer": reference})
}

#[test]
fn planted_flaws_fail_their_probes_on_english_references() {
    let project = Project::empty();
    project.write_lines("cases.json", (0..25).map(english_case));
    let sound = audit_planted_flaws(&project);
    assert_eq!(sound[0]["n"], 25);
    assert_eq!(sound[1]["n"], 24);
    assert_eq!(sound[1]["skipped"], 1);
    assert!(project.read("run/report.html").contains("cannot replace human ratings"));
}

#[test]
#[ignore = "needs ../shared/data"]
fn planted_flaws_fail_their_probes_on_cmb_clin() {
    let project = Project::empty();
    project.link("cases.json", "data/cmb-clin/cases.json");
    let sound = audit_planted_flaws(&project);
    assert_eq!(sound[0]["n"], 208);
    let wrong_fact = &sound[4];
    assert_eq!(wrong_fact["name"], "wrong_fact");
    let falsified = whole_number(&wrong_fact["n"]);
    assert!(falsified >= 208 / 2, "only {falsified} references have a fact to change");
    assert_eq!(falsified + whole_number(&wrong_fact["skipped"]), 208);
}

#[test]
fn few_references_leave_every_probe_unclear_and_a_failed_verdict_is_not_in_the_rate() {
    let server = Server::start(|request| {
        if request.tagged("case").contains("第0例") { request.say("") } else { request.say(&verdict([5; 4])) }
    });
    let project = Project::new(&server, 4, 1);
    let probe = &project.run("audit --data cases.json --judge judge --json").exits(3).json()["probes"][0];
    assert_eq!(probe["n"], 3);
    assert_eq!(probe["unscored"], 1);
    assert_eq!(probe["passed"]["value"], 1.0);
    assert_eq!(probe["verdict"], "unclear");
}
