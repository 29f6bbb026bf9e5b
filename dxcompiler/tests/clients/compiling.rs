//! Sources, arguments, includes and outputs.

use std::thread;

use crate::api::{IDxcBlobUtf8, IDxcBlobWide, IDxcUtils, IDxcVersionInfo};
use crate::client::*;
use crate::com::{Error, Out, WideChar, to_wide};

const USES_VALUE: &str = "
    RWStructuredBuffer<float> output;
    [numthreads(1, 1, 1)] void main() { output[0] = VALUE; }";

fn with_value(value: &str) -> Vec<u8> {
    compile(USES_VALUE, &format!("-T cs_6_0 -DVALUE={value}")).output(OBJECT)
}

#[test]
fn outputs_have_dxcs_kinds_and_names() {
    let source = SHADER.replace("[numthreads", "[RootSignature(\"UAV(u0)\")] [numthreads");
    let flags = "-T cs_6_0 -Zi -Fo a.dxil -Fd a.pdb -Fre a.ref -Frs a.rs -Fsh a.hash -Fe a.txt";
    let compiled = compile(&source, flags);
    let container = compiled.output(OBJECT);
    assert_eq!(compiled.errors(), "");
    assert_eq!(compiled.0.get().primary_output(), OBJECT);
    for (kind, name) in [
        (OBJECT, "a.dxil"),
        (ERRORS, "a.txt"),
        (PDB, "a.pdb"),
        (SHADER_HASH, "a.hash"),
        (REFLECTION, "a.ref"),
        (ROOT_SIGNATURE, "a.rs"),
    ] {
        assert_eq!(compiled.name(kind).as_deref(), Some(name));
    }
    assert_eq!(
        Some(compiled.output(SHADER_HASH)),
        part(&container, b"HASH")
    );
    let root_signature = compiled.output(ROOT_SIGNATURE);
    assert_eq!(part(&root_signature, b"RTS0"), part(&container, b"RTS0"));
    assert!(compiled.output(REFLECTION).starts_with(b"STAT"));
    assert!(compiled.output(PDB).starts_with(b"Microsoft C/C++ MSF"));
}

#[test]
fn the_pdb_is_not_embedded_for_a_caller_that_gets_it() {
    let compiled = compile(SHADER, "-T cs_6_0 -Zi");
    assert_eq!(part(&compiled.output(OBJECT), b"ILDB"), None);
    assert_eq!(compiled.errors(), "");
    let embedded = compile(SHADER, "-T cs_6_0 -Zi -Qembed_debug").output(OBJECT);
    assert!(part(&embedded, b"ILDB").is_some());
}

#[test]
fn errors_are_in_clangs_layout() {
    let compiled = compile("\n\tfloat x = nothing;", "a.hlsl -T cs_6_0");
    assert_eq!(compiled.status(), Err(Error::FAIL));
    let errors = compiled.errors();
    let lines: Vec<_> = errors.lines().collect();
    assert!(lines[0].starts_with("a.hlsl:2:12: error: "), "{errors}");
    assert_eq!(lines[1..3], ["\tfloat x = nothing;", "\t          ^~~~~~~"]);

    let compiled = compile("?", "-T cs_6_0 -encoding wide");
    let result = compiled.0.get();
    let wide = take_as(|iid, out| result.output(ERRORS, iid, out, null())).unwrap();
    assert!(wide_text(&wide).starts_with("hlsl.hlsl:1:1: error: "));

    let compiled = compile(SHADER, "-T cs_6_0 -metal");
    assert_eq!(compiled.status(), Err(Error::INVALID_ARGUMENT));
    assert!(compiled.errors().contains("'-metal' is not supported"));
}

#[test]
fn spirv_is_the_object_and_has_no_side_outputs() {
    let compiled = compile(SHADER, "-T cs_6_0 -spirv -Zi -Fo a.spv -Fsh hash -Frs root");
    assert!(compiled.output(OBJECT).starts_with(b"\x03\x02\x23\x07"));
    assert_eq!(compiled.name(OBJECT).unwrap(), "a.spv");
    assert_eq!(compiled.errors(), "");
    for kind in [PDB, SHADER_HASH, REFLECTION, ROOT_SIGNATURE] {
        assert!(!compiled.0.get().has_output(kind), "{kind}");
    }
}

