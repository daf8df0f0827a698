//! The steps of a spec that fit an entry.

use super::entry::Entry;
use crate::engine::ActionLabel;
use crate::eval::{Action, Branch, Dice, Flags, Machine, Role, Watcher};
use crate::explicit::plain;
use crate::explicit::replay::current_action;
use crate::plan::Plan;
use crate::value::digest::digest;
use crate::value::{Cause, Error, Result, Value, function};
use hashbrown::{HashMap, HashSet};
use std::cell::RefCell;
use std::rc::Rc;

/// For an entry with all variables, a wider choice is first tried with the values that the log mentions.
const QUICK_WIDTH: f64 = 256.0;

/// A wider choice is never gone through.
const FULL_WIDTH: f64 = 1_048_576.0;

/// The log may leave so many states possible.
pub const MOST_STATES: usize = 1 << 20;

/// How often an action that draws at random is tried.
const DRAWS: u64 = 4096;

/// A state that the log so far allows, and one way to it.
pub struct Node {
    /// A plain record.
    pub state: Vec<u8>,
    pub action: Option<ActionLabel>,
    pub level: u32,
    /// Cut where it lies far back.
    pub parent: RefCell<Option<Rc<Node>>>,
}

impl Node {
    pub fn ancestry(self: &Rc<Self>) -> impl Iterator<Item = Rc<Node>> + use<> {
        std::iter::successors(Some(self.clone()), |node| node.parent.borrow().clone())
    }
}

/// Nodes of distinct states.
#[derive(Default)]
pub struct Layer {
    pub nodes: Vec<Rc<Node>>,
    seen: HashSet<u128>,
}

impl Layer {
    /// The first state is hashed only if there may be a second.
    pub fn add(&mut self, state: &[Value], is_only: bool, node: impl FnOnce() -> Rc<Node>) -> Result<()> {
        if is_only || self.seen.insert(digest(function::tuple(state))) {
            self.nodes.push(node());
        }
        let message = || format!("the log leaves more than {MOST_STATES} states possible; it needs to say more");
        if self.nodes.len() > MOST_STATES { Err(Error::new(Cause::Stopped, message())) } else { Ok(()) }
    }
}

/// A branch of the next-state action, or the initial predicate.
pub struct Candidate {
    pub branch: Branch,
    pub action: Action,
}

pub struct Stepper<'r> {
    pub m: Machine<'r>,
    pub plan: Plan,
    pub flags: Flags,
    pub init: Rc<[Candidate]>,
    pub all: Rc<[Candidate]>,
    /// By exact names, and by loose ones.
    by_name: [HashMap<String, Rc<[Candidate]>>; 2],
    /// Some possible states may have been missed.
    pub is_inexact: bool,
}

impl Watcher for Entry {
    fn allows(&self, variable: usize, value: Value) -> bool {
        Entry::allows(self, variable, value)
    }
}

fn compile(m: &mut Machine, plan: &Plan, branches: impl Iterator<Item = Branch>) -> Rc<[Candidate]> {
    let compile =
        |branch: Branch| Candidate { action: m.compile_branch(plan.next.as_slice(), &branch, Role::NamedNext), branch };
    branches.map(compile).collect()
}

impl<'r> Stepper<'r> {
    pub fn new(mut m: Machine<'r>, plan: Plan) -> Self {
        let runtime = m.runtime;
        let branches = plan.next.iter().flat_map(|next| Branch::all(next, runtime)).map(Branch::watched);
        let (all, branch) = (compile(&mut m, &plan, branches), Branch::default().watched());
        let init =
            [Candidate { action: m.compile_branch(&plan.init, &branch, Role::Init { part: 0, parts: 1 }), branch }];
        let flags = plan.init.iter().chain(&plan.next).map(|(expr, scope)| scope.flags(expr, runtime)).collect();
        Stepper { m, plan, flags, init: init.into(), all, by_name: Default::default(), is_inexact: false }
    }

    /// Those whose steps may bear the entry's name.
    pub fn candidates(&mut self, entry: &Entry) -> Rc<[Candidate]> {
        let Some(name) = &entry.action else { return self.all.clone() };
        let Stepper { m, plan, all, by_name, .. } = self;
        let find = || {
            let branches = all.iter().map(|candidate| &candidate.branch);
            if entry.is_loosely_named {
                let defs =
                    m.runtime.model.defs.iter().filter(|def| def.name.rsplit("::").next() == name.rsplit("::").next());
                let bodies: Vec<_> = defs.map(|def| def.body.span).collect();
                let marked = branches.filter(|_| !bodies.is_empty()).map(|branch| branch.with_landmarks(&bodies));
                return compile(m, plan, marked);
            }
            let named = compile(m, plan, branches.filter_map(|branch| branch.named(name)));
            let is_deeper = named.is_empty() && m.labels.iter().any(|label| *label.name == **name);
            if is_deeper { all.clone() } else { named }
        };
        by_name[usize::from(entry.is_loosely_named)].entry_ref(name.as_str()).or_insert_with(find).clone()
    }

