//! What a module says about its ids: decorations and names.

use midend::entity::Table;
use midend::source::Span;
use rspirv::spirv::{self, Decoration, FPFastMathMode, FPRoundingMode, Op as Spv};
use rustc_hash::FxHashMap;

use super::binary::{At, Binary, Id};
use crate::error::{OrAt, Result, error};
use crate::vulkan::functions::rounding::Rounding;
use crate::vulkan::{Attributes, Marks};

/// Whether a fast-math mask allows all that DXIL's `fast` does.
pub fn allows_fast_math(mask: u32) -> bool {
    let mode = FPFastMathMode::from_bits_truncate(mask);
    mode.contains(FPFastMathMode::FAST)
        || mode.contains(FPFastMathMode::all() - FPFastMathMode::FAST)
}

/// All that matters about one id, or one member of a struct.
#[derive(Clone, Copy, Default)]
pub struct Notes {
    pub marks: Marks,
    pub built_in: Option<u32>,
    pub spec_id: Option<u32>,
    pub location: Option<u32>,
    pub component: u32,
    /// Which source of dual-source blending it is.
    pub index: u32,
    pub set: u32,
    pub binding: Option<u32>,
    pub offset: Option<u32>,
    pub array_stride: Option<u32>,
    pub matrix_stride: u32,
    pub rounding: Option<Rounding>,
    name: Option<At>,
    /// A decoration that cannot be honoured, which is an error only if the id is used.
    refused: Option<(Decoration, Span)>,
}

impl Notes {
    /// Takes in the decoration at `at`, with its operands. One that is not named here is refused.
    fn decorate(&mut self, at: Span, words: &[u32]) -> Result {
        use Decoration::*;
        let Some(decoration) = Decoration::from_u32(words[0]) else {
            refuse!("there is no decoration {}", words[0])
        };
        let value = || {
            words
                .get(1)
                .copied()
                .ok_or_else(|| fault!("{decoration:?} needs a value"))
        };
        match decoration {
            BuiltIn => self.built_in = Some(value()?),
            SpecId => self.spec_id = Some(value()?),
            Location => self.location = Some(value()?),
            Component => self.component = value()?,
            Index => self.index = value()?,
            DescriptorSet => self.set = value()?,
            Binding => self.binding = Some(value()?),
            Offset => self.offset = Some(value()?),
            ArrayStride => self.array_stride = Some(value()?),
            MatrixStride => self.matrix_stride = value()?,
            Block => self.marks |= Marks::BLOCK,
            BufferBlock => self.marks |= Marks::BUFFER_BLOCK,
            RowMajor => self.marks |= Marks::ROW_MAJOR,
            NoPerspective => self.marks |= Marks::NO_PERSPECTIVE,
            Flat => self.marks |= Marks::FLAT,
            // To a pixel shader, a primitive's attribute is one that is not interpolated.
            PerPrimitiveEXT => self.marks |= Marks::PER_PRIMITIVE | Marks::FLAT,
            Patch => self.marks |= Marks::PATCH,
            Stream if value()? == 0 => {}
            Centroid => self.marks |= Marks::CENTROID,
            Sample => self.marks |= Marks::SAMPLE,
            PerVertexKHR => self.marks |= Marks::PER_VERTEX,
            Invariant => self.marks |= Marks::INVARIANT,
            Coherent => self.marks |= Marks::COHERENT,
            Volatile => self.marks |= Marks::VOLATILE | Marks::COHERENT,
            NonWritable => self.marks |= Marks::NON_WRITABLE,
            Aliased => self.marks |= Marks::ALIASED,
            NonUniform => self.marks |= Marks::NON_UNIFORM,
            NoContraction => self.marks |= Marks::PRECISE,
            Decoration::FPFastMathMode => {
                if !allows_fast_math(value()?) {
                    self.marks |= Marks::PRECISE;
                }
            }
            Decoration::FPRoundingMode => match self::FPRoundingMode::from_u32(value()?) {
                Some(self::FPRoundingMode::RTE) => self.rounding = Some(Rounding::ToNearestEven),
                Some(self::FPRoundingMode::RTZ) => self.rounding = Some(Rounding::TowardZero),
                _ => self.refused = Some((decoration, at)),
            },

            // Promises and permissions, which may go unused.
            RelaxedPrecision | Restrict | Constant | NonReadable | Uniform | UniformId => {}
            NoSignedWrap | NoUnsignedWrap | Alignment | AlignmentId | MaxByteOffset
            | MaxByteOffsetId => {}
            // The default, and layouts that `Offset` spells out.
            ColMajor | GLSLShared | GLSLPacked => {}
            // For tools. A subpass input is found by its binding.
            UserSemantic | UserTypeGOOGLE | CounterBuffer | InputAttachmentIndex => {}
            // These mean something only with the mode `Xfb` or with buffer addresses, which are
            // refused.
            XfbBuffer | XfbStride | RestrictPointer | AliasedPointer => {}

            _ => self.refused = Some((decoration, at)),
        }
        Ok(())
    }

