//! The folder, against the values in `folder.txt`.

use midend::entity::Entity;
use midend::ir::{Const, FuncId, Module, Op};
use midend::passes;
use midend::pipeline::{Options, Report, Runner};

use crate::judge;

/// The constants that the first function returns, if that is all it does.
fn returned(module: &Module) -> Option<Vec<Const>> {
    let body = module.functions[FuncId::new(0)].body.as_ref()?;
    match *body.all_insts() {
        [only] if body.dfg[only].op == Op::Return => body
            .dfg
            .args(only)
            .iter()
            .map(|&result| body.dfg.as_const(result))
            .collect(),
        _ => None,
    }
}

#[test]
fn ops_on_constants_fold_to_their_values() {
    let mut faults = Vec::new();
    for line in include_str!("folder.txt")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with(';'))
    {
        let (op, results) = line
            .split_once(" => ")
            .expect("a line has an op and its results");
        let expected = returned(&judge::parse(&format!("fn f() {{ Return {results} }}"))).unwrap();
        let names: Vec<_> = (0..expected.len())
            .map(|index| format!("%r{index}"))
            .collect();
        let typed: Vec<_> = names
            .iter()
            .zip(&expected)
            .map(|(name, result)| format!("{name}: {}", result.ty))
            .collect();
        let text = format!(
            "fn f() {{\n{} = {op}\nReturn {}\n}}",
            typed.join(", "),
            names.join(", ")
        );

        let options = Options {
            verify_each: true,
            ..Options::default()
        };
        let mut report = Report::default();
        let mut runner = Runner::new(judge::parse(&text), &options, &mut report).expect(line);
        runner.apply(passes::CLEAN).expect(line);
        if returned(&runner.module) != Some(expected) {
            faults.push(format!("{line}, but it gives\n{}", runner.module));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
