//! Which variables each expression reads and updates, and whether its definition's qualifier allows that.
//!
//! A definition is examined once with unknown arguments, and again for each combination of effects that it is given.

use super::traits::{Survey, Traits};
use super::tree::*;
use crate::source::{Diagnostic, Span};
use hashbrown::{HashMap, HashSet};
use std::collections::BTreeSet;

/// Instances of instances can ask for any amount of work.
const MAX_STEPS: usize = 20_000_000;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Effect {
    /// One of the variables that it reads.
    read: Option<Target>,
    /// One of the variables that it speaks of across states.
    temporal: Option<Target>,
    pub updates: BTreeSet<Target>,
    /// It may update more, through an argument that is unknown.
    is_open: bool,
    /// It is the variable `read` itself.
    is_variable: bool,
}

impl Effect {
    fn open() -> Effect {
        Effect { is_open: true, ..Effect::default() }
    }

    /// What the parts read, without their updates.
    fn of_reading<'e>(parts: impl IntoIterator<Item = &'e Effect> + Clone) -> Effect {
        let read = parts.clone().into_iter().find_map(|part| part.read.clone());
        Effect { read, temporal: parts.into_iter().find_map(|part| part.temporal.clone()), ..Effect::default() }
    }
}

/// The effect of each top-level entity.
pub fn check(tree: &Tree, survey: &Survey, order: &[EntityId], errors: &mut Vec<Diagnostic>) -> Vec<Effect> {
    let (known, locals, reported, path) = Default::default();
    let mut checker =
        Checker { tree, survey, errors, known, locals, reported, path, is_first: false, misuse: None, steps: 0 };
    let mut effects = vec![Effect::default(); tree.entities.len()];
    for &entity in order.iter().filter(|&&entity| tree[entity].module != BUILT_INS) {
        checker.is_first = true;
        effects[entity.0] = checker.definition(entity);
        if checker.steps > MAX_STEPS {
            checker.error(tree[entity].name.span, "the specification has too many instances to check".into());
            break;
        }
    }
    effects
}

struct Checker<'a> {
    tree: &'a Tree,
    survey: &'a Survey,
    errors: &'a mut Vec<Diagnostic>,
    /// The effect of calling each definition, by its instance and the effects of its arguments.
    known: HashMap<EntityId, HashMap<(Path, Vec<Effect>), Effect>>,
    /// Of parameters. That of an operator is what calling it adds to the effects of the arguments.
    locals: HashMap<EntityId, Effect>,
    reported: HashSet<Span>,
    path: Path,
    /// A definition is being examined on its own, not for a call.
    is_first: bool,
    /// The operator that was last given an action in place of a value.
    misuse: Option<ExprId>,
    steps: usize,
}

