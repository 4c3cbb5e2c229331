//! Methods: what was done, from the manifest and the records, in words that can go into a paper.

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::Subject;
use super::headline::reasons_in_words;
use super::unit::{self, NONE, Unit};
use super::view::{Cell, Panel, Section, Table};
use crate::analysis::agreement::SavedAgreement;
use crate::analysis::score::{ModelResult, Scored};
use crate::domain::manifest::{History, Judging, Jury};
use crate::domain::model::Model;
use crate::domain::rubric::RubricKind;
use crate::output::strings::Strings;

pub fn sections(subject: &Subject, t: &Strings) -> Vec<Section> {
    let title = |key: &str, name: &str, count: usize| match count {
        1 => t.get(key).to_owned(),
        _ => t.fill("named", &[("name", &t.get(key)), ("text", &name)]),
    };
    let runs = subject
        .runs
        .iter()
        .map(|run| (title("methods", run.name, subject.runs.len()), paragraphs(run, t), panels(run, t)));
    let studies = subject.studies.iter().map(|it| {
        (title("raters", &it.name, subject.studies.len()), about_raters(it, t), vec![raters(it, subject, t)])
    });
    let section = |((title, paragraphs, panels), number): ((String, _, _), usize)| Section {
        id: format!("methods-{number}"),
        nav: (number == 1).then(|| t.get("methods").to_owned()),
        title,
        paragraphs,
        panels,
        is_folded: false,
    };
    runs.chain(studies).zip(1..).map(section).collect()
}

fn paragraphs(run: &Scored, t: &Strings) -> Vec<String> {
    let (manifest, asking) = (&run.plan.manifest, run.plan.manifest.asking);
    let cases: IndexSet<usize> =
        run.items.iter().filter(|item| item.job.case.key.is_none()).map(|item| item.case).collect();
    let cases = if cases.is_empty() { run.plan.cases.len() } else { cases.len() };
    let design = t.fill(
        if manifest.is_an_audit() {
            "method_audit"
        } else if manifest.kind.has_supplied_answers() {
            "method_supplied"
        } else {
            "method_asked"
        },
        &[
            ("models", &t.list(&manifest.candidates, 30)),
            ("cases", &unit::count(cases)),
            ("tasks", &t.list(manifest.tasks.iter().map(|it| &it.task.name), 30)),
            ("version", &manifest.tool_version),
        ],
    );
    let has_turns = run.plan.cases.iter().any(|case| case.turns.len() > 1);
    let (kind, manner) = manifest.judging.as_ref().map(|it| (it.rubric.kind, it.options)).unwrap_or_default();
    let is_a_jury = !manifest.is_an_audit() && manifest.judging.as_ref().is_some_and(|it| it.judges.len() > 1);
    let choices = [
        ("method_history_own", has_turns && manifest.history == History::Own, 0),
        ("method_history_reference", has_turns && manifest.history == History::Reference, 0),
        ("method_repeats", manifest.repeats > 1, manifest.repeats),
        ("method_cot", asking.cot, 0),
        ("method_explain", asking.explain, 0),
        ("method_shots", asking.shots > 0, asking.shots),
        ("method_votes", asking.votes > 1, asking.votes),
        ("method_shuffles", asking.shuffles > 0, asking.shuffles),
        ("method_criteria", kind == RubricKind::Criteria, 0),
        ("method_key_points", kind == RubricKind::KeyPoints, 0),
        ("method_jury_mean", is_a_jury && manner.jury == Jury::Mean, 0),
        ("method_jury_median", is_a_jury && manner.jury == Jury::Median, 0),
        ("method_samples", manner.samples > 1, manner.samples),
        ("method_by_probability", manner.by_probability, 0),
        ("method_keyed", manifest.tasks[0].task.is_keyed(), 0),
    ];
    let choices = choices.into_iter().filter(|it| it.1).map(|(key, _, count)| t.fill(key, &[("count", &count)]));
    let judging = manifest.judging.iter().map(|judging| {
        let judges = t.list(judging.judges.iter().map(|judge| t.judge(judge)), 10);
        t.fill(
            "method_judged",
            &[("judges", &judges), ("rubric", &judging.rubric.name), ("protocol", &manifest.protocol(0))],
        )
    });
    vec![
        t.sentences([design].into_iter().chain(judging).chain(choices)),
        t.fill("method_statistics", &[("seed", &manifest.seed)]),
    ]
}

