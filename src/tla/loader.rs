//! Finds, reads and resolves the modules of a specification.

use super::levels::Levels;
use super::names::Name;
use super::resolve::Resolver;
use super::syntax::ast::{self, Ident};
use super::syntax::lexer::{self, Token};
use super::syntax::{Dependency, Parser, Parsing};
use super::tree::{Item, Kind, ModuleId, Ref, Symbol, Tree};
use super::{Request, modules};
use crate::pluscal;
use crate::source::{Diagnostic, FileId, Severity, Sources, Span};
use hashbrown::{HashMap, HashSet};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

const MAX_CHAIN: usize = 1000;

/// What the order of symbols needs to know of a module's text.
pub struct Reading {
    pub tokens: Vec<Token>,
    pub dependencies: Vec<Dependency>,
    pub built_in: bool,
    /// Its part of the tree's literals.
    pub literals: Range<usize>,
}

pub struct Loader<'a> {
    pub request: &'a Request,
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    pub tree: Tree,
    pub levels: Levels,
    pub modules: HashMap<Name, ModuleId>,
    pub readings: HashMap<Name, Reading>,
    sought: HashSet<Name>,
    /// Modules being loaded, the root first.
    chain: Vec<Name>,
    /// The root's file, and where its module ends. More modules may follow.
    appendix: Option<(FileId, usize)>,
    /// Some module could not be parsed, so resolving others would only add noise.
    broken: bool,
}

impl<'a> Loader<'a> {
    pub fn new(request: &'a Request) -> Self {
        let (sources, diagnostics, tree, levels, modules, readings, sought, chain) = Default::default();
        Loader {
            request,
            sources,
            diagnostics,
            tree,
            levels,
            modules,
            readings,
            sought,
            chain,
            appendix: None,
            broken: false,
        }
    }

