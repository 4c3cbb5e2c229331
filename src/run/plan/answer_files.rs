//! Finds and reads the files of supplied answers.

use crate::domain::manifest::Source;
use crate::domain::notice::{Result, Setting, ensure, kinds};
use crate::domain::task::{Layout, Submission, Task};
use crate::input::answers::AnswerFile;
use crate::input::dataset_folder::{DatasetFolder, FolderScope};
use crate::input::{ColumnChoice, ColumnRole, InputFile, Origin};

/// The start of the name of a task's answers in a folder.
const ANSWERS_IN_A_FOLDER: &str = "answers.";

pub struct ReadAnswers {
    pub file: AnswerFile,
    pub source: Source,
}

/// `model` is for rows that name none. Without it they go by the name of their file or folder.
pub fn read_all(
    origins: &[Origin],
    tasks: &[Task],
    model: Option<&str>,
    choices: &[ColumnChoice],
) -> Result<Vec<ReadAnswers>> {
    let mut all = Vec::new();
    for origin in origins {
        let read = read_origin(origin, tasks, model, choices).map_err(|refusal| refusal.blaming(Setting::Answers))?;
        all.extend(read);
    }
    Ok(all)
}

fn read_origin(
    origin: &Origin,
    tasks: &[Task],
    model: Option<&str>,
    choices: &[ColumnChoice],
) -> Result<Vec<ReadAnswers>> {
    if let Some(path) = origin.path()
        && let Some(folder) = DatasetFolder::open(origin)?
    {
        let folder_name = path.file_stem().unwrap_or_default().to_string_lossy();
        let read = read_folder(&folder, tasks, model.unwrap_or(&folder_name), choices)?;
        ensure!(!read.is_empty(), AnswersRefusal::NoSubmission { folder: origin.name() });
        return Ok(read);
    }
    let file = origin.open()?;
    let task = if tasks.len() == 1 { Some(0) } else { None };
    Ok(vec![read_file(&file, tasks, task, model.unwrap_or(&file.stem()), choices)?])
}

/// Reads each task's submission in a folder.
fn read_folder(
    folder: &DatasetFolder,
    tasks: &[Task],
    model: &str,
    choices: &[ColumnChoice],
) -> Result<Vec<ReadAnswers>> {
    // All of PromptCBLUE's tasks share one file.
    let shares_one_file = tasks.len() > 1 && tasks[0].layout == Layout::Promptcblue;
    if shares_one_file {
        let Some(file) = find_submission(folder, &tasks[0], FolderScope::OneTask)? else { return Ok(Vec::new()) };
        return Ok(vec![read_file(&file, tasks, None, model, choices)?]);
    }
    let scope = if tasks.len() > 1 { FolderScope::SeveralTasks } else { FolderScope::OneTask };
    let mut read = Vec::new();
    for (position, task) in tasks.iter().enumerate() {
        if let Some(file) = find_submission(folder, task, scope)? {
            read.push(read_file(&file, tasks, Some(position), model, choices)?);
        }
    }
    Ok(read)
}

fn find_submission(folder: &DatasetFolder, task: &Task, scope: FolderScope) -> Result<Option<InputFile>> {
    if let Some(file) = folder.find_file(task, ANSWERS_IN_A_FOLDER, scope)? {
        return Ok(Some(file));
    }
    for name in task.submission.iter().flat_map(Submission::names) {
        if let Some(file) = folder.find_file(task, name, FolderScope::OneTask)? {
            return Ok(Some(file));
        }
    }
    Ok(None)
}

/// `task` is the position of the file's task, unless its rows name theirs.
fn read_file(
    file: &InputFile,
    tasks: &[Task],
    task: Option<usize>,
    model: &str,
    choices: &[ColumnChoice],
) -> Result<ReadAnswers> {
    let file = &file.clone().in_role(ColumnRole::Answers, choices);
    let (answers, source) = rayon::join(|| AnswerFile::read(file, tasks, task, model), || file.source("answers"));
    Ok(ReadAnswers { file: answers?, source })
}

kinds! {
    enum AnswersRefusal {
        NoSubmission { folder: String } => {
            en: "{folder} holds no file with a submission's name, and no answers.json in a task's folder",
            zh: "{folder} 中没有以提交文件名命名的文件，各任务的文件夹中也没有 answers.json",
        }
    }
}
