//! Microsoft's compiler library: the validator that judges every container, and the rival compiler.

mod client;
mod com;
mod reflection;
mod windows_validator;

pub use self::com::{Route, reflect};
pub use self::reflection::Answers;
use crate::compiler::{Job, Refusal};
use crate::listing::Listing;
use anyhow::{Context, Result, anyhow, bail, ensure};
pub(crate) use client::Client;
use hassle_rs::{DxcBlob, DxcOperationResult, DxcValidator};
use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use testcase::Container;
use windows_validator::WindowsValidator;

/// The environment variable that names `libdxcompiler.so` or `dxcompiler.dll`.
pub const LIBRARY_VARIABLE: &str = "SHADERC_DXC_LIBRARY";

/// DXC's compiler, disassembler, assembler and validator.
pub struct Dxc {
    path: PathBuf,
    client: Client,
    validator: DxcValidator,
    windows_validator: Option<RefCell<WindowsValidator>>,
}

impl Dxc {
    /// Loads the library named by `SHADERC_DXC_LIBRARY`, or else the one beside this program, or
    /// else the system's.
    pub fn load() -> Result<Self> {
        let name = libloading::library_filename("dxcompiler");
        let packed = std::env::current_exe()?.with_file_name(&name);
        let path = match std::env::var_os(LIBRARY_VARIABLE) {
            Some(path) => path.into(),
            None if packed.is_file() => packed,
            None => PathBuf::from(name),
        };
        let missing =
            || format!("Microsoft's validator is missing: set {LIBRARY_VARIABLE} to DXC's library");
        let client = Client::load(&path).with_context(missing)?;
        ensure!(client.is_microsofts, missing());
        // The validator outlives this handle, so the library is never unloaded.
        let dxil =
            ManuallyDrop::new(hassle_rs::Dxil::new(Some(path.clone())).with_context(missing)?);
        Ok(Self {
            path,
            client,
            validator: dxil.create_validator()?,
            windows_validator: WindowsValidator::find().map(RefCell::new),
        })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Compiles `job` in this process.
    pub fn compile(&self, job: &Job) -> Result<Result<Vec<u8>, Refusal>> {
        Ok(self.client.compile(job)?.map(signed))
    }

    /// Compiles `source` as if it were the job's file.
    pub(crate) fn compile_text(
        &self,
        source: &[u8],
        job: &Job,
    ) -> Result<Result<Vec<u8>, Refusal>> {
        Ok(self.client.compile_text(source, job)?.map(signed))
    }

    /// Whether Microsoft's validator for Windows is among those that [`Self::validate`] asks.
    pub fn has_windows_validator(&self) -> bool {
        cfg!(windows) || self.windows_validator.is_some()
    }

    /// Has the library's validator check a container, and the Windows one if it is set up. The
    /// error holds the reasons.
    pub fn validate(&self, container: &[u8]) -> Result<()> {
        const LAST_MODEL_ON_LINUX: u32 = 0x68;
        if !cfg!(windows) && Container(container).model() > Some(LAST_MODEL_ON_LINUX) {
            ensure!(
                self.windows_validator.is_some(),
                "only the Windows validator knows this shader model: set {}",
                windows_validator::VARIABLE
            );
        } else if let Err(reasons) = self.validate_in_process(container) {
            if cfg!(windows)
                || !windows_validator::concerns_only_ties(&reasons.to_string(), container)
            {
                bail!(reasons);
            }
            // Users run the Windows validator, so here that one decides.
            ensure!(
                self.windows_validator.is_some(),
                "{reasons}\nOnly the Windows validator can judge so long a signature: set {}",
                windows_validator::VARIABLE
            );
        }
        match &self.windows_validator {
            Some(validator) => validator.borrow_mut().validate(container),
            None => Ok(()),
        }
    }

    fn validate_in_process(&self, container: &[u8]) -> Result<()> {
        // The validator may sign the blob in place.
        let copy = container.to_vec();
        let verdict = self
            .validator
            .validate(self.client.library.create_blob_with_encoding(&copy)?.into());
        verdict
            .map(drop)
            .map_err(|(result, _)| anyhow!(errors(&result)))
    }

    /// DXC's listing of a container.
    pub fn disassemble(&self, container: &[u8]) -> Result<String> {
        let blob = self
            .client
            .library
            .create_blob_with_encoding(container)?
            .into();
        Ok(text(
            self.client
                .compiler
                .disassemble(&blob)
                .context("DXC cannot disassemble the container")?
                .into(),
        ))
    }

    pub(crate) fn listing(&self, container: &[u8]) -> Result<Listing> {
        Ok(Listing::new(&self.disassemble(container)?))
    }

    /// Turns a listing into a container.
    pub fn assemble(&self, listing: &str) -> Result<Vec<u8>> {
        com::assemble(&self.path, listing).map(signed)
    }

    /// What `IDxcPdbUtils2` says of a PDB file, or of a container with debug information.
    pub fn describe_pdb(&self, pdb: &[u8]) -> Result<Vec<String>> {
        com::describe_pdb(&self.path, pdb)
    }

    /// What Direct3D's reflection says of a container.
    pub fn reflect(&self, container: &[u8]) -> Result<Answers> {
        reflect(&self.path, Route::Part, container)
    }
}

/// Without a second library beside it, DXC leaves the digest blank, and Direct3D takes no such
/// container.
fn signed(mut output: Vec<u8>) -> Vec<u8> {
    if output.starts_with(b"DXBC") && Container(&output).digest() == Some([0; 16]) {
        hassle_rs::fake_sign_dxil_in_place(&mut output);
    }
    output
}

/// Only for failed operations: hassle-rs aborts on the empty buffer of a successful one.
fn errors(result: &DxcOperationResult) -> String {
    result
        .get_error_buffer()
        .map_or_else(|error| error.to_string(), |blob| text(blob.into()))
}

fn text(blob: DxcBlob) -> String {
    String::from_utf8_lossy(blob.as_slice())
        .trim_end_matches(['\0', '\n'])
        .to_owned()
}
