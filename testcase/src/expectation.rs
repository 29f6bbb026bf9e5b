//! The rules that compare two buffers, and the value-by-value account of a failure.

use crate::yaml::Node;
use crate::{Buffer, Format, Pipeline, Result};
use std::fmt;

/// When a value counts as the expected one.
///
/// Under both float rules, zeros of either sign are equal, so are all NaNs, and a 32- or 64-bit
/// denormal may be flushed to zero unless the test says `DenormMode: Preserve` or `FTZ`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    /// The bits are equal.
    Exact,
    /// At most this many representable values lie between the two.
    Ulps(u64),
    /// They differ by less than this.
    Epsilon(f64),
}

/// One entry of a test's `Results`.
#[derive(Clone, Debug, PartialEq)]
pub struct Expectation {
    /// The index of the buffer that the shader writes.
    pub actual: usize,
    /// The index of the buffer that it should then equal.
    pub expected: usize,
    /// How close is close enough.
    pub rule: Rule,
    /// Two floats that are both at most this far from zero are equal.
    pub zero_tolerance: f64,
    /// Whether a zero is accepted for an expected denormal.
    pub may_flush: bool,
}

/// One value that is not as expected.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// Where it is: `Out[5]`, or `Out[1][5]` in an array of buffers. Most tests write one value a
    /// lane.
    pub place: String,
    /// The value in the test, or `nothing` past its end.
    pub expected: String,
    /// The value that the shader left.
    pub actual: String,
}

/// Why a run failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// One line that sums it up.
    pub summary: String,
    /// Every wrong value.
    pub differences: Vec<Difference>,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 32;
        f.write_str(&self.summary)?;
        for Difference {
            place,
            expected,
            actual,
        } in self.differences.iter().take(SHOWN)
        {
            write!(f, "\n  {place}: expected {expected}, got {actual}")?;
        }
        match self.differences.len().saturating_sub(SHOWN) {
            0 => Ok(()),
            rest => write!(f, "\n  and {rest} more"),
        }
    }
}

impl Expectation {
    pub(crate) fn read(node: &Node, pipeline: &Pipeline) -> Result<Self> {
        let expected = pipeline.buffer_named(node.field("Expected")?)?;
        let rule = match node.field("Rule")?.text()? {
            "BufferExact" => Rule::Exact,
            "BufferFloatULP" => Rule::Ulps(node.field("ULPT")?.number()?),
            "BufferFloatEpsilon" => Rule::Epsilon(node.field("Epsilon")?.number()?),
            other => return Err(node.error(format!("`{other}` is not a rule"))),
        };
        if rule != Rule::Exact && !pipeline.buffers[expected].format.is_float() {
            return Err(node.error("this rule compares only floating-point buffers"));
        }
        Ok(Self {
            actual: pipeline.buffer_named(node.field("Actual")?)?,
            expected,
            rule,
            zero_tolerance: node.number_or("ZeroTolerance", 0.0)?,
            may_flush: node.choice_or(
                "DenormMode",
                &[("Any", true), ("FTZ", false), ("Preserve", false)],
                true,
            )?,
        })
    }

    /// The values of the actual buffer that break the rule, read in the format of the expected one.
    pub fn differences(&self, buffers: &[Buffer]) -> Vec<Difference> {
        let actual = &buffers[self.actual];
        let expected = &buffers[self.expected];
        let format = expected.format;
        let values = |buffer: &Buffer, resource: usize| -> Vec<u64> {
            buffer
                .contents
                .get(resource)
                .into_iter()
                .flat_map(|bytes| format.values(bytes))
                .collect()
        };
        let show =
            |value: Option<&u64>| value.map_or("nothing".to_owned(), |&bits| format.show(bits));
        let resources = actual.contents.len().max(expected.contents.len());
        let mut differences = Vec::new();
        for resource in 0..resources {
            let name = if resources > 1 {
                format!("{}[{resource}]", actual.name)
            } else {
                actual.name.clone()
            };
            let got = values(actual, resource);
            let wanted = values(expected, resource);
            for index in 0..got.len().max(wanted.len()) {
                let got = got.get(index);
                let wanted = wanted.get(index);
                if !got
                    .zip(wanted)
                    .is_some_and(|(&got, &wanted)| self.accepts(format, got, wanted))
                {
                    let place = format!("{name}[{index}]");
                    differences.push(Difference {
                        place,
                        expected: show(wanted),
                        actual: show(got),
                    });
                }
            }
        }
        differences
    }

    fn accepts(&self, format: Format, actual_bits: u64, expected_bits: u64) -> bool {
        if self.rule == Rule::Exact {
            return actual_bits == expected_bits;
        }
        let actual = format.to_float(actual_bits);
        let expected = format.to_float(expected_bits);
        if actual.is_nan() || expected.is_nan() {
            return actual.is_nan() && expected.is_nan();
        }
        let sign = 1 << (8 * format.size() - 1);
        let is_denormal = match format.size() {
            2 => false, // Direct3D preserves them.
            4 => (expected as f32).is_subnormal(),
            _ => expected.is_subnormal(),
        };
        let is_flushed = self.may_flush && is_denormal && actual_bits == expected_bits & sign;
        if actual == expected
            || is_flushed
            || actual.abs().max(expected.abs()) <= self.zero_tolerance
        {
            return true;
        }
        let rank = |bits: u64| {
            if bits & sign == 0 {
                i128::from(bits)
            } else {
                -i128::from(bits ^ sign)
            }
        };
        match self.rule {
            Rule::Ulps(limit) => rank(actual_bits).abs_diff(rank(expected_bits)) <= limit.into(),
            Rule::Epsilon(limit) => (actual - expected).abs() < limit,
            Rule::Exact => false,
        }
    }
}
