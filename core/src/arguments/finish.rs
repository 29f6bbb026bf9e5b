//! What flags mean together, once all have been read.

use std::path::{Path, PathBuf};

use backend::dxil::{BranchMarks, DebugOptions};
use midend::diagnostic::Warning;

use super::draft::{Draft, Preprocess};
use super::flags::{Role, container};
use super::{ArgumentError, Arguments, Result, conflicts, is_folder, refusals};
use crate::edit::Strip;
use crate::{Goal, Language};

impl Draft<'_> {
    pub fn finish(mut self) -> Result<Arguments> {
        if let Some(word) = &self.first_unknown
            && !self.pending.ignores_unknown_flags
        {
            return Err(refusals::unknown(word));
        }
        let by_extension = || {
            self.paths
                .first()
                .and_then(|path| Language::by_extension(path))
        };
        if self.pending.only_checks
            && !self.pending.has_profile
            && self.options.language.or_else(by_extension) == Some(Language::Hlsl)
        {
            self.options.hlsl.profile = "lib_6_8".parse().expect("that is a profile");
            self.pending.has_profile = true;
        }
        if self.options.hlsl.backward_compatible && !self.pending.has_language_version {
            self.options.hlsl.language_version = 2016;
        }
        if self.pending.disables_payload_qualifiers {
            self.options.hlsl.payload_qualifiers = Some(false);
        }
        let usual = self
            .options
            .dxil
            .validator
            .max(self.options.hlsl.profile.model);
        self.options.dxil.validator = self.pending.validator.unwrap_or(usual);
        conflicts::check(&self.options, &self.given)?;
        if self.pending.dumps {
            let strip = self.finish_dump()?;
            let source = self.only_source()?;
            return Ok(self.into_arguments(source, Some(strip)));
        }
        match self.pending.preprocess {
            Some(kind) => self.finish_preprocessing(kind)?,
            None if self.pending.has_profile => self.outputs.preprocessed = None,
            None => {
                let message = "no profile is given; add one, such as -T cs_6_6";
                return Err(ArgumentError::new(message));
            }
        }
        let source = self.only_source()?;
        self.finish_language(&source)?;
        if self.pending.writes_spirv {
            self.finish_spirv()?;
        } else {
            self.finish_root_signature()?;
            self.finish_debug_information(&source)?;
            self.finish_container();
        }
        if self.pending.only_checks && self.options.goal == Goal::Shader {
            self.options.goal = Goal::Checked;
            let had_rule =
                self.outputs.rule.take().is_some() | std::mem::take(&mut self.outputs.writes_rule);
            if self.outputs.keep_only_text() || had_rule {
                self.warn(Warning::IgnoredFlag, "-fsyntax-only writes no outputs");
            }
        }
        Ok(self.into_arguments(source, None))
    }

    fn into_arguments(self, source: PathBuf, dump: Option<Strip>) -> Arguments {
        Arguments {
            source,
            options: self.options,
            outputs: self.outputs,
            diagnostic_format: self.diagnostic_format,
            text_encoding: self.text_encoding,
            lists_includes: self.lists_includes,
            private_file: self.private_file,
            root_signature_file: self.root_signature_file,
            verified_root_signature_file: self.verified_root_signature_file,
            dump,
            validates: self.validates,
            times_passes: self.times_passes,
            response_files: self.response_files,
            words: self.words,
        }
    }

    fn finish_dump(&mut self) -> Result<Strip> {
        if let Some(flag) = self.given.iter().find(|flag| flag.role != Role::ForDumpToo) {
            let message = format!("{flag} is for compiling, so it cannot be used with -dumpbin");
            return Err(ArgumentError::new(message));
        }
        self.finish_container();
        let strip = Strip {
            debug: self.pending.debug.strip,
            private: self.given.contains(&&container::STRIP_PRIVATE),
            reflection: self.options.dxil.strip_reflection,
            root_signature: self.options.dxil.strip_root_signature,
        };
        let edits = strip != Strip::default()
            || self.private_file.is_some()
            || self.root_signature_file.is_some();
        if edits && self.outputs.container.is_none() && self.outputs.header.is_none() {
            return Err(ArgumentError::new(
                "an edit of a container needs -Fo or -Fh",
            ));
        }
        Ok(strip)
    }

    fn finish_preprocessing(&mut self, kind: Preprocess) -> Result {
        self.options.goal = Goal::Preprocessed;
        if self.outputs.keep_only_text() {
            let message = "-P writes only the preprocessed text, which -Fi names a file for";
            self.warn(Warning::IgnoredFlag, message);
        }
        if self.outputs.preprocessed.is_some() {
            return Ok(());
        }
        if let Some(index) = self.path_after_preprocess
            && self.paths.len() == 2
        {
            // This is FXC's form, but also what `-P *.hlsl` becomes.
            let output = self.paths.remove(index);
            let name = output.display();
            if kind == Preprocess::Plain && self.looks_like_a_source(&output) {
                return Err(ArgumentError::new(format!(
                    "-P would replace '{name}', which looks like a source; name the output with -Fi"
                )));
            }
            let message = format!("a file after -P is deprecated; use -P -Fi {name}");
            self.warn(Warning::DeprecatedFlag, message);
            self.outputs.preprocessed = Some(output);
        } else if kind == Preprocess::ToFile {
            self.outputs.preprocessed = self.paths.first().map(|source| source.with_extension("i"));
        }
        Ok(())
    }

    fn looks_like_a_source(&self, path: &Path) -> bool {
        let is_earlier_output = |text: &str| text.starts_with("#line ") || text.is_empty();
        path.extension() == self.paths[0].extension()
            && self
                .files
                .text(path)
                .is_ok_and(|old| !is_earlier_output(&old.text))
    }

    fn only_source(&self) -> Result<PathBuf> {
        // DXC's library takes the last name, and has this one for a source without any.
        if let Some(call) = &self.call {
            let name = self.paths.last().or(call.source.as_ref());
            return Ok(name.cloned().unwrap_or_else(|| "hlsl.hlsl".into()));
        }
        match &self.paths[..] {
            [source] => Ok(source.clone()),
            [] => Err(ArgumentError::new("no source file is given")),
            [first, second, ..] => Err(ArgumentError::new(format!(
                "one source file is compiled at a time, but '{}' follows '{}'",
                second.display(),
                first.display()
            ))),
        }
    }

    fn finish_language(&mut self, source: &Path) -> Result {
        let options = &mut self.options;
        let needs_hlsl =
            options.goal != Goal::Shader || options.hlsl.root_signature_macro.is_some();
        let not_for_hlsl = self.given.iter().find(|flag| flag.role == Role::NotForHlsl);
        let chooses_glsl = not_for_hlsl.is_some()
            || !self.pending.writes_spirv
                && self.given.iter().any(|flag| flag.role == Role::ChoosesGlsl);
        let language = match options.language.or_else(|| Language::by_extension(source)) {
            Some(language) => language,
            None if needs_hlsl => Language::Hlsl,
            None if chooses_glsl => Language::Glsl,
            None => return Ok(()),
        };
        if language == Language::Hlsl
            && let Some(flag) = not_for_hlsl
        {
            let message = format!(
                "--{} is for SPIR-V, WGSL and GLSL, not for HLSL",
                flag.name()
            );
            return Err(ArgumentError::new(message));
        }
        if language != Language::Hlsl && needs_hlsl {
            let message = format!(
                "-P and root signatures are for HLSL, not for {}",
                language.name()
            );
            return Err(ArgumentError::new(message));
        }
        let can_derive = matches!(language, Language::Hlsl | Language::Wgsl);
        if options.spirv_input.derives_wgpu_layout && !can_derive {
            return Err(ArgumentError::new(format!(
                "--wgpu-layout auto is for HLSL and WGSL; for {}, list the entries",
                language.name()
            )));
        }
        options.language = Some(language);
        Ok(())
    }

    fn finish_root_signature(&mut self) -> Result {
        if self.options.goal != Goal::RootSignature {
            return Ok(());
        }
        let hlsl = &mut self.options.hlsl;
        let entry = hlsl.entry.take();
        let Some(name) = hlsl.root_signature_macro.take().or(entry) else {
            let message = "name the macro that holds the root signature with -E";
            return Err(ArgumentError::new(message));
        };
        hlsl.root_signature_macro = Some(name);
        Ok(())
    }

    fn finish_debug_information(&mut self, source: &Path) -> Result {
        let flags = self.pending.debug;
        let options = &mut self.options;
        // With or without `-Zi`, so that it does not change the code.
        options.hlsl.marks_steps = options.dxil.unoptimized;
        options.hlsl.describes_variables = options.dxil.unoptimized;
        let pdb = self.outputs.debug.as_deref();
        if !flags.full && !flags.slim {
            if flags.embed || flags.hash_source || pdb.is_some() || options.puts_pdb_in_private {
                return Err(ArgumentError::new(
                    "-Fd, -Qembed_debug, -Qpdb_in_private and -Zss need debug information; add -Zi",
                ));
            }
            return Ok(());
        }
        let takes_pdb = match &self.call {
            Some(call) => call.takes_pdb,
            None => pdb.is_some(),
        };
        let embeds_unasked = flags.full && !flags.embed && !flags.strip && !takes_pdb;
        let pdb_file = pdb.filter(|path| !is_folder(path));
        let defines = options
            .hlsl
            .defines
            .iter()
            .map(|define| format!("{}={}", define.name, define.value));

        options.hlsl.describes_variables = true;
        options.dxil.debug = Some(DebugOptions {
            embed: embeds_unasked || (flags.embed && !flags.strip),
            hash_source: flags.hash_source,
            file_name: pdb_file.map(|path| path.display().to_string()),
            main_file: source.display().to_string(),
            defines: defines.collect(),
            arguments: std::mem::take(&mut self.recorded),
        });
        if embeds_unasked && options.goal == Goal::Shader {
            // In dxc's words, which build logs are searched for.
            let message = "no output provided for debug - embedding PDB in shader container.  \
                           Use -Qembed_debug to silence this warning.";
            self.warn(Warning::EmbeddedDebug, message);
        }
        Ok(())
    }

    fn finish_container(&mut self) {
        let dxil = &mut self.options.dxil;
        if self.pending.keeps_reflection {
            dxil.strip_reflection = false;
        }
        if self.pending.extracts_root_signature {
            self.outputs.extracted_root_signature = self.outputs.container.take();
        }
        // A container has only one private part.
        let has_private_data = self.private_file.is_some() || self.options.puts_pdb_in_private;
        if has_private_data && dxil.branch_marks == BranchMarks::Side {
            dxil.branch_marks = BranchMarks::None;
        }
    }
}
