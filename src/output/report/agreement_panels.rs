//! The judge against people, in tables and charts.

use super::agreement_findings::{outlook_in_words, why_out_of_date};
use super::case_links::AnswerAddress;
use super::chart::{self, Axis, FAINT, FIRST_COLOUR, Plot, THIRD_COLOUR};
use super::figures::{self, FigureUnit, NO_FIGURE, to_hundredths};
use super::glossary;
use super::layout::{Panel, PanelTable, Section, TableCell};
use super::leaderboard::Leaderboard;
use super::model_colours::ModelColours;
use crate::analysis::agreement::{FEWEST_CASES, JudgeResult, Outlook, SavedAgreement, ranks_the_models};
use crate::analysis::conclusions::OutOfDate;
use crate::analysis::score::Scored;
use crate::output::strings::Strings;
use crate::stats::{Estimate, Scale};

const MOST_JUDGES_OPEN: usize = 2;
const MOST_LEVELS_MAPPED: usize = 11;
const MOST_REMARKS_OPEN: usize = 10;

/// Makes a section for each judge of a study. `study_position` counts the report's studies from 0.
pub fn sections(
    study_position: usize,
    study: &SavedAgreement,
    runs: &[Scored],
    boards: &[Leaderboard],
    colours: &ModelColours,
    strings: &Strings,
) -> Vec<Section> {
    let own_run = runs.iter().find(|run| run.name == study.name);
    let out_of_date = own_run.and_then(|run| OutOfDate::of(study, run));
    let board = boards.iter().find(|board| board.studies.iter().any(|own| std::ptr::eq(*own, study)));
    let mut sections = Vec::new();
    for (judge_position, judge) in study.judges().enumerate() {
        let checked = CheckedJudge::new(study, judge, board, strings);
        let mut panels = checked.panels(colours);
        if judge_position == 0 {
            panels.extend(remarks(study, board, strings));
        }
        let mut paragraphs = Vec::from_iter(out_of_date.map(|cause| why_out_of_date(cause, strings)));
        if study.agreement.example {
            paragraphs.push(strings.owned("note_example_ratings"));
        }
        if !checked.graded_the_run && !boards.is_empty() {
            let is_from_a_file = board.is_some() || study.agreement.protocol.is_none();
            paragraphs.push(strings.owned(if is_from_a_file { "note_other_judge" } else { "note_other_run" }));
        }
        let is_the_first = study_position == 0 && judge_position == 0;
        sections.push(Section {
            id: format!("judge-{}-{}", study_position + 1, judge_position + 1),
            title: strings.fill("judge_against_people", &[("judge", &strings.judge(judge))]),
            menu_entry: if is_the_first { Some(strings.owned("nav_judge")) } else { None },
            is_folded: judge_position >= MOST_JUDGES_OPEN,
            paragraphs,
            panels,
        });
    }
    sections
}

/// One judge's results in a study.
struct CheckedJudge<'a> {
    study: &'a SavedAgreement,
    /// Each result comes with its position in the study's results.
    results: Vec<(usize, &'a JudgeResult)>,
    board: Option<&'a Leaderboard<'a>>,
    /// Otherwise its scores came from a file.
    graded_the_run: bool,
    strings: &'a Strings,
}

/// One row of the chart that sets a judge between the raters and the answers' length.
struct CorrelationRow {
    /// Only the first row of a dimension names it.
    dimension: String,
    label_key: &'static str,
    estimate: Estimate,
    colour: &'static str,
    json_path: String,
}

impl<'a> CheckedJudge<'a> {
    fn new(study: &'a SavedAgreement, judge: &str, board: Option<&'a Leaderboard<'a>>, strings: &'a Strings) -> Self {
        let results = study.agreement.results.iter().enumerate().filter(|(_, result)| result.judge == judge).collect();
        let judging = board.and_then(|board| board.run_checked_by(study)?.plan.manifest.judging.as_ref());
        let graded_the_run = judging
            .is_some_and(|judging| judging.judges.iter().any(|own| own == judge) || judging.judges.join("+") == judge);
        Self { study, results, board, graded_the_run, strings }
    }

