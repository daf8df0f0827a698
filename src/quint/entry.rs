//! Expressions that are typed in, with any declarations that were typed before them.

use super::lower::{Lowerer, Mode};
use super::syntax::Parser;
use super::testing::states;
use super::tree::{BUILT_INS, Tree};
use super::{Need, configure, run};
use crate::engine::{Limits, Observer, Step, Verdict};
use crate::eval::{Machine, Runtime, on_large_stack};
use crate::ir::{Expr, Model};
use crate::source::{Diagnostic, FileId};
use crate::tla::{Failure, Loaded, Request};
use crate::value::{Datum, Value};

/// For entries without a file.
pub fn empty_module() -> Request {
    Request {
        path: "repl.qnt".into(),
        overlay: vec![("repl.qnt".into(), "module repl {}".into())],
        ..Request::default()
    }
}

/// An expression in the scope of the main module, to which the declarations are added. The model has no behaviour,
/// and only what the expression uses.
pub fn load(request: &Request, declarations: &[&str], text: &str) -> Result<(Loaded, Expr), Failure> {
    let ((model, expr), parsed) = run(request, |loader| {
        let spec = loader.specification(Need::Expression(declarations, text))?;
        let mut lowerer = Lowerer::new(&spec);
        let expr = lowerer.body_of(&spec.formulas.expression.ok_or(Verdict::ParseError)?.into(), Mode::Run);
        Ok((configure::finish(&spec, lowerer, loader.diagnostics).ok_or(Verdict::ConfigError)?, expr))
    })?;
    Ok((parsed.with(model), expr))
}

/// Evaluates a loaded expression in a state. Gives its value as Quint writes it, and the steps that it has taken.
pub fn execute(
    model: &Model,
    expr: &Expr,
    state: &[(String, Datum)],
    limits: &Limits,
    observer: &dyn Observer,
) -> Result<(Datum, Vec<Step>), Diagnostic> {
    on_large_stack(|| {
        let runtime = Runtime::new(model, limits, observer);
        let mut machine = Machine::new(&runtime, 0);
        machine.begin_run(limits.seed);
        let value = |name: &str| Value::from_datum(&state.iter().find(|(own, _)| own == name)?.1, &runtime.heap).ok();
        machine.set_current(&Vec::from_iter(
            model.variables.iter().map(|variable| value(&variable.name).unwrap_or(Value::NONE)),
        ));
        let result = machine.compile(expr).built(&mut machine);
        machine.flush_printed();
        let result = result.map_err(|error| runtime.diagnose(&error))?;
        if result == Value::TRUE && machine.next().iter().any(|value| !value.is_none()) {
            machine.shift();
        }
        Ok((model.written(expr.span, &result.to_datum()), states(&machine)))
    })
}

/// What a text is, as far as its syntax tells.
#[derive(Debug, PartialEq)]
pub enum Form {
    Blank,
    /// More text could complete it.
    Unfinished,
    /// With the name that it declares; an import or a pattern goes by its whole text.
    Declaration(String),
    /// Or a mistake.
    Expression,
}

pub fn form(text: &str) -> Form {
    let (mut tree, mut errors) = (Tree::default(), Vec::new());
    Parser::new(FileId(0), text, BUILT_INS, &mut tree, &mut errors).form()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_are_told_apart() {
        for (text, expected) in [
            (" // nothing", Form::Blank),
            ("pure def f(a) = a + 1", Form::Declaration("f".into())),
            ("import M.*", Form::Declaration("import M.*".into())),
            ("val a = 1 a + 1", Form::Expression),
            ("x' = 1", Form::Expression),
            ("1 + )", Form::Expression),
            ("action a = all {\n x' = 1,", Form::Unfinished),
            ("if (a) 1", Form::Unfinished),
            ("val a =", Form::Unfinished),
        ] {
            assert_eq!(form(text), expected, "{text}");
        }
    }
}
