//! Finds and reads each task's cases, with its key and its labels.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use crate::client::event::{Event, Listener};
use crate::domain::case::Case;
use crate::domain::manifest::Source;
use crate::domain::notice::{Context, Result, bail, ensure};
use crate::domain::task::{Layout, Parser, Task};
use crate::grading::answer::{self, Parsed, Reading};
use crate::input::dataset_folder::DatasetFolder;
use crate::input::{InputFile, Origin, cases, dialogues, exams, keyed, labels, passages};
use crate::run::request::Request;
use crate::text::excerpt::excerpt;

/// One task's cases.
pub struct Set {
    /// With its labels filled in.
    pub task: Task,
    /// Its position among the tasks that were asked for.
    pub asked_as: usize,
    pub cases: Vec<Case>,
    pub terms: IndexSet<String>,
}

pub struct Finder<'a> {
    pub request: &'a Request,
    pub listener: &'a Listener,
    pub origin: &'a Origin,
    pub split: Option<&'a str>,
    /// `data`, or `examples`.
    pub role: &'a str,
    pub to_ask: bool,
}

impl Finder<'_> {
    /// The tasks that the data holds, and the files that were read.
    pub fn read(&self, tasks: &[Task]) -> Result<(Vec<Set>, Vec<Source>)> {
        let path = self.origin.path();
        let shelf = DatasetFolder::open(self.origin)?;
        let (mut sets, mut sources) = (Vec::new(), Vec::new());
        let is_suite = tasks.len() > 1;
        let mut prompts: Option<Vec<Vec<Case>>> = None;
        for (asked_as, task) in tasks.iter().enumerate() {
            let mut set = Set { task: task.clone(), asked_as, cases: Vec::new(), terms: IndexSet::new() };
            let is_mixed = task.layout == Layout::Promptcblue;
            let (split, files) = match &shelf {
                _ if is_mixed && prompts.is_some() => (None, Vec::new()),
                Some(shelf) => shelf
                    .split(task, self.split, is_suite && !is_mixed)?
                    .map(|(split, files)| (Some(split), files))
                    .unwrap_or_default(),
                None if is_suite && !is_mixed => bail!(
                    "{} is a suite, so --{} must be the folder that holds its tasks",
                    self.request.task,
                    self.role
                ),
                None => (None, vec![self.origin.open()?]),
            };
            let side_file = |named: Option<&Origin>, start: Option<&String>| match (named, start, path) {
                (Some(named), ..) => named.open().map(Some),
                (None, Some(start), Some(path)) => {
                    let inside = shelf.as_ref().map(|shelf| shelf.find(task, start, is_suite)).transpose()?.flatten();
                    inside.map_or_else(
                        || if path.is_dir() { Ok(None) } else { DatasetFolder::beside(path).find(task, start, false) },
                        |it| Ok(Some(it)),
                    )
                }
                _ => Ok(None),
            };
            if is_mixed {
                if let Some(file) = files.first() {
                    prompts = Some(keyed::read_prompts(file, tasks, is_suite)?);
                }
                set.cases = prompts.as_mut().map(|all| std::mem::take(&mut all[asked_as])).unwrap_or_default();
            }
            if files.is_empty() && set.cases.is_empty() {
                continue;
            }
            // A plain file is known by its name, so that ChID's dev.json finds its dev_answer.json.
            let split = split.or_else(|| {
                task.files
                    .iter()
                    .find(|(_, names)| names.iter().any(|name| files.iter().any(|it| it.name.ends_with(name))))
                    .map(|it| &**it.0)
            });
            let key = side_file(
                self.request.data.key.as_ref().filter(|_| self.role == "data"),
                split.and_then(|split| task.key_files.get(split)),
            )?;
            let list = side_file(self.request.data.labels.as_ref(), task.labels_file.as_ref())?;
            let (read, hashes) = rayon::join(
                || self.fill(&mut set, &files, key.as_ref(), list.as_ref()),
                || files.iter().map(|file| file.source(self.role)).collect::<Vec<_>>(),
            );
            read?;
            sources.extend(
                hashes.into_iter().chain(key.map(|it| it.source("key"))).chain(list.map(|it| it.source("labels"))),
            );
            sets.extend((!set.cases.is_empty()).then_some(set));
        }
        if sets.is_empty() {
            let names: Vec<&str> = tasks[0].files.values().flatten().map(String::as_str).collect();
            let (place, task) = (path.unwrap_or(Path::new("")).display(), &self.request.task);
            ensure!(shelf.is_some(), "{place} has no rows of {task}");
            bail!(
                "{place} holds no file of {task} (such as {}) for this --split; name the file itself",
                names.join(", ")
            );
        }
        Ok((sets, sources))
    }

    fn fill(
        &self,
        set: &mut Set,
        files: &[InputFile],
        key: Option<&InputFile>,
        list: Option<&InputFile>,
    ) -> Result<()> {
        let Set { task, cases, terms, .. } = set;
        ensure!(
            key.is_none() || matches!(task.layout, Layout::Exam | Layout::Chid),
            "--key is for exams and ChID; {} has its answers in the data",
            task.name
        );
        let mut names = IndexMap::new();
        for file in files {
            let mut read = match task.layout {
                Layout::Clinical => self.clinical(file)?,
                Layout::Healthbench => dialogues::read_questions(file, dialogues::Turns::Last)?,
                Layout::Dialogue => dialogues::read_questions(file, self.request.data.turns)?,
                Layout::Exam => exams::read(file, task, self.to_ask)?,
                Layout::Rows | Layout::Wsc => {
                    keyed::read_rows(file, task).map(|(cases, named)| (cases, names = named).0)?
                }
                Layout::Cmrc => passages::read_cmrc(file)?,
                Layout::Chid => passages::read_chid(file, key)?,
                Layout::C3 => passages::read_c3(file, cases.len())?,
                Layout::Promptcblue => Vec::new(),
            };
            if cases.is_empty() { *cases = read } else { cases.append(&mut read) }
        }
        if let Some(key) = key.filter(|_| task.layout == Layout::Exam) {
            add_key(cases, key, task)?;
        }
        match (list, task.parser()) {
            (Some(list), Some(Parser::Diagnoses)) if self.to_ask => *terms = labels::read_terms(list)?,
            (_, Some(Parser::Diagnoses)) => {}
            (Some(list), _) => task.labels = labels::read(list)?,
            (None, _) => {}
        }
        check_keys(task, cases)?;
        let lacks_list = task.labels_file.is_some() && list.is_none() && self.to_ask;
        if task.parser() == Some(Parser::Label) && task.labels.is_empty() {
            let seen = cases
                .iter()
                .filter_map(|case| case.key.as_ref())
                .filter(|key| key.flaw.is_none())
                .flat_map(|key| key.choices.iter().chain(&key.gold));
            task.labels = seen
                .map(|it| it.trim())
                .filter(|it| !task.synonyms.contains_key(*it))
                .map(|it| (it.to_owned(), names.get(it).map_or(it, |name: &String| name).to_owned()))
                .collect();
            task.labels.sort_keys();
        }
        if lacks_list {
            let wanted = format!(
                "{} needs its publisher's {}… beside the data, or --labels",
                task.name,
                task.labels_file.as_deref().unwrap_or_default()
            );
            ensure!(!task.labels.is_empty(), "{wanted}");
            (self.listener)(Event::Warning(format!(
                "{wanted}. Only the labels in the data are offered, which makes the task easier"
            ).into()));
        }
        Ok(())
    }

    fn clinical(&self, file: &InputFile) -> Result<Vec<Case>> {
        let cases = cases::read(file)?;
        if cases.iter().all(|case| case.description.is_empty()) {
            (self.listener)(Event::Warning(format!(
                "{}: no case has a `description`, so models see only the questions",
                file.name
            ).into()));
        }
        Ok(cases)
    }
}

