//! What one entry of a log says.

use super::logged::{Logged, Malformed};
use crate::ir::Model;
use crate::value::Value;
use serde_json::Value as Json;

/// No entry covers more steps.
pub const MOST_STEPS: u32 = 10_000;

#[derive(Debug, Default)]
pub struct Entry {
    /// Of its last step.
    pub action: Option<String>,
    /// The action is named as Quint does it: at any depth, and qualified in its own way.
    pub is_loosely_named: bool,
    pub arguments: Option<Vec<Logged>>,
    /// After its last step, by variable.
    pub state: Vec<Option<Logged>>,
    /// The fewest and the most that it covers, if it says so.
    pub steps: Option<(u32, u32)>,
    /// Values that the step may have chosen.
    pub picks: Option<Logged>,
    /// Those that it did choose from large sets, if a simulation wrote it.
    pub draws: Vec<Logged>,
    /// Under a VIEW a lasso does not come back to its state, but to one with the same view.
    pub in_loop: Option<LoopEnd>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LoopEnd {
    Start,
    Return,
}

/// How fields are understood.
pub struct Schema<'a> {
    pub model: &'a Model,
    pub ignored: &'a [String],
}

fn text(json: Json) -> Result<String, Malformed> {
    if let Json::String(text) = json { Ok(text) } else { Err(Malformed::new("expected an action's name, as a string")) }
}

fn steps(json: Json) -> Result<(u32, u32), Malformed> {
    let count = |json: &Json| json.as_u64().filter(|&count| count <= MOST_STEPS.into()).map(|count| count as u32);
    let range = match json.as_array().map(Vec::as_slice) {
        Some([fewest, most]) => count(fewest).zip(count(most)).filter(|(fewest, most)| fewest <= most),
        _ => count(&json).map(|count| (count, count)),
    };
    range.ok_or_else(|| Malformed::new(format!("expected a number of steps up to {MOST_STEPS}, or [fewest, most]")))
}

fn each_field(json: Json, mut take: impl FnMut(&str, Json) -> Result<(), Malformed>) -> Result<(), Malformed> {
    let Json::Object(fields) = json else { return Err(Malformed::new("expected an object")) };
    fields.into_iter().try_for_each(|(name, value)| take(&name, value).map_err(|error| error.within(&name)))
}

/// In a trace that kripke wrote under an ALIAS, puts back the variables in place of what was derived from them.
fn undo_alias(json: &mut Json) -> Result<(), Malformed> {
    let Some(text) = json.get("#meta").and_then(|meta| meta.get("alias")?.as_str()) else { return Ok(()) };
    let mut alias: Json = serde_json::from_str(text).unwrap_or_default();
    let parts = (alias.get_mut("derived").map(Json::take), alias.get_mut("hidden").map(Json::take), json);
    let (Some(Json::Array(derived)), Some(Json::Object(hidden)), Json::Object(fields)) = parts else {
        return Err(Malformed::new("expected derived and hidden, in JSON text").within("alias"));
    };
    fields.retain(|name, _| !derived.iter().any(|derived| derived == name));
    fields.extend(hidden);
    Ok(())
}

impl Schema<'_> {
    pub fn entry(&self, mut json: Json) -> Result<Entry, Malformed> {
        undo_alias(&mut json).map_err(|error| error.within("#meta"))?;
        let mut entry = Entry { state: self.model.variables.iter().map(|_| None).collect(), ..Entry::default() };
        // A variable called `state` or `action` keeps its name, unless the entry is plainly of the nested form.
        let is_nested = json.get("state").and_then(Json::as_object).is_some_and(|state| {
            self.variable("state").is_none()
                || !state.is_empty() && state.keys().all(|name| self.variable(name).is_some())
        });
        let mut loose_name = None;
        each_field(json, |name, value| {
            match name {
                _ if self.is_ignored(name) || !is_nested && self.variable(name).is_some() => {
                    self.assign(&mut entry, name, value)?
                }
                "state" => each_field(value, |name, value| self.assign(&mut entry, name, value))?,
                "action" => entry.action = Some(text(value)?),
                "mbt::actionTaken" => loose_name = Some(text(value)?).filter(|name| !name.is_empty()),
                "args" | "arguments" => entry.arguments = Some(Logged::list(value, self.model)?),
                "steps" => entry.steps = Some(steps(value)?),
                "mbt::nondetPicks" => entry.picks = Some(Logged::read(value, self.model)?),
                "#meta" => entry.take_action(&value, "", self.model)?,
                _ => self.assign(&mut entry, name, value)?,
            }
            Ok(())
        })?;
        if entry.action.is_none() && entry.arguments.is_none() && loose_name.is_some() {
            (entry.action, entry.is_loosely_named) = (loose_name, true);
        }
        match (&entry.action, entry.steps) {
            (None, _) if entry.arguments.is_some() => Err(Malformed::new("arguments need an action").within("args")),
            (Some(_), Some((_, 0))) => Err(Malformed::new("an action is at least one step").within("steps")),
            _ => Ok(entry),
        }
    }

    pub fn variable(&self, name: &str) -> Option<usize> {
        self.model.variables.iter().position(|variable| *variable.name == *name)
    }

    fn is_ignored(&self, name: &str) -> bool {
        self.ignored.iter().any(|ignored| ignored == name)
    }

    /// A misspelt variable must not pass for one that was left out.
    fn assign(&self, entry: &mut Entry, name: &str, value: Json) -> Result<(), Malformed> {
        match self.variable(name) {
            _ if self.is_ignored(name) => {}
            Some(variable) if entry.state[variable].is_some() => return Err(Malformed::new("it is given twice")),
            Some(variable) => entry.state[variable] = Some(Logged::read(value, self.model)?),
            None => {
                return Err(Malformed::new(format!("the spec has no such variable (--ignore {name} passes over it)")));
            }
        }
        Ok(())
    }
}

impl Entry {
    /// From ITF's metadata, as kripke writes it. Other tools may put anything there.
    pub fn take_action(&mut self, meta: &Json, prefix: &str, model: &Model) -> Result<(), Malformed> {
        let field = |name: &str| meta.get(format!("{prefix}{name}")).and_then(Json::as_str);
        let list = |name: &str| {
            let read = |text| Logged::list(serde_json::from_str(text).unwrap_or(Json::Null), model);
            field(name).map(read).transpose().map_err(|error| error.within(&format!("{prefix}{name}")))
        };
        self.draws = list("draws")?.unwrap_or_default();
        let Some(name) = field("action") else { return Ok(()) };
        self.arguments = list("arguments")?;
        self.action = Some(name.into());
        Ok(())
    }

    pub fn is_whole(&self) -> bool {
        self.state.iter().all(Option::is_some)
    }

    pub fn allows(&self, variable: usize, value: Value) -> bool {
        self.state.get(variable).and_then(Option::as_ref).is_none_or(|logged| logged.matches(value))
    }

    pub fn describes(&self, state: &[Value]) -> bool {
        state.iter().enumerate().all(|(variable, &value)| self.allows(variable, value))
    }

    pub fn has_arguments(&self, values: &[Value]) -> bool {
        self.arguments.as_ref().is_none_or(|logged| {
            logged.len() == values.len() && logged.iter().zip(values).all(|(logged, &value)| logged.matches(value))
        })
    }
}
