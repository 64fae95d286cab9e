//! The monitor's public face.

use crate::conditions::Conditions;
use crate::program::Value;
use crate::rules::{Rule, Rules};
use crate::signals::{SignalSet, Signals};
use crate::storage::at;
use crate::{
    Cost, Health, Interval, Real, RuleId, SignalId, SignalStatus, Status, Storage, Table, Verdict, automaton,
};

/// No row is this wide.
pub(crate) const NOT_STEPPING: usize = usize::MAX;

/// Computes the robustness of a mission's rules, tick by tick, without allocating.
///
/// Feed it messages with [`receive`](Self::receive) and end each tick with [`tick`](Self::tick), or do both
/// at once with [`step`](Self::step). Then read each rule's [`status`](Self::status).
#[derive(Clone)]
pub struct Monitor<R: Real, S: Storage> {
    pub(crate) signals: Signals<R, S>,
    pub(crate) conditions: Conditions<R, S>,
    pub(crate) rules: Rules<R, S>,
    pub(crate) period: i64,
    /// The time of the newest tick. Before the first it is minus one period, so that a step makes it 0.
    pub(crate) time: i64,
    /// The width of a row while `step` needs no bookkeeping: nothing has happened yet, or the newest tick
    /// was a step that left every signal known. Otherwise [`NOT_STEPPING`].
    pub(crate) stepping: usize,
}

impl<R: Real, S: Storage> Default for Monitor<R, S> {
    /// As [`EMPTY`](Self::EMPTY), but made in place, where that would be copied from a constant as large as itself.
    #[inline(always)]
    fn default() -> Self {
        Self { signals: Signals::EMPTY, conditions: Conditions::EMPTY, rules: Rules::EMPTY, ..Self::EMPTY }
    }
}

impl<R: Real, S: Storage> Monitor<R, S> {
    /// A monitor with no mission, ready to [`load`](Self::load) one.
    pub const EMPTY: Self = Self {
        signals: Signals::EMPTY,
        conditions: Conditions::EMPTY,
        rules: Rules::EMPTY,
        period: 0,
        time: 0,
        stepping: NOT_STEPPING,
    };

    /// Takes one whole message, which carries `signals`. Their samples are at their slots in `row`.
    pub fn receive(&mut self, time_ns: i64, signals: &[SignalId], row: &[R]) {
        let outcome = self.take(time_ns, signals.iter().copied(), row);
        self.check(outcome);
    }

    /// Ends a tick. Call it once a period, also when no message has come.
    pub fn tick(&mut self, time_ns: i64) {
        let outcome = self.end_tick(time_ns);
        self.check(outcome);
    }

    /// Runs one tick with a fresh sample of every signal. NaN is unknown, and so is what `row` lacks.
    #[inline(always)]
    pub fn step(&mut self, row: &[R]) {
        if row.len() != self.stepping || !self.signals.overwrite(row) {
            return self.step_with_checks(row);
        }
        self.time = self.time.wrapping_add(self.period);
        let numbers = &mut *self.signals.numbers;
        if self.conditions.evaluate(numbers, &mut self.rules.parts.values).is_none()
            || self.rules.step_running(&self.conditions).is_none()
        {
            self.check(None);
        }
    }

    #[cold]
    #[inline(never)]
    fn step_with_checks(&mut self, row: &[R]) {
        let time = self.time.wrapping_add(self.period);
        let taken = self.take(time, (0..self.signals.sampled as u32).map(SignalId), row);
        self.check(taken);
        self.tick(time);
        self.start_stepping();
    }

    /// Lets `step` leave out the bookkeeping, if it can.
    pub(crate) fn start_stepping(&mut self) {
        if self.signals.need_no_checks() && self.conditions.list.iter().all(|it| !it.several) {
            self.stepping = self.signals.row_width;
        }
    }

    /// Whether `step` can leave out the bookkeeping: no signal is unknown, has a range, is derived or holds points.
    pub fn takes_rows_as_they_are(&self) -> bool {
        self.signals.need_no_checks()
    }

    fn has_ticked(&self) -> bool {
        self.signals.first_tick.is_some() || self.time != self.period.wrapping_neg()
    }

    /// Whether the newest tick was a step that left every signal known, whatever their records say.
    #[inline]
    fn has_stepped(&self) -> bool {
        self.stepping != NOT_STEPPING && self.has_ticked()
    }

    /// Catches up on the bookkeeping that `step` left out.
    fn stop_stepping(&mut self) {
        if self.has_stepped() {
            self.signals.first_tick.get_or_insert(0);
            self.conditions.hold(&self.rules.parts.values);
            for signal in self.signals.list.iter_mut() {
                signal.received = Some(self.time);
                signal.status = signal.stepped(&self.signals.numbers);
            }
        }
        self.stepping = NOT_STEPPING;
    }

