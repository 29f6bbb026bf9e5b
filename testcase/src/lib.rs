//! Shader tests in the format of LLVM's offload-test-suite.
//!
//! A [`Case`] is one text file: shader sources, a YAML description of a [`Pipeline`] with its
//! buffers, and `RUN:` lines that say how to compile and run them. This crate reads the file and
//! judges the buffers afterwards. Compiling and running are left to the caller, so it needs no
//! compiler and no GPU.

mod buffer;
mod case;
mod constants;
mod container;
mod dump;
mod expectation;
mod filecheck;
mod pipeline;
mod rays;
mod scene;
mod yaml;

pub use buffer::{Buffer, Extent, Format};
pub use case::{Api, Case, Compile, Inspection, Run, Section};
pub use constants::{PushConstant, Pushed, Specialization};
pub use container::{Container, Declaration, SignatureRow, Stage};
pub use expectation::{Difference, Expectation, Mismatch, Rule};
pub use filecheck::Checks;
pub use pipeline::{
    Address, Attribute, BindPoint, Binding, Class, Comparison, Draw, Filter, Kind, Pipeline,
    Sampler, Topology,
};
pub use rays::{HitGroup, Rays};
pub use scene::{Indices, Instance, InstanceFlag, Scene, Shape};

/// The text of a file in UTF-8 or, after a byte order mark, UTF-16.
pub fn decode(bytes: &[u8]) -> String {
    let (text, _encoding, _is_malformed) = encoding_rs::UTF_8.decode(bytes);
    text.into_owned()
}

/// Why a test file cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The line of the test file, counted from 1.
    pub line: usize,
    /// What is wrong there.
    pub message: String,
}

impl Error {
    fn new(line: usize, message: impl Into<String>) -> Self {
        Self {
            line,
            message: message.into(),
        }
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for Error {}

type Result<T> = std::result::Result<T, Error>;
