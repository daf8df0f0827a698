//! The resolved tree to the IR: instances are expanded, and overrides applied, as far as the model reaches.

mod cycles;
mod instance;

pub use cycles::mark_cycles;

use super::overrides::Overrides;
use super::tree::*;
use crate::ir;
use crate::source::{Diagnostic, Span};
use crate::value::Datum;
use hashbrown::HashMap;
use std::sync::Arc;

const UNSTATED: &str = "only the name of this is built in; to evaluate it, pass its library with --lib";

type ContextId = usize;
type FrameId = usize;
const ROOT: ContextId = 0;
const TOP: FrameId = 0;

/// A chain of instances from the root module: it says what the constants and variables of a module stand for.
struct Context {
    /// The last instance, and the context in which it is written.
    link: Option<(InstanceId, ContextId)>,
    /// Where its definitions go. Those of an instance in a LET may use the locals around that LET.
    frame: FrameId,
    /// The instances' parameters, which each of its definitions takes first.
    leading: Vec<LocalId>,
}

/// The top level, or one lowering of a LET.
struct Frame {
    context: ContextId,
    pending: Vec<Job>,
}

/// A definition whose body is still to be lowered.
struct Job {
    id: ir::DefId,
    def: DefId,
    context: ContextId,
    leading: Vec<LocalId>,
}

pub struct Lowering<'a> {
    tree: &'a Tree,
    root: ModuleId,
    overrides: &'a Overrides,
    pub model: ir::Model,
    pub errors: Vec<Diagnostic>,
    /// A LET keeps even the definitions that nothing uses.
    pub keeps_unused: bool,
    variables: HashMap<ParameterId, ir::VariableId>,
    context: ContextId,
    contexts: Vec<Context>,
    children: HashMap<(ContextId, InstanceId, FrameId), ContextId>,
    frames: Vec<Frame>,
    def_frames: HashMap<DefId, FrameId>,
    instance_frames: HashMap<InstanceId, FrameId>,
    lowered: HashMap<(ContextId, DefId, FrameId), ir::DefId>,
    mapped: HashMap<(ContextId, ParameterId), ir::MappedId>,
    /// The latest copy of each local. A binder is never lowered inside itself, so none needs restoring.
    locals: Vec<Option<ir::LocalId>>,
    /// Functions whose bodies are being lowered, and the local that stands for each once it has used itself.
    functions: HashMap<DefId, Option<ir::LocalId>>,
}

fn truth(value: bool, span: Span) -> ir::Expr {
    ir::Kind::Literal(Datum::Bool(value)).at(span)
}

impl<'a> Lowering<'a> {
    pub fn new(tree: &'a Tree, root: ModuleId, overrides: &'a Overrides) -> Self {
        let variables = || tree[root].parameters.iter().copied().filter(|&it| tree[it].level == Level::State);
        let declared = |Ident { name, span }| ir::Variable { name: tree.names[name].clone(), span };
        let model =
            ir::Model { variables: variables().map(|it| declared(tree[it].ident)).collect(), ..Default::default() };
        Lowering {
            tree,
            root,
            overrides,
            model,
            errors: Vec::new(),
            keeps_unused: false,
            variables: variables().zip((0..).map(ir::VariableId)).collect(),
            context: ROOT,
            contexts: vec![Context { link: None, frame: TOP, leading: Vec::new() }],
            children: HashMap::new(),
            frames: vec![Frame { context: ROOT, pending: Vec::new() }],
            def_frames: HashMap::new(),
            instance_frames: HashMap::new(),
            lowered: HashMap::new(),
            mapped: HashMap::new(),
            locals: vec![None; tree.locals.len()],
            functions: HashMap::new(),
        }
    }

    /// Lowers an expression of the root module, and all that it uses.
    pub fn formula(&mut self, expr: &Expr) -> ir::Expr {
        let lowered = self.expr(expr);
        self.drain(TOP);
        lowered
    }

    /// Adds the assumptions of the root module, and of all that it extends, to the model.
    pub fn assumptions(&mut self) {
        self.assumptions_of(self.tree[self.root].closure.iter().copied());
    }

    fn assumptions_of(&mut self, modules: impl Iterator<Item = ModuleId>) {
        let tree = self.tree;
        for (name, expr) in modules.flat_map(|module| &tree[module].assumptions) {
            let name = name.map_or_else(|| "ASSUME".into(), |name| tree.names[name].clone());
            let assumption = ir::Named { name, expr: self.formula(expr) };
            self.model.assumptions.push(assumption);
        }
    }

