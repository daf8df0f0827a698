//! Level checking, after section 17.2 of Lamport's *Specifying Systems*.
//!
//! Each definition is summarised once by its level and the parameters that can raise it. What a body demands of a
//! parameter is recorded on that parameter, and tested wherever an argument is supplied.

use super::tree::*;
use crate::ir::{Binder, Op};
use crate::source::{Diagnostic, Span};
use hashbrown::HashMap;
use smallvec::SmallVec;

/// Keeps checking linear. Forgetting a parameter can only leave a level error for the evaluator to find.
const MAX_FREE: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Free {
    Constant(ParameterId),
    Local(LocalId),
}

/// The level of an expression is the highest of `level` and the levels of whatever stands for `free`.
#[derive(Clone, Default, PartialEq)]
struct Summary {
    level: Level,
    /// Sorted.
    free: SmallVec<Free, 4>,
}

impl Summary {
    fn fixed(level: Level) -> Summary {
        Summary { level, free: SmallVec::new() }
    }

    fn add(&mut self, free: Free) {
        let room = if let Free::Constant(_) = free { MAX_FREE / 2 } else { MAX_FREE };
        if self.free.len() < room
            && let Err(at) = self.free.binary_search(&free)
        {
            self.free.insert(at, free);
        }
    }

    fn join(&mut self, other: &Summary) {
        self.level = self.level.max(other.level);
        other.free.iter().for_each(|&free| self.add(free));
    }

    fn without(mut self, locals: &[LocalId]) -> Summary {
        self.free.retain(|free| !matches!(free, Free::Local(local) if locals.contains(local)));
        self
    }
}

/// What an operator demands of one argument.
#[derive(Clone, Copy, PartialEq)]
struct Demand {
    highest: Level,
    /// Equal arguments give equal results; not so under a prime, say.
    leibniz: bool,
}

const ANY: Demand = Demand { highest: Level::Temporal, leibniz: true };
const VALUE: Demand = Demand { highest: Level::Action, leibniz: true };

/// The level of a primitive, and what it demands of the operand at `position`. Only Leibniz operands raise the level.
fn rule(primitive: Primitive, position: usize) -> (Level, Demand) {
    let fixed = |level, highest| (level, Demand { highest, leibniz: false });
    match primitive {
        Primitive::Op(Op::Prime | Op::Unchanged) => fixed(Level::Action, Level::State),
        Primitive::Op(Op::BoxAction | Op::AngleAction) if position == 1 => fixed(Level::Action, Level::State),
        Primitive::Op(Op::BoxAction | Op::AngleAction | Op::Compose) => fixed(Level::Action, Level::Action),
        Primitive::Enabled => fixed(Level::State, Level::Action),
        Primitive::Fairness { .. } => fixed(Level::Temporal, if position == 0 { Level::State } else { Level::Action }),
        Primitive::Op(Op::Always | Op::Eventually | Op::LeadsTo | Op::WhilePlus) => {
            fixed(Level::Temporal, Level::Temporal)
        }
        Primitive::Chain(_) | Primitive::Op(Op::And | Op::Or | Op::Not | Op::Implies | Op::Equivalent | Op::If) => {
            (Level::Constant, ANY)
        }
        _ => (Level::Constant, VALUE),
    }
}

pub fn describe(level: Level) -> &'static str {
    match level {
        Level::Constant => "a constant",
        Level::State => "a state expression",
        Level::Action => "an action",
        Level::Temporal => "a temporal formula",
    }
}

#[derive(Default)]
pub struct Levels {
    defs: Vec<Summary>,
    demands: Vec<Demand>,
    /// For an operator parameter, what it is applied to at each position.
    uses: HashMap<(LocalId, usize), Summary>,
    /// The NEW names of proofs.
    declared: HashMap<LocalId, Level>,
}

impl Levels {
    pub fn check(&mut self, tree: &Tree, items: &[Item]) -> Vec<Diagnostic> {
        self.defs.resize(tree.defs.len(), Summary::default());
        self.demands.resize(tree.locals.len(), ANY);
        loop {
            let mut pass = Pass::new(tree, self);
            pass.items(items);
            if !pass.unsettled {
                return pass.errors;
            }
            // Going back as well settles a chain of forward references at once.
            Pass { backwards: true, ..pass }.items(items);
        }
    }

