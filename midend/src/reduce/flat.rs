//! Cuts in the flat form. Each leaves a valid module: edges are only ever removed or merged, which
//! takes no dominator away, and a value that loses its definition becomes zero.

use rustc_hash::FxHashMap;

use super::{Chooser, DeltaPass};
use crate::analysis::graph::Dominators;
use crate::entity::{Entity, Table};
use crate::ir::*;

/// Every pass over LLVM text, under llvm-reduce's names, in the order in which they are best run.
pub const PASSES: &[DeltaPass<Module<Cfg>>] = &[
    DeltaPass {
        name: "function-bodies",
        run: remove_bodies,
    },
    DeltaPass {
        name: "functions",
        run: remove_functions,
    },
    DeltaPass {
        name: "basic-blocks",
        run: |module, chooser| each_body(module, chooser, remove_blocks),
    },
    DeltaPass {
        name: "simplify-conditionals-true",
        run: |module, chooser| {
            each_body(module, chooser, |cfg, chooser| {
                take_one_edge(cfg, chooser, |_| 0)
            })
        },
    },
    DeltaPass {
        name: "simplify-conditionals-false",
        run: |module, chooser| {
            each_body(module, chooser, |cfg, chooser| {
                take_one_edge(cfg, chooser, |count| count - 1)
            })
        },
    },
    DeltaPass {
        name: "instructions",
        run: |module, chooser| each_body(module, chooser, remove_instructions),
    },
    DeltaPass {
        name: "simplify-cfg",
        run: |module, chooser| each_body(module, chooser, merge_blocks),
    },
    DeltaPass {
        name: "operands-zero",
        run: |module, chooser| operands_to_constant(module, chooser, 0),
    },
    DeltaPass {
        name: "operands-one",
        run: |module, chooser| operands_to_constant(module, chooser, 1),
    },
    DeltaPass {
        name: "operands-to-args",
        run: operands_to_args,
    },
    DeltaPass {
        name: "arguments",
        run: remove_arguments,
    },
    DeltaPass {
        name: "global-variables",
        run: remove_globals,
    },
];

fn bodies(module: &mut Module<Cfg>) -> impl Iterator<Item = &mut Cfg> {
    module
        .functions
        .values_mut()
        .filter_map(|function| function.body.as_mut())
}

fn each_body(
    module: &mut Module<Cfg>,
    chooser: &mut Chooser,
    cut: impl Fn(&mut Cfg, &mut Chooser),
) {
    for cfg in bodies(module) {
        cut(cfg, chooser);
    }
}

fn zero_like(dfg: &mut Dfg, value: Value) -> Value {
    dfg.constant(Const::new(dfg.ty(value), 0))
}

fn replace_values(cfg: &mut Cfg, replacements: &FxHashMap<Value, Value>) {
    cfg.map_uses(|value| replacements.get(&value).copied().unwrap_or(value));
}

fn zero_values(cfg: &mut Cfg, values: impl IntoIterator<Item = Value>) {
    let zeros = values
        .into_iter()
        .map(|value| (value, zero_like(&mut cfg.dfg, value)))
        .collect();
    replace_values(cfg, &zeros);
}

/// Drops the items of `table` that are not kept, and gives each of the others its new id.
fn compact<K: Entity, V>(
    table: &mut Table<K, V>,
    mut keeps: impl FnMut(K) -> bool,
) -> Table<K, Option<K>> {
    let old = std::mem::take(table);
    old.ids()
        .zip(old.into_values())
        .map(|(id, item)| keeps(id).then(|| table.push(item)))
        .collect()
}

fn retain_insts(cfg: &mut Cfg, mut keeps: impl FnMut(&InstData) -> bool) {
    let mut lost = Vec::new();
    for block in cfg.blocks.values_mut() {
        let removed = block.insts.extract_if(.., |inst| !keeps(&cfg.dfg[*inst]));
        lost.extend(removed.flat_map(|inst| cfg.dfg[inst].results.iter()));
    }
    zero_values(cfg, lost);
}

fn remove_bodies(module: &mut Module<Cfg>, chooser: &mut Chooser) {
    for function in module.functions.values_mut() {
        function.body.take_if(|_| chooser.cuts());
    }
}

fn remove_functions(module: &mut Module<Cfg>, chooser: &mut Chooser) {
    let new_ids = compact(&mut module.functions, |_| !chooser.cuts());
    for cfg in bodies(module) {
        retain_insts(
            cfg,
            |data| !matches!(data.op, Op::Call(callee) if new_ids[callee].is_none()),
        );
        for &inst in cfg.blocks.values().flat_map(|block| &block.insts) {
            if let Op::Call(callee) = &mut cfg.dfg[inst].op {
                *callee = new_ids[*callee].expect("calls to removed functions are gone");
            }
        }
    }
}

