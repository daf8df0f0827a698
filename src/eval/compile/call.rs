//! Uses of names: locals, delayed expressions, definitions, procedures and native operators.

use super::{Compiler, OnDemand};
use crate::eval::closure::Body;
use crate::eval::code::{Calls, Code, Constant, Site, Slot};
use crate::eval::native::{Argument, Call};
use crate::eval::scope::{self, CACHE_SLOTS, Delayed, Meaning, Names};
use crate::eval::{Flags, Machine, Scope, flags, modules};
use crate::ir::{DefId, Expr, Kind, LocalId, MappedId, Op};
use crate::value::{Form, Result, Value};
use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

/// Once inlining a definition has cost this many nodes, it is called instead.
const INLINE_NODES: usize = 2000;

/// A definition that is compiled once and called. It saves its slots, so it may call itself.
pub struct Procedure {
    def: DefId,
    /// Where it and its operator arguments stand. Holding them keeps their identities apart.
    scopes: Vec<(DefId, Names)>,
    is_primed: bool,
    mapped: Option<Rc<[crate::ir::MappedId]>>,
    /// The parameters are its first slots.
    compiled: OnceCell<(Code, Range<Slot>)>,
}

enum Passed {
    /// A parameter of the caller, or what cannot fail.
    AsIs(Code),
    /// Evaluated at the call. If that fails it becomes a thunk, since the callee may not need it.
    Eager(Rc<Body>, usize),
    Thunk(usize),
}

impl Passed {
    #[inline(always)]
    fn value(&self, m: &mut Machine) -> Result<Value> {
        let number = match self {
            Passed::AsIs(code) => return code.lazy(m),
            Passed::Eager(body, number) => match m.attempt(|m| body.code.lazy(m))? {
                Some(value) => return Ok(value),
                None => number,
            },
            Passed::Thunk(number) => number,
        };
        Ok(m.close(Form::Thunk, Value::NONE, *number))
    }
}

fn share(code: &Rc<Code>) -> Code {
    match &**code {
        Code::Literal(value) => Code::Literal(*value),
        Code::Constant(constant) => Code::Constant(constant.clone()),
        _ => {
            let code = code.clone();
            Code::new(move |m| code.lazy(m))
        }
    }
}

impl Compiler<'_, '_> {
    pub(super) fn is_inlined(&self, expr: &Expr, scope: &Scope) -> bool {
        let Some((Meaning::Operator(def, _, flags), arguments)) = scope.referent(expr, self.runtime) else {
            return true;
        };
        let is_costly = self.m.units.inlined.get(&def).is_some_and(|&nodes| nodes > INLINE_NODES);
        !(self.model.def(def).recursive || is_costly && self.takes_values(def, flags, arguments, scope))
    }

    /// May the arguments be evaluated apart from their uses? Not if the body might prime them.
    fn takes_values(&self, def: DefId, flags: Flags, arguments: &[Expr], scope: &Scope) -> bool {
        let is_global = |expr: &Expr| match &expr.kind {
            Kind::Call(def, arguments) => arguments.is_empty() && !self.model.def(*def).nested,
            kind => matches!(kind, Kind::Variable(_)),
        };
        let may_prime = |kind: &Kind| match kind {
            Kind::Op(Op::Prime | Op::Unchanged | Op::BoxAction | Op::AngleAction | Op::Compose, operands) => {
                !operands.iter().all(is_global)
            }
            Kind::Enabled(..) => true,
            Kind::Call(callee, passed) if *callee != def && !passed.is_empty() => {
                flags.contains(Flags::PRIME)
                    && (self.model.def(*callee).nested || self.runtime.flags[callee.0 as usize].contains(Flags::PRIME))
            }
            _ => false,
        };
        arguments.iter().all(|argument| !self.flags(argument, scope).contains(Flags::STATE))
            || !scope::occurs(&self.model.def(def).body, self.model, &may_prime)
    }