    /// The level of an expression that has been checked, or of a use of a definition.
    pub fn of(&mut self, tree: &Tree, expr: &Expr) -> Level {
        self.check(tree, &[]);
        Pass::new(tree, self).expr(expr).level
    }
}

struct Pass<'a> {
    tree: &'a Tree,
    known: &'a mut Levels,
    errors: Vec<Diagnostic>,
    /// The summary of a recursive definition has grown, so earlier uses of it need another look.
    unsettled: bool,
    backwards: bool,
}

impl<'a> Pass<'a> {
    fn new(tree: &'a Tree, known: &'a mut Levels) -> Self {
        Pass { tree, known, errors: Vec::new(), unsettled: false, backwards: false }
    }

    fn error(&mut self, span: Span, message: impl Into<String>) {
        self.errors.push(Diagnostic::error(span, message));
    }

    fn items(&mut self, items: &[Item]) {
        for at in 0..items.len() {
            match &items[if self.backwards { items.len() - 1 - at } else { at }] {
                Item::Def(def) => self.def(*def),
                Item::Instance(instance) => self.instance(*instance),
                Item::Formula(formula) => drop(self.expr(formula)),
                Item::Assumption(formula) => match self.expr(formula).level {
                    Level::Constant => {}
                    level => self.error(
                        formula.span,
                        format!("an assumption must be constant, but this is {}", describe(level)),
                    ),
                },
                Item::Premise { goal, part } => {
                    if self.expr(part).level > Level::Constant && self.expr(goal).level == Level::Temporal {
                        self.error(part.span, "this must be constant, as the step is about a temporal formula");
                    }
                }
            }
        }
    }

    fn def(&mut self, id: DefId) {
        let def = &self.tree[id];
        let Some(body) = &def.body else { return };
        let mut summary = self.expr(body);
        if let Kind::Native = body.kind {
            def.params.iter().for_each(|&param| summary.add(Free::Local(param)));
        }
        if def.recursive {
            let found = std::mem::replace(&mut summary, self.known.defs[id.0 as usize].clone());
            summary.join(&found);
            self.unsettled |= summary != self.known.defs[id.0 as usize];
            for &param in def.params.iter().filter(|param| self.known.demands[param.0 as usize].highest < Level::Action)
            {
                let Ident { name, span } = self.tree[param].ident;
                let message = format!(
                    "`{}` is primed, which a parameter of a recursive operator may not be",
                    self.tree.text(name)
                );
                self.errors.push(Diagnostic::error(span, message));
            }
        }
        self.known.defs[id.0 as usize] = summary;
    }

    fn is_constant(&self, module: &Module) -> bool {
        module.entries.iter().all(|entry| match entry.symbol {
            Symbol::Operator(Ref::Parameter(parameter)) => self.tree[parameter].level == Level::Constant,
            Symbol::Operator(Ref::Def(_, def)) => self.known.defs[def.0 as usize].level == Level::Constant,
            _ => true,
        })
    }

    fn instance(&mut self, id: InstanceId) {
        let (tree, instance) = (self.tree, &self.tree[id]);
        let unrestricted = instance.with.is_empty() || self.is_constant(&tree[instance.module]);
        for &(parameter, def) in &instance.with {
            self.def(def);
            let Ident { name, span } = tree[def].ident;
            let summary = self.known.defs[def.0 as usize].clone().without(&tree[def].params);
            let (name, highest) = (tree.text(name), tree[parameter].level);
            if !unrestricted && !self.meets(&summary, Demand { highest, leibniz: true }) {
                self.error(
                    span,
                    format!("`{name}` cannot be replaced by {}: it is {}", describe(summary.level), describe(highest)),
                );
            } else if !tree[def].params.iter().all(|param| self.known.demands[param.0 as usize].leibniz) {
                self.error(
                    span,
                    format!(
                        "`{name}` cannot be replaced by an operator that primes an argument, or is temporal in one"
                    ),
                );
            }
        }
    }

