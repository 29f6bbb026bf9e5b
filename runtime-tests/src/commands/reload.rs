//! `reload`: how long a warm compiler takes over an edited shader, beside DXC's time for it.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::{Result, ensure};
use indicatif::ProgressIterator;
use shaderc_rs::{Compiler, FileSystem};

use super::Subject;
use crate::corpus::{self, Expect};
use crate::spirv::Rival;
use crate::tools::Tools;

/// Compile a list of jobs, then edit each one's own file and time its next compile beside DXC's
/// (build with --release)
#[derive(clap::Args)]
pub struct Reload {
    /// A list of jobs (.jsonl) in HLSL
    list: PathBuf,
    #[command(flatten)]
    subject: Subject,
}

/// The disk, and edits that never reach it.
#[derive(Clone, Default)]
struct Edited(Arc<Mutex<HashMap<PathBuf, Vec<u8>>>>);

impl FileSystem for Edited {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let edited = self.0.lock().expect("no thread panics with it");
        edited
            .get(path)
            .cloned()
            .map_or_else(|| std::fs::read(path), Ok)
    }
}

/// `source` with a declaration after its first run of directives, so that all of its own code moves.
fn edit(source: &[u8], number: usize) -> Vec<u8> {
    let lines = source.split_inclusive(|&byte| byte == b'\n');
    let is_code = |line: &[u8]| line.first().is_some_and(u8::is_ascii_alphabetic);
    let start: usize = lines
        .take_while(|line| !is_code(line))
        .map(<[u8]>::len)
        .sum();
    let added = format!("\nstatic const int edit_{number} = 1;\n");
    [&source[..start], added.as_bytes(), &source[start..]].concat()
}

impl Reload {
    pub fn execute(self) -> Result<bool> {
        let files = Edited::default();
        let compiler = Compiler::with_files(files.clone());
        let mut jobs = Vec::new();
        for listed in corpus::read(&self.list)? {
            let job = self.subject.target().aim(&listed.job());
            let ours = shaderc_rs::Job::new(&job.file, &job.flags)?;
            if listed.expect == Expect::Ok && compiler.compile(&ours).is_ok() {
                jobs.push((job, ours));
            }
        }
        let tools = Tools::new(self.subject.pool(None, None)?.settings);
        let mut ratios = Vec::new();
        let mut times = Vec::new();
        for (number, (job, ours)) in jobs.iter().enumerate().progress() {
            let text = edit(&files.read(&job.file)?, number);
            let edited = || files.0.lock().expect("no thread panics with it");
            edited().insert(job.file.clone(), text);
            let start = Instant::now();
            compiler.invalidate(&job.file);
            let is_compiled = compiler.compile(ours).is_ok();
            let our_time = start.elapsed().as_secs_f64();
            let start = Instant::now();
            if is_compiled && Rival::of(job).compile(job, &tools)? {
                ratios.push(start.elapsed().as_secs_f64() / our_time);
                times.push(our_time * 1000.0);
            }
        }
        ensure!(!ratios.is_empty(), "no job is compiled by both compilers");
        println!(
            "{} jobs: the median edit takes {:.2} ms, and the median ratio to DXC is {:.1}",
            ratios.len(),
            median(times),
            median(ratios)
        );
        Ok(true)
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
