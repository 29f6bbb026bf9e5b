//! A PDB file as graphics debuggers read it: a multi-stream file whose sixth stream is a container.

use zerocopy::FromBytes;
use zerocopy::little_endian::U32;

use super::PdbError;
use crate::container::records::ContainerHeader;
use crate::container::records::pdb::{StreamHeader, SuperBlock};
use crate::container::{Bytes, parts, size};

const MAGIC: &[u8; 32] = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0";
const BLOCK_SIZE: usize = 512;
/// After the superblock and the two maps of free blocks.
const FIRST_BLOCK: u32 = 3;
const CONTAINER_STREAM: usize = 5;

fn blocks(len: usize) -> u32 {
    len.div_ceil(BLOCK_SIZE) as u32
}

pub fn write(container: &[u8], hash: [u8; 16]) -> Vec<u8> {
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

/// The container in a PDB file.
pub fn container(file: &[u8]) -> Result<Vec<u8>, PdbError> {
    let mut container = stream(file, CONTAINER_STREAM).ok_or(PdbError::Unknown)?;
    parts(&container).ok_or(PdbError::Unknown)?;
    let (header, _) = ContainerHeader::read_from_prefix(&container).or(Err(PdbError::Unknown))?;
    container.truncate(header.size.get() as usize);
    Ok(container)
}

fn stream(file: &[u8], index: usize) -> Option<Vec<u8>> {
    let (header, _) = SuperBlock::ref_from_prefix(file).ok()?;
    let block_size = header.block_size.get() as usize;
    if header.magic != *MAGIC || block_size == 0 {
        return None;
    }
    let from_block = |number: U32| file.get((number.get() as usize).checked_mul(block_size)?..);
    // Joins the blocks that `list` starts with. No stream is longer than its file.
    let join = |list: &[U32], len: U32| {
        let len = Some(len.get() as usize).filter(|&len| len <= file.len())?;
        let mut joined = Vec::with_capacity(len);
        for &number in list.get(..len.div_ceil(block_size))? {
            joined.extend(from_block(number)?.get(..block_size.min(len - joined.len()))?);
        }
        Some(joined)
    };
    let map = words(from_block(header.directory_map_block)?);
    let directory = join(map, header.directory_size)?;
    let (count, rest) = words(&directory).split_first()?;
    let (sizes, mut lists) = rest.split_at_checked(count.get() as usize)?;
    for earlier in sizes.get(..index)? {
        lists = lists.get((earlier.get() as usize).div_ceil(block_size)..)?;
    }
    join(lists, *sizes.get(index)?)
}

fn words(bytes: &[u8]) -> &[U32] {
    <[U32]>::ref_from_prefix(bytes).map_or(&[], |(words, _)| words)
}
