//! Runs tasks in child processes, so that a crash, a hang or a lost device costs one result.
//!
//! A worker is this program again. It reads its [`Settings`] and then one task a line, all as JSON,
//! and stays for the next task as long as it is healthy, since loading a driver takes longer than
//! most tests.

use crate::tools::{Settings, Tools};
use crate::vkd3d::{self, Vkd3d};
use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use serde::{Serialize, de::DeserializeOwned};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::Builder;
use std::time::{Duration, Instant};

/// Tells replies from whatever a driver prints.
const REPLY_MARK: &str = "\u{1}reply ";

/// Work that is done in a child process.
pub trait Task: Serialize + DeserializeOwned + Sync {
    /// The argument of the hidden `worker` command that serves this kind of task.
    const NAME: &str;
    /// What comes back.
    type Reply: Serialize + DeserializeOwned + Send;

    /// Does the work, in the child.
    fn perform(&self, tools: &Tools) -> Self::Reply;

    /// The reply for a task whose process died or ran out of time.
    fn lost(&self, cause: String) -> Self::Reply;
}

/// The child's side: answers tasks until its input ends.
pub fn serve<T: Task>() -> Result<()> {
    let mut lines = std::io::stdin().lines();
    let tools = Tools::new(serde_json::from_str(
        &lines.next().context("a worker needs settings")??,
    )?);
    for line in lines {
        let reply = serde_json::from_str::<T>(&line?)?.perform(&tools);
        println!(
            "{REPLY_MARK}{}",
            serde_json::to_string(&(reply, tools.is_spoilt()))?
        );
    }
    Ok(())
}

/// The parent's side.
pub struct Pool {
    /// What each worker is told.
    pub settings: Settings,
    /// How many workers run at once.
    pub workers: usize,
}

impl Pool {
    /// Performs every task, showing progress, and gives `report` each one's index, reply and time
    /// as it ends.
    pub fn run<T: Task>(
        &self,
        tasks: &[T],
        mut report: impl FnMut(usize, T::Reply, Duration),
    ) -> Result<()> {
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left")?;
        let progress = ProgressBar::new(tasks.len() as u64).with_style(style);
        let next = AtomicUsize::new(0);
        let (sender, replies) = mpsc::channel();
        std::thread::scope(|scope| {
            for (started, sender) in vec![sender; self.workers].into_iter().enumerate() {
                let next = &next;
                let mut worker = None;
                let thread = Builder::new().spawn_scoped(scope, move || {
                    loop {
                        let index = next.fetch_add(1, Ordering::Relaxed);
                        let Some(task) = tasks.get(index) else { break };
                        let start = Instant::now();
                        let reply = self.perform(&mut worker, task);
                        let ended = reply.map(|reply| (index, reply, start.elapsed()));
                        if sender.send(ended).is_err() {
                            break;
                        }
                    }
                });
                match thread {
                    Ok(_) => {}
                    Err(error) if started == 0 => {
                        return Err(error).context("cannot start a thread");
                    }
                    Err(_) => break,
                }
            }
            for ended in replies {
                let (index, reply, time) = ended?;
                progress.suspend(|| report(index, reply, time));
                progress.inc(1);
            }
            progress.finish_and_clear();
            Ok(())
        })
    }

    /// Every task's reply, in order.
    pub fn map<T: Task>(&self, tasks: &[T]) -> Result<Vec<T::Reply>> {
        let mut replies = Vec::new();
        self.run(tasks, |index, reply, _| replies.push((index, reply)))?;
        replies.sort_by_key(|&(index, _)| index);
        Ok(replies.into_iter().map(|(_, reply)| reply).collect())
    }

    /// Performs one task on the worker in `slot`, starting one if there is none.
    pub fn perform<T: Task>(&self, slot: &mut Option<Worker>, task: &T) -> Result<T::Reply> {
        let mut worker = match slot.take() {
            Some(worker) => worker,
            None => Worker::start(T::NAME, &self.settings)?,
        };
        let log_start = worker.log.metadata()?.len();
        // A worker that cannot be written to has died, which the missing reply shows.
        writeln!(worker.input, "{}", serde_json::to_string(task)?).ok();
        let limit = self.settings.time_limit;
        match worker.replies.recv_timeout(limit) {
            Ok(line) => {
                let (reply, is_spoilt): (_, bool) = serde_json::from_str(&line)?;
                if !is_spoilt {
                    *slot = Some(worker);
                }
                Ok(reply)
            }
            Err(error) => {
                let cause = match error {
                    RecvTimeoutError::Timeout => format!("no result within {limit:?}"),
                    RecvTimeoutError::Disconnected => {
                        format!("the process died ({})", worker.child.wait()?)
                    }
                };
                let mut log = Vec::new();
                worker.log.seek(std::io::SeekFrom::Start(log_start))?;
                (&worker.log).take(4096).read_to_end(&mut log)?;
                Ok(task.lost(format!("{cause}\n{}", String::from_utf8_lossy(&log).trim())))
            }
        }
    }
}

/// A child process, ended when this is dropped.
pub struct Worker {
    child: Child,
    input: ChildStdin,
    replies: Receiver<String>,
    log: File,
}

impl Worker {
    fn start(kind: &str, settings: &Settings) -> Result<Self> {
        let log = tempfile::tempfile()?;
        let program = std::env::current_exe()?;
        let mut command = match settings.adapter.as_deref() {
            Some(vkd3d::ADAPTER) => Vkd3d::find()?.command(&program),
            _ => Command::new(program),
        };
        command
            .args(["worker", kind])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(log.try_clone()?);
        // Without threads of its own, lavapipe runs groups in order, so that results repeat.
        command.env("LP_NUM_THREADS", "0");
        if let Some(lanes) = settings.wave_size {
            // lavapipe has one wave size a process: as many lanes as its vectors hold 32-bit
            // values.
            command.env("LP_NATIVE_VECTOR_WIDTH", (32 * lanes).to_string());
            // Its disk cache would hand one size the sampling code of another, which crashes.
            command.env("MESA_SHADER_CACHE_DISABLE", "true");
        }
        let mut child = command.spawn().context("cannot start a worker")?;
        let mut input = child.stdin.take().expect("it is piped");
        let output = child.stdout.take().expect("it is piped");
        writeln!(input, "{}", serde_json::to_string(settings)?)?;
        let (sender, replies) = mpsc::channel();
        let worker = Self {
            child,
            input,
            replies,
            log,
        };
        let listen = move || {
            for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
                if let Some((_, reply)) = String::from_utf8_lossy(&line).split_once(REPLY_MARK)
                    && sender.send(reply.to_owned()).is_err()
                {
                    break;
                }
            }
        };
        Builder::new()
            .spawn(listen)
            .context("cannot start a thread")?;
        Ok(worker)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}
