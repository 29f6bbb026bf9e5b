//! One compilation, from a caller's words to the outputs that DXC would give.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use backend::dxil;
use midend::source::SourceFile;
use shaderc_core::arguments::{ArgumentFiles, Call, TextEncoding};
use shaderc_core::diagnostic::{self, Diagnostic};
use shaderc_core::{Arguments, Goal, Includes, Language, Outputs, Product, Request, Source};

use super::messages;
use crate::api::IDxcIncludeHandler;
use crate::blob::Blob;
use crate::com::{Error, Ref, Result};
use crate::includes::CallerIncludes;
use crate::outcome::{Kind, Outcome};
use crate::stack::{CallerStack, on_large_stack};
use crate::text::{self, CodePage};
use crate::{shared, validator};

pub struct Job<'a> {
    pub source: &'a [u8],
    pub code_page: CodePage,
    pub words: Vec<String>,
    pub call: Call,
    pub handler: Option<Ref<'a, dyn IDxcIncludeHandler>>,
}

impl Job<'_> {
    /// A fault of the source or of the arguments is in the outcome's status.
    pub fn run(self) -> Result<Outcome> {
        on_large_stack(|stack| self.compile(stack))
    }

    fn compile(self, stack: &CallerStack) -> Outcome {
        let mut arguments = match Arguments::parse_call(self.call, &self.words, &NoResponseFiles) {
            Ok(arguments) => arguments,
            Err(refusal) => return Outcome::failure(Error::INVALID_ARGUMENT, &refusal.to_string()),
        };
        arguments.options.dxil.separate_reflection = true;
        arguments.options.dxil.listing = false;
        if wants_rule(&arguments) {
            arguments.options.goal = Goal::Preprocessed;
        }
        let bytes = if arguments.options.language == Some(Language::Spirv) {
            Ok(Cow::Borrowed(self.source))
        } else {
            text::to_utf8(self.source, self.code_page)
        };
        let bytes = match bytes {
            Ok(bytes) => bytes,
            Err(error) => {
                let message = format!("the source is not in code page {}", self.code_page.0);
                return Outcome::failure(error, &message);
            }
        };

        let source = Source {
            name: &arguments.source,
            bytes: Some(&bytes),
        };
        let folders = &arguments.options.hlsl.include_dirs;
        let mut includes = CallerIncludes::new(self.handler, stack, source.name, folders);
        let request = Request::new(source, &arguments.options, &mut includes);
        let mut outputs = shaderc_core::compile(request, &shared::cache());
        if let Ok(product) = &mut outputs.product
            && let Err(error) = finish_container(&arguments, product, &mut includes, stack)
        {
            outputs.diagnostics.push(*error);
            outputs.product = Err(midend::diagnostic::Reported);
        }
        outcome(&arguments, outputs)
    }
}

/// As in DXC, a call cannot name a response file. The disk only tells `/Data/a.hlsl` from a `/D`.
struct NoResponseFiles;

impl ArgumentFiles for NoResponseFiles {
    fn text(&self, _path: &Path) -> io::Result<Arc<SourceFile>> {
        Err(io::Error::other("only the command line takes one"))
    }

    fn is_file(&self, path: &Path) -> bool {
        path.is_file()
    }
}

fn wants_rule(arguments: &Arguments) -> bool {
    let paths = &arguments.outputs;
    paths.prints_rule || paths.writes_rule || paths.rule.is_some()
}

/// Obeys the flags that edit a container, and `--validate`.
fn finish_container(
    arguments: &Arguments,
    product: &mut Product,
    includes: &mut CallerIncludes,
    stack: &CallerStack,
) -> std::result::Result<(), Box<Diagnostic>> {
    let Product::Shader { dxil, .. } = product else {
        return Ok(());
    };
    shaderc_core::edit::finish_shader(dxil, arguments, |path| {
        includes.read(path).map_err(|cause| {
            let message = format!("cannot read '{}': {cause}", path.display());
            Box::new(diagnostic::error(message))
        })
    })?;
    if arguments.validates {
        let verdict = stack.run(|| validator::ask_microsoft(&dxil.container));
        verdict.map_err(diagnostic::error)?;
    }
    Ok(())
}

