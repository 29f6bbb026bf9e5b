//! Encodes a finished module, and puts it in a container with the parts that describe it.

use midend::entity::Table;
use midend::ir::FuncId;
use midend::source::SourceMap;

use super::code::{Emitted, Emitter, Facts};
use super::metadata::node;
use super::{
    BranchMarks, Entry, Program, Shader, annotations, debug, emit_root_signature, listing, parts,
};
use crate::container::{self, Container, FunctionMarks, Part};
use crate::{Result, bitcode};

pub fn run(
    program: &Program,
    mut code: Emitter,
    emitted: &[Emitted],
    totals: &Table<FuncId, Facts>,
    sources: &SourceMap,
) -> Result<Shader> {
    let Program {
        interface, options, ..
    } = *program;
    let mut shader = Shader {
        bindings: program.bindings.to_vec(),
        ..Shader::default()
    };
    let places = |entry: &Entry| {
        entry
            .signatures
            .0
            .each_ref()
            .map(|slots| slots.iter().map(|slot| slot.place).collect())
    };
    shader.places = program.entries.iter().map(places).collect();

    let mut container = Container::default();
    container.add(
        Part::FEATURES,
        program.flags.feature_bits().to_le_bytes().into(),
    );
    match &program.entries[..] {
        [entry] if !code.llvm.is_library() => {
            parts::signature::add(&mut container, entry, program);
            container.add(
                Part::PIPELINE_STATE,
                parts::pipeline_state::serialize(entry, program),
            );
        }
        _ => {
            if options.validator >= 8 {
                container.add(
                    Part::COMPILER_VERSION,
                    parts::compiler_version(options.validator),
                );
            }
            container.add(
                Part::RUNTIME_DATA,
                parts::runtime_data::serialize(program, &code, emitted, totals)?,
            );
        }
    }
    if let Some(signature) = interface
        .root_signature
        .as_ref()
        .filter(|_| !code.llvm.is_library())
    {
        shader.root_signature = Some(emit_root_signature(signature)?);
        parts::root_signature::check_coverage(signature, program)?;
        if !options.strip_root_signature {
            container.add(
                Part::ROOT_SIGNATURE,
                parts::root_signature::serialize(signature, false)?,
            );
        }
    }

    if options.branch_marks == BranchMarks::Inline {
        attach_marks(&mut code, emitted);
    }
    if code.llvm.is_library() {
        annotations::annotate_functions(&mut code);
    }
    let bitcode = bitcode::write(&code.llvm);
    let wants_reflection =
        !options.strip_reflection || options.separate_reflection || options.debug.is_some();
    let reflection = wants_reflection.then(|| {
        parts::program(
            interface.profile,
            &annotations::reflection_module(program, &code),
        )
    });
    let debug = options.debug.as_ref().map(|debug| {
        debug::add(&mut code, emitted, sources, debug);
        (debug, bitcode::write(&code.llvm))
    });
    let hashed_source = debug.as_ref().filter(|debug| debug.0.hash_source);
    shader.hash = container::md5(hashed_source.map_or(&bitcode, |debug| &debug.1));
    let hash_part = [
        &u32::from(hashed_source.is_some()).to_le_bytes(),
        &shader.hash[..],
    ]
    .concat();
    let hash = || format!("{:032x}", u128::from_be_bytes(shader.hash));

    if let Some((debug, bitcode)) = debug {
        let name = debug.file_name.clone().unwrap_or_else(|| hash() + ".pdb");
        let module = parts::program(interface.profile, &bitcode);
        let name_part = parts::debug_name(&name)?;
        if debug.embed {
            container.add(Part::DEBUG_MODULE, module.clone());
        }
        container.add(Part::DEBUG_NAME, name_part.clone());
        let mut file = Container::default();
        let parts = [
            (Part::DEBUG_NAME, name_part),
            (Part::HASH, hash_part.clone()),
            (Part::DEBUG_MODULE, module),
        ];
        parts
            .into_iter()
            .chain(reflection.clone().map(|bytes| (Part::REFLECTION, bytes)))
            .for_each(|(part, bytes)| file.add(part, bytes));
        shader.debug_file = Some((name, container::pdb(&file.finish(), shader.hash)));
    }
    if let Some(mut reflection) = reflection {
        if options.separate_reflection {
            let tables = container
                .get(Part::RUNTIME_DATA)
                .map(|bytes| (Part::RUNTIME_DATA, bytes));
            let out = shader.reflection.insert(Vec::new());
            [(Part::REFLECTION, &reflection[..])]
                .into_iter()
                .chain(tables)
                .for_each(|(part, bytes)| part.write(bytes, out));
        }
        if !options.strip_reflection {
            if options.branch_marks == BranchMarks::Reflection {
                reflection.extend(table_of_marks(&code, emitted));
            }
            container.add(Part::REFLECTION, reflection);
        }
    }
    container.add(Part::HASH, hash_part);
    container.add(Part::PROGRAM, parts::program(interface.profile, &bitcode));

    if options.branch_marks == BranchMarks::Side {
        container.add(Part::PRIVATE, table_of_marks(&code, emitted));
    }
    if options.listing {
        if matches!(
            options.branch_marks,
            BranchMarks::Reflection | BranchMarks::Side
        ) {
            attach_marks(&mut code, emitted);
        }
        shader.listing = Some(listing::listing(program, &code, &hash()));
    }
    shader.container = container.finish();
    Ok(shader)
}

fn table_of_marks(code: &Emitter, emitted: &[Emitted]) -> Vec<u8> {
    let marks = |emitted: &Emitted| FunctionMarks {
        function: code.llvm.functions[emitted.function].name.clone(),
        blocks: emitted.marks.clone(),
    };
    container::write_marks(&emitted.iter().map(marks).collect::<Vec<_>>())
}

/// Puts `!dx.BranchKind` on the terminators.
fn attach_marks(code: &mut Emitter, emitted: &[Emitted]) {
    let llvm = &mut code.llvm;
    for Emitted {
        function, marks, ..
    } in emitted
    {
        let nodes: Vec<_> = marks
            .iter()
            .map(|mark| mark.map(|kind| node!(llvm, kind as u32)))
            .collect();
        let Some(body) = &mut llvm.functions[*function].body else {
            continue;
        };
        let terminators = body
            .instructions
            .iter()
            .zip(0..)
            .filter(|((instruction, _), _)| instruction.ends_block());
        let mark = |((_, instruction), node): (_, Option<_>)| {
            Some(bitcode::Attachment {
                instruction,
                kind: "dx.BranchKind",
                node: node?,
            })
        };
        body.attachments
            .extend(terminators.zip(nodes).filter_map(mark));
        body.attachments
            .sort_by_key(|attachment| attachment.instruction);
    }
}
