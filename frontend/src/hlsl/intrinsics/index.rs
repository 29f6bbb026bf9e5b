//! Finds the table's rows by name, in a hash table that is filled while this crate is compiled.

use super::Intrinsic;
use super::table::PARTS;

/// At least twice the number of rows, so that a search soon meets an empty slot.
const SLOT_COUNT: usize = 1024;

/// With linear probing, so the overloads of a name are met in the table's order.
static SLOTS: [Option<&Intrinsic>; SLOT_COUNT] = {
    let mut slots = [None; SLOT_COUNT];
    let mut row_count = 0;
    let mut parts = PARTS;
    while let [part, later_parts @ ..] = parts {
        let mut rows = *part;
        while let [row, later_rows @ ..] = rows {
            row_count += 1;
            assert!(2 * row_count <= SLOT_COUNT, "double SLOT_COUNT");
            let mut slot = first_slot(row.name);
            while slots[slot].is_some() {
                slot = (slot + 1) % SLOT_COUNT;
            }
            slots[slot] = Some(row);
            rows = later_rows;
        }
        parts = later_parts;
    }
    slots
};

/// By the FNV-1a hash, which can run in a constant.
const fn first_slot(name: &str) -> usize {
    let mut hash: u32 = 0x811C_9DC5;
    let mut bytes = name.as_bytes();
    while let [byte, rest @ ..] = bytes {
        hash = (hash ^ *byte as u32).wrapping_mul(0x0100_0193);
        bytes = rest;
    }
    hash as usize % SLOT_COUNT
}

/// The functions and methods called `name`.
pub fn rows_named(name: &str) -> impl Iterator<Item = &'static Intrinsic> {
    (first_slot(name)..)
        .map_while(|slot| SLOTS[slot % SLOT_COUNT])
        .filter(move |row| row.name == name)
}
