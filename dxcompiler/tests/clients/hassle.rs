//! hassle-rs, unchanged, as a client.

use hassle_rs::{Dxc, DxcIncludeHandler, Dxil, fake_sign_dxil_in_place};

use crate::client::{SHADER, library_path, part};

// The crate `com` 0.6, under hassle-rs, uses the registry and leaves it to others to link this.
#[cfg(windows)]
#[link(name = "advapi32")]
unsafe extern "system" {}

struct Header;

impl DxcIncludeHandler for Header {
    fn load_source(&mut self, name: String) -> Option<String> {
        name.ends_with("shader.h").then(|| SHADER.to_owned())
    }
}

#[test]
fn it_compiles_validates_disassembles_and_reflects() {
    let dxc = Dxc::new(Some(library_path())).unwrap();
    let library = dxc.create_library().unwrap();
    let compiler = dxc.create_compiler().unwrap();
    let source = library
        .create_blob_with_encoding_from_str("#if A == 2 && B\n#include \"shader.h\"\n#endif")
        .unwrap();
    let defines = [("A", Some("2")), ("B", None)];
    // The parameters replace the flags, but no operand that looks like one.
    let flags = ["-T", "ps_6_0", "-Eother", "-I", "/Temp", "-Zi"];

    let header = Some(&mut Header as _);
    let compiled = compiler.compile(
        &source, "a.hlsl", "main", "cs_6_0", &flags, header, &defines,
    );
    let blob = compiled.ok().unwrap().get_result().unwrap();
    let container: Vec<u8> = blob.to_vec();
    assert!(part(&container, b"ILDB").is_some());
    let mut signed = container.clone();
    signed[4..20].fill(0);
    assert!(fake_sign_dxil_in_place(&mut signed));
    assert_eq!(signed, container);

    let listing = compiler.disassemble(&blob).unwrap();
    let listing = library.get_blob_as_string(&listing.into()).unwrap();
    assert!(listing.contains("define void @main()"), "{listing}");

    let dxil = Dxil::new(Some(library_path())).unwrap();
    let blob = dxil
        .create_validator()
        .unwrap()
        .validate(blob)
        .ok()
        .unwrap();
    let reflection = dxc.create_reflector().unwrap().reflect(blob).unwrap();
    assert_eq!(reflection.thread_group_size(), [8, 4, 1]);

    let header = Some(&mut Header as _);
    let (result, name, pdb) = compiler
        .compile_with_debug(
            &source, "a.hlsl", "main", "cs_6_0", &flags, header, &defines,
        )
        .ok()
        .unwrap();
    assert!(name.ends_with(".pdb"), "{name}");
    assert!(pdb.to_vec::<u8>().starts_with(b"Microsoft C/C++ MSF"));
    assert_eq!(part(&result.get_result().unwrap().to_vec(), b"ILDB"), None);

    let text = compiler.preprocess(&source, "a.hlsl", &[], Some(&mut Header), &defines);
    let text = library.get_blob_as_string(&text.ok().unwrap().get_result().unwrap());
    assert!(text.unwrap().contains("numthreads"));

    let Err((result, _)) =
        compiler.compile(&source, "a.hlsl", "main", "cs_6_0", &[], None, &defines)
    else {
        panic!("it compiles without its header");
    };
    let errors = library.get_blob_as_string(&result.get_error_buffer().unwrap().into());
    assert!(errors.unwrap().starts_with("a.hlsl:2:10: error: "));
}

#[test]
fn it_compiles_to_spirv() {
    let dxc = Dxc::new(Some(library_path())).unwrap();
    let library = dxc.create_library().unwrap();
    let compiler = dxc.create_compiler().unwrap();
    let source = library
        .create_blob_with_encoding_from_str("#if __spirv__\n#include \"shader.h\"\n#endif")
        .unwrap();
    let module = |flags: &[&str]| {
        let header = Some(&mut Header as _);
        let compiled = compiler.compile(&source, "a.hlsl", "main", "cs_6_0", flags, header, &[]);
        compiled.ok().unwrap().get_result().unwrap().to_vec::<u32>()
    };
    assert_eq!(module(&["-spirv"])[..2], [0x0723_0203, 0x0001_0000]);

    let flags = [
        "-spirv",
        "-fspv-target-env=vulkan1.2",
        "-Zi",
        "-fvk-u-shift",
        "777",
        "all",
    ];
    let words = module(&flags);
    assert_eq!(words[1], 0x0001_0500);
    const BINDING: u32 = 33;
    assert!(words.array_windows().any(|&pair| pair == [BINDING, 777]));
}
