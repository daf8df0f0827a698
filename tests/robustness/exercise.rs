//! What must hold of the parsers on any input at all. The fuzz target uses this too.

use kripke::ir::Model;
use kripke::pluscal::{self, Edit};
use kripke::quint;
use kripke::report::text::Page;
use kripke::source::{Diagnostic, Severity, Sources, decode};
use kripke::tla::{self, Failure, Loaded, Request};

/// Loads a module with its configuration, translates any algorithm in it, and shows every diagnostic.
pub fn front_end(module: &[u8], config: &[u8]) {
    let module = decode(module);
    shown(tla::load(&Request::from_text(&module, &decode(config))));
    if let Some(once) = translated(&module) {
        assert_eq!(translated(&once).as_ref(), Some(&once), "a second translation differs");
    }
}

/// Loads a Quint file as a model, which it exports, and as tests.
pub fn quint_front_end(file: &[u8]) {
    let overlay = vec![("language.qnt".into(), decode(file))];
    let request = Request { path: "language.qnt".into(), overlay, sealed: true, ..Request::default() };
    if let Some(model) = shown(quint::load(&request)) {
        show(&quint::export::to_tla(&model, "Test").diagnostics, &model.sources);
        assert!(quint::testing::load(&request, &|_| true).is_ok(), "a model's modules are refused for testing");
    }
}

fn shown(result: Result<Loaded, Failure>) -> Option<Model> {
    match &result {
        Ok(loaded) => show(&loaded.warnings, &loaded.model.sources),
        Err(Failure { diagnostics, sources, .. }) => {
            assert!(diagnostics.iter().any(|each| each.severity == Severity::Error), "a failure without an error");
            show(diagnostics, sources);
        }
    }
    result.ok().map(|loaded| loaded.model)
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
