//! HLSL, from the preprocessor to the container.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let has = |text: &str| {
        bytes
            .windows(text.len())
            .any(|window| window.eq_ignore_ascii_case(text.as_bytes()))
    };
    let stages = [
        ("[shader", "lib"),
        ("outputtopology", "hs"),
        ("maxvertexcount", "gs"),
        ("numthreads", "cs"),
        ("SV_Target", "ps"),
    ];
    let stage = stages
        .iter()
        .find(|stage| has(stage.0))
        .map_or("vs", |stage| stage.1);
    let variant = ["6_8", "6_6 -enable-16bit-types", "6_3 -HV 2018", "6_5 -Od"][bytes.len() % 4];
    shaderc_rs_fuzz::compile("a.hlsl", bytes, &[&format!("-T {stage}_{variant}")]);
});
