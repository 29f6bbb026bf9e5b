//! Device copies of a test's buffers, counters and textures.

use super::Device;
use super::api::{
    self, CommandList, DxgiFormat, HeapType, Resource, ResourceDesc, ResourceDimension, State,
    Zeroed,
};
use crate::device::Unsupported;
use anyhow::{Context, Result, bail};
use std::collections::HashMap;
use std::ops::Range;
use std::ptr::{null, null_mut};
use testcase::{Buffer, Class, Format, Kind, Pipeline};

/// Views of constant buffers come in multiples of this.
pub const PADDING: usize = 256;

/// Which bytes of a [`Pipeline`] a resource mirrors.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Contents { buffer: usize, element: usize },
    Counter { buffer: usize, element: usize },
}

/// A resource, and the buffers through which its bytes come and go.
struct Mirror {
    resource: Resource,
    state: State,
    upload: Resource,
    download: Resource,
    layout: Layout,
}

/// How a resource lies in those buffers.
struct Layout {
    size: usize,
    /// One for each subresource of a texture, and none for a buffer.
    footprints: Vec<api::Footprint>,
    /// Where each run of the test's bytes goes, in their order.
    rows: Vec<Range<usize>>,
}

/// Makes resources on first use, and records their uploads.
pub struct Resources<'a> {
    pub device: &'a Device,
    pub list: &'a CommandList,
    mirrors: HashMap<Key, Mirror>,
}

impl<'a> Resources<'a> {
    pub fn new(device: &'a Device, list: &'a CommandList) -> Self {
        Self {
            device,
            list,
            mirrors: HashMap::new(),
        }
    }

    pub fn buffer(
        &mut self,
        pipeline: &Pipeline,
        buffer: usize,
        element: usize,
    ) -> Result<Resource> {
        let source = &pipeline.buffers[buffer];
        let bytes = &source.contents[element];
        // A view covers a last element that the test fills only in part.
        let size = bytes
            .len()
            .next_multiple_of(source.element_size())
            .next_multiple_of(PADDING);
        let state = if is_written(pipeline, buffer) {
            State::UNORDERED_ACCESS
        } else {
            State::GENERIC_READ
        };
        self.mirror(
            Key::Contents { buffer, element },
            buffer_description(size),
            state,
            bytes,
        )
    }

    pub fn counter(
        &mut self,
        pipeline: &Pipeline,
        buffer: usize,
        element: usize,
    ) -> Result<Resource> {
        let bytes = pipeline.buffers[buffer].counters[element].to_le_bytes();
        self.mirror(
            Key::Counter { buffer, element },
            buffer_description(PADDING),
            State::UNORDERED_ACCESS,
            &bytes,
        )
    }

    pub fn texture(
        &mut self,
        pipeline: &Pipeline,
        buffer: usize,
        element: usize,
        kind: Kind,
    ) -> Result<Resource> {
        let source = &pipeline.buffers[buffer];
        let state = match &pipeline.draw {
            Some(draw) if draw.target == buffer => State::RENDER_TARGET,
            _ if is_written(pipeline, buffer) => State::UNORDERED_ACCESS,
            _ => State::SHADER_RESOURCE,
        };
        let description = texture_description(source, kind)?;
        self.mirror(
            Key::Contents { buffer, element },
            description,
            state,
            &source.contents[element],
        )
    }

