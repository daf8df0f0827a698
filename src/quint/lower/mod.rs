//! From a checked specification to the IR. Only what is asked for is lowered, once for each instance that it is in.

mod action;
mod builtin;
mod variants;

use super::Specification;
use super::notation::Shapes;
use super::traits::Traits;
use super::tree::*;
use crate::ir::{self, DefId, Expr, Kind, LocalId, Model, Op, VariableId};
use crate::source::{Diagnostic, Span};
use crate::tla::MAX_DEPTH;
use crate::value::Datum;
use hashbrown::{HashMap, HashSet};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Instances of instances can ask for any number.
const MAX_DEFINITIONS: usize = 1_000_000;

/// What `x' = e` means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mode {
    /// It gives `x` its value in the next state.
    #[default]
    Step,
    /// It gives `x` its first value, and no variable can be read.
    Init,
    /// It is an effect of evaluation, which makes random choices and may pass through several states.
    Run,
    /// It is a test against the state that a step is known to end in.
    Retrace,
}

/// What a parameter or a local definition has become.
#[derive(Clone)]
enum Bound {
    Local(LocalId),
    Def(DefId),
    /// Something too cheap to name.
    Value(Expr),
}

/// The top-level definition being lowered.
#[derive(Default)]
struct Frame {
    path: Path,
    mode: Mode,
    bound: HashMap<EntityId, Bound>,
}

pub struct Lowerer<'a> {
    spec: &'a Specification,
    tree: &'a Tree,
    pub model: Model,
    pub errors: Vec<Diagnostic>,
    /// Constants without a value. Evaluating one is an error.
    pub unknown: BTreeSet<EntityId>,
    pub variables: HashMap<Target, VariableId>,
    /// The variables that are used other than by assigning them.
    pub read: HashSet<Target>,
    /// `None` while one is being lowered.
    defs: HashMap<(Target, Mode), Option<DefId>>,
    plain_tags: HashSet<Text>,
    strings: BTreeSet<Text>,
    pub shapes: Shapes,
    /// The name of each `nondet` that is retraced, by the place of its `oneOf`.
    pub picks: BTreeMap<Span, String>,
    frame: Frame,
    depth: u32,
}

fn op<const N: usize>(op: Op, operands: [Expr; N], span: Span) -> Expr {
    Kind::Op(op, operands.into()).at(span)
}

fn native(name: &str, arguments: Vec<Expr>, span: Span) -> Expr {
    Kind::Native(name.into(), arguments).at(span)
}

fn truth(value: bool, span: Span) -> Expr {
    Kind::Literal(Datum::Bool(value)).at(span)
}

fn number(value: usize, span: Span) -> Expr {
    Kind::Literal(Datum::Int(value.into())).at(span)
}

fn undefined(message: String, span: Span) -> Expr {
    native("Quint!Undefined", vec![Kind::Literal(Datum::String(message)).at(span), op(Op::Tuple, [], span)], span)
}

impl<'a> Lowerer<'a> {
    pub fn new(spec: &'a Specification) -> Self {
        let (tree, plain_tags) = (&spec.tree, variants::plain_tags(&spec.tree));
        let (model, errors, unknown, variables, read, defs, strings, shapes, picks, frame, depth) = Default::default();
        Lowerer {
            spec,
            tree,
            model,
            errors,
            unknown,
            variables,
            read,
            defs,
            plain_tags,
            strings,
            shapes,
            picks,
            frame,
            depth,
        }
    }

    /// It has no sources yet.
    pub fn finish(self) -> Model {
        let name = self.tree[self.spec.main].name.text.to_string();
        Model { name, symbols: self.strings.into_iter().collect(), notation: Some(Arc::new(self.shapes)), ..self.model }
    }

    /// The body of a definition without parameters, as seen from the main module.
    pub fn body_of(&mut self, target: &Target, mode: Mode) -> Expr {
        let entity = &self.tree[target.entity];
        self.frame = Frame { path: target.path.clone(), mode, bound: HashMap::new() };
        let Some(body) = entity.body() else { return self.error(entity.name.span, "this is not a definition") };
        let lowered = if mode == Mode::Run && self.spec.types.arity_of_expr(body) == 0 {
            self.run(body)
        } else {
            self.expr(body)
        };
        if entity.qualifier() == Some(Qualifier::Unchecked) {
            // A place of its own, as the body's may be that of a lookup.
            let place = Span { end: self.tree[body].span.start, ..self.tree[body].span };
            self.shapes.places.insert(place, self.spec.types.of_expr(body));
            return native("TLC!TLCEval", vec![lowered], place);
        }
        lowered
    }

