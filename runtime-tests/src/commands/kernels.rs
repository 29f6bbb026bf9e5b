//! `kernels`: how fast the compiled code runs, beside DXC's.

use super::Subject;
use crate::compiler::Job;
use crate::device::{INTERPRETER, Unsupported};
use crate::differential::differences;
use crate::report::Timing;
use crate::tools::Tools;
use crate::vkd3d;
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::time::Duration;
use testcase::{Api, BindPoint, Binding, Buffer, Format, Kind, Pipeline};

const GROUPS: u32 = 1024;
const WORDS: u32 = 256 * GROUPS;

/// Time compute kernels through wgpu beside DXC's code, after checking that both give the same
/// results
///
/// Each gets 1024 groups, 2^18 floats from 1 to 2 in a ByteAddressBuffer at t0, and as much room at
/// u0.
#[derive(clap::Args)]
pub struct Kernels {
    /// HLSL files whose entry point is `main`
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Runs of each compiler's code, taken in turns, of which the fastest counts
    #[arg(long, value_name = "COUNT", default_value_t = 200)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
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
        println!("{}", Timing::heading(&self.subject.title()));
        for file in &self.files {
            println!(
                "{}",
                time(file, self.repeat, &tools).with_context(|| file.display().to_string())?
            );
        }
        Ok(true)
    }
}

pub fn time(file: &Path, repeat: u32, tools: &Tools) -> Result<Timing> {
    ensure!(
        !matches!(
            tools.settings.adapter.as_deref(),
            Some(INTERPRETER | vkd3d::ADAPTER)
        ),
        Unsupported::new("kernels are timed only on an adapter of wgpu's")
    );
    let target = &tools.settings.target;
    let mut job = target.aim(&Job {
        file: file.to_owned(),
        flags: vec!["-T".into(), "cs_6_6".into()],
    });
    if job.writes_spirv() {
        job = job.with(&["-fvk-u-shift", "1", "0"]);
    }
    let dxc = tools.dxc()?;
    let gpu = tools.gpu()?;
    let start = pipeline(target.api());
    let shaders = [tools.compile(&job)??, dxc.compile(&job)??];
    let mut results = [start.clone(), start.clone()];
    for (shader, result) in shaders.iter().zip(&mut results) {
        tools.validate(&job, shader)?;
        gpu.run(result, &[shader], None)?;
    }
    ensure!(results[1].buffers != start.buffers, "it writes nothing");
    let wrong = differences(&results[0], &results[1]).len();
    ensure!(wrong == 0, "{wrong} values differ from DXC's");

    let timers = [
        gpu.timer(&start, &shaders[0])?,
        gpu.timer(&start, &shaders[1])?,
    ];
    let mut best = [Duration::MAX; 2];
    for _ in 0..repeat {
        for (timer, best) in timers.iter().zip(&mut best) {
            *best = timer()?.min(*best);
        }
    }
    let [milliseconds, dxc_milliseconds] = best.map(|time| time.as_secs_f64() * 1e3);
    let name = file
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    Ok(Timing {
        name,
        milliseconds,
        dxc_milliseconds,
    })
}

fn pipeline(api: Api) -> Pipeline {
    let mut random = fastrand::Rng::with_seed(1);
    let input = (0..WORDS)
        .flat_map(|_| (1.0 + random.f32()).to_le_bytes())
        .collect();
    let buffer = |name: &str, bytes| Buffer {
        name: name.to_owned(),
        format: Format::UInt32,
        channels: 1,
        stride: 0,
        contents: vec![bytes],
        counters: Vec::new(),
        extent: None,
    };
    let binding = |resource, kind| Binding {
        kind,
        resource,
        point: match api {
            Api::Direct3d => BindPoint::Register {
                space: 0,
                register: 0,
            },
            Api::Vulkan => BindPoint::Descriptor {
                set: 0,
                binding: resource as u32,
                counter: None,
            },
        },
    };
    Pipeline {
        groups: [GROUPS, 1, 1],
        buffers: vec![
            buffer("input", input),
            buffer("output", vec![0; 4 * WORDS as usize]),
        ],
        bindings: vec![
            binding(0, Kind::ByteAddressBuffer),
            binding(1, Kind::RWByteAddressBuffer),
        ],
        ..Pipeline::default()
    }
}
