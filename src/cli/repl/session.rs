//! What the REPL's entries do. The spec is loaded anew for each, so an edit takes effect at once.

use super::language::{Form, Language};
use crate::cli::output::{Output, page, print_diagnostics};
use crate::engine::{Limits, Step, Verdict};
use crate::eval::{Dice, Flags, Runtime};
use crate::ir::{Behaviour, Expr, Model};
use crate::report::stream::Stream;
use crate::simulate::explore;
use crate::source::{Diagnostic, Sources};
use crate::tla::{Failure, Request};
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

const HELP: &str = "\
EXPRESSION       its value in the current state; an action takes one of its steps
DEFINITION       replaces an earlier one of its name
:load FILE       use this module, and its configuration
:actions         list the steps that are enabled, or at first the initial states
:step [N|ACTION] take a step: a random one, that with this number, or one of this action
:back [N]        take back one step, or N
:state           show the current state
:trace           show the behaviour so far
:save FILE       write it to a new file, in ITF
:help            show this
:quit            leave; so does Ctrl-D
";

/// The entry has failed, and the user has been told why.
pub struct Told;

pub struct Session {
    pub request: Request,
    pub language: Language,
    has_file: bool,
    pub limits: Limits,
    pub output: Output,
    pub dice: Dice,
    /// Each with its name.
    definitions: Vec<(String, String)>,
    /// Those of the module.
    names: Vec<String>,
    pub behaviour: Vec<Step>,
    /// The same in the language's notation.
    pub shown: Vec<Step>,
    /// Of the first entry that failed.
    pub verdict: Verdict,
}

impl Session {
    pub fn new(request: Request, has_file: bool, limits: Limits, output: Output) -> Session {
        let (definitions, names, behaviour, shown) = Default::default();
        Session {
            language: Language::of(&request),
            request,
            has_file,
            dice: Dice(limits.seed),
            limits,
            output,
            definitions,
            names,
            behaviour,
            shown,
            verdict: Verdict::Ok,
        }
    }

    pub fn names(&self) -> Vec<String> {
        let commands = HELP.split_whitespace().filter(|word| word.starts_with(':'));
        let own = self.names.iter().chain(self.definitions.iter().map(|definition| &definition.0)).map(String::as_str);
        let names: BTreeSet<&str> =
            commands.chain(own).chain(self.language.standard_names().split_whitespace()).collect();
        names.into_iter().map(String::from).collect()
    }

    /// Tells whether the module can be read.
    pub fn reload(&mut self) -> bool {
        let Ok((model, _)) = self.expression(self.language.nothing()) else { return false };
        // Only what is used becomes part of a model, so the names come from the text.
        let files = model.sources.files().iter().filter(|file| !file.built_in);
        let defined = files.flat_map(|file| self.language.names_in(&file.text));
        let names = defined.chain(model.variables.iter().map(|variable| variable.name.to_string()));
        self.names = names.chain(model.model_values.iter().map(ToString::to_string)).collect();
        true
    }

    /// An empty line finishes any entry.
    pub fn is_unfinished(&self, entry: &str) -> bool {
        !entry.ends_with("\n\n")
            && !entry.trim_start().starts_with(':')
            && self.language.form(entry) == Form::Unfinished
    }

    /// Tells whether to go on.
    pub fn take(&mut self, entry: &str) -> bool {
        self.limits.cancel.store(false, Relaxed);
        let (command, operand) = entry.trim().split_once(char::is_whitespace).unwrap_or((entry.trim(), ""));
        _ = match (command, operand.trim()) {
            (":quit" | ":q", "") => return false,
            (":help", "") => {
                Stream::Out.verbatim(HELP);
                Ok(())
            }
            (":load", file) if !file.is_empty() => self.load(file),
            (":actions", "") => self.list(),
            (":step", which) => self.step(which),
            (":back", count) => self.back(count),
            (":state", "") => self.show(self.behaviour.len().saturating_sub(1), true),
            (":trace", "") => self.show(0, false),
            (":save", file) if !file.is_empty() => self.save(Path::new(file)),
            _ if command.starts_with(':') => {
                Err(self.refuse(format!("{} is no command; :help lists them", entry.trim())))
            }
            _ => match self.language.form(entry) {
                Form::Blank => Ok(()),
                Form::Declaration(name) => self.define(name, entry.trim_end()),
                _ if self.language == Language::Quint => self.execute(entry.trim_end()).map(drop),
                _ => self.evaluate(entry.trim_end()),
            },
        };
        true
    }

