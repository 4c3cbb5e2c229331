//! Follows the guide as a reader would. Each command must work, and print the lines that the guide shows under it.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};
use std::{env, fs};

use walkdir::WalkDir;

use crate::support::project::{Project, binary};

const LEFT_OUT: &str = "…";
const ASKS_FOR_THE_EXIT_CODE: &str = "echo $?";

struct Step {
    command: String,
    shown: Vec<String>,
    exit_code: i32,
}

struct PracticeServer(Child);

impl Drop for PracticeServer {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// The commands of the `console` blocks. Those of `sh` blocks install the program, or run until they are stopped.
fn steps_of(guide: &str) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    let joined = guide.replace("\\\n", "");
    for block in joined.split("```").filter_map(|block| block.strip_prefix("console\n")) {
        let mut lines = block.lines();
        while let Some(line) = lines.next() {
            match line.strip_prefix("$ ") {
                Some(ASKS_FOR_THE_EXIT_CODE) => {
                    steps.last_mut().unwrap().exit_code = lines.next().unwrap().parse().unwrap();
                }
                Some(command) => steps.push(Step { command: command.to_owned(), shown: Vec::new(), exit_code: 0 }),
                None if line == LEFT_OUT => {}
                None => steps.last_mut().unwrap().shown.push(line.to_owned()),
            }
        }
    }
    steps
}

fn project_with_the_examples() -> Project {
    let project = Project::empty();
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
    // A reader may have followed the guide in this clone, and what that left lies in folders of its own.
    for folder in ["guide", "demo/consultations"] {
        fs::create_dir_all(project.path(folder)).unwrap();
        for entry in WalkDir::new(examples.join(folder)).max_depth(1) {
            let entry = entry.unwrap();
            if entry.file_type().is_file() {
                fs::copy(entry.path(), project.path(folder).join(entry.file_name())).unwrap();
            }
        }
    }
    project
}

fn start_the_practice_server(project: &Project) -> PracticeServer {
    let mut command = project.program(Project::python_path());
    command.args(["guide/practice_server.py", "--port", "0"]).stdout(Stdio::piped()).stderr(Stdio::inherit());
    let mut server = PracticeServer(command.spawn().unwrap());
    let mut address = String::new();
    BufReader::new(server.0.stdout.take().unwrap()).read_line(&mut address).unwrap();
    project.edit("guide/clinjudge.toml", "http://127.0.0.1:8760/v1", address.trim());
    server
}

fn follow(guide: &str) {
    let project = project_with_the_examples();
    let _server = start_the_practice_server(&project);
    let search_path = format!("{}:{}", binary().parent().unwrap().display(), env::var("PATH").unwrap());
    let steps = steps_of(guide);
    assert!(steps.len() >= 20, "only {} commands were found", steps.len());

    for Step { command, shown, exit_code } in steps {
        let mut shell = project.program("bash");
        shell.current_dir(project.path("guide")).env("PATH", &search_path);
        let output = shell.arg("-c").arg(format!("{command} 2>&1")).output().unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        assert_eq!(output.status.code(), Some(exit_code), "{command}\n{printed}");

        let mut printed_lines = printed.lines().map(str::trim_end);
        for line in shown {
            let is_printed = printed_lines.any(|printed_line| printed_line == line);
            assert!(is_printed, "`{command}` does not print\n{line}\nin its place. It prints\n{printed}");
        }
    }
    // The new version's two dangerous answers hardly move its score, so the trend has to name them.
    let trend = project.read("guide/trend.html");
    assert!(["not show: ours-july 2", "看得出来：ours-july 2"].iter().any(|words| trend.contains(words)));
}

#[test]
#[ignore = "needs Python"]
fn the_english_guide_can_be_followed() {
    follow(include_str!("../../docs/guide.md"));
}

#[test]
#[ignore = "needs Python"]
fn the_chinese_guide_can_be_followed() {
    follow(include_str!("../../docs/guide.zh.md"));
}
