//! Help with what is being typed: completions and signatures.

use frontend::hlsl::editor::{self, CURSOR, Kind};
use ls_types::{
    CompletionItem, CompletionItemKind, CompletionParams, CompletionResponse, ParameterInformation,
    ParameterLabel, SignatureHelp, SignatureHelpParams, SignatureInformation,
};

use super::positions::utf16_len;
use super::server::Server;

impl Server {
    pub fn completions(&mut self, parameters: CompletionParams) -> Option<CompletionResponse> {
        let (subject, offset) = self.at(&parameters.text_document_position)?;
        let text = &subject.document.source.text;
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
        let before = text[..offset].trim_end_matches(is_in_word);
        let after = text[offset..].trim_start_matches(is_in_word);
        if text[before.len()..].starts_with(|c: char| c.is_ascii_digit()) {
            return None;
        }
        let marked = [before, CURSOR, after].concat();

        let project = subject.project;
        let unsaved = &subject.server.unsaved;
        let found = unsaved.with(subject.path, marked.as_bytes().into(), || {
            project.compiler.invalidate_all();
            project.analyse(&subject.context.job, |analysis| analysis.completions())
        })?;
        let items = found.into_iter().map(|completion| CompletionItem {
            label: completion.name,
            kind: Some(item_kind(completion.kind)),
            detail: Some(completion.detail).filter(|detail| !detail.is_empty()),
            ..Default::default()
        });
        Some(CompletionResponse::Array(items.collect()))
    }

    pub fn signature_help(&mut self, parameters: SignatureHelpParams) -> Option<SignatureHelp> {
        let (subject, offset) = self.at(&parameters.text_document_position_params)?;
        let calls = editor::open_calls(&subject.document.source.text[..offset]);
        let context = subject.context;
        let (call, signatures) = subject.project.analyse(&context.job, |analysis| {
            let mut all = calls
                .iter()
                .map(|call| (call, analysis.signatures(&context.name, call.callee)));
            all.find(|(_, signatures)| !signatures.is_empty())
        })??;
        let is_long_enough = |found: &editor::Signature| found.parameters.len() > call.argument;
        let active = signatures.iter().position(is_long_enough).unwrap_or(0);
        Some(SignatureHelp {
            signatures: signatures.into_iter().map(information).collect(),
            active_signature: Some(active as u32),
            active_parameter: Some(call.argument as u32),
        })
    }
}

fn information(signature: editor::Signature) -> SignatureInformation {
    let parameter = |bytes: &std::ops::Range<usize>| ParameterInformation {
        label: ParameterLabel::LabelOffsets(
            [bytes.start, bytes.end].map(|end| utf16_len(&signature.label[..end])),
        ),
        documentation: None,
    };
    SignatureInformation {
        parameters: Some(signature.parameters.iter().map(parameter).collect()),
        label: signature.label,
        documentation: None,
        active_parameter: None,
    }
}

fn item_kind(kind: Kind) -> CompletionItemKind {
    match kind {
        Kind::Local | Kind::Global | Kind::Buffer => CompletionItemKind::VARIABLE,
        Kind::Constant | Kind::Macro => CompletionItemKind::CONSTANT,
        Kind::Field => CompletionItemKind::FIELD,
        Kind::Function => CompletionItemKind::FUNCTION,
        Kind::Method => CompletionItemKind::METHOD,
        Kind::Struct => CompletionItemKind::STRUCT,
        Kind::Enum => CompletionItemKind::ENUM,
        Kind::OtherType => CompletionItemKind::CLASS,
        Kind::Namespace => CompletionItemKind::MODULE,
        Kind::Keyword => CompletionItemKind::KEYWORD,
    }
}
