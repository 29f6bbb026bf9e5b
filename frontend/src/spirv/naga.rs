//! WGSL and GLSL, which naga checks and turns into SPIR-V.

use std::error::Error;
use std::sync::{Arc, LazyLock};

use midend::diagnostic::Diagnostic;
use midend::ir::Module;
use midend::source::{SourceFile, Span};
use naga::back::pipeline_constants::{PipelineConstantError, process_overrides};
use naga::back::{PipelineConstants, spv};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{ValidationError, ValidationFlags, Validator};
use naga::{ShaderStage, Statement, WithSpan};
use rspirv::spirv::{Capability, Op as Spv, SourceLanguage};

use super::binary::{self, HEADER_WORDS};
use super::translate::{self, choose_entry};
use super::{Options, Report, Spans};

type Result<T> = std::result::Result<T, Vec<Diagnostic>>;

/// What naga may use: with 8-bit integers allowed, it would pack bytes by them.
static CAPABILITIES: LazyLock<naga::FastHashSet<Capability>> = LazyLock::new(|| {
    (0..1 << 13)
        .filter_map(Capability::from_u32)
        .filter(|&capability| capability != Capability::Int8)
        .collect()
});

/// Compiles WGSL. Gives nothing if it reported an error.
#[cfg(feature = "wgsl")]
pub fn compile_wgsl(file: &Arc<SourceFile>, options: &Options, report: Report) -> Option<Module> {
    let mut file = file.clone();
    let parsed = loop {
        match naga::front::wgsl::parse_str(&file.text) {
            Err(error) if let Some(text) = with_other_directives(&file.text, &error) => {
                file = SourceFile::new(&file.name, text)
            }
            parsed => break parsed,
        }
    };
    compile(&file, SourceLanguage::WGSL, options, report, |source, _| {
        parsed.map_err(|error| {
            let mut diagnostic = source.labelled(error.message().to_owned(), error.labels());
            diagnostic.notes.extend(error.notes().map(|note| (Span::NONE, note.to_owned())));
            vec![diagnostic]
        })
    })
}

/// The text as naga wants it, if only its `enable` directives are at fault. naga has subgroup operations but
/// refuses the directive that the standard demands for them, and earlier versions took `f64` without one.
#[cfg(feature = "wgsl")]
fn with_other_directives(text: &str, error: &naga::front::wgsl::ParseError) -> Option<String> {
    const DOUBLES: &str = "enable wgpu_f64; ";
    let place = error.labels().next()?.0.to_range()?;
    if error.message().starts_with("the `subgroups` enable") && text.get(place.clone()) == Some("subgroups") {
        // Another extension takes its place, so that a list of them stays well formed.
        return Some([&text[..place.start], "wgpu_f64 ", &text[place.end..]].concat());
    }
    (error.message().starts_with("the `wgpu_f64` enable") && !text.starts_with(DOUBLES))
        .then(|| [DOUBLES, text].concat())
}

/// Compiles GLSL for Vulkan. Gives nothing if it reported an error.
#[cfg(feature = "glsl")]
pub fn compile_glsl(file: &Arc<SourceFile>, options: &Options, report: Report) -> Option<Module> {
    use naga::front::glsl;
    compile(file, SourceLanguage::GLSL, options, report, |source, stage| {
        let options = glsl::Options { stage, defines: options.defines.iter().cloned().collect() };
        glsl::Frontend::default().parse(&options, &without_per_vertex(&file.text)).map_err(|failure| {
            let located = |error: &glsl::Error| {
                let (span, text) =
                    (source.span(error.meta), error.meta.to_range().and_then(|at| file.text.get(at)));
                let message = match error.kind {
                    glsl::ErrorKind::NotImplemented(_)
                        if text.is_some_and(|text| text.contains("sampler")) =>
                    {
                        "naga reads no combined image and sampler; declare the two apart".to_owned()
                    }
                    glsl::ErrorKind::NotImplemented(_) => causes(&error.kind),
                    _ => return Diagnostic::error(span, causes(&error.kind)),
                };
                Diagnostic::error(span, message)
                    .with_note(Span::NONE, "SPIR-V from glslang has no such limit")
            };
            failure.errors.iter().take(MAX_GLSL_ERRORS).map(located).collect()
        })
    })
}

