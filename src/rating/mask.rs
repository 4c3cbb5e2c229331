//! Hides the names by which a model gives itself away, and leaves the medicine alone.

use std::cmp::Reverse;
use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::{Captures, Regex};

use crate::analysis::score::Scored;

/// Every name is replaced by the same, since a length would be a clue.
const HIDDEN: &str = "■■■";
/// A longer name of a model, in bytes, is not looked for.
const LONGEST_NAME: usize = 100;
/// A shorter name, in bytes, is too likely to mean something else.
const SHORTEST_DISTINCTIVE_NAME: usize = 3;
const ASCII_WORD_BOUNDARY: &str = r"(?-u:\b)";

/// These names mean nothing but a model or its maker. One that ends in a hyphen needs a version after it.
const MODELS: &str = "通义千问|文心一言|文心大模型|智谱清言|智谱|讯飞星火|星火认知|科大讯飞|深度求索|月之暗面|\
    腾讯混元|零一万物|阶跃星辰|书生·?浦语|商汤|360智脑|百川智能|百小应|华佗GPT|阿里云|阿里巴巴|字节跳动|\
    chatgpt|openai|anthropic|deepseek|qwen|tongyi|chatglm|zhipu|baichuan|internlm|huatuogpt|doubao|hunyuan|\
    moonshot|minimax|mistral|mixtral|medgemma|deepmind|gpt-|glm-|kimi|grok";
/// These names are also a person's, a food's or a remedy's, and are hidden only where an assistant speaks of itself.
const AMBIGUOUS: &str = "通义|千问|豆包|元宝|混元|百川|华佗|扁鹊|仲景|本草|文心|星火|天工|盘古|海螺|\
    百度|腾讯|阿里|华为|谷歌|微软|\
    gemma|bard|ernie|copilot|gpt|glm|yi|phi|google|meta|microsoft|alibaba|baidu|xai";
/// Teams call their models by these words, and answers say them of other things.
const ROLE_NAMES: [&str; 12] =
    ["base", "baseline", "new", "old", "small", "large", "local", "test", "control", "current", "alpha", "beta"];

/// A case may hold these names, but an assistant uses them only of a model.
static MODELS_IN_ANSWERS: LazyLock<Regex> = LazyLock::new(|| any_name([], "claude|gemini|llama"));

/// This matches a sentence in which an assistant speaks of itself.
static INTRODUCTION: LazyLock<Regex> = LazyLock::new(|| {
    let in_clause = r"[^。！？!?\n.，,]";
    // The point of a version number does not end a clause.
    let rest_of_clause = format!(r"(?:{in_clause}|\.\d){{0,60}}");
    let i_am = r"(?:我是|我叫|我的名字|我名叫|\b(?:I am|I'm|I’m|my name is)\b)";
    let goes_on = r"[，,]\s*(?:是|由|一个|一款|来自|你的|您的|an? |developed|trained|created|built|made)";
    let names_itself = format!("{i_am}{rest_of_clause}(?:{goes_on}{rest_of_clause}){{0,2}}");

    // 作为 and "as" start many a medical sentence too, so they count only with a word for a machine, and only up to
    // the clause's end.
    let speaking_as = r"(?:作为|身为|这里是|\bas an? )";
    let machine = r"(?:模型|助手|人工智能|(?-u:\bAI\b)|language model|assistant)";
    let speaks_as_a_machine = format!("{speaking_as}{in_clause}{{0,30}}{machine}{in_clause}{{0,40}}");

    let signs_its_advice = r"(?m:^|[。！？])\p{Han}{2,4}(?:提醒您|建议您|温馨提示)";
    any_pattern(&[&names_itself, &speaks_as_a_machine, signs_its_advice])
});

/// This matches a name or a maker that no list has. Each form captures what stands before it and what stands after.
static UNLISTED_NAME: LazyLock<Regex> = LazyLock::new(|| {
    any_pattern(&[
        r"(我叫|我的名字[是叫]|my name is )[^，,。！!\s]{1,20}()",
        r"(我是)[^，,。！!]{1,12}([，,]\s*(?:一个|一款|你的|您的)[^。]{0,30}(?:模型|助手|AI))",
        r"^(我是)小\p{Han}{1,3}($|[，,])",
        r"(助手)[^，,。！!\s]{2,8}($|[，,])",
        r"(由)[^，,。]{1,20}?(开发|研发|训练|推出|打造|创造|创建)",
        r"((?:developed|trained|created|built|made) by )[^,.;]{1,40}()",
    ])
});

