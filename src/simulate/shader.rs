//! Compiles a section of a test, keeping the forms that the interpreter runs.

use crate::language::Language;
use crate::session::Session;
use crate::{Diagnostic, Job};
use frontend::hlsl::{FileSystem, SourceCache};
use midend::ir::{Cfg, Module};
use midend::pipeline::Snapshot;
use midend::source::SourceMap;
use std::io;
use std::path::Path;
use testcase::{Case, Compile, Section};

pub struct Shader {
    /// As the front end wrote it.
    pub tree: Module,
    /// After each pass, under `--verify-each`.
    pub stages: Vec<Snapshot>,
    /// As the back end encoded it.
    pub flat: Module<Cfg>,
    pub container: Vec<u8>,
    pub sources: SourceMap,
}

/// The sections of a test as files, whose lines are numbered as in the test.
struct Sections {
    test_name: String,
    sections: Vec<Section>,
}

impl FileSystem for Sections {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let section = self
            .sections
            .iter()
            .find(|section| path.ends_with(&section.name));
        let Section {
            first_line, text, ..
        } = section.ok_or(io::ErrorKind::NotFound)?;
        if Language::by_extension(path).unwrap_or_else(|| Language::by_text(text)) != Language::Hlsl
        {
            return Ok(("\n".repeat(first_line - 1) + text).into_bytes());
        }
        Ok(format!("#line {first_line} {:?}\n{text}", self.test_name).into_bytes())
    }
}

impl Shader {
    pub fn compile(
        name: &str,
        case: &Case,
        compile: &Compile,
        flags: &[String],
    ) -> Result<Self, Vec<Diagnostic>> {
        let mut job = Job::new(
            &case.sections[compile.source].name,
            compile.flags.iter().chain(flags),
        )
        .map_err(|error| vec![Diagnostic::error(error.to_string())])?;
        job.passes.verify_convergence = true;
        job.passes.keep_snapshots = job.passes.verify_each;
        let files = SourceCache::new(Sections {
            test_name: name.to_owned(),
            sections: case.sections.clone(),
        });
        let mut session = Session::new(&job, &files);
        let mut steps = || {
            let tree = session.front_end()?;
            let flat = session.passes(tree.clone())?;
            Some((session.back_end(&flat)?, tree, flat))
        };
        let Some((output, mut tree, mut flat)) = steps() else {
            return Err(session.take_diagnostics());
        };
        let mut stages = session.stages;
        let between = stages.iter_mut().map(|stage| &mut stage.module.interface);
        for interface in between.chain([&mut tree.interface, &mut flat.interface]) {
            for binding in &output.bindings {
                let resource = &mut interface.resources[binding.resource];
                (resource.space, resource.register) = (Some(binding.space), Some(binding.first));
            }
        }
        Ok(Self {
            tree,
            stages,
            flat,
            container: output.container,
            sources: session.report.sources,
        })
    }
}