/// Blanks out a redeclaration of the built-in outputs that changes nothing. naga takes it for a block of varyings.
#[cfg(feature = "glsl")]
fn without_per_vertex(text: &str) -> String {
    let redeclaration = text.match_indices("gl_PerVertex").find_map(|(name, word)| {
        let start = text[..name].trim_end().strip_suffix("out")?.len();
        let (members, rest) = text[name + word.len()..].trim_start().strip_prefix('{')?.split_once('}')?;
        let end = text.len() - rest.trim_start().strip_prefix(';')?.len();
        let is_plain = |word| matches!(word, "" | "vec4" | "gl_Position" | "float" | "gl_PointSize");
        members.split([' ', '\t', '\r', '\n', ';']).all(is_plain).then_some(start..end)
    });
    let mut text = text.to_owned();
    if let Some(range) = redeclaration {
        let blank = text[range.clone()].replace(|c: char| !c.is_whitespace(), " ");
        text.replace_range(range, &blank);
    }
    text
}

#[cfg(feature = "glsl")]
const MAX_GLSL_ERRORS: usize = 20;

fn compile(
    file: &Arc<SourceFile>,
    language: SourceLanguage,
    options: &Options,
    report: Report,
    parse: impl FnOnce(&Source, ShaderStage) -> Result<naga::Module>,
) -> Option<Module> {
    let base = report.sources.and_then(|sources| sources.add_file(file.clone(), Span::NONE));
    let source = Source { file, language, base, options };
    let written = source.stage().and_then(|stage| source.write(parse(&source, stage)?, stage));
    let (words, spans) = written.map_err(|errors| report.diagnostics.extend(errors)).ok()?;
    let job = translate::Job {
        words: &words,
        spans: &spans,
        options: &Options { constants: Vec::new(), ..options.clone() },
        clamps_indices: true,
    };
    let outcome = job.run(report.diagnostics);
    let refusal = |fault: Box<super::fault::Fault>| {
        Diagnostic::error(fault.at.map_or(source.start(), |at| spans.of(at)), fault.message)
    };
    outcome.map_err(|fault| report.diagnostics.push(refusal(fault))).ok()
}

struct Source<'a> {
    file: &'a SourceFile,
    language: SourceLanguage,
    /// The position of its first byte, if places are wanted.
    base: Option<u32>,
    options: &'a Options,
}

