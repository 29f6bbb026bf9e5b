//! The HLSL front end, through the library: what it says of faulty source, and that none upsets it.

mod batch;
mod diagnostics;
mod mutation;

use std::collections::HashMap;
use std::path::PathBuf;

use shaderc_rs::{Compiler, Error, Job, Shader};

fn compiler(files: &[(&str, &str)]) -> Compiler {
    let files = files
        .iter()
        .map(|&(name, text)| (PathBuf::from(name), text.to_owned()));
    Compiler::with_files(files.collect::<HashMap<_, _>>())
}

fn compile(compiler: &Compiler, file: &str, flags: &str) -> Result<Shader, Error> {
    compiler.compile(&Job::new(file, flags.split_whitespace()).unwrap())
}

/// Every error and warning, one to a line.
fn messages(result: &Result<Shader, Error>) -> String {
    let diagnostics = result
        .as_ref()
        .map_or_else(|error| &error.diagnostics, |shader| &shader.diagnostics);
    diagnostics
        .iter()
        .map(|diagnostic| format!("{diagnostic}\n"))
        .collect()
}

/// The files in `folder` with this extension and their texts, in order. There is at least one.
fn files(folder: &str, extension: &str) -> Vec<(PathBuf, String)> {
    let paths = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.extension().is_some_and(|found| found == extension));
    let mut files: Vec<_> = paths
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
        .collect();
    assert!(!files.is_empty());
    files.sort();
    files
}
