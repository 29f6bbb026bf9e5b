//! Threads whose stack holds the deepest program that the compiler admits.

use std::cell::Cell;
use std::io;
use std::sync::mpsc::{Sender, channel, sync_channel};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, Builder};

use crate::{Diagnostic, failure};

/// Address space only: pages are committed as they are touched.
const STACK_SIZE: usize = 256 << 20;
/// The address space that a new thread must leave for the heap.
const HEADROOM: usize = 128 << 20;
/// About what a large job allocates and frees again.
const WORKING_MEMORY: usize = 24 << 20;

thread_local!(static HAS_LARGE_STACK: Cell<bool> = const { Cell::new(false) });

/// Fails unless the address space has room for the stack and for the thread's data, since a thread
/// that starts and then cannot allocate ends the process.
fn builder() -> io::Result<Builder> {
    let mut probe = Vec::<u8>::new();
    if probe.try_reserve_exact(STACK_SIZE + HEADROOM).is_err() {
        let mebibytes = (STACK_SIZE + HEADROOM) >> 20;
        return Err(io::Error::other(format!(
            "it needs {mebibytes} MiB of address space"
        )));
    }
    drop(std::hint::black_box(probe));
    Ok(Builder::new()
        .name("shaderc-rs".into())
        .stack_size(STACK_SIZE))
}

/// glibc grows a thread's heap a page at a time, and hands free memory back so eagerly that each
/// job faults it in again. It stops doing both below the size of the largest blocks that it has
/// seen freed: the first raises its thresholds, and the second grows the heap. Neither is touched.
fn widen_heap() {
    for _ in 0..2 {
        let mut block = Vec::<u8>::new();
        _ = block.try_reserve_exact(WORKING_MEMORY);
        drop(std::hint::black_box(block));
    }
}

/// Runs `work` on a thread with the stack that compiling needs.
///
/// [`Compiler::compile`](crate::Compiler::compile) otherwise hands each job to such a thread and
/// waits for it. Within `work` it compiles in place, which saves two thread switches a job.
///
/// If no such thread can be started, `work` runs on the caller's, and each job tries again or gives
/// an error.
pub fn on_compiler_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let mut work = Some(work);
    let mut run = || work.take().expect("the work is done once")();
    try_on_compiler_stack(&mut run).unwrap_or_else(|_| run())
}

/// Like [`on_compiler_stack`], for work that must not run on a small stack.
pub(crate) fn try_on_compiler_stack<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<T> {
    if has_large_stack() {
        return Ok(work());
    }
    thread::scope(|scope| match spawn(scope, work)?.join() {
        Ok(result) => Ok(result),
        Err(panic) => std::panic::resume_unwind(panic),
    })
}

pub(crate) fn no_thread(cause: &io::Error) -> Box<Diagnostic> {
    failure::error(format!("cannot start a thread to compile on: {cause}"))
}

/// Starts a thread that compiles in place.
pub(crate) fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope thread::Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> io::Result<thread::ScopedJoinHandle<'scope, T>> {
    builder()?.spawn_scoped(scope, || {
        HAS_LARGE_STACK.set(true);
        widen_heap();
        work()
    })
}

pub(crate) fn has_large_stack() -> bool {
    HAS_LARGE_STACK.get()
}

type Task = Box<dyn FnOnce() + Send>;

/// Idle threads, one for each caller that has compiled at the same time. They end when this is
/// dropped.
#[derive(Default)]
pub(crate) struct Workers(Mutex<Vec<Sender<Task>>>);

impl Workers {
    /// `work` must not panic.
    pub fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> io::Result<T> {
        let idle = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let found = idle().pop();
        let worker = match found {
            Some(worker) => worker,
            None => Self::start()?,
        };
        let (reply, replies) = sync_channel(1);
        _ = worker.send(Box::new(move || _ = reply.send(work())));
        let result = replies.recv().map_err(io::Error::other)?;
        idle().push(worker);
        Ok(result)
    }

    fn start() -> io::Result<Sender<Task>> {
        let (worker, tasks) = channel::<Task>();
        builder()?.spawn(|| {
            widen_heap();
            for task in tasks {
                task();
            }
        })?;
        Ok(worker)
    }
}
