//! What a stage tells a thread about itself, and what only one stage can do.

use midend::interface::{MeshTopology, Properties, SystemValue};
use midend::ir::{BarrierMode, Inst, Op, OpClass, Operand, Type};
use rspirv::spirv::{BuiltIn, Capability, Op as Spv, Scope, StorageClass};

use super::Code;
use crate::spirv::built_ins;
use crate::spirv::writer::{Id, Scalar, UINT, Words, Writer};

/// The built-in that `op` reads, and the semantic by which the source asked for it.
fn built_in_of(op: Op) -> Option<(BuiltIn, Option<SystemValue>)> {
    let (built_in, semantic) = match op {
        Op::WaveLaneIndex => return Some((BuiltIn::SubgroupLocalInvocationId, None)),
        Op::WaveLaneCount => return Some((BuiltIn::SubgroupSize, None)),
        Op::ThreadId => (BuiltIn::GlobalInvocationId, SystemValue::DispatchThreadId),
        Op::GroupId => (BuiltIn::WorkgroupId, SystemValue::GroupId),
        Op::ThreadIdInGroup => (BuiltIn::LocalInvocationId, SystemValue::GroupThreadId),
        Op::ThreadIndexInGroup => (BuiltIn::LocalInvocationIndex, SystemValue::GroupIndex),
        Op::SampleIndex => (BuiltIn::SampleId, SystemValue::SampleIndex),
        Op::Coverage => (BuiltIn::SampleMask, SystemValue::Coverage),
        Op::InnerCoverage => (BuiltIn::FullyCoveredEXT, SystemValue::InnerCoverage),
        Op::ViewId => (BuiltIn::ViewIndex, SystemValue::ViewId),
        Op::StartVertexLocation => (BuiltIn::BaseVertex, SystemValue::StartVertexLocation),
        Op::StartInstanceLocation => (BuiltIn::BaseInstance, SystemValue::StartInstanceLocation),
        Op::PrimitiveId => (BuiltIn::PrimitiveId, SystemValue::PrimitiveId),
        Op::GsInstanceId => (BuiltIn::InvocationId, SystemValue::GsInstanceId),
        Op::OutputControlPointId => (BuiltIn::InvocationId, SystemValue::OutputControlPointId),
        Op::DomainLocation => (BuiltIn::TessCoord, SystemValue::DomainLocation),
        _ => return None,
    };
    Some((built_in, Some(semantic)))
}

impl Code<'_, '_> {
    pub(super) fn system(&mut self, inst: Inst) {
        let op = self.dfg[inst].op;
        let named = self.dfg.named(inst);
        if let Some((built_in, semantic)) = built_in_of(op) {
            let axis = named
                .get(Operand::Axis)
                .map(|axis| self.immediate(axis, "an axis"));
            let part = if op == Op::Coverage { Some(0) } else { axis };
            let value = self.built_in(built_in, semantic, part.as_slice());
            let own = Scalar::plain(self.dfg.ty(self.dfg.result(inst)));
            let value = self
                .w
                .convert(value, built_ins::shape(built_in).scalar, own, 1);
            return self.define(inst, value);
        }
        match op {
            Op::IsHelperLane => {
                let is_helper = self.is_helper_lane();
                self.define(inst, is_helper);
            }
            Op::Discard => self.discard(named[Operand::Condition]),
            Op::ReadClock => self.read_clock(inst),
            Op::EmitStream => self.stream_op(inst, Spv::EmitVertex, Spv::EmitStreamVertex),
            Op::CutStream => self.stream_op(inst, Spv::EndPrimitive, Spv::EndStreamPrimitive),
            Op::SetMeshOutputCounts => {
                let counts = self.ids_of(self.dfg.args(inst));
                self.w.act(Spv::SetMeshOutputsEXT, &counts);
            }
            Op::EmitIndices => self.emit_indices(inst),
            Op::MeshPayload(_) => self.address(inst),
            Op::DispatchMesh(_) => self.dispatch_mesh(inst),
            Op::Reinterpolate(_) => self
                .w
                .refuse("only an input of the pixel shader can be evaluated elsewhere"),
            Op::RenderTargetSampleCount | Op::RenderTargetSamplePosition => {
                self.w
                    .refuse("in Vulkan a shader cannot ask about the samples of its render target");
            }
            _ => _ = self.unsupported(op),
        }
    }

