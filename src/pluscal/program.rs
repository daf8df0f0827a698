//! An algorithm with everything that writing its translation needs to know.

use super::calls::CallGraph;
use super::names::Names;
use super::options::Options;
use super::steps::{Step, steps};
use super::syntax::*;
use super::{Budget, Result};

pub struct Program<'t, 'a> {
    pub algorithm: &'t Algorithm<'a>,
    pub options: &'t Options<'a>,
    pub names: Names<'t>,
    pub calls: CallGraph<'a>,
    /// For each routine.
    pub steps: Vec<Vec<Step<'t, 'a>>>,
    /// False where every process has one step that it repeats for ever.
    pub has_pc: bool,
    /// False where some process plainly never finishes.
    pub can_terminate: bool,
    /// The module or the algorithm gives `self` a meaning of its own.
    pub self_is_declared: bool,
    pub budget: &'t Budget,
}

/// Whether the body is one `while TRUE` and nothing else.
fn loops_for_ever(routine: &Routine) -> bool {
    matches!(routine.body.as_slice(), [Statement { command: Command::While(test, _), .. }]
        if test.single().is_some_and(|token| token.text == "TRUE"))
}

impl<'t, 'a> Program<'t, 'a> {
    /// The algorithm's macros are expanded and its labels complete.
    pub fn new(
        algorithm: &'t Algorithm<'a>,
        options: &'t Options<'a>,
        module_declares_self: bool,
        budget: &'t Budget,
    ) -> Result<Self> {
        let steps: Vec<_> = algorithm.routines.iter().map(steps).collect();
        let targets: Vec<_> = algorithm.statements().filter_map(Statement::goto_target).collect();
        let has_pc = options.before_1_5
            || algorithm.procedure_count() > 0
            || !targets.is_empty()
            || !algorithm.routines.iter().all(loops_for_ever)
            || steps.iter().any(|steps| steps.len() > 1 || steps[0].label.fairness.is_some());
        let can_terminate = options.before_1_5 && !algorithm.has_processes()
            || targets.iter().any(|target| target.text == "Done")
            || !algorithm.routines[algorithm.procedure_count()..].iter().any(loops_for_ever);
        let names = Names::new(algorithm, has_pc)?;
        let self_is_declared = module_declares_self || names.find("self").is_some();
        let calls = CallGraph::new(algorithm)?;
        Ok(Program { algorithm, options, names, calls, steps, has_pc, can_terminate, self_is_declared, budget })
    }

    /// Whether the routine's actions have the parameter `self`.
    pub fn takes_self(&self, routine: usize) -> bool {
        self.algorithm.routines[routine].process_id().map_or(self.algorithm.has_processes(), |id| id.from_set)
    }

    /// The label at which the routine starts, as `pc` holds it.
    pub fn entry(&self, routine: usize) -> String {
        self.quoted_label(routine, &self.steps[routine][0].label.name)
    }

    pub fn quoted_label(&self, routine: usize, label: &str) -> String {
        format!("\"{}\"", self.names.scopes[routine].label(label))
    }
}
