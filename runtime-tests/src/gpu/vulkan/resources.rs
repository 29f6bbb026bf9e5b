//! Device copies of a test's buffers, textures and samplers.

use super::Session;
use crate::device::Unsupported;
use crate::gpu::program::{Code, Program};
use anyhow::{Context, Result, bail};
use ash::{Device, vk};
use std::collections::HashMap;
use testcase::{Address, Buffer, Comparison, Filter, Format, Kind, Pipeline, Sampler};

/// A buffer that the host can read for as long as its session lasts.
#[derive(Clone, Copy)]
pub struct Mapped {
    pub buffer: vk::Buffer,
    bytes: *const u8,
}

/// A buffer of the pipeline, and a position in its array.
pub type Key = (usize, usize);

#[derive(Default)]
pub struct Resources {
    /// Atomics on 64-bit texels need a format of one wide channel, and loads one of two narrow
    /// ones.
    has_wide_atomics: bool,
    /// Textures pass through these on their way in and out.
    contents: HashMap<Key, Mapped>,
    counters: HashMap<Key, Mapped>,
    images: HashMap<Key, (vk::Image, Vec<vk::BufferImageCopy>)>,
    /// By scene and element. wgpu owns them.
    scenes: Vec<Vec<vk::AccelerationStructureKHR>>,
}

impl Resources {
    pub fn new(program: &Program, scenes: &mut [Vec<wgpu::Tlas>]) -> Self {
        const INT64_IMAGE_CAPABILITY: [u32; 2] = [2 << 16 | 17, 5016];
        let declares = |code: &Code| {
            let Code::Spirv { words, .. } = code else {
                return false;
            };
            words
                .array_windows()
                .any(|pair| *pair == INT64_IMAGE_CAPABILITY)
        };
        let handle = |scene: &mut wgpu::Tlas| unsafe {
            scene
                .as_hal::<wgpu::hal::api::Vulkan>()
                .expect("the device is Vulkan's")
                .raw_handle()
        };
        Self {
            has_wide_atomics: program.stages.iter().any(|(_, code)| declares(code)),
            scenes: scenes
                .iter_mut()
                .map(|elements| elements.iter_mut().map(handle).collect())
                .collect(),
            ..Self::default()
        }
    }

    pub fn scene(&self, (scene, element): Key) -> vk::AccelerationStructureKHR {
        self.scenes[scene][element]
    }

    pub fn format(&self, buffer: &Buffer) -> Result<vk::Format> {
        if self.has_wide_atomics && (buffer.format.size(), buffer.channels) == (8, 1) {
            return Ok(vk::Format::R64_UINT);
        }
        texel_format(buffer.format, buffer.channels)
    }

    pub fn buffer(
        &mut self,
        session: &mut Session,
        pipeline: &Pipeline,
        key: Key,
    ) -> Result<vk::Buffer> {
        mirror(
            session,
            &mut self.contents,
            key,
            &pipeline.buffers[key.0].contents[key.1],
        )
    }

    pub fn counter(
        &mut self,
        session: &mut Session,
        pipeline: &Pipeline,
        key: Key,
    ) -> Result<vk::Buffer> {
        mirror(
            session,
            &mut self.counters,
            key,
            bytemuck::bytes_of(&pipeline.buffers[key.0].counters[key.1]),
        )
    }

