//! The copies of the sources that glslang is given.
//!
//! glslang reads only UTF-8 from disk, and does not say where it looked in vain. So includes are resolved here,
//! as for HLSL, and each becomes a file named by its number. Every line keeps its own number.
//! glslang also has neither `#pragma once` nor a limit on recursion, so macros around each file supply both.

use std::collections::HashMap;
use std::fmt::Write;

use crate::hlsl;
use crate::hlsl::survey::{Directive, Inclusion, Survey};

/// The file that glslang starts with.
pub const ROOT: &str = "root.glsl";
/// The text of an `#error` that stands for an include that failed. The number of the directive follows.
pub const FAILED_INCLUDE: &str = "shaderc_failed_include_";
/// The text of an `#error` for a file that is entered a third time within itself. Its number follows.
pub const RECURSION: &str = "shaderc_recursion_";

pub struct File {
    pub name: String,
    pub text: String,
}

pub fn name(inclusion: usize) -> String {
    format!("{inclusion}.glsl")
}

/// The operands of the source's `#version`.
fn version(survey: &Survey) -> &str {
    match survey.inclusions[0].directives.first() {
        Some((_, Directive::Version(version))) => version,
        _ => "450",
    }
}

/// What `#line N` adds to `N` for the next line: in desktop GLSL before 3.30 it numbers its own.
pub fn line_bias(survey: &Survey) -> u32 {
    u32::from(version(survey).starts_with('1'))
}

pub fn files(survey: &Survey, options: &hlsl::Options, entry: &str) -> Vec<File> {
    let mut files = vec![File {
        name: ROOT.to_owned(),
        text: root(survey, options, entry),
    }];
    let first_line = 1 - line_bias(survey);
    let mut identities = HashMap::new();
    for (number, inclusion) in survey.inclusions.iter().enumerate() {
        let id = *identities.entry(&inclusion.identity).or_insert(number);
        let body = body(inclusion, id);
        let once = if options.include_once {
            format!("#define shaderc_once_{id}")
        } else {
            String::new()
        };
        // The empty line ends a final line that has a backslash.
        let text = format!(
            "#if defined shaderc_once_{id}
#elif defined shaderc_reopened_{id}
#error {RECURSION}{id}
#else
#ifdef shaderc_open_{id}
#define shaderc_reopened_{id}
#endif
#define shaderc_open_{id}
{once}
#line {first_line}
{body}

#ifndef shaderc_reopened_{id}
#undef shaderc_open_{id}
#endif
#undef shaderc_reopened_{id}
#endif
"
        );
        files.push(File {
            name: name(number),
            text,
        });
    }
    files
}

fn root(survey: &Survey, options: &hlsl::Options, entry: &str) -> String {
    let mut text = format!(
        "#version {}\n#extension GL_GOOGLE_include_directive : enable\n",
        version(survey)
    );
    for (position, (name, value)) in options.defines.iter().enumerate() {
        if options.defines[position + 1..]
            .iter()
            .all(|later| later.0 != *name)
        {
            // The comment keeps a final backslash from joining the next line.
            _ = writeln!(
                text,
                "#define {name} {} /**/",
                value.lines().next().unwrap_or("")
            );
        }
    }
    let source = format!("#include \"{}\"\n", name(0));
    if entry == "main" {
        return text + &source;
    }
    // GLSL always starts at `main`.
    format!("{text}#define main shaderc_main\n{source}#undef main\nvoid main() {{ {entry}(); }}\n")
}

fn body(inclusion: &Inclusion, id: usize) -> String {
    let source = &inclusion.source.text;
    let mut text = String::new();
    let mut copied = 0;
    for (index, (bytes, directive)) in inclusion.directives.iter().enumerate() {
        let replacement = match directive {
            Directive::Include(Ok(number)) => format!("#include \"{}\"", name(*number)),
            Directive::Include(Err(_)) => format!("#error {FAILED_INCLUDE}{index}"),
            Directive::Once => format!("#define shaderc_once_{id}"),
            // The source's version has gone to the root.
            Directive::Version(_) | Directive::Ignored => String::new(),
            Directive::Line { .. } => continue,
        };
        text += &source[copied..bytes.start];
        text += &replacement;
        text.extend(source[bytes.clone()].matches('\n'));
        copied = bytes.end;
    }
    text + &source[copied..]
}
