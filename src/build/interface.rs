//! What the permutations of a shader bind on each target, as the generated module lists it.

use std::fmt::{self, Write};

use super::agreement::{self, Buffer};
use super::entry::Entries;
use super::layouts::{Layouts, ROW, constants_of};
use crate::failure::{Result, error};
use crate::reflection::{Binding, Block, Class, Heap, HeapKind, Reflection, Type};

/// The outside of some permutations.
pub struct Interface {
    pub threads: Option<[u32; 3]>,
    pub entries: Entries,
    bindings: Vec<Typed<Binding>>,
    descriptors: Vec<Typed<Binding>>,
    push_constants: Vec<Typed<Block>>,
    heaps: Vec<Heap>,
}

/// Something that is bound, with the number of the struct for its contents.
struct Typed<T> {
    item: T,
    layout: Option<usize>,
}

impl Interface {
    /// Adds the structs that it needs to `layouts`. A buffer that both targets have gets only one.
    ///
    /// The reflection for a target that is not built is empty.
    pub fn new(dxil: Reflection, spirv: Reflection, layouts: &mut Layouts) -> Result<Self> {
        let threads = match (threads(&dxil), threads(&spirv)) {
            (Some(first), Some(second)) if first != second => {
                return Err(error(format!(
                    "its thread groups are {first:?} in DXIL and {second:?} in SPIR-V"
                )));
            }
            (first, second) => first.or(second),
        };
        let entries = Entries::new(&dxil, &spirv);
        let mut bindings = Vec::new();
        for item in dxil.bindings {
            let layout = layouts.add(&item)?;
            bindings.push(Typed { item, layout });
        }

        let twins = Twins::among(&bindings);
        let mut descriptors = Vec::new();
        for item in spirv.bindings {
            let mut layout = buffer(&item).map_or(Ok(None), |buffer| twins.layout_for(buffer))?;
            if layout.is_none() {
                layout = layouts.add(&item)?;
            }
            descriptors.push(Typed { item, layout });
        }
        let mut layout_of_block = |block: &Block| {
            let buffer = Buffer {
                name: &block.name,
                contents: &block.contents,
                stride: None,
            };
            match twins.layout_for(buffer)? {
                None => layouts.add_constants(&block.contents, block.contents.size()),
                shared => Ok(shared),
            }
        };
        let mut push_constants = Vec::new();
        for item in spirv.push_constants {
            let layout = layout_of_block(&item)?;
            push_constants.push(Typed { item, layout });
        }
        for record in &spirv.shader_records {
            layout_of_block(record)?;
        }
        Ok(Self {
            threads,
            entries,
            bindings,
            descriptors,
            push_constants,
            heaps: spirv.heaps,
        })
    }

    /// Writes the constant `BINDINGS_{index}`. `names` are those of the structs.
    pub fn write_dxil(&self, index: usize, names: &[String], out: &mut String) -> fmt::Result {
        writeln!(out, "\n    const BINDINGS_{index}: &[super::Binding] = &[")?;
        for Typed { item, layout } in &self.bindings {
            writeln!(
                out,
                "        super::Binding {{ name: {:?}, class: {:?}, kind: {:?}, space: {:?}, \
                 register: {:?}, count: {:?}, layout: {:?} }},",
                item.name,
                letter(item.class),
                item.kind,
                item.space,
                item.register,
                item.count,
                layout.map(|number| &names[number]),
            )?;
        }
        writeln!(out, "    ];")
    }

    /// Likewise `DESCRIPTORS_{index}` and `PUSH_CONSTANTS_{index}`.
    pub fn write_spirv(&self, index: usize, names: &[String], out: &mut String) -> fmt::Result {
        writeln!(
            out,
            "\n    const DESCRIPTORS_{index}: &[super::Descriptor] = &["
        )?;
        for Typed { item, layout } in &self.descriptors {
            let at = item.descriptor.expect("a binding of SPIR-V has one");
            let row = DescriptorRow {
                name: &item.name,
                class: item.class,
                kind: &item.kind,
                ty: &format!("{:?}", at.ty),
                set: at.set,
                binding: at.binding,
                count: item.count,
                counter_binding: at.counter_binding,
                layout: layout.map(|number| &*names[number]),
            };
            row.write(out)?;
        }
        for heap in &self.heaps {
            DescriptorRow::of_heap(heap).write(out)?;
        }
        writeln!(out, "    ];")?;

        writeln!(
            out,
            "    const PUSH_CONSTANTS_{index}: &[super::PushConstants] = &["
        )?;
        for Typed { item, layout } in &self.push_constants {
            writeln!(
                out,
                "        super::PushConstants {{ name: {:?}, size: {}, layout: {:?} }},",
                item.name,
                item.contents.size().next_multiple_of(ROW),
                layout.map(|number| &names[number]),
            )?;
        }
        writeln!(out, "    ];")
    }
}

