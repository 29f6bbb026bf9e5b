//! The contents of the files that a job's flags ask for.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use backend::container::{self, Part};

use crate::job::outputs::is_folder;
use crate::store::File;
use crate::{Job, Shader, depfile};

pub fn files(job: &Job, shader: &Shader) -> Result<Vec<File>, String> {
    let outputs = &job.outputs;
    let mut files = Vec::new();
    let mut add = |path: &Option<PathBuf>, what: &str, contents: &dyn Fn() -> Option<Vec<u8>>| {
        let Some(path) = path else { return Ok(()) };
        let contents = contents()
            .ok_or_else(|| format!("there is no {what} to write to '{}'", path.display()))?;
        files.push((path.clone(), contents));
        Ok::<_, String>(())
    };
    let text = || shader.text.clone().map(String::into_bytes);
    let root_signature = || shader.root_signature.clone();
    add(&outputs.preprocessed, "text", &text)?;
    add(&outputs.container, "container", &|| {
        Some(shader.container.clone())
    })?;
    add(&outputs.header, "container", &|| {
        Some(header(job, shader).into_bytes())
    })?;
    add(&outputs.listing, "listing", &text)?;
    add(&outputs.root_signature, "root signature", &root_signature)?;
    add(
        &outputs.extracted_root_signature,
        "root signature",
        &root_signature,
    )?;
    add(&outputs.private, "private data", &|| {
        let (_, bytes) = container::parts(&shader.container)?
            .into_iter()
            .find(|part| part.0 == Part::PRIVATE)?;
        Some(bytes.to_vec())
    })?;
    add(&outputs.reflection_parts, "reflection", &|| {
        shader.reflection_parts.clone()
    })?;
    add(&outputs.reflection, "reflection", &|| {
        serde_json::to_string_pretty(shader.reflection())
            .ok()
            .map(|json| (json + "\n").into_bytes())
    })?;
    let covers_source = job
        .target
        .debug
        .as_ref()
        .is_some_and(|debug| debug.hash_source);
    add(&outputs.hash, "hash", &|| {
        Some([&u32::from(covers_source).to_le_bytes(), &shader.hash[..]].concat())
    })?;
    if let (Some(path), Some((name, contents))) = (&outputs.debug, &shader.debug_file) {
        let folder = || Path::new(path.to_string_lossy().trim_end_matches('\\')).join(name);
        files.push((
            if is_folder(path) {
                folder()
            } else {
                path.clone()
            },
            contents.clone(),
        ));
    }
    if let Some(path) = outputs.rule_file(&job.file) {
        files.push((path, depfile::rule(job, &shader.inputs)?.into_bytes()));
    }
    Ok(files)
}

fn header(job: &Job, shader: &Shader) -> String {
    let name = job.outputs.variable.clone().unwrap_or_else(|| {
        let entry = shader
            .reflection()
            .entry_points
            .first()
            .filter(|_| job.source.profile.stage != midend::interface::Stage::Library);
        let entry = entry
            .map(|entry| &entry.name)
            .or(job.source.root_signature_macro.as_ref())
            .map_or("main", String::as_str);
        format!(
            "g_{}",
            entry.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
        )
    });
    let mut text = format!("const unsigned char {name}[] = {{\n");
    for line in shader.container.chunks(12) {
        text.push(' ');
        line.iter()
            .for_each(|byte| _ = write!(text, " 0x{byte:02x},"));
        text.push('\n');
    }
    text + "};\n"
}
