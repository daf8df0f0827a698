//! Threads that each keep a worker of their own, and run one job at a time on it. They start when first needed.

use crossbeam::channel::{Receiver, Sender, TryRecvError, unbounded};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

type Job<'a, W> = &'a (dyn Fn(&mut W) -> io::Result<()> + Sync);
type Done = thread::Result<io::Result<()>>;

pub struct Pool<'scope, 'env, W> {
    pub scope: &'scope Scope<'scope, 'env>,
    make: &'env (dyn Fn(usize) -> W + Sync),
    /// The first worker, which belongs to the calling thread.
    pub own: W,
    size: usize,
    /// Spent on jobs that were shared.
    pub shared_time: Duration,
    helpers: Vec<Sender<Job<'env, W>>>,
    done: (Sender<Done>, Receiver<Done>),
}

impl<'scope, 'env, W> Pool<'scope, 'env, W> {
    pub fn new(scope: &'scope Scope<'scope, 'env>, size: usize, make: &'env (dyn Fn(usize) -> W + Sync)) -> Self {
        Pool { scope, make, own: make(0), size, shared_time: Duration::ZERO, helpers: Vec::new(), done: unbounded() }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Runs `job` on the first `count` workers, and leaves the others asleep.
    pub fn run(&mut self, count: usize, job: Job<'_, W>) -> io::Result<()> {
        let helpers = count.clamp(1, self.size) - 1;
        if helpers == 0 {
            return job(&mut self.own);
        }
        while self.helpers.len() < helpers {
            self.hire()?;
        }
        let start = Instant::now();
        // SAFETY: only the lifetime changes. Every helper that is sent the job answers when it has finished with it,
        // even after a panic, and nothing below returns or unwinds before all the answers are in.
        let lent = unsafe { std::mem::transmute::<Job<'_, W>, Job<'env, W>>(job) };
        let sent = self.helpers[..helpers].iter().filter(|helper| helper.send(lent).is_ok()).count();
        let mut answers = vec![catch_unwind(AssertUnwindSafe(|| job(&mut self.own)))];
        answers.extend((0..sent).filter_map(|_| receive(&self.done.1)));
        self.shared_time += start.elapsed();
        let results: thread::Result<Vec<_>> = answers.into_iter().collect();
        results.unwrap_or_else(|panic| resume_unwind(panic)).into_iter().collect()
    }

    /// Shares out the pieces `0..pieces` in order, among at most `count` workers.
    pub fn share(
        &mut self,
        count: usize,
        pieces: usize,
        job: &(dyn Fn(&mut W, usize) -> io::Result<()> + Sync),
    ) -> io::Result<()> {
        let next = AtomicUsize::new(0);
        self.run(count.min(pieces), &|worker| {
            let mut mine = std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&piece| piece < pieces);
            mine.try_for_each(|piece| job(worker, piece)).inspect_err(|_| next.store(pieces, Relaxed))
        })
    }

    /// The results, in the order of the items.
    pub fn map<T: Sync, U: Send + Sync>(
        &mut self,
        items: &[T],
        job: &(dyn Fn(&mut W, &T) -> io::Result<U> + Sync),
    ) -> io::Result<Vec<U>> {
        let results: Vec<OnceLock<U>> = items.iter().map(|_| OnceLock::new()).collect();
        self.share(self.size, items.len(), &|worker, index| {
            job(worker, &items[index]).map(|it| _ = results[index].set(it))
        })?;
        Ok(results.into_iter().filter_map(OnceLock::into_inner).collect())
    }

    fn hire(&mut self) -> io::Result<()> {
        let (sender, jobs) = unbounded::<Job<'env, W>>();
        let (index, make, done) = (self.helpers.len() + 1, self.make, self.done.0.clone());
        let serve = move || {
            let mut worker = None;
            while let Some(job) = receive(&jobs) {
                let _ = done.send(catch_unwind(AssertUnwindSafe(|| job(worker.get_or_insert_with(|| make(index))))));
            }
        };
        super::worker_thread(index).spawn_scoped(self.scope, serve).map_err(|error| no_thread(&error))?;
        self.helpers.push(sender);
        Ok(())
    }
}

pub fn no_thread(error: &io::Error) -> io::Error {
    io::Error::other(format!("cannot start a worker thread ({error}); try fewer workers"))
}

/// Stays awake for a moment first: the next job is often that near, and waking a thread takes longer.
fn receive<T>(channel: &Receiver<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        match channel.try_recv() {
            Err(TryRecvError::Empty) if start.elapsed() < Duration::from_micros(100) => thread::yield_now(),
            Err(TryRecvError::Empty) => return channel.recv().ok(),
            result => return result.ok(),
        }
    }
}
