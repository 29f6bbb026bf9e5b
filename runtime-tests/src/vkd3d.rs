//! A copy of vkd3d, which implements Direct3D 12 on Vulkan and has a DXIL reader of its own.

use anyhow::{Context, Result};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The environment variable that names the folder which `referees/vkd3d.sh` fills.
pub const VARIABLE: &str = "SHADERC_VKD3D";

/// The adapter name that chooses vkd3d.
pub const ADAPTER: &str = "vkd3d";

/// Debian's packages of vkd3d and of all that it needs, unpacked.
pub struct Vkd3d {
    root: PathBuf,
}

impl Vkd3d {
    pub fn find() -> Result<Self> {
        let root = std::env::var_os(VARIABLE).filter(|root| !root.is_empty());
        Ok(Self {
            root: root
                .with_context(|| format!("vkd3d is missing: {VARIABLE} is not set"))?
                .into(),
        })
    }

    /// Its name and version.
    pub fn title(&self) -> Result<String> {
        Ok(format!(
            "{ADAPTER} {}",
            crate::read_text(&self.root.join("version"))?.trim()
        ))
    }

    /// Starts `program` on the copy's C library, without which vkd3d's libraries do not load.
    pub fn command(&self, program: &Path) -> Command {
        let libraries = self.root.join("usr/lib/x86_64-linux-gnu");
        let mut command = Command::new(libraries.join("ld-linux-x86-64.so.2"));
        command.arg("--library-path").arg(libraries).arg(program);
        command
    }

    /// Has it translate a container to SPIR-V, and gives its reasons if it cannot.
    pub fn refusal(&self, container: &[u8]) -> Result<Option<String>> {
        let mut input = tempfile::NamedTempFile::new()?;
        input.write_all(container)?;
        let mut command = self.command(&self.root.join("usr/bin/vkd3d-compiler"));
        command
            .args(["-x", "dxbc-dxil", "-b", "spirv-binary"])
            .arg(input.path())
            .stdout(Stdio::null());
        let output = command.output().context("cannot run vkd3d-compiler")?;
        if output.status.success() {
            return Ok(None);
        }
        let messages = String::from_utf8_lossy(&output.stderr);
        let messages = messages.replace(&format!("{}:", input.path().display()), "");
        // Warnings, whose codes start with a W, come first and are many.
        let error = messages
            .lines()
            .find(|line| line.trim_start().starts_with('E'));
        Ok(Some(error.map_or_else(
            || format!("{}\n{messages}", output.status),
            |line| line.trim().to_owned(),
        )))
    }
}
