//! The targets that one shader is compiled for, and the flags that only one of them gets.

use crate::{Job, Target};

#[derive(Clone, Debug, Default)]
pub struct Targets {
    chosen: Option<Vec<Target>>,
    flags: Vec<(Target, String)>,
}

impl Targets {
    /// Replaces an earlier choice.
    pub fn choose(&mut self, targets: impl IntoIterator<Item = Target>) {
        let mut chosen = Vec::from_iter(targets);
        chosen.sort();
        chosen.dedup();
        self.chosen = Some(chosen);
    }

    pub fn add_flags(&mut self, target: Target, flags: impl IntoIterator<Item = String>) {
        self.flags
            .extend(flags.into_iter().map(|flag| (target, flag)));
    }

    /// Whether nothing has been said of any target.
    #[cfg(feature = "cli")]
    pub fn is_unset(&self) -> bool {
        self.chosen.is_none() && self.flags.is_empty()
    }

    pub fn list(&self) -> &[Target] {
        self.chosen.as_deref().unwrap_or(&[Target::Dxil])
    }

    /// What follows the flags that all targets share.
    pub fn flags(&self, target: Target) -> impl Iterator<Item = &str> {
        let own = self.flags.iter().filter(move |(of, _)| *of == target);
        let switch = (target == Target::Spirv).then_some("-spirv");
        switch.into_iter().chain(own.map(|(_, flag)| &**flag))
    }

    /// Refuses a `job` that was to be for `target`, and whose flags say otherwise.
    pub fn check(job: &Job, target: Target) -> Result<(), &'static str> {
        if job.target() == target {
            return Ok(());
        }
        Err("-spirv is among the flags for DXIL; ask for SPIR-V with `targets` instead")
    }

    /// `job`, with its target unless DXIL is the only one.
    pub fn describe(&self, job: String, target: Target) -> String {
        match self.list() {
            [Target::Dxil] => job,
            _ => format!("{job} for {target}"),
        }
    }
}
