//! `-spirv`: what a module declares and how it does things, and what is refused and where.
//! `shaders/` has the tests that run.
//!
//! Each case in the text files here starts with `===` and its flags. A line `//+ TEXT` says that
//! the listing has TEXT, `//- TEXT` that it has not, and `//w TEXT` that a warning has. A line that
//! ends in `//! TEXT` must get the first error, with TEXT. Every module goes to the `spirv-val`
//! that `SHADERC_SPIRV_VAL` names, which `./test.sh` sets.

use std::collections::HashMap;
use std::process::Command;

use shaderc_rs::{Compiler, Error, Job, Shader};

fn compile(source: &str, flags: &str) -> Result<Shader, Error> {
    let compiler = Compiler::with_files(HashMap::from([(
        "a.hlsl".into(),
        source.as_bytes().to_vec(),
    )]));
    let flags = flags.split_whitespace().chain(["-spirv"]);
    compiler.compile(&Job::new("a.hlsl", flags).unwrap().with_listing())
}

fn validate(shader: &Shader, flags: &str) -> Result<(), String> {
    let Some(validator) = std::env::var_os("SHADERC_SPIRV_VAL").filter(|path| !path.is_empty())
    else {
        return Ok(());
    };
    let mut environments = flags
        .split(' ')
        .filter_map(|flag| flag.strip_prefix("-fspv-target-env="));
    let environment = environments
        .next()
        .unwrap_or("vulkan1.0")
        .replace("spirv", "spv");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &shader.container).unwrap();
    let mut command = Command::new(validator);
    command
        .args(["--target-env", &environment])
        .arg(file.path());
    if flags.contains("dx-layout") || flags.contains("scalar-layout") {
        command.arg("--scalar-block-layout");
    } else if !flags.contains("gl-layout") {
        command.arg("--relax-block-layout");
    }
    let output = command.output().unwrap();
    if output.status.success() {
        return Ok(());
    }
    Err(String::from_utf8_lossy(&output.stderr).into_owned())
}

fn check_case(flags: &str, source: &str) -> Result<(), String> {
    let result = compile(source, flags);
    let mut lines = source.lines().zip(1..);
    if let Some((line, wanted)) =
        lines.find_map(|(text, line)| Some((line, text.split_once("//! ")?.1)))
    {
        let error = result.err().ok_or("it compiles")?.to_string();
        let is_right = error.starts_with(&format!("a.hlsl:{line}:")) && error.contains(wanted);
        return if is_right { Ok(()) } else { Err(error) };
    }
    let shader = result.map_err(|error| error.to_string())?;
    validate(&shader, flags)?;
    let listing = shader.text.unwrap().replace("  ", " ");
    let is_warned_of = |wanted| {
        shader
            .diagnostics
            .iter()
            .any(|warning| warning.to_string().contains(wanted))
    };
    let mut unmet = source
        .lines()
        .filter(|line| match line.split_at_checked(4) {
            Some(("//+ ", wanted)) => !listing.contains(wanted),
            Some(("//- ", unwanted)) => listing.contains(unwanted),
            Some(("//w ", wanted)) => !is_warned_of(wanted),
            _ => false,
        });
    unmet
        .next()
        .map_or(Ok(()), |line| Err(format!("{line}\n{listing}")))
}

fn check(cases: &str) {
    let mut failures = String::new();
    for case in cases.split("=== ").skip(1) {
        let (flags, source) = case.split_once('\n').unwrap();
        if let Err(failure) = check_case(flags, source) {
            failures += &format!("=== {case}FAILED: {failure}\n\n");
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn bindings() {
    check(include_str!("bindings.txt"));
}

#[test]
fn layouts() {
    check(include_str!("layouts.txt"));
}

#[test]
fn stages() {
    check(include_str!("stages.txt"));
}

#[test]
fn code() {
    check(include_str!("code.txt"));
}

#[test]
fn refusals() {
    check(include_str!("refusals.txt"));
}

#[test]
fn flags_that_make_no_sense_are_refused() {
    let cases = [
        ("a.hlsl -fvk-t-shift 1 0", "-fvk-t-shift needs -spirv"),
        (
            "a.hlsl -spirv -fvk-t-shift -1 0",
            "expected a number, not '-1'",
        ),
        (
            "a.hlsl -spirv -fvk-t-shift=1",
            "must be followed by COUNT SPACE",
        ),
        (
            "a.hlsl -spirv -fvk-bind-register x1 0 0 0",
            "a register such as t3",
        ),
        (
            "a.hlsl -spirv -fvk-bind-register t1 0 0 0 -fvk-u-shift 1 0",
            "cannot be used together",
        ),
        (
            "a.hlsl -spirv -fspv-target-env=universal1.5",
            "expected one of vulkan1.0",
        ),
        (
            "a.hlsl -spirv -fspv-use-vulkan-memory-model",
            "is not supported",
        ),
        ("a.hlsl -spirv -Zi -Fd a.pdb", "-Fd is for DXIL"),
        ("a.wgsl -spirv", "-spirv is for HLSL, not for WGSL"),
    ];
    for (arguments, wanted) in cases {
        let error = Job::from_args(arguments.split(' ').chain(["-Tcs_6_0"])).unwrap_err();
        assert!(error.to_string().contains(wanted), "{arguments}: {error}");
    }
}

#[test]
fn nesting_past_the_limit_of_spirv_is_refused() {
    let nested = |depth| {
        let opening: String = (0..depth)
            .map(|index| format!("if (b[{index}]) {{ b[{index}]++;\n"))
            .collect();
        let closing = "}".repeat(depth);
        format!("RWBuffer<uint> b; [numthreads(1, 1, 1)] void main() {{\n{opening}{closing}}}")
    };
    let shader = compile(&nested(200), "-T cs_6_0").unwrap();
    validate(&shader, "").unwrap();
    let error = compile(&nested(1100), "-T cs_6_0").unwrap_err().to_string();
    assert!(
        error.starts_with("a.hlsl:1024:") && error.contains("SPIR-V's limit"),
        "{error}"
    );
}

#[test]
fn a_source_too_long_for_one_instruction_is_continued() {
    let source = format!("// {}\nvoid main() {{}}", "é".repeat(200_000));
    let shader = compile(&source, "-T vs_6_0 -Zi").unwrap();
    validate(&shader, "").unwrap();
    let listing = shader.text.unwrap();
    assert_eq!(listing.matches("OpSourceContinued").count(), 1);
    assert_eq!(listing.matches('é').count(), 200_000);
}
