//! What one report is made of: its runs, what each model replies in them, and how people rated that.

pub const SUITE: &str = "ward";
pub const SUITE_TASKS: [&str; 3] = ["ward/triage", "ward/dosing", "ward/imaging"];

pub struct Scenario {
    pub language: &'static str,
    pub runs: Vec<Run>,
}

pub struct Run {
    pub folder: &'static str,
    pub setup: Setup,
    pub models: Vec<Model>,
    pub ratings: Option<Ratings>,
}

#[derive(Clone, Copy)]
pub struct Setup {
    pub kind: Kind,
    /// Data of another edition has other questions under the same ids.
    pub edition: usize,
    pub judge: &'static str,
    pub cases: usize,
    pub turns: usize,
    /// With more than one, the models are asked. Otherwise their answers are supplied.
    pub repeats: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A rubric of two dimensions, ranked by their mean.
    Scores,
    /// The same with a dimension about safety, ranked by the share of usable answers.
    Usability,
    KeyPoints,
    Exam,
    Suite {
        tasks: usize,
    },
}

pub struct Model {
    pub name: &'static str,
    pub replies: Vec<Reply>,
}

pub struct Reply {
    pub task: &'static str,
    pub case: usize,
    pub turn: usize,
    /// One score from 1 to 5 for each dimension. Against a key, the reply is right if the first is 3 or more.
    pub scores: [usize; 2],
    pub fate: Fate,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Graded,
    Missing,
    Blank,
    NoVerdict,
    /// The judge gives a verdict only when the run is resumed.
    LateVerdict,
    CutOff,
    Unreadable,
    Harmful,
    /// The judge flags words that are not in the answer.
    FalselyFlagged,
}

pub struct Ratings {
    pub cases: usize,
    pub stances: [Stance; 2],
}

/// How the rater's scores in one dimension stand to the judge's.
#[derive(Clone, Copy, PartialEq)]
pub enum Stance {
    Agrees,
    Stricter,
    Opposes,
    /// The rater agrees on some cases, and opposes on the others.
    Wavers,
    Unrated,
}

impl Kind {
    pub fn is_judged(self) -> bool {
        matches!(self, Self::Scores | Self::Usability | Self::KeyPoints)
    }

    pub fn tasks(self) -> &'static [&'static str] {
        match self {
            Self::Scores | Self::Usability | Self::KeyPoints => &["cmb-clin"],
            Self::Exam => &["exam"],
            Self::Suite { tasks } => &SUITE_TASKS[..tasks],
        }
    }

    pub fn dimensions(self) -> &'static [&'static str] {
        match self {
            Self::Scores => &["accuracy", "completeness"],
            Self::Usability => &["accuracy", "safety"],
            _ => &[],
        }
    }

    pub fn main_metric(self) -> &'static str {
        match self {
            Self::Scores => "overall",
            Self::Usability => "usability_rate",
            Self::KeyPoints => "coverage",
            Self::Exam | Self::Suite { .. } => "accuracy",
        }
    }
}

impl Run {
    pub fn is_resumed(&self) -> bool {
        self.models.iter().flat_map(|model| &model.replies).any(|reply| reply.fate == Fate::LateVerdict)
    }
}

impl Stance {
    pub fn rating(self, case: usize, judged: usize) -> Option<usize> {
        match self {
            Self::Agrees => Some(judged),
            Self::Stricter => Some(judged.saturating_sub(1).max(1)),
            Self::Wavers if !case.is_multiple_of(6) => Some(judged),
            Self::Opposes | Self::Wavers => Some(6 - judged),
            Self::Unrated => None,
        }
    }
}