fn panels(run: &Scored, t: &Strings) -> Vec<Panel> {
    let manifest = &run.plan.manifest;
    let mut panels = Vec::new();
    if !manifest.models.is_empty() {
        let rows = manifest.models.iter().map(|(name, model)| model_row(run, name, model, t));
        let titles = ["model", "served_as", "sampling", "dates"].map(|key| t.get(key));
        panels.push(Panel::of_table(t.get("models"), "", Table::new(titles, rows).styled("prose")));
        panels.push(usage(run, t));
    }
    let sources = manifest.sources.iter().map(|it| {
        vec![Cell::text(t.term("role", &it.role)), Cell::text(&it.name), Cell::text(&it.blake3).classed("hash")]
    });
    panels.push(Panel::of_table(
        t.get("data"),
        "",
        Table::new([t.get("role"), t.get("file"), "BLAKE3"], sources).styled("prose"),
    ));
    panels.extend(missing(run, t));
    panels.extend(
        manifest.judging.iter().filter(|it| it.rubric.kind == RubricKind::Dimensions).map(|judging| rubric(judging, t)),
    );
    let mut prompts: IndexSet<(String, &str)> = IndexSet::new();
    for it in manifest.tasks.iter().filter(|_| !manifest.kind.has_supplied_answers()) {
        prompts.insert((t.get("candidate_prompt").to_owned(), &it.prompt));
        prompts.extend(
            (!it.task.instruction.is_empty())
                .then(|| (t.fill("instruction", &[("task", &it.task.name)]), &*it.task.instruction)),
        );
    }
    for (name, model) in manifest.models.iter().filter(|(name, _)| manifest.candidates.contains(name)) {
        prompts
            .extend(model.sampling.system.as_deref().map(|text| (t.fill("system_prompt", &[("model", name)]), text)));
    }
    let is_asked = |judging: &&Judging| judging.judges.iter().any(|judge| manifest.models.contains_key(judge));
    prompts.extend(
        manifest.judging.iter().filter(is_asked).map(|judging| (t.get("judge_prompt").to_owned(), &*judging.prompt)),
    );
    prompts.extend(
        manifest.judging.iter().filter_map(|it| Some((t.get("split_prompt").to_owned(), it.split_prompt.as_deref()?))),
    );
    let shared = manifest
        .judging
        .iter()
        .flat_map(|it| &it.rubric.criteria)
        .map(|it| format!("{:+}  {}\n", it.points, it.criterion))
        .collect::<String>();
    prompts.extend((!shared.is_empty()).then(|| (t.get("shared_criteria").to_owned(), &*shared)));
    panels.extend(prompts.into_iter().map(|(title, text)| Panel::of_code(title, text).folded(true)));
    let command = manifest.starts.iter().rev().find(|start| !start.command.is_empty());
    panels.extend(command.map(|start| Panel::of_code(t.get("command"), &start.command)));
    panels
}

fn model_row(run: &Scored, name: &str, model: &Model, t: &Strings) -> Vec<Cell> {
    let records = run.records.all().iter().filter(|record| record.call.callee() == name);
    let versions: IndexSet<&str> = records.clone().filter_map(|record| record.reply()?.served_by.as_deref()).collect();
    let mut settings = model.sampling.body(&[], run.plan.manifest.seed);
    settings.retain(|key, _| key != "model" && key != "messages");
    // A gateway may take its key among the extra fields, and the report leaves the team.
    let shown = |(key, value): (&String, &Value)| {
        let is_secret = value.is_string() && crate::text::secrets::names_a_secret(key);
        format!("{key} = {}", if is_secret { json!("…") } else { value.clone() })
    };
    let sampling =
        if settings.is_empty() { t.get("server_defaults").to_owned() } else { t.list(settings.iter().map(shown), 20) };
    let versions = t.list(versions.into_iter().filter(|version| *version != model.sampling.model), 4);
    vec![
        Cell::name(name),
        Cell { detail: versions, ..Cell::text(&model.sampling.model) },
        Cell::text(sampling),
        Cell::text(unit::period(records.map(|record| record.at))),
    ]
}

fn who(run: &Scored, result: &ModelResult) -> Cell {
    Cell {
        detail: if run.plan.manifest.tasks.len() > 1 { result.task.clone() } else { String::new() },
        ..Cell::name(&result.model)
    }
}

