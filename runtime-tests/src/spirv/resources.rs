//! Makes up a resource for every variable of a module, from what the module itself declares.

use super::{binding, decoration, is_used, number, variables};
use crate::device::{Descriptor, Unsupported};
use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Decoration, Dim, ImageFormat, Op, StorageClass, Word};
use testcase::{
    Address, BindPoint, Binding, Buffer, Class, Comparison, Extent, Filter, Format, Kind, Pipeline,
    Sampler,
};

/// The length of a runtime array, in a buffer and of resources.
const ELEMENTS: u32 = 256;
const RESOURCES: u32 = 32;
const TEXTURE_SIDE: u32 = 16;
/// Where shaderc-rs looks for push constants, and after them for the workgroup count and the draw's
/// parameters.
const CONSTANTS_SPACE: u32 = 1000;
/// Where it moves a sampler that is also used to compare.
const MOVED_SPACE: u32 = 10_000;

pub struct Bound {
    /// Binds everything at the registers that the DXIL is expected to use.
    pub pipeline: Pipeline,
    /// The same resources, in the order of the module's new bindings.
    pub descriptors: Vec<Descriptor>,
    /// Gives each array a register space of its own.
    pub flags: Vec<String>,
}

/// Also renumbers the module's bindings into set 0, and makes its push constants a uniform buffer
/// there.
pub fn bind(module: &mut Module, random: &mut Rng) -> Result<Bound> {
    let pipeline = Pipeline {
        groups: [1; 3],
        ..Pipeline::default()
    };
    let mut maker = Maker {
        module,
        random,
        bound: Bound {
            pipeline,
            descriptors: Vec::new(),
            flags: Vec::new(),
        },
    };
    let code = || {
        module
            .functions
            .iter()
            .flat_map(|function| function.all_inst_iter())
    };
    let mut places = Vec::new();
    let mut numbers = Vec::new();
    for (id, variable) in variables(module).filter(|&(id, _)| is_used(module, id)) {
        let storage = variable.operands[0].unwrap_storage_class();
        let pushed = (storage == StorageClass::PushConstant).then_some((CONSTANTS_SPACE, 0));
        let Some(point) = pushed.or(binding(module, id)) else {
            continue;
        };
        let ty = maker
            .declaration(variable.result_type.unwrap_or(0))?
            .operands[1]
            .unwrap_id_ref();
        let is_storage_buffer =
            storage == StorageClass::StorageBuffer || maker.is_buffer_block(ty)?;
        match places.iter().position(|&(other, _)| other == point) {
            Some(alias) => {
                ensure!(
                    is_storage_buffer && places[alias].1,
                    Unsupported::new("unlike resources share a binding")
                );
                numbers.push((id, alias));
            }
            None => {
                maker.add(
                    ty,
                    is_storage_buffer,
                    point,
                    code().any(|inst| inst.class.opname.contains("Dref")),
                )?;
                numbers.push((id, places.len()));
                places.push((point, is_storage_buffer));
            }
        }
    }
    for (register, words) in [(1, [1u32; 3]), (2, [0; 3])] {
        let resource = maker.add_buffer(
            "Constants",
            Format::UInt32,
            1,
            vec![bytemuck::cast_slice(&words).to_vec()],
            None,
        );
        let point = BindPoint::Register {
            space: CONSTANTS_SPACE,
            register,
        };
        maker.bound.pipeline.bindings.push(Binding {
            kind: Kind::ConstantBuffer,
            resource,
            point,
        });
    }
    let bound = maker.bound;
    rebind(module, &numbers);
    Ok(bound)
}

fn rebind(module: &mut Module, numbers: &[(Word, usize)]) {
    let is_binding = |operand: &Operand| {
        matches!(
            operand,
            Operand::Decoration(Decoration::Binding | Decoration::DescriptorSet)
        )
    };
    let is_rebound = |inst: &Instruction| {
        numbers
            .iter()
            .any(|&(id, _)| inst.operands.first() == Some(&Operand::IdRef(id)))
    };
    module
        .annotations
        .retain(|inst| !(is_rebound(inst) && inst.operands.iter().any(is_binding)));
    for &(id, number) in numbers {
        for (decoration, value) in [
            (Decoration::DescriptorSet, 0),
            (Decoration::Binding, number as u32),
        ] {
            let operands = vec![
                Operand::IdRef(id),
                Operand::Decoration(decoration),
                Operand::LiteralBit32(value),
            ];
            module
                .annotations
                .push(Instruction::new(Op::Decorate, None, None, operands));
        }
    }
    for operand in module
        .types_global_values
        .iter_mut()
        .flat_map(|inst| &mut inst.operands)
    {
        match operand {
            Operand::StorageClass(class @ StorageClass::PushConstant) => {
                *class = StorageClass::Uniform
            }
            // Every image here has 32-bit channels.
            Operand::ImageFormat(format) if !has_32_bit_channels(*format) => {
                *format = ImageFormat::Unknown
            }
            _ => {}
        }
    }
}

