//! Writes a program as a `.test` file, declaring only what it uses.

use super::program::*;

struct Printer {
    lanes: usize,
    is_main: bool,
    text: String,
}

/// The test that `program` gives `outputs`.
pub fn test(program: &Program, outputs: &[u32]) -> String {
    let list =
        |values: &[u32]| values.iter().map(|value| format!("{value:#X}")).collect::<Vec<_>>().join(", ");
    let (source, lanes) = (source(program), program.inputs.len());
    let (inputs, size, outputs) = (list(&program.inputs), 4 * lanes, list(outputs));
    format!(
        "#--- source.hlsl
{source}#--- pipeline.yaml
Shaders: [{{ Stage: Compute, Entry: main }}]
Buffers:
  - {{ Name: In, Format: Hex32, Data: [{inputs}] }}
  - {{ Name: Out, Format: Hex32, FillSize: {size} }}
  - {{ Name: Expected, Format: Hex32, Data: [{outputs}] }}
Results: [{{ Result: Lanes, Rule: BufferExact, Actual: Out, Expected: Expected }}]
DescriptorSets:
  - Resources:
    - {{ Name: In, Kind: ByteAddressBuffer, DirectXBinding: {{ Register: 0, Space: 0 }} }}
    - {{ Name: Out, Kind: RWByteAddressBuffer, DirectXBinding: {{ Register: 0, Space: 0 }} }}
#--- end
# WAVE: {lanes}
# RUN: split-file %s %t
# RUN: %dxc_target -T cs_6_0 -Fo %t.o %t/source.hlsl
# RUN: %offloader %t/pipeline.yaml %t.o
"
    )
}

fn source(program: &Program) -> String {
    let lanes = program.inputs.len();
    let mut text = String::new();
    for (index, function) in program.functions.iter().enumerate().rev() {
        let is_main = index + 1 == program.functions.len();
        if !is_main && !text.contains(&format!("helper{index}")) {
            continue;
        }
        let mut printer = Printer { lanes, is_main, text: String::new() };
        printer.block(function, 1);
        let body = printer.text;
        let names = (if is_main { 0 } else { 2 }..FREE_VARIABLES + COUNTERS)
            .map(name)
            .filter(|name| body.contains(name));
        let mut locals: Vec<_> = names.map(|name| format!("{name} = 0")).collect();
        locals.extend(
            body.contains("array").then(|| format!("array[{ARRAY_LENGTH}] = (uint[{ARRAY_LENGTH}])0")),
        );
        let locals =
            if locals.is_empty() { String::new() } else { format!("  uint {};\n", locals.join(", ")) };
        text = if is_main {
            format!(
                "[numthreads({lanes}, 1, 1)]\nvoid main(uint thread : SV_GroupIndex) {{\n  lane = thread;\n{locals}{body}}}\n"
            )
        } else {
            format!("uint helper{index}(uint v0, inout uint v1) {{\n{locals}{body}  return v0;\n}}\n{text}")
        };
    }
    let input = if text.contains("In.") { "ByteAddressBuffer In : register(t0);\n" } else { "" };
    format!(
        "{input}RWByteAddressBuffer Out : register(u0);
static uint lane, hash;
void record(uint value) {{ hash = hash * {RECORD_FACTOR} + value; Out.Store(4 * lane, hash); }}
{text}"
    )
}

fn name(variable: usize) -> String {
    variable.checked_sub(FREE_VARIABLES).map_or(format!("v{variable}"), |depth| format!("i{depth}"))
}

impl Printer {
    fn line(&mut self, depth: usize, text: impl AsRef<str>) {
        self.text.extend(["  ".repeat(depth).as_str(), text.as_ref(), "\n"]);
    }

    fn block(&mut self, block: &Block, depth: usize) {
        block.iter().for_each(|statement| self.statement(statement, depth));
    }

    fn nest(&mut self, depth: usize, open: impl AsRef<str>, block: &Block, close: &[&str]) {
        self.line(depth, open);
        self.block(block, depth + 1);
        close.iter().for_each(|text| self.line(depth, text));
    }

