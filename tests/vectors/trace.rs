//! Runs bitcode without knowing what its arithmetic means, and lists its effects scalar by scalar.
//!
//! An op gives a hash of its name and operands, on each component. So two modules have the same
//! trace only if they store the same expressions to the same places, in the same order. Only the
//! sums that make addresses are really computed.

use std::hash::{DefaultHasher, Hash, Hasher};

use backend::bitcode::{Body, Constant, Instruction, Label, Module, Type, TypeId, Value};

/// A scalar, or the components of a vector.
type Components = Vec<u64>;

#[derive(Debug, PartialEq)]
pub enum Effect {
    Store { at: [u64; 3], value: u64 },
    Other(u64),
}

struct Machine<'a> {
    module: &'a Module,
    body: &'a Body,
    /// Makes each run take other branches.
    seed: u64,
    locals: Vec<Components>,
    effects: Vec<Effect>,
}

pub fn trace(module: &Module, seed: u64) -> Vec<Effect> {
    let body = module.bodies().next().unwrap();
    let mut blocks = vec![Vec::new()];
    let mut locals = 0..;
    for (instruction, ty) in &body.instructions {
        let result = ty.map(|ty| (locals.next().unwrap(), ty));
        blocks.last_mut().unwrap().push((instruction, result));
        if instruction.ends_block() {
            blocks.push(Vec::new());
        }
    }
    let mut machine = Machine {
        module,
        body,
        seed,
        locals: vec![Vec::new(); body.locals.len()],
        effects: Vec::new(),
    };
    let (mut from, mut next) = (0, Some(0));
    while let Some(block) = next {
        next = machine.block(&blocks[block as usize], from);
        from = block;
    }
    machine.effects
}

