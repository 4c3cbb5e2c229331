//! A user's working folder, and the binary run in it.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::json::{field, list, number, object, whole_number};
use super::server::Server;

pub struct Project(tempfile::TempDir);

pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// One candidate and one judge on `cases.json`.
pub const RUN: &str = "run cmb-clin --data cases.json --model a --judge judge --out run --json";

/// Each model's name in the config, and at the server.
const MODELS: [(&str, &str); 5] =
    [("a", "cand-a"), ("b", "cand-b"), ("c", "cand-c"), ("judge", "judge"), ("judge2", "judge-2")];

fn made_up_case(id: usize, turns: usize) -> Value {
    let pair = |turn| json!({"question": format!("第{id}例问题{turn}？"), "answer": format!("第{id}例参考{turn}。")});
    let pairs: Value = (1..=turns).map(pair).collect();
    json!({"id": id, "title": format!("病名{id}"), "description": format!("第{id}例病情。"), "QA_pairs": pairs})
}

impl Project {
    pub fn empty() -> Self {
        let is_kept = std::env::var_os("CLINJUDGE_KEEP_FOLDERS").is_some();
        Self(tempfile::Builder::new().disable_cleanup(is_kept).tempdir().unwrap())
    }

    /// The project has made-up cases, and a config with the candidates a, b and c and two judges.
    pub fn new(server: &Server, cases: usize, turns: usize) -> Self {
        let project = Self::empty();
        let cases: Value = (0..cases).map(|id| made_up_case(id, turns)).collect();
        project.write("cases.json", cases.to_string());
        project.configure(server, "", "");
        project
    }

    /// `endpoint` and `model` are further lines for the endpoint and for every model.
    pub fn configure(&self, server: &Server, endpoint: &str, model: &str) {
        let mut config = format!("[endpoints.lab]\nbase_url = '{}/v1'\n{endpoint}\n", server.address);
        for (name, upstream) in MODELS {
            config += &format!("[models.{name}]\nendpoint = 'lab'\nmodel = '{upstream}'\n{model}\n");
        }
        self.write("clinjudge.toml", config);
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn write_lines(&self, name: &str, rows: impl IntoIterator<Item = Value>) {
        self.write(name, rows.into_iter().map(|row| format!("{row}\n")).collect::<String>());
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn read_json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn edit(&self, name: &str, old: &str, new: &str) {
        assert!(self.read(name).contains(old), "{name} has no {old}");
        self.write(name, self.read(name).replace(old, new));
    }

    pub fn lines(&self, name: &str) -> Vec<Value> {
        json_lines(&self.path(name))
    }

    /// The calls of a run, each with its whole request.
    #[track_caller]
    pub fn calls(&self, run: &str) -> Vec<Value> {
        let printed = self.run(&format!("calls {run}")).exits(0).stdout;
        printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// One field of every item of the run in `run`. It is null where an item lacks it, but some item must have it.
    #[track_caller]
    pub fn column(&self, name: &str) -> Vec<Value> {
        let items = self.lines("run/items.jsonl");
        assert!(items.iter().any(|item| item.get(name).is_some()), "no item has `{name}`");
        items.iter().map(|item| item[name].clone()).collect()
    }

    /// Links a file or folder of the shared data into the project.
    pub fn link(&self, name: &str, shared_path: &str) {
        _ = std::fs::remove_file(self.path(name));
        std::os::unix::fs::symlink(shared(shared_path), self.path(name)).unwrap();
    }

    /// A command for any program, which runs in the project with its output captured.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(binary());
        command.args(arguments.split_whitespace());
        command
    }

    /// `limit` is what the shell's `ulimit` takes, such as `-n 256`.
    pub fn command_under_limit(&self, limit: &str, arguments: &str) -> Command {
        let mut command = self.program("sh");
        command.args(["-c", &format!("ulimit {limit}; exec \"$0\" {arguments}")]).arg(binary());
        command
    }

    pub fn spawn(&self, arguments: &str) -> Child {
        self.command(arguments).spawn().unwrap()
    }

    pub fn run(&self, arguments: &str) -> Output {
        Output::of(self.spawn(arguments))
    }

    pub fn python_path() -> OsString {
        std::env::var_os("CLINJUDGE_PYTHON").unwrap_or("python3".into())
    }

    /// Runs a script of this repository in the project.
    #[track_caller]
    pub fn python(&self, script: &str, arguments: &str) -> String {
        let mut command = self.program(Self::python_path());
        command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join(script)).args(arguments.split_whitespace());
        let child = command.spawn().expect("Python is needed; see docs/testing.md");
        Output::of(child).exits(0).stdout
    }

    /// Runs a command that must succeed, and returns its JSON.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        self.run(arguments).exits(0).json()
    }
}

impl Output {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let output = Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) };
        assert!(!output.stderr.contains("panicked"), "{}", output.stderr);
        output
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.stderr.contains(words), "expected `{words}` in: {}", self.stderr);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// The binary that cargo built beside the tests, unless `CLINJUDGE_BINARY` names another.
pub fn binary() -> PathBuf {
    let Some(named) = std::env::var_os("CLINJUDGE_BINARY") else { return env!("CARGO_BIN_EXE_clinjudge").into() };
    // Commands run in the project, where a relative path would lead nowhere.
    std::fs::canonicalize(named).expect("CLINJUDGE_BINARY must be the path of a binary")
}

pub fn json_lines(path: &Path) -> Vec<Value> {
    std::fs::read_to_string(path).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A path under `../shared`, or under `CLINJUDGE_SHARED`. It must exist: a test that cannot run fails.
pub fn shared(path: &str) -> PathBuf {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared");
    let path = std::env::var_os("CLINJUDGE_SHARED").map_or_else(beside, PathBuf::from).join(path);
    path.canonicalize().unwrap_or_else(|_| panic!("{} is missing; see docs/testing.md", path.display()))
}

pub fn shared_json(path: &str) -> Value {
    serde_json::from_slice(&std::fs::read(shared(path)).unwrap()).unwrap()
}

/// The part of a summary that must not depend on how the run got there.
///
/// Each result must have scored items, so that two runs cannot agree by having nothing.
#[track_caller]
pub fn scores(summary: &Value) -> Vec<Value> {
    let mut scores = Vec::new();
    for result in list(&summary["results"]) {
        assert!(whole_number(&result["counts"]["scored"]) > 0, "nothing is scored in {result}");
        scores.push(json!({
            "model": field(result, "model"),
            "counts": result["counts"],
            "metrics": object(&result["metrics"]),
            "slices": field(result, "slices"),
        }));
    }
    scores
}

#[track_caller]
pub fn assert_close(actual: &Value, expected: f64, tolerance: f64) {
    assert!((number(actual) - expected).abs() <= tolerance, "{actual} is not {expected}");
}
