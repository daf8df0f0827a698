//! An automaton with values for its parameters, as a model for the other engines: a variable for each counter.

use super::automaton::{Automaton, Role, Rule, Specification};
use super::formula::{Formula, Linear, Symbol};
use super::load::{Task, load};
use crate::engine::Verdict;
use crate::ir::{self, Binder, Expr, Kind, Model, Op};
use crate::source::{Diagnostic, Span};
use crate::tla::{Failure, Loaded, Request};
use crate::value::Datum;

pub fn load_instance(request: &Request) -> Result<Loaded, Failure> {
    let task = load(request)?;
    let lowered = match task.open_parameters().first() {
        Some(name) => {
            let message = format!("this needs a value for every parameter: pass `--const {name}=…`");
            Err(Box::new(Diagnostic::error(None, message)))
        }
        None => Lowering::new(&task).model(&task),
    };
    match lowered {
        Ok(model) => Ok(Loaded { model: Model { sources: task.sources, ..model }, warnings: task.warnings }),
        Err(error) => Err(task.refused(Verdict::ConfigError, *error)),
    }
}

/// A Boolean variable that remembers of the past what a safety specification needs, so that it becomes an invariant.
struct Memory {
    variable: Expr,
    first: Expr,
    next: Expr,
}

/// Where a part of a specification must hold.
#[derive(Clone)]
enum Due {
    /// In an initial state that meets the condition.
    AtStart(Formula),
    Wherever(Expr),
}

/// It is one of safety, and no choice in it is between temporal parts.
fn can_be_invariant(formula: &Formula) -> bool {
    let is_plain = |part: &Formula| match part {
        Formula::Any(ways) => ways.iter().filter(|way| way.is_temporal()).count() <= 1,
        _ => true,
    };
    formula.is_safety() && formula.descendants().all(is_plain)
}

struct Lowering<'a> {
    automaton: &'a Automaton,
    model: Model,
    /// Of the parameters, and 0 for the other symbols.
    values: Vec<i64>,
    /// By symbol; none for a parameter.
    variables: Vec<Option<ir::VariableId>>,
    memories: Vec<Memory>,
    /// Where what is being lowered stands.
    span: Span,
}

impl<'a> Lowering<'a> {
    fn new(task: &'a Task) -> Self {
        let (automaton, span) = (&task.automaton, task.automaton.span);
        let model = Model { name: automaton.name.clone(), check_deadlock: task.checks_deadlock, ..Model::default() };
        let values = vec![0; automaton.symbols.len()];
        let mut this = Lowering { automaton, model, values, variables: Vec::new(), memories: Vec::new(), span };
        task.given.iter().for_each(|&(parameter, value)| this.values[parameter] = value);
        for symbol in &automaton.symbols {
            let variable = (symbol.role != Role::Parameter).then(|| this.declare(&symbol.name, symbol.span));
            this.variables.push(variable);
        }
        this
    }

    fn declare(&mut self, name: &str, span: Span) -> ir::VariableId {
        self.model.variables.push(ir::Variable { name: name.into(), span });
        ir::VariableId(self.model.variables.len() as u32 - 1)
    }

    fn op(&self, op: Op, operands: impl IntoIterator<Item = Expr>) -> Expr {
        Kind::Op(op, operands.into_iter().collect()).at(self.span)
    }

    fn number(&self, number: impl Into<num_bigint::BigInt>) -> Expr {
        Kind::Literal(Datum::Int(number.into())).at(self.span)
    }

    fn sum(&self, terms: impl IntoIterator<Item = Expr>) -> Expr {
        terms.into_iter().reduce(|a, b| self.op(Op::Add, [a, b])).unwrap_or_else(|| self.number(0))
    }

    fn counter(&self, symbol: Symbol) -> Expr {
        self.variables[symbol].map_or_else(|| self.number(self.values[symbol]), |it| Kind::Variable(it).at(self.span))
    }

    fn becomes(&self, variable: Expr, value: Expr) -> Expr {
        self.op(Op::Equal, [self.op(Op::Prime, [variable]), value])
    }

    fn counters(&self) -> impl Iterator<Item = Symbol> {
        (0..self.variables.len()).filter(|&symbol| self.variables[symbol].is_some())
    }

    fn constraint(&self, linear: &Linear) -> Expr {
        let varying = linear.parts.iter().filter(|part| self.variables[part.0].is_some());
        let multiple = |&(symbol, factor): &(Symbol, i64)| match factor {
            1 => self.counter(symbol),
            _ => self.op(Op::Multiply, [self.number(factor), self.counter(symbol)]),
        };
        self.op(Op::GreaterEq, [self.sum(varying.map(multiple)), self.number(-linear.value(&self.values))])
    }

