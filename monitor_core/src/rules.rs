//! Steps each rule by one tick.

use crate::automaton::{self, State, Transition};
use crate::bits::WORD;
use crate::conditions::{Condition, Conditions};
use crate::fused::{Fused, Shape};
use crate::nodes::{News, Operator};
use crate::outlook::{Future, Outlook, Scope};
use crate::program::{Node, Value};
use crate::storage::{Span, Storage, Table, at};
use crate::watch::{Forecast, Suspense, Watcher};
use crate::{Cost, Interval, Real, RuleId, Status};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Rule<R> {
    pub status: Status<R>,
    pub fused: Fused<R>,
    /// How many ticks it has run since it started.
    pub ticks: u64,
    pub delay: u64,
    pub root: Option<Value>,
    pub operators: Span,
    pub first_value: Value,
    pub watchers: Span,
    /// Whether it runs at this tick: each of its signals has had a sample.
    pub running: bool,
    /// Whether one of its signals is unknown at this tick.
    pub blind: bool,
    pub forecast: Forecast<R>,
    pub outlook: Option<Outlook<R>>,
    /// Whether the outlook gives early verdicts, and does not just keep history for rollouts.
    pub searches: bool,
    /// Whether its robustness is only ever infinite.
    pub signs_only: bool,
    pub states: Span,
    pub transitions: Span,
    pub reads: Span,
    /// How many of its ticks lie past the end of the run.
    pub overrun: u64,
    pub max_overrun: u64,
    pub cost: Cost,
}

#[derive(Clone)]
pub(crate) struct Rules<R: Real, S: Storage> {
    pub list: S::Members<Rule<R>>,
    pub parts: Parts<R, S>,
}

/// The tables that the rules have spans of.
#[derive(Clone)]
pub(crate) struct Parts<R: Real, S: Storage> {
    /// The newest value of each condition and node.
    pub values: S::Items<Interval<R>>,
    pub operators: S::Items<Operator<R>>,
    pub history: S::Cells<Interval<R>>,
    pub watchers: S::Members<Watcher<R>>,
    pub words: S::Numbers<u64>,
    pub states: S::Items<State<R>>,
    pub transitions: S::Items<Transition>,
    pub guards: S::Items<Value>,
}

impl<R: Real, S: Storage> Rules<R, S> {
    pub const EMPTY: Self = Self {
        list: Table::EMPTY,
        parts: Parts {
            values: Table::EMPTY,
            operators: Table::EMPTY,
            history: Table::EMPTY,
            watchers: Table::EMPTY,
            words: Table::EMPTY,
            states: Table::EMPTY,
            transitions: Table::EMPTY,
            guards: Table::EMPTY,
        },
    };

    /// Runs one tick on the conditions' values.
    #[inline(never)]
    pub fn step(&mut self, conditions: &Conditions<R, S>) -> Option<()> {
        self.list.iter_mut().filter(|rule| rule.running).try_for_each(
            #[inline(always)]
            |rule| rule.step(conditions, &mut self.parts),
        )
    }

    /// The same, where no rule waits for a signal. For a lone rule, a call and a loop would be a fifth of the tick.
    #[inline(always)]
    pub fn step_running(&mut self, conditions: &Conditions<R, S>) -> Option<()> {
        match &mut *self.list {
            [rule] => rule.step(conditions, &mut self.parts),
            _ => self.step(conditions),
        }
    }

    /// Takes over one rule's state from rules of the same image.
    pub fn copy(&mut self, other: &Self, id: RuleId) -> Option<()> {
        fn copy<T: Copy>(span: Span, to: &mut [T], from: &[T]) -> Option<()> {
            span.of_mut(to)?.iter_mut().zip(span.of(from)?).for_each(|(to, from)| *to = *from);
            Some(())
        }
        let (rule, to, from) = (at(&other.list, id.0)?, &mut self.parts, &other.parts);
        *self.list.get_mut(id.0 as usize)? = rule;
        copy((0..from.values.len()).into(), &mut to.values, &from.values)?;
        copy(rule.operators, &mut to.operators, &from.operators)?;
        for operator in rule.operators.of(&from.operators)? {
            copy(operator.cells, &mut to.history, &from.history)?;
        }
        copy(rule.watchers, &mut to.watchers, &from.watchers)?;
        copy(rule.outlook.map(|outlook| outlook.words).unwrap_or_default(), &mut to.words, &from.words)?;
        copy(rule.states, &mut to.states, &from.states)
    }
}

