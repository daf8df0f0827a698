//! What evaluating an expression may depend on, or do. It is judged from the text, so it errs towards more.

use crate::ir::{Binder, DefId, Expr, Kind, LocalId, Model, Op};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u16 {
        /// Reads a local that is bound outside it.
        const BOUND = 1;
        const STATE = 1 << 1;
        const PRIME = 1 << 2;
        const TEMPORAL = 1 << 3;
        /// Calls a recursive definition, so it may not end.
        const RECURSIVE = 1 << 4;
        const PRINTS = 1 << 5;
        /// Depends on more than the state: the level, the clock or a register.
        const VOLATILE = 1 << 6;
        const RANDOM = 1 << 7;
        /// Changes a register or a file, catches errors, or otherwise must run exactly as written.
        const MUTATES = 1 << 8;
        /// Needs the behaviour that led to the current state.
        const HISTORY = 1 << 9;
        /// Of a definition: it uses a parameter outside ENABLED, so an action as argument makes the call an action.
        const PARAMETER = 1 << 10;

        const EFFECTS = Self::PRINTS.bits() | Self::VOLATILE.bits() | Self::RANDOM.bits() | Self::MUTATES.bits()
            | Self::HISTORY.bits();
    }
}

impl Flags {
    pub fn is_constant(self) -> bool {
        Flags::RECURSIVE.contains(self)
    }
}

/// A name that an expression uses.
pub enum Name {
    Local(LocalId),
    Def(DefId),
}

/// Visits the operands, and the bodies of the definitions that `expr` introduces.
pub fn for_each_part<'a>(expr: &'a Expr, model: &'a Model, mut visit: impl FnMut(&'a Expr)) {
    if let Kind::Let(defs, _) = &expr.kind {
        defs.iter().for_each(|&def| visit(&model.def(def).body));
    }
    expr.for_each_child(visit);
}

/// `of_name` answers for what is defined outside `expr`.
pub fn of_expression(expr: &Expr, model: &Model, of_name: &mut impl FnMut(Name) -> Flags) -> Flags {
    let mut flags = match &expr.kind {
        Kind::Variable(_) | Kind::Mapped(..) | Kind::Enabled(..) => Flags::STATE,
        Kind::Local(local, _) => of_name(Name::Local(*local)),
        Kind::Call(def, _) | Kind::Operator(def) if model.def(*def).recursive => {
            of_name(Name::Def(*def)) | Flags::RECURSIVE
        }
        Kind::Call(def, _) | Kind::Operator(def) => of_name(Name::Def(*def)),
        Kind::Bind(Binder::RecursiveFunction(itself), _, body) if super::scope::uses(body, *itself, model) => {
            Flags::RECURSIVE
        }
        Kind::Op(Op::Prime | Op::Unchanged | Op::BoxAction | Op::AngleAction | Op::Compose, _) => Flags::PRIME,
        Kind::Op(Op::Always | Op::Eventually | Op::LeadsTo | Op::WhilePlus, _)
        | Kind::Bind(Binder::TemporalForall | Binder::TemporalExists, ..)
        | Kind::Fairness { .. } => Flags::TEMPORAL,
        Kind::Native(name, _) => super::modules::find(name).map_or(Flags::empty(), |native| native.flags),
        _ => Flags::empty(),
    };
    match &expr.kind {
        // An unused definition must not raise the level of the body.
        Kind::Let(defs, body) if defs.iter().all(|&def| !model.def(def).recursive) => {
            let mut known: Vec<(DefId, Flags)> = Vec::with_capacity(defs.len());
            let mut within = |part: &Expr, known: &[(DefId, Flags)]| {
                let mut of_name: &mut dyn FnMut(Name) -> Flags = &mut |name| match name {
                    Name::Def(def) if let Some(found) = known.iter().find(|known| known.0 == def) => found.1,
                    name => of_name(name),
                };
                of_dynamic(part, model, &mut of_name)
            };
            for &def in defs {
                known.push((def, within(&model.def(def).body, &known)));
            }
            return within(body, &known);
        }
        Kind::Call(def, arguments) if !model.def(*def).nested => {
            let hidden =
                if flags.contains(Flags::PARAMETER) { Flags::empty() } else { Flags::PRIME | Flags::PARAMETER };
            flags -= Flags::PARAMETER;
            arguments.iter().for_each(|argument| flags |= of_expression(argument, model, of_name) - hidden);
        }
        Kind::Operator(def) if !model.def(*def).nested => flags -= Flags::PARAMETER,
        _ => for_each_part(expr, model, |part| flags |= of_expression(part, model, of_name)),
    }
    if matches!(expr.kind, Kind::Enabled(..)) { flags - Flags::PRIME - Flags::PARAMETER } else { flags }
}

fn of_dynamic(expr: &Expr, model: &Model, of_name: &mut &mut dyn FnMut(Name) -> Flags) -> Flags {
    of_expression(expr, model, of_name)
}

/// Those of nested definitions stay empty: they depend on the scope.
pub fn of_definitions(model: &Model) -> Vec<Flags> {
    fn visit(def: DefId, model: &Model, flags: &mut Vec<Flags>, seen: &mut Vec<bool>) -> Flags {
        let index = def.0 as usize;
        if !std::mem::replace(&mut seen[index], true) && !model.def(def).nested {
            let mut of_name: &mut dyn FnMut(Name) -> Flags = &mut |name| match name {
                Name::Def(callee) => visit(callee, model, flags, seen),
                Name::Local(local) if model.def(def).params.contains(&local) => Flags::PARAMETER,
                Name::Local(_) => Flags::empty(),
            };
            let found = of_dynamic(&model.def(def).body, model, &mut of_name);
            // A constant is drawn once, and is like any other from then on.
            let is_fixed = model.def(def).params.is_empty() && (found - Flags::RANDOM).is_constant();
            flags[index] |= if is_fixed { found - Flags::RANDOM } else { found };
        }
        flags[index]
    }
    let mut flags = vec![Flags::empty(); model.defs.len()];
    loop {
        let (before, mut seen) = (flags.clone(), vec![false; flags.len()]);
        (0..flags.len()).for_each(|def| _ = visit(DefId(def as u32), model, &mut flags, &mut seen));
        if flags == before || flags.iter().all(|flags| !flags.contains(Flags::RECURSIVE)) {
            return flags;
        }
    }
}
