//! Errors and warnings, as the editor shows them.

use std::collections::HashSet;
use std::path::PathBuf;

use ls_types as lsp;
use ls_types::{DiagnosticRelatedInformation, DiagnosticSeverity, PublishDiagnosticsParams};

use super::positions;
use super::server::{Due, Server, Subject};
use crate::{Diagnostic, Location, Severity};

/// A document whose diagnostics are behind.
pub struct Chore {
    path: PathBuf,
    due: Due,
}

impl Chore {
    pub fn is_urgent(&self) -> bool {
        self.due == Due::Check
    }
}

impl Server {
    pub fn next_chore(&self) -> Option<Chore> {
        let documents = self.documents.iter();
        let (path, document) = documents.min_by_key(|(_, document)| document.due)?;
        (document.due != Due::Nothing).then(|| Chore {
            path: path.clone(),
            due: document.due,
        })
    }

    /// Takes a document's diagnostics one step further.
    pub fn diagnose(&mut self, chore: Chore) -> Option<PublishDiagnosticsParams> {
        self.documents.get_mut(&chore.path)?.due = match chore.due {
            Due::Check => Due::Compilation,
            Due::Compilation | Due::Nothing => Due::Nothing,
        };
        let subject = self.subject(&chore.path)?;
        let found = if chore.is_urgent() {
            subject.check()
        } else {
            subject.compile()
        };
        let all = subject.project.fault.iter().chain(&found);
        let mut shown: Vec<_> = all.filter_map(|found| subject.show(found)).collect();
        let mut seen = HashSet::new();
        shown.retain(|shown| seen.insert((shown.range, shown.message.clone())));
        let document = subject.document;
        let version = Some(document.version);
        Some(PublishDiagnosticsParams::new(
            document.uri.clone(),
            shown,
            version,
        ))
    }
}

impl Subject<'_> {
    fn check(&self) -> Vec<Diagnostic> {
        self.project.with_session(&self.context.job, |session| {
            _ = session.check();
            session.take_diagnostics()
        })
    }

    fn compile(&self) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        for job in self.project.entry_jobs(self.context) {
            found.extend(match self.project.compiler.compile(&job) {
                Ok(shader) => shader.diagnostics,
                Err(error) => error.diagnostics,
            });
        }
        found
    }

    /// An error in another file is shown at the `#include` or the macro that led to it, or else
    /// on the first line. A warning there is left to that file.
    fn show(&self, diagnostic: &Diagnostic) -> Option<lsp::Diagnostic> {
        let is_here = |location: &&Location| location.file == self.context.name;
        let notes = diagnostic.notes.iter();
        let mut message = diagnostic.message.clone();
        let mut related = Vec::new();
        let location = match &diagnostic.location {
            Some(own) if !is_here(&own) => {
                if diagnostic.severity != Severity::Error {
                    return None;
                }
                message = format!("{own}: {message}");
                related.extend(self.related(own, &diagnostic.message));
                notes.clone().flat_map(|note| &note.location).find(is_here)
            }
            own => own.as_ref(),
        };
        for note in notes {
            match &note.location {
                Some(location) => related.extend(self.related(location, &note.message)),
                None => message = message + "\n" + &note.message,
            }
        }
        Some(lsp::Diagnostic {
            range: location.and_then(|at| self.range(at)).unwrap_or_default(),
            severity: Some(match diagnostic.severity {
                Severity::Error => DiagnosticSeverity::ERROR,
                Severity::Warning => DiagnosticSeverity::WARNING,
                _ => DiagnosticSeverity::INFORMATION,
            }),
            code: diagnostic.name.clone().map(lsp::NumberOrString::String),
            source: Some("shaderc-rs".into()),
            message,
            related_information: (!related.is_empty()).then_some(related),
            ..Default::default()
        })
    }

    fn related(&self, location: &Location, message: &str) -> Option<DiagnosticRelatedInformation> {
        Some(DiagnosticRelatedInformation {
            location: lsp::Location::new(self.uri_of(&location.file)?, self.range(location)?),
            message: message.to_owned(),
        })
    }

    fn range(&self, location: &Location) -> Option<lsp::Range> {
        let file = self.project.files().file(location.file.as_ref()).ok()?;
        let line = *file.source.line_starts().get(location.line as usize - 1)?;
        let start = (line + location.column - 1) as usize;
        Some(positions::range(
            &file.source,
            start..start + location.highlight.len(),
        ))
    }
}
