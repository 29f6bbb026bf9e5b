//! What a module says about its ids: decorations and names.

use midend::entity::Table;
use rspirv::spirv::{Decoration, Op as Spv};
use rustc_hash::FxHashMap;

use super::binary::{At, Binary, Id};
use super::fault::Result;

bitflags::bitflags! {
    /// The decorations that take no operand.
    #[derive(Clone, Copy, Default, PartialEq)]
    pub struct Marks: u16 {
        const BUFFER_BLOCK = 1;
        const ROW_MAJOR = 1 << 1;
        const NO_PERSPECTIVE = 1 << 2;
        const FLAT = 1 << 3;
        const CENTROID = 1 << 4;
        const SAMPLE = 1 << 5;
        const PER_VERTEX = 1 << 6;
        const INVARIANT = 1 << 7;
        const COHERENT = 1 << 8;
        const VOLATILE = 1 << 9;
        const NON_WRITABLE = 1 << 10;
        const NO_CONTRACTION = 1 << 11;
        const NON_UNIFORM = 1 << 12;
        const BLOCK = 1 << 13;
    }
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
    name: Option<At>,
}

impl Notes {
    /// Takes in a decoration with its operands.
    fn decorate(&mut self, words: &[u32]) -> Result {
        let Some(decoration) = Decoration::from_u32(words[0]) else {
            refuse!("there is no decoration {}", words[0])
        };
        let value = || words.get(1).copied().ok_or_else(|| fault!("{decoration:?} needs a value"));
        match decoration {
            Decoration::BuiltIn => self.built_in = Some(value()?),
            Decoration::SpecId => self.spec_id = Some(value()?),
            Decoration::Location => self.location = Some(value()?),
            Decoration::Component => self.component = value()?,
            Decoration::Index => self.index = value()?,
            Decoration::DescriptorSet => self.set = value()?,
            Decoration::Binding => self.binding = Some(value()?),
            Decoration::Offset => self.offset = Some(value()?),
            Decoration::ArrayStride => self.array_stride = Some(value()?),
            Decoration::MatrixStride => self.matrix_stride = value()?,
            Decoration::Block => self.marks |= Marks::BLOCK,
            Decoration::BufferBlock => self.marks |= Marks::BUFFER_BLOCK,
            Decoration::RowMajor => self.marks |= Marks::ROW_MAJOR,
            Decoration::NoPerspective => self.marks |= Marks::NO_PERSPECTIVE,
            Decoration::Flat => self.marks |= Marks::FLAT,
            Decoration::Centroid => self.marks |= Marks::CENTROID,
            Decoration::Sample => self.marks |= Marks::SAMPLE,
            Decoration::PerVertexKHR => self.marks |= Marks::PER_VERTEX,
            Decoration::Invariant => self.marks |= Marks::INVARIANT,
            Decoration::Coherent => self.marks |= Marks::COHERENT,
            Decoration::Volatile => self.marks |= Marks::VOLATILE | Marks::COHERENT,
            Decoration::NonWritable => self.marks |= Marks::NON_WRITABLE,
            Decoration::NoContraction => self.marks |= Marks::NO_CONTRACTION,
            Decoration::NonUniform => self.marks |= Marks::NON_UNIFORM,
            _ => {}
        }
        Ok(())
    }

    /// Takes in the decorations of a group. Those whose default is 0 can come from only one of the two.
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
            name: self.name,
        };
    }

    /// The name from `OpName` or `OpMemberName`, or an empty one.
    pub fn name(&self, binary: &Binary) -> String {
        self.name
            .map_or_else(String::new, |at| binary[at].text(if binary[at].op == Spv::Name { 1 } else { 2 }).0)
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
        let mut annotations =
            Self { notes: vec![Notes::default()], of_results, of_members: FxHashMap::default() };
        for (at, _) in binary.instructions.iter().take_while(|(_, inst)| inst.op != Spv::Function) {
            annotations.read(binary, at).map_err(|fault| fault.or_at(at))?;
        }
        Ok(annotations)
    }

    fn read(&mut self, binary: &Binary, at: At) -> Result {
        let operands = binary[at].operands;
        match binary[at].op {
            Spv::Name => self.entry(binary, operands[0], None)?.name = Some(at),
            Spv::MemberName => self.entry(binary, operands[0], Some(operands[1]))?.name = Some(at),
            Spv::Decorate => self.entry(binary, operands[0], None)?.decorate(&operands[1..])?,
            Spv::MemberDecorate => {
                self.entry(binary, operands[0], Some(operands[1]))?.decorate(&operands[2..])?
            }
            op @ (Spv::GroupDecorate | Spv::GroupMemberDecorate) => {
                let group = *self.of(binary.definition(operands[0])?);
                for target in operands[1..].chunks(if op == Spv::GroupDecorate { 1 } else { 2 }) {
                    self.entry(binary, target[0], target.get(1).copied())?.join(group);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn entry(&mut self, binary: &Binary, id: Id, member: Option<u32>) -> Result<&mut Notes> {
        let at = binary.find(id).ok_or_else(|| fault!("%{id} is not defined; is the file cut short?"))?;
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

    /// The notes on the id that `at` defines.
    #[inline]
    pub fn of(&self, at: At) -> &Notes {
        &self.notes[self.of_results[at] as usize]
    }

    pub fn of_member(&self, at: At, member: u32) -> &Notes {
        &self.notes[self.of_members.get(&(at, member)).map_or(0, |&index| index as usize)]
    }
}
