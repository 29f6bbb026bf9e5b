//! The combinations of flags that dxc refuses.

use midend::interface::Stage;

use super::flags::spirv_input::WGPU_LAYOUT;
use super::flags::{Flag, code, container, inert, outputs, source, spirv_output as spirv};
use super::{ArgumentError, Result};
use crate::Options;

/// Flags that exclude each other.
const EXCLUSIVE: &[[Flag; 2]] = &[
    [source::ROW_MAJOR, source::COLUMN_MAJOR],
    [code::FLATTEN, code::BRANCH],
    [container::FULL_DEBUG, container::SLIM_DEBUG],
    [container::HASH_SOURCE, container::HASH_CODE],
    [container::SLIM_DEBUG, container::EMBED_DEBUG],
    [container::SLIM_DEBUG, inert::SOURCE_IN_DEBUG_MODULE],
    [code::PACK_TIGHTLY, code::PACK_IN_ORDER],
    [
        container::KEEP_REFLECTION,
        inert::STRIP_REFLECTION_FROM_DXIL,
    ],
    [container::STRIP_PRIVATE, container::SET_PRIVATE],
    [container::STRIP_PRIVATE, container::PDB_IN_PRIVATE],
    [container::SET_PRIVATE, container::PDB_IN_PRIVATE],
    [spirv::B_SHIFT, spirv::BIND_REGISTER],
    [spirv::S_SHIFT, spirv::BIND_REGISTER],
    [spirv::T_SHIFT, spirv::BIND_REGISTER],
    [spirv::U_SHIFT, spirv::BIND_REGISTER],
    [WGPU_LAYOUT, spirv::BIND_REGISTER],
    [WGPU_LAYOUT, spirv::FLATTEN_ARRAYS],
];

/// Flags that need the second.
const DEPENDENT: &[[Flag; 2]] = &[
    [outputs::VARIABLE, outputs::HEADER],
    [outputs::EXTRACT_ROOT_SIGNATURE, outputs::CONTAINER],
    [spirv::B_SHIFT, spirv::SPIRV],
    [spirv::S_SHIFT, spirv::SPIRV],
    [spirv::T_SHIFT, spirv::SPIRV],
    [spirv::U_SHIFT, spirv::SPIRV],
    [spirv::RESOURCE_HEAP, spirv::SPIRV],
    [spirv::SAMPLER_HEAP, spirv::SPIRV],
    [spirv::COUNTER_HEAP, spirv::SPIRV],
];

const FOR_LIBRARIES: &[Flag] = &[
    source::EXPORTS,
    source::EXPORT_SHADERS_ONLY,
    source::DEFAULT_LINKAGE,
];

/// `given` has the flags that made `options`.
pub fn check(options: &Options, given: &[&Flag]) -> Result {
    let has = |flag: &Flag| given.contains(&flag);
    for [first, second] in EXCLUSIVE {
        if has(first) && has(second) {
            let message = format!("{first} and {second} cannot be used together");
            return Err(ArgumentError::new(message));
        }
    }
    for [flag, needed] in DEPENDENT {
        if has(flag) && !has(needed) {
            return Err(ArgumentError::new(format!("{flag} needs {needed}")));
        }
    }
    let hlsl = &options.hlsl;
    if hlsl.backward_compatible && hlsl.language_version > 2016 {
        return Err(ArgumentError::new("-Gec needs -HV 2016"));
    }
    if hlsl.native_16bit && hlsl.language_version < 2018 {
        return Err(ArgumentError::new(
            "-enable-16bit-types needs -HV 2018 or later",
        ));
    }
    if !has(&source::PROFILE) {
        return Ok(());
    }
    for flag in FOR_LIBRARIES {
        if has(flag) && hlsl.profile.stage != Stage::Library {
            let message = format!("{flag} needs a library's profile, such as -T lib_6_3");
            return Err(ArgumentError::new(message));
        }
    }
    if hlsl.payload_qualifiers == Some(true) && hlsl.profile.model < 6 {
        return Err(ArgumentError::new(
            "-enable-payload-qualifiers needs shader model 6.6",
        ));
    }
    Ok(())
}
