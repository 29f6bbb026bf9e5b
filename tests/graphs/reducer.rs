//! Every cut that the reducer can make leaves valid IR.

use midend::reduce::PASSES;
use midend::verify::verify_cfg;

use crate::{generate, judge};

#[test]
fn cuts_leave_valid_ir() {
    let caller = "define i32 @g(i32 %a) {
  %r = call i32 @f(i32 %a, i32 3)
  store i32 %r, ptr @v
  ret i32 %r
}
";
    for seed in crate::seeds(60) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut module = judge::read(&format!(
            "@v = global i32 0\n{}{caller}",
            generate::function(seed, 8)
        ));
        for _ in 0..10 {
            let pass = &PASSES[rng.usize(..PASSES.len())];
            let start = rng.usize(..=pass.cut(&module, 0..0).1);
            module = pass.cut(&module, start..start + rng.usize(1..4)).0;
            for function in module.functions.values() {
                let verdict = function
                    .body
                    .as_ref()
                    .map_or(Ok(()), |body| verify_cfg(body, &function.results));
                assert_eq!(verdict, Ok(()), "seed {seed}, after {}", pass.name);
            }
        }
        judge::assert_llvm_accepts(&backend::llvm_text::print(&module));
    }
}
