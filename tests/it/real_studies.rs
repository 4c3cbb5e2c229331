//! A study that goes on over two runs, in headless Chromium.

use crate::support::project::Project;
use crate::support::server::{Request, Response, Server, verdict};

/// Each answer names a grade from 1 to 5, which the judge gives it, and which a rater can read too.
fn graded_by_their_own_word(request: &Request) -> Response {
    if !request.is_for_judge() {
        return request.say(&format!("处置{}级。", 1 + request.hash().as_bytes()[0] % 5));
    }
    let prompt = request.text();
    let grade = (1..=5).find(|grade| prompt.contains(&format!("处置{grade}级"))).unwrap();
    request.say(&verdict([grade; 4]))
}

fn play(manner: &str) {
    let server = Server::start(graded_by_their_own_word);
    let project = Project::new(&server, 14, 1);
    project.python("tests/browser/study_over_runs.py", &format!("{} {manner}", env!("CARGO_BIN_EXE_clinjudge")));
}

#[test]
#[ignore = "needs Chromium"]
fn a_study_takes_a_new_model_in_chinese_on_a_phone() {
    play("phone");
}

#[test]
#[ignore = "needs Chromium"]
fn a_study_takes_a_new_model_in_english_by_keyboard() {
    play("keyboard");
}
