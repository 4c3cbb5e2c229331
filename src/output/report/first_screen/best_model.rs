//! Which model is best, and whether its lead is beyond chance.

use super::conclusion::Conclusion;
use crate::analysis::conclusions::{BestAnswer, BestModel, ModelFigure, UnprovenLead};
use crate::analysis::score::FewCases;
use crate::output::report::figures::{self, FigureUnit};
use crate::output::report::phrases::{difference_with_interval, in_runs, named, value_with_interval};
use crate::output::strings::Strings;

const MOST_MODELS_NAMED: usize = 5;
const MOST_GAPS_TOLD: usize = 3;
const MOST_LEADS_TOLD: usize = 3;

pub fn conclusion(all: &[BestModel], strings: &Strings) -> Conclusion {
    let shown: Vec<&BestModel> = all.iter().filter(|best| !best.is_in_a_suite).collect();
    let mut conclusion = match shown[..] {
        [only] => BestInWords { best: only, strings }.conclusion(),
        _ => of_several(&shown, strings),
    };
    if all.iter().flat_map(|best| &best.scores).any(|figure| figure.estimate.is_clipped()) {
        conclusion.sentences.push(strings.owned("note_clipped"));
    }
    conclusion
}

/// Names the figure that rests on the fewest cases. A suite's is that of one of its leaderboards.
pub fn few_cases(all: &[BestModel], strings: &Strings) -> Option<String> {
    let boards: Vec<&BestModel> = all.iter().filter(|best| best.suite.is_none()).collect();
    let with_few_cases = boards.iter().filter_map(|board| Some((board, board.few_cases.as_ref()?)));
    let (board, FewCases { model, cases, .. }) = with_few_cases.min_by_key(|(_, few)| few.cases)?;
    let task = &title(board, &boards, strings);
    Some(match model {
        Some(model) => strings.fill("few_cases_of_model", &[("model", model), ("task", task), ("cases", cases)]),
        None => strings.fill("few_cases_of_task", &[("task", task), ("cases", cases)]),
    })
}

pub fn unit_of_the_metric(best: &BestModel) -> FigureUnit {
    if best.is_a_share { FigureUnit::Percent } else { FigureUnit::Plain }
}

/// Adds the scale where the figures do not show it.
pub fn metric_in_words(best: &BestModel, strings: &Strings) -> String {
    if let Some(suite) = &best.suite {
        return strings.fill("best_suite_metric", &[("tasks", &suite.tasks)]);
    }
    let name = strings.metric(&best.metric, best.rubric.as_ref());
    if best.is_a_share {
        return name;
    }
    strings.fill("on_scale", &[("name", &name), ("min", &best.scale.min), ("max", &best.scale.max)])
}

fn title(best: &BestModel, among: &[&BestModel], strings: &Strings) -> String {
    let has_a_namesake = among.iter().filter(|other| other.title == best.title).count() > 1;
    if has_a_namesake { in_runs(&best.title, &best.runs, strings) } else { best.title.clone() }
}

fn of_several(shown: &[&BestModel], strings: &Strings) -> Conclusion {
    let mut sentences = Vec::new();
    for &best in shown {
        let own = BestInWords { best, strings }.conclusion();
        let mut parts = vec![strings.fill("as_a_sentence", &[("text", &own.short)])];
        parts.extend(own.sentences);
        sentences.push(named(&title(best, shown, strings), &strings.sentences(parts), strings));
    }
    let share_tasks = shown.iter().filter_map(|best| best.suite.as_ref()).any(|suite| suite.shares_tasks);
    if share_tasks {
        sentences.push(strings.owned("suite_shares_tasks"));
    }
    let short = strings.owned(if share_tasks { "best_by_part" } else { "best_separate" });
    Conclusion { question: strings.owned("ask_best"), short, sentences, is_a_caution: true }
}

struct BestInWords<'a> {
    best: &'a BestModel,
    strings: &'a Strings,
}

struct Wording {
    short: String,
    sentences: Vec<String>,
}

