//! The part of Java's format strings that makes sense for text: `%s`, `%2$s`, `%8s`, `%-8s`, `%%` and `%n`.

use crate::value::{Result, fail};
use std::fmt::Write;

/// The template with the texts put in. They are not searched for `%` in turn.
pub fn fill(template: &str, texts: &[impl AsRef<str>]) -> Result<String> {
    let (mut result, mut rest, mut in_turn) = (String::new(), template, 0..);
    while let Some((before, after)) = rest.split_once('%') {
        result.push_str(before);
        let conversion = after.trim_start_matches(|it: char| it.is_ascii_digit() || it == '$' || it == '-');
        let modifiers = &after[..after.len() - conversion.len()];
        let (position, width) = modifiers.split_once('$').map_or((None, modifiers), |(at, width)| (Some(at), width));
        let mut characters = conversion.chars();
        match (characters.next(), if width.is_empty() { Ok(0) } else { width.parse::<i16>() }) {
            (Some('%'), Ok(0)) => result.push('%'),
            (Some('n'), Ok(0)) => result.push('\n'),
            (Some('s'), Ok(width)) => {
                let index = position.map_or_else(|| in_turn.next(), |at| at.parse::<usize>().ok()?.checked_sub(1));
                let Some(text) = index.and_then(|index| texts.get(index)).map(AsRef::as_ref) else {
                    return fail(format!("there is no value for %{modifiers}s in the template {template:?}"));
                };
                let size = usize::from(width.unsigned_abs());
                _ = if width < 0 { write!(result, "{text:<size$}") } else { write!(result, "{text:>size$}") };
            }
            _ => return fail(format!("the template {template:?} has a % that is not %s, %1$s, %n or %%")),
        }
        rest = characters.as_str();
    }
    Ok(result + rest)
}

#[cfg(test)]
mod tests {
    use super::fill;

    #[test]
    fn texts_go_in_by_turn_or_by_position() {
        assert_eq!(fill("%2$s,%s,%s,%1$3s,%1$-3s%%%n", &["a", "%s"]).unwrap(), "%s,a,%s,  a,a  %\n");
        for template in ["%", "%d", "%s%s", "%0$s", "%2$s", "%99999s", "%é"] {
            assert!(fill(template, &["a"]).is_err(), "{template}");
        }
    }
}
