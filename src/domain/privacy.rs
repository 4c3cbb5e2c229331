//! What a run did about identifiers, and where its models are.

use std::collections::BTreeMap;
use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use url::{Position, Url};

use super::notice::{Listed, Wording, Words, kinds};
use super::serde_defaults::is_zero;
use crate::text::identifiers::IdentifierKind;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Privacy {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub masking: Option<Masking>,
    /// What the cases and the supplied answers held. It is `None` where they were not searched.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub found: Option<IdentifierCounts>,
    /// Where each called model is, by its name. The first release wrote none.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub destinations: IndexMap<String, Destination>,
    /// Whether the calls pass through a queue and its workers.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub uses_workers: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Masking {
    /// The version of the rules, which is part of the protocol.
    pub version: u32,
    /// It tells a changed list of known identifiers, and is too short to give away even a list of one name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub list_checksum: Option<String>,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub replaces_ids: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct IdentifierCounts {
    /// How often each kind occurs.
    pub by_kind: BTreeMap<IdentifierKind, usize>,
    /// How many cases hold any.
    pub cases: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Destination {
    /// Each replica's host and port.
    pub hosts: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proxy: Option<String>,
    /// What the config says, if anything.
    #[serde(default)]
    pub outside: Option<bool>,
}

/// The texts of a run, as far as they go to different places.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TextPart {
    Id,
    Title,
    /// Descriptions, questions, options, findings and earlier messages.
    Cases,
    /// References, criteria and key points.
    References,
    Examples,
    Answers,
    Passages,
}

impl IdentifierCounts {
    pub fn total(&self) -> usize {
        self.by_kind.values().sum()
    }

    pub fn listed(&self) -> Listed<KindCount> {
        Listed::all(self.by_kind.iter().map(|(&kind, &count)| KindCount::Of { kind, count }))
    }
}

/// The host and port alone, since the rest of an address may hold a password.
pub fn host_of(address: &str) -> Option<String> {
    let with_a_host = Url::parse(address).ok().filter(Url::has_host);
    let url = with_a_host.or_else(|| Url::parse(&format!("http://{address}")).ok())?;
    Some(url[Position::BeforeHost..Position::AfterPort].to_owned())
}

impl Privacy {
    /// How many identifiers were found, and what became of them.
    pub fn statements(&self) -> Vec<PrivacyStatement> {
        let mut statements = vec![self.of_the_counts()];
        if self.masking.as_ref().is_some_and(|masking| masking.replaces_ids) {
            statements.push(PrivacyStatement::IdsReplaced);
        }
        if self.uses_workers {
            statements.push(PrivacyStatement::ThroughWorkers);
        }
        statements
    }

    fn of_the_counts(&self) -> PrivacyStatement {
        let Some(counts) = &self.found else { return PrivacyStatement::NotSearched };
        let (count, cases, kinds) = (counts.total(), counts.cases, counts.listed());
        match (&self.masking, count) {
            (Some(_), 0) => PrivacyStatement::NothingToMask,
            (Some(_), _) => PrivacyStatement::Masked { count, cases, kinds },
            (None, 0) => PrivacyStatement::NoneFound,
            (None, _) => PrivacyStatement::NotMasked { count, cases, kinds },
        }
    }
}

impl Words for TextPart {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Id => wording.choose("case ids", "病例编号"),
            Self::Title => wording.choose("titles", "标题"),
            Self::Cases => wording.choose("cases and questions", "病例与问题"),
            Self::References => wording.choose("references and criteria", "参考答案与评分要点"),
            Self::Examples => wording.choose("worked examples", "示例题"),
            Self::Answers => wording.choose("answers", "回答"),
            Self::Passages => wording.choose("retrieved passages", "检索到的资料"),
        })
    }

    fn is_shareable(&self, _: &str) -> bool {
        true
    }
}

impl Words for IdentifierKind {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Name => wording.choose("name", "姓名"),
            Self::Id => wording.choose("ID number", "证件号"),
            Self::Phone => wording.choose("phone", "电话"),
            Self::Email => wording.choose("email", "邮箱"),
            Self::Address => wording.choose("address", "地址"),
            Self::Record => wording.choose("record number", "病案号等编号"),
            Self::Bed => wording.choose("bed", "床号"),
            Self::Insurance => wording.choose("insurance number", "医保号"),
            Self::BirthDate => wording.choose("birth date", "出生日期"),
        })
    }

    fn is_shareable(&self, _: &str) -> bool {
        true
    }
}

/// The hosts, with the proxy and the config's word on them.
impl Words for Destination {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        Listed::<String>::all(&self.hosts).write(wording, out)?;
        if let Some(proxy) = &self.proxy {
            out.write_str(&wording.choose(format!(" (through {proxy})"), format!("（经由 {proxy}）")))?;
        }
        if self.outside == Some(true) {
            out.write_str(wording.choose(" (outside)", "（院外）"))?;
        }
        Ok(())
    }
}

kinds! {
    pub enum KindCount {
        Of { kind: IdentifierKind, count: usize } => {
            en: "{kind} {count}",
            zh: "{kind} {count} 处",
        }
    }
}

kinds! {
    pub enum PrivacyStatement {
        NotSearched => {
            en: "Identifiers were not masked, and were not searched for.",
            zh: "未遮蔽身份信息，也未查找身份信息。",
        }
        NoneFound => {
            en: "Identifiers were not masked. A search by rules, which can miss some, found none in the data.",
            zh: "未遮蔽身份信息。按规则查找（可能有遗漏），数据中未发现身份信息。",
        }
        NotMasked { count: usize, cases: usize, kinds: Listed<KindCount> } => {
            en: "Identifiers found in the data: {count} ({kinds}); cases with any: {cases}. None was masked.",
            zh: "在 {cases} 个病例中发现 {count} 处身份信息（{kinds}），均未遮蔽。",
        }
        NothingToMask => {
            en: "Masking was on, and found no identifier in the data. Its rules can miss some.",
            zh: "已启用身份信息遮蔽，数据中未发现身份信息。规则可能有遗漏。",
        }
        Masked { count: usize, cases: usize, kinds: Listed<KindCount> } => {
            en: "Identifiers found in the data and masked: {count} ({kinds}); cases with any: {cases}. The rules can \
                 miss some, and the rest of a case can still identify a patient.",
            zh: "在 {cases} 个病例中发现并遮蔽了 {count} 处身份信息（{kinds}）。规则可能有遗漏，病例的其余内容仍可能识别出患者。",
        }
        InReplies { count: usize } => {
            en: "Identifiers masked in the models' replies: {count}.",
            zh: "模型的回复中另遮蔽了 {count} 处。",
        }
        IdsReplaced => {
            en: "The case ids were replaced.",
            zh: "病例编号已替换。",
        }
        ThroughWorkers => {
            en: "The requests and replies also pass through the queue and its workers.",
            zh: "请求和回复还会经过队列及其工作进程。",
        }
    }
}
