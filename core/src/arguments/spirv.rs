//! What the other flags mean together with `-spirv`.

use backend::spirv::{DebugInfo, Environment};
use frontend::hlsl;
use midend::diagnostic::Warning;

use super::draft::Draft;
use super::flags::spirv_output::{DebugRequest, SpirvFlags};
use super::flags::{code, inert};
use super::{ArgumentError, Result};
use crate::{Goal, Language};

impl Draft<'_> {
    pub(super) fn finish_spirv(&mut self) -> Result {
        self.refuse_for_spirv()?;
        if self.given.contains(&&code::PACK_TIGHTLY) {
            self.warn(
                Warning::IgnoredForVulkan,
                "-pack-optimized is ignored: Vulkan matches stages by location",
            );
        }
        let SpirvFlags {
            mut options,
            environment,
            layouts,
            raw_matrices_by_rows,
            debug,
        } = std::mem::take(&mut self.spirv);
        if self.options.hlsl.wgpu.is_some() {
            // One source is to give one result on both of wgpu's backends.
            options.environment = Environment::Vulkan1_1;
            options.inverts_position_w = true;
        }
        if let Some(name) = environment {
            let refusal = |error| ArgumentError::new(format!("-fspv-target-env: {error}"));
            options.environment = name.parse::<Environment>().map_err(refusal)?;
        }
        options.ieee_strict = self.options.hlsl.ieee_strict;
        options.denormals = self.options.dxil.denormals;
        options.default_set = self.options.dxil.automatic_space.unwrap_or(0);

        let wants_all = self.pending.debug.full || self.pending.debug.slim;
        let debug = debug.unwrap_or(DebugRequest {
            files: wants_all,
            sources: wants_all,
            lines: wants_all,
            arguments: wants_all,
        });
        options.debug = DebugInfo {
            files: debug.files,
            sources: debug.sources,
            lines: debug.lines,
            arguments: debug.arguments.then(|| std::mem::take(&mut self.recorded)),
        };

        self.options.language = Some(Language::Hlsl);
        self.options.hlsl.vulkan = Some(hlsl::Vulkan {
            spirv_version: options.environment.spirv_version(),
            layouts,
            raw_matrices_by_rows,
            names_types: options.reflects,
        });
        self.options.spirv_output = Some(options);
        Ok(())
    }

    fn refuse_for_spirv(&self) -> Result {
        if let Some(language) = self
            .options
            .language
            .filter(|&language| language != Language::Hlsl)
        {
            return Err(ArgumentError::new(format!(
                "-spirv is for HLSL, not for {}",
                language.name()
            )));
        }
        for flag in [inert::VULKAN_MEMORY_MODEL, inert::DESCRIPTOR_HEAP] {
            if self.given.contains(&&flag) {
                return Err(ArgumentError::new(format!("{flag} is not supported")));
            }
        }
        let outputs = &self.outputs;
        // In a call these two only name outputs, which DXC then leaves out.
        let writes_files = self.call.is_none();
        let for_containers = [
            (self.options.goal == Goal::RootSignature, "-T rootsig"),
            (outputs.debug.is_some(), "-Fd"),
            (outputs.reflection_parts.is_some(), "-Fre"),
            (writes_files && outputs.root_signature.is_some(), "-Frs"),
            (writes_files && outputs.hash.is_some(), "-Fsh"),
            (outputs.private.is_some(), "-getprivate"),
            (
                self.pending.extracts_root_signature,
                "-extractrootsignature",
            ),
            (self.private_file.is_some(), "-setprivate"),
            (self.root_signature_file.is_some(), "-setrootsignature"),
            (
                self.verified_root_signature_file.is_some(),
                "-verifyrootsignature",
            ),
            (self.options.puts_pdb_in_private, "-Qpdb_in_private"),
            (self.validates, "--validate"),
        ];
        match for_containers.into_iter().find(|&(is_given, _)| is_given) {
            Some((_, flag)) => Err(ArgumentError::new(format!(
                "{flag} is for DXIL, so it cannot be used with -spirv"
            ))),
            None => Ok(()),
        }
    }
}
