//! Runs a plain compute shader, with resources from flags and files.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use midend::diagnostic::Reported;
use shaderc_core::diagnostic;

use super::{Run, WaveSize, has_extension, read};
use crate::Error;
use crate::cli::report::Reporter;
use crate::cli::{CommandError, Outcome, print};
use crate::failure::{self, error};
use crate::protect::{self, Protected};
use crate::simulate::{Address, Dispatch, Filter, Kernel, Number, Outputs, Words};
use crate::store::{self, OutputFile};

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "For a shader")]
pub struct Resources {
    /// Thread groups along each axis [default: 1, or enough to cover the first texture with a size]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = groups)]
    groups: Option<[u32; 3]>,
    /// Give a buffer, a texture or a constant its values, such as `scale=0.5` or `input=0..64`
    #[arg(long, value_name = "NAME=NUMBERS", value_parser = named(Number::parse_list))]
    set: Vec<(String, Vec<Number>)>,
    /// Fill a resource from a picture (.png), from numbers (.txt or .csv), or from any file's bytes
    #[arg(long, value_name = "NAME=FILE", value_parser = named(path))]
    load: Vec<(String, PathBuf)>,
    /// Give a buffer its number of elements, or a texture its size, such as `image=64x64`
    #[arg(long, value_name = "NAME=SIZE", value_parser = named(size))]
    size: Vec<(String, Vec<u32>)>,
    /// Say what the words of a byte-address buffer are: uint [default], int, float or hex
    #[arg(long, value_name = "NAME=TYPE", value_parser = named(words))]
    words: Vec<(String, Words)>,
    /// Set a sampler: nearest or linear [default], and clamp [default], repeat, mirror or border
    #[arg(long, value_name = "NAME=MODES", value_parser = named(sampler))]
    sampler: Vec<(String, (Filter, Address))>,
    /// Write a resource to a file afterwards, in the forms of --load
    #[arg(long, value_name = "NAME=FILE", value_parser = named(path))]
    save: Vec<(String, PathBuf)>,
    /// Print only this resource, and all of it
    #[arg(long, value_name = "NAME")]
    print: Vec<String>,
}

type Parsed<T> = Result<T, String>;

fn named<T>(value: fn(&str) -> Parsed<T>) -> impl Fn(&str) -> Parsed<(String, T)> + Clone {
    move |text| match text.split_once('=') {
        Some((name, rest)) if !name.is_empty() => Ok((name.into(), value(rest)?)),
        _ => Err("it must start with a name and '='".into()),
    }
}

fn path(text: &str) -> Parsed<PathBuf> {
    match text {
        "" => Err("it names no file".into()),
        _ => Ok(text.into()),
    }
}

fn size(text: &str) -> Parsed<Vec<u32>> {
    let sides = text.split([',', 'x']).map(|side| side.trim().parse().ok());
    let size = sides
        .collect::<Option<Vec<u32>>>()
        .filter(|size| size.len() <= 3);
    size.ok_or_else(|| "it takes up to three whole numbers, such as 8 or 8,8".into())
}

fn groups(text: &str) -> Parsed<[u32; 3]> {
    let counts = size(text)?;
    Ok(std::array::from_fn(|axis| {
        counts.get(axis).copied().unwrap_or(1)
    }))
}

fn words(text: &str) -> Parsed<Words> {
    Words::from_str(text, true).map_err(|_| "words are uint, int, float or hex".into())
}

fn sampler(text: &str) -> Parsed<(Filter, Address)> {
    let (mut filter, mut address) = (Filter::Linear, Address::Clamp);
    for mode in text.split(',') {
        match mode {
            "nearest" => filter = Filter::Nearest,
            "linear" => filter = Filter::Linear,
            "clamp" => address = Address::Clamp,
            "repeat" => address = Address::Repeat,
            "mirror" => address = Address::Mirror,
            "border" => address = Address::Border,
            _ => {
                return Err(
                    "the modes are nearest, linear, clamp, repeat, mirror and border".into(),
                );
            }
        }
    }
    Ok((filter, address))
}

fn holds_numbers(path: &Path) -> bool {
    has_extension(path, "txt") || has_extension(path, "csv")
}

fn report(error: Error) -> CommandError {
    Reporter::default().print(&error.diagnostics);
    CommandError::Reported
}

