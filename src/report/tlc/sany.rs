//! Diagnostics as SANY and the PlusCal translator word them, so that an editor can mark them in the text.

use super::{Location, is_own_module};
use crate::report::{place, printable};
use crate::source::{Diagnostic, Severity, Sources};
use std::path::{Path, absolute};

/// The modules that were read, then each diagnostic under the module that it is in.
pub fn modules(root: &Path, sources: &Sources, diagnostics: &[Diagnostic]) -> String {
    let others = sources.files().iter().filter(|file| is_own_module(file) && !file.is_generated());
    let others = others.map(|file| file.path.as_path()).filter(|&path| path != root);
    let mut text: String = [root]
        .into_iter()
        .chain(others)
        .map(|path| format!("Parsing file {}\n", absolute(path).as_deref().unwrap_or(path).display()))
        .collect();
    for diagnostic in diagnostics {
        let location = place(diagnostic, sources).map(|span| Location::of(span, sources));
        let root = root.file_stem().unwrap_or_default().to_string_lossy();
        let module = location.as_ref().map_or(&*root, |location| &location.module);
        let kind = if diagnostic.severity == Severity::Error { "Errors" } else { "Warnings" };
        text += &format!("Semantic processing of module {module}\n\n*** {kind}: 1\n\n");
        text.extend(location.as_ref().map(|location| format!("{location}\n\n")));
        text += &format!("{}\n", diagnostic.message);
        for (span, note) in &diagnostic.notes {
            let at = span.map_or(String::new(), |span| format!(" ({})", Location::of(span, sources)));
            text += &format!("{note}{at}\n");
        }
        text += "\n";
    }
    printable(&text)
}

pub fn translation(sources: &Sources, diagnostics: &[Diagnostic]) -> String {
    let describe = |diagnostic: &Diagnostic| {
        let start = diagnostic.span.map(|span| sources.start(span));
        let at = start.map_or(String::new(), |start| format!(" at line {}, column {}", start.line, start.column));
        let message = diagnostic.message.replace(char::is_control, " ");
        match diagnostic.severity {
            Severity::Error => format!("Unrecoverable error:\n -- {message}{at}.\n"),
            _ => format!("Warning: {message}{at}.\n"),
        }
    };
    diagnostics.iter().map(describe).collect()
}
