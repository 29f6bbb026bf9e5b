//! A PDB file as graphics debuggers read it: a multi-stream file whose sixth stream is a container.

use super::Bytes;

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
    identity.words([FORMAT_VERSION, 0, 1]);
    identity.extend(hash);
    // An empty map of named streams.
    identity.words([0, 0, 1, 0, 0, 0, 0]);
    let streams = [&[], &identity[..], &[], &[], &[], container];

    // In order: the list of the directory's blocks, the directory, which lists the streams' blocks, and the streams.
    let stream_blocks: u32 = streams.iter().map(|stream| blocks(stream.len())).sum();
    let directory_size = 4 * (1 + streams.len() + stream_blocks as usize);
    let directory_start = FIRST_BLOCK + blocks(4 * blocks(directory_size) as usize);
    let streams_start = directory_start + blocks(directory_size);
    let mut header = MAGIC.to_vec();
    let mut map = Vec::new();
    let mut directory = Vec::new();
    header.words([
        BLOCK_SIZE as u32,
        1,
        streams_start + stream_blocks,
        directory_size as u32,
        0,
        FIRST_BLOCK,
    ]);
    header.resize(FIRST_BLOCK as usize * BLOCK_SIZE, 0);
    map.words(directory_start..streams_start);
    directory.words(
        [streams.len() as u32]
            .into_iter()
            .chain(streams.map(|stream| stream.len() as u32)),
    );
    directory.words(streams_start..streams_start + stream_blocks);

    let mut file = Vec::new();
    for piece in [&header[..], &map, &directory].into_iter().chain(streams) {
        file.extend(piece);
        file.resize(file.len().next_multiple_of(BLOCK_SIZE), 0);
    }
    file
}