    fn formula(&self, formula: &Formula) -> Expr {
        let parts = formula.children().iter().map(|part| self.formula(part));
        match formula {
            Formula::Holds(linear) => self.constraint(linear),
            _ if formula.children().is_empty() => Kind::Literal(Datum::Bool(*formula == Formula::TRUE)).at(self.span),
            Formula::Any(_) => self.op(Op::Or, parts),
            Formula::Always(_) => self.op(Op::Always, parts),
            Formula::Eventually(_) => self.op(Op::Eventually, parts),
            Formula::All(_) | Formula::Next(_) => self.op(Op::And, parts),
        }
    }

    fn define(&mut self, name: &str, body: Expr) -> Expr {
        let (name, module, span) = (name.into(), self.model.name.as_str().into(), self.span);
        self.model.defs.push(ir::Def { name, module, span, params: Vec::new(), body, recursive: false, nested: false });
        Kind::Call(ir::DefId(self.model.defs.len() as u32 - 1), Vec::new()).at(span)
    }

    fn model(mut self, task: &Task) -> Result<Model, Box<Diagnostic>> {
        for specification in &task.chosen {
            self.specification(specification)?;
        }
        self.span = self.automaton.span;
        let init = self.init();
        let next = match self.automaton.phase {
            Some(_) => self.round(),
            None => {
                let mut actions = vec![self.formula(&Formula::FALSE)];
                actions.extend(self.automaton.rules.iter().map(|rule| self.firing(rule)));
                self.op(Op::Or, actions)
            }
        };
        let [init, next] = [("inits", init), ("rules", next)].map(|(name, expr)| ir::Named { name: name.into(), expr });
        Ok(Model { behaviour: ir::Behaviour::InitNext(init, next), ..self.model })
    }

    fn specification(&mut self, Specification { name, span, formula }: &Specification) -> Result<(), Box<Diagnostic>> {
        self.span = *span;
        let named = |expr| ir::Named { name: name.as_str().into(), expr };
        if self.automaton.phase.is_some() && !formula.is_safety() {
            return Err(Diagnostic::error(*span, "of a synchronous automaton, only safety is checked").into());
        }
        if can_be_invariant(formula) {
            let invariant = self.invariant(name, formula, Due::AtStart(Formula::TRUE));
            self.model.invariants.push(named(invariant));
        } else if formula.descendants().any(|part| matches!(part, Formula::Next(_))) {
            let message = "with these engines, a specification with `X` may not choose between temporal parts";
            return Err(Diagnostic::error(*span, message).into());
        } else {
            self.model.properties.push(named(self.formula(formula)));
        }
        Ok(())
    }

    /// Holds in every state of a behaviour exactly if the formula holds wherever it is due.
    fn invariant(&mut self, name: &str, formula: &Formula, due: Due) -> Expr {
        let (never, always) = (self.formula(&Formula::FALSE), self.formula(&Formula::TRUE));
        let (body, due) = match (formula, due) {
            (_, Due::Wherever(due)) if !formula.is_temporal() => {
                return self.op(Op::Implies, [due, self.formula(formula)]);
            }
            (Formula::All(parts), due) if formula.is_temporal() => {
                let parts: Vec<_> = parts.iter().map(|part| self.invariant(name, part, due.clone())).collect();
                return self.op(Op::And, parts);
            }
            (Formula::Any(parts), due) if let Some(body) = parts.iter().find(|part| part.is_temporal()) => {
                let unmet = Formula::all(parts.iter().filter(|part| !part.is_temporal()).map(Formula::negated));
                match due {
                    Due::AtStart(condition) => (body, Due::AtStart(Formula::all([condition, unmet]))),
                    Due::Wherever(due) => (body, Due::Wherever(self.op(Op::And, [due, self.formula(&unmet)]))),
                }
            }
            (Formula::Always(body), Due::AtStart(condition)) if condition == Formula::TRUE => {
                (&**body, Due::Wherever(always))
            }
            (Formula::Always(body), Due::AtStart(condition)) => {
                (&**body, Due::Wherever(self.remember(name, self.formula(&condition), |_, same| same).variable.clone()))
            }
            (Formula::Always(body), Due::Wherever(due)) => (
                &**body,
                Due::Wherever(self.remember(name, never, |it, before| it.op(Op::Or, [before, due])).next.clone()),
            ),
            (Formula::Next(body), Due::Wherever(due)) => {
                (&**body, Due::Wherever(self.remember(name, never, |_, _| due).variable.clone()))
            }
            (_, Due::AtStart(condition)) => {
                (formula, Due::Wherever(self.remember(name, self.formula(&condition), |_, _| never).variable.clone()))
            }
            (_, Due::Wherever(_)) => unreachable!("a safety specification has no other temporal parts"),
        };
        self.invariant(name, body, due)
    }

