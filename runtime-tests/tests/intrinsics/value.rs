//! The values in a table, such as `float2{1, -inf}`.

use anyhow::{Context, Result, bail, ensure};
use testcase::Format;

/// A scalar type, and how a buffer holds it.
#[derive(Debug, PartialEq)]
pub struct Scalar {
    pub name: &'static str,
    pub stored: &'static str,
    pub format: Format,
}

const fn scalar(name: &'static str, stored: &'static str, format: Format) -> Scalar {
    Scalar {
        name,
        stored,
        format,
    }
}

/// A name comes before those that it starts with.
const SCALARS: &[Scalar] = &[
    scalar("bool", "uint", Format::UInt32),
    scalar("half", "float16_t", Format::Float16),
    scalar("float", "float", Format::Float32),
    scalar("double", "double", Format::Float64),
    scalar("int8_t4_packed", "uint", Format::UInt32),
    scalar("int16_t", "int16_t", Format::Int16),
    scalar("int64_t", "int64_t", Format::Int64),
    scalar("int", "int", Format::Int32),
    scalar("uint8_t4_packed", "uint", Format::UInt32),
    scalar("uint16_t", "uint16_t", Format::UInt16),
    scalar("uint64_t", "uint64_t", Format::UInt64),
    scalar("uint", "uint", Format::UInt32),
    scalar("min16float", "float", Format::Float32),
    scalar("min16int", "int", Format::Int32),
    scalar("min16uint", "uint", Format::UInt32),
];

#[derive(Clone, Copy, Debug)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    fn parse(text: &str, format: Format) -> Result<Self> {
        Ok(match (text, text.strip_prefix("0x")) {
            _ if format.is_float() => Self::Float(text.parse()?),
            ("false", _) => Self::Integer(0),
            ("true", _) => Self::Integer(1),
            (_, Some(digits)) => Self::Integer(i128::from_str_radix(digits, 16)?),
            (_, None) => Self::Integer(text.parse()?),
        })
    }

    /// As a `.test` file writes it.
    pub fn to_yaml(self, format: Format) -> String {
        match self {
            Self::Integer(value) => value.to_string(),
            Self::Float(value) if format == Format::Float16 => {
                half::f16::from_f64(value).to_bits().to_string()
            }
            Self::Float(value) => format!("{value:?}"),
        }
    }

    /// A constant that converts to it.
    pub fn to_hlsl(self) -> String {
        match self {
            Self::Integer(value) => format!("{:#x}ull", value as u64),
            Self::Float(value) if value.is_finite() => format!("{value:?}L"),
            Self::Float(value) => format!("asfloat({:#x}u)", (value as f32).to_bits()),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Value {
    /// The whole type, as HLSL spells it.
    pub ty: String,
    pub scalar: &'static Scalar,
    /// What picks each component, in the order that a constructor takes them: `[1][0]`, or nothing
    /// for a scalar.
    pub subscripts: Vec<String>,
    /// The components in each lane, or once for all lanes. Empty where only ops are compared.
    pub lanes: Vec<Vec<Number>>,
}

impl Value {
    /// Reads `ty{contents}`.
    pub fn parse(ty: &str, contents: &str) -> Result<Self> {
        let split = |scalar: &'static Scalar| Some((scalar, ty.strip_prefix(scalar.name)?));
        let (scalar, shape) = SCALARS
            .iter()
            .find_map(split)
            .with_context(|| format!("`{ty}` is no type"))?;
        let subscripts: Vec<_> = match *shape.as_bytes() {
            [] => vec![String::new()],
            [length @ b'1'..=b'4'] => (0..length - b'0')
                .map(|index| format!("[{index}]"))
                .collect(),
            [rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => (0..rows - b'0')
                .flat_map(|row| (0..columns - b'0').map(move |column| format!("[{row}][{column}]")))
                .collect(),
            _ => bail!("`{ty}` is no type"),
        };
        let mut lanes = Vec::new();
        for lane in contents.split_terminator(';') {
            let numbers = lane
                .split(',')
                .map(|text| Number::parse(text.trim(), scalar.format));
            let numbers = numbers
                .collect::<Result<Vec<_>>>()
                .with_context(|| format!("in `{lane}`"))?;
            ensure!(
                numbers.len() == subscripts.len(),
                "a `{ty}` has {} components",
                subscripts.len()
            );
            lanes.push(numbers);
        }
        Ok(Self {
            ty: ty.to_owned(),
            scalar,
            subscripts,
            lanes,
        })
    }

    /// One component in each of `lane_count` lanes.
    pub fn across_lanes(&self, component: usize, lane_count: usize) -> Vec<Option<Number>> {
        let mut lanes = self.lanes.iter().cycle();
        (0..lane_count)
            .map(|_| lanes.next().map(|numbers| numbers[component]))
            .collect()
    }
}
