//! Robustness that may be only partly known.

use serde::{Deserialize, Serialize};

use crate::program::Quantifier;
use crate::{Real, Status, Verdict};

/// The bounds on a robustness. They are equal when it is known, and never NaN.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[repr(C)]
pub struct Interval<R = f64> {
    /// The least that it can be.
    pub lo: R,
    /// The most that it can be.
    pub hi: R,
}

impl<R: Real> Interval<R> {
    /// Nothing is known.
    pub const UNKNOWN: Self = Self { lo: R::NEG_INFINITY, hi: R::INFINITY };
    /// It holds by an infinite margin.
    pub const TRUE: Self = Self { lo: R::INFINITY, hi: R::INFINITY };
    /// It fails by an infinite margin.
    pub const FALSE: Self = Self { lo: R::NEG_INFINITY, hi: R::NEG_INFINITY };

    /// A known margin, or [`Self::UNKNOWN`] for NaN.
    #[inline(always)]
    pub fn of(margin: R) -> Self {
        Self { lo: margin.greater(R::NEG_INFINITY), hi: margin.lesser(R::INFINITY) }
    }

    /// [`Self::TRUE`] or [`Self::FALSE`].
    #[inline(always)]
    pub fn from_bool(holds: bool) -> Self {
        if holds { Self::TRUE } else { Self::FALSE }
    }

    /// Whether it is certain to hold.
    #[inline(always)]
    pub fn holds(self) -> bool {
        self.lo >= R::ZERO
    }

    /// Whether it is certain to fail.
    #[inline(always)]
    pub fn fails(self) -> bool {
        self.hi < R::ZERO
    }

    /// The bound nearer to zero, once both lie on one side of it.
    #[inline]
    pub fn decided(self) -> Option<R> {
        if self.fails() { Some(self.hi) } else { self.holds().then_some(self.lo) }
    }

    /// The minimum, bound by bound.
    #[inline(always)]
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        Self { lo: self.lo.lesser(other.lo), hi: self.hi.lesser(other.hi) }
    }

    /// The maximum, bound by bound.
    #[inline(always)]
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        Self { lo: self.lo.greater(other.lo), hi: self.hi.greater(other.hi) }
    }

    /// What a tick says whose window has closed.
    #[inline(always)]
    pub(crate) fn status(self) -> Status<R> {
        let (verdict, robustness) = match self {
            _ if self.holds() => (Verdict::Satisfied, self.lo),
            _ if self.fails() => (Verdict::Violated, self.hi),
            _ => {
                core::hint::cold_path();
                (Verdict::Unknown, R::NAN)
            }
        };
        Status { verdict, robustness }
    }

    /// The same truth, by infinite margins.
    #[inline]
    pub(crate) fn signs(self) -> Self {
        Self { lo: Self::from_bool(self.holds()).lo, hi: Self::from_bool(!self.fails()).hi }
    }

    /// The quantifier over nothing.
    #[inline(always)]
    pub(crate) fn empty(quantifier: Quantifier) -> Self {
        Self::from_bool(quantifier == Quantifier::Every)
    }

    /// The quantifier over two values.
    #[inline(always)]
    pub(crate) fn join(self, quantifier: Quantifier, other: Self) -> Self {
        match quantifier {
            Quantifier::Any => self.or(other),
            Quantifier::Every => self.and(other),
        }
    }

    /// One step of `until` or `since`: `goal or (hold and self)`, or its dual.
    #[inline(always)]
    pub(crate) fn extend(self, quantifier: Quantifier, hold: Self, goal: Self) -> Self {
        goal.join(quantifier, hold.join(quantifier.dual(), self))
    }
}