fn outcome(arguments: &Arguments, outputs: Outputs) -> Outcome {
    let paths = &arguments.outputs;
    let text = |text: String| match arguments.text_encoding {
        TextEncoding::Utf8 => Blob::utf8(text),
        TextEncoding::Wide => Blob::wide(&text),
    };
    let (primary, name) = match arguments.options.goal {
        Goal::Preprocessed if wants_rule(arguments) => (Kind::TEXT, name_of(&paths.container)),
        Goal::Preprocessed => (Kind::HLSL, name_of(&paths.preprocessed)),
        Goal::Shader | Goal::RootSignature | Goal::Checked => {
            (Kind::OBJECT, name_of(&paths.container))
        }
    };
    let mut outcome = Outcome::new(Ok(()), primary);

    let messages = messages::text(&outputs.diagnostics, arguments.diagnostic_format);
    outcome.add_named(Kind::ERRORS, text(messages), name_of(&paths.diagnostics));
    outcome.add(Kind::REMARKS, text(remarks(arguments, &outputs)));

    let blob = match outputs.product {
        Ok(Product::Shader { dxil, .. }) => add_side_outputs(&mut outcome, arguments, *dxil),
        Ok(Product::Spirv { module, .. }) => Blob::binary(module.bytes()),
        Ok(Product::RootSignature(container)) => Blob::binary(container),
        Ok(Product::Preprocessed(_)) if primary == Kind::TEXT => {
            text(rule(arguments, &outputs.files_read))
        }
        Ok(Product::Preprocessed(source)) => text(source),
        Ok(Product::Checked) => Blob::binary(Vec::new()),
        Err(_) => {
            outcome.status = Err(Error::FAIL);
            // Clients take the primary output before they look at the status.
            if primary == Kind::OBJECT {
                Blob::binary(Vec::new())
            } else {
                text(String::new())
            }
        }
    };
    outcome.add_named(primary, blob, name);
    outcome
}

/// Adds all of `shader` but its container, which it gives back.
fn add_side_outputs(outcome: &mut Outcome, arguments: &Arguments, shader: dxil::Shader) -> Blob {
    let paths = &arguments.outputs;
    let debug = arguments.options.dxil.debug.as_ref();
    // `DxcShaderHash`, whose only flag says that the digest covers the source.
    let flags = u32::from(debug.is_some_and(|debug| debug.hash_source));
    let hash = [&flags.to_le_bytes(), &shader.hash[..]].concat();
    outcome.add_named(Kind::SHADER_HASH, Blob::binary(hash), name_of(&paths.hash));
    if let Some((name, pdb)) = shader.debug_file {
        outcome.add_named(Kind::PDB, Blob::binary(pdb), Some(name));
    }
    if let Some(parts) = shader.reflection {
        let name = name_of(&paths.reflection_parts);
        outcome.add_named(Kind::REFLECTION, Blob::binary(parts), name);
    }
    if let Some(container) = shader.root_signature {
        let name = name_of(&paths.root_signature);
        outcome.add_named(Kind::ROOT_SIGNATURE, Blob::binary(container), name);
    }
    Blob::binary(shader.container)
}

fn name_of(path: &Option<PathBuf>) -> Option<String> {
    path.as_ref().map(|path| path.display().to_string())
}

/// What dxc would print: the files under `-H`, and the compiler's log.
fn remarks(arguments: &Arguments, outputs: &Outputs) -> String {
    let mut text = String::new();
    if arguments.lists_includes {
        for (index, path) in outputs.files_read.iter().skip(1).enumerate() {
            text += &format!("Opening file [{}], stack top [{index}]\n", path.display());
        }
    }
    text + &outputs.log
}

/// The answer to `-M`, in which DXC escapes nothing.
fn rule(arguments: &Arguments, files: &[PathBuf]) -> String {
    let paths = &arguments.outputs;
    let target = match &paths.rule_target {
        Some(target) => Path::new(target),
        None => paths.container.as_ref().unwrap_or(&arguments.source),
    };
    let files: Vec<_> = files.iter().map(|path| path.to_string_lossy()).collect();
    format!("{}: {}\n", target.display(), files.join(" \\\n "))
}