impl Machine<'_> {
    fn hash(&self, value: impl Hash) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.seed, value).hash(&mut hasher);
        hasher.finish()
    }

    /// Gives the next block.
    fn block(
        &mut self,
        instructions: &[(&Instruction, Option<(usize, TypeId)>)],
        from: Label,
    ) -> Option<Label> {
        let before = self.locals.clone();
        for &(instruction, result) in instructions {
            let components = match *instruction {
                Instruction::Phi(ref inputs) => {
                    let mut inputs = self.body.edges(inputs).iter();
                    let &(input, _) = inputs.find(|input| input.1 == from).unwrap();
                    let components = self.value_in(&before, input);
                    // A vector has zero where a scalar is undefined.
                    if components == [self.hash("undef")] {
                        vec![0]
                    } else {
                        components
                    }
                }
                Instruction::Jump(to) => return Some(to),
                Instruction::Branch { condition, .. }
                | Instruction::Switch {
                    selector: condition,
                    ..
                } => {
                    let choice = self.hash((self.value(condition), self.effects.len()));
                    self.effects.push(Effect::Other(choice));
                    let targets: Vec<_> = self.body.successors(instruction).collect();
                    return Some(targets[choice as usize % targets.len()]);
                }
                Instruction::Return(_) => return None,
                _ => self.instruction(instruction, result.map(|(_, ty)| ty)),
            };
            if let Some((local, _)) = result {
                self.locals[local] = components;
            }
        }
        unreachable!("a block ends in a terminator")
    }

    fn value(&self, value: Value) -> Components {
        self.value_in(&self.locals, value)
    }

    fn value_in(&self, locals: &[Components], value: Value) -> Components {
        let id = match value {
            Value::Local(index) => return locals[index as usize].clone(),
            Value::Constant(id) => id,
            other => panic!("{other:?} is not expected"),
        };
        let (ty, constant) = &self.module.constants[id];
        let len = self.module.types[*ty].member_count().unwrap_or(1);
        match constant {
            Constant::Undef => vec![self.hash("undef"); len],
            Constant::Null => vec![0; len],
            Constant::Number(bits) => vec![*bits],
            _ => (0..len)
                .map(|index| self.module.member_number(value, index).unwrap())
                .collect(),
        }
    }

    /// The type of a component, or of the first in a struct.
    fn scalar_type(&self, ty: TypeId) -> &Type {
        match self.module.types[ty].parts().next() {
            Some(part) => self.scalar_type(part),
            None => &self.module.types[ty],
        }
    }

    fn instruction(&mut self, instruction: &Instruction, ty: Option<TypeId>) -> Components {
        let mut operands = Vec::new();
        self.body
            .visit_operands(instruction, |operand| operands.push(self.value(operand)));
        let scalar = ty.map(|ty| self.scalar_type(ty));
        match *instruction {
            Instruction::Binary { operator, .. }
                if operator.code == 0 && scalar == Some(&Type::Int(32)) =>
            {
                each_component(&operands, |both| add(both[0], both[1]))
            }
            Instruction::Binary {
                operator, promises, ..
            }
            | Instruction::Compare {
                predicate: operator,
                promises,
                ..
            } => each_component(&operands, |both| {
                self.hash((operator.code, promises.bits(), scalar, both))
            }),
            Instruction::Cast { operator, .. } => {
                each_component(&operands, |one| self.hash((operator.code, scalar, one)))
            }
            Instruction::Select { .. } => each_component(&operands, |all| self.hash(all)),
            Instruction::ExtractElement { .. } => vec![operands[0][operands[1][0] as usize]],
            Instruction::InsertElement { .. } => {
                let mut vector = operands[0].clone();
                vector[operands[2][0] as usize] = operands[1][0];
                vector
            }
            Instruction::Shuffle { .. } => {
                let chosen = operands[2].iter();
                chosen.map(|&index| operands[0][index as usize]).collect()
            }
            Instruction::ExtractValue { index, .. } => match self.module.types[ty.unwrap()] {
                Type::Vector { .. } => operands[0].clone(),
                _ => vec![operands[0][index as usize]],
            },
            Instruction::Call { function, .. } => self.call(function, &operands),
            ref other => panic!("{other:?} is not expected"),
        }
    }

    fn call(&mut self, function: backend::bitcode::FunctionId, args: &[Components]) -> Components {
        let class = self.module.functions[function].name.split('.').nth(2);
        let (result, parameters) = self.module.signature(function);
        // A load or a wave op that passed an effect would see another time.
        let time = self.effects.len();
        match class.unwrap() {
            "rawBufferLoad" | "rawBufferVectorLoad" => {
                let first = &self.module.types[self.module.member(result, 0)];
                let len = first.member_count().unwrap_or(4);
                let places = self.places(args, result).take(len);
                places.map(|at| self.hash((at, time))).collect()
            }
            store @ ("rawBufferStore" | "rawBufferVectorStore") => {
                let values = match store {
                    "rawBufferStore" => args[4..][..args[8][0].count_ones() as usize].concat(),
                    _ => args[4].clone(),
                };
                let stored = self.places(args, parameters[4]).zip(values);
                self.effects
                    .extend(stored.map(|(at, value)| Effect::Store { at, value }));
                Vec::new()
            }
            _ if result == self.module.void => {
                self.effects.push(Effect::Other(self.hash(args)));
                Vec::new()
            }
            "createHandleFromBinding" | "annotateHandle" => vec![self.hash(args)],
            class => {
                let time = class.starts_with("wave").then_some(time);
                each_component(args, |all| self.hash((all, time)))
            }
        }
    }

    /// The handle, the index and the offset of each scalar of type `ty` from an access's start on.
    fn places(&self, args: &[Components], ty: TypeId) -> impl Iterator<Item = [u64; 3]> + use<> {
        let size = match self.scalar_type(ty) {
            Type::Half | Type::Int(16) => 2,
            Type::Double | Type::Int(64) => 8,
            _ => 4,
        };
        let [handle, index, offset] = [1, 2, 3].map(|position| args[position][0]);
        let is_raw = offset == self.hash("undef");
        (0..).map(move |count| match is_raw {
            true => [handle, add(index, size * count), 0],
            false => [handle, index, add(offset, size * count)],
        })
    }
}

fn add(a: u64, b: u64) -> u64 {
    (a as u32).wrapping_add(b as u32).into()
}

/// Applies `op` to each component of the operands. A scalar among vectors goes with all.
fn each_component(operands: &[Components], op: impl Fn(&[u64]) -> u64) -> Components {
    let len = operands.iter().map(Vec::len).max().unwrap();
    let at = |index| -> Vec<u64> {
        let component = |all: &Components| all[if all.len() == 1 { 0 } else { index }];
        operands.iter().map(component).collect()
    };
    (0..len).map(|index| op(&at(index))).collect()
}
