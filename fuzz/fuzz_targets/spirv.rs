//! SPIR-V, from the words to the container.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    shaderc_rs_fuzz::compile("a.spv", bytes, &["-T cs_6_6", "-T ps_6_6", "-T vs_6_6"]);
});
