//! The resolved tree to the IR: instances are expanded, and overrides applied, as far as the model reaches.

use super::tree::*;
use crate::ir;
use crate::source::{Diagnostic, Span};
use crate::value::Datum;
use hashbrown::HashMap;
use std::mem::replace;
use std::sync::Arc;

/// What the configuration puts in the place of constants and definitions. Replacements are read in the root module.
#[derive(Default)]
pub struct Overrides {
    /// Apply to the name as the root module sees it.
    pub exact: HashMap<Ref, Ref>,
    /// Apply also through any further instances: `name <- [Module] …`.
    pub everywhere: HashMap<Ref, Ref>,
}

impl Overrides {
    pub fn get(&self, target: &Ref) -> Option<&Ref> {
        self.exact.get(target).or_else(|| {
            let Ref::Def(via, def) = target else { return None };
            (0..=via.len()).find_map(|skipped| self.everywhere.get(&Ref::Def(via[skipped..].into(), *def)))
        })
    }

    /// Makes sure that no replacement is itself replaced. Fails with something on a loop, if there is one.
    pub fn shorten(&mut self) -> Result<(), Ref> {
        let longest = self.exact.len() + self.everywhere.len();
        let shortened = |table: &HashMap<Ref, Ref>| {
            let end = |first| {
                std::iter::successors(Some(first), |&it| self.get(it)).take(longest + 1).last().unwrap_or(first)
            };
            let ends = table.iter().map(|(target, first)| (target.clone(), end(first).clone()));
            ends.map(|pair| if self.get(&pair.1).is_none() { Ok(pair) } else { Err(pair.1) }).collect::<Result<_, _>>()
        };
        (self.exact, self.everywhere) = (shortened(&self.exact)?, shortened(&self.everywhere)?);
        Ok(())
    }
}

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
    overrides: &'a Overrides,
    pub model: ir::Model,
    pub errors: Vec<Diagnostic>,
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
            overrides,
            model,
            errors: Vec::new(),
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
                return self
                    .error(span, "only the name of this is built in; to evaluate it, pass its library with --lib");
            }
            Kind::Native | Kind::Sequent(_) | Kind::New(..) => return self.error(span, "this has no value"),
        };
        kind.at(span)
    }

    fn update(&mut self, update: &Update) -> ir::Update {
        ir::Update { path: self.exprs(&update.path), old: self.bind(update.old), value: self.expr(&update.value) }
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

    fn mapped_id(&mut self, context: ContextId, variable: ParameterId) -> ir::MappedId {
        let fresh = ir::MappedId(self.mapped.len() as u32);
        *self.mapped.entry((context, variable)).or_insert(fresh)
    }

    /// The variables of the instantiated module whose text is being lowered, and of the modules around it.
    fn own_variables(&mut self) -> Vec<ir::MappedId> {
        let (tree, mut context, mut variables) = (self.tree, self.context, Vec::new());
        while let Some((instance, parent)) = self.contexts[context].link {
            let own = tree[instance].with.iter().filter(|&&(parameter, _)| tree[parameter].level == Level::State);
            variables.extend(own.map(|&(variable, _)| self.mapped_id(context, variable)));
            context = if tree[tree[instance].module].inner { parent } else { ROOT };
        }
        variables
    }

    fn replaced(&mut self, replacement: &Ref, mut args: Vec<ir::Expr>, span: Span) -> ir::Expr {
        let args = args.split_off(args.len().saturating_sub(self.tree.signature(replacement).len()));
        self.within(ROOT, |this| match *replacement {
            Ref::Def(ref via, def) => this.call(via, def, args, span),
            _ => this.apply(replacement, args, span),
        })
    }

    fn within(&mut self, context: ContextId, lower: impl FnOnce(&mut Self) -> ir::Expr) -> ir::Expr {
        let outer = replace(&mut self.context, context);
        let lowered = lower(self);
        self.context = outer;
        lowered
    }

    fn parameter(&mut self, parameter: ParameterId, args: Vec<ir::Expr>, span: Span) -> ir::Expr {
        let (tree, mut context) = (self.tree, self.context);
        while let Some((instance, parent)) = self.contexts[context].link {
            let Some(def) = tree[instance].substitute(parameter) else {
                context = parent;
                continue;
            };
            let value = match self.alias(def) {
                Some(target) => self.within(parent, |this| this.apply(target, args, span)),
                None => {
                    let args = self.leading_args(context, span).into_iter().chain(args).collect();
                    ir::Kind::Call(self.request(def, context, parent), args).at(span)
                }
            };
            return match tree[parameter].level {
                Level::Constant => value,
                _ => ir::Kind::Mapped(self.mapped_id(context, parameter), value).at(span),
            };
        }
        match (self.variables.get(&parameter), self.overrides.get(&Ref::Parameter(parameter))) {
            (Some(&variable), _) => ir::Kind::Variable(variable).at(span),
            (_, Some(replacement)) => self.replaced(replacement, args, span),
            _ => {
                self.errors.push(super::configure::missing_value(tree, parameter));
                truth(true, span)
            }
        }
    }

    /// What a definition merely passes its arguments on to, if that is all it does.
    fn alias(&self, def: DefId) -> Option<&'a Ref> {
        let def = &self.tree[def];
        let Kind::Apply(target, args) = &def.body.as_ref()?.kind else { return None };
        let passes =
            |(arg, &param): (&Expr, _)| matches!(arg.kind, Kind::Apply(Ref::Local(local), _) if local == param);
        let is_own = matches!(target, Ref::Local(local) if def.params.contains(local));
        (args.len() == def.params.len() && args.iter().zip(&def.params).all(passes) && !is_own).then_some(target)
    }

    fn leading_args(&mut self, context: ContextId, span: Span) -> Vec<ir::Expr> {
        let leading = self.contexts[context].leading.clone();
        leading.into_iter().map(|param| self.apply(&Ref::Local(param), Vec::new(), span)).collect()
    }

    /// Leaves instances until reaching the context in which the text of `module` is to be read.
    fn go_home(&mut self, context: &mut ContextId, leading: &mut Vec<ir::Expr>, module: ModuleId, span: Span) {
        let frame = self.contexts[*context].frame;
        while let Some((instance, parent)) = self.contexts[*context].link
            && (self.tree[module].closed || !self.tree[self.tree[instance].module].closure.contains(&module))
        {
            *context = parent;
        }
        match self.contexts[*context].frame == frame {
            true => leading.truncate(self.contexts[*context].leading.len()),
            false => *leading = self.leading_args(*context, span),
        }
    }

    fn child(&mut self, parent: ContextId, instance: InstanceId) -> ContextId {
        let own_frame = self.instance_frames.get(&instance).copied();
        let frame = own_frame.unwrap_or(self.contexts[parent].frame);
        *self.children.entry((parent, instance, frame)).or_insert_with(|| {
            let inherited = if own_frame.is_some() { &[][..] } else { &self.contexts[parent].leading };
            let leading = [inherited, &self.tree[instance].params].concat();
            self.contexts.push(Context { link: Some((instance, parent)), frame, leading });
            self.contexts.len() - 1
        })
    }

    fn call(&mut self, via: &[InstanceId], id: DefId, mut args: Vec<ir::Expr>, span: Span) -> ir::Expr {
        let (tree, def) = (self.tree, &self.tree[id]);
        if let Some(&itself) = self.functions.get(&id) {
            let itself = itself.unwrap_or_else(|| self.new_local(tree.names[def.ident.name].clone(), 0));
            self.functions.insert(id, Some(itself));
            return ir::Kind::Local(itself, args).at(span);
        }
        if def.body.as_ref().is_some_and(|body| matches!(body.kind, Kind::Native)) {
            let name = format!("{}!{}", tree.text(tree[def.module].ident.name), tree.text(def.ident.name));
            let args = args.split_off(args.len() - def.params.len());
            return match ir::Op::of_native(&name) {
                Some(op) => ir::Kind::Op(op, args).at(span),
                None => ir::Kind::Native(name.into(), args).at(span),
            };
        }
        if def.nested {
            return ir::Kind::Call(self.request(id, ROOT, ROOT), args).at(span);
        }
        let (mut context, mut args) = (self.context, args.into_iter());
        let mut leading = self.leading_args(context, span);
        for &instance in via {
            match self.instance_frames.get(&instance) {
                Some(&frame) => (context, leading) = (self.frames[frame].context, Vec::new()),
                None => self.go_home(&mut context, &mut leading, tree[instance].owner, span),
            }
            context = self.child(context, instance);
            leading.extend(args.by_ref().take(tree[instance].params.len()));
        }
        self.go_home(&mut context, &mut leading, def.module, span);
        leading.extend(args);
        ir::Kind::Call(self.request(id, context, context), leading).at(span)
    }

    /// The copy of a definition that belongs to the context `owner`, and is read in `context`. A nested definition
    /// takes both from its LET.
    fn request(&mut self, def: DefId, owner: ContextId, context: ContextId) -> ir::DefId {
        let own_frame = self.def_frames.get(&def).copied().filter(|_| self.tree[def].nested);
        let frame = own_frame.unwrap_or(self.contexts[owner].frame);
        if let Some(&id) = self.lowered.get(&(owner, def, frame)) {
            return id;
        }
        let Def { ident, module, recursive, .. } = self.tree[def];
        let id = self.new_def(ident, module, recursive, frame != TOP);
        self.lowered.insert((owner, def, frame), id);
        let context = own_frame.map_or(context, |frame| self.frames[frame].context);
        self.frames[frame].pending.push(Job { id, def, context, leading: self.contexts[owner].leading.clone() });
        id
    }
}

