//! Ops on resources, in the forms that each model has.

use midend::diagnostic::Warning;
use midend::interface::{
    Contents, ResourceClass, ResourceFlags, ResourceId, ResourceKind, ResourceType,
};
use midend::ir::{Def, Op, Type};

use super::Coder;
use super::call::Arguments;
use crate::Result;
use crate::bitcode::Value;
use crate::dxil::flags::Flags;
use crate::dxil::types::{Use, class_name, texel_component};

/// What is known of the handle that an op takes.
#[derive(Clone, Copy)]
struct Target {
    ty: ResourceType,
    /// `None` if it comes from a heap.
    resource: Option<ResourceId>,
    /// In a library, the validator cannot trace an element of an array back to its resource.
    traceable: bool,
}

impl Coder<'_, '_> {
    /// Emits an op whose first operand is a handle.
    pub(super) fn resource_op(&mut self) -> Result {
        let op = self.data.op;
        let span = self.data.span;
        let mut arguments = self.arguments()?;
        let target = self.target(0)?;
        match op {
            Op::CBufferLoad => return self.load_constants(target, &arguments),
            Op::RawLoad => return self.raw_load(target, &arguments),
            Op::RawStore => return self.raw_store(target, &arguments),
            Op::BufferLoad | Op::TextureLoad => return self.typed_load(target, arguments),
            Op::BufferStore | Op::TextureStore | Op::TextureStoreSample => {
                return self.typed_store(arguments);
            }
            Op::ResourceAtomic(kind) => {
                self.check_atomic(target)?;
                arguments.insert(1, self.u32(kind as u32));
            }
            Op::ResourceCompareExchange => self.check_atomic(target)?,
            Op::UpdateCounter => {
                let step = self.immediate(1, "a counter's step")?;
                if let Some(resource) = target.resource.filter(|_| !self.emitter.llvm.is_library())
                {
                    let same = *self.emitter.counter_steps.entry(resource).or_insert(step) == step;
                    ensure!(
                        same,
                        span,
                        "a shader may increment or decrement a buffer's counter, but not both"
                    );
                }
            }
            Op::Gather | Op::GatherCmp => self.check_sampler(op == Op::GatherCmp)?,
            Op::CalculateLod if self.model < 8 => self.check_sampler(false)?,
            Op::Sample | Op::SampleBias | Op::SampleLevel | Op::SampleGrad => {
                self.check_sample(target, false)?
            }
            Op::SampleCmp
            | Op::SampleCmpBias
            | Op::SampleCmpLevel
            | Op::SampleCmpLevelZero
            | Op::SampleCmpGrad => {
                self.check_sample(target, true)?;
            }
            _ => {}
        }
        let result = self.call(op, self.data.ty, &arguments)?;
        self.set_results(result)
    }

    fn target(&self, operand: usize) -> Result<Target> {
        let interface = &self.emitter.module.interface;
        match self.cfg.dfg.view(self.args[operand]) {
            Some((Op::Handle(id), _)) => {
                let resource = &interface.resources[id];
                Ok(Target {
                    ty: resource.ty,
                    resource: Some(id),
                    traceable: resource.count == 1 || !self.emitter.llvm.is_library(),
                })
            }
            Some((Op::HeapHandle(id), _)) => Ok(Target {
                ty: interface.resource_types[id],
                resource: None,
                traceable: false,
            }),
            _ => refuse!(self.data.span, "cannot tell which resource is meant here"),
        }
    }

    fn check_atomic(&mut self, target: Target) -> Result {
        let span = self.data.span;
        ensure!(
            target.ty.class == ResourceClass::Uav,
            span,
            "a '{}' cannot be changed",
            class_name(target.ty)
        );
        if self.data.ty == Type::I64 {
            ensure!(
                self.model >= 6,
                span,
                "64-bit atomic operations need shader model 6.6"
            );
            self.facts.model = self.facts.model.max(6);
            self.facts.flags |= if target.ty.kind.is_typed() {
                Flags::TYPED_ATOMIC64
            } else {
                Flags::empty()
            };
            self.facts.flags |= if target.traceable {
                Flags::empty()
            } else {
                Flags::HEAP_ATOMIC64
            };
        }
        Ok(())
    }

