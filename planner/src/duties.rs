//! What rules ask of a plan, as stays and reaches.

use std::ops::Index;

use monitor_core::RuleId;
use monitor_core::program::Quantifier::{self, Any, Every};

use crate::body::{Body, State};
use crate::conditions::{ConditionId, Conditions, Reads, Scene, join};
use crate::spot;

/// The end of a window that has none.
pub const FOREVER: u32 = u32::MAX;

pub type DutyId = usize;

/// What is owed from some tick on. Windows count from that tick.
#[derive(Clone)]
pub enum Duty {
    Now(ConditionId),
    Join(Quantifier, Vec<DutyId>),
    Stay {
        from: u32,
        to: u32,
        of: DutyId,
    },
    /// `hold` is owed at each tick before the one at which `goal` is taken on.
    Reach {
        from: u32,
        to: u32,
        hold: Option<DutyId>,
        goal: DutyId,
    },
}

/// One rule.
pub struct Root {
    pub rule: RuleId,
    pub duty: DutyId,
    /// It is owed anew at each tick, and the end of the plan may leave those open.
    pub repeats: bool,
    /// Why some part of it is taken as true.
    pub gap: Option<String>,
    /// Whether it reads a signal of which nothing is known.
    pub is_blind: bool,
}

struct Entry {
    duty: Duty,
    /// What its first tick depends on.
    reads: Reads,
    horizon: u32,
    label: String,
}

#[derive(Default)]
pub struct Duties {
    pub conditions: Conditions,
    list: Vec<Entry>,
}

impl Index<DutyId> for Duties {
    type Output = Duty;

    fn index(&self, id: DutyId) -> &Duty {
        &self.list[id].duty
    }
}

impl Duties {
    pub fn add(&mut self, duty: Duty) -> DutyId {
        let beyond =
            |from: u32, to: u32, inner: u32| if to == FOREVER { from } else { to.saturating_add(inner) };
        let horizon = match duty {
            Duty::Now(_) => 0,
            Duty::Join(_, ref parts) => parts.iter().map(|&part| self.horizon(part)).max().unwrap_or(0),
            Duty::Stay { from, to, of } => beyond(from, to, self.horizon(of)),
            Duty::Reach { from, to, hold, goal } => {
                beyond(from, to, self.horizon(goal).max(hold.map_or(0, |hold| self.horizon(hold))))
            }
        };
        let own = if let Duty::Now(it) = duty { self.conditions.reads[it] } else { Reads::default() };
        let reads = first_parts(&duty).fold(own, |all, part| all.with(self.reads(part)));
        self.list.push(Entry { duty, reads, horizon, label: String::new() });
        self.list.len() - 1
    }

    pub fn reads(&self, duty: DutyId) -> Reads {
        self.list[duty].reads
    }

    /// How many ticks its bounded windows span.
    pub fn horizon(&self, duty: DutyId) -> u32 {
        self.list[duty].horizon
    }

    /// How it was written.
    pub fn label(&self, duty: DutyId) -> &str {
        &self.list[duty].label
    }

    /// Gives a duty its label, unless it has one.
    pub fn name(&mut self, duty: DutyId, label: String) {
        if self.label(duty).is_empty() {
            self.list[duty].label = label;
        }
    }

    pub fn is_condition(&self, duty: DutyId) -> bool {
        matches!(self[duty], Duty::Now(_))
    }

    /// The slack of what a duty asks of its first tick. It cannot be taken on where that is negative.
    pub fn slack(&self, duty: DutyId, scene: &Scene) -> f64 {
        let slacks = |duty| first_parts(duty).map(|part| self.slack(part, scene));
        match &self[duty] {
            Duty::Now(condition) => self.conditions.slack(*condition, scene),
            duty @ (Duty::Join(Any, _) | Duty::Reach { hold: Some(_), .. }) => join(Any, slacks(duty)),
            duty => join(Every, slacks(duty)),
        }
    }

    /// Of `trigger -> response`, the absence of the trigger. Any other duty stays itself.
    pub fn untriggered(&self, duty: DutyId) -> DutyId {
        let Duty::Join(Any, options) = &self[duty] else { return duty };
        options.iter().copied().find(|&option| self.is_condition(option)).unwrap_or(duty)
    }

    /// The conditions that a duty may ask of its first tick.
    pub fn first_conditions(&self, duty: DutyId) -> Vec<ConditionId> {
        match &self[duty] {
            Duty::Now(condition) => vec![*condition],
            duty => first_parts(duty).flat_map(|part| self.first_conditions(part)).collect(),
        }
    }

    /// Lowers the full margin of each condition to what it can have anywhere, and to what it has at the start if it
    /// is needed there.
    pub fn calibrate(&mut self, body: &Body, start: &State, roots: &[Root]) {
        let is_now =
            |entry: &Entry| if let Duty::Now(condition) = entry.duty { Some(condition) } else { None };
        let tracked = self.conditions.tracked.clone();
        let margin = |conditions: &Conditions, condition, state: &State| {
            conditions.margin(condition, &Scene { state, tracks: &[], tick: 0, is_supposed: true })
        };
        for condition in self.list.iter().filter_map(is_now).chain(tracked.iter().copied()) {
            let score = |state: &State| margin(&self.conditions, condition, state).min(1.0);
            let best = spot::highest(body, start, self.conditions.reads[condition], score);
            self.conditions.full[condition] = best.max(0.0);
        }
        let first: Vec<_> = roots.iter().flat_map(|root| self.first_conditions(root.duty)).collect();
        for condition in first.into_iter().chain(tracked) {
            if let margin @ 0.0.. = margin(&self.conditions, condition, start) {
                self.conditions.full[condition] = self.conditions.full[condition].min(margin);
            }
        }
    }
}

/// The parts that have a say in a duty's first tick.
fn first_parts(duty: &Duty) -> impl Iterator<Item = DutyId> {
    let (parts, others) = match *duty {
        Duty::Join(_, ref parts) => (&parts[..], [None; 2]),
        Duty::Stay { from: 0, of, .. } => (&[][..], [Some(of), None]),
        Duty::Reach { from, hold: Some(hold), goal, .. } => {
            (&[][..], [Some(hold), (from == 0).then_some(goal)])
        }
        _ => (&[][..], [None; 2]),
    };
    parts.iter().copied().chain(others.into_iter().flatten())
}
