//! Turns a rule's settled margin, and what is known of its open ticks, into its verdict.

use crate::rules::{Parts, Rule};
use crate::watch::Suspense;
use crate::{Interval, Real, Status, Storage, Verdict, automaton};

impl<R: Real> Rule<R> {
    #[inline(always)]
    pub fn settled_status(&self, settled: Interval<R>, suspense: Suspense) -> Status<R> {
        let forecast = &self.forecast;
        if self.ticks <= forecast.fails_until {
            return Status { verdict: Verdict::Violated, robustness: settled.hi.lesser(forecast.margin) };
        }
        let doubtful = self.ticks < forecast.doubtful_until;
        match settled.status() {
            Status { verdict: Verdict::Satisfied, .. } if self.blind && (suspense.undecided || doubtful) => {
                Interval::UNKNOWN.status()
            }
            Status { verdict: Verdict::Satisfied, robustness } if suspense.owing || doubtful => {
                Status { verdict: Verdict::Pending, robustness }
            }
            status => status,
        }
    }

    /// The status of an automaton, or of a rule whose first tick has not settled.
    #[inline(never)]
    pub fn unsettled_status<S: Storage>(&self, parts: &Parts<R, S>, suspense: Suspense) -> Option<Status<R>> {
        if self.root.is_none() {
            let (bounds, open) = automaton::so_far(self.states.of(&parts.states)?);
            return Some(self.open_status(bounds, open));
        }
        let newest = self.watchers.of(&parts.watchers)?.iter().map(|watcher| watcher.newest(&parts.values));
        Some(self.early_status(suspense, || newest.reduce(R::lesser).unwrap_or(R::ZERO)))
    }

    /// The status before the first tick has settled. `newest` gives a lower bound on the newest tick.
    #[inline(always)]
    pub fn early_status(&self, suspense: Suspense, newest: impl FnOnce() -> R) -> Status<R> {
        if suspense.undecided || self.ticks < self.forecast.doubtful_until {
            self.open_status(Interval::UNKNOWN, true)
        } else {
            self.open_status(Interval::of(newest()), true)
        }
    }

    /// The status from bounds on the robustness, which the future can still narrow if they are `open`.
    #[inline(always)]
    pub fn open_status(&self, mut bounds: Interval<R>, open: bool) -> Status<R> {
        if self.ticks <= self.forecast.fails_until {
            bounds.hi = bounds.hi.lesser(self.forecast.margin);
        }
        let is_pending = bounds.decided().is_none() && open && !self.blind;
        if is_pending { Status { verdict: Verdict::Pending, robustness: bounds.hi } } else { bounds.status() }
    }
}
