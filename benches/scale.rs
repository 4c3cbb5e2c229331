//! Asks as many questions as CMB-Exam has, and resumes that run.

mod harness;

use harness::server::Server;
use harness::{Cost, Project, cost};

fn main() {
    let server = Server::start(|request| request.say("答案：B")).forgetful();
    let project = Project::empty();
    harness::write_whole_exam(&project);
    project.configure(&server, "concurrency = 64", "");
    for name in ["run", "resume"] {
        let Cost { seconds, peak_mib, .. } =
            cost(&project, project.command("run cmb-exam --data questions.json --model a --out run"));
        println!("{name}: {seconds:.1} s, {peak_mib:.0} MiB, {} calls so far", server.count());
    }
}
