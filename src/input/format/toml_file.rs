//! Parses configs, rubrics and task files, with errors that name the line and the nearest right key.

use serde::de::DeserializeOwned;

use super::decode::unfenced;
use super::limits::LARGEST_TOML;
use crate::domain::notice::{Result, anyhow, ensure};
use crate::text::names::suggest;

/// The message never quotes the line, which may hold a key.
pub fn parse_toml<T: DeserializeOwned>(name: &str, text: &str) -> Result<T> {
    ensure!(text.len() <= LARGEST_TOML, "{name} is larger than {} MiB; is it the right file?", LARGEST_TOML >> 20);
    let text = unfenced(text);
    toml::from_str(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        let message = error.message().trim();
        let mut quoted = message.split('`').skip(1).step_by(2);
        let line_has = |chars: &[char]| text.lines().nth(line - 1).is_some_and(|line| line.contains(chars));
        let expects_a_number = ["i32", "u32", "u64", "usize", "f64"].iter().any(|kind| message.ends_with(kind));
        let cause = match (message.split('`').next(), quoted.next()) {
            (Some("unknown field "), Some("api_key" | "key" | "token")) => {
                "keys are not kept in files; put it in an environment variable and name that with `api_key_env`".into()
            }
            (Some("unknown field "), Some(key)) => format!("the key `{key}` is unknown; {}", suggest(key, quoted)),
            (Some("unknown variant "), Some(word)) => format!("`{word}` is unknown; {}", suggest(word, quoted)),
            _ if message.starts_with("invalid type: string") && expects_a_number => {
                "a number is wanted here; write it without quotes".into()
            }
            _ if line_has(&['\u{a0}', '\u{3000}']) => {
                format!("{message}; the line has a no-break or full-width space, so type its spaces again")
            }
            _ if line_has(&['“', '”', '＝']) => {
                format!("{message}; TOML needs plain \" and =, not their Chinese forms")
            }
            _ => message.to_owned(),
        };
        anyhow!("{name}: line {line}: {cause}")
    })
}
