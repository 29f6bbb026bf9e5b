//! One compilation, as dxc would do it.

use super::report::Reporter;
use super::{Outcome, print};
use crate::job::Product;
use crate::{Compiler, Diagnostic, Job, products};

pub fn run(arguments: &[String]) -> Outcome {
    let mut job = match Job::from_args(arguments) {
        Ok(job) => job,
        Err(error) => {
            Reporter(error.format).print(&[Diagnostic::error(error.to_string())]);
            return Ok(false);
        }
    };
    let prints_text = job.outputs.products().next().is_none() && !job.outputs.print_dependencies;
    if prints_text && job.product == Product::RootSignature {
        return Err("a root signature has no listing; name an output with -Fo or -Fh".into());
    }
    job.target.listing |= prints_text;

    let compiler = Compiler::new();
    let outcome = compiler.compile(&job);
    let (diagnostics, inputs, log) = match &outcome {
        Ok(shader) => (&shader.diagnostics, &shader.inputs, &shader.log),
        Err(error) => (&error.diagnostics, &error.inputs, &error.log),
    };
    eprint!("{log}");
    if job.outputs.list_includes {
        inputs.read.iter().for_each(|path| eprintln!("; Opening file [{}]", path.display()));
    }
    let reporter = Reporter(job.outputs.format);
    match &job.outputs.diagnostics {
        Some(path) => crate::store::write_all(&[(path.clone(), reporter.plain_text(diagnostics))])?,
        None => reporter.print(diagnostics),
    }
    let Ok(shader) = &outcome else { return Ok(false) };

    crate::store::write_all(&products::files(&job, shader)?)?;
    if job.outputs.print_dependencies {
        print(products::make_rule(&job, inputs)?.as_bytes())?;
    }
    print(shader.text.as_deref().filter(|_| prints_text).unwrap_or_default().as_bytes())
}
