//! Steps one temporal operator by one tick.

use crate::bits::splat;
use crate::code::sparse;
use crate::counters::Counters;
use crate::outlook::{ConditionSet, only};
use crate::program::Direction::{Future, Past};
use crate::program::Quantifier::{Any, Every};
use crate::program::{Direction, Node, Quantifier, Value};
use crate::storage::{Span, at};
use crate::window::{self, Cursor, Link, Registers, empty_link};
use crate::{Interval, Real};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Operator<R> {
    pub node: Node,
    kernel: Kernel,
    /// The node's first operand and its last.
    operands: [Value; 2],
    /// Whether its margins are all infinite, or only their signs are wanted.
    pub is_boolean: bool,
    /// It starts at an even position, so that the table can also be read as links.
    pub cells: Span,
    /// How many ticks back into its inputs' inputs it can see.
    pub reach: u32,
    /// At most how many ticks in advance a value of it can be certain to fail.
    pub lead: u32,
    cursor: Cursor,
    /// A plain window and an unbounded `since` use only the goals.
    registers: Registers<Link<R>>,
    /// If it [is taped](Node::is_taped), the signs of both bounds over the last 64 ticks. The newest is the top bit.
    pub signs: [u64; 2],
    counters: Counters,
}

/// The code that runs a node. The short kernels are spelt out, so that they have no further branches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
enum Kernel {
    Input = sparse(0),
    Delay = sparse(1),
    Or = sparse(2),
    And = sparse(3),
    Best = sparse(4),
    Worst = sparse(5),
    Other = sparse(6),
    Counters = sparse(7),
}

/// What the taped nodes of a rule did at one tick.
#[derive(Clone, Copy)]
pub(crate) struct News<R> {
    pub failing: ConditionSet,
    /// The failing value nearest to zero.
    pub closest_miss: R,
}

impl<R: Real> News<R> {
    pub const NONE: Self = Self { failing: 0, closest_miss: R::NEG_INFINITY };
}

impl Node {
    /// How many cells it keeps.
    pub(crate) fn cells(self) -> usize {
        match self {
            Self::Input(_) | Self::Clock { .. } | Self::Join { .. } | Self::Running { .. } => 0,
            Self::Delay { ticks, .. } => ticks as usize,
            Self::Window { len, .. } => window::ring_len(len),
            Self::Chain { len, .. } => window::ring_len(len).saturating_mul(2),
        }
    }

    const fn kernel(self) -> (Kernel, [Value; 2]) {
        match self {
            Self::Input(input) => (Kernel::Input, [input; 2]),
            Self::Clock { .. } => (Kernel::Other, [0; 2]),
            Self::Join { quantifier: Any, left, right } => (Kernel::Or, [left, right]),
            Self::Join { quantifier: Every, left, right } => (Kernel::And, [left, right]),
            Self::Delay { input, .. } => (Kernel::Delay, [input; 2]),
            Self::Window { quantifier: Any, input, .. } => (Kernel::Best, [input; 2]),
            Self::Window { quantifier: Every, input, .. } => (Kernel::Worst, [input; 2]),
            Self::Chain { hold, goal, .. } | Self::Running { hold, goal, .. } => {
                (Kernel::Other, [hold, goal])
            }
        }
    }

    /// How many ticks of its operands it remembers.
    pub(crate) fn depth(self) -> u32 {
        match self {
            Self::Delay { ticks, .. } => ticks,
            Self::Window { len, .. } | Self::Chain { len, .. } => len.saturating_sub(1),
            _ => 0,
        }
    }

    /// Its [lead](Operator::lead), from those of its operands.
    pub(crate) fn lead(self, operands: impl Iterator<Item = u32>) -> u32 {
        match self {
            Self::Clock { .. } | Self::Running { .. } => u32::MAX,
            // These fail only if every operand does, the newest tick included.
            Self::Join { quantifier: Any, .. } | Self::Window { quantifier: Any, .. } => {
                operands.min().unwrap_or(0)
            }
            _ => operands.max().unwrap_or(0).saturating_add(self.depth()),
        }
    }

    /// Whether an outlook keeps its past signs, since it cannot recompute them from a bounded past.
    pub(crate) fn is_taped(self) -> bool {
        matches!(self, Self::Input(_) | Self::Running { .. })
    }

    pub(crate) fn operands(self) -> impl Iterator<Item = Value> + Clone {
        let (first, second) = match self {
            Self::Clock { .. } => (None, None),
            Self::Input(input) | Self::Delay { input, .. } | Self::Window { input, .. } => {
                (Some(input), None)
            }
            Self::Join { left, right, .. } => (Some(left), Some(right)),
            Self::Chain { hold, goal, .. } | Self::Running { hold, goal, .. } => (Some(hold), Some(goal)),
        };
        first.into_iter().chain(second)
    }
}

impl<R: Real> Operator<R> {
    /// An operator that must be [cleared](Self::clear) before it runs.
    pub const fn new(node: Node, cells: Span) -> Self {
        let registers = [[Interval::UNKNOWN; 2]; 2];
        let ((kernel, operands), counters) = (node.kernel(), Counters::new(node));
        let (cursor, signs, reach, lead) = (Cursor::IDLE, [0; 2], 0, 0);
        Self {
            node,
            kernel,
            operands,
            is_boolean: false,
            cells,
            reach,
            lead,
            cursor,
            registers,
            signs,
            counters,
        }
    }

