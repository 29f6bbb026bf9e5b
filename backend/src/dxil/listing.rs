//! The text of a shader: a summary in comments, then the module.

use std::fmt::{self, Write};

use midend::interface::{Resource, Stage};
use rustc_hash::FxHashMap;

use super::bindings::register_name;
use super::emit::Emitter;
use super::signature::{Packed, Side};
use super::types::class_name;
use super::{Binding, Program};
use crate::bitcode::{self, Value};

pub fn listing(program: &Program, code: &Emitter, hash: &str) -> String {
    let mut out = String::new();
    let mut names = FxHashMap::default();
    for (&(opcode, _), declared) in &code.operations {
        if let Some(op) = declared.op {
            names.insert((declared.function, u64::from(opcode)), op.info().name);
        }
    }
    let commentator = |function, arguments: &[Value]| {
        let opcode = code.llvm.as_number(*arguments.first()?)?;
        names.get(&(function, opcode)).copied()
    };
    summary(program, hash, &mut out)
        .and_then(|()| bitcode::print(&code.llvm, &commentator, &mut out))
        .expect("a string takes any text");
    out
}

fn summary(program: &Program, hash: &str, out: &mut String) -> fmt::Result {
    let profile = program.interface.profile;
    writeln!(out, "; {profile}, shader hash: {hash}\n;")?;
    let features: Vec<_> = program
        .flags
        .features()
        .map(|feature| feature.description)
        .collect();
    if !features.is_empty() {
        writeln!(out, "; Needs: {}\n;", features.join("; "))?;
    }
    if profile.stage != Stage::Library {
        let patch = if profile.stage == Stage::Mesh {
            "Primitive"
        } else {
            "Patch constant"
        };
        for (title, side) in [
            ("Input", Side::Input),
            ("Output", Side::Output),
            (patch, Side::Patch),
        ] {
            for entry in program.entries {
                signature(title, &entry.signatures[side], out)?;
            }
        }
    }
    if !program.bindings.is_empty() {
        writeln!(
            out,
            "; Resource bindings:\n;\n; {:30} {:34} {:18} Count",
            "Name", "Type", "Register"
        )?;
        for binding in program.bindings {
            let resource = &program.interface.resources[binding.resource];
            let count = if resource.count == Resource::UNBOUNDED {
                "unbounded".into()
            } else {
                resource.count.to_string()
            };
            let register = match binding.first {
                Binding::UNASSIGNED => "unassigned".into(),
                first => register_name(resource.ty.class, first, binding.space),
            };
            writeln!(
                out,
                "; {:30} {:34} {register:18} {count}",
                resource.name.escape_debug().to_string(),
                class_name(resource.ty)
            )?;
        }
        out.push_str(";\n");
    }
    Ok(())
}

fn signature(title: &str, elements: &[Packed], out: &mut String) -> fmt::Result {
    if elements.is_empty() {
        return Ok(());
    }
    writeln!(
        out,
        "; {title} signature:\n;\n; {:30} Index Register Mask Used {:8} Interpolation",
        "Name", "Type"
    )?;
    let letters = |mask: u8| -> String {
        "xyzw"
            .chars()
            .zip(0..)
            .map(|(letter, bit)| if mask >> bit & 1 != 0 { letter } else { ' ' })
            .collect()
    };
    for packed in elements {
        let name = packed.name().escape_debug().to_string();
        let mask = letters(packed.mask());
        let used = letters(packed.usage.columns << packed.first_column());
        let component = format!("{:?}", packed.component);
        for (index, row) in packed.element.indices.iter().zip(0..) {
            let register = packed
                .start
                .map_or("-".into(), |start| (start.row + row).to_string());
            writeln!(
                out,
                "; {name:30} {index:5} {register:>8} {mask} {used} {component:8} {:?}",
                packed.interpolation
            )?;
        }
    }
    writeln!(out, ";")
}
