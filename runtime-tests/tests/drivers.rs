//! Rules that drivers rely on and the validator does not check, as DXC's disassembler shows them.
//!
//! Each file in `drivers/` holds shaders, each after a line `// === FLAGS`. A line `// 2x PATTERN`
//! says how often a regular expression matches the listing, and `// both 2x PATTERN` that DXC's own
//! output agrees.

use conform::{Dxc, Job};
use regex::Regex;
use shaderc_rs::Compiler;
use std::fs;

#[test]
fn listings_hold_what_drivers_expect() {
    let dxc = Dxc::load().unwrap();
    let check = Regex::new(r"(?m)^// (both )?(\d+)x (.*?)\r?$").unwrap();
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("shader.hlsl");
    let mut faults = Vec::new();
    for entry in fs::read_dir("tests/drivers").unwrap() {
        let text = fs::read_to_string(entry.unwrap().path()).unwrap();
        for case in text.split("// === ").skip(1) {
            let (flags, source) = case.split_once('\n').unwrap();
            let flags: Vec<String> = flags.split_whitespace().map(str::to_owned).collect();
            fs::write(&file, check.replace_all(source, "").as_bytes()).unwrap();
            let ours = Compiler::new()
                .compile(&shaderc_rs::Job::new(&file, &flags).unwrap())
                .unwrap()
                .container;
            dxc.validate(&ours).unwrap();
            let theirs = dxc
                .compile(&Job {
                    file: file.clone(),
                    flags,
                })
                .unwrap();

            assert!(check.is_match(source), "nothing is checked in {case}");
            for found in check.captures_iter(source) {
                let pattern = Regex::new(&found[3]).unwrap();
                let rival = found.get(1).map(|_| theirs.as_ref().unwrap());
                for (compiler, container) in [("our", &ours)]
                    .into_iter()
                    .chain(rival.map(|bytes| ("DXC's", bytes)))
                {
                    let listing = dxc.disassemble(container).unwrap();
                    let count = pattern.find_iter(&listing).count();
                    if count.to_string() != found[2] {
                        faults.push(format!(
                            "{count}x in {compiler} output, not {}, for {case}",
                            &found[0]
                        ));
                    }
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
