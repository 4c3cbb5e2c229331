//! The columns that several kinds of file share.

use super::format::column::Column;
use super::format::json::ROW_NAME;

pub const ID: Column = Column(&[
    "id",
    "case",
    "case_id",
    "idx",
    "sample_id",
    "prompt_id",
    "question_id",
    "index",
    "病例",
    "病例编号",
    "病例号",
    "病例id",
    "编号",
    "题号",
    ROW_NAME,
]);
pub const TURN: Column = Column(&["turn", "轮次", "轮", "回合"]);
pub const MODEL: Column = Column(&["model", "model_name", "candidate", "模型", "模型名称"]);
pub const TASK: Column = Column(&["task_dataset", "task", "任务"]);
/// The whole prompt, in PromptCBLUE's rows.
pub const INPUT: Column = Column(&["input"]);

/// The later a name, the likelier it is the reference when it stands beside another.
pub const ANSWER: Column = Column(&[
    "model_answer",
    "模型回答",
    "模型答案",
    "prediction",
    "pred",
    "predict",
    "predicted",
    "prediction_text",
    "y_pred",
    "预测",
    "预测结果",
    "预测标签",
    "model_output",
    "model_response",
    "模型输出",
    "generated_text",
    "response",
    "reply",
    "output",
    "回答",
    "回复",
    "target",
    "answer",
    "答案",
]);

/// Whether a column's name says that a model wrote it. A data set's own answers can be a `response` or an `output`.
pub fn says_it_predicts(key: &str) -> bool {
    let mut own_names = ANSWER.names().iter().take_while(|&&name| name != "response");
    own_names.any(|name| *name == key) || key.starts_with("pred") || key.ends_with("_pred")
}
