//! Writes a command as a shell would take it.

use std::borrow::Cow;

use shlex::Quoter;

use super::secrets::without_login;

/// The words as a command for a shell, without passwords.
pub fn command_line(words: Vec<String>) -> String {
    let mut line = "clinjudge".to_owned();
    for word in words {
        line.push(' ');
        line.push_str(&quoted(&without_login(&word)));
    }
    line
}

/// One word, in quotes if a shell needs them.
pub fn quoted(word: &str) -> Cow<'_, str> {
    // shlex also quotes Chinese, `=`, `%` and `,`. An argument needs no quotes for them, and reads better without.
    let is_plain = |character: char| character.is_alphanumeric() || "-_./=:%,@+".contains(character);
    if !word.is_empty() && word.chars().all(is_plain) {
        return Cow::Borrowed(word);
    }
    Quoter::new().allow_nul(true).quote(word).expect("shlex refuses only NUL, which is allowed here")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line_of(words: &[&str]) -> String {
        command_line(words.iter().map(|&word| word.to_owned()).collect())
    }

    #[test]
    fn common_arguments_stand_without_quotes() {
        assert_eq!(line_of(&["病例.xlsx", "a=b", "a/b.csv", "1,2", "5%"]), "clinjudge 病例.xlsx a=b a/b.csv 1,2 5%");
    }

    #[test]
    fn other_arguments_are_quoted() {
        assert_eq!(line_of(&["", "病例 1.csv", "$HOME", "it's"]), r#"clinjudge '' '病例 1.csv' '$HOME' "it's""#);
    }

    #[test]
    fn a_password_is_left_out() {
        assert_eq!(line_of(&["redis://user:word@host:1"]), "clinjudge redis://host:1");
    }
}
