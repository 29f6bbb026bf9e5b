//! Ops on resources: the arguments that DXIL adds to them, and the flags that they raise.
//!
//! The validator works the flags out again, in DXC's `lib/DXIL/DxilShaderFlags.cpp`, and demands
//! the same bits. So its oversights are ours too.

use midend::interface::{Contents, ResourceClass, ResourceId, ResourceKind, ResourceType};
use midend::ir::{AtomicOp, Def, Op, OpClass, Operand, ROW_BYTES, ResultShape, Type};

use super::call::Arguments;
use super::{ConstantRead, FunctionEmitter};
use crate::bitcode::Value;
use crate::dxil::flags::Flags;
use crate::dxil::operations::encoded_access;
use crate::dxil::sizes;
use crate::dxil::types::Use;

/// What is known of the resource that an op takes.
#[derive(Clone, Copy)]
pub(super) struct Accessed {
    ty: ResourceType,
    /// `None` if it comes from a heap.
    resource: Option<ResourceId>,
    /// In a library, the validator cannot trace an element of an array back to its resource.
    is_traceable: bool,
}

/// The operands of a raw access that say where it goes.
#[derive(Clone, Copy)]
struct RawAddress {
    handle: Value,
    index: Value,
    element_offset: Value,
}

impl FunctionEmitter<'_, '_> {
    /// Emits an op that has an `Operand::Resource`.
    pub(super) fn resource_op(&mut self) {
        let op = self.data.op;
        let mut arguments = self.arguments();
        let accessed = self.accessed();
        match op {
            Op::CBufferLoad => return self.load_constants(accessed, arguments),
            Op::RawLoad => return self.raw_load(accessed, &arguments),
            Op::RawStore => return self.raw_store(accessed, &arguments),
            Op::BufferLoad | Op::TextureLoad => return self.typed_load(accessed, arguments),
            Op::BufferStore | Op::TextureStore | Op::TextureStoreSample => {
                return self.typed_store(arguments);
            }
            Op::ResourceAtomic(kind) => {
                self.note_atomic(accessed);
                let before_coordinate = self.named().positions(Operand::Coordinate).start;
                arguments.insert(before_coordinate, self.u32(atomic_code(kind)));
            }
            Op::ResourceCompareExchange => self.note_atomic(accessed),
            _ if op.info().class == OpClass::Sample => self.note_sample(),
            _ => {}
        }
        let result = self.call(op, self.data.ty, &arguments);
        self.set_results(result);
    }

    pub(super) fn accessed(&self) -> Accessed {
        let interface = &self.emitter.module.interface;
        match self.cfg.dfg.view(self.named()[Operand::Resource]) {
            Some((Op::Handle(id), _)) => Accessed {
                ty: interface.resources[id].ty,
                resource: Some(id),
                is_traceable: interface.resources[id].count == 1 || !interface.is_library(),
            },
            Some((Op::HeapHandle(id), _)) => Accessed {
                ty: interface.resource_types[id],
                resource: None,
                is_traceable: false,
            },
            _ => unreachable!("the check knows each resource"),
        }
    }

    fn note_atomic(&mut self, accessed: Accessed) {
        if self.data.ty != Type::I64 {
            return;
        }
        self.needs.model = self.needs.model.max(6);
        if accessed.ty.kind.is_typed() {
            self.needs.flags |= Flags::TYPED_ATOMIC64;
        }
        if !accessed.is_traceable {
            self.needs.flags |= Flags::HEAP_ATOMIC64;
        }
    }

    fn note_sample(&mut self) {
        let dfg = &self.cfg.dfg;
        let args = self.named();
        if args
            .all(Operand::TexelOffset)
            .iter()
            .any(|&offset| dfg.is_computed(offset))
        {
            self.needs.flags |= Flags::ADVANCED_TEXTURE_OPS;
        }
        let Some(clamp) = args.get(Operand::Clamp) else {
            return;
        };
        let is_zero = self
            .constant(Operand::Clamp)
            .is_some_and(|bits| f32::from_bits(bits as u32) == 0.0);
        if dfg.def(clamp) != Def::Absent && !is_zero && self.emitter.options.validator >= 8 {
            self.needs.flags |= Flags::TILED_RESOURCES;
        }
        // The validator lets the last op with a clamp decide.
        let is_new = matches!(self.data.op, Op::SampleCmpBias | Op::SampleCmpGrad);
        self.needs
            .flags
            .set(Flags::COMPARE_GRADIENT_OR_BIAS, is_new);
    }

    fn load_constants(&mut self, buffer: Accessed, mut arguments: Arguments) {
        let ty = self.data.ty;
        let width = sizes::of_scalar(&self.emitter.module.interface, ty);
        if let Some(buffer) = buffer.resource {
            let row = self.constant(Operand::Row);
            for index in 0..self.data.results.len() {
                if self.is_used(index) {
                    let offset = row.map(|row| row as u32 * ROW_BYTES + index as u32 * width);
                    self.emitter
                        .constant_reads
                        .push(ConstantRead { buffer, offset });
                }
            }
        }
        if buffer.ty.kind == ResourceKind::TBuffer {
            arguments.push(self.undef(Type::I32));
            let words = self.evaluate(Op::BufferLoad, Type::I32, &arguments);
            self.set_results_from_row(words, width);
        } else {
            let row = self.call(Op::CBufferLoad, ty, &arguments);
            self.set_results(row);
        }
    }

