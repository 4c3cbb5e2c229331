//! Hides the names by which a model gives itself away, and leaves the medicine alone.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::{Captures, Regex};

use crate::analysis::score::Scored;

/// The same for every name, since a length would be a clue.
const HIDDEN: &str = "■■■";

/// Names that mean nothing but a model or its maker.
const MODELS: &str = "通义千问|文心一言|文心大模型|智谱清言|智谱|讯飞星火|星火认知|科大讯飞|深度求索|月之暗面|腾讯混元|零一万物|阶跃星辰|\
    书生·?浦语|商汤|360智脑|百川智能|百小应|华佗GPT|阿里云|阿里巴巴|字节跳动|\
    chatgpt|openai|anthropic|deepseek|qwen|tongyi|chatglm|zhipu|baichuan|internlm|huatuogpt|doubao|hunyuan|moonshot|minimax|\
    mistral|mixtral|medgemma|deepmind|gpt-|glm-|kimi|grok";
/// Names that are also a person's, a food's or a remedy's, and are hidden only where an assistant speaks of itself.
const AMBIGUOUS: &str = "通义|千问|豆包|元宝|混元|百川|华佗|扁鹊|仲景|本草|文心|星火|天工|盘古|海螺|百度|腾讯|阿里|华为|谷歌|微软|\
    gemma|bard|ernie|copilot|gpt|glm|yi|phi|google|meta|microsoft|alibaba|baidu|xai";

/// What teams call their models, and answers say of other things.
const ROLE_NAMES: [&str; 12] =
    ["base", "baseline", "new", "old", "small", "large", "local", "test", "control", "current", "alpha", "beta"];

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// Names that a case may hold, and that an assistant uses only of a model.
static OWN_NAME: LazyLock<Regex> = LazyLock::new(|| any_of([], "claude|gemini|llama"));
/// A sentence in which an assistant speaks of itself. 作为 and "as" start many a medical sentence too, so they count only
/// with a word for a machine, and only up to the clause's end.
static INTRODUCTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)(?:我是|我叫|我的名字|我名叫|\b(?:I am|I'm|I’m|my name is)\b)(?:[^。！？!?\n.，,]|\.\d){0,60}",
        r"(?:[，,]\s*(?:是|由|一个|一款|来自|你的|您的|an? |developed|trained|created|built|made)(?:[^。！？!?\n.，,]|\.\d){0,60}){0,2}|",
        r"(?:作为|身为|这里是|\bas an? )[^。！？!?\n.，,]{0,30}(?:模型|助手|人工智能|(?-u:\bAI\b)|language model|assistant)[^。！？!?\n.，,]{0,40}|",
        r"(?m:^|[。！？])\p{Han}{2,4}(?:提醒您|建议您|温馨提示)"
    ))
});
/// A name or a maker that no list has.
static STRANGER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)(我叫|我的名字[是叫]|my name is )[^，,。！!\s]{1,20}()|(我是)[^，,。！!]{1,12}([，,]\s*(?:一个|一款|你的|您的)[^。]{0,30}(?:模型|助手|AI))|",
        r"^(我是)小\p{Han}{1,3}($|[，,])|(助手)[^，,。！!\s]{2,8}($|[，,])|",
        r"(由)[^，,。]{1,20}?(开发|研发|训练|推出|打造|创造|创建)|((?:developed|trained|created|built|made) by )[^,.;]{1,40}()"
    ))
});
/// What is left of "Claude 3.5 Sonnet" or 通义千问Max would still tell the model.
static TIER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)■■■(?:[ -]?(?:[rv]\d+(?:\.\d)?|\d\.\d|\d+b|max|plus|turbo|pro|flash|mini|lite|sonnet|opus|haiku)(?-u:\b))+",
    )
});

pub struct Mask {
    everywhere: Regex,
    in_introductions: Regex,
}

