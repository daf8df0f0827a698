//! Temporal formulas, with their state predicates and actions replaced by numbered atoms.

use super::{Fairness, Planned, Planner, Term, refuse};
use crate::eval::Flags;
use crate::ir::temporal::Formula;
use crate::ir::{Binder, Expr, Kind, Op};
use std::sync::Arc;

fn either(condition: Formula, then: Formula, otherwise: Formula) -> Formula {
    Formula::Or(vec![Formula::And(vec![condition.clone(), then]), Formula::And(vec![!condition, otherwise])])
}

impl Planner<'_, '_> {
    pub(super) fn problem(&mut self, assumptions: &[Term], properties: &[(Arc<str>, Term)]) -> Planned {
        self.plan.problem.assumptions = self.formulas(assumptions)?;
        for (name, term) in properties {
            let formula = self.formula(term)?;
            self.plan.problem.properties.push(formula);
            self.plan.property_names.push(name.clone());
        }
        Ok(())
    }

    fn formulas(&mut self, terms: &[Term]) -> Planned<Vec<Formula>> {
        terms.iter().map(|term| self.formula(term)).collect()
    }

    fn formula(&mut self, term: &Term) -> Planned<Formula> {
        self.deeper(&term.0, |planner| planner.convert(term))
    }

    fn state_atom(&mut self, term: Term) -> u32 {
        self.plan.state_atoms.push(term);
        self.plan.state_atoms.len() as u32 - 1
    }

    fn step_atom(&mut self, term: Term, holds_on_stuttering: bool) -> u32 {
        self.plan.step_atoms.push((term, holds_on_stuttering));
        self.plan.step_atoms.len() as u32 - 1
    }

    fn convert(&mut self, term: &Term) -> Planned<Formula> {
        let ((expr, scope), flags) = (term, self.flags(term));
        if !flags.intersects(Flags::TEMPORAL | Flags::PRIME) {
            return Ok(Formula::State(self.state_atom(term.clone())));
        }
        if let Some(inner) = self.opened(term)? {
            return self.formula(&inner);
        }
        let mut of = |part: &Expr| self.formula(&(part.clone(), scope.clone()));
        Ok(match &expr.kind {
            Kind::Op(Op::Not, parts) => !of(&parts[0])?,
            Kind::Op(Op::And, parts) => Formula::And(parts.iter().map(of).collect::<Planned<_>>()?),
            Kind::Op(Op::Or, parts) => Formula::Or(parts.iter().map(of).collect::<Planned<_>>()?),
            Kind::Op(Op::Implies, parts) => of(&parts[0])?.implies(of(&parts[1])?),
            Kind::Op(Op::Equivalent, parts) => {
                let (left, right) = (of(&parts[0])?, of(&parts[1])?);
                either(left, right.clone(), !right)
            }
            Kind::Op(Op::If, parts) => either(of(&parts[0])?, of(&parts[1])?, of(&parts[2])?),
            Kind::Case(arms, Some(other)) => arms
                .iter()
                .try_rfold(of(other)?, |rest, (guard, arm)| Planned::Ok(either(of(guard)?, of(arm)?, rest)))?,
            Kind::Op(Op::Always, parts) => of(&parts[0])?.always(),
            Kind::Op(Op::Eventually, parts) => of(&parts[0])?.eventually(),
            Kind::Op(Op::LeadsTo, parts) => of(&parts[0])?.leads_to(of(&parts[1])?),
            Kind::Op(op @ (Op::BoxAction | Op::AngleAction), _) => {
                Formula::Step(self.step_atom(term.clone(), *op == Op::BoxAction))
            }
            Kind::Bind(binder @ (Binder::Forall | Binder::Exists), ..) => {
                let instances = self.instances(term)?;
                (if *binder == Binder::Forall { Formula::And } else { Formula::Or })(self.formulas(&instances)?)
            }
            Kind::Fairness { strong, subscript, action, mapped } => {
                let step = Kind::Op(Op::AngleAction, vec![action.clone(), subscript.clone()]).at(expr.span);
                let enabled =
                    self.state_atom((Kind::Enabled(step.clone(), mapped.clone()).at(expr.span), scope.clone()));
                let taken = self.step_atom((step.clone(), scope.clone()), false);
                if mapped.is_empty() {
                    let covers_all = self.omitted((subscript.clone(), scope.clone())).is_empty();
                    let is_next = covers_all && self.is_next(action);
                    let action = (if covers_all { action.clone() } else { step }, scope.clone());
                    self.plan.fairness.push(Fairness { enabled, taken, action, is_next });
                }
                Formula::Fair { strong: *strong, enabled, taken }
            }
            Kind::Bind(Binder::TemporalForall | Binder::TemporalExists, ..) => {
                return refuse(expr, "\\AA and \\EE cannot be checked");
            }
            Kind::Op(Op::WhilePlus, _) => return refuse(expr, "-+-> cannot be checked"),
            _ if flags.contains(Flags::TEMPORAL) => {
                return refuse(expr, "a temporal formula of this form cannot be checked");
            }
            _ => return refuse(expr, "an action in a temporal formula must have the form [A]_v or <<A>>_v"),
        })
    }

    fn is_next(&self, action: &Expr) -> bool {
        let name = |expr: &Expr| match &expr.kind {
            Kind::Call(def, arguments) if arguments.is_empty() && !self.runtime.model.def(*def).nested => Some(*def),
            _ => None,
        };
        name(action).is_some() && self.plan.next.as_ref().is_some_and(|(next, _)| name(next) == name(action))
    }
}
