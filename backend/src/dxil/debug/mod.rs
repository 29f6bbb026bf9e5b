//! Source lines, variables and source text, added to a finished module for debuggers.

mod calls;
mod dwarf;
mod nodes;
mod types;

use midend::source::{SourceMap, Span};

use self::calls::Intrinsics;
use self::nodes::Nodes;
use super::DebugOptions;
use super::emit::{Emitted, Emitter};
use super::metadata::{PRODUCER, node};
use super::types::Llvm;
use crate::bitcode::debug::{self, Node, field};
use crate::bitcode::{MetadataId, Value};

pub fn add(code: &mut Emitter, emitted: &[Emitted], sources: &SourceMap, options: &DebugOptions) {
    let info = &code.module.interface.debug;
    let mut nodes = Nodes::new(&mut code.llvm, info, sources, &options.main_file);
    let mut calls = Vec::new();
    for emitted in emitted {
        let source = &code.module.functions[emitted.source];
        nodes.begin_function(&source.name, source.span, Value::Function(emitted.function));
        let locate = |&(span, scope): &_| (span != Span::NONE).then(|| nodes.location(span, scope));
        let locations = emitted.spans.iter().map(locate).collect();
        if let Some(body) = &mut nodes.llvm.functions[emitted.function].body {
            body.locations = locations;
        }
        calls.push(nodes.calls(&emitted.notes));
    }
    let unit = compile_unit(&mut nodes);

    let llvm = &mut code.llvm;
    add_sources(llvm, unit, sources, options);
    for call in calls.iter().flatten() {
        call.share_value(llvm);
    }
    let mut intrinsics = Intrinsics::default();
    for (emitted, calls) in emitted.iter().zip(&calls) {
        intrinsics.insert(llvm, emitted.function, calls);
    }
}

fn compile_unit(nodes: &mut Nodes) -> MetadataId {
    const FULL_DEBUG: u32 = 1;
    let subprograms = std::mem::take(&mut nodes.subprograms);
    let globals = std::mem::take(&mut nodes.globals);
    let mut unit = Node::new(debug::COMPILE_UNIT)
        .with_number(field::LANGUAGE, dwarf::C_PLUS_PLUS)
        .with(field::FILE, nodes.main_file)
        .with(field::PRODUCER, nodes.text(PRODUCER))
        .with_number(field::EMISSION_KIND, FULL_DEBUG)
        .with(field::SUBPROGRAMS, nodes.list(&subprograms))
        .with(field::GLOBALS, nodes.list(&globals));
    unit.distinct = true;
    nodes.add(unit)
}

fn add_sources(llvm: &mut Llvm, unit: MetadataId, sources: &SourceMap, options: &DebugOptions) {
    const WARN_IF_DIFFERENT: u32 = 2;
    let flags = vec![
        node!(llvm, WARN_IF_DIFFERENT, "Dwarf Version", 4u32),
        node!(llvm, WARN_IF_DIFFERENT, "Debug Info Version", 3u32),
    ];
    let files = sources.files().filter(|file| !file.name.starts_with('<'));
    // `IDxcPdbUtils` finds the defines among the arguments.
    let defines = options
        .defines
        .iter()
        .flat_map(|define| ["-D".to_owned(), define.clone()]);
    let arguments: Vec<String> = options.arguments.iter().cloned().chain(defines).collect();
    let named = [
        ("llvm.dbg.cu", vec![unit]),
        ("llvm.module.flags", flags),
        (
            "dx.source.contents",
            files
                .map(|file| node!(llvm, file.name.clone(), file.text.clone()))
                .collect(),
        ),
        ("dx.source.defines", vec![strings(llvm, &options.defines)]),
        (
            "dx.source.mainFileName",
            vec![node!(llvm, options.main_file.clone())],
        ),
        ("dx.source.args", vec![strings(llvm, &arguments)]),
    ];
    for (name, nodes) in named {
        llvm.name_metadata(name, nodes);
    }
}

fn strings(llvm: &mut Llvm, strings: &[String]) -> MetadataId {
    let operands = strings
        .iter()
        .map(|text| Some(llvm.meta_string(text.clone())))
        .collect();
    llvm.meta_node(operands)
}