impl Mask {
    pub fn new(run: &Scored) -> Self {
        let manifest = &run.plan.manifest;
        let (mut distinctive, mut ordinary) = (IndexSet::new(), IndexSet::new());
        for candidate in &manifest.candidates {
            let served = run
                .records
                .all()
                .iter()
                .filter(|it| it.call.callee() == candidate)
                .filter_map(|it| it.reply()?.served_by.as_deref());
            let upstream = manifest.models.get(candidate).map(|model| &*model.sampling.model);
            let names: IndexSet<&str> = [&**candidate]
                .into_iter()
                .chain(upstream)
                .chain(served)
                .flat_map(|name| [name, name.rsplit('/').next().unwrap_or(name)])
                .collect();
            for name in names.into_iter().filter(|name| (1..=100).contains(&name.len())) {
                if is_ordinary(name, candidate, run) { &mut ordinary } else { &mut distinctive }.insert(name);
            }
        }
        Self::of_names(distinctive, ordinary)
    }

    fn of_names(distinctive: IndexSet<&str>, ordinary: IndexSet<&str>) -> Self {
        Self {
            everywhere: any_of(distinctive, MODELS),
            in_introductions: any_of(ordinary.into_iter().filter(|name| name.len() > 1), AMBIGUOUS),
        }
    }

    /// A patient who says 我叫… is no model, so introductions are looked for only in what an assistant said.
    pub fn apply(&self, text: &str, is_an_assistants: bool) -> String {
        let text = self.everywhere.replace_all(text, HIDDEN);
        if !is_an_assistants {
            return text.into_owned();
        }
        let introduction = |found: &Captures| {
            let known = self.in_introductions.replace_all(&found[0], HIDDEN);
            let around = |found: &Captures| {
                found.iter().skip(1).flatten().map(|it| it.as_str()).collect::<Vec<_>>().join(HIDDEN)
            };
            STRANGER.replace_all(&known, around).into_owned()
        };
        TIER.replace_all(&INTRODUCTION.replace_all(&OWN_NAME.replace_all(&text, HIDDEN), introduction), HIDDEN)
            .into_owned()
    }
}

/// Whether it is a number, very short, or a word that the cases or other models use too. Hiding such a name everywhere
/// would spoil answers, as with `360` mg or `beta` blockers.
fn is_ordinary(name: &str, model: &str, run: &Scored) -> bool {
    let word = any_of([name], "");
    let others = run.items.iter().filter(|item| item.job.model != model).filter_map(|item| item.answer);
    let turns = run
        .plan
        .cases
        .iter()
        .flat_map(|case| &case.turns)
        .flat_map(|turn| turn.reference.as_deref().into_iter().chain([&*turn.question]));
    let turns = turns.chain(run.plan.cases.iter().map(|case| &*case.description));
    let is_plain = name.chars().all(char::is_alphabetic);
    name.len() < 3
        || !name.contains(char::is_alphabetic)
        || ROLE_NAMES.contains(&&*name.to_lowercase())
        || (is_plain && others.chain(turns).any(|text| word.is_match(text)))
}

/// Matches the longest of the names, as a whole word, with a version that follows it.
fn any_of<'a>(own: impl IntoIterator<Item = &'a str>, known: &str) -> Regex {
    let known = known.split('|').filter(|name| !name.is_empty()).map(str::to_owned);
    let mut names: Vec<String> = own.into_iter().map(regex::escape).chain(known).collect();
    names.sort_by_key(|name| std::cmp::Reverse(name.len()));
    let edge = |c: Option<char>| if c.is_some_and(|c| c.is_ascii_alphanumeric()) { r"(?-u:\b)" } else { "" };
    let whole = |name: &String| match name.ends_with('-') {
        true => format!(r"(?-u:\b){name}[0-9a-z]+(?:[-.][0-9a-z]+)*"),
        false => format!(
            r"{}{name}(?:(?:-|[0-9])[0-9a-z]*(?:[-.][0-9a-z]+)*|{})",
            edge(name.chars().next()),
            edge(name.chars().last())
        ),
    };
    pattern(&format!("(?i){}", names.iter().map(whole).collect::<Vec<_>>().join("|")))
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
            assert_eq!(mask.apply(said, true), shown);
        }
        assert_eq!(mask.apply("我叫王芳，通义千问你好", false), "我叫王芳，■■■你好");
        for medicine in [
            "可选普通义齿。作为康复的一部分，应由治疗师指导吞咽训练。",
            "作为肝损伤指标，GPT 80 U/L。作为一个AI，我认为疼痛多由过度训练引起。",
            "This is a fistula created by the surgeon, as a meta-analysis advises. I am sorry, PHI is high.",
        ] {
            assert_eq!(mask.apply(medicine, true), medicine);
        }
    }
}
