//! `clinjudge.toml`: endpoints and models, checked before anything is spent.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Deserialize;

use super::application::Description;
use super::blind_names;
use super::endpoint::Endpoint;
use super::model_entry::ModelEntry;
use crate::domain::manifest::LEXICAL;
use crate::domain::model::Model;
use crate::domain::notice::{Common, Context, Result, Suggestion, bail, ensure, kinds};
use crate::domain::serde_defaults::first_format;
use crate::input::{InputFile, parse_toml};
use crate::text::thinking::OwnMarkers;

pub const DEFAULT_PATH: &str = "clinjudge.toml";
const FORMAT: u32 = 1;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    #[serde(default = "first_format")]
    format: u32,
    /// A label for prices, such as CNY. Nothing is converted.
    pub currency: Option<String>,
    /// Every run and every graded dialogue is masked.
    #[serde(default)]
    pub mask_identifiers: bool,
    /// A rating study hides these names too.
    #[serde(default)]
    pub blind_names: Vec<String>,
    #[serde(default)]
    pub endpoints: IndexMap<String, Endpoint>,
    #[serde(default)]
    models: IndexMap<String, ModelEntry>,
    /// It is `None` when there is no config file.
    #[serde(skip)]
    path: Option<PathBuf>,
}

impl Config {
    /// A named file must exist. The default one need not, since some commands call no model.
    pub fn load(named: Option<&Path>) -> Result<Self> {
        let path = named.unwrap_or(Path::new(DEFAULT_PATH));
        if named.is_none() && !path.exists() {
            return Ok(Self::default());
        }
        let file = InputFile::open(path)?;
        let mut config = Self::parse(&file.name, &file.text()?)?;
        config.path = Some(path.to_owned());
        let folder = config.folder().to_owned();
        for endpoint in config.endpoints.values_mut() {
            if let Some(ca_file) = &mut endpoint.ca_file {
                *ca_file = folder.join(&ca_file);
            }
        }
        Ok(config)
    }

    pub fn parse(file: &str, text: &str) -> Result<Self> {
        let mut config: Self = parse_toml(file, text)?;
        ensure!(
            config.format <= FORMAT,
            Common::FileOfNewerFormat { file: file.to_owned(), format: config.format.into() }
        );
        blind_names::check(file, &config.blind_names)?;
        for (name, endpoint) in &mut config.endpoints {
            endpoint.fill_in_base_url();
            let in_table = || ConfigRefusal::InEndpoint { file: file.to_owned(), name: name.clone() };
            endpoint.check().with_context(in_table)?;
            Description::of(endpoint).with_context(in_table)?;
        }
        for (name, entry) in &config.models {
            let in_table = || ConfigRefusal::InModel { file: file.to_owned(), name: name.clone() };
            config.check_model(name, entry).with_context(in_table)?;
        }
        Ok(config)
    }

    /// Where the user's own `rubrics/`, `prompts/` and `reports/` are looked for.
    pub fn folder(&self) -> &Path {
        self.path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
    }

    pub fn model(&self, name: &str) -> Result<Model> {
        let entry = self.entry(name)?;
        let endpoint = &self.endpoints[&entry.endpoint];
        let application = Description::of(endpoint)?.map(|description| description.as_remembered());
        Ok(Model { endpoint: endpoint.identity()?, sampling: entry.sampling(name, application), price: entry.price() })
    }

    /// Puts a revision in place of the one in the file.
    pub fn set_revision(&mut self, name: &str, revision: &str) -> Result<()> {
        self.entry(name)?;
        self.models[name].revision = Some(revision.to_owned());
        Ok(())
    }

    /// Supplied answers can name their model as the config does, or as its server does.
    pub fn thinking_of(&self, model: &str) -> Option<OwnMarkers> {
        match self.models.get(model) {
            Some(entry) => entry.thinking(),
            None => self.models.values().filter(|entry| entry.is_served_as(model)).find_map(ModelEntry::thinking),
        }
    }

    /// Whether a model goes by this name, in the config or at its server.
    pub fn knows(&self, model: &str) -> bool {
        self.models.contains_key(model) || self.models.values().any(|entry| entry.is_served_as(model))
    }

    pub fn model_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.models.keys().map(String::as_str)
    }

    /// A model's endpoint, with its name.
    pub fn endpoint_of(&self, model: &str) -> Result<(&str, &Endpoint)> {
        let name = &self.entry(model)?.endpoint;
        Ok((name, &self.endpoints[name]))
    }

    pub fn streams(&self, model: &str) -> Result<bool> {
        let entry = self.entry(model)?;
        Ok(entry.stream.unwrap_or(self.endpoints[&entry.endpoint].stream))
    }

    fn entry(&self, name: &str) -> Result<&ModelEntry> {
        self.models.get(name).with_context(|| match &self.path {
            None => ConfigRefusal::NoConfig { model: name.to_owned(), file: DEFAULT_PATH },
            Some(path) => ConfigRefusal::NoSuchModel {
                path: path.clone(),
                model: name.to_owned(),
                suggestion: Suggestion::new(name, self.model_names()),
            },
        })
    }

    fn check_model(&self, name: &str, entry: &ModelEntry) -> Result<()> {
        ensure!(name != LEXICAL, ConfigRefusal::NameOfTheBuiltInJudge { name: LEXICAL });
        if !self.endpoints.contains_key(&entry.endpoint) {
            let suggestion = Suggestion::new(&entry.endpoint, self.endpoints.keys().map(String::as_str));
            bail!(ConfigRefusal::NoSuchEndpoint { endpoint: entry.endpoint.clone(), suggestion });
        }
        if let Some(description) = Description::of(&self.endpoints[&entry.endpoint])? {
            description.check_model(&entry.extra, self.streams(name)?)?;
        }
        entry.check()
    }
}

