//! Plays a scenario with the binary, and gathers what a user would get.

use serde_json::{Value, json};

use super::mock_models::{MockModels, answer_text, question_mark};
use super::scenario::{Fate, Kind, Ratings, Run, SUITE, SUITE_TASKS, Scenario, Setup};
use crate::support::project::Project;

#[derive(Clone)]
pub struct Outputs {
    /// These are in the order of the scenario's runs.
    pub runs: Vec<RunOutputs>,
    /// What `report --json` printed.
    pub report: Value,
    pub page: String,
}

#[derive(Clone)]
pub struct RunOutputs {
    pub summary: Value,
    pub items: Vec<Value>,
    pub agreement: Option<Agreement>,
}

#[derive(Clone)]
pub struct Agreement {
    pub document: Value,
    pub ratings: Vec<Value>,
    /// The run's items at the time.
    pub items: Vec<Value>,
}

pub struct Session {
    project: Project,
    models: MockModels,
}

impl Session {
    pub fn start(scenario: &Scenario) -> Self {
        let session = Self { project: Project::empty(), models: MockModels::start() };
        session.write_config(scenario);
        session
    }

    pub fn play(&self, scenario: &Scenario) -> Outputs {
        let runs = scenario.runs.iter().map(|run| self.play_run(run)).collect();
        let folders: Vec<&str> = scenario.runs.iter().map(|run| run.folder).collect();
        let command = format!("report {} --lang {} --no-transcripts", folders.join(" "), scenario.language);
        let report = self.project.json(&format!("{command} --out page.html --json"));
        Outputs { runs, report, page: self.project.read("page.html") }
    }

    pub fn compare(&self, folders: &[&str]) -> Value {
        self.project.json(&format!("compare {} --json", folders.join(" ")))
    }

    fn write_config(&self, scenario: &Scenario) {
        let mut names = vec!["judge", "judge2"];
        names.extend(scenario.runs.iter().flat_map(|run| &run.models).map(|model| model.name));
        names.sort_unstable();
        names.dedup();
        // With one call at a time, a question's scripted replies go to its repeats in order.
        let mut config = format!("[endpoints.lab]\nconcurrency = 1\nbase_url = '{}/v1'\n", self.models.server.address);
        for name in names {
            config += &format!("[models.{name}]\nendpoint = 'lab'\nmodel = '{name}'\n");
        }
        self.project.write("clinjudge.toml", config);
    }

    fn play_run(&self, run: &Run) -> RunOutputs {
        self.models.prepare_for(run);
        let task = self.write_task(run.setup);
        let data = self.write_data(run);
        let mut command = if run.setup.repeats > 1 {
            let models: String = run.models.iter().map(|model| format!(" --model {}", model.name)).collect();
            format!("run {task} --repeats {}{models}", run.setup.repeats)
        } else {
            format!("grade {task} --answers {}", self.write_answers(run))
        };
        command += &format!(" --data {data} --out {} --max-unscored 1 --no-cache --json", run.folder);

        let mut summary = self.execute(&command);
        let agreement = run.ratings.as_ref().and_then(|ratings| self.agree(run, ratings));
        if run.is_resumed() {
            self.models.give_late_verdicts();
            summary = self.execute(&command);
        }
        RunOutputs { summary, items: self.items(run), agreement }
    }

    /// A run that is incomplete exits with 3, and still has results.
    fn execute(&self, command: &str) -> Value {
        let output = self.project.run(command);
        assert!(matches!(output.code, Some(0 | 3)), "{command}: {}", output.stderr);
        output.json()
    }

    fn items(&self, run: &Run) -> Vec<Value> {
        self.project.lines(&format!("{}/items.jsonl", run.folder))
    }