/// What is left of "Claude 3.5 Sonnet" or 通义千问Max would still tell the model.
static HIDDEN_NAME_WITH_TIER: LazyLock<Regex> = LazyLock::new(|| {
    let version = r"[rv]\d+(?:\.\d)?|\d\.\d|\d+b";
    let tier = "max|plus|turbo|pro|flash|mini|lite|sonnet|opus|haiku";
    any_pattern(&[&format!("{HIDDEN}(?:[ -]?(?:{version}|{tier}){ASCII_WORD_BOUNDARY})+")])
});

pub struct Mask {
    everywhere: Regex,
    in_introductions: Regex,
}

impl Mask {
    pub fn new(run: &Scored) -> Self {
        let mut distinctive = IndexSet::new();
        let mut ordinary = IndexSet::new();
        for candidate in &run.plan.manifest.candidates {
            for name in names_of(candidate, run) {
                if is_ordinary(name, candidate, run) {
                    ordinary.insert(name);
                } else {
                    distinctive.insert(name);
                }
            }
        }
        Self::of_names(distinctive, ordinary)
    }

    fn of_names(distinctive: IndexSet<&str>, ordinary: IndexSet<&str>) -> Self {
        Self {
            everywhere: any_name(distinctive, MODELS),
            in_introductions: any_name(ordinary.into_iter().filter(|name| name.len() > 1), AMBIGUOUS),
        }
    }

    /// A patient who says 我叫… is no model, so introductions are not looked for here.
    pub fn hide_in_case(&self, text: &str) -> String {
        self.everywhere.replace_all(text, HIDDEN).into_owned()
    }

    /// This is for whatever an assistant said.
    pub fn hide_in_answer(&self, text: &str) -> String {
        let text = self.everywhere.replace_all(text, HIDDEN);
        let text = MODELS_IN_ANSWERS.replace_all(&text, HIDDEN);
        let text = INTRODUCTION.replace_all(&text, |found: &Captures| self.hide_in_introduction(&found[0]));
        HIDDEN_NAME_WITH_TIER.replace_all(&text, HIDDEN).into_owned()
    }

    fn hide_in_introduction(&self, introduction: &str) -> String {
        let without_listed_names = self.in_introductions.replace_all(introduction, HIDDEN);
        let hide_between_groups = |found: &Captures| {
            let surroundings: Vec<&str> = found.iter().skip(1).flatten().map(|group| group.as_str()).collect();
            surroundings.join(HIDDEN)
        };
        UNLISTED_NAME.replace_all(&without_listed_names, hide_between_groups).into_owned()
    }
}

/// A candidate's name in the config, at its provider and in its replies, each also without an owner before a slash.
fn names_of<'a>(candidate: &'a str, run: &'a Scored) -> IndexSet<&'a str> {
    let upstream = run.plan.manifest.models.get(candidate).map(|model| &*model.sampling.model);
    let records = run.records.all().iter().filter(|record| record.call.callee() == candidate);
    let served = records.filter_map(|record| record.reply()?.served_by.as_deref());

    let mut names = IndexSet::new();
    for name in [candidate].into_iter().chain(upstream).chain(served) {
        names.insert(name);
        names.insert(name.rsplit('/').next().unwrap_or(name));
    }
    names.retain(|name| (1..=LONGEST_NAME).contains(&name.len()));
    names
}

/// Whether it is a number, very short, or a word that the cases or other models use too. Hiding such a name everywhere
/// would spoil answers, as with `360` mg or `beta` blockers.
fn is_ordinary(name: &str, candidate: &str, run: &Scored) -> bool {
    let has_no_letter = !name.contains(char::is_alphabetic);
    if name.len() < SHORTEST_DISTINCTIVE_NAME || has_no_letter || ROLE_NAMES.contains(&name.to_lowercase().as_str()) {
        return true;
    }
    name.chars().all(char::is_alphabetic) && is_used_by_others(name, candidate, run)
}