/// The buffers of DXIL, among which one of SPIR-V may have its twin.
struct Twins<'a>(Vec<Typed<Buffer<'a>>>);

impl<'a> Twins<'a> {
    fn among(bindings: &'a [Typed<Binding>]) -> Self {
        let mut buffers = Vec::new();
        for &Typed { ref item, layout } in bindings {
            let Some(item) = buffer(item) else { continue };
            buffers.push(Typed { item, layout });
            // A plain struct of push constants is one of these variables.
            if let ("$Globals", Type::Struct { fields, .. }) = (item.name, item.contents) {
                buffers.extend(fields.iter().map(|field| Typed {
                    item: Buffer {
                        name: &field.name,
                        contents: &field.ty,
                        stride: None,
                    },
                    layout: None,
                }));
            }
        }
        Self(buffers)
    }

    /// The struct of the twin of `spirv`, if there are both. A twin that differs is an error.
    fn layout_for(&self, spirv: Buffer) -> Result<Option<usize>> {
        let mut outcome = Ok(None);
        // Buffers in different namespaces may have one name.
        for twin in self.0.iter().filter(|twin| spirv.stands_for(twin.item)) {
            outcome = agreement::check(twin.item, spirv).map(|()| twin.layout);
            if outcome.is_ok() {
                break;
            }
        }
        outcome
    }
}

/// A `Descriptor` of the generated module.
struct DescriptorRow<'a> {
    name: &'a str,
    class: Class,
    kind: &'a str,
    ty: &'a str,
    set: u32,
    binding: u32,
    count: Option<u32>,
    counter_binding: Option<u32>,
    layout: Option<&'a str>,
}

impl DescriptorRow<'_> {
    fn of_heap(heap: &Heap) -> Self {
        let (name, class, ty) = match heap.kind {
            HeapKind::Resources => ("ResourceDescriptorHeap", Class::Uav, "Mutable"),
            HeapKind::Samplers => ("SamplerDescriptorHeap", Class::Sampler, "Sampler"),
            HeapKind::Counters => ("CounterHeap", Class::Uav, "StorageBuffer"),
        };
        Self {
            name,
            class,
            kind: name,
            ty,
            set: heap.set,
            binding: heap.binding,
            count: None,
            counter_binding: None,
            layout: None,
        }
    }

    fn write(&self, out: &mut String) -> fmt::Result {
        let Self {
            name,
            class,
            kind,
            ty,
            set,
            binding,
            count,
            counter_binding,
            layout,
        } = *self;
        let class = letter(class);
        writeln!(
            out,
            "        super::Descriptor {{ name: {name:?}, class: {class:?}, kind: {kind:?}, \
             ty: super::DescriptorType::{ty}, set: {set}, binding: {binding}, count: {count:?}, \
             counter_binding: {counter_binding:?}, layout: {layout:?} }},"
        )
    }
}

fn threads(reflection: &Reflection) -> Option<[u32; 3]> {
    match &reflection.entry_points[..] {
        [entry] => entry.threads,
        _ => None,
    }
}

/// `None` for what has no layout, such as a texture.
fn buffer(binding: &Binding) -> Option<Buffer<'_>> {
    let size = binding.size?;
    let constants = constants_of(binding);
    Some(Buffer {
        name: &binding.name,
        contents: constants.or(binding.contents.as_ref())?,
        stride: constants.is_none().then_some(size),
    })
}

fn letter(class: Class) -> char {
    match class {
        Class::Cbv => 'b',
        Class::Sampler => 's',
        Class::Srv => 't',
        Class::Uav => 'u',
    }
}