    /// Passes the demand on to the parameters in `summary`, and says whether the rest meets it.
    fn meets(&mut self, summary: &Summary, demand: Demand) -> bool {
        for free in &summary.free {
            if let Free::Local(local) = free {
                let known = &mut self.known.demands[local.0 as usize];
                *known =
                    Demand { highest: known.highest.min(demand.highest), leibniz: known.leibniz && demand.leibniz };
            }
        }
        summary.level <= demand.highest
    }

    fn require(&mut self, summary: &Summary, demand: Demand, span: Span) {
        if !self.meets(summary, demand) {
            let reason =
                if demand.highest == Level::State { "it would be primed" } else { "a value or an action is needed" };
            self.error(span, format!("{} is not allowed here, where {reason}", describe(summary.level)));
        }
    }

    fn joined<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>, demand: Demand) -> Summary {
        exprs.into_iter().fold(Summary::default(), |mut all, expr| {
            let summary = self.expr(expr);
            self.require(&summary, demand, expr.span);
            all.join(&summary);
            all
        })
    }

    fn expr(&mut self, expr: &Expr) -> Summary {
        match &expr.kind {
            Kind::Literal(_) | Kind::Native | Kind::Unstated => Summary::default(),
            Kind::Apply(Ref::Primitive(primitive), operands) => self.primitive(*primitive, operands, expr.span),
            Kind::Apply(target, args) => self.apply(target, args),
            Kind::Operator(target) => self.apply(target, &[]),
            &Kind::Lambda(def) => {
                self.def(def);
                self.apply(&def.into(), &[])
            }
            Kind::Let(scope, body) => {
                self.items(&scope.items);
                self.expr(body)
            }
            Kind::Bind(binder, bounds, body) => self.binding(*binder, bounds, body),
            Kind::Record { set, fields } => {
                self.joined(fields.iter().map(|(_, value)| value), if *set { VALUE } else { ANY })
            }
            Kind::Except(base, updates) => {
                let parts = updates.iter().flat_map(|update| update.path.iter().chain([&update.value]));
                let olds: SmallVec<_, 4> = updates.iter().map(|update| update.old).collect();
                self.joined(parts.chain([base]), VALUE).without(&olds)
            }
            Kind::Case(arms, other) => self.joined(arms.iter().flat_map(|(guard, arm)| [guard, arm]).chain(other), ANY),
            Kind::Label(_, _, body) => self.expr(body),
            Kind::Sequent(parts) => self.joined(parts, ANY),
            Kind::New(local, level, domain) => {
                self.known.declared.insert(*local, *level);
                let mut summary = self.joined(domain, VALUE);
                summary.join(&Summary::fixed(*level));
                summary
            }
        }
    }

    fn binding(&mut self, binder: Binder, bounds: &[Bound], body: &Expr) -> Summary {
        let mut domains: SmallVec<_, 2> = bounds.iter().flat_map(|bound| &bound.domain).collect();
        domains.dedup_by(|one, other| Expr::ptr_eq(one, other));
        let names: SmallVec<_, 4> = bounds.iter().flat_map(|bound| &bound.names).copied().collect();
        let mut summary = self.joined(domains, VALUE);
        let takes_value = matches!(binder, Binder::Choose | Binder::Filter | Binder::Map);
        let inner = self.joined([body], if takes_value { VALUE } else { ANY }).without(&names);
        match binder {
            Binder::TemporalForall | Binder::TemporalExists => return Summary::fixed(Level::Temporal),
            Binder::Forall | Binder::Exists if (summary.level, inner.level) == (Level::Action, Level::Temporal) => {
                let span = bounds[0].domain.as_ref().unwrap_or(body).span;
                self.error(span, "a temporal formula cannot be quantified over a set with primes");
            }
            _ => {}
        }
        summary.join(&inner);
        summary
    }

    fn primitive(&mut self, primitive: Primitive, operands: &[Expr], span: Span) -> Summary {
        let mut all = Summary::fixed(rule(primitive, 0).0);
        let (mut action, mut temporal) = (None, false);
        for (position, operand) in operands.iter().enumerate() {
            let (summary, demand) = (self.expr(operand), rule(primitive, position).1);
            self.require(&summary, demand, operand.span);
            action = action.or((summary.level == Level::Action).then_some(&operand.kind));
            temporal |= summary.level == Level::Temporal;
            if demand.leibniz {
                all.join(&summary);
            }
        }
        if let (Primitive::Op(op) | Primitive::Chain(op), Some(action)) = (primitive, action) {
            let is_not = |form: Op| matches!(action, Kind::Apply(target, _) if *target != form.into());
            match op {
                Op::Always if is_not(Op::BoxAction) => {
                    self.error(span, "an action after `[]` must have the form `[A]_v`")
                }
                Op::Eventually if is_not(Op::AngleAction) => {
                    self.error(span, "an action after `<>` must have the form `<<A>>_v`")
                }
                Op::LeadsTo | Op::WhilePlus => {
                    self.error(span, "this operator takes state predicates or temporal formulas, not actions")
                }
                Op::And | Op::Or | Op::Implies | Op::Equivalent if temporal => self
                    .error(span, "an action and a temporal formula cannot be combined; write the action as `[][A]_v`"),
                _ => {}
            }
        }
        all
    }

    /// With no arguments for an operator that takes some, gives the level of the operator itself.
    fn apply(&mut self, target: &Ref, args: &[Expr]) -> Summary {
        let given: Vec<_> = args.iter().map(|arg| self.expr(arg)).collect();
        let mut summary = match *target {
            Ref::Def(ref via, def) => return self.call(via, def, args, &given),
            Ref::Primitive(primitive) => Summary::fixed(rule(primitive, 0).0),
            Ref::Parameter(parameter) if self.tree[parameter].level == Level::State => Summary::fixed(Level::State),
            Ref::Parameter(parameter) => {
                Summary { level: Level::Constant, free: [Free::Constant(parameter)][..].into() }
            }
            Ref::Local(local) => {
                for (position, arg) in given.iter().enumerate() {
                    self.known.uses.entry((local, position)).or_default().join(arg);
                }
                let level = self.known.declared.get(&local).copied().unwrap_or_default();
                Summary { level, free: [Free::Local(local)][..].into() }
            }
        };
        given.iter().for_each(|arg| summary.join(arg));
        summary
    }

    fn call(&mut self, via: &[InstanceId], def: DefId, args: &[Expr], given: &[Summary]) -> Summary {
        let tree = self.tree;
        let inside = via.iter().rfold(self.known.defs[def.0 as usize].clone(), |inside, &instance| {
            inside.free.iter().fold(Summary::fixed(inside.level), |mut outside, &free| {
                match if let Free::Constant(constant) = free { tree[instance].substitute(constant) } else { None } {
                    Some(def) => outside.join(&self.known.defs[def.0 as usize].clone().without(&tree[def].params)),
                    None => outside.add(free),
                }
                outside
            })
        });
        let formals: SmallVec<_, 4> = tree.formals(via, def).collect();
        let supplied = |inside: &Summary| {
            let raising = formals.iter().zip(given).filter(|&(&formal, _)| inside.free.contains(&Free::Local(formal)));
            raising.fold(inside.clone().without(&formals), |mut summary, (_, arg)| {
                summary.join(arg);
                summary
            })
        };
        for ((&formal, arg), summary) in formals.iter().zip(args).zip(given) {
            self.require(summary, self.known.demands[formal.0 as usize], arg.span);
            for position in 0..tree[formal].arity {
                let (Some(used), demand) = (self.known.uses.get(&(formal, position)), self.demand(arg, position))
                else {
                    continue;
                };
                let used = supplied(used);
                if !self.meets(&used, demand) {
                    self.error(
                        arg.span,
                        format!("this operator would be applied to {}, which it cannot take", describe(used.level)),
                    );
                }
            }
        }
        supplied(&inside)
    }

    /// What an operator argument demands at one position.
    fn demand(&self, operator: &Expr, position: usize) -> Demand {
        let formal = match &operator.kind {
            Kind::Operator(Ref::Primitive(primitive)) => return rule(*primitive, position).1,
            Kind::Operator(Ref::Def(via, def)) => self.tree.formals(via, *def).nth(position),
            Kind::Lambda(def) => self.tree[*def].params.get(position).copied(),
            _ => None,
        };
        formal.map_or(ANY, |formal| self.known.demands[formal.0 as usize])
    }
}