    /// Without a node, it is ready for the initial predicate.
    pub fn enter(&mut self, node: Option<&Rc<Node>>) {
        let (runtime, m) = (self.m.runtime, &mut self.m);
        m.reset();
        (m.level, m.label) = (node.map_or(0, |node| node.level), None);
        let Some(node) = node else { return };
        let state = |node: &Node| plain::first(&node.state, runtime);
        m.set_current(&state(node));
        if self.flags.contains(Flags::HISTORY) {
            m.history.extend(node.ancestry().map(|node| state(&node).to_vec()));
            m.history.reverse();
        }
    }

    /// The hash of the model's VIEW in each state.
    pub fn views(&mut self, nodes: &[Rc<Node>]) -> Result<Vec<u128>> {
        let Some(view) = &self.m.runtime.model.view else { return Ok(vec![0; nodes.len()]) };
        let code = self.m.compile(&view.expr);
        let view = |node| {
            self.enter(Some(node));
            code.built(&mut self.m).map(digest)
        };
        nodes.iter().map(view).collect()
    }

    /// Adds the states that the candidates lead to, or those of them that fit an entry.
    pub fn expand(
        &mut self,
        from: Option<&Rc<Node>>,
        candidates: &[Candidate],
        entry: Option<&Rc<Entry>>,
        into: &mut Layer,
    ) -> Result<()> {
        let is_whole = entry.is_some_and(|entry| entry.is_whole());
        if is_whole && !into.nodes.is_empty() {
            return Ok(());
        }
        self.enter(from);
        let m = &mut self.m;
        m.sampler.watcher = entry.map(|entry| entry.clone() as Rc<dyn Watcher>);
        let draws = entry.iter().flat_map(|entry| &entry.draws);
        m.sampler.hints = Some(draws.flat_map(|draw| draw.meanings(m.runtime.model, &m.runtime.heap)).collect());
        // The first draw is that of a search.
        m.local.random = m.runtime.limits.seed;
        from.iter().for_each(|_| plain::seed(m, self.flags));
        let undrawn = m.local.random;
        let mut sink = |m: &mut Machine| {
            let state =
                plain::next_state(m, if from.is_some() { "the next-state action" } else { "the initial predicate" })?;
            if entry.is_some_and(|entry| !entry.describes(&state) || from.is_some() && !is_action_of(m, entry)) {
                return Ok(true);
            }
            into.add(&state, is_whole, || {
                let mut record = Vec::new();
                plain::encode(&state, &mut record);
                Rc::new(Node {
                    state: record,
                    action: current_action(m),
                    level: m.level + 1,
                    parent: RefCell::new(from.cloned()),
                })
            })?;
            Ok(!is_whole)
        };
        // Tells whether more may be found.
        let mut attempt = |m: &mut Machine, width: f64| {
            (m.sampler.width, m.sampler.has_sampled) = (width, false);
            let goes_on = candidates.iter().try_fold(true, |goes_on, candidate| {
                m.sampler.begin(0);
                Result::Ok(goes_on && m.solve(&candidate.action, &mut sink)?)
            })?;
            m.printed.clear();
            Result::Ok(goes_on && (m.sampler.has_sampled || m.local.random != undrawn))
        };
        let width = if is_whole { QUICK_WIDTH } else { FULL_WIDTH };
        let mut is_open = attempt(m, width)?;
        if is_open && m.sampler.has_sampled {
            m.sampler.hints = Some(hints(m, entry.map(|entry| &**entry)));
            is_open = attempt(m, width)? && (!is_whole || attempt(m, FULL_WIDTH)?);
        }
        let draws = if m.local.random == undrawn { 0 } else { DRAWS };
        for draw in 0..draws {
            m.local.random = Dice::of(0, draw).roll();
            is_open = is_open && m.sweeping(|m| attempt(m, width))?;
        }
        self.is_inexact |= is_open;
        Ok(())
    }
}

/// Is the machine in the action that the entry names, if it names one?
pub fn is_action_of(m: &Machine, entry: &Entry) -> bool {
    let Some(name) = &entry.action else { return true };
    if entry.is_loosely_named {
        return m.sampler.is_past_landmark;
    }
    m.label
        .as_ref()
        .is_some_and(|(label, arguments)| *m.labels[*label].name == **name && entry.has_arguments(arguments))
}

/// Values for a choice that is too wide to go through.
pub fn hints(m: &Machine, entry: Option<&Entry>) -> Vec<Value> {
    let logged = entry
        .iter()
        .flat_map(|entry| entry.arguments.iter().flatten().chain(&entry.picks).chain(entry.state.iter().flatten()));
    m.hints(logged.flat_map(|logged| logged.meanings(m.runtime.model, &m.runtime.heap)))
}
