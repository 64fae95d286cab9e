//! Runs a condition's instructions. Arithmetic lets NaN through, and comparisons turn it into unknown.

use crate::geometry::{Body, Points};
use crate::program::{Binary, Comparison, Number, Op, Outline, Quantifier, Unary};
use crate::storage::{Span, at};
use crate::{Interval, Real, geometry};

/// A discriminant so far from the next that a `match` becomes comparisons, and not a table. A host predicts one jump
/// with many targets so badly that a tick took up to twice as long.
pub(crate) const fn sparse(index: u8) -> u8 {
    if cfg!(target_os = "none") { index } else { 19 * index }
}

/// An [`Op`] as it is kept. The commonest have forms of their own.
#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub(crate) enum Instruction<R> {
    And(Threshold<R>) = sparse(0),
    Or(Threshold<R>) = sparse(1),
    Push = sparse(2),
    Pop(Quantifier) = sparse(3),
    Add(Operands) = sparse(4),
    Subtract(Operands) = sparse(5),
    Multiply(Operands) = sparse(6),
    Divide(Operands) = sparse(7),
    Abs(Operands) = sparse(8),
    Sqrt(Operands) = sparse(9),
    Other(Op) = sparse(10),
}

/// The left operand, the right one, and where the result goes. A function of one number ignores the right.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operands(Number, Number, Number);

impl Operands {
    #[inline(always)]
    fn binary(self, function: Binary) -> Op {
        Op::Binary { function, left: self.0, right: self.1, out: self.2 }
    }

    #[inline(always)]
    fn unary(self, function: Unary) -> Op {
        Op::Unary { function, operand: self.0, out: self.2 }
    }
}

/// An inequality between a number and a finite constant. Its margin is `number * sign + offset`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Threshold<R> {
    pub number: Number,
    pub sign: R,
    pub offset: R,
    /// Its margin at equality.
    tie: R,
}

impl<R: Real> Instruction<R> {
    pub fn new(op: Op, constant: impl Fn(Number) -> Option<R>) -> Self {
        let finite = |number| constant(number).filter(|value| value.is_finite());
        match op {
            Op::Compare {
                join,
                comparison: comparison @ (Comparison::Greater | Comparison::AtLeast),
                left,
                right,
            } => {
                let (number, sign, offset) = match (finite(left), finite(right)) {
                    (_, Some(bound)) => (left, R::ONE, -bound),
                    (Some(bound), _) => (right, -R::ONE, bound),
                    (None, None) => return Self::Other(op),
                };
                let tie = compare(comparison, R::ZERO, R::ZERO).lo;
                let threshold = Threshold { number, sign, offset, tie };
                if join == Quantifier::Every { Self::And(threshold) } else { Self::Or(threshold) }
            }
            Op::Push => Self::Push,
            Op::Pop(join) => Self::Pop(join),
            Op::Binary { function, left, right, out } => match (function, Operands(left, right, out)) {
                (Binary::Add, operands) => Self::Add(operands),
                (Binary::Subtract, operands) => Self::Subtract(operands),
                (Binary::Multiply, operands) => Self::Multiply(operands),
                (Binary::Divide, operands) => Self::Divide(operands),
                (Binary::Power, _) if finite(right) == Some(R::ONE + R::ONE) => {
                    Self::Multiply(Operands(left, left, out))
                }
                _ => Self::Other(op),
            },
            Op::Unary { function: Unary::Abs, operand, out } => Self::Abs(Operands(operand, operand, out)),
            Op::Unary { function: Unary::Sqrt, operand, out } => Self::Sqrt(Operands(operand, operand, out)),
            _ => Self::Other(op),
        }
    }

    #[inline]
    fn operands(&self) -> Option<Operands> {
        match *self {
            Self::Add(it) | Self::Subtract(it) | Self::Multiply(it) | Self::Divide(it) => Some(it),
            Self::Abs(it) | Self::Sqrt(it) => Some(it),
            _ => None,
        }
    }

