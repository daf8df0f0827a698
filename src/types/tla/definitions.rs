//! The types of declarations and definitions. A definition is inferred once, when first needed, and then generalised.

use super::annotations::Annotations;
use super::notation::Notation;
use super::overload::Overload;
use super::signatures;
use crate::ir::{DefId, Expr, Model};
use crate::source::{Diagnostic, Span};
use crate::tla::Definitions;
use crate::types::{Head, Mismatch, Scheme, Term, Type, Unifier};
use hashbrown::{HashMap, HashSet};
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rules {
    /// Apalache's: each definition must settle its own overloads.
    Annotated,
    /// A definition may leave its overloads to its uses.
    Inferred,
    /// Moreover records may differ in fields, and a function may be a sequence.
    Untyped,
}

enum State {
    Unseen,
    /// Being inferred. A definition that another uses meanwhile cannot be generalised apart from that one.
    Open {
        term: Term,
        depth: usize,
        is_entangled: bool,
    },
    /// With the overloads that each use must settle.
    Known(Scheme, Rc<[Overload]>),
}

pub struct Inference<'a> {
    pub model: &'a Model,
    /// Present when whole modules are checked, and not a configured model.
    whole: Option<&'a Definitions>,
    pub rules: Rules,
    pub unifier: Unifier,
    annotations: Annotations,
    signatures: HashMap<&'static str, Type>,
    states: Vec<State>,
    /// How many definitions are being inferred because they were used, and not because their LET was reached.
    demanded: usize,
    pub nesting: u32,
    pub variables: Vec<Term>,
    pub locals: Vec<Option<Term>>,
    pub waiting: Vec<Overload>,
    /// The uses of `Gen`, by address.
    pub generated: Vec<(usize, Term)>,
    pub diagnostics: Vec<Diagnostic>,
    reported: HashSet<Option<Span>>,
}

impl<'a> Inference<'a> {
    pub fn new(model: &'a Model, whole: Option<&'a Definitions>) -> Self {
        let mut diagnostics = Vec::new();
        let mut this = Inference {
            model,
            whole,
            rules: Rules::Untyped,
            unifier: Unifier::default(),
            annotations: Annotations::read(&model.sources, &mut diagnostics),
            signatures: HashMap::new(),
            states: model.defs.iter().map(|_| State::Unseen).collect(),
            demanded: 0,
            nesting: 0,
            variables: Vec::new(),
            locals: vec![None; model.locals.len()],
            waiting: Vec::new(),
            generated: Vec::new(),
            diagnostics,
            reported: HashSet::new(),
        };
        for variable in &model.variables {
            let term = this.annotated(variable.span, 0).unwrap_or_else(|| this.unifier.fresh());
            this.variables.push(term);
        }
        for &constant in whole.map_or(&[][..], |whole| &whole.constants) {
            let def = model.def(constant);
            this.unifier.enter();
            let annotated = this.annotated(def.span, def.params.len());
            this.unifier.leave();
            let term = annotated.unwrap_or_else(|| this.unknown(def.params.len()));
            this.states[constant.0 as usize] = State::Known(this.unifier.generalise(term), Rc::new([]));
        }
        this
    }

    pub fn is_fully_annotated(&self) -> bool {
        let constants = self.whole.iter().flat_map(|whole| &whole.constants).map(|&id| self.model.def(id).span);
        let variables = self.model.variables.iter().map(|variable| variable.span);
        constants.chain(variables).all(|name| self.annotations.of(name).is_some())
    }

    pub fn has_open_records(&self) -> bool {
        self.rules == Rules::Untyped || self.annotations.has_old_records
    }

    /// One diagnostic to a place: each instance of a module meets its faults anew.
    pub fn report(&mut self, diagnostic: Diagnostic) {
        if self.reported.insert(diagnostic.span) {
            self.diagnostics.push(diagnostic);
        }
    }

    /// Demands that what stands at a place have the expected type.
    pub fn agree(&mut self, span: Span, expected: Term, found: Term) {
        let Err(mismatch) = self.unifier.unify(expected, found) else { return };
        let texts = Type::texts(&[expected, found].map(|term| self.unifier.resolve(term)));
        let reason = match mismatch {
            Mismatch::Missing(label) => format!(": only one of them has `{label}`"),
            Mismatch::Infinite => ": the type would contain itself".into(),
            Mismatch::Different(..) => String::new(),
        };
        self.report(Diagnostic::error(span, format!("expected `{}`, found `{}`{reason}", texts[0], texts[1])));
    }

