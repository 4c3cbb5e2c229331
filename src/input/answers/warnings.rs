//! What is doubtful about a file of answers that is taken all the same.

use crate::domain::notice::{Listed, kinds};
use crate::input::format::place::Place;

kinds! {
    pub enum AnswerFileWarning {
        SeveralAnswerColumns { file: String, column: String } => {
            en: "{file}: several columns could hold the answers; `{column}` is the one graded",
            zh: "{file}：有多列都可能是回答；实际评分的是 `{column}`",
        }
        UnknownIds { file: String, count: usize, rows: Listed<IdAtPlace> } => {
            en: "{file}: {count} rows have ids that are not in the data: {rows}",
            zh: "{file}：有 {count} 行的编号不在数据中：{rows}",
        }
        RepeatedRows { file: String, count: usize, rows: Listed<IdAtPlace> } => {
            en: "{file}: {count} rows repeat an earlier row: {rows}",
            zh: "{file}：有 {count} 行与前面的行重复：{rows}",
        }
        OtherQuestions { file: String, count: usize, first: Place } => {
            en: "{file} has no `id` column, so its rows are taken in order, but the text of {count} is not the data's \
                 (first at {first}); check that it is for this data",
            zh: "{file} 没有 `id` 列，因此按顺序对应，但有 {count} 行的文本与数据不同（第一处在{first}）；\
                 请确认它属于这份数据",
        }
        JoinedByText { file: String } => {
            en: "{file} has no `id` column and is not in the data's order, so it is joined by its text",
            zh: "{file} 没有 `id` 列，顺序也与数据不同，因此按文本对应",
        }
        /// This is a refusal where every id is off by one.
        IdsOffByOne { file: String, first: i64, last: i64, data_first: i64, data_last: i64 } => {
            en: "{file}: its ids run from {first} to {last} and the data's from {data_first} to {data_last}, so they \
                 look off by one and each answer would be marked against its neighbour's key; renumber them from \
                 {data_first}",
            zh: "{file}：它的编号从 {first} 到 {last}，而数据的编号从 {data_first} 到 {data_last}，看起来错开了一位，\
                 每个回答都会按相邻题目的答案评分；请从 {data_first} 起重新编号",
        }
        GradedColumnIsTheKey { file: String, column: String, others: Listed } => {
            en: "{file}: the graded column `{column}` equals the key on every row, so it may be the gold itself; if \
                 the predictions are in another column ({others}), rename that to `prediction`",
            zh: "{file}：被评分的列 `{column}` 每一行都与标准答案相同，它可能就是标准答案；\
                 如果预测结果在另一列（{others}），请把那一列改名为 `prediction`",
        }
        ExclusiveEnds { file: String } => {
            en: "{file}: `end_idx` looks exclusive, while the data's is that of the entity's last character; \
                 subtract 1",
            zh: "{file}：`end_idx` 似乎指向实体之后的字符，而数据中的指向实体的最后一个字符；请减 1",
        }
        InclusiveEnds { file: String } => {
            en: "{file}: `end_idx` looks inclusive, while the data's is one past the entity's last character; add 1",
            zh: "{file}：`end_idx` 似乎指向实体的最后一个字符，而数据中的指向实体之后的字符；请加 1",
        }
        PastTheLastOption { file: String, count: usize, places: Listed<Place> } => {
            en: "{file}: {count} rows point past the last option ({places}); options count from 0",
            zh: "{file}：有 {count} 行超出了最后一个选项（{places}）；选项从 0 开始计数",
        }
    }
}

kinds! {
    pub enum IdAtPlace {
        Row { id: String, place: Place } => {
            en: "{id} ({place})",
            zh: "{id}（{place}）",
        }
    }
}
