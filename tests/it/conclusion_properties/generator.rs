//! Draws a scenario from a seed. The runs are small, and lean towards the borders between the answers.

use super::dice::Dice;
use super::scenario::{Fate, Kind, Model, Ratings, Reply, Run, Scenario, Setup, Stance};

const FOLDERS: [&str; 3] = ["june", "july", "august"];
const MODELS: [&str; 7] = ["kite", "wren", "ibis", "lark", "tern", "dove", "rook"];
/// With fewer, even a judge that always agrees with the rater is seldom trusted.
const CASES_FOR_A_VERDICT: usize = 17;

/// How a model's scores stand to the usual score of each question.
#[derive(Clone, Copy)]
enum Skill {
    /// Two such models tie on every item.
    Usual,
    /// The usual scores on other questions, and in a suite on other tasks, so that only the means tie.
    Mirrored,
    /// Better on the first few cases, where one more or less decides the test.
    Ahead {
        cases: usize,
    },
    Strong,
    Weak,
    Erratic,
}

#[derive(Clone, Copy)]
enum Gaps {
    None,
    OneCase,
    Scattered,
    /// The model gains by failing where it would have scored low.
    HardQuestions,
    EvenCases,
    OddCases,
    LastTask,
    Everything,
}

pub fn draw(seed: usize) -> Scenario {
    let dice = &mut Dice::new(seed);
    let language = dice.pick(&["en", "zh"]);
    let first_setup = draw_setup(dice);
    let mut runs = Vec::new();
    let mut next_model = dice.within(0..=MODELS.len() - 1);
    let run_count = dice.pick(&[1, 1, 1, 2, 2, 3]);
    for folder in &FOLDERS[..run_count] {
        let setup = if runs.is_empty() { first_setup } else { vary(dice, first_setup) };
        let model_count = if run_count == 1 { dice.pick(&[1, 2, 2, 2, 3, 3, 4]) } else { dice.pick(&[1, 1, 2]) };
        let names: Vec<&str> = MODELS.into_iter().cycle().skip(next_model).take(model_count).collect();
        let is_last_model_run_again = dice.one_in(4);
        next_model += model_count - usize::from(is_last_model_run_again);
        runs.push(draw_run(dice, seed, folder, setup, &names));
    }
    Scenario { language, runs }
}

fn draw_setup(dice: &mut Dice) -> Setup {
    let kind = match dice.within(1..=20) {
        1..=7 => Kind::Scores,
        8 => Kind::Usability,
        9..=10 => Kind::KeyPoints,
        11..=15 => Kind::Exam,
        _ => Kind::Suite { tasks: dice.within(2..=3) },
    };
    let mut cases = dice.pick(&[1, 3, 6, 7, 8, 9, 10, 12, 12, 15, 16, 16]);
    if kind == Kind::Exam && dice.one_in(2) {
        cases = dice.within(29..=32);
    }
    if kind == Kind::Scores && dice.one_in(2) {
        cases = dice.within(CASES_FOR_A_VERDICT..=CASES_FOR_A_VERDICT + 2);
    }
    let turns = if kind.is_judged() && dice.one_in(4) { 2 } else { 1 };
    let can_repeat = turns == 1 && matches!(kind, Kind::Scores | Kind::Exam);
    let repeats = if can_repeat && dice.one_in(6) { 2 } else { 1 };
    Setup { kind, edition: 0, judge: "judge", cases, turns, repeats }
}

/// A further run of a report mostly shares the first one's leaderboards.
fn vary(dice: &mut Dice, first: Setup) -> Setup {
    match (dice.within(1..=10), first.kind) {
        (1, _) => Setup { edition: 1, ..first },
        (2, _) => Setup { edition: 2 + dice.within(0..=1000), ..draw_setup(dice) },
        (3 | 4, _) => Setup { cases: first.cases + dice.within(1..=4), repeats: 1, ..first },
        (5, Kind::Suite { tasks }) => Setup { kind: Kind::Suite { tasks: 5 - tasks }, ..first },
        (5, kind) if kind.is_judged() => Setup { judge: "judge2", ..first },
        _ => first,
    }
}

fn draw_run(dice: &mut Dice, seed: usize, folder: &'static str, setup: Setup, names: &[&'static str]) -> Run {
    let usual_scores = usual_scores(seed, setup);
    let has_gaps = dice.one_in(2);
    let has_a_favourite = dice.one_in(4);
    let mut models = Vec::new();
    for (place, name) in names.iter().enumerate() {
        let skill = match (has_a_favourite, place) {
            (true, 0) => dice.pick(&[Skill::Strong, Skill::Usual]),
            (true, _) => Skill::Weak,
            (false, _) => draw_skill(dice),
        };
        let gaps = if has_gaps { draw_gaps(dice) } else { Gaps::None };
        models.push(Model { name, replies: draw_replies(dice, setup, &usual_scores, skill, gaps) });
    }
    let has_dimensions = !setup.kind.dimensions().is_empty();
    if has_dimensions && dice.one_in(7) {
        flatten(dice, &mut models);
    }
    let mut ratings = None;
    let is_rated = setup.cases >= CASES_FOR_A_VERDICT || dice.one_in(4);
    if has_dimensions && setup.repeats == 1 && is_rated {
        ratings = Some(draw_ratings(dice, setup));
        if dice.one_in(5) {
            hold_back_verdicts(&mut models, setup.cases - 1);
        }
    }
    Run { folder, setup, models, ratings }
}

