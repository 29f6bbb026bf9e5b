//! What a module declares ahead of its functions: types, constants and variables.

use midend::ir::{Const, Values};
use rspirv::spirv::{Op as Spv, StorageClass};

use super::Translator;
use super::types::{Kind, Scalar, TypeId};
use super::value::{Class, Item};
use crate::spirv::binary::{At, Instruction};
use crate::spirv::fault::Result;
use crate::spirv::{Origin, Setting};

impl Translator<'_> {
    pub(super) fn declarations(&mut self) -> Result {
        let binary = self.binary;
        let declarations = || {
            binary
                .instructions
                .iter()
                .take_while(|(_, inst)| inst.op != Spv::Function)
        };
        for setting in &self.job.options.constants {
            if !declarations().any(|(at, _)| self.is_called(at, &setting.key)) {
                setting.unmatched("specialization constant", self.diagnostics)?;
            }
        }
        for (at, inst) in declarations().filter(|(_, inst)| inst.result != 0) {
            self.go_to(at);
            self.items[at] = match self.declaration(inst) {
                Ok(item) => item,
                // A faulty value is the user's mistake, even if this entry point never reads it.
                Err(fault) if self.setting(at).is_some() => return Err(fault),
                Err(fault) => {
                    self.deferred.push(*fault.or_at(at));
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
                Values::from_slice(&[self.b.constant(constant)])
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
            && let Some(scalar) = self.types[self.ty(inst.ty)?].scalar
        {
            // In SPIR-V a type's sign is only a hint, which `--constant` may overrule.
            let is_signed = match setting.origin {
                Origin::Constant => setting.value.starts_with('-'),
                Origin::Define | Origin::Axis | Origin::Placeholder => scalar.is_signed,
            };
            return setting.parse(
                ty,
                Scalar {
                    is_signed,
                    ..scalar
                }
                .number(),
            );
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
        self.job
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

    fn global_variable(&mut self, inst: &Instruction) -> Result<Item> {
        let ty = self.pointee(inst)?;
        let initializer = inst.operands.get(1).copied();
        let Some(class) = StorageClass::from_u32(inst.operands[0]) else {
            refuse!("there is no storage class {}", inst.operands[0]);
        };
        let is_used = self.functions.uses[self.at];
        let is_interface = || self.entry.interface.binary_search(&inst.result).is_ok();
        let pointer = match class {
            StorageClass::Input if is_interface() => self.declare_input(ty)?,
            StorageClass::Output if is_interface() => self.declare_output(ty, initializer)?,
            StorageClass::Input | StorageClass::Output => {
                refuse!("the entry point does not list this variable")
            }
            _ if !is_used => return Ok(Item::Unset),
            StorageClass::Private => self.private_variable(ty, initializer)?,
            StorageClass::Workgroup => self.workgroup_variable(ty, initializer)?,
            StorageClass::UniformConstant
            | StorageClass::Uniform
            | StorageClass::StorageBuffer
            | StorageClass::PushConstant => self.declare_resource(ty, class)?,
            _ => refuse!("the storage class {class:?} is not supported"),
        };
        Ok(self.point(pointer))
    }

    /// The type that an instruction's result points to.
    pub(super) fn pointee(&self, inst: &Instruction) -> Result<TypeId> {
        match self.types[self.ty(inst.ty)?].kind {
            Kind::Pointer(pointee) => Ok(pointee),
            _ => refuse!("its result must be a pointer"),
        }
    }
}