impl Source<'_> {
    fn stage(&self) -> Result<ShaderStage> {
        use rspirv::spirv::ExecutionModel;
        Ok(
            match translate::execution_model(self.options.profile.stage)
                .map_err(|fault| self.error(fault.message))?
            {
                ExecutionModel::Vertex => ShaderStage::Vertex,
                ExecutionModel::Fragment => ShaderStage::Fragment,
                _ => ShaderStage::Compute,
            },
        )
    }

    /// The SPIR-V for the entry point.
    fn write(&self, module: naga::Module, stage: ShaderStage) -> Result<(Vec<u32>, Spans)> {
        let mut validator = Validator::new(ValidationFlags::all(), spv::supported_capabilities());
        let info = validator.validate(&module).map_err(|error| self.invalid(&error))?;
        let entries: Vec<_> =
            module.entry_points.iter().map(|entry| (entry.name.clone(), entry.stage == stage)).collect();
        let name =
            &entries[choose_entry(&entries, self.options).map_err(|fault| self.error(fault.message))?].0;

        // Without overrides there is no need for the copy that naga would make and check again.
        let (mut module, info) = if module.overrides.is_empty() && self.options.constants.is_empty() {
            (module, info)
        } else {
            let (module, info) =
                process_overrides(&module, &info, Some((stage, name)), &self.overrides(&module)?)
                    .map_err(|error| self.bad_override(&module, error))?;
            (module.into_owned(), info.into_owned())
        };
        let is_wgsl = self.language == SourceLanguage::WGSL;
        if is_wgsl {
            let entries = module.entry_points.iter_mut().map(|entry| &mut entry.function);
            let functions = module.functions.iter_mut().map(|(_, function)| function).chain(entries);
            functions.for_each(|function| mark_discards(&mut function.body));
        }
        let pipeline = spv::PipelineOptions { shader_stage: stage, entry_point: name.clone() };
        let mut words = spv::write_vec(&module, &info, &self.writer_options(), Some(&pipeline))
            .map_err(|error| self.error(causes(&error)))?;
        if is_wgsl {
            demote_at_marks(&mut words);
        }
        let spans = self.base.map(|_| self.spans(&words, name)).unwrap_or_default();
        Ok((words, spans))
    }

    fn writer_options(&self) -> spv::Options<'_> {
        let debug_info = spv::DebugInfo {
            source_code: &self.file.text,
            file_name: &self.file.name,
            language: self.language,
        };
        spv::Options {
            lang_version: (1, 4),
            // Names are for reflection. Direct3D clamps depth itself, and its y points up already.
            flags: spv::WriterFlags::DEBUG,
            // Direct3D checks the bounds of buffers and textures; `clamps_indices` covers what it leaves out.
            bounds_check_policies: BoundsCheckPolicies {
                index: BoundsCheckPolicy::Restrict,
                ..Default::default()
            },
            zero_initialize_workgroup_memory: match self.language {
                SourceLanguage::WGSL => spv::ZeroInitializeWorkgroupMemoryMode::Native,
                _ => spv::ZeroInitializeWorkgroupMemoryMode::None,
            },
            // No pass here assumes that a loop ends.
            force_loop_bounding: false,
            capabilities: Some(CAPABILITIES.clone()),
            debug_info: self.base.map(|_| debug_info),
            ..Default::default()
        }
    }

    fn overrides(&self, module: &naga::Module) -> Result<PipelineConstants> {
        let entry = |(key, text): &(String, String)| {
            // naga knows an override that has a number only by that.
            let named = module.overrides.iter().find(|(_, candidate)| candidate.name.as_ref() == Some(key));
            let number = named.and_then(|(_, named)| named.id);
            let value = translate::parse_number(text)
                .ok_or_else(|| self.error(format!("'{text}', the value for '{key}', is not a number")))?;
            Ok((number.map_or_else(|| key.clone(), |number| number.to_string()), value))
        };
        self.options.constants.iter().map(entry).collect()
    }

    fn bad_override(&self, module: &naga::Module, error: PipelineConstantError) -> Vec<Diagnostic> {
        match error {
            PipelineConstantError::ValidationError(error) => self.invalid(&error),
            PipelineConstantError::MissingValue(key) => {
                let is_meant = |(_, candidate): &(_, &naga::Override)| {
                    candidate.name.as_ref() == Some(&key)
                        || candidate.id.is_some_and(|id| id.to_string() == key)
                };
                let declared = module
                    .overrides
                    .iter()
                    .find(is_meant)
                    .map(|(handle, _)| module.overrides.get_span(handle));
                let message =
                    format!("this override has no default; give it a value with --constant {key}=VALUE");
                vec![Diagnostic::error(self.span(declared.unwrap_or_default()), message)]
            }
            error => self.error(causes(&error)),
        }
    }

    /// naga lists places from the outermost, so the last is the most exact.
    fn invalid(&self, error: &WithSpan<ValidationError>) -> Vec<Diagnostic> {
        let labels: Vec<_> = error.spans().map(|(span, _)| (*span, "")).collect();
        vec![self.labelled(causes(error.as_inner()), labels.into_iter().rev())]
    }

    /// An error at the first label, with what the labels say as notes.
    fn labelled<'t>(
        &self,
        message: String,
        labels: impl Iterator<Item = (naga::Span, &'t str)>,
    ) -> Diagnostic {
        let mut labels = labels.peekable();
        let span = self.span(labels.peek().map(|label| label.0).unwrap_or_default());
        let note = |(place, text): (naga::Span, &str)| {
            (Some(self.span(place)).filter(|&place| place != span).unwrap_or(Span::NONE), text.to_owned())
        };
        let notes = labels.filter(|label| !label.1.is_empty() && label.1 != message).map(note).collect();
        Diagnostic { notes, ..Diagnostic::error(span, message) }
    }

    fn error(&self, message: String) -> Vec<Diagnostic> {
        vec![Diagnostic::error(self.start(), message)]
    }

    fn start(&self) -> Span {
        self.range(0..0)
    }

    fn span(&self, span: naga::Span) -> Span {
        self.range(span.to_range().unwrap_or_default())
    }

    fn range(&self, range: std::ops::Range<usize>) -> Span {
        let position = |offset: usize| offset.min(self.file.text.len()) as u32;
        self.base.map_or(Span::NONE, |base| Span {
            start: base + position(range.start),
            end: base + position(range.end),
        })
    }

    /// An instruction's place is the rest of the line from its `OpLine`; before any, the entry point's name.
    fn spans(&self, words: &[u32], entry: &str) -> Spans {
        let text = &self.file.text;
        let declared = text.find(&format!(" {entry}(")).map(|space| space + 1..space + 1 + entry.len());
        let first = self.range(declared.unwrap_or_default());
        let places = binary::frames(words).scan(first, |current, frame| {
            if let (true, &[_, _, line, column]) = (frame[0] as u16 == Spv::Line as u16, frame)
                && let Some(&line_start) = self.file.line_starts().get((line as usize).wrapping_sub(1))
            {
                let start = text.floor_char_boundary((line_start + column.saturating_sub(1)) as usize);
                *current = self.range(start..start + text[start..].lines().next().map_or(0, str::len));
            }
            Some(*current)
        });
        Spans(std::iter::once(first).chain(places).collect())
    }
}