    /// Any value, or any operator with this many parameters.
    pub fn unknown(&mut self, arity: usize) -> Term {
        let parts: Vec<_> = (0..=arity).map(|_| self.unifier.fresh()).collect();
        if arity == 0 { parts[0] } else { self.unifier.build(Head::Operator, parts) }
    }

    pub fn signature(&mut self, text: &'static str) -> Term {
        let parse = || Notation::default().parse(text).expect("built-in signatures are well formed");
        self.unifier.import(self.signatures.entry(text).or_insert_with(parse), &mut HashMap::new())
    }

    /// What the annotation of a name says, if that suits its number of parameters.
    fn annotated(&mut self, name: Span, arity: usize) -> Option<Term> {
        let annotation = self.annotations.of(name)?.clone();
        let fitting = annotation.declared.and_then(|declared| match &declared {
            Type::Operator(params, result) if params.is_empty() && arity == 0 => Ok((**result).clone()),
            Type::Operator(params, _) if params.len() == arity => Ok(declared),
            Type::Operator(params, _) => Err(format!("this type has {} parameters, but needs {arity}", params.len())),
            _ if arity > 0 => Err("an operator's type is written with `=>`, as in `(Int, Str) => Bool`".into()),
            _ => Ok(declared),
        });
        let declared = fitting.map_err(|why| self.report(Diagnostic::error(annotation.span, why))).ok()?;
        Some(self.unifier.import(&declared, &mut HashMap::new()))
    }

    pub fn is_library(&self, id: DefId) -> bool {
        let def = self.model.def(id);
        self.model.sources.file(def.span.file).built_in || signatures::LIBRARIES.contains(&&*def.module)
    }

    /// Libraries are inferred only as far as they are needed.
    pub fn definitions_in_use(&mut self) {
        let mut ids: Vec<_> = (0..self.model.defs.len() as u32).map(DefId).collect();
        ids.retain(|&id| !self.model.def(id).nested && !self.is_library(id));
        ids.sort_by_key(|&id| self.model.def(id).span);
        ids.into_iter().for_each(|id| self.define(id));
    }

    pub fn formula(&mut self, expr: &Expr) {
        let from = self.waiting.len();
        self.unifier.enter();
        self.truth(expr);
        self.close(from, self.rules != Rules::Annotated, true);
    }

    /// Infers a definition, unless that is begun or done.
    pub fn define(&mut self, id: DefId) {
        if !matches!(self.states[id.0 as usize], State::Unseen) {
            return;
        }
        let (def, from) = (self.model.def(id), self.waiting.len());
        self.unifier.enter();
        let params: Vec<_> = def.params.iter().map(|&param| self.bind(param)).collect();
        let result = self.unifier.fresh();
        let term = if params.is_empty() { result } else { self.unifier.operator(params.iter().copied(), result) };
        let promised = self.apply_annotation(id, &params, result);
        self.states[id.0 as usize] = State::Open { term, depth: self.demanded, is_entangled: false };
        self.expect(&def.body, result);
        if self.rules == Rules::Annotated && self.is_library(id) && !def.nested {
            self.choose_readings(from);
        }

        let is_entangled = matches!(self.states[id.0 as usize], State::Open { is_entangled: true, .. });
        let overloads = self.close(from, self.rules != Rules::Annotated || self.is_library(id), is_entangled);
        if is_entangled {
            self.unifier.share(term);
        }
        self.states[id.0 as usize] = self.generalised(term, overloads);

        if self.unifier.variables(&promised).len() < promised.len() && !self.has_open_records() {
            let message = format!("the annotation is too general: `{}` has type `{}`", def.name, self.type_of(id));
            self.report(Diagnostic::warning(def.span, message));
        }
    }

    /// Overloads that no use can affect are not copied to each: they wait, once.
    fn generalised(&mut self, term: Term, mut overloads: Vec<Overload>) -> State {
        let (mut generic, mut kept) = (self.unifier.generalise(term).generic.to_vec(), Vec::new());
        loop {
            let is_affected = |overload: &mut Overload| {
                self.unifier.variables(&overload.terms).iter().any(|variable| generic.contains(variable))
            };
            let affected: Vec<_> = overloads.extract_if(.., is_affected).collect();
            if affected.is_empty() {
                break;
            }
            generic.extend(affected.iter().flat_map(|overload| &overload.terms));
            generic = self.unifier.variables(&generic);
            generic.retain(|&variable| self.unifier.is_generic(variable));
            kept.extend(affected);
        }
        overloads.iter().flat_map(|overload| &overload.terms).for_each(|&term| self.unifier.share(term));
        self.waiting.extend(overloads);
        State::Known(Scheme { term, generic: generic.into() }, kept.into())
    }

