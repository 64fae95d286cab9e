//! Early verdicts for any nesting: runs a rule's nodes into an unknown future, on signs alone.
//!
//! Whether a bound is below zero depends only on the signs of the same bound of the conditions, so a search
//! handles 64 ticks a word. Most ticks need none: if the rule would survive some conditions failing for the
//! next n ticks, it is left alone that long, or until another one fails.

use core::cmp::Ordering;
use core::ops::RangeInclusive;

use crate::Real;
use crate::bits::{self, Once, Since, WORD, low, splat};
use crate::conditions::Condition;
use crate::nodes::{News, Operator};
use crate::program::{Direction, Node, Quantifier, Value};
use crate::storage::Span;

/// What a search assumes of the ticks to come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Future {
    /// The suspects fail for this many ticks, and all else is unknown. A set bit means "may hold".
    Failing(u64),
    /// They are unknown, and a set bit means "is certain to hold".
    Unproven,
}

/// A set of conditions in one word. Those that share a bit come and go together, which at worst costs searches.
pub(crate) type ConditionSet = u64;

#[inline(always)]
pub(crate) fn only(condition: Value) -> ConditionSet {
    1 << (condition % u64::BITS)
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Outlook<R> {
    /// The tapes, then a column for each node.
    pub words: Span,
    /// A tape is a ring of this many pairs of words, a power of two: the past signs of both bounds.
    tape_len: u32,
    tapes: u32,
    /// How many ticks back the open ticks can see.
    pub reach: u32,
    /// How many ticks past the open ones can already decide the rule.
    ahead: u32,
    /// How many of the open ticks, oldest first, can be certain to fail before they settle.
    lead: u32,
    /// For how many ticks the next search will try to clear the rule, and the most that any may.
    stride: u32,
    pub longest_stride: u32,
    /// No tick is certain to fail before this one, as long as only suspects fail.
    next_search: u64,
    /// Whether the last search found a failure.
    has_failed: bool,
    suspects: ConditionSet,
    failing: ConditionSet,
    /// The failing value nearest to zero, in this stretch of `reach` ticks and in the one before.
    closest_miss: [R; 2],
    stretch_end: u64,
}

/// One rule's share of the monitor's tables.
pub(crate) struct Scope<'a, R> {
    pub operators: &'a [Operator<R>],
    pub first_value: Value,
    pub delay: u64,
    pub conditions: &'a [Condition<R>],
}

/// The ticks that a search covers, and the bound whose signs it follows.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub now: u64,
    pub last: u64,
    pub follows_lower: bool,
}

/// The result of a search: a column for each node.
pub(crate) struct Columns<'a> {
    words: &'a [u64],
    first_value: Value,
    first_word: u64,
    width: usize,
}

impl<R: Real> Outlook<R> {
    /// An outlook whose words are still to be placed: only their number is set. Without `ahead` it only
    /// keeps history.
    pub fn new(operators: &[Operator<R>], (delay, lead): (u32, u32), ahead: Option<u32>) -> Option<Self> {
        let reach = operators.iter().map(|operator| operator.reach).max()?.checked_add(1)?;
        let tape_len = (reach / u64::BITS + 2).next_power_of_two();
        let tapes = operators.iter().filter(|operator| operator.node.is_taped()).count() as u32;
        let longest_stride = ahead.map_or(Some(0), |ahead| delay.checked_add(ahead))?;
        let width = reach.checked_add(longest_stride.checked_mul(2)?)? / u64::BITS + 2;
        let len = tapes.checked_mul(2 * tape_len)?.checked_add(width.checked_mul(operators.len() as u32)?)?;
        Some(Self {
            words: Span { start: 0, len },
            tape_len,
            tapes,
            reach,
            ahead: ahead.unwrap_or(0),
            lead,
            stride: longest_stride,
            longest_stride,
            next_search: 0,
            has_failed: false,
            suspects: 0,
            failing: 0,
            closest_miss: [R::NEG_INFINITY; 2],
            stretch_end: 0,
        })
    }

    pub fn clear(&mut self) {
        (self.next_search, self.stretch_end, self.closest_miss) = (0, 0, [R::NEG_INFINITY; 2]);
    }

    /// Takes the news of tick `now`.
    #[inline(always)]
    pub fn note(&mut self, now: u64, news: News<R>) {
        let [recent, older] = &mut self.closest_miss;
        if now >= self.stretch_end {
            core::hint::cold_path();
            (*older, *recent, self.stretch_end) = (*recent, R::NEG_INFINITY, now + u64::from(self.reach));
        }
        (*recent, self.failing) = (recent.greater(news.closest_miss), news.failing);
        if self.failing & !self.suspects != 0 {
            core::hint::cold_path();
            (self.suspects, self.next_search) = (self.suspects | self.failing, 0);
        }
    }

