//! Undoes what spreadsheets and keyboards do to ids and labels.

use std::borrow::Cow;

use crate::text::characters::half_width;

/// An id as text, so that `7`, `７`, and Excel's `7.0` and `7E+00` are one id.
pub fn plain_id(id: Cow<'_, str>) -> Cow<'_, str> {
    let id = if id.is_ascii() { id } else { Cow::Owned(id.chars().map(half_width).collect()) };
    if let Some((whole, "0" | "00")) = id.split_once(['.', ','])
        && !whole.is_empty()
        && is_all_digits(whole)
    {
        return Cow::Owned(whole.to_owned());
    }
    from_exponent(&id).map_or(id, Cow::Owned)
}

/// `1.20E+01` is 12. Excel's `1.23457E+17` has lost digits, and stays as it is so that it joins nothing.
fn from_exponent(text: &str) -> Option<String> {
    let (mantissa, exponent) = text.split_once("E+").or_else(|| text.split_once("e+"))?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let (shifted, rest) = fraction.split_at_checked(exponent.parse().ok()?)?;
    let digits = format!("{whole}{shifted}");
    let is_whole_number = is_all_digits(&digits) && rest.bytes().all(|byte| byte == b'0');
    if whole.len() == 1 && is_whole_number { Some(digits) } else { None }
}

fn is_all_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::plain_id;

    #[test]
    fn an_exponent_is_undone_only_where_no_digit_is_lost() {
        assert_eq!(plain_id("1.20E+01".into()), "12");
        for id in ["1.23457E+17", "1.25E+01", "1e3"] {
            assert_eq!(plain_id(id.into()), id);
        }
    }
}
