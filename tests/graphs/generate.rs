//! Random functions in LLVM text: any graph, irreducible ones included, and always terminating.

use std::fmt::Write;

use midend::analysis::graph::Dominators;

const VARIABLES: usize = 3;

/// A function `@f(i32, i32)` of at most `max_blocks` blocks.
///
/// Each block leads to the next. Other edges go anywhere, but backwards only while there is fuel.
pub fn function(seed: u64, max_blocks: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    let count = rng.usize(2..=max_blocks);
    let backwards = rng.u8(0..4);
    let graph: Vec<_> = (0..count as u32)
        .map(|block| successors(&mut rng, block, count as u32, backwards))
        .collect();
    let dominators = Dominators::of(&graph, 0);

    let mut out = String::from(
        "declare i32 @wave(i32) convergent\n\
         declare i32 @effect(i32)\n\n\
         define i32 @f(i32 %x, i32 %y) convergent {\n",
    );
    for (block, targets) in graph.iter().enumerate() {
        let sources = graph.iter().enumerate().flat_map(|(from, list)| {
            list.iter()
                .filter(|&&to| to as usize == block)
                .map(move |_| from)
        });
        let sources: Vec<usize> = sources.collect();
        _ = writeln!(out, "b{block}:");
        let mut writer = BlockWriter {
            out: &mut out,
            rng: &mut rng,
            block,
            values: Vec::new(),
        };
        writer.start(&sources);
        let mut dominator = block;
        while dominator != 0 {
            dominator = dominators.parent[dominator] as usize;
            writer.values.insert(
                0,
                format!("%v{}.{dominator}", writer.rng.usize(..VARIABLES)),
            );
        }
        writer.body();
        writer.terminator(targets);
    }
    out + "}\n"
}

fn successors(
    rng: &mut fastrand::Rng,
    block: u32,
    count: u32,
    backwards: u8,
) -> smallvec::SmallVec<[u32; 2]> {
    if block + 1 == count {
        return Default::default();
    }
    let others = [0, 1, 1, 1, 2, 4][rng.usize(..6)];
    let mut other = || {
        if block > 0 && rng.u8(..8) < backwards {
            rng.u32(1..=block)
        } else {
            rng.u32(block + 1..count)
        }
    };
    std::iter::once(block + 1)
        .chain((0..others).map(|_| other()))
        .collect()
}

struct BlockWriter<'a> {
    out: &'a mut String,
    rng: &'a mut fastrand::Rng,
    block: usize,
    /// What may be used here, the nearest last.
    values: Vec<String>,
}

