//! Why a file of answers is not taken.

use super::warnings::IdAtPlace;
use crate::domain::notice::{CaseText, Listed, Refusal, kinds};
use crate::input::format::column_choice::ColumnChoice;
use crate::input::format::place::Place;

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
        AnswersInLaterRows { first: Refusal } => {
            en: "this row has a column of answers that the first has not; give every row one, with null for no answer \
                 ({first})",
            zh: "这一行有回答列，第一行却没有；请让每一行都有这一列，没有回答时写 null（{first}）",
        }
        NoAnswerInAnyRow { file: String, first: Place } => {
            en: "{file} has an answer in none of its rows, as when every request failed; look at {first}",
            zh: "{file} 没有一行含有回答，可能是所有请求都失败了；请查看{first}",
        }
        NestedAnswer { column: String, flag: ColumnChoice, present: Listed } => {
            en: "`{column}` holds a list or an object; name the text in it with {flag} (the row has {present})",
            zh: "`{column}` 是列表或对象；请用 {flag} 指明其中的文本（该行现有：{present}）",
        }
        LikelihoodsWithoutOptions => {
            en: "it has likelihoods in place of a reply, which only a multiple-choice task can grade",
            zh: "它只有各选项的似然而没有回答，只有选择题任务才能为其评分",
        }
        NotLikelihoods => {
            en: "`likelihoods` must be a list with a number for each option",
            zh: "`likelihoods` 必须是列表，每个选项对应一个数字",
        }
        KeyOrAnswers {
            file: String,
            column: String,
            others: Listed,
            as_others: Listed<ColumnChoice>,
            as_it_is: ColumnChoice,
        } => {
            en: "{file}: `{column}` equals the key or the reference on every row or nearly, and other columns could \
                 hold the answers ({others}). To grade those, add {as_others}; to grade `{column}` all the same, add \
                 {as_it_is}",
            zh: "{file}：`{column}` 每一行或几乎每一行都与标准答案相同，而其他列也可能是回答（{others}）。\
                 要为这些列评分，请加上 {as_others}；仍要为 `{column}` 评分，请加上 {as_it_is}",
        }
        OrKeyElsewhere { doubt: Refusal, column: String, flag: ColumnChoice } => {
            en: "{doubt}; if `{column}` is the key or the reference, add {flag}",
            zh: "{doubt}；如果 `{column}` 才是标准答案，请加上 {flag}",
        }
        AnswersOrAnOldKey {
            file: String,
            column: String,
            others: Listed,
            as_others: Listed<ColumnChoice>,
            as_it_is: ColumnChoice,
        } => {
            en: "{file}: other columns hold answers too ({others}), so `{column}` may be a key or a reference that \
                 differs from the data's. To grade those, add {as_others}; to grade `{column}`, add {as_it_is}; give \
                 both to grade both",
            zh: "{file}：其他列也含有回答（{others}），因此 `{column}` 可能是与数据略有不同的标准答案。要为这些列评分，\
                 请加上 {as_others}；要为 `{column}` 评分，请加上 {as_it_is}；同时加上则都评分",
        }
        QuestionsInTwoColumns { file: String, flags: Listed<ColumnChoice> } => {
            en: "{file} has no `id` column, and two of its columns hold different questions of the data; name the one \
                 that was asked with one of {flags}",
            zh: "{file} 没有 `id` 列，且有两列含有数据中不同的题目；请用其中之一指明实际提问的那一列：{flags}",
        }
        NumberedOtherwise { file: String, flags: Listed<ColumnChoice>, in_order: ColumnChoice } => {
            en: "{file} has no `id` column, but another column may number its rows in a different order from the \
                 data's. To join by that, add {flags}; to take the rows in order, add {in_order}",
            zh: "{file} 没有 `id` 列，但另有一列可能是编号，且与数据的顺序不一致。要按该列对应，请加上 {flags}；\
                 要按顺序对应，请加上 {in_order}",
        }
        OptionsInAnotherOrder { file: String, first: Place } => {
            en: "{file}: the options were shown in another order than the data's (first at {first}), so the letters \
                 in its replies stand for other options. Grade it against an exam with the options as they were shown, \
                 or give only the chosen letters, which are then matched by the options' text",
            zh: "{file}：提问时选项的顺序与数据不同（第一处在{first}），回答中的字母指的是别的选项。请改用选项顺序与提问时一致的试卷评分，\
                 或只提供所选的字母，届时会按选项的文字对应",
        }
        MostlyOtherKeys {
            file: String,
            count: usize,
            first: Place,
            by_prompt: ColumnChoice,
            as_it_is: ColumnChoice,
        } => {
            en: "{file}: its own key differs from the data's in most rows ({count} or more, first at {first}), so it \
                 looks to be for other questions or for shuffled options. Name the column that shows the options with \
                 {by_prompt}; to use the data's key all the same, add {as_it_is}",
            zh: "{file}：多数行自带的标准答案与数据不同（至少 {count} 行，第一处在{first}），看来题目不同，或选项被打乱过。\
                 请用 {by_prompt} 指明列出选项的那一列；仍要以数据为准，请加上 {as_it_is}",
        }
        KeysInAnotherOrder {
            file: String,
            count: usize,
            first: Place,
            by_prompt: ColumnChoice,
            in_order: ColumnChoice,
        } => {
            en: "{file} has no `id` column, and in {count} rows its own keys are not those of the data's rows (first \
                 at {first}), so it looks to be in another order. Add ids, or name the column of its questions with \
                 {by_prompt}; to take it in order all the same, add {in_order}",
            en_if_one: (
                count,
                "{file} has no `id` column, and in {count} row its own key is not that of the data's row (at \
                 {first}), so it looks to be in another order. Add ids, or name the column of its questions with \
                 {by_prompt}; to take it in order all the same, add {in_order}"
            ),
            zh: "{file} 没有 `id` 列，且有 {count} 行自带的标准答案与数据中同一位置的不同（第一处在{first}），看来顺序不同。\
                 请添加编号，或用 {by_prompt} 指明题目所在的列；仍要按顺序对应，请加上 {in_order}",
        }
        PromptOfNoSingleCase => {
            en: "the rows have no `id` and are not in the data's order, and this prompt is not that of exactly one \
                 case; add ids, or keep the data's order",
            zh: "各行没有 `id`，顺序也与数据不同，而这一行的提示词无法唯一对应到一个病例；请添加编号，或保持数据的顺序",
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
            en_if_one: (
                cases,
                "{file} has no `id` column, so its rows are taken in order, but it has {rows} for {cases} case; add \
                 ids"
            ),
            zh: "{file} 没有 `id` 列，只能按顺序对应，但它有 {rows} 行，而病例有 {cases} 个；请添加编号",
        }
        TextOfNoSingleCase { text: CaseText } => {
            en: "the rows have no `id` and are not in the data's order, and `{text}` is not the text of exactly one \
                 case; add ids, or keep the data's order",
            zh: "各行没有 `id`，顺序也与数据不同，而 `{text}` 无法唯一对应到一个病例；请添加编号，或保持数据的顺序",
        }
        NoIdInTheData { file: String, ids: Listed<IdAtPlace>, first_id: String, flag: ColumnChoice } => {
            en: "{file}: none of its ids is in the data: {ids}; the data's first id is {first_id}. Name another \
                 column with {flag}, or leave SOURCE empty to join without ids",
            zh: "{file}：它的编号都不在数据中：{ids}；数据的第一个编号是 {first_id}。请用 {flag} 另选一列，\
                 或把 SOURCE 留空，改为不按编号对应",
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