    fn check_sampler(&self, compares: bool) -> Result {
        let suits = self
            .target(1)?
            .ty
            .flags
            .contains(ResourceFlags::COMPARISON_SAMPLER)
            == compares;
        ensure!(
            suits,
            self.data.span,
            "this needs a '{}'",
            if compares {
                "SamplerComparisonState"
            } else {
                "SamplerState"
            }
        );
        Ok(())
    }

    fn check_sample(&mut self, texture: Target, compares: bool) -> Result {
        let op = self.data.op;
        let span = self.data.span;
        self.check_sampler(compares)?;
        if let Contents::Texels { component, .. } = texture.ty.contents
            && texel_component(component).storage().is_int()
        {
            ensure!(
                !compares,
                span,
                "a texture of integers cannot be sampled with a comparison"
            );
            ensure!(
                self.model >= 7,
                span,
                "sampling a texture of integers needs shader model 6.7"
            );
        }
        self.check_offsets(6, [6, 7, 8])?;

        let last = self.args.len() - 1;
        let float = |index| {
            self.constant_arg(index)
                .map(|bits| f32::from_bits(bits as u32))
        };
        if let (Op::SampleBias | Op::SampleCmpBias, Some(bias)) = (op, float(last - 1)) {
            ensure!(
                (-16.0..=15.99).contains(&bias),
                span,
                "the bias must be from -16 to 15.99, not {bias}"
            );
        }
        if !matches!(
            op,
            Op::SampleLevel | Op::SampleCmpLevel | Op::SampleCmpLevelZero
        ) {
            if !self.is_absent(last)
                && float(last) != Some(0.0)
                && self.emitter.options.validator >= 8
            {
                self.facts.flags |= Flags::TILED_RESOURCES;
            }
            // The validator lets the last of these ops decide.
            self.facts.flags.set(
                Flags::COMPARE_GRADIENT_OR_BIAS,
                matches!(op, Op::SampleCmpBias | Op::SampleCmpGrad),
            );
        }
        Ok(())
    }