    fn error(&mut self, span: Span, message: impl Into<String>) -> ir::Expr {
        self.errors.push(Diagnostic::error(span, message));
        truth(true, span)
    }

    fn new_local(&mut self, name: Arc<str>, arity: usize) -> ir::LocalId {
        self.model.locals.push(ir::Local { name, arity: arity as u32 });
        ir::LocalId(self.model.locals.len() as u32 - 1)
    }

    fn bind(&mut self, local: LocalId) -> ir::LocalId {
        let copy = self.new_local(self.tree.names[self.tree[local].ident.name].clone(), self.tree[local].arity);
        *self.locals[local.0 as usize].insert(copy)
    }

    fn new_def(&mut self, Ident { name, span }: Ident, module: ModuleId, recursive: bool, nested: bool) -> ir::DefId {
        let [name, module] = [name, self.tree[module].ident.name].map(|name| self.tree.names[name].clone());
        self.model.defs.push(ir::Def {
            name,
            module,
            span,
            params: Vec::new(),
            body: truth(true, span),
            recursive,
            nested,
        });
        ir::DefId(self.model.defs.len() as u32 - 1)
    }

    /// Lowers the bodies that a frame owes, and returns their definitions in the order written.
    fn drain(&mut self, frame: FrameId) -> Vec<ir::DefId> {
        let (outer, mut done) = (self.context, Vec::new());
        while let Some(Job { id, def, context, leading }) = self.frames[frame].pending.pop() {
            self.context = context;
            let params = leading.iter().chain(&self.tree[def].params).map(|&param| self.bind(param)).collect();
            let body = self.body(def);
            let lowered = &mut self.model.defs[id.0 as usize];
            (lowered.params, lowered.body) = (params, body);
            done.push((def, id));
        }
        self.context = outer;
        done.sort_unstable();
        done.into_iter().map(|(_, id)| id).collect()
    }

    fn body(&mut self, id: DefId) -> ir::Expr {
        let def = &self.tree[id];
        match (&def.body, def.role) {
            (Some(body), Role::Function) if let Kind::Bind(_, bounds, value) = &body.kind => {
                let bounds = self.bounds(bounds);
                self.functions.insert(id, None);
                let value = self.expr(value);
                let binder =
                    self.functions.remove(&id).flatten().map_or(ir::Binder::Function, ir::Binder::RecursiveFunction);
                ir::Kind::Bind(binder, bounds, value).at(body.span)
            }
            (Some(body), _) => self.expr(body),
            (None, _) => self.error(def.ident.span, "this has no definition"),
        }
    }

    fn exprs(&mut self, exprs: &[Expr]) -> Vec<ir::Expr> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    fn expr(&mut self, expr: &Expr) -> ir::Expr {
        let span = expr.span;
        let kind = match &expr.kind {
            Kind::Literal(value) => ir::Kind::Literal(value.clone()),
            Kind::Apply(target, args) => {
                let args = self.exprs(args);
                return self.apply(target, args, span);
            }
            Kind::Operator(target) => return self.operator(target, span),
            &Kind::Lambda(def) => return self.in_frame(&[Item::Def(def)], |this| this.operator(&def.into(), span)),
            Kind::Let(scope, body) => return self.in_frame(&scope.items, |this| this.expr(body)),
            Kind::Bind(binder, bounds, body) => ir::Kind::Bind(*binder, self.bounds(bounds), self.expr(body)),
            Kind::Record { set, fields } => {
                let fields =
                    fields.iter().map(|(name, value)| (self.tree.names[*name].clone(), self.expr(value))).collect();
                if *set { ir::Kind::RecordSet(fields) } else { ir::Kind::Record(fields) }
            }
            Kind::Except(base, updates) => {
                ir::Kind::Except(self.expr(base), updates.iter().map(|it| self.update(it)).collect())
            }
            Kind::Case(arms, other) => ir::Kind::Case(
                arms.iter().map(|(guard, arm)| (self.expr(guard), self.expr(arm))).collect(),
                other.as_ref().map(|other| self.expr(other)),
            ),
            Kind::Label(_, _, body) => return self.expr(body),
            Kind::Unstated => {
                return self.error(span, UNSTATED);
            }
            Kind::Native | Kind::Sequent(_) | Kind::New(..) => return self.error(span, "this has no value"),
        };
        kind.at(span)
    }

