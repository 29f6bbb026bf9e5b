//! The listing of a shader that has just been compiled. It shows more than its container need hold:
//! branch marks, source lines, and the IR's name for each operation.

use rustc_hash::FxHashMap;

use super::emit::Emitter;
use crate::bitcode::{self, Value};
use crate::listing::summary;
use crate::reflection;

pub fn listing(container: &[u8], code: &Emitter) -> String {
    let mut out = String::new();
    let mut names = FxHashMap::default();
    for (&(opcode, _), declared) in &code.operations {
        if let Some(op) = declared.op {
            names.insert((declared.function, u64::from(opcode)), op.info().name);
        }
    }
    let commentator = |function, arguments: &[Value]| {
        let opcode = code.llvm.as_number(*arguments.first()?)?;
        names.get(&(function, opcode)).copied()
    };
    summary::write(container, reflection::read(container), &mut out)
        .and_then(|()| bitcode::print(&code.llvm, &commentator, &mut out))
        .expect("a string takes any text");
    out
}
