//! Gives every variable, label, procedure and process its name in the translation.
//!
//! TLA+ has one scope where PlusCal has many, so names that clash get a suffix. Users write the resulting names in
//! their invariants, and so the choice is the reference translator's.

use super::syntax::*;
use super::token::Token;
use super::{Result, defined_twice};
use crate::source::{Diagnostic, Span};
use std::collections::HashMap;
use std::ops::Range;

pub const DEFAULT_VALUE: &str = "defaultInitValue";

/// An index into [`Names::variables`].
pub type VariableId = usize;

pub struct Variable {
    pub name: String,
    pub span: Span,
    /// Holds a function from process identifiers to the values.
    pub per_process: bool,
}

pub struct Scope<'t> {
    /// The routine's name in the translation.
    pub name: String,
    pub parameters: Range<VariableId>,
    pub locals: Range<VariableId>,
    variables: HashMap<&'t str, VariableId>,
    labels: HashMap<&'t str, String>,
}

impl Scope<'_> {
    /// The name in the translation of one of the routine's labels, or of `Done` or `Error`.
    pub fn label<'s>(&'s self, label: &'s str) -> &'s str {
        self.labels.get(label).map_or(label, String::as_str)
    }
}

pub struct Names<'t> {
    /// `pc`, the global variables and `stack`, then those of each routine.
    pub variables: Vec<Variable>,
    pub global_count: usize,
    /// One for each routine.
    pub scopes: Vec<Scope<'t>>,
    /// A sentence for each name that had to change.
    pub renamings: Vec<String>,
    by_name: HashMap<String, VariableId>,
}

/// When two names clash, the one of the earlier kind gives way. The number is the suffix of last resort.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Label = 1,
    Procedure,
    Process,
    ProcessVariable,
    ProcedureVariable,
    Parameter,
}

impl Kind {
    fn noun(self) -> &'static str {
        match self {
            Kind::Label => "label",
            Kind::Procedure => "procedure",
            Kind::Process => "process",
            Kind::ProcessVariable | Kind::ProcedureVariable => "variable",
            Kind::Parameter => "parameter",
        }
    }
}

struct Symbol<'t> {
    kind: Kind,
    name: &'t str,
    routine: usize,
}

/// Records a name in one scope.
fn declare<'t>(scope: &mut HashMap<&'t str, Span>, noun: &str, name: &'t str, span: Span) -> Result<()> {
    if name == DEFAULT_VALUE {
        return Err(Diagnostic::error(span, format!("`{name}` is reserved for the translation")));
    }
    scope.insert(name, span).map_or(Ok(()), |earlier| Err(defined_twice(noun, name, span, earlier)))
}

/// Everything but the global variables, which keep their names. Refuses a name that is declared twice in one scope.
fn symbols<'t>(algorithm: &'t Algorithm) -> Result<Vec<Symbol<'t>>> {
    let locals = algorithm.routines.iter().flat_map(Routine::declarations);
    for Declaration { name, .. } in algorithm.globals.iter().chain(locals) {
        if name.text == "pc" || name.text == "stack" && algorithm.procedure_count() > 0 {
            return Err(Diagnostic::error(name.span, format!("`{}` is reserved for the translation", name.text)));
        }
    }
    let (mut globals, mut procedures, mut processes) = (HashMap::new(), HashMap::new(), HashMap::new());
    for Declaration { name, .. } in &algorithm.globals {
        declare(&mut globals, "variable", name.text, name.span)?;
    }
    let mut symbols = Vec::new();
    for (index, routine) in algorithm.routines.iter().enumerate() {
        let mut add = |scope: &mut _, kind: Kind, name, span| {
            symbols.push(Symbol { kind, name, routine: index });
            declare(scope, kind.noun(), name, span)
        };
        match routine.role {
            Role::Procedure => add(&mut procedures, Kind::Procedure, routine.name.text, routine.name.span)?,
            Role::Process { .. } => add(&mut processes, Kind::Process, routine.name.text, routine.name.span)?,
            Role::Main => {}
        }
        let (mut variables, mut labels) = (HashMap::new(), HashMap::new());
        let local = if routine.is_procedure() { Kind::ProcedureVariable } else { Kind::ProcessVariable };
        for (kind, declarations) in [(Kind::Parameter, &routine.parameters), (local, &routine.locals)] {
            for Declaration { name, .. } in declarations {
                if let Some(&global) = globals.get(name.text) {
                    return Err(defined_twice("variable", name.text, name.span, global));
                }
                add(&mut variables, kind, name.text, name.span)?;
            }
        }
        routine.labels().try_for_each(|label| add(&mut labels, Kind::Label, &label.name, label.span))?;
        let mut targets = all_statements(&routine.body).filter_map(Statement::goto_target);
        if let Some(target) = targets.find(|target| target.text != "Done" && !labels.contains_key(target.text)) {
            let message = format!("there is no label `{}` in `{}`", target.text, routine.name.text);
            return Err(Diagnostic::error(target.span, message));
        }
    }
    symbols.sort_by_key(|symbol| symbol.kind);
    Ok(symbols)
}

