//! A module as assembly text, in which ids have names much as `spirv-dis` gives them.

use std::fmt::Write;

use rspirv::binary::Disassemble;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::Op as Spv;
use rustc_hash::{FxHashMap, FxHashSet};

use super::writer::Id;

pub fn of(words: &[u32]) -> String {
    let module = dr::load_words(words).expect("the writer encodes whole modules");
    let names = Names::of(&module);
    let mut listing = String::new();
    for line in module.disassemble().lines() {
        // Only the ids outside a string are renamed. A line has at most one string.
        let start = line.find('"').unwrap_or(line.len());
        let end = line.rfind('"').unwrap_or(line.len());
        names.write(&mut listing, &line[..start]);
        listing += &line[start..end];
        names.write(&mut listing, &line[end..]);
        listing.push('\n');
    }
    listing
}

#[derive(Default)]
struct Names {
    by_id: FxHashMap<Id, String>,
    taken: FxHashSet<String>,
}

impl Names {
    fn of(module: &dr::Module) -> Self {
        let mut names = Self::default();
        for inst in &module.debug_names {
            if let [Operand::IdRef(id), Operand::LiteralString(name)] = &inst.operands[..] {
                names.add(*id, name);
            }
        }
        for inst in &module.types_global_values {
            if let Some(id) = inst.result_id
                && !names.by_id.contains_key(&id)
                && let Some(name) = names.describe(inst)
            {
                names.add(id, &name);
            }
        }
        names
    }

    fn add(&mut self, id: Id, name: &str) {
        let mut name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if !name.starts_with(|c: char| !c.is_ascii_digit()) {
            name.insert(0, '_');
        }
        while self.taken.contains(&name) {
            _ = write!(name, "_{id}");
        }
        self.taken.insert(name.clone());
        self.by_id.insert(id, name);
    }

    /// A name for a type or a constant, made from those of its parts.
    fn describe(&self, inst: &Instruction) -> Option<String> {
        use Operand::{IdRef, LiteralBit32};
        let name = |id| self.by_id.get(id);
        Some(match (inst.class.opcode, &inst.operands[..]) {
            (Spv::TypeVoid, _) => "void".into(),
            (Spv::TypeBool, _) => "bool".into(),
            (Spv::TypeInt, &[LiteralBit32(bits), LiteralBit32(is_signed)]) => {
                let sign = if is_signed == 0 { "u" } else { "" };
                format!("{sign}{}", by_width(bits, ["short", "int", "long"]))
            }
            (Spv::TypeFloat, &[LiteralBit32(bits)]) => {
                by_width(bits, ["half", "float", "double"]).into()
            }
            (Spv::TypeVector, [IdRef(scalar), LiteralBit32(len)]) => {
                format!("v{len}{}", name(scalar)?)
            }
            (Spv::TypeMatrix, [IdRef(vector), LiteralBit32(len)]) => {
                format!("mat{len}{}", name(vector)?)
            }
            (Spv::TypeArray, [IdRef(element), IdRef(len)]) => {
                format!("_arr_{}_{}", name(element)?, name(len)?)
            }
            (Spv::TypeRuntimeArray, [IdRef(element)]) => format!("_runtimearr_{}", name(element)?),
            (Spv::TypePointer, [Operand::StorageClass(class), IdRef(pointee)]) => {
                format!("_ptr_{class:?}_{}", name(pointee)?)
            }
            (Spv::ConstantTrue, _) => "true".into(),
            (Spv::ConstantFalse, _) => "false".into(),
            (Spv::Constant, &[LiteralBit32(bits)]) => {
                let ty = name(inst.result_type.as_ref()?)?;
                let value = match ty.as_str() {
                    "uint" => bits.to_string(),
                    "int" => bits.cast_signed().to_string(),
                    "float" => format!("{:?}", f32::from_bits(bits)),
                    _ => return None,
                };
                format!("{ty}_{}", value.trim_end_matches(".0").replace('-', "n"))
            }
            _ => return None,
        })
    }

    fn write(&self, listing: &mut String, text: &str) {
        let mut pieces = text.split('%');
        listing.extend(pieces.next());
        for piece in pieces {
            let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
            let number = &piece[..piece.len() - rest.len()];
            let name = number.parse().ok().and_then(|id| self.by_id.get(&id));
            _ = write!(listing, "%{}{rest}", name.map_or(number, String::as_str));
        }
    }
}

/// One of the names for 16, 32 and 64 bits.
fn by_width(bits: u32, names: [&str; 3]) -> &str {
    names[bits.ilog2() as usize - 4]
}