    fn panels(&self, colours: &ModelColours) -> Vec<Panel> {
        let mut panels = vec![self.agreement_table(), self.ceiling_and_floor()];
        let main_results = self.main_results();
        panels.extend(main_results.iter().filter_map(|&(_, result)| self.scatter(result, colours)));
        for &(position, result) in &self.results {
            panels.extend(self.confusion(position, result));
        }
        for (position, result) in main_results {
            panels.extend(self.corrected(result, colours));
            panels.extend(self.disagreements(position, result));
        }
        panels
    }

    fn label(&self, dimension: &str) -> String {
        self.strings.rated(dimension, self.board.and_then(|board| board.rubric()))
    }

    fn title(&self, key: &str, result: &JudgeResult) -> String {
        let Scale { min, max } = result.scale;
        let name = self.label(&result.dimension);
        let metric = self.strings.fill("on_scale", &[("name", &name), ("min", &min), ("max", &max)]);
        self.strings.fill(key, &[("metric", &metric)])
    }

    fn source(&self, json_path: &str) -> String {
        format!("{}/agreement.json#/{json_path}", self.study.name)
    }

    /// The result in the dimension that ranks or, without one, all: no other dimension can stand for the rest.
    fn main_results(&self) -> Vec<(usize, &'a JudgeResult)> {
        match self.results.iter().find(|(_, result)| ranks_the_models(&result.dimension)) {
            Some(&main) => vec![main],
            None => self.results.clone(),
        }
    }

    fn agreement_table(&self) -> Panel {
        let strings = self.strings;
        let keys =
            ["dimension", "per_answer", "within_case", "per_model", "kappa", "mean_error", "can_rank", "can_grade"];
        let rows = self.results.iter().map(|&(position, result)| self.agreement_row(position, result)).collect();
        let table = PanelTable::new(keys.map(|key| strings.get(key)), rows);
        Panel::of_table(strings.get("agreement"), table)
            .with_caption(strings.get("note_rule"))
            .with_terms(glossary::lines(&glossary::OF_A_JUDGE, strings))
            .shareable()
    }

    fn agreement_row(&self, position: usize, result: &JudgeResult) -> Vec<TableCell> {
        let figure = |estimate: &Estimate, path: &str| {
            TableCell::figure(estimate, FigureUnit::Plain)
                .with_source(self.source(&format!("results/{position}/{path}")))
        };
        vec![
            TableCell::name(self.label(&result.dimension)).with_detail(figures::sample_size(result.n)),
            figure(&result.item.correlations.spearman, "item/spearman"),
            figure(&result.within_case.correlations.spearman, "within_case/spearman"),
            figure(&result.system.correlations.spearman, "system/spearman"),
            figure(&result.item.kappa_quadratic, "item/kappa_quadratic"),
            figure(&result.item.mean_error, "item/mean_error"),
            self.outlook_cell(result.for_ranking(), result.cases),
            self.outlook_cell(result.for_single_answers(), result.cases),
        ]
    }

    fn outlook_cell(&self, outlook: Outlook, cases: usize) -> TableCell {
        let mut cell = TableCell::text(outlook_in_words(outlook, self.strings));
        if let Some(count) = outlook.more_needed {
            cell.detail = if cases < FEWEST_CASES {
                self.strings.fill("more_cases_needed", &[("cases", &cases), ("needed", &FEWEST_CASES)])
            } else {
                self.strings.fill("more_needed", &[("count", &figures::count(count))])
            };
        }
        cell
    }

    fn ceiling_and_floor(&self) -> Panel {
        let strings = self.strings;
        let correlations: Vec<CorrelationRow> =
            self.results.iter().flat_map(|&(position, result)| self.correlation_rows(position, result)).collect();
        let mut drawn_values = vec![0.0, 1.0];
        for CorrelationRow { estimate, .. } in &correlations {
            drawn_values.extend(estimate.ci.into_iter().flatten());
            drawn_values.extend(estimate.value);
        }
        let axis = Axis::around(drawn_values, FigureUnit::Plain);

        let mut rows = Vec::new();
        for row in correlations {
            rows.push(vec![
                TableCell::name(row.dimension),
                TableCell::text(strings.get(row.label_key)),
                TableCell::drawn(axis.interval(&row.estimate, row.colour)),
                TableCell::number(axis.unit.value(row.estimate.value)).with_source(self.source(&row.json_path)),
            ]);
        }
        let mut notes = vec![strings.owned("note_ceiling")];
        if self.study.agreement.humans.iter().all(|humans| humans.shared_items == 0) {
            notes.push(strings.owned("note_no_ceiling"));
        }
        if self.study.agreement.baselines.is_empty() {
            notes.push(strings.owned("note_no_length"));
        }
        let table = PanelTable::without_head(rows).with_axis(axis).styled("compact kinds");
        Panel::of_table(strings.get("ceiling_and_floor"), table)
            .with_caption(strings.sentences(notes))
            .half_width()
            .shareable()
    }

