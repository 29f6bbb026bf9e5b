//! The checks bite: each test breaks convergence in the emitted code on purpose, and is caught.

use midend::ir::{Block, BranchKind, Cfg, Inst, Terminator};
use midend::verify::{ConvergentOps, verify_convergence};

use super::*;

/// What the interpreter and the structural checker say about a test whose emitted code has been
/// tampered with.
fn verdicts(text: &str, tamper: fn(&mut Cfg)) -> (Option<String>, Option<String>) {
    crate::on_compiler_stack(|| {
        let mut simulator = Simulator::new("test", Case::parse(text).unwrap(), &[]).unwrap();
        let judge = |simulator: &Simulator| {
            let Shader { tree, flat, .. } = &simulator.shaders[0];
            let expected = ConvergentOps::of(tree.bodies().next().unwrap());
            let structure = verify_convergence(flat.bodies().next().unwrap(), &expected);
            let run = simulator.run(4, false).verdict;
            (
                run.err().map(|failure| format!("{failure:?}")),
                structure.err().map(|violation| violation.message),
            )
        };
        assert_eq!(judge(&simulator), (None, None));
        for function in simulator.shaders[0].flat.functions.values_mut() {
            if let Some(body) = &mut function.body {
                tamper(body);
            }
        }
        judge(&simulator)
    })
}

fn convergent_ops(cfg: &Cfg) -> Vec<(Block, Inst)> {
    let placed = cfg
        .blocks
        .iter()
        .flat_map(|(block, data)| data.insts.iter().map(move |&inst| (block, inst)));
    placed
        .filter(|&(_, inst)| cfg.dfg[inst].is_convergent())
        .collect()
}

#[test]
fn a_cloned_wave_op_is_caught() {
    let (run, structure) = verdicts(
        include_str!("../../../shaders/convergence/if-arms-stay-apart.test"),
        |cfg| {
            let [(then, _), (otherwise, _), (_, joined)] = convergent_ops(cfg)[..] else {
                panic!("three ballots")
            };
            let data = cfg.dfg[joined];
            let args = cfg.dfg.args(joined).to_vec();
            for arm in [then, otherwise] {
                cfg.blocks[arm].insts.push(
                    cfg.dfg
                        .add_inst(data.op, data.ty, &args, data.flags, data.span),
                );
            }
        },
    );
    assert!(run.unwrap().contains("the wrong lanes"));
    assert!(structure.unwrap().contains("copied"));
}

#[test]
fn a_sunk_derivative_is_caught() {
    let (run, _) = verdicts(
        include_str!("../../../shaders/convergence/derivative-is-not-sunk.test"),
        |cfg| {
            let [(home, derivative)] = convergent_ops(cfg)[..] else {
                panic!("one derivative")
            };
            let arm = cfg.blocks[home].edges[0].block;
            cfg.blocks[home].insts.retain(|&inst| inst != derivative);
            cfg.blocks[arm].insts.insert(0, derivative);
        },
    );
    assert!(run.unwrap().contains("the wrong lanes"));
}

#[test]
fn a_dropped_loop_guard_is_caught() {
    let (run, structure) = verdicts(
        include_str!("../../../shaders/convergence/waterfall.test"),
        |cfg| {
            let (arm, _) = convergent_ops(cfg)[1];
            let leaves = cfg
                .blocks
                .values()
                .find(|block| block.mark == Some(BranchKind::LoopBreak))
                .unwrap()
                .clone();
            let arm = &mut cfg.blocks[arm];
            arm.terminator = Terminator::Jump;
            arm.edges = leaves.edges;
            arm.mark = leaves.mark;
        },
    );
    assert!(run.unwrap().contains("the wrong lanes"));
    assert!(structure.unwrap().contains("no longer on the cycle"));
}

#[test]
fn a_pass_that_changes_a_result_is_named() {
    crate::on_compiler_stack(|| {
        let text = include_str!("../../../shaders/convergence/waterfall.test");
        let compile = |text: &str| {
            Simulator::new(
                "test",
                Case::parse(text).unwrap(),
                &["--verify-each".to_owned()],
            )
            .unwrap()
        };
        let mut simulator = compile(text);
        let other = compile(&text.replace("WaveActiveBallot(true)", "WaveActiveBallot(false)"));
        let snapshot = &mut simulator.shaders[0].snapshots[0];
        snapshot.module = other.shaders[0].snapshots[0].module.clone();
        let blame = format!("after the pass `{}`", snapshot.pass);
        let verdict = format!("{:?}", simulator.run(4, false).verdict);
        assert!(verdict.contains(&blame), "{verdict}");
    });
}
