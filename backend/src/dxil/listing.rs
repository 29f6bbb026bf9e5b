//! The text of a shader: a summary in comments, then the module.

use std::fmt::{self, Write};

use midend::interface::{Resource, Stage};
use rustc_hash::FxHashMap;

use super::code::Emitter;
use super::signature::{Side, Slot};
use super::types::class_name;
use super::{Binding, Program};
use crate::bitcode::{self, Value};

pub fn listing(program: &Program, code: &Emitter, hash: &str) -> String {
    let mut out = String::new();
    let names: FxHashMap<_, _> = code
        .operations
        .iter()
        .map(|(&(code, _), &(function, name))| ((function, u64::from(code)), name))
        .collect();
    let commentator = |function, arguments: &[Value]| {
        names
            .get(&(function, code.llvm.as_number(*arguments.first()?)?))
            .copied()
            .filter(|name| !name.is_empty())
    };
    summary(program, hash, &mut out)
        .and_then(|()| bitcode::print(&code.llvm, &commentator, &mut out))
        .expect("a string takes any text");
    out
}

fn summary(program: &Program, hash: &str, out: &mut String) -> fmt::Result {
    let profile = program.interface.profile;
    writeln!(out, "; {profile}, shader hash: {hash}\n;")?;
    let features: Vec<_> = program.flags.features().map(|feature| feature.1).collect();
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
            program
                .entries
                .iter()
                .try_for_each(|entry| signature(title, &entry.signatures[side], out))?;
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
                first => format!(
                    "{}{first}, space{}",
                    resource.ty.class.letter(),
                    binding.space
                ),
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

fn signature(title: &str, slots: &[Slot], out: &mut String) -> fmt::Result {
    if slots.is_empty() {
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
    for slot in slots {
        let name = slot.name().escape_debug().to_string();
        let mask = letters(slot.mask());
        let used = letters(slot.usage.columns << slot.first_column());
        let component = format!("{:?}", slot.component);
        for (index, row) in slot.element.indices.iter().zip(0..) {
            let register = slot
                .place
                .map_or("-".into(), |place| (place.0 + row).to_string());
            writeln!(
                out,
                "; {name:30} {index:5} {register:>8} {mask} {used} {component:8} {:?}",
                slot.interpolation
            )?;
        }
    }
    writeln!(out, ";")
}
