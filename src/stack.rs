//! Threads whose stack holds the deepest program that the compiler admits.

use std::cell::Cell;
use std::sync::mpsc::{Sender, channel, sync_channel};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, Builder};

/// Address space only: pages are committed as they are touched.
const STACK_SIZE: usize = 256 << 20;

thread_local!(static HAS_LARGE_STACK: Cell<bool> = const { Cell::new(false) });

fn builder() -> Builder {
    Builder::new().name("shaderc-rs".into()).stack_size(STACK_SIZE)
}

/// Runs `work` on a thread with the stack that compiling needs.
///
/// [`Compiler::compile`](crate::Compiler::compile) otherwise hands each job to such a thread and waits for it.
/// Within `work` it compiles in place, which saves two thread switches a job.
pub fn on_compiler_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    if has_large_stack() {
        return work();
    }
    thread::scope(|scope| spawn(scope, work).join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Starts a thread that compiles in place.
pub(crate) fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope thread::Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> thread::ScopedJoinHandle<'scope, T> {
    let work = || {
        HAS_LARGE_STACK.set(true);
        work()
    };
    builder().spawn_scoped(scope, work).expect("the system can start a thread")
}

pub(crate) fn has_large_stack() -> bool {
    HAS_LARGE_STACK.get()
}

type Task = Box<dyn FnOnce() + Send>;

/// Idle threads, one for each caller that has compiled at the same time. They end when this is dropped.
#[derive(Default)]
pub(crate) struct Workers(Mutex<Vec<Sender<Task>>>);

impl Workers {
    /// `work` must not panic.
    pub fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> std::io::Result<T> {
        let idle = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let found = idle().pop();
        let worker = found.map_or_else(Self::start, Ok)?;
        let (reply, replies) = sync_channel(1);
        _ = worker.send(Box::new(move || _ = reply.send(work())));
        let result = replies.recv().map_err(std::io::Error::other)?;
        idle().push(worker);
        Ok(result)
    }

    fn start() -> std::io::Result<Sender<Task>> {
        let (worker, tasks) = channel::<Task>();
        builder().spawn(|| tasks.into_iter().for_each(|task| task())).map(|_| worker)
    }
}
