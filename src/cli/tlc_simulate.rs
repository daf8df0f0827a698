//! `kripke tlc -simulate`: its operand, and the messages by which it differs from a search.

use crate::engine::{ActionCount, ActionLabel, Engine, Limits, Observer, Outcome, Statistics};
use crate::explicit::{Sight, Tuning};
use crate::ir::Model;
use crate::report::progress::Schedule;
use crate::report::tlc::coverage::Coverage;
use crate::report::tlc::{Class, Console, now};
use crate::simulate::Simulation;

/// From what may follow the flag, as in `num=100`. Without a number it goes on until it is stopped, as TLC does.
pub fn simulation(settings: Option<&str>) -> Result<Simulation, String> {
    let mut simulation = Simulation { runs: None, ..Simulation::default() };
    for setting in settings.iter().flat_map(|settings| settings.split(',')) {
        let Some(number) = setting.strip_prefix("num=") else {
            return Err(format!("kripke does not support -simulate {setting}"));
        };
        let runs = number.parse::<u64>().ok().filter(|&runs| runs > 0);
        simulation.runs = Some(runs.ok_or(format!("-simulate {setting}: expected a positive number"))?);
    }
    Ok(simulation)
}

pub fn greet(console: &Console, limits: &Limits) {
    console.say(2262, Class::Plain, concat!("kripke ", env!("CARGO_PKG_VERSION"), ", standing in for TLC"));
    let (seed, workers) = (limits.seed.cast_signed(), limits.workers.unwrap_or(1));
    let plural = if workers == 1 { "" } else { "s" };
    console.say(
        2188,
        Class::Plain,
        &format!("Running Random Simulation with seed {seed} with {workers} worker{plural}."),
    );
}

struct Listener<'a> {
    console: &'a Console,
    schedule: Schedule,
}

impl Observer for Listener<'_> {
    fn progress(&self, statistics: &Statistics) {
        if self.schedule.is_due(statistics.elapsed) {
            progress(self.console, statistics);
        }
    }

    fn print(&self, line: &str) {
        self.console.print(line);
    }
}

pub fn run(
    simulation: &Simulation,
    is_specialised: bool,
    model: &Model,
    limits: &Limits,
    console: &Console,
) -> Outcome {
    let simulation = Simulation { tuning: is_specialised.then(Tuning::default), ..simulation.clone() };
    simulation.check(model, limits, &Listener { console, schedule: Schedule::default() })
}

/// Editors read TLC's line for a search here too, with the number of behaviours for the depth.
fn progress(console: &Console, statistics: &Statistics) {
    let (runs, states) = (statistics.sample.map_or(0, |sample| sample.runs), statistics.generated);
    let unknown = "-1 distinct states found, -1 states left on queue";
    console.say(2209, Class::Plain, &format!("Progress({runs}) at {}: {states} states generated, {unknown}.", now()));
}

pub fn success(console: &Console) {
    console.notice("No error was found in the sampled behaviors. This is sampling, not proof.");
}

pub fn totals(console: &Console, statistics: &Statistics) {
    progress(console, statistics);
    let (states, seed) = (statistics.generated, statistics.sample.map_or(0, |sample| sample.seed.cast_signed()));
    console.say(
        2210,
        Class::Plain,
        &format!("The number of states generated: {states}\nSimulation using seed {seed} and aril 0"),
    );
}

/// No state is known to be new, so each action has only its steps.
pub fn coverage(outcome: &Outcome, model: &Model, console: &Console) {
    let mut coverage = Coverage::default();
    for ActionCount { name, span, steps, .. } in &outcome.actions {
        let module = model.defs.iter().find(|def| def.body.span == *span).map_or(&*model.name, |def| &def.module);
        let label = ActionLabel { name: name.clone(), arguments: Vec::new(), module: module.into(), span: *span };
        coverage.note(&Sight::Taken { label: &label, times: steps.unwrap_or(0) });
    }
    coverage.show(model, console);
}
