//! The two tables of each signature.

use std::fmt::{self, Write};

use midend::interface::{Interpolation, Stage};
use zerocopy::FromBytes;

use super::one_line;
use crate::container::records::signature::{Header, Row};
use crate::container::{self, Part};
use crate::reflection::{EntryKind, EntryPoint};

const NO_REGISTER: u32 = u32::MAX;

/// The rows that the runtime sees, from the parts of `container`.
pub fn registers(container: &[u8], out: &mut dyn Write) -> fmt::Result {
    for (part, title) in [
        (Part::INPUT_SIGNATURE, "Input"),
        (Part::OUTPUT_SIGNATURE, "Output"),
        (Part::PATCH_SIGNATURE, "Patch Constant"),
    ] {
        let Some(bytes) = container::find(container, part) else {
            continue;
        };
        writeln!(out, ";\n; {title} signature:\n;")?;
        writeln!(
            out,
            "; Name                 Index   Mask Register SysValue  Format   Used"
        )?;
        writeln!(
            out,
            "; -------------------- ----- ------ -------- -------- ------- ------"
        )?;
        match rows(bytes) {
            None => writeln!(out, "; the part is damaged")?,
            Some([]) => writeln!(out, "; no parameters")?,
            Some(rows) => {
                let has_streams = rows.iter().any(|row| row.stream != 0);
                for row in rows {
                    let mut name = name(bytes, row);
                    if has_streams {
                        name = format!("m{}:{name}", row.stream);
                    }
                    write!(out, "; {name:20} {:5}", row.semantic_index.get())?;
                    columns(row, part, out)?;
                }
                writeln!(out, ";")?;
            }
        }
    }
    Ok(())
}

fn rows(part: &[u8]) -> Option<&[Row]> {
    let (header, _) = Header::ref_from_prefix(part).ok()?;
    let start = part.get(header.rows_offset.get() as usize..)?;
    let count = header.row_count.get() as usize;
    let (rows, _) = <[Row]>::ref_from_prefix_with_elems(start, count).ok()?;
    Some(rows)
}

fn name(part: &[u8], row: &Row) -> String {
    let start = part.get(row.name_offset.get() as usize..).unwrap_or(&[]);
    let bytes = start.split(|&byte| byte == 0).next().unwrap_or(&[]);
    one_line(&String::from_utf8_lossy(bytes))
}

/// Writes the rest of a row's line.
fn columns(row: &Row, part: Part, out: &mut dyn Write) -> fmt::Result {
    let (system_value, special_register) = system_value(row.system_value.get());
    let format = format(row.component.get());
    let used = if part == Part::INPUT_SIGNATURE {
        row.usage_mask
    } else {
        !row.usage_mask
    };
    if row.register == NO_REGISTER {
        let used = if used == 0 { "NO" } else { "YES" };
        writeln!(
            out,
            "    N/A {special_register:>8}{system_value:>9}{format:>8}{used:>7}"
        )
    } else {
        write!(out, "   {} {:8}", letters(row.mask), row.register.get())?;
        writeln!(out, "{system_value:>9}{format:>8}   {}", letters(used))
    }
}

/// Each in its own column.
fn letters(mask: u8) -> String {
    let letter = |(letter, bit): (char, u8)| if mask >> bit & 1 != 0 { letter } else { ' ' };
    "xyzw".chars().zip(0..).map(letter).collect()
}

/// The abbreviation of a `D3D_NAME`, and what stands for its register if it has none.
fn system_value(number: u32) -> (&'static str, &'static str) {
    let name = match number {
        1 => "POS",
        2 => "CLIPDST",
        3 => "CULLDST",
        4 => "RTINDEX",
        5 => "VPINDEX",
        6 => "VERTID",
        7 => return ("PRIMID", "primID"),
        8 => "INSTID",
        9 => "FFACE",
        10 => "SAMPLE",
        11 => "QUADEDGE",
        12 => "QUADINT",
        13 => "TRIEDGE",
        14 => "TRIINT",
        15 => "LINEDET",
        16 => "LINEDEN",
        23 => "BARYCEN",
        24 => "SHDINGRATE",
        25 => "CULLPRIM",
        64 => "TARGET",
        65 => return ("DEPTH", "oDepth"),
        66 => return ("COVERAGE", "oMask"),
        67 => return ("DEPTHGE", "oDepthGE"),
        68 => return ("DEPTHLE", "oDepthLE"),
        69 => return ("STENCILREF", "   oStencilRef"),
        70 => "INNERCOV",
        _ => "NONE",
    };
    (name, "special")
}

/// Of a `DxilProgramSigCompType`.
fn format(number: u32) -> &'static str {
    match number {
        1 => "uint",
        2 => "int",
        3 => "float",
        4 => "uint16",
        5 => "int16",
        6 => "fp16",
        7 => "uint64",
        8 => "int64",
        9 => "double",
        _ => "unknown",
    }
}

/// The elements that the module declares.
pub fn interpolation(entry: &EntryPoint, out: &mut dyn Write) -> fmt::Result {
    let (output, patch) = match entry.kind {
        EntryKind::Stage(Stage::Mesh) => ("Vertex Output", "Primitive Output"),
        _ => ("Output", "Patch Constant"),
    };
    let signatures = &entry.signatures;
    for (title, elements) in [
        ("Input", &signatures.inputs),
        (output, &signatures.outputs),
        (patch, &signatures.patch),
    ] {
        if elements.is_empty() {
            continue;
        }
        writeln!(out, ";\n; {title} signature:\n;")?;
        writeln!(
            out,
            "; Name                 Index             InterpMode DynIdx"
        )?;
        writeln!(
            out,
            "; -------------------- ----- ---------------------- ------"
        )?;
        for element in elements {
            let name = one_line(&element.semantic);
            let index = element.indices.first().unwrap_or(&0);
            let mode = mode(element.interpolation);
            let indexed = letters(element.indexed_columns).replace(' ', "");
            writeln!(out, "; {name:20} {index:5} {mode:>22}   {indexed:>4}")?;
        }
    }
    Ok(())
}

fn mode(interpolation: Interpolation) -> &'static str {
    match interpolation {
        Interpolation::Undefined => "",
        Interpolation::Constant => "nointerpolation",
        Interpolation::Linear => "linear",
        Interpolation::Centroid => "centroid",
        Interpolation::NoPerspective => "noperspective",
        Interpolation::NoPerspectiveCentroid => "noperspective centroid",
        Interpolation::Sample => "sample",
        Interpolation::NoPerspectiveSample => "noperspective sample",
    }
}
