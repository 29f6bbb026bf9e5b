//! A sort that leaves equal items in the order that Microsoft's `std::sort` does.
//!
//! That is a quicksort with a three-way partition, which leaves runs of up to 32 to a stable sort.
//! Its last resort, a heap sort, needs more bad pivots than a signature has room for.

use std::cmp::Ordering;
use std::ops::Range;

const LONGEST_STABLE_RUN: usize = 32;

pub fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K + Copy) {
    if items.len() <= LONGEST_STABLE_RUN {
        return items.sort_by_key(key);
    }
    let middle = choose_pivot(items, key);
    let equal = partition(items, middle, key);
    sort_by_key(&mut items[..equal.start], key);
    sort_by_key(&mut items[equal.end..], key);
}

/// Moves the median of three items to the middle, or in a long list the median of three such
/// medians.
fn choose_pivot<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) -> usize {
    let middle = items.len() / 2;
    let last = items.len() - 1;
    let step = items.len() / 8;
    let mut order = |a: usize, b: usize, c: usize| {
        for (low, high) in [(a, b), (b, c), (a, b)] {
            if key(&items[high]) < key(&items[low]) {
                items.swap(low, high);
            }
        }
    };
    if last > 40 {
        order(0, step, 2 * step);
        order(middle - step, middle, middle + step);
        order(last - 2 * step, last - step, last);
        order(step, middle, last - step);
    } else {
        order(0, middle, last);
    }
    middle
}

/// Puts the lesser items first and the greater last, working outwards from `middle`. Gives the
/// range between them.
fn partition<T, K: Ord>(items: &mut [T], middle: usize, key: impl Fn(&T) -> K) -> Range<usize> {
    let pivot = key(&items[middle]);
    let is_equal = |item: &&T| key(item) == pivot;
    let mut equal = Range {
        start: middle - items[..middle].iter().rev().take_while(is_equal).count(),
        end: middle + items[middle..].iter().take_while(is_equal).count(),
    };
    let mut done = equal.clone();
    loop {
        // Grow what is done in both directions, up to an item that is on the wrong side.
        while let Some(order @ (Ordering::Equal | Ordering::Greater)) =
            items.get(done.end).map(|item| key(item).cmp(&pivot))
        {
            if order.is_eq() {
                items.swap(equal.end, done.end);
                equal.end += 1;
            }
            done.end += 1;
        }
        while let Some(order @ (Ordering::Equal | Ordering::Less)) =
            items[..done.start].last().map(|item| key(item).cmp(&pivot))
        {
            done.start -= 1;
            if order.is_eq() {
                equal.start -= 1;
                items.swap(equal.start, done.start);
            }
        }
        match (done.start > 0, done.end < items.len()) {
            (false, false) => return equal,
            (true, true) => {
                done.start -= 1;
                items.swap(done.start, done.end);
                done.end += 1;
            }
            // With no partner to swap with, the item passes the equal ones, which move along by
            // one.
            (false, true) => {
                if equal.end != done.end {
                    items.swap(equal.start, equal.end);
                }
                items.swap(equal.start, done.end);
                equal = equal.start + 1..equal.end + 1;
                done.end += 1;
            }
            (true, false) => {
                done.start -= 1;
                equal = equal.start - 1..equal.end - 1;
                items.swap(done.start, equal.start);
                items.swap(equal.start, equal.end);
            }
        }
    }
}
