//! A task's steps one by one, for learners that need to know how far each is from done.

use std::collections::BTreeMap;

use monitor_core::RuleId;

use super::Mission;
use crate::logic::{Formula, FormulaId};
use crate::{Error, RuleKind};

/// One `achieve` of a task. Steps are in the order in which they are written.
#[derive(Clone, Debug)]
pub struct Step {
    /// What ends it.
    pub goal: StepFormula,
    /// What must hold at each of its ticks.
    pub ensuring: Vec<StepFormula>,
    /// Whether the task may begin with it.
    pub is_first: bool,
    /// The positions of the steps that may follow it. With none, it completes the task.
    pub then: Vec<usize>,
}

/// A formula within a task.
#[derive(Clone, Debug)]
pub struct StepFormula {
    /// The added rule that computes it.
    pub id: RuleId,
    /// How it is written.
    pub text: String,
}

impl Mission {
    /// This mission with a rule after its own for each goal and each `ensuring` of a task, and that task's steps.
    pub fn with_steps(&self, rule: RuleId) -> Result<(Self, Vec<Step>), Error> {
        let (name, mut jobs) = (&self.rules[rule.0 as usize].name, self.jobs());
        if self.rules[rule.0 as usize].kind != RuleKind::Task {
            return Err(Error::new(format!("rule `{name}` is not a `task`")));
        }
        let whole = jobs[rule.0 as usize];
        let mut part = |formula: FormulaId| {
            let label = whole.wording.label(formula);
            let text = if label.negated { format!("not ({})", label.text) } else { label.text };
            if self.arena.traits(formula).future {
                let error =
                    Error::new(format!("in rule `{name}`, `{text}` looks ahead, so no tick can reward it"));
                return Err(
                    error.help("look back instead, as with `historically[0, 2s]` for `always[0, 2s]`")
                );
            }
            jobs.push(whole.part(formula));
            Ok(StepFormula { id: RuleId(jobs.len() as u32 - 1), text })
        };
        let first = self.choices(Some(whole.formula));
        let (mut steps, mut open) = (BTreeMap::new(), first.clone());
        while let Some((position, formula)) = open.pop() {
            if let Formula::Step { ref ensure, goal, then, .. } = self.arena[formula]
                && !steps.contains_key(&position)
            {
                let then = self.choices(then);
                let step = Step {
                    goal: part(goal)?,
                    ensuring: ensure.iter().map(|&it| part(it)).collect::<Result<_, _>>()?,
                    is_first: first.contains(&(position, formula)),
                    then: then.iter().map(|&(position, _)| position).collect(),
                };
                steps.insert(position, step);
                open.extend(then);
            }
        }
        let too_large = || Error::new(format!("rule `{name}` is too large to follow step by step"));
        Ok((self.with_jobs(&jobs).ok_or_else(too_large)?, steps.into_values().collect()))
    }

    /// The steps that a task may begin with, and their positions.
    fn choices(&self, task: Option<FormulaId>) -> Vec<(usize, FormulaId)> {
        let mut choices = match task.map(|task| (task, &self.arena[task])) {
            Some((step, Formula::Step { number, .. })) => vec![(number - 1, step)],
            Some((_, Formula::Join(_, parts))) => {
                parts.iter().flat_map(|&part| self.choices(Some(part))).collect()
            }
            _ => Vec::new(),
        };
        choices.sort_unstable();
        choices
    }
}
