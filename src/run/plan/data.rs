//! Gathers a request's cases, supplied answers and worked examples.

use indexmap::{IndexMap, IndexSet};

use super::answer_files::{self, ReadAnswers};
use super::fetched::fetched;
use super::task_cases::{CaseFinder, Found, Purpose, TaskCases};
use super::unused_columns::UnusedColumns;
use super::{editions, examples, partial_submission, selection, suite_gaps, unclear_marks};
use crate::analysis::audit::planted_harms::{self, HarmVariant};
use crate::analysis::audit::probes;
use crate::client::event::{Event, Listener};
use crate::domain::case::{Case, Transcript};
use crate::domain::gates::count_must_pass_cases;
use crate::domain::manifest::Source;
use crate::domain::notice::{Context, Listed, Result, Setting, bail, ensure, kinds};
use crate::domain::rubric::RubricKind;
use crate::domain::task::{Layout, Task};
use crate::grading::retrieval::Index;
use crate::input::answers::SuppliedAnswers;
use crate::input::dialogues::{self, Dialogue, Turns};
use crate::input::slices::SliceReader;
use crate::input::{ColumnChoice, ColumnRole, Origin, Place, exam_signs, key_points, must_pass};
use crate::run::request::{Candidates, Request};

/// How many standard terms a model chooses from.
const CANDIDATE_TERMS: usize = 100;

#[derive(Default)]
pub struct Data {
    pub tasks: Vec<Task>,
    /// The names of the tasks that were asked for, and have no cases.
    pub missing_tasks: Vec<String>,
    /// The cases of one task stand together.
    pub cases: Vec<Case>,
    pub examples: Vec<Case>,
    pub candidates: Vec<String>,
    pub transcripts: Vec<Transcript>,
    pub sources: Vec<Source>,
    /// How many must-pass cases `--limit` or `--sample` has left out.
    pub must_pass_left_out: usize,
    pub has_unclear_marks: bool,
    /// They are told of once the answers are read, which may stand in the same file.
    unused_columns: Vec<UnusedColumns>,
}

pub fn load(
    request: &Request,
    tasks: &[Task],
    rubric: Option<RubricKind>,
    slices: &mut SliceReader,
    listener: &Listener,
) -> Result<Data> {
    let is_about_safety = rubric == Some(RubricKind::Safety);
    if is_about_safety && matches!(request.candidates, Candidates::Probes { .. }) {
        return load_planted_harms(request, tasks, slices, listener);
    }
    let origin = match &request.data.cases {
        Some(origin) => origin.clone(),
        None => Origin::Path(fetched(&tasks[0])?),
    };
    if let Candidates::Supplied { files, name } = &request.candidates
        && files.is_empty()
    {
        ensure!(tasks[0].layout == Layout::Dialogue, DataRefusal::NoAnswers);
        let turns = request.data.turns.unwrap_or(if is_about_safety { Turns::All } else { Turns::Last });
        return load_logs(request, &origin, tasks, name.as_deref(), turns, slices, listener);
    }
    load_cases(request, &origin, tasks, slices, listener)
}

/// Logged dialogues hold their own answers.
fn load_logs(
    request: &Request,
    origin: &Origin,
    tasks: &[Task],
    default_model: Option<&str>,
    turns: Turns,
    slices: &mut SliceReader,
    listener: &Listener,
) -> Result<Data> {
    let mut data = Data { tasks: tasks.to_vec(), ..Data::default() };
    data.add_logs(request, origin, default_model, turns, slices, listener)
        .map_err(|refusal| refusal.blaming(Setting::Data))?;
    data.add_key_points(request, listener)?;
    data.select(request);
    Ok(data)
}

/// The audit of a judge that looks for harm has cases of its own, for a user who has no references.
fn load_planted_harms(
    request: &Request,
    tasks: &[Task],
    slices: &mut SliceReader,
    listener: &Listener,
) -> Result<Data> {
    let mut data = Data::default();
    if let Some(origin) = &request.data.cases {
        let mut found = CaseFinder { request, listener, origin, purpose: Purpose::Asking }.read(tasks, slices)?;
        data.add_cases(&mut found.by_task, tasks.len());
        data.sources = found.sources;
        (data.cases, data.transcripts) = planted_harms::build(&data.cases, request.seed);
    }
    if data.cases.is_empty() {
        listener(Event::Warning(DataNotice::AuditOnBuiltInCases.into()));
        let (cases, transcripts) = planted_harms::build(&planted_harms::built_in_cases(), request.seed);
        data = Data { tasks: tasks[..1].to_vec(), cases, transcripts, ..Data::default() };
    }
    data.candidates = HarmVariant::ALL.map(|variant| variant.name().to_owned()).into();
    data.select(request);
    Ok(data)
}

