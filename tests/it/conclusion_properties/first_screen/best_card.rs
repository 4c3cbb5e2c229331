//! "Which model is best?"

use serde_json::Value;

use super::truths::Truths;
use super::words::{Unit, Words, p_value};
use super::{Card, Part};
use crate::conclusion_properties::documents::{conclusion, texts};
use crate::conclusion_properties::expected::Expected;
use crate::conclusion_properties::expected::best_model::{Contest, Contestant};
use crate::conclusion_properties::expected::leaderboard::Leaderboard;
use crate::conclusion_properties::expected::paired_test::ALPHA;
use crate::conclusion_properties::scenario::Kind;

/// The card counts the contenders with gaps beyond this many, and does not describe them.
const MOST_GAPS_DESCRIBED: usize = 3;
const MOST_LEADS_TOLD: usize = 3;
const MOST_MODELS_NAMED: usize = 5;

/// `conclusion` has been checked already. It gives the order of the names, and the interval of the runner-up.
struct Wording<'a> {
    contest: &'a Contest<'a>,
    conclusion: &'a Value,
    words: &'a Words,
    unit: Unit,
}

pub fn card(expected: &Expected, report: &Value, words: &Words) -> Card {
    // A suite answers for its tasks.
    let is_shown = |contest: &&Contest| contest.is_suite() || !matches!(contest.kind, Kind::Suite { .. });
    let contests: Vec<&Contest> = expected.contests.iter().filter(is_shown).collect();
    let mut parts = Vec::new();
    for contest in &contests {
        let conclusion = conclusion(report, "best", contest.task, &contest.folders);
        let mut names = vec![words.task_in_runs(contest.task, &texts(&conclusion["runs"]))];
        if contests.iter().filter(|other| other.task == contest.task).count() == 1 {
            names.push(contest.task.to_owned());
        }
        parts.push(Part { names, card: Wording { contest, conclusion, words, unit: Unit::of(contest.kind) }.card() });
    }

    let shares_tasks = contests.iter().any(|contest| contest.shares_tasks());
    let mut card = if parts.len() == 1 {
        parts.remove(0).card
    } else {
        let mut body = Truths::default();
        for part in parts {
            part.add_to(&mut body, words);
        }
        Card { headline: words.get(if shares_tasks { "best_by_part" } else { "best_separate" }), body }
    };
    if shares_tasks {
        card.body.require(words.get("suite_shares_tasks"));
    }
    if let Some(fewest) = contests.iter().filter_map(|contest| contest.fewest_cases()).min() {
        card.body.require_one_of(few_cases(expected.boards, fewest, report, words));
    }
    card
}

/// A count may be given for a name only if it holds wherever the report has that name.
fn few_cases(boards: &[Leaderboard], fewest: usize, report: &Value, words: &Words) -> Vec<String> {
    let mut sentences = Vec::new();
    for board in boards {
        let runs = texts(&conclusion(report, "best", board.task, &board.folders())["runs"]);
        let all_of_task: Vec<&Leaderboard> = boards.iter().filter(|other| other.task == board.task).collect();
        for (task, meant) in
            [(board.task.to_owned(), all_of_task), (words.task_in_runs(board.task, &runs), vec![board])]
        {
            let entries = || meant.iter().flat_map(|board| &board.entries);
            if entries().all(|entry| entry.scored_cases() == fewest) {
                sentences.push(words.fill("few_cases_of_task", &[("task", &task), ("cases", &fewest)]));
            }
            for entry in entries().filter(|entry| entry.scored_cases() == fewest) {
                let model = &entry.name;
                sentences
                    .push(words.fill("few_cases_of_model", &[("model", model), ("task", &task), ("cases", &fewest)]));
            }
        }
    }
    sentences
}

