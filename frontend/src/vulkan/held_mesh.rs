//! A mesh whose counts are set in several places.
//!
//! Direct3D wants them set in one, ahead of every output. So such a shader leaves its outputs in
//! workgroup memory, and at its end the group sets the counts and copies the outputs out.

use midend::ir::{Builder, Global, Hint, IntPredicate, Op, Storage, Type, Value, Values};

use super::Shader;
use super::signature::{Side, Varying};
use super::variables::sync_group;
use crate::error::Result;

pub struct HeldMesh {
    /// A variable for the numbers of vertices and of primitives.
    counts: Value,
    outputs: Vec<HeldOutput>,
    /// An array for each corner of a primitive, once one is written.
    indices: Values,
}

/// One scalar of every vertex or of every primitive.
#[derive(Clone)]
struct HeldOutput {
    varying: Varying,
    /// How many scalars its slot has.
    len: u32,
    /// The type of its words, and an array for each.
    ty: Type,
    arrays: Values,
}

impl Shader<'_> {
    /// Holds back all that the mesh shader outputs. Call it ahead of the body.
    pub fn hold_mesh(&mut self) {
        self.held_mesh = Some(HeldMesh {
            counts: self.b.variable(Type::I32, 2),
            outputs: Vec::new(),
            indices: Values::new(),
        });
        let none = self.b.i32(0);
        self.set_output_counts([none; 2]);
    }

    /// How many vertices and primitives the mesh has.
    pub fn set_output_counts(&mut self, counts: [Value; 2]) {
        let Some(held) = &self.held_mesh else {
            self.b.emit(Op::SetMeshOutputCounts, &counts);
            return;
        };
        for (count, index) in counts.into_iter().zip(0..) {
            let index = self.b.i32(index);
            self.b.store(held.counts, index, count);
        }
    }

    /// Writes one of the `len` scalars of a slot, for one vertex or primitive.
    pub(super) fn write_mesh_words(
        &mut self,
        varying: &Varying,
        len: u32,
        vertex: Value,
        words: &[Value],
    ) -> Result {
        let Some(mut held) = self.held_mesh.take() else {
            return self.write_words(varying, len, Some(vertex), words);
        };
        let ty = self.b.ty(words[0]);
        let is_same = |output: &HeldOutput| {
            let other = &output.varying;
            (other.link, other.index) == (varying.link, varying.index)
        };
        let known = held.outputs.iter().position(is_same);
        if known.is_none() {
            let side = self.side_of(varying, Side::Output);
            held.outputs.push(HeldOutput {
                varying: *varying,
                len,
                ty,
                arrays: self.held_arrays(side, ty, words.len()),
            });
        }
        let output = &held.outputs[known.unwrap_or(held.outputs.len() - 1)];
        store_each(&mut self.b, &output.arrays, vertex, words);
        self.held_mesh = Some(held);
        Ok(())
    }

    /// Writes the two or three corners of a primitive.
    pub(super) fn write_corners(&mut self, primitive: Value, corners: &[Value]) {
        let Some(mut held) = self.held_mesh.take() else {
            let mut operands = [self.b.i32(0); 4];
            operands[0] = primitive;
            operands[1..=corners.len()].copy_from_slice(corners);
            self.b.emit(Op::EmitIndices, &operands);
            return;
        };
        if held.indices.is_empty() {
            held.indices = self.held_arrays(Side::Patch, Type::I32, corners.len());
        }
        store_each(&mut self.b, &held.indices, primitive, corners);
        self.held_mesh = Some(held);
    }

    fn held_arrays(&mut self, side: Side, ty: Type, count: usize) -> Values {
        let len = match side {
            Side::Patch => self.modes.max_primitives,
            _ => self.modes.max_vertices,
        };
        let ty = self.module.target.stored_type(ty);
        let array = Global::array("mesh", Storage::GroupShared, ty, len.max(1), self.b.span);
        let declare = |_| self.b.global(self.module.globals.push(array.clone()));
        (0..count).map(declare).collect()
    }

    /// Outputs what has been held back, if anything has.
    pub(super) fn release_mesh(&mut self) -> Result {
        let Some(held) = self.held_mesh.take() else {
            return Ok(());
        };
        sync_group(&mut self.b);
        let counts = [0, 1].map(|index| {
            let index = self.b.i32(index);
            self.b.load(Type::I32, held.counts, index)
        });
        self.set_output_counts(counts);
        for (side, count) in [Side::Output, Side::Patch].into_iter().zip(counts) {
            let threads = self.thread_count();
            let index = begin_shared_loop(&mut self.b, count);
            for output in &held.outputs {
                if self.side_of(&output.varying, Side::Output) == side {
                    let words = load_each(&mut self.b, output.ty, &output.arrays, index);
                    self.write_mesh_words(&output.varying, output.len, index, &words)?;
                }
            }
            if side == Side::Patch && !held.indices.is_empty() {
                let corners = load_each(&mut self.b, Type::I32, &held.indices, index);
                self.write_corners(index, &corners);
            }
            end_shared_loop(&mut self.b, index, threads);
        }
        Ok(())
    }
}

/// Starts a loop over the indices below `count`, which the threads of the group share out.
pub fn begin_shared_loop(b: &mut Builder, count: Value) -> Value {
    let first = b.op(Op::ThreadIndexInGroup, &[]);
    let (scope, params) = b.begin_loop(&[first], Hint::Loop);
    let index = params.get(0);
    let is_done = b.icmp(IntPredicate::Uge, index, count);
    b.begin_if(is_done, Hint::None);
    b.exit(scope, &[]);
    b.end();
    index
}

pub fn end_shared_loop(b: &mut Builder, index: Value, threads: u32) {
    let next = b.op_imm(Op::Add, index, threads.into());
    b.repeat(&[next]);
    b.end();
}

fn store_each(b: &mut Builder, arrays: &[Value], index: Value, values: &[Value]) {
    for (&array, &value) in arrays.iter().zip(values) {
        let stored = match b.ty(value) {
            Type::I1 => b.op_as(Op::ZExt, Type::I32, &[value]),
            _ => value,
        };
        b.store(array, index, stored);
    }
}

fn load_each(b: &mut Builder, ty: Type, arrays: &[Value], index: Value) -> Values {
    let load = |&array: &Value| match ty {
        Type::I1 => {
            let word = b.load(Type::I32, array, index);
            b.op_imm(Op::ICmp(IntPredicate::Ne), word, 0)
        }
        _ => b.load(ty, array, index),
    };
    arrays.iter().map(load).collect()
}