    /// The number that it writes.
    pub fn out(&self) -> Option<Number> {
        if let Self::Other(op) = self { op.out() } else { self.operands().map(|Operands(.., out)| out) }
    }

    /// Whether it might read a number that is one result.
    pub fn may_read(&self, number: Number) -> bool {
        match *self {
            Self::And(threshold) | Self::Or(threshold) => threshold.number == number,
            Self::Other(Op::Compare { left, right, .. } | Op::Binary { left, right, .. }) => {
                left == number || right == number
            }
            Self::Other(Op::Unary { operand: from, .. } | Op::Copy { from, .. }) => from == number,
            Self::Other(Op::Measure { point, dimensions, .. }) => {
                number.wrapping_sub(point) < dimensions.into()
            }
            _ => self.operands().is_some_and(|Operands(left, right, _)| left == number || right == number),
        }
    }

    /// Whether it can give a condition a finite margin.
    pub fn has_margin(&self) -> bool {
        matches!(
            self,
            Self::And(_)
                | Self::Or(_)
                | Self::Other(Op::Compare { comparison: Comparison::Greater | Comparison::AtLeast, .. })
        )
    }

    /// `width` gives the number of slots of the signal that starts at a number.
    pub fn work(&self, width: impl Fn(Number) -> u32) -> u64 {
        let sides = |outline: Outline| u64::from(outline.corners).max(1);
        match *self {
            Self::Other(Op::Measure { len, .. }) => len.into(),
            Self::Other(Op::Footprint { zone, outline, .. }) => u64::from(zone.len) * sides(outline),
            Self::Other(Op::Clearance { points, outline, .. }) => {
                u64::from(width(points)) / 2 * sides(outline)
            }
            Self::Other(Op::Count { zone, points, .. }) => {
                u64::from(width(points)) / 2 * u64::from(zone.len / 2)
            }
            _ => 1,
        }
    }
}

/// What instructions compute on: plain numbers, or spreads of them.
pub(crate) trait Machine<R> {
    fn threshold(&self, threshold: &Threshold<R>) -> Option<Interval<R>>;
    fn compare(&self, comparison: Comparison, left: Number, right: Number) -> Option<Interval<R>>;
    fn calculate(&mut self, op: &Op) -> Option<()>;

    /// The same, for arithmetic that takes less time than a call.
    #[inline(always)]
    fn calculate_here(&mut self, op: Op) -> Option<()> {
        self.calculate(&op)
    }
}

impl<R: Real> Machine<R> for [R] {
    #[inline(always)]
    fn threshold(&self, threshold: &Threshold<R>) -> Option<Interval<R>> {
        threshold.evaluate(self)
    }

    #[inline(always)]
    fn compare(&self, comparison: Comparison, left: Number, right: Number) -> Option<Interval<R>> {
        Some(compare(comparison, at(self, left)?, at(self, right)?))
    }

    /// Kept out of line, so that its calls into `libm` do not cost the comparisons their registers.
    #[inline(never)]
    fn calculate(&mut self, op: &Op) -> Option<()> {
        self.calculate_here(*op)
    }

    #[inline(always)]
    fn calculate_here(&mut self, op: Op) -> Option<()> {
        *self.get_mut(op.out()? as usize)? = result(&op, self)?;
        Some(())
    }
}

impl<R: Real> Threshold<R> {
    #[inline(always)]
    pub fn evaluate(&self, numbers: &[R]) -> Option<Interval<R>> {
        Some(self.judge(at(numbers, self.number)?))
    }

    /// One branch takes both a tie and a NaN out of the way.
    #[inline(always)]
    pub fn judge(&self, value: R) -> Interval<R> {
        let margin = value * self.sign + self.offset;
        #[expect(clippy::double_comparisons, reason = "`!=` would let NaN pass")]
        if margin < R::ZERO || margin > R::ZERO {
            return Interval { lo: margin, hi: margin };
        }
        core::hint::cold_path();
        Interval::of(self.tie + margin)
    }
}