/// Marks a definition on every cycle of calls as recursive. An override can close a cycle that no module declares.
pub fn mark_cycles(model: &mut ir::Model) {
    fn callees(expr: &ir::Node, found: &mut Vec<usize>) {
        if let ir::Kind::Call(def, _) | ir::Kind::Operator(def) = expr.kind {
            found.push(def.0 as usize);
        }
        let mut last: Option<&ir::Expr> = None;
        expr.for_each_child(|child| {
            if !last.replace(child).is_some_and(|last| Arc::ptr_eq(last, child)) {
                callees(child, found);
            }
        });
    }
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        Unseen,
        Open,
        Done,
    }
    let mut visits: Vec<_> =
        model.defs.iter().map(|def| if def.recursive { Visit::Done } else { Visit::Unseen }).collect();
    let mut path = vec![(None, (0..visits.len()).collect::<Vec<_>>())];
    while let Some((caller, remaining)) = path.last_mut() {
        match remaining.pop() {
            Some(def) if visits[def] == Visit::Unseen => {
                visits[def] = Visit::Open;
                let mut found = Vec::new();
                callees(&model.defs[def].body, &mut found);
                path.push((Some(def), found));
            }
            Some(def) => model.defs[def].recursive |= visits[def] == Visit::Open,
            None => {
                if let Some(caller) = *caller {
                    visits[caller] = Visit::Done;
                }
                path.pop();
            }
        }
    }
}
