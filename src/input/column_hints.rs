//! What the name of a column that we do not know suggests. A hint never decides alone: the cells must agree.

use crate::text::names::loose;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NameHint {
    /// It is named after a model, as `qwen2.5-7b` and `模型A` are.
    Model,
    /// It is called an answer of some kind, as `generated_reply` is.
    Prediction,
    Gold,
    /// It says something about an answer, as `gpt4_score` does.
    Remark,
    Nothing,
}

const REMARKS: &str = "id idx index name version type format status error score rating grade judge eval critique \
    feedback comment note time latency token cost len length count logprob prob confidence reason reasoning think \
    thinking rationale analysis explanation rejected prompt question source url hash 编号 名称 版本 类型 评分 得分 分数 评价 \
    评语 评审 备注 时间 耗时 是否 理由 思考 解析 提示 问题 来源";
const JUDGES: &str = "judge critique feedback 评审 评价 评分";
const GOLD: &str = "gold golden truth gt ref reference expected ideal target correct true right key 参考 标准 正确";
const MODELS: &str = "gpt chatgpt qwen qwq glm chatglm llama deepseek claude gemini gemma medgemma mistral baichuan \
    huatuo huatuogpt internlm ernie kimi moonshot doubao hunyuan minimax grok phi bert roberta model llm 文心 通义 千问 豆包 \
    星火 混元 智谱 百川 华佗 模型";
const PREDICTIONS: &str = "answer ans response reply output pred predict predicted prediction generated generation \
    completion infer inference baseline ours 生成 回答 回复 答复 答案 输出 预测";

pub fn of(name: &str) -> NameHint {
    let key = loose(name);
    let hints = [
        (REMARKS, NameHint::Remark),
        (GOLD, NameHint::Gold),
        (MODELS, NameHint::Model),
        (PREDICTIONS, NameHint::Prediction),
    ];
    let found = hints.into_iter().find(|(words, _)| words.split(' ').any(|word| has_word(&key, word)));
    let ends_in_a_prediction = || PREDICTIONS.split(' ').any(|word| key.ends_with(word));
    let is_a_judges = || JUDGES.split(' ').any(|word| has_word(&key, word));
    match found {
        // `reasoning_answer` may be a model's answer, and `judge_reply` is not.
        Some((_, NameHint::Remark)) if ends_in_a_prediction() && !is_a_judges() => NameHint::Nothing,
        Some((_, hint)) => hint,
        None => NameHint::Nothing,
    }
}

/// Inside a field, only the last step of a path says what a value is: `outputs.0.role` is no output.
pub fn of_path(path: &str) -> NameHint {
    match last_step(path) {
        "model" => NameHint::Remark,
        step => of(step),
    }
}

/// Whether a path into a field of answers leads to an answer's text.
pub fn leads_to_a_text(path: &str) -> bool {
    matches!(last_step(path), "content" | "text" | "value" | "0")
        || matches!(of_path(path), NameHint::Model | NameHint::Prediction)
}

/// Such names are `qid`, `meta.no` and `流水号`.
pub fn is_named_like_ids(path: &str) -> bool {
    let key = loose(last_step(path));
    key.ends_with("id") || key.ends_with('号') || ["idx", "no", "number"].iter().any(|word| has_word(&key, word))
}

fn last_step(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}

/// An English word must stand by itself, but for a plural's `s`. Chinese has no gaps between words.
fn has_word(key: &str, word: &str) -> bool {
    if !word.is_ascii() {
        return key.contains(word);
    }
    let mut own_words = key.split(|character: char| !character.is_ascii_alphabetic());
    own_words.any(|own| own == word || own.strip_suffix('s') == Some(word))
}

#[cfg(test)]
mod tests {
    use super::NameHint;

    #[test]
    fn a_remark_on_a_models_answer_is_not_taken_for_the_answer() {
        for (name, hint) in [
            ("Qwen2.5-7B", NameHint::Model),
            ("模型 B", NameHint::Model),
            ("gpt4o回答", NameHint::Model),
            ("generated_replies_v2", NameHint::Prediction),
            ("gpt4_score", NameHint::Remark),
            ("judge_reply", NameHint::Remark),
            ("reasoning_answer", NameHint::Nothing),
            ("expected_output", NameHint::Gold),
            ("egypt", NameHint::Nothing),
        ] {
            assert_eq!(super::of(name), hint, "{name}");
        }
    }
}
