//! A client of any `dxcompiler` library, Microsoft's or another, that compiles as an engine does.

use super::errors;
use crate::compiler::{Job, Refusal};
use anyhow::{Context, Result};
use hassle_rs::{DxcCompiler, DxcIncludeHandler, DxcLibrary};
use std::mem::ManuallyDrop;
use std::path::Path;

pub struct Client {
    pub(super) library: DxcLibrary,
    pub(super) compiler: DxcCompiler,
    /// Whether it has a class that shaderc-rs's library lacks.
    pub(super) is_microsofts: bool,
}

impl Client {
    pub fn load(path: &Path) -> Result<Self> {
        // The objects outlive this handle, so the library is never unloaded.
        let dxc = ManuallyDrop::new(hassle_rs::Dxc::new(Some(path.to_owned()))?);
        Ok(Self {
            library: dxc.create_library()?,
            compiler: dxc.create_compiler()?,
            is_microsofts: dxc.create_intellisense().is_ok(),
        })
    }

    pub fn compile(&self, job: &Job) -> Result<Result<Vec<u8>, Refusal>> {
        let source = std::fs::read(&job.file)
            .with_context(|| format!("cannot read {}", job.file.display()))?;
        self.compile_text(&source, job)
    }

    /// Compiles `source` as if it were the job's file.
    pub fn compile_text(&self, source: &[u8], job: &Job) -> Result<Result<Vec<u8>, Refusal>> {
        let blob = self.library.create_blob_with_encoding(source)?;
        // Microsoft's library refuses this flag of the program.
        let flags: Vec<&str> = job
            .flags
            .iter()
            .map(String::as_str)
            .filter(|&flag| flag != "-nologo")
            .collect();
        let name = job.file.to_string_lossy();
        // The entry point and the profile are among the flags.
        let outcome = self
            .compiler
            .compile(&blob, &name, "", "", &flags, Some(&mut Files), &[]);
        Ok(match outcome {
            Ok(result) => Ok(result.get_result()?.to_vec()),
            Err((result, _)) => Err(Refusal::Errors(errors(&result))),
        })
    }
}

struct Files;

impl DxcIncludeHandler for Files {
    fn load_source(&mut self, path: String) -> Option<String> {
        Some(testcase::decode(&std::fs::read(path).ok()?))
    }
}
