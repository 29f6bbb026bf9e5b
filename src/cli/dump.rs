//! `-dumpbin`: lists, takes apart or edits a container that exists, whoever compiled it.

use std::path::Path;

use backend::container::{Container, Part};
use shaderc_core::Arguments;
use shaderc_core::edit::{self, Strip};

use super::report::Reporter;
use super::{CommandError, Outcome, print, streams};
use crate::failure::{self, Result, error};

use crate::protect::{self, Protected};
use crate::store::OutputFile;
use crate::{Diagnostic, products, validate};

pub fn run(arguments: &Arguments, strip: Strip) -> Outcome {
    check_outputs(arguments)?;
    let outcome = Dump::read(arguments).and_then(|dump| dump.run(strip));
    let Some(path) = &arguments.outputs.diagnostics else {
        return Ok(outcome?);
    };
    let errors = Vec::from_iter(outcome.err().map(|error| *error));
    let text = Reporter(arguments.diagnostic_format).plain_text(&errors);
    streams::write_all(vec![OutputFile::new(path, text)])?;
    match errors[..] {
        [] => Ok(()),
        _ => Err(CommandError::Reported),
    }
}

/// Only the edited container may take the place of the one that was read.
fn check_outputs(arguments: &Arguments) -> Result {
    const OWNER: &str = "this command";
    let outputs = arguments.named_outputs();
    protect::check_distinct(&outputs)?;
    let other_inputs = arguments
        .named_inputs()
        .filter(|&path| *path != arguments.source);
    Protected::new(other_inputs).check(&outputs, OWNER)?;
    let edited = arguments.outputs.container.as_ref();
    let other_outputs = outputs.iter().filter(|&path| Some(path) != edited);
    Protected::new([&arguments.source]).check(other_outputs, OWNER)
}

struct Dump<'a> {
    arguments: &'a Arguments,
    bytes: Vec<u8>,
}

impl<'a> Dump<'a> {
    fn read(arguments: &'a Arguments) -> Result<Self> {
        let bytes = read(&arguments.source)?;
        Ok(Self { arguments, bytes })
    }

    /// `-Fo` and `-Fh` get the edited container. All else comes from the one that was read.
    fn run(&self, strip: Strip) -> Result {
        let Arguments { outputs, .. } = self.arguments;
        let mut files = Vec::new();
        if outputs.container.is_some() || outputs.header.is_some() || self.arguments.validates {
            let edited = self.edited(strip)?;
            if self.arguments.validates {
                validate::check(&edited)?;
            }
            if let Some(path) = &outputs.header {
                let name = outputs.variable.as_deref().unwrap_or("g_main");
                files.push(OutputFile::new(path, products::header(name, &edited)));
            }
            if let Some(path) = &outputs.container {
                files.push(OutputFile::new(path, edited));
            }
        }
        for path in [&outputs.root_signature, &outputs.extracted_root_signature]
            .into_iter()
            .flatten()
        {
            files.push(OutputFile::new(path, self.root_signature()?));
        }
        for (path, part, what) in [
            (&outputs.private, Part::PRIVATE, "private data"),
            (&outputs.debug, Part::DEBUG_MODULE, "debug information"),
            (&outputs.hash, Part::HASH, "hash"),
        ] {
            if let Some(path) = path {
                files.push(OutputFile::new(path, self.part(part, what)?));
            }
        }
        if let Some(path) = &outputs.listing {
            files.push(OutputFile::new(path, self.listing()?));
        }

        let mut printed = String::new();
        if let Some(path) = &self.arguments.verified_root_signature_file {
            edit::set_root_signature(&mut self.container()?, path, &read(path)?)?;
            // In dxc's words, which scripts look for.
            printed += "root signature verification succeeded.\n";
        } else if files.is_empty() {
            printed = self.listing()?;
        }
        streams::write_all(files)?;
        print(printed.as_bytes())
    }

    fn edited(&self, strip: Strip) -> Result<Vec<u8>> {
        let mut container = self.container()?;
        strip.apply(&mut container);
        if let Some(path) = &self.arguments.private_file {
            container.set(Part::PRIVATE, read(path)?);
        }
        if let Some(path) = &self.arguments.root_signature_file {
            edit::set_root_signature(&mut container, path, &read(path)?)?;
        }
        Ok(container.finish())
    }

    fn container(&self) -> Result<Container> {
        let name = self.arguments.source.display();
        Container::parse(&self.bytes)
            .ok_or_else(|| error(format!("'{name}' is not a whole container")))
    }

    fn part(&self, part: Part, what: &str) -> Result<Vec<u8>> {
        let found = self.container()?.get(part).map(<[u8]>::to_vec);
        found.ok_or_else(|| self.lacks(what))
    }

    /// A container with nothing else.
    fn root_signature(&self) -> Result<Vec<u8>> {
        let mut container = self.container()?;
        if !container.keep_only(Part::ROOT_SIGNATURE) {
            return Err(self.lacks("root signature"));
        }
        Ok(container.finish())
    }

    fn lacks(&self, what: &str) -> Box<Diagnostic> {
        error(format!(
            "'{}' has no {what}",
            self.arguments.source.display()
        ))
    }

    fn listing(&self) -> Result<String> {
        let name = self.arguments.source.display();
        backend::disassemble(&self.bytes)
            .map_err(|cause| error(format!("cannot list '{name}': {cause}")))
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let bytes = streams::files_for(path)?.bytes(path);
    bytes.map_err(|cause| failure::unreadable(path, &cause))
}
