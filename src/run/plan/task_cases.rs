//! Finds and reads each task's cases, with its key and its labels.

use indexmap::{IndexMap, IndexSet};

use super::unused_columns::UnusedColumns;
use super::{keys, unclear_marks};
use crate::client::event::{Event, Listener};
use crate::domain::case::Case;
use crate::domain::manifest::Source;
use crate::domain::notice::{Listed, Refusal, Result, Setting, bail, ensure, kinds};
use crate::domain::task::{Layout, Parser, Task};
use crate::input::dataset_folder::{DatasetFolder, FolderScope};
use crate::input::dialogues::{self, Turns};
use crate::input::promptcblue::{self, OtherTasks};
use crate::input::slices::SliceReader;
use crate::input::{
    ColumnRole, InputFile, Origin, cases, consultations, exam_signs, exams, keyed, labels, llmeval, passages,
};
use crate::run::request::Request;

/// What the cases are read for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Models will be asked, so the cases need all that goes into a prompt.
    Asking,
    /// Their answers exist.
    Grading,
    /// They will be shown to models as worked examples.
    Examples,
}

impl Purpose {
    /// The `role` of these files among a manifest's sources.
    pub fn source_role(self) -> &'static str {
        match self {
            Self::Asking | Self::Grading => "data",
            Self::Examples => "examples",
        }
    }

    fn setting(self) -> Setting {
        match self {
            Self::Asking | Self::Grading => Setting::Data,
            Self::Examples => Setting::Examples,
        }
    }

    fn goes_into_prompts(self) -> bool {
        self != Self::Grading
    }
}

#[derive(Default)]
pub struct Found {
    /// The tasks that the data holds.
    pub by_task: Vec<TaskCases>,
    /// The files that were read.
    pub sources: Vec<Source>,
    /// In a file that a suite's tasks share, the rows of those that were not asked for.
    pub rows_of_other_tasks: usize,
    pub unused_columns: Vec<UnusedColumns>,
    pub has_unclear_marks: bool,
}

pub struct TaskCases {
    /// The task, with its labels filled in.
    pub task: Task,
    /// Its position among the tasks that were asked for.
    pub asked_as: usize,
    pub cases: Vec<Case>,
    /// The standard terms that a model chooses from, if the task has such.
    pub terms: IndexSet<String>,
    /// What was found, if its files were looked for in a folder.
    pub in_a_folder: Option<FoundSplit>,
}

pub struct FoundSplit {
    pub name: String,
    /// How many of the split's files are there.
    pub files: usize,
}

/// The files of one task.
#[derive(Default)]
struct TaskFiles {
    data: Vec<InputFile>,
    key: Option<InputFile>,
    labels: Option<InputFile>,
}

pub struct CaseFinder<'a> {
    pub request: &'a Request,
    pub listener: &'a Listener,
    pub origin: &'a Origin,
    pub purpose: Purpose,
}