    /// Refuses what cannot be honoured, now that the id or the member is needed.
    #[inline]
    pub fn check(&self) -> Result {
        match self.refused {
            Some((decoration, at)) => error(
                at,
                format!("the decoration {decoration:?} is not supported"),
            ),
            None => Ok(()),
        }
    }

    /// Takes in the decorations of a group. Those whose default is 0 can come from only one of the
    /// two.
    fn join(&mut self, group: Notes) {
        *self = Notes {
            marks: self.marks | group.marks,
            built_in: self.built_in.or(group.built_in),
            spec_id: self.spec_id.or(group.spec_id),
            location: self.location.or(group.location),
            component: self.component | group.component,
            index: self.index | group.index,
            set: self.set | group.set,
            binding: self.binding.or(group.binding),
            offset: self.offset.or(group.offset),
            array_stride: self.array_stride.or(group.array_stride),
            matrix_stride: self.matrix_stride | group.matrix_stride,
            rounding: self.rounding.or(group.rounding),
            name: self.name,
            refused: self.refused.or(group.refused),
        };
    }

    pub fn attributes(&self) -> Result<Attributes> {
        let mut built_in = None;
        if let Some(word) = self.built_in {
            built_in = spirv::BuiltIn::from_u32(word);
            ensure!(built_in.is_some(), "there is no built-in {word}");
        }
        Ok(Attributes {
            marks: self.marks,
            built_in,
            location: self.location,
            component: self.component,
            blend_source: self.index,
        })
    }

    /// The name from `OpName` or `OpMemberName`, or an empty one.
    pub fn name(&self, binary: &Binary) -> String {
        self.name.map_or_else(String::new, |at| {
            binary[at]
                .text(if binary[at].op == Spv::Name { 1 } else { 2 })
                .0
        })
    }
}

pub struct Annotations {
    /// The first is blank, and stands for everything that has no notes.
    notes: Vec<Notes>,
    of_results: Table<At, u32>,
    of_members: FxHashMap<(At, u32), u32>,
}

impl Annotations {
    pub fn new(binary: &Binary) -> Result<Self> {
        let of_results = Table::filled(binary.instructions.len(), 0);
        let mut annotations = Self {
            notes: vec![Notes::default()],
            of_results,
            of_members: FxHashMap::default(),
        };
        for (at, _) in binary.preamble() {
            annotations.read(binary, at).or_at(binary.span(at))?;
        }
        Ok(annotations)
    }

    fn read(&mut self, binary: &Binary, at: At) -> Result {
        let operands = binary[at].operands;
        match binary[at].op {
            Spv::Name => self.entry(binary, operands[0], None)?.name = Some(at),
            Spv::MemberName => self.entry(binary, operands[0], Some(operands[1]))?.name = Some(at),
            Spv::Decorate | Spv::DecorateId | Spv::DecorateString => self
                .entry(binary, operands[0], None)?
                .decorate(binary.span(at), &operands[1..])?,
            Spv::MemberDecorate | Spv::MemberDecorateIdEXT | Spv::MemberDecorateString => self
                .entry(binary, operands[0], Some(operands[1]))?
                .decorate(binary.span(at), &operands[2..])?,
            op @ (Spv::GroupDecorate | Spv::GroupMemberDecorate) => {
                let group = *self.of(binary.definition(operands[0])?);
                for target in operands[1..].chunks(if op == Spv::GroupDecorate { 1 } else { 2 }) {
                    self.entry(binary, target[0], target.get(1).copied())?
                        .join(group);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn entry(&mut self, binary: &Binary, id: Id, member: Option<u32>) -> Result<&mut Notes> {
        let at = binary
            .find(id)
            .ok_or_else(|| fault!("%{id} is not defined; is the file cut short?"))?;
        let index = match member {
            Some(member) => self.of_members.entry((at, member)).or_default(),
            None => &mut self.of_results[at],
        };
        if *index == 0 {
            *index = self.notes.len() as u32;
            self.notes.push(Notes::default());
        }
        Ok(&mut self.notes[*index as usize])
    }

    /// Whether the module says of anything that it may overlap something else.
    pub fn has_aliases(&self) -> bool {
        self.notes
            .iter()
            .any(|notes| notes.marks.contains(Marks::ALIASED))
    }

    /// The notes on the id that `at` defines.
    #[inline]
    pub fn of(&self, at: At) -> &Notes {
        &self.notes[self.of_results[at] as usize]
    }

    pub fn of_member(&self, at: At, member: u32) -> &Notes {
        &self.notes[self
            .of_members
            .get(&(at, member))
            .map_or(0, |&index| index as usize)]
    }
}
