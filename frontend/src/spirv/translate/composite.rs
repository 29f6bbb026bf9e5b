//! Instructions that only rearrange leaves.

use midend::ir::{IntPredicate, Op, Values};
use midend::math;
use rspirv::spirv::Op as Spv;

use super::Translator;
use super::value::{Class, Item};
use crate::error::Result;
use crate::memory::pick;
use crate::spirv::binary::{Id, Instruction};
use crate::vulkan::TypeId;

impl Translator<'_> {
    pub(super) fn composite(&mut self, inst: &Instruction) -> Result<Values> {
        let operands = inst.operands;
        Ok(match inst.op {
            Spv::CompositeConstruct | Spv::SampledImage | Spv::CopyLogical => {
                self.concatenate(operands)?
            }
            Spv::CompositeConstructReplicateEXT => self.replicate(inst)?,
            Spv::Image => {
                // The sampler's two leaves follow the image's.
                let (_, mut leaves) = self.data(operands[0])?;
                leaves.truncate(2);
                leaves
            }
            Spv::CompositeInsert => {
                let (ty, mut leaves) = self.data(operands[1])?;
                let (part, first) = self.follow(ty, &operands[2..])?;
                let inserted = self.data_as(operands[0], part)?;
                leaves[first as usize..][..inserted.len()].copy_from_slice(&inserted);
                leaves
            }
            Spv::VectorShuffle => {
                let both = [
                    self.numbers(operands[0], Class::Any)?,
                    self.numbers(operands[1], Class::Any)?,
                ]
                .concat();
                let undefined = self.shader.b.undef(self.shader.b.ty(both[0]));
                let component = |&index: &u32| match both.get(index as usize) {
                    None if index != u32::MAX => refuse!("its vectors have no component {index}"),
                    found => Ok(found.copied().unwrap_or(undefined)),
                };
                operands[2..].iter().map(component).collect::<Result<_>>()?
            }
            Spv::VectorExtractDynamic => {
                let vector = self.numbers(operands[0], Class::Any)?;
                let index = self.word(operands[1])?;
                Values::from_slice(&[pick(&mut self.shader.b, &vector, index)])
            }
            Spv::VectorInsertDynamic => {
                let vector = self.numbers(operands[0], Class::Any)?;
                let index = self.word(operands[2])?;
                let new = self.scalar(operands[1], Class::Any)?;
                ensure!(
                    self.shader.b.ty(new) == self.shader.b.ty(vector[0]),
                    "%{} has the wrong type",
                    operands[1]
                );
                let component = |(old, position)| {
                    let is_meant =
                        self.shader
                            .b
                            .op_imm(Op::ICmp(IntPredicate::Eq), index, position);
                    self.shader.b.select(is_meant, new, old)
                };
                vector.into_iter().zip(0..).map(component).collect()
            }
            Spv::Transpose => {
                let (matrix, rows) = self.matrix(operands[0])?;
                math::transpose(&matrix, rows)
            }
            Spv::Select => {
                let ty = self.ty(inst.ty)?;
                let conditions = self.numbers(operands[0], Class::Bool)?;
                let yes = self.data_as(operands[1], ty)?;
                let no = self.data_as(operands[2], ty)?;
                ensure!(
                    [1, yes.len()].contains(&conditions.len()),
                    "%{} has the wrong size",
                    operands[0]
                );
                let cases = conditions.iter().cycle().zip(yes.into_iter().zip(no));
                cases
                    .map(|(&condition, (yes, no))| self.shader.b.select(condition, yes, no))
                    .collect()
            }
            op => return super::unsupported(op),
        })
    }

    pub(super) fn concatenate(&mut self, parts: &[Id]) -> Result<Values> {
        let mut leaves = Values::new();
        for &part in parts {
            let (_, own) = self.data(part)?;
            leaves.extend_from_slice(&own);
        }
        Ok(leaves)
    }

    pub(super) fn replicate(&mut self, inst: &Instruction) -> Result<Values> {
        let len = self.result_len(inst)?;
        self.shader.spend(len)?;
        let (_, part) = self.data(inst.operands[0])?;
        Ok(part.into_iter().cycle().take(len).collect())
    }

    /// Copies nothing, as the composite may be large.
    pub(super) fn extract(&mut self, inst: &Instruction) -> Result<Item> {
        let whole = inst.operands[0];
        let path = &inst.operands[1..];
        Ok(match self.item(whole)? {
            Item::Data(ty, first) => self
                .follow(ty, path)
                .map(|(part, leaf)| Item::Data(part, first + leaf))?,
            Item::Zero(ty) => Item::Zero(self.follow(ty, path)?.0),
            Item::Undefined(ty) => Item::Undefined(self.follow(ty, path)?.0),
            _ => refuse!("%{whole} is not a composite"),
        })
    }

    /// The type and the first leaf of the part at the end of `path`.
    fn follow(&self, mut ty: TypeId, path: &[u32]) -> Result<(TypeId, u32)> {
        let mut first = 0u32;
        for &index in path {
            let (part, leaf) = self.shader.types.part(ty, index)?;
            ty = part;
            first = first.saturating_add(leaf);
        }
        Ok((ty, first))
    }
}