    /// Moves the signs of the word that tick `now` completes onto the tapes.
    #[inline(never)]
    pub fn record(&self, now: u64, operators: &[Operator<R>], words: &mut [u64]) -> Option<()> {
        let tapes = self.words.of_mut(words)?.as_chunks_mut().0.chunks_mut(self.tape_len.max(1) as usize);
        for (operator, tape) in operators.iter().filter(|operator| operator.node.is_taped()).zip(tapes) {
            *tape.get_mut((now / WORD) as usize & tape.len().wrapping_sub(1))? = operator.signs;
        }
        Some(())
    }

    /// A bound on the robustness of any open tick that fails: it is the value of some failing condition.
    pub fn margin(&self) -> R {
        let [recent, older] = self.closest_miss;
        recent.greater(older)
    }

    #[inline(always)]
    pub fn is_due(&self, now: u64) -> bool {
        now >= self.next_search
    }

    /// What `failure` finds in an unknown future, given the columns and when their open ticks will settle.
    ///
    /// A worse future comes first. If there is nothing to find even there, the next ticks need no search.
    pub fn find_failure(
        &mut self,
        scope: &Scope<R>,
        now: u64,
        words: &mut [u64],
        mut failure: impl FnMut(&Columns, RangeInclusive<u64>) -> Option<Option<u64>>,
    ) -> Option<Option<u64>> {
        let foreseen = u64::from(self.ahead) + u64::from(self.lead);
        if foreseen == 0 {
            self.next_search = u64::MAX;
            return Some(None);
        }
        let mut search = |this: &Self, failing: u64| {
            let columns = this.search(scope, now, Future::Failing(failing), words)?;
            failure(&columns, scope.open(now, foreseen + failing))
        };
        // A rule that has just failed is likely to again, and then the worse future tells nothing.
        if self.has_failed {
            let found = search(self, 0)?;
            self.has_failed = found.is_some();
            return Some(found);
        }
        if search(self, self.stride.into())?.is_none() {
            self.next_search = now + u64::from(self.stride) + 1;
            // It grows gently, since a stride that is too long costs two searches and gains nothing.
            self.stride = (self.stride + self.stride / 4 + 1).min(self.longest_stride);
            return Some(None);
        }
        (self.stride, self.suspects) = (self.stride.div_ceil(2), self.failing);
        search(self, 0).inspect(|found| self.has_failed = found.is_some())
    }

    /// Runs the nodes into the future, until its ticks have settled.
    pub fn search<'a>(
        &self,
        scope: &Scope<R>,
        now: u64,
        future: Future,
        words: &'a mut [u64],
    ) -> Option<Columns<'a>> {
        let (failing, foreseen, follows_lower) = match future {
            Future::Failing(ticks) => (ticks, self.lead.into(), false),
            Future::Unproven => (0, scope.delay, true),
        };
        let frame = Frame { now, last: now + failing + u64::from(self.ahead) + foreseen, follows_lower };
        let tape_words = 2 * self.tape_len as usize * self.tapes as usize;
        let (tapes, columns) = self.words.of_mut(words)?.split_at_mut_checked(tape_words)?;
        self.run(scope, frame, (tapes, columns), |condition, first_word, out| {
            let future = scope.conditions.get(condition as usize)?.future();
            let future = splat(if follows_lower { future.holds() } else { !future.fails() });
            let failing = if self.suspects & only(condition) == 0 { 0 } else { failing };
            for (out, word) in out.iter_mut().zip(first_word..) {
                *out |= future & !ticks_before(now + 1 + failing, word);
            }
            Some(())
        })
    }

    /// Computes each node's column. `future` completes a condition's, which starts at the given word.
    #[inline(always)]
    pub fn run<'a>(
        &self,
        scope: &Scope<R>,
        Frame { now, last, follows_lower }: Frame,
        (tapes, columns): (&[u64], &'a mut [u64]),
        mut future: impl FnMut(Value, u64, &mut [u64]) -> Option<()>,
    ) -> Option<Columns<'a>> {
        // Once the frame leaves tick 0 its oldest bits are wrong, but they are out of the open ticks' reach.
        let first_word = (now + 1).saturating_sub(self.reach.into()) / WORD;
        let width = (last / WORD - first_word + 1) as usize;
        let mut tapes = tapes.as_chunks::<2>().0.chunks(self.tape_len.max(1) as usize);
        let bound = |[lower, upper]: [u64; 2]| if follows_lower { lower } else { upper };
        // Ticks after `now` come out clear.
        let recall = |operator: &Operator<R>, tape: &[[u64; 2]], word: u64| match word.cmp(&(now / WORD)) {
            Ordering::Less => tape.get(word as usize & tape.len().wrapping_sub(1)).copied().map(bound),
            Ordering::Equal => Some(bound(operator.signs) >> (WORD - 1 - now % WORD)),
            Ordering::Greater => Some(0),
        };

        for (index, operator) in scope.operators.iter().enumerate() {
            let (earlier, rest) = columns.split_at_mut_checked(index * width)?;
            let out = rest.get_mut(..width)?;
            let earlier = Columns { words: earlier, first_value: scope.first_value, first_word, width };
            match operator.node {
                Node::Input(condition) => {
                    let tape = tapes.next()?;
                    for (out, word) in out.iter_mut().zip(first_word..) {
                        *out = recall(operator, tape, word)?;
                    }
                    future(condition, first_word, out)?;
                }
                Node::Clock { tick, before } => {
                    for (out, word) in out.iter_mut().zip(first_word..) {
                        *out = ticks_before(tick.into(), word) ^ splat(!before);
                    }
                }
                Node::Running { quantifier, hold, goal } => {
                    let (tape, flip, mut since) = (tapes.next()?, flip(quantifier), Since::default());
                    let operands = earlier.column(hold)?.iter().zip(earlier.column(goal)?);
                    for ((out, word), (hold, goal)) in out.iter_mut().zip(first_word..).zip(operands) {
                        let past = ticks_before(now + 1, word);
                        let goal = (recall(operator, tape, word)? | goal & !past) ^ flip;
                        *out = since.next((hold ^ flip) & !past, goal) ^ flip;
                    }
                }
                node => earlier.derive(node, out)?,
            }
        }
        Some(Columns { words: columns, first_value: scope.first_value, first_word, width })
    }
}

