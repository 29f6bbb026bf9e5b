//! One compilation, as dxc would do it.

use midend::diagnostic::Reported;
use shaderc_core::{Arguments, Goal};

use super::report::Reporter;
use super::{Outcome, dump, print, print_log, streams};
use crate::failure::error;
use crate::path_cache::PathCache;
use crate::protect::{self, Protected};
use crate::store::OutputFile;
use crate::{Compiler, Job, depfile, products};

pub fn run(words: &[String]) -> Outcome {
    let arguments = match Arguments::parse(None, words, &PathCache::default()) {
        Ok(arguments) => arguments,
        Err(refusal) => {
            let outcome = Err(error(refusal.to_string()).into());
            return Ok(Reporter(refusal.format).conclude(outcome)?);
        }
    };
    let reporter = Reporter(arguments.diagnostic_format);
    let outcome = match arguments.dump {
        Some(strip) => dump::run(&arguments, strip),
        None => compile(Job { arguments }),
    };
    Ok(reporter.conclude(outcome)?)
}

fn compile(mut job: Job) -> Outcome {
    let outputs = &job.arguments.outputs;
    let prints_text = outputs.products().next().is_none() && !outputs.prints_rule;
    if prints_text {
        if job.arguments.options.goal == Goal::RootSignature {
            let message = "a root signature has no listing; name an output with -Fo or -Fh";
            return Err(error(message).into());
        }
        job = job.with_listing();
    }
    let arguments = &job.arguments;
    let named_outputs = arguments.named_outputs();
    protect::check_distinct(&named_outputs)?;

    let compiler = Compiler::with_cache(streams::files_for(job.file())?);
    let outcome = compiler.compile(&job);
    let (diagnostics, inputs, log) = match &outcome {
        Ok(shader) => (&shader.diagnostics, &shader.inputs, &shader.log),
        Err(error) => (&error.diagnostics, &error.inputs, &error.log),
    };
    print_log(log);
    if arguments.lists_includes {
        for path in &inputs.read {
            print_log(&format!("; Opening file [{}]\n", path.display()));
        }
    }

    // `-Fe` is written even after a failure, which may have left includes unread.
    let mut unreached = Vec::new();
    if outcome.is_err() && arguments.outputs.diagnostics.is_some() {
        unreached = protect::unreached_includes(&job, &compiler.files);
    }
    let protected = Protected::new(
        arguments
            .named_inputs()
            .chain(&inputs.read)
            .chain(&unreached),
    );
    let permission = protected.check(&named_outputs, "this shader");
    let reporter = Reporter(arguments.diagnostic_format);
    match &arguments.outputs.diagnostics {
        Some(path) if permission.is_ok() => {
            streams::write_all(vec![OutputFile::new(
                path,
                reporter.plain_text(diagnostics),
            )])?;
        }
        _ => reporter.print(diagnostics),
    }
    permission?;
    let shader = outcome.as_ref().map_err(|_| Reported)?;

    // A name that no rule can hold must be refused before anything is written.
    let mut rule = String::new();
    if arguments.outputs.prints_rule {
        rule = depfile::rule(&job, inputs)?;
    }
    streams::write_all(products::files(&job, shader)?)?;
    print(rule.as_bytes())?;
    if prints_text && let Some(text) = &shader.text {
        print(text.as_bytes())?;
    }
    Ok(())
}
