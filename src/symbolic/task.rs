//! Which formulas of a model are checked, and from which states.

use crate::eval::Machine;
use crate::explicit::engine::{Ended, refused};
use crate::plan::{Check, Plan, Subject, Term};

/// The last three are the parts of an induction on the model's invariant with this number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    All,
    Safety,
    Base(usize),
    Step(usize),
    Consequence(usize),
}

impl Task {
    pub fn plan(self, m: &mut Machine) -> Ended<Plan> {
        let subject = if self == Task::All { Subject::Both } else { Subject::Safety };
        let mut plan = Plan::new(m, subject).map_err(refused)?;
        let (Task::Base(number) | Task::Step(number) | Task::Consequence(number)) = self else { return Ok(plan) };
        let wanted = &m.runtime.model.invariants[number].expr;
        let place = plan.state_checks.iter().position(|check| std::sync::Arc::ptr_eq(&check.term.0, wanted));
        let invariant = plan.state_checks.remove(place.expect("it is a state predicate"));
        if self != Task::Base(number) {
            (plan.init, plan.initial_checks) = (vec![invariant.term.clone()], Vec::new());
        }
        if self != Task::Consequence(number) {
            (plan.state_checks, plan.step_checks) = (vec![invariant], Vec::new());
        }
        // An inductive invariant must hold beyond the constraints too.
        (plan.constraints, plan.action_constraints) = (Vec::new(), Vec::new());
        Ok(plan)
    }
}

/// A formula by its place in a plan, and so in each plan that a replay makes.
#[derive(Clone, Copy)]
pub enum Formula {
    InitialCheck(usize),
    StateCheck(usize),
    StepCheck(usize),
    Constraint(usize),
    ActionConstraint(usize),
    StateAtom(usize),
    StepAtom(usize),
}

impl Formula {
    pub fn check(self, plan: &Plan) -> Option<&Check> {
        match self {
            Formula::InitialCheck(at) => Some(&plan.initial_checks[at]),
            Formula::StateCheck(at) => Some(&plan.state_checks[at]),
            Formula::StepCheck(at) => Some(&plan.step_checks[at]),
            _ => None,
        }
    }

    pub fn term(self, plan: &Plan) -> &Term {
        match self {
            Formula::Constraint(at) => &plan.constraints[at],
            Formula::ActionConstraint(at) => &plan.action_constraints[at],
            Formula::StateAtom(at) => &plan.state_atoms[at],
            Formula::StepAtom(at) => &plan.step_atoms[at].0,
            _ => &self.check(plan).expect("the others are checks").term,
        }
    }

    /// It is about the step into a state.
    pub fn is_action(self) -> bool {
        matches!(self, Formula::StepCheck(_) | Formula::ActionConstraint(_) | Formula::StepAtom(_))
    }
}
