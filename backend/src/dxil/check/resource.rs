//! The rules for resources, their handles, and the ops on them.

use midend::interface::*;
use midend::ir::{Def, Inst, InstData, Op, OpClass, Operand, Type, Value};
use midend::source::Span;

use super::code::Checker;
use crate::Result;
use crate::dxil::Binding;
use crate::dxil::operations::Operation;
use crate::dxil::types::class_name;

/// Refuses what Direct3D cannot bind.
pub fn check_type(
    interface: &Interface,
    ty: ResourceType,
    has_counter: bool,
    span: Span,
) -> Result {
    match ty.contents {
        Contents::Texels {
            component, count, ..
        } => {
            let size = component.storage().bytes() * u32::from(count);
            ensure!(
                size <= 16,
                span,
                "a texel holds at most 16 bytes, not {size}"
            );
        }
        Contents::Elements { stride, .. } => {
            ensure!(
                stride <= 2048,
                span,
                "a structured buffer's element holds at most 2048 bytes, not {stride}"
            );
            let aligned = interface.native_16bit || stride % 4 == 0;
            ensure!(
                aligned,
                span,
                "a structured buffer's stride must be a multiple of 4 bytes, not {stride}"
            );
        }
        Contents::Constants { size, .. } if ty.kind == ResourceKind::CBuffer => {
            ensure!(
                size <= 65536,
                span,
                "a constant buffer holds at most 65536 bytes, not {size}"
            );
        }
        _ => {}
    }
    let may_be_ordered = matches!(interface.profile.stage, Stage::Pixel | Stage::Library);
    let ordered = ty.flags.contains(ResourceFlags::RASTERIZER_ORDERED);
    ensure!(
        may_be_ordered || !ordered,
        span,
        "only pixel shaders can use rasterizer-ordered views"
    );
    let coherent = ty.flags.contains(ResourceFlags::GLOBALLY_COHERENT);
    ensure!(
        !(coherent && has_counter),
        span,
        "a buffer whose counter is used cannot be 'globallycoherent'"
    );
    ensure!(
        !(ty.flags.contains(ResourceFlags::REORDER_COHERENT) && has_counter),
        span,
        "a buffer whose counter is used cannot be 'reordercoherent'"
    );
    let writable_samples = ty.class == ResourceClass::Uav && ty.kind.is_multisampled();
    ensure!(
        interface.profile.model >= 7 || !writable_samples,
        span,
        "writable multisampled textures need shader model 6.7"
    );
    Ok(())
}

