//! Functions that never reach their end.
//!
//! naga ends every body with a `return` of nothing (`proc::ensure_block_returns`), and then refuses
//! that in a function with a result, even after a loop that only returns. WGSL's behaviour analysis
//! allows such a function.

use naga::{Block, Statement};

/// The ways in which control may leave a statement, other than by returning.
#[derive(Clone, Copy, Default)]
struct Behaviour {
    goes_on: bool,
    breaks: bool,
}

impl Behaviour {
    const GOES_ON: Self = Self {
        goes_on: true,
        breaks: false,
    };

    fn or(self, other: Self) -> Self {
        Self {
            goes_on: self.goes_on || other.goes_on,
            breaks: self.breaks || other.breaks,
        }
    }
}

pub fn drop_unreachable(module: &mut naga::Module) {
    let functions = module.functions.iter_mut().map(|(_, function)| function);
    let entries = module
        .entry_points
        .iter_mut()
        .map(|entry| &mut entry.function);
    for function in functions.chain(entries) {
        if function.result.is_some() {
            of_block(&mut function.body);
        }
    }
}

fn of_block(block: &mut Block) -> Behaviour {
    let mut behaviour = Behaviour::GOES_ON;
    for statement in block.iter_mut() {
        if behaviour.goes_on {
            let next = of_statement(statement);
            behaviour.goes_on = next.goes_on;
            behaviour.breaks |= next.breaks;
        } else if let Statement::Return { value: None } = statement {
            *statement = Statement::Block(Block::new());
        }
    }
    behaviour
}

fn of_statement(statement: &mut Statement) -> Behaviour {
    match statement {
        Statement::Block(body) => of_block(body),
        Statement::If { accept, reject, .. } => of_block(accept).or(of_block(reject)),
        Statement::Switch { cases, .. } => {
            let mut arms = Behaviour::default();
            for case in cases.iter_mut().filter(|case| !case.fall_through) {
                arms = arms.or(of_block(&mut case.body));
            }
            Behaviour {
                goes_on: arms.goes_on || arms.breaks,
                breaks: false,
            }
        }
        Statement::Loop { body, break_if, .. } => Behaviour {
            goes_on: of_block(body).breaks || break_if.is_some(),
            breaks: false,
        },
        Statement::Break => Behaviour {
            goes_on: false,
            breaks: true,
        },
        Statement::Continue | Statement::Return { .. } => Behaviour::default(),
        _ => Behaviour::GOES_ON,
    }
}