    fn error(&mut self, span: Span, message: impl Into<String>) -> Expr {
        if self.errors.iter().all(|known| known.span != Some(span)) && self.errors.len() < 100 {
            self.errors.push(Diagnostic::error(span, message));
        }
        truth(false, span)
    }

    fn traits(&self, id: ExprId) -> Traits {
        self.spec.survey.exprs[id.0]
    }

    fn string(&mut self, text: &Text, span: Span) -> Expr {
        self.strings.insert(text.clone());
        Kind::Literal(Datum::String(text.to_string())).at(span)
    }

    fn local(&mut self, name: &str, arity: usize) -> LocalId {
        self.model.locals.push(ir::Local { name: spoken(name), arity: arity as u32 });
        LocalId(self.model.locals.len() as u32 - 1)
    }

    /// `scope` is where the entity can be used.
    fn bind(&mut self, entity: EntityId, scope: ExprId) -> LocalId {
        let name = &self.tree[entity].name.text;
        let local = self.local(name, self.spec.types.arity_of_entity(entity));
        self.shapes
            .locals
            .entry(self.tree[entity].name.span)
            .or_insert_with(|| (name.clone(), self.tree[scope].span, self.spec.types.of_entity(entity)));
        self.frame.bound.insert(entity, Bound::Local(local));
        local
    }

    fn define(&mut self, name: &Ident, module: ModuleId, (params, body): (Vec<LocalId>, Expr), nested: bool) -> DefId {
        let (module, span) = (self.tree[module].name.text.clone(), name.span);
        self.model.defs.push(ir::Def {
            name: spoken(&name.text),
            module,
            span,
            params,
            body,
            recursive: false,
            nested,
        });
        DefId(self.model.defs.len() as u32 - 1)
    }

    /// Variables are numbered as they are first met.
    pub fn variable(&mut self, target: &Target) -> VariableId {
        if let Some(&known) = self.variables.get(target) {
            return known;
        }
        // Quint's name for it: each instance adds the importing module and its own name.
        let entity = &self.tree[target.entity];
        let instances = target.path.iter().map(|&instance| &self.tree[instance]);
        let mut parts: Vec<&str> =
            instances.flat_map(|instance| [&*self.tree[instance.host].name.text, instance.alias()]).collect();
        parts.dedup();
        let mut name = parts.into_iter().chain([&*entity.name.text]).collect::<Vec<_>>().join("::");
        while self.shapes.variables.contains_key(&name) {
            name = format!("{}::{name}", self.tree[entity.module].name.text);
        }
        let id = VariableId(self.model.variables.len() as u32);
        self.model.variables.push(ir::Variable { name: name.as_str().into(), span: entity.name.span });
        self.shapes.variables.insert(name, self.spec.types.of_entity(target.entity));
        self.variables.insert(target.clone(), id);
        id
    }

    /// The definition that gives a constant its value: that of the innermost instance, or else of the command line.
    fn value_of(&self, constant: &Target) -> Option<Target> {
        let in_instance = |(depth, &instance): (usize, &ImportId)| {
            let given = self.tree[instance].overrides.iter().find(|given| given.constant == Some(constant.entity))?;
            Some(Target { path: constant.path[..depth].into(), entity: given.value })
        };
        let instance = constant.path.iter().enumerate().rev().find_map(in_instance);
        instance.or_else(|| self.spec.constants.get(&constant.entity).map(|&value| value.into()))
    }

    /// `None` if it is being lowered already.
    fn global(&mut self, target: Target, name: Text) -> Option<DefId> {
        let (entity, traits) = (&self.tree[target.entity], self.spec.survey.entities[target.entity.0]);
        let path = if traits.intersects(Traits::CONSTANTS | Traits::VARIABLES) { target.path } else { Path::default() };
        let mode = if traits.intersects(Traits::VARIABLES | Traits::ACTS) { self.frame.mode } else { Mode::Step };
        let key = (Target { path: path.clone(), ..target }, mode);
        if let Some(&known) = self.defs.get(&key) {
            return known;
        }
        self.defs.insert(key.clone(), None);
        let outer = std::mem::replace(&mut self.frame, Frame { path, mode, bound: HashMap::new() });
        let parts = self.definition(entity, entity.body()?);
        self.frame = outer;
        let name = if key.0.path.is_empty() && entity.qualifier() != Some(Qualifier::Override) {
            entity.name.text.clone()
        } else {
            name
        };
        let id = self.define(&Ident { text: name, span: entity.name.span }, entity.module, parts, false);
        self.defs.insert(key, Some(id));
        Some(id)
    }

