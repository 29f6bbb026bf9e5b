//! Sharing jobs among threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::channel;
use std::sync::{Mutex, PoisonError};

use crate::stack;

/// Calls `work` with each number below `count`, on up to `threads` threads that compile in place:
/// as many as the system will start.
///
/// With a `server`, each thread after the first waits for one of its tokens.
pub fn share(
    count: usize,
    mut threads: usize,
    server: Option<jobserver::Client>,
    work: impl Fn(usize) + Sync,
) {
    let next = AtomicUsize::new(0);
    let drain = || {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            if index >= count {
                break;
            }
            work(index);
        }
    };

    let (grant, tokens) = channel();
    let tokens = Mutex::new(tokens);
    let mut helper = None;
    if let Some(server) = server {
        match server.into_helper_thread(move |token| _ = grant.send(token)) {
            Ok(started) => helper = Some(started),
            Err(_) => threads = 1,
        }
    }
    let needs_token = helper.is_some();
    let drain_with_token = || {
        if !needs_token {
            return drain();
        }
        let granted = tokens.lock().unwrap_or_else(PoisonError::into_inner).recv();
        if let Ok(_token) = granted {
            drain();
        }
    };
    stack::on_compiler_stack(|| {
        std::thread::scope(|scope| {
            for _ in 1..threads.min(count) {
                if stack::spawn(scope, drain_with_token).is_err() {
                    break;
                }
                if let Some(helper) = &helper {
                    helper.request_token();
                }
            }
            drain();
            // This ends the wait of threads that never got a token.
            drop(helper);
        });
    });
}

/// One for each core.
pub fn default_count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
