//! All of `agree` on one dimension, against SciPy's loop for Spearman alone; and `agree` on all of mentalalign.

mod harness;

use harness::project::shared;
use harness::{Project, python, seconds};

fn main() {
    let project = Project::empty();
    // A row is kept if it has the marker; the score is in the column given.
    for (set, marks, column) in
        [("llmeval2-medicine", [",accuracy,"; 2], 4), ("mentalalign", [",human,", ",gpt-4o,"], 4)]
    {
        for (side, mark) in ["human", "judge"].into_iter().zip(marks) {
            let text = std::fs::read_to_string(shared(&format!("data/ratings/{set}/{side}.csv"))).unwrap();
            let rows = text.lines().filter(|line| line.contains(mark)).map(|line| line.split(',').collect::<Vec<_>>());
            let rows = rows.filter(|cells| ("1"..="5").contains(&cells[column]));
            let rows: String = rows.map(|cells| format!("{},{},{}\n", cells[0], cells[1], cells[column])).collect();
            project.write(&format!("{side}.csv"), format!("case,model,score\n{rows}"));
        }
        let command = "agree --human human.csv --judged judge.csv --scale 1-5 --resamples 10000 --json";
        let ours = seconds(|_| _ = project.json(command));
        let result = &project.json(command)["results"][0];
        let peer = python(&project, "scipy_bootstrap.py", "human.csv judge.csv 10000");
        let peer: Vec<f64> = peer.split_whitespace().map(|number| number.parse().unwrap()).collect();
        println!(
            "{set}, {} answers: {ours:.3} s against SciPy's {:.1} s, {:.0} times as fast",
            result["n"],
            peer[0],
            peer[0] / ours
        );
        println!("  intervals: ours {}, SciPy's {:?}", result["item"]["spearman"]["ci"], &peer[1..]);
    }
    project.link("set", "data/ratings/mentalalign");
    let all = seconds(|_| _ = project.json("agree --human set/human.csv --judged set/judge.csv --scale 1-5 --json"));
    println!("all of mentalalign: {all:.1} s");
}