fn remove_globals(module: &mut Module<Cfg>, chooser: &mut Chooser) {
    let new_ids = compact(&mut module.globals, |_| !chooser.cuts());
    for cfg in bodies(module) {
        let values = cfg.dfg.values();
        let moved = |value| match cfg.dfg.def(value) {
            Def::Global(old) => {
                let new = new_ids.get(old).copied().flatten();
                Some((
                    value,
                    cfg.dfg
                        .intern(Type::Ptr, new.map_or(Def::Const(0), Def::Global)),
                ))
            }
            _ => None,
        };
        let replacements = values.filter_map(moved).collect();
        replace_values(cfg, &replacements);
    }
}

fn remove_instructions(cfg: &mut Cfg, chooser: &mut Chooser) {
    let incoming = cfg.incoming();
    for block in cfg.blocks.ids() {
        for position in (0..cfg.blocks[block].params.len()).rev() {
            if !chooser.cuts() {
                continue;
            }
            for &(from, index) in &incoming[block] {
                cfg.blocks[from].edges[index as usize].args.remove(position);
            }
            let param = cfg.blocks[block].params.remove(position);
            zero_values(cfg, [param]);
        }
    }
    retain_insts(cfg, |_| !chooser.cuts());
}

/// Keeps some of the edges of `block`. With none left, it can only end in `unreachable`.
fn retain_edges(block: &mut BlockData, keeps: &[bool]) {
    if !keeps.contains(&false) {
        return;
    }
    let mut kept = keeps.iter();
    block.edges.retain(|_| kept.next() == Some(&true));
    block.terminator = match (std::mem::take(&mut block.terminator), block.edges.len()) {
        (_, 0) => Terminator::Unreachable,
        (Terminator::Switch(selector, cases), 2..) => {
            // If the default has gone, the first case that is left takes its place.
            let cases = cases
                .into_iter()
                .zip(&keeps[1..])
                .filter(|(_, keep)| **keep)
                .map(|(case, _)| case);
            Terminator::Switch(selector, cases.skip(usize::from(!keeps[0])).collect())
        }
        _ => Terminator::Jump,
    };
}

fn remove_unreachable_blocks(cfg: &mut Cfg) {
    let dominators = Dominators::of(&cfg.successor_lists(), 0);
    let new_ids = compact(&mut cfg.blocks, |block| {
        dominators.reaches(block.index() as u32)
    });
    for edge in cfg.blocks.values_mut().flat_map(|block| &mut block.edges) {
        edge.block = new_ids[edge.block].expect("a reachable block leads only to others");
    }
}

fn remove_blocks(cfg: &mut Cfg, chooser: &mut Chooser) {
    let stays: Table<Block, bool> = cfg
        .blocks
        .ids()
        .map(|block| block == Block::ENTRY || !chooser.cuts())
        .collect();
    for block in cfg.blocks.values_mut() {
        retain_edges(
            block,
            &block
                .successors()
                .map(|target| stays[target])
                .collect::<Vec<_>>(),
        );
    }
    remove_unreachable_blocks(cfg);
}

/// Turns branches and switches into jumps along the edge that `choose` picks from their number.
fn take_one_edge(cfg: &mut Cfg, chooser: &mut Chooser, choose: fn(usize) -> usize) {
    for block in cfg.blocks.values_mut() {
        let count = block.edges.len();
        if count > 1 && chooser.cuts() {
            let keeps: Vec<bool> = (0..count).map(|index| index == choose(count)).collect();
            retain_edges(block, &keeps);
        }
    }
    remove_unreachable_blocks(cfg);
}

/// Appends a block to the only one that jumps to it.
fn merge_blocks(cfg: &mut Cfg, chooser: &mut Chooser) {
    remove_unreachable_blocks(cfg);
    let incoming = cfg.incoming();
    for block in cfg.blocks.ids() {
        while let (Terminator::Jump, [Edge { block: next, args }]) =
            (&cfg.blocks[block].terminator, &cfg.blocks[block].edges[..])
            && incoming[*next].len() == 1
            && chooser.cuts()
        {
            let next = *next;
            let args = args.clone();
            let merged = std::mem::take(&mut cfg.blocks[next]);
            let data = &mut cfg.blocks[block];
            data.insts.extend(merged.insts);
            data.terminator = merged.terminator;
            data.edges = merged.edges;
            data.mark = merged.mark;
            replace_values(cfg, &merged.params.into_iter().zip(args).collect());
        }
    }
    remove_unreachable_blocks(cfg);
}

