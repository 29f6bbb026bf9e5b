//! The copies of the sources that glslang is given.
//!
//! glslang reads only UTF-8 from disk, and does not say where it looked in vain. So includes are
//! resolved here, as for HLSL, and each becomes a file named by its number. Every line keeps its
//! own number. glslang also has neither `#pragma once` nor a limit on recursion, so macros around
//! each file supply both.

use std::collections::HashMap;

use crate::hlsl;
use crate::hlsl::survey::{DirectiveKind, Inclusion, Survey};

/// The file that glslang starts with.
pub const ROOT: &str = "root.glsl";
/// The text of an `#error` that stands for an include that failed. The number of the directive
/// follows.
pub const FAILED_INCLUDE: &str = "shaderc_failed_include_";
/// The text of an `#error` for a file that is entered a third time within itself. Its number
/// follows.
pub const RECURSION: &str = "shaderc_recursion_";

/// A file for glslang to read.
pub struct StagedFile {
    /// Its name, which has no folder.
    pub name: String,
    /// Its contents.
    pub text: String,
}

pub fn name(inclusion: usize) -> String {
    format!("{inclusion}.glsl")
}

/// The operands of the source's `#version`.
fn version(survey: &Survey) -> &str {
    let first = survey.inclusions[0].directives.first();
    match first.map(|directive| &directive.kind) {
        Some(DirectiveKind::Version(version)) => version,
        _ => "450",
    }
}

/// What `#line N` adds to `N` for the next line: in desktop GLSL before 3.30 it numbers its own.
pub fn line_bias(survey: &Survey) -> u32 {
    u32::from(version(survey).starts_with('1'))
}

pub fn files(survey: &Survey, options: &hlsl::Options, entry: &str) -> Vec<StagedFile> {
    let mut files = vec![StagedFile {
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
        files.push(StagedFile {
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
    for (position, define) in options.defines.iter().enumerate() {
        // glslang refuses to redefine a macro, and the last `-D` holds.
        let later = &options.defines[position + 1..];
        if later.iter().all(|other| other.name != define.name) {
            text += &define.directive();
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
    for (index, directive) in inclusion.directives.iter().enumerate() {
        let bytes = &directive.bytes;
        let replacement = match &directive.kind {
            DirectiveKind::Include(number) => format!("#include \"{}\"", name(*number)),
            DirectiveKind::FailedInclude(_) => format!("#error {FAILED_INCLUDE}{index}"),
            DirectiveKind::Once => format!("#define shaderc_once_{id}"),
            // The source's version has gone to the root.
            DirectiveKind::Version(_) | DirectiveKind::Ignored => String::new(),
            DirectiveKind::Line { .. } => continue,
        };
        text += &source[copied..bytes.start];
        text += &replacement;
        text.extend(source[bytes.clone()].matches('\n'));
        copied = bytes.end;
    }
    text + &source[copied..]
}