    /// Returns the annotation's variables.
    fn apply_annotation(&mut self, id: DefId, params: &[Term], result: Term) -> Vec<Term> {
        let mut name = self.model.def(id).span;
        if self.annotations.of(name).is_none() {
            name = self.whole.and_then(|whole| whole.repeats.get(&name)).copied().unwrap_or(name);
        }
        // The parameters of enclosing instances come first, and no annotation mentions them.
        let own = match (self.whole, self.annotations.of(name).map(|annotation| &annotation.declared)) {
            (_, None) => return Vec::new(),
            (Some(whole), _) => whole.arities.get(&name).copied().unwrap_or(params.len()),
            (_, Some(Ok(Type::Operator(declared, _)))) => declared.len(),
            _ => 0,
        };
        let own = &params[params.len().saturating_sub(own)..];
        let Some(declared) = self.annotated(name, own.len()) else { return Vec::new() };
        let promised = self.unifier.variables(&[declared]);
        let shape = if own.is_empty() { result } else { self.unifier.operator(own.iter().copied(), result) };
        self.agree(name, declared, shape);
        promised
    }

    /// Leaves a definition or formula. Of its overloads, those that depend on the surroundings go on waiting. The others
    /// are errors unless it `may_leave` them open, and are then returned, unless it `is_shared` by all its uses.
    fn close(&mut self, from: usize, may_leave: bool, is_shared: bool) -> Vec<Overload> {
        self.settle(from);
        self.unifier.leave();
        let mut own = self.waiting.split_off(from);
        loop {
            let is_outer = |overload: &mut Overload| {
                let deciding = if may_leave { &overload.terms[..1] } else { &overload.terms };
                may_leave && is_shared
                    || !self.unifier.variables(deciding).iter().all(|&it| self.unifier.is_generic(it))
            };
            let outer: Vec<_> = own.extract_if(.., is_outer).collect();
            if outer.is_empty() {
                break;
            }
            outer.iter().flat_map(|overload| &overload.terms).for_each(|&term| self.unifier.share(term));
            self.waiting.extend(outer);
        }
        if let Some(overload) = own.first().filter(|_| !may_leave) {
            let error = Diagnostic::error(overload.span, overload.ambiguity(&mut self.unifier));
            self.report(error.with_note(None, "write `\\* @type: …;` before the definition"));
            own.clear();
        }
        own
    }

    /// The type of one use of a definition.
    pub fn instance(&mut self, id: DefId, used_at: Span) -> Term {
        self.demanded += 1;
        self.define(id);
        self.demanded -= 1;
        let (scheme, overloads) = match &mut self.states[id.0 as usize] {
            State::Known(scheme, overloads) => (scheme.clone(), overloads.clone()),
            State::Open { term, depth, is_entangled } => {
                *is_entangled |= *depth != self.demanded;
                return *term;
            }
            State::Unseen => unreachable!("it was just defined"),
        };
        let mut copies = self.unifier.renaming(&scheme.generic);
        for overload in overloads.iter() {
            if self.unifier.is_exhausted() {
                break;
            }
            let terms = overload.terms.iter().map(|&term| self.unifier.substitute(term, &mut copies)).collect();
            let span = if self.is_library(id) { used_at } else { overload.span };
            self.waiting.push(Overload { used: overload.used.clone(), span, terms });
        }
        self.unifier.substitute(scheme.term, &mut copies)
    }

    pub fn type_of(&self, id: DefId) -> Type {
        match &self.states[id.0 as usize] {
            State::Known(scheme, _) => self.unifier.resolve(scheme.term),
            _ => Type::Variable(0),
        }
    }

    pub fn finish(&mut self) {
        self.choose_readings(0);
        if self.unifier.is_exhausted() {
            let (depth, terms) = (Unifier::MAX_DEPTH, Unifier::MAX_TERMS);
            let message = format!("the types are too large: nested over {depth} deep, or of over {terms} parts in all");
            self.diagnostics = vec![Diagnostic::error(None, message)];
        }
        self.diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    }
}
