//! Axes whose macro no source mentions, so that their permutations are all one shader.
//!
//! Only a whole shader can tell: one axis may choose the header that mentions another.

use std::sync::{Mutex, PoisonError};

use frontend::hlsl;
use midend::diagnostic::{self as spanned, Warning};
use midend::source::{SourceMap, Span};
use shaderc_core::{Language, Warnings};

use super::Made;
use crate::path_cache::PathCache;
use crate::{Diagnostic, Job};

/// The axes of one shader that none of its jobs has mentioned so far.
pub struct IdleAxes(Mutex<State>);

struct State {
    names: Vec<String>,
    /// Those of the shader's jobs, once there has been one.
    flags: Option<Warnings>,
}

impl IdleAxes {
    pub fn new(names: Vec<String>) -> Self {
        Self(Mutex::new(State { names, flags: None }))
    }

    pub fn note(&self, job: &Job, made: &Made, files: &PathCache) {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if state.names.is_empty() {
            return;
        }
        // A job that failed may not have read all its sources, and constants are matched as they
        // are set.
        if made.files.is_err() || matches!(job.language(files), Language::Spirv | Language::Wgsl) {
            state.names.clear();
            return;
        }
        let options = &job.arguments.options;
        state
            .names
            .retain(|name| !is_in_arguments(name, &options.hlsl));
        for path in &made.inputs.read {
            if let Ok(file) = files.file(path) {
                state.names.retain(|name| !file.mentions(name));
            }
        }
        state.flags.get_or_insert_with(|| options.warnings.clone());
    }

    /// What there is to say after the last job of the shader in `file`.
    pub fn warnings(&self, file: &str) -> Vec<Diagnostic> {
        let state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(flags) = &state.flags else {
            return Vec::new();
        };
        let mut found = Vec::new();
        for name in &state.names {
            let message =
                format!("the axis '{name}' varies nothing: no source of {file} mentions it");
            found.push(spanned::Diagnostic::warning(
                Warning::UnusedAxis,
                Span::NONE,
                message,
            ));
        }
        flags.apply(found, &SourceMap::default())
    }
}

/// Whether `name` is in the value of a `-D`, or is the macro that holds the root signature.
fn is_in_arguments(name: &str, options: &hlsl::Options) -> bool {
    let values = options.defines.iter().map(|define| &define.value);
    values
        .chain(&options.root_signature_macro)
        .flat_map(|value| value.split(|c: char| !c.is_alphanumeric() && c != '_'))
        .any(|word| word == name)
}
