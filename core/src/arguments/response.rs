//! The words of a response file, split as Windows splits a command line.

use std::fmt;

/// What is wrong with a response file, and on which line.
#[derive(Debug, PartialEq)]
pub enum Fault {
    Encoding { line: usize },
    OpenQuote { line: usize },
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Encoding { line } => write!(
                f,
                "line {line} is neither UTF-8 nor UTF-16 with a byte order mark"
            ),
            Self::OpenQuote { line } => write!(
                f,
                "a quote on line {line} is not closed; \
                 a backslash before a closing quote must be doubled"
            ),
        }
    }
}

/// Splits each line that is no comment.
pub fn split(text: &str) -> Result<Vec<String>, Fault> {
    let mut words = Vec::new();
    for (number, line) in (1..).zip(text.lines().flat_map(|line| line.split('\r'))) {
        if line.trim_start().starts_with('#') {
            continue;
        }
        if line.contains([char::REPLACEMENT_CHARACTER, '\0']) {
            return Err(Fault::Encoding { line: number });
        }
        if !split_line(line, &mut words) {
            return Err(Fault::OpenQuote { line: number });
        }
    }
    Ok(words)
}

/// False if the line ends inside quotes.
fn split_line(line: &str, words: &mut Vec<String>) -> bool {
    let mut word: Option<String> = None;
    let mut is_quoted = false;
    let mut characters = line.chars().peekable();
    while let Some(character) = characters.next() {
        if character.is_whitespace() && !is_quoted {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match character {
            '"' if is_quoted && characters.next_if_eq(&'"').is_some() => word.push('"'),
            '"' => is_quoted = !is_quoted,
            '\\' => {
                let count = 1 + std::iter::from_fn(|| characters.next_if_eq(&'\\')).count();
                // Backslashes pair up only before a quote, which one that is left over escapes.
                let before_quote = characters.peek() == Some(&'"');
                word.push_str(&"\\".repeat(if before_quote { count / 2 } else { count }));
                if before_quote && count % 2 == 1 {
                    word.extend(characters.next());
                }
            }
            _ => word.push(character),
        }
    }
    words.extend(word);
    !is_quoted
}

#[test]
fn words_are_those_that_windows_gives() {
    let cases: [(&str, &[&str]); 8] = [
        (
            r#""a b"  c\d \\host\share"#,
            &["a b", r"c\d", r"\\host\share"],
        ),
        (r#""out dir\\" x"#, &[r"out dir\", "x"]),
        (r#"a\\\"b c"#, &[r#"a\"b"#, "c"]),
        (r#"a\\\\"b c" d"#, &[r"a\\b c", "d"]),
        (
            r#"-DS=\"x\" "-DT=""y z""""#,
            &[r#"-DS="x""#, r#"-DT="y z""#],
        ),
        (r#"-I "" x"#, &["-I", "", "x"]),
        ("a\r\n  # \"b\rc\td\\\n", &["a", "c", r"d\"]),
        ("a #b", &["a", "#b"]),
    ];
    for (text, words) in cases {
        assert_eq!(split(text).unwrap(), words, "{text}");
    }
    assert_eq!(split("a\n\"dir\\\" b"), Err(Fault::OpenQuote { line: 2 }));
}
