//! Shortens outside text for a message.

/// Outside text made fit for a one-line message: no control characters, at most `most` characters.
///
/// A judge that is asked again is shown an excerpt of its reply, so this form is part of cache keys.
pub fn excerpt(text: &str, most: usize) -> String {
    let mut characters = text.trim().chars().map(|character| if character.is_control() { ' ' } else { character });
    let mut short: String = characters.by_ref().take(most).collect();
    if characters.next().is_some() {
        short.push('…');
    }
    short
}
