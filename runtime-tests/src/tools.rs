//! What a worker process knows and holds: its settings, and referees loaded on first use.

use crate::compiler::{Compiler, Job, Refusal};
use crate::device::INTERPRETER;
use crate::dxc::{Client, Dxc};
use crate::gpu::Gpu;
use crate::target::Target;
use crate::vkd3d;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::cell::OnceCell;
use std::path::Path;
use std::time::Duration;

/// The choices that hold for a whole run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    /// The compiler under test.
    pub compiler: Compiler,
    /// What it writes.
    pub target: Target,
    /// Flags added to each of its compiles.
    pub flags: Vec<String>,
    /// The stages, as profiles name them, that DXC compiles in its place.
    pub dxc_stages: Vec<String>,
    /// Whether it gets DXC's SPIR-V in place of the HLSL.
    pub through_spirv: bool,
    /// Part of the name of the adapter to use, or `None` for the best one.
    pub adapter: Option<String>,
    /// Lanes in a wave, or `None` to leave the choice to the device.
    pub wave_size: Option<u32>,
    /// The longest that one task may take.
    pub time_limit: Duration,
}

impl Settings {
    /// Whether the compiler may be asked for SPIR-V, and the adapter given it.
    pub fn runs_modules(&self) -> bool {
        let takes_dxil = matches!(self.adapter.as_deref(), Some(INTERPRETER | vkd3d::ADAPTER));
        !takes_dxil && !self.through_spirv
    }
}

/// The settings and the referees.
pub struct Tools {
    /// The choices that hold for the whole run.
    pub settings: Settings,
    dxc: OnceCell<Dxc>,
    library: OnceCell<Client>,
    gpu: OnceCell<Gpu>,
}

impl Tools {
    /// Loads nothing yet.
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            dxc: OnceCell::new(),
            library: OnceCell::new(),
            gpu: OnceCell::new(),
        }
    }

    /// Gives `job` to the compiler under test.
    pub fn compile(&self, job: &Job) -> Result<Result<Vec<u8>, Refusal>> {
        let Settings {
            compiler,
            flags,
            dxc_stages,
            ..
        } = &self.settings;
        if dxc_stages.iter().any(|stage| job.stage() == stage) {
            self.dxc()?.compile(job)
        } else if self.settings.through_spirv {
            crate::spirv::compile_through_spirv(compiler, job, flags, self)
        } else {
            compiler.compile(&job.with(flags), self)
        }
    }

    /// Has the validator of its target judge what [`Self::compile`] made of `job`. The error holds
    /// the reasons.
    pub fn validate(&self, job: &Job, shader: &[u8]) -> Result<()> {
        if job.writes_spirv() {
            crate::spirv::validate(&job.with(&self.settings.flags), shader)
        } else {
            self.dxc()?.validate(shader)
        }
    }

    /// DXC's library.
    pub fn dxc(&self) -> Result<&Dxc> {
        get_or_load(&self.dxc, Dxc::load)
    }

    /// The library under test, which is at `path`.
    pub(crate) fn library(&self, path: &Path) -> Result<&Client> {
        get_or_load(&self.library, || Client::load(path))
    }

    /// The chosen adapter, opened.
    pub fn gpu(&self) -> Result<&Gpu> {
        get_or_load(&self.gpu, || Gpu::open(self.settings.adapter.as_deref()))
    }

    /// Whether the device may be lost, so that only a new process can be trusted with the next
    /// task.
    pub fn is_spoilt(&self) -> bool {
        self.gpu.get().is_some_and(Gpu::has_failed)
    }
}

fn get_or_load<T>(cell: &OnceCell<T>, load: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(loaded) = cell.get() {
        return Ok(loaded);
    }
    let loaded = load()?;
    Ok(cell.get_or_init(|| loaded))
}
