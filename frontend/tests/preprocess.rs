//! Each `preprocess/NAME.hlsl` must give the text or the errors in `NAME.out`. `BLESS=1` rewrites those.

use std::collections::HashMap;
use std::fmt::Write;
use std::io;
use std::path::{Path, PathBuf};

use frontend::Report;
use frontend::hlsl::{FileSystem, Options, SourceCache, preprocess_to_text};
use midend::diagnostic::Severity;

fn options() -> Options {
    let mut options = Options::new("cs_6_6".parse().unwrap());
    options.include_dirs.push("tests/preprocess/include".into());
    options.defines.push(("GIVEN(x)".into(), "[x]".into()));
    options
}

/// The diagnostics, each with its macro and include chains, and then the text.
fn run(path: &str, options: &Options, cache: &SourceCache) -> String {
    let mut report = Report::default();
    let text = preprocess_to_text(Path::new(path), options, cache, &mut report);
    let place = |span| {
        report
            .sources
            .locate(span)
            .map(|at| format!("{}:{}:{}", at.name, at.line, at.column))
    };
    let mut result = String::new();
    for diagnostic in &report.diagnostics {
        let span = diagnostic.span;
        let severity = match diagnostic.severity {
            Severity::Warning(warning) => format!("Warning({:?})", warning.name()),
            other => format!("{other:?}"),
        };
        writeln!(
            result,
            "{}: {severity}: {}",
            place(span).unwrap_or_default(),
            diagnostic.message
        )
        .unwrap();
        for step in report
            .sources
            .macro_chain(span)
            .chain(report.sources.include_chain(span))
        {
            writeln!(result, "  through {}", place(step).unwrap()).unwrap();
        }
    }
    result + &text.unwrap_or_default()
}

#[test]
fn files_give_their_blessed_results() {
    let cache = SourceCache::default();
    let paths = std::fs::read_dir("tests/preprocess")
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let sources: Vec<_> = paths
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "hlsl")
        })
        .collect();
    assert!(!sources.is_empty());
    for source in sources {
        let mut options = options();
        options.legacy_macro_expansion = source.ends_with("legacy.hlsl");
        let actual = run(source.to_str().unwrap(), &options, &cache);
        let expected = source.with_extension("out");
        if std::env::var_os("BLESS").is_some() {
            std::fs::write(&expected, &actual).unwrap();
        }
        assert_eq!(
            actual,
            std::fs::read_to_string(expected).unwrap(),
            "in {}",
            source.display()
        );
    }
}

struct Memory(HashMap<PathBuf, Vec<u8>>);

impl FileSystem for Memory {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0
            .get(path)
            .cloned()
            .ok_or(io::ErrorKind::NotFound.into())
    }
}

fn run_bytes(bytes: impl Into<Vec<u8>>) -> String {
    run(
        "main.hlsl",
        &options(),
        &SourceCache::new(Memory([("main.hlsl".into(), bytes.into())].into())),
    )
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let clean = "// caf\u{E9}\n#define A 1 \\\n + 2\nint x = A; // joined \\\n comment\nint y;\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{FEFF}{clean}")
            .encode_utf16()
            .flat_map(bytes)
            .collect()
    };
    let variants: [Vec<u8>; 5] = [
        clean.replace('\n', "\r\n").into(),
        format!("\u{FEFF}{clean}").into(),
        clean.chars().map(|latin1| latin1 as u8).collect(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    assert_eq!(
        run_bytes(clean),
        "#line 4 \"main.hlsl\"\nint x = 1 + 2;\n\nint y;\n"
    );
    for variant in variants {
        assert_eq!(run_bytes(variant), run_bytes(clean));
    }
}

#[test]
fn bombs_are_refused_by_the_name_of_a_limit() {
    let doubling = "#define D(x) x x\n".to_owned() + &"D(".repeat(40) + "a" + &")".repeat(40);
    let parentheses = format!("#if {}1{}\n#endif\n", "(".repeat(1000), ")".repeat(1000));
    for bomb in [
        doubling,
        parentheses,
        "#include __FILE__\n#include __FILE__\n".to_owned(),
    ] {
        assert!(
            run_bytes(bomb)
                .lines()
                .next()
                .unwrap()
                .contains("the limit of")
        );
    }
}

#[test]
fn the_report_lists_files_read_and_paths_missed() {
    let files = [
        ("src/main.hlsl", "#include \"a.h\"\n#include \"a.h\""),
        ("tests/preprocess/include/a.h", ""),
    ];
    let cache = SourceCache::new(Memory(
        files.map(|(path, text)| (path.into(), text.into())).into(),
    ));
    let mut report = Report::default();
    preprocess_to_text(
        Path::new("./src/main.hlsl"),
        &options(),
        &cache,
        &mut report,
    )
    .unwrap();
    assert_eq!(
        report.files_read,
        files.map(|(path, _)| PathBuf::from(path))
    );
    assert_eq!(report.paths_missed, [PathBuf::from("src/a.h")]);
}
