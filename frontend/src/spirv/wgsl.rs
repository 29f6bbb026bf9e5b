//! WGSL, which naga checks and turns into SPIR-V.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::{Arc, LazyLock};

use midend::diagnostic::{Diagnostic, Reported};
use midend::ir::{Module, Type};
use midend::math::Number;
use midend::source::{SourceFile, Span};
use naga::back::pipeline_constants::{PipelineConstantError, process_overrides};
use naga::back::{PipelineConstants, spv};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{ValidationError, ValidationFlags, Validator};
use naga::{ScalarKind, ShaderStage, Statement, WithSpan};
use rspirv::spirv::{Capability, ImageFormat, Op as Spv, SourceLanguage};

use super::binary::{self, HEADER_WORDS};
use super::translate::{self, choose_entry};
use super::{Options, Report, Setting, Spans, fault};

type Result<T> = std::result::Result<T, Diagnostic>;

/// What naga may use: with 8-bit integers allowed, it would pack bytes by them.
static CAPABILITIES: LazyLock<naga::FastHashSet<Capability>> = LazyLock::new(|| {
    (0..1 << 13)
        .filter_map(Capability::from_u32)
        .filter(|&capability| capability != Capability::Int8)
        .collect()
});

/// Compiles WGSL. Gives nothing if it reported an error.
pub fn compile_wgsl(
    file: &Arc<SourceFile>,
    options: &Options,
    report: &mut Report,
) -> std::result::Result<Module, Reported> {
    let mut file = file.clone();
    let parsed = loop {
        match naga::front::wgsl::parse_str(&file.text) {
            Err(error) if let Some(text) = with_other_directives(&file.text, &error) => {
                file = SourceFile::new(&file.name, text)
            }
            parsed => break parsed,
        }
    };
    let base = report.sources.add_file(file.clone(), Span::NONE);
    let source = Source {
        file: &file,
        base,
        options,
    };
    let module = parsed.map_err(|error| {
        let mut diagnostic = source.labelled(error.message().to_owned(), error.labels());
        diagnostic
            .notes
            .extend(error.notes().map(|note| (Span::NONE, note.to_owned())));
        diagnostic
    });
    source
        .translate(module, &mut report.diagnostics)
        .map_err(|error| report.fail(error))
}

/// The text as naga wants it, if only its `enable` directives are at fault. naga has subgroup operations but
/// refuses the directive that the standard demands for them, and earlier versions took `f64` without one.
fn with_other_directives(text: &str, error: &naga::front::wgsl::ParseError) -> Option<String> {
    const DOUBLES: &str = "enable wgpu_f64; ";
    let place = error.labels().next()?.0.to_range()?;
    if error.message().starts_with("the `subgroups` enable")
        && text.get(place.clone()) == Some("subgroups")
    {
        // Another extension takes its place, so that a list of them stays well formed.
        return Some([&text[..place.start], "wgpu_f64 ", &text[place.end..]].concat());
    }
    (error.message().starts_with("the `wgpu_f64` enable") && !text.starts_with(DOUBLES))
        .then(|| [DOUBLES, text].concat())
}

struct Source<'a> {
    file: &'a SourceFile,
    /// The position of its first byte, if places are wanted.
    base: Option<u32>,
    options: &'a Options,
}