    fn statement(&mut self, Statement { kind, hint, expressions, blocks }: &Statement, depth: usize) {
        let operand = expressions.first().map(|first| self.operand(first)).unwrap_or_default();
        let value = expressions.last().map(|last| self.value(last)).unwrap_or_default();
        match *kind {
            Kind::Assign(variable) => self.line(depth, format!("{} = {value};", name(variable))),
            Kind::SetElement => self.line(depth, format!("array[{operand} % {ARRAY_LENGTH}u] = {value};")),
            Kind::Record => self.line(depth, format!("record({value});")),
            Kind::Call { helper, result, shared } => {
                self.line(depth, format!("{} = helper{helper}({value}, {});", name(result), name(shared)));
            }
            Kind::If => {
                self.nest(
                    depth,
                    format!("{hint}if ({}) {{", self.condition(&expressions[0])),
                    &blocks[0],
                    &[],
                );
                if !blocks[1].is_empty() {
                    self.nest(depth, "} else {", &blocks[1], &[]);
                }
                self.line(depth, "}");
            }
            Kind::Switch(ref labels) => {
                self.line(depth, format!("switch ({value}) {{"));
                for (label, block) in labels.iter().zip(blocks) {
                    self.nest(
                        depth,
                        label.map_or("default:".to_owned(), |label| format!("case {label}:")),
                        block,
                        &[],
                    );
                }
                // A label needs a statement.
                self.line(depth, if blocks.last().is_some_and(Vec::is_empty) { ";}" } else { "}" });
            }
            Kind::For(counter) => {
                let i = name(counter);
                self.nest(
                    depth,
                    format!("{hint}for ({i} = 0; {i} < {operand}; {i}++) {{"),
                    &blocks[0],
                    &["}"],
                );
            }
            Kind::DoWhile(counter) => {
                // The bound may read the counter, so the two are sequenced.
                let i = name(counter);
                self.line(depth, format!("{i} = 0;"));
                self.nest(
                    depth,
                    format!("{hint}do {{"),
                    &blocks[0],
                    &[&format!("}} while (++{i} != 0 && {i} < {operand});")],
                );
            }
            Kind::Forever(counter) => {
                let i = name(counter);
                self.line(depth, format!("{hint}for ({i} = 0;; {i}++) {{"));
                self.nest(depth + 1, format!("if ({i} >= {operand}) {{"), &blocks[1], &["  break;", "}"]);
                self.block(&blocks[0], depth + 1);
                self.line(depth, "}");
            }
            Kind::Waterfall { counter, has_flag } => {
                let (i, done) = (name(counter), format!("done{depth}"));
                let (head, leave) = match has_flag {
                    true => (format!("bool {done} = false; !{done};"), format!("  {done} = true;")),
                    false => (";;".to_owned(), "  break;".to_owned()),
                };
                self.line(depth, format!("{i} = {value};"));
                self.line(depth, format!("{hint}for ({head}) {{"));
                self.nest(
                    depth + 1,
                    format!("if (WaveReadLaneFirst({i}) == {i}) {{"),
                    &blocks[0],
                    &[&leave, "}"],
                );
                self.line(depth, "}");
            }
            Kind::Break => self.line(depth, "break;"),
            Kind::Continue => self.line(depth, "continue;"),
            Kind::Return if self.is_main => self.line(depth, "return;"),
            Kind::Return => self.line(depth, format!("return {value};")),
        }
    }

    fn value(&self, expression: &Expression) -> String {
        let text = self.expression(expression);
        if expression.op.is_condition() { format!("uint({text})") } else { text }
    }

    fn condition(&self, expression: &Expression) -> String {
        match expression.op {
            Op::Constant(value) => (value != 0).to_string(),
            op if op.is_condition() => self.expression(expression),
            _ => format!("{} != 0", self.operand(expression)),
        }
    }

    /// A value that can stand beside any operator.
    fn operand(&self, expression: &Expression) -> String {
        use Op::*;
        let is_infix = matches!(
            expression.op,
            Add | Subtract | Multiply | BitAnd | BitXor | ShiftRight(_) | Remainder(_) | Select
        );
        if is_infix { format!("({})", self.value(expression)) } else { self.value(expression) }
    }

    fn expression(&self, Expression { op, args }: &Expression) -> String {
        let infix = |symbol: &str| format!("{} {symbol} {}", self.operand(&args[0]), self.operand(&args[1]));
        let logic =
            |symbol: &str| format!("({}) {symbol} ({})", self.condition(&args[0]), self.condition(&args[1]));
        let on_value = |function: &str| format!("{function}({})", self.value(&args[0]));
        let on_condition = |function: &str| format!("{function}({})", self.condition(&args[0]));
        match *op {
            Op::Constant(value) => format!("{value}u"),
            Op::Variable(variable) => name(variable),
            Op::Lane => "lane".to_owned(),
            Op::Input => "In.Load(4 * lane)".to_owned(),
            Op::UniformInput => "In.Load(0)".to_owned(),
            Op::Element => format!("array[{} % {ARRAY_LENGTH}u]", self.operand(&args[0])),
            Op::Add => infix("+"),
            Op::Subtract => infix("-"),
            Op::Multiply => infix("*"),
            Op::BitAnd => infix("&"),
            Op::BitXor => infix("^"),
            Op::Min => format!("min({}, {})", self.value(&args[0]), self.value(&args[1])),
            Op::ShiftRight(count) => format!("{} >> {count}", self.operand(&args[0])),
            Op::Remainder(divisor) => format!("{} % {divisor}u", self.operand(&args[0])),
            Op::Select => format!(
                "({}) ? {} : {}",
                self.condition(&args[0]),
                self.operand(&args[1]),
                self.operand(&args[2])
            ),
            Op::Less => infix("<"),
            Op::Equal => infix("=="),
            Op::Not => on_condition("!"),
            Op::And => logic("&&"),
            Op::Or => logic("||"),
            Op::Ballot if self.lanes <= 32 => on_condition("WaveActiveBallot") + ".x",
            Op::Ballot => format!("dot({}, (uint4)1)", on_condition("WaveActiveBallot")),
            Op::CountBits => on_condition("WaveActiveCountBits"),
            Op::Sum => on_value("WaveActiveSum"),
            Op::BitOr => on_value("WaveActiveBitOr"),
            Op::Max => on_value("WaveActiveMax"),
            Op::PrefixSum => on_value("WavePrefixSum"),
            Op::ReadFirst => on_value("WaveReadLaneFirst"),
            Op::IsFirst => "WaveIsFirstLane()".to_owned(),
            Op::Any => on_condition("WaveActiveAnyTrue"),
            Op::All => on_condition("WaveActiveAllTrue"),
            Op::AllEqual => on_value("WaveActiveAllEqual"),
        }
    }
}