    pub(super) fn reference(&mut self, expr: &Expr, scope: &Scope) -> Code {
        let (meaning, arguments) = scope.referent(expr, self.runtime).expect("it is a name");
        let (def, names, flags) = match meaning {
            Meaning::Slot(slot) => return Code::Slot(slot),
            Meaning::Fixed(value) => return Code::Literal(value),
            Meaning::Parameter(slot) => {
                return Code::new(move |m| match m.slots[slot] {
                    thunk if thunk.is_lazy() && thunk.is(Form::Thunk) => m.call(thunk, Value::NONE),
                    value => Ok(value),
                });
            }
            Meaning::Delayed(delayed) => return self.delayed(&delayed, scope),
            Meaning::Operator(def, names, flags) => (def, names, flags),
        };
        if arguments.len() != self.model.def(def).params.len() {
            return scope.site(expr).failure(format!("{} is an operator, not a value", self.model.def(def).name));
        }
        if let Some(code) = self.definition(expr, def, flags, scope) {
            return code;
        }
        if let Some(code) = self.opened_code(expr, scope, Self::value) {
            return code;
        }
        if self.takes_values(def, flags, arguments, scope) {
            let code = self.procedure_call(expr, (def, names), arguments, scope);
            return self.memoised(code, expr, scope);
        }
        let (expr, scope) = (expr.clone(), scope.clone());
        Self::on_demand(scope.site(&expr), move |compiler| {
            let (code, stale) = compiler.opened(&expr, &scope, Compiler::value).expect("it is a call");
            stale.before_code(code)
        })
    }

    pub(super) fn on_demand(site: Site, compile: impl Fn(&mut Compiler) -> Code + 'static) -> Code {
        let code = OnDemand::new(site, compile);
        Code::new(move |m| code.run(m, |code, m| code.lazy(m)))
    }

    fn delayed(&mut self, delayed: &Delayed, scope: &Scope) -> Code {
        let inner = Scope { runs_once: false, ..scope.resume(delayed) };
        let is_constant = delayed.flags.is_constant();
        let variant = usize::from(scope.is_primed && delayed.flags.contains(Flags::STATE));
        let reads_next = scope.reads_next(delayed.flags);
        let is_available = delayed.code[variant].get().is_some() || !delayed.is_sealed.get();
        let is_cached = delayed.cache.is_some() && is_available;
        if !is_constant && !is_cached {
            return self.value(&delayed.expr, &inner);
        }
        if delayed.code[variant].get().is_none() {
            _ = delayed.code[variant].set(Rc::new(self.value(&delayed.expr, &inner)));
        }
        let code = delayed.code[variant].get().expect("it has just been set").clone();
        match delayed.cache {
            Some(cache) => Code::new(move |m| m.cached(cache + variant * CACHE_SLOTS, reads_next, &code)),
            None => share(&code),
        }
    }

    /// A top-level definition without parameters: a constant is evaluated once in a run, and the rest once in a state.
    /// As in TLC, a random constant is drawn once.
    fn definition(&mut self, call: &Expr, id: DefId, flags: Flags, scope: &Scope) -> Option<Code> {
        let def = self.model.def(id);
        let is_constant = (flags - Flags::RANDOM).is_constant();
        let reads_next = scope.reads_next(flags);
        let is_trivial = matches!(def.body.kind, Kind::Variable(_) | Kind::Mapped(..) | Kind::Literal(_));
        let is_unshareable = flags.intersects(Flags::EFFECTS) || reads_next && scope.mapped.is_some();
        if def.nested || def.recursive || !def.params.is_empty() || is_trivial || is_unshareable && !is_constant {
            return None;
        }
        let is_primed = scope.is_primed && flags.contains(Flags::STATE);
        let code = match self.m.units.definitions.get(&(id, is_primed)) {
            Some(known) => known.clone()?,
            None => {
                self.m.units.definitions.insert((id, is_primed), None);
                let mut code = self.value(&def.body, &Scope { is_primed, runs_once: is_constant, ..Scope::default() });
                if is_constant {
                    // A recursion may come back to the definition, and would wait for itself.
                    let is_shared = !flags.contains(Flags::RECURSIVE) || !self.runtime.is_cyclic(id);
                    code = Code::Constant(Constant::new(code, is_shared.then_some(id.0 as usize)));
                } else if is_primed && !flags.contains(Flags::PRIME) {
                    code = self.kept_while_unchanged(code, &def.body);
                }
                let code = Rc::new(code);
                self.m.units.definitions.insert((id, is_primed), Some(code.clone()));
                code
            }
        };
        if is_constant {
            return Some(share(&code));
        }
        let (site, cache) =
            (self.call_site(call, id, scope), (2 * id.0 as usize + usize::from(is_primed)) * CACHE_SLOTS);
        Some(Code::new(move |m| m.cached(cache, reads_next, &code).map_err(|error| site.pass(error))))
    }

