//! The fixed-size records of a container and its parts. Each can be read from bytes at any
//! alignment, and written as bytes, through [`zerocopy`].
//!
//! Each names the struct that it matches in DXC's headers. Where a record has grown from version to
//! version, an older one is a prefix of it. The first few here are from
//! `include/dxc/DxilContainer/DxilContainer.h`.
#![allow(missing_docs)]

/// Declares records, each with its size in bytes.
macro_rules! records {
    ($($(#[$doc:meta])* struct $name:ident[$size:literal] {
        $($(#[$field_doc:meta])* $field:ident: $ty:ty,)*
    })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[derive(zerocopy::FromBytes, zerocopy::IntoBytes)]
        #[derive(zerocopy::Immutable, zerocopy::KnownLayout, zerocopy::Unaligned)]
        #[repr(C)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $ty,)*
        }

        const _: () = assert!(size_of::<$name>() == $size);
    )*};
}

pub mod pdb;
pub mod pipeline_state;
pub mod root_signature;
pub mod runtime_data;
pub mod signature;

use zerocopy::little_endian::{U16, U32, U64};
use zerocopy::{Immutable, IntoBytes};

/// The bytes of a C union that holds `member`.
pub fn union_of<const SIZE: usize>(member: impl IntoBytes + Immutable) -> [u8; SIZE] {
    let mut bytes = [0; SIZE];
    member
        .write_to_prefix(&mut bytes)
        .expect("a union is as large as its members");
    bytes
}

records! {
    /// `DxilContainerHeader`. The offset of each part follows.
    struct ContainerHeader[32] {
        /// `DXBC`.
        magic: [u8; 4],
        /// Of everything after itself.
        digest: [u8; 16],
        major_version: U16,
        minor_version: U16,
        size: U32,
        part_count: U32,
    }

    /// `DxilPartHeader`.
    struct PartHeader[8] {
        name: [u8; 4],
        /// Without this header.
        size: U32,
    }

    /// `DxilProgramHeader` with its `DxilBitcodeHeader`, which start each part that holds bitcode.
    struct ProgramHeader[24] {
        /// The stage, from bit 16; and the shader model's two numbers, in four bits each.
        program_version: U32,
        /// With this header.
        size_in_words: U32,
        /// `DXIL`.
        magic: [u8; 4],
        /// The major version, from bit 8, and the minor one.
        dxil_version: U32,
        /// From `magic`.
        bitcode_offset: U32,
        bitcode_size: U32,
    }

    /// `DxilShaderFeatureInfo`: the `SFI0` part.
    struct FeatureInfo[8] {
        flags: U64,
    }

    /// `DxilShaderHash`: the `HASH` part.
    struct ShaderHash[20] {
        /// 1 if the digest covers the source, else 0.
        includes_source: U32,
        digest: [u8; 16],
    }

    /// `DxilShaderDebugName`, which starts the `ILDN` part. The name and a zero follow.
    struct DebugName[4] {
        flags: U16,
        name_len: U16,
    }

    /// `DxilCompilerVersion`, which starts the `VERS` part. A commit and a name follow, each ending
    /// in a zero.
    struct CompilerVersion[16] {
        major: U16,
        minor: U16,
        flags: U32,
        commit_count: U32,
        strings_size: U32,
    }
}