/// wgpu names the HLSL that it has made after the WGSL.
#[test]
fn the_name_of_a_source_does_not_choose_its_language() {
    let expected = compile(SHADER, "-T cs_6_0").output(OBJECT);
    for name in ["blit.wgsl", "a.spv", "a.frag", "/Users/a.hlsl", "one two"] {
        let named = compile(SHADER, &format!("{name} -T cs_6_0"));
        assert_eq!(named.output(OBJECT), expected, "{name}");
    }
    let wgsl = "@compute @workgroup_size(1) fn main() {}";
    let compiled = compile(wgsl, "-T cs_6_0 --language wgsl");
    assert!(part(&compiled.output(OBJECT), b"DXIL").is_some());
}

/// To wgpu, any text among the errors is a failure.
#[test]
fn wgpus_flags_leave_the_errors_empty() {
    let truncating = SHADER.replace("= 1", "= float2(1, 2)");
    assert!(
        compile(&truncating, "-T cs_6_0")
            .errors()
            .contains("warning")
    );
    let flags = "-E main -T cs_6_8 -HV 2018 -no-warnings -Ges -Zi -Od -enable-16bit-types";
    let compiled = compile(&truncating, flags);
    let result = compiled.0.get();
    let errors = take_as::<dyn IDxcBlobUtf8>(|iid, out| result.output(ERRORS, iid, out, null()));
    assert_eq!(errors.unwrap().get().string_length(), 0);
    assert_eq!(compiled.status(), Ok(()));
}

#[test]
fn a_source_may_be_in_any_encoding_and_count_its_zero() {
    let expected = compile(SHADER, "-T cs_6_0").output(OBJECT);
    let text = format!("// ü\n{SHADER}\0");
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let units = text.chars().map(u32::from);
    let utf32: Vec<_> = units.flat_map(u32::to_le_bytes).collect();
    // The last byte of this comment is that of a backslash.
    let shift_jis = [b"// \x95\x5C\n", SHADER.trim_start().as_bytes()].concat();
    for (bytes, code_page) in [
        (text.clone().into_bytes(), 0),
        (text.clone().into_bytes(), UTF8),
        ([b"\xEF\xBB\xBF", text.as_bytes()].concat(), UTF8),
        (utf16.clone(), 1200),
        ([b"\xFF\xFE", &utf16[..]].concat(), 0),
        (utf32.clone(), 12000),
        ([b"\xFF\xFE\0\0", &utf32[..]].concat(), 0),
        (shift_jis, 932),
    ] {
        let compiled = compile_with(&LIBRARY, &buffer(&bytes, code_page), "-T cs_6_0", None);
        assert_eq!(compiled.output(OBJECT), expected, "{code_page}");
    }
    let compiled = compile_with(&LIBRARY, &buffer(b"abc", 12000), "-T cs_6_0", None);
    assert_eq!(compiled.status(), Err(Error::STRING_ENCODING_FAILED));
}

#[test]
fn blobs_convert_their_text() {
    let utils = create::<dyn IDxcUtils>(UTILS);
    let narrow = blob("größe 𝄞".as_bytes(), UTF8);
    assert!(narrow.get().query::<dyn IDxcBlobWide>().is_err());
    let wide = take(|out| utils.get().blob_as_wide(Some(narrow.get()), out)).unwrap();
    assert_eq!(wide_text(&wide), "größe 𝄞");
    let size = to_wide("größe 𝄞").len() * size_of::<WideChar>();
    assert_eq!(bytes_of(&wide).len(), size);
    let again = take(|out| utils.get().blob_as_utf8(Some(wide.get().base()), out)).unwrap();
    assert_eq!(bytes_of(&again), "größe 𝄞\0".as_bytes());

    let binary = blob(b"abc\0", 0);
    assert!(binary.get().query::<dyn IDxcBlobUtf8>().is_err());
    let part = take(|out| {
        utils
            .get()
            .create_blob_from_blob(Some(binary.get()), 1, 2, out)
    });
    drop(binary);
    assert_eq!(bytes_of(&part.unwrap()), b"bc");
}

