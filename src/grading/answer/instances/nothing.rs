//! The ways in which a reply says that there is nothing to find.

const DENIALS: [&str; 3] = ["没有", "未发现", "不存在"];

/// Whether the reply is one line that denies finding anything, or a lead-in with nothing under it.
pub fn says_there_are_none(lines: &[String]) -> bool {
    let [line] = lines else { return false };
    is_word_for_none(line) || DENIALS.iter().any(|denial| line.contains(denial)) || line.ends_with(['：', ':'])
}

pub fn is_word_for_none(text: &str) -> bool {
    matches!(text.trim_end_matches(['。', '.']), "" | "无" | "没有" | "暂无")
}