/// Every run of a scenario gets the same, so that models of different runs can tie.
fn usual_scores(seed: usize, setup: Setup) -> Vec<usize> {
    let mut dice = Dice::new(usize::MAX - seed);
    (0..setup.kind.tasks().len() * setup.cases * setup.turns).map(|_| dice.within(1..=5)).collect()
}

fn draw_gaps(dice: &mut Dice) -> Gaps {
    use Gaps::{EvenCases, Everything, HardQuestions, LastTask, None, OddCases, OneCase, Scattered};
    let mild = dice.pick(&[None, None, OneCase, OneCase, Scattered]);
    let severe = dice.pick(&[HardQuestions, HardQuestions, EvenCases, OddCases, LastTask, Everything]);
    dice.pick(&[mild, mild, severe])
}

fn draw_skill(dice: &mut Dice) -> Skill {
    use Skill::{Ahead, Erratic, Mirrored, Strong, Usual, Weak};
    let ahead = Ahead { cases: dice.within(1..=9) };
    dice.pick(&[Usual, Usual, Usual, Usual, Mirrored, Mirrored, ahead, ahead, ahead, Strong, Strong, Weak, Erratic])
}

fn draw_replies(dice: &mut Dice, setup: Setup, usual_scores: &[usize], skill: Skill, gaps: Gaps) -> Vec<Reply> {
    use Skill::{Ahead, Erratic, Mirrored, Strong, Usual, Weak};
    let tasks = setup.kind.tasks();
    let mut replies = Vec::new();
    for (question, &usual) in usual_scores.iter().enumerate() {
        let task = tasks[question / (setup.cases * setup.turns)];
        let case = question / setup.turns % setup.cases;
        for repeat in 0..setup.repeats {
            let score = match skill {
                Mirrored => usual_scores[usual_scores.len() - 1 - question],
                Ahead { cases } if case < cases => (usual + 1).min(5),
                Usual | Ahead { .. } => usual,
                Strong => (usual + 2).min(5),
                Weak => usual.saturating_sub(2).max(1),
                Erratic => dice.within(1..=5),
            };
            let is_a_gap = match gaps {
                Gaps::None => false,
                Gaps::OneCase => case == 0 && repeat == 0,
                Gaps::Scattered => dice.one_in(6),
                Gaps::HardQuestions => usual <= 2,
                Gaps::EvenCases => case.is_multiple_of(2),
                Gaps::OddCases => !case.is_multiple_of(2),
                Gaps::LastTask => Some(&task) == tasks.last(),
                Gaps::Everything => true,
            };
            let fate = if is_a_gap { draw_failure(dice, setup) } else { draw_oddity(dice, setup, score) };
            let scores = [score, (score + usual % 2).min(5)];
            replies.push(Reply { task, case, turn: 1 + question % setup.turns, scores, fate });
        }
    }
    // A model is known by its rows, so even a dead one needs a row.
    if replies.iter().all(|reply| reply.fate == Fate::Missing) {
        replies[0].fate = Fate::Blank;
    }
    replies
}

fn draw_failure(dice: &mut Dice, setup: Setup) -> Fate {
    if setup.kind.is_judged() {
        dice.pick(&[Fate::Missing, Fate::Missing, Fate::Missing, Fate::Blank, Fate::Blank, Fate::NoVerdict])
    } else {
        Fate::Missing
    }
}

/// These replies are scored, and counted apart on the first screen.
fn draw_oddity(dice: &mut Dice, setup: Setup, score: usize) -> Fate {
    match setup.kind {
        Kind::Exam | Kind::Suite { .. } if score < 3 && dice.one_in(8) => Fate::Unreadable,
        Kind::KeyPoints if dice.one_in(30) => dice.pick(&[Fate::Harmful, Fate::FalselyFlagged]),
        Kind::Scores if setup.repeats > 1 && dice.one_in(12) => Fate::CutOff,
        _ => Fate::Graded,
    }
}

/// The judge gives one score to all answers but a few, so that it is flat or just not.
fn flatten(dice: &mut Dice, models: &mut [Model]) {
    let score = dice.pick(&[4, 5]);
    let exceptions = dice.pick(&[0, 0, 1, 2]);
    for (place, reply) in models.iter_mut().flat_map(|model| &mut model.replies).enumerate() {
        reply.scores = if place < exceptions { [score, 3] } else { [score; 2] };
    }
}

fn draw_ratings(dice: &mut Dice, setup: Setup) -> Ratings {
    use Stance::{Agrees, Opposes, Stricter, Unrated, Wavers};
    let mut stances = dice.pick(&[
        [Agrees, Agrees],
        [Agrees, Agrees],
        [Agrees, Agrees],
        [Agrees, Agrees],
        [Opposes, Opposes],
        [Opposes, Opposes],
        [Stricter, Stricter],
        [Wavers, Wavers],
        [Agrees, Opposes],
        [Agrees, Stricter],
        [Agrees, Unrated],
    ]);
    if dice.one_in(2) {
        stances.reverse();
    }
    let cases = if dice.one_in(8) { setup.cases.min(4) } else { setup.cases };
    Ratings { cases, stances }
}

fn hold_back_verdicts(models: &mut [Model], case: usize) {
    for reply in models.iter_mut().flat_map(|model| &mut model.replies) {
        if reply.case == case && reply.fate == Fate::Graded {
            reply.fate = Fate::LateVerdict;
        }
    }
}