impl CaseFinder<'_> {
    pub fn read(&self, tasks: &[Task], slices: &mut SliceReader) -> Result<Found> {
        self.read_tasks(tasks, slices).map_err(|refusal| refusal.blaming(self.purpose.setting()))
    }

    fn read_tasks(&self, tasks: &[Task], slices: &mut SliceReader) -> Result<Found> {
        let folder = DatasetFolder::open(self.origin)?;
        let choices = self.request.column_choices()?;
        let is_suite = tasks.len() > 1;
        let scope = if is_suite { FolderScope::SeveralTasks } else { FolderScope::OneTask };
        let mut found = Found::default();
        // PromptCBLUE has all its tasks in one file, which is read once.
        let mut prompts_by_task: Option<Vec<Vec<Case>>> = None;
        for (asked_as, task) in tasks.iter().enumerate() {
            let mut read = TaskCases {
                task: task.clone(),
                asked_as,
                cases: Vec::new(),
                terms: IndexSet::new(),
                in_a_folder: None,
            };
            let mut files = TaskFiles::default();
            let mut split = None;
            if task.layout != Layout::Promptcblue {
                (split, files.data) = self.data_files(folder.as_ref(), task, scope)?;
            } else if prompts_by_task.is_none() {
                (split, files.data) = self.data_files(folder.as_ref(), task, FolderScope::OneTask)?;
                if let Some(file) = files.data.first() {
                    let other_tasks = if is_suite { OtherTasks::Refused } else { OtherTasks::Skipped };
                    let prompts = promptcblue::read(file, tasks, other_tasks, slices)?;
                    found.rows_of_other_tasks = prompts.skipped_rows;
                    prompts_by_task = Some(prompts.by_task);
                }
            }
            if task.layout == Layout::Promptcblue
                && let Some(prompts) = &mut prompts_by_task
            {
                read.cases = std::mem::take(&mut prompts[asked_as]);
            }
            if files.data.is_empty() && read.cases.is_empty() {
                continue;
            }

            read.in_a_folder = split.map(|name| FoundSplit { name: name.to_owned(), files: files.data.len() });
            let split = split.or_else(|| split_by_name(task, &files.data));
            if let Some(split) = split {
                read.task.name_submission_for(split);
            }
            files.key = self.key_file(folder.as_ref(), task, split, scope)?;
            files.key = files.key.map(|file| file.in_role(ColumnRole::Key, &choices));
            let has_no_key = files.key.is_none() && self.purpose != Purpose::Examples;
            ensure!(
                !has_no_key || choices.iter().all(|choice| choice.role != ColumnRole::Key),
                CasesRefusal::NoKeyFile
            );
            files.labels = self.labels_file(folder.as_ref(), task, scope)?;
            let (filled, mut sources) = rayon::join(|| self.fill(&mut read, &files, slices), || self.sources(&files));
            filled?;
            if self.purpose != Purpose::Examples {
                for file in &files.data {
                    found.has_unclear_marks |= unclear_marks::check(file, self.request)?;
                }
            }
            for warning in files.data.iter().chain(&files.key).flat_map(InputFile::take_warnings) {
                (self.listener)(Event::Warning(warning));
            }
            for (source, file) in sources.iter_mut().zip(&files.data) {
                source.cases_left_out = file.log().cases_left_out;
            }
            found.sources.extend(sources);
            found.unused_columns.extend(files.data.iter().filter_map(|file| UnusedColumns::of(file, task)));
            if !read.cases.is_empty() {
                found.by_task.push(read);
            }
        }
        if found.by_task.is_empty() {
            let (place, task) = (self.origin.name(), self.request.task.clone());
            ensure!(folder.is_some(), CasesRefusal::NoRows { file: place, task });
            bail!(CasesRefusal::NoFile { folder: place, task, names: Listed::all(tasks[0].files.values().flatten()) });
        }
        Ok(found)
    }

    /// The task's data, with the name of its split where it was found in a folder.
    fn data_files<'t>(
        &self,
        folder: Option<&DatasetFolder>,
        task: &'t Task,
        scope: FolderScope,
    ) -> Result<(Option<&'t str>, Vec<InputFile>)> {
        let choices = self.request.column_choices()?;
        let as_data = |file: InputFile| file.in_role(ColumnRole::Data, &choices);
        let Some(folder) = folder else {
            let setting = self.purpose.setting();
            ensure!(
                scope == FolderScope::OneTask,
                CasesRefusal::SuiteNeedsAFolder { suite: self.request.task.clone(), setting }
            );
            return Ok((None, vec![as_data(self.origin.open()?)]));
        };
        let wanted = match self.purpose {
            Purpose::Asking | Purpose::Grading => self.request.data.split.as_deref(),
            Purpose::Examples => Some("train"),
        };
        match folder.find_split(task, wanted, scope)? {
            Some(found) => Ok((Some(found.split), found.files.into_iter().map(as_data).collect())),
            None => Ok((None, Vec::new())),
        }
    }

    fn key_file(
        &self,
        folder: Option<&DatasetFolder>,
        task: &Task,
        split: Option<&str>,
        scope: FolderScope,
    ) -> Result<Option<InputFile>> {
        if self.purpose != Purpose::Examples
            && let Some(named) = &self.request.data.key
        {
            return Ok(Some(named.open().map_err(blame(Setting::Key))?));
        }
        match split.and_then(|split| task.key_files.get(split)) {
            Some(name) => self.find_near_the_data(folder, task, name, scope),
            None => Ok(None),
        }
    }

    fn labels_file(
        &self,
        folder: Option<&DatasetFolder>,
        task: &Task,
        scope: FolderScope,
    ) -> Result<Option<InputFile>> {
        if let Some(named) = &self.request.data.labels {
            return Ok(Some(named.open().map_err(blame(Setting::Labels))?));
        }
        match &task.labels_file {
            Some(name) => self.find_near_the_data(folder, task, name, scope),
            None => Ok(None),
        }
    }

    /// Looks in the data's folder or archive, and then beside the data's file.
    fn find_near_the_data(
        &self,
        folder: Option<&DatasetFolder>,
        task: &Task,
        name_start: &str,
        scope: FolderScope,
    ) -> Result<Option<InputFile>> {
        if let Some(folder) = folder
            && let Some(file) = folder.find_file(task, name_start, scope)?
        {
            return Ok(Some(file));
        }
        match self.origin.path() {
            Some(path) if !path.is_dir() => {
                DatasetFolder::beside(path).find_file(task, name_start, FolderScope::OneTask)
            }
            _ => Ok(None),
        }
    }

    fn sources(&self, files: &TaskFiles) -> Vec<Source> {
        let mut sources: Vec<Source> = files.data.iter().map(|file| file.source(self.purpose.source_role())).collect();
        sources.extend(files.key.iter().map(|file| file.source("key")));
        sources.extend(files.labels.iter().map(|file| file.source("labels")));
        sources
    }

    fn fill(&self, read: &mut TaskCases, files: &TaskFiles, slices: &mut SliceReader) -> Result<()> {
        let TaskCases { task, cases, terms, .. } = read;
        let takes_a_key = matches!(task.layout, Layout::Exam | Layout::Chid);
        ensure!(files.key.is_none() || takes_a_key, CasesRefusal::TakesNoKey { task: task.name.clone() });

        let mut label_names = IndexMap::new();
        for file in &files.data {
            if !self.request.data.takes_an_exam_as_open_questions {
                exam_signs::refuse_under_a_judged_task(file, task)?;
            }
            let mut of_the_file = match task.layout {
                Layout::Clinical => self.read_clinical(file, slices)?,
                Layout::Healthbench => dialogues::read_questions(file, Turns::Last, slices)?,
                Layout::Llmeval => llmeval::read(file, slices)?,
                Layout::Consultation => consultations::read(file, slices)?,
                Layout::Dialogue => {
                    dialogues::read_questions(file, self.request.data.turns.unwrap_or_default(), slices)?
                }
                Layout::Exam if self.purpose.goes_into_prompts() => exams::read_questions(file, task, slices)?,
                Layout::Exam => exams::read_keys(file, task, slices)?,
                Layout::Rows | Layout::Wsc => {
                    let (rows, names) = keyed::read_rows(file, task, slices)?;
                    label_names = names;
                    rows
                }
                Layout::Cmrc => passages::read_cmrc(file)?,
                Layout::Chid => passages::read_chid(file, files.key.as_ref())?,
                Layout::C3 => passages::read_c3(file, cases.len())?,
                Layout::Promptcblue => Vec::new(),
            };
            if cases.is_empty() {
                // Taking the list whole saves copying a large exam.
                *cases = of_the_file;
            } else {
                cases.append(&mut of_the_file);
            }
        }
        if task.layout == Layout::Exam
            && let Some(key) = &files.key
        {
            keys::add_key(cases, key, task).map_err(blame(Setting::Key))?;
        }
        if let Some(list) = &files.labels {
            if task.parser() != Some(Parser::Diagnoses) {
                task.labels = labels::read(list).map_err(blame(Setting::Labels))?;
            } else if self.purpose.goes_into_prompts() {
                *terms = labels::read_terms(list).map_err(blame(Setting::Labels))?;
            }
        }
        keys::check_ids_differ(task, cases)?;
        keys::mark_unusable_keys(task, cases);
        if task.parser() == Some(Parser::Label) && task.labels.is_empty() {
            task.labels = labels_in_the_data(task, cases, &label_names);
        }
        if files.labels.is_none() && self.purpose.goes_into_prompts() {
            self.tell_of_a_missing_list(task)?;
        }
        Ok(())
    }

    fn read_clinical(&self, file: &InputFile, slices: &mut SliceReader) -> Result<Vec<Case>> {
        let cases = cases::read(file, slices)?;
        if cases.iter().all(|case| case.description.is_empty()) {
            (self.listener)(Event::Warning(CasesWarning::NoDescriptions { file: file.name.clone() }.into()));
        }
        Ok(cases)
    }

    fn tell_of_a_missing_list(&self, task: &Task) -> Result<()> {
        let Some(file) = &task.labels_file else { return Ok(()) };
        let missing = CasesRefusal::NoListOfLabels { task: task.name.clone(), file: file.clone() };
        ensure!(!task.labels.is_empty(), missing);
        (self.listener)(Event::Warning(CasesWarning::FewerLabels { missing }.into()));
        Ok(())
    }
}