fn load_cases(
    request: &Request,
    origin: &Origin,
    tasks: &[Task],
    slices: &mut SliceReader,
    listener: &Listener,
) -> Result<Data> {
    let (answer_origins, default_model) = match &request.candidates {
        Candidates::Supplied { files, name } => (files.as_slice(), name.as_deref()),
        Candidates::Asked(_) | Candidates::Probes { .. } => (&[][..], None),
    };
    let purpose = if answer_origins.is_empty() { Purpose::Asking } else { Purpose::Grading };
    let finder = CaseFinder { request, listener, origin, purpose };
    let choices = request.column_choices()?;
    let (found, answer_files) = rayon::join(
        || finder.read(tasks, slices),
        || answer_files::read_all(answer_origins, tasks, default_model, &choices),
    );
    let Found { mut by_task, sources, rows_of_other_tasks, unused_columns, has_unclear_marks } = found?;

    let missing_tasks = suite_gaps::missing_tasks(tasks, &by_task);
    suite_gaps::warn(&request.task, &missing_tasks, &by_task, listener);

    let mut data = Data { missing_tasks, sources, unused_columns, has_unclear_marks, ..Data::default() };
    let task_positions = data.add_cases(&mut by_task, tasks.len());
    data.add_key_points(request, listener)?;
    match &request.candidates {
        Candidates::Asked(models) => data.candidates = models.clone(),
        Candidates::Probes { .. } => data.replace_with_probes(request.seed)?,
        Candidates::Supplied { .. } => {}
    }
    editions::follow_the_data(&mut data.tasks, &data.cases, &data.sources, listener);
    if purpose == Purpose::Grading {
        data.add_answers(answer_files?, &task_positions, listener)?;
    }
    for mut unused in data.unused_columns.drain(..) {
        unused.remove(&request.privacy.columns);
        unused.warn(listener);
    }
    let cases_in_the_data = data.cases.len();
    data.select(request);
    partial_submission::warn(request, &data.tasks[0], data.cases.len(), cases_in_the_data, listener);
    partial_submission::warn_of_other_tasks(request, &data.tasks[0], cases_in_the_data, rows_of_other_tasks, listener);
    data.warn_of_missing_answers(listener);
    if let Some(origin) = &request.data.examples {
        data.add_examples(request, origin, listener)?;
    }
    for (position, task) in by_task.iter().enumerate() {
        data.offer_terms(position, &task.terms);
    }
    Ok(data)
}

/// Only the cases, with the position among them of each task that was asked for.
pub fn cases_to_grade(
    request: &Request,
    origin: &Origin,
    tasks: &[Task],
    listener: &Listener,
) -> Result<(Data, Vec<Option<usize>>)> {
    let mut found =
        CaseFinder { request, listener, origin, purpose: Purpose::Grading }.read(tasks, &mut SliceReader::default())?;
    let mut data = Data { sources: found.sources, ..Data::default() };
    let task_positions = data.add_cases(&mut found.by_task, tasks.len());
    Ok((data, task_positions))
}

impl Data {
    /// Whether the cases were read from a file with the same content.
    pub fn has_the_file(&self, other: &Source) -> bool {
        let role = Purpose::Grading.source_role();
        self.sources.iter().any(|source| source.role == role && source.blake3 == other.blake3)
    }

    fn select(&mut self, request: &Request) {
        let must_pass_cases = count_must_pass_cases(&self.cases);
        selection::select(&mut self.cases, &mut self.transcripts, request.data.selection, request.seed);
        self.must_pass_left_out = must_pass_cases - count_must_pass_cases(&self.cases);
    }

