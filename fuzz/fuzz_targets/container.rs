//! Containers and PDB files, through all that reads or edits them.
#![no_main]

use backend::container::{self, Container, Part};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = backend::disassemble(bytes);
    _ = container::pdb::read(bytes);
    _ = container::read_marks(bytes);
    _ = container::is_ours(bytes);
    if let Some(mut parsed) = Container::parse(bytes) {
        _ = backend::dxil::check_root_signature(&parsed);
        parsed.set(Part::PRIVATE, b"data".to_vec());
        let edited = parsed.finish();
        assert_eq!(container::find(&edited, Part::PRIVATE), Some(&b"data"[..]));
        assert_eq!(container::is_intact(&edited), container::is_intact(bytes));
    }
});
