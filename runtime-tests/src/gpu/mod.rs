//! Runs compiled shaders on an adapter that wgpu finds.
//!
//! Direct3D 12 gets the DXIL as it is; Vulkan gets it through dxil-spirv, and gets SPIR-V as it is.
//! Plain buffers and scenes go through wgpu. The rest (texel buffers, textures, arrays, heaps, more
//! stages, a chosen wave size) go through the API beneath it: ash, or Direct3D 12 itself. With
//! vkd3d, everything goes through Direct3D 12.

#![allow(unsafe_code)]

mod adapter;
mod direct3d;
mod passthrough;
#[cfg_attr(
    windows,
    expect(dead_code, reason = "much of it only Vulkan makes or reads")
)]
mod program;
mod scenes;
#[cfg_attr(windows, path = "vulkan/absent.rs")]
mod vulkan;

pub use adapter::describe;

use crate::device::{Descriptor, Route, Unsupported};
use crate::vkd3d;
use anyhow::{Context, Result, bail};
use std::cell::Cell;
use std::time::Duration;
use testcase::Pipeline;

fn is_module(shader: &[u8]) -> bool {
    shader.starts_with(&rspirv::spirv::MAGIC_NUMBER.to_le_bytes())
}

/// An open device.
pub struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    info: wgpu::AdapterInfo,
    features: wgpu::Features,
    /// Absent on Direct3D 12.
    vulkan: Option<vulkan::Device>,
    /// Present on Direct3D 12, and where vkd3d is chosen.
    direct3d: Option<direct3d::Device>,
    has_failed: Cell<bool>,
}

impl Gpu {
    /// Opens the adapter whose name contains `name`, or the best one.
    pub fn open(name: Option<&str>) -> Result<Self> {
        use wgpu::Features;
        let adapter = adapter::choose(name)?;
        let shader_features = Features::SUBGROUP
            | Features::SHADER_F16
            | Features::SHADER_I16
            | Features::SHADER_F64
            | Features::SHADER_INT64
            | Features::EXPERIMENTAL_RAY_QUERY
            | Features::EXPERIMENTAL_RAY_TRACING_PIPELINES
            | Features::VERTEX_WRITABLE_STORAGE;
        let features = Features::PASSTHROUGH_SHADERS | shader_features & adapter.features();
        let descriptor = wgpu::DeviceDescriptor {
            required_features: features,
            required_limits: adapter.limits(),
            // SAFETY: only ray tracing is asked for, and a fault in it takes down only a worker.
            experimental_features: unsafe { wgpu::ExperimentalFeatures::enabled() },
            ..Default::default()
        };
        let info = adapter.get_info();
        let mut vulkan = None;
        let (device, queue) = if info.backend == wgpu::Backend::Vulkan {
            let (raw, opened) = vulkan::Device::open(&adapter, &descriptor)?;
            vulkan = Some(raw);
            opened
        } else {
            pollster::block_on(adapter.request_device(&descriptor))?
        };
        let mut direct3d = None;
        if vulkan.is_none() || name == Some(vkd3d::ADAPTER) {
            direct3d = Some(direct3d::Device::open(&adapter)?);
        }
        Ok(Self {
            device,
            queue,
            info,
            features,
            vulkan,
            direct3d,
            has_failed: Cell::new(false),
        })
    }

    /// Whether a run ended in an error of the device.
    pub fn has_failed(&self) -> bool {
        self.has_failed.get()
    }

    /// Whether the device is known to lack a feature named on a test's `REQUIRES:` line.
    pub fn lacks(&self, requirement: &str) -> bool {
        if self
            .direct3d
            .as_ref()
            .is_some_and(|device| device.lacks(requirement))
        {
            return true;
        }
        !self.features.contains(match requirement {
            "acceleration-structure" => wgpu::Features::EXPERIMENTAL_RAY_QUERY,
            "raytracing-pipeline" => wgpu::Features::EXPERIMENTAL_RAY_TRACING_PIPELINES,
            "Half" => wgpu::Features::SHADER_F16,
            "Int16" => wgpu::Features::SHADER_I16,
            "Int64" => wgpu::Features::SHADER_INT64,
            "Double" => wgpu::Features::SHADER_F64,
            _ => wgpu::Features::empty(),
        })
    }

