//! What an entry in TLA+ is, judged by its text alone.

use super::language::Form;

/// An entry that ends with one of these goes on in the next line.
const OPEN_ENDS: [&str; 13] = ["==", "/\\", "\\/", "=>", ",", ":", "|->", "->", " LET", " IN", " IF", " THEN", " ELSE"];

/// The text with its strings emptied, and without comments to the end of a line.
fn bare(entry: &str) -> String {
    let (mut bare, mut characters) = (String::new(), entry.chars().peekable());
    while let Some(character) = characters.next() {
        if character == '\\' && characters.peek() == Some(&'*') {
            while characters.next_if(|&next| next != '\n').is_some() {}
            continue;
        }
        bare.push(character);
        while let Some(inside) = characters.next_if(|&next| character == '"' && next != '\n') {
            match inside {
                '"' => break,
                '\\' => _ = characters.next(),
                _ => {}
            }
        }
    }
    bare
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

pub fn form(entry: &str) -> Form {
    match defined_name(entry) {
        _ if bare(entry).trim().is_empty() => Form::Blank,
        _ if !entry.ends_with("\n\n") && is_unfinished(entry) => Form::Unfinished,
        Some(name) => Form::Declaration(name),
        None => Form::Expression,
    }
}

/// Only an empty line ends a list of `/\` or `\/`.
fn is_unfinished(entry: &str) -> bool {
    let text = format!(" {}", bare(entry).trim_end());
    let count = |signs: [&str; 4]| signs.iter().map(|sign| text.matches(sign).count()).sum::<usize>();
    let is_listing =
        text.lines().skip(1).any(|line| ["/\\", "\\/"].iter().any(|bullet| line.trim_start().starts_with(bullet)));
    is_listing
        || count(["(", "[", "{", "<<"]) > count([")", "]", "}", ">>"])
        || OPEN_ENDS.iter().any(|end| text.ends_with(end))
}

/// What an entry defines, if it is a definition: a name, or the sign of an infix operator.
pub fn defined_name(entry: &str) -> Option<String> {
    let text = bare(entry);
    let head = text.split_once("==").or_else(|| text.split_once('≜')).map(|parts| parts.0.trim())?;
    let is_local = words(head).any(|word| word == "LET");
    match head.split_whitespace().collect::<Vec<_>>()[..] {
        _ if is_local => None,
        [_, sign, _] if !head.contains(['(', '[']) => Some(sign.into()),
        _ => words(&text).find(|&word| word != "RECURSIVE").map(String::from),
    }
}

/// The names in a module's lists of constants.
pub fn constants(text: &str) -> Vec<String> {
    let (text, mut names) = (bare(text), Vec::new());
    for list in text.split("CONSTANT").skip(1) {
        for item in list.strip_prefix('S').unwrap_or(list).split(',') {
            let mut parts = words(item).filter(|&word| word != "_");
            names.extend(parts.next().map(String::from));
            if parts.next().is_some() {
                break;
            }
        }
    }
    names
}

#[cfg(test)]
mod tests {
    #[test]
    fn constants_are_found_up_to_the_next_unit() {
        let text = "CONSTANTS Keys, \\* all of them, really\n  Cost(_, _), Size\nVARIABLES x, y\nCONSTANT N\n====";
        assert_eq!(super::constants(text), ["Keys", "Cost", "Size", "N"]);
    }
}