fn has_32_bit_channels(format: ImageFormat) -> bool {
    use ImageFormat::*;
    matches!(
        format,
        R32f | R32i | R32ui | Rg32f | Rg32i | Rg32ui | Rgba32f | Rgba32i | Rgba32ui
    )
}

/// How many channels the runner gives an image of `format`. It has no formats with three.
fn channels(format: ImageFormat) -> u32 {
    use ImageFormat::*;
    match format {
        R8 | R8Snorm | R8i | R8ui | R16 | R16Snorm | R16f | R16i | R16ui | R32f | R32i | R32ui
        | R64i | R64ui => 1,
        Rg8 | Rg8Snorm | Rg8i | Rg8ui | Rg16 | Rg16Snorm | Rg16f | Rg16i | Rg16ui | Rg32f
        | Rg32i | Rg32ui => 2,
        _ => 4,
    }
}

/// How the member that is being filled lays out its matrices.
#[derive(Clone, Copy, Default)]
struct MatrixLayout {
    stride: u32,
    is_row_major: bool,
}

struct Maker<'a> {
    module: &'a Module,
    random: &'a mut Rng,
    bound: Bound,
}

impl<'a> Maker<'a> {
    fn declaration(&self, id: Word) -> Result<&'a Instruction> {
        super::declaration(self.module, id)
    }

    /// The element and the length of an array.
    fn array(&self, ty: Word, unknown: u32) -> Result<Option<(Word, u32)>> {
        let inst = self.declaration(ty)?;
        Ok(match (inst.class.opcode, &inst.operands[..]) {
            (Op::TypeRuntimeArray, [element]) => Some((element.unwrap_id_ref(), unknown)),
            (Op::TypeArray, [element, len]) => {
                match self.declaration(len.unwrap_id_ref())?.operands[..] {
                    [Operand::LiteralBit32(len)] => Some((element.unwrap_id_ref(), len)),
                    _ => Some((element.unwrap_id_ref(), unknown)),
                }
            }
            _ => None,
        })
    }

    fn is_buffer_block(&self, ty: Word) -> Result<bool> {
        let block = self.array(ty, 1)?.map_or(ty, |(element, _)| element);
        Ok(decoration(self.module, block, None, Decoration::BufferBlock).is_some())
    }

    fn add(
        &mut self,
        ty: Word,
        is_storage_buffer: bool,
        (set, number): (u32, u32),
        compares: bool,
    ) -> Result<()> {
        let array = self.array(ty, RESOURCES)?;
        let (ty, count) = array.unwrap_or((ty, 1));
        ensure!(
            count <= 4 * RESOURCES,
            Unsupported::new("an array of resources is too long to make up")
        );
        let declaration = self.declaration(ty)?;
        let (space, register) = if array.is_some() {
            (100 + self.bound.descriptors.len() as u32, 0)
        } else {
            (set, number)
        };
        let point = BindPoint::Register { space, register };
        let contents = match declaration.class.opcode {
            Op::TypeStruct => {
                let contents = (0..count).map(|_| self.block(ty)).collect::<Result<_>>()?;
                let kind = if is_storage_buffer {
                    Kind::RWByteAddressBuffer
                } else {
                    Kind::ConstantBuffer
                };
                Some((
                    kind,
                    self.add_buffer(
                        &format!("Binding{set}.{number}"),
                        Format::Hex32,
                        1,
                        contents,
                        None,
                    ),
                ))
            }
            Op::TypeImage => Some(self.image(declaration, count, number)?),
            Op::TypeSampledImage => Some(self.image(
                self.declaration(declaration.operands[0].unwrap_id_ref())?,
                count,
                number,
            )?),
            Op::TypeSampler => None,
            other => bail!(Unsupported::new(format!(
                "no resource can be made up for Op{other:?}"
            ))),
        };
        let contents = contents.map(|(kind, resource)| Binding {
            kind,
            resource,
            point,
        });
        let has_sampler = matches!(
            declaration.class.opcode,
            Op::TypeSampler | Op::TypeSampledImage
        );
        let sampler = has_sampler.then(|| Binding {
            kind: Kind::Sampler,
            resource: self.sampler(compares),
            point,
        });

        let Bound {
            pipeline,
            descriptors,
            flags,
        } = &mut self.bound;
        if let Some(binding) = contents {
            pipeline.bindings.push(binding);
            if is_storage_buffer {
                pipeline.bindings.push(Binding {
                    kind: Kind::ByteAddressBuffer,
                    ..binding
                });
            }
        }
        if let Some(binding) = sampler {
            for space in [space, space + MOVED_SPACE] {
                for register in register..register + count {
                    let point = BindPoint::Register { space, register };
                    pipeline.bindings.push(Binding { point, ..binding });
                }
            }
        }
        if array.is_some() {
            for binding in contents.iter().chain(&sampler) {
                let letter = binding.kind.class().letter();
                flags.push(format!("--bind={set}.{number}={letter}0,space{space}"));
            }
        }
        let combined = sampler
            .filter(|_| contents.is_some_and(|image| image.kind.is_texture()))
            .map(|sampler| sampler.resource);
        descriptors.push(Descriptor {
            binding: contents.or(sampler).context("a variable holds something")?,
            count: count as usize,
            combined,
        });
        Ok(())
    }

    fn add_buffer(
        &mut self,
        name: &str,
        format: Format,
        channels: u32,
        contents: Vec<Vec<u8>>,
        extent: Option<Extent>,
    ) -> usize {
        let buffers = &mut self.bound.pipeline.buffers;
        buffers.push(Buffer {
            name: name.to_owned(),
            format,
            channels,
            stride: 0,
            contents,
            counters: Vec::new(),
            extent,
        });
        buffers.len() - 1
    }

    fn sampler(&mut self, compares: bool) -> usize {
        let samplers = &mut self.bound.pipeline.samplers;
        samplers.push(Sampler {
            name: String::new(),
            address: [if self.random.bool() {
                Address::Repeat
            } else {
                Address::Mirror
            }; 3],
            min_filter: Filter::Linear,
            mag_filter: Filter::Linear,
            comparison: compares.then_some(Comparison::Less),
            lod_range: [0.0, f32::MAX],
            lod_bias: 0.0,
        });
        samplers.len() - 1
    }

    fn image(&mut self, image: &Instruction, count: u32, number: u32) -> Result<(Kind, usize)> {
        use Kind::*;
        // The operands of `OpTypeImage`, from the SPIR-V specification.
        let literal = |index: usize| image.operands[index].unwrap_literal_bit32();
        let dim = image.operands[1].unwrap_dim();
        let is_array = literal(3) == 1;
        let is_multisampled = literal(4) == 1;
        let is_storage = literal(5) == 2;
        let side = TEXTURE_SIDE;
        let (sampled, storage, size) = match (dim, is_array, is_multisampled) {
            (Dim::DimBuffer, ..) => (Buffer, Some(RWBuffer), [ELEMENTS, 1, 1]),
            (Dim::Dim1D, false, false) => (Texture1D, Some(RWTexture1D), [side, 1, 1]),
            (Dim::Dim2D, false, false) => (Texture2D, Some(RWTexture2D), [side, side / 2, 1]),
            (Dim::Dim2D, true, false) => {
                (Texture2DArray, Some(RWTexture2DArray), [side, side / 2, 3])
            }
            (Dim::Dim3D, false, false) => (Texture3D, Some(RWTexture3D), [side, side / 2, 4]),
            (Dim::DimCube, false, false) => (TextureCube, None, [side, side, 6]),
            (Dim::DimCube, true, false) => (TextureCubeArray, None, [side, side, 12]),
            _ => bail!(Unsupported::new("the runner has no such image")),
        };
        let kind = match storage {
            _ if !is_storage => sampled,
            Some(storage) => storage,
            None => bail!(Unsupported::new("the runner has no such image")),
        };
        let scalar = image.operands[0].unwrap_id_ref();
        let format = match self.declaration(scalar)?.operands[..] {
            [Operand::LiteralBit32(32)] => Format::Float32,
            [Operand::LiteralBit32(32), Operand::LiteralBit32(1)] => Format::Int32,
            [Operand::LiteralBit32(32), _] => Format::UInt32,
            _ => bail!(Unsupported::new(
                "the runner has only images of 32-bit channels"
            )),
        };
        let channels = channels(image.operands[6].unwrap_image_format());
        let extent = Extent {
            size,
            mip_levels: if kind.class() == Class::Uav || !kind.is_texture() {
                1
            } else {
                3
            },
        };
        let texels: u32 = (0..extent.mip_levels)
            .map(|level| kind.level_size(size, level).iter().product::<u32>())
            .sum();
        let mut contents = vec![Vec::new(); count as usize];
        for bytes in &mut contents {
            for index in 0..texels * channels {
                self.fill(bytes, scalar, 4 * index, MatrixLayout::default())?;
            }
        }
        Ok((
            kind,
            self.add_buffer(
                &format!("Image{number}"),
                format,
                channels,
                contents,
                kind.is_texture().then_some(extent),
            ),
        ))
    }

    fn block(&mut self, ty: Word) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.fill(&mut bytes, ty, 0, MatrixLayout::default())?;
        bytes.resize(bytes.len().max(1).next_multiple_of(16), 0);
        Ok(bytes)
    }

    /// Writes a seeded value at `offset`, and gives the size of its scalars.
    fn fill(
        &mut self,
        bytes: &mut Vec<u8>,
        ty: Word,
        offset: u32,
        matrix: MatrixLayout,
    ) -> Result<u32> {
        let module = self.module;
        let inst = self.declaration(ty)?;
        let literal = |index: usize| inst.operands[index].unwrap_literal_bit32();
        let mut size = 0;
        if let Some((element, len)) = self.array(ty, ELEMENTS)? {
            let stride = number(module, ty, None, Decoration::ArrayStride).unwrap_or(0);
            for index in 0..len {
                size = self.fill(bytes, element, offset + index * stride, matrix)?;
            }
            return Ok(size);
        }
        match inst.class.opcode {
            Op::TypeStruct => {
                for (member, index) in inst.operands.iter().zip(0..) {
                    let [start, stride] = [Decoration::Offset, Decoration::MatrixStride]
                        .map(|name| number(module, ty, Some(index), name).unwrap_or(0));
                    let is_row_major =
                        decoration(module, ty, Some(index), Decoration::RowMajor).is_some();
                    self.fill(
                        bytes,
                        member.unwrap_id_ref(),
                        offset + start,
                        MatrixLayout {
                            stride,
                            is_row_major,
                        },
                    )?;
                }
            }
            Op::TypeMatrix => {
                let column = self.declaration(inst.operands[0].unwrap_id_ref())?;
                let scalar = column.operands[0].unwrap_id_ref();
                let columns = literal(1);
                let rows = column.operands[1].unwrap_literal_bit32();
                let (vectors, len) = if matrix.is_row_major {
                    (rows, columns)
                } else {
                    (columns, rows)
                };
                for vector in 0..vectors {
                    for component in 0..len {
                        let at = offset + vector * matrix.stride + component * size;
                        size = self.fill(bytes, scalar, at, matrix)?;
                    }
                }
            }
            Op::TypeVector => {
                for component in 0..literal(1) {
                    size = self.fill(
                        bytes,
                        inst.operands[0].unwrap_id_ref(),
                        offset + component * size,
                        matrix,
                    )?;
                }
            }
            opcode @ (Op::TypeInt | Op::TypeFloat) => {
                // Integers are small, since they count loops and index arrays.
                let float = self.random.f32() * 1.25 - 0.125;
                let bits = match (opcode, literal(0)) {
                    (Op::TypeInt, _) => self.random.u64(0..4),
                    (_, 16) => self.random.u64(0x3000..0x3C00),
                    (_, 32) => float.to_bits().into(),
                    _ => f64::from(float).to_bits(),
                };
                size = literal(0) / 8;
                let range = offset as usize..(offset + size) as usize;
                bytes.resize(bytes.len().max(range.end), 0);
                bytes[range].copy_from_slice(&bits.to_le_bytes()[..size as usize]);
            }
            other => bail!(Unsupported::new(format!(
                "no value can be made up for Op{other:?}"
            ))),
        }
        Ok(size)
    }
}
