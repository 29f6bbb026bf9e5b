//! What is shown for the name under the pointer.

use frontend::hlsl::editor::{Description, Place};
use ls_types::{Hover, HoverContents, HoverParams, MarkupContent, MarkupKind};
use midend::ir::Uniformity;

use super::positions;
use super::server::{Server, Subject};
use crate::reflection::{Binding, Class};

impl Server {
    pub fn hover(&mut self, parameters: HoverParams) -> Option<Hover> {
        let (subject, offset) = self.at(&parameters.text_document_position_params)?;
        let context = subject.context;
        let described = subject.project.analyse(&context.job, |analysis| {
            analysis.describe(&context.name, offset)
        });
        let Description {
            place,
            code,
            offset,
            resource,
            is_convergent,
        } = described??;
        let mut sentences = Vec::from_iter(offset);
        sentences.extend(resource.and_then(|name| subject.binding_of(&name)));
        if is_convergent {
            sentences.extend(subject.control_at(&place));
        }
        let mut paragraphs = vec![code_block(&code)];
        paragraphs.extend(sentences.iter().map(|sentence| escape(sentence)));
        Some(Hover {
            contents: HoverContents::Markup(MarkupContent {
                kind: MarkupKind::Markdown,
                value: paragraphs.join("\n\n"),
            }),
            range: Some(positions::range(&place.file, place.bytes.clone())),
        })
    }
}

/// The fence is longer than any that a comment in `code` may hold.
fn code_block(code: &str) -> String {
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}hlsl\n{code}\n{fence}")
}

/// A sentence's only foreign words are identifiers.
fn escape(sentence: &str) -> String {
    sentence.replace('_', "\\_").replace('$', "\\$")
}

impl Subject<'_> {
    /// Registers that the source leaves open depend on all that the shader uses, so this compiles.
    fn binding_of(&self, name: &str) -> Option<String> {
        let job = self.project.job_to_compile(self.context);
        let shader = self.project.compiler.compile(&job).ok()?;
        let mut bindings = shader.reflection().bindings.iter();
        let Some(binding) = bindings.find(|binding| binding.name == name) else {
            return Some(format!("This shader binds nothing to {name}."));
        };
        Some(format!("{name} is bound to {}.", slot(binding)?))
    }

    fn control_at(&self, name: &Place) -> Option<String> {
        let job = self.project.job_to_compile(self.context);
        let found = self
            .project
            .with_session(&job, |session| session.control_at(name));
        let found = found.ok()?;
        let has = |uniformity| found.contains(&uniformity);
        let sentence = if found.is_empty() {
            return None;
        } else if found.iter().all(|&control| control == Uniformity::Varying) {
            "Control flow may diverge here: only some lanes of a wave may run this together."
        } else if has(Uniformity::Varying) {
            "Control flow may diverge on some of the ways to here: only some lanes of a wave may \
             then run this together."
        } else if has(Uniformity::Wave) {
            "Control flow is uniform in each wave here, but some waves may skip this."
        } else {
            "Control flow is uniform here: all lanes run this together."
        };
        Some(sentence.to_owned())
    }
}

fn slot(binding: &Binding) -> Option<String> {
    if let Some(descriptor) = &binding.descriptor {
        return Some(format!(
            "binding {} of set {}",
            descriptor.binding, descriptor.set
        ));
    }
    let letter = match binding.class {
        Class::Cbv => 'b',
        Class::Sampler => 's',
        Class::Srv => 't',
        Class::Uav => 'u',
    };
    Some(format!(
        "register({letter}{}, space{})",
        binding.register?, binding.space?
    ))
}