    fn add_logs(
        &mut self,
        request: &Request,
        origin: &Origin,
        default_model: Option<&str>,
        turns: Turns,
        slices: &mut SliceReader,
        listener: &Listener,
    ) -> Result<()> {
        // A log is both the data and the answers.
        let as_data = |choice: ColumnChoice| match choice.role {
            ColumnRole::Answers => ColumnChoice { role: ColumnRole::Data, ..choice },
            _ => choice,
        };
        let choices: Vec<ColumnChoice> = request.column_choices()?.into_iter().map(as_data).collect();
        let file = origin.open_for_its_rows()?.in_role(ColumnRole::Data, &choices);
        if !request.data.takes_an_exam_as_open_questions {
            exam_signs::refuse_under_a_judged_task(&file, &self.tasks[0])?;
        }
        let default_model = default_model.map_or_else(|| file.stem(), str::to_owned);
        let mut candidates = IndexSet::new();
        let mut places: IndexMap<(String, usize), Place> = IndexMap::new();
        let logged = dialogues::read_answered(&file, turns, slices)?;
        let has_answers_in_columns = logged.iter().any(|dialogue| dialogue.is_answered_in_a_column);
        self.cases.reserve_exact(logged.len());
        self.transcripts.reserve_exact(logged.len());
        for Dialogue { case, model, answers, passages, place, .. } in logged {
            let (candidate, _) = candidates.insert_full(model.unwrap_or_else(|| default_model.clone()));
            if let Some(first) = places.insert((case.id.clone(), candidate), place.clone()) {
                bail!(DataRefusal::IdUsedTwice { file: file.name, place, id: case.id, first });
            }
            let position = self.cases.len();
            self.transcripts.push(Transcript { passages, ..Transcript::new(position, candidate, answers) });
            self.cases.push(case);
        }
        self.has_unclear_marks = unclear_marks::check(&file, request)?;
        must_pass::share_by_id(&mut self.cases);
        self.candidates = candidates.into_iter().collect();
        self.sources.push(file.source("data"));
        // As with a file of answers, the logged ones are then not the candidates'.
        if has_answers_in_columns {
            self.sources.push(file.source("answers"));
        }
        for warning in file.take_warnings() {
            listener(Event::Warning(warning));
        }
        if let Some(mut unused) = UnusedColumns::of(&file, &self.tasks[0]) {
            unused.remove(&request.privacy.columns);
            unused.warn(listener);
        }
        Ok(())
    }

    /// Moves the cases here. For each task that was asked for, it returns its position among those that have cases.
    fn add_cases(&mut self, by_task: &mut [TaskCases], tasks_asked_for: usize) -> Vec<Option<usize>> {
        let mut positions = vec![None; tasks_asked_for];
        for (position, found) in by_task.iter_mut().enumerate() {
            positions[found.asked_as] = Some(position);
            for case in &mut found.cases {
                case.task = position;
            }
            if self.cases.is_empty() {
                // Taking the list whole saves copying a large exam.
                self.cases = std::mem::take(&mut found.cases);
            } else {
                self.cases.append(&mut found.cases);
            }
            self.tasks.push(found.task.clone());
        }
        positions
    }

    fn add_key_points(&mut self, request: &Request, listener: &Listener) -> Result<()> {
        let Some(origin) = &request.data.key_points else { return Ok(()) };
        let file = origin.open().map_err(|refusal| refusal.blaming(Setting::KeyPoints))?;
        let given = key_points::add_key_points(&file, &mut self.cases)
            .map_err(|refusal| refusal.blaming(Setting::KeyPoints))?;
        let all: usize = self.cases.iter().map(|case| case.turns.len()).sum();
        if given < all {
            listener(Event::Notice(DataNotice::SomeKeyPoints { file: file.name.clone(), given, all }.into()));
        }
        self.sources.push(file.source("key_points"));
        Ok(())
    }

    fn replace_with_probes(&mut self, seed: u64) -> Result<()> {
        let (cases, transcripts) = probes::build(&self.cases, seed);
        ensure!(!cases.is_empty(), DataRefusal::NoReferencesToAudit);
        self.cases = cases;
        self.transcripts = transcripts;
        self.candidates = probes::VARIANTS.map(str::to_owned).into();
        Ok(())
    }

    fn add_answers(
        &mut self,
        files: Vec<ReadAnswers>,
        task_positions: &[Option<usize>],
        listener: &Listener,
    ) -> Result<()> {
        let mut answers = SuppliedAnswers::default();
        for ReadAnswers { mut file, source } in files {
            file.is_also_the_data = self.has_the_file(&source);
            let joined = answers.join(file, &self.tasks, &self.cases, task_positions);
            joined.map_err(|refusal| refusal.blaming(Setting::Answers))?;
            self.sources.push(source);
        }
        for unused in &mut self.unused_columns {
            unused.remove(&answers.columns_used_in_the_data);
        }
        self.transcripts = answers.transcripts(&self.cases);
        self.candidates = answers.candidates.into_iter().collect();
        for warning in answers.warnings {
            listener(Event::Warning(warning));
        }
        Ok(())
    }