impl<'t> Names<'t> {
    pub fn new(algorithm: &'t Algorithm, has_pc: bool) -> Result<Self> {
        let mut names = Names::before_renaming(algorithm, has_pc);
        let symbols = symbols(algorithm)?;
        let mut users: HashMap<String, usize> = HashMap::new();
        let globals = names.variables[..names.global_count].iter().map(|variable| variable.name.as_str());
        for name in globals.chain(symbols.iter().map(|symbol| symbol.name)) {
            *users.entry(name.to_owned()).or_default() += 1;
        }
        for Symbol { kind, name: original, routine: index } in symbols {
            let routine = &algorithm.routines[index];
            let is_outermost = matches!(kind, Kind::Procedure | Kind::Process) || matches!(routine.role, Role::Main);
            let owner = if is_outermost { "" } else { routine.name.text };
            let mut name = original.to_owned();
            if let Some(count @ 2..) = users.get_mut(original) {
                *count -= 1;
                let mut suffix = "_".chars().chain(owner.chars());
                while users.contains_key(&name) {
                    name.push(suffix.next().unwrap_or(char::from(b'0' + kind as u8)));
                }
                users.insert(name.clone(), 1);
                let of = if is_outermost { "" } else { " of " };
                names.renamings.push(format!("The {} {original}{of}{owner} is called {name} here.", kind.noun()));
            }
            let scope = &mut names.scopes[index];
            match kind {
                Kind::Label => _ = scope.labels.insert(original, name),
                Kind::Procedure | Kind::Process => scope.name = name,
                _ => names.variables[scope.variables[original]].name = name,
            }
        }
        names.by_name = names.variables.iter().enumerate().map(|(id, each)| (each.name.clone(), id)).collect();
        Ok(names)
    }

    fn before_renaming(algorithm: &'t Algorithm, has_pc: bool) -> Self {
        let has_processes = algorithm.has_processes();
        let variable = |name: Token, per_process| Variable { name: name.text.to_owned(), span: name.span, per_process };
        let control = |text| variable(Token { text, ..algorithm.routines[0].name }, has_processes);
        let mut variables = Vec::from_iter(has_pc.then(|| control("pc")));
        variables.extend(algorithm.globals.iter().map(|global| variable(global.name, false)));
        variables.extend((algorithm.procedure_count() > 0).then(|| control("stack")));
        let global_count = variables.len();
        let mut scopes = Vec::new();
        for routine in &algorithm.routines {
            let per_process = routine.process_id().map_or(has_processes, |id| id.from_set);
            let (start, first_local) = (variables.len(), variables.len() + routine.parameters.len());
            variables.extend(routine.declarations().map(|each| variable(each.name, per_process)));
            scopes.push(Scope {
                name: "Next".to_owned(),
                parameters: start..first_local,
                locals: first_local..variables.len(),
                variables: routine.declarations().map(|each| each.name.text).zip(start..).collect(),
                labels: HashMap::new(),
            });
        }
        Names { variables, global_count, scopes, renamings: Vec::new(), by_name: HashMap::new() }
    }

    /// The variable with this name in the translation.
    pub fn find(&self, name: &str) -> Option<VariableId> {
        self.by_name.get(name).copied()
    }

    /// The variable that a name means inside a routine. Those of other routines are in scope too.
    pub fn resolve(&self, routine: usize, name: &str) -> Option<VariableId> {
        self.scopes[routine].variables.get(name).copied().or_else(|| self.find(name))
    }
}
