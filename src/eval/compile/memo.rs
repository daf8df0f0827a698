//! Loops and recursions whose results are remembered, in a specialised search, by their bound values and the cells
//! that they read. This pays where a task as a whole reads too much to recur, but its parts do not.

use super::Compiler;
use crate::eval::code::{Code, Slot};
use crate::eval::{Flags, Machine, Scope};
use crate::ir::Expr;
use crate::layout;
use crate::value::digest::{digest, mix, pair};
use crate::value::set::Items;
use crate::value::{Form, Result, Value};
use std::cell::{Cell, OnceCell};
use std::time::Instant;

/// The uses after which a site is first judged.
const FIRST_WINDOW: u64 = 256;

/// Rough costs in nanoseconds: of a look-up, of each cell that it tests, and of remembering a result.
const LOOKUP: u64 = 25;
const TEST: u64 = 8;
const INSERT: u64 = 250;

/// Beyond this heap size, no result is added to the heap for the memo's sake.
const HEAP_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, Default)]
struct Tally {
    uses: u64,
    misses: u64,
    /// Of the misses.
    nanoseconds: u64,
    tests: u64,
}

struct Site {
    code: Code,
    name: u128,
    is_primed: bool,
    source: (Expr, Scope),
    free: OnceCell<Vec<Slot>>,
    /// So many more uses go straight to the code.
    pause: Cell<u64>,
    window: Cell<u64>,
    tally: Cell<Tally>,
}

impl Compiler<'_, '_> {
    pub(super) fn memoised(&mut self, code: Code, expr: &Expr, scope: &Scope) -> Code {
        let flags = self.flags(expr, scope);
        if scope.runs_once || flags.intersects(Flags::PRIME | Flags::EFFECTS) {
            return code;
        }
        self.m.units.sites += 1;
        let site = Site {
            code,
            name: mix(self.m.units.sites),
            is_primed: scope.reads_next(flags),
            source: (expr.clone(), scope.clone()),
            free: OnceCell::new(),
            pause: Cell::new(0),
            window: Cell::new(FIRST_WINDOW),
            tally: Cell::default(),
        };
        Code::new(move |m| {
            if !m.sees_frame[usize::from(site.is_primed)] {
                return site.code.lazy(m);
            }
            match site.pause.get().checked_sub(1) {
                Some(rest) => {
                    site.pause.set(rest);
                    site.code.lazy(m)
                }
                None => site.look_up(m),
            }
        })
    }
}

impl Site {
    fn look_up(&self, m: &mut Machine) -> Result<Value> {
        let free = self.free.get_or_init(|| self.source.1.free_slots(&self.source.0, m.runtime.model).values);
        let mut name = self.name;
        for &slot in free {
            let value = m.slots[slot];
            if value.is_lazy() && !value.is(Form::Range) && (!value.is_permanent() || layout::is_view(value)) {
                self.count(Tally { uses: 1, misses: 1, ..Tally::default() });
                return self.code.lazy(m);
            }
            name = pair(name, digest(value));
        }
        if let Some(value) = m.frame.recall(name, self.is_primed) {
            self.count(Tally { uses: 1, ..Tally::default() });
            return Ok(value);
        }
        // A closure inside a value may have cached results whose reads are unknown.
        if free
            .iter()
            .any(|&slot| !m.slots[slot].is_lazy() && !m.slots[slot].is_permanent() && !m.slots[slot].is_built())
        {
            return self.code.lazy(m);
        }
        if self.is_primed { self.compute_overlaid(m, name) } else { self.compute(m, name).map(|computed| computed.0) }
    }

    /// Gives the value, and what was read for it if that is known.
    fn compute(&self, m: &mut Machine, name: u128) -> Result<(Value, Option<layout::Reads>)> {
        let (was_recording, position, stamps) = (m.frame.log.set_recording(true), m.frame.log.position(), m.stamps);
        if !was_recording {
            m.stamps = [m.fresh_stamp(), m.fresh_stamp()];
        }
        let start = Instant::now();
        let result = self.code.lazy(m);
        let (nanoseconds, reads) = (start.elapsed().as_nanos() as u64, m.frame.log.reads_since(position));
        let is_whole = m.frame.log.is_recording();
        if !was_recording {
            m.stamps = [stamps[0], m.fresh_stamp()];
            m.frame.log.rewind(position, false);
        }
        let (value, heap) = (result?, &m.runtime.heap);
        if is_whole && value.is_built() && (value.is_permanent() || heap.bytes() < HEAP_BYTES) {
            m.frame.remember(name, reads, heap.keep(value));
        }
        self.count(Tally { uses: 1, misses: 1, nanoseconds, tests: m.frame.log.sources(reads).len() as u64 });
        Ok((value, is_whole.then_some(reads)))
    }

    /// Evaluates a primed expression with the step applied to the frame, so that every cell it needs is read.
    fn compute_overlaid(&self, m: &mut Machine, name: u128) -> Result<Value> {
        let (patched, position, was_recording) =
            (Items::from(m.next()), m.frame.log.position(), m.frame.log.is_recording());
        let beneath = m.frame.apply_overlay();
        m.set_next(&Items::from(m.current()));
        let result = self.compute(m, name);
        m.set_next(&patched);
        m.frame.withdraw_overlay(beneath);
        match result {
            Ok((value, Some(reads))) if value.is_built() => {
                m.frame.log.rewind(position, was_recording);
                m.frame.repeat_overlaid(reads);
                Ok(value)
            }
            // A lazy result would refer to the wrong state.
            _ => {
                self.pause.set(u64::MAX);
                m.frame.log.rewind(position, was_recording);
                self.code.lazy(m)
            }
        }
    }

    /// A site that does not pay is left alone for ever longer spells.
    #[inline]
    fn count(&self, more: Tally) {
        let Tally { uses, misses, nanoseconds, tests } = self.tally.get();
        let tally = Tally {
            uses: uses + more.uses,
            misses: misses + more.misses,
            nanoseconds: nanoseconds + more.nanoseconds,
            tests: tests + more.tests,
        };
        self.tally.set(tally);
        if tally.uses < self.window.get() {
            return;
        }
        let Tally { uses, misses, nanoseconds, tests } = self.tally.take();
        let (evaluation, lookup) = (nanoseconds / misses.max(1), LOOKUP + TEST * tests / misses.max(1));
        if misses * 16 > uses && (uses - misses) * evaluation < uses * lookup + misses * INSERT {
            self.pause.set(uses * if evaluation < 2 * lookup { 256 } else { 6 });
        }
        self.window.set((2 * uses).min(1 << 14));
    }
}
