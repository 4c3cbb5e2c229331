//! The judge against people: in words for the first screen, and in charts.

use super::board::Board;
use super::chart::{self, Axis, Plot};
use super::headline::with_interval;
use super::unit::{self, NONE, Unit};
use super::view::{Cell, Panel, Section, Table};
use crate::analysis::agreement::{Finding, JudgeResult, SavedAgreement};
use crate::domain::criteria::COVERAGE;
use crate::domain::rubric::{OVERALL, Rubric};
use crate::output::strings::Strings;
use crate::stats::{Estimate, Scale};

const MOST_LEVELS_MAPPED: usize = 11;

/// The key of the short answer, and the sentences. `None` if the study is not of this judge.
pub fn in_words(
    study: &SavedAgreement,
    judge: &str,
    rubric: Option<&Rubric>,
    t: &Strings,
) -> Option<(String, Vec<String>)> {
    let agreement = &study.agreement;
    let results: Vec<&JudgeResult> = agreement.results.iter().filter(|it| it.judge == judge).collect();
    let main = results[main_among(results.iter().copied())?];
    let (spearman, humans) =
        (&main.item.correlations.spearman, agreement.humans.iter().find(|it| it.dimension == main.dimension));
    let mut sentences = vec![t.fill(
        if agreement.example { "judge_checked_example" } else { "judge_checked" },
        &[
            ("judge", &t.judge(judge)),
            ("answers", &unit::count(main.n)),
            ("raters", &humans.map_or(0, |it| it.raters)),
            ("metric", &t.rated(&main.dimension, rubric)),
            ("figure", &with_interval(spearman, Unit::Plain.value(spearman.value), Unit::Plain, t)),
        ],
    )];
    sentences.push(t.fill(
        "judge_uses",
        &[("rank", &finding(main.verdict.rank_models, t)), ("single", &finding(main.verdict.single_answers, t))],
    ));
    let weak = results.iter().filter(|it| it.verdict.label == "neither" && main.verdict.label != "neither");
    let weak: Vec<String> = weak.map(|it| t.rated(&it.dimension, rubric)).collect();
    sentences.extend((!weak.is_empty()).then(|| t.fill("judge_weak_in", &[("metrics", &t.list(&weak, 5))])));
    let unrated = rubric
        .into_iter()
        .flat_map(|it| &it.dimensions)
        .filter(|it| results.iter().all(|result| result.dimension != it.name));
    let unrated: Vec<String> = unrated.map(|it| t.dimension(it)).collect();
    sentences.extend((!unrated.is_empty()).then(|| t.fill("judge_unrated_in", &[("metrics", &t.list(&unrated, 5))])));
    let short = match () {
        () if agreement.example => "trust_unchecked".to_owned(),
        () if !(weak.is_empty() && unrated.is_empty())
            && main.verdict.label != "neither"
            && main.verdict.label != "too_few_ratings" =>
        {
            "trust_in_part".to_owned()
        }
        () => format!("trust_{}", main.verdict.label),
    };
    Some((short, sentences))
}

/// A row for each judge and dimension, for the organiser of a rating study.
pub fn agreement_in_brief(study: &SavedAgreement, rubric: &Rubric, t: &Strings) -> Vec<serde_json::Value> {
    let figure = |estimate: &Estimate| Cell::figure(estimate, Unit::Plain, String::new());
    let row = |it: &JudgeResult| {
        let alpha = study
            .agreement
            .humans
            .iter()
            .find(|humans| humans.dimension == it.dimension)
            .map(|humans| humans.alpha_ordinal.clone());
        serde_json::json!({
            "judge": t.judge(&it.judge),
            "dimension": t.rated(&it.dimension, Some(rubric)),
            "n": it.n,
            "spearman": figure(&it.item.correlations.spearman),
            "alpha": figure(&alpha.unwrap_or_default()),
            "can_rank": finding(it.verdict.rank_models, t),
            "can_grade": finding(it.verdict.single_answers, t),
        })
    };
    study.agreement.results.iter().map(row).collect()
}

/// The score that ranks, or else the last.
fn main_among<'a>(results: impl Iterator<Item = &'a JudgeResult>) -> Option<usize> {
    results.enumerate().max_by_key(|(_, it)| [OVERALL, COVERAGE].contains(&&*it.dimension)).map(|(at, _)| at)
}

