//! Definitions, references, and the outline of a document.

use std::collections::HashSet;

use frontend::hlsl::editor::{Kind, Place};
use ls_types::{
    DocumentSymbolParams, DocumentSymbolResponse, GotoDefinitionParams, GotoDefinitionResponse,
    Location, ReferenceParams, SymbolInformation, SymbolKind,
};

use super::server::{Server, Subject};

impl Server {
    pub fn definition(
        &mut self,
        parameters: GotoDefinitionParams,
    ) -> Option<GotoDefinitionResponse> {
        let (subject, offset) = self.at(&parameters.text_document_position_params)?;
        let context = subject.context;
        let place = subject.project.analyse(&context.job, |analysis| {
            analysis.definition(&context.name, offset)
        });
        Some(subject.location(&place??)?.into())
    }

    /// Those in each source of the manifest that reads the declaration, under its first flags.
    pub fn references(&mut self, parameters: ReferenceParams) -> Option<Vec<Location>> {
        let (subject, offset) = self.at(&parameters.text_document_position)?;
        let Subject {
            project, context, ..
        } = subject;
        let (declaration, is_local) = project.analyse(&context.job, |analysis| {
            let declaration = analysis.definition(&context.name, offset)?;
            Some((declaration, analysis.is_local(&context.name, offset)))
        })??;
        let path = project.path_of(&declaration.file.name);
        let others = if is_local { &[] } else { &project.jobs[..] };

        let mut searched = HashSet::new();
        let mut seen = HashSet::new();
        let mut found = Vec::new();
        for job in std::iter::once(&context.job).chain(others) {
            if !searched.contains(job.file())
                && let Some(reader) = project.context_in(job, &path, false)
            {
                searched.insert(job.file());
                let file = project.files().file(reader.name.as_ref()).ok()?;
                let there = Place {
                    file: file.source.clone(),
                    bytes: declaration.bytes.clone(),
                };
                let mut references =
                    project.analyse(job, |analysis| analysis.references(&there))?;
                references
                    .retain(|it| seen.insert((it.place.file.name.clone(), it.place.bytes.end)));
                found.append(&mut references);
            }
        }
        found.retain(|found| parameters.context.include_declaration || !found.is_declaration);
        // Shaders may have several names for one header.
        let mut distinct = HashSet::new();
        let locations = found.iter().filter_map(|it| subject.location(&it.place));
        Some(locations.filter(|it| distinct.insert(it.clone())).collect())
    }

    pub fn symbols(&mut self, parameters: DocumentSymbolParams) -> Option<DocumentSymbolResponse> {
        let subject = self.subject_at(&parameters.text_document.uri)?;
        let context = subject.context;
        let declarations = subject.project.analyse(&context.job, |analysis| {
            analysis.declarations(&context.name)
        })?;
        let mut symbols = Vec::new();
        for declaration in declarations {
            #[allow(deprecated, reason = "the struct has no default")]
            symbols.push(SymbolInformation {
                kind: symbol_kind(declaration.kind),
                location: subject.location(&declaration.place)?,
                name: declaration.name,
                container_name: declaration.container,
                tags: None,
                deprecated: None,
            });
        }
        Some(symbols.into())
    }
}

fn symbol_kind(kind: Kind) -> SymbolKind {
    match kind {
        Kind::Local | Kind::Global => SymbolKind::VARIABLE,
        Kind::Constant | Kind::Macro | Kind::Keyword => SymbolKind::CONSTANT,
        Kind::Field => SymbolKind::FIELD,
        Kind::Function => SymbolKind::FUNCTION,
        Kind::Method => SymbolKind::METHOD,
        Kind::Struct | Kind::Buffer => SymbolKind::STRUCT,
        Kind::Enum => SymbolKind::ENUM,
        Kind::OtherType => SymbolKind::CLASS,
        Kind::Namespace => SymbolKind::NAMESPACE,
    }
}
