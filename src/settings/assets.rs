//! The rubrics, tasks, prompts and report templates inside the binary, and the user's files that override them.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use include_dir::{Dir, include_dir};
use indexmap::IndexMap;

use crate::domain::notice::{Context, Result, anyhow, bail};
use crate::domain::rubric::Rubric;
use crate::domain::task::Task;
use crate::input::file_names::names_under;
use crate::input::{InputFile, parse_toml};
use crate::text::names::suggest;

static RUBRICS: Dir = include_dir!("$CARGO_MANIFEST_DIR/rubrics");
static PROMPTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/prompts");
static REPORTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/reports");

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
        self.overrides_used.lock().map(|mut used| std::mem::take(&mut *used)).unwrap_or_default()
    }

    pub fn prompt(&self, name: &str) -> Result<String> {
        self.text("prompts", &PROMPTS, name)?.with_context(|| format!("there is no prompts/{name}"))
    }

    /// Every report file by name. Only built-in names are overridden: many projects have an unrelated `reports/`.
    pub fn report_files(&self) -> Result<IndexMap<String, String>> {
        let read = |name: String| Ok((name.clone(), self.text("reports", &REPORTS, &name)?.unwrap_or_default()));
        embedded_names(&REPORTS).into_iter().map(read).collect()
    }

    /// A rubric by name, or by the path of its file.
    pub fn rubric(&self, name: &str) -> Result<Rubric> {
        let text = match is_a_path(name) {
            true => InputFile::open(Path::new(name))?.text()?,
            false => self.text("rubrics", &RUBRICS, &format!("{name}.toml"))?.ok_or_else(|| {
                let names = self.rubric_names();
                let known = names.iter().map(String::as_str);
                anyhow!("there is no rubric `{name}`; {} (a file's name must end in .toml)", suggest(name, known))
            })?,
        };
        parse_toml::<Rubric>(name, &text)?.checked().with_context(|| name.to_owned())
    }

    pub fn rubric_names(&self) -> Vec<String> {
        self.toml_files("")
            .iter()
            .filter(|file| !file.contains('/'))
            .map(|file| file.trim_end_matches(".toml").to_owned())
            .collect()
    }

    pub fn tasks(&self) -> Result<Vec<Task>> {
        let read = |file: &String| {
            parse_task(&format!("rubrics/{file}"), &self.text("rubrics", &RUBRICS, file)?.unwrap_or_default())
        };
        self.toml_files("tasks/").iter().map(read).collect()
    }

    /// A task by name or by the path of its file, or every task of a suite.
    pub fn tasks_named(&self, name: &str) -> Result<Vec<Task>> {
        if name.to_lowercase().ends_with(".toml") {
            return Ok(vec![parse_task(name, &InputFile::open(Path::new(name))?.text()?)?]);
        }
        let tasks = self.tasks()?;
        let (suite, short) = name.split_once('/').unzip();
        let is_it = |task: &&Task| {
            task.name.eq_ignore_ascii_case(name)
                || (suite.is_some() && task.suite() == suite && task.goes_by(short.unwrap_or(name)))
        };
        let in_suite: Vec<Task> = tasks
            .iter()
            .filter(|task| task.suite().is_some_and(|suite| suite.eq_ignore_ascii_case(name)))
            .cloned()
            .collect();
        match tasks.iter().rfind(is_it) {
            Some(task) => Ok(vec![task.clone()]),
            None if !in_suite.is_empty() => Ok(in_suite),
            None => bail!(
                "there is no task `{name}`; {}",
                suggest(
                    name,
                    tasks
                        .iter()
                        .flat_map(|task| task.suite().into_iter().chain([&*task.name]))
                        .collect::<indexmap::IndexSet<_>>()
                )
            ),
        }
    }

    pub fn dataset<T: serde::de::DeserializeOwned>(&self, name: &str) -> Result<T> {
        let (file, files) = (format!("datasets/{name}.toml"), self.toml_files("datasets/"));
        let known = files.iter().map(|file| file.trim_start_matches("datasets/").trim_end_matches(".toml"));
        let text = self.text("rubrics", &RUBRICS, &file)?.filter(|_| files.contains(&file));
        parse_toml(
            &format!("rubrics/{file}"),
            &text.with_context(|| format!("`{name}` cannot be fetched; {}", suggest(name, known)))?,
        )
    }

    fn text(&self, folder: &str, embedded: &Dir, name: &str) -> Result<Option<String>> {
        // Git on Windows may have changed the line ends, which would change every hash.
        let built_in =
            embedded.get_file(name).map(|file| InputFile::from_bytes(name, file.contents()).text()).transpose()?;
        let Some(path) = self.root.as_ref().map(|root| root.join(folder).join(name)).filter(|path| path.is_file())
        else {
            return Ok(built_in);
        };
        let own = InputFile::open(&path)?.text()?;
        if built_in.is_some_and(|built_in| built_in != own)
            && let Ok(mut used) = self.overrides_used.lock()
        {
            used.push(path.display().to_string());
        }
        Ok(Some(own))
    }

    /// Names under `rubrics/` that start with `prefix`: the built-in ones, then the user's.
    fn toml_files(&self, prefix: &str) -> Vec<String> {
        let mut names = embedded_names(&RUBRICS);
        let own = self.root.iter().flat_map(|root| names_under(&root.join("rubrics"), 3));
        let own: Vec<String> = own.filter(|name| !names.contains(name)).collect();
        names.extend(own);
        names.retain(|name| name.starts_with(prefix) && name.ends_with(".toml"));
        names
    }
}

fn parse_task(name: &str, text: &str) -> Result<Task> {
    let task: Task = parse_toml(name, text)?;
    task.check().with_context(|| name.to_owned())?;
    Ok(task)
}

fn is_a_path(name: &str) -> bool {
    name.to_lowercase().ends_with(".toml") || name.contains(['/', '\\'])
}

fn embedded_names(folder: &Dir) -> Vec<String> {
    let files = folder.files().map(|file| file.path().to_string_lossy().replace('\\', "/"));
    let mut names: Vec<String> = files.chain(folder.dirs().flat_map(embedded_names)).collect();
    names.sort();
    names
}
