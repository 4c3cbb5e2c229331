//! What a study hides from its raters.

use crate::cli::console::Console;
use crate::domain::notice::kinds;
use crate::rating::masking::{MaskedNames, NameInText};

/// `answers` is the number of the study's answers.
pub fn show(masked: &MaskedNames, answers: usize, console: Console) {
    if masked.answers < answers {
        console.show(&MaskingLine::NotListed { count: answers - masked.answers });
    }
    if !masked.hidden.is_empty() {
        console.show(&MaskingLine::Hidden);
        show_names(&masked.hidden, console);
    } else if masked.answers > 0 {
        console.show(&MaskingLine::NothingHidden);
    }
    if !masked.left.is_empty() {
        console.show(&MaskingLine::Left);
        show_names(&masked.left, console);
    }
    if masked.answers > 0 {
        console.show(&MaskingLine::HowToHideMore);
    }
    console.show_blank_line();
}

fn show_names(names: &[NameInText], console: Console) {
    let headings = console.headings(&[("name", "名称"), ("times", "次数"), ("as in", "原文示例")]);
    let rows = names.iter().map(|name| vec![name.text.clone(), name.count.to_string(), name.examples.join("\n")]);
    console.show_table(headings, rows);
}

kinds! {
    enum MaskingLine {
        Hidden => {
            en: "Raters see ■■■ in place of these. Check them before you send links or workbooks.",
            zh: "以下名称对评分者显示为 ■■■。请在发出链接或表格前核对。",
        }
        NothingHidden => {
            en: "No name of a model or maker was found, so nothing is hidden.",
            zh: "没有发现模型或厂商的名称，因此未隐去任何内容。",
        }
        Left => {
            en: "Assistants go by these names too, but here they seem to mean something else, and are left.",
            zh: "以下词语也是助手的名称，但在这些地方似乎另有所指，因此予以保留。",
        }
        HowToHideMore => {
            en: "To hide a further name in this study: clinjudge study add DIR --blind-name NAME",
            zh: "如需在此任务中隐去其他名称：clinjudge study add 评测文件夹 --blind-name 名称",
        }
        NotListed { count: usize } => {
            en: "There is no list of what was hidden in {count} of the answers; an exported workbook shows them.",
            zh: "有 {count} 个回答没有隐去名称的记录；可导出表格查看。",
        }
    }
}
