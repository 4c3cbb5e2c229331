//! What is doubtful about a file of answers that is taken all the same.

use crate::domain::notice::{Listed, Notice, kinds};
use crate::input::format::column_choice::ColumnChoice;
use crate::input::format::place::Place;

kinds! {
    pub enum AnswerFileWarning {
        SeveralAnswerColumns { file: String, column: String } => {
            en: "{file}: several columns could hold the answers; `{column}` is the one graded",
            zh: "{file}：有多列都可能是回答；实际评分的是 `{column}`",
        }
        UnknownIds { file: String, count: usize, rows: Listed<IdAtPlace> } => {
            en: "{file}: {count} rows have ids that are not in the data: {rows}",
            en_if_one: (count, "{file}: {count} row has an id that is not in the data: {rows}"),
            zh: "{file}：有 {count} 行的编号不在数据中：{rows}",
        }
        RepeatedRows { file: String, count: usize, rows: Listed<IdAtPlace> } => {
            en: "{file}: {count} rows repeat an earlier row: {rows}",
            en_if_one: (count, "{file}: {count} row repeats an earlier row: {rows}"),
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
        JoinedByOrder { file: String, by_id: ColumnChoice, by_prompt: ColumnChoice } => {
            en: "{file} has no `id` column, so its rows are taken in the data's order, which nothing in them confirms. \
                 If their order is different, the scores are wrong. Add ids, or name a column with {by_id} or \
                 {by_prompt}",
            zh: "{file} 没有 `id` 列，只能按数据的顺序对应，而文件内容无法证实这一顺序；如果顺序不同，分数就是错的。\
                 请添加编号，或用 {by_id} 或 {by_prompt} 指明相应的列",
        }
        JoinDependsOnTheData { file: String } => {
            en: "{file} has no `id` column, so `grade` looks for the data's questions or ids in its other columns, and \
                 else takes its rows in order; add --data to see which",
            zh: "{file} 没有 `id` 列，`grade` 会在其他列中查找数据的题目或编号，找不到则按顺序对应；加上 --data 即可看到结果",
        }
        IdsInAnotherColumn { file: String, column: String } => {
            en: "{file} has no `id` column, and is joined by `{column}`, which holds the data's ids",
            zh: "{file} 没有 `id` 列；`{column}` 的内容正是数据的编号，因此按该列对应",
        }
        OptionsMatchedByText { file: String, count: usize, first: Place } => {
            en: "{file}: in {count} rows the options are in another order than the data's (first at {first}); they are \
                 matched by their text, and these answers are shown as the data's letters",
            en_if_one: (
                count,
                "{file}: in {count} row the options are in another order than the data's (at {first}); they are \
                 matched by their text, and this answer is shown as the data's letters"
            ),
            zh: "{file}：有 {count} 行的选项顺序与数据不同（第一处在{first}）；已按选项的文字对应，这些回答显示为数据中的字母",
        }
        ColumnsPassedOver { file: String, column: String, others: Listed, flag: ColumnChoice } => {
            en: "{file}: `{column}` is graded, and other columns that may hold answers are not ({others}); to choose \
                 yourself, name each column as in {flag}",
            zh: "{file}：实际评分的是 `{column}`，其他可能含有回答的列未评分（{others}）；如需自行选择，请参照 {flag} 逐一指明",
        }
        /// This is a refusal where every id is off by one.
        IdsOffByOne { file: String, first: i64, last: i64, data_first: i64, data_last: i64 } => {
            en: "{file}: its ids run from {first} to {last} and the data's from {data_first} to {data_last}, so they \
                 look off by one and each answer would be marked against its neighbour's key; renumber them from \
                 {data_first}",
            zh: "{file}：它的编号从 {first} 到 {last}，而数据的编号从 {data_first} 到 {data_last}，看起来错开了一位，\
                 每个回答都会按相邻题目的答案评分；请从 {data_first} 起重新编号",
        }
        GradedColumnIsTheKey { file: String, column: String, others: Listed, flag: ColumnChoice } => {
            en: "{file}: the graded column `{column}` equals the key on every row, so it may be the gold itself; if \
                 the predictions are in another column ({others}), name that with {flag}",
            zh: "{file}：被评分的列 `{column}` 每一行都与标准答案相同，它可能就是标准答案；\
                 如果预测结果在另一列（{others}），请用 {flag} 指明",
        }
        OnlyColumnIsTheKey { file: String, column: String } => {
            en: "{file}: the graded column `{column}` equals the key or the reference on every row, so it may be the \
                 gold itself, and its scores then say nothing about a model",
            zh: "{file}：被评分的列 `{column}` 每一行都与标准答案相同，它可能就是标准答案；若是如此，其分数不能说明任何模型的水平",
        }
        OtherColumnsForTheKey { file: String, column: String, columns: Listed } => {
            en: "{file}: `{column}` equals the key on every row, so it is taken for the gold, and the answers are read \
                 from other columns ({columns})",
            zh: "{file}：`{column}` 每一行都与标准答案相同，因此视为标准答案，回答改从其他列读取（{columns}）",
        }
        OtherColumnsForNone { file: String, columns: Listed } => {
            en: "{file} has nothing under `answer`, so the answers are read from other columns ({columns})",
            zh: "{file} 的 `answer` 列不存在或全为空，回答改从其他列读取（{columns}）",
        }
        SomeColumnsNotGraded { reason: Notice, others: Listed, flag: ColumnChoice } => {
            en: "{reason}. Not graded: {others}. To choose yourself, name each column as in {flag}",
            zh: "{reason}。未评分的列：{others}。如需自行选择，请参照 {flag} 逐一指明",
        }
        DependsOnTheKey { file: String, columns: Listed } => {
            en: "{file}: `grade` compares with the key to decide whether these columns hold the answers: {columns}; \
                 add --task and --data to see what it decides",
            zh: "{file}：`grade` 会对照标准答案来判断这些列是否为回答：{columns}；加上 --task 和 --data 即可看到判断结果",
        }
        AbsentAnswers { file: String, count: usize, places: Listed<Place> } => {
            en: "{file}: {count} rows hold no answer, as after a failed request, and count as missing ({places})",
            en_if_one: (
                count,
                "{file}: {count} row holds no answer, as after a failed request, and counts as missing ({places})"
            ),
            zh: "{file}：有 {count} 行不含回答（如请求失败），按缺少回答处理（{places}）",
        }
        Likelihoods { file: String } => {
            en: "{file} has likelihoods and no replies, so the likeliest option is taken as the answer, with no \
                 allowance for length; options that the file does not spell out must be in the data's order",
            zh: "{file} 只有各选项的似然而没有回答，因此取似然最高的选项作为答案，不按长度归一化；\
                 文件未写明选项时，其顺序必须与数据相同",
        }
        PrefixOfIds { file: String, prefix: String } => {
            en: "{file}: its ids are the data's with `{prefix}` in front, and are joined without it",
            zh: "{file}：它的编号是在数据的编号前加了 `{prefix}`，已去掉这一前缀再对应",
        }
        /// This is a refusal where it holds for most rows.
        IdsOfOtherQuestions { file: String, first: Place, by_text: ColumnChoice } => {
            en: "{file}: some rows have the id of one case and the question of another (first at {first}); correct \
                 the ids, or join the rows by their questions with {by_text}",
            zh: "{file}：有些行的编号属于一个病例，题目却属于另一个（第一处在{first}）；请更正编号，或用 {by_text} 改按题目对应",
        }
        OtherKeys { file: String, count: usize, first: Place } => {
            en: "{file}: its own key or reference differs from the data's in at least {count} rows (first at {first}); \
                 the data's is used",
            en_if_one: (
                count,
                "{file}: its own key or reference is not the data's in at least {count} row (first at {first}); the \
                 data's is used"
            ),
            zh: "{file}：至少有 {count} 行自带的标准答案与数据不同（第一处在{first}）；评分以数据为准",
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
            en_if_one: (count, "{file}: {count} row points past the last option ({places}); options count from 0"),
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
