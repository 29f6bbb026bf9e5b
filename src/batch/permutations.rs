//! Every combination of some macros' values, by number, so that none need be stored.

/// The most permutations of one shader.
const LIMIT: usize = 1_000_000;

/// Macros, each with the values that it takes.
#[derive(Clone, Debug, Default)]
pub struct Axes<T>(pub Vec<(String, Vec<T>)>);

impl<T: PartialEq + std::fmt::Display> Axes<T> {
    /// The number of permutations, unless the axes are faulty.
    pub fn count(&self) -> Result<usize, String> {
        let mut count = 1usize;
        for (position, (name, values)) in self.0.iter().enumerate() {
            count = count.saturating_mul(values.len());
            let mut seen = std::collections::HashSet::new();
            if !crate::job::is_identifier(name) {
                return Err(format!("{name:?} cannot be the name of a macro"));
            } else if self.0[..position].iter().any(|earlier| earlier.0 == *name) {
                return Err(format!("'{name}' has two lists of values"));
            } else if values.is_empty() {
                return Err(format!("'{name}' has no values"));
            } else if count > LIMIT {
                return Err(format!(
                    "the shader has more permutations than the limit of {LIMIT}"
                ));
            } else if let Some(value) = values.iter().find(|value| !seen.insert(value.to_string()))
            {
                return Err(format!("'{name}' has the value {value} twice"));
            }
        }
        Ok(count)
    }

    /// The values in permutation `index`. The last axis changes fastest.
    pub fn nth(&self, mut index: usize) -> Vec<(&str, &T)> {
        let mut chosen = Vec::new();
        for (name, values) in self.0.iter().rev() {
            chosen.push((name.as_str(), &values[index % values.len()]));
            index /= values.len();
        }
        chosen.reverse();
        chosen
    }

    /// `shader`, with the values in permutation `index`.
    pub fn describe(&self, shader: &str, index: usize) -> String {
        let words = self
            .nth(index)
            .into_iter()
            .map(|(name, value)| format!(" -D{name}={value}"));
        shader.to_owned() + &words.collect::<String>()
    }
}