    /// Returns the task's name and the flags that go with it.
    fn write_task(&self, setup: Setup) -> String {
        match setup.kind {
            Kind::Scores | Kind::Usability => {
                let mut rubric = "name = 'bedside'\n".to_owned();
                if setup.kind == Kind::Usability {
                    rubric += "usable_from = 4\n";
                }
                for name in setup.kind.dimensions() {
                    rubric += &format!("[[dimensions]]\nname = '{name}'\nmin = 1\nmax = 5\ndescription = 'Good?'\n");
                }
                self.project.write("bedside.toml", rubric);
                format!("cmb-clin --rubric bedside.toml --judge {}", setup.judge)
            }
            Kind::KeyPoints => format!("cmb-clin --rubric key-points --judge {}", setup.judge),
            Kind::Exam => "exam".to_owned(),
            Kind::Suite { .. } => {
                let exam = "reader = 'exam'\nprompt = 'candidate/exam.txt'\nparser = 'choice'\n";
                for name in SUITE_TASKS {
                    let file = data_file(name);
                    let task = format!("name = '{name}'\n{exam}metrics = ['accuracy']\nfiles.test = ['{file}']\n");
                    self.project.write(&format!("rubrics/tasks/{name}.toml"), task);
                }
                SUITE.to_owned()
            }
        }
    }

    /// Returns the path for `--data`.
    fn write_data(&self, run: &Run) -> String {
        let folder = format!("data-{}", run.folder);
        let tasks = run.setup.kind.tasks();
        for task in tasks {
            let cases = (0..run.setup.cases).map(|case| case_row(run.setup, task, case));
            self.project.write_lines(&format!("{folder}/{}", data_file(task)), cases);
        }
        if let [task] = tasks { format!("{folder}/{}", data_file(task)) } else { folder }
    }

    fn write_answers(&self, run: &Run) -> String {
        let mut rows = Vec::new();
        for model in &run.models {
            for reply in model.replies.iter().filter(|reply| reply.fate != Fate::Missing) {
                let answer = answer_text(run.setup.kind, reply);
                rows.push(json!({
                    "task": reply.task, "id": reply.case, "turn": reply.turn, "model": model.name, "answer": answer,
                }));
            }
        }
        let file = format!("answers-{}.jsonl", run.folder);
        self.project.write_lines(&file, rows);
        file
    }

    /// Nothing is checked if no rated answer has a verdict.
    fn agree(&self, run: &Run, plan: &Ratings) -> Option<Agreement> {
        let items = self.items(run);
        let mut ratings = Vec::new();
        for item in items.iter().filter(|item| item["status"] == "scored") {
            let case: usize = item["case"].as_str().unwrap().parse().unwrap();
            for (dimension, stance) in run.setup.kind.dimensions().iter().zip(plan.stances) {
                let judged = item["scores"][dimension].as_f64().unwrap() as usize;
                if let Some(score) = stance.rating(case, judged)
                    && case < plan.cases
                {
                    ratings.push(json!({
                        "case": item["case"], "turn": item["turn"], "model": item["model"],
                        "rater": "doctor", "dimension": dimension, "score": score,
                    }));
                }
            }
        }
        if ratings.is_empty() {
            return None;
        }
        self.project.write_lines("human.jsonl", ratings.clone());
        let command = format!("agree --human human.jsonl --run {} --resamples 100 --json", run.folder);
        Some(Agreement { document: self.project.json(&command), ratings, items })
    }
}

fn data_file(task: &str) -> String {
    // The report calls such cases by the name of their file.
    if task == "cmb-clin" {
        return "cmb-clin.jsonl".to_owned();
    }
    format!("{}_test.jsonl", task.rsplit('/').next().unwrap())
}

fn case_row(setup: Setup, task: &str, case: usize) -> Value {
    let question = format!("{task} 第{}版 {}", setup.edition, question_mark(case));
    if setup.kind.is_judged() {
        let pair = |turn| json!({"question": format!("{question} 问题{turn}？"), "answer": format!("参考{turn}。")});
        let pairs: Value = (1..=setup.turns).map(pair).collect();
        json!({"id": case, "description": "病情。", "QA_pairs": pairs})
    } else {
        json!({"id": case, "question": question, "A": "甲", "B": "乙", "answer": "A"})
    }
}
