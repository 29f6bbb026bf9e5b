//! Fills the descriptor heaps, and gives each parameter of the root signature its argument.

use super::api::{
    self, CommandList, CpuDescriptor, DescriptorHeapType, DescriptorRange, GpuDescriptor, Zeroed,
};
use super::resources::Resources;
use super::signature::{Parameter, Signature, class_of};
use super::{Device, views};
use anyhow::Result;
use testcase::{BindPoint, Binding, Class, Pipeline};

pub struct Heap {
    raw: api::DescriptorHeap,
    step: usize,
}

impl Heap {
    pub fn new(device: &Device, heap_type: DescriptorHeapType, count: usize) -> Result<Self> {
        let description = api::DescriptorHeapDesc {
            heap_type,
            count: count.max(1).try_into()?,
            is_shader_visible: (heap_type != DescriptorHeapType::TARGETS).into(),
            nodes: 0,
        };
        unsafe {
            let raw = api::create("make a descriptor heap", |id, heap| {
                device.raw.create_descriptor_heap(&description, id, heap)
            })?;
            Ok(Self {
                raw,
                step: device.raw.descriptor_size(heap_type) as usize,
            })
        }
    }

    pub fn for_writing(&self, index: usize) -> CpuDescriptor {
        let mut start = CpuDescriptor::zeroed();
        unsafe { self.raw.cpu_start(&mut start) };
        CpuDescriptor {
            address: start.address + index * self.step,
        }
    }

    fn for_shaders(&self, index: usize) -> GpuDescriptor {
        let mut start = GpuDescriptor::zeroed();
        unsafe { self.raw.gpu_start(&mut start) };
        GpuDescriptor {
            address: start.address + (index * self.step) as u64,
        }
    }
}

/// What one descriptor is to hold.
struct Entry {
    index: usize,
    class: Class,
    /// A binding and a position in its array, unless the test binds nothing there.
    element: Option<(Binding, usize)>,
}

/// The contents of one heap: first what shaders index directly, then the tables.
#[derive(Default)]
struct Plan {
    entries: Vec<Entry>,
}

impl Plan {
    fn end(&self) -> usize {
        self.entries
            .iter()
            .map(|entry| entry.index + 1)
            .max()
            .unwrap_or(0)
    }

    /// Gives the index at which the table starts.
    fn add_table(&mut self, ranges: &[DescriptorRange], pipeline: &Pipeline) -> usize {
        let start = self.end();
        let mut index = start;
        for range in ranges {
            if range.offset != DescriptorRange::APPEND {
                index = start + range.offset as usize;
            }
            let class = class_of(range);
            for position in 0..length(range, pipeline) {
                let point = BindPoint::Register {
                    space: range.space,
                    register: range.register + position,
                };
                self.entries.push(Entry {
                    index,
                    class,
                    element: pipeline.find(class, point),
                });
                index += 1;
            }
        }
        start
    }

    fn fill(
        &self,
        heap_type: DescriptorHeapType,
        resources: &mut Resources,
        pipeline: &Pipeline,
    ) -> Result<Heap> {
        let heap = Heap::new(resources.device, heap_type, self.end())?;
        // Ranges may overlap, and then a resource must win over a gap.
        for entry in self.entries.iter().filter(|entry| entry.element.is_none()) {
            views::write_null(resources.device, entry.class, heap.for_writing(entry.index));
        }
        for entry in &self.entries {
            if let Some((binding, element)) = entry.element {
                views::write(
                    resources,
                    pipeline,
                    binding,
                    element,
                    heap.for_writing(entry.index),
                )?;
            }
        }
        Ok(heap)
    }
}

/// An unbounded range reaches as far as the test binds anything.
fn length(range: &DescriptorRange, pipeline: &Pipeline) -> u32 {
    if range.count != DescriptorRange::UNBOUNDED {
        return range.count;
    }
    let reach = |binding: &Binding| match binding.point {
        BindPoint::Register { space, register }
            if space == range.space && binding.kind.class() == class_of(range) =>
        {
            (register + pipeline.array_size(*binding) as u32).saturating_sub(range.register)
        }
        _ => 0,
    };
    pipeline.bindings.iter().map(reach).fold(1, u32::max)
}

/// The heaps of views and of samplers, or something that each of them has.
#[derive(Default)]
pub struct PerHeap<T> {
    views: T,
    samplers: T,
}

impl<T> PerHeap<T> {
    fn of(&mut self, class: Class) -> &mut T {
        if class == Class::Sampler {
            &mut self.samplers
        } else {
            &mut self.views
        }
    }
}

enum Argument {
    Table { class: Class, start: usize },
    Constants(Vec<u32>),
    Descriptor { class: Class, address: u64 },
}