    /// A view of a texture, in the general layout, with its contents uploaded.
    pub fn image(
        &mut self,
        session: &mut Session,
        pipeline: &Pipeline,
        key: Key,
        kind: Kind,
        usage: vk::ImageUsageFlags,
    ) -> Result<vk::ImageView> {
        use vk::{ImageType as Type, ImageViewType as View};
        let source = &pipeline.buffers[key.0];
        let extent = source.extent.context("a texture has no size")?;
        let (image_type, view_type) = match kind {
            Kind::Texture1D | Kind::RWTexture1D => (Type::TYPE_1D, View::TYPE_1D),
            Kind::Texture3D | Kind::RWTexture3D => (Type::TYPE_3D, View::TYPE_3D),
            Kind::Texture2DArray | Kind::RWTexture2DArray => (Type::TYPE_2D, View::TYPE_2D_ARRAY),
            Kind::TextureCube => (Type::TYPE_2D, View::CUBE),
            Kind::TextureCubeArray => (Type::TYPE_2D, View::CUBE_ARRAY),
            _ => (Type::TYPE_2D, View::TYPE_2D),
        };
        let layers = if image_type == Type::TYPE_3D {
            1
        } else {
            extent.size[2]
        };
        let level_extent = |level| {
            let [width, height, depth] = kind.level_size(extent.size, level);
            vk::Extent3D {
                width,
                height,
                depth: depth / layers,
            }
        };
        let aspect = if source.format == Format::Depth32 {
            vk::ImageAspectFlags::DEPTH
        } else {
            vk::ImageAspectFlags::COLOR
        };
        let whole = vk::ImageSubresourceRange::default()
            .aspect_mask(aspect)
            .level_count(extent.mip_levels)
            .layer_count(layers);
        let format = self.format(source)?;
        if !self.images.contains_key(&key) {
            let is_cube = matches!(view_type, View::CUBE | View::CUBE_ARRAY);
            let info = vk::ImageCreateInfo::default()
                .flags(if is_cube {
                    vk::ImageCreateFlags::CUBE_COMPATIBLE
                } else {
                    Default::default()
                })
                .image_type(image_type)
                .format(format)
                .extent(level_extent(0))
                .mip_levels(extent.mip_levels)
                .array_layers(layers)
                .samples(vk::SampleCountFlags::TYPE_1)
                .usage(
                    usage | vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST,
                );
            let mut offset = 0;
            let levels = (0..extent.mip_levels).map(|level| {
                let part = vk::ImageSubresourceLayers::default()
                    .aspect_mask(aspect)
                    .mip_level(level)
                    .layer_count(layers);
                let copy = vk::BufferImageCopy::default()
                    .buffer_offset(offset)
                    .image_subresource(part);
                offset += u64::from(kind.level_size(extent.size, level).iter().product::<u32>())
                    * source.texel_size() as u64;
                copy.image_extent(level_extent(level))
            });
            let levels: Vec<_> = levels.collect();
            let staging = self.buffer(session, pipeline, key)?;
            self.images.insert(
                key,
                (
                    upload_image(session, &info, whole, staging, &levels)?,
                    levels,
                ),
            );
        }
        let info = vk::ImageViewCreateInfo::default()
            .image(self.images[&key].0)
            .view_type(view_type)
            .format(format);
        session.create(
            &info.subresource_range(whole),
            Device::create_image_view,
            Device::destroy_image_view,
        )
    }

    pub fn record_downloads(&self, session: &Session) {
        session.barrier(&[]);
        for (key, (image, levels)) in &self.images {
            let layout = vk::ImageLayout::GENERAL;
            let staging = self.contents[key].buffer;
            unsafe {
                session.device.raw.cmd_copy_image_to_buffer(
                    session.commands,
                    *image,
                    layout,
                    staging,
                    levels,
                )
            };
        }
    }

    /// The session must have been submitted and must still be alive.
    pub fn read_back(&self, pipeline: &mut Pipeline) {
        let copy =
            |from: &Mapped, to: &mut [u8]| unsafe { from.bytes.copy_to(to.as_mut_ptr(), to.len()) };
        for (&(buffer, element), mapped) in &self.contents {
            copy(mapped, &mut pipeline.buffers[buffer].contents[element]);
        }
        for (&(buffer, element), mapped) in &self.counters {
            copy(
                mapped,
                bytemuck::bytes_of_mut(&mut pipeline.buffers[buffer].counters[element]),
            );
        }
    }
}

/// Constant buffers are read in rows, past the end of what a test gives.
pub const PADDING: usize = 256;