    pub fn fail(&mut self, verdict: Verdict, diagnostics: &[Diagnostic], sources: &Sources) -> Told {
        print_diagnostics(diagnostics, sources);
        self.verdict = if self.verdict == Verdict::Ok { verdict } else { self.verdict };
        Told
    }

    pub fn refuse(&mut self, message: impl Into<String>) -> Told {
        self.fail(Verdict::EvalError, &[Diagnostic::error(None, message)], &Sources::default())
    }

    fn loaded<T>(&mut self, result: Result<T, Failure>) -> Result<T, Told> {
        result.map_err(|failure| self.fail(failure.verdict, &failure.diagnostics, &failure.sources))
    }

    pub fn expression(&mut self, text: &str) -> Result<(Model, Expr), Told> {
        let definitions: Vec<&str> = self.definitions.iter().map(|definition| &*definition.1).collect();
        let result = self.language.load(self.has_file.then_some(&self.request), &definitions, text);
        self.loaded(result).map(|(loaded, expr)| (loaded.model, expr))
    }

    pub fn model(&mut self) -> Result<Model, Told> {
        if !self.has_file {
            return Err(self.refuse("there is no model; :load FILE gives one"));
        }
        match self.loaded(self.language.load_model(&self.request))?.model {
            Model { behaviour: Behaviour::None, .. } => {
                Err(self.refuse("the model has no initial predicate and next-state action"))
            }
            model => Ok(model),
        }
    }

    fn load(&mut self, file: &str) -> Result<(), Told> {
        let request = Request { path: file.into(), libs: self.request.libs.clone(), ..Request::default() };
        let mut fresh = Session::new(request, true, self.limits.clone(), self.output);
        if !fresh.reload() {
            return Err(self.fail(fresh.verdict, &[], &Sources::default()));
        }
        *self = Session { verdict: self.verdict, ..fresh };
        Ok(())
    }

    /// A definition takes the place of an earlier one of its name, unless it is wrong.
    fn define(&mut self, name: String, text: &str) -> Result<(), Told> {
        let before = self.definitions.clone();
        match self.definitions.iter_mut().find(|definition| definition.0 == name) {
            Some(earlier) => earlier.1 = text.into(),
            None => self.definitions.push((name, text.into())),
        }
        self.expression(self.language.nothing()).map(drop).inspect_err(|_| self.definitions = before)
    }

    fn evaluate(&mut self, text: &str) -> Result<(), Told> {
        let (model, expr) = self.expression(text)?;
        let flags = Runtime::new(&model, &self.limits, &()).flags_of(&expr);
        if flags.contains(Flags::PRIME) {
            return self.step(text);
        } else if flags.contains(Flags::STATE) && self.behaviour.is_empty() {
            return Err(self.refuse("this depends on the state, and there is none yet; :step enters an initial one"));
        }
        let limits = Limits { seed: self.dice.roll(), ..self.limits.clone() };
        let value = explore::evaluate(&model, &expr, &self.behaviour, &limits, &self.output.progress());
        let value = value.map_err(|outcome| self.fail(outcome.verdict, &outcome.diagnostics, &model.sources))?;
        Stream::Out.verbatim(&page(Stream::Out, &model.sources).value(&value));
        Ok(())
    }
}