impl Source<'_> {
    fn translate(
        &self,
        parsed: Result<naga::Module>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Module> {
        let stage = self.stage()?;
        let (words, spans) = self.write(parsed?, stage, warnings)?;
        let options = &Options {
            constants: Vec::new(),
            ..self.options.clone()
        };
        let job = translate::Job {
            words: &words,
            spans: &spans,
            options,
            clamps_indices: true,
        };
        job.run(warnings).map_err(|fault| {
            Diagnostic::error(
                fault.at.map_or(self.start(), |at| spans.of(at)),
                fault.message,
            )
        })
    }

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
    fn write(
        &self,
        module: naga::Module,
        stage: ShaderStage,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<(Vec<u32>, Spans)> {
        let mut validator = Validator::new(ValidationFlags::all(), spv::supported_capabilities());
        let info = validator
            .validate(&module)
            .map_err(|error| self.invalid(&error))?;
        let entries: Vec<_> = module
            .entry_points
            .iter()
            .map(|entry| (entry.name.clone(), entry.stage == stage))
            .collect();
        let name = &entries
            [choose_entry(&entries, self.options).map_err(|fault| self.error(fault.message))?]
        .0;

        let overrides = self.overrides(&module, warnings)?;
        // Without overrides there is no need for the copy that naga would make and check again.
        let (mut module, info) = if module.overrides.is_empty() {
            (module, info)
        } else {
            let (module, info) = process_overrides(&module, &info, Some((stage, name)), &overrides)
                .map_err(|error| self.bad_override(&module, error))?;
            (module.into_owned(), info.into_owned())
        };
        let entries = module
            .entry_points
            .iter_mut()
            .map(|entry| &mut entry.function);
        for function in module
            .functions
            .iter_mut()
            .map(|(_, function)| function)
            .chain(entries)
        {
            mark_discards(&mut function.body);
        }
        let pipeline = spv::PipelineOptions {
            shader_stage: stage,
            entry_point: name.clone(),
        };
        let mut words = spv::write_vec(&module, &info, &self.writer_options(), Some(&pipeline))
            .map_err(|error| self.error(causes(&error)))?;
        amend(&mut words);
        let spans = self
            .base
            .map(|_| self.spans(&words, name))
            .unwrap_or_default();
        Ok((words, spans))
    }

    fn writer_options(&self) -> spv::Options<'_> {
        let debug_info = spv::DebugInfo {
            source_code: &self.file.text,
            file_name: &self.file.name,
            language: SourceLanguage::WGSL,
        };
        spv::Options {
            lang_version: (1, 4),
            // Names are for reflection. Direct3D clamps depth itself, and its y points up already.
            flags: spv::WriterFlags::DEBUG,
            // Direct3D checks the bounds of textures, and `clamps_indices` covers buffers.
            bounds_check_policies: BoundsCheckPolicies {
                index: BoundsCheckPolicy::Restrict,
                ..Default::default()
            },
            zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::Native,
            // The pass `bound` does this, after unrolling and only for loops that may not end.
            force_loop_bounding: false,
            capabilities: Some(CAPABILITIES.clone()),
            debug_info: self.base.map(|_| debug_info),
            ..Default::default()
        }
    }

    fn overrides(
        &self,
        module: &naga::Module,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<PipelineConstants> {
        let mut chosen = BTreeMap::new();
        for setting in &self.options.constants {
            match module
                .overrides
                .iter()
                .find(|(_, candidate)| is_called(candidate, &setting.key))
            {
                Some((handle, _)) => _ = chosen.insert(handle, setting),
                None => setting
                    .unmatched("override", warnings)
                    .map_err(|fault| self.error(fault.message))?,
            }
        }
        let mut values = PipelineConstants::default();
        for (handle, setting) in chosen {
            let declared = &module.overrides[handle];
            let value =
                override_value(setting, &module.types[declared.ty].inner).map_err(|fault| {
                    Diagnostic::error(self.span(module.overrides.get_span(handle)), fault.message)
                })?;
            // naga knows an override that has a number only by that.
            values.insert(
                declared
                    .id
                    .map_or_else(|| setting.key.clone(), |id| id.to_string()),
                value,
            );
        }
        Ok(values)
    }

    fn bad_override(&self, module: &naga::Module, error: PipelineConstantError) -> Diagnostic {
        match error {
            PipelineConstantError::ValidationError(error) => self.invalid(&error),
            PipelineConstantError::MissingValue(key) => {
                let declared = module
                    .overrides
                    .iter()
                    .find(|(_, candidate)| is_called(candidate, &key));
                let declared = declared.map(|(handle, _)| module.overrides.get_span(handle));
                let message = format!(
                    "this override has no default; give it a value with --constant {key}=VALUE"
                );
                Diagnostic::error(self.span(declared.unwrap_or_default()), message)
            }
            error => self.error(causes(&error)),
        }
    }

    /// naga lists places from the outermost, so the last is the most exact.
    fn invalid(&self, error: &WithSpan<ValidationError>) -> Diagnostic {
        let labels: Vec<_> = error.spans().map(|(span, _)| (*span, "")).collect();
        self.labelled(causes(error.as_inner()), labels.into_iter().rev())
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
            (
                Some(self.span(place))
                    .filter(|&place| place != span)
                    .unwrap_or(Span::NONE),
                text.to_owned(),
            )
        };
        let notes = labels
            .filter(|label| !label.1.is_empty() && label.1 != message)
            .map(note)
            .collect();
        Diagnostic {
            notes,
            ..Diagnostic::error(span, message)
        }
    }

    fn error(&self, message: String) -> Diagnostic {
        Diagnostic::error(self.start(), message)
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
        let declared = text
            .find(&format!(" {entry}("))
            .map(|space| space + 1..space + 1 + entry.len());
        let first = self.range(declared.unwrap_or_default());
        let places = binary::frames(words).scan(first, |current, frame| {
            if let (true, &[_, _, line, column]) = (frame[0] as u16 == Spv::Line as u16, frame)
                && let Some(&line_start) =
                    self.file.line_starts().get((line as usize).wrapping_sub(1))
            {
                let start =
                    text.floor_char_boundary((line_start + column.saturating_sub(1)) as usize);
                *current =
                    self.range(start..start + text[start..].lines().next().map_or(0, str::len));
            }
            Some(*current)
        });
        Spans(std::iter::once(first).chain(places).collect())
    }
}

