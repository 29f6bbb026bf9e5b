//! The library's interface, and what the back end refuses.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use shaderc_rs::{BranchKind, Compiler, Error, FileSystem, Job, Shader, read_branch_marks};

fn compile(source: &str, flags: &str) -> Result<Shader, Error> {
    let compiler = Compiler::with_files(HashMap::from([(
        PathBuf::from("a.hlsl"),
        source.to_owned(),
    )]));
    compiler.compile(&Job::new("a.hlsl", flags.split(' ')).unwrap())
}

#[test]
fn invalid_shaders_are_refused_at_a_line() {
    for case in include_str!("refusals.txt").split("=== ").skip(1) {
        let (flags, source) = case.split_once('\n').unwrap();
        let (line, wanted) = (1..)
            .zip(source.lines())
            .find_map(|(line, text)| Some((line, text.split_once("//! ")?.1)))
            .unwrap();
        let errors = compile(source, flags.trim()).map(drop).expect_err(case);
        let is_wanted = |error: &shaderc_rs::Diagnostic| {
            error.message.contains(wanted) && error.location.as_ref().unwrap().line == line
        };
        assert!(errors.diagnostics.iter().any(is_wanted), "{case}{errors}");
    }
}

#[test]
fn registers_follow_dxc() {
    let source = "Texture2D unused : register(t0); Texture2D used; float4 scale;
        float4 main() : SV_Target { return used[uint2(0, 0)] * scale; }";
    let place = |flags, name| {
        let shader = compile(source, flags).unwrap();
        shader
            .reflection()
            .binding(name)
            .map(|binding| (binding.space.unwrap(), binding.register.unwrap()))
    };
    assert_eq!(place("-Tps_6_0", "unused"), None);
    assert_eq!(place("-Tps_6_0", "used"), Some((0, 0)));
    assert_eq!(
        place("-Tps_6_0 -flegacy-resource-reservation", "used"),
        Some((0, 1))
    );
    assert_eq!(
        place("-Tps_6_0 -auto-binding-space 4", "used"),
        Some((4, 0))
    );
    assert_eq!(
        place("-Tps_6_0 -auto-binding-space 4", "$Globals"),
        Some((0, 0))
    );
}

#[test]
fn the_side_table_gives_the_marks_of_each_block() {
    let source = "RWBuffer<uint> b; [numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) {
        if (i) b[i] = 1; }";
    let marks = read_branch_marks(&compile(source, "-Tcs_6_0").unwrap().container).unwrap();
    assert_eq!(marks[0].function, "main");
    assert_eq!(
        marks[0].blocks,
        [
            Some(BranchKind::IfBegin),
            None,
            Some(BranchKind::IfEnd),
            None
        ]
    );
}

#[test]
fn one_compiler_serves_many_threads_and_forgets_on_request() {
    struct Editor(Arc<Mutex<u32>>);
    impl FileSystem for Editor {
        fn read(&self, _: &Path) -> std::io::Result<Vec<u8>> {
            Ok(format!(
                "[numthreads({}, Y, 1)] void main() {{}}",
                self.0.lock().unwrap()
            )
            .into())
        }
    }
    let width = Arc::new(Mutex::new(1));
    let compiler = Compiler::with_files(Editor(width.clone()));
    let threads = |y: u32| {
        let job = Job::new("a.hlsl", ["-Tcs_6_0"])
            .unwrap()
            .with_define("Y", y);
        compiler.compile(&job).unwrap().reflection().entry_points[0]
            .threads
            .unwrap()
    };
    std::thread::scope(|scope| {
        for y in 1..5 {
            scope.spawn(move || assert_eq!(threads(y), [1, y, 1]));
        }
    });
    *width.lock().unwrap() = 2;
    assert_eq!(threads(1), [1, 1, 1]);
    compiler.invalidate("a.hlsl");
    assert_eq!(threads(1), [2, 1, 1]);
}
