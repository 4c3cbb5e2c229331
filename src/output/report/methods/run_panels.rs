//! The tables of a run's methods: its models, calls, data, gaps, rubric, prompts and command.

use indexmap::IndexSet;

use crate::analysis::score::{ModelResult, Scored, Spending, Tally};
use crate::domain::manifest::Manifest;
use crate::domain::model::Model;
use crate::domain::rubric::{Rubric, RubricKind};
use crate::output::report::figures::{self, FigureUnit, NO_FIGURE};
use crate::output::report::layout::{Panel, PanelTable, TableCell};
use crate::output::report::phrases::unscored_reasons_listed;
use crate::output::report::request_settings::hide_secrets;
use crate::output::strings::Strings;

const MOST_SETTINGS_NAMED: usize = 20;
const MOST_VERSIONS_NAMED: usize = 4;
const MOST_USAGE_ROWS_OPEN: usize = 12;

pub fn panels(run: &Scored, strings: &Strings) -> Vec<Panel> {
    let manifest = &run.plan.manifest;
    let mut panels = Vec::new();
    if !manifest.models.is_empty() {
        panels.push(models(run, strings));
        panels.push(usage(run, strings));
    }
    panels.push(data_files(manifest, strings));
    panels.extend(missing_data(run, strings));
    if let Some(judging) = &manifest.judging
        && judging.rubric.kind == RubricKind::Dimensions
    {
        panels.push(rubric(&judging.rubric, strings));
    }
    for (title, text) in prompts_by_title(manifest, strings) {
        panels.push(Panel::of_code(title, text).folded().shareable());
    }
    if let Some(start) = manifest.starts.iter().rfind(|start| !start.command.is_empty()) {
        panels.push(Panel::of_code(strings.get("command"), &start.command).shareable());
    }
    panels
}

fn models(run: &Scored, strings: &Strings) -> Panel {
    let rows = run.plan.manifest.models.iter().map(|(name, model)| model_row(run, name, model, strings)).collect();
    let titles = ["model", "served_as", "sampling", "dates"].map(|key| strings.get(key));
    Panel::of_table(strings.get("models"), PanelTable::new(titles, rows).styled("prose")).shareable()
}

fn model_row(run: &Scored, name: &str, model: &Model, strings: &Strings) -> Vec<TableCell> {
    let records = run.records.all().iter().filter(|record| record.call.callee() == name);
    let mut versions: IndexSet<&str> =
        records.clone().filter_map(|record| record.reply()?.served_by.as_deref()).collect();
    versions.retain(|version| *version != model.sampling.model);
    vec![
        TableCell::name(name).with_detail(model.sampling.revision.clone().unwrap_or_default()),
        TableCell::text(&model.sampling.model).with_detail(strings.list(versions, MOST_VERSIONS_NAMED)),
        TableCell::text(sampling_settings(model, run.plan.manifest.seed, strings)),
        TableCell::text(figures::period(records.map(|record| record.at))),
    ]
}

fn sampling_settings(model: &Model, seed: u64, strings: &Strings) -> String {
    let mut settings = model.sampling.body(&[], seed);
    hide_secrets(&mut settings);
    settings.retain(|name, _| name != "model" && name != "messages");
    if settings.is_empty() {
        return strings.owned("server_defaults");
    }
    strings.list(settings.iter().map(|(name, value)| format!("{name} = {value}")), MOST_SETTINGS_NAMED)
}

fn model_cell(run: &Scored, result: &ModelResult) -> TableCell {
    let mut cell = TableCell::name(&result.model);
    if run.plan.manifest.tasks.len() > 1 {
        cell.detail = result.task.clone();
    }
    cell
}

fn usage(run: &Scored, strings: &Strings) -> Panel {
    let mut rows = Vec::new();
    for (position, result) in run.summary.results.iter().enumerate() {
        let Spending { candidate, judge, extractor, patient, examiner } = &result.usage;
        let by_role = [
            ("candidate", candidate),
            ("patient", patient),
            ("examiner", examiner),
            ("judge", judge),
            ("extractor", extractor),
        ];
        for (role, tally) in by_role {
            let Some(tally) = tally else { continue };
            let mut row = vec![model_cell(run, result), TableCell::text(strings.term("calls_of", role))];
            row.extend(tally_cells(tally, &format!("{}/summary.json#/results/{position}/usage/{role}", run.name)));
            rows.push(row);
        }
    }
    let currency = run.plan.manifest.currency.as_deref().unwrap_or(strings.get("no_currency"));
    let titles = [
        strings.owned("model"),
        String::new(),
        strings.owned("calls"),
        strings.owned("tokens_in"),
        strings.owned("tokens_out"),
        strings.fill("cost_in", &[("currency", &currency)]),
        strings.owned("latency"),
    ];
    Panel::of_table(strings.get("usage"), PanelTable::new(titles, rows))
        .with_caption(strings.get("note_usage"))
        .folded_beyond(MOST_USAGE_ROWS_OPEN)
        .shareable()
}

