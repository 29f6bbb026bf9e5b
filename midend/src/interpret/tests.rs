//! Small graphs on which the schedulers are known to agree or differ. Shaders are tested as `.test`
//! files.

use super::{Options, Resources, Scheduler, call};
use crate::entity::Entity;
use crate::interface::{Interface, Profile};
use crate::ir::*;
use crate::source::Span;
use crate::target::Target;

fn module<B>(body: B) -> (Module<B>, FuncId) {
    let mut module = Module::new(Target::dxil(Profile::default()), Interface::default());
    let function = module.functions.push(Function {
        body: Some(body),
        ..Function::new("f", Linkage::Exported, Span::NONE)
    });
    (module, function)
}

/// A block: whether it holds a wave op, and its successors.
type Node = (bool, &'static [usize]);

/// The masks of the wave ops, in order. A lane's argument is its path: each branch takes the edge
/// named by the lowest bit left, and shifts it out.
fn masks(nodes: &[Node], paths: &[u64], scheduler: Scheduler) -> Vec<u128> {
    let mut cfg = Cfg::default();
    let dfg = &mut cfg.dfg;
    cfg.params = dfg.add_params([Type::I32]);
    let one = dfg.constant(Const::new(Type::I32, 1));
    for (index, &(has_wave_op, successors)) in nodes.iter().enumerate() {
        let mut block = BlockData {
            terminator: Terminator::Return(Default::default()),
            ..BlockData::default()
        };
        block
            .params
            .extend(dfg.add_params((index > 0).then_some(Type::I32)).iter());
        let mut path = block.params.first().copied().unwrap_or(cfg.params.get(0));
        let mut emit = |op, ty, args: &[Value]| {
            block
                .insts
                .push(dfg.add_inst(op, ty, args, Flags::empty(), Span::NONE));
            dfg.result(block.insts[block.insts.len() - 1])
        };
        if has_wave_op {
            emit(Op::WaveIsFirstLane, Type::Void, &[]);
        }
        if successors.len() == 2 {
            let bit = emit(Op::And, Type::I32, &[path, one]);
            path = emit(Op::LShr, Type::I32, &[path, one]);
            block.terminator = Terminator::Switch(bit, vec![1]);
        } else if successors.len() == 1 {
            block.terminator = Terminator::Jump;
        }
        block.edges.extend(successors.iter().map(|&next| Edge {
            block: Block::new(next),
            args: [path][..].into(),
        }));
        cfg.blocks.push(block);
    }
    let (module, function) = module(cfg);
    let args: Vec<_> = paths.iter().map(|&path| vec![path]).collect();
    let execution = call(
        &module,
        function,
        &args,
        &mut Resources::default(),
        Options {
            scheduler,
            ..Options::default()
        },
    )
    .unwrap();
    execution.events.iter().map(|event| event.mask).collect()
}

fn both(nodes: &[Node], paths: &[u64]) -> [Vec<u128>; 2] {
    [Scheduler::Earliest, Scheduler::PostDominator].map(|scheduler| masks(nodes, paths, scheduler))
}

#[test]
fn only_the_earliest_scheduler_meets_at_a_join_that_can_be_bypassed() {
    let nodes: &[Node] = &[
        (false, &[1, 2]),
        (false, &[2, 3]),
        (true, &[3]),
        (true, &[]),
    ];
    assert_eq!(
        both(nodes, &[0b00, 0b1, 0b10]),
        [vec![0b011, 0b111], vec![0b001, 0b010, 0b111]]
    );
}

#[test]
fn an_exit_arm_runs_after_its_loop_unless_it_can_reach_the_latch() {
    let paths = [0b0, 0b01, 0b01];
    let bare: &[Node] = &[
        (false, &[1]),
        (false, &[2, 3]),
        (true, &[4]),
        (false, &[1]),
        (false, &[]),
    ];
    assert_eq!(both(bare, &paths), [vec![0b111], vec![0b111]]);
    let guarded: &[Node] = &[
        (false, &[1]),
        (false, &[2, 3]),
        (true, &[4, 3]),
        (false, &[1]),
        (false, &[]),
    ];
    assert_eq!(
        both(guarded, &paths),
        [vec![0b001, 0b110], vec![0b001, 0b110]]
    );
}

#[test]
fn an_edge_to_any_entry_of_an_irreducible_cycle_starts_an_iteration() {
    let nodes: &[Node] = &[
        (false, &[1, 2]),
        (false, &[2]),
        (true, &[3, 1]),
        (true, &[]),
    ];
    assert_eq!(
        masks(nodes, &[0b0, 0b1], Scheduler::Earliest),
        [0b10, 0b01, 0b11]
    );
}

/// Runs `build` on six lanes, in waves of four, that are given their numbers.
fn run(build: impl FnOnce(&mut Builder, Value)) -> Result<super::Execution, String> {
    let mut builder = Builder::new(Target::dxil(Profile::default()), &[Type::I32]);
    let lane = builder.params().get(0);
    build(&mut builder, lane);
    let (module, function) = module(builder.finish());
    let args: Vec<_> = (0..6).map(|lane| vec![lane]).collect();
    let options = Options {
        wave_size: 4,
        step_limit: 1000,
        ..Options::default()
    };
    call(&module, function, &args, &mut Resources::default(), options)
        .map_err(|error| error.message)
}

fn begin_if_odd(b: &mut Builder, lane: Value) {
    let is_odd = b.op_as(Op::Trunc, Type::I1, &[lane]);
    b.begin_if(is_odd, Hint::None);
}

#[test]
fn a_read_of_an_inactive_lane_is_reported_once() {
    let execution = run(|b, lane| {
        begin_if_odd(b, lane);
        let two = b.i32(2);
        b.op(Op::WaveReadAt, &[lane, two]);
        b.end();
        let sum = b.op(Op::WaveReduce(Reduction::Sum), &[lane]);
        b.ret(&[sum]);
    })
    .unwrap();
    let hazards: Vec<_> = execution
        .hazards
        .iter()
        .map(|hazard| &*hazard.message)
        .collect();
    assert_eq!(hazards, ["lane 1 reads lane 2, which is not active"]);
    assert_eq!(
        execution
            .lanes
            .iter()
            .map(|lane| lane.results[0])
            .collect::<Vec<_>>(),
        [6, 6, 6, 6, 9, 9]
    );
}

#[test]
fn a_barrier_needs_the_whole_group() {
    let error = run(|b, lane| {
        begin_if_odd(b, lane);
        let mode = b.i32(9);
        b.emit(Op::Barrier, &[mode]);
        b.end();
    });
    assert_eq!(
        error.unwrap_err(),
        "only 3 of the group's 6 threads reach this barrier together"
    );
}

#[test]
fn an_endless_loop_stops_at_the_step_limit() {
    let error = run(|b, _| {
        b.begin_loop(&[], Hint::None);
        b.end();
    });
    assert_eq!(
        error.unwrap_err(),
        "a thread group ran past the limit of 1000 steps"
    );
}
