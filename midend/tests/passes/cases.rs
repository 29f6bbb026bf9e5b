//! The files in `cases/`. Each names its passes in a line such as `; passes: hoist`, and each
//! function is a case.
//!
//! The passes must do nothing to a function whose name starts with `keeps_`. What they make of any
//! other, and what they say, must be as in the `.out` file, which `BLESS=1` rewrites. The
//! interpreter checks every step.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use midend::ir::{FuncId, Linkage, Module};
use midend::passes::{self, Pass};
use midend::pipeline::Report;

use crate::judge::{self, Judge};

pub struct CaseFile {
    path: PathBuf,
    passes: Vec<Pass>,
    pub module: Module,
}

pub fn files() -> Vec<CaseFile> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes/cases");
    let mut paths: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "tree")
    });
    paths.sort();
    paths.into_iter().map(CaseFile::read).collect()
}

impl CaseFile {
    fn read(path: PathBuf) -> Self {
        println!("reading {}", path.display());
        let text = fs::read_to_string(&path).unwrap();
        let names = text
            .lines()
            .find_map(|line| line.strip_prefix("; passes: "))
            .expect("the file names its passes");
        let mut module = judge::parse(&text);
        judge::assign_registers(&mut module);
        Self {
            path,
            passes: names.split(", ").map(judge::pass).collect(),
            module,
        }
    }

    /// The functions that are not there only to be called.
    fn cases(&self) -> impl Iterator<Item = FuncId> {
        self.module.functions.ids().filter(|&id| {
            let function = &self.module.functions[id];
            function.body.is_some()
                && matches!(function.linkage, Linkage::Entry | Linkage::Exported)
        })
    }

    fn is_negative(&self, case: FuncId) -> bool {
        self.module.functions[case].name.starts_with("keeps_")
    }

    /// What the passes make of one case, and say about it. Empty if they only replay it.
    fn run(&self, case: FuncId) -> String {
        let name = &self.module.functions[case].name;
        println!("running {name} of {}", self.path.display());
        let mut module = self.module.clone();
        for other in self.cases().filter(|&other| other != case) {
            module.functions[other].body = None;
        }
        let is_exact = self
            .passes
            .iter()
            .all(|pass| pass.name != passes::SIMPLIFY.name);
        let judge = Judge::new(&module, case, 48, is_exact);
        let mut report = Report::default();
        let result = judge.transform(&module, &self.passes, &mut report);

        let mut text = String::new();
        for diagnostic in &report.diagnostics {
            assert!(
                !diagnostic.message.starts_with("internal error"),
                "{}",
                diagnostic.message
            );
            text += &format!(
                "; {name}: {:?}: {}\n",
                diagnostic.severity, diagnostic.message
            );
        }
        let Some(result) = result else { return text };
        assert!(
            judge.has_trials() || name.ends_with("_unrun"),
            "{name} cannot be run, and its name does not say so"
        );
        if judge.has_trials() {
            judge.check_layout(&result, true);
        }
        if result.function_text(case) != module.function_text(case) {
            let declarations = result.to_string();
            let globals = declarations
                .lines()
                .filter(|line| line.starts_with("global "));
            text.extend(
                globals
                    .skip(module.globals.len())
                    .map(|line| format!("{line}\n")),
            );
            text += &result.function_text(case);
        }
        text
    }
}

#[test]
fn each_case_gives_its_result() {
    let mut faults = Vec::new();
    for file in files() {
        let mut results = Vec::new();
        for case in file.cases() {
            let name = &file.module.functions[case].name;
            let result = file.run(case);
            match (file.is_negative(case), result.is_empty()) {
                (true, true) => {}
                (true, false) => {
                    faults.push(format!("{name} must stay as it is, but gives\n{result}"))
                }
                (false, true) => faults.push(format!("nothing happens to {name}")),
                (false, false) => results.push(result),
            }
        }
        let results = results.join("\n");
        let blessed = file.path.with_extension("out");
        if std::env::var_os("BLESS").is_some() {
            fs::write(&blessed, &results).unwrap();
        }
        if !fs::read_to_string(&blessed).is_ok_and(|text| text.lines().eq(results.lines())) {
            faults.push(format!("{} should now be\n{results}", blessed.display()));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_pass_has_positive_and_negative_cases() {
    let mut tested = BTreeSet::new();
    for file in files() {
        tested.extend(
            file.cases()
                .map(|case| (file.passes[0].name, file.is_negative(case))),
        );
    }
    for pass in passes::ALL {
        assert!(
            tested.contains(&(pass.name, false)),
            "no case shows what `{}` does",
            pass.name
        );
        assert!(
            tested.contains(&(pass.name, true)),
            "no case shows what `{}` leaves alone",
            pass.name
        );
    }
}
