//! One compilation: a front end, the passes, the back end.

use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;
use std::time::Instant;

use backend::container::{self, Container, Part};
use backend::dxil;
use frontend::hlsl::{self, SourceCache};
use midend::interface::Interface;
use midend::ir::{Cfg, Module};
use midend::pipeline;
use midend::source::Span;

use crate::job::{Private, Product};
use crate::language::{self, Language};
use crate::reflection::Reflection;
use crate::{Diagnostic, Error, Inputs, Job, Severity, Shader};

/// Runs `job` on this thread, which must have a large stack.
pub fn compile(job: &Job, sources: &SourceCache) -> Result<Shader, Error> {
    finish(Session::new(job, sources))
}

fn finish(mut session: Session) -> Result<Shader, Error> {
    let job = session.job;
    let outcome = catch_unwind(AssertUnwindSafe(|| session.run()));
    let mut diagnostics = session.take_diagnostics();
    let product = outcome.unwrap_or_else(|panic| {
        let cause = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref().copied())
            .unwrap_or("a panic");
        diagnostics.push(Diagnostic::error(format!(
            "internal error while compiling {}: {cause}",
            job.file.display()
        )));
        None
    });
    if let Some((output, _)) = product
        .as_ref()
        .filter(|_| job.validates && job.product != Product::Preprocessed)
    {
        diagnostics.extend(
            crate::validate::check(&output.container)
                .err()
                .map(Diagnostic::error),
        );
    }
    let Session { report, log, .. } = session;
    let inputs = Inputs {
        read: report.files_read,
        missed: report.paths_missed,
    };
    let Some((output, interface)) = product.filter(|_| {
        diagnostics
            .iter()
            .all(|diagnostic| diagnostic.severity != Severity::Error)
    }) else {
        return Err(Error {
            diagnostics,
            inputs,
            log,
        });
    };
    let dxil::Shader {
        container,
        hash,
        listing: text,
        bindings,
        starts,
        reflection: reflection_parts,
        root_signature,
        debug_file,
    } = output;
    let reflect = move || {
        interface.map_or_else(Reflection::default, |interface| {
            Reflection::new(&interface, &bindings, &starts)
        })
    };
    let reflection = LazyLock::new(Box::new(reflect) as _);
    Ok(Shader {
        container,
        hash,
        text,
        root_signature,
        debug_file,
        diagnostics,
        inputs,
        log,
        reflection_parts,
        reflection,
    })
}

fn with_private_part(signed: &[u8], private: Vec<u8>) -> Vec<u8> {
    let mut container = Container::default();
    for (part, bytes) in container::parts(signed).expect("the back end writes whole containers") {
        container.add(part, bytes.to_vec());
    }
    container.add(Part::PRIVATE, private);
    container.finish()
}

/// The stages of a compilation. Each gives `None` after reporting an error.
pub struct Session<'a> {
    job: &'a Job,
    language: Language,
    sources: &'a SourceCache,
    /// Every stage adds its diagnostics here.
    pub report: frontend::Report,
    pub log: String,
    pub stages: Vec<pipeline::Snapshot>,
}

impl<'a> Session<'a> {
    pub fn new(job: &'a Job, sources: &'a SourceCache) -> Self {
        Self {
            job,
            language: Language::of(job, sources),
            sources,
            report: frontend::Report {
                diagnostics: job.notices.clone(),
                ..Default::default()
            },
            log: String::new(),
            stages: Vec::new(),
        }
    }

    fn run(&mut self) -> Option<(dxil::Shader, Option<Interface>)> {
        let Job { file, source, .. } = self.job;
        match self.job.product {
            Product::Preprocessed => {
                let listing = Some(hlsl::preprocess_to_text(
                    file,
                    source,
                    self.sources,
                    &mut self.report,
                )?);
                Some((
                    dxil::Shader {
                        listing,
                        ..Default::default()
                    },
                    None,
                ))
            }
            Product::RootSignature => {
                let signature =
                    hlsl::compile_root_signature(file, source, self.sources, &mut self.report)?;
                let container = dxil::compile_root_signature(&signature)
                    .map_err(|error| self.report.diagnostics.push(error))
                    .ok()?;
                Some((
                    dxil::Shader {
                        root_signature: Some(container.clone()),
                        container,
                        ..Default::default()
                    },
                    None,
                ))
            }
            Product::Shader => {
                let tree = self.timed("front end", Self::front_end)?;
                let flat = self.passes(tree)?;
                let mut shader = self.timed("back end", |session| session.back_end(&flat))?;
                if let Some(private) = &self.job.private {
                    shader.container =
                        with_private_part(&shader.container, self.private_data(private, &shader)?);
                }
                Some((shader, Some(flat.interface)))
            }
        }
    }

    fn private_data(&mut self, private: &Private, shader: &dxil::Shader) -> Option<Vec<u8>> {
        let path = match private {
            Private::DebugInformation => {
                return shader.debug_file.clone().map(|(_, contents)| contents);
            }
            Private::File(path) => path,
        };
        match self.sources.bytes(path) {
            Ok(bytes) => {
                self.report.files_read.push(path.clone());
                Some(bytes)
            }
            Err(error) => {
                let message = format!("cannot read '{}': {error}", path.display());
                self.report.paths_missed.push(path.clone());
                self.report
                    .diagnostics
                    .push(midend::diagnostic::Diagnostic::error(Span::NONE, message));
                None
            }
        }
    }

    fn timed<T>(&mut self, name: &str, stage: impl FnOnce(&mut Self) -> T) -> T {
        let started = self.job.passes.time_passes.then(Instant::now);
        let result = stage(self);
        if let Some(started) = started {
            _ = writeln!(
                self.log,
                "{:10.3} ms  {name}",
                started.elapsed().as_secs_f64() * 1e3
            );
        }
        result
    }

    pub fn front_end(&mut self) -> Option<Module> {
        language::front_end(self.job, self.language, self.sources, &mut self.report)
    }

    pub fn pass_options(&self) -> pipeline::Options {
        pipeline::Options {
            allows_endless_loops: self.language != Language::Hlsl,
            bounds_loops: self.language == Language::Wgsl && !self.job.spirv.trusts_loops,
            ..self.job.passes
        }
    }

    pub fn passes(&mut self, module: Module) -> Option<Module<Cfg>> {
        let mut report = pipeline::Report::default();
        let flat = pipeline::run(module, &self.pass_options(), &mut report);
        self.report.diagnostics.append(&mut report.diagnostics);
        self.log += &report.log;
        self.stages = report.snapshots;
        flat.ok()
    }

    pub fn back_end(&mut self, flat: &Module<Cfg>) -> Option<dxil::Shader> {
        dxil::compile(
            flat,
            &self.report.sources,
            &self.job.target,
            &mut self.report.diagnostics,
        )
        .ok()
    }

    /// The diagnostics so far, as the job's `-W` flags want them.
    pub fn take_diagnostics(&mut self) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        for raw in std::mem::take(&mut self.report.diagnostics) {
            diagnostics.extend(self.job.warnings.apply(raw, &self.report.sources));
        }
        self.job.warnings.limit_errors(&mut diagnostics);
        diagnostics
    }
}