fn is_called(declared: &naga::Override, key: &str) -> bool {
    declared.name.as_deref() == Some(key) || declared.id.is_some_and(|id| key.parse() == Ok(id))
}

/// The value as naga takes it. naga itself would cut a fraction off, and take any number for `true`.
fn override_value(setting: &Setting, declared: &naga::TypeInner) -> fault::Result<f64> {
    let (ty, number) = match declared.scalar().map(|scalar| (scalar.kind, scalar.width)) {
        Some((ScalarKind::Bool, _)) => (Type::I1, Number::Unsigned),
        Some((ScalarKind::Sint, 2)) => (Type::I16, Number::Signed),
        Some((ScalarKind::Sint, 4)) => (Type::I32, Number::Signed),
        Some((ScalarKind::Uint, 2)) => (Type::I16, Number::Unsigned),
        Some((ScalarKind::Uint, 4)) => (Type::I32, Number::Unsigned),
        Some((ScalarKind::Float, 2)) => (Type::F16, Number::Float),
        Some((ScalarKind::Float, 4)) => (Type::F32, Number::Float),
        Some((ScalarKind::Float, 8)) => (Type::F64, Number::Float),
        _ => refuse!("an override of this type cannot be given a value"),
    };
    let value = setting.parse(ty, number)?;
    Ok(match number {
        Number::Float => value.to_f64(),
        Number::Signed => value.signed() as f64,
        Number::Unsigned => value.bits as f64,
    })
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
    std::iter::successors(Some(error), |&error| error.source())
        .map(lower_case)
        .collect::<Vec<_>>()
        .join(": ")
}

/// After WGSL's `discard` a lane goes on as a helper, but naga writes `OpKill` and drops the code that follows.
/// So each one passes through naga as a memory barrier, for which WGSL has no other use.
fn mark_discards(block: &mut naga::Block) {
    for statement in block.iter_mut() {
        match statement {
            Statement::Kill => *statement = Statement::MemoryBarrier(naga::Barrier::empty()),
            Statement::Block(body) => mark_discards(body),
            Statement::If {
                accept: first,
                reject: second,
                ..
            }
            | Statement::Loop {
                body: first,
                continuing: second,
                ..
            } => {
                mark_discards(first);
                mark_discards(second);
            }
            Statement::Switch { cases, .. } => cases
                .iter_mut()
                .for_each(|case| mark_discards(&mut case.body)),
            _ => {}
        }
    }
}

/// Says what naga's SPIR-V cannot.
fn amend(words: &mut [u32]) {
    const STORAGE: u32 = 2;
    let mut rest = &mut words[HEADER_WORDS..];
    while let Some(&first) = rest.first()
        && let Some(frame) = rest.split_off_mut(..(first >> 16) as usize)
    {
        match (Spv::from_u32(first & 0xFFFF), frame) {
            (Some(Spv::MemoryBarrier), frame) => {
                let demote = [Spv::DemoteToHelperInvocation, Spv::Nop, Spv::Nop]
                    .map(|op| 1 << 16 | op as u32);
                frame.copy_from_slice(&demote);
            }
            // Only bgra8unorm has no name in SPIR-V, and to a shader it is rgba8unorm.
            (Some(Spv::TypeImage), [.., STORAGE, format])
                if *format == ImageFormat::Unknown as u32 =>
            {
                *format = ImageFormat::Rgba8 as u32;
            }
            _ => {}
        }
    }
}
