//! What is shown for the name under the pointer.

use frontend::hlsl::editor::{Description, Place, Resource};
use ls_types::{Hover, HoverContents, HoverParams, MarkupContent, MarkupKind};
use midend::ir::Uniformity;

use super::positions;
use super::server::{Server, Subject};
use crate::Job;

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
            call,
        } = described??;
        let mut sentences = Vec::from_iter(offset);
        if resource.is_some() || call.is_some() {
            let jobs = subject.project.entry_jobs(context);
            sentences.extend(
                resource
                    .iter()
                    .flat_map(|it| subject.bindings_of(it, &jobs)),
            );
            sentences.extend(
                call.iter()
                    .flat_map(|call| subject.controls_at(call, &jobs)),
            );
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

/// Names of files and of variables are text, not Markdown.
fn escape(sentence: &str) -> String {
    let mut text = String::new();
    for character in sentence.chars() {
        if "\\`*_[]<>$&~".contains(character) {
            text.push('\\');
        }
        text.push(character);
    }
    text
}

impl Subject<'_> {
    /// Registers that the source leaves open depend on all that a shader uses, so this compiles.
    fn bindings_of(&self, resource: &Resource, jobs: &[Job]) -> Vec<String> {
        let name = &resource.name;
        let mut is_unused = !jobs.is_empty();
        let mut sentences = Sentences::default();
        for job in jobs {
            let slots = self
                .project
                .with_session(job, |session| session.slots_of(resource));
            is_unused &= slots.as_ref().is_ok_and(Vec::is_empty);
            if let Ok(slots @ [_, ..]) = slots.as_deref() {
                sentences.add(job, format!("{name} is bound to {}.", slots.join(" and ")));
            }
        }
        if is_unused {
            let file = file_name(&jobs[0]);
            return vec![format!("No shader in {file} uses {name}.")];
        }
        sentences.finish()
    }

    fn controls_at(&self, call: &Place, jobs: &[Job]) -> Vec<String> {
        let mut sentences = Sentences::default();
        for job in jobs {
            let found = self
                .project
                .with_session(job, |session| session.control_at(call));
            if let Ok(found @ [_, ..]) = found.as_deref() {
                sentences.add(job, describe_control(found).to_owned());
            }
        }
        sentences.finish()
    }
}

fn describe_control(copies: &[Uniformity]) -> &'static str {
    if copies.iter().all(|&control| control == Uniformity::Varying) {
        "control flow may diverge here: only some lanes of a wave may run this together."
    } else if copies.contains(&Uniformity::Varying) {
        "control flow may diverge on some of the ways to here: only some lanes of a wave may then \
         run this together."
    } else if copies.contains(&Uniformity::Wave) {
        "control flow is uniform in each wave here, but some waves may skip this."
    } else {
        "control flow is uniform here: all lanes run this together."
    }
}

fn file_name(job: &Job) -> std::borrow::Cow<'_, str> {
    job.file().file_name().unwrap_or_default().to_string_lossy()
}

/// Statements about the jobs of one source, each with the jobs that it is true of.
#[derive(Default)]
struct Sentences<'a>(Vec<(String, Vec<&'a Job>)>);

impl<'a> Sentences<'a> {
    fn add(&mut self, job: &'a Job, statement: String) {
        match self.0.iter_mut().find(|(known, _)| *known == statement) {
            Some((_, jobs)) => jobs.push(job),
            None => self.0.push((statement, vec![job])),
        }
    }

    fn finish(self) -> Vec<String> {
        let sentence = |(statement, jobs): (String, Vec<&Job>)| {
            let entries = jobs
                .iter()
                .filter_map(|job| job.arguments.options.hlsl.entry.as_deref());
            let file = file_name(jobs[0]);
            match entries.collect::<Vec<_>>().join(", ") {
                none if none.is_empty() => format!("In {file}, {statement}"),
                entries => format!("In {entries} of {file}, {statement}"),
            }
        };
        self.0.into_iter().map(sentence).collect()
    }
}