fn finding(finding: Finding, t: &Strings) -> &str {
    t.get(match finding {
        Finding::Yes => "finding_yes",
        Finding::No => "finding_no",
        Finding::Unclear => "finding_unclear",
        Finding::Untested => "finding_untested",
    })
}

/// One judge's results in a study.
struct Checked<'a> {
    study: &'a SavedAgreement,
    /// Each with its position in the study's results.
    results: Vec<(usize, &'a JudgeResult)>,
    board: Option<&'a Board<'a>>,
    t: &'a Strings,
}

/// A section for each judge. `has_cases` says whether the page may name single cases.
pub fn sections(number: usize, study: &SavedAgreement, boards: &[Board], has_cases: bool, t: &Strings) -> Vec<Section> {
    let board = boards.iter().find(|board| board.studies.iter().any(|it| std::ptr::eq(*it, study)));
    let section = |(at, judge): (usize, &str)| {
        let results = study.agreement.results.iter().enumerate().filter(|(_, it)| it.judge == judge).collect();
        let checked = Checked { study, results, board, t };
        let is_of_the_run =
            board.is_some_and(|board| board.judges().iter().any(|it| it == judge) || board.judges().join("+") == judge);
        let mut panels = vec![checked.table(), checked.ceiling_and_floor()];
        panels.extend(checked.scatter());
        panels.extend(checked.results.iter().filter_map(|&(at, result)| checked.confusion(at, result)));
        panels.extend(checked.corrected());
        panels.extend(checked.disagreements(is_of_the_run).filter(|_| has_cases));
        panels.extend(checked.remarks().filter(|_| has_cases && at == 0));
        let notes = [
            ("note_example_ratings", study.agreement.example),
            ("note_other_judge", !is_of_the_run && !boards.is_empty()),
        ];
        Section {
            id: format!("judge-{}-{}", number + 1, at + 1),
            title: t.fill("judge_against_people", &[("judge", &t.judge(judge))]),
            nav: (number + at == 0).then(|| t.get("nav_judge").to_owned()),
            is_folded: at >= 2,
            paragraphs: t.those(notes).collect(),
            panels,
        }
    };
    study.judges().enumerate().map(section).collect()
}

