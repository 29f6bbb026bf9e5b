//! `reduce`: shrinks a shader or LLVM text for as long as a test finds it interesting.

use std::hash::BuildHasher;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use frontend::files::Input;
use frontend::{Report, hlsl};
use midend::ir::{Cfg, Module};
use midend::reduce::{DeltaPass, Judge, reduce};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::program::{Code, Program, is_llvm_text};
use super::{Outcome, print_log};
use crate::Diagnostic;
use crate::failure::{Result, error, unreadable, unwritable};
use crate::path_cache::PathCache;
use crate::protect::Protected;
use crate::store::{self, OutputFile};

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

impl Reduce {
    pub fn run(self) -> Outcome {
        let files = PathCache::default();
        let file = files
            .file(&self.file)
            .map_err(|cause| unreadable(&self.file, &cause))?;
        let text = &file.source.text;
        self.check_output(&files)?;
        let mut trial = Trial {
            command: &self,
            path: self.candidate_file(text)?,
            seen: FxHashSet::default(),
            size: 0,
            runs: 0,
        };

        if is_llvm_text(&self.file) {
            let Code::Flat(module) = Program::read(&self.file, &[])?.code else {
                unreachable!("LLVM text is flat");
            };
            let passes = self.chosen_passes(midend::reduce::PASSES)?;
            trial.begin(text)?;
            reduce(module, &passes, &mut trial)?;
        } else {
            let passes = self.chosen_passes(hlsl::reduce::PASSES)?;
            trial.begin(text)?;
            let must_check = is_well_formed(&trial.path, text);
            let trial = &mut trial;
            reduce(text.clone(), &passes, &mut HlslJudge { trial, must_check })?;
        }
        print_log(&format!(
            "{}: {} bytes, from {}, after {} runs of the test\n",
            self.output.display(),
            trial.size,
            text.len(),
            trial.runs
        ));
        Ok(())
    }

    /// Refuses to keep results in the file, its headers, the test, or what the test is given.
    fn check_output(&self, files: &PathCache) -> Result {
        let mut folders = Vec::new();
        let mut inputs = vec![self.file.clone(), self.test.clone()];
        for word in &self.test_args {
            let unflagged = word.strip_prefix("-I").or(word.strip_prefix('@'));
            let path = PathBuf::from(unflagged.unwrap_or(word));
            if path.is_dir() {
                folders.push(path);
            } else if path.exists() {
                inputs.push(path);
            }
        }
        inputs.extend(files.possible_includes(&self.file, &folders));
        Protected::new(inputs).check([&self.output], "this command")
    }

    /// The file in which the test gets each candidate.
    fn candidate_file(&self, text: &str) -> Result<tempfile::TempPath> {
        // Beside the input, a candidate finds the same headers.
        let folder = match self.file.parent() {
            Some(folder) if text.contains("include") => Path::new(".").join(folder),
            _ => std::env::temp_dir(),
        };
        let suffix = format!("-{}", self.file.file_name().unwrap_or_default().display());
        let file = tempfile::Builder::new()
            .prefix("reducing-")
            .suffix(&suffix)
            .tempfile_in(&folder)
            .map_err(|cause| error(format!("cannot write in '{}': {cause}", folder.display())))?;
        Ok(file.into_temp_path())
    }

    fn chosen_passes<'a, P>(&self, known: &'a [DeltaPass<P>]) -> Result<Vec<&'a DeltaPass<P>>> {
        if self.delta_passes.is_empty() {
            return Ok(known.iter().collect());
        }
        let mut passes = Vec::new();
        for name in &self.delta_passes {
            let Some(pass) = known.iter().find(|pass| pass.name == name) else {
                let names: Vec<_> = known.iter().map(|pass| pass.name).collect();
                return Err(error(format!(
                    "no pass for this kind of file is called '{name}'; there are {}",
                    names.join(", ")
                )));
            };
            passes.push(pass);
        }
        Ok(passes)
    }
}

/// Whether `text`, if it were at `path`, would check as a library.
fn is_well_formed(path: &Path, text: &str) -> bool {
    let options = hlsl::Options::new("lib_6_8".parse().expect("that is a profile"));
    let files = PathCache::default();
    let Ok(main) = files.contents.sources.file(path, text.as_bytes()) else {
        return false;
    };
    let input = Input {
        main: &main,
        includes: &mut &files,
        cache: &files.contents.sources,
    };
    let check = || {
        let unit = hlsl::Unit::new(input, &options, &mut Report::default());
        unit.is_ok_and(|mut unit| unit.check(&mut Vec::new()).is_ok())
    };
    catch_unwind(AssertUnwindSafe(check)).unwrap_or(false)
}

/// Puts candidates to the test.
struct Trial<'a> {
    command: &'a Reduce,
    path: tempfile::TempPath,
    /// Every text that has been tried. None is tried twice, so no two passes can undo each other
    /// for ever.
    seen: FxHashSet<u64>,
    size: usize,
    runs: usize,
}

impl Trial<'_> {
    fn begin(&mut self, original: &str) -> Result {
        if self.keeps(original)? {
            return Ok(());
        }
        let file = self.command.file.display();
        Err(error(format!(
            "the test does not find '{file}' interesting"
        )))
    }

    /// Runs the test on `text`, and saves that if it is interesting.
    fn keeps(&mut self, text: &str) -> Result<bool> {
        if !self.seen.insert(FxBuildHasher.hash_one(text)) {
            return Ok(false);
        }
        std::fs::write(&self.path, text).map_err(|cause| unwritable(&self.path, &cause))?;
        // As in llvm-reduce, a bare name means a file here, if there is one.
        let test = &self.command.test;
        let program = if test.is_file() {
            Path::new(".").join(test)
        } else {
            test.clone()
        };
        let status = Command::new(program)
            .args(&self.command.test_args)
            .arg(&self.path)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status()
            .map_err(|cause| error(format!("cannot run '{}': {cause}", test.display())))?;
        self.runs += 1;
        if status.success() {
            store::write_all(&[OutputFile::new(&self.command.output, text)])?;
            self.size = text.len();
        }
        Ok(status.success())
    }
}

impl Judge<Module<Cfg>> for Trial<'_> {
    type Error = Box<Diagnostic>;

    fn accepts(&mut self, candidate: &Module<Cfg>, pass: &str) -> Result<bool> {
        let text = backend::llvm_text::print(candidate);
        match frontend::llvm::read(&text, 1) {
            Ok(_) => self.keeps(&text),
            Err(fault) if self.command.abort_on_invalid_reduction => {
                let message = format!("'{pass}' made invalid IR: {}, in\n{text}", fault.message);
                Err(error(message))
            }
            Err(_) => Ok(false),
        }
    }

    fn size(&self) -> usize {
        self.size
    }
}

struct HlslJudge<'trial, 'command> {
    trial: &'trial mut Trial<'command>,
    /// A shader that has no errors is to get none, which also saves the test most of its runs.
    must_check: bool,
}

impl Judge<String> for HlslJudge<'_, '_> {
    type Error = Box<Diagnostic>;

    fn accepts(&mut self, candidate: &String, _pass: &str) -> Result<bool> {
        if self.must_check && !is_well_formed(&self.trial.path, candidate) {
            return Ok(false);
        }
        self.trial.keeps(candidate)
    }

    fn size(&self) -> usize {
        self.trial.size
    }
}
