//! Encodes a finished module, and puts it in a container with the parts that describe it.

use midend::interface::RootSignature;
use midend::source::SourceMap;
use zerocopy::IntoBytes;

use super::emit::{Emitted, Emitter};
use super::metadata::{Describer, node};
use super::signature::BySide;
use super::{
    BranchMarks, DebugOptions, Entry, Program, Shader, Starts, annotations, debug, listing, parts,
};
use crate::bitcode;
use crate::container::records::{FeatureInfo, ShaderHash};
use crate::container::{self, Container, FunctionMarks, Part};

pub fn run<'a>(
    program: &Program<'a>,
    mut code: Emitter<'a>,
    emitted: &[Emitted],
    sources: &SourceMap,
) -> Shader {
    let Program {
        interface, options, ..
    } = *program;
    let describer = Describer {
        llvm: &mut code.llvm,
        program,
        functions: &code.functions,
        resource_globals: &code.resource_globals,
        named: interface.is_library(),
    };
    describer.run();

    let mut shader = Shader {
        bindings: program.bindings.to_vec(),
        starts: program.entries.iter().map(starts).collect(),
        ..Shader::default()
    };
    let mut container = Container::default();
    add_interface(&mut container, program, &code, emitted);
    if let Some(signature) = &interface.root_signature
        && !interface.is_library()
    {
        let part = parts::root_signature::serialize(signature, 0);
        if !options.strip_root_signature {
            container.set(Part::ROOT_SIGNATURE, part.clone());
        }
        shader.root_signature = Some(contain_root_signature(part));
    }

    if options.branch_marks == BranchMarks::Inline {
        attach_marks(&mut code, emitted);
    }
    if interface.is_library() {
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

    let hash = match &options.debug {
        None => shader_hash(&bitcode, false),
        Some(debug) => {
            debug::add(&mut code, emitted, sources, debug);
            let with_source = bitcode::write(&code.llvm);
            let hashed = if debug.hash_source {
                &with_source
            } else {
                &bitcode
            };
            let hash = shader_hash(hashed, debug.hash_source);
            let module = parts::program(interface.profile, &with_source);
            shader.debug_file = Some(add_debug(
                &mut container,
                debug,
                hash,
                module,
                reflection.clone(),
            ));
            hash
        }
    };
    shader.hash = hash.digest;

    if let Some(mut reflection) = reflection {
        if options.separate_reflection {
            shader.reflection = Some(separate_reflection(&reflection, &container));
        }
        if !options.strip_reflection {
            if options.branch_marks == BranchMarks::Reflection {
                reflection.extend(table_of_marks(&code, emitted));
            }
            container.set(Part::REFLECTION, reflection);
        }
    }
    container.set(Part::HASH, hash.as_bytes().into());
    container.set(Part::PROGRAM, parts::program(interface.profile, &bitcode));
    if options.branch_marks == BranchMarks::Side {
        container.set(Part::PRIVATE, table_of_marks(&code, emitted));
    }
    shader.container = container.finish();

    if options.listing {
        if matches!(
            options.branch_marks,
            BranchMarks::Reflection | BranchMarks::Side
        ) {
            attach_marks(&mut code, emitted);
        }
        shader.listing = Some(listing::listing(&shader.container, &code));
    }
    shader
}

/// A signed container that holds only `signature`.
pub fn root_signature(signature: &RootSignature) -> Vec<u8> {
    contain_root_signature(parts::root_signature::serialize(signature, 0))
}

fn contain_root_signature(part: Vec<u8>) -> Vec<u8> {
    let mut container = Container::default();
    container.set(Part::ROOT_SIGNATURE, part);
    container.finish()
}

fn starts(entry: &Entry) -> Starts {
    BySide::from_fn(|side| {
        entry.signatures[side]
            .iter()
            .map(|packed| packed.start)
            .collect()
    })
}

/// Adds the parts that tell the runtime what the code needs and offers.
fn add_interface(
    container: &mut Container,
    program: &Program,
    code: &Emitter,
    emitted: &[Emitted],
) {
    let features = FeatureInfo {
        flags: program.flags.feature_bits().into(),
    };
    container.set(Part::FEATURES, features.as_bytes().into());
    if let Some(entry) = program.only_entry() {
        parts::signature::add(container, entry, program);
        container.set(
            Part::PIPELINE_STATE,
            parts::pipeline_state::serialize(entry, program),
        );
        return;
    }
    let validator = program.options.validator;
    if validator >= 8 {
        container.set(Part::COMPILER_VERSION, parts::compiler_version(validator));
    }
    container.set(
        Part::RUNTIME_DATA,
        parts::runtime_data::serialize(program, code, emitted),
    );
}

fn shader_hash(bitcode: &[u8], includes_source: bool) -> ShaderHash {
    ShaderHash {
        includes_source: u32::from(includes_source).into(),
        digest: container::md5(bitcode),
    }
}

fn hex(digest: [u8; 16]) -> String {
    format!("{:032x}", u128::from_be_bytes(digest))
}

/// Adds the parts for debuggers, and gives the name and the contents of the PDB file.
fn add_debug(
    container: &mut Container,
    options: &DebugOptions,
    hash: ShaderHash,
    module: Vec<u8>,
    reflection: Option<Vec<u8>>,
) -> (String, Vec<u8>) {
    let name = options
        .file_name
        .clone()
        .unwrap_or_else(|| hex(hash.digest) + ".pdb");
    let name_part = parts::debug_name(&name);
    if options.embed {
        container.set(Part::DEBUG_MODULE, module.clone());
    }
    container.set(Part::DEBUG_NAME, name_part.clone());

    let mut file = Container::default();
    file.set(Part::DEBUG_NAME, name_part);
    file.set(Part::HASH, hash.as_bytes().into());
    file.set(Part::DEBUG_MODULE, module);
    if let Some(reflection) = reflection {
        file.set(Part::REFLECTION, reflection);
    }
    (name, container::pdb::write(&file.finish(), hash.digest))
}

/// What `-Fre` writes.
fn separate_reflection(reflection: &[u8], container: &Container) -> Vec<u8> {
    let mut out = Vec::new();
    Part::REFLECTION.write(reflection, &mut out);
    if let Some(tables) = container.get(Part::RUNTIME_DATA) {
        Part::RUNTIME_DATA.write(tables, &mut out);
    }
    out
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
        let numbered = body.instructions.iter().zip(0..);
        let terminators = numbered.filter(|((instruction, _), _)| instruction.ends_block());
        for ((_, instruction), node) in terminators.zip(nodes) {
            if let Some(node) = node {
                body.attachments.push(bitcode::Attachment {
                    instruction: Some(instruction),
                    kind: container::MARK_ATTACHMENT.into(),
                    node,
                });
            }
        }
        body.attachments
            .sort_by_key(|attachment| attachment.instruction);
    }
}
