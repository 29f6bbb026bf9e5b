//! Delta debugging: makes a program smaller for as long as it stays interesting.
//!
//! A pass visits the places where it could cut, always in the same order, and asks a [`Chooser`]
//! about each. [`reduce`] tries them all at once, then halves of them, and so on down to single
//! places.

mod flat;

use std::ops::Range;

pub use flat::PASSES;

/// A named way to make a program of type `P` smaller.
pub struct DeltaPass<P> {
    /// Its name for `--delta-passes`.
    pub name: &'static str,
    /// Makes the cuts that the chooser allows.
    pub run: fn(&mut P, &mut Chooser),
}

/// Says which of a pass's places to cut, and counts them.
pub struct Chooser {
    chosen: Range<usize>,
    asked: usize,
}

impl Chooser {
    /// Whether to cut at the next place.
    pub fn cuts(&mut self) -> bool {
        self.asked += 1;
        self.chosen.contains(&(self.asked - 1))
    }
}

impl<P: Clone> DeltaPass<P> {
    /// `program` cut at the `chosen` places, and how many places it had.
    pub fn cut(&self, program: &P, chosen: Range<usize>) -> (P, usize) {
        let mut candidate = program.clone();
        let mut chooser = Chooser { chosen, asked: 0 };
        (self.run)(&mut candidate, &mut chooser);
        (candidate, chooser.asked)
    }
}

/// What [`reduce`] needs to know about programs.
pub trait Judge<P> {
    /// Why a reduction cannot go on.
    type Error;

    /// Whether `candidate`, which `pass` made, takes the place of the best program so far.
    fn accepts(&mut self, candidate: &P, pass: &str) -> Result<bool, Self::Error>;

    /// The size of the best program so far.
    fn size(&self) -> usize;
}

/// Runs `passes` over `program`, round after round, until a round leaves it no smaller.
pub fn reduce<P: Clone, J: Judge<P>>(
    mut program: P,
    passes: &[&DeltaPass<P>],
    judge: &mut J,
) -> Result<P, J::Error> {
    loop {
        let before = judge.size();
        for pass in passes {
            run_pass(&mut program, pass, judge)?;
        }
        if judge.size() >= before {
            return Ok(program);
        }
    }
}

/// Goes from the last place to the first. So uses go before what they use, and a cut renumbers no
/// place that is still to be tried.
fn run_pass<P: Clone, J: Judge<P>>(
    program: &mut P,
    pass: &DeltaPass<P>,
    judge: &mut J,
) -> Result<(), J::Error> {
    let count = |program: &P| {
        let (_, places) = pass.cut(program, 0..0);
        places
    };
    let mut chunk = count(program);
    while chunk > 0 {
        let mut end = count(program);
        while end > 0 {
            let start = end.saturating_sub(chunk);
            let (candidate, places) = pass.cut(program, start..end);
            if start < places && judge.accepts(&candidate, pass.name)? {
                *program = candidate;
            }
            end = start;
        }
        chunk = chunk.min(count(program).max(2)) / 2;
    }
    Ok(())
}