impl BlockWriter<'_> {
    fn line(&mut self, text: String) {
        _ = writeln!(self.out, "  {text}");
    }

    fn define(&mut self, text: String) -> String {
        let name = format!("%t{}", self.out.len());
        self.line(format!("{name} = {text}"));
        name
    }

    /// Arguments and small constants are common, so that different blocks compute the same things.
    fn operand(&mut self) -> String {
        match self.rng.u8(..8) {
            0 => "%x".into(),
            1 => "%y".into(),
            2 => self.values[self.rng.usize(..self.values.len())].clone(),
            _ => self.values[self.values.len() - 1 - self.rng.usize(..VARIABLES)].clone(),
        }
    }

    fn operand_or_constant(&mut self) -> String {
        if self.rng.bool() {
            self.operand()
        } else {
            [0, 1, 2, 3, 4, 7, 31, -1][self.rng.usize(..8)].to_string()
        }
    }

    fn start(&mut self, sources: &[usize]) {
        let block = self.block;
        if block == 0 {
            self.line("%array = alloca [4 x i32]".into());
            for index in 0..4 {
                let element = self.define(format!("getelementptr i32, ptr %array, i32 {index}"));
                self.line(format!("store i32 {index}, ptr {element}"));
            }
            self.line("%fuel.0 = add i32 0, 12".into());
            self.values = vec!["%x".into(), "%y".into(), "5".into()];
            return;
        }
        let inputs = |name: &str| {
            sources
                .iter()
                .map(|from| format!("[ %{name}.{from}, %b{from} ]"))
                .collect::<Vec<_>>()
                .join(", ")
        };
        self.values = (0..VARIABLES)
            .map(|index| self.define(format!("phi i32 {}", inputs(&format!("v{index}")))))
            .collect();
        let fuel = self.define(format!("phi i32 {}", inputs("fuel")));
        self.line(format!("%fuel.{block} = sub i32 {fuel}, 1"));
    }

    fn condition(&mut self) -> String {
        let predicate = ["eq", "ne", "ult", "slt", "uge", "sgt"][self.rng.usize(..6)];
        let a = self.operand();
        let mask = [1, 3, 7, -1][self.rng.usize(..4)];
        let b = self.operand_or_constant();
        let masked = self.define(format!("and i32 {a}, {mask}"));
        self.define(format!("icmp {predicate} i32 {masked}, {b}"))
    }

    fn element(&mut self) -> String {
        let index = self.operand_or_constant();
        let index = self.define(format!("and i32 {index}, 3"));
        self.define(format!(
            "getelementptr [4 x i32], ptr %array, i32 0, i32 {index}"
        ))
    }

    fn body(&mut self) {
        for _ in 0..self.rng.usize(..4) {
            let a = self.operand();
            let b = self.operand_or_constant();
            let text = match self.rng.u8(..14) {
                0 | 1 => format!("call i32 @wave(i32 {a})"),
                2 => format!("call i32 @effect(i32 {a})"),
                3 => format!("select i1 {}, i32 {a}, i32 {b}", self.condition()),
                4 => format!(
                    "{} i32 {a}, {}",
                    ["shl", "lshr", "ashr"][self.rng.usize(..3)],
                    self.rng.u8(..4) * 9
                ),
                5 => format!(
                    "{} i32 {a}, {b}",
                    ["udiv", "sdiv", "urem", "srem"][self.rng.usize(..4)]
                ),
                6 => "sdiv i32 100, %y".into(),
                7 => {
                    let stored = self.element();
                    let loaded = self.element();
                    self.line(format!("store i32 {a}, ptr {stored}"));
                    format!("load i32, ptr {loaded}")
                }
                _ => {
                    format!(
                        "{} i32 {a}, {b}",
                        ["add", "sub", "mul", "and", "or", "xor"][self.rng.usize(..6)]
                    )
                }
            };
            let value = self.define(text);
            self.values.push(value);
        }
        for index in 0..VARIABLES {
            let value = self.values[self.values.len() - 1 - index].clone();
            self.line(format!("%v{index}.{} = add i32 {value}, 0", self.block));
        }
    }

    fn terminator(&mut self, targets: &[u32]) {
        let block = self.block;
        let may_loop = targets.iter().any(|&to| to as usize <= block);
        let has_fuel = if may_loop {
            self.define(format!("icmp sgt i32 %fuel.{block}, 0"))
        } else {
            "true".into()
        };
        let text = match targets {
            [] => {
                let sum = self.define(format!("add i32 %v0.{block}, %v1.{block}"));
                format!(
                    "ret i32 {}",
                    self.define(format!("xor i32 {sum}, %v2.{block}"))
                )
            }
            [next] => format!("br label %b{next}"),
            [next, other] => {
                let condition = self.condition();
                format!(
                    "br i1 {}, label %b{other}, label %b{next}",
                    self.define(format!("and i1 {condition}, {has_fuel}"))
                )
            }
            [next, others @ ..] => {
                let value = self.operand();
                let selector = self.define(format!("urem i32 {value}, {}", targets.len()));
                let selector = self.define(format!("select i1 {has_fuel}, i32 {selector}, i32 -1"));
                let cases: String = others
                    .iter()
                    .enumerate()
                    .map(|(case, to)| format!(" i32 {case}, label %b{to}"))
                    .collect();
                format!("switch i32 {selector}, label %b{next} [{cases} ]")
            }
        };
        self.line(text);
    }
}