    fn typed_load(&mut self, accessed: Accessed, mut arguments: Arguments) {
        let has_several_channels =
            matches!(accessed.ty.contents, Contents::Texels { count: 2.., .. });
        if accessed.ty.class == ResourceClass::Uav
            && has_several_channels
            && (accessed.is_traceable || self.model >= 6)
        {
            self.needs.flags |= Flags::TYPED_UAV_LOADS;
        }
        // The validator overlooks the second offset of a load.
        if let &[x, _, z] = self.named().all(Operand::TexelOffset)
            && (self.cfg.dfg.is_computed(x) || self.cfg.dfg.is_computed(z))
        {
            self.needs.flags |= Flags::ADVANCED_TEXTURE_OPS;
        }
        if self.data.op == Op::BufferLoad {
            let element_offset = self.undef(Type::I32);
            arguments.push(element_offset);
        }
        let (op, ty) = encoded_access(self.data.op, self.data.ty, self.model);
        let texel = self.evaluate(op, ty, &arguments);
        if ty == self.data.ty {
            self.set_results(Some(texel));
        } else {
            self.set_wide_results(texel, 0);
        }
    }

    fn typed_store(&mut self, mut arguments: Arguments) {
        const ALL_CHANNELS: u64 = 0b1111;
        let (op, ty) = encoded_access(self.data.op, self.data.ty, self.model);
        let values = self.named().positions(Operand::Value);
        let element_offset = (op == Op::BufferStore).then(|| self.undef(Type::I32));
        if ty != self.data.ty {
            let words = self.split_words(&arguments[values.clone()][..2]);
            arguments[values.clone()].copy_from_slice(&words);
        }
        arguments.insert(values.end, self.bits(Type::I8, ALL_CHANNELS));
        if let Some(element_offset) = element_offset {
            arguments.insert(values.start, element_offset);
        }
        self.call(op, ty, &arguments);
    }

    fn raw_load(&mut self, buffer: Accessed, arguments: &[Value]) {
        let address = self.raw_address(arguments);
        let last_used = (0..ResultShape::STATUS).rfind(|&index| self.is_used(index));
        let count = last_used.map_or(1, |last| last + 1);
        let (_, ty) = encoded_access(Op::RawLoad, self.data.ty, self.model);
        if ty == self.data.ty {
            let values = self.load_values(buffer, address, count);
            return self.set_results(Some(values));
        }
        for first in (0..count).step_by(2) {
            let address = self.advance(buffer, address, 8 * first as u32);
            let words = self.load_values(buffer, address, 2 * (count - first).min(2));
            self.set_wide_results(words, first);
        }
    }

    fn raw_store(&mut self, buffer: Accessed, arguments: &[Value]) {
        let address = self.raw_address(arguments);
        let values = Op::RawStore.named(arguments).all(Operand::Value);
        let (_, ty) = encoded_access(Op::RawStore, self.data.ty, self.model);
        if ty == self.data.ty {
            return self.store_values(buffer, address, values);
        }
        for (pair, offset) in values.chunks(2).zip([0, 16]) {
            let address = self.advance(buffer, address, offset);
            let words = self.split_words(pair);
            self.store_values(buffer, address, &words);
        }
    }

    fn raw_address(&self, arguments: &[Value]) -> RawAddress {
        let arguments = self.data.op.named(arguments);
        RawAddress {
            handle: arguments[Operand::Resource],
            index: arguments[Operand::Index],
            element_offset: arguments[Operand::ElementOffset],
        }
    }

    fn advance(&mut self, buffer: Accessed, mut address: RawAddress, bytes: u32) -> RawAddress {
        let counts_bytes = match buffer.ty.kind {
            ResourceKind::StructuredBuffer => &mut address.element_offset,
            _ => &mut address.index,
        };
        *counts_bytes = self.offset(*counts_bytes, bytes);
        address
    }

    fn load_values(&mut self, buffer: Accessed, address: RawAddress, count: usize) -> Value {
        let (op, ty) = encoded_access(Op::RawLoad, self.data.ty, self.model);
        let mut arguments =
            Arguments::from_slice(&[address.handle, address.index, address.element_offset]);
        if op == Op::RawLoad {
            arguments.push(self.bits(Type::I8, (1 << count) - 1));
            arguments.push(self.alignment(buffer));
        }
        self.evaluate(op, ty, &arguments)
    }

    fn store_values(&mut self, buffer: Accessed, address: RawAddress, values: &[Value]) {
        let (op, ty) = encoded_access(Op::RawStore, self.data.ty, self.model);
        let mut arguments =
            Arguments::from_slice(&[address.handle, address.index, address.element_offset]);
        let after_values = arguments.len() + 4;
        arguments.extend_from_slice(values);
        arguments.resize(after_values, self.undef(ty));
        arguments.push(self.bits(Type::I8, (1 << values.len()) - 1));
        if op == Op::RawStore {
            arguments.push(self.alignment(buffer));
        }
        self.call(op, ty, &arguments);
    }

    /// A byte address promises no more than four bytes, whatever is there.
    pub(super) fn alignment(&mut self, buffer: Accessed) -> Value {
        let llvm = &mut self.emitter.llvm;
        let scalar = llvm.scalar(self.data.ty);
        let most = match buffer.ty.contents {
            Contents::Elements { ty, .. } => llvm.data(ty, Use::Buffer),
            _ => llvm.i32,
        };
        let bytes = llvm.alignment(scalar).min(llvm.alignment(most));
        llvm.u32(bytes)
    }
}

/// `AtomicBinOpCode` in DXC's `DxilConstants.h`.
fn atomic_code(kind: AtomicOp) -> u32 {
    match kind {
        AtomicOp::Add => 0,
        AtomicOp::And => 1,
        AtomicOp::Or => 2,
        AtomicOp::Xor => 3,
        AtomicOp::SMin => 4,
        AtomicOp::SMax => 5,
        AtomicOp::UMin => 6,
        AtomicOp::UMax => 7,
        AtomicOp::Exchange => 8,
    }
}
