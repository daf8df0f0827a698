//! Answers queries on every core while later ones are still being encoded. Each worker has a solver of its own, and
//! takes the queries in order, so its facts only grow.

use super::unroll::Query;
use crate::solver::{Assignment, Failure, Graph, Lit, Program, Solver, Stop};
use parking_lot::{Condvar, Mutex};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// The time between reports of progress.
const TICK: Duration = Duration::from_millis(100);

/// A query that was not refuted.
pub type Hit = (Query, Result<Assignment, Failure>);

#[derive(Default)]
struct Board {
    facts: Vec<Lit>,
    queries: Vec<Query>,
    is_refuted: Vec<bool>,
    taken: usize,
    busy: usize,
    is_closed: bool,
    hit: Option<Hit>,
}

pub struct Schedule {
    board: Mutex<Board>,
    changed: Condvar,
    /// The number of the earliest query that was not refuted.
    first_hit: AtomicUsize,
}

impl Default for Schedule {
    fn default() -> Self {
        Schedule { board: Mutex::default(), changed: Condvar::new(), first_hit: AtomicUsize::new(usize::MAX) }
    }
}

impl Schedule {
    /// For a new search, once the last has finished without a hit.
    pub fn reset(&self) {
        *self.board.lock() = Board::default();
    }

    pub fn has_hit(&self) -> bool {
        self.first_hit.load(Relaxed) != usize::MAX
    }

    /// Both lists extend those given before.
    pub fn publish(&self, facts: &[Lit], queries: &[Query]) {
        let board = &mut *self.board.lock();
        board.facts.extend(&facts[board.facts.len()..]);
        board.queries.extend(&queries[board.queries.len()..]);
        board.is_refuted.resize(queries.len(), false);
        self.changed.notify_all();
    }

    /// How many queries are refuted, with all before them.
    pub fn refuted(&self) -> usize {
        self.board.lock().is_refuted.iter().take_while(|&&is_refuted| is_refuted).count()
    }

    fn wait(&self, is_over: impl Fn(&Board) -> bool, tick: impl Fn()) {
        loop {
            let mut board = self.board.lock();
            if is_over(&board) {
                return;
            }
            let is_due = self.changed.wait_for(&mut board, TICK).timed_out();
            drop(board);
            if is_due {
                tick();
            }
        }
    }

    /// Until the workers are about to run out of queries.
    pub fn wait_for_demand(&self, tick: impl Fn()) {
        self.wait(|board| board.taken == board.queries.len() || self.has_hit(), tick);
    }

    /// No more queries will come. Gives the earliest that is not refuted.
    pub fn finish(&self, tick: impl Fn()) -> Option<Hit> {
        self.board.lock().is_closed = true;
        self.changed.notify_all();
        self.wait(|board| board.busy == 0 && (board.taken == board.queries.len() || self.has_hit()), tick);
        self.board.lock().hit.take()
    }

    /// The next query with its number, and the facts after the first `known` that it needs.
    fn take(&self, known: usize) -> Option<(usize, Query, Vec<Lit>)> {
        let mut board = self.board.lock();
        self.changed.wait_while(&mut board, |board| board.taken == board.queries.len() && !board.is_closed);
        let (number, query) = (board.taken, *board.queries.get(board.taken).filter(|_| !self.has_hit())?);
        (board.taken, board.busy) = (number + 1, board.busy + 1);
        self.changed.notify_all();
        Some((number, query, board.facts[known..query.facts].to_vec()))
    }

    pub fn work(&self, program: Program, graph: &Graph, stop: Stop) {
        let (mut solver, mut known) = (Solver::new(program, graph), 0);
        while let Some((number, query, facts)) = self.take(known) {
            facts.into_iter().for_each(|fact| solver.assert(fact));
            known = query.facts;
            let answer = solver.check(&[query.goal], &|| stop() || self.first_hit.load(Relaxed) < number).transpose();
            let mut board = self.board.lock();
            match answer {
                None => board.is_refuted[number] = true,
                Some(answer) if self.first_hit.fetch_min(number, Relaxed) > number => board.hit = Some((query, answer)),
                Some(_) => {}
            }
            board.busy -= 1;
            self.changed.notify_all();
        }
    }
}
