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

struct Lowering<'a> {
    automaton: &'a Automaton,
    model: Model,
    /// Of the parameters, and 0 for the other symbols.
    values: Vec<i64>,
    /// By symbol; none for a parameter.
    variables: Vec<Option<ir::VariableId>>,
    /// Variables that hold whether a formula was true in the previous round.
    memories: Vec<(ir::VariableId, Formula)>,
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
        match formula {
            Formula::Always(body) if !body.is_temporal() => self.model.invariants.push(named(self.formula(body))),
            _ => {
                let misplaced = "with these engines, `X` must stand as in `[](p -> X q)`, where p is not temporal";
                let expr = self.without_next(formula).ok_or_else(|| Diagnostic::error(*span, misplaced))?;
                self.model.properties.push(named(expr));
            }
        }
        Ok(())
    }

    /// `[](p || X q)` is `[](p held a round ago || q)`, unless the `[]` begins later than the run.
    fn without_next(&mut self, formula: &Formula) -> Option<Expr> {
        let has_next = |formula: &Formula| formula.descendants().any(|part| matches!(part, Formula::Next(_)));
        match formula {
            _ if !has_next(formula) => Some(self.formula(formula)),
            Formula::All(parts) | Formula::Any(parts) => {
                let parts = parts.iter().map(|part| self.without_next(part)).collect::<Option<Vec<_>>>()?;
                Some(self.op(if matches!(formula, Formula::All(_)) { Op::And } else { Op::Or }, parts))
            }
            Formula::Always(body) => {
                let parts = if let Formula::Any(parts) = &**body { &parts[..] } else { std::slice::from_ref(&**body) };
                let (temporal, plain): (Vec<_>, Vec<_>) = parts.iter().cloned().partition(Formula::is_temporal);
                let [Formula::Next(then)] = &temporal[..] else { return None };
                let memory = self.declare(&format!("exempt#{}", self.memories.len() + 1), self.span);
                self.memories.push((memory, Formula::any(plain)));
                let either = self.op(Op::Or, [Kind::Variable(memory).at(self.span), self.formula(then)]);
                (!has_next(then)).then(|| self.op(Op::Always, [either]))
            }
            _ => None,
        }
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
        let exempt =
            |&(memory, _): &_| self.op(Op::Equal, [Kind::Variable(memory).at(self.span), self.formula(&Formula::TRUE)]);
        let starts = self.counters().map(range).chain(self.memories.iter().map(exempt));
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
        parts.push(self.op(Op::Unchanged, [self.op(Op::Tuple, unchanged)]));
        self.define(&format!("rule {}", rule.number), self.op(Op::And, parts))
    }

    /// Chooses for one rule after the other how many of the processes that are left take it.
    fn round(&mut self) -> Expr {
        let (rules, first) = (&self.automaton.rules, self.model.locals.len() as u32);
        self.model
            .locals
            .extend(rules.iter().map(|rule| ir::Local { name: format!("rule{}", rule.number).into(), arity: 0 }));
        let local = |index: usize| ir::LocalId(first + index as u32);
        let total = |is_counted: &dyn Fn(usize) -> bool| {
            let counted = (0..rules.len()).filter(|&index| is_counted(index));
            self.sum(counted.map(|index| Kind::Local(local(index), Vec::new()).at(self.span)))
        };
        let mut parts = Vec::new();
        for location in self.counters() {
            parts.push(self.op(Op::Equal, [self.counter(location), total(&|it| rules[it].from == location)]));
            parts.push(self.becomes(self.counter(location), total(&|it| rules[it].to == location)));
        }
        for (memory, formula) in &self.memories {
            parts.push(self.becomes(Kind::Variable(*memory).at(self.span), self.formula(formula)));
        }
        parts.push(self.op(Op::Prime, [self.formula(&self.automaton.environment)]));
        let mut body = self.op(Op::And, parts);
        for (index, rule) in rules.iter().enumerate().rev() {
            let gone = total(&|it| it < index && rules[it].from == rule.from);
            let left = self.op(Op::Subtract, [self.counter(rule.from), gone]);
            let is_last = rules[index + 1..].iter().all(|later| later.from != rule.from);
            let least = if is_last { left.clone() } else { self.number(0) };
            let most = self.op(Op::If, [self.formula(&rule.guard), left, self.number(0)]);
            let bound =
                ir::Bound { pattern: ir::Pattern::Name(local(index)), domain: Some(self.op(Op::Range, [least, most])) };
            body = Kind::Bind(Binder::Exists, vec![bound], body).at(self.span);
        }
        self.define("round", body)
    }
}