    /// `None` is a fault. Without its rules, the monitor calls each of them unknown.
    #[inline(never)]
    fn check(&mut self, outcome: Option<()>) {
        if outcome.is_none() {
            self.rules.list.clear();
        }
    }

    fn take(&mut self, time: i64, signals: impl Iterator<Item = SignalId>, row: &[R]) -> Option<()> {
        self.stop_stepping();
        let carried = self.signals.receive(time, signals, row)?;
        self.conditions.sample(&mut self.signals, carried)
    }

    fn end_tick(&mut self, time: i64) -> Option<()> {
        self.stop_stepping();
        self.time = time;
        if self.signals.expire(time)? {
            self.conditions.sample(&mut self.signals, SignalSet::MAX)?;
        }
        self.conditions.close(&mut self.signals, &mut self.rules.parts.values)?;
        let all_known = self.signals.list.iter().all(|signal| signal.status.health == Health::Known);
        for rule in self.rules.list.iter_mut() {
            (rule.running, rule.blind) = (true, false);
            for read in rule.reads.of(&self.conditions.reads)?.iter().filter(|_| !all_known) {
                let health = self.signals.list.get(read.signal as usize)?.status.health;
                rule.running &= health != Health::Missing;
                rule.blind |= health != Health::Known;
            }
        }
        self.rules.step(&self.conditions)
    }

    /// A rule's verdict and margin after the newest tick.
    #[inline]
    pub fn status(&self, rule: RuleId) -> Status<R> {
        self.rule(rule).map_or(Status { verdict: Verdict::Unknown, robustness: R::NAN }, |rule| rule.status)
    }

    /// A signal's newest sample.
    pub fn signal(&self, signal: SignalId) -> SignalStatus<R> {
        let status = match self.signals.list.get(signal.0 as usize) {
            Some(signal) if self.has_stepped() => Some(signal.stepped(&self.signals.numbers)),
            _ => self.signals.status(signal.0),
        };
        status.unwrap_or(SignalStatus { value: R::NAN, health: Health::Missing })
    }

    /// When a signal's newest sample arrived.
    #[inline]
    pub fn received_ns(&self, signal: SignalId) -> Option<i64> {
        let received = self.signals.list.get(signal.0 as usize)?.received;
        if self.has_stepped() { Some(self.time) } else { received }
    }

    /// The time of the newest tick.
    pub fn time_ns(&self) -> i64 {
        if self.has_ticked() { self.time } else { 0 }
    }

    /// How many numbers a row of samples has.
    pub fn row_width(&self) -> usize {
        self.signals.row_width
    }

    /// The length of a tick.
    pub fn period_ns(&self) -> i64 {
        self.period
    }

    /// Forgets a rule's history. It is waiting until the next tick, which becomes its first.
    pub fn restart(&mut self, rule: RuleId) {
        if let Some(rule) = self.rules.list.get_mut(rule.0 as usize) {
            let outcome = rule.clear(&mut self.rules.parts);
            self.check(outcome);
        }
    }

    /// What a rule takes in memory and time.
    pub fn cost(&self, rule: RuleId) -> Option<Cost> {
        self.rule(rule).map(|rule| rule.cost)
    }

    #[inline(always)]
    fn rule(&self, rule: RuleId) -> Option<&Rule<R>> {
        self.rules.list.get(rule.0 as usize)
    }
}

/// The view from inside, for checking logs and explaining verdicts.
impl<R: Real, S: Storage> Monitor<R, S> {
    /// How many ticks a rule has run since it started.
    #[inline]
    pub fn ticks(&self, rule: RuleId) -> u64 {
        self.rule(rule).map_or(0, |rule| rule.ticks)
    }

    /// Whether one of a rule's signals was unknown at the newest tick.
    #[inline]
    pub fn is_blind(&self, rule: RuleId) -> bool {
        self.rule(rule).is_none_or(|rule| rule.blind)
    }

    /// The newest value of a condition or a node.
    #[inline]
    pub fn value(&self, value: Value) -> Interval<R> {
        at(&self.rules.parts.values, value).unwrap_or(Interval::UNKNOWN)
    }

    /// The row of the newest tick, if that was a [`step`](Self::step) that took it as it was.
    #[inline]
    pub fn stepped_row(&self) -> Option<&[R]> {
        self.signals.numbers.get(..self.stepping).filter(|_| self.has_ticked())
    }

    /// The signals of a condition, as they were at the sample that gave it its newest value.
    pub fn witness(&self, condition: Value) -> impl Iterator<Item = (SignalId, R)> {
        let condition = self.conditions.list.get(condition as usize);
        let several = condition.is_some_and(|condition| condition.several);
        let reads = condition.and_then(|condition| condition.reads.of(&self.conditions.reads));
        reads.into_iter().flatten().map(move |read| {
            let signal = SignalId(read.signal);
            (signal, if several { read.witness } else { self.signal(signal).value })
        })
    }

