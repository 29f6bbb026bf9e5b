//! The contents of the files that a job's flags ask for.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use crate::job::outputs::is_folder;
use crate::job::{Job, Product};
use crate::store::{File, is_same_file};
use crate::{Inputs, Shader};

pub fn files(job: &Job, shader: &Shader) -> Result<Vec<File>, String> {
    let outputs = &job.outputs;
    let mut files = Vec::new();
    let mut add = |path: &Option<PathBuf>, what: &str, contents: &dyn Fn() -> Option<Vec<u8>>| {
        let Some(path) = path else { return Ok(()) };
        let contents =
            contents().ok_or_else(|| format!("there is no {what} to write to '{}'", path.display()))?;
        files.push((path.clone(), contents));
        Ok::<_, String>(())
    };
    let text = || shader.text.clone().map(String::into_bytes);
    // As in dxc, -P and -Fi decide between them which outputs are made.
    if job.product == Product::Preprocessed {
        add(&outputs.preprocessed, "text", &text)?;
    } else {
        add(&outputs.container, "container", &|| Some(shader.container.clone()))?;
        add(&outputs.header, "container", &|| Some(header(job, shader).into_bytes()))?;
        add(&outputs.listing, "listing", &text)?;
        add(&outputs.root_signature, "root signature", &|| shader.root_signature.clone())?;
        add(&outputs.reflection_parts, "reflection", &|| shader.reflection_parts.clone())?;
        add(&outputs.reflection, "reflection", &|| {
            serde_json::to_string_pretty(shader.reflection()).ok().map(|json| (json + "\n").into_bytes())
        })?;
        let covers_source = job.target.debug.as_ref().is_some_and(|debug| debug.hash_source);
        add(&outputs.hash, "hash", &|| {
            Some([&u32::from(covers_source).to_le_bytes(), &shader.hash[..]].concat())
        })?;
        if let (Some(path), Some((name, contents))) = (&outputs.debug, &shader.debug_file) {
            let folder = || Path::new(path.to_string_lossy().trim_end_matches('\\')).join(name);
            files.push((if is_folder(path) { folder() } else { path.clone() }, contents.clone()));
        }
    }
    if let Some(path) = outputs.rule_file(&job.file) {
        files.push((path, make_rule(job, &shader.inputs)?.into_bytes()));
    }

    for (position, (path, _)) in files.iter().enumerate() {
        if shader.inputs.read.iter().any(|input| is_same_file(input, path)) {
            return Err(format!(
                "'{}' is a source of this shader, so it cannot be an output",
                path.display()
            ));
        } else if files[..position].iter().any(|earlier| is_same_file(&earlier.0, path)) {
            return Err(format!("'{}' is named for two outputs", path.display()));
        }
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
        format!("g_{}", entry.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
    });
    let mut text = format!("const unsigned char {name}[] = {{\n");
    for line in shader.container.chunks(12) {
        text.push(' ');
        line.iter().for_each(|byte| _ = write!(text, " 0x{byte:02x},"));
        text.push('\n');
    }
    text + "};\n"
}

/// A rule that make and Ninja both read.
pub fn make_rule(job: &Job, inputs: &Inputs) -> Result<String, String> {
    let outputs = &job.outputs;
    let target = outputs
        .rule_target
        .as_ref()
        .map_or(outputs.products().next().unwrap_or(&job.file).as_path(), Path::new);
    let sources = inputs
        .read
        .iter()
        .chain(&outputs.response_files)
        .map(|path| escape(path))
        .collect::<Result<Vec<_>, _>>()?;
    Ok(format!("{}: {}\n", escape(target)?, sources.join(" \\\n  ")))
}

fn escape(path: &Path) -> Result<String, String> {
    let text = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    if text.contains(['\n', '\r', '\t']) {
        return Err(format!("a make rule cannot hold the name {text:?}"));
    }
    // A colon that ends a drive's letter must stay as it is.
    let (drive, rest) = text.split_at(if cfg!(windows) && text.get(1..2) == Some(":") { 2 } else { 0 });
    Ok(drive.to_owned()
        + &rest.replace('$', "$$").replace('#', "\\#").replace(' ', "\\ ").replace(':', "\\:"))
}