    fn warn_of_missing_answers(&self, listener: &Listener) {
        for (candidate, model) in self.candidates.iter().enumerate() {
            let own = self.transcripts.iter().filter(|transcript| transcript.candidate == candidate);
            let with_gaps = own.filter(|transcript| transcript.answers.contains(&None));
            let ids: Vec<String> = with_gaps.map(|transcript| self.name_of(&self.cases[transcript.case])).collect();
            if !ids.is_empty() {
                let missing =
                    DataNotice::MissingAnswers { model: model.clone(), cases: ids.len(), ids: Listed::first(8, ids) };
                listener(Event::Warning(missing.into()));
            }
        }
    }

    /// The tasks of a suite share ids, so there an id alone names no case.
    fn name_of(&self, case: &Case) -> String {
        if self.tasks.len() == 1 {
            return case.id.clone();
        }
        format!("{}/{}", self.tasks[case.task].name, case.id)
    }

    fn add_examples(&mut self, request: &Request, origin: &Origin, listener: &Listener) -> Result<()> {
        let finder = CaseFinder { request, listener, origin, purpose: Purpose::Examples };
        let found = finder.read(&self.tasks, &mut SliceReader::default()).context(DataRefusal::InTheExamples)?;
        // The list of labels is among the sources already.
        self.sources.extend(found.sources.into_iter().filter(|source| source.role == Purpose::Examples.source_role()));
        self.examples = examples::draw(&mut self.cases, &self.tasks, found.by_task, request, listener)?;
        Ok(())
    }

    /// Gives each of a task's cases the standard terms that are nearest to it.
    fn offer_terms(&mut self, task: usize, terms: &IndexSet<String>) {
        if terms.is_empty() {
            return;
        }
        let index = Index::new(terms.iter().map(String::as_str));
        for case in self.cases.iter_mut().chain(&mut self.examples).filter(|case| case.task == task) {
            let nearest = index.candidates(case.question(), CANDIDATE_TERMS);
            if let Some(key) = &mut case.key {
                key.choices = nearest.as_slice().into();
            }
        }
    }
}

kinds! {
    enum DataRefusal {
        NoAnswers => {
            settings: [Answers],
            en: "there are no answers to grade: add {Answers} FILE, or use `run` to ask a model",
            zh: "没有可评分的回答：请加上 {Answers} 文件，或用 `run` 向模型提问",
            service: {
                settings: [Answers, Model],
                en: "there are no answers to grade: upload {Answers}, or name {Model} to ask",
                zh: "没有可评分的回答：请上传 {Answers}，或指定 {Model}",
            },
        }
        IdUsedTwice { file: String, place: Place, id: String, first: Place } => {
            en: "{file}: {place}: the id {id} is already used at {first}; give each conversation its own, or a `model`",
            zh: "{file}：{place}：编号 {id} 已在{first}用过；请给每段对话各自的编号，或加上 `model`",
        }
        NoReferencesToAudit => {
            en: "an audit needs reference answers, and the data has none; add them",
            zh: "检验评审需要参考答案，而数据中没有；请补上",
        }
        InTheExamples => {
            settings: [Examples],
            en: "{Examples}",
            zh: "{Examples}",
        }
    }
}

kinds! {
    enum DataNotice {
        AuditOnBuiltInCases => {
            settings: [Data],
            en: "The audit has no reference answers from {Data}, so it plants its harms in short built-in answers, \
                 which are model-written. Real answers are longer, and harder to check.",
            zh: "{Data} 没有提供参考答案，因此检验把危害植入内置的简短回答，这些回答由模型撰写。\
                 真实的回答更长，也更难检查。",
        }
        SomeKeyPoints { file: String, given: usize, all: usize } => {
            en: "{file} has key points for {given} of {all} turns; the judge splits the others.",
            zh: "{file} 给出了 {all} 轮中 {given} 轮的要点；其余由评审拆分。",
        }
        MissingAnswers { model: String, cases: usize, ids: Listed } => {
            en: "{model} has answers missing in {cases} cases: {ids}",
            en_if_one: (cases, "{model} has answers missing in {cases} case: {ids}"),
            zh: "{model} 在 {cases} 个病例中缺少回答：{ids}",
        }
    }
}
