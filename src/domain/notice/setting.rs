//! The things that a user chooses, and what each front end calls them.

use std::fmt;

use super::wording::{FrontEnd, Language, Wording, Words};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    RunName,
    Task,
    Data,
    Split,
    Key,
    Labels,
    Examples,
    KeyPoints,
    Answers,
    Column,
    Limit,
    Sample,
    Turns,
    Model,
    Revision,
    Slice,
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
    Safety,
    JudgeProfile,
    JudgePrompt,
    Jury,
    JudgeSamples,
    ByProbability,
    Extractor,
    Patient,
    Examiner,
    MaxTurns,
    MaskIdentifiers,
    Identifiers,
    IdentifierColumn,
    ReplaceIds,
    SendIdentifiers,
    Budget,
    Batch,
    FailUnder,
    FailOver,
    MustPass,
    MaxUnscored,
    Baseline,
    Raters,
    StudySize,
    Overlap,
    Select,
    RaterCount,
    Minutes,
    ReadingSpeed,
    SourceRun,
    Overwrite,
    BlindNames,
    Validation,
    Messages,
    Criteria,
}

struct SettingNames {
    flag: &'static str,
    /// This is `None` for a setting that the service does not offer. There it goes by its flag.
    field: Option<&'static str>,
    /// This is `None` for a setting that no form offers. On a page it goes by its field.
    label: Option<FormLabel>,
}

/// The form that starts a run takes its labels from here. A test of the pages keeps the study form's equal to them.
struct FormLabel {
    english: &'static str,
    chinese: &'static str,
}

impl Setting {
    /// The settings of the other form are listed in `server/run_form.rs`.
    pub const ON_THE_STUDY_FORM: &[Self] = &[
        Self::Raters,
        Self::StudySize,
        Self::Overlap,
        Self::Select,
        Self::Minutes,
        Self::ReadingSpeed,
        Self::BlindNames,
    ];