impl Checked<'_> {
    fn label(&self, dimension: &str) -> String {
        self.t.rated(dimension, self.board.and_then(Board::rubric))
    }

    fn source(&self, path: String) -> String {
        format!("{}/agreement.json#/{path}", self.study.name)
    }

    fn main(&self) -> (usize, &JudgeResult) {
        self.results[main_among(self.results.iter().map(|it| it.1)).unwrap_or_default()]
    }

    fn table(&self) -> Panel {
        let t = self.t;
        let row = |&(at, it): &(usize, &JudgeResult)| {
            let figure =
                |estimate, path: &str| Cell::figure(estimate, Unit::Plain, self.source(format!("results/{at}/{path}")));
            let more = it
                .verdict
                .more_needed
                .map(|count| t.fill("more_needed", &[("count", &unit::count(count))]))
                .unwrap_or_default();
            let verdict = |found| Cell {
                detail: if found == Finding::Unclear { more.clone() } else { String::new() },
                ..Cell::text(finding(found, t))
            };
            vec![
                Cell { detail: format!("n = {}", unit::count(it.n)), ..Cell::name(self.label(&it.dimension)) },
                figure(&it.item.correlations.spearman, "item/spearman"),
                figure(&it.within_case.correlations.spearman, "within_case/spearman").optional(),
                figure(&it.system.correlations.spearman, "system/spearman"),
                figure(&it.item.kappa_quadratic, "item/kappa_quadratic").optional(),
                figure(&it.item.mean_error, "item/mean_error").optional(),
                verdict(it.verdict.rank_models),
                verdict(it.verdict.single_answers),
            ]
        };
        let titles =
            ["dimension", "per_answer", "within_case", "per_model", "kappa", "mean_error", "can_rank", "can_grade"];
        Panel::of_table(
            t.get("agreement"),
            t.get("note_rule"),
            Table::new(titles.map(|key| t.get(key)), self.results.iter().map(row)),
        )
    }

    fn ceiling_and_floor(&self) -> Panel {
        let (t, agreement) = (self.t, &self.study.agreement);
        let mut lines: Vec<(String, String, Estimate, &str, String)> = Vec::new();
        for &(at, result) in &self.results {
            let (name, spearman) = (&result.dimension, result.item.correlations.spearman.clone());
            lines.push((
                self.label(name),
                t.get("the_judge").to_owned(),
                spearman,
                "c0",
                format!("results/{at}/item/spearman"),
            ));
            for (at, humans) in
                agreement.humans.iter().enumerate().filter(|(_, it)| it.dimension == *name && it.ceiling.is_some())
            {
                let estimate = Estimate { value: humans.ceiling, ..Estimate::default() };
                lines.push((
                    String::new(),
                    t.get("the_ceiling").to_owned(),
                    estimate,
                    "c2",
                    format!("humans/{at}/ceiling"),
                ));
            }
            for (at, it) in
                agreement.baselines.iter().enumerate().filter(|(_, it)| it.dimension == *name && it.name == "length")
            {
                lines.push((
                    String::new(),
                    t.get("the_length").to_owned(),
                    it.spearman.clone(),
                    "faint",
                    format!("baselines/{at}/spearman"),
                ));
            }
        }
        let ends = lines.iter().flat_map(|line| line.2.ci.into_iter().flatten().chain(line.2.value));
        let axis = Axis::around(ends.chain([0.0, 1.0]), Unit::Plain);
        let rows = lines.into_iter().map(|(dimension, who, estimate, colour, path)| {
            let figure = Cell { detail: String::new(), ..Cell::figure(&estimate, Unit::Plain, self.source(path)) };
            vec![Cell::name(dimension), Cell::text(who), Cell::drawn(axis.interval(&estimate, colour)), figure]
        });
        let notes = [
            ("note_ceiling", true),
            ("note_no_ceiling", agreement.humans.iter().all(|it| it.ceiling.is_none())),
            ("note_no_length", agreement.baselines.is_empty()),
        ];
        let caption = t.sentences(t.those(notes));
        Panel::of_table(
            t.get("ceiling_and_floor"),
            caption,
            Table::new([""; 0], rows).with_axis(axis).styled("compact kinds"),
        )
        .half()
    }

    fn scatter(&self) -> Option<Panel> {
        let (t, (_, result)) = (self.t, self.main());
        let mut models: Vec<_> = Some(&result.system.models).filter(|models| models.len() > 1)?.iter().collect();
        models.sort_by(|a, b| b.human.total_cmp(&a.human));
        let axis = Axis::around(models.iter().flat_map(|it| [it.human, it.judge]), Unit::Plain);
        let title = |key| {
            t.fill(
                key,
                &[("metric", &self.label(&result.dimension)), ("min", &result.scale.min), ("max", &result.scale.max)],
            )
        };
        let mut plot = Plot::new((axis, title("human_axis")), (axis, title("judge_axis")));
        let Scale { min, max } = axis.scale;
        plot.line("diagonal", [min, min], [max, max]);
        models
            .iter()
            .enumerate()
            .rev()
            .for_each(|(series, it)| plot.point(series, [it.human, it.judge], it.model.clone()));
        let pairs = &result.system.pairs;
        let caption = t.fill("note_scatter", &[("agreeing", &pairs.agreeing), ("total", &pairs.total)]);
        let legend = chart::legend(models.iter().map(|it| &it.model));
        Some(Panel { title: t.get("scatter").to_owned(), caption, plot: Some(plot), legend, ..Panel::default() }.half())
    }

    fn confusion(&self, at: usize, result: &JudgeResult) -> Option<Panel> {
        let confusion = result.confusion.as_ref().filter(|it| it.levels.len() <= MOST_LEVELS_MAPPED)?;
        let most = *confusion.counts.iter().flatten().max()? as f64;
        let level = |level: &f64| Unit::Plain.tick((level * 100.0).round() / 100.0);
        let row = |(human, (counts, name)): (usize, (&Vec<usize>, &f64))| {
            let cells = counts.iter().enumerate().map(|(judge, &count)| match count {
                0 => Cell::heat(0.0, NONE.to_owned(), String::new()),
                _ => Cell::heat(
                    count as f64 / most,
                    unit::count(count),
                    self.source(format!("results/{at}/confusion/counts/{human}/{judge}")),
                ),
            });
            std::iter::once(Cell::name(level(name))).chain(cells).collect()
        };
        let titles = std::iter::once(self.t.get("human_by_judge").to_owned()).chain(confusion.levels.iter().map(level));
        let table = Table::new(titles, confusion.counts.iter().zip(&confusion.levels).enumerate().map(row));
        Some(
            Panel::of_table(
                self.t.fill("rating_pairs", &[("metric", &self.label(&result.dimension))]),
                "",
                table.styled("map"),
            )
            .half(),
        )
    }

    /// Only where people rated a part of the answers: otherwise their own mean says as much.
    fn corrected(&self) -> Option<Panel> {
        let (t, (_, main)) = (self.t, self.main());
        let own = || {
            self.study
                .agreement
                .corrected
                .iter()
                .enumerate()
                .filter(|(_, it)| (&it.judge, &it.dimension) == (&main.judge, &main.dimension))
        };
        own().find(|(_, it)| it.labelled < it.total)?;
        let axis = Axis::new(main.scale, Unit::Plain);
        let rows = own().map(|(at, it)| {
            let mut shapes = axis.interval(&it.estimate, "c0");
            shapes.push(axis.ring(it.judge_mean));
            vec![
                Cell {
                    detail: format!("{}/{}", it.labelled, it.total),
                    ..Cell::name(it.model.as_deref().unwrap_or(NONE))
                },
                Cell::drawn(shapes),
                Cell::figure(&it.estimate, Unit::Plain, self.source(format!("corrected/{at}"))),
            ]
        });
        let title = t.fill("corrected", &[("metric", &self.label(&main.dimension))]);
        Some(
            Panel::of_table(
                title,
                t.get("note_corrected"),
                Table::new([""; 0], rows).with_axis(axis).styled("compact"),
            )
            .half(),
        )
    }

    fn remarks(&self) -> Option<Panel> {
        let (t, remarks) = (self.t, &self.study.remarks);
        let rows = remarks.iter().map(|it| {
            let (case, turn, model) =
                (&it.answer.case, it.answer.turn.unwrap_or(1), it.answer.model.as_deref().unwrap_or_default());
            let link = self
                .board
                .map(|board| super::explorer::link(board, case, turn, model, it.answer.repeat))
                .unwrap_or_default();
            let warning =
                t.list(t.those([("status_harmful", it.harm), ("sheet_wrong_reference", it.wrong_reference)]), 2);
            let place = Cell { link, ..Cell::text(t.fill("case_and_turn", &[("case", case), ("turn", &turn)])) };
            vec![
                Cell::name(&it.rater),
                Cell::text(model),
                Cell { warning, ..Cell::text(&it.comment) },
                place.classed("place"),
            ]
        });
        (!remarks.is_empty()).then(|| {
            Panel::of_table(t.get("remarks"), "", Table::new([""; 0], rows).styled("prose")).folded(remarks.len() > 10)
        })
    }

    fn disagreements(&self, can_link: bool) -> Option<Panel> {
        let (t, (at, main)) = (self.t, self.main());
        let rows =
            Some(&main.bias.disagreements).filter(|all| !all.is_empty())?.iter().enumerate().map(|(place, it)| {
                let (case, turn, model) =
                    (&it.answer.case, it.answer.turn.unwrap_or(1), it.answer.model.as_deref().unwrap_or_default());
                let link = self
                    .board
                    .filter(|_| can_link)
                    .map(|board| super::explorer::link(board, case, turn, model, it.answer.repeat));
                let score = |score, side| Cell {
                    source: self.source(format!("results/{at}/bias/disagreements/{place}/{side}")),
                    ..Cell::number(Unit::Plain.value(Some(score)))
                };
                let name = t.fill("case_and_turn", &[("case", case), ("turn", &turn)]);
                vec![
                    Cell { link: link.unwrap_or_default(), ..Cell::text(name) },
                    Cell::text(model),
                    score(it.judge, "judge"),
                    score(it.human, "human"),
                ]
            });
        let table =
            Table::new(["case", "model", "the_judge", "the_raters"].map(|key| t.get(key)), rows).styled("compact");
        Some(Panel::of_table(t.fill("far_apart", &[("metric", &self.label(&main.dimension))]), "", table).half())
    }
}