fn mirror(
    session: &mut Session,
    known: &mut HashMap<Key, Mapped>,
    key: Key,
    bytes: &[u8],
) -> Result<vk::Buffer> {
    use vk::BufferUsageFlags as Usage;
    if let Some(mapped) = known.get(&key) {
        return Ok(mapped.buffer);
    }
    let views = Usage::UNIFORM_BUFFER
        | Usage::STORAGE_BUFFER
        | Usage::UNIFORM_TEXEL_BUFFER
        | Usage::STORAGE_TEXEL_BUFFER;
    let usage = views | Usage::VERTEX_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
    let mapped = upload(session, bytes, usage)?;
    known.insert(key, mapped);
    Ok(mapped.buffer)
}

pub fn upload(session: &mut Session, bytes: &[u8], usage: vk::BufferUsageFlags) -> Result<Mapped> {
    let size = bytes.len().next_multiple_of(PADDING);
    let info = vk::BufferCreateInfo::default()
        .size(size as u64)
        .usage(usage | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS);
    let buffer = session.create(&info, Device::create_buffer, Device::destroy_buffer)?;
    let device = &session.device.raw;
    let coherent = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
    unsafe {
        let memory = allocate(
            session,
            device.get_buffer_memory_requirements(buffer),
            coherent,
            vk::MemoryAllocateFlags::DEVICE_ADDRESS,
        )?;
        device.bind_buffer_memory(buffer, memory, 0)?;
        let mapped = device
            .map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?
            .cast::<u8>();
        mapped.write_bytes(0, size);
        mapped.copy_from(bytes.as_ptr(), bytes.len());
        Ok(Mapped {
            buffer,
            bytes: mapped,
        })
    }
}

pub fn address(session: &Session, buffer: vk::Buffer) -> vk::DeviceAddress {
    let info = vk::BufferDeviceAddressInfo::default().buffer(buffer);
    unsafe { session.device.raw.get_buffer_device_address(&info) }
}

fn upload_image(
    session: &mut Session,
    info: &vk::ImageCreateInfo,
    whole: vk::ImageSubresourceRange,
    staging: vk::Buffer,
    levels: &[vk::BufferImageCopy],
) -> Result<vk::Image> {
    let device = &session.device.raw;
    let layout = vk::ImageLayout::GENERAL;
    let image = session.create(info, Device::create_image, Device::destroy_image)?;
    unsafe {
        let needs = device.get_image_memory_requirements(image);
        let memory = allocate(
            session,
            needs,
            vk::MemoryPropertyFlags::empty(),
            vk::MemoryAllocateFlags::empty(),
        )?;
        device.bind_image_memory(image, memory, 0)?;
        session.barrier(&[vk::ImageMemoryBarrier::default()
            .image(image)
            .subresource_range(whole)
            .new_layout(layout)]);
        device.cmd_copy_buffer_to_image(session.commands, staging, image, layout, levels);
    }
    session.barrier(&[]);
    Ok(image)
}

fn allocate(
    session: &mut Session,
    needs: vk::MemoryRequirements,
    flags: vk::MemoryPropertyFlags,
    uses: vk::MemoryAllocateFlags,
) -> Result<vk::DeviceMemory> {
    let (index, _) = (0..)
        .zip(session.device.memory.memory_types_as_slice())
        .find(|(index, kind)| {
            needs.memory_type_bits >> index & 1 != 0 && kind.property_flags.contains(flags)
        })
        .context("the device has no suitable memory")?;
    let info = vk::MemoryAllocateInfo::default()
        .allocation_size(needs.size)
        .memory_type_index(index);
    let mut uses = vk::MemoryAllocateFlagsInfo::default().flags(uses);
    session.create(
        &info.push_next(&mut uses),
        Device::allocate_memory,
        Device::free_memory,
    )
}

