//! Early verdicts in constant time, for rules made of `trigger -> response` parts.
//!
//! When one open tick of such a part fails, so does every newer one that is still open. Following the
//! newest trigger is therefore enough.

use crate::program::{Value, Watch};
use crate::storage::at;
use crate::{Interval, Real};

/// What is known of a rule's open ticks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Forecast<R> {
    /// A tick that is certain to fail settles just before the rule's clock reaches this.
    pub fails_until: u64,
    /// That tick's robustness is at most this.
    pub margin: R,
    /// Likewise for a tick that can no longer be certain to hold.
    pub doubtful_until: u64,
}

/// What a rule's open ticks still wait for. It is worked out anew at each tick.
#[derive(Clone, Copy, Default)]
pub(crate) struct Suspense {
    /// Whether some open tick is undecided.
    pub undecided: bool,
    /// Whether that is because something has yet to happen, as opposed to a plain `always`.
    pub owing: bool,
}

impl<R: Real> Forecast<R> {
    pub const CLEAR: Self = Self { fails_until: 0, margin: R::ZERO, doubtful_until: 0 };

    #[inline(always)]
    pub fn fail(&mut self, until: u64, margin: R) {
        if until > self.fails_until {
            (self.fails_until, self.margin) = (until, margin);
        } else if until == self.fails_until {
            self.margin = self.margin.lesser(margin);
        }
    }
}

/// The newest trigger that has had no answer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trigger<R> {
    /// The first tick after its window, if it is certain, and certainly unanswered.
    certain_until: u64,
    /// The best that its tick has had to offer.
    margin: R,
    /// The first tick after the window of one that is possible, and possibly unanswered.
    possible_until: u64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Watcher<R> {
    pub watch: Watch,
    trigger: Trigger<R>,
}

impl<R: Real> Trigger<R> {
    pub const NONE: Self = Self { certain_until: 0, margin: R::ZERO, possible_until: 0 };

    /// Takes the excuse, the hold and the goal of tick `now`, whose window lasts `ticks` more. The rule
    /// settles `lag` ticks after that. With no `lag` this is the whole rule, and `ticks` is not 0.
    #[inline(always)]
    pub fn follow(
        &mut self,
        (now, ticks): (u64, u64),
        lag: Option<u64>,
        [excuse, hold, goal]: [Option<Interval<R>>; 3],
        (forecast, suspense): (&mut Forecast<R>, &mut Suspense),
    ) {
        let window_end = now + ticks + 1;
        let owes = excuse.is_some() | goal.is_some();
        // With no excuse every tick is a trigger, so there is nothing to remember.
        let mut newest = *self;
        let this = if excuse.is_some() { self } else { &mut newest };
        let (is_trigger, excuse) = (excuse.is_none(), excuse.unwrap_or(Interval::FALSE));
        let (hold, goal) = (hold.unwrap_or(Interval::TRUE), goal.unwrap_or(Interval::FALSE));
        if !excuse.holds() {
            this.possible_until = window_end;
            if excuse.fails() {
                (this.certain_until, this.margin) = (window_end, excuse.hi);
            }
        }
        if !is_trigger && now >= this.possible_until {
            return;
        }
        if goal.holds() {
            (this.possible_until, this.certain_until) = (0, 0);
            return;
        }
        this.margin = this.margin.greater(goal.hi);
        if !goal.fails() {
            this.certain_until = 0;
        }
        // Then this tick's window ends after all that the forecast knows. That spares comparing 64-bit times,
        // which is slow on a microcontroller.
        let (is_latest, lag) = (is_trigger && lag.is_none(), lag.unwrap_or(0));
        if !hold.holds() {
            let (doubtful_until, margin) = (this.possible_until + lag, this.margin.greater(hold.hi));
            forecast.doubtful_until =
                if is_latest { doubtful_until } else { forecast.doubtful_until.max(doubtful_until) };
            if is_latest && hold.fails() && goal.fails() {
                (forecast.fails_until, forecast.margin) = (window_end, margin);
            } else if !is_latest && hold.fails() && now < this.certain_until {
                forecast.fail(this.certain_until + lag, margin);
            }
        }
        let open = is_latest || now + 1 < this.possible_until;
        suspense.undecided |= open;
        suspense.owing |= open & owes;
    }
}

impl<R: Real> Watcher<R> {
    pub fn new(watch: Watch) -> Self {
        Self { watch, trigger: Trigger::NONE }
    }

    /// Follows tick `now` of a rule that is `delay` ticks late.
    #[inline(always)]
    pub fn step(
        &mut self,
        now: u64,
        delay: u64,
        values: &[Interval<R>],
        (forecast, suspense): (&mut Forecast<R>, &mut Suspense),
    ) -> Option<()> {
        let Watch { excuse, hold, goal, ticks, settled } = self.watch;
        let read = |value: Option<Value>| value.map_or(Some(None), |value| at(values, value).map(Some));
        let lag = delay.wrapping_sub(ticks.into());
        self.trigger.follow(
            (now, ticks.into()),
            Some(lag),
            [read(excuse)?, read(hold)?, read(goal)?],
            (forecast, suspense),
        );
        if let Some(settled) = read(settled)?.filter(|_| now >= ticks.into()) {
            if !settled.holds() {
                forecast.doubtful_until = forecast.doubtful_until.max(now + 1 + lag);
            }
            if settled.fails() {
                forecast.fail(now + 1 + lag, settled.hi);
            }
        }
        Some(())
    }

    /// A lower bound on the newest tick.
    pub fn newest(&self, values: &[Interval<R>]) -> R {
        let read = |value: Option<Value>| at(values, value?);
        lower_bound(read(self.watch.excuse), read(self.watch.goal))
    }
}

/// A lower bound on a tick, from its own excuse and goal.
#[inline(always)]
pub(crate) fn lower_bound<R: Real>(excuse: Option<Interval<R>>, goal: Option<Interval<R>>) -> R {
    excuse.unwrap_or(Interval::FALSE).or(goal.unwrap_or(Interval::FALSE)).lo
}