/// Runs `step`, on a microcontroller as a call of its own. With so few registers, inlining every shape into one
/// loop makes each tick spill the addresses that any of them needs.
#[cfg_attr(target_os = "none", inline(never))]
#[cfg_attr(not(target_os = "none"), inline(always))]
fn apart<A, B>(rule: &mut A, parts: &mut B, step: impl FnOnce(&mut A, &mut B) -> Option<()>) -> Option<()> {
    step(rule, parts)
}

/// Repeats a loop's body, on a host. Each of a rule's nodes then has branches of its own, which go the same way at
/// every tick.
macro_rules! unrolled {
    ($($body:tt)*) => {{
        { $($body)* }
        #[cfg(not(target_os = "none"))]
        { { $($body)* } { $($body)* } { $($body)* } { $($body)* } { $($body)* } { $($body)* } { $($body)* } }
    }};
}

impl<R: Real> Rule<R> {
    #[inline(always)]
    fn step<S: Storage>(&mut self, conditions: &Conditions<R, S>, parts: &mut Parts<R, S>) -> Option<()> {
        macro_rules! dispatch {
            ($($shape:ident)*) => {
                match self.fused.shape {
                    Shape::General => self.step_from_tables(&conditions.list, parts),
                    Shape::SignsOnly => self.step_on_signs(&conditions.list, parts),
                    Shape::Automaton => apart(self, parts, #[inline(always)] |rule, parts| rule.step_plain_automaton(parts)),
                    $(Shape::$shape => apart(self, parts, #[inline(always)] |rule, parts| rule.step_fused(Shape::$shape, parts)),)*
                }
            };
        }
        dispatch!(Invariant Historically Once Since Always Eventually Until TriggeredAlways TriggeredEventually TriggeredUntil)
    }

    #[inline(never)]
    fn step_from_tables<S: Storage>(
        &mut self,
        conditions: &[Condition<R>],
        parts: &mut Parts<R, S>,
    ) -> Option<()> {
        let now = self.ticks;
        let news = self.run_nodes(parts)?;
        let settled = match self.root {
            Some(root) if now >= self.delay => Some(at(&parts.values, root)?),
            _ => None,
        };
        let mut suspense = Suspense { undecided: self.delay > 0, owing: false };
        if let Some(outlook) = &mut self.outlook {
            outlook.note(now, news);
            if (now + 1).is_multiple_of(WORD) {
                core::hint::cold_path();
                outlook.record(now, self.operators.of(&parts.operators)?, &mut parts.words)?;
            }
            suspense.undecided |= self.searches;
            // While the rule is violated, no search could change the verdict.
            if self.searches
                && (outlook.is_due(now) || self.blind)
                && now >= self.forecast.fails_until
                && !settled.is_some_and(Interval::fails)
            {
                core::hint::cold_path();
                suspense.undecided = self.look_ahead(now, conditions, parts)?;
            }
        }
        if self.watchers.len > 0 {
            suspense = Suspense::default();
            for watcher in self.watchers.of_mut(&mut parts.watchers)? {
                watcher.step(now, self.delay, &parts.values, (&mut self.forecast, &mut suspense))?;
            }
        }
        self.status = match settled {
            Some(settled) => self.settled_status(settled, suspense),
            None => self.unsettled_status(parts, suspense)?,
        };
        Some(())
    }

    #[cold]
    #[inline(never)]
    fn step_on_signs<S: Storage>(
        &mut self,
        conditions: &[Condition<R>],
        parts: &mut Parts<R, S>,
    ) -> Option<()> {
        self.step_from_tables(conditions, parts)?;
        if !self.status.robustness.is_nan() {
            self.status.robustness = Interval::of(self.status.robustness).signs().lo;
        }
        self.forget_margins(parts)
    }

    /// Only conditions keep their margins. A node that joins one with a counter's result has the right sign,
    /// but not the right size.
    fn forget_margins<S: Storage>(&self, parts: &mut Parts<R, S>) -> Option<()> {
        let values = parts.values.get_mut(self.first_value as usize..)?;
        for (operator, value) in self.operators.of(&parts.operators)?.iter().zip(values) {
            if !matches!(operator.node, Node::Input(_)) {
                *value = value.signs();
            }
        }
        Some(())
    }

    /// A robustness as this rule reports it.
    #[inline]
    pub fn reported(&self, robustness: Interval<R>) -> Interval<R> {
        if self.signs_only { robustness.signs() } else { robustness }
    }

    /// Settles the tick that is `delay` old, and leaves the verdict as it is.
    pub fn settle<S: Storage>(&mut self, parts: &mut Parts<R, S>) -> Option<()> {
        if matches!(self.fused.shape, Shape::General | Shape::SignsOnly | Shape::Automaton) {
            self.run_nodes(parts)?;
            return if self.signs_only { self.forget_margins(parts) } else { Some(()) };
        }
        self.ticks += 1;
        self.fused.settle(self.fused.shape, self.first_value, parts).map(drop)
    }

    #[inline(always)]
    fn run_nodes<S: Storage>(&mut self, parts: &mut Parts<R, S>) -> Option<News<R>> {
        let (now, mut news) = (self.ticks, News::NONE);
        self.ticks += 1;
        let (values, history) = (&mut *parts.values, &mut *parts.history);
        let mut operators = (self.first_value as usize..).zip(self.operators.of_mut(&mut parts.operators)?);
        loop {
            unrolled! {
                let Some((index, operator)) = operators.next() else { break };
                *values.get_mut(index)? = operator.step(now, values, history, &mut news)?;
            }
        }
        if self.root.is_none() && now >= self.delay {
            self.run_automaton(parts)?;
        }
        Some(news)
    }

    #[inline(always)]
    pub fn run_automaton<S: Storage>(&self, parts: &mut Parts<R, S>) -> Option<(Interval<R>, bool)> {
        let transitions = self.transitions.of(&parts.transitions)?;
        automaton::step(self.states.of_mut(&mut parts.states)?, transitions, &parts.guards, &parts.values)
    }

    /// Searches the open ticks, and tells whether one of them may be undecided.
    #[inline(never)]
    fn look_ahead<S: Storage>(
        &mut self,
        now: u64,
        conditions: &[Condition<R>],
        parts: &mut Parts<R, S>,
    ) -> Option<bool> {
        let (outlook, words) = (self.outlook.as_mut()?, &mut *parts.words);
        let operators = self.operators.of(&parts.operators)?;
        let scope = Scope { operators, first_value: self.first_value, delay: self.delay, conditions };
        let Some(root) = self.root else {
            let states = self.states.of_mut(&mut parts.states)?;
            let transitions = self.transitions.of(&parts.transitions)?;
            if outlook.is_due(now)
                && automaton::so_far(&*states).0.decided().is_none()
                && let Some(until) = outlook.find_failure(&scope, now, words, |columns, ticks| {
                    let survives = automaton::survives(states, transitions, &parts.guards, columns, ticks)?;
                    Some((!survives).then_some(u64::MAX))
                })?
            {
                // A register that failed long ago may be the one nearest to zero.
                let failed = states.iter().map(|state| state.register).filter(|register| register.fails());
                self.forecast
                    .fail(until, failed.fold(outlook.margin(), |bound, next| bound.greater(next.hi)));
            }
            return Some(true);
        };
        if outlook.is_due(now)
            && let Some(settles) =
                outlook.find_failure(&scope, now, words, |columns, ticks| columns.last_clear(root, ticks))?
        {
            self.forecast.fail(settles + 1, outlook.margin());
        } else if self.blind {
            let columns = outlook.search(&scope, now, Future::Unproven, words)?;
            return Some(columns.last_clear(root, scope.open(now, self.delay))?.is_some());
        }
        Some(true)
    }

    /// Forgets every tick.
    pub fn clear<S: Storage>(&mut self, parts: &mut Parts<R, S>) -> Option<()> {
        (self.ticks, self.overrun, self.forecast) = (0, 0, Forecast::CLEAR);
        self.status = Status::WAITING;
        self.outlook.iter_mut().for_each(Outlook::clear);
        self.fused.clear(&mut parts.history)?;
        for operator in self.operators.of_mut(&mut parts.operators)? {
            operator.clear(&mut parts.history)?;
        }
        for watcher in self.watchers.of_mut(&mut parts.watchers)? {
            *watcher = Watcher::new(watcher.watch);
        }
        for (index, state) in self.states.of_mut(&mut parts.states)?.iter_mut().enumerate() {
            *state = State::new(state.ending, index == 0);
        }
        Some(())
    }
}