    /// The parameters and the body of an operator. A value has no parameters.
    fn abstraction(&mut self, id: ExprId) -> (Vec<LocalId>, Expr) {
        let ((params, body), span) = (self.tree.opened(id), self.tree[id].span);
        if params.is_empty() && self.spec.types.arity_of_expr(id) > 0 {
            let params: Vec<_> =
                self.spec.types.inner_arities(id).into_iter().map(|arity| self.local("operand", arity)).collect();
            let arguments = params.iter().map(|&param| Kind::Local(param, Vec::new()).at(span)).collect();
            return (params, self.applied(id, arguments));
        }
        let (locals, lowered) = (params.iter().map(|&param| self.bind(param, body)).collect(), self.expr(body));
        if !params.is_empty() && self.traits(body).contains(Traits::ACTS) {
            let values = params.iter().filter(|&&param| self.spec.types.arity_of_entity(param) == 0);
            self.shapes.arguments.insert(lowered.span, values.map(|&param| self.spec.types.of_entity(param)).collect());
        }
        (locals, lowered)
    }

    fn lambda(&mut self, parts: (Vec<LocalId>, Expr), span: Span) -> Expr {
        let def = self.define(&Ident { text: "LAMBDA".into(), span }, self.spec.main, parts, true);
        Kind::Let(vec![def], Kind::Operator(def).at(span)).at(span)
    }

    /// A value, or an operator that is passed on.
    fn argument(&mut self, id: ExprId) -> Expr {
        if self.spec.types.arity_of_expr(id) == 0 {
            return self.expr(id);
        }
        let parts = self.abstraction(id);
        self.lambda(parts, self.tree[id].span)
    }

    /// The result of an operator for these arguments.
    fn applied(&mut self, operator: ExprId, arguments: Vec<Expr>) -> Expr {
        let Node { kind, span, target, .. } = &self.tree[operator];
        match (kind, target) {
            (ExprKind::Use(_, None), Some(target)) => self.reference(target, arguments, *span),
            (ExprKind::Lambda(params, body), _)
                if self.frame.mode == Mode::Run && self.traits(*body).contains(Traits::MOVES) =>
            {
                let locals: Vec<_> = params.iter().map(|&param| self.bind(param, *body)).collect();
                let body = self.expr(*body);
                self.with_values(locals.into_iter().zip(arguments).collect(), body)
            }
            (ExprKind::Lambda(params, body), _) => {
                let mut defs = Vec::new();
                for (&param, argument) in params.iter().zip(arguments) {
                    let bound = self.named(&self.tree[param].name, argument, &mut defs);
                    self.frame.bound.insert(param, bound);
                }
                within(defs, self.expr(*body))
            }
            (&ExprKind::Let(local, body), _) => {
                self.with_local(local, operator, |lowerer| lowerer.applied(body, arguments))
            }
            (ExprKind::Use(_, Some(given)), _) if self.tree.primitive(operator) == Some("ite") => {
                let parts =
                    [self.expr(given[0]), self.applied(given[1], arguments.clone()), self.applied(given[2], arguments)];
                op(Op::If, parts, *span)
            }
            _ => self.error(*span, "an operator cannot be computed; name one, or write a lambda"),
        }
    }

    /// Lets a value be used several times, and evaluated once. Any definition that this takes joins `defs`.
    fn named(&mut self, name: &Ident, value: Expr, defs: &mut Vec<DefId>) -> Bound {
        let is_cheap = match &value.kind {
            Kind::Local(_, arguments) | Kind::Call(_, arguments) | Kind::Op(Op::Tuple, arguments) => {
                arguments.is_empty()
            }
            kind => matches!(kind, Kind::Literal(_) | Kind::Variable(_)),
        };
        if is_cheap || &*name.text == "_" {
            return Bound::Value(value);
        }
        defs.push(self.define(name, self.spec.main, (Vec::new(), value), true));
        Bound::Def(defs[defs.len() - 1])
    }

