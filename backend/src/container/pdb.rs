//! A PDB file as graphics debuggers read it: a multi-stream file whose sixth stream is a container.

use super::records::pdb::{StreamHeader, SuperBlock};
use super::{Bytes, size};

const MAGIC: &[u8; 32] = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0";
const BLOCK_SIZE: usize = 512;
/// After the superblock and the two maps of free blocks.
const FIRST_BLOCK: u32 = 3;

fn blocks(len: usize) -> u32 {
    len.div_ceil(BLOCK_SIZE) as u32
}

pub fn pdb(container: &[u8], hash: [u8; 16]) -> Vec<u8> {
    const FORMAT_VERSION: u32 = 20_000_404;
    let mut identity = Vec::new();
    identity.record(&StreamHeader {
        version: FORMAT_VERSION.into(),
        signature: 0.into(),
        age: 1.into(),
        id: hash,
    });
    // An empty map of named streams.
    identity.words([0, 0, 1, 0, 0, 0, 0]);
    let streams = [&[], &identity[..], &[], &[], &[], container];

    // In order: the list of the directory's blocks, the directory, which lists the streams' blocks,
    // and the streams.
    let stream_blocks: u32 = streams.iter().map(|stream| blocks(stream.len())).sum();
    let directory_size = 4 * (1 + streams.len() + stream_blocks as usize);
    let directory_start = FIRST_BLOCK + blocks(4 * blocks(directory_size) as usize);
    let streams_start = directory_start + blocks(directory_size);
    let mut header = Vec::new();
    header.record(&SuperBlock {
        magic: *MAGIC,
        block_size: size(BLOCK_SIZE),
        free_map_block: 1.into(),
        block_count: (streams_start + stream_blocks).into(),
        directory_size: size(directory_size),
        reserved: 0.into(),
        directory_map_block: FIRST_BLOCK.into(),
    });
    header.resize(FIRST_BLOCK as usize * BLOCK_SIZE, 0);
    let mut map = Vec::new();
    map.words(directory_start..streams_start);
    let mut directory = Vec::new();
    directory.record(&size(streams.len()));
    directory.record(&streams.map(|stream| size(stream.len())));
    directory.words(streams_start..streams_start + stream_blocks);

    let mut file = Vec::new();
    for piece in [&header[..], &map, &directory].into_iter().chain(streams) {
        file.extend(piece);
        file.resize(file.len().next_multiple_of(BLOCK_SIZE), 0);
    }
    file
}
