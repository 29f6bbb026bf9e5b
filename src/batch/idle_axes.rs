//! Axes whose macro no source mentions, so that their permutations are all one shader.
//!
//! Only a whole shader can tell: one axis may choose the header that mentions another.

use std::sync::{Mutex, PoisonError};

use frontend::hlsl::SourceCache;
use midend::diagnostic::Warning;
use midend::source::{SourceMap, Span};

use super::Made;
use crate::job::Warnings;
use crate::language::Language;
use crate::{Diagnostic, Job};

/// The axes of one shader that none of its jobs has mentioned so far.
pub struct IdleAxes(Mutex<State>);

struct State {
    names: Vec<String>,
    /// Those of the shader's jobs, once there has been one.
    flags: Option<Warnings>,
}

impl IdleAxes {
    pub fn new<'a>(names: impl Iterator<Item = &'a String>) -> Self {
        Self(Mutex::new(State {
            names: names.cloned().collect(),
            flags: None,
        }))
    }

    pub fn note(&self, job: &Job, made: &Made, files: &SourceCache) {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if state.names.is_empty() {
            return;
        }
        // A job that failed may not have read all its sources, and constants are matched as they are set.
        if made.files.is_none()
            || matches!(Language::of(job, files), Language::Spirv | Language::Wgsl)
        {
            return state.names.clear();
        }
        let in_arguments = |name: &String| {
            let values = job
                .source
                .defines
                .iter()
                .map(|(_, value)| value)
                .chain(&job.source.root_signature_macro);
            values
                .flat_map(|value| value.split(|c: char| !c.is_alphanumeric() && c != '_'))
                .any(|word| word == name)
        };
        let in_sources = |name: &String| {
            made.inputs
                .read
                .iter()
                .any(|path| files.mentions(path, name))
        };
        state
            .names
            .retain(|name| !in_arguments(name) && !in_sources(name));
        state.flags.get_or_insert_with(|| job.warnings.clone());
    }

    /// What there is to say after the last job of the shader in `file`.
    pub fn warnings(&self, file: &str) -> Vec<Diagnostic> {
        let State { names, flags } = &*self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(flags) = flags else {
            return Vec::new();
        };
        let warning = |name| {
            let message =
                format!("the axis '{name}' varies nothing: no source of {file} mentions it");
            midend::diagnostic::Diagnostic::warning(Warning::UnusedAxis, Span::NONE, message)
        };
        names
            .iter()
            .filter_map(|name| flags.apply(warning(name), &SourceMap::default()))
            .collect()
    }
}
