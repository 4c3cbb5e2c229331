//! All of `agree` on one dimension, against SciPy's loop for Spearman alone; and `agree` on all of mentalalign.

mod harness;

use harness::project::shared;
use harness::{Project, python, seconds};

/// In both sets the case and the model come first, and this column has a score.
const SCORE: usize = 4;

/// Writes the rows that hold `marker` and a score on the scale, in the form that both programs read.
fn write_one_dimension(project: &Project, set: &str, file: &str, marker: &str) {
    let whole = std::fs::read_to_string(shared(&format!("data/ratings/{set}/{file}"))).unwrap();
    let mut table = "case,model,score\n".to_owned();
    for line in whole.lines().filter(|line| line.contains(marker)) {
        let cells: Vec<&str> = line.split(',').collect();
        if ("1"..="5").contains(&cells[SCORE]) {
            table += &format!("{},{},{}\n", cells[0], cells[1], cells[SCORE]);
        }
    }
    project.write(file, table);
}

fn main() {
    let project = Project::empty();
    for (set, human_marker, judge_marker) in
        [("llmeval2-medicine", ",accuracy,", ",accuracy,"), ("mentalalign", ",human,", ",gpt-4o,")]
    {
        write_one_dimension(&project, set, "human.csv", human_marker);
        write_one_dimension(&project, set, "judge.csv", judge_marker);
        let command = "agree --human human.csv --judged judge.csv --scale 1-5 --resamples 10000 --json";
        let ours = seconds(|_| project.json(command));
        let result = &project.json(command)["results"][0];

        let printed = python(&project, "scipy_bootstrap.py", "human.csv judge.csv 10000");
        let numbers: Vec<f64> = printed.split_whitespace().map(|number| number.parse().unwrap()).collect();
        let [peer, low, high] = numbers[..] else { panic!("SciPy's script printed {printed}") };
        let answers = &result["n"];
        println!("{set}, {answers} answers: {ours:.3} s against SciPy's {peer:.1} s, {:.0} times as fast", peer / ours);
        println!("  intervals: ours {}, SciPy's [{low}, {high}]", result["item"]["spearman"]["ci"]);
    }
    project.link("set", "data/ratings/mentalalign");
    let all = seconds(|_| project.json("agree --human set/human.csv --judged set/judge.csv --scale 1-5 --json"));
    println!("all of mentalalign: {all:.1} s");
}
