//! Parses configs, rubrics and task files, with errors that name the line and the nearest right key.

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;

use crate::names::suggest;

/// The message never quotes the line, which may hold a key.
pub fn parse_toml<T: DeserializeOwned>(name: &str, text: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        let message = error.message().trim();
        let mut quoted = message.split('`').skip(1).step_by(2);
        let cause = match (message.split('`').next(), quoted.next()) {
            (Some("unknown field "), Some("api_key" | "key" | "token")) => {
                "keys are not kept in files; put it in an environment variable and name that with `api_key_env`".into()
            }
            (Some("unknown field "), Some(key)) => format!("the key `{key}` is unknown; {}", suggest(key, quoted)),
            (Some("unknown variant "), Some(word)) => format!("`{word}` is unknown; {}", suggest(word, quoted)),
            _ if text.lines().nth(line - 1).is_some_and(|line| line.contains(['“', '”', '＝'])) => {
                format!("{message}; TOML needs plain \" and =, not their Chinese forms")
            }
            _ => message.to_owned(),
        };
        anyhow!("{name}: line {line}: {cause}")
    })
}