impl<R> Scope<'_, R> {
    /// Those of the next `ticks` at which one of the rule's own settles.
    pub fn open(&self, now: u64, ticks: u64) -> RangeInclusive<u64> {
        (now + 1).max(self.delay)..=now + ticks
    }
}

/// The bits of a word that stand for ticks before `tick`.
#[inline(always)]
fn ticks_before(tick: u64, word: u64) -> u64 {
    low(tick.saturating_sub(word * WORD))
}

/// `Every` is `Any` with its inputs and its output negated.
fn flip(quantifier: Quantifier) -> u64 {
    splat(quantifier == Quantifier::Every)
}

impl Columns<'_> {
    #[inline(always)]
    fn column(&self, value: Value) -> Option<&[u64]> {
        self.words.get(value.checked_sub(self.first_value)? as usize * self.width..)?.get(..self.width)
    }

    #[inline]
    pub fn bit(&self, value: Value, tick: u64) -> Option<bool> {
        let word = self.column(value)?.get((tick / WORD).checked_sub(self.first_word)? as usize)?;
        Some(word >> (tick % WORD) & 1 == 1)
    }

    /// The last of `ticks` at which the bound of `value` is below zero.
    #[inline]
    pub fn last_clear(&self, value: Value, ticks: RangeInclusive<u64>) -> Option<Option<u64>> {
        let mut words = self.column(value)?.iter().enumerate().rev();
        Some(words.find_map(|(index, word)| {
            let base = (self.first_word + index as u64) * WORD;
            let wanted =
                low((ticks.end() + 1).saturating_sub(base)) & !low(ticks.start().saturating_sub(base));
            (!word & wanted).checked_ilog2().map(|bit| base + u64::from(bit))
        }))
    }

    /// Computes the column of a node that depends on other columns alone.
    #[inline(always)]
    fn derive(&self, node: Node, out: &mut [u64]) -> Option<()> {
        match node {
            Node::Join { quantifier, left, right } => {
                let flip = flip(quantifier);
                for (out, (left, right)) in
                    out.iter_mut().zip(self.column(left)?.iter().zip(self.column(right)?))
                {
                    *out = ((left ^ flip) | (right ^ flip)) ^ flip;
                }
            }
            Node::Delay { input, ticks, fill } => {
                out.iter_mut().zip(self.column(input)?).for_each(|(out, &word)| *out = word);
                bits::delay(out, ticks, splat(fill));
            }
            Node::Window { quantifier, input, len } => {
                let (flip, mut once) = (flip(quantifier), Once::new(len));
                for (out, word) in out.iter_mut().zip(self.column(input)?) {
                    *out = once.next(word ^ flip) ^ flip;
                }
            }
            // On signs, a bounded chain is the unbounded one with a goal somewhere in the window.
            Node::Chain { quantifier, direction, hold, goal, len } => {
                let (flip, goals, mut since) = (flip(quantifier), self.column(goal)?, Since::default());
                let links = out.iter_mut().zip(self.column(hold)?.iter().zip(goals));
                if direction == Direction::Past {
                    links.for_each(|(out, (hold, goal))| *out = since.next(hold ^ flip, goal ^ flip));
                } else {
                    for (out, (hold, goal)) in links.rev() {
                        *out = since
                            .next((hold ^ flip).reverse_bits(), (goal ^ flip).reverse_bits())
                            .reverse_bits();
                    }
                    bits::delay(out, len.saturating_sub(1), 0);
                }
                let mut once = Once::new(len);
                for (out, goal) in out.iter_mut().zip(goals) {
                    *out = (*out & once.next(goal ^ flip)) ^ flip;
                }
            }
            Node::Input(_) | Node::Clock { .. } | Node::Running { .. } => return None,
        }
        Some(())
    }
}
