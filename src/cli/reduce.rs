//! `reduce`: shrinks a shader or LLVM text for as long as a test finds it interesting.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use frontend::hlsl::survey::Survey;
use frontend::hlsl::{self, SourceCache};
use midend::reduce::{DeltaPass, Judge, reduce};
use rustc_hash::FxHashSet;

use super::program::{Program, is_llvm_text};
use super::{Outcome, print_log};
use crate::protect::Protected;

#[derive(clap::Args)]
pub struct Reduce {
    /// LLVM text if its name ends in .ll, else HLSL
    file: PathBuf,
    /// Where the best result so far is kept
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Gets a candidate's path as its last argument, and exits with 0 if that is still interesting
    #[arg(long, value_name = "PROGRAM")]
    test: PathBuf,
    /// An argument for the test, ahead of the path
    #[arg(long = "test-arg", value_name = "A", allow_hyphen_values = true)]
    test_args: Vec<String>,
    /// Only these passes, in this order
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    delta_passes: Vec<String>,
    /// Fail if a pass makes invalid IR, instead of skipping that candidate
    #[arg(long)]
    abort_on_invalid_reduction: bool,
}

/// The text of a candidate, or why no test should see it.
type Render<'a, P> = &'a dyn Fn(&P) -> Result<String, String>;

impl Reduce {
    pub fn run(self) -> Outcome {
        let source = SourceCache::default().source(&self.file);
        let text = &source
            .map_err(|error| format!("cannot read '{}': {error}", self.file.display()))?
            .text;
        self.check_output()?;
        // Beside the input, a candidate finds the same headers.
        let folder = match self.file.parent().filter(|_| text.contains("include")) {
            Some(folder) => Path::new(".").join(folder),
            None => std::env::temp_dir(),
        };
        let suffix = format!("-{}", self.file.file_name().unwrap_or_default().display());
        let candidate = tempfile::Builder::new()
            .prefix("reducing-")
            .suffix(&suffix)
            .tempfile_in(&folder);
        let candidate = candidate
            .map_err(|error| format!("cannot write in '{}': {error}", folder.display()))?;
        let mut trial = Trial {
            command: &self,
            path: &candidate.into_temp_path(),
            seen: FxHashSet::default(),
            size: 0,
            runs: 0,
        };

        if is_llvm_text(&self.file) {
            let Some(program) = Program::read(&self.file, &[])? else {
                return Ok(false);
            };
            let module = program.flat().expect("LLVM text is flat").clone();
            let verified = |module: &_| {
                let text = backend::llvm_text::print(module);
                frontend::llvm::read(&text, 1)
                    .map_err(|error| format!("{}, in\n{text}", error.message))?;
                Ok(text)
            };
            trial.reduce(
                text,
                module,
                midend::reduce::PASSES,
                &verified,
                self.abort_on_invalid_reduction,
            )
        } else {
            // A shader that has no errors keeps none, which also spares the test most of its runs.
            let path = trial.path;
            let must_check = is_well_formed(path, text);
            let checked = |text: &String| {
                (!must_check || is_well_formed(path, text))
                    .then(|| text.clone())
                    .ok_or_else(String::new)
            };
            trial.reduce(text, text.clone(), hlsl::reduce::PASSES, &checked, false)
        }
    }

    /// Refuses to keep results in the file, its headers, the test, or what the test is given.
    fn check_output(&self) -> Result<(), String> {
        let words = self.test_args.iter().map(|word| {
            word.strip_prefix("-I")
                .or(word.strip_prefix('@'))
                .unwrap_or(word)
        });
        let (folders, mut inputs): (Vec<_>, Vec<_>) = words
            .map(PathBuf::from)
            .filter(|path| path.exists())
            .partition(|path| path.is_dir());
        inputs.extend(Survey::new(&self.file, &folders, &SourceCache::default()).paths());
        inputs.extend([self.file.clone(), self.test.clone()]);
        Protected::new(inputs).check([&self.output], "this command")
    }
}

/// Whether `text`, saved at `path`, checks as a library.
fn is_well_formed(path: &Path, text: &str) -> bool {
    let options = hlsl::Options::new("lib_6_8".parse().expect("that is a profile"));
    let check = || {
        hlsl::check_only(
            path,
            &options,
            &SourceCache::default(),
            &mut frontend::Report::default(),
        )
    };
    std::fs::write(path, text).is_ok()
        && std::panic::catch_unwind(std::panic::AssertUnwindSafe(check)).unwrap_or(false)
}

struct Trial<'a> {
    command: &'a Reduce,
    path: &'a Path,
    /// Every text that has been tried. None is tried twice, so no two passes can undo each other for ever.
    seen: FxHashSet<u64>,
    size: usize,
    runs: usize,
}

impl Trial<'_> {
    fn reduce<P: Clone>(
        &mut self,
        original: &str,
        program: P,
        known: &[DeltaPass<P>],
        render: Render<P>,
        aborts_on_invalid: bool,
    ) -> Outcome {
        let named = |name: &String| {
            known.iter().find(|pass| pass.name == name).ok_or_else(|| {
                let names: Vec<_> = known.iter().map(|pass| pass.name).collect();
                format!(
                    "no pass for this kind of file is called '{name}'; there are {}",
                    names.join(", ")
                )
            })
        };
        let passes = match &self.command.delta_passes[..] {
            [] => known.iter().collect(),
            names => names.iter().map(named).collect::<Result<Vec<_>, _>>()?,
        };
        if !self.keeps(original)? {
            return Err(format!(
                "the test does not find '{}' interesting",
                self.command.file.display()
            ));
        }
        reduce(
            program,
            &passes,
            &mut Rendering {
                trial: self,
                render,
                aborts_on_invalid,
            },
        )?;
        let output = self.command.output.display();
        let before = original.len();
        print_log(&format!(
            "{output}: {} bytes, from {before}, after {} runs of the test\n",
            self.size, self.runs
        ));
        Ok(true)
    }

    /// Runs the test on `text`, and saves that if it is interesting.
    fn keeps(&mut self, text: &str) -> Result<bool, String> {
        use std::hash::BuildHasher;
        let Reduce {
            test,
            test_args,
            output,
            ..
        } = self.command;
        if !self.seen.insert(rustc_hash::FxBuildHasher.hash_one(text)) {
            return Ok(false);
        }
        std::fs::write(self.path, text)
            .map_err(|error| format!("cannot write '{}': {error}", self.path.display()))?;
        // As in llvm-reduce, a bare name means a file here, if there is one.
        let mut command = Command::new(if test.is_file() {
            Path::new(".").join(test)
        } else {
            test.clone()
        });
        command
            .args(test_args)
            .arg(self.path)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let status = command
            .status()
            .map_err(|error| format!("cannot run '{}': {error}", test.display()))?;
        self.runs += 1;
        if status.success() {
            crate::store::write_all(&[(output.clone(), text.into())])?;
            self.size = text.len();
        }
        Ok(status.success())
    }
}

struct Rendering<'t, 'a, P> {
    trial: &'t mut Trial<'a>,
    render: Render<'t, P>,
    aborts_on_invalid: bool,
}

impl<P> Judge<P> for Rendering<'_, '_, P> {
    type Error = String;

    fn accepts(&mut self, candidate: &P, pass: &str) -> Result<bool, String> {
        match (self.render)(candidate) {
            Ok(text) => self.trial.keeps(&text),
            Err(fault) if self.aborts_on_invalid => {
                Err(format!("'{pass}' made invalid IR: {fault}"))
            }
            Err(_) => Ok(false),
        }
    }

    fn size(&self) -> usize {
        self.trial.size
    }
}
