//! The structurizer and the passes on arbitrary graphs, judged by the interpreter's lane masks.

mod commands;
mod generate;
mod judge;
mod reducer;

use midend::ir::{Cfg, Module, Op};
use midend::passes::{self, Pass};

fn named(names: &[&str]) -> Vec<Pass> {
    names
        .iter()
        .map(|&name| *passes::ALL.iter().find(|pass| pass.name == name).unwrap())
        .collect()
}

fn count(module: &Module<Cfg>, wanted: impl Fn(Op) -> bool) -> usize {
    module
        .bodies()
        .map(|body| {
            body.all_insts()
                .filter(|&inst| wanted(body.dfg[inst].op))
                .count()
        })
        .sum()
}

fn blocks(module: &Module<Cfg>) -> usize {
    module.bodies().map(|body| body.blocks.len()).sum()
}

/// `SHADERC_GRAPHS` multiplies the number of seeds.
fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("SHADERC_GRAPHS").map_or(1, |factor| factor.parse().unwrap())
}

#[test]
fn structurizing_keeps_lanes_and_copies_nothing() {
    for seed in seeds(2000) {
        let text = generate::function(seed, 12);
        let input = judge::read(&text);
        let output = judge::transform(&text, &[], seed % 4 > 0);
        let is_call = |op| matches!(op, Op::Call(_));
        assert!(
            count(&output, is_call) <= count(&input, is_call),
            "seed {seed}"
        );
        if seed % 100 == 0 {
            judge::assert_llvm_accepts(&backend::llvm_text::print(&output));
        }
    }
}

#[test]
fn optimising_keeps_lanes() {
    let passes = named(&[
        "nest", "unroll", "promote", "arrays", "simplify", "forward", "rotate", "hoist", "flatten",
        "chain", "simplify",
    ]);
    for seed in seeds(1000) {
        judge::transform(
            &generate::function(seed + (1 << 32), 10),
            &passes[seed as usize % 2..],
            true,
        );
    }
}

#[test]
fn every_pass_keeps_lanes() {
    for seed in seeds(200) {
        judge::transform(&generate::function(seed + (2 << 32), 10), passes::ALL, true);
    }
}

#[test]
fn blocks_and_ops_grow_linearly() {
    for (seed, size) in [(1, 50), (2, 100), (3, 200), (4, 400), (5, 400), (6, 400)] {
        let text = generate::function(seed, size);
        let input = judge::read(&text);
        let output = judge::transform(&text, &[], true);
        let edges: usize = input
            .bodies()
            .flat_map(|body| body.blocks.values())
            .map(|block| block.edges.len())
            .sum();
        assert!(
            blocks(&output) <= 8 * edges,
            "{} blocks for {edges} edges",
            blocks(&output)
        );
        assert!(count(&output, |_| true) <= count(&input, |_| true) + 2 * edges);
    }
}

/// The graphs in the folders that `SHADERC_GRAPH_FOLDERS` lists, and our own.
#[test]
fn graph_files_keep_their_behaviour() {
    let extra = std::env::var_os("SHADERC_GRAPH_FOLDERS").unwrap_or_default();
    let own = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/opt");
    for folder in std::env::split_paths(&extra)
        .filter(|folder| folder.is_dir())
        .chain([own])
    {
        let paths = std::fs::read_dir(&folder)
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let graphs: Vec<_> = paths
            .filter(|path| path.extension().is_some_and(|extension| extension == "ll"))
            .collect();
        for path in &graphs {
            let text = std::fs::read_to_string(path).unwrap();
            for passes in [
                Vec::new(),
                named(&["promote", "simplify", "forward", "hoist", "flatten"]),
            ] {
                judge::assert_llvm_accepts(&backend::llvm_text::print(&judge::transform(
                    &text, &passes, true,
                )));
            }
        }
        println!("{} graphs of {} passed", graphs.len(), folder.display());
    }
}
