//! What a report needs to know of the inside of conditions, which the monitor computes whole.

use std::collections::BTreeSet;

use monitor_core::program::{Measure, Quantifier};
use monitor_core::{RuleId, SignalId};
use shield::Model;

use super::Mission;
use crate::logic::{Formula, Number};
use crate::outline::Shape;

/// The most clauses of one rule. Definitions can make a formula far larger than its text.
const MAX_CLAUSES: usize = 64;

/// An operand of an `and`, an `or` or an implication within a condition.
#[derive(Clone, Debug)]
pub struct Clause {
    /// The added rule that computes it.
    pub id: RuleId,
    /// The rule that it is part of.
    pub rule: RuleId,
    /// The position of its condition among that rule's terms.
    pub term: usize,
    /// The clause that it is an operand of, unless that is the condition itself.
    pub parent: Option<RuleId>,
    /// Whether it and the other operands must all hold, or any of them.
    pub quantifier: Quantifier,
}

impl Mission {
    /// This mission with a rule after its own for each clause of a condition, as far as the limits leave room.
    pub fn with_clauses(&self) -> (Self, Vec<Clause>) {
        let (mut jobs, mut clauses) = (self.jobs(), Vec::new());
        for (rule, outline) in self.rules.iter().zip(&self.outlines) {
            let (whole, most) = (jobs[rule.id.0 as usize], clauses.len() + MAX_CLAUSES);
            let terms = outline.terms.iter().enumerate();
            let conditions = terms.filter(|(_, term)| matches!(term.shape, Shape::Condition(_)));
            let mut open: Vec<_> = conditions.map(|(index, term)| (index, None, term.formula)).collect();
            while let Some((term, parent, formula)) = open.pop() {
                let Formula::Join(quantifier, ref operands) = self.arena[formula] else { continue };
                let is_worded = operands.iter().all(|&it| !whole.wording.label(it).text.is_empty());
                if !is_worded || clauses.len() + operands.len() > most {
                    continue;
                }
                for &formula in operands {
                    let id = RuleId(jobs.len() as u32);
                    clauses.push(Clause { id, rule: rule.id, term, parent, quantifier });
                    jobs.push(whole.part(formula));
                    open.push((term, Some(id), formula));
                }
            }
        }
        self.with_jobs(&jobs).map_or_else(|| (self.clone(), Vec::new()), |mission| (mission, clauses))
    }

    /// The signals that place the robot among the zones: those of its model, or else the first that a rule gives to
    /// `inside`, or else those named `x` and `y`.
    pub fn position(&self) -> Option<[SignalId; 2]> {
        if let Some(robot) = self.robot().filter(|robot| robot.dynamics.model != Model::Joints) {
            return robot.dynamics.positions.first_chunk().copied();
        }
        let signal = |number| if let Number::Signal(id) = self.arena[number] { Some(id) } else { None };
        let numbers: BTreeSet<_> =
            self.requirements.iter().flat_map(|it| self.arena.numbers_in(it.formula)).collect();
        let in_a_zone = numbers.into_iter().find_map(|number| match &self.arena[number] {
            Number::Measure { measure: Measure::Distance | Measure::CosineDistance, .. } => None,
            Number::Measure { point, .. } => Some([signal(*point.first()?)?, signal(*point.get(1)?)?]),
            _ => None,
        });
        let named =
            |name| self.signals.iter().find(|it| it.name == name && it.slots.len() == 1).map(|it| it.id);
        in_a_zone.or_else(|| Some([named("x")?, named("y")?]))
    }
}