kinds! {
    enum ConfigRefusal {
        InEndpoint { file: String, name: String } => {
            en: "{file}: [endpoints.{name}]",
            zh: "{file}：[endpoints.{name}]",
        }
        InModel { file: String, name: String } => {
            en: "{file}: [models.{name}]",
            zh: "{file}：[models.{name}]",
        }
        NoConfig { model: String, file: &'static str } => {
            en: "the model `{model}` needs a config, and there is no {file} here; run `clinjudge init`",
            zh: "模型 `{model}` 需要配置文件，而当前文件夹中没有 {file}；请运行 `clinjudge init`",
            service: {
                en: "the model `{model}` needs a config, and the server was started without a {file}",
                zh: "模型 `{model}` 需要配置文件，而服务启动时没有 {file}",
            },
        }
        NoSuchModel { path: PathBuf, model: String, suggestion: Suggestion } => {
            en: "{path} has no [models.{model}]; {suggestion}",
            zh: "{path} 中没有 [models.{model}]；{suggestion}",
        }
        NoSuchEndpoint { endpoint: String, suggestion: Suggestion } => {
            en: "there is no [endpoints.{endpoint}]; {suggestion}",
            zh: "没有 [endpoints.{endpoint}]；{suggestion}",
        }
        NameOfTheBuiltInJudge { name: &'static str } => {
            en: "`{name}` is the built-in judge; choose another name",
            zh: "`{name}` 是内置评审的名称；请另取一个名称",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Config;
    use crate::domain::notice::{FrontEnd, Language, Refusal, Wording, Words};
    use crate::settings::endpoint::Service;

    /// The endpoint's extra line is line 3, and the model's is line 6.
    fn refusal(endpoint: &str, model: &str) -> Refusal {
        let text = format!("[endpoints.lab]\nbase_url='http://h/v1'\n{endpoint}\n[models.m]\nendpoint='lab'\n{model}");
        Config::parse("c.toml", &text).unwrap_err()
    }

    fn chinese(refusal: &Refusal) -> String {
        refusal.words(Wording::new(Language::Chinese, FrontEnd::CommandLine))
    }

    #[test]
    fn mistakes_are_named_with_their_place_and_fix() {
        assert_eq!(
            refusal("concurency=2", "").english(),
            "c.toml: line 3: the key `concurency` is unknown; did you mean `concurrency`?"
        );
        assert_eq!(
            refusal("provider='azur'", "").english(),
            "c.toml: line 3: `azur` is unknown; did you mean `azure`?"
        );
        assert!(refusal("rpm=0", "").english().contains("[endpoints.lab]: rpm must be at least 1"));
        assert!(refusal("timeout_s=nan", "").english().contains("timeout_s must be above 0 and at most 86400"));
        assert!(refusal("", "price_input=1").english().contains("both price_input and price_output"));
        assert!(refusal("", "extra={n=3}").english().contains("`n` cannot go in `extra`"));
    }

    #[test]
    fn a_wrong_key_a_wrong_type_and_a_missing_key_have_chinese_words() {
        assert_eq!(
            chinese(&refusal("concurency=2", "")),
            "c.toml：第 3 行：键 `concurency` 无法识别；是否想写 `concurrency`？"
        );
        assert_eq!(chinese(&refusal("rpm='600'", "")), "c.toml：第 3 行：这里需要数字；请不要加引号");

        let wrong_type = refusal("", "system=1");
        assert_eq!(wrong_type.english(), "c.toml: line 6: invalid type: integer `1`, expected a string");
        assert_eq!(chinese(&wrong_type), "c.toml：第 6 行：`models.m.system` 的类型不对，应为文本");

        let missing_key = refusal("", "[models.other]");
        assert_eq!(missing_key.english(), "c.toml: line 6: missing field `endpoint`");
        assert_eq!(chinese(&missing_key), "c.toml：第 6 行：`models.other` 缺少键 `endpoint`；请添加");
    }

    #[test]
    fn of_several_mistakes_the_first_in_the_file_is_named() {
        let message = refusal("timeout_s=nan\ntpn=1\nconcurency=2", "").english();
        assert!(message.starts_with("c.toml: line 4: the key `tpn` is unknown"), "{message}");
    }

    #[test]
    fn a_key_pasted_into_the_file_is_not_repeated() {
        for line in ["api_key='sk-secret'", "api_key_env='sk-secret'", "api_key_env=sk-secret"] {
            let refusal = refusal(line, "");
            for message in [refusal.english(), chinese(&refusal)] {
                assert!(message.starts_with("c.toml"), "{message}");
                assert!(!message.contains("secret"), "{message}");
            }
        }
    }

    #[test]
    fn an_azure_address_keeps_its_query_out_of_the_manifest() {
        let url = "https://x.openai.azure.com/openai/deployments/d/chat/completions?api-version=1";
        let config = Config::parse("c", &format!("endpoints.a.base_url='{url}'\nmodels.m.endpoint='a'")).unwrap();
        assert_eq!(config.endpoints["a"].service(), Service::Azure);
        let stored = config.model("m").unwrap().endpoint;
        let (address, _hash) = stored.split_once('#').unwrap();
        assert_eq!(address, "https://x.openai.azure.com/openai/deployments/d");
    }
}
