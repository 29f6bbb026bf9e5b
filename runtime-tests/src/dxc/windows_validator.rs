//! Microsoft's validator for Windows, in a process of its own. `referees/validate.c` is the other
//! end.

use anyhow::{Context, Result, bail, ensure};
use std::ffi::OsString;
use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use testcase::Container;

/// The environment variable that names the program.
pub const VARIABLE: &str = "SHADERC_WINDOWS_VALIDATOR";

pub struct WindowsValidator {
    program: OsString,
    /// Started for the first container, and again after a crash.
    process: Option<Child>,
}

impl WindowsValidator {
    pub fn find() -> Option<Self> {
        let program = std::env::var_os(VARIABLE).filter(|program| !program.is_empty())?;
        Some(Self {
            program,
            process: None,
        })
    }

    /// Succeeds if the validator accepts the container, and would sign it with the digest that it
    /// has.
    pub fn validate(&mut self, container: &[u8]) -> Result<()> {
        let mut answer = self.ask(container);
        // A program fails to start if it meets Wine's server as that is shutting down. A container
        // that crashes the validator does so again.
        if answer.is_err() {
            self.stop();
            answer = self.ask(container);
        }
        let (digest, reasons) = answer.inspect_err(|_| self.stop()).with_context(|| {
            format!(
                "the Windows validator, {}, gave no verdict",
                self.program.display()
            )
        })?;
        if digest.is_empty() {
            bail!(
                "on Windows: {}",
                String::from_utf8_lossy(&reasons).trim_end_matches(['\0', '\n'])
            );
        }
        let written = Container(container).digest().unwrap_or_default();
        ensure!(
            written == *digest,
            "the digest is {written:02x?}, but the validator's is {digest:02x?}"
        );
        Ok(())
    }

    fn ask(&mut self, container: &[u8]) -> Result<(Vec<u8>, Vec<u8>)> {
        let process = match &mut self.process {
            Some(process) => process,
            None => {
                let mut command = Command::new(&self.program);
                // Wine's services outlive the program, and would hold open whatever they inherit.
                command
                    .stdin(Stdio::piped())
                    .stdout(Stdio::piped())
                    .stderr(Stdio::null());
                self.process.insert(command.spawn()?)
            }
        };
        let requests = process.stdin.as_mut().expect("it is piped");
        requests.write_all(&u32::try_from(container.len())?.to_le_bytes())?;
        requests.write_all(container)?;
        let replies = process.stdout.as_mut().expect("it is piped");
        Ok((read_message(replies)?, read_message(replies)?))
    }

    fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            _ = process.kill();
            _ = process.wait();
        }
    }
}

impl Drop for WindowsValidator {
    fn drop(&mut self) {
        self.stop();
    }
}

fn read_message(from: &mut impl Read) -> Result<Vec<u8>> {
    let mut size = [0; 4];
    from.read_exact(&mut size)?;
    let mut message = vec![0; u32::from_le_bytes(size) as usize];
    from.read_exact(&mut message)?;
    Ok(message)
}

/// Whether the Linux validator's `reasons` may come from nothing but its order of ties in
/// signatures.
///
/// Both builds sort a signature's rows and compare bytes, and their sorts agree only up to 16 rows.
pub fn concerns_only_ties(reasons: &str, container: &[u8]) -> bool {
    const MOST_AGREED_ROWS: u32 = 16;
    const PARTS: [(&str, &str); 3] = [
        ("ISG1", "Program Input Signature"),
        ("OSG1", "Program Output Signature"),
        ("PSG1", "Program Patch Constant Signature"),
    ];
    let rows = |part| {
        Some(u32::from_le_bytes(
            *Container(container).part(part)?.first_chunk()?,
        ))
    };
    let is_about_a_long_signature = |line: &str| {
        PARTS.iter().any(|(part, title)| {
            line == format!("error: Container part '{title}' does not match expected for module.")
                && rows(part).is_some_and(|rows| rows > MOST_AGREED_ROWS)
        })
    };
    let mut lines = reasons
        .lines()
        .filter(|line| !line.is_empty() && *line != "Validation failed.")
        .peekable();
    lines.peek().is_some() && lines.all(is_about_a_long_signature)
}
