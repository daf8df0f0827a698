//! Cuts a body into steps: the statements from one label up to the next.

use super::syntax::*;

#[derive(Clone, Copy)]
pub struct Step<'t, 'a> {
    pub label: &'t Label,
    pub statements: &'t [Statement<'a>],
    /// The label reached by running off the end of the statements.
    pub next: &'t str,
}

/// The statements before the first label of a block, and the label reached after them: that one, or else `next`.
pub fn head<'t, 'a>(block: &'t [Statement<'a>], next: &'t str) -> (&'t [Statement<'a>], &'t str) {
    let first_label = block.iter().enumerate().find_map(|(at, statement)| Some((at, statement.label.as_ref()?)));
    first_label.map_or((block, next), |(at, label)| (&block[..at], &label.name))
}

/// The steps of a routine whose labels are complete, in the order in which the reference translator defines them.
pub fn steps<'t, 'a>(routine: &'t Routine<'a>) -> Vec<Step<'t, 'a>> {
    let mut collector = Collector(Vec::new());
    collector.labelled(&routine.body, if routine.is_procedure() { "Error" } else { "Done" });
    collector.0
}

struct Collector<'t, 'a>(Vec<Step<'t, 'a>>);

impl<'t, 'a> Collector<'t, 'a> {
    /// The steps that begin at the block's own labels, each followed by those inside it.
    fn labelled(&mut self, block: &'t [Statement<'a>], after: &'t str) {
        for (at, statement) in block.iter().enumerate() {
            let Some(label) = &statement.label else { continue };
            let (rest, next) = head(&block[at + 1..], after);
            let statements = &block[at..=at + rest.len()];
            self.0.push(Step { label, statements, next });
            if let Command::While(_, body) = &statement.command {
                self.labelled(body, &label.name);
                self.inside_head(body, &label.name);
            }
            self.inside_last(statements, next);
        }
    }

    fn inside_head(&mut self, block: &'t [Statement<'a>], after: &'t str) {
        let (statements, next) = head(block, after);
        self.inside_last(statements, next);
    }

    /// Only the last statement before a label can branch to labels of its own.
    fn inside_last(&mut self, statements: &'t [Statement<'a>], next: &'t str) {
        match statements.last().map(|last| &last.command) {
            Some(Command::If(_, branches)) => {
                branches.iter().for_each(|branch| self.labelled(branch, next));
                branches.iter().for_each(|branch| self.inside_head(branch, next));
            }
            Some(Command::Either(branches)) => {
                for branch in branches {
                    self.inside_head(branch, next);
                    self.labelled(branch, next);
                }
            }
            _ => {}
        }
    }
}
