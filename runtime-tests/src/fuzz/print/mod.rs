//! Writes a program as a `.test` file, declaring and binding only what it uses.

mod declarations;
mod expression;
mod layout;
mod pipeline;
mod statement;

use super::model::Answer;
use super::program::{Program, Storage, VariableId};
use super::types::Type;
use std::collections::BTreeSet;

/// Writes the code, and learns what that needs.
struct Printer<'a> {
    program: &'a Program,
    variables: BTreeSet<VariableId>,
    helpers: BTreeSet<usize>,
    /// The types that need an overload of `record`, each after those that it is made of.
    recorded: Vec<Type>,
    /// The body of the current function.
    text: String,
    depth: usize,
}

/// The test that `program` gives `answer`.
pub fn test(program: &Program, answer: &Answer) -> String {
    let mut printer = Printer {
        program,
        variables: BTreeSet::new(),
        helpers: BTreeSet::new(),
        recorded: Vec::new(),
        text: String::new(),
        depth: 0,
    };
    let source = printer.source();
    let pipeline = pipeline::describe(program, &printer.variables, answer);
    let mut flags = format!("-T cs_6_{}", program.minor_model);
    if program.has_16_bit_types {
        flags += " -enable-16bit-types";
    }
    if printer
        .variables
        .iter()
        .any(|&id| matches!(program.variables[id].storage, Storage::Alias(_)))
    {
        flags += " -res-may-alias";
    }
    let wave_size = program.wave_size;
    format!(
        "#--- source.hlsl
{source}#--- pipeline.yaml
{pipeline}#--- end
# WAVE: {wave_size}
# RUN: split-file %s %t
# RUN: %dxc_target {flags} -Fo %t.o %t/source.hlsl
# RUN: %offloader %t/pipeline.yaml %t.o
"
    )
}
