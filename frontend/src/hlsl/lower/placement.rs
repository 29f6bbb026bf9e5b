//! Where a variable or a field lies in Direct3D's buffers, whether or not any code uses it.

use super::Lowering;
use super::layout::{Form, Layouts};
use crate::hlsl::Options;
use crate::hlsl::symbol::Interner;
use crate::hlsl::tree::{Program, Storage, VarId};
use crate::hlsl::types::TypeId;
use crate::memory::{BufferKind, TypeLayout};

/// The offsets of a field from the start of its struct, in bytes.
pub struct FieldOffsets {
    pub in_constant_buffer: u32,
    pub in_structured_buffer: u32,
}

fn for_direct3d(options: &Options) -> Options {
    Options {
        vulkan: None,
        ..options.clone()
    }
}

/// That of a uniform in its `cbuffer`, in its `tbuffer` or in `$Globals`.
pub fn uniform_offset(
    program: &Program,
    names: &Interner,
    options: &Options,
    var: VarId,
) -> Option<u32> {
    let Storage::Uniform(block) = program[var].storage else {
        return None;
    };
    // One whose declaration has an error is in no buffer.
    if program.types.has_objects(program[var].ty) || !program.globals.contains(&var) {
        return None;
    }
    let options = for_direct3d(options);
    let layouts = Layouts::new(&program.types, &options);
    let mut diagnostics = Vec::new();
    let mut lowering = Lowering::new(program, names, &options, &layouts, &mut diagnostics);
    lowering.block(block).ok()?;
    lowering.bindings.offsets.get(&var).copied()
}

/// Those of field `index` of the struct `owner`.
pub fn field_offsets(
    program: &Program,
    options: &Options,
    owner: TypeId,
    index: u32,
) -> Option<FieldOffsets> {
    if program.types.has_objects(owner) {
        return None;
    }
    let layouts = Layouts::new(&program.types, &for_direct3d(options));
    let Form::Struct(layout) = layouts.form(owner) else {
        return None;
    };
    let &(member, _) = layout.fields.get(index as usize)?;
    let offset = layout.members.get(member)?.offset;
    Some(FieldOffsets {
        in_constant_buffer: offset[BufferKind::Constants],
        in_structured_buffer: offset[BufferKind::Raw],
    })
}