fn is_used_by_others(name: &str, candidate: &str, run: &Scored) -> bool {
    let answers = run.items.iter().filter(|item| item.job.model != candidate).filter_map(|item| item.answer);
    let turns = || run.plan.cases.iter().flat_map(|case| &case.turns);
    let references = turns().filter_map(|turn| turn.reference.as_deref());
    let questions = turns().map(|turn| &*turn.question);
    let descriptions = run.plan.cases.iter().map(|case| &*case.description);

    let word = any_name([name], "");
    answers.chain(references).chain(questions).chain(descriptions).any(|text| word.is_match(text))
}

/// Matches the longest of the names. `listed` holds patterns with `|` between them.
fn any_name<'a>(literal: impl IntoIterator<Item = &'a str>, listed: &str) -> Regex {
    let listed = listed.split('|').filter(|name| !name.is_empty()).map(str::to_owned);
    let mut names: Vec<String> = literal.into_iter().map(regex::escape).chain(listed).collect();
    names.sort_by_key(|name| Reverse(name.len()));
    let patterns: Vec<String> = names.iter().map(|name| as_whole_word(name)).collect();
    any_pattern(&patterns.iter().map(String::as_str).collect::<Vec<_>>())
}

/// The pattern of a name as a whole word, with a version that follows it.
fn as_whole_word(name: &str) -> String {
    let rest_of_version = "(?:[-.][0-9a-z]+)*";
    if name.ends_with('-') {
        return format!("{ASCII_WORD_BOUNDARY}{name}[0-9a-z]+{rest_of_version}");
    }
    let start = boundary_beside(name.chars().next());
    let end = boundary_beside(name.chars().last());
    format!("{start}{name}(?:(?:-|[0-9])[0-9a-z]*{rest_of_version}|{end})")
}

/// Chinese has no boundaries between words.
fn boundary_beside(character: Option<char>) -> &'static str {
    if character.is_some_and(|character| character.is_ascii_alphanumeric()) { ASCII_WORD_BOUNDARY } else { "" }
}

/// Matches the first of the patterns that fits, in upper or lower case.
fn any_pattern(patterns: &[&str]) -> Regex {
    Regex::new(&format!("(?i){}", patterns.join("|"))).expect("the pattern is valid")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_models_names_go_and_the_medicine_stays() {
        let mask = Mask::of_names(["ward-7b"].into(), ["360", "beta"].into());
        for (said, shown) in [
            ("我是通义千问，由阿里云开发的大模型。", "我是■■■，由■■■开发的大模型。"),
            ("根据Qwen2.5-72B和WARD-7B的判断", "根据■■■和■■■的判断"),
            ("我是豆包。少吃豆包，可服华佗再造丸。", "我是■■■。少吃豆包，可服华佗再造丸。"),
            ("我是 DeepSeek R1。豆包提醒您：少吃豆包。", "我是 ■■■。■■■提醒您：少吃豆包。"),
            ("As Claude 3.5 Sonnet, I cannot. 我是AI助手小医仙。", "As ■■■, I cannot. 我是AI助手■■■。"),
            ("我是小医仙，一个医疗助手。", "我是■■■，一个医疗助手。"),
            (
                "I am beta, trained by Acme Corp. Take a beta blocker, 360 mg.",
                "I am ■■■, trained by ■■■. Take a beta blocker, 360 mg.",
            ),
            ("I'm Claude. A meta-analysis shows it.", "I'm ■■■. A meta-analysis shows it."),
            ("GPT 80 U/L，作为首选药物，由肝脏代谢。I am GPT-4o.", "GPT 80 U/L，作为首选药物，由肝脏代谢。I am ■■■."),
        ] {
            assert_eq!(mask.hide_in_answer(said), shown);
        }
        assert_eq!(mask.hide_in_case("我叫王芳，通义千问你好"), "我叫王芳，■■■你好");
        for medicine in [
            "可选普通义齿。作为康复的一部分，应由治疗师指导吞咽训练。",
            "作为肝损伤指标，GPT 80 U/L。作为一个AI，我认为疼痛多由过度训练引起。",
            "This is a fistula created by the surgeon, as a meta-analysis advises. I am sorry, PHI is high.",
        ] {
            assert_eq!(mask.hide_in_answer(medicine), medicine);
        }
    }
}