    pub fn failed(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    pub fn error<T>(&mut self, span: impl Into<Option<Span>>, message: impl Into<String>) -> Option<T> {
        self.diagnostics.push(Diagnostic::error(span, message));
        None
    }

    pub fn read(&self, path: &Path) -> io::Result<String> {
        self.request.read(path)
    }

    /// Runs a grammar over part of a file.
    pub fn parse<T>(
        &mut self,
        file: FileId,
        range: Range<usize>,
        grammar: impl FnOnce(&mut Parser) -> Parsing<T>,
    ) -> Option<(T, Reading)> {
        let source = self.sources.file(file);
        let tokens = lexer::tokenize(file, &source.text, range, &mut self.tree.names);
        let mut parser = Parser::new(&source.text, &tokens, &mut self.tree.names);
        let parsed = grammar(&mut parser);
        let Parser { dependencies, mut errors, .. } = parser;
        let parsed = parsed.map_err(|error| errors.push(*error)).ok().filter(|_| errors.is_empty());
        self.diagnostics.append(&mut errors);
        Some((parsed?, Reading { tokens, dependencies, built_in: source.built_in, literals: 0..0 }))
    }

    /// Parses the first module of a file from an offset on.
    fn parse_module(&mut self, file: FileId, from: usize) -> Option<(ast::Module, Reading)> {
        let text = &self.sources.file(file).text;
        let Some((header, _)) = lexer::banners(text, from, "MODULE").next() else {
            return self
                .error(Span { file, start: 0, end: 0 }, "this file has no line of the form `---- MODULE Name ----`");
        };
        self.parse(file, header.start..text.len(), |parser| parser.module())
    }

    /// Registers the text of a module's file, with any PlusCal algorithm translated.
    fn add_file(&mut self, path: PathBuf, text: String) -> Option<FileId> {
        let file = self.sources.add(path, text, false);
        let prepared = pluscal::prepare(&mut self.sources, file).map_err(|error| self.diagnostics.push(error)).ok()?;
        self.diagnostics.extend(prepared.notice);
        Some(prepared.file)
    }

    pub fn parse_root(&mut self) -> Option<(ast::Module, Reading)> {
        let path = &self.request.path;
        let file = match self.read(path) {
            Ok(text) => self.add_file(path.clone(), text)?,
            Err(error) => return self.error(None, format!("cannot read {}: {error}", path.display())),
        };
        let (module, reading) = self.parse_module(file, 0)?;
        self.appendix = reading.tokens.last().map(|end| (file, end.span.end as usize));
        Some((module, reading))
    }

    /// Loads the root module and all that it needs. `None` after any error.
    pub fn load_root(&mut self) -> Option<ModuleId> {
        let (module, reading) = self.parse_root()?;
        let path = &self.request.path;
        if !self.request.sealed {
            self.require_name(module.name, &path.file_stem().unwrap_or_default().to_string_lossy());
        }
        self.resolve(&module, reading).filter(|_| !self.failed())
    }

    /// Loads a module by name. `None` if there is none, or it is faulty.
    pub fn load(&mut self, name: Name, wanted_at: Option<Span>) -> Option<ModuleId> {
        if let Some(start) = self.chain.iter().position(|&open| open == name) {
            let cycle: Vec<_> = self.chain[start..].iter().chain([&name]).map(|&it| self.tree.text(it)).collect();
            self.broken = true;
            return self.error(wanted_at, format!("these modules need each other: {}", cycle.join(" -> ")));
        }
        if !self.sought.insert(name) {
            return self.modules.get(&name).copied();
        }
        let text = self.tree.names[name].clone();
        let errors = self.diagnostics.len();
        let parsed = match self.chain.len() < MAX_CHAIN {
            true => self.find(&text, wanted_at).and_then(|(file, from)| self.parse_module(file, from)),
            false => self.error(wanted_at, format!("modules depend on each other more than {MAX_CHAIN} deep")),
        };
        let parsed = parsed.filter(|(module, _)| self.require_name(module.name, &text));
        self.broken |= parsed.is_none() && self.diagnostics.len() > errors;
        let (module, reading) = parsed?;
        self.resolve(&module, reading)
    }

    fn require_name(&mut self, ident: Ident, stem: &str) -> bool {
        let name = self.tree.names[ident.name].clone();
        *name == *stem
            || self.error(ident.span, format!("module `{name}` is in {stem}.tla; the two names must match")) == Some(())
    }

    /// The file of a module, and an offset before its start.
    fn find(&mut self, name: &str, wanted_at: Option<Span>) -> Option<(FileId, usize)> {
        let (request, file_name) = (self.request, format!("{name}.tla"));
        let folders = request.path.parent().into_iter().chain(request.libs.iter().map(PathBuf::as_path));
        for path in folders.map(|folder| folder.join(&file_name)) {
            match self.read(&path) {
                Ok(text) => return Some((self.add_file(path, text)?, 0)),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => return self.error(wanted_at, format!("cannot read {}: {error}", path.display())),
            }
        }
        let appended = self.appendix.and_then(|(file, from)| {
            let (header, _) =
                lexer::banners(&self.sources.file(file).text, from, "MODULE").find(|(_, it)| *it == name)?;
            Some((file, header.start))
        });
        appended.or_else(|| Some((self.sources.add(file_name.into(), modules::text(name)?.to_owned(), true), 0)))
    }

    fn resolve(&mut self, module: &ast::Module, mut reading: Reading) -> Option<ModuleId> {
        let name = module.name.name;
        reading.dependencies.sort_by_key(|dependency| !dependency.extended);
        self.chain.push(name);
        for Dependency { module, .. } in &reading.dependencies {
            self.load(module.name, Some(module.span));
        }
        self.chain.pop();
        if self.broken {
            return None;
        }
        reading.literals.start = self.tree.literals.len();
        let (id, items) =
            Resolver::new(&mut self.tree, &self.modules, &mut self.diagnostics).file(module, reading.built_in);
        reading.literals.end = self.tree.literals.len();
        if !reading.built_in {
            self.keep_natives(id);
        }
        self.check_levels(&items);
        self.sought.insert(name);
        self.modules.insert(name, id);
        self.readings.insert(name, reading);
        Some(id)
    }

    pub fn check_levels(&mut self, items: &[Item]) {
        let mut seen = HashSet::new();
        let errors = self.levels.check(&self.tree, items);
        self.diagnostics.extend(errors.into_iter().filter(|error| seen.insert(error.span)));
    }

    /// In a user's copy of a standard module, makes native what is native in ours.
    fn keep_natives(&mut self, copy: ModuleId) {
        let name = self.tree.names[self.tree[copy].ident.name].clone();
        let Some(text) = modules::text(&name).filter(|_| modules::STANDARD.contains(&&*name)) else { return };
        let file = self.sources.add(format!("{name}.tla").into(), text.to_owned(), true);
        let native = self.tree.names.intern("NATIVE");
        for unit in self.parse_module(file, 0).map_or(Vec::new(), |(module, _)| module.units) {
            if let ast::Unit::Define(ours) = unit
                && ours.body.as_ident().is_some_and(|body| body.name == native)
                && let Some(entry) = self.tree[copy].entry(ours.ident.name)
                && let Symbol::Operator(Ref::Def(_, def)) = entry.symbol
                && self.tree[def].params.len() == ours.params.len()
                && !self.tree[def].body.as_ref().is_some_and(|body| matches!(body.kind, Kind::Native))
            {
                self.tree[def].module = copy;
                self.tree[def].body = Some(Kind::Native.at(ours.body.span));
            }
        }
    }
}
