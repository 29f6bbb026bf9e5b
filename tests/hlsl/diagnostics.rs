//! Each `diagnostics/NAME.hlsl` must give the messages in `NAME.out`. `BLESS=1` rewrites those.
//!
//! A file holds several shaders, each after a line `// === FLAGS`. All can include `header.h`.

use crate::{compile, compiler, files, messages};

/// The flags and the source of each shader, padded so that its lines keep their numbers.
pub fn shaders(text: &str) -> impl Iterator<Item = (&str, String)> {
    let mut lines_above = 0;
    text.split("// === ").filter_map(move |case| {
        let padding = "\n".repeat(lines_above + 1);
        lines_above += case.matches('\n').count();
        let (flags, source) = case.split_once('\n')?;
        Some((flags.trim(), padding + source))
    })
}

#[test]
fn files_give_their_blessed_messages() {
    for (path, text) in files("tests/hlsl/diagnostics", "hlsl") {
        let run = |(flags, source): (&str, String)| {
            let files = [
                ("a.hlsl", &*source),
                ("header.h", include_str!("diagnostics/header.h")),
            ];
            let result = compile(&compiler(&files), "a.hlsl", flags);
            format!(
                "=== {flags}: {}\n{}",
                if result.is_ok() { "compiles" } else { "fails" },
                messages(&result)
            )
        };
        let actual = shaders(&text).map(run).collect::<String>();
        let expected = path.with_extension("out");
        if std::env::var_os("BLESS").is_some() {
            std::fs::write(&expected, &actual).unwrap();
        }
        assert_eq!(
            actual,
            std::fs::read_to_string(expected).unwrap(),
            "in {}",
            path.display()
        );
    }
}

#[test]
fn input_past_a_limit_is_refused_by_its_name() {
    let nested =
        |open: &str, close: &str| format!("x = {}1{};", open.repeat(5000), close.repeat(5000));
    let doubling = |first: &str, next: fn(usize) -> String| {
        first.to_owned() + &(1..40).map(next).collect::<String>()
    };
    let cases = [
        (String::new(), nested("(", ")"), "4096 levels of nesting"),
        (
            String::new(),
            nested("-(int)", ""),
            "4096 levels of nesting",
        ),
        (
            String::new(),
            format!("x = x{};", " + x".repeat(20_000)),
            "16384 chained operators",
        ),
        (
            String::new(),
            "int a[65536][65536][65536];".into(),
            "16777216 scalars",
        ),
        (
            String::new(),
            "int a[1 << 20]; x = a[x];".into(),
            "limit of 524288",
        ),
        (String::new(), "x = missing;".repeat(30), "20 errors"),
        (
            format!(
                "struct S {{ void f() {{ {} }} void g() {{ ) }} }};",
                "?;".repeat(30)
            ),
            String::new(),
            "20 errors",
        ),
        (
            doubling("struct S0 { int a; };", |n| {
                format!("struct S{n} {{ S{} a, b; }};", n - 1)
            }),
            String::new(),
            "16777216 scalars",
        ),
        (
            doubling("int f0() { return 1; }", |n| {
                format!("int f{n}(int a = f{0}() + f{0}()) {{ return a; }}", n - 1)
            }),
            String::new(),
            "default arguments",
        ),
        (
            "struct S { Texture2D t; int a[9000000]; }; struct T { int a[9000000]; Texture2D t; };"
                .into(),
            "S s;".to_owned() + &"(T)s;".repeat(5),
            "33554432 steps",
        ),
        (
            "template<int N> int f() { return f<N + 1>(); }".into(),
            "x = f<0>();".into(),
            "512 nested template",
        ),
    ];
    for (globals, body, limit) in cases {
        let source = format!("{globals} int main(int x : X) : SV_Target {{ {body} return x; }}");
        let said = messages(&compile(
            &compiler(&[("a.hlsl", &source)]),
            "a.hlsl",
            "-T ps_6_0",
        ));
        assert!(
            said.contains(limit) && said.lines().count() <= 21,
            "wanted {limit}, got {said}"
        );
    }
}