    /// Runs `shaders`, one container or module a stage, and leaves the results in `pipeline`'s
    /// buffers.
    pub fn run(
        &self,
        pipeline: &mut Pipeline,
        shaders: &[&[u8]],
        wave_size: Option<u32>,
    ) -> Result<Route> {
        if let Some(program) = self.program(pipeline, shaders)? {
            return self.run_program(pipeline, program, wave_size);
        }
        let device = self
            .direct3d
            .as_ref()
            .expect("Vulkan has a program for everything");
        self.note_failure(device.run(pipeline, shaders).map(|()| Route::Direct3d))
    }

    /// Runs a compute module, or a vertex and a fragment module, as they are.
    pub fn run_spirv(
        &self,
        pipeline: &mut Pipeline,
        modules: Vec<Vec<u32>>,
        descriptors: &[Descriptor],
        wave_size: Option<u32>,
    ) -> Result<Route> {
        anyhow::ensure!(
            self.vulkan.is_some(),
            Unsupported::new("only Vulkan runs SPIR-V")
        );
        self.run_program(
            pipeline,
            program::untranslated(modules, descriptors),
            wave_size,
        )
    }

    fn run_program(
        &self,
        pipeline: &mut Pipeline,
        program: program::Program,
        wave_size: Option<u32>,
    ) -> Result<Route> {
        self.note_failure(self.route_program(pipeline, &program, wave_size))
    }

    fn route_program(
        &self,
        pipeline: &mut Pipeline,
        program: &program::Program,
        wave_size: Option<u32>,
    ) -> Result<Route> {
        let has_several_sizes = self.info.subgroup_min_size != self.info.subgroup_max_size;
        let forced_wave_size = if has_several_sizes { wave_size } else { None };
        if let Some(device) = &self.vulkan
            && (forced_wave_size.is_some() || !passthrough::can_express(pipeline, program))
        {
            let mut scenes = scenes::build_all(self, pipeline)?;
            device.run(pipeline, program, &mut scenes, forced_wave_size)?;
            return Ok(Route::Vulkan);
        }
        let prepared = passthrough::Prepared::new(self, pipeline, program)?;
        prepared.submit()?;
        prepared.read_back(pipeline)?;
        Ok(Route::Wgpu)
    }

    fn note_failure(&self, route: Result<Route>) -> Result<Route> {
        if let Err(error) = &route {
            self.has_failed.set(!error.is::<Unsupported>());
        }
        route
    }

    /// Readies a pipeline of plain buffers. Each call of the result runs it through wgpu and gives
    /// the time.
    pub fn timer(
        &self,
        pipeline: &Pipeline,
        shader: &[u8],
    ) -> Result<impl Fn() -> Result<Duration> + use<'_>> {
        let program = self
            .program(pipeline, &[shader])?
            .filter(|program| passthrough::can_express(pipeline, program))
            .context("only what goes through wgpu is timed")?;
        let prepared = passthrough::Prepared::new(self, pipeline, &program)?;
        Ok(move || prepared.submit())
    }

    /// The shaders as wgpu or ash takes them, or nothing if they must go through the Direct3D 12
    /// API.
    fn program(&self, pipeline: &Pipeline, shaders: &[&[u8]]) -> Result<Option<program::Program>> {
        match (&self.vulkan, &self.direct3d) {
            (Some(device), None) => device.program(pipeline, shaders).map(Some),
            _ if is_module(shaders[0]) => bail!(Unsupported::new("only Vulkan runs SPIR-V")),
            (Some(_), Some(_vkd3d)) => Ok(None),
            (None, _) => Ok(program::for_direct3d(pipeline, shaders)),
        }
    }
}
