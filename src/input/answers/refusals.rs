//! Why a file of answers is not taken.

use super::warnings::IdAtPlace;
use crate::domain::notice::{CaseText, Listed, kinds};

kinds! {
    pub enum AnswerFileRefusal {
        NoTask => {
            en: "it has no `task`, which a file for a whole suite needs; add it",
            zh: "它没有 `task`，而整套任务的文件必须有；请添加",
        }
        AnswersInTwoColumns { earlier: String, column: String } => {
            en: "earlier rows have their answers in `{earlier}`, this one in `{column}`; use one name, with null for \
                 no answer",
            zh: "前面各行的回答在 `{earlier}` 中，这一行却在 `{column}` 中；请统一名称，没有回答时写 null",
        }
        NoQuestions { file: String } => {
            en: "{file} has no questions",
            zh: "{file} 中没有问题",
        }
        IdOfTwoTasks { first: String, second: String, id: String } => {
            en: "both {first} and {second} have the id {id}; add a `task` to each row",
            zh: "{first} 和 {second} 都有编号 {id}；请给每一行添加 `task`",
        }
        RowCountDiffers { file: String, rows: usize, cases: usize } => {
            en: "{file} has no `id` column, so its rows are taken in order, but it has {rows} for {cases} cases; add \
                 ids",
            zh: "{file} 没有 `id` 列，只能按顺序对应，但它有 {rows} 行，而病例有 {cases} 个；请添加编号",
        }
        TextOfNoSingleCase { text: CaseText } => {
            en: "the rows have no `id` and are not in the data's order, and `{text}` is not the text of exactly one \
                 case; add ids, or keep the data's order",
            zh: "各行没有 `id`，顺序也与数据不同，而 `{text}` 无法唯一对应到一个病例；请添加编号，或保持数据的顺序",
        }
        NoIdInTheData { file: String, ids: Listed<IdAtPlace>, first_id: String } => {
            en: "{file}: none of its ids is in the data: {ids}; the data's first id is {first_id}",
            zh: "{file}：它的编号都不在数据中：{ids}；数据的第一个编号是 {first_id}",
        }
        NoSuchTurn { id: String, turn: u32, last: u32 } => {
            en: "case {id} has no turn {turn}; its last is {last}",
            zh: "病例 {id} 没有第 {turn} 轮；它的最后一轮是第 {last} 轮",
        }
        TurnNeeded { id: String, turns: usize } => {
            en: "case {id} has {turns} turns; add a `turn` column, counted from 1, and fill it in",
            zh: "病例 {id} 有 {turns} 轮；请添加并填写 `turn` 列，从 1 开始计数",
        }
        TwoAnswers { model: String, id: String, turn: u32 } => {
            en: "{model} already has a different answer to case {id}, turn {turn}; keep one",
            zh: "{model} 对病例 {id} 的第 {turn} 轮已有另一个不同的回答；请只保留一个",
        }
    }
}