    fn mirror(
        &mut self,
        key: Key,
        description: ResourceDesc,
        state: State,
        bytes: &[u8],
    ) -> Result<Resource> {
        if let Some(mirror) = self.mirrors.get(&key) {
            return Ok(mirror.resource.clone());
        }
        let flags = match state {
            State::RENDER_TARGET => ResourceDesc::ALLOWS_RENDER_TARGET,
            State::UNORDERED_ACCESS => ResourceDesc::ALLOWS_UNORDERED_ACCESS,
            _ => 0,
        };
        let layout = self.layout(&description, bytes.len());
        let staging = buffer_description(layout.size);
        let mirror = Mirror {
            resource: self.create(
                HeapType::DEFAULT,
                &ResourceDesc {
                    flags,
                    ..description
                },
                State::COMMON,
            )?,
            state,
            upload: self.create(HeapType::UPLOAD, &staging, State::GENERIC_READ)?,
            download: self.create(HeapType::READBACK, &staging, State::COPY_DEST)?,
            layout,
        };
        with_mapped(&mirror.upload, mirror.layout.size, |staged| {
            staged.fill(0);
            let mut start = 0;
            for row in &mirror.layout.rows {
                staged[row.clone()].copy_from_slice(&bytes[start..][..row.len()]);
                start += row.len();
            }
        })?;
        self.transition(&mirror.resource, State::COMMON, State::COPY_DEST);
        self.record_copy(&mirror, Direction::Upload);
        self.transition(&mirror.resource, State::COPY_DEST, state);
        let resource = mirror.resource.clone();
        self.mirrors.insert(key, mirror);
        Ok(resource)
    }

    fn create(
        &self,
        heap_type: HeapType,
        description: &ResourceDesc,
        state: State,
    ) -> Result<Resource> {
        let heap = api::HeapProperties {
            heap_type,
            ..Zeroed::zeroed()
        };
        unsafe {
            api::create("make a resource", |id, resource| {
                self.device
                    .raw
                    .create_resource(&heap, 0, description, state, null(), id, resource)
            })
        }
    }

    fn layout(&self, description: &ResourceDesc, length: usize) -> Layout {
        let layers = match description.dimension {
            ResourceDimension::BUFFER => {
                let rows = std::iter::once(0..length).collect();
                return Layout {
                    size: description.width as usize,
                    footprints: Vec::new(),
                    rows,
                };
            }
            ResourceDimension::TEXTURE_3D => 1,
            _ => usize::from(description.depth_or_layers),
        };
        let levels = usize::from(description.levels);
        let count = levels * layers;
        let mut footprints = vec![api::Footprint::zeroed(); count];
        let mut row_sizes = vec![0; count];
        let mut size = 0;
        unsafe {
            self.device.raw.footprints(
                description,
                0,
                count as u32,
                0,
                footprints.as_mut_ptr(),
                null_mut(),
                row_sizes.as_mut_ptr(),
                &mut size,
            );
        }
        // A test keeps the layers of a level together, and Direct3D the levels of a layer.
        let mut rows = Vec::new();
        for level in 0..levels {
            for subresource in (level..count).step_by(levels) {
                let footprint = &footprints[subresource];
                for row in 0..footprint.height * footprint.depth {
                    let start =
                        footprint.offset as usize + row as usize * footprint.row_pitch as usize;
                    rows.push(start..start + row_sizes[subresource] as usize);
                }
            }
        }
        Layout {
            size: size as usize,
            footprints,
            rows,
        }
    }

    fn transition(&self, resource: &Resource, before: State, after: State) {
        const ALL_SUBRESOURCES: u32 = u32::MAX;
        let resource = resource.raw();
        let barrier = api::Transition {
            resource,
            subresource: ALL_SUBRESOURCES,
            before,
            after,
            ..Zeroed::zeroed()
        };
        unsafe { self.list.barriers(1, &barrier) };
    }

    fn record_copy(&self, mirror: &Mirror, direction: Direction) {
        let resource = mirror.resource.raw();
        let size = mirror.layout.size as u64;
        if mirror.layout.footprints.is_empty() {
            match direction {
                Direction::Upload => unsafe {
                    self.list
                        .copy_buffer(resource, 0, mirror.upload.raw(), 0, size)
                },
                Direction::Download => unsafe {
                    self.list
                        .copy_buffer(mirror.download.raw(), 0, resource, 0, size)
                },
            }
        }
        for (subresource, &footprint) in (0..).zip(&mirror.layout.footprints) {
            let texture = api::CopyLocation {
                resource,
                is_in_buffer: 0,
                part: api::CopyPart { subresource },
            };
            let staged = |buffer: &Resource| api::CopyLocation {
                resource: buffer.raw(),
                is_in_buffer: 1,
                part: api::CopyPart { footprint },
            };
            let (to, from) = match direction {
                Direction::Upload => (texture, staged(&mirror.upload)),
                Direction::Download => (staged(&mirror.download), texture),
            };
            unsafe { self.list.copy_texture(&to, 0, 0, 0, &from, null()) };
        }
    }