fn blame(setting: Setting) -> impl Fn(Refusal) -> Refusal {
    move |refusal| refusal.blaming(setting)
}

/// A plain file's split is known by its name, so that ChID's dev.json finds its dev_answer.json.
fn split_by_name<'t>(task: &'t Task, files: &[InputFile]) -> Option<&'t str> {
    for (split, names) in &task.files {
        if names.iter().any(|name| files.iter().any(|file| file.name.ends_with(name))) {
            return Some(split);
        }
    }
    None
}

/// Each label that the cases use, with the name that the data gives it.
fn labels_in_the_data(task: &Task, cases: &[Case], names: &IndexMap<String, String>) -> IndexMap<String, String> {
    let mut labels = IndexMap::new();
    let sound_keys = cases.iter().filter_map(|case| case.key.as_ref()).filter(|key| key.flaw.is_none());
    for label in sound_keys.flat_map(|key| key.choices.iter().chain(&key.gold)) {
        let label = label.trim();
        if !task.synonyms.contains_key(label) && !labels.contains_key(label) {
            let name = names.get(label).map_or(label, String::as_str);
            labels.insert(label.to_owned(), name.to_owned());
        }
    }
    labels.sort_keys();
    labels
}

kinds! {
    enum CasesRefusal {
        SuiteNeedsAFolder { suite: String, setting: Setting } => {
            en: "{suite} is a suite, so {setting} must be the folder that holds its tasks",
            zh: "{suite} 是一组任务，{setting} 必须是存放其各个任务的文件夹",
            service: {
                en: "{suite} is a suite, so {setting} must be a ZIP archive that holds its tasks",
                zh: "{suite} 是一组任务，{setting} 必须是包含其各个任务的 ZIP 压缩包",
            },
        }
        NoRows { file: String, task: String } => {
            en: "{file} has no rows of {task}",
            zh: "{file} 中没有 {task} 的数据行",
        }
        NoFile { folder: String, task: String, names: Listed } => {
            en: "{folder} holds no file of {task} (such as {names}) for this --split; name the file itself",
            zh: "{folder} 中没有 {task} 在此 --split 下的文件（例如 {names}）；请直接指定文件",
            service: {
                en: "{folder} holds no file of {task} (such as {names}); upload the file itself",
                zh: "{folder} 中没有 {task} 的文件（例如 {names}）；请直接上传该文件",
            },
        }
        NoKeyFile => {
            settings: [Column, Key],
            en: "a {Column} that begins with `key.` is for the file of {Key}; the data's own key is data.answer",
            zh: "以 `key.` 开头的 {Column} 用于 {Key} 的文件；数据自带的答案请写作 data.answer",
        }
        TakesNoKey { task: String } => {
            settings: [Key],
            en: "{Key} is for exams and ChID; {task} has its answers in the data",
            zh: "{Key} 只用于考试和 ChID；{task} 的答案就在数据中",
        }
        NoListOfLabels { task: String, file: String } => {
            settings: [Labels],
            en: "{task} needs its publisher's {file}… beside the data, or {Labels}",
            zh: "{task} 需要把发布方的 {file}… 放在数据旁边，或指定 {Labels}",
        }
    }
}

kinds! {
    enum CasesWarning {
        NoDescriptions { file: String } => {
            en: "{file}: no case has a `description`, so models see only the questions",
            zh: "{file}：所有病例都没有 `description`，模型只能看到问题",
        }
        FewerLabels { missing: CasesRefusal } => {
            en: "{missing}. Only the labels in the data are offered, which makes the task easier",
            zh: "{missing}。目前只提供数据中出现的标签，这会使任务变简单",
        }
    }
}
