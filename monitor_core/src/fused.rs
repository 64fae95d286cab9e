//! The commonest rules, each as straight-line code: a condition, one operator on conditions, with or without a trigger,
//! or an automaton on conditions.
//!
//! They run the same kernels as any other rule. Their state sits in the rule itself, which spares the table
//! look-ups and loops that would otherwise take longer than the kernels do.

use crate::code::sparse;
use crate::nodes::Operator;
use crate::program::Direction::{Future, Past};
use crate::program::Quantifier::{Any, Every};
use crate::program::{Node, Value, Watch};
use crate::rules::{Parts, Rule};
use crate::storage::{Span, at};
use crate::watch::{Suspense, Trigger, lower_bound};
use crate::window::Cursor;
use crate::{Interval, Real, Storage};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Shape {
    /// It runs from the tables.
    General = sparse(0),
    /// Likewise, and then forgets its margins.
    SignsOnly = sparse(1),
    Automaton = sparse(2),
    Invariant = sparse(3),
    Historically = sparse(4),
    Once = sparse(5),
    Since = sparse(6),
    Always = sparse(7),
    Eventually = sparse(8),
    Until = sparse(9),
    TriggeredAlways = sparse(10),
    TriggeredEventually = sparse(11),
    TriggeredUntil = sparse(12),
}

/// It takes the place of the rule's entries in the tables of operators and watchers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fused<R> {
    pub shape: Shape,
    excuse: Value,
    hold: Value,
    goal: Value,
    operator: Operator<R>,
    /// The delay line of the excuse.
    line: (Span, Cursor),
    trigger: Trigger<R>,
}

/// A tick's excuse, hold and goal, where the shape has them.
type Operands<R> = [Option<Interval<R>>; 3];

impl<R: Real> Fused<R> {
    pub const NONE: Self = Self {
        shape: Shape::General,
        excuse: 0,
        hold: 0,
        goal: 0,
        operator: Operator::new(Node::Input(0), Span::EMPTY),
        line: (Span::EMPTY, Cursor::IDLE),
        trigger: Trigger::NONE,
    };

    pub fn recognise<S: Storage>(rule: &Rule<R>, parts: &Parts<R, S>) -> Option<Self> {
        if rule.signs_only {
            return Some(Self { shape: Shape::SignsOnly, ..Self::NONE });
        }
        if rule.operators.of(&parts.operators)?.iter().any(Operator::uses_counters) {
            return None;
        }
        if (rule.operators.len, rule.watchers.len, rule.delay) == (0, 0, 0) {
            let (shape, hold) = rule.root.map_or((Shape::Automaton, 0), |root| (Shape::Invariant, root));
            return Some(Self { shape, hold, ..Self::NONE });
        }
        let (first, (&operator, rest)) =
            (rule.first_value, rule.operators.of(&parts.operators)?.split_first()?);
        let ticks = operator.node.depth();
        let (excuse, line) = match rest {
            [] => (None, Span::EMPTY),
            &[Operator { node: Node::Delay { input, ticks: lag, .. }, cells, .. }, join]
                if lag == ticks
                    && input < first
                    && join.node == (Node::Join { quantifier: Any, left: first + 1, right: first }) =>
            {
                (Some(input), cells)
            }
            _ => return None,
        };
        let (hold, goal, direction) = match operator.node {
            Node::Window { quantifier: Every, input, .. } => (Some(input), None, None),
            Node::Window { quantifier: Any, input, .. } => (None, Some(input), None),
            Node::Chain { quantifier: Any, direction, hold, goal, .. } => {
                (Some(hold), Some(goal), Some(direction))
            }
            _ => return None,
        };
        let watch = Watch { excuse, hold, goal, ticks, settled: None };
        let is_watched = |only: Watch| only == watch && rule.delay == ticks.into() && direction != Some(Past);
        let [holding, reaching, chain] = match (rule.watchers.of(&parts.watchers)?, excuse) {
            ([], None) if rule.delay == 0 && direction != Some(Future) => {
                [Shape::Historically, Shape::Once, Shape::Since]
            }
            ([only], None) if is_watched(only.watch) => [Shape::Always, Shape::Eventually, Shape::Until],
            ([only], Some(_)) if is_watched(only.watch) => {
                [Shape::TriggeredAlways, Shape::TriggeredEventually, Shape::TriggeredUntil]
            }
            _ => return None,
        };
        let shape = if goal.is_none() {
            holding
        } else if hold.is_none() {
            reaching
        } else {
            chain
        };
        let [excuse, hold, goal] = [excuse, hold, goal].map(Option::unwrap_or_default);
        let fused =
            Self { shape, excuse, hold, goal, operator, line: (line, Cursor::IDLE), trigger: Trigger::NONE };
        (rule.root == Some(first + rest.len() as Value) && rule.outlook.is_none()).then_some(fused)
    }