fn add_key(cases: &mut [Case], file: &InputFile, task: &Task) -> Result<()> {
    let keys = exams::read(file, task, false)?;
    let by_id: FxHashMap<&str, &Case> = keys.iter().map(|case| (&*case.id, case)).collect();
    ensure!(by_id.len() == keys.len(), "{} has an id twice; keep one row for each", file.name);
    for case in cases {
        let entry = by_id
            .get(&*case.id)
            .with_context(|| format!("{} has no key for question {}; is it this exam's key?", file.name, case.id))?;
        // Ids alone would let the key of another split pass.
        if let Some((field, (own, other))) = task
            .slices
            .iter()
            .take(2)
            .find_map(|it| Some((it, case.tag(it).zip(entry.tag(it)).filter(|(a, b)| a != b)?)))
        {
            bail!("question {} has {field} {own}, but {other} in {}; it is another exam's key", case.id, file.name);
        }
        case.tags = case.tags.take().or(entry.tags.clone());
        if let Some((key, given)) = case.key.as_mut().zip(entry.key.as_ref()) {
            key.multiple = key.multiple.or(given.multiple);
            (key.gold, key.flaw) = exams::checked_key(given.gold.clone(), &key.options, key.multiple);
        }
    }
    Ok(())
}

/// Marks the golds that cannot be used, and refuses ids that stand twice.
fn check_keys(task: &Task, cases: &mut [Case]) -> Result<()> {
    let as_number = |case: &Case| case.id.parse::<u64>().ok();
    if !cases.is_sorted_by(|a, b| as_number(a).zip(as_number(b)).is_some_and(|(a, b)| a < b)) {
        let mut rows: FxHashMap<&str, usize> = FxHashMap::default();
        if let Some((case, row, first)) =
            cases.iter().zip(1..).find_map(|(case, row)| Some((case, row, rows.insert(&case.id, row)?)))
        {
            bail!(
                "the data of {} has the id {} in both case {first} and case {row}; give each its own",
                task.name,
                case.id
            );
        }
    }
    let has_keys = cases.iter().any(|case| case.key.as_ref().is_some_and(|key| key.gold.is_some()));
    for case in cases.iter_mut().filter(|_| has_keys) {
        let Some(key) = case.key.as_ref().filter(|key| key.flaw.is_none()) else { continue };
        let flaw = match (key.gold.as_deref(), task.parser()) {
            (None, _) => "it has no answer".to_owned(),
            (Some(_), Some(Parser::Choice)) => continue,
            (Some("-"), Some(Parser::Label)) => "its label is `-`: the annotators did not agree".to_owned(),
            (Some(gold), _) => match answer::gold(Reading::new(task, case, key)) {
                Some(Parsed::Label(label)) if !task.labels.is_empty() && !task.labels.contains_key(&label) => {
                    format!("the label `{}` is unknown", excerpt(gold, 30))
                }
                None | Some(Parsed::Nothing) => format!("its answer `{}` is not in the task's form", excerpt(gold, 30)),
                Some(_) => continue,
            },
        };
        case.key.iter_mut().for_each(|key| key.flaw = Some(flaw.as_str().into()));
    }
    Ok(())
}
