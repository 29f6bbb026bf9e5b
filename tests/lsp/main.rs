//! The language server, run as an editor runs it.

mod client;

use std::path::Path;

use serde_json::Value;

use self::client::Client;

const PROGRAM: &str = env!("CARGO_BIN_EXE_shaderc-rs");

const MANIFEST: &str = r#"
args = ["-I", "inc", "-DGAIN=2"]
[[shader]]
file = "sum.hlsl"
args = ["-T", "cs_6_6"]
output = "sum{EXTRA}.dxil"
permutations = { EXTRA = [false, true] }
[[shader]]
file = "other.hlsl"
args = ["-T", "ps_6_0"]
output = "other.dxil"
"#;

const HEADER: &str = "#pragma once
struct Light { float3 position; float2 cone; float power() { return GAIN; } };
cbuffer Scene : register(b3, space1) { float time; float3 wind; Light sun; float unused; };
#define TWICE(value) (dimmed(value) * 2)
typedef uint Count;
namespace util { enum class Mode { Fast, Exact = 7 }; }
// Halves it. ```
float dimmed(float x) { return x / SCALE; }
float dimmed(float x, inout float rest) { return x - rest; }
";

const SHADER: &str = "#define SCALE 2
#include \"common.h\"
#if EXTRA
#include \"extra.h\"
#endif
Texture2D<float4> image;
RWStructuredBuffer<float> idle, sums;
[numthreads(64, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
    /* é😀 */ Count total = WaveActiveSum(id);
    if (id > 3) total += WaveActiveMax(id);
    float rest = image.Load(int3(0, 0, 0)).x + (uint)util::Mode::Exact;
    sums[id] = TWICE(wind.y) + dimmed(sun.cone.x, rest) + total + sun.power();
}
";

const OTHER: &str = "#define SCALE 4
#include \"common.h\"
float main() : SV_Target { return dimmed(time); }
";

/// An editor with `sum.hlsl` open.
struct Editor {
    client: Client,
    folder: tempfile::TempDir,
}

impl Editor {
    fn new() -> Self {
        // The space and the accent have to be escaped in URIs.
        let folder = tempfile::Builder::new().prefix("my é").tempdir().unwrap();
        std::fs::create_dir(folder.path().join("inc")).unwrap();
        for (name, text) in [
            ("shaders.toml", MANIFEST),
            ("inc/common.h", HEADER),
            ("inc/extra.h", ""),
            ("sum.hlsl", SHADER),
            ("other.hlsl", OTHER),
        ] {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let mut client = Client::start(PROGRAM.as_ref(), folder.path(), &[]);
        assert_eq!(client.open("sum.hlsl", SHADER), [] as [Value; 0]);
        Self { client, folder }
    }

    /// Asks about the start of the first `word` in the shader.
    fn ask(&mut self, what: &str, word: &str) -> Value {
        let offset = SHADER.find(word).unwrap();
        self.client.ask(what, "sum.hlsl", SHADER, offset)
    }

    /// Asks about the `|` in `typed`, which is put at the end of `main`.
    fn ask_while_typing(&mut self, what: &str, typed: &str) -> Value {
        let text = SHADER.replace("power();\n", &format!("power();\n{typed}\n"));
        let offset = text.find('|').unwrap();
        let text = text.replace('|', "");
        self.client.edit("sum.hlsl", &text);
        self.client.ask(what, "sum.hlsl", &text, offset)
    }
}

/// As `file:line:column`, counted from 1.
fn place(location: &Value) -> String {
    let file = location["uri"]
        .as_str()
        .unwrap()
        .rsplit('/')
        .next()
        .unwrap();
    format!("{file}:{}", start(location))
}

fn start(ranged: &Value) -> String {
    let number = |key: &str| ranged["range"]["start"][key].as_u64().unwrap() + 1;
    format!("{}:{}", number("line"), number("character"))
}

fn summary(diagnostics: &[Value]) -> Vec<String> {
    let line = |found: &Value| format!("{} {}", start(found), found["message"].as_str().unwrap());
    diagnostics.iter().map(line).collect()
}

fn each(list: &Value, show: impl Fn(&Value) -> String) -> Vec<String> {
    list.as_array().into_iter().flatten().map(show).collect()
}

fn label(item: &Value) -> String {
    item["label"].as_str().unwrap().to_owned()
}

#[test]
fn diagnostics_follow_edits_first_from_the_checker_and_then_from_the_passes() {
    let Editor {
        mut client,
        folder: _folder,
    } = Editor::new();
    let misspelt = SHADER.replace("Sum(id)", "Sum(di)");
    assert_eq!(
        summary(&client.edit("sum.hlsl", &misspelt)),
        ["10:43 unknown name 'di'"]
    );

    let divergent = SHADER.replace(
        "total += WaveActiveMax(id)",
        "GroupMemoryBarrierWithGroupSync()",
    );
    assert!(client.edit("sum.hlsl", &divergent).is_empty());
    let later = client.diagnostics("sum.hlsl", None);
    assert_eq!(start(&later[0]), "11:17");
    assert_eq!(later[0]["code"], "divergent-barrier");
    client.finish();
}

#[test]
fn a_header_is_checked_in_a_shader_that_includes_it() {
    let Editor {
        mut client,
        folder: _folder,
    } = Editor::new();
    assert!(client.open("inc/common.h", HEADER).is_empty());
    // Only one permutation includes this one.
    let extra = "float extra() { return dimmed(EXTRA) + nothing; }";
    assert_eq!(
        summary(&client.open("inc/extra.h", extra)),
        ["1:40 unknown name 'nothing'"]
    );

    let broken = HEADER.replace("x / SCALE", "y / SCALE");
    assert_eq!(
        summary(&client.edit("inc/common.h", &broken)),
        ["8:32 unknown name 'y'"]
    );
    assert_eq!(
        summary(&client.edit("sum.hlsl", SHADER)),
        ["2:10 inc/common.h:8:32: unknown name 'y'"]
    );
    client.finish();
}

#[test]
fn the_manifest_and_closed_files_are_read_again() {
    let Editor { mut client, folder } = Editor::new();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    let first = |client: &mut Client| summary(&client.edit("sum.hlsl", SHADER)).remove(0);
    write("inc/common.h", &HEADER.replace("wind", "gust"));
    assert!(first(&mut client).contains("unknown name 'wind'"));
    write("shaders.toml", &MANIFEST.replace("GAIN", "LOSS"));
    assert!(first(&mut client).contains("unknown name 'GAIN'"));
    write("shaders.toml", "[[shader");
    assert!(first(&mut client).starts_with("1:1 shaders.toml:1:"));
    client.finish();
}

#[test]
fn a_file_that_no_manifest_lists_takes_the_nearest_flags_or_the_servers_own() {
    let Editor {
        mut client,
        folder: _folder,
    } = Editor::new();
    assert!(client.open("new.hlsl", OTHER).is_empty());
    client.finish();

    let folder = tempfile::tempdir().unwrap();
    let mut client = Client::start(PROGRAM.as_ref(), folder.path(), &["-DSIZE=4"]);
    let text = "RWBuffer<uint> sums;\n[numthreads(SIZE, 1, 1)] void go() { sums[0] = 1; }";
    assert!(client.open("a.hlsl", text).is_empty());
    let hover = client.ask("hover", "a.hlsl", text, text.find("sums").unwrap());
    assert!(
        hover.to_string().contains("register(u0, space0)"),
        "{hover}"
    );
    client.finish();
}

const TWO_STAGES: &str = "\u{FEFF}static const int N = 1 + 2;
namespace A { Texture2D t : register(t1); }
namespace B { Texture2D t : register(t7); }
template <typename T> T twice(vector<T, 2> pair, T by) { return pair.x * by; }
float4 VS() : SV_Position { return A::t[uint2(N, 0)]; }
float4 PS(float2 uv : UV) : SV_Target {
    uint before = WaveActiveSum(1);
    if (uv.x > 0) discard;
    return B::t[uv] + before + WaveActiveMax(uv.y) + twice(1, 2, 3);
}
";

#[test]
fn every_entry_point_of_a_file_is_compiled_with_or_without_a_manifest() {
    let entry = |name: &str, profile: &str| {
        format!(
            "[[shader]]\nfile = 'a.hlsl'\nargs = ['-T{profile}', '-E{name}']\noutput = '{name}'\n"
        )
    };
    for manifest in [None, Some(entry("VS", "vs_6_0") + &entry("PS", "ps_6_0"))] {
        let folder = tempfile::tempdir().unwrap();
        if let Some(manifest) = manifest {
            std::fs::write(folder.path().join("shaders.toml"), manifest).unwrap();
        }
        let mut client = Client::start(PROGRAM.as_ref(), folder.path(), &[]);
        client.open("a.hlsl", TWO_STAGES);
        let help = client.ask(
            "signatureHelp",
            "a.hlsl",
            TWO_STAGES,
            TWO_STAGES.find("2, 3").unwrap(),
        );
        assert_eq!(
            each(&help["signatures"], label),
            ["twice(vector<T, 2> pair, T by)"]
        );

        let text = TWO_STAGES.replace(" + twice(1, 2, 3)", "");
        client.edit("a.hlsl", &text);
        for (word, wanted) in [
            ("N =", "static const int N = 1 + 2"),
            (
                "t[uint2",
                "In VS of a.hlsl, t is bound to register(t1, space0).",
            ),
            (
                "t[uv",
                "In PS of a.hlsl, t is bound to register(t7, space0).",
            ),
            ("WaveActiveSum", "control flow is uniform here"),
            ("WaveActiveMax", "control flow may diverge here"),
        ] {
            let hover = client.ask("hover", "a.hlsl", &text, text.find(word).unwrap());
            assert!(hover.to_string().contains(wanted), "{word}: {hover}");
        }
        client.edit("a.hlsl", &text.replace(" : UV", ""));
        let later = summary(&client.diagnostics("a.hlsl", None));
        assert!(
            later[0].starts_with("6:") && later[0].contains("semantic"),
            "{later:?}"
        );
        client.finish();
    }
}

#[test]
fn hover_tells_types_offsets_registers_and_lanes() {
    let mut editor = Editor::new();
    for (word, wanted) in [
        ("id > 3", "uint id : SV_DispatchThreadID"),
        ("total =", "uint total"),
        ("Count", "typedef uint Count"),
        ("Exact", "util::Mode Exact = 7"),
        ("TWICE", "#define TWICE(value) (dimmed(value) * 2)"),
        ("dimmed", "float dimmed(float x, inout float rest)"),
        ("power", "float Light::power()"),
        ("Load", "float4 Load(int3"),
        ("x + (uint)", "float x"),
        (
            "wind",
            "At byte 4 of Scene.\n\nIn sum.hlsl, Scene is bound to register(b3, space1).",
        ),
        (
            "cone",
            "At byte 16 of its struct in a constant buffer, and at byte 12 in a structured",
        ),
        ("sums[", "sums is bound to register(u0, space0)."),
        ("idle", "No shader in sum.hlsl uses idle."),
        ("WaveActiveSum", "control flow is uniform here"),
        ("WaveActiveMax", "control flow may diverge here"),
    ] {
        let hover = editor.ask("hover", word);
        let text = hover["contents"]["value"].as_str().unwrap_or_default();
        assert!(text.contains(wanted), "{word}: {text}");
    }
    assert_eq!(editor.ask("hover", "é"), Value::Null);

    editor.client.open("other.hlsl", OTHER);
    let hover = editor
        .client
        .ask("hover", "other.hlsl", OTHER, OTHER.find("dimmed").unwrap());
    assert_eq!(
        hover["contents"]["value"],
        "````hlsl\n// Halves it. ```\nfloat dimmed(float x)\n````"
    );
    editor.client.finish();
}

#[test]
fn definitions_and_references_cross_includes_macros_and_shaders() {
    let mut editor = Editor::new();
    for (word, wanted) in [
        ("common.h", "common.h:1:1"),
        ("total + sun", "sum.hlsl:10:21"),
        ("TWICE", "common.h:4:9"),
        ("wind", "common.h:3:59"),
        ("cone", "common.h:2:40"),
        ("power", "common.h:2:52"),
        ("Count", "common.h:5:14"),
        ("util", "common.h:6:11"),
        ("Exact", "common.h:6:42"),
        ("dimmed", "common.h:9:7"),
    ] {
        assert_eq!(place(&editor.ask("definition", word)), wanted, "{word}");
    }
    assert_eq!(editor.ask("definition", "WaveActiveSum"), Value::Null);
    assert_eq!(
        each(&editor.ask("references", "SCALE"), place),
        ["sum.hlsl:1:9", "common.h:8:36"]
    );
    assert_eq!(
        each(&editor.ask("references", "rest"), place),
        ["sum.hlsl:12:11", "sum.hlsl:13:51"]
    );

    editor.client.open("inc/common.h", HEADER);
    let offset = HEADER.find("dimmed(float").unwrap();
    let found = editor
        .client
        .ask("references", "inc/common.h", HEADER, offset);
    assert_eq!(
        each(&found, place),
        ["common.h:8:7", "common.h:4:23", "other.hlsl:3:35"]
    );
    editor.client.finish();
}

#[test]
fn the_outline_has_what_is_declared_outside_functions() {
    let Editor {
        mut client,
        folder: _folder,
    } = Editor::new();
    client.open("inc/common.h", HEADER);
    let symbols = client.ask("documentSymbol", "inc/common.h", HEADER, 0);
    let name = |symbol: &Value| match symbol["containerName"].as_str() {
        Some(container) => format!("{container}.{}", symbol["name"].as_str().unwrap()),
        None => symbol["name"].as_str().unwrap().to_owned(),
    };
    assert_eq!(
        each(&symbols, name).join(" "),
        "Light Light.position Light.cone Light.power Scene Scene.time Scene.wind Scene.sun \
         Scene.unused TWICE Count util Mode Fast Exact dimmed dimmed"
    );
    client.finish();
}

#[test]
fn completions_come_in_half_typed_code() {
    let mut editor = Editor::new();
    let mut offered = |typed| each(&editor.ask_while_typing("completion", typed), label);
    assert_eq!(offered("float f = sun.|"), ["cone", "position", "power"]);
    assert_eq!(
        offered("if (TWICE(sun.co|ne.x)"),
        ["cone", "position", "power"]
    );
    assert_eq!(offered("rest = TWICE(sun.|"), ["cone", "position", "power"]);
    assert_eq!(
        offered("#include \"x\n#if 1\nsun.|"),
        ["cone", "position", "power"]
    );
    assert_eq!(offered("sun.cone.|"), ["g", "r", "rg", "x", "xy", "y"]);
    assert_eq!(offered("util::Mode::|"), ["Exact", "Fast"]);
    assert!(offered("image.|").contains(&"SampleLevel".to_owned()));
    for typed in [
        "to|",
        "{ float gone; } rest = nonsense(+ |",
        "{ { for (;; |",
    ] {
        let names = offered(typed);
        for wanted in [
            "total", "id", "wind", "dimmed", "TWICE", "saturate", "float3", "return",
        ] {
            assert!(names.iter().any(|name| name == wanted), "{typed}: {wanted}");
        }
        assert!(!names.iter().any(|name| name == "gone" || name == "cone"));
    }
    for typed in ["// sun.|", "float fresh|;", "rest = 1|", "nonsense.|"] {
        assert!(offered(typed).is_empty(), "{typed}");
    }
    editor.client.finish();
}

#[test]
fn signatures_come_for_open_calls() {
    let mut editor = Editor::new();
    for (typed, wanted, parameter) in [
        ("dimmed(|", "float dimmed(float x)", "float x"),
        (
            "dimmed(max(1, 2), (rest|",
            "float dimmed(float x, inout float rest)",
            "inout float rest",
        ),
        ("rest = max(1, float2(1, |", "T max(T, T)", "T"),
        ("rest = TWICE(|", "TWICE(value)", "value"),
        ("image.GetDimensions(|", "void GetDimensions(", "out T"),
        ("lerp(1, /* , */ |", "T lerp(T, T, T)", "T"),
    ] {
        let help = editor.ask_while_typing("signatureHelp", typed);
        let index = |value: &Value| value.as_u64().expect(typed) as usize;
        let signature = &help["signatures"][index(&help["activeSignature"])];
        let label = label(signature);
        assert!(label.starts_with(wanted), "{typed}: {label}");
        let ends = &signature["parameters"][index(&help["activeParameter"])]["label"];
        assert_eq!(
            &label[index(&ends[0])..index(&ends[1])],
            parameter,
            "{label}"
        );
    }
    assert_eq!(
        editor.ask_while_typing("signatureHelp", "dimmed(1); |"),
        Value::Null
    );
    editor.client.finish();
}

#[test]
fn random_edits_upset_nothing() {
    let mut random = fastrand::Rng::with_seed(1);
    let Editor {
        mut client,
        folder: _folder,
    } = Editor::new();
    let kernel = Path::new(env!("CARGO_MANIFEST_DIR")).join("shaders/CSMain.hlsl");
    let kernel = std::fs::read_to_string(kernel).unwrap();
    for (name, original) in [
        ("new.hlsl", &*kernel),
        ("other.hlsl", OTHER),
        ("inc/common.h", HEADER),
    ] {
        let mut text = original.to_owned();
        client.open(name, &text);
        for _ in 0..200 {
            client.edit_at_random(name, original, &mut text, &mut random);
        }
    }
    client.finish();
}