    /// The field of a request to the service that holds this setting.
    pub fn field(self) -> Option<&'static str> {
        self.names().field
    }

    /// What a form calls this setting.
    pub fn label(self, language: Language) -> Option<&'static str> {
        let FormLabel { english, chinese } = self.names().label?;
        Some(Wording::new(language, FrontEnd::Page).choose(english, chinese))
    }

    fn names(self) -> SettingNames {
        let flag_only = |flag| SettingNames { flag, field: None, label: None };
        let in_the_api = |flag, field| SettingNames { flag, field: Some(field), label: None };
        let on_a_form = |flag, field, english, chinese| SettingNames {
            flag,
            field: Some(field),
            label: Some(FormLabel { english, chinese }),
        };
        match self {
            Self::RunName => on_a_form("--out", "name", "Name", "名称"),
            Self::Task => on_a_form("the task", "task", "Task", "任务"),
            Self::Data => on_a_form("--data", "data", "Cases", "病例"),
            Self::Split => flag_only("--split"),
            Self::Key => on_a_form("--key", "key", "Key", "标准答案"),
            Self::Labels => on_a_form("--labels", "labels", "List of labels", "标签列表"),
            Self::Examples => on_a_form("--examples", "examples", "Worked examples", "示例题"),
            Self::KeyPoints => on_a_form("--key-points", "key_points", "Corrected key points", "修订后的要点"),
            Self::Answers => on_a_form("--answers", "answers", "Existing answers", "已有的回答"),
            Self::Column => on_a_form("--column", "columns", "Columns", "列名对应"),
            Self::Limit => on_a_form("--limit", "limit", "Only the first … cases", "只取前若干个病例"),
            Self::Sample => flag_only("--sample"),
            Self::Turns => on_a_form("--turns", "turns", "Answers to grade in a dialogue", "对话中要评分的回答"),
            Self::Model => on_a_form("--model", "models", "Models to ask", "要提问的模型"),
            Self::Revision => on_a_form("--revision", "revision", "Model revisions", "模型版本"),
            Self::Slice => on_a_form("--slice", "slice", "Break results down by", "分组统计的列"),
            Self::Prompt => flag_only("--prompt"),
            Self::History => on_a_form("--history", "history", "Answers in earlier turns", "前几轮使用的回答"),
            Self::Repeats => on_a_form("--repeats", "repeats", "Repeats", "重复次数"),
            Self::Seed => on_a_form("--seed", "seed", "Seed", "随机种子"),
            Self::Cot => on_a_form("--cot", "cot", "Reason step by step", "先逐步推理再作答"),
            Self::Explain => on_a_form("--explain", "explain", "Ask for explanations", "要求给出解析"),
            Self::Shots => flag_only("--shots"),
            Self::Votes => flag_only("--votes"),
            Self::ShuffleOptions => flag_only("--shuffle-options"),
            Self::Judge => on_a_form("--judge", "judges", "Judges", "评审"),
            Self::Rubric => on_a_form("--rubric", "rubric", "Rubric", "评分标准"),
            Self::Safety => on_a_form("--safety", "safety", "Check for harm", "检查是否有害"),
            Self::JudgeProfile => on_a_form("--judge-profile", "judge_profile", "Judge profile", "评审方案"),
            Self::Jury => flag_only("--jury"),
            Self::JudgePrompt => flag_only("--judge-prompt"),
            Self::JudgeSamples => flag_only("--judge-samples"),
            Self::ByProbability => flag_only("--by-probability"),
            Self::Extractor => on_a_form("--extractor", "extractor", "Extractor", "答案提取模型"),
            Self::Patient => on_a_form("--patient", "patient", "Simulated patient", "模拟患者"),
            Self::Examiner => on_a_form("--examiner", "examiner", "Examiner", "检查员"),
            Self::MaxTurns => on_a_form("--max-turns", "max_turns", "Most turns of the doctor", "医生最多发言次数"),
            Self::MaskIdentifiers => {
                on_a_form("--mask-identifiers", "mask_identifiers", "Mask identifiers", "遮蔽身份信息")
            }
            Self::Identifiers => on_a_form("--identifiers", "identifiers", "Known identifiers", "已知的姓名和号码"),
            Self::IdentifierColumn => {
                on_a_form("--identifier-column", "identifier_column", "Columns of identifiers", "含身份信息的列")
            }
            Self::ReplaceIds => on_a_form("--replace-ids", "replace_ids", "Replace case ids", "替换病例编号"),
            Self::SendIdentifiers => {
                on_a_form("--send-identifiers", "send_identifiers", "Let identifiers leave", "允许外发身份信息")
            }
            Self::Budget => on_a_form("--budget", "budget", "Budget", "预算"),
            Self::Batch => on_a_form("--batch", "batch", "Send in batches", "批量调用"),
            Self::FailUnder => on_a_form("--fail-under", "fail_under", "Fail under", "指标下限"),
            Self::FailOver => on_a_form("--fail-over", "fail_over", "Fail over", "指标上限"),
            Self::MustPass => on_a_form("--must-pass", "must_pass", "Required of must-pass cases", "必过病例的要求"),
            Self::MaxUnscored => on_a_form("--max-unscored", "max_unscored", "Most unscored", "未评分比例上限"),
            Self::Baseline => in_the_api("--baseline", "baseline"),
            Self::Raters => on_a_form("--rater", "raters", "Raters", "评分者"),
            Self::StudySize => on_a_form("--size", "size", "Number of answers", "回答数"),
            Self::Overlap => on_a_form("--overlap", "overlap", "Share that every rater gets", "每位评分者都评的比例"),
            Self::Select => on_a_form("--select", "select", "Which answers", "抽取哪些回答"),
            Self::RaterCount => on_a_form("--raters", "raters", "Number of raters", "评分者人数"),
            Self::Minutes => on_a_form("--minutes", "minutes", "Minutes for each", "每人可用的分钟数"),
            Self::ReadingSpeed => on_a_form("--reading-speed", "reading_speed", "Reading speed", "阅读速度"),
            Self::SourceRun => on_a_form("--run", "run", "Run to draw from", "抽样所用的评测"),
            Self::Overwrite => on_a_form("--overwrite", "overwrite", "The workbook is right", "以表格为准"),
            Self::BlindNames => on_a_form("--blind-name", "blind_names", "Further names to hide", "另需隐去的名称"),
            Self::Validation => in_the_api("--validation", "validation"),
            Self::Messages => in_the_api("`messages`", "messages"),
            Self::Criteria => in_the_api("`criteria`", "criteria"),
        }
    }
}

impl Words for Setting {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        let SettingNames { flag, field, label } = self.names();
        match (wording.front_end, field, label) {
            (FrontEnd::CommandLine, _, _) | (_, None, _) => out.write_str(flag),
            (FrontEnd::Page, _, Some(label)) => write!(out, "“{}”", wording.choose(label.english, label.chinese)),
            (_, Some(field), _) => write!(out, "`{field}`"),
        }
    }

    fn is_shareable(&self, _: &str) -> bool {
        true
    }
}
