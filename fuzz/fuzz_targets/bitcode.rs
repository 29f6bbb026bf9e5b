//! Bitcode, from the bits to its listing, its reflection and its sources.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = backend::disassemble(bytes);
    _ = backend::container::pdb::read(bytes);
});