impl BestInWords<'_> {
    fn conclusion(&self) -> Conclusion {
        let Self { best, strings } = *self;
        let has_scores = best.scores.iter().any(|figure| figure.scored > 0);
        let Wording { short, sentences } = match best.answer {
            _ if !has_scores => {
                Wording { short: strings.owned("best_unknown"), sentences: vec![strings.owned("best_no_scores")] }
            }
            BestAnswer::Single => self.single(),
            BestAnswer::Lead => self.lead(),
            BestAnswer::Tie => self.tie(),
            BestAnswer::Undecided => self.undecided(),
        };
        let is_a_caution = match best.answer {
            BestAnswer::Lead => false,
            BestAnswer::Single => !has_scores || best.has_gaps(),
            BestAnswer::Tie | BestAnswer::Undecided => true,
        };
        Conclusion { question: strings.owned("ask_best"), short, sentences, is_a_caution }
    }

    fn single(&self) -> Wording {
        let mut sentences: Vec<String> = self.best.contenders().filter_map(|figure| self.score(figure)).collect();
        sentences.extend(self.gaps());
        Wording { short: self.strings.fill("best_only", &[("model", &self.best.models[0])]), sentences }
    }

    fn lead(&self) -> Wording {
        let Self { best, strings } = *self;
        let mut sentences: Vec<String> = best.contenders().filter_map(|figure| self.score(figure)).collect();
        if let Some(runner_up) = &best.runner_up {
            let key = if best.is_a_share { "lead_in_percent" } else { "lead_in_points" };
            let difference = difference_with_interval(&runner_up.difference, self.unit(), strings);
            sentences.push(strings.fill(key, &[("model", &runner_up.model), ("figure", &difference)]));
        }
        let is_of_one_pair = best.runner_up.is_some() && best.scores.len() == 2 && !best.has_gaps();
        let key = if is_of_one_pair { "lead_real" } else { "lead_over_all" };
        sentences.push(strings.fill(key, &[("p", &figures::p_value(best.p_adjusted))]));
        if best.has_gaps() {
            sentences.push(strings.owned("lead_despite_gaps"));
        }
        if let Some(suite) = &best.suite
            && let Some(wins) = suite.tasks_led
        {
            sentences.push(strings.fill("suite_wins", &[("wins", &wins), ("tasks", &suite.tasks)]));
        }
        Wording { short: strings.fill("best_clear", &[("model", &best.models[0])]), sentences }
    }

    fn tie(&self) -> Wording {
        let Self { best, strings } = *self;
        if let Some(highest) = best.sole_highest() {
            let rivals = strings.list(best.models.iter().filter(|model| **model != highest.model), MOST_MODELS_NAMED);
            let mut sentences = Vec::from_iter(self.score(highest));
            sentences.push(strings.fill("lead_chance", &[("models", &rivals)]));
            return Wording { short: strings.fill("best_unclear", &[("model", &highest.model)]), sentences };
        }
        let mut sentences = vec![self.with_the_contenders("best_tied"), self.figures()];
        if best.contenders().any(|figure| figure.could_be.is_some()) {
            sentences.push(strings.owned("tie_despite_gaps"));
        }
        Wording { short: strings.owned("best_none"), sentences }
    }

    fn undecided(&self) -> Wording {
        let mut sentences = vec![self.with_the_contenders("best_open"), self.figures()];
        sentences.extend(self.best.unproven_leads.iter().take(MOST_LEADS_TOLD).map(|lead| self.unproven(lead)));
        sentences.extend(self.gaps());
        Wording { short: self.strings.owned("best_undecided"), sentences }
    }

    fn unproven(&self, lead: &UnprovenLead) -> String {
        let others = self.strings.list(&lead.over, MOST_MODELS_NAMED);
        self.strings.fill("best_stays_ahead", &[("model", &lead.model), ("models", &others)])
    }

    fn unit(&self) -> FigureUnit {
        unit_of_the_metric(self.best)
    }

    fn metric(&self) -> String {
        metric_in_words(self.best, self.strings)
    }

    fn with_the_contenders(&self, key: &str) -> String {
        self.strings.fill(key, &[("models", &self.strings.list(&self.best.models, MOST_MODELS_NAMED))])
    }

    fn score(&self, figure: &ModelFigure) -> Option<String> {
        let strings = self.strings;
        if figure.estimate.value.is_none() {
            return self.best.suite.as_ref().map(|_| strings.fill("best_lacks_a_task", &[("model", &figure.model)]));
        }
        let value = value_with_interval(&figure.estimate, self.unit(), strings);
        Some(strings.fill("best_score", &[("model", &figure.model), ("metric", &self.metric()), ("figure", &value)]))
    }

    fn figures(&self) -> String {
        let Self { best, strings } = *self;
        let each =
            best.contenders().map(|figure| format!("{} {}", figure.model, self.unit().value(figure.estimate.value)));
        let key = if best.has_gaps() { "best_figures_so_far" } else { "best_figures" };
        strings.fill(key, &[("metric", &self.metric()), ("figures", &strings.list(each, MOST_MODELS_NAMED))])
    }

    /// Tells what the contenders lack, those that lack the most first.
    fn gaps(&self) -> Vec<String> {
        let mut lacking: Vec<&ModelFigure> =
            self.best.contenders().filter(|figure| figure.could_be.is_some()).collect();
        lacking.sort_by_key(|figure| std::cmp::Reverse(figure.total - figure.scored + figure.not_given));
        let mut sentences: Vec<String> =
            lacking.iter().take(MOST_GAPS_TOLD).map(|figure| self.gaps_of(figure)).collect();
        if lacking.len() > MOST_GAPS_TOLD {
            sentences.push(self.strings.fill("best_more_gaps", &[("count", &(lacking.len() - MOST_GAPS_TOLD))]));
        }
        sentences
    }

    fn gaps_of(&self, figure: &ModelFigure) -> String {
        let strings = self.strings;
        let model = &figure.model;
        if figure.scored == 0 {
            return strings.fill("best_lacks_all", &[("model", model)]);
        }
        let mut sentences = Vec::new();
        if figure.scored < figure.total {
            let count = figures::count(figure.total - figure.scored);
            let total = figures::count(figure.total);
            sentences.push(strings.fill("best_lacks_some", &[("model", model), ("count", &count), ("total", &total)]));
        }
        if figure.not_given > 0 {
            let count = figures::count(figure.not_given);
            sentences.push(strings.fill("best_not_given", &[("model", model), ("count", &count)]));
        }
        if let Some(ends) = figure.could_be {
            let [least, most] = ends.map(|end| self.unit().value(Some(end)));
            sentences.push(strings.fill("best_could_be", &[("least", &least), ("most", &most)]));
        }
        strings.sentences(sentences)
    }
}