fn tally_cells(tally: &Tally, source: &str) -> Vec<TableCell> {
    let cell = |text: String, field: &str| TableCell::number(text).with_source(format!("{source}/{field}"));
    let approximately = if tally.estimated > 0 { "≈" } else { "" };
    let tokens = |count: u64| format!("{approximately}{}", figures::count(count));
    vec![
        cell(figures::count(tally.calls), "calls"),
        cell(tokens(tally.prompt_tokens), "prompt_tokens"),
        cell(tokens(tally.completion_tokens), "completion_tokens"),
        cell(tally.cost.map_or(NO_FIGURE.to_owned(), |cost| format!("{cost:.4}")), "cost"),
        cell(FigureUnit::Plain.value(tally.latency_median_s), "latency_median_s"),
    ]
}

fn data_files(manifest: &Manifest, strings: &Strings) -> Panel {
    let mut rows = Vec::new();
    for source in &manifest.sources {
        rows.push(vec![
            TableCell::text(strings.term("role", &source.role)),
            TableCell::text(&source.name),
            TableCell::text(&source.blake3).classed("hash"),
        ]);
    }
    let table = PanelTable::new([strings.get("role"), strings.get("file"), "BLAKE3"], rows).styled("prose");
    Panel::of_table(strings.get("data"), table).shareable()
}

fn missing_data(run: &Scored, strings: &Strings) -> Option<Panel> {
    let mut rows = Vec::new();
    for (position, result) in run.summary.results.iter().enumerate() {
        let counts = &result.counts;
        if counts.scored < counts.total {
            let source = format!("{}/summary.json#/results/{position}/counts", run.name);
            rows.push(vec![
                model_cell(run, result),
                TableCell::number(figures::count_out_of(counts.scored, counts.total)).with_source(source),
                TableCell::text(unscored_reasons_listed(&counts.unscored, strings)),
            ]);
        }
    }
    if rows.is_empty() {
        return None;
    }
    let table = PanelTable::new(["model", "scored", "unscored"].map(|key| strings.get(key)), rows).styled("prose");
    Some(Panel::of_table(strings.get("missing_data"), table).shareable())
}

fn rubric(rubric: &Rubric, strings: &Strings) -> Panel {
    let mut rows = Vec::new();
    for dimension in &rubric.dimensions {
        let (description, levels) = strings.guidance(dimension);
        let levels: Vec<String> = levels.iter().map(|(score, text)| format!("{score}  {text}")).collect();
        let scale = strings.fill(
            "scale_and_weight",
            &[("min", &dimension.min), ("max", &dimension.max), ("weight", &dimension.weight)],
        );
        rows.push(vec![
            TableCell::name(strings.dimension(dimension)).with_detail(scale),
            TableCell::text(description).with_detail(levels.join("\n")),
        ]);
    }
    let title = strings.fill("rubric", &[("name", &rubric.name)]);
    Panel::of_table(title, PanelTable::without_head(rows).styled("prose")).folded().shareable()
}

/// The tasks of a suite often share a prompt, and a set has it once.
fn prompts_by_title(manifest: &Manifest, strings: &Strings) -> IndexSet<(String, String)> {
    let mut prompts = IndexSet::new();
    if !manifest.kind.has_supplied_answers() {
        for planned in &manifest.tasks {
            prompts.insert((strings.owned("candidate_prompt"), planned.prompt.clone()));
            let task = &planned.task;
            if !task.instruction.is_empty() {
                prompts.insert((strings.fill("instruction", &[("task", &task.name)]), task.instruction.clone()));
            }
        }
    }
    for (name, model) in &manifest.models {
        if manifest.candidates.contains(name)
            && let Some(system_prompt) = &model.sampling.system
        {
            prompts.insert((strings.fill("system_prompt", &[("model", name)]), system_prompt.clone()));
        }
    }
    if let Some(consulting) = &manifest.consulting {
        prompts.insert((strings.owned("whole_case_prompt"), consulting.whole_case_prompt.clone()));
        prompts.insert((strings.owned("patient_prompt"), consulting.patient_prompt.clone()));
        prompts.insert((strings.owned("examiner_prompt"), consulting.examiner_prompt.clone()));
        for judging in consulting.judgings() {
            let title = strings.fill("prompt_of_rubric", &[("rubric", &judging.rubric.name)]);
            prompts.extend(
                judging.split_prompt.iter().chain([&judging.prompt]).map(|prompt| (title.clone(), prompt.clone())),
            );
        }
    }
    if let Some(extraction) = &manifest.extraction {
        prompts.insert((strings.owned("extractor_prompt"), extraction.prompt.clone()));
    }
    let Some(judging) = &manifest.judging else {
        return prompts;
    };
    let asks_a_model = judging.judges.iter().any(|judge| manifest.models.contains_key(judge));
    if asks_a_model {
        prompts.insert((strings.owned("judge_prompt"), judging.prompt.clone()));
    }
    if let Some(safety) = &manifest.safety {
        prompts.insert((strings.owned("safety_prompt"), safety.prompt.clone()));
    }
    if let Some(split_prompt) = &judging.split_prompt {
        let title = if manifest.checks_claims() { "claims_prompt" } else { "split_prompt" };
        prompts.insert((strings.owned(title), split_prompt.clone()));
    }
    let criteria = &judging.rubric.criteria;
    if !criteria.is_empty() {
        let lines = criteria.iter().map(|criterion| format!("{:+}  {}\n", criterion.points, criterion.criterion));
        prompts.insert((strings.owned("shared_criteria"), lines.collect()));
    }
    prompts
}
