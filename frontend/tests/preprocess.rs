//! Each `preprocess/NAME.hlsl` must give the text or the errors in `NAME.out`. `BLESS=1` rewrites
//! those.

use std::fmt::Write;
use std::io;
use std::path::{Path, PathBuf};

use frontend::files::{Includes, Input};
use frontend::hlsl::{Define, Options, Unit};
use frontend::{Cache, Report};
use midend::diagnostic::Severity;

fn options() -> Options {
    let mut options = Options::new("cs_6_6".parse().unwrap());
    options.include_dirs.push("tests/preprocess/include".into());
    options.defines.push(Define {
        name: "GIVEN(x)".into(),
        value: "[x]".into(),
    });
    options
}

/// The files of the tests, whose names are all in lower case.
struct Folder;

impl Includes for Folder {
    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        std::fs::read(path)
    }

    fn find_ignoring_case(&mut self, path: &Path) -> Option<PathBuf> {
        let lower_case = PathBuf::from(path.to_str()?.to_lowercase());
        lower_case.exists().then_some(lower_case)
    }
}

/// The diagnostics, each with its macro and include chains, and then the text.
fn run(path: &Path, bytes: &[u8], options: &Options, cache: &Cache) -> String {
    let mut report = Report::default();
    let input = Input {
        main: &cache.file(path, bytes).unwrap(),
        includes: &mut Folder,
        cache,
    };
    let text = Unit::new(input, options, &mut report).map(|unit| unit.text(&report.sources));
    let diagnostics = report.take_diagnostics();
    let place = |span| {
        report
            .sources
            .locate(span)
            .map(|at| format!("{}:{}:{}", at.name, at.line, at.column))
    };
    let mut result = String::new();
    for diagnostic in &diagnostics {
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
    let cache = Cache::default();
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
        let actual = run(&source, &std::fs::read(&source).unwrap(), &options, &cache);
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

fn run_bytes(bytes: impl Into<Vec<u8>>) -> String {
    run(
        Path::new("main.hlsl"),
        &bytes.into(),
        &options(),
        &Cache::default(),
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
