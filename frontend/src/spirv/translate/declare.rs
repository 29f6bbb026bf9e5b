//! What a module declares ahead of its functions: types, constants and variables.

use midend::ir::{Const, Values};
use midend::math::Number;
use rspirv::spirv::Op as Spv;

use super::Translator;
use super::value::{Class, Item};
use crate::error::{OrAt, Result};
use crate::spirv::binary::{At, Instruction};
use crate::vulkan::{Origin, Setting};

impl Translator<'_> {
    pub(super) fn declarations(&mut self) -> Result {
        let binary = self.binary;
        let is_first = self.shader.module.functions.is_empty();
        for setting in &self.shader.options.constants {
            if is_first
                && !binary
                    .preamble()
                    .any(|(at, _)| self.is_called(at, &setting.key))
            {
                setting.unmatched("specialization constant", self.shader.diagnostics)?;
            }
        }
        for (at, inst) in binary.preamble().filter(|(_, inst)| inst.result != 0) {
            self.go_to(at);
            self.items[at] = match self.declaration(inst) {
                Ok(item) => item,
                // A faulty value is the user's mistake, even if this entry point never reads it.
                Err(fault) if self.setting(at).is_some() => return Err(fault),
                Err(fault) => {
                    self.deferred.push(*fault.or_at(binary.span(at)));
                    Item::Refused(self.deferred.len() as u32 - 1)
                }
            };
        }
        Ok(())
    }

    fn declaration(&mut self, inst: &Instruction) -> Result<Item> {
        use Spv::*;
        self.annotations.of(self.at).check()?;
        let leaves = match inst.op {
            String | ExtInstImport | DecorationGroup | ExtInst | ExtInstWithForwardRefsKHR => {
                return Ok(Item::Unset);
            }
            _ if inst.ty == 0 => return self.declare_type(inst).map(Item::Type),
            Variable => return self.global_variable(inst),
            Undef => return Ok(Item::Undefined(self.ty(inst.ty)?)),
            ConstantNull => return Ok(Item::Zero(self.ty(inst.ty)?)),
            ConstantTrue | ConstantFalse | Constant | SpecConstantTrue | SpecConstantFalse
            | SpecConstant => {
                let constant = self.scalar_constant(inst)?;
                Values::from_slice(&[self.shader.b.constant(constant)])
            }
            ConstantComposite | SpecConstantComposite => self.concatenate(inst.operands)?,
            ConstantCompositeReplicateEXT | SpecConstantCompositeReplicateEXT => {
                self.replicate(inst)?
            }
            SpecConstantOp => match inst.specialized()? {
                inner if inner.op == CompositeExtract => return self.extract(&inner),
                inner if matches!(inner.op, VectorShuffle | CompositeInsert | Select) => {
                    self.composite(&inner)?
                }
                inner => self.arithmetic(&inner)?,
            },
            op => return super::unsupported(op),
        };
        self.hold(self.ty(inst.ty)?, &leaves)
    }

    fn scalar_constant(&self, inst: &Instruction) -> Result<Const> {
        let ty = self.result_scalar(inst, Class::Any)?;
        if let Some(setting) = self.setting(self.at)
            && let Some(scalar) = self.shader.types[self.ty(inst.ty)?].scalar()
        {
            // In SPIR-V a type's sign is only a hint, which `--constant` may overrule.
            let number = match setting.origin {
                _ if ty.is_float() => Number::Float,
                Origin::Constant if setting.value.starts_with('-') => Number::Signed,
                Origin::Constant => Number::Unsigned,
                Origin::Define | Origin::Axis | Origin::Placeholder => scalar.number,
            };
            return setting.parse(ty, number);
        }
        let words = inst.operands.len();
        let needed = ty.bits().div_ceil(32) as usize;
        Ok(match inst.op {
            Spv::ConstantTrue | Spv::SpecConstantTrue => Const::bool(true),
            Spv::ConstantFalse | Spv::SpecConstantFalse => Const::bool(false),
            _ if words == needed => Const::new(
                ty,
                u64::from(inst.operand(1)) << 32 | u64::from(inst.operands[0]),
            ),
            _ => refuse!("its value takes {needed} words, not {words}"),
        })
    }

    /// The value that the job gives the specialization constant `at`.
    fn setting(&self, at: At) -> Option<&Setting> {
        self.shader
            .options
            .constants
            .iter()
            .rfind(|setting| self.is_called(at, &setting.key))
    }

    /// Whether `at` is the specialization constant with the number or the name `key`.
    fn is_called(&self, at: At, key: &str) -> bool {
        let notes = self.annotations.of(at);
        notes
            .spec_id
            .is_some_and(|number| key.parse() == Ok(number) || notes.name(self.binary) == key)
    }
}
