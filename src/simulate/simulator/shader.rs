//! Compiles a section of a test, keeping the forms that the interpreter runs.

use std::io;
use std::path::Path;

use midend::diagnostic::Reported;

use midend::ir::{Cfg, Module};
use midend::pipeline::{self, Snapshot};
use midend::source::SourceMap;
use shaderc_core::{Cache, Includes, Language, Lowered, Session, diagnostic};
use testcase::{Case, Compile, Section};

use crate::simulate::bind::{ONLY_DXIL, assign_registers};
use crate::{Diagnostic, Job, Target};

pub struct Shader {
    /// As the front end wrote it.
    pub tree: Module,
    /// After each pass, under `--verify-each`.
    pub snapshots: Vec<Snapshot>,
    /// As the back end encoded it.
    pub flat: Module<Cfg>,
    pub container: Vec<u8>,
    pub sources: SourceMap,
}

/// The sections of a test as files, whose lines are numbered as in the test.
struct Sections<'a> {
    test_name: &'a str,
    sections: &'a [Section],
}

impl Includes for Sections<'_> {
    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        let mut sections = self.sections.iter();
        let found = sections.find(|section| path.ends_with(&section.name));
        let Section {
            first_line, text, ..
        } = found.ok_or(io::ErrorKind::NotFound)?;
        let language = Language::by_extension(path).unwrap_or_else(|| Language::by_text(text));
        let prologue = if language == Language::Hlsl {
            format!("#line {first_line} {:?}\n", self.test_name)
        } else {
            "\n".repeat(first_line - 1)
        };
        Ok((prologue + text).into_bytes())
    }
}

/// The module as it is written. HLSL for wgpu finds its resources only after the required passes.
fn runnable(lowered: Lowered) -> Result<Module, Reported> {
    if lowered.module.interface.wgpu.is_none() {
        return Ok(lowered.module);
    }
    let mut report = pipeline::Report::default();
    let mut runner = pipeline::Runner::new(lowered.module, &lowered.passes, &mut report)?;
    runner.apply_required()?;
    Ok(runner.module)
}

impl Shader {
    pub fn compile(
        test_name: &str,
        case: &Case,
        compile: &Compile,
        flags: &[String],
    ) -> Result<Self, Vec<Diagnostic>> {
        let sections = &case.sections;
        let mut job = Job::new(
            &sections[compile.source].name,
            compile.flags.iter().chain(flags),
        )
        .map_err(|refusal| vec![diagnostic::error(refusal.to_string())])?;
        if job.target() == Target::Spirv {
            return Err(vec![diagnostic::error(ONLY_DXIL)]);
        }
        let passes = &mut job.arguments.options.passes;
        passes.verify_convergence = true;
        passes.keep_snapshots = passes.verify_each;
        let mut includes = Sections {
            test_name,
            sections,
        };
        let cache = Cache::default();
        let mut session = Session::new(job.request(&mut includes), &cache);
        Self::take_through(&mut session).map_err(|Reported| session.take_diagnostics())
    }

    fn take_through(session: &mut Session) -> Result<Self, Reported> {
        let lowered = session.front_end()?;
        let written = lowered.clone();
        let mut flat = session.passes(lowered)?;
        let mut tree = runnable(written)?;
        let dxil = session.back_end(&flat)?;
        let mut snapshots = std::mem::take(&mut session.snapshots);

        assign_registers(&mut tree.interface, &dxil.bindings);
        assign_registers(&mut flat.interface, &dxil.bindings);
        for snapshot in &mut snapshots {
            assign_registers(&mut snapshot.module.interface, &dxil.bindings);
        }
        Ok(Self {
            tree,
            snapshots,
            flat,
            container: dxil.container,
            sources: std::mem::take(&mut session.report.sources),
        })
    }
}