    fn correlation_rows(&self, result_position: usize, result: &JudgeResult) -> Vec<CorrelationRow> {
        let mut rows = vec![CorrelationRow {
            dimension: self.label(&result.dimension),
            label_key: "the_judge",
            estimate: result.item.correlations.spearman.clone(),
            colour: FIRST_COLOUR,
            json_path: format!("results/{result_position}/item/spearman"),
        }];
        for (position, humans) in self.study.agreement.humans.iter().enumerate() {
            if humans.dimension == result.dimension && humans.ceiling.is_some() {
                rows.push(CorrelationRow {
                    dimension: String::new(),
                    label_key: "the_ceiling",
                    estimate: Estimate { value: humans.ceiling, ..Estimate::default() },
                    colour: THIRD_COLOUR,
                    json_path: format!("humans/{position}/ceiling"),
                });
            }
        }
        for (position, baseline) in self.study.agreement.baselines.iter().enumerate() {
            if baseline.dimension == result.dimension && baseline.name == "length" {
                rows.push(CorrelationRow {
                    dimension: String::new(),
                    label_key: "the_length",
                    estimate: baseline.spearman.clone(),
                    colour: FAINT,
                    json_path: format!("baselines/{position}/spearman"),
                });
            }
        }
        rows
    }

    fn scatter(&self, result: &JudgeResult, colours: &ModelColours) -> Option<Panel> {
        let strings = self.strings;
        let mut models: Vec<_> = result.system.models.iter().collect();
        if models.len() < 2 {
            return None;
        }
        models.sort_by(|one, other| other.human.total_cmp(&one.human));

        let axis = Axis::around(models.iter().flat_map(|means| [means.human, means.judge]), FigureUnit::Plain);
        let metric = self.label(&result.dimension);
        let axis_title =
            |key| strings.fill(key, &[("metric", &metric), ("min", &result.scale.min), ("max", &result.scale.max)]);
        let mut plot = Plot::new(axis, axis_title("human_axis"), axis, axis_title("judge_axis"));
        let Scale { min, max } = axis.scale;
        plot.line("diagonal", [min, min], [max, max]);
        let series = |model: &str| colours.of_rated(model, &self.study.name);
        for means in models.iter().rev() {
            plot.point(series(&means.model), [means.human, means.judge], means.model.clone());
        }

        let pairs = &result.system.pairs;
        let panel = Panel::of_plot(strings.get("scatter"), plot)
            .with_caption(strings.fill("note_scatter", &[("agreeing", &pairs.agreeing), ("total", &pairs.total)]))
            .with_legend(chart::legend(models.iter().map(|means| (&means.model, series(&means.model)))));
        Some(panel.half_width().shareable())
    }

    fn confusion(&self, position: usize, result: &JudgeResult) -> Option<Panel> {
        let confusion = result.confusion.as_ref()?;
        if confusion.levels.len() > MOST_LEVELS_MAPPED {
            return None;
        }
        let largest_count = *confusion.counts.iter().flatten().max()?;
        let levels: Vec<String> =
            confusion.levels.iter().map(|&level| FigureUnit::Plain.tick(to_hundredths(level))).collect();

        let mut rows = Vec::new();
        for (human_level, (level, counts)) in levels.iter().zip(&confusion.counts).enumerate() {
            let mut row = vec![TableCell::name(level)];
            for (judge_level, &count) in counts.iter().enumerate() {
                if count == 0 {
                    row.push(TableCell::heat(0.0, NO_FIGURE.to_owned()));
                    continue;
                }
                let source = self.source(&format!("results/{position}/confusion/counts/{human_level}/{judge_level}"));
                let depth = count as f64 / largest_count as f64;
                row.push(TableCell::heat(depth, figures::count(count)).with_source(source));
            }
            rows.push(row);
        }
        let mut titles = vec![self.strings.owned("human_by_judge")];
        titles.extend(levels);
        let table = PanelTable::new(titles, rows).styled("map");
        Some(Panel::of_table(self.title("rating_pairs", result), table).half_width().shareable())
    }

