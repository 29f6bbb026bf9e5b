//! What a worker process knows and holds: its settings, and referees loaded on first use.

use crate::compiler::Compiler;
use crate::dxc::Dxc;
use crate::gpu::Gpu;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::cell::OnceCell;
use std::time::Duration;

/// The choices that hold for a whole run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    /// The compiler under test.
    pub compiler: Compiler,
    /// Flags added to each of its compiles.
    pub flags: Vec<String>,
    /// Part of the name of the adapter to use, or `None` for the best one.
    pub adapter: Option<String>,
    /// Lanes in a wave, or `None` to leave the choice to the device.
    pub wave_size: Option<u32>,
    /// The longest that one task may take.
    pub time_limit: Duration,
}

/// The settings and the referees.
pub struct Tools {
    /// The choices that hold for the whole run.
    pub settings: Settings,
    dxc: OnceCell<Dxc>,
    gpu: OnceCell<Gpu>,
}

impl Tools {
    /// Loads nothing yet.
    pub fn new(settings: Settings) -> Self {
        Self { settings, dxc: OnceCell::new(), gpu: OnceCell::new() }
    }

    /// DXC's library.
    pub fn dxc(&self) -> Result<&Dxc> {
        get_or_load(&self.dxc, Dxc::load)
    }

    /// The chosen adapter, opened.
    pub fn gpu(&self) -> Result<&Gpu> {
        get_or_load(&self.gpu, || Gpu::open(self.settings.adapter.as_deref()))
    }

    /// Whether the device may be lost, so that only a new process can be trusted with the next task.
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