    /// The three offsets start at `first`. Those at `flagged` make the shader advanced if they are computed.
    fn check_offsets(&mut self, first: usize, flagged: [usize; 3]) -> Result {
        for index in first..first + 3 {
            match self.cfg.dfg.def(self.args[index]) {
                Def::Const(bits) if self.model < 7 => {
                    ensure!(
                        (-8..=7).contains(&(bits as i32)),
                        self.data.span,
                        "a texel offset must be from -8 to 7, not {}",
                        bits as i32
                    );
                }
                Def::Result(_) | Def::Param => {
                    ensure!(
                        self.model >= 7,
                        self.data.span,
                        "before shader model 6.7, a texel offset must be a constant; unrolling a loop may make it one"
                    );
                    self.facts.flags |= if flagged.contains(&index) {
                        Flags::ADVANCED_TEXTURE_OPS
                    } else {
                        Flags::empty()
                    };
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn load_constants(&mut self, buffer: Target, arguments: &[Value]) -> Result {
        let ty = self.data.ty;
        let width = if self.emitter.module.interface.native_16bit {
            ty.bytes()
        } else {
            ty.bytes().max(4)
        };
        let row = self.constant_arg(1);
        let used: smallvec::SmallVec<[usize; 8]> = (0..self.data.results.len())
            .filter(|&index| self.is_used(index))
            .collect();
        if let (Some(row), Contents::Constants { size, .. }) = (row, buffer.ty.contents)
            && row * 16 >= size.into()
        {
            self.warn(
                Warning::FoldedArrayBounds,
                "this reads past the end of the constant buffer".into(),
            );
            let zero = self.bits(ty, 0);
            used.into_iter()
                .for_each(|index| self.set_result(index, zero));
            return Ok(());
        }
        if let Some(resource) = buffer.resource {
            let offset = |&index: &usize| {
                (
                    resource,
                    row.map(|row| row as u32 * 16 + index as u32 * width),
                )
            };
            self.emitter.constant_reads.extend(used.iter().map(offset));
        }
        if buffer.ty.kind != ResourceKind::TBuffer {
            let row = self.call(Op::CBufferLoad, ty, arguments)?;
            return self.set_results(row);
        }

        // A texture buffer is read as four words.
        let arguments = [arguments[0], arguments[1], self.undef(Type::I32)];
        let words = self.evaluate(Op::BufferLoad, Type::I32, &arguments)?;
        for index in used {
            let value = if width == 8 {
                self.join_words(words, index)?
            } else {
                self.narrow_constant(words, index as u32 * width, width)
            };
            self.set_result(index, value);
        }
        Ok(())
    }

    /// The value that takes `width` bytes at `offset` in `words`.
    fn narrow_constant(&mut self, words: Value, offset: u32, width: u32) -> Value {
        let ty = self.data.ty;
        let mut value = self.extract(words, offset as usize / 4);
        if !offset.is_multiple_of(4) {
            let half = self.u32(16);
            value = self.binary(Op::LShr, value, half);
        }
        let steps: &[_] = match (ty, width) {
            (Type::F32, _) => &[(Op::Bitcast, Type::F32)],
            (Type::F16, 4) => &[(Op::Bitcast, Type::F32), (Op::FTrunc, Type::F16)],
            (Type::F16, _) => &[(Op::Trunc, Type::I16), (Op::Bitcast, Type::F16)],
            (Type::I16, _) => &[(Op::Trunc, Type::I16)],
            _ => &[],
        };
        steps
            .iter()
            .fold(value, |value, &(op, to)| self.cast(op, value, to))
    }

    fn typed_load(&mut self, target: Target, mut arguments: Arguments) -> Result {
        let op = self.data.op;
        let ty = self.data.ty;
        let writable = target.ty.class == ResourceClass::Uav;
        if writable
            && matches!(target.ty.contents, Contents::Texels { count: 2.., .. })
            && (target.traceable || self.model >= 6)
        {
            self.facts.flags |= Flags::TYPED_UAV_LOADS;
        }
        if op == Op::BufferLoad {
            arguments.push(self.undef(Type::I32));
        } else {
            ensure!(
                !writable || (5..8).all(|index| self.is_absent(index)),
                self.data.span,
                "a load from a writable texture takes no offset"
            );
            // The validator overlooks the second offset of a load.
            self.check_offsets(5, [5, 7, 7])?;
        }
        if ty.bits() == 64 {
            let words = self.evaluate(op, Type::I32, &arguments)?;
            return self.set_wide_results(words, 0);
        }
        let texel = self.call(op, ty, &arguments)?;
        self.set_results(texel)
    }

    fn typed_store(&mut self, mut arguments: Arguments) -> Result {
        let op = self.data.op;
        let mut ty = self.data.ty;
        if op == Op::BufferStore {
            arguments.insert(2, self.undef(Type::I32));
        }
        let first = if op == Op::BufferStore { 3 } else { 4 };
        if ty.bits() == 64 {
            let words = self.split_words(&arguments[first..first + 2])?;
            arguments[first..first + 4].copy_from_slice(&words);
            ty = Type::I32;
        }
        arguments.insert(first + 4, self.bits(Type::I8, 0b1111));
        self.call(op, ty, &arguments).map(drop)
    }

    fn raw_load(&mut self, buffer: Target, address: &[Value]) -> Result {
        let ty = self.data.ty;
        let count = (0..4)
            .rev()
            .find(|&index| self.is_used(index))
            .map_or(1, |last| last + 1);
        if ty.bits() < 64 || self.model >= 3 {
            let values = self.load_values(buffer, address, ty, count)?;
            return self.set_results(Some(values));
        }
        for first in (0..count).step_by(2) {
            let address = self.advance(buffer, address, 8 * first as u32);
            let words =
                self.load_values(buffer, &address, Type::I32, 2 * (count - first).min(2))?;
            self.set_wide_results(words, first)?;
        }
        Ok(())
    }

    fn raw_store(&mut self, buffer: Target, arguments: &[Value]) -> Result {
        let (address, values) = arguments.split_at(3);
        if self.data.ty.bits() < 64 || self.model >= 3 {
            return self.store_values(buffer, address, self.data.ty, values);
        }
        for (pair, offset) in values.chunks(2).zip([0, 16]) {
            let address = self.advance(buffer, address, offset);
            let words = self.split_words(pair)?;
            self.store_values(buffer, &address, Type::I32, &words)?;
        }
        Ok(())
    }

    fn load_values(
        &mut self,
        buffer: Target,
        address: &[Value],
        ty: Type,
        count: usize,
    ) -> Result<Value> {
        if self.model < 2 {
            return self.evaluate(Op::BufferLoad, ty, address);
        }
        let arguments = [
            address[0],
            address[1],
            address[2],
            self.bits(Type::I8, (1 << count) - 1),
            self.alignment(buffer),
        ];
        self.evaluate(Op::RawLoad, ty, &arguments)
    }

    fn store_values(
        &mut self,
        buffer: Target,
        address: &[Value],
        ty: Type,
        values: &[Value],
    ) -> Result {
        let mut arguments: Arguments = address.iter().chain(values).copied().collect();
        arguments.resize(address.len() + 4, self.undef(ty));
        arguments.push(self.bits(Type::I8, (1 << values.len()) - 1));
        if self.model >= 2 {
            arguments.push(self.alignment(buffer));
        }
        self.call(
            if self.model < 2 {
                Op::BufferStore
            } else {
                Op::RawStore
            },
            ty,
            &arguments,
        )
        .map(drop)
    }

    /// A byte address promises no more than four bytes, whatever is there.
    fn alignment(&mut self, buffer: Target) -> Value {
        let llvm = &mut self.emitter.llvm;
        let scalar = llvm.scalar(self.data.ty);
        let most = match buffer.ty.contents {
            Contents::Elements { ty, .. } => llvm.data(ty, Use::Buffer),
            _ => llvm.i32,
        };
        let bytes = llvm.layout(scalar).1.min(llvm.layout(most).1);
        llvm.u32(bytes)
    }

    fn advance(&mut self, buffer: Target, address: &[Value], bytes: u32) -> [Value; 3] {
        let mut address = [address[0], address[1], address[2]];
        let offset = if buffer.ty.kind == ResourceKind::StructuredBuffer {
            2
        } else {
            1
        };
        address[offset] = self.offset(address[offset], bytes);
        address
    }

    /// Makes the two 64-bit values in `words` the results from `first` on.
    fn set_wide_results(&mut self, words: Value, first: usize) -> Result {
        for index in 0..2 {
            if self.is_used(first + index) {
                let value = self.join_words(words, index)?;
                self.set_result(first + index, value);
            }
        }
        if first == 0 {
            self.set_status(words)
        } else {
            Ok(())
        }
    }

    fn join_words(&mut self, words: Value, index: usize) -> Result<Value> {
        let halves = [2 * index, 2 * index + 1].map(|index| self.extract(words, index));
        if self.data.ty == Type::F64 {
            return self.evaluate(Op::MakeDouble, Type::F64, &halves);
        }
        let [low, high] = halves.map(|half| self.cast(Op::ZExt, half, Type::I64));
        let shift = self.bits(Type::I64, 32);
        let high = self.binary(Op::Shl, high, shift);
        Ok(self.binary(Op::Or, low, high))
    }

    fn split_words(&mut self, values: &[Value]) -> Result<Arguments> {
        let mut words = Arguments::new();
        for &value in values {
            if let Some(bits) = self.emitter.llvm.as_number(value) {
                // Splitting it at run time would ask the device for 64-bit ops.
                words.push(self.u32(bits as u32));
                words.push(self.u32((bits >> 32) as u32));
            } else if self.data.ty == Type::F64 {
                let pair = self.evaluate(Op::SplitDouble, Type::F64, &[value])?;
                words.extend([0, 1].map(|index| self.extract(pair, index)));
            } else {
                let shift = self.bits(Type::I64, 32);
                let high = self.binary(Op::LShr, value, shift);
                words.extend([value, high].map(|half| self.cast(Op::Trunc, half, Type::I32)));
            }
        }
        Ok(words)
    }
}
