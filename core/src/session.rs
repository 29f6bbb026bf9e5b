//! The steps of a compilation: a front end, the passes, the back end.

use std::borrow::Cow;
use std::io;
use std::sync::Arc;

use backend::container::{Container, Part};
use backend::dxil;
use frontend::files::{self, File, Input};
use frontend::{Report, hlsl, spirv};
use midend::diagnostic::{Diagnostic, Reported};
use midend::ir::{Cfg, Module};
use midend::pipeline;
use midend::source::Span;

use crate::{Cache, Goal, Language, Observer, Product, Request, diagnostic};

/// A compilation under way. [`compile`](crate::compile) takes it through all its steps, and tools
/// that show or run the IR take it through some.
pub struct Session<'request, 'cache> {
    request: Request<'request>,
    cache: &'cache Cache,
    /// Every step adds its diagnostics here.
    pub report: Report,
    /// What `-print-after-all` asks for.
    pub log: String,
    /// The module after each pass, if the options ask to keep it.
    pub snapshots: Vec<pipeline::Snapshot>,
}

/// What a front end has made.
#[derive(Clone)]
pub struct Lowered {
    /// The program, as a tree.
    pub module: Module,
    /// The options of the passes, as the source's language needs them.
    pub passes: pipeline::Options,
}

impl<'request, 'cache> Session<'request, 'cache> {
    /// A session that has done nothing yet.
    pub fn new(request: Request<'request>, cache: &'cache Cache) -> Self {
        let report = Report {
            diagnostics: request.options.argument_warnings.clone(),
            ..Report::default()
        };
        Self {
            request,
            cache,
            report,
            log: String::new(),
            snapshots: Vec::new(),
        }
    }

    pub(crate) fn run(&mut self) -> Result<Product, Reported> {
        match self.request.options.goal {
            Goal::Shader => self.shader(),
            Goal::RootSignature => {
                let main = self.source_text()?;
                let signature = self.with_input(&main, hlsl::compile_root_signature)?;
                let container = dxil::compile_root_signature(&signature)
                    .map_err(|error| self.report.fail(error))?;
                Ok(Product::RootSignature(container))
            }
            Goal::Preprocessed => {
                let main = self.source_text()?;
                let text = self.with_input(&main, hlsl::preprocess_to_text)?;
                Ok(Product::Preprocessed(text))
            }
        }
    }

    fn shader(&mut self) -> Result<Product, Reported> {
        let lowered = self.front_end()?;
        if let Some(options) = &self.request.options.spirv_output {
            return self.spirv(lowered, options);
        }
        let flat = self.passes(lowered)?;
        let mut dxil = self.back_end(&flat)?;
        if self.request.options.puts_pdb_in_private
            && let Some((_name, pdb)) = &dxil.debug_file
        {
            dxil.container = with_private_data(&dxil.container, pdb.clone());
        }
        Ok(Product::Shader {
            dxil: Box::new(dxil),
            interface: Box::new(flat.interface),
        })
    }

    fn spirv(
        &mut self,
        lowered: Lowered,
        options: &backend::spirv::Options,
    ) -> Result<Product, Reported> {
        let tree = self.run_passes(lowered, pipeline::run_to_tree)?;
        self.request.observer.begin();
        let module = backend::spirv::compile(
            &tree,
            &self.report.sources,
            options,
            &mut self.report.diagnostics,
        );
        self.request.observer.end("back end");
        Ok(Product::Spirv {
            module: module?,
            interface: Box::new(tree.interface),
        })
    }

    /// Reads the source and lowers it to the IR.
    pub fn front_end(&mut self) -> Result<Lowered, Reported> {
        self.request.observer.begin();
        let lowered = self.lower();
        self.request.observer.end("front end");
        lowered
    }

    /// Takes a front end's module to the form that the back end of DXIL needs.
    pub fn passes(&mut self, lowered: Lowered) -> Result<Module<Cfg>, Reported> {
        self.run_passes(lowered, pipeline::run)
    }

    fn run_passes<T>(
        &mut self,
        lowered: Lowered,
        run: impl FnOnce(Module, &pipeline::Options, &dyn Observer, &mut pipeline::Report) -> T,
    ) -> T {
        let mut report = pipeline::Report::default();
        let module = run(
            lowered.module,
            &lowered.passes,
            self.request.observer,
            &mut report,
        );
        self.report.diagnostics.append(&mut report.diagnostics);
        self.log += &report.log;
        self.snapshots = report.snapshots;
        module
    }

    /// Writes DXIL.
    pub fn back_end(&mut self, flat: &Module<Cfg>) -> Result<dxil::Shader, Reported> {
        self.request.observer.begin();
        let options = &self.request.options.dxil;
        let shader = dxil::compile(
            flat,
            &self.report.sources,
            options,
            &mut self.report.diagnostics,
        );
        self.request.observer.end("back end");
        shader
    }

