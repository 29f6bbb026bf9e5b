//! A PDB file, from DXC's `lib/DXIL/DxilPDB.cpp`.

use zerocopy::little_endian::U32;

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
}