    pub fn record_downloads(&self) {
        for mirror in self.mirrors.values() {
            self.transition(&mirror.resource, mirror.state, State::COPY_SOURCE);
            self.record_copy(mirror, Direction::Download);
        }
    }

    /// The commands must have run.
    pub fn read_back(&self, pipeline: &mut Pipeline) -> Result<()> {
        for (&key, mirror) in &self.mirrors {
            let bytes = match key {
                Key::Contents { buffer, element } => {
                    &mut pipeline.buffers[buffer].contents[element][..]
                }
                Key::Counter { buffer, element } => {
                    bytemuck::bytes_of_mut(&mut pipeline.buffers[buffer].counters[element])
                }
            };
            with_mapped(&mirror.download, mirror.layout.size, |staged| {
                let mut start = 0;
                for row in &mirror.layout.rows {
                    bytes[start..][..row.len()].copy_from_slice(&staged[row.clone()]);
                    start += row.len();
                }
            })?;
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Direction {
    Upload,
    Download,
}

fn with_mapped(buffer: &Resource, size: usize, access: impl FnOnce(&mut [u8])) -> Result<()> {
    let mut bytes = null_mut();
    unsafe {
        buffer.map(0, null(), &mut bytes).check("map a buffer")?;
        access(std::slice::from_raw_parts_mut(bytes, size));
        buffer.unmap(0, null());
    }
    Ok(())
}

fn is_written(pipeline: &Pipeline, buffer: usize) -> bool {
    pipeline
        .bindings
        .iter()
        .any(|binding| binding.kind.class() == Class::Uav && binding.resource == buffer)
}

fn buffer_description(size: usize) -> ResourceDesc {
    ResourceDesc {
        dimension: ResourceDimension::BUFFER,
        width: size as u64,
        height: 1,
        depth_or_layers: 1,
        levels: 1,
        samples: 1,
        is_row_major: 1,
        ..Zeroed::zeroed()
    }
}

fn texture_description(source: &Buffer, kind: Kind) -> Result<ResourceDesc> {
    let extent = source.extent.context("a texture has no size")?;
    let [width, height, depth] = extent.size;
    Ok(ResourceDesc {
        dimension: match kind {
            Kind::Texture1D | Kind::RWTexture1D => ResourceDimension::TEXTURE_1D,
            Kind::Texture3D | Kind::RWTexture3D => ResourceDimension::TEXTURE_3D,
            _ => ResourceDimension::TEXTURE_2D,
        },
        width: width.into(),
        height,
        depth_or_layers: depth.try_into()?,
        levels: extent.mip_levels.try_into()?,
        format: texel_format(source.format, source.channels)?,
        samples: 1,
        ..Zeroed::zeroed()
    })
}

/// A 64-bit value is a pair of 32-bit channels, and a depth is read as a float.
pub fn texel_format(format: Format, channels: u32) -> Result<DxgiFormat> {
    const NONE: u32 = DxgiFormat::UNKNOWN.0;
    // The numbers of `DXGI_FORMAT`, for one to four channels.
    let by_channels = match format {
        Format::Hex8 => [62, 50, NONE, 30],
        Format::Hex16 | Format::UInt16 => [57, 36, NONE, 12],
        Format::Int16 => [59, 38, NONE, 14],
        Format::Float16 => [54, 34, NONE, 10],
        Format::Hex32 | Format::UInt32 | Format::Bool => [42, 17, 7, 3],
        Format::Int32 => [43, 18, 8, 4],
        Format::Float32 | Format::Depth32 => [41, 16, 6, 2],
        Format::Hex64 | Format::UInt64 | Format::Int64 | Format::Float64 => [17, 3, NONE, NONE],
    };
    match by_channels[channels as usize - 1] {
        NONE => bail!(Unsupported::new(format!(
            "no texel format has {channels} channels of {format:?}"
        ))),
        number => Ok(DxgiFormat(number)),
    }
}