    /// `next` is given the new variable.
    fn remember(&mut self, name: &str, first: Expr, next: impl FnOnce(&Self, Expr) -> Expr) -> &Memory {
        let variable = self.declare(&format!("{name}__due{}", self.memories.len()), self.span);
        let variable = Kind::Variable(variable).at(self.span);
        let next = next(self, variable.clone());
        self.memories.push_mut(Memory { variable, first, next })
    }

    fn memories_move_on(&self) -> impl Iterator<Item = Expr> {
        self.memories.iter().map(|memory| self.becomes(memory.variable.clone(), memory.next.clone()))
    }

    fn init(&self) -> Expr {
        let conditions = [&self.automaton.inits, &self.automaton.environment];
        let caps = conditions.iter().flat_map(|condition| condition.conjuncts());
        let caps: Vec<_> =
            caps.filter(|cap| cap.parts.iter().all(|it| it.1 < 0 || self.variables[it.0].is_none())).collect();
        let range = |symbol| {
            let limiting = caps.iter().filter(|cap| cap.factor(symbol) < 0);
            let most = limiting.map(|cap| cap.value(&self.values) / -i128::from(cap.factor(symbol))).min();
            let range =
                most.map_or(self.op(Op::Nat, []), |most| self.op(Op::Range, [self.number(0), self.number(most)]));
            Kind::Op(Op::In, vec![self.counter(symbol), range]).at(self.automaton.symbols[symbol].span)
        };
        let first = |memory: &Memory| self.op(Op::Equal, [memory.variable.clone(), memory.first.clone()]);
        let starts = self.counters().map(range).chain(self.memories.iter().map(first));
        self.op(Op::And, starts.chain(conditions.map(|condition| self.formula(condition))))
    }

    fn firing(&mut self, rule: &Rule) -> Expr {
        self.span = rule.span;
        let mut parts = vec![self.constraint(&Linear::new([(rule.from, 1)], -1)), self.formula(&rule.guard)];
        let mut unchanged = Vec::new();
        for symbol in self.counters() {
            match rule.effect().find(|effect| effect.0 == symbol) {
                Some((_, by)) => {
                    parts.push(self.becomes(self.counter(symbol), self.sum([self.counter(symbol), self.number(by)])))
                }
                None => unchanged.push(self.counter(symbol)),
            }
        }
        parts.extend(self.memories_move_on());
        parts.push(self.op(Op::Unchanged, [self.op(Op::Tuple, unchanged)]));
        self.define(&format!("rule {}", rule.number), self.op(Op::And, parts))
    }

    /// Chooses for one rule after the other how many of the processes that are left take it. A location's last rule
    /// takes the rest.
    fn round(&mut self) -> Expr {
        let rules = &self.automaton.rules;
        let mut left: Vec<_> = (0..self.variables.len()).map(|symbol| self.counter(symbol)).collect();
        let (mut arrivals, mut choices, mut parts) = (vec![Vec::new(); left.len()], Vec::new(), Vec::new());
        for (index, rule) in rules.iter().enumerate() {
            let most = self.op(Op::If, [self.formula(&rule.guard), left[rule.from].clone(), self.number(0)]);
            let count = if rules[index + 1..].iter().any(|later| later.from == rule.from) {
                let local = ir::LocalId(self.model.locals.len() as u32);
                self.model.locals.push(ir::Local { name: format!("rule{}", rule.number).into(), arity: 0 });
                let domain = Some(self.op(Op::Range, [self.number(0), most]));
                choices.push(ir::Bound { pattern: ir::Pattern::Name(local), domain });
                Kind::Local(local, Vec::new()).at(self.span)
            } else {
                most
            };
            left[rule.from] = self.op(Op::Subtract, [left[rule.from].clone(), count.clone()]);
            arrivals[rule.to].push(count);
        }
        parts.extend(self.counters().map(|location| self.op(Op::Equal, [left[location].clone(), self.number(0)])));
        parts.extend(self.counters().map(|it| self.becomes(self.counter(it), self.sum(arrivals[it].iter().cloned()))));
        parts.extend(self.memories_move_on());
        parts.push(self.op(Op::Prime, [self.formula(&self.automaton.environment)]));
        let chosen = |body, bound| Kind::Bind(Binder::Exists, vec![bound], body).at(self.span);
        self.define("round", choices.into_iter().rev().fold(self.op(Op::And, parts), chosen))
    }
}
