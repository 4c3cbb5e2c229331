//! The things that a user chooses, and what each front end calls them.

use std::fmt;

use super::wording::{FrontEnd, Wording, Words};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    Task,
    Data,
    Split,
    Key,
    Labels,
    Examples,
    KeyPoints,
    Answers,
    Limit,
    Sample,
    Turns,
    Model,
    Prompt,
    History,
    Repeats,
    Seed,
    Cot,
    Explain,
    Shots,
    Votes,
    ShuffleOptions,
    Judge,
    Rubric,
    JudgePrompt,
    JudgeSamples,
    ByProbability,
    Budget,
    FailUnder,
    FailOver,
    Raters,
    StudySize,
    Overlap,
    Messages,
    Criteria,
}

struct Names {
    flag: &'static str,
    /// `None` for a setting that the service does not offer. There it goes by its flag.
    field: Option<&'static str>,
    english_label: &'static str,
    chinese_label: &'static str,
}

impl Setting {
    /// The field of a request to the service that holds this setting.
    pub fn field(self) -> Option<&'static str> {
        self.names().field
    }

    fn names(self) -> Names {
        let everywhere = |flag, field, english_label, chinese_label| Names {
            flag,
            field: Some(field),
            english_label,
            chinese_label,
        };
        let flag_only = |flag| Names { flag, field: None, english_label: flag, chinese_label: flag };
        match self {
            Self::Task => everywhere("the task", "task", "Task", "任务"),
            Self::Data => everywhere("--data", "data", "Data", "数据"),
            Self::Split => flag_only("--split"),
            Self::Key => everywhere("--key", "key", "Key", "答案文件"),
            Self::Labels => everywhere("--labels", "labels", "Labels", "标签文件"),
            Self::Examples => everywhere("--examples", "examples", "Examples", "示例"),
            Self::KeyPoints => everywhere("--key-points", "key_points", "Key points", "要点"),
            Self::Answers => everywhere("--answers", "answers", "Existing answers", "已有的回答"),
            Self::Limit => everywhere("--limit", "limit", "Only the first cases", "只取前若干个病例"),
            Self::Sample => flag_only("--sample"),
            Self::Turns => flag_only("--turns"),
            Self::Model => everywhere("--model", "models", "Models to ask", "要提问的模型"),
            Self::Prompt => flag_only("--prompt"),
            Self::History => everywhere("--history", "history", "History", "对话历史"),
            Self::Repeats => everywhere("--repeats", "repeats", "Repeats", "重复次数"),
            Self::Seed => everywhere("--seed", "seed", "Seed", "随机种子"),
            Self::Cot => everywhere("--cot", "cot", "Reason first", "先推理"),
            Self::Explain => everywhere("--explain", "explain", "Explanations", "解析"),
            Self::Shots => flag_only("--shots"),
            Self::Votes => flag_only("--votes"),
            Self::ShuffleOptions => flag_only("--shuffle-options"),
            Self::Judge => everywhere("--judge", "judges", "Judges", "评审"),
            Self::Rubric => everywhere("--rubric", "rubric", "Rubric", "评分标准"),
            Self::JudgePrompt => flag_only("--judge-prompt"),
            Self::JudgeSamples => flag_only("--judge-samples"),
            Self::ByProbability => flag_only("--by-probability"),
            Self::Budget => everywhere("--budget", "budget", "Budget", "预算"),
            Self::FailUnder => flag_only("--fail-under"),
            Self::FailOver => flag_only("--fail-over"),
            Self::Raters => everywhere("--rater", "raters", "Raters", "评分者"),
            Self::StudySize => everywhere("--size", "size", "Answers", "回答数"),
            Self::Overlap => everywhere("--overlap", "overlap", "Overlap", "重叠比例"),
            Self::Messages => everywhere("`messages`", "messages", "Messages", "对话"),
            Self::Criteria => everywhere("`criteria`", "criteria", "Criteria", "评分条目"),
        }
    }
}

impl Words for Setting {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        let names = self.names();
        match (wording.front_end, names.field) {
            (FrontEnd::CommandLine, _) | (_, None) => out.write_str(names.flag),
            (FrontEnd::Api, Some(field)) => write!(out, "`{field}`"),
            (FrontEnd::Page, Some(_)) => {
                write!(out, "“{}”", wording.choose(names.english_label, names.chinese_label))
            }
        }
    }
}
