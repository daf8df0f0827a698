//! What a constant, variable or definition stands for in a chain of instances.

use super::{Context, ContextId, Job, Lowering, ROOT, TOP, UNSTATED, truth};
use crate::ir;
use crate::source::Span;
use crate::tla::overrides::missing_value;
use crate::tla::tree::*;
use crate::value::Datum;
use std::mem::replace;

impl<'a> Lowering<'a> {
    fn mapped_id(&mut self, context: ContextId, variable: ParameterId) -> ir::MappedId {
        let fresh = ir::MappedId(self.mapped.len() as u32);
        *self.mapped.entry((context, variable)).or_insert(fresh)
    }

    /// The variables of the instantiated module whose text is being lowered, and of the modules around it.
    pub(super) fn own_variables(&mut self) -> Vec<ir::MappedId> {
        let (tree, mut context, mut variables) = (self.tree, self.context, Vec::new());
        while let Some((instance, parent)) = self.contexts[context].link {
            let own = tree[instance].with.iter().filter(|&&(parameter, _)| tree[parameter].level == Level::State);
            variables.extend(own.map(|&(variable, _)| self.mapped_id(context, variable)));
            context = if tree[tree[instance].module].inner { parent } else { ROOT };
        }
        variables
    }

    pub(super) fn replaced(&mut self, replacement: &Ref, mut args: Vec<ir::Expr>, span: Span) -> ir::Expr {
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

    pub(super) fn parameter(&mut self, parameter: ParameterId, args: Vec<ir::Expr>, span: Span) -> ir::Expr {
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
            _ if self.overrides.open.contains(&parameter) => {
                ir::Kind::Call(self.open_constant(parameter), args).at(span)
            }
            _ => {
                self.errors.push(missing_value(tree, parameter));
                truth(true, span)
            }
        }
    }

    /// The definition that stands for a constant without a value.
    fn open_constant(&mut self, parameter: ParameterId) -> ir::DefId {
        let ident = self.tree[parameter].ident;
        let known = self.model.open_constants.iter().copied().find(|&def| self.model.def(def).span == ident.span);
        known.unwrap_or_else(|| {
            let def = self.new_def(ident, self.root, false, false);
            let name = format!("the constant {}, which has no value yet,", self.tree.text(ident.name));
            self.model.defs[def.0 as usize].body = ir::Kind::Native(name.into(), Vec::new()).at(ident.span);
            self.model.open_constants.push(def);
            def
        })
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

    /// Adds the assumptions about the constants of those modules that the root one instantiates without a name.
    pub fn instantiated_assumptions(&mut self) {
        let (tree, mut seen) = (self.tree, hashbrown::HashSet::new());
        for entry in &tree[self.root].entries {
            let Symbol::Operator(Ref::Def(via, _)) = &entry.symbol else { continue };
            let mut context = ROOT;
            for &instance in via.iter().take_while(|&&instance| tree[instance].params.is_empty()) {
                self.go_home(&mut context, &mut Vec::new(), tree[instance].owner, tree[instance].span);
                context = self.child(context, instance);
                if seen.insert(context) {
                    self.context = context;
                    let modules = tree[tree[instance].module].closure.iter().copied();
                    self.assumptions_of(modules.filter(|&module| !tree[module].closed && !tree[module].built_in));
                }
            }
        }
        self.context = ROOT;
    }

    /// A CASE over the root module's definitions without parameters that `name` may stand for.
    fn definition_named(&mut self, name: &ir::Expr, span: Span) -> ir::Expr {
        let (tree, outer) = (self.tree, std::mem::replace(&mut self.context, ROOT));
        let mut arms = Vec::new();
        for entry in &tree[self.root].entries {
            let Symbol::Operator(target @ Ref::Def(_, def)) = &entry.symbol else { continue };
            let (def, text) = (&tree[*def], Datum::String(tree.text(entry.name).to_owned()));
            let is_candidate = match &name.kind {
                ir::Kind::Literal(known) => *known == text,
                _ => !tree[def.module].built_in && matches!(def.role, Role::Operator),
            };
            if is_candidate && def.params.is_empty() {
                let guard = ir::Kind::Op(ir::Op::Equal, vec![name.clone(), ir::Kind::Literal(text).at(span)]);
                arms.push((guard.at(span), self.apply(target, Vec::new(), span)));
            }
        }
        self.context = outer;
        ir::Kind::Case(arms, Some(ir::Kind::Native("TLCExt!TLCEvalDefinition".into(), vec![name.clone()]).at(span)))
            .at(span)
    }

    pub(super) fn call(&mut self, via: &[InstanceId], id: DefId, mut args: Vec<ir::Expr>, span: Span) -> ir::Expr {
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
                None if name == "TLCExt!TLCEvalDefinition" => self.definition_named(&args[0], span),
                None => ir::Kind::Native(name.into(), args).at(span),
            };
        }
        if def.body.as_ref().is_some_and(|body| matches!(body.kind, Kind::Unstated)) {
            return self.error(span, UNSTATED);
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
    pub(super) fn request(&mut self, def: DefId, owner: ContextId, context: ContextId) -> ir::DefId {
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