/// The heaps must live until the commands have run.
pub fn bind(
    resources: &mut Resources,
    pipeline: &Pipeline,
    signature: &Signature,
) -> Result<PerHeap<Heap>> {
    let mut plans = PerHeap::<Plan>::default();
    for &binding in &pipeline.bindings {
        let BindPoint::Heap(first) = binding.point else {
            continue;
        };
        let class = binding.kind.class();
        for element in 0..pipeline.array_size(binding) {
            let index = first as usize + element;
            plans.of(class).entries.push(Entry {
                index,
                class,
                element: Some((binding, element)),
            });
        }
    }
    let mut arguments = Vec::new();
    for parameter in &signature.parameters {
        arguments.push(argument_for(parameter, &mut plans, resources, pipeline)?);
    }
    let mut heaps = PerHeap {
        views: plans
            .views
            .fill(DescriptorHeapType::VIEWS, resources, pipeline)?,
        samplers: plans
            .samplers
            .fill(DescriptorHeapType::SAMPLERS, resources, pipeline)?,
    };

    let list = resources.list;
    let setters = if pipeline.draw.is_some() {
        &GRAPHICS
    } else {
        &COMPUTE
    };
    unsafe {
        // A signature that indexes the heaps must be set after them.
        list.set_descriptor_heaps(
            2,
            [heaps.views.raw.raw(), heaps.samplers.raw.raw()].as_ptr(),
        );
        (setters.signature)(list, signature.raw.raw());
        for (parameter, argument) in (0..).zip(arguments) {
            match argument {
                Argument::Table { class, start } => {
                    (setters.table)(list, parameter, heaps.of(class).for_shaders(start))
                }
                Argument::Constants(values) => {
                    (setters.constants)(list, parameter, values.len() as u32, values.as_ptr(), 0)
                }
                Argument::Descriptor {
                    class: Class::Cbv,
                    address,
                } => (setters.constant_view)(list, parameter, address),
                Argument::Descriptor {
                    class: Class::Srv,
                    address,
                } => (setters.read_view)(list, parameter, address),
                Argument::Descriptor { address, .. } => {
                    (setters.write_view)(list, parameter, address)
                }
            }
        }
    }
    Ok(heaps)
}

/// What the test does not bind is zero.
fn argument_for(
    parameter: &Parameter,
    plans: &mut PerHeap<Plan>,
    resources: &mut Resources,
    pipeline: &Pipeline,
) -> Result<Argument> {
    Ok(match *parameter {
        Parameter::Table(ref ranges) => {
            let class = ranges.first().map_or(Class::Srv, class_of);
            Argument::Table {
                class,
                start: plans.of(class).add_table(ranges, pipeline),
            }
        }
        Parameter::Constants { point, count } => {
            let mut bytes = match pipeline.find(Class::Cbv, point) {
                Some((binding, element)) => {
                    pipeline.buffers[binding.resource].contents[element].clone()
                }
                None => Vec::new(),
            };
            bytes.resize(4 * count as usize, 0);
            Argument::Constants(bytes.chunks(4).map(bytemuck::pod_read_unaligned).collect())
        }
        Parameter::Descriptor { point, class } => {
            let address = match pipeline.find(class, point) {
                Some((binding, element)) => unsafe {
                    resources
                        .buffer(pipeline, binding.resource, element)?
                        .address()
                },
                None => 0,
            };
            Argument::Descriptor { class, address }
        }
    })
}

/// A command list keeps one set of root arguments for dispatches and another for draws.
struct Setters {
    signature: unsafe fn(&CommandList, api::Raw),
    table: unsafe fn(&CommandList, u32, GpuDescriptor),
    constants: unsafe fn(&CommandList, u32, u32, *const u32, u32),
    constant_view: unsafe fn(&CommandList, u32, u64),
    read_view: unsafe fn(&CommandList, u32, u64),
    write_view: unsafe fn(&CommandList, u32, u64),
}

const COMPUTE: Setters = Setters {
    signature: CommandList::set_compute_signature,
    table: CommandList::set_compute_table,
    constants: CommandList::set_compute_constants,
    constant_view: CommandList::set_compute_constant_view,
    read_view: CommandList::set_compute_read_view,
    write_view: CommandList::set_compute_write_view,
};

const GRAPHICS: Setters = Setters {
    signature: CommandList::set_graphics_signature,
    table: CommandList::set_graphics_table,
    constants: CommandList::set_graphics_constants,
    constant_view: CommandList::set_graphics_constant_view,
    read_view: CommandList::set_graphics_read_view,
    write_view: CommandList::set_graphics_write_view,
};