#[inline(always)]
pub(crate) fn run<R: Real>(
    code: &[Instruction<R>],
    machine: &mut (impl Machine<R> + ?Sized),
    stack: &mut [Interval<R>],
) -> Option<Interval<R>> {
    let mut result = Interval::TRUE;
    let mut depth = 0_usize;
    for instruction in code {
        match instruction {
            Instruction::And(threshold) => result = result.and(machine.threshold(threshold)?),
            Instruction::Or(threshold) => result = result.or(machine.threshold(threshold)?),
            Instruction::Push => {
                *stack.get_mut(depth)? = result;
                depth += 1;
                result = Interval::TRUE;
            }
            Instruction::Pop(join) => {
                depth = depth.wrapping_sub(1);
                result = result.join(*join, *stack.get(depth)?);
            }
            Instruction::Add(it) => machine.calculate_here(it.binary(Binary::Add))?,
            Instruction::Subtract(it) => machine.calculate_here(it.binary(Binary::Subtract))?,
            Instruction::Multiply(it) => machine.calculate_here(it.binary(Binary::Multiply))?,
            Instruction::Divide(it) => machine.calculate_here(it.binary(Binary::Divide))?,
            Instruction::Abs(it) => machine.calculate_here(it.unary(Unary::Abs))?,
            Instruction::Sqrt(it) => machine.calculate_here(it.unary(Unary::Sqrt))?,
            &Instruction::Other(Op::Compare { join, comparison, left, right }) => {
                result = result.join(join, machine.compare(comparison, left, right)?);
            }
            Instruction::Other(op) => machine.calculate(op)?,
        }
    }
    Some(result)
}

/// The margin of a comparison.
#[inline(always)]
pub fn compare<R: Real>(comparison: Comparison, left: R, right: R) -> Interval<R> {
    let tie = match comparison {
        Comparison::Greater => R::TIE,
        Comparison::AtLeast => R::ZERO,
        _ if left.is_nan() || right.is_nan() => return Interval::UNKNOWN,
        _ => return Interval::from_bool((left == right) == (comparison == Comparison::Equal)),
    };
    Interval::of(if left == right { tie } else { left - right })
}

/// What an instruction writes.
#[inline(always)]
pub(crate) fn result<R: Real>(op: &Op, numbers: &[R]) -> Option<R> {
    match *op {
        Op::Unary { function, operand, .. } => Some(at(numbers, operand)?.unary(function)),
        Op::Binary { function, left, right, .. } => {
            Some(at(numbers, left)?.binary(function, at(numbers, right)?))
        }
        Op::Copy { from, .. } => at(numbers, from),
        Op::Measure { measure, point, dimensions, shape, len, .. } => {
            let point = Span { start: point, len: dimensions.into() }.of(numbers)?;
            geometry::measure(measure, point, Span { start: shape, len }.of(numbers)?)
        }
        _ => Some(surroundings(op, numbers).unwrap_or(R::NAN)),
    }
}

/// `None` where the pose or the obstacles are unknown.
#[inline(never)]
fn surroundings<R: Real>(op: &Op, numbers: &[R]) -> Option<R> {
    let from = |first: Number| numbers.get(first as usize..);
    let pose =
        |first: Option<Number>| first.map_or(Some([R::ZERO; 3]), |first| from(first)?.first_chunk().copied());
    match *op {
        Op::Footprint { zone, inside, outline, pose: first, .. } => {
            geometry::footprint(outline.of(numbers)?, pose(Some(first))?, zone.of(numbers)?, inside)
        }
        Op::Clearance { points, outline, rank, .. } => Body::new(outline.of(numbers)?, pose(None)?)?
            .clearance(Points::of(from(points)?)?, rank.into(), R::ZERO),
        Op::Count { zone, points, pose: first, .. } => {
            Body::new(&[R::ZERO], pose(first)?)?.count(Points::of(from(points)?)?, zone.of(numbers)?, R::ZERO)
        }
        _ => None,
    }
}
