//! One compilation, as dxc would do it.

use super::report::Reporter;
use super::{Outcome, print, print_log};
use crate::job::Product;
use crate::protect::{self, Protected};
use crate::{Compiler, Diagnostic, Job, depfile, products, store};

pub fn run(arguments: &[String]) -> Outcome {
    let mut job = match Job::from_args(arguments) {
        Ok(job) => job,
        Err(error) => {
            Reporter(error.format).print(&[Diagnostic::error(error.to_string())]);
            return Ok(false);
        }
    };
    compile(&mut job).or_else(|problem| {
        Reporter(job.outputs.format).print(&[Diagnostic::error(problem)]);
        Ok(false)
    })
}

fn compile(job: &mut Job) -> Outcome {
    let prints_text = job.outputs.products().next().is_none() && !job.outputs.print_dependencies;
    if prints_text && job.product == Product::RootSignature {
        return Err("a root signature has no listing; name an output with -Fo or -Fh".into());
    }
    job.target.listing |= prints_text;

    let named_outputs = job.named_outputs();
    protect::check_distinct(&named_outputs)?;

    let compiler = Compiler::new();
    let outcome = compiler.compile(job);
    let (diagnostics, inputs, log) = match &outcome {
        Ok(shader) => (&shader.diagnostics, &shader.inputs, &shader.log),
        Err(error) => (&error.diagnostics, &error.inputs, &error.log),
    };
    print_log(log);
    if job.outputs.list_includes {
        for path in &inputs.read {
            print_log(&format!("; Opening file [{}]\n", path.display()));
        }
    }
    let unreached = match &outcome {
        Err(_) if job.outputs.diagnostics.is_some() => {
            protect::unreached_includes(job, &compiler.sources)
        }
        _ => Vec::new(),
    };
    let protected = Protected::new(job.named_inputs().chain(&inputs.read).chain(&unreached));
    let permission = protected.check(&named_outputs, "this shader");
    let reporter = Reporter(job.outputs.format);
    match &job.outputs.diagnostics {
        Some(path) if permission.is_ok() => {
            store::write_all(&[(path.clone(), reporter.plain_text(diagnostics))])?
        }
        _ => reporter.print(diagnostics),
    }
    permission?;
    let Ok(shader) = &outcome else {
        return Ok(false);
    };

    let rule = if job.outputs.print_dependencies {
        depfile::rule(job, inputs)?
    } else {
        String::new()
    };
    store::write_all(&products::files(job, shader)?)?;
    print(rule.as_bytes())?;
    print(
        shader
            .text
            .as_deref()
            .filter(|_| prints_text)
            .unwrap_or_default()
            .as_bytes(),
    )
}
