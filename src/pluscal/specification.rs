//! Writes the declarations and definitions that a translation consists of.

use super::Result;
use super::expression::{Changed, Context, operand, verbatim};
use super::layout::{Doc, row};
use super::names::{DEFAULT_VALUE, Variable, VariableId};
use super::options::FairnessOption;
use super::program::Program;
use super::syntax::*;
use crate::source::Diagnostic;

fn variable_names(variables: &[Variable]) -> Doc<'_> {
    Doc::Fill(variables.iter().map(|variable| Doc::from(variable.name.as_str()).at(variable.span)).collect(), ", ")
}

/// One item as it is, and several as a bulleted list.
fn junction<'t>(bullet: &'t str, mut items: Vec<Doc<'t>>) -> Doc<'t> {
    if items.len() == 1 { items.remove(0) } else { Doc::bullets(bullet, items) }
}

impl<'t, 'a> Program<'t, 'a> {
    pub fn specification(&'t self) -> Result<Doc<'t>> {
        if self.names.variables.is_empty() {
            return Err(Diagnostic::error(self.algorithm.routines[0].name.span, "the algorithm has no variables"));
        }
        let mut units = self.declarations();
        if self.algorithm.has_processes() {
            let sets = self.processes().map(|(_, id)| match id.from_set {
                true => row!["(", verbatim(&id.value), ")"],
                false => row!["{", verbatim(&id.value), "}"],
            });
            units.push(row!["ProcSet == ", Doc::joined(sets, " \\cup ")]);
        }
        units.push(row!["Init == ", Doc::conjunction(self.initial_conjuncts())]);
        for routine in 0..self.algorithm.routines.len() {
            self.actions(routine, &mut units)?;
        }
        let done = match self.algorithm.has_processes() {
            true => "\\A self \\in ProcSet: pc[self] = \"Done\"",
            false => "pc = \"Done\"",
        };
        let stutters = self.can_terminate && self.options.done_disjunct;
        if stutters {
            let definition = row!["Terminating == ", Doc::conjunction([done.into(), "UNCHANGED vars".into()])];
            units.push(Doc::Lines(vec!["\\* Having finished is not a deadlock.".into(), definition]));
        }
        if self.has_pc || self.algorithm.has_processes() {
            let mut disjuncts = self.next_disjuncts();
            disjuncts.extend(stutters.then(|| "Terminating".into()));
            units.push(row!["Next == ", junction("\\/ ", disjuncts)]);
        }
        let conjuncts = ["Init /\\ [][Next]_vars".into()].into_iter().chain(self.fairness()?);
        units.push(row!["Spec == ", junction("/\\ ", conjuncts.collect())]);
        units.extend(self.can_terminate.then(|| row!["Termination == <>(", done, ")"]));
        Ok(Doc::Lines(units.into_iter().flat_map(|unit| [unit, "".into()]).collect()))
    }

    fn processes(&self) -> impl Iterator<Item = (usize, &'t Choice<'a>)> + use<'t, 'a> {
        self.algorithm.routines.iter().enumerate().filter_map(|(index, routine)| Some((index, routine.process_id()?)))
    }

    fn declarations(&'t self) -> Vec<Doc<'t>> {
        let Algorithm { globals, definitions, routines, .. } = self.algorithm;
        let mut units = Vec::new();
        if !self.names.renamings.is_empty() {
            units.push(Doc::bullets("\\* ", self.names.renamings.iter().map(|line| line.as_str().into())));
        }
        let mut declared = globals.iter().chain(routines.iter().flat_map(Routine::declarations));
        if let Some(uninitialised) = declared.find(|declaration| declaration.initial.is_none()) {
            units.push(row!["CONSTANT ", DEFAULT_VALUE].at(uninitialised.name.span));
        }
        let declare =
            |variables: &'t [_]| (!variables.is_empty()).then(|| row!["VARIABLES ", variable_names(variables)]);
        let all = &self.names.variables;
        // The `define` block sees only the global variables.
        let (before, after) = all.split_at(if definitions.is_some() { self.names.global_count } else { all.len() });
        units.extend([declare(before), definitions.as_ref().map(verbatim), declare(after)].into_iter().flatten());
        units.push(row!["vars == << ", variable_names(all), " >>"]);
        units
    }

    fn initial_conjuncts(&'t self) -> Vec<Doc<'t>> {
        let mut conjuncts = Vec::new();
        for Declaration { name, initial } in &self.algorithm.globals {
            let value = initial.as_ref().map(|initial| operand(&initial.value, verbatim(&initial.value)));
            let relation = if initial.as_ref().is_some_and(|initial| initial.from_set) { " \\in " } else { " = " };
            conjuncts.push(row![name.text, relation, value.unwrap_or(DEFAULT_VALUE.into())].at(name.span));
        }
        for (index, routine) in self.algorithm.routines.iter().enumerate() {
            let locals = routine.declarations().zip(self.names.scopes[index].parameters.start..);
            conjuncts.extend(locals.map(|(local, id)| self.initial_local(index, id, local).at(local.name.span)));
        }
        let for_each_process = |value: Doc<'t>| match self.algorithm.has_processes() {
            true => row!["[self \\in ProcSet |-> ", value, "]"],
            false => value,
        };
        if self.algorithm.procedure_count() > 0 {
            conjuncts.push(row!["stack = ", for_each_process("<< >>".into())]);
        }
        if self.has_pc {
            conjuncts.push(row!["pc = ", for_each_process(self.first_label())]);
        }
        conjuncts
    }

    fn initial_local(&'t self, routine: usize, variable: VariableId, declaration: &'t Declaration<'a>) -> Doc<'t> {
        let context = Context::new(self, routine);
        let Variable { name, per_process, .. } = &self.names.variables[variable];
        let name = name.as_str();
        let initial = declaration.initial.as_ref();
        let value = initial.map_or(DEFAULT_VALUE.into(), |Choice { value, .. }| {
            operand(value, context.expression(value, &Changed::new()))
        });
        let set = initial.filter(|initial| initial.from_set);
        if !per_process {
            return row![name, if set.is_some() { " \\in " } else { " = " }, value];
        }
        let ids = || match self.algorithm.routines[routine].process_id() {
            Some(id) if self.budget.spend(id.value.0.len(), declaration.name.span).is_ok() => verbatim(&id.value),
            _ => "ProcSet".into(),
        };
        match set {
            None => row![name, " = [self \\in ", ids(), " |-> ", value, "]"],
            Some(set) if context.depends_on_process(&set.value) => {
                let choice = format!("{name}_choice");
                let functions = row!["[", ids(), " -> UNION {", value.clone(), " : self \\in ", ids(), "}]"];
                let condition = row!["\\A self \\in ", ids(), ": ", choice.clone(), "[self] \\in ", value];
                row![
                    name,
                    " \\in {",
                    Doc::Lines(vec![row![choice, " \\in ", functions, " :"], row!["  ", condition, "}"]])
                ]
            }
            Some(_) => row![name, " \\in [", ids(), " -> ", value, "]"],
        }
    }

    /// The initial value of `pc`, for the process `self` if there are processes.
    fn first_label(&'t self) -> Doc<'t> {
        let first = self.algorithm.procedure_count();
        if first + 1 == self.algorithm.routines.len() {
            return self.entry(first).into();
        }
        let arms = self.processes().map(|(index, Choice { from_set, value })| {
            let (keyword, relation) =
                (if index == first { "CASE" } else { "  []" }, if *from_set { "\\in" } else { "=" });
            row![keyword, " self ", relation, " ", operand(value, verbatim(value)), " -> ", self.entry(index)]
        });
        Doc::Lines(arms.collect())
    }

    /// An action of the routine, with `(self)` if it has that parameter.
    fn applied(&self, routine: usize, action: &str) -> String {
        format!("{action}{}", if self.takes_self(routine) { "(self)" } else { "" })
    }

    fn step_names(&self, routine: usize) -> impl Iterator<Item = String> {
        let scope = &self.names.scopes[routine];
        self.steps[routine].iter().map(move |step| self.applied(routine, scope.label(&step.label.name)))
    }

    fn routine_name(&self, routine: usize) -> String {
        self.applied(routine, &self.names.scopes[routine].name)
    }

    /// An action for each step, and their disjunction. Without `pc`, the one step is the routine's action.
    fn actions(&'t self, index: usize, units: &mut Vec<Doc<'t>>) -> Result<()> {
        let routine = &self.algorithm.routines[index];
        for (&step, name) in self.steps[index].iter().zip(self.step_names(index)) {
            let name = if self.has_pc { name } else { self.routine_name(index) };
            units.push(row![name, " == ", Context::new(self, index).action(step)?].at(step.label.span));
        }
        if self.has_pc && !matches!(routine.role, Role::Main) {
            let steps = Doc::Fill(self.step_names(index).map(Doc::from).collect(), " \\/ ");
            units.push(row![self.routine_name(index), " == ", steps].at(routine.name.span));
        }
        Ok(())
    }

    fn next_disjuncts(&'t self) -> Vec<Doc<'t>> {
        let any = |names: Vec<String>| Doc::Fill(names.into_iter().map(Doc::from).collect(), " \\/ ");
        let procedure_count = self.algorithm.procedure_count();
        let mut procedures: Vec<_> = (0..procedure_count).map(|procedure| self.routine_name(procedure)).collect();
        if !self.algorithm.has_processes() {
            procedures.extend(self.step_names(procedure_count));
            return vec![any(procedures)];
        }
        let (sets, singles): (Vec<_>, Vec<_>) = self.processes().partition(|(_, id)| id.from_set);
        let mut disjuncts: Vec<Doc> = singles.into_iter().map(|(index, _)| self.routine_name(index).into()).collect();
        disjuncts.extend((procedure_count > 0).then(|| row!["(\\E self \\in ProcSet: ", any(procedures), ")"]));
        for (index, id) in sets {
            let disjunct = row!["(\\E self \\in ", verbatim(&id.value), ": ", self.routine_name(index), ")"];
            disjuncts.push(disjunct.at(self.algorithm.routines[index].name.span));
        }
        disjuncts
    }

    fn fairness(&'t self) -> Result<Vec<Doc<'t>>> {
        let (option, has_processes) = (self.options.fairness, self.algorithm.has_processes());
        let next_is_fair = match option {
            Some(FairnessOption::Off) if has_processes => return Ok(Vec::new()),
            Some(FairnessOption::Next) => true,
            Some(FairnessOption::Processes(_)) if !has_processes => true,
            _ => self.algorithm.fair,
        };
        let mut conjuncts = Vec::from_iter(next_is_fair.then(|| "WF_vars(Next)".into()));
        for (index, routine) in self.algorithm.routines.iter().enumerate() {
            let Role::Process { id, fairness } = &routine.role else { continue };
            let fairness = match (*fairness, option) {
                (Fairness::Unfair, Some(FairnessOption::Processes(given))) => given,
                (Fairness::Unfair, _) => continue,
                (stated, _) => stated,
            };
            let process = Context::new(self, index);
            let routines = [index].into_iter().chain(self.calls.reachable(index));
            let formulas = routines.flat_map(|routine| self.routine_fairness(routine, fairness, process));
            let mut formula = junction("/\\ ", formulas.collect());
            if id.from_set {
                formula = row!["\\A self \\in ", verbatim(&id.value), " : ", formula];
            }
            conjuncts.push(formula.at(routine.name.span));
            self.budget.spend(1, routine.name.span)?;
        }
        Ok(conjuncts)
    }

    /// The fairness that a process gives to its own body, or to a procedure that it calls.
    fn routine_fairness(&'t self, routine: usize, fairness: Fairness, process: Context<'t, 'a>) -> Vec<Doc<'t>> {
        let scope = &self.names.scopes[routine];
        let applied = |action: &'t str| match self.takes_self(routine) {
            true => row![action, "(", process.process_id(), ")"],
            false => action.into(),
        };
        let marked = |mark| self.algorithm.routines[routine].labels().filter(move |label| label.fairness == Some(mark));
        let exempt: Vec<_> = marked(Fairness::Unfair).map(|label| self.quoted_label(routine, &label.name)).collect();
        self.budget.charge(self.steps[routine].len());
        let guard = match exempt.as_slice() {
            [] => "".into(),
            [label] => row!["(pc[", process.process_id(), "] # ", label.clone(), ") /\\ "],
            _ => row!["(pc[", process.process_id(), "] \\notin {", exempt.join(", "), "}) /\\ "],
        };
        let operator = if fairness == Fairness::Strong { "SF_vars(" } else { "WF_vars(" };
        let mut formulas = vec![row![operator, guard, applied(&scope.name), ")"]];
        if fairness == Fairness::Weak {
            formulas
                .extend(marked(Fairness::Strong).map(|label| row!["SF_vars(", applied(scope.label(&label.name)), ")"]));
        }
        formulas
    }
}
