//! Turns formulas into the monitor's program.

mod automaton;
mod conditions;
mod horizons;
mod obligations;
mod pipeline;
mod watches;

use std::collections::HashMap;
use std::time::Duration;

use conditions::Conditions;
use monitor_core::program::{self, Fold, Item, Quantifier};
use pipeline::{Pipeline, Stream};

use crate::Signal;
use crate::logic::{Arena, Formula, FormulaId, Wording};
use crate::outline::{Detection, Outline};

/// Each deadline that is kept on a rule's clock doubles its states. With more, they are windows from the outset.
const MOST_DEADLINES: usize = 6;

/// A rule, as far as the monitor cares.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub wording: &'a Wording,
    pub formula: FormulaId,
    /// Whether it has one value, that of its first tick.
    pub at_start: bool,
    /// Whether its violations must be found as early as can be, whatever that costs.
    pub urgent: bool,
    /// Whether the shield rolls it out.
    pub prevented: bool,
    /// Whether its robustness is wanted, and not just the sign of that.
    pub margin: bool,
}

impl Job<'_> {
    /// A job that only gives the margin of one of this rule's subformulas, at each tick.
    pub fn part(self, formula: FormulaId) -> Self {
        Self { formula, at_start: false, urgent: false, prevented: false, margin: true, ..self }
    }
}

pub(crate) enum Fault {
    /// The program has too many instructions.
    TooLong,
    /// The automaton of this subformula passes the cap.
    TooManyStates(FormulaId),
}

pub(crate) use automaton::{MAX_STATES, MAX_TRANSITIONS};
pub(crate) use conditions::MAX_INSTRUCTIONS;

/// The image of a mission and the outline of each job, or the position of the job at fault.
pub(crate) fn image(
    arena: &Arena,
    period: Duration,
    signals: &[Signal],
    jobs: &[Job],
) -> Result<(Vec<u8>, Vec<Outline>), (usize, Fault)> {
    let mut conditions = Conditions::new(arena, signals, jobs);
    // Nodes are numbered after all the conditions, so a first pass only finds those.
    let mut pass = |first_value| {
        let (mut items, mut outlines, mut next_value) = (Vec::new(), Vec::new(), first_value);
        for (index, job) in jobs.iter().enumerate() {
            let mut pipeline =
                rule(arena, &mut conditions, *job, next_value).map_err(|fault| (index, fault))?;
            next_value = pipeline.next_value();
            items.extend((!job.margin).then_some(Item::SignsOnly));
            items.append(&mut pipeline.items);
            outlines.push(pipeline.outline);
            if items.len() > MAX_INSTRUCTIONS {
                return Err((index, Fault::TooLong));
            }
        }
        Ok((items, outlines, conditions.count()))
    };
    let (_, _, first_value) = pass(u32::MAX / 2)?;
    let (rules, outlines, _) = pass(first_value)?;

    let items = [vec![Item::Period(period.as_nanos() as i64)], conditions.into_items(), rules].concat();
    let mut image = Vec::new();
    monitor_core::image::write(&items, |bytes| image.extend_from_slice(bytes));
    Ok((image, outlines))
}

fn rule<'a, 'b>(
    arena: &'a Arena,
    conditions: &'b mut Conditions<'a>,
    job: Job<'a>,
    first_value: u32,
) -> Result<Pipeline<'a, 'b>, Fault> {
    let mut pipeline = Pipeline::new(arena, job.wording, conditions, first_value);
    let mut clocks = deadlines(arena, job.formula, &mut HashMap::new()) <= MOST_DEADLINES;
    let mut rule = build(&mut pipeline, job, clocks);
    if clocks && matches!(rule, Err(Fault::TooManyStates(_))) {
        (pipeline, clocks) = (Pipeline::new(arena, job.wording, pipeline.conditions, first_value), false);
        rule = build(&mut pipeline, job, clocks);
    }
    let mut rule = rule?;
    if rule.outlook.is_some() || rule.rollouts {
        pipeline = Pipeline::new(arena, job.wording, pipeline.conditions, first_value);
        pipeline.keeps_inputs = true;
        rule = build(&mut pipeline, job, clocks)?;
    }
    let reads = pipeline.conditions.reads(job.formula);
    pipeline.items.extend(reads);
    pipeline.items.push(Item::Rule(rule));
    Ok(pipeline)
}

/// How many of the outermost bounded operators can be owed at once.
fn deadlines(arena: &Arena, formula: FormulaId, known: &mut HashMap<FormulaId, usize>) -> usize {
    if let Some(&count) = known.get(&formula) {
        return count;
    }
    let traits = arena.traits(formula);
    let count = match &arena[formula] {
        Formula::Join(quantifier, operands) if traits.future => {
            let counts = operands.iter().map(|&operand| deadlines(arena, operand, known));
            counts.fold(0, if *quantifier == Quantifier::Every { usize::saturating_add } else { usize::max })
        }
        Formula::Window { quantifier: Quantifier::Any, .. } | Formula::Chain { .. } => {
            usize::from(traits.future && !traits.unbounded_future)
        }
        _ => 0,
    };
    known.insert(formula, count);
    count
}

fn build(pipeline: &mut Pipeline, job: Job, clocks: bool) -> Result<program::Rule, Fault> {
    let (root, sequel, on_time, ahead);
    if job.at_start {
        let deadline = automaton::build(pipeline, job.formula, clocks)?;
        let outline = &pipeline.outline;
        (root, sequel) = (None, outline.lookback(deadline.into()).min(deadline.into()) as u32);
        ahead = horizons::foresight(outline).min(deadline);
        on_time = outline.delay == 0 && ahead == 0;
    } else {
        let term = pipeline.term(job.formula, Fold::Over(Quantifier::Every))?;
        let Stream { value, delay } = pipeline.stream(term);
        (pipeline.outline.root, pipeline.outline.delay) = (Some(term), delay);
        (root, sequel, ahead) = (Some(value), 0, 0);
        on_time = delay == 0 || watches::build(pipeline, term);
    }
    pipeline.outline.detection = match (on_time, job.urgent) {
        (true, _) => Detection::Constant,
        (false, true) => Detection::Search,
        (false, false) => Detection::Settled,
    };
    let outlook = (pipeline.outline.detection == Detection::Search).then_some(ahead);
    let rollouts = job.prevented && !pipeline.arena.is_condition(job.formula);
    Ok(program::Rule { root, delay: pipeline.outline.delay, sequel, outlook, rollouts })
}