    /// Forgets every tick.
    pub fn clear(&mut self, history: &mut [Interval<R>]) -> Option<()> {
        (self.line.1, self.trigger) = (Cursor::line(self.line.0), Trigger::NONE);
        self.operator.clear(history)
    }

    /// Runs the nodes, whose values begin at `first`, and returns the last with the operands.
    #[inline(always)]
    pub fn settle<S: Storage>(
        &mut self,
        shape: Shape,
        first: Value,
        parts: &mut Parts<R, S>,
    ) -> Option<(Interval<R>, Operands<R>)> {
        let (values, history, first) = (&mut *parts.values, &mut *parts.history, first as usize);
        let (response, hold, goal) = match shape {
            Shape::General | Shape::SignsOnly | Shape::Automaton => return None,
            Shape::Invariant => return Some((at(values, self.hold)?, [None; 3])),
            Shape::Historically | Shape::Always | Shape::TriggeredAlways => {
                let hold = at(values, self.hold)?;
                (self.operator.extreme(Every, history, hold)?, Some(hold), None)
            }
            Shape::Once | Shape::Eventually | Shape::TriggeredEventually => {
                let goal = at(values, self.goal)?;
                (self.operator.extreme(Any, history, goal)?, None, Some(goal))
            }
            Shape::Since | Shape::Until | Shape::TriggeredUntil => {
                let (hold, goal) = (at(values, self.hold)?, at(values, self.goal)?);
                let direction = if shape == Shape::Since { Past } else { Future };
                (self.operator.chain((Any, direction), history, [hold, goal])?, Some(hold), Some(goal))
            }
        };
        if !matches!(shape, Shape::TriggeredAlways | Shape::TriggeredEventually | Shape::TriggeredUntil) {
            *values.get_mut(first)? = response;
            return Some((response, [None, hold, goal]));
        }
        let excuse = at(values, self.excuse)?;
        let delayed = self.line.1.delay(history, excuse)?;
        let settled = delayed.or(response);
        *values.get_mut(first..)?.first_chunk_mut()? = [response, delayed, settled];
        Some((settled, [Some(excuse), hold, goal]))
    }
}

impl<R: Real> Rule<R> {
    #[inline(always)]
    pub(crate) fn step_plain_automaton<S: Storage>(&mut self, parts: &mut Parts<R, S>) -> Option<()> {
        let (bounds, open) = self.run_automaton(parts)?;
        self.ticks += 1;
        self.status = self.open_status(bounds, open);
        Some(())
    }

    /// Runs a whole tick of a fused rule. `shape` is a constant at each call, so each gets its own code.
    #[inline(always)]
    pub(crate) fn step_fused<S: Storage>(&mut self, shape: Shape, parts: &mut Parts<R, S>) -> Option<()> {
        let (settled, operands) = self.fused.settle(shape, self.first_value, parts)?;
        let now = self.ticks;
        self.ticks = now + 1;
        if matches!(shape, Shape::Invariant | Shape::Historically | Shape::Once | Shape::Since) {
            self.status = settled.status();
            return Some(());
        }
        let mut suspense = Suspense::default();
        self.fused.trigger.follow((now, self.delay), None, operands, (&mut self.forecast, &mut suspense));
        self.status = if now < self.delay {
            core::hint::cold_path();
            let [excuse, _, goal] = operands;
            self.early_status(suspense, || lower_bound(excuse, goal))
        } else {
            self.settled_status(settled, suspense)
        };
        Some(())
    }
}
