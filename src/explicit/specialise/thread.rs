//! One thread's part in a specialised search: which generation it uses, and how states get into that.

use super::generation::{Generations, crowded};
use super::record;
use super::step::{Roots, Stepper};
use super::walk::Changes;
use crate::eval::Machine;
use crate::explicit::plain::{self, PLAIN, Program};
use crate::explicit::space::Batch;
use crate::layout::{Frame, Write};
use crate::value::Value;
use crate::value::set::Items;
use std::time::{Duration, Instant};

/// A thread that has evaluated plainly for so long specialises, however few states that was.
const SLOW: Duration = Duration::from_millis(2);

/// So many states that were expanded plainly are kept for the next guess.
const WITNESSES: usize = 16;

/// How a thread has fared since it last judged the layout.
#[derive(Default)]
struct Window {
    expanded: u64,
    plain: u64,
    /// The window closes after this many states.
    length: u64,
    witnesses: Vec<Vec<Value>>,
    start: Option<Instant>,
    /// The layout fits too few states, and no better one was found.
    is_hopeless: bool,
}

pub struct Specialised<'r> {
    generations: &'r Generations,
    pub(super) present: Option<Box<Stepper>>,
    /// For reading the records of other generations, by their number.
    readers: Vec<Option<Frame<'r>>>,
    window: Window,
    writes: Vec<Write>,
}

impl<'r> Specialised<'r> {
    pub fn new(generations: &'r Generations) -> Self {
        let window = Window { length: generations.tuning.patience, ..Window::default() };
        Specialised { generations, present: None, readers: Vec::new(), window, writes: Vec::new() }
    }

    /// 0 until there is one.
    pub(super) fn generation(&self) -> u8 {
        self.present.as_ref().map_or(0, |stepper| stepper.generation.number)
    }

    /// The generation changes only here.
    pub fn begin_batch(&mut self, m: &mut Machine<'r>, program: &Program) {
        self.present.iter_mut().for_each(|stepper| stepper.begin_batch());
        let is_slow = self.present.is_none() && self.window.start.is_some_and(|start| start.elapsed() > SLOW);
        if self.window.expanded >= self.window.length || is_slow && self.window.expanded >= self.window.length / 10 {
            self.judge_layout(m, program);
        }
        if self.generations.count() > self.generation().into() {
            self.adopt(m, program);
        }
    }

    fn judge_layout(&mut self, m: &mut Machine<'r>, program: &Program) {
        let window = std::mem::take(&mut self.window);
        let present = self.present.as_ref().map(|present| &*present.generation);
        let is_misfit = window.plain * 50 > window.expanded;
        if is_misfit && !window.witnesses.is_empty() || crowded(&m.frame.dictionary).next().is_some() {
            self.generations.renew(m, program, present, &window.witnesses, Roots::of(program).count);
        }
        // Judging grows rarer while it changes nothing. Converting states that will not fit only costs time.
        self.window.length = (2 * window.length).min(1 << 16);
        self.window.is_hopeless = present.is_some() && !window.is_hopeless && window.plain * 10 > window.expanded * 9;
        self.window.length <<= if self.window.is_hopeless { 3 } else { 0 };
        self.window.length = if window.is_hopeless { 1 << 12 } else { self.window.length };
    }

    fn adopt(&mut self, m: &mut Machine<'r>, program: &Program) {
        let Some(generation) = self.generations.latest() else { return };
        let mut old = std::mem::replace(&mut m.frame, Frame::of(generation.layout.clone(), &m.runtime.heap));
        m.frame.memo.capacity = self.generations.tuning.trie_bytes / 2048;
        self.readers.resize_with(self.readers.len().max(generation.number.into()), || None);
        if let Some(previous) = &self.present {
            old.memo = Default::default();
            self.readers[usize::from(previous.generation.number)] = Some(old);
        }
        self.window = Window { length: self.generations.tuning.patience.min(64), ..Window::default() };
        self.present = Some(Box::new(Stepper::new(generation, m, program)));
    }

    /// Counts a state, and gives the stepper if it is worth trying.
    pub(super) fn stepper_for_values(&mut self) -> Option<&mut Stepper> {
        self.window.expanded += 1;
        self.present.as_deref_mut().filter(|_| !self.window.is_hopeless)
    }

    /// The machine has just expanded its state plainly.
    pub fn note_plain(&mut self, m: &Machine) {
        let window = &mut self.window;
        window.start.get_or_insert_with(Instant::now);
        window.plain += 1;
        if window.plain.is_power_of_two() || window.witnesses.len() < WITNESSES / 2 && self.present.is_some() {
            window.witnesses.push(m.current().iter().map(|&value| m.runtime.heap.keep(value)).collect());
        }
    }

    /// The variables of a specialised record, as temporaries.
    pub fn decode(&mut self, m: &mut Machine<'r>, record: &[u8]) -> Items {
        let number = usize::from(record[0]);
        let frame = match &self.present {
            Some(stepper) if stepper.generation.number == record[0] => &mut m.frame,
            _ => {
                self.readers.resize_with(self.readers.len().max(number + 1), || None);
                self.readers[number]
                    .get_or_insert_with(|| Frame::of(self.generations.layout(record[0]), &m.runtime.heap))
            }
        };
        frame.dictionary.catch_up();
        record::load(record, frame, &mut Changes::default());
        frame.state()
    }

    #[inline]
    pub fn write(&self, m: &Machine, parent: &[u8], step: usize, out: &mut Vec<u8>) {
        self.present.as_ref().expect("the step came from it").write(m, parent, step, out);
    }

    pub fn preview(&mut self, m: &mut Machine, program: &Program, records: &[&[u8]], level: u32) {
        self.present.iter_mut().for_each(|stepper| stepper.preview(m, program, records, level));
    }

    /// The state checks alone. `None` hands the state to the plain evaluator.
    pub fn check(&mut self, m: &mut Machine, program: &Program, record: &[u8], level: u32) -> Option<()> {
        m.level = level;
        self.present.as_mut().filter(|stepper| stepper.generation.number == record[0])?.check(m, program, record)
    }

    /// `index` is the record's in the preview, or beyond any. `None` hands the state to the plain evaluator. The batch may then hold a part of the results.
    #[inline]
    pub fn expand(
        &mut self,
        m: &mut Machine<'r>,
        program: &Program,
        (index, record): (usize, &[u8]),
        level: u32,
        batch: &mut Batch,
    ) -> Option<()> {
        let is_native = self.present.as_ref().is_some_and(|stepper| stepper.generation.number == record[0]);
        m.level = level;
        if is_native {
            self.window.expanded += 1;
            return self.present.as_mut()?.expand_previewed(m, program, (index, record), batch);
        }
        self.stepper_for_values()?;
        m.reset();
        let state = if record[0] == PLAIN { plain::decode(record, m.runtime).next()? } else { self.decode(m, record) };
        m.frame.load_values(&state, &mut self.writes).ok()?;
        self.present.as_mut()?.expand(m, program, batch)
    }
}
