//! A behaviour: the list of its steps, and a panel for each state.

use super::{Text, WIDTH};
use crate::engine::{ActionLabel, Step, Trace};
use crate::report::call;
use crate::report::changes::{self, Change, Edit};
use crate::report::layout::wrapped;
use crate::report::text::Page;
use crate::value::Datum;
use std::fmt::{self, Display, Formatter};

pub struct Stepper<'a> {
    pub trace: &'a Trace,
    pub page: Page<'a>,
}

fn title(action: Option<&ActionLabel>) -> Text<String> {
    Text(action.map_or("stuttering".into(), |label| call(label, ", ")))
}

fn shown(value: &Datum) -> Text<String> {
    Text(wrapped("", value, 0, WIDTH))
}

impl Display for Stepper<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Trace { steps, loop_start, loop_action, .. } = self.trace;
        writeln!(f, "<div class=\"stepper\"><nav><div class=\"controls\">")?;
        writeln!(f, "<button data-by=\"-1\">← Back</button><button data-by=\"1\">Next →</button></div><ol>")?;
        for (index, step) in steps.iter().enumerate() {
            let class = if loop_start.is_some_and(|start| start <= index) { "looped" } else { "" };
            let title = if index == 0 { Text("initial state".into()) } else { title(step.action.as_ref()) };
            writeln!(
                f,
                "<li class=\"{class}\"><button data-step=\"{index}\"><i>{}</i> {title}</button></li>",
                index + 1
            )?;
        }
        if let Some(start) = loop_start {
            let title = title(loop_action.as_ref());
            write!(f, "<li class=\"looped\"><button data-step=\"{}\"><i>↺</i> {title}, ", steps.len())?;
            writeln!(f, "back to state {} for ever</button></li>", start + 1)?;
        }
        writeln!(f, "</ol></nav><div class=\"panels\">")?;
        for (index, step) in steps.iter().enumerate() {
            self.panel(f, index, index.checked_sub(1).map(|before| &steps[before]), step.action.as_ref())?;
        }
        loop_start.iter().try_for_each(|&start| self.panel(f, start, steps.last(), loop_action.as_ref()))?;
        writeln!(f, "</div></div>")
    }
}

impl Stepper<'_> {
    fn panel(
        &self,
        f: &mut Formatter<'_>,
        index: usize,
        before: Option<&Step>,
        action: Option<&ActionLabel>,
    ) -> fmt::Result {
        let state = &self.trace.steps[index].state;
        write!(f, "<article><h3>State {}", index + 1)?;
        if let Some(label) = action {
            write!(
                f,
                " <span class=\"quiet\">after {} · {}</span>",
                title(action),
                Text(self.page.location(label.span))
            )?;
        }
        writeln!(f, "</h3><ul class=\"changes\">")?;
        for Change { path, edit } in before.iter().flat_map(|before| changes::between(&before.state, state)) {
            write!(f, "<li>{} ", Text(path))?;
            match edit {
                Edit::Replaced { old, new } => write!(f, "<del>{}</del> → <ins>{}</ins>", shown(old), shown(new))?,
                Edit::Added(value) => write!(f, "= <ins>{}</ins>", shown(value))?,
                Edit::Removed(value) => write!(f, "was <del>{}</del>", shown(value))?,
                Edit::Gained(member) => write!(f, "gains <ins>{}</ins>", shown(member))?,
                Edit::Lost(member) => write!(f, "loses <del>{}</del>", shown(member))?,
            }
            writeln!(f, "</li>")?;
        }
        writeln!(f, "</ul><table>")?;
        for variable @ (name, value) in state {
            let class = if before.is_some_and(|before| !before.state.contains(variable)) { "changed" } else { "" };
            writeln!(f, "<tr class=\"{class}\"><th>{}</th><td>{}</td></tr>", Text(name), shown(value))?;
        }
        writeln!(f, "</table></article>")
    }
}
