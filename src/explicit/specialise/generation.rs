//! When to specialise, and when to do it anew.

use super::gauge::StepForm;
use super::shape::{Guesser, Lesson};
use super::tries::Tries;
use crate::engine::Limits;
use crate::eval::Machine;
use crate::explicit::plain::Program;
use crate::explicit::space::Batch;
use crate::layout::{Dictionary, Layout, Path};
use crate::value::digest::mix;
use crate::value::{Form, Value};
use hashbrown::{HashMap, HashSet};
use parking_lot::Mutex;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Records name their generation in a byte.
const MOST_GENERATIONS: usize = 48;

const WALKS: usize = 4;

/// A leaf that holds sets or maps becomes a collection once it has had more values.
const CROWDED_LEAF: usize = 600;

/// The defaults suit every model. Tests choose values that make layouts break and caches overflow.
#[derive(Clone, Debug)]
pub struct Tuning {
    /// A thread specialises the model once it has expanded this many states plainly, or has been slow over fewer.
    pub patience: u64,
    /// The length of each of the random walks that sample the model.
    pub walk_steps: usize,
    /// The size of the tries, unless the memory budget allows less.
    pub trie_bytes: usize,
    /// No dictionary has more entries.
    pub dictionary_entries: usize,
    /// How formulas on steps are checked until their gauges decide.
    pub first_form: StepForm,
}

impl Default for Tuning {
    fn default() -> Self {
        Tuning {
            patience: 300,
            walk_steps: 50,
            trie_bytes: 256 << 20,
            dictionary_entries: usize::MAX,
            first_form: StepForm::Whole,
        }
    }
}

pub struct Generation {
    /// From 1.
    pub number: u8,
    pub layout: Arc<Layout>,
    pub tries: Tries,
    pub first_form: StepForm,
}

#[derive(Default)]
struct Experience {
    /// Permanent states.
    samples: Vec<Vec<Value>>,
    lessons: HashMap<Path, Lesson>,
}

pub struct Generations {
    pub tuning: Tuning,
    /// Only a layout outlives its generation: records that are still queued need it.
    layouts: boxcar::Vec<Arc<Layout>>,
    latest: Mutex<Option<Arc<Generation>>>,
    experience: Mutex<Experience>,
}

impl Generations {
    pub fn new(mut tuning: Tuning, limits: &Limits) -> Generations {
        tuning.trie_bytes = tuning.trie_bytes.min(limits.memory.map_or(usize::MAX, |budget| budget as usize / 16));
        Generations { tuning, layouts: boxcar::Vec::new(), latest: Mutex::default(), experience: Mutex::default() }
    }

    pub fn bytes(&self) -> usize {
        let facts: usize = self.layouts.iter().map(|(_, layout)| layout.facts()).sum();
        facts * 256 + self.latest().map_or(0, |generation| generation.tries.bytes())
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.layouts.count()
    }

    pub fn layout(&self, number: u8) -> Arc<Layout> {
        self.layouts[usize::from(number) - 1].clone()
    }

    pub fn latest(&self) -> Option<Arc<Generation>> {
        self.latest.lock().clone()
    }

    /// Makes a generation after `present`, unless another thread does, or the layout would be the same.
    /// `witnesses` are permanent states that the present layout did not serve.
    pub fn renew(
        &self,
        m: &mut Machine,
        program: &Program,
        present: Option<&Generation>,
        witnesses: &[Vec<Value>],
        roots: usize,
    ) {
        let Some(mut experience) = self.experience.try_lock() else { return };
        let count = present.map_or(0, |generation| generation.number.into());
        if self.count() != count || count == MOST_GENERATIONS {
            return;
        }
        let Experience { samples, lessons } = &mut *experience;
        if samples.len() < 4096 {
            samples.extend_from_slice(witnesses);
        }
        match present {
            None => self.walk(m, program, samples),
            Some(generation) => {
                for path in crowded(&m.frame.dictionary).chain(generation.layout.overflows()) {
                    let is_leaf = generation.layout.leaves.contains(&path);
                    let lesson = lessons.entry(path).or_insert(Lesson::Open);
                    *lesson = if is_leaf { *lesson } else { Lesson::Close };
                }
            }
        }
        let (heap, mut guesser) = (&m.runtime.heap, Guesser { lessons, leaves: 0 });
        let shape = |variable: usize| {
            let values: HashSet<Value> = samples.iter().chain(witnesses).map(|state| state[variable]).collect();
            guesser.shape(&mut Path { variable, keys: Vec::new() }, &Vec::from_iter(values), &|value| heap.keep(value))
        };
        let shapes: Vec<_> = (0..m.runtime.model.variables.len()).map(shape).collect();
        let is_same = present.is_some_and(|generation| generation.layout.shapes == shapes);
        if !is_same {
            let layout = Arc::new(Layout::new(shapes, heap, self.tuning.dictionary_entries));
            let tries = Tries::new(self.tuning.trie_bytes, roots);
            let mut latest = self.latest.lock();
            self.layouts.push(layout.clone());
            *latest = Some(Arc::new(Generation {
                number: count as u8 + 1,
                layout,
                tries,
                first_form: self.tuning.first_form,
            }));
        }
    }

    /// The first levels of a search say little of how values grow, so the samples come from random walks. They take
    /// no longer than the run has so far.
    fn walk(&self, m: &mut Machine, program: &Program, samples: &mut Vec<Vec<Value>>) {
        let (starts, allowance) =
            (samples.clone(), m.runtime.start.elapsed().clamp(Duration::from_millis(2), Duration::from_millis(20)));
        for (walk, start) in starts.iter().cycle().take(WALKS).enumerate() {
            let (mut state, deadline) = (start.clone(), Instant::now() + allowance / WALKS as u32);
            for step in (0..self.tuning.walk_steps).take_while(|_| Instant::now() < deadline) {
                m.reset();
                m.set_current(&state);
                let (mut chosen, mut seen) = (None, 0);
                let found = program.expand(m, false, &mut Batch::default(), &mut |m, successor| {
                    seen += u128::from(successor != m.current());
                    if successor != m.current() && mix((walk << 32 | step) as u128 + (seen << 64)).is_multiple_of(seen)
                    {
                        chosen = Some(successor.iter().map(|&value| m.runtime.heap.keep(value)).collect());
                    }
                    0
                });
                let (Ok(()), Some(chosen)) = (found, chosen) else { break };
                state = chosen;
                samples.push(state.clone());
            }
        }
        m.printed.clear();
    }
}

/// The leaves that would do better as collections. A sequence would not, until its dictionary overflows.
pub fn crowded<'a>(dictionary: &'a Dictionary) -> impl Iterator<Item = Path> + 'a {
    let is_crowded = |values: &[Value]| {
        values.len() > CROWDED_LEAF && values.last().is_some_and(|last| last.is(Form::Set) || last.is(Form::Function))
    };
    dictionary
        .layout
        .leaves
        .iter()
        .zip(&dictionary.cells)
        .filter(move |(_, info)| is_crowded(&info.values))
        .map(|(path, _)| path.clone())
}
