//! The rubrics, tasks, prompts and report templates inside the binary, and the user's files that override them.

use std::mem;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use indexmap::{IndexMap, IndexSet};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;

use crate::domain::notice::{Context, Result, Suggestion, Verbatim, ensure, kinds};
use crate::domain::rubric::Rubric;
use crate::domain::task::Task;
use crate::input::file_names::names_under;
use crate::input::{InputFile, parse_toml};

/// A folder inside the binary. The user's folder of the same name overrides its files.
struct AssetFolder {
    name: &'static str,
    embedded: Dir<'static>,
}

static RUBRICS: AssetFolder = AssetFolder { name: "rubrics", embedded: include_dir!("$CARGO_MANIFEST_DIR/rubrics") };
static PROMPTS: AssetFolder = AssetFolder { name: "prompts", embedded: include_dir!("$CARGO_MANIFEST_DIR/prompts") };
static REPORTS: AssetFolder = AssetFolder { name: "reports", embedded: include_dir!("$CARGO_MANIFEST_DIR/reports") };

/// The deepest files under `rubrics/` are `tasks/SUITE/TASK.toml`.
const LEVELS_UNDER_RUBRICS: usize = 3;

pub struct Assets {
    /// The folder that may hold the user's `rubrics/`, `prompts/` and `reports/`.
    root: Option<PathBuf>,
    overrides_used: Mutex<Vec<String>>,
}

impl Assets {
    pub fn new(root: Option<&Path>) -> Self {
        Self { root: root.map(Path::to_owned), overrides_used: Mutex::default() }
    }

    /// The user's files that stood in for a different built-in one since this was last asked.
    pub fn overrides_used(&self) -> Vec<String> {
        mem::take(&mut self.overrides_used.lock())
    }

    pub fn prompt(&self, name: &str) -> Result<String> {
        self.text(&PROMPTS, name)?.with_context(|| AssetRefusal::MissingPrompt { name: name.to_owned() })
    }

    /// Every report file by name. Only built-in names are overridden: many projects have an unrelated `reports/`.
    pub fn report_files(&self) -> Result<IndexMap<String, String>> {
        let mut files = IndexMap::new();
        for name in embedded_names(&REPORTS.embedded) {
            let text = self.text(&REPORTS, &name)?.unwrap_or_default();
            // A user's words lie over the built-in ones, of which there may be more than when they were copied.
            if name.starts_with("strings/")
                && let Some(built_in) = Self::new(None).text(&REPORTS, &name)?
                && built_in != text
            {
                files.insert(format!("{name} (built in)"), built_in);
            }
            files.insert(name, text);
        }
        Ok(files)
    }

    /// A rubric by name, or by the path of its file.
    pub fn rubric(&self, name: &str) -> Result<Rubric> {
        let is_a_path = is_a_toml_file(name) || name.contains(['/', '\\']);
        let text = if is_a_path { read_text(Path::new(name))? } else { self.text_of_rubric(name)? };
        let rubric: Rubric = parse_toml(name, &text)?;
        rubric.checked().with_context(|| Verbatim(name.to_owned()))
    }

    /// One of the rubrics that the code itself uses, by its path under `rubrics/` without the extension.
    pub fn rubric_at(&self, path: &str) -> Result<Rubric> {
        let rubric: Rubric = parse_toml(path, &self.text_of_rubric(path)?)?;
        rubric.checked().with_context(|| Verbatim(path.to_owned()))
    }

    fn text_of_rubric(&self, name: &str) -> Result<String> {
        self.text(&RUBRICS, &format!("{name}.toml"))?.with_context(|| {
            let suggestion = Suggestion::new(name, self.rubric_names().iter().map(String::as_str));
            AssetRefusal::UnknownRubric { name: name.to_owned(), suggestion }
        })
    }

    pub fn rubric_names(&self) -> Vec<String> {
        let at_the_top = self.toml_files("").into_iter().filter(|file| !file.contains('/'));
        at_the_top.map(|file| file.trim_end_matches(".toml").to_owned()).collect()
    }

    pub fn tasks(&self) -> Result<Vec<Task>> {
        let mut tasks = Vec::new();
        for file in self.toml_files("tasks/") {
            let text = self.text(&RUBRICS, &file)?.unwrap_or_default();
            tasks.push(parse_task(&format!("rubrics/{file}"), &text)?);
        }
        Ok(tasks)
    }