#[test]
fn the_handler_gets_dxcs_names_on_the_callers_thread() {
    let source = format!("#include \"sub\\a.h\"\n#include <c.h>\n{USES_VALUE}");
    let files: &[(&str, &[u8])] = &[
        ("./shaders/sub/a.h", b"#include \"../b.h\""),
        ("./shaders/sub/../b.h", b"#include \"./d.h\""),
        ("./inc/../lib/./d.h", b"#define VALUE 3"),
        ("./inc/../lib/c.h", b""),
    ];
    let flags = "shaders/main.hlsl -T cs_6_0 -I inc/../lib";
    let (compiled, requests) = compile_among(&source, flags, files);
    assert_eq!(compiled.output(OBJECT), with_value("3"));
    let requests = requests.lock().unwrap();
    let names: Vec<_> = requests.iter().map(|(name, _)| name).collect();
    let expected = [
        "./shaders/sub/a.h",
        "./shaders/sub/../b.h",
        "./shaders/sub/.././d.h",
        "./shaders/sub/./d.h",
        "./inc/../lib/./d.h",
        "./inc/../lib/c.h",
    ];
    assert_eq!(names, expected);
    assert!(requests.iter().all(|(_, id)| *id == thread::current().id()));
}

#[test]
fn an_edited_header_is_never_stale() {
    let source = format!("#include \"value.h\"\n{USES_VALUE}");
    let with_header = |text: &str| {
        let files = [("./value.h", text.as_bytes())];
        compile_among(&source, "-T cs_6_0", &files).0
    };
    for value in ["1", "2", "1"] {
        let compiled = with_header(&format!("#define VALUE {value}"));
        assert_eq!(compiled.output(OBJECT), with_value(value));
    }
    // A function that nothing calls is checked once, until what it uses changes.
    let header = |name: &str| format!("#define VALUE 1\nint {name};\nint f() {{ return a; }}");
    for _ in 0..3 {
        assert_eq!(with_header(&header("a")).status(), Ok(()));
    }
    assert_eq!(with_header(&header("b")).status(), Err(Error::FAIL));
}

#[test]
fn text_outputs_and_files_named_by_flags() {
    let files: &[(&str, &[u8])] = &[("./a.h", b"int a;"), ("data.bin", b"\x01\0\0\0")];
    let source = format!("#include \"a.h\"\n{SHADER}");
    let text = |flags, kind| {
        let output = compile_among(&source, flags, files).0.output(kind);
        String::from_utf8(output).unwrap()
    };
    assert!(text("-P", HLSL).contains("int a;"));
    assert_eq!(
        text("m.hlsl -T cs_6_0 -M", TEXT),
        "m.hlsl: m.hlsl \\\n a.h\n\0"
    );
    let (compiled, _) = compile_among(&source, "-T cs_6_0 -setprivate data.bin", files);
    assert_eq!(
        part(&compiled.output(OBJECT), b"PRIV").unwrap(),
        [1, 0, 0, 0]
    );
    let without_handler = compile(&source, "-T cs_6_0");
    assert!(without_handler.errors().contains("cannot find the include"));
}

#[test]
fn the_version_offers_just_the_models_that_compile() {
    for class in [COMPILER, VALIDATOR] {
        let info = create::<dyn IDxcVersionInfo>(class);
        let mut major = 0;
        let minor = number(|minor| info.get().version(Out::new(&mut major), minor)).unwrap();
        assert_eq!(major, 1);
        assert!(
            compile(SHADER, &format!("-T cs_6_{minor}"))
                .status()
                .is_ok()
        );
        let next = format!("-T cs_6_{}", minor + 1);
        assert!(compile(SHADER, &next).status().is_err());
    }
}
