//! Sliding windows in constant worst-case time: van Herk's method, in blocks of half a window.
//!
//! The ring holds two blocks. Each tick extends the prefix of the block being written, and turns one cell
//! of the other block, newest first, into a suffix. A window is then a suffix of the block being
//! overwritten, the whole block after that, and the prefix.
//!
//! A block is followed by the first cell of the next, or by a spare one that holds the identity. Running into that
//! is harmless, since taking an element twice changes nothing.

use crate::program::{Direction, Quantifier};
use crate::storage::Span;
use crate::{Interval, Real};

/// The prefix, and the total of the block before it.
pub(crate) type Registers<T> = [T; 2];

/// `[hold, goal]`, which stands for the map `z ↦ goal or (hold and z)`. Such maps compose, which makes
/// `until` and `since` a window like any other.
pub(crate) type Link<R> = [Interval<R>; 2];

/// Where a window stands in its ring. Positions count elements from the start of the table of cells.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor {
    first: u32,
    block: u32,
    write: u32,
    /// Where the block being written ends.
    end: u32,
    /// The ring's first position plus its last. The cell that becomes a suffix mirrors the one written.
    mirror: u32,
    /// An odd window is one longer than the two blocks, so its suffix begins at the cell being overwritten.
    /// An even one's begins at the next.
    is_even: bool,
}

/// The elements in the ring of a window over `len` ticks.
pub(crate) fn ring_len(len: u32) -> usize {
    (len | 1) as usize
}

impl Cursor {
    pub const IDLE: Self = Self { first: 0, block: 0, write: 0, end: 0, mirror: 0, is_even: false };

    /// At the start of a delay line, which is a ring of one block.
    pub fn line(Span { start, len }: Span) -> Self {
        Self { first: start, block: len, write: start, end: start + len, ..Self::IDLE }
    }

    /// Adds `element` to a delay line, and returns the oldest.
    #[inline(always)]
    pub fn delay<T>(&mut self, cells: &mut [T], element: T) -> Option<T> {
        let cell = cells.get_mut(self.write as usize)?;
        self.write += 1;
        if self.write == self.end {
            core::hint::cold_path();
            self.write = self.first;
        }
        Some(core::mem::replace(cell, element))
    }

    /// At the start of a ring, whose elements and registers must all be the identity.
    pub fn new(first: u32, len: u32) -> Self {
        let block = len / 2;
        Self {
            first,
            block,
            write: first,
            end: first + block,
            mirror: 2 * (first + block) - 1,
            is_even: len.is_multiple_of(2),
        }
    }

    /// Adds `element`, and returns the combination of the window.
    #[inline(always)]
    fn push<T: Copy>(
        &mut self,
        [prefix, total]: Registers<&mut T>,
        cells: &mut [T],
        (element, identity): (T, T),
        combine: impl Fn(T, T) -> T,
    ) -> Option<T> {
        let (write, mirror) = (self.write as usize, self.mirror.wrapping_sub(self.write) as usize);
        let pair: &mut [T; 2] = cells.get_mut(write..write + 2)?.try_into().ok()?;
        let oldest = *pair.get(usize::from(self.is_even))?;
        pair[0] = element;
        *prefix = combine(*prefix, element);
        let result = combine(oldest, combine(*total, *prefix));

        let [mirrored, suffix] = cells.get_mut(mirror..mirror + 2)? else { return None };
        *mirrored = combine(*mirrored, *suffix);

        self.write += 1;
        if self.write == self.end {
            core::hint::cold_path();
            (*total, *prefix) = (*prefix, identity);
            self.write = core::hint::select_unpredictable(write > mirror, self.first, self.write);
            self.end = self.write + self.block;
        }
        Some(result)
    }

    /// The best or the worst of the window.
    #[inline(always)]
    pub fn extreme<R: Real>(
        &mut self,
        quantifier: Quantifier,
        registers: Registers<&mut Interval<R>>,
        cells: &mut [Interval<R>],
        input: Interval<R>,
    ) -> Option<Interval<R>> {
        self.push(registers, cells, (input, Interval::empty(quantifier)), |a, b| a.join(quantifier, b))
    }

    /// `until` from the window's oldest tick, or `since` from its newest.
    #[inline(always)]
    pub fn chain<R: Real>(
        &mut self,
        (quantifier, direction): (Quantifier, Direction),
        registers: Registers<&mut Link<R>>,
        cells: &mut [Interval<R>],
        link: Link<R>,
    ) -> Option<Interval<R>> {
        let compose = |older: Link<R>, newer: Link<R>| {
            let ([outer_hold, outer_goal], [inner_hold, inner_goal]) = match direction {
                Direction::Future => (older, newer),
                Direction::Past => (newer, older),
            };
            [
                outer_hold.join(quantifier.dual(), inner_hold),
                inner_goal.extend(quantifier, outer_hold, outer_goal),
            ]
        };
        self.push(registers, cells.as_chunks_mut().0, (link, empty_link(quantifier)), compose)
            .map(|[_, goal]| goal)
    }
}

#[inline(always)]
pub(crate) fn empty_link<R: Real>(quantifier: Quantifier) -> Link<R> {
    [Interval::empty(quantifier.dual()), Interval::empty(quantifier)]
}