impl Checker<'_> {
    fn error(&mut self, span: Span, message: String) {
        if self.reported.insert(span) {
            self.errors.push(Diagnostic::error(span, message));
        }
    }

    fn names<'t>(&self, variables: impl IntoIterator<Item = &'t Target>) -> String {
        let names: Vec<_> =
            variables.into_iter().map(|variable| format!("`{}`", self.tree.qualified_name(variable))).collect();
        names.join(", ")
    }

    /// Examines it with unknown arguments.
    fn definition(&mut self, id: EntityId) -> Effect {
        let (entity, Some(qualifier), Some(whole)) = (&self.tree[id], self.tree[id].qualifier(), self.tree[id].body())
        else {
            return Effect::default();
        };
        let (params, body) = self.tree.opened(whole);
        if qualifier == Qualifier::Nondet && !entity.is_nested {
            self.error(entity.name.span, "`nondet` can stand only inside an action".into());
            return Effect::default();
        }
        self.locals.extend(params.iter().map(|&param| (param, Effect::open())));
        let outer = self.misuse.take();
        let effect = if qualifier == Qualifier::Nondet { self.choice(whole) } else { self.expr(body) };
        self.check_mode(entity, qualifier, &effect, !params.is_empty());
        self.misuse = self.misuse.or(outer);
        effect
    }

    fn choice(&mut self, id: ExprId) -> Effect {
        if !matches!(self.tree.primitive(id), Some("oneOf" | "apalache::generate")) {
            self.error(self.tree[id].span, "the value of a `nondet` must be a call of `oneOf`".into());
            return Effect::default();
        }
        let parts = self.arguments(id);
        self.as_values(id, &parts)
    }

    fn check_mode(&mut self, entity: &Entity, qualifier: Qualifier, effect: &Effect, has_params: bool) {
        use Qualifier::*;
        let subject = format!("{} `{}`", qualifier.keyword(), entity.name.text);
        let message = match qualifier {
            Temporal | Run | Formula | Unchecked | Constructor => return,
            _ if let (Some(_), Some(call)) = (&effect.temporal, self.misuse) => return self.report_misuse(call),
            _ if effect.temporal.is_some() => {
                format!(
                    "the {subject} is a temporal formula over {}; declare it `temporal`",
                    self.names(&effect.temporal)
                )
            }
            Action => return,
            _ if !effect.updates.is_empty() => {
                format!("the {subject} updates {}; declare it an `action`", self.names(&effect.updates))
            }
            Override if effect.read.is_some() => {
                format!(
                    "the value of the constant `{}` reads the variable {}",
                    entity.name.text,
                    self.names(&effect.read)
                )
            }
            // Quint lets a `pure def` without parameters read variables.
            PureVal | PureDef if effect.read.is_some() && (has_params || qualifier == PureVal) => {
                format!("the {subject} reads the variable {}; remove `pure`", self.names(&effect.read))
            }
            PureVal | Val | Invariant | Observation if has_params => {
                format!("the {subject} has parameters; declare it a `def`")
            }
            _ => return,
        };
        self.error(entity.name.span, message);
    }

    fn report_misuse(&mut self, call: ExprId) {
        let ExprKind::Use(name, _) = &self.tree[call].kind else { return };
        let advice = match &*name.text {
            "and" => "; to combine actions, use `all { … }`",
            "or" => "; for a choice of actions, use `any { … }`",
            "exists" => "; to choose a value, use `nondet x = S.oneOf()`",
            "always" | "eventually" => "; use `orKeep` or `mustChange`",
            _ => "",
        };
        self.error(self.tree[call].span, format!("`{}` is given an action where it needs a value{advice}", name.text));
    }

    fn arguments(&mut self, id: ExprId) -> Vec<Effect> {
        self.tree.arguments(id).iter().map(|&argument| self.expr(argument)).collect()
    }

    fn expr(&mut self, id: ExprId) -> Effect {
        self.steps += 1;
        match &self.tree[id].kind {
            _ if self.steps > MAX_STEPS => Effect::open(),
            ExprKind::Lambda(params, body) => {
                self.locals.extend(params.iter().map(|&param| (param, Effect::default())));
                self.expr(*body)
            }
            &ExprKind::Let(local, body) => {
                self.known.remove(&local);
                let is_choice = self.tree[local].qualifier() == Some(Qualifier::Nondet);
                let is_value = self.tree[local].body().is_some_and(|value| self.tree.opened(value).0.is_empty());
                let effect = if self.is_first || is_choice { Some(self.definition(local)) } else { None };
                if let Some(effect) = effect.filter(|_| is_value || is_choice) {
                    self.known.entry(local).or_default().insert((self.path.clone(), Vec::new()), effect);
                }
                self.expr(body)
            }
            ExprKind::Use(name, _) if let Some(target) = &self.tree[id].target => {
                let parts = self.arguments(id);
                match self.tree[target.entity].kind {
                    _ if self.tree[target.entity].module == BUILT_INS => self.built_in(id, &name.text, parts),
                    EntityKind::Variable(_) => {
                        Effect { read: Some(target.within(&self.path)), is_variable: true, ..Effect::default() }
                    }
                    EntityKind::Parameter if parts.is_empty() => {
                        self.locals.get(&target.entity).cloned().unwrap_or_default()
                    }
                    EntityKind::Parameter => {
                        let own = self.locals.get(&target.entity).cloned().unwrap_or_default();
                        // An unknown operator need not use its arguments.
                        if own == Effect::open() { own } else { self.together(id, &[parts, vec![own]].concat()) }
                    }
                    EntityKind::Definition { body: Some(body), .. } => self.call(target, body, parts),
                    _ => self.as_values(id, &parts),
                }
            }
            _ => Effect::default(),
        }
    }

    fn call(&mut self, target: &Target, whole: ExprId, arguments: Vec<Effect>) -> Effect {
        let is_shared =
            !self.tree[target.entity].is_nested && !self.survey.entities[target.entity.0].contains(Traits::VARIABLES);
        let key = (if is_shared { Path::default() } else { target.within(&self.path).path }, arguments);
        if let Some(effect) = self.known.get(&target.entity).and_then(|known| known.get(&key)) {
            return effect.clone();
        }
        let (params, body) = self.tree.opened(whole);
        self.locals
            .extend(params.iter().enumerate().map(|(at, &param)| (param, key.1.get(at).cloned().unwrap_or_default())));
        let outer = (std::mem::replace(&mut self.path, key.0.clone()), std::mem::take(&mut self.is_first));
        let mut effect = self.expr(body);
        (self.path, self.is_first) = outer;
        if params.len() < key.1.len() {
            // It is another name for an operator.
            effect = self.together(whole, &[key.1.clone(), vec![effect]].concat());
        }
        self.known.entry(target.entity).or_default().insert(key, effect.clone());
        effect
    }

    fn built_in(&mut self, id: ExprId, name: &str, parts: Vec<Effect>) -> Effect {
        let (given, reading) = (self.tree.arguments(id), Effect::of_reading(&parts));
        let over_time = |effect: Effect| Effect { temporal: effect.temporal.or(effect.read), ..Effect::default() };
        let values = match name {
            "assert" | "always" | "eventually" | "leadsTo" | "next" => &parts[..],
            "assign" | "expect" | "orKeep" | "mustChange" | "weakFair" | "strongFair" => &parts[1..],
            _ => &[],
        };
        if values.iter().any(|value| !value.updates.is_empty()) {
            self.report_misuse(id);
        }
        match name {
            "assign" => self.assignment(given[0], &parts),
            "actionAll" | "fail" | "reps" => self.together(id, &parts),
            "expect" => Effect { updates: parts[0].updates.clone(), is_open: parts[0].is_open, ..reading },
            "actionAny" | "then" => self.balanced(name, given.iter().copied().zip(&parts), reading),
            "ite" => {
                let reading = Effect::of_reading([&self.as_values(id, &parts[..1]), &reading]);
                self.balanced(name, given.iter().copied().zip(&parts).skip(1), reading)
            }
            "matchVariant" => {
                let cases = given.iter().copied().zip(&parts).skip(2).step_by(2);
                // As in Quint, looking at the tag alone is no read.
                let is_bound =
                    |&case: &ExprId| self.tree.opened(case).0.iter().any(|&param| &*self.tree[param].name.text != "_");
                let reading = if given.iter().any(is_bound) { reading } else { Effect::of_reading(&parts[1..]) };
                self.balanced(name, cases.map(|(case, effect)| (self.tree.opened(case).1, effect)), reading)
            }
            "enabled" => reading,
            "always" | "eventually" | "leadsTo" | "next" => over_time(reading),
            "orKeep" | "mustChange" | "weakFair" | "strongFair" => {
                over_time(Effect { read: reading.read.or(parts[0].updates.first().cloned()), ..reading })
            }
            "oneOf" | "apalache::generate" => {
                self.error(self.tree[id].span, format!("`{name}` can stand only as the value of a `nondet`"));
                reading
            }
            _ => self.as_values(id, &parts),
        }
    }

    /// An action that is used as a value relates two states, as a temporal formula does.
    fn as_values(&mut self, call: ExprId, parts: &[Effect]) -> Effect {
        let (reading, updated) = (Effect::of_reading(parts), parts.iter().find_map(|part| part.updates.first()));
        if updated.is_some() {
            self.misuse = Some(call);
        }
        Effect { temporal: reading.temporal.or(updated.cloned()), ..reading }
    }

    fn assignment(&mut self, left: ExprId, parts: &[Effect]) -> Effect {
        let value = Effect::of_reading(&parts[1..]);
        if parts[0].is_variable {
            return Effect { updates: parts[0].read.iter().cloned().collect(), ..value };
        }
        if !parts[0].is_open {
            self.error(self.tree[left].span, "only a variable can be updated".into());
        }
        Effect { is_open: true, ..value }
    }

    /// All the parts happen in one step.
    fn together(&mut self, id: ExprId, parts: &[Effect]) -> Effect {
        let mut whole = Effect::of_reading(parts);
        for (index, part) in parts.iter().enumerate() {
            let twice = self.names(whole.updates.intersection(&part.updates));
            if !twice.is_empty() {
                let place = self.tree.arguments(id).get(index).copied().unwrap_or(id);
                self.error(self.tree[place].span, format!("this updates {twice} a second time in one step"));
            }
            whole.updates.extend(part.updates.iter().cloned());
            whole.is_open |= part.is_open;
        }
        whole
    }

    /// Each of the arms must update the same variables.
    fn balanced<'e>(
        &mut self,
        operator: &str,
        arms: impl Iterator<Item = (ExprId, &'e Effect)>,
        reading: Effect,
    ) -> Effect {
        let arms: Vec<_> = arms.collect();
        let updates: BTreeSet<_> = arms.iter().flat_map(|(_, effect)| effect.updates.iter().cloned()).collect();
        for (arm, effect) in arms.iter().filter(|(_, effect)| !effect.is_open && effect.updates.len() < updates.len()) {
            let other = match operator {
                "then" => "the other side of `then`",
                "ite" => "the other branch of the `if`",
                "actionAny" => "another arm of the `any`",
                _ => "another case of the `match`",
            };
            let missing = self.names(updates.difference(&effect.updates));
            self.error(self.tree[*arm].span, format!("this does not update {missing}, but {other} does"));
        }
        Effect { updates, is_open: arms.iter().all(|(_, effect)| effect.is_open), ..reading }
    }
}
