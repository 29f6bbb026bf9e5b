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

use crate::cache::{self, Compiled};
use crate::{Cache, Goal, Language, Observer, Product, Request, diagnostic};

/// A compilation under way. [`compile`](crate::compile) takes it through all its steps, and tools
/// that show or run the IR take it through some.
pub struct Session<'a> {
    request: Request<'a>,
    cache: &'a Cache,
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

/// A source that a front end can take.
enum Opened<'a> {
    Hlsl(Box<hlsl::Unit<'a>>),
    Spirv(Cow<'a, [u8]>),
    Wgsl(Arc<File>),
    Glsl(Arc<File>),
}

impl<'a> Session<'a> {
    /// A session that has done nothing yet.
    pub fn new(request: Request<'a>, cache: &'a Cache) -> Self {
        let mut report = Report::default();
        report
            .diagnostics
            .clone_from(&request.options.argument_warnings);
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
            Goal::Checked => self.check().map(|()| Product::Checked),
            Goal::RootSignature => {
                let main = self.source_text()?;
                let signature = self.preprocess(&main)?.root_signature();
                let container = signature
                    .and_then(|signature| dxil::compile_root_signature(&signature))
                    .map_err(|error| self.report.fail(error))?;
                Ok(Product::RootSignature(container))
            }
            Goal::Preprocessed => {
                let main = self.source_text()?;
                let text = self.preprocess(&main)?.text(&self.report.sources);
                Ok(Product::Preprocessed(text))
            }
        }
    }

    /// Compiles the source, unless its tokens have been compiled before.
    fn shader(&mut self) -> Result<Product, Reported> {
        let opened = self.open()?;
        let key = match &opened {
            Opened::Hlsl(unit) => cache::product_key(unit, self.request.options),
            _ => None,
        };
        if let Some(compiled) = key.and_then(|key| self.cache.compiled(key)) {
            self.report.diagnostics.extend(compiled.diagnostics);
            return Ok(compiled.product);
        }
        let earlier = self.report.diagnostics.len();
        let lowered = self.lower(opened)?;
        let product = self.product(lowered)?;
        if let Some(key) = key {
            let compiled = Compiled {
                product: product.clone(),
                diagnostics: self.report.diagnostics[earlier..].to_vec(),
            };
            self.cache.keep(key, compiled);
        }
        Ok(product)
    }

    fn product(&mut self, lowered: Lowered) -> Result<Product, Reported> {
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
            interface: Arc::new(flat.interface),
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
            interface: Arc::new(tree.interface),
        })
    }

    /// Reads the source and makes no code. The other languages than HLSL are checked by lowering
    /// them.
    pub fn check(&mut self) -> Result<(), Reported> {
        match self.open()? {
            Opened::Hlsl(mut unit) => unit.check(&mut self.report.diagnostics),
            other => self.lower(other).map(drop),
        }
    }

    /// Reads the source and lowers it to the IR.
    pub fn front_end(&mut self) -> Result<Lowered, Reported> {
        let opened = self.open()?;
        self.lower(opened)
    }

    /// Takes a front end's module to the form that the back end of DXIL needs.
    pub fn passes(&mut self, lowered: Lowered) -> Result<Module<Cfg>, Reported> {
        self.run_passes(lowered, pipeline::run)
    }

    pub(crate) fn run_passes<T>(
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
        let found = self.report.take_diagnostics();
        self.request
            .options
            .warnings
            .apply(found, &self.report.sources)
    }

    /// Reads the source, and preprocesses it if it is HLSL.
    fn open(&mut self) -> Result<Opened<'a>, Reported> {
        let mut read = None;
        let language = match self.request.options.language {
            Some(language) => language,
            None => Language::by_text(&read.insert(self.source_text()?).source.text),
        };
        let text = |session: &mut Self| read.map_or_else(|| session.source_text(), Ok);
        Ok(match language {
            Language::Hlsl => {
                let main = text(self)?;
                let unit = self.preprocess(&main);
                Opened::Hlsl(Box::new(
                    unit.inspect_err(|Reported| self.note_guessed_language())?,
                ))
            }
            Language::Spirv => Opened::Spirv(self.source_bytes()?),
            Language::Wgsl => Opened::Wgsl(text(self)?),
            Language::Glsl => Opened::Glsl(text(self)?),
        })
    }

    fn lower(&mut self, opened: Opened) -> Result<Lowered, Reported> {
        self.request.observer.begin();
        let (language, module) = match opened {
            Opened::Hlsl(unit) => (Language::Hlsl, self.lower_hlsl(*unit)),
            Opened::Spirv(bytes) => (Language::Spirv, self.lower_spirv(&bytes)),
            Opened::Wgsl(main) => (Language::Wgsl, self.lower_wgsl(&main)),
            Opened::Glsl(main) => (Language::Glsl, self.lower_glsl(&main)),
        };
        self.request.observer.end("front end");
        Ok(Lowered {
            module: module?,
            passes: self.request.options.passes_for(language),
        })
    }

    fn preprocess(&mut self, main: &Arc<File>) -> Result<hlsl::Unit<'a>, Reported> {
        self.request.observer.begin();
        let input = Input {
            main,
            includes: self.request.includes,
            cache: &self.cache.sources,
        };
        let unit = hlsl::Unit::new(input, &self.request.options.hlsl, &mut self.report);
        self.request.observer.end("preprocessor");
        unit
    }

    fn lower_hlsl(&mut self, mut unit: hlsl::Unit) -> Result<Module, Reported> {
        let module = unit.lower(&mut self.report.diagnostics);
        module.inspect_err(|Reported| self.note_guessed_language())
    }

    fn lower_spirv(&mut self, bytes: &[u8]) -> Result<Module, Reported> {
        let name = self.request.source.name.to_string_lossy();
        let options = self.request.options.spirv_for(Language::Spirv);
        spirv::compile(&name, bytes, &options, &mut self.report)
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
        let input = Input {
            main,
            includes: self.request.includes,
            cache: &self.cache.sources,
        };
        let source = &self.request.options.hlsl;
        spirv::compile_glsl(input, source, &options, glslang, &mut self.report)
    }

    fn source_text(&mut self) -> Result<Arc<File>, Reported> {
        let path = files::normalize(self.request.source.name);
        let opened = match self.request.source.bytes {
            Some(bytes) => self.cache.sources.file(&path, bytes),
            None => self.request.includes.open(&path, &self.cache.sources),
        };
        let file = opened.map_err(|error| self.fail_to_read(&error))?;
        self.report.files_read.push(path);
        Ok(file)
    }

    fn source_bytes(&mut self) -> Result<Cow<'a, [u8]>, Reported> {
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
