//! What one program is made of. Each seed leaves much out, so that what remains meets often (swarm
//! testing).

use crate::fuzz::types::Scalar;
use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub enum StatementKind {
    Assign,
    Record,
    AddWaveValue,
    Store,
    Piecewise,
    Atomic,
    Call,
    Branch,
    TwinBranch,
    Switch,
    Loop,
    Handover,
    SharedPhase,
    Revisit,
    Precise,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ValueKind {
    Terminal,
    Operator,
    Repeat,
    Load,
    Wave,
    Unary,
    Conversion,
    BitCast,
    Choice,
    Algebra,
    Assembly,
    Product,
}

/// Choices with weights.
pub struct Menu<T>(Vec<(T, u32)>);

pub struct Mix {
    /// With `uint` among them, and some more than once.
    pub scalars: Vec<Scalar>,
    pub has_vectors: bool,
    pub has_matrices: bool,
    pub has_structs: bool,
    pub has_arrays: bool,
    pub has_barriers: bool,
    pub has_out_of_range: bool,
    pub statements: Menu<StatementKind>,
    pub values: Menu<ValueKind>,
}

impl<T: Copy> Menu<T> {
    /// Keeps the `staples`, and leaves out or favours each of the `extras`.
    fn vary(random: &mut Rng, staples: &[(T, u32)], extras: &[(T, u32)]) -> Self {
        const FACTORS: [u32; 6] = [0, 0, 1, 1, 1, 3];
        let varied = extras
            .iter()
            .map(|&(choice, weight)| (choice, weight * FACTORS[random.usize(..FACTORS.len())]));
        Self(varied.chain(staples.iter().copied()).collect())
    }

    pub fn pick(&self, random: &mut Rng) -> T {
        let mut remaining = random.u32(..self.0.iter().map(|(_, weight)| weight).sum::<u32>());
        for &(choice, weight) in &self.0 {
            if remaining < weight {
                return choice;
            }
            remaining -= weight;
        }
        unreachable!("the number is below the sum of the weights")
    }
}

impl Mix {
    pub fn new(random: &mut Rng) -> Self {
        use Scalar::*;
        let mut scalars = vec![U32, U32];
        for (scalar, percent) in [
            (Bool, 25),
            (I16, 15),
            (U16, 15),
            (I32, 45),
            (I64, 15),
            (U64, 15),
            (F16, 15),
            (F32, 45),
            (F64, 15),
        ] {
            if random.u32(..100) < percent {
                scalars.push(scalar);
            }
        }
        Self {
            scalars,
            has_vectors: random.bool(),
            has_matrices: random.u32(..5) == 0,
            has_structs: random.u32(..3) == 0,
            has_arrays: random.bool(),
            has_barriers: random.bool(),
            has_out_of_range: random.bool(),
            statements: statement_menu(random),
            values: value_menu(random),
        }
    }
}

fn statement_menu(random: &mut Rng) -> Menu<StatementKind> {
    use StatementKind::*;
    let extras = [
        (AddWaveValue, 3),
        (Store, 4),
        (Piecewise, 2),
        (Atomic, 2),
        (Call, 3),
        (TwinBranch, 2),
        (Switch, 2),
        (Loop, 4),
        (Handover, 3),
        (SharedPhase, 2),
        (Revisit, 3),
        (Precise, 1),
    ];
    Menu::vary(random, &[(Assign, 5), (Record, 3), (Branch, 7)], &extras)
}

fn value_menu(random: &mut Rng) -> Menu<ValueKind> {
    use ValueKind::*;
    let extras = [
        (Repeat, 3),
        (Load, 3),
        (Wave, 4),
        (Unary, 1),
        (Conversion, 2),
        (BitCast, 1),
        (Choice, 2),
        (Algebra, 3),
        (Assembly, 2),
        (Product, 1),
    ];
    Menu::vary(random, &[(Terminal, 6), (Operator, 4)], &extras)
}
