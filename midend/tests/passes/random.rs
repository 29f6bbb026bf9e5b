//! Seeded random trees, through every pass.
//!
//! They are text, so nothing has folded them yet. They repeat their own instructions around stores
//! and in the arms of branches, which is what tempts a pass to merge. Each lane has its own part of
//! all shared memory.

use fastrand::Rng;
use midend::entity::Entity;
use midend::ir::{FuncId, IntPredicate, Type};
use midend::pipeline::Report;

use crate::judge::{self, Judge};

const START: &str = "\
resource In = Srv RawBuffer
resource Out = Uav RawBuffer
global $shared = GroupShared 16 x i32
fn main(%a: i32, %b: i32) [Entry] threads 4, 1, 1 {
%in = Handle(In) 0
%out = Handle(Out) 0
%lane = ThreadIndexInGroup
%own_words = Shl %lane, 2
%own_bytes = Shl %lane, 4
%first: i32, %second: i32 = RawLoad %in, 0, _
%array = Variable 4 x i32
Store %array, 0, %a
Store %array, 1, 1
Store %array, 2, %b
Store %array, 3, 3
";

const INTEGERS: [Type; 3] = [Type::I32, Type::I16, Type::I64];
const ARITHMETIC: [&str; 18] = [
    "Add", "Add", "Add", "Sub", "Sub", "Mul", "And", "And", "Or", "Xor", "UDiv", "SDiv", "URem",
    "SRem", "UMin", "UMax", "SMin", "SMax",
];

/// An instruction with one result, apart from its name.
#[derive(Clone)]
struct Expression {
    ty: Type,
    op: String,
    operands: Vec<String>,
}

struct Generator {
    rng: Rng,
    text: String,
    /// The values that may be used here.
    visible: Vec<(String, Type)>,
    /// Every instruction so far, in whatever region.
    history: Vec<Expression>,
    /// Whether each open scope may be left early. Its label is its depth.
    open: Vec<bool>,
    names: usize,
    budget: usize,
}

pub fn program(seed: u64) -> String {
    let visible = ["%a", "%b", "%lane", "%first", "%second"]
        .map(|name| (name.to_owned(), Type::I32))
        .into();
    let rng = Rng::with_seed(seed);
    let mut generator = Generator {
        rng,
        text: START.into(),
        visible,
        history: Vec::new(),
        open: Vec::new(),
        names: 0,
        budget: 50,
    };
    generator.statements(12);
    let result = generator.digest(0);
    format!("{}Return {result}\n}}\n", generator.text)
}

impl Generator {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn fresh(&mut self) -> String {
        self.names += 1;
        format!("%x{}", self.names)
    }

    fn line(&mut self, line: String) {
        self.text += &line;
        self.text.push('\n');
    }

    fn emit(&mut self, ty: Type, op: &str, operands: &[&str]) -> String {
        let name = self.fresh();
        self.line(format!("{name}: {ty} = {op} {}", operands.join(", ")));
        self.visible.push((name.clone(), ty));
        self.history.push(Expression {
            ty,
            op: op.into(),
            operands: operands.iter().map(|&text| text.into()).collect(),
        });
        name
    }

    fn constant(&mut self, ty: Type) -> String {
        if ty == Type::I1 {
            return self.rng.bool().to_string();
        }
        let top = ty.mask() >> 1;
        let bits = self.pick(&[
            0,
            1,
            1,
            2,
            3,
            4,
            7,
            8,
            12,
            255,
            top,
            top + 1,
            ty.mask(),
            ty.mask() - 3,
        ]);
        format!("{bits}:{ty}")
    }

    /// A value of type `ty`, most likely a recent one.
    fn value(&mut self, ty: Type) -> String {
        let mut newest_first = self.visible.iter().rev().filter(|(_, other)| *other == ty);
        match newest_first.find(|_| self.rng.u8(..5) < 2) {
            Some((name, _)) => name.clone(),
            None if ty == Type::I32 => self
                .pick(&["%a", "%b", "%lane", "%first", "%second"])
                .into(),
            None => self.constant(ty),
        }
    }

    fn operand(&mut self, ty: Type) -> String {
        if self.rng.u8(..5) < 2 {
            self.constant(ty)
        } else {
            self.value(ty)
        }
    }

    fn below(&mut self, ty: Type, limit: u32) -> String {
        if self.rng.bool() {
            return format!("{}:{ty}", self.rng.u32(..limit.min(5)));
        }
        let value = self.value(ty);
        self.emit(ty, "And", &[&value, &format!("{}:{ty}", limit - 1)])
    }

    fn condition(&mut self) -> String {
        let ty = self.pick(&[Type::I32, Type::I32, Type::I32, Type::I16, Type::I64]);
        let (predicate, _) = self.pick(&IntPredicate::ALL);
        let left = if ty == Type::I32 && self.rng.bool() {
            "%first".into()
        } else {
            self.value(ty)
        };
        let right = self.operand(ty);
        self.emit(Type::I1, &format!("ICmp({predicate:?})"), &[&left, &right])
    }

    fn arithmetic(&mut self) {
        let ty = self.visible.last().map_or(Type::I32, |&(_, ty)| ty);
        let value = self.value(ty);
        let other = self.operand(ty);
        match self.rng.u8(..10) {
            0 => _ = self.condition(),
            1 => {
                let condition = self.value(Type::I1);
                let value = self.operand(ty);
                self.emit(ty, "Select", &[&condition, &value, &other]);
            }
            2 | 3 if ty != Type::I1 => {
                let op = self.pick(&["Shl", "Shl", "LShr", "AShr"]);
                let count = self.below(ty, ty.bits());
                self.emit(ty, op, &[&value, &count]);
            }
            2..=4 => {
                let others: Vec<_> = INTEGERS.into_iter().filter(|&to| to != ty).collect();
                let to = self.pick(&others);
                let op = if to.bits() < ty.bits() {
                    "Trunc"
                } else {
                    self.pick(&["ZExt", "SExt"])
                };
                self.emit(to, op, &[&value]);
            }
            _ => {
                let op = if ty == Type::I1 {
                    self.pick(&["And", "Or", "Xor"])
                } else {
                    self.pick(&ARITHMETIC)
                };
                let operands = if self.rng.u8(..4) == 0 {
                    [&*other, &value]
                } else {
                    [&*value, &other]
                };
                self.emit(ty, op, &operands);
            }
        }
    }

    fn access(&mut self) {
        let value = self.operand(Type::I32);
        let index = self.below(Type::I32, 4);
        let (load, store, address) = match self.rng.u8(..3) {
            0 => ("Load", "Store", vec!["%array".into(), index]),
            1 => {
                let index = self.emit(Type::I32, "Add", &["%own_words", &index]);
                ("Load", "Store", vec!["$shared".into(), index])
            }
            _ => {
                let bytes = self.emit(Type::I32, "Shl", &[&index, "2"]);
                let offset = self.emit(Type::I32, "Add", &["%own_bytes", &bytes]);
                (
                    "RawLoad",
                    "RawStore",
                    vec!["%out".into(), offset, "_".into()],
                )
            }
        };
        let address: Vec<&str> = address.iter().map(String::as_str).collect();
        for _ in 0..self.rng.u8(1..=3) {
            if self.rng.u8(..5) < 2 {
                self.line(format!("{store} {}, {value}", address.join(", ")));
            } else {
                self.emit(Type::I32, load, &address);
            }
        }
    }

    /// Emits a recent instruction again, if its operands are still visible. A wave op may get a
    /// near twin instead.
    fn repeat(&mut self) {
        let is_visible = |operand: &String| {
            !operand.starts_with("%x") || self.visible.iter().any(|(name, _)| name == operand)
        };
        let mut usable = self
            .history
            .iter()
            .rev()
            .filter(|earlier| earlier.operands.iter().all(is_visible));
        let Some(Expression {
            ty,
            op,
            mut operands,
        }) = usable.find(|_| self.rng.bool()).cloned()
        else {
            return;
        };
        if op.starts_with("Wave") && self.rng.bool() {
            operands[0] = self.value(ty);
        }
        self.emit(
            ty,
            &op,
            &operands.iter().map(String::as_str).collect::<Vec<_>>(),
        );
    }

    /// A value that depends on all those that are visible from `first` on.
    fn digest(&mut self, first: usize) -> String {
        let mut sum = self.value(Type::I32);
        for (name, ty) in self.visible.split_off(first) {
            let word = self.fresh();
            let op = [(Type::I64, "Trunc"), (Type::I32, "Bitcast")]
                .into_iter()
                .find(|&(from, _)| from == ty);
            self.line(format!(
                "{word}: i32 = {} {name}",
                op.map_or("ZExt", |(_, op)| op)
            ));
            let next = self.fresh();
            self.line(format!("{next} = UMad {sum}, 31, {word}"));
            sum = next;
        }
        sum
    }

    /// Emits the code of a region, and gives the value that it passes on.
    fn code(&mut self) -> String {
        let first = self.visible.len();
        let count = self.rng.usize(..5);
        if self.rng.bool() {
            self.repeat();
        }
        self.statements(count);
        self.digest(first)
    }

    fn arm(&mut self) {
        let result = self.code();
        let mut depth = self.rng.usize(..self.open.len());
        if self.rng.u8(..4) > 0 || !self.open[depth] {
            depth = self.open.len() - 1;
        }
        self.line(format!("Exit @{depth} {result}"));
    }

    fn scope(&mut self) {
        let label = self.open.len();
        let result = self.fresh();
        self.open.push(self.rng.u8(..4) > 0);
        match self.rng.u8(..8) {
            0 => {
                self.line(format!("{result}: i32 = Block @{label} {{"));
                self.arm();
            }
            1 => {
                let selector = self.below(Type::I32, 4);
                self.line(format!(
                    "{result}: i32 = Switch @{label} {selector} case 0 {{"
                ));
                self.arm();
                self.line("} case 1, 3 {".into());
                self.arm();
                self.line("} default {".into());
                self.arm();
            }
            2 | 3 => self.counted_loop(&result, label),
            _ => {
                let condition = self.condition();
                self.line(format!("{result}: i32 = If @{label} {condition} {{"));
                self.arm();
                self.line("} else {".into());
                self.arm();
            }
        }
        self.line("}".into());
        self.open.pop();
        self.visible.push((result, Type::I32));
    }

    fn counted_loop(&mut self, result: &str, label: usize) {
        let limit = self.below(Type::I32, 4);
        let initial = self.operand(Type::I32);
        let [counter, carried, stays, next] = std::array::from_fn(|_| self.fresh());
        self.line(format!(
            "{result}: i32 = Loop @{label} 0, {initial} as {counter}: i32, {carried}: i32 {{"
        ));
        self.line(format!("{stays} = ICmp(Ult) {counter}, {limit}"));
        self.line(format!(
            "If @test {stays} {{}} else {{ Exit @{label} {carried} }}"
        ));
        let outer = self.visible.len();
        self.visible
            .extend([(counter.clone(), Type::I32), (carried, Type::I32)]);
        let passed = self.code();
        self.visible.truncate(outer);
        self.line(format!(
            "{next} = Add {counter}, 1\nRepeat {next}, {passed}"
        ));
    }

    fn statements(&mut self, count: usize) {
        for _ in 0..count.min(self.budget) {
            self.budget = self.budget.saturating_sub(1);
            match self.rng.u8(..12) {
                0..=2 if self.open.len() < 4 => self.scope(),
                3 | 4 => self.access(),
                5 => self.repeat(),
                6 => {
                    let op = self.pick(&[
                        "WaveReduce(Sum)",
                        "WaveReduce(Sum)",
                        "WavePrefix(Sum)",
                        "WaveReadFirst",
                    ]);
                    let value = self.value(Type::I32);
                    self.emit(Type::I32, op, &[&value]);
                }
                _ => {
                    self.arithmetic();
                    self.arithmetic();
                }
            }
        }
    }
}

/// `SHADERC_TREES` sets the number of programs.
#[test]
fn passes_keep_what_random_trees_do() {
    let names = [
        "promote", "unroll", "arrays", "nest", "simplify", "forward", "rotate", "hoist", "flatten",
        "chain",
    ];
    let count = std::env::var("SHADERC_TREES").map_or(300, |count| count.parse().unwrap());
    for seed in 0..count {
        println!("seed {seed}");
        let mut module = judge::parse(&program(seed));
        judge::assign_registers(&mut module);
        let mut passes = names.map(judge::pass);
        if seed % 2 == 1 {
            Rng::with_seed(seed).shuffle(&mut passes);
        }
        let judge = Judge::new(&module, FuncId::new(0), 3, true);
        let mut report = Report::default();
        let result = judge.transform(&module, &passes, &mut report);
        let result = result.unwrap_or_else(|| panic!("{:?} in\n{module}", report.diagnostics));
        assert!(judge.has_trials(), "this cannot be run:\n{module}");
        judge.check_layout(&result, seed % 4 < 2);
    }
}
