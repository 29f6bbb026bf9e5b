//! Half-typed code gets an output or a located error, never a fault of the compiler's own.
//! `MUTANTS=100000` runs a longer search.

use fastrand::Rng;

use crate::diagnostics::shaders;
use crate::{compile, compiler, files, messages};

/// Words, and single other characters. Comments are left out.
fn tokens(source: &str) -> Vec<&str> {
    let is_word = |next: char| next.is_alphanumeric() || next == '_';
    let code = source
        .lines()
        .map(|line| line.split("//").next().unwrap_or_default());
    let mut tokens = Vec::new();
    for mut rest in code {
        while let Some(first) = rest.chars().next() {
            let len = if is_word(first) {
                rest.find(|next| !is_word(next)).unwrap_or(rest.len())
            } else {
                first.len_utf8()
            };
            tokens.push(rest.split_at(len).0);
            rest = rest.split_at(len).1;
        }
        tokens.push("\n");
    }
    tokens
}

/// One slip of an editor. Swapping like for like gets past the parser, to the later stages.
fn mutate<'a>(tokens: &mut Vec<&'a str>, vocabulary: &[&'a str], random: &mut Rng) {
    let at = random.usize(..tokens.len());
    let end = (at + random.usize(1..8)).min(tokens.len());
    let class = |token: &str| {
        token
            .chars()
            .next()
            .map(|first| (first.is_alphabetic(), first.is_numeric()))
    };
    match random.u8(..10) {
        0 => tokens.truncate(at + 1),
        1 if end - at < tokens.len() => drop(tokens.drain(at..end)),
        2 => tokens.insert(at, vocabulary[random.usize(..vocabulary.len())]),
        3 => drop(tokens.splice(at..at, tokens[at..end].to_vec())),
        choice => {
            let Some(at) = (at..tokens.len()).find(|&at| class(tokens[at]) != Some((false, false)))
            else {
                return;
            };
            let pool = if choice < 8 { &tokens[..] } else { vocabulary };
            let alike = std::iter::repeat_with(|| pool[random.usize(..pool.len())])
                .take(64)
                .find(|&other| class(other) == class(tokens[at]));
            tokens[at] = alike.unwrap_or(tokens[at]);
        }
    }
}

#[test]
fn mutants_never_upset_the_compiler() {
    let tests = files("shaders/language", "test");
    let faulty = files("tests/hlsl/diagnostics", "hlsl");
    let sound = tests.iter().map(|(_, text)| {
        let source = text
            .split("#--- ")
            .find_map(|part| part.strip_prefix("source.hlsl"))
            .unwrap();
        ("-T cs_6_6", source.to_owned())
    });
    let seeds: Vec<_> = sound
        .chain(faulty.iter().flat_map(|(_, text)| shaders(text)))
        .collect();
    let seeds: Vec<_> = seeds
        .iter()
        .map(|(flags, source)| (flags, tokens(source.trim_start())))
        .collect();
    let vocabulary: Vec<_> = seeds
        .iter()
        .flat_map(|(_, tokens)| tokens)
        .copied()
        .collect();
    let count = std::env::var("MUTANTS").map_or(1000, |count| count.parse().unwrap());
    let mut compiled = 0;
    for seed in 0..count {
        let mut random = Rng::with_seed(seed);
        let (flags, mut tokens) = seeds[random.usize(..seeds.len())].clone();
        for _ in 0..random.u8(1..3) {
            mutate(&mut tokens, &vocabulary, &mut random);
        }
        let source = tokens.concat();
        let targets = [
            "",
            " -Zi -Qembed_debug",
            " -spirv -fspv-target-env=vulkan1.2",
        ];
        let target = targets[random.usize(..targets.len())];
        let flags = &format!("{flags}{target}");
        let result = compile(&compiler(&[("a.hlsl", &source)]), "a.hlsl", flags);
        let said = messages(&result);
        let is_located = result.is_ok() || said.contains("a.hlsl:") || source.trim().is_empty();
        assert!(
            is_located && !said.contains("internal error"),
            "seed {seed}, {flags}:\n{source}\n{said}"
        );
        compiled += u64::from(result.is_ok());
    }
    assert!(
        compiled > count / 50,
        "only {compiled} mutants reach the back end"
    );
}
