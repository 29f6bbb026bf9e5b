//! What a host may do to the library: small stacks, many threads, odd float modes, unloading.

use std::thread;

use libloading::Library;

use crate::client::*;

#[test]
fn a_deep_shader_needs_none_of_the_callers_stack() {
    const DEPTH: usize = 1000;
    let nested = format!("{}output[1]{}", "sin(".repeat(DEPTH), ")".repeat(DEPTH));
    let source = format!(
        "#include \"a.h\"\n{}",
        SHADER.replace("= 1", &format!("= {nested}"))
    );
    let work = move || {
        compile_among(&source, "-T cs_6_0", &[("./a.h", b"")])
            .0
            .status()
    };
    let caller = thread::Builder::new().stack_size(64 << 10).spawn(work);
    assert_eq!(caller.unwrap().join().unwrap(), Ok(()));
}

#[test]
fn threads_compile_at_once() {
    let source = format!("#include \"a.h\"\n{}", SHADER.replace("= 1", "= VALUE"));
    let compile_value = |value: usize| {
        let header = format!("#define VALUE {value}");
        let (compiled, _) = compile_among(&source, "-T cs_6_0", &[("./a.h", header.as_bytes())]);
        compiled.output(OBJECT)
    };
    let expected: Vec<_> = (0..4).map(compile_value).collect();
    assert_ne!(expected[0], expected[1]);
    thread::scope(|scope| {
        for first in 0..8 {
            let expected = &expected;
            scope.spawn(move || {
                for value in (first..first + 25).map(|turn| turn % 4) {
                    assert_eq!(compile_value(value), expected[value]);
                }
            });
        }
    });
}

#[cfg(target_arch = "x86_64")]
#[test]
fn the_callers_float_mode_changes_no_constant_and_is_kept() {
    use std::arch::asm;

    /// Denormals are flushed, and results are rounded towards zero.
    const ODD: u32 = 0xFFC0;
    const STATUS_FLAGS: u32 = 0x3F;
    fn exchange_mode(new: u32) -> u32 {
        let mut old = 0_u32;
        unsafe { asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut old, in(reg) &new) };
        old & !STATUS_FLAGS
    }

    let source = SHADER.replace("= 1", "= 1.0f / 3.0f; output[1] = 1e-30f * 1e-10f");
    let expected = compile(&source, "-T cs_6_0").output(OBJECT);
    let usual = exchange_mode(ODD);
    let compiled = compile(&source, "-T cs_6_0");
    assert_eq!(exchange_mode(usual), ODD);
    assert_eq!(compiled.output(OBJECT), expected);
}

#[test]
fn it_can_be_unloaded_before_the_thread_that_used_it_ends() {
    // The other tests keep the original loaded.
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join(libloading::library_filename("unloaded"));
    std::fs::copy(library_path(), &copy).unwrap();
    let caller = thread::spawn(move || {
        for _ in 0..2 {
            let library = unsafe { Library::new(&copy) }.unwrap();
            let source = buffer(SHADER.as_bytes(), UTF8);
            let status = compile_with(&library, &source, "-T cs_6_0 -Zi", None).status();
            assert_eq!(status, Ok(()));
            library.close().unwrap();
            if cfg!(all(target_os = "linux", target_env = "gnu")) {
                let mapped = std::fs::read_to_string("/proc/self/maps").unwrap();
                assert!(!mapped.contains("libunloaded"));
            }
        }
    });
    caller.join().unwrap();
}
