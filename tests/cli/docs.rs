//! Runs the manual's commands. Its Rust examples are doctests.
//!
//! Each line of an `sh` block that starts with `shaderc-rs` runs in a folder that has `shaders/`,
//! `examples/`, and each earlier block of that page whose fence ends in `title=FILE`. A block whose
//! fence ends in `output` has lines that the latest command printed, in their order.

use std::path::Path;

use crate::{Folder, PROGRAM};

fn copy_tree(from: &Path, folder: &Folder) {
    for path in from.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            copy_tree(&path, folder)
        } else {
            folder.write(path.to_str().unwrap(), std::fs::read(&path).unwrap())
        }
    }
}

#[test]
fn the_commands_in_the_manual_work() {
    let pages = [".", "docs", "docs/internals"]
        .into_iter()
        .flat_map(|name| Path::new(name).read_dir().unwrap())
        .map(|entry| entry.unwrap().path());
    let mut count = 0;
    for page in pages.filter(|path| path.extension().is_some_and(|extension| extension == "md")) {
        let folder = Folder::new();
        let text = std::fs::read_to_string(&page).unwrap();
        let mut printed = String::new();
        for name in ["shaders", "examples"] {
            copy_tree(Path::new(name), &folder);
        }
        for (fence, block) in text
            .split("```")
            .skip(1)
            .step_by(2)
            .filter_map(|block| block.split_once('\n'))
        {
            if let Some((_, name)) = fence.split_once("title=") {
                folder.write(name, block);
            }
            if fence.ends_with(" output") {
                let mut lines = printed.lines();
                for wanted in block.lines() {
                    assert!(
                        lines.any(|line| line == wanted),
                        "{wanted}\nis not in:\n{printed}"
                    );
                }
            }
            let block = block.replace("\\\n", "");
            for command in block
                .lines()
                .filter(|line| fence == "sh" && line.starts_with("shaderc-rs "))
            {
                let script = format!(
                    "shaderc_rs() {{ '{PROGRAM}' \"$@\"; }}; {}",
                    command.replacen("shaderc-rs", "shaderc_rs", 1)
                );
                printed = folder.run_program("sh", &shlex::try_join(["-c", &script]).unwrap());
                count += 1;
            }
        }
    }
    assert!(count > 0);
}
