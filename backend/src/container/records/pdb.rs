//! A PDB file, from DXC's `lib/DXIL/DxilPDB.cpp`, and its `SRCI` part, from `DxilContainer.h`.

use zerocopy::little_endian::{U16, U32};

records! {
    /// `MSF_SuperBlock`, which starts the file.
    struct SuperBlock[56] {
        magic: [u8; 32],
        block_size: U32,
        free_map_block: U32,
        block_count: U32,
        directory_size: U32,
        reserved: U32,
        /// The block that lists the blocks of the directory.
        directory_map_block: U32,
    }

    /// `PdbStreamHeader`, which starts the second stream.
    struct StreamHeader[28] {
        version: U32,
        signature: U32,
        age: U32,
        /// The shader's hash.
        id: [u8; 16],
    }

    /// `DxilSourceInfo`, which starts the part.
    struct SourceInfoHeader[8] {
        size: U32,
        flags: U16,
        section_count: U16,
    }

    /// `DxilSourceInfoSection`.
    struct SectionHeader[8] {
        /// With this header and the padding, as in the entries below.
        size: U32,
        flags: U16,
        kind: U16,
    }

    /// `DxilSourceInfo_Args`. Strings follow.
    struct ArgumentsHeader[12] {
        flags: U32,
        size: U32,
        count: U32,
    }

    /// `DxilSourceInfo_SourceNames`. Entries follow.
    struct NamesHeader[10] {
        flags: U32,
        count: U32,
        entries_size: U16,
    }

    /// `DxilSourceInfo_SourceNamesEntry`. The name follows.
    struct NameEntry[16] {
        size: U32,
        flags: U32,
        name_size: U32,
        contents_size: U32,
    }

    /// `DxilSourceInfo_SourceContents`. Entries follow, which may be compressed.
    struct ContentsHeader[20] {
        size: U32,
        flags: U16,
        compression: U16,
        entries_size: U32,
        uncompressed_size: U32,
        count: U32,
    }

    /// `DxilSourceInfo_SourceContentsEntry`. The contents follow.
    struct ContentsEntry[12] {
        size: U32,
        flags: U32,
        contents_size: U32,
    }
}
