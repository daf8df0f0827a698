//! How often each action was taken.

use super::{Class, Console, Location, definition, now};
use crate::engine::ActionLabel;
use crate::explicit::Sight;
use crate::ir::Model;
use crate::source::Span;
use std::collections::BTreeMap;

struct Row {
    label: ActionLabel,
    /// Steps that found a new state.
    distinct: u64,
    total: u64,
}

#[derive(Default)]
pub struct Coverage {
    init: Option<Row>,
    /// All instances of an action share a row.
    actions: BTreeMap<Span, Row>,
}

impl Coverage {
    pub fn note(&mut self, sight: &Sight<'_>) {
        match *sight {
            Sight::Init { label, generated, distinct } => {
                self.init = Some(Row { label: label.clone(), distinct, total: generated })
            }
            Sight::Taken { label, times } => self.row(label).total += times,
            Sight::Step { label, is_new, .. } => self.row(label).distinct += u64::from(is_new),
            Sight::State { .. } => {}
        }
    }

    fn row(&mut self, label: &ActionLabel) -> &mut Row {
        self.actions.entry(label.span).or_insert_with(|| Row { label: label.clone(), distinct: 0, total: 0 })
    }

    pub fn show(&self, model: &Model, console: &Console) {
        let show = |code, Row { label, distinct, total }: &Row| {
            let span = definition(label, model).map_or(label.span, |def| def.span);
            let location = Location::of_action(&ActionLabel { span, ..label.clone() }, &model.sources);
            console.say(code, Class::Plain, &format!("<{} {location}>: {distinct}:{total}", label.name));
        };
        console.say(2201, Class::Plain, &format!("The coverage statistics at {}", now()));
        self.init.iter().for_each(|row| show(2773, row));
        self.actions.values().for_each(|row| show(2772, row));
        console.say(2202, Class::Plain, "End of statistics.");
    }
}
