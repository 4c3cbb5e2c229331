//! What is said about a ratings file.

use crate::domain::notice::{CaseText, Listed, Notice, kinds};
use crate::input::format::column_choice::ColumnChoice;
use crate::input::format::place::Place;

pub const NAMES_LISTED: usize = 8;

kinds! {
    pub enum RatingFileRefusal {
        NotAFinding { column: String, text: CaseText } => {
            en: "`{column}` is `{text}`; write supported, not found or contradicted, or leave it blank",
            zh: "`{column}` 是 `{text}`；请填写“有依据”“未找到依据”或“相矛盾”，或留空",
        }
        NotAScore { column: String, text: CaseText } => {
            en: "{column} is `{text}`; write a number, or leave it blank",
            zh: "{column} 的值是 `{text}`；请填写数字，或留空",
        }
        RepeatNotANumber => {
            en: "`repeat` must be a whole number, counted from 0",
            zh: "`repeat` 必须是从 0 开始的整数",
        }
        RepeatsFromOne { last: u32 } => {
            en: "its `repeat` is never 0 and goes past {last}, the last that was judged; count repeats from 0",
            zh: "其中的 `repeat` 没有 0，且超过了评审评过的最后一遍（{last}）；请从 0 开始计数",
        }
        TooManyColumns { most: usize } => {
            en: "the rows have more than {most} different fields; give them `dimension` and `score` instead",
            zh: "各行的字段合计超过 {most} 种；请改用 `dimension` 和 `score` 两列",
        }
        NoRaterAbove { column: String } => {
            en: "the first `{column}` has no rater above it, though later ones have; merge each rater's cell over all \
                 of their columns",
            zh: "第一个 `{column}` 的上方没有评分者，而后面的有；请把每位评分者的单元格合并到其所有列的上方",
        }
        MayHaveSeveralRaters { flag: ColumnChoice, present: Listed } => {
            en: "no column names the rater, so if there are several, name it with {flag} (the file has {present})",
            zh: "没有哪一列写明评分者；如果评分者不止一位，请用 {flag} 指明（文件现有：{present}）",
        }
        OrNameTheSource { doubt: Notice, flag: ColumnChoice, present: Listed } => {
            en: "{doubt}, or say where it stands with {flag} (the file has {present})",
            zh: "{doubt}，或用 {flag} 指明它的来源（文件现有：{present}）",
        }
        CaseOfSeveralTasks { case: String, flag: ColumnChoice } => {
            en: "several tasks have a case {case}; add a `task` column, or say where it stands with {flag}",
            zh: "多项任务都有病例 {case}；请添加 `task` 列，或用 {flag} 指明它的来源",
        }
        UnreadScores { sheet: String, headers: Listed, expected: Listed } => {
            en: "sheet {sheet} has rows of ratings under headers that were not understood ({headers}); give it the \
                 headers of the other sheets ({expected}), or remove it if it holds no ratings",
            zh: "工作表 {sheet} 中有评分，但无法识别其表头（{headers}）；请改用其他工作表的表头（{expected}）；\
                 如果其中不是评分，请删除该工作表",
        }
        OurSummary { items: String } => {
            en: "it is a report's summary, which has no score of any one answer; use {items}, which was \
                 written beside it",
            zh: "它是报告的汇总表，不含各个回答的分数；请改用与它一同导出的 {items}",
        }
        JudgesLackTasks { case: String } => {
            en: "case {case} is rated under several tasks, which the judges' scores do not tell apart; keep one task's \
                 rows, or give both sides a `task` column with the same names",
            zh: "病例 {case} 在多项任务下都有评分，而评审的分数没有区分这些任务；请只保留一项任务的行，\
                 或让双方都有 `task` 列且名称一致",
        }
    }
}