    fn use_of(&mut self, bound: Bound, arguments: Vec<Expr>, span: Span) -> Expr {
        match bound {
            Bound::Local(local) => Kind::Local(local, arguments).at(span),
            Bound::Def(def) => Kind::Call(def, arguments).at(span),
            Bound::Value(value) if arguments.is_empty() => value,
            Bound::Value(value) if let Kind::Local(local, _) = value.kind => Kind::Local(local, arguments).at(span),
            Bound::Value(_) => self.error(span, "this operator cannot be called here"),
        }
    }

    fn reference(&mut self, target: &Target, arguments: Vec<Expr>, span: Span) -> Expr {
        if let Some(bound) = self.frame.bound.get(&target.entity).cloned() {
            return self.use_of(bound, arguments, span);
        }
        let target = target.within(&self.frame.path);
        let name = self.tree.qualified_name(&target);
        let definition = match self.tree[target.entity].kind {
            EntityKind::Variable(_) if self.frame.mode == Mode::Init => {
                return undefined(
                    format!("the initial action reads the variable {name}, which has no value yet"),
                    span,
                );
            }
            EntityKind::Variable(_) => {
                self.read.insert(target.clone());
                return Kind::Variable(self.variable(&target)).at(span);
            }
            EntityKind::Constant(_) => {
                let Some(value) = self.value_of(&target) else {
                    self.unknown.insert(target.entity);
                    return undefined(format!("the constant {name} has no value"), span);
                };
                value
            }
            EntityKind::Definition { qualifier: Qualifier::Constructor, .. } => {
                return self.variant(&self.tree[target.entity].name.text, arguments.into_iter().next(), span);
            }
            _ => target,
        };
        match self.global(definition, name.as_str().into()) {
            Some(def) => Kind::Call(def, arguments).at(span),
            None => self.error(span, format!("the value of `{name}` depends on itself")),
        }
    }

    /// `whole` is the expression that defines `local`.
    fn with_local(&mut self, local: EntityId, whole: ExprId, body: impl FnOnce(&mut Self) -> Expr) -> Expr {
        let (entity, span) = (&self.tree[local], self.tree[whole].span);
        let Some(value) = entity.body() else { return body(self) };
        let (params, mut lowered) = self.definition(entity, value);
        let is_kept = self.frame.mode == Mode::Run && params.is_empty() && self.outlives_state(local, whole);
        let cell = number(self.model.defs.len(), span);
        if is_kept {
            lowered = native("Quint!Once", vec![cell.clone(), lowered], self.tree[value].span);
        }
        let def = self.define(&entity.name, entity.module, (params, lowered), true);
        self.frame.bound.insert(local, Bound::Def(def));
        let lowered = Kind::Let(vec![def], body(self)).at(span);
        if is_kept { native("Quint!Afresh", vec![cell, lowered], span) } else { lowered }
    }

    fn expr(&mut self, id: ExprId) -> Expr {
        let Node { kind, span, target, .. } = &self.tree[id];
        if self.depth > 2 * MAX_DEPTH || self.model.defs.len() > MAX_DEFINITIONS {
            return self.error(*span, "the instances of this specification are too many, or nested too deeply");
        }
        self.depth += 1;
        let lowered = match (kind, target) {
            (ExprKind::Bool(value), _) => truth(*value, *span),
            (ExprKind::Int(value), _) => Kind::Literal(Datum::Int(value.clone())).at(*span),
            (ExprKind::Str(text), _) => self.string(text, *span),
            (&ExprKind::Let(local, body), _) if self.tree[local].qualifier() == Some(Qualifier::Nondet) => {
                self.choice(local, body, *span)
            }
            (&ExprKind::Let(local, body), _) => self.with_local(local, id, |lowerer| lowerer.expr(body)),
            _ if self.spec.types.arity_of_expr(id) > 0 => self.error(*span, "an operator cannot be used as a value"),
            _ if let Some(name) = self.tree.primitive(id) => self.primitive(id, name),
            (_, Some(target)) => self.call(id, target),
            (_, None) => self.error(*span, "an operator cannot be used as a value"),
        };
        self.depth -= 1;
        lowered
    }
}

fn within(defs: Vec<DefId>, body: Expr) -> Expr {
    let span = body.span;
    if defs.is_empty() { body } else { Kind::Let(defs, body).at(span) }
}

/// Without what makes a name of the parser's unique.
fn spoken(name: &str) -> Text {
    name.split('#').next().unwrap_or(name).into()
}
