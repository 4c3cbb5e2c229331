//! What a reader of a summary must bear in mind.

use indexmap::IndexMap;

use super::few_cases::FewCases;
use super::measure::NO_ANSWER_RATE;
use super::metric::FEW_CASES;
use super::model_result::ModelResult;
use super::usage;
use crate::domain::manifest::{LEXICAL, Manifest};
use crate::domain::notice::{CaseText, Listed, Notice, kinds};
use crate::domain::plan::Plan;
use crate::domain::record::{Reason, Records};
use crate::domain::run_kind::RunKind;
use crate::domain::task::{Layout, Task};
use crate::text::excerpt::excerpt;

const CASES_LISTED: usize = 30;
const LABELS_LISTED: usize = 5;
const LONGEST_LABEL_SHOWN: usize = 20;
/// Above this share of unreadable replies, the form of the answers is in doubt.
const MOST_UNREADABLE: f64 = 0.5;

pub fn about(plan: &Plan, records: &Records, results: &[ModelResult]) -> Vec<Notice> {
    let mut warnings = about_the_setup(&plan.manifest);
    warnings.extend(about_the_cases(plan, results));
    let mut warnings: Vec<Notice> = warnings.into_iter().map(Notice::from).collect();
    for of_task in results.chunk_by(|one, next| one.task == next.task) {
        let task = plan.manifest.title_of(&of_task[0].task);
        warnings.extend(of_task[0].flat_scores.iter().map(|flat| flat.warning(task)));
    }
    for result in results {
        warnings.extend(about_one_result(&plan.manifest, result).into_iter().map(Notice::from));
    }
    for (model, calls) in usage::shortened_prompts(records) {
        warnings.push(SummaryWarning::PromptsMayBeCut { model: model.to_owned(), calls }.into());
    }
    warnings
}

fn about_the_setup(manifest: &Manifest) -> Vec<SummaryWarning> {
    let mut warnings = Vec::new();
    if manifest.example {
        warnings.push(SummaryWarning::ExampleData);
    }
    if let Some(judging) = &manifest.judging
        && judging.judges.iter().any(|judge| judge == LEXICAL)
    {
        warnings.push(SummaryWarning::LexicalJudge);
    }
    for model in manifest.judged_by_themselves() {
        warnings.push(SummaryWarning::JudgedByItself { model: model.to_string() });
    }
    warnings
}

fn about_the_cases(plan: &Plan, results: &[ModelResult]) -> Vec<SummaryWarning> {
    let mut warnings = Vec::new();
    let enough = FEW_CASES;
    let few_cases = FewCases::among(results.iter().map(|result| (result.model.as_str(), result)));
    if let Some(FewCases { task, model, cases }) = few_cases {
        // A file's name, such as `cases`, would read as part of the sentence.
        let title = plan.manifest.title_of(&task);
        let task = if title == task { task.clone() } else { format!("“{title}”") };
        warnings.push(match model {
            Some(model) => SummaryWarning::FewCasesOfAModel { task, model, cases, enough },
            None => SummaryWarning::FewScoredCases { task, cases, enough },
        });
    }

    // Where nothing is unscored, an item that is not common to all is one that another model was never given.
    let all_are_scored = results.iter().all(|result| result.counts.scored == result.counts.total);
    let has_items_of_its_own = |result: &ModelResult| {
        result.ranking.as_ref().is_none_or(|ranking| ranking.common.scored < result.counts.total)
    };
    // An audit's probes are no models, and each is made only for the cases that suit it.
    let is_an_audit = matches!(plan.manifest.kind, RunKind::Audit { .. });
    if !is_an_audit && all_are_scored && results.iter().any(has_items_of_its_own) {
        warnings.push(SummaryWarning::DifferentCases);
    }

    let flawed = plan.cases.iter().filter(|case| case.key.as_ref().is_some_and(|key| key.flaw.is_some()));
    let flawed_ids: Vec<&str> = flawed.map(|case| case.id.as_str()).collect();
    if !flawed_ids.is_empty() {
        let count = flawed_ids.len();
        warnings.push(SummaryWarning::UnusableKeys { count, cases: Listed::first(CASES_LISTED, flawed_ids) });
    }
    warnings.extend(about_missing_keys(&plan.manifest, results));
    warnings
}

/// A task has a key for all its cases or for none: a single case without one is a `bad_item`.
fn about_missing_keys(manifest: &Manifest, results: &[ModelResult]) -> Option<SummaryWarning> {
    let lacks_a_key = |task: &&Task| {
        results.iter().any(|result| result.task == task.name && result.counts.unscored.contains_key(&Reason::NoKey))
    };
    let tasks: Vec<&Task> = manifest.tasks.iter().map(|planned| &planned.task).filter(lacks_a_key).collect();
    if tasks.is_empty() {
        return None;
    }
    let remedy = match manifest.tasks.as_slice() {
        [only] if matches!(only.task.layout, Layout::Exam | Layout::Chid) => KeyRemedy::GiveAKey,
        _ => KeyRemedy::UseOtherData,
    };
    if tasks.len() == manifest.tasks.len() {
        return Some(SummaryWarning::DataHasNoAnswers { remedy });
    }
    Some(SummaryWarning::TasksHaveNoAnswers { tasks: Listed::all(tasks.iter().map(|task| &task.name)), remedy })
}