    /// Makes it run on counters. Its cells must be as many as [those need](crate::counters::cells).
    pub fn use_counters(&mut self) {
        self.kernel = Kernel::Counters;
    }

    pub fn uses_counters(&self) -> bool {
        self.kernel == Kernel::Counters
    }

    /// Forgets every tick.
    pub fn clear(&mut self, history: &mut [Interval<R>]) -> Option<()> {
        let (cells, first) = (self.cells.of_mut(history)?, self.cells.start);
        match self.node {
            node if self.uses_counters() => {
                cells.fill(Interval::of(R::ZERO));
                self.counters = Counters::new(node);
            }
            Node::Delay { fill, .. } => {
                cells.fill(Interval::from_bool(fill));
                self.cursor = Cursor::line(self.cells);
            }
            Node::Window { quantifier, len, .. } => {
                cells.fill(Interval::empty(quantifier));
                (self.cursor, self.registers) = (Cursor::new(first, len), [empty_link(quantifier); 2]);
            }
            Node::Chain { quantifier, len, .. } => {
                cells.as_chunks_mut().0.fill(empty_link(quantifier));
                (self.cursor, self.registers) = (Cursor::new(first / 2, len), [empty_link(quantifier); 2]);
            }
            Node::Running { quantifier, .. } => self.registers = [empty_link(quantifier); 2],
            Node::Input(_) | Node::Clock { .. } | Node::Join { .. } => {}
        }
        Some(())
    }

    #[inline(always)]
    pub fn step(
        &mut self,
        now: u64,
        values: &[Interval<R>],
        history: &mut [Interval<R>],
        news: &mut News<R>,
    ) -> Option<Interval<R>> {
        let [first, last] = &self.operands;
        let (first, last) = (|| at(values, *first), || at(values, *last));
        match self.kernel {
            Kernel::Input => {
                let (condition, value) = (self.operands[0], first()?);
                news.failing |= only(condition) & splat(value.fails());
                Some(self.tape(value, news))
            }
            Kernel::Or => Some(first()?.or(last()?)),
            Kernel::And => Some(first()?.and(last()?)),
            Kernel::Delay => self.cursor.delay(history, first()?),
            Kernel::Best => self.extreme(Any, history, first()?),
            Kernel::Worst => self.extreme(Every, history, first()?),
            Kernel::Other | Kernel::Counters => {
                core::hint::cold_path();
                let value = self.step_other(now, history, [first()?, last()?])?;
                Some(if self.node.is_taped() { self.tape(value, news) } else { value })
            }
        }
    }

    #[inline(never)]
    fn step_other(
        &mut self,
        now: u64,
        history: &mut [Interval<R>],
        link @ [hold, goal]: Link<R>,
    ) -> Option<Interval<R>> {
        match self.node {
            node if self.uses_counters() => self.counters.step(node, self.cells.of_mut(history)?, link),
            Node::Clock { tick, before } => Some(Interval::from_bool((now < tick.into()) == before)),
            // Each is spelt out, so that its kernel has no further branches.
            Node::Chain { quantifier, direction, .. } => match (quantifier, direction) {
                (Any, Future) => self.chain((Any, Future), history, link),
                (Any, Past) => self.chain((Any, Past), history, link),
                (Every, Future) => self.chain((Every, Future), history, link),
                (Every, Past) => self.chain((Every, Past), history, link),
            },
            Node::Running { quantifier, .. } => {
                let [[_, so_far], _] = &mut self.registers;
                *so_far = so_far.extend(quantifier, hold, goal);
                Some(*so_far)
            }
            Node::Input(_) | Node::Delay { .. } | Node::Join { .. } | Node::Window { .. } => None,
        }
    }

    /// It has no branches, as a sign can change at any tick.
    #[inline(always)]
    fn tape(&mut self, value: Interval<R>, news: &mut News<R>) -> Interval<R> {
        let [lower, upper] = self.signs;
        let push = |signs: u64, sign: bool| signs >> 1 | splat(sign) << 63;
        self.signs = [push(lower, value.lo >= R::ZERO), push(upper, value.hi >= R::ZERO)];
        // This is the value if that fails, and otherwise minus infinity or NaN, neither of which is greater.
        let miss = value.hi.lesser(value.hi * R::NEG_INFINITY);
        news.closest_miss = miss.greater(news.closest_miss);
        value
    }

    #[inline(always)]
    pub fn extreme(
        &mut self,
        quantifier: Quantifier,
        history: &mut [Interval<R>],
        input: Interval<R>,
    ) -> Option<Interval<R>> {
        let [[_, prefix], [_, total]] = &mut self.registers;
        self.cursor.extreme(quantifier, [prefix, total], history, input)
    }

    #[inline(always)]
    pub fn chain(
        &mut self,
        kind: (Quantifier, Direction),
        history: &mut [Interval<R>],
        link: Link<R>,
    ) -> Option<Interval<R>> {
        self.cursor.chain(kind, self.registers.each_mut(), history, link)
    }
}
