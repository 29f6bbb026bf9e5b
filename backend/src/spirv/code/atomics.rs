//! Atomic ops, wherever their scalar is.

use midend::interface::ResourceKind;
use midend::ir::{AtomicOp, Inst, InstData, Op, Operand, Type};
use rspirv::spirv::{Capability, MemorySemantics, Op as Spv, Scope, StorageClass};

use super::Code;
use crate::spirv::resources::{Aspect, COUNTER};
use crate::spirv::writer::{Id, Scalar, UINT, Words};

/// The address of one scalar.
#[derive(Clone, Copy)]
pub struct Target {
    pub pointer: Id,
    pub class: StorageClass,
    pub scalar: Scalar,
}

fn instruction(op: AtomicOp) -> Spv {
    match op {
        AtomicOp::Add => Spv::AtomicIAdd,
        AtomicOp::And => Spv::AtomicAnd,
        AtomicOp::Or => Spv::AtomicOr,
        AtomicOp::Xor => Spv::AtomicXor,
        AtomicOp::SMin => Spv::AtomicSMin,
        AtomicOp::SMax => Spv::AtomicSMax,
        AtomicOp::UMin => Spv::AtomicUMin,
        AtomicOp::UMax => Spv::AtomicUMax,
        AtomicOp::Exchange => Spv::AtomicExchange,
    }
}

impl Code<'_, '_> {
    /// Does what `inst` asks to the scalar at `target`.
    pub(super) fn atomic(&mut self, inst: Inst, target: Target) {
        let InstData { op, ty, .. } = self.dfg[inst];
        let named = self.dfg.named(inst);
        let op = match op {
            Op::Atomic(op) | Op::ResourceAtomic(op) | Op::PathAtomic(op) => instruction(op),
            _ => Spv::AtomicCompareExchange,
        };
        if ty.bits() < 32 || ty.bits() != target.scalar.ty.bits() {
            return self
                .w
                .refuse("atomic operations work only on 32-bit and 64-bit values");
        }
        if target.scalar.ty.is_float() && op != Spv::AtomicExchange {
            return self
                .w
                .refuse("Vulkan can only exchange a float in a texture or a structured buffer");
        }
        if matches!(target.class, StorageClass::Function | StorageClass::Private) {
            return self.w.refuse(
                "atomic operations work only on groupshared memory and writable resources",
            );
        }
        let mut values = Words::new();
        for value in [named.get(Operand::Value), named.get(Operand::Expected)]
            .into_iter()
            .flatten()
        {
            let value = self.id(value);
            values.push(self.w.convert(value, Scalar::plain(ty), target.scalar, 1));
        }
        let old = self.update(op, target, &values);
        let old = self.w.convert(old, target.scalar, Scalar::plain(ty), 1);
        self.define(inst, old);
    }

    /// Gives the old value. As in Direct3D, no other access is ordered.
    pub(super) fn update(&mut self, op: Spv, target: Target, values: &[Id]) -> Id {
        if target.scalar.ty == Type::I64 {
            self.w.require(Capability::Int64Atomics);
        }
        let scope = match target.class {
            StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT => Scope::Workgroup,
            _ => Scope::Device,
        };
        let relaxed = self.w.uint(MemorySemantics::RELAXED.bits());
        let mut operands = Words::from_slice(&[target.pointer, self.w.uint(scope as u32), relaxed]);
        if op == Spv::AtomicCompareExchange {
            operands.push(relaxed);
        }
        operands.extend_from_slice(values);
        let ty = self.w.scalar_type(target.scalar);
        self.w.op(op, ty, &operands)
    }

    pub(super) fn resource_atomic(&mut self, inst: Inst) {
        let named = self.dfg.named(inst);
        let handle = named[Operand::Resource];
        let coordinates = named.all(Operand::Coordinate);
        let target = match self.kind_of(handle) {
            Some(ResourceKind::RawBuffer) => {
                self.raw_target(handle, coordinates[0], self.dfg[inst].ty)
            }
            _ => self.texel_target(handle, coordinates),
        };
        if let Some(target) = target {
            self.atomic(inst, target);
        }
    }

    /// An increment gives the old value, and a decrement the new one.
    pub(super) fn update_counter(&mut self, inst: Inst) {
        let named = self.dfg.named(inst);
        let Some(counter) = self.descriptor(named[Operand::Resource], Aspect::Counter) else {
            return;
        };
        if self.options.reflects {
            // Reflection finds a counter through its buffer.
            self.descriptor(named[Operand::Resource], Aspect::Contents);
        }
        let step = self.immediate(named[Operand::Step], "a counter's step") as i8;
        let step_id = self.w.signed_constant(&[step.into()]);
        let first = self.w.uint(0);
        let target = self.scalar_in(&counter, &[first], COUNTER);
        let old = self.update(Spv::AtomicIAdd, target, &[step_id]);
        let mut result = self.w.convert(old, COUNTER, UINT, 1);
        if step < 0 {
            result = self.w.with_constant(Spv::ISub, Type::I32, result, 1);
        }
        self.define(inst, result);
    }
}
