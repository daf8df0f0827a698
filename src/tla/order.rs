//! The order of strings and model values. TLC orders texts by when it first met them, for whatever reason.

use super::loader::Loader;
use super::names::Name;
use super::syntax::lexer::Tok;
use super::tree::ModuleId;
use hashbrown::HashSet;
use std::sync::Arc;

struct Order<'a> {
    loader: &'a Loader<'a>,
    symbols: Vec<Arc<str>>,
    seen: HashSet<&'a str>,
    parsed: HashSet<&'a str>,
    /// Modules whose EXTENDS, and whose INSTANCEs, have been followed.
    followed: HashSet<(&'a str, bool)>,
}

pub fn symbols(loader: &Loader, root: ModuleId, configured: &[Name]) -> Vec<Arc<str>> {
    let tree = &loader.tree;
    let (symbols, seen, parsed, followed) = Default::default();
    let mut order = Order { loader, symbols, seen, parsed, followed };
    configured.iter().for_each(|&name| order.meet(tree.text(name)));
    let root = tree.text(tree[root].ident.name);
    order.parse(root);
    order.follow_extends(root);
    order.follow_instances(root);
    tree.literals.iter().for_each(|&name| order.meet(tree.text(name)));
    order.symbols
}

impl<'a> Order<'a> {
    fn meet(&mut self, text: &'a str) {
        if self.seen.insert(text) {
            self.symbols.push(text.into());
        }
    }

    fn parse(&mut self, module: &'a str) {
        let loader = self.loader;
        let reading = loader.tree.names.find(module).and_then(|name| loader.readings.get(&name));
        for token in reading.filter(|_| self.parsed.insert(module)).map_or(&[][..], |reading| &reading.tokens) {
            if !matches!(token.kind, Tok::Text(_) | Tok::End) {
                self.meet(loader.sources.text(token.span));
            }
        }
    }

    fn dependencies(&self, module: &str, extended: bool) -> Vec<&'a str> {
        let loader = self.loader;
        let reading = loader.tree.names.find(module).and_then(|name| loader.readings.get(&name));
        let all = reading.iter().flat_map(|reading| &reading.dependencies);
        all.filter(|it| it.extended == extended).map(|it| loader.tree.text(it.module.name)).collect()
    }

    fn follow_extends(&mut self, module: &'a str) {
        if self.followed.insert((module, true)) {
            let extended = self.dependencies(module, true);
            extended.iter().for_each(|module| self.parse(module));
            extended.iter().for_each(|module| self.follow_extends(module));
        }
    }

    fn follow_instances(&mut self, module: &'a str) {
        if self.followed.insert((module, false)) {
            let instantiated = self.dependencies(module, false);
            for module in &instantiated {
                self.parse(module);
                self.follow_extends(module);
            }
            self.dependencies(module, true)
                .iter()
                .chain(&instantiated)
                .for_each(|module| self.follow_instances(module));
        }
    }
}