impl Checker<'_> {
    pub(super) fn handle(&mut self, inst: Inst) -> Result {
        match self.dfg[inst].op {
            Op::Handle(id) => self.index_within(id, self.constant(inst, Operand::Index)),
            op @ Op::HeapHandle(ty) => {
                check_type(
                    self.interface,
                    self.interface.resource_types[ty],
                    false,
                    self.span,
                )?;
                self.operation(op, Operation::of(op), Type::Void)
            }
            _ => refuse!(self.span, "DXIL has no operation for this"),
        }
    }

    fn index_within(&self, id: ResourceId, index: Option<u64>) -> Result {
        let Some(index) = index else { return Ok(()) };
        let Resource {
            ref name, count, ..
        } = self.interface.resources[id];
        let first = self.bindings.of(id).first;
        let room = if count == Resource::UNBOUNDED && first != Binding::UNASSIGNED {
            count - first
        } else {
            count
        };
        ensure!(
            index < room.into(),
            self.span,
            "the index {} is outside the array '{name}'",
            index as i32
        );
        Ok(())
    }

    /// The type of the resource behind `handle`.
    pub(super) fn resource_of(&self, handle: Value) -> Result<ResourceType> {
        self.ensure_initialized(handle)?;
        match self.interface.type_of_handle(self.dfg, handle) {
            Some(ty) => Ok(ty),
            None => refuse!(self.span, "cannot tell which resource is meant here"),
        }
    }

    pub(super) fn resource_op(&mut self, inst: Inst) -> Result {
        let InstData { op, ty, span, .. } = self.dfg[inst];
        let args = self.dfg.named(inst);
        let Some(handle) = args.get(Operand::Resource) else {
            return Ok(());
        };
        let resource = self.resource_of(handle)?;
        let is_writable = resource.class == ResourceClass::Uav;
        match op {
            Op::TextureLoad => {
                let offsets = args.all(Operand::TexelOffset);
                let has_offset = offsets
                    .iter()
                    .any(|&offset| self.dfg.def(offset) != Def::Absent);
                ensure!(
                    !(is_writable && has_offset),
                    span,
                    "a load from a writable texture takes no offset"
                );
                self.texel_offsets(offsets)?;
            }
            Op::ResourceAtomic(_) | Op::ResourceCompareExchange => {
                ensure!(
                    is_writable,
                    span,
                    "a '{}' cannot be changed",
                    class_name(resource)
                );
                ensure!(
                    ty.bits() >= 32,
                    span,
                    "atomic operations work only on 32-bit and 64-bit values"
                );
                ensure!(
                    ty != Type::I64 || self.model >= 6,
                    span,
                    "64-bit atomic operations need shader model 6.6"
                );
            }
            Op::UpdateCounter => self.counter(inst, resource)?,
            // From model 6.8 on, either kind of sampler will do.
            Op::CalculateLod if self.model >= 8 => {}
            Op::CalculateLod | Op::Gather | Op::GatherCmp => self.sampler(inst)?,
            Op::GatherRaw => {}
            _ if op.info().class == OpClass::Sample => self.sample(inst, resource)?,
            _ => {}
        }
        Ok(())
    }

    fn counter(&mut self, inst: Inst, buffer: ResourceType) -> Result {
        let step = self.immediate(inst, Operand::Step, "a counter's step")?;
        let handle = self.dfg.inst_of(self.dfg.named(inst)[Operand::Resource]);
        let handle = &self.dfg[handle.expect("the resource is known")];
        match handle.op {
            Op::Handle(_) if self.interface.is_library() => {}
            Op::Handle(id) => {
                let first_step = *self.counter_steps.entry(id).or_insert(step);
                ensure!(
                    step == first_step,
                    self.span,
                    "a shader may increment or decrement a buffer's counter, but not both"
                );
            }
            _ => check_type(self.interface, buffer, true, handle.span)?,
        }
        Ok(())
    }

    /// An op that compares needs a sampler that does, and no other op may have one.
    fn sampler(&self, inst: Inst) -> Result {
        let args = self.dfg.named(inst);
        let compares = args.get(Operand::Reference).is_some();
        let sampler = self.resource_of(args[Operand::Sampler])?;
        let wanted = if compares {
            "SamplerComparisonState"
        } else {
            "SamplerState"
        };
        ensure!(
            sampler.flags.contains(ResourceFlags::COMPARISON_SAMPLER) == compares,
            self.span,
            "this needs a '{wanted}'"
        );
        Ok(())
    }

    fn sample(&self, inst: Inst, texture: ResourceType) -> Result {
        let span = self.span;
        let args = self.dfg.named(inst);
        self.sampler(inst)?;
        if let Contents::Texels { component, .. } = texture.contents
            && component.storage().is_int()
        {
            ensure!(
                args.get(Operand::Reference).is_none(),
                span,
                "a texture of integers cannot be sampled with a comparison"
            );
            ensure!(
                self.model >= 7,
                span,
                "sampling a texture of integers needs shader model 6.7"
            );
        }
        self.texel_offsets(args.all(Operand::TexelOffset))?;
        if let Some(bias) = args.get(Operand::Bias)
            && let Some(bits) = self.planner.constant(bias)
        {
            let bias = f32::from_bits(bits as u32);
            ensure!(
                (-16.0..=15.99).contains(&bias),
                span,
                "the bias must be from -16 to 15.99, not {bias}"
            );
        }
        Ok(())
    }

    fn texel_offsets(&self, offsets: &[Value]) -> Result {
        if self.model >= 7 {
            return Ok(());
        }
        for &offset in offsets {
            match self.planner.constant(offset).map(|bits| bits as i32) {
                Some(texels) => ensure!(
                    (-8..=7).contains(&texels),
                    self.span,
                    "a texel offset must be from -8 to 7, not {texels}"
                ),
                None => ensure!(
                    !self.dfg.is_computed(offset),
                    self.span,
                    "before shader model 6.7, a texel offset must be a constant; unrolling a loop \
                     may make it one"
                ),
            }
        }
        Ok(())
    }
}