    /// A task by name or by the path of its file, or every task of a suite.
    pub fn tasks_named(&self, name: &str) -> Result<Vec<Task>> {
        if is_a_toml_file(name) {
            return Ok(vec![parse_task(name, &read_text(Path::new(name))?)?]);
        }
        let tasks = self.tasks()?;
        // The user's tasks come last, and win over built-in ones of the same name.
        if let Some(task) = tasks.iter().rfind(|task| is_called(task, name)) {
            return Ok(vec![task.clone()]);
        }
        let is_in_the_suite = |task: &&Task| task.suite().is_some_and(|suite| suite.eq_ignore_ascii_case(name));
        let suite: Vec<Task> = tasks.iter().filter(is_in_the_suite).cloned().collect();
        ensure!(
            !suite.is_empty(),
            AssetRefusal::UnknownTask { name: name.to_owned(), suggestion: Suggestion::new(name, names_of(&tasks)) }
        );
        Ok(suite)
    }

    /// The description of a data set that can be fetched.
    pub fn dataset<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let file = format!("datasets/{name}.toml");
        let files = self.toml_files("datasets/");
        let no_such_dataset = || {
            let known = files.iter().map(|file| file.trim_start_matches("datasets/").trim_end_matches(".toml"));
            AssetRefusal::UnknownDataset { name: name.to_owned(), suggestion: Suggestion::new(name, known) }
        };
        ensure!(files.contains(&file), no_such_dataset());
        let text = self.text(&RUBRICS, &file)?.with_context(no_such_dataset)?;
        parse_toml(&format!("rubrics/{file}"), &text)
    }

    /// The user's file of this name, or else the built-in one.
    fn text(&self, folder: &AssetFolder, name: &str) -> Result<Option<String>> {
        let built_in = match folder.embedded.get_file(name) {
            // Git on Windows may have changed the line ends, which would change every hash.
            Some(file) => Some(InputFile::from_bytes(name, file.contents()).text()?),
            None => None,
        };
        let Some(root) = &self.root else { return Ok(built_in) };
        let path = root.join(folder.name).join(name);
        if !path.is_file() {
            return Ok(built_in);
        }
        let own = read_text(&path)?;
        if built_in.is_some_and(|built_in| built_in != own) {
            self.overrides_used.lock().push(path.display().to_string());
        }
        Ok(Some(own))
    }

    /// The names under `rubrics/` that start with `prefix`: the built-in ones, then the user's.
    fn toml_files(&self, prefix: &str) -> Vec<String> {
        let mut names: IndexSet<String> = embedded_names(&RUBRICS.embedded).into_iter().collect();
        if let Some(root) = &self.root {
            names.extend(names_under(&root.join(RUBRICS.name), LEVELS_UNDER_RUBRICS));
        }
        names.into_iter().filter(|name| name.starts_with(prefix) && name.ends_with(".toml")).collect()
    }
}

fn read_text(path: &Path) -> Result<String> {
    InputFile::open(path)?.text()
}

fn parse_task(name: &str, text: &str) -> Result<Task> {
    let task: Task = parse_toml(name, text)?;
    task.check().with_context(|| Verbatim(name.to_owned()))?;
    Ok(task)
}

/// After its suite, a task may also go by one of its publisher's names.
fn is_called(task: &Task, name: &str) -> bool {
    task.name.eq_ignore_ascii_case(name)
        || name.split_once('/').is_some_and(|(suite, short)| task.suite() == Some(suite) && task.goes_by(short))
}

/// The names of the tasks and of their suites.
fn names_of(tasks: &[Task]) -> IndexSet<&str> {
    let mut names = IndexSet::new();
    for task in tasks {
        names.extend(task.suite());
        names.insert(task.name.as_str());
    }
    names
}

fn is_a_toml_file(name: &str) -> bool {
    name.to_lowercase().ends_with(".toml")
}

fn embedded_names(folder: &Dir) -> Vec<String> {
    let files = folder.files().map(|file| file.path().to_string_lossy().replace('\\', "/"));
    let mut names: Vec<String> = files.chain(folder.dirs().flat_map(embedded_names)).collect();
    names.sort();
    names
}

kinds! {
    enum AssetRefusal {
        MissingPrompt { name: String } => {
            en: "there is no prompts/{name}",
            zh: "prompts/{name} 不存在",
        }
        UnknownRubric { name: String, suggestion: Suggestion } => {
            en: "there is no rubric `{name}`; {suggestion} (a file's name must end in .toml)",
            zh: "没有名为 `{name}` 的评分标准；{suggestion}（文件名必须以 .toml 结尾）",
        }
        UnknownTask { name: String, suggestion: Suggestion } => {
            en: "there is no task `{name}`; {suggestion}",
            zh: "没有名为 `{name}` 的任务；{suggestion}",
        }
        UnknownDataset { name: String, suggestion: Suggestion } => {
            en: "`{name}` cannot be fetched; {suggestion}",
            zh: "无法下载 `{name}`；{suggestion}",
        }
    }
}
