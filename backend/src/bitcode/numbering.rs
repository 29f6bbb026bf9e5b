//! The numbers by which bitcode names values, in the order of LLVM's `ValueEnumerator`: variables,
//! functions, the constants that those and metadata use, and then for each function its parameters,
//! other constants and results.

use midend::entity::Entity;

use super::{Body, ConstantId, Metadata, Module, Value};

const UNNUMBERED: u32 = u32::MAX;

pub(super) struct Numbering<'a> {
    module: &'a Module,
    /// By the index of each constant.
    constants: Vec<u32>,
    /// The constants of the module, and then those of the current function, in order of their
    /// numbers.
    order: Vec<ConstantId>,
    /// Where those that were numbered last start in `order`.
    latest: usize,
    module_constants: usize,
    first_parameter: u32,
    parameters: u32,
    first_result: u32,
}

impl<'a> Numbering<'a> {
    /// Numbers what is outside the functions.
    pub fn of(module: &'a Module) -> Self {
        let mut numbering = Self {
            module,
            constants: vec![UNNUMBERED; module.constants.len()],
            order: Vec::with_capacity(module.constants.len()),
            latest: 0,
            module_constants: 0,
            first_parameter: 0,
            parameters: 0,
            first_result: 0,
        };
        for initializer in module
            .variables
            .values()
            .filter_map(|variable| variable.initializer)
        {
            numbering.collect(initializer);
        }
        for metadata in module.metadata.iter() {
            if let Metadata::Value(value) = *metadata {
                numbering.collect(value);
            }
        }
        numbering.module_constants = numbering.order.len();
        numbering.first_parameter =
            numbering.number_latest((module.variables.len() + module.functions.len()) as u32);
        numbering
    }

    /// Forgets the previous function, and numbers `body`.
    pub fn enter(&mut self, body: &Body, parameters: usize) {
        for constant in self.order.drain(self.module_constants..) {
            self.constants[constant.index()] = UNNUMBERED;
        }
        self.latest = self.module_constants;
        for (instruction, _) in &body.instructions {
            body.visit_operands(instruction, |operand| self.collect(operand));
        }
        self.parameters = parameters as u32;
        self.first_result = self.number_latest(self.first_parameter + self.parameters);
    }

    /// The constants that the module, or the function that was entered, adds.
    pub fn latest(&self) -> &[ConstantId] {
        &self.order[self.latest..]
    }

    /// The number of the first result of an instruction.
    pub fn first_result(&self) -> u32 {
        self.first_result
    }

    #[inline]
    pub fn number(&self, value: Value) -> u32 {
        match value {
            Value::Variable(variable) => variable.index() as u32,
            Value::Function(function) => (self.module.variables.len() + function.index()) as u32,
            Value::Constant(constant) => self.constants[constant.index()],
            Value::Local(index) if index < self.parameters => self.first_parameter + index,
            Value::Local(index) => self.first_result + index - self.parameters,
            Value::Metadata(id) => id.index() as u32,
        }
    }

    #[inline]
    fn collect(&mut self, value: Value) {
        if let Value::Constant(constant) = value
            && self.constants[constant.index()] == UNNUMBERED
        {
            self.add(constant);
        }
    }

    fn add(&mut self, constant: ConstantId) {
        self.constants[constant.index()] = 0;
        self.order.push(constant);
        for &operand in self.module.constants[constant].1.operands() {
            self.collect(operand);
        }
    }

    /// Numbers the latest constants from `first` on, and gives the next number.
    fn number_latest(&mut self, first: u32) -> u32 {
        // Grouping by type saves a record for each change. It keeps members first, as their types
        // are older.
        let latest = &mut self.order[self.latest..];
        latest.sort_unstable_by_key(|&constant| (self.module.constants[constant].0, constant));
        for (constant, number) in latest.iter().zip(first..) {
            self.constants[constant.index()] = number;
        }
        first + latest.len() as u32
    }
}
