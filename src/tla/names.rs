//! Interned spellings, and guesses at what a misspelt one meant.

use hashbrown::HashMap;
use std::sync::Arc;

/// An identifier, the canonical spelling of an operator, or the contents of a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(u32);

#[derive(Default)]
pub struct Names {
    texts: Vec<Arc<str>>,
    ids: HashMap<Arc<str>, Name>,
}

impl Names {
    pub fn intern(&mut self, text: &str) -> Name {
        self.find(text).unwrap_or_else(|| {
            let (name, text) = (Name(self.texts.len() as u32), Arc::<str>::from(text));
            self.texts.push(text.clone());
            self.ids.insert(text, name);
            name
        })
    }

    pub fn find(&self, text: &str) -> Option<Name> {
        self.ids.get(text).copied()
    }
}

impl std::ops::Index<Name> for Names {
    type Output = Arc<str>;

    fn index(&self, name: Name) -> &Arc<str> {
        &self.texts[name.0 as usize]
    }
}

/// Advice that names the candidate nearest to `wrong`, if one is near enough.
pub fn suggestion<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    const LONGEST: usize = 80;
    let tolerance = if wrong.len() > LONGEST { return None } else { wrong.len() / 3 };
    let lower = wrong.to_ascii_lowercase();
    let plausible = candidates.into_iter().filter(|&it| it != wrong && it.len().abs_diff(wrong.len()) <= tolerance);
    let (distance, nearest) = plausible.map(|it| (strsim::osa_distance(&lower, &it.to_ascii_lowercase()), it)).min()?;
    (distance <= tolerance).then(|| format!("did you mean `{nearest}`?"))
}

/// "1 argument", "2 arguments".
pub fn arguments(count: usize) -> String {
    match count {
        0 => "no arguments".into(),
        1 => "1 argument".into(),
        _ => format!("{count} arguments"),
    }
}