impl Wording<'_> {
    fn card(&self) -> Card {
        let mut body = Truths::default();
        let contenders: Vec<&Contestant> = texts(&self.conclusion["models"])
            .into_iter()
            .map(|name| self.contest.models.iter().find(|model| model.name == name).unwrap())
            .collect();
        let headline = if self.contest.models.iter().all(|model| model.scored() == 0) {
            body.require(self.words.get("best_no_scores"));
            self.words.get("best_unknown")
        } else {
            match self.contest.best().answer {
                "single" => self.single(contenders[0], &mut body),
                "lead" => self.lead(contenders[0], &mut body),
                "tie" => self.tie(&contenders, &mut body),
                _ => self.undecided(&contenders, &mut body),
            }
        };
        Card { headline, body }
    }

    fn single(&self, model: &Contestant, body: &mut Truths) -> String {
        body.require(self.score(model));
        if model.has_gaps() {
            body.require(self.gaps(model));
        }
        self.words.fill("best_only", &[("model", &model.name)])
    }

    fn lead(&self, leader: &Contestant, body: &mut Truths) -> String {
        let (contest, words) = (self.contest, self.words);
        body.require(self.score(leader));
        let p = p_value(contest.p_of_lead(leader));
        let mut beyond_chance = vec![words.fill("lead_over_all", &[("p", &p)])];
        if contest.models.len() == 2 {
            beyond_chance.push(words.fill("lead_real", &[("p", &p)]));
        }
        body.require_one_of(beyond_chance);
        if contest.has_gaps() {
            body.require(words.get("lead_despite_gaps"));
        }
        if contest.is_suite() {
            let (wins, tasks) = (contest.tasks_led_by(leader), contest.boards.len());
            body.require(words.fill("suite_wins", &[("wins", &wins), ("tasks", &tasks)]));
        } else {
            let stated = &self.conclusion["runner_up"];
            let runner_up = contest.others(leader).find(|other| stated["model"] == other.name).unwrap();
            let difference = self.unit.signed(leader.paired_difference(runner_up).unwrap());
            let figure = words.with_interval(difference, &stated["difference"], self.unit);
            let key = if self.unit == Unit::Points { "lead_in_points" } else { "lead_in_percent" };
            body.require(words.fill(key, &[("model", &runner_up.name), ("figure", &figure)]));
        }
        words.fill("best_clear", &[("model", &leader.name)])
    }

    fn tie(&self, contenders: &[&Contestant], body: &mut Truths) -> String {
        let (contest, words) = (self.contest, self.words);
        let is_told_apart = |model: &Contestant, other: &Contestant| {
            !contest.is_suite() && contest.paired_p(model, other).is_some_and(|p| p < ALPHA)
        };
        let has_gaps = contenders.iter().any(|model| model.has_gaps());
        if let Some(highest) = contest.highest()
            && !contest.has_gaps()
        {
            let others: Vec<&Contestant> =
                contenders.iter().copied().filter(|other| other.name != highest.name).collect();
            assert!(!others.iter().any(|other| is_told_apart(highest, other)), "{}", self.conclusion);
            body.require(self.score(highest));
            body.require(words.fill("lead_chance", &[("models", &self.names(&others))]));
            return words.fill("best_unclear", &[("model", &highest.name)]);
        }
        for model in contenders {
            let others = || contenders.iter().filter(|other| other.name != model.name);
            assert!(!others().any(|other| is_told_apart(model, other)), "{}", self.conclusion);
        }
        body.require(words.fill("best_tied", &[("models", &self.names(contenders))]));
        body.require(self.figures(contenders));
        if has_gaps {
            body.require(words.get("tie_despite_gaps"));
        }
        words.get("best_none")
    }

    fn undecided(&self, contenders: &[&Contestant], body: &mut Truths) -> String {
        body.require(self.words.fill("best_open", &[("models", &self.names(contenders))]));
        body.require(self.figures(contenders));
        for model in
            contenders.iter().filter(|model| !self.unproven_leads(model, contenders).is_empty()).take(MOST_LEADS_TOLD)
        {
            let others = self.names(&self.unproven_leads(model, contenders));
            body.require(self.words.fill("best_stays_ahead", &[("model", &model.name), ("models", &others)]));
        }
        let with_gaps: Vec<&&Contestant> = contenders.iter().filter(|model| model.has_gaps()).collect();
        if with_gaps.len() > MOST_GAPS_DESCRIBED {
            body.require(self.words.fill("best_more_gaps", &[("count", &(with_gaps.len() - MOST_GAPS_DESCRIBED))]));
            body.require_one_of(with_gaps.iter().map(|model| self.gaps(model)).collect());
        } else {
            for model in with_gaps {
                body.require(self.gaps(model));
            }
        }
        self.words.get("best_undecided")
    }

    /// The contenders that stay behind a model whatever the gaps hold, although it does not beat them.
    fn unproven_leads<'a>(&self, model: &Contestant, contenders: &[&'a Contestant<'a>]) -> Vec<&'a Contestant<'a>> {
        let is_unproven = |other: &&Contestant| model.stays_ahead_of(other) && !self.contest.beats(model, other);
        contenders.iter().copied().filter(is_unproven).collect()
    }

    fn names(&self, models: &[&Contestant]) -> String {
        self.shortened(models.iter().map(|model| model.name.to_owned()).collect())
    }

    fn shortened(&self, entries: Vec<String>) -> String {
        let names = self.words.list(entries.iter().take(MOST_MODELS_NAMED));
        match entries.len().saturating_sub(MOST_MODELS_NAMED) {
            0 => names,
            count => self.words.fill("and_more", &[("names", &names), ("count", &count)]),
        }
    }

    fn metric(&self) -> String {
        if self.contest.is_suite() {
            return self.words.fill("best_suite_metric", &[("tasks", &self.contest.boards.len())]);
        }
        let name = self.words.get(&format!("metric_{}", self.contest.kind.main_metric()));
        match self.unit {
            Unit::Points => self.words.fill("on_scale", &[("name", &name), ("min", &1), ("max", &5)]),
            Unit::Percent => name,
        }
    }

    fn score(&self, model: &Contestant) -> String {
        if model.figure().is_none() {
            return self.words.fill("best_lacks_a_task", &[("model", &model.name)]);
        }
        let figure = self.words.with_interval(self.unit.figure(model.figure()), model.in_summary, self.unit);
        self.words.fill("best_score", &[("metric", &self.metric()), ("model", &model.name), ("figure", &figure)])
    }

    fn figures(&self, models: &[&Contestant]) -> String {
        let figures = models.iter().map(|model| format!("{} {}", model.name, self.unit.figure(model.figure())));
        let key = if self.contest.has_gaps() { "best_figures_so_far" } else { "best_figures" };
        self.words.fill(key, &[("metric", &self.metric()), ("figures", &self.shortened(figures.collect()))])
    }

    /// These sentences must stand together, because "its figure" names no model.
    fn gaps(&self, model: &Contestant) -> String {
        let (words, name) = (self.words, &model.name);
        if model.scored() == 0 {
            return words.fill("best_lacks_all", &[("model", name)]);
        }
        let mut sentences = Vec::new();
        let (total, unscored) = (model.total(), model.total() - model.scored());
        if unscored > 0 {
            sentences.push(words.fill("best_lacks_some", &[("model", name), ("count", &unscored), ("total", &total)]));
        }
        if model.not_given() > 0 {
            sentences.push(words.fill("best_not_given", &[("model", name), ("count", &model.not_given())]));
        }
        let [least, most] = model.could_be().unwrap().map(|end| self.unit.figure(Some(end)));
        sentences.push(words.fill("best_could_be", &[("least", &least), ("most", &most)]));
        sentences.join(&words.get("sentence_joiner"))
    }
}
