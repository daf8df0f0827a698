//! Reads the files of a specification.

use super::syntax::Parser;
use super::tree::{BUILT_INS, EntityId, ImportId, ModuleId, Qualifier, Tree};
use crate::source::{Diagnostic, FileId, Sources, Span};
use crate::tla::Request;
use hashbrown::HashSet;
use std::path::{Component, Path, PathBuf};

pub struct Loader<'a> {
    pub request: &'a Request,
    pub sources: &'a mut Sources,
    pub diagnostics: &'a mut Vec<Diagnostic>,
    pub tree: Tree,
}

/// The same for all ways to spell the path of a file.
fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| tidied(path))
}

/// Without the `.` and `..` that can be taken out, as Quint resolves imports.
fn tidied(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in path.components().filter(|&component| component != Component::CurDir) {
        match (component, tidy.components().next_back()) {
            (Component::ParentDir, Some(Component::Normal(_))) => _ = tidy.pop(),
            _ => tidy.push(component),
        }
    }
    tidy
}

impl Loader<'_> {
    fn parse<T>(&mut self, file: FileId, module: ModuleId, grammar: impl FnOnce(&mut Parser) -> T) -> T {
        grammar(&mut Parser::new(file, &self.sources.file(file).text, module, &mut self.tree, self.diagnostics))
    }

    fn add(&mut self, path: PathBuf, text: String, built_in: bool) {
        let file = self.sources.add(path, text, built_in);
        self.parse(file, BUILT_INS, |parser| parser.modules());
    }

    fn read(&mut self, path: PathBuf, wanted_at: Option<Span>) {
        match self.request.read(&path) {
            Ok(text) => self.add(path, text, false),
            Err(error) => {
                self.diagnostics.push(Diagnostic::error(wanted_at, format!("cannot read {}: {error}", path.display())))
            }
        }
    }

    /// Gives the modules of the root file.
    pub fn read_root(&mut self) -> Vec<ModuleId> {
        self.add("builtins.qnt".into(), include_str!("builtins.qnt").into(), true);
        self.read(self.request.path.clone(), None);
        (1..self.tree.modules.len()).map(ModuleId).collect()
    }

    /// Reads the files that are imported, and not yet read.
    pub fn read_imports(&mut self) {
        let mut seen: HashSet<_> = self.sources.files().iter().skip(1).map(|file| identity(&file.path)).collect();
        let mut next = 0;
        while next < self.tree.imports.len() {
            if let Some(source) = self.tree[ImportId(next)].source.clone() {
                let importer = self.sources.file(source.span.file).path.parent().unwrap_or(Path::new(""));
                let place = |folder: &Path| tidied(&folder.join(format!("{}.qnt", source.text)));
                let folders = [importer].into_iter().chain(self.request.libs.iter().map(|lib| &**lib));
                let path = folders
                    .map(place)
                    .find(|path| !self.request.sealed && path.exists())
                    .unwrap_or_else(|| place(importer));
                if seen.insert(identity(&path)) {
                    self.read(path, Some(source.span));
                }
            }
            next += 1;
        }
    }

    /// Adds a declaration that was typed in.
    pub fn declare(&mut self, text: &str, module: ModuleId) {
        let file = self.sources.add("<entry>".into(), text.into(), false);
        self.parse(file, module, |parser| parser.further_declaration());
    }

    /// The expressions that an option gives, as definitions without a place in the module's scope.
    pub fn formulas(&mut self, option: &str, text: &str, module: ModuleId, qualifier: Qualifier) -> Vec<EntityId> {
        let file = self.sources.add(format!("<{option}>").into(), text.into(), false);
        self.parse(file, module, |parser| parser.formulas(qualifier))
    }
}