    fn update(&mut self, update: &Update) -> ir::Update {
        ir::Update {
            path: self.exprs(&update.path),
            old: self.bind(update.old),
            value: self.expr(&update.value),
            is_strict: false,
        }
    }

    fn bounds(&mut self, bounds: &[Bound]) -> Vec<ir::Bound> {
        let mut lowered = Vec::with_capacity(bounds.len());
        let same_domain = |one: &Bound, other: &Bound| {
            one.domain.as_ref().map(Expr::as_ptr) == other.domain.as_ref().map(Expr::as_ptr)
        };
        for group in bounds.chunk_by(same_domain) {
            let domain = group[0].domain.as_ref().map(|domain| self.expr(domain));
            for bound in group {
                let names: Vec<_> = bound.names.iter().map(|&name| self.bind(name)).collect();
                let pattern = if bound.tuple { ir::Pattern::Tuple(names) } else { ir::Pattern::Name(names[0]) };
                lowered.push(ir::Bound { pattern, domain: domain.clone() });
            }
        }
        lowered
    }

    fn in_frame(&mut self, items: &[Item], lower: impl FnOnce(&mut Self) -> ir::Expr) -> ir::Expr {
        let frame = self.frames.len();
        self.frames.push(Frame { context: self.context, pending: Vec::new() });
        for item in items {
            match *item {
                Item::Def(def) => self.def_frames.insert(def, frame),
                Item::Instance(instance) => self.instance_frames.insert(instance, frame),
                _ => None,
            };
        }
        for item in items {
            if let (true, &Item::Def(def)) = (self.keeps_unused, item) {
                self.request(def, ROOT, ROOT);
            }
        }
        let body = lower(self);
        let (defs, span) = (self.drain(frame), body.span);
        if defs.is_empty() { body } else { ir::Kind::Let(defs, body).at(span) }
    }

    /// An operator argument. What is not plainly a definition or a parameter gets a definition of its own.
    fn operator(&mut self, target: &Ref, span: Span) -> ir::Expr {
        let arity = self.tree.signature(target).len();
        let params: Vec<_> = (1..=arity).map(|number| self.new_local(format!("arg{number}").into(), 0)).collect();
        let body =
            self.apply(target, params.iter().map(|&it| ir::Kind::Local(it, Vec::new()).at(span)).collect(), span);
        let kind = match &body.kind {
            ir::Kind::Call(def, args) if args.len() == arity => ir::Kind::Operator(*def),
            ir::Kind::Local(local, _) => ir::Kind::Local(*local, Vec::new()),
            _ => {
                let (name, module, id) = ("LAMBDA".into(), "".into(), ir::DefId(self.model.defs.len() as u32));
                self.model.defs.push(ir::Def { name, module, span, params, body, recursive: false, nested: true });
                ir::Kind::Let(vec![id], ir::Kind::Operator(id).at(span))
            }
        };
        kind.at(span)
    }

    fn apply(&mut self, target: &Ref, args: Vec<ir::Expr>, span: Span) -> ir::Expr {
        match *target {
            Ref::Primitive(primitive) => self.primitive(primitive, args, span).at(span),
            Ref::Local(local) => match self.locals[local.0 as usize] {
                Some(local) => ir::Kind::Local(local, args).at(span),
                None => self.error(span, "this name belongs to a proof, and has no value"),
            },
            Ref::Parameter(parameter) => self.parameter(parameter, args, span),
            Ref::Def(ref via, def) => match self.overrides.get(target) {
                Some(replacement) => self.replaced(replacement, args, span),
                None => self.call(via, def, args, span),
            },
        }
    }

    fn primitive(&mut self, primitive: Primitive, mut args: Vec<ir::Expr>, span: Span) -> ir::Kind {
        match primitive {
            Primitive::Op(op) | Primitive::Chain(op) => ir::Kind::Op(op, args),
            Primitive::Bool(value) => ir::Kind::Literal(Datum::Bool(value)),
            Primitive::Booleans => ir::Kind::Op(ir::Op::SetOf, vec![truth(false, span), truth(true, span)]),
            Primitive::Enabled => ir::Kind::Enabled(args.remove(0), self.own_variables()),
            Primitive::Fairness { strong } => ir::Kind::Fairness {
                strong,
                subscript: args.remove(0),
                action: args.remove(0),
                mapped: self.own_variables(),
            },
        }
    }
}