/// Offers each operand to `replace`. Two edges from one block to another count as one, so that a
/// phi that lists a predecessor twice keeps one value for it.
fn map_operands(cfg: &mut Cfg, mut replace: impl FnMut(&mut Dfg, Value) -> Value) {
    let Cfg { dfg, blocks, .. } = cfg;
    for block in blocks.values_mut() {
        for &inst in &block.insts {
            for position in 0..dfg.args(inst).len() {
                let operand = dfg.args(inst)[position];
                dfg.args_mut(inst)[position] = replace(dfg, operand);
            }
        }
        let mut edges = std::mem::take(&mut block.edges);
        for value in block.outgoing_values_mut() {
            *value = replace(dfg, *value);
        }
        for index in 0..edges.len() {
            edges[index].args = match edges[..index]
                .iter()
                .find(|twin| twin.block == edges[index].block)
            {
                Some(twin) => twin.args.clone(),
                None => edges[index]
                    .args
                    .iter()
                    .map(|&value| replace(dfg, value))
                    .collect(),
            };
        }
        block.edges = edges;
    }
}

/// Zero is simpler than one, and one than anything else.
fn operands_to_constant(module: &mut Module<Cfg>, chooser: &mut Chooser, number: u8) {
    for cfg in bodies(module) {
        map_operands(cfg, |dfg, value| {
            let ty = dfg.ty(value);
            let constant = |number: u8| {
                if ty.is_float() {
                    Const::float(ty, number.into())
                } else {
                    Const::new(ty, number.into())
                }
            };
            let is_simplest = [0, number]
                .map(|number| Some(constant(number)))
                .contains(&dfg.as_const(value));
            if !is_simplest && chooser.cuts() {
                dfg.constant(constant(number))
            } else {
                value
            }
        });
    }
}

fn operands_to_args(module: &mut Module<Cfg>, chooser: &mut Chooser) {
    for id in module.functions.ids() {
        let Some(cfg) = &mut module.functions[id].body else {
            continue;
        };
        let old = cfg.params;
        let mut params: Vec<_> = old
            .iter()
            .enumerate()
            .map(|(index, param)| (param, Some(index)))
            .collect();
        let mut added = FxHashMap::default();
        map_operands(cfg, |dfg, value| {
            let is_computed = matches!(dfg.def(value), Def::Result(_) | Def::Param)
                && old.position(value).is_none();
            if !(is_computed && chooser.cuts()) {
                return value;
            }
            *added.entry(value).or_insert_with(|| {
                let param = dfg.add_params([dfg.ty(value)]).get(0);
                if let Some(name) = dfg.names.get(&value) {
                    dfg.names.insert(param, format!("{name}.arg").into());
                }
                params.push((param, None));
                param
            })
        });
        set_params(module, id, &params);
    }
}

fn remove_arguments(module: &mut Module<Cfg>, chooser: &mut Chooser) {
    for id in module.functions.ids() {
        let Some(cfg) = &mut module.functions[id].body else {
            continue;
        };
        let params = cfg
            .params
            .iter()
            .enumerate()
            .map(|(index, param)| (param, Some(index)));
        let (removed, kept): (Vec<_>, Vec<_>) = params.partition(|_| chooser.cuts());
        zero_values(cfg, removed.into_iter().map(|(param, _)| param));
        set_params(module, id, &kept);
    }
}

/// Gives a function these parameters. Callers pass each the operand that they had at its index, or
/// zero.
fn set_params(module: &mut Module<Cfg>, id: FuncId, params: &[(Value, Option<usize>)]) {
    let function = &mut module.functions[id];
    let Some(cfg) = &mut function.body else {
        return;
    };
    let types: Vec<Type> = params.iter().map(|&(param, _)| cfg.dfg.ty(param)).collect();
    cfg.params = cfg.dfg.add_params(types.iter().copied());
    let renamed: FxHashMap<_, _> = params
        .iter()
        .map(|&(param, _)| param)
        .zip(cfg.params.iter())
        .collect();
    for (&old, &new) in &renamed {
        cfg.dfg.pass_name(old, new);
    }
    replace_values(cfg, &renamed);
    function.params.clone_from(&types);

    for cfg in bodies(module) {
        let mut results = FxHashMap::default();
        for inst in cfg.blocks.values_mut().flat_map(|block| &mut block.insts) {
            let dfg = &mut cfg.dfg;
            let call = *inst;
            let data = dfg[call];
            if data.op != Op::Call(id) {
                continue;
            }
            let pass = |(&(_, index), &ty): (&(Value, Option<usize>), _)| match index {
                Some(index) => dfg.args(call)[index],
                None => dfg.constant(Const::new(ty, 0)),
            };
            let args: Vec<Value> = params.iter().zip(&types).map(pass).collect();
            let result_types: Vec<Type> =
                data.results.iter().map(|result| dfg.ty(result)).collect();
            *inst = dfg.add_variadic(data.op, data.ty, &args, result_types, data.flags, data.span);
            for (old, new) in data.results.iter().zip(dfg[*inst].results.iter()) {
                results.insert(old, new);
                dfg.pass_name(old, new);
            }
        }
        replace_values(cfg, &results);
    }
}
