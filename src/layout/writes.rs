//! From the next value of a variable to the cells that change, and back.

use super::view::{self, FIXED, LEAF, SET};
use super::{Cell, Code, Frame, Path, patch};
use crate::value::digest::digest;
use crate::value::{Form, Result, Value, fail, function, set};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(C)]
pub struct Write {
    pub cell: Cell,
    pub code: Code,
}

fn misfit<T>() -> Result<T> {
    fail("the value does not fit the layout")
}

impl Frame<'_> {
    /// Appends the writes that make `view` stand for `value`; no cell twice. Fails if the value does not fit.
    pub fn writes(&mut self, view: Value, value: Value, writes: &mut Vec<Write>) -> Result<()> {
        if value == view {
            return Ok(());
        }
        let shape = view.items()[0];
        if value.is(Form::Patch) && view::root(value) == view {
            let mut done = smallvec::SmallVec::<u32, 8>::new();
            for (key, entry) in view::patches(value) {
                let place = match shape {
                    FIXED => set::position(view.items()[1].items(), key)?.map_or_else(misfit, |at| Ok(at as u32))?,
                    _ => self.dictionary.cell(view::number(view), key)?,
                };
                if !done.contains(&place) {
                    done.push(place);
                    match shape {
                        FIXED => self.writes(view.items()[2 + place as usize], entry, writes)?,
                        _ => writes.push(self.write(place, entry, shape == SET)?),
                    }
                }
            }
            return Ok(());
        }
        let value = self.build(value)?;
        match shape {
            LEAF => writes.push(self.write(view::number(view), value, false)?),
            FIXED => {
                let (domain, parts) = (view.items()[1], &view.items()[2..]);
                let has_domain = match value.form() {
                    Form::Tuple => value.items().len() == parts.len() && function::is_tuple_domain(domain.items()),
                    Form::Function => digest(value.items()[0]) == digest(domain),
                    _ => false,
                };
                if !has_domain {
                    return misfit();
                }
                parts
                    .iter()
                    .zip(function::results(value))
                    .try_for_each(|(&part, &result)| self.writes(part, result, writes))?;
            }
            SET if value.is(Form::Set) => {
                self.replace(view, value.items().iter().map(|&member| (member, Value::TRUE)), writes)?
            }
            view::MAP if function::is_function(value) => self.replace(view, function::entries(value), writes)?,
            _ => return misfit(),
        }
        Ok(())
    }

    fn write(&mut self, cell: Cell, entry: Value, is_set: bool) -> Result<Write> {
        if entry.is_none() || is_set {
            return Ok(Write { cell, code: Code::from(!entry.is_none()) });
        }
        let entry = self.build(entry)?;
        Ok(Write { cell, code: self.dictionary.code(cell, entry)? })
    }

    /// Gives a collection these entries, which are in the order of their keys.
    fn replace(
        &mut self,
        view: Value,
        entries: impl Iterator<Item = (Value, Value)>,
        writes: &mut Vec<Write>,
    ) -> Result<()> {
        let collection = view::number(view);
        self.read_all(collection);
        let present = self.member_cells(collection);
        let mut present = &present[..];
        for (key, entry) in entries {
            let cell = match present {
                &[first, ..] if self.key(first) == key => first,
                _ => self.dictionary.cell(collection, key)?,
            };
            if self.code(cell) != 0 {
                let skipped = present.iter().position(|&other| other == cell).map_or_else(misfit, Ok)?;
                writes.extend(present[..skipped].iter().map(|&cell| Write { cell, code: 0 }));
                present = &present[skipped + 1..];
            }
            if self.dictionary.cells[cell as usize].values[self.code(cell) as usize] != entry {
                let write = self.write(cell, entry, view.items()[0] == SET)?;
                writes.extend((write.code != self.code(cell)).then_some(write));
            }
        }
        writes.extend(present.iter().map(|&cell| Write { cell, code: 0 }));
        Ok(())
    }

    /// The variables after some writes, as patches. Nothing is read.
    pub fn patched(&self, writes: &[Write]) -> set::Items {
        let layout = &self.dictionary.layout;
        let mut state = set::Items::from(&layout.views[..]);
        for &Write { cell, code } in writes {
            let info = &self.dictionary.cells[cell as usize];
            let entry = info.values[code as usize];
            let Path { variable, keys } = match info.collection {
                Some(collection) => &layout.collections[collection as usize].path,
                None => &layout.leaves[cell as usize],
            };
            let change = |old: Value| if info.collection.is_some() { patch(old, info.key, entry) } else { entry };
            state[*variable] = changed_at(state[*variable], keys, &change);
        }
        state
    }
}

/// The keys are those of the layout, so comparing words is enough.
fn changed_at(view: Value, keys: &[Value], change: &dyn Fn(Value) -> Value) -> Value {
    let [key, rest @ ..] = keys else { return change(view) };
    let original = || {
        let items = view::root(view).items();
        items[2 + items[1].items().iter().position(|other| other == key).expect("the path is in the layout")]
    };
    let part = view::patches(view).find(|patch| patch.0 == *key).map_or_else(original, |patch| patch.1);
    patch(view, *key, changed_at(part, rest, change))
}
