//! The comments ahead of the module. Their tables have the columns of dxc's, which scripts read.

use std::fmt::{self, Write};

use midend::interface::Stage;
use zerocopy::FromBytes;

use super::{buffers, one_line, resources, signatures};
use crate::container::records::{FeatureInfo, ShaderHash};
use crate::container::{self, Part};
use crate::dxil::Flags;
use crate::reflection::{ReadError, Reflection};

/// `bytes` need not be a container.
pub fn write(
    bytes: &[u8],
    reflection: Result<Reflection, ReadError>,
    out: &mut dyn Write,
) -> fmt::Result {
    let part = |part| container::find(bytes, part);
    if let Some(Ok((info, _))) = part(Part::FEATURES).map(FeatureInfo::read_from_prefix) {
        features(info.flags.get(), out)?;
    }
    signatures::registers(bytes, out)?;
    if let Some(name) = part(Part::DEBUG_NAME).and_then(container::pdb::debug_name) {
        writeln!(out, "; shader debug name: {}", one_line(&name))?;
    }
    if let Some(Ok((hash, _))) = part(Part::HASH).map(ShaderHash::read_from_prefix) {
        write!(
            out,
            "; shader hash: {:032x}",
            u128::from_be_bytes(hash.digest)
        )?;
        if hash.includes_source != 0 {
            write!(out, " (includes source)")?;
        }
        writeln!(out)?;
    }
    let reflection = match reflection {
        Ok(reflection) => reflection,
        // The module is worth seeing all the more.
        Err(error) => return writeln!(out, ";\n; No reflection: {error}\n;"),
    };
    if let [entry] = &reflection.entry_points[..]
        && reflection.profile.stage != Stage::Library
    {
        signatures::interpolation(entry, out)?;
    }
    buffers::write(&reflection.bindings, out)?;
    resources::write(&reflection.bindings, out)
}

fn features(bits: u64, out: &mut dyn Write) -> fmt::Result {
    if bits == 0 {
        return Ok(());
    }
    writeln!(out, ";\n; Note: shader requires additional functionality:")?;
    for bit in (0..u64::BITS).filter(|bit| bits >> bit & 1 != 0) {
        match Flags::describe_feature(bit) {
            Some(description) => writeln!(out, ";       {description}")?,
            None => writeln!(out, ";       feature {bit}")?,
        }
    }
    writeln!(out, ";")
}
