//! Mesh shaders, which write their outputs as they go, and the task shaders that start them.

use midend::interface::{Mesh, MeshTopology, Properties, Topology};
use midend::ir::{Hint, IntPredicate, Op, Type, Value, Values};
use rspirv::spirv::BuiltIn;

use super::records::RecordKind;
use super::signature::{Link, Varying};
use super::{Place, Root, Shader};
use crate::error::Result;
use crate::memory::{Position, Vectors, Vertex};

impl Shader<'_> {
    /// Writes some scalars of a number among the outputs of one vertex or primitive.
    pub(super) fn write_mesh_output(
        &mut self,
        place: &Place,
        vectors: &Vectors,
        scalars: &[(Position, Value)],
    ) -> Result {
        let Root::Signature {
            first,
            index,
            vertex,
        } = place.root
        else {
            unreachable!("this is no signature")
        };
        let slot = self.signature.slots[first as usize].clone();
        let (true, Vertex::At(vertex)) = (slot.is_output, vertex) else {
            refuse!("an input cannot be written");
        };
        let varyings =
            &self.signature.mesh_scalars[slot.scalars.start as usize..slot.scalars.end as usize];
        let varyings = varyings.to_vec();
        if let Link::BuiltIn(
            BuiltIn::PrimitiveLineIndicesEXT | BuiltIn::PrimitiveTriangleIndicesEXT,
        ) = varyings[0].link
        {
            return self.write_indices(vertex, scalars, varyings.len());
        }
        for &(position, value) in scalars {
            let index = index
                .times(self.types[place.ty].leaves)
                .plus(vectors.leaf(position));
            let candidates = varyings.iter().skip(index.constant as usize);
            let Some(dynamic) = index.dynamic() else {
                for varying in candidates.take(1) {
                    self.write_mesh_scalar(varying, varyings.len(), vertex, value)?;
                }
                continue;
            };
            // An output cannot be read back to select from, so a run-time index takes branches.
            for (varying, steps) in candidates.step_by(index.scale() as usize).zip(0..) {
                self.spend(1)?;
                let is_meant = self.b.op_imm(Op::ICmp(IntPredicate::Eq), dynamic, steps);
                self.b.begin_if(is_meant, Hint::None);
                self.write_mesh_scalar(varying, varyings.len(), vertex, value)?;
                self.b.end();
            }
        }
        Ok(())
    }

    fn write_mesh_scalar(
        &mut self,
        varying: &Varying,
        len: usize,
        vertex: Value,
        value: Value,
    ) -> Result {
        let words = self.words_of(varying, value);
        self.write_mesh_words(varying, len as u32, vertex, &words)
    }

    fn write_indices(
        &mut self,
        primitive: Value,
        corners: &[(Position, Value)],
        count: usize,
    ) -> Result {
        ensure!(
            corners.len() == count && (2..=3).contains(&count),
            "Direct3D needs the indices of a primitive to be written all at once"
        );
        let corners: Values = corners.iter().map(|&(_, index)| index).collect();
        self.write_corners(primitive, &corners);
        Ok(())
    }

    pub(super) fn mesh_properties(&self) -> Result<Properties> {
        let topology = match self.modes.topology {
            Some(Topology::LineStrip) => MeshTopology::Line,
            Some(Topology::TriangleStrip) => MeshTopology::Triangle,
            Some(Topology::PointList) | None => {
                refuse!("in Direct3D a mesh is of lines or triangles")
            }
        };
        Ok(Properties::Mesh(Mesh {
            threads: self.modes.threads,
            topology,
            max_vertices: self.modes.max_vertices,
            max_primitives: self.modes.max_primitives,
            payload: self.record(RecordKind::TaskPayload).map(|record| record.ty),
        }))
    }

    /// Direct3D starts the meshes in just one place, so a task shader only notes how many.
    pub(super) fn begin_task(&mut self) {
        self.mesh_counts = Some(self.b.variable(Type::I32, 3));
        let none = [self.b.i32(0); 3];
        self.set_mesh_counts(&none).expect("this is a task shader");
    }

    /// How many groups of the mesh shader run along each axis.
    pub fn set_mesh_counts(&mut self, counts: &[Value]) -> Result {
        let Some(variable) = self.mesh_counts else {
            refuse!("only a task shader starts mesh shaders");
        };
        for (&count, axis) in counts.iter().zip(0..) {
            let axis = self.b.i32(axis);
            self.b.store(variable, axis, count);
        }
        Ok(())
    }

    pub(super) fn end_task(&mut self) -> Result {
        let variable = self.mesh_counts.expect("the task has begun");
        let payload = self.required_record(RecordKind::TaskPayload)?;
        let [x, y, z] = [0, 1, 2].map(|axis| {
            let axis = self.b.i32(axis);
            self.b.load(Type::I32, variable, axis)
        });
        self.b
            .emit(Op::DispatchMesh(payload.ty), &[x, y, z, payload.pointer]);
        Ok(())
    }
}
