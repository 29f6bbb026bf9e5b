//! Mesh shaders, whose outputs are a workgroup variable that is copied out at the end.

use midend::ir::{BarrierMode, Op, Value};
use naga::{Binding, BuiltIn, MeshStageInfo, TypeInner};

use super::{Item, Lowering};
use crate::error::Result;
use crate::memory::Offset;
use crate::vulkan::{Attributes, Marks, Place, begin_shared_loop, end_shared_loop};

/// The vertices or the primitives of a mesh.
#[derive(Clone, Copy)]
pub struct Outputs {
    /// Where the shader has left them, and how many.
    written: Place,
    count: Place,
    most: u32,
    signature: Place,
}

impl Lowering<'_> {
    /// The vertices, then the primitives.
    pub(super) fn declare_mesh(&mut self, mesh: &MeshStageInfo) -> Result<[Outputs; 2]> {
        if let Some(most) = mesh.max_vertices_override {
            let item = self.module_expression(most)?;
            self.shader.modes.max_vertices = self.positive(item, "the number of vertices")?;
        }
        if let Some(most) = mesh.max_primitives_override {
            let item = self.module_expression(most)?;
            self.shader.modes.max_primitives = self.positive(item, "the number of primitives")?;
        }
        let modes = self.shader.modes;
        Ok([
            self.mesh_outputs(
                mesh,
                [BuiltIn::Vertices, BuiltIn::VertexCount],
                modes.max_vertices,
            )?,
            self.mesh_outputs(
                mesh,
                [BuiltIn::Primitives, BuiltIn::PrimitiveCount],
                modes.max_primitives,
            )?,
        ])
    }

    fn mesh_outputs(
        &mut self,
        mesh: &MeshStageInfo,
        [array, count]: [BuiltIn; 2],
        most: u32,
    ) -> Result<Outputs> {
        let written = self.mesh_member(mesh, array)?;
        let mut attributes = Attributes::default();
        attributes
            .marks
            .set(Marks::PER_PRIMITIVE, array == BuiltIn::Primitives);
        Ok(Outputs {
            written,
            count: self.mesh_member(mesh, count)?,
            most,
            signature: self
                .shader
                .declare_output(written.ty, "output", &attributes, None)?,
        })
    }

    fn mesh_member(&mut self, mesh: &MeshStageInfo, built_in: BuiltIn) -> Result<Place> {
        let ty = self.module.global_variables[mesh.output_variable].ty;
        let (Item::Place(whole), TypeInner::Struct { members, .. }) = (
            self.global(mesh.output_variable)?,
            &self.module.types[ty].inner,
        ) else {
            unreachable!("naga has validated the variable")
        };
        let binding = Some(Binding::BuiltIn(built_in));
        let index = members.iter().position(|member| member.binding == binding);
        let index = index.expect("naga has validated the members");
        self.shader.part_of(whole, Offset::constant(index as u32))
    }

    /// The threads of the group share the work.
    pub(super) fn write_mesh(&mut self, outputs: [Outputs; 2]) -> Result {
        self.shader
            .barrier(BarrierMode::SYNC_GROUP | BarrierMode::GROUP_SHARED)?;
        let mut counts = Vec::new();
        for Outputs { count, most, .. } in outputs {
            let count = self.shader.load(count)?[0];
            counts.push(self.shader.b.op_imm(Op::UMin, count, most.into()));
        }
        self.shader.b.emit(Op::SetMeshOutputCounts, &counts);
        for (outputs, count) in outputs.into_iter().zip(counts) {
            self.copy_outputs(outputs, count)?;
        }
        Ok(())
    }

    fn copy_outputs(&mut self, outputs: Outputs, count: Value) -> Result {
        let threads = self.shader.thread_count();
        let b = &mut self.shader.b;
        let index = begin_shared_loop(b, count);
        let at = Offset::of(b, index);
        let from = self.shader.part_of(outputs.written, at)?;
        let to = self.shader.part_of(outputs.signature, at)?;
        let leaves = self.shader.load(from)?;
        self.shader.store(to, &leaves)?;
        end_shared_loop(&mut self.shader.b, index, threads);
        Ok(())
    }
}