fn usage(run: &Scored, t: &Strings) -> Panel {
    let mut rows = Vec::new();
    for (at, result) in run.summary.results.iter().enumerate() {
        for (part, tally) in [("candidate", &result.usage.candidate), ("judge", &result.usage.judge)] {
            let Some(tally) = tally else { continue };
            let number = |field: &str, text: String| Cell {
                source: format!("{}/summary.json#/results/{at}/usage/{part}/{field}", run.name),
                ..Cell::number(text)
            };
            let tokens = |field, count: u64| {
                number(field, format!("{}{}", if tally.estimated > 0 { "≈" } else { "" }, unit::count(count)))
            };
            rows.push(vec![
                who(run, result),
                Cell::text(t.term("calls_of", part)),
                number("calls", unit::count(tally.calls)),
                tokens("prompt_tokens", tally.prompt_tokens).optional(),
                tokens("completion_tokens", tally.completion_tokens).optional(),
                number("cost", tally.cost.map_or(NONE.to_owned(), |cost| format!("{cost:.4}"))),
                number("latency_median_s", Unit::Plain.value(tally.latency_median_s)).optional(),
            ]);
        }
    }
    let cost =
        t.fill("cost_in", &[("currency", &run.plan.manifest.currency.as_deref().unwrap_or(t.get("no_currency")))]);
    let titles = [t.get("model"), "", t.get("calls"), t.get("tokens_in"), t.get("tokens_out"), &cost, t.get("latency")];
    let is_long = rows.len() > 12;
    Panel::of_table(t.get("usage"), t.get("note_usage"), Table::new(titles, rows)).folded(is_long)
}

fn missing(run: &Scored, t: &Strings) -> Option<Panel> {
    let lacking = run.summary.results.iter().enumerate().filter(|(_, it)| it.counts.scored < it.counts.total);
    let rows: Vec<Vec<Cell>> = lacking
        .map(|(at, it)| {
            let scored = format!("{}/{}", unit::count(it.counts.scored), unit::count(it.counts.total));
            let scored =
                Cell { source: format!("{}/summary.json#/results/{at}/counts", run.name), ..Cell::number(scored) };
            vec![who(run, it), scored, Cell::text(t.list(reasons_in_words(&it.counts.unscored, t), 12))]
        })
        .collect();
    let titles = ["model", "scored", "unscored"].map(|key| t.get(key));
    (!rows.is_empty()).then(|| Panel::of_table(t.get("missing_data"), "", Table::new(titles, rows).styled("prose")))
}

fn rubric(judging: &Judging, t: &Strings) -> Panel {
    let rows = judging.rubric.dimensions.iter().map(|dimension| {
        let (description, levels) = t.guidance(dimension);
        let levels: Vec<String> = levels.iter().map(|(score, text)| format!("{score}  {text}")).collect();
        let scale = t.fill(
            "scale_and_weight",
            &[("min", &dimension.min), ("max", &dimension.max), ("weight", &dimension.weight)],
        );
        vec![
            Cell { detail: scale, ..Cell::name(t.dimension(dimension)) },
            Cell { detail: levels.join("\n"), ..Cell::text(description) },
        ]
    });
    Panel::of_table(t.fill("rubric", &[("name", &judging.rubric.name)]), "", Table::new([""; 0], rows).styled("prose"))
        .folded(true)
}

fn about_raters(study: &SavedAgreement, t: &Strings) -> Vec<String> {
    let (agreement, intake) = (&study.agreement, &study.agreement.ratings);
    let text = t.fill(
        "method_raters",
        &[
            ("ratings", &unit::count(intake.human)),
            ("matched", &unit::count(intake.matched)),
            ("off_scale", &unit::count(intake.off_scale.len())),
            ("blank", &unit::count(intake.blank_human)),
            ("resamples", &unit::count(agreement.resamples)),
            ("seed", &agreement.seed),
        ],
    );
    vec![t.sentences(agreement.example.then(|| t.get("note_example_ratings").to_owned()).into_iter().chain([text]))]
}

fn raters(study: &SavedAgreement, subject: &Subject, t: &Strings) -> Panel {
    let rubric = subject.runs.iter().find_map(|run| Some(&run.plan.manifest.judging.as_ref()?.rubric));
    let rows = study.agreement.humans.iter().enumerate().map(|(at, it)| {
        let source = |field: &str| format!("{}/agreement.json#/humans/{at}/{field}", study.name);
        let count = |field, count: usize| Cell { source: source(field), ..Cell::number(unit::count(count)) };
        vec![
            Cell::name(t.rated(&it.dimension, rubric)),
            count("raters", it.raters),
            count("items", it.items),
            count("shared_items", it.shared_items).optional(),
            Cell::figure(&it.alpha_ordinal, Unit::Plain, source("alpha_ordinal")),
            Cell::figure(&it.ac2_quadratic, Unit::Plain, source("ac2_quadratic")).optional(),
            Cell::figure(&it.icc_a1, Unit::Plain, source("icc_a1")).optional(),
        ]
    });
    let titles = [
        t.get("dimension"),
        t.get("the_raters"),
        t.get("rated"),
        t.get("rated_twice"),
        "Krippendorff α",
        "Gwet AC2",
        "ICC(A,1)",
    ];
    Panel::of_table(t.get("among_raters"), "", Table::new(titles, rows))
}
