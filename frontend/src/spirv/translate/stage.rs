//! The instructions of the geometry, mesh, task and ray-tracing stages.

use midend::ir::{Op, Values};
use rspirv::spirv::Op as Spv;

use super::Translator;
use super::value::Class;
use crate::error::Result;
use crate::spirv::binary::{At, Instruction};

impl Translator<'_> {
    pub(super) fn stage_instruction(&mut self, inst: &Instruction) -> Result<Values> {
        let ids = inst.operands;
        match inst.op {
            Spv::EmitVertex
            | Spv::EndPrimitive
            | Spv::EmitStreamVertex
            | Spv::EndStreamPrimitive => {
                if let Some(&stream) = ids.first() {
                    ensure!(self.literal(stream)? == 0, "only stream 0 is supported");
                }
                let emits = matches!(inst.op, Spv::EmitVertex | Spv::EmitStreamVertex);
                if emits {
                    self.shader.write_outputs()?;
                }
                let stream = self.shader.b.i8(0);
                let op = if emits { Op::EmitStream } else { Op::CutStream };
                self.shader.b.emit(op, &[stream]);
            }
            Spv::SetMeshOutputsEXT if self.leaves_without_a_mesh(self.at) => {}
            Spv::SetMeshOutputsEXT => {
                let counts = [self.word(ids[0])?, self.word(ids[1])?];
                self.shader.set_output_counts(counts);
            }
            Spv::TraceRayKHR => {
                let &[
                    scene,
                    ref words @ ..,
                    origin,
                    least,
                    direction,
                    greatest,
                    payload,
                ] = ids
                else {
                    refuse!("it takes 11 operands");
                };
                ensure!(words.len() == 5, "it takes 11 operands");
                let mut operands = Values::from_slice(&[self.scene(scene)?]);
                for &word in words {
                    operands.push(self.word(word)?);
                }
                operands.extend(self.ray([origin, least, direction, greatest])?);
                let payload = self.pointer(payload)?;
                self.shader.send(Op::TraceRay, operands, payload)?;
            }
            Spv::ExecuteCallableKHR => {
                let operands = Values::from_slice(&[self.word(ids[0])?]);
                let data = self.pointer(ids[1])?;
                self.shader.send(Op::CallShader, operands, data)?;
            }
            Spv::ReportIntersectionKHR => {
                let distance = self.float(ids[0])?;
                let kind = self.word(ids[1])?;
                return Ok(Values::from_slice(&[self
                    .shader
                    .report_hit(distance, kind)?]));
            }
            op => return super::unsupported(op),
        }
        Ok(Values::new())
    }

    /// Whether the counts of a mesh are set in more places than the one that Direct3D allows.
    pub(super) fn sets_counts_in_several_places(&self) -> bool {
        let functions = self.functions.instructions(self.binary);
        let mut places = functions.filter(|&(at, inst)| {
            inst.op == Spv::SetMeshOutputsEXT && !self.leaves_without_a_mesh(at)
        });
        places.nth(1).is_some()
    }

    /// Whether the `OpSetMeshOutputsEXT` at `at` sets zeros just before the shader returns, as a
    /// group that is culled does. To set no counts is the same.
    fn leaves_without_a_mesh(&self, at: At) -> bool {
        let binary = self.binary;
        let is_zero = |&id: &u32| {
            let constant = binary.find(id).map(|at| &binary[at]);
            constant.is_some_and(|inst| inst.op == Spv::Constant && inst.operands == [0])
        };
        let mut rest = binary.after(at).map(|(_, inst)| inst.op);
        binary[at].operands.iter().all(is_zero)
            && rest.find(|op| !matches!(op, Spv::Line | Spv::NoLine)) == Some(Spv::Return)
            && self.functions.holds(self.entry.function, at)
    }

    /// A ray's origin, least distance, direction and greatest distance, as eight floats.
    pub(super) fn ray(&mut self, [origin, least, direction, greatest]: [u32; 4]) -> Result<Values> {
        let mut floats = self.words(origin, Class::Float, 3)?;
        floats.push(self.float(least)?);
        floats.extend(self.words(direction, Class::Float, 3)?);
        floats.push(self.float(greatest)?);
        Ok(floats)
    }

    /// `OpEmitMeshTasksEXT`, which ends the shader.
    pub(super) fn emit_mesh_tasks(&mut self, inst: &Instruction) -> Result {
        let mut counts = Values::new();
        for &count in &inst.operands[..3] {
            counts.push(self.word(count)?);
        }
        self.shader.set_mesh_counts(&counts)?;
        self.shader.inliner.unwind(&mut self.shader.b);
        Ok(())
    }

    /// Ends an any-hit shader by `op`.
    pub(super) fn end_hit(&mut self, op: Op) {
        self.shader.b.emit(op, &[]);
        self.shader.b.unreachable();
    }
}