    /// The diagnostics so far, as the `-W` flags want them.
    pub fn take_diagnostics(&mut self) -> Vec<diagnostic::Diagnostic> {
        let found = std::mem::take(&mut self.report.diagnostics);
        self.request
            .options
            .warnings
            .apply(found, &self.report.sources)
    }

    fn lower(&mut self) -> Result<Lowered, Reported> {
        let options = self.request.options;
        let mut opened = None;
        let language = match options.language {
            Some(language) => language,
            None => Language::by_text(&opened.insert(self.source_text()?).source.text),
        };
        let text = |session: &mut Self| opened.map_or_else(|| session.source_text(), Ok);
        let module = match language {
            Language::Hlsl => {
                let main = text(self)?;
                let lowered = self.with_input(&main, hlsl::compile);
                lowered.inspect_err(|Reported| self.note_guessed_language())?
            }
            Language::Spirv => {
                let bytes = self.source_bytes()?;
                let name = self.request.source.name.to_string_lossy();
                spirv::compile(
                    &name,
                    &bytes,
                    &options.spirv_for(language),
                    &mut self.report,
                )?
            }
            Language::Wgsl => {
                let main = text(self)?;
                self.lower_wgsl(&main)?
            }
            Language::Glsl => {
                let main = text(self)?;
                self.lower_glsl(&main)?
            }
        };
        Ok(Lowered {
            module,
            passes: options.passes_for(language),
        })
    }

    /// For HLSL that has failed, and may be no HLSL at all.
    fn note_guessed_language(&mut self) {
        let name = self.request.source.name;
        let mut errors = self
            .report
            .diagnostics
            .iter_mut()
            .filter(|found| found.is_error());
        if Language::is_guessed_for(name)
            && let Some(first) = errors.next()
        {
            let note = format!(
                "'{}' is read as HLSL, since its extension names no language; --language chooses one",
                name.display()
            );
            first.notes.push((Span::NONE, note));
        }
    }

    #[cfg(feature = "wgsl")]
    fn lower_wgsl(&mut self, main: &File) -> Result<Module, Reported> {
        let options = self.request.options.spirv_for(Language::Wgsl);
        frontend::wgsl::compile(&main.source, &options, &mut self.report)
    }

    #[cfg(not(feature = "wgsl"))]
    fn lower_wgsl(&mut self, _main: &File) -> Result<Module, Reported> {
        Err(self.fail("this build reads no WGSL; it needs the feature 'wgsl'"))
    }

    fn lower_glsl(&mut self, main: &Arc<File>) -> Result<Module, Reported> {
        let Some(glslang) = self.request.glslang else {
            return Err(self.fail("this build reads no GLSL; it needs the feature 'glsl'"));
        };
        let options = self.request.options.spirv_for(Language::Glsl);
        self.with_input(main, |input, source, report| {
            spirv::compile_glsl(input, source, &options, glslang, report)
        })
    }

    /// Runs a front end that has a preprocessor.
    fn with_input<T>(
        &mut self,
        main: &Arc<File>,
        front_end: impl FnOnce(Input, &hlsl::Options, &mut Report) -> T,
    ) -> T {
        let input = Input {
            main,
            includes: self.request.includes,
            cache: self.cache,
        };
        front_end(input, &self.request.options.hlsl, &mut self.report)
    }

    fn source_text(&mut self) -> Result<Arc<File>, Reported> {
        let path = files::normalize(self.request.source.name);
        let opened = match self.request.source.bytes {
            Some(bytes) => self.cache.file(&path, bytes),
            None => self.request.includes.open(&path, self.cache),
        };
        let file = opened.map_err(|error| self.fail_to_read(&error))?;
        self.report.files_read.push(path);
        Ok(file)
    }

    fn source_bytes(&mut self) -> Result<Cow<'request, [u8]>, Reported> {
        let source = self.request.source;
        let read = match source.bytes {
            Some(bytes) => Ok(Cow::Borrowed(bytes)),
            None => self.request.includes.read(source.name).map(Cow::Owned),
        };
        let bytes = read.map_err(|error| self.fail_to_read(&error))?;
        files::check_size(&bytes).map_err(|error| self.fail_to_read(&error))?;
        self.report.files_read.push(source.name.to_owned());
        Ok(bytes)
    }

    fn fail_to_read(&mut self, error: &io::Error) -> Reported {
        let name = self.request.source.name;
        self.report.paths_missed.push(name.to_owned());
        self.fail(format!("cannot read '{}': {error}", name.display()))
    }

    fn fail(&mut self, message: impl Into<String>) -> Reported {
        self.report.fail(Diagnostic::error(Span::NONE, message))
    }
}

/// A container that this compiler wrote, with `data` added and signed again.
fn with_private_data(signed: &[u8], data: Vec<u8>) -> Vec<u8> {
    let mut container = Container::parse(signed).expect("the back end writes whole containers");
    container.set(Part::PRIVATE, data);
    container.finish()
}