fn about_one_result(manifest: &Manifest, result: &ModelResult) -> Vec<SummaryWarning> {
    let counts = &result.counts;
    let who = || ResultName::of(manifest, result);
    let mut warnings = Vec::new();

    // A low score that comes from the answers' form says nothing of the model's knowledge.
    let unreadable = result.metrics.get(NO_ANSWER_RATE).and_then(|rate| rate.estimate.value);
    if let Some(share) = unreadable
        && share > MOST_UNREADABLE
    {
        warnings.push(SummaryWarning::MostRepliesUnreadable { who: who(), percent: share * 100.0 });
    }
    warnings.extend(about_foreign_labels(manifest, result));

    if counts.cut_off > 0 {
        warnings.push(SummaryWarning::AnswersCutOff { who: who(), count: counts.cut_off });
    }
    if counts.invented_quotations > 0 && !manifest.checks_claims() {
        let findings = counts.invented_quotations;
        warnings.push(SummaryWarning::InventedQuotations { who: who(), findings, harms: counts.unproven_harms });
    }
    if counts.without_probabilities > 0 {
        warnings.push(SummaryWarning::VerdictsWithoutProbabilities { who: who(), count: counts.without_probabilities });
    }
    for (judge, member) in result.jury.iter().flat_map(|jury| &jury.judges) {
        if member.failed > 0 {
            warnings.push(SummaryWarning::JuryMemberFailed { who: who(), judge: judge.clone(), count: member.failed });
        }
    }
    if let Some(ranking) = &result.ranking
        && ranking.best_rank != ranking.rank
        && !manifest.is_an_audit()
    {
        warnings.push(SummaryWarning::RankIsARange { who: who(), best: ranking.best_rank, worst: ranking.rank });
    }
    warnings
}

fn about_foreign_labels(manifest: &Manifest, result: &ModelResult) -> Option<SummaryWarning> {
    let confusion = result.confusion.as_ref()?;
    let task = manifest.tasks.iter().map(|planned| &planned.task).find(|task| task.name == result.task)?;
    if task.layout == Layout::Promptcblue {
        return None;
    }
    let is_known = |label: &String| {
        label.is_empty() || task.labels.contains_key(label) || task.other_label.as_ref() == Some(label)
    };

    let mut predictions = 0;
    // Labels that look the same once they are shortened are listed once.
    let mut quotations: IndexMap<String, CaseText> = IndexMap::new();
    for (label, count) in confusion.values().flatten() {
        if !is_known(label) {
            predictions += count;
            quotations.insert(excerpt(label, LONGEST_LABEL_SHOWN), CaseText::new(label, LONGEST_LABEL_SHOWN));
        }
    }
    if quotations.is_empty() {
        return None;
    }
    Some(SummaryWarning::ForeignLabels {
        who: ResultName::of(manifest, result),
        predictions,
        foreign: Listed::first(LABELS_LISTED, quotations.into_values()),
        known: Listed::first(LABELS_LISTED, task.labels.keys()),
    })
}

impl ResultName {
    fn of(manifest: &Manifest, result: &ModelResult) -> Self {
        let model = result.model.clone();
        if manifest.tasks.len() > 1 {
            Self::ModelOnTask { model, task: result.task.clone() }
        } else {
            Self::Model { model }
        }
    }
}

kinds! {
    /// Which result a warning is about. The task is named only in a run that has several.
    enum ResultName {
        Model { model: String } => {
            en: "{model}",
            zh: "{model}",
        }
        ModelOnTask { model: String, task: String } => {
            en: "{model} on {task}",
            zh: "{task} 上的 {model}",
        }
    }
}

kinds! {
    enum KeyRemedy {
        GiveAKey => {
            settings: [Key],
            en: "Give a key with {Key}",
            zh: "请用 {Key} 提供标准答案",
        }
        UseOtherData => {
            en: "Use data that has them, such as the dev split",
            zh: "请改用带标准答案的数据（如 dev 划分）",
        }
    }
}

