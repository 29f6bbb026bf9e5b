//! A Direct3D 12 device: Microsoft's runtime on Windows, and vkd3d elsewhere.
//!
//! Every `unsafe` block in this module is a call on objects of one [`Device`], with descriptions
//! that outlive the call. A run keeps its objects alive until the queue is idle.

mod api;
mod arguments;
mod pipeline;
mod resources;
mod signature;
mod views;

use crate::device::Unsupported;
use anyhow::{Result, ensure};
use api::{CommandList, Library, Zeroed};
use std::ptr::null_mut;
use testcase::{Container, Pipeline};

pub struct Device {
    library: Library,
    raw: api::Device,
    queue: api::Queue,
}

impl Device {
    /// Opens the device of one of wgpu's Direct3D 12 adapters.
    #[cfg(windows)]
    pub fn open(adapter: &wgpu::Adapter) -> Result<Self> {
        use anyhow::Context;
        unsafe {
            let hal = adapter
                .as_hal::<wgpu::hal::api::Dx12>()
                .context("not a Direct3D 12 adapter")?;
            // An interface of the `windows` crate is one pointer.
            Self::open_on(std::mem::transmute_copy(&**hal.raw_adapter()))
        }
    }

    /// Opens vkd3d on one of wgpu's Vulkan adapters.
    #[cfg(not(windows))]
    pub fn open(adapter: &wgpu::Adapter) -> Result<Self> {
        use anyhow::Context;
        unsafe {
            let hal = adapter
                .as_hal::<wgpu::hal::api::Vulkan>()
                .context("not a Vulkan adapter")?;
            let devices = hal
                .shared_instance()
                .raw_instance()
                .enumerate_physical_devices()?;
            let index = devices
                .iter()
                .position(|&device| device == hal.raw_physical_device());
            // vkd3d has no DXGI to choose with. A worker opens its device while nothing else reads
            // the environment.
            std::env::set_var(
                "VKD3D_VULKAN_DEVICE",
                index.context("the adapter is gone")?.to_string(),
            );
            Self::open_on(null_mut())
        }
    }

    unsafe fn open_on(adapter: api::Raw) -> Result<Self> {
        let library = Library::load()?;
        let description = api::QueueDesc {
            list_type: api::DIRECT_LIST,
            ..Zeroed::zeroed()
        };
        unsafe {
            let raw = library.create_device(adapter)?;
            let queue = api::create("make a queue", |id, queue| {
                raw.create_queue(&description, id, queue)
            })?;
            Ok(Self {
                library,
                raw,
                queue,
            })
        }
    }

    /// Whether the device is known to lack a feature named on a test's `REQUIRES:` line.
    pub fn lacks(&self, requirement: &str) -> bool {
        matches!(requirement, "Half" | "Int16") && !self.has_16_bits()
    }

    fn has_16_bits(&self) -> bool {
        const OPTIONS_4: u32 = 23;
        self.ask(OPTIONS_4, [0; 3])
            .is_ok_and(|[_, _, native_16_bit_ops]| native_16_bit_ops != 0)
    }

    fn has_model(&self, model: u32) -> bool {
        const SHADER_MODEL: u32 = 7;
        self.ask(SHADER_MODEL, [model])
            .is_ok_and(|[highest]| highest >= model)
    }

    /// Has the device fill in one of the structures that describe its features.
    fn ask<const FIELDS: usize>(
        &self,
        feature: u32,
        mut fields: [u32; FIELDS],
    ) -> Result<[u32; FIELDS]> {
        let size = size_of_val(&fields) as u32;
        unsafe { self.raw.check_feature(feature, fields.as_mut_ptr(), size) }
            .check("list its features")?;
        Ok(fields)
    }

    /// Why the device is right to refuse `shader`, if it is.
    fn excuse(&self, shader: Container) -> Option<Unsupported> {
        // vkd3d owns up to fewer models than it reads, so its word counts only from the first that
        // it cannot.
        const FIRST_WITH_NEW_HANDLES: u32 = 0x66;
        let model = shader.model().unwrap_or(0);
        if model >= FIRST_WITH_NEW_HANDLES && !self.has_model(model) {
            return Some(Unsupported::new(format!(
                "the device lacks model {}.{}",
                model >> 4,
                model & 0xf
            )));
        }
        (shader.needs_16_bits() && !self.has_16_bits())
            .then(|| Unsupported::new("the device lacks 16-bit types"))
    }

    /// Runs `shaders`, one container a stage, and leaves the results in `pipeline`'s buffers.
    pub fn run(&self, pipeline: &mut Pipeline, shaders: &[&[u8]]) -> Result<()> {
        ensure!(
            pipeline.scenes.is_empty() && pipeline.rays.is_none(),
            Unsupported::new("validated only: on Direct3D 12, the runner traces no rays")
        );
        let shaders: Vec<_> = shaders.iter().map(|shader| Container(shader)).collect();
        let excused = |refusal| {
            shaders
                .iter()
                .find_map(|&shader| self.excuse(shader))
                .map_or(refusal, Into::into)
        };
        let signature = signature::Signature::new(self, pipeline, &shaders).map_err(excused)?;
        let state =
            pipeline::create_state(self, pipeline, &signature, &shaders).map_err(excused)?;

        let allocator: api::Allocator = unsafe {
            api::create("make an allocator", |id, object| {
                self.raw.create_allocator(api::DIRECT_LIST, id, object)
            })
        }?;
        let list: CommandList = unsafe {
            api::create("make a command list", |id, object| {
                self.raw
                    .create_list(0, api::DIRECT_LIST, allocator.raw(), null_mut(), id, object)
            })
        }?;
        let mut resources = resources::Resources::new(self, &list);
        unsafe { list.set_state(state.raw()) };
        let _heaps = arguments::bind(&mut resources, pipeline, &signature)?;
        let [x, y, z] = pipeline.groups;
        let _target_heap = match &pipeline.draw {
            Some(draw) => Some(pipeline::draw(&mut resources, pipeline, draw)?),
            None => {
                unsafe { list.dispatch(x, y, z) };
                None
            }
        };
        resources.record_downloads();
        self.execute(&list)?;
        resources.read_back(pipeline)
    }

    fn execute(&self, list: &CommandList) -> Result<()> {
        unsafe {
            let fence: api::Fence = api::create("make a fence", |id, fence| {
                self.raw.create_fence(0, 0, id, fence)
            })?;
            list.close().check("record the commands")?;
            self.queue.execute(1, &list.raw());
            self.queue.signal(fence.raw(), 1).check("signal a fence")?;
            // With no event the call itself waits, which spares us that vkd3d's events are not
            // those of Windows.
            fence
                .set_event_on_completion(1, null_mut())
                .check("wait for a fence")?;
            self.raw.removal_reason().check("keep its device")
        }
    }
}
