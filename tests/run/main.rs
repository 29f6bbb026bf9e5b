//! Plain compute shaders on the CPU, through the library.
#![cfg(feature = "simulate")]

mod findings;
mod resources;
mod waves;

use std::collections::HashMap;

use shaderc_rs::simulate::Kernel;
use shaderc_rs::{Compiler, Error, Job};

fn compile(name: &str, source: &str, flags: &[&str]) -> Result<Kernel, Error> {
    let compiler = Compiler::with_files(HashMap::from([(name.into(), source.to_owned())]));
    let job = Job::new(name, [&["-T", "cs_6_9"], flags].concat()).unwrap();
    Kernel::compile(&compiler, &job)
}

/// A shader of `threads` threads, in which `id` is the thread's place in the dispatch.
fn kernel(declarations: &str, threads: u32, body: &str) -> Kernel {
    let source = format!(
        "{declarations}\n[numthreads({threads}, 1, 1)]\n\
         void main(uint3 id : SV_DispatchThreadID) {{\n{body}\n}}"
    );
    compile("a.hlsl", &source, &["-enable-16bit-types"]).unwrap()
}

#[track_caller]
fn assert_has(text: impl ToString, wanted: &str) {
    let text = text.to_string();
    assert!(text.contains(wanted), "{wanted:?} is not in:\n{text}");
}
