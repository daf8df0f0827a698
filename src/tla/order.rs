//! The order of strings and model values. TLC orders texts by when it first met them, for whatever reason: in the
//! configuration, then as tokens while SANY parses module after module, then as strings while it resolves them.

use super::loader::{Loader, Reading};
use super::names::Name;
use super::syntax::lexer::Tok;
use super::tree::ModuleId;
use hashbrown::{HashMap, HashSet};
use std::sync::Arc;

/// Our built-in modules are worded differently from TLC's, so the order takes its facts from here.
const WORD_ORDER: &str = include_str!("modules/word-order.txt");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Visit {
    Parse,
    Extends,
    Instances,
    Resolve,
}

struct Order<'a> {
    loader: &'a Loader<'a>,
    facts: HashMap<(&'a str, &'a str), &'a str>,
    symbols: Vec<Arc<str>>,
    seen: HashSet<&'a str>,
    visited: HashSet<(&'a str, Visit)>,
}

pub fn symbols(loader: &Loader, root: ModuleId, configured: &[Name]) -> Vec<Arc<str>> {
    let tree = &loader.tree;
    let facts = WORD_ORDER.lines().filter_map(|line| {
        let (module, rest) = line.split_once(' ')?;
        rest.split_once(' ').map(|(topic, words)| ((module, topic), words))
    });
    let (symbols, seen, visited) = Default::default();
    let mut order = Order { loader, facts: facts.collect(), symbols, seen, visited };
    order.meet(configured.iter().map(|&name| tree.text(name)));
    order.visit("*", Visit::Parse);
    for visit in [Visit::Parse, Visit::Extends, Visit::Instances, Visit::Resolve] {
        order.visit(tree.text(tree[root].ident.name), visit);
    }
    order.meet(tree.literals.iter().map(|&name| tree.text(name)));
    order.symbols
}

impl<'a> Order<'a> {
    fn meet(&mut self, texts: impl IntoIterator<Item = &'a str>) {
        self.symbols.extend(texts.into_iter().filter(|text| self.seen.insert(text)).map(Arc::from));
    }

    /// Our reading of a module, unless TLC would have read a text of its own.
    fn reading(&self, module: &str) -> Option<&'a Reading> {
        let reading = self.loader.readings.get(&self.loader.tree.names.find(module)?)?;
        (!reading.built_in || !self.facts.contains_key(&(module, "words"))).then_some(reading)
    }

    fn fact(&self, module: &'a str, topic: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.facts.get(&(module, topic)).copied().unwrap_or_default().split_ascii_whitespace()
    }

    fn dependencies(&self, module: &'a str, extended: bool) -> Vec<&'a str> {
        let Some(reading) = self.reading(module) else {
            return self.fact(module, if extended { "extends" } else { "instances" }).collect();
        };
        let wanted = reading.dependencies.iter().filter(|dependency| dependency.extended == extended);
        wanted.map(|dependency| self.loader.tree.text(dependency.module.name)).collect()
    }

    fn visit_all(&mut self, modules: &[&'a str], visit: Visit) {
        modules.iter().for_each(|module| self.visit(module, visit));
    }

    fn visit(&mut self, module: &'a str, visit: Visit) {
        if !self.visited.insert((module, visit)) {
            return;
        }
        let Loader { sources, tree, .. } = self.loader;
        let [extended, instantiated] = [true, false].map(|extended| self.dependencies(module, extended));
        match (visit, self.reading(module)) {
            (Visit::Parse, None) => self.meet(self.fact(module, "words")),
            (Visit::Parse, Some(reading)) => {
                let words = reading.tokens.iter().filter(|token| !matches!(token.kind, Tok::Text(_) | Tok::End));
                self.meet(words.map(|token| sources.text(token.span)));
            }
            (Visit::Extends, _) => {
                self.visit_all(&extended, Visit::Parse);
                self.visit_all(&extended, visit);
            }
            (Visit::Instances, _) => {
                for module in &instantiated {
                    self.visit(module, Visit::Parse);
                    self.visit(module, Visit::Extends);
                }
                self.visit_all(&[extended, instantiated].concat(), visit);
            }
            (Visit::Resolve, reading) => {
                self.visit_all(&[extended, instantiated].concat(), visit);
                match reading {
                    Some(reading) => self.meet(tree.literals[reading.literals.clone()].iter().map(|&it| tree.text(it))),
                    None => self.meet(self.fact(module, "strings")),
                }
            }
        }
    }
}
