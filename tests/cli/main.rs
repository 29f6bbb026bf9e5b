//! The program, run as users run it.

mod build;
mod build_script;
mod build_targets;
mod compile;
mod constants;
#[cfg(unix)]
mod docs;
mod dump;
mod flags;
mod generated;
mod glsl;
#[cfg(unix)]
mod hardship;
#[cfg(unix)]
mod integrations;
mod overwriting;
mod run;
mod spirv;
mod wgpu;
#[cfg(windows)]
mod windows;

use std::path::PathBuf;
use std::process::{Command, Output};

const PROGRAM: &str = env!("CARGO_BIN_EXE_shaderc-rs");

/// A compute shader that stores `VALUE`, from a header or the command line.
const SHADER: &str = "#include \"value.h\"
RWByteAddressBuffer output;
[numthreads(4, 2, 1)] void main() { output.Store(0, VALUE); }
";
const HEADER: &str = "#ifndef VALUE\n#define VALUE 1234\n#endif\n";

/// A folder to work in, which starts with `a.hlsl` and `inc/value.h`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("a.hlsl", SHADER);
        folder.write("inc/value.h", HEADER);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).expect(name)
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.0.path())
            .args(shlex::split(arguments).unwrap());
        command
    }

    /// What `program` prints, which must succeed.
    #[track_caller]
    fn run_program(&self, program: &str, arguments: &str) -> String {
        let Output {
            status,
            stdout,
            stderr,
        } = self.command(program, arguments).output().expect(program);
        let [stdout, stderr] =
            [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(status.success(), "{program} {arguments}\n{stdout}{stderr}");
        stdout
    }

    #[track_caller]
    fn run(&self, arguments: &str) -> String {
        self.run_program(PROGRAM, arguments)
    }

    /// What the compiler reports, which must succeed.
    #[track_caller]
    fn warnings(&self, arguments: &str) -> String {
        let output = self.command(PROGRAM, arguments).output().unwrap();
        let report = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{arguments}\n{report}");
        report
    }

    /// Gives a file a date some `seconds` from now. Dates may be coarser than a test is quick.
    #[cfg(unix)]
    fn date(&self, name: &str, seconds: i64) {
        let now = std::time::SystemTime::now();
        let shift = std::time::Duration::from_secs(seconds.unsigned_abs());
        let file = std::fs::File::options()
            .write(true)
            .open(self.path(name))
            .unwrap();
        file.set_modified(if seconds < 0 {
            now - shift
        } else {
            now + shift
        })
        .unwrap();
    }

    /// What the compiler reports, which must end with status 1.
    #[track_caller]
    fn fail(&self, arguments: &str) -> String {
        let output = self.command(PROGRAM, arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{arguments}");
        String::from_utf8(output.stderr).unwrap()
    }
}

#[track_caller]
fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "{wanted:?} is not in:\n{text}");
}

/// `text` as editors save it: with CRLF, with a byte order mark, and as UTF-16.
fn as_saved(text: &str) -> [Vec<u8>; 3] {
    let marked = format!("\u{feff}{text}");
    [
        text.replace('\n', "\r\n").into(),
        marked.clone().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ]
}