    /// The panel is made only where people rated a part of the answers: otherwise their own mean says as much.
    fn corrected(&self, main: &JudgeResult, colours: &ModelColours) -> Option<Panel> {
        let mut by_model: Vec<_> = self.study.agreement.corrected.iter().enumerate().collect();
        by_model.retain(|(_, corrected)| corrected.judge == main.judge && corrected.dimension == main.dimension);
        if by_model.iter().all(|(_, corrected)| corrected.labelled >= corrected.total) {
            return None;
        }

        let axis = Axis::new(main.scale, FigureUnit::Plain);
        let mut notes = vec![self.strings.owned("note_corrected")];
        if by_model.iter().any(|(_, corrected)| corrected.is_the_raters_mean_alone()) {
            notes.push(self.strings.owned("note_uncorrected"));
        }
        let mut rows = Vec::new();
        for (position, corrected) in by_model {
            let model = corrected.model.as_deref().unwrap_or(NO_FIGURE);
            let colour = colours.of_rated(model, &self.study.name).colour();
            let mut shapes = axis.interval(&corrected.estimate, &colour);
            shapes.push(axis.ring(corrected.judge_mean, &colour));
            let source = self.source(&format!("corrected/{position}"));
            let mut name = TableCell::name(model).with_detail(format!("{}/{}", corrected.labelled, corrected.total));
            if corrected.is_the_raters_mean_alone() {
                name.warning = self.strings.owned("uncorrected");
            }
            rows.push(vec![
                name,
                TableCell::drawn(shapes),
                TableCell::figure(&corrected.estimate, FigureUnit::Plain).with_source(source),
            ]);
        }
        let table = PanelTable::without_head(rows).with_axis(axis).styled("compact");
        let panel = Panel::of_table(self.title("corrected", main), table);
        Some(panel.with_caption(self.strings.sentences(notes)).half_width().shareable())
    }

    fn disagreements(&self, result_position: usize, main: &JudgeResult) -> Option<Panel> {
        let strings = self.strings;
        if main.bias.disagreements.is_empty() {
            return None;
        }
        let mut rows = Vec::new();
        for (position, disagreement) in main.bias.disagreements.iter().enumerate() {
            let address = AnswerAddress::of_rating(&disagreement.answer);
            let mut case = TableCell::text(address.case_and_turn(strings));
            if self.graded_the_run
                && let Some(board) = self.board
            {
                case.link = address.link(board);
            }
            let score_cell = |score: f64, side: &str| {
                let source = self.source(&format!("results/{result_position}/bias/disagreements/{position}/{side}"));
                TableCell::number(FigureUnit::Plain.value(Some(score))).with_source(source)
            };
            rows.push(vec![
                case,
                TableCell::text(address.model),
                score_cell(disagreement.judge, "judge"),
                score_cell(disagreement.human, "human"),
            ]);
        }
        let titles = ["case", "model", "the_judge", "the_raters"].map(|key| strings.get(key));
        let table = PanelTable::new(titles, rows).styled("compact");
        Some(Panel::of_table(self.title("far_apart", main), table).half_width())
    }
}

fn remarks(study: &SavedAgreement, board: Option<&Leaderboard>, strings: &Strings) -> Option<Panel> {
    if study.remarks.is_empty() {
        return None;
    }
    let mut rows = Vec::new();
    for remark in &study.remarks {
        let mut flags = Vec::new();
        if remark.harm {
            flags.push(strings.get("status_harmful"));
        }
        if remark.wrong_reference {
            flags.push(strings.get("sheet_wrong_reference"));
        }
        let address = AnswerAddress::of_rating(&remark.answer);
        let link = board.map(|board| address.link(board)).unwrap_or_default();
        rows.push(vec![
            TableCell::name(&remark.rater),
            TableCell::text(address.model),
            TableCell::text(&remark.comment).with_warning(flags.join(strings.get("list_joiner"))),
            TableCell::text(address.case_and_turn(strings)).with_link(link).classed("place"),
        ]);
    }
    let table = PanelTable::without_head(rows).styled("prose");
    Some(Panel::of_table(strings.get("remarks"), table).folded_beyond(MOST_REMARKS_OPEN))
}
