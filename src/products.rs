//! The contents of the files that a job's flags ask for.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use backend::container::{self, Part};
use midend::interface::Stage;
use shaderc_core::arguments::is_folder;

use crate::failure::{Result, error};
use crate::store::OutputFile;
use crate::{Job, Shader, depfile};

pub fn files(job: &Job, shader: &Shader) -> Result<Vec<OutputFile>> {
    let paths = &job.arguments.outputs;
    let mut files = Vec::new();
    let mut add = |path: &Option<PathBuf>, what: &str, contents: &dyn Fn() -> Option<Vec<u8>>| {
        let Some(path) = path else { return Ok(()) };
        let Some(contents) = contents() else {
            return Err(error(format!(
                "there is no {what} to write to '{}'",
                path.display()
            )));
        };
        files.push(OutputFile::new(path, contents));
        Ok(())
    };
    let text = || shader.text.clone().map(String::into_bytes);
    let container = || Some(shader.container.clone());
    let root_signature = || shader.root_signature.clone();
    let reflection_parts = || shader.reflection_parts.clone();
    add(&paths.preprocessed, "text", &text)?;
    add(&paths.container, "container", &container)?;
    add(&paths.header, "container", &|| {
        Some(header(&array_name(job, shader), &shader.container))
    })?;
    add(&paths.listing, "listing", &text)?;
    for path in [&paths.root_signature, &paths.extracted_root_signature] {
        add(path, "root signature", &root_signature)?;
    }
    add(&paths.private, "private data", &|| private_data(shader))?;
    add(&paths.reflection_parts, "reflection", &reflection_parts)?;
    add(&paths.reflection, "reflection", &|| Some(json(shader)))?;
    add(&paths.hash, "hash", &|| Some(hash(job, shader)))?;
    if let Some(path) = &paths.debug
        && let Some((name, contents)) = &shader.debug_file
    {
        files.push(OutputFile::new(pdb_path(path, name), contents.clone()));
    }
    if let Some(path) = paths.rule_file(job.file()) {
        files.push(OutputFile::new(path, depfile::rule(job, &shader.inputs)?));
    }
    Ok(files)
}

fn private_data(shader: &Shader) -> Option<Vec<u8>> {
    container::find(&shader.container, Part::PRIVATE).map(<[u8]>::to_vec)
}

fn json(shader: &Shader) -> Vec<u8> {
    let mut json =
        serde_json::to_vec_pretty(shader.reflection()).expect("reflection is plain data");
    json.push(b'\n');
    json
}

/// A `DxcShaderHash`, as `dxcapi.h` has it: flags, of which the first says that the digest covers
/// the source, and the digest.
fn hash(job: &Job, shader: &Shader) -> Vec<u8> {
    let debug = job.arguments.options.dxil.debug.as_ref();
    let flags = u32::from(debug.is_some_and(|debug| debug.hash_source));
    [&flags.to_le_bytes(), &shader.hash[..]].concat()
}

/// Where `-Fd given` puts the PDB file that debuggers know as `name`.
fn pdb_path(given: &Path, name: &str) -> PathBuf {
    if is_folder(given) {
        Path::new(given.to_string_lossy().trim_end_matches('\\')).join(name)
    } else {
        given.to_owned()
    }
}

/// `container` as a C array.
pub fn header(name: &str, container: &[u8]) -> Vec<u8> {
    const BYTES_ON_A_LINE: usize = 12;
    let mut text = format!("const unsigned char {name}[] = {{\n");
    for line in container.chunks(BYTES_ON_A_LINE) {
        text.push(' ');
        for byte in line {
            _ = write!(text, " 0x{byte:02x},");
        }
        text.push('\n');
    }
    text += "};\n";
    text.into_bytes()
}

fn array_name(job: &Job, shader: &Shader) -> String {
    if let Some(name) = &job.arguments.outputs.variable {
        return name.clone();
    }
    let hlsl = &job.arguments.options.hlsl;
    let name = match shader.reflection().entry_points.first() {
        Some(entry) if hlsl.profile.stage != Stage::Library => &entry.name,
        _ => hlsl.root_signature_macro.as_deref().unwrap_or("main"),
    };
    format!(
        "g_{}",
        name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
    )
}
