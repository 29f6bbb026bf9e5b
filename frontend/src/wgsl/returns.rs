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
    continues: bool,
}

impl Behaviour {
    const GOES_ON: Self = Self {
        goes_on: true,
        breaks: false,
        continues: false,
    };

    fn or(self, other: Self) -> Self {
        Self {
            goes_on: self.goes_on || other.goes_on,
            breaks: self.breaks || other.breaks,
            continues: self.continues || other.continues,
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
            behaviour.goes_on = false;
            behaviour = behaviour.or(of_statement(statement));
        } else {
            drop_returns(statement);
        }
    }
    behaviour
}

/// Drops each `return` of nothing from a statement that is never reached. naga adds none to a loop.
fn drop_returns(statement: &mut Statement) {
    let blocks = match statement {
        Statement::Return { value: None } => {
            *statement = Statement::Block(Block::new());
            return;
        }
        Statement::Block(body) => vec![body],
        Statement::If { accept, reject, .. } => vec![accept, reject],
        Statement::Switch { cases, .. } => cases.iter_mut().map(|case| &mut case.body).collect(),
        _ => return,
    };
    for block in blocks {
        for statement in block.iter_mut() {
            drop_returns(statement);
        }
    }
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
                continues: arms.continues,
            }
        }
        Statement::Loop { body, break_if, .. } => {
            let body = of_block(body);
            let reaches_continuing = body.goes_on || body.continues;
            Behaviour {
                goes_on: body.breaks || reaches_continuing && break_if.is_some(),
                ..Behaviour::default()
            }
        }
        Statement::Break => Behaviour {
            breaks: true,
            ..Behaviour::default()
        },
        Statement::Continue => Behaviour {
            continues: true,
            ..Behaviour::default()
        },
        Statement::Return { .. } => Behaviour::default(),
        _ => Behaviour::GOES_ON,
    }
}