    /// What a refinement mapping substitutes for a variable is evaluated once in a state, too.
    pub(super) fn mapping(&mut self, id: MappedId, expr: &Expr, scope: &Scope) -> Code {
        let flags = self.flags(expr, scope);
        let reads_next = scope.reads_next(flags);
        if flags - Flags::RECURSIVE != Flags::STATE
            || !matches!(expr.kind, Kind::Op(..) | Kind::Bind(..) | Kind::Native(..) | Kind::Record(_))
            || reads_next && scope.mapped.is_some()
            || !scope.is_closed(expr, self.model)
        {
            return self.value(expr, scope);
        }
        if !self.m.units.mappings.contains_key(&(id, reads_next)) {
            let code = Rc::new(self.value(expr, &Scope::default().primed(reads_next)));
            let cache = self.slots(CACHE_SLOTS);
            self.m.units.mappings.insert((id, reads_next), (code, cache));
        }
        let ((code, cache), site) = (self.m.units.mappings[&(id, reads_next)].clone(), scope.site(expr));
        Code::new(move |m| m.cached(cache, reads_next, &code).map_err(|error| site.pass(error)))
    }

    fn call_site(&self, call: &Expr, def: DefId, scope: &Scope) -> Site {
        let calls = Calls { span: call.span, name: self.model.def(def).name.clone(), outer: scope.calls.clone() };
        Site { span: call.span, calls: Some(Rc::new(calls)) }
    }

    fn procedure_call(&mut self, call: &Expr, (def, names): (DefId, Names), arguments: &[Expr], scope: &Scope) -> Code {
        let params = self.model.def(def).params.iter().copied().zip(arguments);
        let (values, operators): (Vec<_>, Vec<_>) = params.partition(|&(param, _)| self.model.local(param).arity == 0);
        let mut inner = Scope { names: names.clone(), calls: None, runs_once: false, ..scope.clone() };
        let mut scopes = vec![(def, names)];
        for (param, argument) in operators {
            let meaning = scope.operator(argument, self.runtime);
            if let Meaning::Operator(def, names, _) = &meaning {
                scopes.push((*def, names.clone()));
            }
            inner = inner.bind(param, meaning);
        }
        let identity = |(def, names): &(DefId, Names)| (*def, names.identity());
        let procedures = &self.m.units.procedures;
        let known = procedures.iter().rposition(|known| {
            (known.is_primed, &known.mapped) == (scope.is_primed, &scope.mapped)
                && known.scopes.iter().map(identity).eq(scopes.iter().map(identity))
        });
        let is_open = |known: &&Rc<Procedure>| known.def == def && known.compiled.get().is_none();
        let number = match known {
            Some(number) => number,
            // Each level may pass new operators, so only the levels that are reached can be compiled.
            None if procedures.iter().filter(is_open).count() > 1 => {
                let (call, scope) = (call.clone(), scope.clone());
                return Self::on_demand(scope.site(&call), move |compiler| compiler.reference(&call, &scope));
            }
            None => {
                let (number, is_primed, mapped) = (procedures.len(), scope.is_primed, scope.mapped.clone());
                let procedure = Rc::new(Procedure { def, scopes, is_primed, mapped, compiled: OnceCell::new() });
                self.m.units.procedures.push(procedure.clone());
                let first = self.slots(values.len());
                for (slot, &(param, _)) in (first..).zip(&values) {
                    inner = inner.bind(param, Meaning::Parameter(slot));
                }
                let code = self.value(&self.model.def(def).body, &inner);
                _ = procedure.compiled.set((code, first..self.m.slots.len()));
                number
            }
        };
        let passed: Vec<Passed> =
            values.iter().map(|&(param, argument)| self.passed((def, param), argument, scope)).collect();
        let (here, site) = (scope.site(call), self.call_site(call, def, scope));
        Code::new(move |m| {
            m.descend().map_err(|error| here.locate(error))?;
            let mut arguments = smallvec::SmallVec::<Value, 6>::new();
            for argument in &passed {
                arguments.push(argument.value(m)?);
            }
            let procedure = m.units.procedures[number].clone();
            let (code, own) = procedure.compiled.get().expect("it was compiled before anything ran");
            m.preserving(own.clone(), |m| {
                (own.start..).zip(&arguments).for_each(|(slot, &argument)| m.slots[slot] = argument);
                code.lazy(m).map_err(|error| site.pass(error))
            })
        })
    }

