//! Source lines and source text, added to a finished module for debuggers.

use midend::source::{SourceMap, Span};
use rustc_hash::FxHashMap;

use super::DebugOptions;
use super::emit::{Emitted, Emitter};
use super::metadata::{PRODUCER, node};
use super::types::Llvm;
use crate::bitcode::{Location, Metadata, MetadataId, Operands, Value};

pub fn add(code: &mut Emitter, emitted: &[Emitted], sources: &SourceMap, options: &DebugOptions) {
    let llvm = &mut code.llvm;
    let types = node!(llvm, None);
    let ty = llvm.meta(Metadata::SubroutineType { types });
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
        let subprogram = llvm.meta(Metadata::Subprogram {
            name,
            file,
            line,
            ty,
            function: value,
        });
        subprograms.push(Some(subprogram));

        // Inlined code has no frame of its own: it is a part of the function that is written in
        // another file.
        let mut scopes = FxHashMap::from_iter([(home, subprogram)]);
        let locate = |&span: &Span| {
            let at = sources.locate(span)?;
            let scope = *scopes.entry(at.name).or_insert_with(|| {
                let file = file_node(llvm, at.name);
                llvm.meta(Metadata::LexicalBlockFile {
                    scope: subprogram,
                    file,
                })
            });
            // LLVM keeps a column in 16 bits.
            Some(Location {
                line: at.line,
                column: if at.column > 0xffff { 0 } else { at.column },
                scope,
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
    let named = [
        (
            "llvm.dbg.cu",
            vec![llvm.meta(Metadata::CompileUnit {
                file,
                producer,
                subprograms,
            })],
        ),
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
    llvm.named_metadata.extend(named);
}

fn file_node(llvm: &mut Llvm, name: &str) -> MetadataId {
    let name = llvm.meta_string(name.to_owned());
    let directory = llvm.meta_string("");
    llvm.meta(Metadata::File { name, directory })
}

fn strings(llvm: &mut Llvm, strings: &[String]) -> MetadataId {
    let operands = strings
        .iter()
        .map(|text| Some(llvm.meta_string(text.clone())))
        .collect();
    llvm.meta_node(operands)
}
