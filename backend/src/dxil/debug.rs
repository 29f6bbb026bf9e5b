//! Source lines and source text, added to a finished module for debuggers.

use midend::source::{SourceMap, Span};
use rustc_hash::FxHashMap;

use super::DebugOptions;
use super::emit::{Emitted, Emitter};
use super::metadata::{PRODUCER, node};
use super::types::Llvm;
use crate::bitcode::debug::{self, Node, field};
use crate::bitcode::{Location, Metadata, MetadataId, Operands, Value};

pub fn add(code: &mut Emitter, emitted: &[Emitted], sources: &SourceMap, options: &DebugOptions) {
    let llvm = &mut code.llvm;
    let types = node!(llvm, None);
    let ty = llvm.meta(Metadata::Debug(
        Node::new(debug::SUBROUTINE_TYPE).with(field::TYPES, types),
    ));
    let mut subprograms = Operands::new();
    for Emitted {
        source,
        function,
        spans,
        ..
    } in emitted
    {
        let source = &code.module.functions[*source];
        let (home, line) = sources
            .locate(source.span)
            .map_or((&*options.main_file, 0), |at| (at.name, at.line));
        let name = llvm.meta_string(source.name.clone());
        let file = file_node(llvm, home);
        let value = llvm.meta_value(Value::Function(*function));
        let subprogram = Node::new(debug::SUBPROGRAM)
            .with(field::NAME, name)
            .with(field::SCOPE, file)
            .with(field::FILE, file)
            .with_number(field::LINE, line)
            .with_number(field::SCOPE_LINE, line)
            .with(field::TYPE, ty)
            .with_number(field::IS_DEFINITION, true)
            .with(field::FUNCTION, value);
        let subprogram = llvm.meta(Metadata::Debug(subprogram));
        subprograms.push(Some(subprogram));

        // Inlined code has no frame of its own: it is a part of the function that is written in
        // another file.
        let mut scopes = FxHashMap::from_iter([(home, subprogram)]);
        let locate = |&span: &Span| {
            let at = sources.locate(span)?;
            let scope = *scopes.entry(at.name).or_insert_with(|| {
                let file = file_node(llvm, at.name);
                let block = Node::new(debug::LEXICAL_BLOCK_FILE)
                    .with(field::SCOPE, subprogram)
                    .with(field::FILE, file);
                llvm.meta(Metadata::Debug(block))
            });
            // LLVM keeps a column in 16 bits.
            Some(Location {
                line: at.line,
                column: if at.column > 0xffff { 0 } else { at.column },
                scope,
                inlined_at: None,
            })
        };
        let locations = spans.iter().map(locate).collect();
        if let Some(body) = &mut llvm.functions[*function].body {
            body.locations = locations;
        }
    }

    let file = file_node(llvm, &options.main_file);
    let producer = llvm.meta_string(PRODUCER);
    let subprograms = llvm.meta_node(subprograms);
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
    const C_PLUS_PLUS: u32 = 4;
    const FULL_DEBUG: u32 = 1;
    let mut unit = Node::new(debug::COMPILE_UNIT)
        .with_number(field::LANGUAGE, C_PLUS_PLUS)
        .with(field::FILE, file)
        .with(field::PRODUCER, producer)
        .with_number(field::EMISSION_KIND, FULL_DEBUG)
        .with(field::SUBPROGRAMS, subprograms);
    unit.distinct = true;
    let named = [
        ("llvm.dbg.cu", vec![llvm.meta(Metadata::Debug(unit))]),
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

fn file_node(llvm: &mut Llvm, name: &str) -> MetadataId {
    let name = llvm.meta_string(name.to_owned());
    let directory = llvm.meta_string("");
    let file = Node::new(debug::FILE)
        .with(field::FILE_NAME, name)
        .with(field::DIRECTORY, directory);
    llvm.meta(Metadata::Debug(file))
}

fn strings(llvm: &mut Llvm, strings: &[String]) -> MetadataId {
    let operands = strings
        .iter()
        .map(|text| Some(llvm.meta_string(text.clone())))
        .collect();
    llvm.meta_node(operands)
}
