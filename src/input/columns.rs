//! The columns that several kinds of file share.

use super::format::column::Column;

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
]);
pub const TURN: Column = Column(&["turn", "轮次", "轮", "回合"]);
pub const MODEL: Column = Column(&["model", "model_name", "candidate", "模型", "模型名称"]);
pub const TASK: Column = Column(&["task_dataset", "task", "任务"]);
/// The whole prompt, in PromptCBLUE's rows.
pub const INPUT: Column = Column(&["input"]);
