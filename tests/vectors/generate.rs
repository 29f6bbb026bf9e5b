//! Seeded shaders for model 6.9 that compute on vectors of any length.

use fastrand::Rng;

const VARIABLES: [&str; 4] = ["a", "b", "c", "d"];

/// The flags that they are compiled with.
pub const FLAGS: [&str; 3] = ["-T", "cs_6_9", "-enable-16bit-types"];

pub fn shader(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let types = ["float", "float", "uint", "int", "half", "double", "int64_t"];
    let ty = rng.choice(types).unwrap();
    let len = rng.choice([2, 3, 4, 4, 5, 7, 8, 13]).unwrap();
    let mut generator = Generator { rng, ty, len };
    let body = generator.statements(8, 2);
    format!(
        "typedef {ty} S; typedef vector<S, {len}> V;
        RWByteAddressBuffer raw; ByteAddressBuffer fixed;
        struct Record {{ S tag; V values; }}; RWStructuredBuffer<Record> records;
        [numthreads(8, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {{
            V a = fixed.Load<V>(id.x), b = raw.Load<V>(id.y), c = records[id.z].values, d = 1;
            {body}
            raw.Store(id.x, a); records[id.y].values = b; raw.Store(1024, c + d);
        }}"
    )
}

struct Generator {
    rng: Rng,
    ty: &'static str,
    len: usize,
}

impl Generator {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }

    fn statements(&mut self, most: usize, depth: u32) -> String {
        let count = self.rng.usize(1..=most);
        (0..count).map(|_| self.statement(depth) + "\n").collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        let to = self.pick(&VARIABLES);
        let index = self.rng.usize(..self.len);
        match self.rng.u32(..if depth == 0 { 8 } else { 11 }) {
            0..4 => format!("{to} = {};", self.vector(3)),
            4 => format!("{to}[{index}] = {};", self.scalar()),
            5 => format!("raw.Store({}, {});", self.address(), self.vector(2)),
            6 => format!("raw.Store({}, {});", self.address(), self.scalar()),
            // Components that are alike, but that depend on each other or have effects between.
            7 => {
                let step = self.pick(&[
                    "@[i] = @[i - 1] * @[i];",
                    "{ @[i] += b[i]; raw.Store(id.z + 8 * i, @[i]); }",
                    "{ @[i] = WaveActiveSum(@[i]); DeviceMemoryBarrier(); }",
                    "@[i] = raw.Load<S>(id.y + sizeof(S) * i);",
                ]);
                let step = step.replace('@', to);
                format!("[unroll] for (uint i = 1; i < {}; i++) {step}", self.len)
            }
            8 => format!(
                "[branch] if ({} > 2) {{ {} }} else {{ {} }}",
                self.scalar(),
                self.statements(3, depth - 1),
                self.statements(1, depth - 1)
            ),
            9 => format!(
                "for (uint n{depth} = 0; n{depth} < id.z; n{depth}++) {{ {} }}",
                self.statements(3, depth - 1)
            ),
            _ => format!(
                "switch (id.y) {{ case 1: case 2: break; case 3: {} break; default: {} }}",
                self.statements(2, depth - 1),
                self.statements(1, depth - 1)
            ),
        }
    }

    fn address(&mut self) -> String {
        let base = self.pick(&["0", "id.x", "id.y * 8"]);
        format!("{base} + {}", 8 * self.rng.u32(..6))
    }

    fn scalar(&mut self) -> String {
        match self.rng.u32(..4) {
            0 => "(S)id.y".into(),
            _ => format!("{}[{}]", self.pick(&VARIABLES), self.rng.usize(..self.len)),
        }
    }

    fn vector(&mut self, depth: u32) -> String {
        let form = match self.rng.u32(..if depth == 0 { 9 } else { 24 }) {
            0..4 => return self.pick(&VARIABLES).into(),
            4 => return format!("raw.Load<V>({})", self.address()),
            5 => return format!("(V){}", self.scalar()),
            6 => return self.each_component(|this| this.rng.u32(2..9).to_string()),
            7 => return self.each_component(Self::scalar),
            8 => {
                let from = self.pick(&VARIABLES);
                let component = |this: &mut Self| format!("{from}[{}]", this.rng.usize(..this.len));
                return self.each_component(component);
            }
            9..18 => self.pick(&[
                "(@ + @)",
                "(@ - @)",
                "(@ * @)",
                "min(@, @)",
                "mad(@, @, @)",
                "select(@ < @, @, @)",
                "(V)(@ != @)",
            ]),
            18..20 => self.pick(&[
                "WaveActiveMax(@)",
                "WaveReadLaneAt(@, id.z)",
                "WavePrefixSum(@)",
            ]),
            _ => match self.ty {
                "float" | "half" => self.pick(&["sqrt(@)", "smoothstep(@, @, @)", "(V)isnan(@)"]),
                "double" => self.pick(&["fma(@, @, @)", "(@ / @)", "abs(@)"]),
                _ => self.pick(&["(@ << @)", "(@ ^ @)", "(V)countbits(@)"]),
            },
        };
        let mut pieces = form.split('@');
        let first = pieces.next().unwrap().to_owned();
        pieces.fold(first, |text, piece| text + &self.vector(depth - 1) + piece)
    }

    fn each_component(&mut self, mut component: impl FnMut(&mut Self) -> String) -> String {
        let components: Vec<_> = (0..self.len).map(|_| component(self)).collect();
        format!("V({})", components.join(", "))
    }
}