impl Resources {
    fn give<'a>(&self, mut dispatch: Dispatch<'a>) -> failure::Result<Dispatch<'a>> {
        if let Some([x, y, z]) = self.groups {
            dispatch = dispatch.groups(x, y, z);
        }
        for (name, words) in &self.words {
            dispatch = dispatch.words(name, *words);
        }
        for (name, size) in &self.size {
            dispatch = dispatch.size(name, size);
        }
        for (name, (filter, address)) in &self.sampler {
            dispatch = dispatch.sampler(name, *filter, *address);
        }
        for (name, path) in &self.load {
            let bytes = read(path)?;
            dispatch = if has_extension(path, "png") {
                dispatch.set_png(name, &bytes)
            } else if holds_numbers(path) {
                let numbers = Number::parse_list(&testcase::decode(&bytes));
                let located = |cause| error(format!("{}: {cause}", path.display()));
                dispatch.set(name, numbers.map_err(located)?)
            } else {
                dispatch.set_bytes(name, &bytes)
            };
        }
        for (name, numbers) in &self.set {
            dispatch = dispatch.set(name, numbers.iter().copied());
        }
        Ok(dispatch)
    }

    /// Refuses a name that the outputs will not have.
    fn check_wanted(&self, dispatch: &Dispatch) -> failure::Result {
        let names: Vec<_> = dispatch.names().collect();
        let mut wanted = self.save.iter().map(|(name, _)| name).chain(&self.print);
        match wanted.find(|name| !names.contains(&name.as_str())) {
            Some(name) => Err(error(format!(
                "the shader uses no buffer or texture called '{name}'; it has {}",
                if names.is_empty() {
                    "none".into()
                } else {
                    names.join(", ")
                }
            ))),
            None => Ok(()),
        }
    }

    fn text(&self, outputs: &Outputs) -> String {
        if self.print.is_empty() {
            outputs.summary(|name| self.save.iter().all(|(saved, _)| saved != name))
        } else {
            self.print.iter().map(|name| outputs.text(name)).collect()
        }
    }

    fn files(&self, outputs: &Outputs) -> Result<Vec<OutputFile>, Error> {
        let mut files = Vec::new();
        for (name, path) in &self.save {
            let contents = if has_extension(path, "png") {
                outputs.png(name)?
            } else if holds_numbers(path) {
                outputs.table(name).into()
            } else {
                outputs.bytes(name).into()
            };
            files.push(OutputFile::new(path, contents));
        }
        Ok(files)
    }
}

impl Run {
    pub(super) fn run_shader(&self, path: &Path) -> Outcome {
        let kernel = Kernel::with_flags(path, self.dxc_flags()).map_err(report)?;
        Reporter::default().print(&kernel.diagnostics);
        self.check_outputs(&kernel)?;
        let mut dispatch = self.resources.give(kernel.dispatch())?;
        self.resources.check_wanted(&dispatch)?;
        if self.trace.is_some() {
            dispatch = dispatch.traced();
        }
        let outputs = match self.wave_size {
            None => dispatch.run_leniently(),
            Some(WaveSize::Exactly(lanes)) => dispatch.wave_size(lanes).run_leniently(),
            Some(WaveSize::All) => dispatch.compare_leniently(),
        };
        let outputs = outputs.map_err(report)?;

        print(outputs.trace.to_string().as_bytes())?;
        print(self.resources.text(&outputs).as_bytes())?;
        Reporter::default().print(&outputs.diagnostics);
        // The picture helps to find a fault, but faulty results must not replace good ones.
        let mut files = Vec::from_iter(self.picture(&outputs.trace));
        if outputs.diagnostics.iter().any(diagnostic::is_error) {
            store::write_all(&files)?;
            return Err(Reported.into());
        }
        files.extend(self.resources.files(&outputs).map_err(report)?);
        store::write_all(&files)?;
        if let Some(WaveSize::All) = self.wave_size
            && outputs.is_same_at_every_size
        {
            let verdict = match &kernel.wave_sizes()[..] {
                [only] => format!("The shader allows only wave size {only}.\n"),
                sizes => format!(
                    "The results are the same at {}.\n",
                    crate::simulate::wave_sizes(sizes)
                ),
            };
            print(verdict.as_bytes())?;
        }
        Ok(())
    }

    fn check_outputs(&self, kernel: &Kernel) -> failure::Result {
        let Resources { load, save, .. } = &self.resources;
        let saved = save.iter().map(|(_, path)| path);
        let outputs: Vec<_> = saved.chain(self.trace.iter().flatten()).cloned().collect();
        protect::check_distinct(&outputs)?;
        let inputs = load.iter().map(|(_, path)| path).chain(&kernel.inputs.read);
        Protected::new(inputs).check(&outputs, "this command")
    }
}
