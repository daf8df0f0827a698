//! What each expression may do, judged from its text and that of the definitions that it uses.

use super::tree::*;
use crate::source::Diagnostic;
use crate::tla::MAX_DEPTH;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u8 {
        const CONSTANTS = 1;
        const VARIABLES = 1 << 1;
        /// Assigns, or chooses as only an action can.
        const ACTS = 1 << 2;
        /// Moves on to another state, as a run does.
        const MOVES = 1 << 3;
        const TEMPORAL = 1 << 4;
        /// In an action, the evaluator would follow each way in which this is true, not stop at the first.
        const SPLITS = 1 << 5;
    }
}

pub struct Survey {
    pub exprs: Vec<Traits>,
    pub entities: Vec<Traits>,
    /// How deep each entity is nested, with all its calls opened.
    heights: Vec<u32>,
}

impl Survey {
    /// Fails if calls nest too deeply for the passes that follow them.
    pub fn of(tree: &Tree, order: &[EntityId]) -> Result<Survey, Diagnostic> {
        let (exprs, entities) = (vec![Traits::empty(); tree.exprs.len()], vec![Traits::empty(); tree.entities.len()]);
        let mut survey = Survey { exprs, heights: vec![0; entities.len()], entities };
        for &entity in order {
            survey.entity(tree, entity, tree[entity].qualifier() == Some(Qualifier::Action));
            if survey.heights[entity.0] > MAX_DEPTH {
                let Ident { text, span } = &tree[entity].name;
                return Err(Diagnostic::error(
                    *span,
                    format!("the calls in `{text}` are nested more than {MAX_DEPTH} deep"),
                ));
            }
        }
        Ok(survey)
    }

    fn entity(&mut self, tree: &Tree, id: EntityId, is_in_action: bool) {
        self.entities[id.0] = match tree[id].kind {
            EntityKind::Constant(_) => Traits::CONSTANTS,
            EntityKind::Variable(_) => Traits::VARIABLES,
            EntityKind::Definition { body: Some(body), .. } => {
                self.heights[id.0] = self.expr(tree, body, is_in_action);
                self.exprs[body.0]
            }
            _ => Traits::empty(),
        };
    }

    /// Gives its height.
    fn expr(&mut self, tree: &Tree, id: ExprId, is_in_action: bool) -> u32 {
        let (mut traits, mut height) = (Traits::empty(), 0);
        let mut children: Vec<_> = tree.children(id).collect();
        let mut named = tree[id].target.as_ref().map(|target| target.entity);
        if let ExprKind::Let(local, body) = tree[id].kind {
            self.entity(tree, local, is_in_action);
            (named, children) = (Some(local), vec![body]);
        }
        if let Some(entity) = named {
            (traits, height) = (self.entities[entity.0], self.heights[entity.0]);
        }
        for child in children {
            height = height.max(self.expr(tree, child, is_in_action));
            traits |= self.exprs[child.0];
        }
        self.exprs[id.0] = match tree.primitive(id) {
            Some("or" | "exists") => traits | Traits::SPLITS,
            Some("actionAll" | "actionAny") if is_in_action => traits | Traits::ACTS,
            Some("assign" | "oneOf" | "apalache::generate") => traits | Traits::ACTS,
            Some("then" | "reps" | "expect" | "fail") => traits | Traits::ACTS | Traits::MOVES,
            Some("always" | "eventually" | "leadsTo" | "weakFair" | "strongFair") => traits | Traits::TEMPORAL,
            Some("enabled") => (traits - Traits::ACTS - Traits::SPLITS) | Traits::VARIABLES,
            Some("and" | "implies" | "forall" | "ite" | "matchVariant" | "actionAll" | "actionAny") | None => traits,
            Some(_) => traits - Traits::SPLITS,
        };
        height + 1
    }
}
