//! Writes a command as a shell would take it.

use crate::text::secrets::without_login;

/// The words as a command for a shell, without passwords.
pub fn command_line(words: Vec<String>) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./=:%,@+".contains(c);
    let quoted =
        words.iter().map(|word| without_login(word)).map(|word| match !word.is_empty() && word.chars().all(is_plain) {
            true => word,
            false => format!("'{}'", word.replace('\'', r"'\''")),
        });
    std::iter::once("clinjudge".to_owned()).chain(quoted).collect::<Vec<_>>().join(" ")
}
