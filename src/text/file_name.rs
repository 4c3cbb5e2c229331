//! Makes file names from outside text.

const MOST_CHARACTERS: usize = 60;

/// Turns a name from outside into one that cannot name a path or a hidden file.
pub fn safe_for_a_file(name: &str) -> String {
    let mut safe = String::new();
    for character in name.chars().take(MOST_CHARACTERS) {
        let is_safe = character.is_alphanumeric() || matches!(character, '-' | '.');
        safe.push(if is_safe { character } else { '_' });
    }
    if safe.is_empty() || safe.starts_with('.') {
        safe.insert(0, '_');
    }
    safe
}
