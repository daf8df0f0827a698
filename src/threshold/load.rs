//! A `.ta` file together with the options that choose from it.

use super::automaton::{Automaton, Role, Specification};
use super::formula::{Formula, Linear, Symbol};
use super::syntax::{self, MAX_NUMBER};
use crate::engine::Verdict;
use crate::source::{Diagnostic, Sources};
use crate::tla::{Failure, Parsed, Request};
use std::path::Path;

#[derive(Debug)]
pub struct Task {
    /// Its assumptions include the values that were given.
    pub automaton: Automaton,
    pub sources: Sources,
    pub warnings: Vec<Diagnostic>,
    pub(super) chosen: Vec<Specification>,
    /// Parameters, and the values given for them.
    pub given: Vec<(Symbol, i64)>,
    pub(super) checks_deadlock: bool,
}

pub fn is_automaton(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "ta")
}

/// Reads the automaton alone.
fn parse(request: &Request) -> Result<Task, Failure> {
    let (path, mut sources) = (&request.path, Sources::default());
    let unreadable = |error| Box::new(Diagnostic::error(None, format!("cannot read {}: {error}", path.display())));
    let parsed = request.read(path).map_err(unreadable).and_then(|text| {
        let file = sources.add(path.clone(), text, false);
        syntax::parse(file, &sources.file(file).text)
    });
    match parsed {
        Ok((automaton, warnings)) => {
            let checks_deadlock = automaton.phase.is_some() && !request.no_deadlock;
            Ok(Task { automaton, sources, warnings, chosen: Vec::new(), given: Vec::new(), checks_deadlock })
        }
        Err(error) => Err(Failure { verdict: Verdict::ParseError, sources, diagnostics: vec![*error] }),
    }
}

pub fn check_syntax(request: &Request) -> Result<Parsed, Failure> {
    parse(request).map(|Task { sources, warnings, .. }| Parsed { sources, warnings })
}

pub fn load(request: &Request) -> Result<Task, Failure> {
    let mut task = parse(request)?;
    if let Err(message) = task.configure(request) {
        return Err(task.refused(Verdict::ConfigError, Diagnostic::error(None, message)));
    }
    let mut values = vec![0; task.automaton.symbols.len()];
    task.given.iter().for_each(|&(parameter, value)| values[parameter] = value);
    if task.open_parameters().is_empty() && !task.automaton.assumptions.holds(&values) {
        let error = Diagnostic::error(task.automaton.span, "these parameters do not meet the automaton's assumptions");
        return Err(task.refused(Verdict::Assumption, error));
    }
    let fixed = task.given.iter().map(|&(parameter, value)| Formula::zero(Linear::new([(parameter, 1)], -value)));
    task.automaton.assumptions = Formula::all(fixed.chain([task.automaton.assumptions.clone()]));
    Ok(task)
}

impl Task {
    pub(super) fn refused(self, verdict: Verdict, error: Diagnostic) -> Failure {
        Failure { verdict, sources: self.sources, diagnostics: self.warnings.into_iter().chain([error]).collect() }
    }

    /// The names of those that have no value.
    pub fn open_parameters(&self) -> Vec<&str> {
        let open = self.automaton.with_role(Role::Parameter).filter(|&it| self.given.iter().all(|given| given.0 != it));
        open.map(|parameter| &*self.automaton.symbols[parameter].name).collect()
    }

    fn configure(&mut self, request: &Request) -> Result<(), String> {
        let automaton = &self.automaton;
        let names = [&request.init, &request.next, &request.spec, &request.constant_predicate, &request.main];
        if request.config.is_some() || names.iter().any(|name| name.is_some()) {
            return Err("an automaton takes no --config, --init, --next, --spec, --cinit or --main".into());
        }
        for (name, text) in &request.constants {
            let parameter = automaton.with_role(Role::Parameter).find(|&it| automaton.symbols[it].name == *name);
            let parameter = parameter.ok_or_else(|| format!("`{name}` is no parameter of {}", automaton.name))?;
            let Ok(value @ 0..=MAX_NUMBER) = text.parse() else {
                return Err(format!("the value of `{name}` must be a number from 0 to {MAX_NUMBER}"));
            };
            self.given.retain(|given| given.0 != parameter);
            self.given.push((parameter, value));
        }
        let known: Vec<_> = automaton.specifications.iter().map(|it| &*it.name).collect();
        let lists = request.invariants.iter().chain(&request.properties);
        let names: Vec<_> = lists.flat_map(|list| list.split(',')).map(str::trim).collect();
        if let Some(name) = names.iter().find(|name| !known.contains(name)) {
            return Err(format!("there is no specification `{name}`; the file has: {}", known.join(", ")));
        }
        let is_chosen = |it: &&Specification| names.is_empty() || names.contains(&&*it.name);
        self.chosen = automaton.specifications.iter().filter(is_chosen).cloned().collect();
        match self.chosen.is_empty() && !self.checks_deadlock {
            true => Err("the automaton has no specification to check".into()),
            false => Ok(()),
        }
    }
}
