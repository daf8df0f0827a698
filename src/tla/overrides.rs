//! What a configuration replaces.

use super::tree::{Ident, ParameterId, Ref, Tree};
use crate::source::Diagnostic;
use hashbrown::HashMap;

/// What the configuration puts in the place of constants and definitions. Replacements are read in the root module.
#[derive(Default)]
pub struct Overrides {
    /// Apply to the name as the root module sees it.
    pub exact: HashMap<Ref, Ref>,
    /// Apply also through any further instances: `name <- [Module] …`.
    pub everywhere: HashMap<Ref, Ref>,
    /// Constants that are left without a value, since a predicate gives them theirs.
    pub open: Vec<ParameterId>,
}

impl Overrides {
    pub fn get(&self, target: &Ref) -> Option<&Ref> {
        self.exact.get(target).or_else(|| {
            let Ref::Def(via, def) = target else { return None };
            (0..=via.len()).find_map(|skipped| self.everywhere.get(&Ref::Def(via[skipped..].into(), *def)))
        })
    }

    /// Makes sure that no replacement is itself replaced. Fails with something on a loop, if there is one.
    pub fn shorten(&mut self) -> Result<(), Ref> {
        let longest = self.exact.len() + self.everywhere.len();
        let shortened = |table: &HashMap<Ref, Ref>| {
            let end = |first| {
                std::iter::successors(Some(first), |&it| self.get(it)).take(longest + 1).last().unwrap_or(first)
            };
            let ends = table.iter().map(|(target, first)| (target.clone(), end(first).clone()));
            ends.map(|pair| if self.get(&pair.1).is_none() { Ok(pair) } else { Err(pair.1) }).collect::<Result<_, _>>()
        };
        (self.exact, self.everywhere) = (shortened(&self.exact)?, shortened(&self.everywhere)?);
        Ok(())
    }
}

pub fn missing_value(tree: &Tree, constant: ParameterId) -> Diagnostic {
    let (Ident { name, span }, arity) = (tree[constant].ident, tree[constant].arity);
    let name = tree.text(name);
    let advice = match arity {
        0 => format!("write `CONSTANT {name} = …` in the configuration, or pass `--const {name}=…`"),
        _ => format!("write `CONSTANT {name} <- SomeOperator` in the configuration"),
    };
    Diagnostic::error(span, format!("the constant `{name}` has no value")).with_note(None, advice)
}
