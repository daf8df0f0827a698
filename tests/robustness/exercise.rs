//! What must hold of the parsers on any input at all. The fuzz target uses this too.

use kripke::pluscal::{self, Edit};
use kripke::report::text::Page;
use kripke::source::{Diagnostic, Severity, Sources, decode};
use kripke::tla::{self, Failure, Request};

/// Loads a module with its configuration, translates any algorithm in it, and shows every diagnostic.
pub fn front_end(module: &[u8], config: &[u8]) {
    let module = decode(module);
    match tla::load(&Request::from_text(&module, &decode(config))) {
        Ok(loaded) => show(&loaded.warnings, &loaded.model.sources),
        Err(Failure { diagnostics, sources, .. }) => {
            assert!(diagnostics.iter().any(|each| each.severity == Severity::Error), "a failure without an error");
            show(&diagnostics, &sources);
        }
    }
    if let Some(once) = translated(&module) {
        assert_eq!(translated(&once).as_ref(), Some(&once), "a second translation differs");
    }
}

/// The module with a translation in it, if it has an algorithm without errors.
pub fn translated(module: &str) -> Option<String> {
    let mut sources = Sources::default();
    let file = sources.add("Test.tla".into(), module.to_owned(), false);
    let edit = pluscal::translate(file, module).map_err(|error| show(&[error], &sources));
    let Edit { range, text } = edit.ok()??;
    Some([&module[..range.start], &text, &module[range.end..]].concat())
}

fn show(diagnostics: &[Diagnostic], sources: &Sources) {
    for span in diagnostics.iter().filter_map(|diagnostic| diagnostic.span) {
        let span = sources.original(span);
        assert!(span.start <= span.end && span.end as usize <= sources.file(span.file).text.len(), "{span:?}");
    }
    let shown = Page { sources, width: 100, full_states: false }.diagnostics(diagnostics);
    assert_eq!(shown.is_empty(), diagnostics.is_empty());
}
