//! What a step changed, down to the smallest parts of a value that tell it.

use super::layout::{is_field_name, within};
use crate::value::{Datum, Quint};
use std::collections::{HashMap, HashSet};
use std::hash::Hash;

/// A set or sequence of up to this many columns is easier read whole.
const SMALL: usize = 40;

#[derive(Debug, PartialEq)]
pub struct Change<'a> {
    /// Such as `inbox[p1].items`.
    pub path: String,
    pub edit: Edit<'a>,
}

#[derive(Debug, PartialEq)]
pub enum Edit<'a> {
    Replaced {
        old: &'a Datum,
        new: &'a Datum,
    },
    /// A new key of a function, or a new item of a sequence.
    Added(&'a Datum),
    Removed(&'a Datum),
    /// A member of a set.
    Gained(&'a Datum),
    Lost(&'a Datum),
}

pub fn between<'a>(old: &'a [(String, Datum)], new: &'a [(String, Datum)]) -> Vec<Change<'a>> {
    let mut changes = Changes(Vec::new());
    changes.entries(old, new, String::clone);
    changes.0
}

struct Changes<'a>(Vec<Change<'a>>);

impl<'a> Changes<'a> {
    fn push(&mut self, path: String, edit: Edit<'a>) {
        self.0.push(Change { path, edit });
    }

    fn value(&mut self, path: String, old: &'a Datum, new: &'a Datum) {
        let small = || within(old, SMALL).is_some() && within(new, SMALL).is_some();
        match (old, new) {
            _ if old == new => {}
            (Datum::Record(old), Datum::Record(new))
            | (Datum::Quint(Quint::Record(old)), Datum::Quint(Quint::Record(new))) => {
                self.entries(old, new, |name| match is_field_name(name) {
                    true => format!("{path}.{name}"),
                    false => format!("{path}[{}]", Datum::String(name.clone())),
                })
            }
            (Datum::Function(old), Datum::Function(new)) => self.entries(old, new, |key| format!("{path}[{key}]")),
            (Datum::Tuple(old), Datum::Tuple(new)) if old.len() == new.len() || !small() => {
                self.items(old, new, |index| format!("{path}[{}]", index + 1))
            }
            (Datum::Quint(Quint::Map(old)), Datum::Quint(Quint::Map(new))) => {
                self.entries(old, new, |key| format!("{path}.get({key})"))
            }
            (Datum::Quint(Quint::List(old)), Datum::Quint(Quint::List(new))) if old.len() == new.len() || !small() => {
                self.items(old, new, |index| format!("{path}[{index}]"))
            }
            (Datum::Quint(Quint::Tuple(old)), Datum::Quint(Quint::Tuple(new))) => {
                self.items(old, new, |index| format!("{path}._{}", index + 1))
            }
            (Datum::Set(old), Datum::Set(new)) | (Datum::Quint(Quint::Set(old)), Datum::Quint(Quint::Set(new)))
                if !small() =>
            {
                absent(old, new).for_each(|member| self.push(path.clone(), Edit::Lost(member)));
                absent(new, old).for_each(|member| self.push(path.clone(), Edit::Gained(member)));
            }
            _ => self.push(path, Edit::Replaced { old, new }),
        }
    }

    fn entries<K: Eq + Hash>(&mut self, old: &'a [(K, Datum)], new: &'a [(K, Datum)], path: impl Fn(&K) -> String) {
        let mut unmatched: HashMap<_, _> = old.iter().map(|(key, value)| (key, value)).collect();
        for (key, value) in new {
            match unmatched.remove(key) {
                Some(before) => self.value(path(key), before, value),
                None => self.push(path(key), Edit::Added(value)),
            }
        }
        for (key, value) in old.iter().filter(|(key, _)| unmatched.contains_key(key)) {
            self.push(path(key), Edit::Removed(value));
        }
    }

    /// Skips the common ends, so that taking the head of a queue is one change.
    fn items(&mut self, old: &'a [Datum], new: &'a [Datum], path: impl Fn(usize) -> String) {
        let front = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let (old, new) = (&old[front..], &new[front..]);
        let back = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
        let (old, new) = (&old[..old.len() - back], &new[..new.len() - back]);
        for index in 0..old.len().max(new.len()) {
            let path = path(front + index);
            match (old.get(index), new.get(index)) {
                (Some(old), Some(new)) => self.value(path, old, new),
                (Some(old), None) => self.push(path, Edit::Removed(old)),
                (None, _) => self.push(path, Edit::Added(&new[index])),
            }
        }
    }
}

fn absent<'a>(members: &'a [Datum], from: &'a [Datum]) -> impl Iterator<Item = &'a Datum> {
    let from: HashSet<_> = from.iter().collect();
    members.iter().filter(move |member| !from.contains(member))
}