    /// For a rule that holds at every tick, the newest tick whose window has closed, counted from the
    /// rule's first, and its robustness.
    #[inline]
    pub fn settled(&self, rule: RuleId) -> Option<(u64, Interval<R>)> {
        let rule = self.rule(rule)?;
        Some((rule.ticks.checked_sub(rule.delay + 1)?, rule.reported(self.value(rule.root?))))
    }

    /// For a rule with an automaton, how well each of its states has been reached.
    pub fn registers(&self, rule: RuleId) -> impl Iterator<Item = Interval<R>> {
        let states = self.rule(rule).and_then(|rule| rule.states.of(&self.rules.parts.states));
        states.into_iter().flatten().map(|state| state.register)
    }

    /// After the last tick of a run, settles one more of a rule's open ticks against an unknown future.
    /// It returns false when none is left. The rule must be restarted before it sees another tick.
    pub fn drain(&mut self, rule: RuleId) -> bool {
        self.drain_as(rule, |future| future)
    }

    /// As [`drain`](Self::drain), for a monitor that [dates](Self::date) failures.
    pub fn drain_dates(&mut self, rule: RuleId) -> bool {
        self.drain_as(rule, |future| Interval::from_bool(!future.fails()))
    }

    fn drain_as(&mut self, rule: RuleId, map: impl Fn(Interval<R>) -> Interval<R>) -> bool {
        let Rules { list, parts } = &mut self.rules;
        let Some(rule) =
            list.get_mut(rule.0 as usize).filter(|it| it.ticks > 0 && it.overrun < it.max_overrun)
        else {
            return false;
        };
        if rule.overrun == 0 {
            parts
                .values
                .iter_mut()
                .zip(self.conditions.list.iter())
                .for_each(|(value, it)| *value = map(it.future()));
        }
        rule.overrun += 1;
        let outcome = rule.settle(parts);
        self.check(outcome);
        outcome.is_some()
    }

    /// For a rule with an automaton that has been [drained](Self::drain), its robustness over the whole run,
    /// and whether a bounded window reaches past the end.
    pub fn conclusion(&self, rule: RuleId) -> (Interval<R>, bool) {
        let conclude = |rule: &Rule<R>| {
            let (robustness, open) = automaton::at_end(rule.states.of(&self.rules.parts.states)?);
            Some((rule.reported(robustness), open || rule.delay > 0))
        };
        self.rule(rule).and_then(conclude).unwrap_or((Interval::UNKNOWN, false))
    }

    /// Runs a tick of `rules` on dates in place of margins, after `leader`, which has the same image, has.
    /// This monitor must have been [loaded for dates](Self::load_for_dates).
    ///
    /// A condition that fails counts as `now`, and any other as never. Min and max then make each
    /// [settled](Self::settled) value the date at which that tick was first certain to fail.
    pub fn date(&mut self, leader: &Self, rules: &[RuleId], now: R) {
        let Rules { list, parts } = &mut self.rules;
        let values = parts.values.iter_mut().zip(leader.rules.parts.values.iter());
        for ((date, value), condition) in values.zip(self.conditions.list.iter()) {
            let foreseen = condition.future().fails();
            *date = if value.fails() && !foreseen {
                Interval::of(now)
            } else {
                Interval::from_bool(!value.fails())
            };
        }
        let outcome = rules.iter().try_for_each(|&id| {
            let behind = list.get_mut(id.0 as usize).filter(|rule| rule.ticks < leader.ticks(id));
            behind.map_or(Some(()), |rule| rule.settle(parts))
        });
        self.check(outcome);
    }

    /// The newest sample of each signal, at its slots. One that is unknown is NaN.
    pub fn row(&self) -> &[R] {
        self.signals.numbers.get(..self.signals.row_width).unwrap_or_default()
    }

    /// Runs the [`step`](Self::step) that `other`, which has the same image, would run on `row`. Only `rules` are
    /// brought up to date. It allocates nothing, and copies no sample, since the row replaces them all.
    pub fn step_from(&mut self, other: &Self, rules: &[RuleId], row: &[R]) {
        rules.iter().for_each(|&rule| self.copy_rule(other, rule));
        self.signals.list.iter_mut().zip(other.signals.list.iter()).for_each(|(to, from)| *to = *from);
        self.conditions.list.iter_mut().zip(other.conditions.list.iter()).for_each(|(to, from)| *to = *from);
        (self.signals.first_tick, self.time, self.stepping) =
            (other.signals.first_tick, other.time, other.stepping);
        self.step(row);
    }

    /// Makes `rule` stand where it stands in `other`, which runs the same image. It allocates nothing.
    pub fn copy_rule(&mut self, other: &Self, rule: RuleId) {
        let outcome = self.rules.copy(&other.rules, rule);
        self.check(outcome);
    }
}