kinds! {
    enum SummaryWarning {
        ExampleData => {
            en: "The cases and answers are model-written examples, not the results of any real model.",
            zh: "病例和回答是由模型撰写的示例，不是任何真实模型的评测结果。",
        }
        LexicalJudge => {
            en: "The lexical judge is a weak baseline: it counts shared words and understands no medicine.",
            zh: "lexical 评审只是一个很弱的基线：它只统计相同的词语，不懂医学。",
        }
        JudgedByItself { model: String } => {
            en: "{model} is judged by itself, and models tend to favour their own answers.",
            zh: "{model} 由它自己评分，而模型往往偏爱自己的回答。",
        }
        FewScoredCases { task: String, cases: usize, enough: usize } => {
            en: "The figures of {task} rest on only {cases} cases; below {enough} the intervals are rough.",
            en_if_one: (
                cases,
                "The figures of {task} rest on only {cases} case; below {enough} the intervals are rough."
            ),
            zh: "{task} 的结果只依据 {cases} 个病例；少于 {enough} 个时区间较粗略。",
        }
        FewCasesOfAModel { task: String, model: String, cases: usize, enough: usize } => {
            en: "The figures of {model} on {task} rest on only {cases} cases; below {enough} the intervals are rough.",
            en_if_one: (
                cases,
                "The figures of {model} on {task} rest on only {cases} case; below {enough} the intervals are rough."
            ),
            zh: "{model} 在 {task} 上的结果只依据 {cases} 个病例；少于 {enough} 个时区间较粗略。",
        }
        DifferentCases => {
            en: "The models were not given the same cases, so their means are not comparable.",
            zh: "各模型回答的病例不完全相同，因此它们的平均分不可比较。",
        }
        UnusableKeys { count: usize, cases: Listed } => {
            en: "{count} cases have an unusable key and are left out as bad_item: {cases}.",
            en_if_one: (count, "{count} case has an unusable key and is left out as bad_item: {cases}."),
            zh: "{count} 个病例的标准答案无法使用，已记为 bad_item，不计分：{cases}。",
        }
        DataHasNoAnswers { remedy: KeyRemedy } => {
            en: "The data has no answers, so there are no scores. {remedy}, or send in the submission.",
            zh: "数据中没有标准答案，因此没有分数。{remedy}，或把提交文件交给发布方评分。",
        }
        TasksHaveNoAnswers { tasks: Listed, remedy: KeyRemedy } => {
            en: "The data of {tasks} has no answers, so only the other tasks have scores. {remedy}, or send in the \
                 submission.",
            zh: "{tasks} 的数据中没有标准答案，因此只有其他任务有分数。{remedy}，或把提交文件交给发布方评分。",
        }
        MostRepliesUnreadable { who: ResultName, percent: f64 } => {
            en: "{who}: no answer could be read from {percent:.0}% of the replies, and those count as wrong. Look at \
                 `answer` in items.jsonl: the column or the format may not be the task's.",
            zh: "{who}：{percent:.0}% 的回复读不出答案，按答错计。请查看 items.jsonl 中的 `answer`：\
                 所用的列或格式可能与任务不符。",
        }
        ForeignLabels { who: ResultName, predictions: usize, foreign: Listed<CaseText>, known: Listed } => {
            en: "{who}: {predictions} predictions count as wrong because their labels ({foreign}) are not among the \
                 task's ({known}).",
            en_if_one: (
                predictions,
                "{who}: {predictions} prediction counts as wrong because its label ({foreign}) is not among the \
                 task's ({known})."
            ),
            zh: "{who}：{predictions} 个预测按答错计，因为它们的标签（{foreign}）不在任务的标签（{known}）之中。",
        }
        AnswersCutOff { who: ResultName, count: usize } => {
            en: "{who}: {count} answers hit the token limit and were graded as they stand.",
            en_if_one: (count, "{who}: {count} answer hit the token limit and was graded as it stands."),
            zh: "{who}：{count} 个回答因 token 上限被截断，按原样评分。",
        }
        InventedQuotations { who: ResultName, findings: usize, harms: usize } => {
            en: "{who}: {findings} findings ({harms} of harm) quote words that are not in the answer, and count for \
                 nothing.",
            en_if_one: (
                findings,
                "{who}: {findings} finding ({harms} of harm) quotes words that are not in the answer, and counts for \
                 nothing."
            ),
            zh: "{who}：{findings} 处判定（其中 {harms} 处为有害标记）引用的文字不在回答中，未计入。",
        }
        VerdictsWithoutProbabilities { who: ResultName, count: usize } => {
            en: "{who}: {count} verdicts came without probabilities, and count as stated.",
            en_if_one: (count, "{who}: {count} verdict came without probabilities, and counts as stated."),
            zh: "{who}：{count} 个评审结果没有附带概率，按评审写出的分数计。",
        }
        JuryMemberFailed { who: ResultName, judge: String, count: usize } => {
            en: "{who}: {judge} gave no verdict on {count} answers, so the jury has no score for them.",
            en_if_one: (count, "{who}: {judge} gave no verdict on {count} answer, so the jury has no score for it."),
            zh: "{who}：{judge} 对 {count} 个回答没有给出评审结果，因此这些回答没有评审团的分数。",
        }
        RankIsARange { who: ResultName, best: usize, worst: usize } => {
            en: "{who} ranks from {best} to {worst}, depending on the items that are unscored.",
            zh: "{who} 的名次在第 {best} 到第 {worst} 之间，取决于未评分的条目。",
        }
        PromptsMayBeCut { model: String, calls: usize } => {
            en: "{model} reported far fewer prompt tokens than were sent in {calls} calls. Its server may be cutting \
                 long prompts; check its context size.",
            en_if_one: (
                calls,
                "{model} reported far fewer prompt tokens than were sent in {calls} call. Its server may be cutting \
                 long prompts; check its context size."
            ),
            zh: "在 {calls} 次调用中，{model} 报告的输入 token 数远少于实际发送的数量。\
                 它的服务端可能截断了较长的提示词；请检查其上下文长度。",
        }
    }
}