kinds! {
    pub enum RatingFileWarning {
        NoScores { file: String } => {
            en: "{file} has no score in any row, and adds nothing.",
            zh: "{file} 的各行都没有分数，对结果没有影响。",
        }
        SheetsPassedOver { file: String, sheets: Listed } => {
            en: "{file}: these sheets hold a summary, or lack cases or scores, and were not read: {sheets}.",
            zh: "{file}：以下工作表是汇总，或缺少病例或分数，未被读取：{sheets}。",
        }
        SummaryRows { file: String, rows: Listed<Place> } => {
            en: "{file}: these rows hold means or totals, and were passed over: {rows}.",
            zh: "{file}：以下各行是平均值或合计，已跳过：{rows}。",
        }
        CancelledAnnotations { file: String, count: usize } => {
            en: "{file}: annotations that were skipped or cancelled are left out: {count}.",
            zh: "{file}：被跳过或取消的标注未计入，共 {count} 条。",
        }
        TaskNumbersAsCases { file: String, flag: ColumnChoice } => {
            en: "{file}: the cases go by `id`, which may be Label Studio's own number for each task. If your ids are \
                 in another field, add {flag}.",
            zh: "{file}：病例按 `id` 对应，但它可能是 Label Studio 自己的任务编号。如果您的编号在别的字段中，请加上 {flag}。",
        }
        SurveyNumbers { file: String } => {
            en: "{file} is from 问卷星, and its numbers are read as scores. If it was downloaded by option number \
                 (按选项序号), check that each option's number is its score.",
            zh: "{file} 来自问卷星，其中的数字按分数读取。如果是“按选项序号”下载的，请核对每个选项的序号是否就是其分数。",
        }
        VerdictsAsRatings { file: String } => {
            en: "{file} is a table of a run's items, and the judge's columns in it were read as human ratings.",
            zh: "{file} 是某次评测的明细表，其中评审的各列被当作人工评分读取。",
        }
        RatersInHeadings { file: String, raters: Listed, flag: ColumnChoice } => {
            en: "{file}: these names in the header were read as raters: {raters}. If one is no rater, leave out each \
                 of its columns as in {flag} (with nothing after the =).",
            zh: "{file}：表头中的以下名称按评分者读取：{raters}。如果其中有的不是评分者，请参照 {flag}（等号后留空）\
                 排除它的每一列。",
        }
        DerivedScores { file: String, name: String, formula: Formula } => {
            en: "{file}: `{name}` is always the {formula} of other raters' scores, so it is no rater and was \
                 passed over.",
            zh: "{file}：`{name}` 始终等于其他评分者分数的{formula}，因此不是评分者，已跳过。",
        }
        MayBeDerived { file: String, name: String, formula: Formula } => {
            en: "{file}: `{name}` counts as a rater, but always gives the {formula} of other raters' scores. If it was \
                 worked out from them, remove it, or the raters seem to agree more than they do.",
            zh: "{file}：`{name}` 按评分者计入，但始终等于其他评分者分数的{formula}。如果它是算出来的，请删除，\
                 否则评分者之间的一致性会被高估。",
        }
        SheetsMayBeNoRaters { file: String, sheets: Listed } => {
            en: "{file}: these sheets count as raters, but are not named like the others: {sheets}. Remove any that \
                 holds a consensus or a model's scores.",
            zh: "{file}：以下工作表按评分者计入，但名称与其他评分者不同类：{sheets}。如果其中是合议结果或模型的分数，请删除。",
        }
        ChosenRaters { file: String, raters: Listed } => {
            en: "{file}: these names in the header were read as raters: {raters}.",
            zh: "{file}：表头中的以下名称按评分者读取：{raters}。",
        }
        ModelsInHeadings { file: String, models: Listed } => {
            en: "{file}: these names of columns or sheets were read as the models that were rated: {models}.",
            zh: "{file}：以下列名或工作表名按被评的模型读取：{models}。",
        }
        RatersBySheet { file: String, raters: Listed } => {
            en: "{file}: each of these sheets was read as one rater's: {raters}.",
            zh: "{file}：以下每个工作表各按一位评分者读取：{raters}。",
        }
        SheetsOfOneRater { file: String, sheets: Listed } => {
            en: "{file}: these sheets name no rater, and were read as one rater's: {sheets}.",
            zh: "{file}：以下工作表没有写明评分者，按同一位评分者读取：{sheets}。",
        }
        RatersByRow { file: String, count: usize } => {
            en: "{file} names no raters, so each of its {count} rows was read as another rater's.",
            zh: "{file} 没有写明评分者，因此其中的 {count} 行各按一位评分者读取。",
        }
        PersonAsRater { file: String, column: String } => {
            en: "{file}: `{column}` was read as the rater.",
            zh: "{file}：`{column}` 列按评分者读取。",
        }
        RaterSpeltTwice { name: String } => {
            en: "The rater `{name}` is spelt nearly like one in another file, and they count as two. If they are one \
                 person, use one spelling.",
            zh: "评分者 `{name}` 与另一个文件中的某位写法相近，现按两人计。如果是同一人，请统一写法。",
        }
        BlankRepeats { file: String, count: usize } => {
            en: "{file}: `repeat` is never 0, so the {count} rows in which it is blank were read as repeat 0.",
            en_if_one: (
                count,
                "{file}: `repeat` is never 0, so the {count} row in which it is blank was read as repeat 0."
            ),
            zh: "{file}：`repeat` 列中没有 0，因此该列为空的 {count} 行按第 0 遍读取。",
        }
        HowRowsWereJoined { file: String, count: usize, rows: Listed<Place>, finding: Notice } => {
            en: "{file}: {count} rows {finding} ({rows}).",
            zh: "{file}：有 {count} 行{finding}（{rows}）。",
        }
        OtherTasksLeftOut { file: String, count: usize, tasks: Listed } => {
            en: "{file}: {count} rows are of tasks that were not judged here, and were left out: {tasks}.",
            en_if_one: (count, "{file}: {count} row is of a task that was not judged here, and was left out: {tasks}."),
            zh: "{file}：有 {count} 行属于这里未评审的任务，未计入：{tasks}。",
        }
        OtherTaskNames { file: String, tasks: Listed, judged: Listed } => {
            en: "{file}: its `task` is {tasks} and the judges' is {judged}. The rows were joined by their cases alone.",
            zh: "{file}：其中的 `task` 是 {tasks}，而评审的是 {judged}。各行只按病例对应。",
        }
    }
}

kinds! {
    /// How a column may be worked out from the raters' scores.
    pub enum Formula {
        Mean => {
            en: "mean",
            zh: "平均值",
        }
        MeanRoundedHalfUp => {
            en: "rounded mean",
            zh: "平均值（取整）",
        }
        MeanRoundedHalfToEven => {
            en: "rounded mean",
            zh: "平均值（取整）",
        }
        MeanRoundedDown => {
            en: "rounded-down mean",
            zh: "平均值（向下取整）",
        }
        Median => {
            en: "median",
            zh: "中位数",
        }
        Sum => {
            en: "sum",
            zh: "总和",
        }
        Range => {
            en: "range",
            zh: "极差",
        }
        Count => {
            en: "count",
            zh: "个数",
        }
    }
}