pub fn sampler(session: &mut Session, sampler: &Sampler) -> Result<vk::Sampler> {
    let filter = |filter| {
        if filter == Filter::Linear {
            vk::Filter::LINEAR
        } else {
            vk::Filter::NEAREST
        }
    };
    let [u, v, w] = sampler.address.map(|address| match address {
        Address::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
        Address::Repeat => vk::SamplerAddressMode::REPEAT,
        Address::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
        Address::Border => vk::SamplerAddressMode::CLAMP_TO_BORDER,
        Address::MirrorOnce => vk::SamplerAddressMode::MIRROR_CLAMP_TO_EDGE,
    });
    let info = vk::SamplerCreateInfo::default()
        .min_filter(filter(sampler.min_filter))
        .mag_filter(filter(sampler.mag_filter))
        .address_mode_u(u)
        .address_mode_v(v)
        .address_mode_w(w)
        .compare_enable(sampler.comparison.is_some())
        .compare_op(compare_op(sampler.comparison.unwrap_or(Comparison::Never)))
        .mip_lod_bias(sampler.lod_bias)
        .min_lod(sampler.lod_range[0])
        .max_lod(sampler.lod_range[1]);
    session.create(&info, Device::create_sampler, Device::destroy_sampler)
}

/// As in Direct3D, a 64-bit value is a pair of 32-bit channels.
pub fn texel_format(format: Format, channels: u32) -> Result<vk::Format> {
    use vk::Format as F;
    let by_channels: &[F] = match format {
        Format::Hex8 => &[F::R8_UINT, F::R8G8_UINT, F::R8G8B8_UINT, F::R8G8B8A8_UINT],
        Format::Hex16 | Format::UInt16 => &[
            F::R16_UINT,
            F::R16G16_UINT,
            F::R16G16B16_UINT,
            F::R16G16B16A16_UINT,
        ],
        Format::Int16 => &[
            F::R16_SINT,
            F::R16G16_SINT,
            F::R16G16B16_SINT,
            F::R16G16B16A16_SINT,
        ],
        Format::Float16 => &[
            F::R16_SFLOAT,
            F::R16G16_SFLOAT,
            F::R16G16B16_SFLOAT,
            F::R16G16B16A16_SFLOAT,
        ],
        Format::Hex32 | Format::UInt32 | Format::Bool => &[
            F::R32_UINT,
            F::R32G32_UINT,
            F::R32G32B32_UINT,
            F::R32G32B32A32_UINT,
        ],
        Format::Int32 => &[
            F::R32_SINT,
            F::R32G32_SINT,
            F::R32G32B32_SINT,
            F::R32G32B32A32_SINT,
        ],
        Format::Float32 => &[
            F::R32_SFLOAT,
            F::R32G32_SFLOAT,
            F::R32G32B32_SFLOAT,
            F::R32G32B32A32_SFLOAT,
        ],
        Format::Hex64 | Format::UInt64 | Format::Int64 | Format::Float64 => {
            &[F::R32G32_UINT, F::R32G32B32A32_UINT]
        }
        Format::Depth32 => &[F::D32_SFLOAT],
    };
    match by_channels.get(channels as usize - 1) {
        Some(&format) => Ok(format),
        None => bail!(Unsupported::new(format!(
            "no texel format has {channels} channels of {format:?}"
        ))),
    }
}

fn compare_op(comparison: Comparison) -> vk::CompareOp {
    match comparison {
        Comparison::Never => vk::CompareOp::NEVER,
        Comparison::Less => vk::CompareOp::LESS,
        Comparison::Equal => vk::CompareOp::EQUAL,
        Comparison::LessEqual => vk::CompareOp::LESS_OR_EQUAL,
        Comparison::Greater => vk::CompareOp::GREATER,
        Comparison::NotEqual => vk::CompareOp::NOT_EQUAL,
        Comparison::GreaterEqual => vk::CompareOp::GREATER_OR_EQUAL,
        Comparison::Always => vk::CompareOp::ALWAYS,
    }
}
