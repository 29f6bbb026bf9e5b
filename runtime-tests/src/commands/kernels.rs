//! `kernels`: how fast the compiled code runs, beside DXC's.

use super::Subject;
use crate::compiler::Job;
use crate::differential::differences;
use crate::tools::Tools;
use anyhow::{Context, Result, ensure};
use std::path::PathBuf;
use std::time::Duration;
use testcase::{Binding, Buffer, Format, Kind, Pipeline, Place};

const GROUPS: u32 = 1024;
const WORDS: u32 = 256 * GROUPS;

/// Time compute kernels through wgpu beside DXC's code, after checking that both give the same results
///
/// Each gets 1024 groups, 2^18 floats from 1 to 2 in a ByteAddressBuffer at t0, and as much room at u0.
#[derive(clap::Args)]
pub struct Kernels {
    /// HLSL files whose entry point is `main`
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Runs of each compiler's code, taken in turns, of which the fastest counts
    #[arg(long, value_name = "COUNT", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// Part of an adapter's name [default: a GPU if there is one, else lavapipe]
    #[arg(long, value_name = "NAME")]
    adapter: Option<String>,
    #[command(flatten)]
    subject: Subject,
}

impl Kernels {
    pub fn execute(self) -> Result<bool> {
        let adapter = self.adapter.as_deref();
        println!("device: {}", crate::gpu::describe(adapter)?.name);
        let tools = Tools::new(self.subject.pool(adapter, None)?.settings);
        println!("{:<24}{:>12}{:>12}{:>8}", "milliseconds", self.subject.title(), "DXC", "ratio");
        for file in &self.files {
            let job = Job { file: file.clone(), flags: vec!["-T".into(), "cs_6_6".into()] };
            let times = self.time(&job, &tools).with_context(|| file.display().to_string())?;
            let [ours, theirs] = times.map(|time| time.as_secs_f64() * 1e3);
            let name = file.file_stem().unwrap_or_default().to_string_lossy();
            println!("{name:<24}{ours:>12.3}{theirs:>12.3}{:>8.3}", ours / theirs);
        }
        Ok(true)
    }

    fn time(&self, job: &Job, tools: &Tools) -> Result<[Duration; 2]> {
        let (dxc, gpu, start) = (tools.dxc()?, tools.gpu()?, pipeline());
        let shaders = [tools.compile(job)??, dxc.compile(job)??];
        let mut results = [start.clone(), start.clone()];
        for (shader, result) in shaders.iter().zip(&mut results) {
            dxc.validate(shader)?;
            gpu.run(result, &[shader], None)?;
        }
        ensure!(results[1].buffers != start.buffers, "it writes nothing");
        let wrong = differences(&results[0], &results[1]).len();
        ensure!(wrong == 0, "{wrong} values differ from DXC's");

        let timers = [gpu.timer(&start, &shaders[0])?, gpu.timer(&start, &shaders[1])?];
        let mut best = [Duration::MAX; 2];
        for _ in 0..self.repeat {
            for (timer, best) in timers.iter().zip(&mut best) {
                *best = timer()?.min(*best);
            }
        }
        Ok(best)
    }
}

fn pipeline() -> Pipeline {
    let mut random = fastrand::Rng::with_seed(1);
    let input = (0..WORDS).flat_map(|_| (1.0 + random.f32()).to_le_bytes()).collect();
    let buffer = |name: &str, bytes| Buffer {
        name: name.to_owned(),
        format: Format::UInt32,
        channels: 1,
        stride: 0,
        contents: vec![bytes],
        counters: Vec::new(),
        extent: None,
    };
    let binding =
        |resource, kind| Binding { kind, resource, place: Place::Register { space: 0, register: 0 } };
    Pipeline {
        groups: [GROUPS, 1, 1],
        buffers: vec![buffer("input", input), buffer("output", vec![0; 4 * WORDS as usize])],
        bindings: vec![binding(0, Kind::ByteAddressBuffer), binding(1, Kind::RWByteAddressBuffer)],
        ..Pipeline::default()
    }
}