    /// Does the definition only apply this parameter, and pass it on to itself?
    fn is_only_applied(&self, (def, param): (DefId, LocalId), expr: &Expr) -> bool {
        let is_param = |part: &Expr| matches!(part.kind, Kind::Local(local, _) if local == param);
        let is_fine = |part: &Expr| self.is_only_applied((def, param), part);
        match &expr.kind {
            Kind::Op(Op::Apply, parts) if is_param(&parts[0]) => is_fine(&parts[1]),
            Kind::Call(callee, arguments) if *callee == def => {
                let mut passed = self.model.def(def).params.iter().zip(arguments);
                passed.all(|(&to, argument)| to == param && is_param(argument) || is_fine(argument))
            }
            _ => {
                let mut holds = !is_param(expr);
                flags::for_each_part(expr, self.model, |part| holds = holds && is_fine(part));
                holds
            }
        }
    }

    fn passed(&mut self, param: (DefId, LocalId), argument: &Expr, scope: &Scope) -> Passed {
        match scope.referent(argument, self.runtime) {
            Some((Meaning::Parameter(slot) | Meaning::Slot(slot), _)) => return Passed::AsIs(Code::Slot(slot)),
            _ if matches!(argument.kind, Kind::Literal(_)) => return Passed::AsIs(self.value(argument, scope)),
            _ => {}
        }
        let (first, free) = (self.m.slots.len(), scope.free_slots(argument, self.model));
        let flags = self.flags(argument, scope);
        let is_spared = flags - Flags::BOUND == Flags::STATE
            && !matches!(scope.referent(argument, self.runtime), Some((Meaning::Delayed(_), _)))
            && self.is_constructor(argument, scope)
            && self.is_only_applied(param, &self.model.def(param.0).body);
        let code = if is_spared { self.sparing_function(argument, scope) } else { self.value(argument, scope) };
        let own = first..self.m.slots.len();
        let number = self.m.closures.add(Body { code, target: None, itself: None, own, free, is_remembered: true });
        match flags.intersects(Flags::RECURSIVE | Flags::EFFECTS) {
            true => Passed::Thunk(number),
            false => Passed::Eager(self.m.closures.body(number), number),
        }
    }

    pub(super) fn native(&mut self, expr: &Expr, name: &str, arguments: &[Expr], scope: &Scope) -> Code {
        let Some(native) = modules::find(name) else {
            return scope.site(expr).failure(format!("{name} cannot be evaluated"));
        };
        let scope = &Scope { runs_once: false, ..scope.clone() };
        let arguments: Vec<Argument> = arguments.iter().map(|argument| self.native_argument(argument, scope)).collect();
        let (span, has_effect) = (expr.span, native.flags.intersects(Flags::EFFECTS));
        scope.site(expr).code(move |machine| {
            if has_effect {
                machine.frame.log.read(crate::layout::Source::Effect);
            }
            (native.run)(&mut Call { machine, span, arguments: &arguments })
        })
    }

    fn native_argument(&mut self, argument: &Expr, scope: &Scope) -> Argument {
        let is_operator = match &argument.kind {
            Kind::Let(_, body) => matches!(body.kind, Kind::Operator(_)),
            Kind::Local(local, arguments) => arguments.is_empty() && self.model.local(*local).arity > 0,
            kind => matches!(kind, Kind::Operator(_)),
        };
        let Some(Meaning::Operator(def, names, _)) = is_operator.then(|| scope.operator(argument, self.runtime)) else {
            return Argument { params: Vec::new(), code: self.value(argument, scope) };
        };
        let def = self.model.def(def);
        let params: Vec<Slot> = def.params.iter().map(|_| self.slots(1)).collect();
        let bind = |scope: Scope, (&param, &slot)| scope.bind(param, Meaning::Slot(slot));
        let inner = def.params.iter().zip(&params).fold(Scope { names, ..scope.clone() }, bind);
        Argument { params, code: self.value(&def.body, &inner) }
    }
}
