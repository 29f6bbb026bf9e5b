//! Whole vectors in the records of a library, which take one access instead of one for each scalar.

use midend::ir::{self, Inst, Op};

use super::FunctionEmitter;
use crate::bitcode::{self, Constant, Instruction, TypeId, Value};

impl FunctionEmitter<'_, '_> {
    /// If `insts` starts with loads from one vector, or with stores to all of it in order, emits
    /// them as one and says how many they were.
    pub(super) fn access_vector(&mut self, insts: &[Inst]) -> Option<usize> {
        let dfg = &self.cfg.dfg;
        let op = dfg[insts[0]].op;
        if !matches!(op, Op::Load | Op::Store) || !self.emitter.module.interface.is_library() {
            return None;
        }
        let pointer = dfg.args(insts[0])[0];
        let root = dfg.pointer_root(pointer);
        // Mesh payloads are in memory that takes only scalars.
        if !dfg.is_computed(root) || matches!(dfg.view(root), Some((Op::MeshPayload(_), _))) {
            return None;
        }
        let ty = self.pointee(pointer);
        let bitcode::Type::Vector { element, len } = self.emitter.llvm.types[ty] else {
            return None;
        };
        let component = |&inst: &Inst| match *dfg.args(inst) {
            [own, index, ..]
                if dfg[inst].op == op && own == pointer && self.packs.fate(inst).is_none() =>
            {
                dfg.as_bits(index).filter(|&index| index < len.into())
            }
            _ => None,
        };
        let components: Vec<u64> = insts
            .iter()
            .take(len as usize)
            .map_while(component)
            .collect();
        let is_whole = components.iter().copied().eq(0..len.into());
        if components.len() < 2 || op == Op::Store && !is_whole {
            return None;
        }
        let accesses = &insts[..components.len()];
        self.take_in_hand(insts[0]);
        let align = self.emitter.llvm.alignment(element);
        let pointer = self.pointer(pointer);
        if op == Op::Store {
            let scalars: ir::Values = accesses.iter().map(|&store| dfg.args(store)[2]).collect();
            let value = self.stored_vector(ty, &scalars);
            self.body.push(Instruction::Store {
                pointer,
                value,
                align,
                volatile: false,
            });
        } else {
            let vector = self.body.define(
                ty,
                Instruction::Load {
                    pointer,
                    align,
                    volatile: false,
                },
            );
            for (&load, component) in accesses.iter().zip(components) {
                let index = self.u32(component as u32);
                let scalar = self
                    .body
                    .define(element, Instruction::ExtractElement { vector, index });
                self.values[dfg.result(load)] = Some(scalar);
            }
        }
        Some(accesses.len())
    }

    fn stored_vector(&mut self, ty: TypeId, scalars: &[ir::Value]) -> Value {
        if self.cfg.dfg.are_constants(scalars) {
            let numbers = scalars.iter().map(|&scalar| self.value(scalar)).collect();
            self.emitter.llvm.constant(ty, Constant::Aggregate(numbers))
        } else {
            self.put_together(ty, &mut scalars.iter().copied())
        }
    }
}