    /// The scalar that `indices` lead to in a built-in input.
    pub(super) fn built_in(
        &mut self,
        built_in: BuiltIn,
        semantic: Option<SystemValue>,
        indices: &[u32],
    ) -> Id {
        let variable = self.stage.varyings.input(self.w, built_in, semantic);
        let shape = built_ins::shape(built_in);
        let load = |w: &mut Writer| {
            let ty = shape.declare(w);
            w.op(Spv::Load, ty, &[variable])
        };
        let whole = if built_ins::is_volatile(built_in, self.stage.entry.stage(), self.w.version) {
            load(self.w)
        } else {
            self.preload(variable, &[], load)
        };
        self.extract(whole, shape.scalar.ty, indices)
    }

    /// The scalar that `indices` lead to in a value.
    pub(super) fn extract(&mut self, whole: Id, ty: Type, indices: &[u32]) -> Id {
        if indices.is_empty() {
            return whole;
        }
        let mut operands = Words::from_slice(&[whole]);
        operands.extend_from_slice(indices);
        self.w.compute(Spv::CompositeExtract, ty, &operands)
    }

    fn read_clock(&mut self, inst: Inst) {
        let scope = self.immediate(
            self.dfg.named(inst)[Operand::ClockScope],
            "the scope of a clock",
        );
        if !matches!(
            Scope::from_u32(scope),
            Some(Scope::Subgroup | Scope::Device)
        ) {
            self.w
                .refuse("the scope of a clock is vk::SubgroupScope or vk::DeviceScope");
        }
        self.w.require(Capability::ShaderClockKHR);
        let scope = self.w.uint(scope);
        let time = self.w.compute(Spv::ReadClockKHR, Type::I64, &[scope]);
        self.define(inst, time);
    }

    fn stream_op(&mut self, inst: Inst, with_one_stream: Spv, with_several: Spv) {
        let Properties::Geometry(geometry) = self.stage.entry.properties else {
            return self.w.refuse("only a geometry shader has streams");
        };
        if geometry.streams[1].is_none() {
            return self.w.act(with_one_stream, &[]);
        }
        self.w.require(Capability::GeometryStreams);
        let stream = self.immediate(
            self.dfg.named(inst)[Operand::Stream],
            "the choice of a stream",
        );
        let stream = self.w.uint(stream);
        self.w.act(with_several, &[stream]);
    }

    fn emit_indices(&mut self, inst: Inst) {
        let Properties::Mesh(mesh) = self.stage.entry.properties else {
            unreachable!("only a mesh shader has indices")
        };
        let (built_in, len) = match mesh.topology {
            MeshTopology::Line => (BuiltIn::PrimitiveLineIndicesEXT, 2),
            MeshTopology::Triangle => (BuiltIn::PrimitiveTriangleIndicesEXT, 3),
        };
        let named = self.dfg.named(inst);
        let array = self
            .stage
            .varyings
            .indices(self.w, built_in, mesh.max_primitives.max(1));
        let primitive = self.id(named[Operand::Primitive]);
        let corners = self.vector(&named.all(Operand::Vertex)[..len]);
        let ty = self.w.vector_type(UINT, len);
        let pointer = self.w.access(array, StorageClass::Output, &[primitive], ty);
        self.w.act(Spv::Store, &[pointer, corners]);
    }

    /// Direct3D's op waits for the group and then returns. SPIR-V's does neither.
    fn dispatch_mesh(&mut self, inst: Inst) {
        let named = self.dfg.named(inst);
        if self.does_more_after(inst) {
            self.w.refuse(
                "in Vulkan 'DispatchMesh' ends the shader, so nothing may be written after it",
            );
        }
        self.synchronize(BarrierMode::SYNC_GROUP | BarrierMode::GROUP_SHARED);
        let mut operands = self.ids_of(named.all(Operand::GroupCount));
        operands.push(self.pointer(named[Operand::Payload]).variable);
        self.end_block(Spv::EmitMeshTasksEXT, &operands);
    }

    /// Whether an op that writes a resource comes later than `dispatch`.
    fn does_more_after(&self, dispatch: Inst) -> bool {
        let mut is_after = false;
        let mut does_more = false;
        self.tree.walk(self.tree.body, |inst| {
            let data = &self.dfg[inst];
            does_more |=
                is_after && data.op.info().class == OpClass::Resource && !data.writes().is_empty();
            is_after |= inst == dispatch;
        });
        does_more
    }
}
