//! Writes the buffers of a test, their bindings and what they must hold afterwards.

use super::layout::Layout;
use crate::fuzz::model::Answer;
use crate::fuzz::program::{Program, Storage, VariableId};
use crate::fuzz::types::{Buffer, Type};
use std::collections::BTreeSet;

/// The first register of a resource. The output has `u0`, and each variable has room for an array
/// of two.
pub fn register(variable: VariableId) -> usize {
    2 * variable
}

pub fn kind(buffer: &Buffer) -> &'static str {
    match (buffer.is_raw, buffer.is_writable) {
        (true, false) => "ByteAddressBuffer",
        (true, true) => "RWByteAddressBuffer",
        (false, false) => "StructuredBuffer",
        (false, true) => "RWStructuredBuffer",
    }
}

#[derive(Default)]
struct Pipeline {
    buffers: String,
    results: String,
    bindings: String,
}

pub fn describe(program: &Program, used: &BTreeSet<VariableId>, answer: &Answer) -> String {
    let mut pipeline = Pipeline::default();
    pipeline.buffer("Out", 4, &vec![0; program.threads]);
    pipeline.expect("Out", &answer.outputs);
    pipeline.bind("Out", "RWByteAddressBuffer", 0);

    let variables = used.iter().map(|&id| &program.variables[id]);
    let members: Vec<_> = variables
        .filter(|variable| variable.storage == Storage::CBuffer)
        .collect();
    if !members.is_empty() {
        let scalars: Vec<_> = members
            .iter()
            .flat_map(|member| member.initial.clone())
            .collect();
        let layout = Layout::cbuffer(members.iter().map(|member| &member.ty));
        pipeline.buffer("Constants", 4, &layout.words(&scalars));
        pipeline.bind("Constants", "ConstantBuffer", 0);
    }

    let mut described = BTreeSet::new();
    for &id in used {
        let owner = &program.variables[program.owner(id)];
        let Some(buffer) = owner.ty.buffer() else {
            continue;
        };
        let ty = Type::Buffer(buffer.clone());
        let layout = Layout::structured(&ty);
        let stride = if buffer.is_raw {
            4
        } else {
            layout.size / buffer.len
        };
        let finals = answer.contents[program.owner(id)].chunks(ty.width());
        for (element, (initial, last)) in owner.initial.chunks(ty.width()).zip(finals).enumerate() {
            let name = if owner.ty == ty {
                owner.name.clone()
            } else {
                format!("{}_{element}", owner.name)
            };
            pipeline.bind(&name, kind(buffer), register(id) + element);
            if described.insert(name.clone()) {
                pipeline.buffer(&name, stride, &layout.words(initial));
                if buffer.is_writable {
                    pipeline.expect(&name, &layout.words(last));
                }
            }
        }
    }
    let Pipeline {
        buffers,
        results,
        bindings,
    } = pipeline;
    format!(
        "Shaders: [{{ Stage: Compute, Entry: main }}]
Buffers:
{buffers}Results:
{results}DescriptorSets:
  - Resources:
{bindings}"
    )
}

impl Pipeline {
    fn buffer(&mut self, name: &str, stride: usize, words: &[u32]) {
        let data = words
            .iter()
            .map(|word| format!("{word:#X}"))
            .collect::<Vec<_>>()
            .join(", ");
        self.buffers +=
            &format!("  - {{ Name: {name}, Format: Hex32, Stride: {stride}, Data: [{data}] }}\n");
    }

    fn expect(&mut self, name: &str, words: &[u32]) {
        self.buffer(&format!("Expected{name}"), 4, words);
        self.results += &format!(
            "  - {{ Result: {name}, Rule: BufferExact, Actual: {name}, \
             Expected: Expected{name} }}\n"
        );
    }

    fn bind(&mut self, name: &str, kind: &str, register: usize) {
        self.bindings += &format!(
            "    - {{ Name: {name}, Kind: {kind}, \
             DirectXBinding: {{ Register: {register}, Space: 0 }} }}\n"
        );
    }
}