/// An error and all that led to it, in the style of our own messages.
fn causes(error: &dyn Error) -> String {
    let lower_case = |error: &dyn Error| {
        let mut text = error.to_string();
        if text.chars().nth(1).is_some_and(char::is_lowercase) {
            text.get_mut(..1).map(str::make_ascii_lowercase);
        }
        text
    };
    std::iter::successors(Some(error), |&error| error.source()).map(lower_case).collect::<Vec<_>>().join(": ")
}

/// After WGSL's `discard` a lane goes on as a helper, but naga writes `OpKill` and drops the code that follows.
/// So each one passes through naga as a memory barrier, for which WGSL has no other use.
fn mark_discards(block: &mut naga::Block) {
    for statement in block.iter_mut() {
        match statement {
            Statement::Kill => *statement = Statement::MemoryBarrier(naga::Barrier::empty()),
            Statement::Block(body) => mark_discards(body),
            Statement::If { accept: first, reject: second, .. }
            | Statement::Loop { body: first, continuing: second, .. } => {
                mark_discards(first);
                mark_discards(second);
            }
            Statement::Switch { cases, .. } => {
                cases.iter_mut().for_each(|case| mark_discards(&mut case.body))
            }
            _ => {}
        }
    }
}

fn demote_at_marks(words: &mut [u32]) {
    let mut start = HEADER_WORDS;
    while let Some(&first) = words.get(start) {
        if first as u16 == Spv::MemoryBarrier as u16 {
            let demote = [Spv::DemoteToHelperInvocation, Spv::Nop, Spv::Nop].map(|op| 1 << 16 | op as u32);
            words[start..start + 3].copy_from_slice(&demote);
        }
        start += (first >> 16) as usize;
    }
}
