//! Rewrites a rule as duties: every future operator becomes a stay or a reach.

use std::collections::HashMap;

use monitor_core::program::Direction::{Future, Past};
use monitor_core::program::Quantifier::{self, Any, Every};
use spec_compiler::graph::{Arena, Formula, FormulaId};
use spec_compiler::outline::Bounds;
use spec_compiler::{Mission, Rule};

use crate::conditions::{self, Condition, ConditionId};
use crate::duties::{Duties, Duty, DutyId, FOREVER, Root};
use crate::start::{Start, Supply};

/// The most parts that are looked at to judge one tick. Definitions that use each other can double them at each level.
const MAX_PARTS: usize = 100_000;

impl Duties {
    pub fn lower(&mut self, mission: &Mission, rule: &Rule, start: &Start) -> Root {
        let graph = mission.graph(rule.id);
        let (conditions, lowered) = Default::default();
        let mut lowering = Lowering {
            duties: self,
            mission,
            rule,
            arena: graph.arena,
            start,
            conditions,
            lowered,
            gap: None,
        };
        let duty = if parts(graph.arena, graph.formula, &mut HashMap::new()) > MAX_PARTS {
            lowering.gap = Some(format!("written out, it has over {MAX_PARTS} parts"));
            lowering.duties.add(Duty::Join(Every, Vec::new()))
        } else {
            lowering.duty(graph.formula)
        };
        let is_blind = rule.signals.iter().any(|id| start.supplies[id.0 as usize] == Supply::Unknown);
        Root { rule: rule.id, duty, repeats: !graph.at_start, gap: lowering.gap, is_blind }
    }
}

/// The size of a formula in which nothing is shared. A task's steps are judged one at a time.
fn parts(arena: &Arena, formula: FormulaId, known: &mut HashMap<FormulaId, usize>) -> usize {
    if let Some(&size) = known.get(&formula) {
        return size;
    }
    let is_step = |id| matches!(arena[id], Formula::Step { .. });
    let operands = arena[formula].operands();
    let is_task = is_step(formula) || operands.iter().any(|&it| is_step(it));
    let sizes = operands.into_iter().map(|operand| parts(arena, operand, known));
    let size = if is_task { sizes.max().unwrap_or(1) } else { sizes.fold(1, usize::saturating_add) };
    known.insert(formula, size);
    size
}

struct Lowering<'a> {
    duties: &'a mut Duties,
    mission: &'a Mission,
    rule: &'a Rule,
    arena: &'a Arena,
    start: &'a Start,
    conditions: HashMap<FormulaId, ConditionId>,
    lowered: HashMap<FormulaId, DutyId>,
    gap: Option<String>,
}

impl Lowering<'_> {
    fn duty(&mut self, formula: FormulaId) -> DutyId {
        if let Some(&duty) = self.lowered.get(&formula) {
            return duty;
        }
        let (arena, window) = (self.arena, |bounds: Bounds| (bounds.from, bounds.to.unwrap_or(FOREVER)));
        let duty = match arena[formula] {
            Formula::Join(quantifier, ref operands) if arena.traits(formula).future => {
                let parts = operands.iter().map(|&operand| self.duty(operand)).collect();
                self.join(quantifier, parts)
            }
            Formula::Window { quantifier, direction: Future, bounds, operand } => {
                let operand = self.duty(operand);
                match quantifier {
                    Every => self.stay(window(bounds), operand),
                    Any => self.reach(window(bounds), None, operand),
                }
            }
            Formula::Chain { quantifier, direction: Future, bounds, hold, goal } => {
                let (hold, goal) = (self.duty(hold), self.duty(goal));
                match quantifier {
                    Every => self.release(window(bounds), hold, goal),
                    Any => self.reach(window(bounds), Some(hold), goal),
                }
            }
            Formula::Next(operand) => {
                let operand = self.duty(operand);
                self.stay((1, 1), operand)
            }
            Formula::Step { ref ensure, goal, then, .. } => self.step(ensure, goal, then),
            _ => {
                let condition = self.condition(formula);
                self.duties.add(Duty::Now(condition))
            }
        };
        let label = self.mission.label(self.rule.id, formula);
        self.duties.name(duty, if label.negated { format!("not ({})", label.text) } else { label.text });
        self.lowered.insert(formula, duty);
        duty
    }

    /// A duty that is made for another, and is called the same.
    fn join_for(&mut self, named: DutyId, parts: Vec<DutyId>) -> DutyId {
        let duty = self.join(Every, parts);
        let label = self.duties.label(named).to_owned();
        self.duties.name(duty, label);
        duty
    }

    /// Its conditions become one, whose full margin is then that of them together.
    fn join(&mut self, quantifier: Quantifier, parts: Vec<DutyId>) -> DutyId {
        let now = |&part: &DutyId| if let Duty::Now(it) = self.duties[part] { Some(it) } else { None };
        let (conditions, mut parts): (Vec<_>, _) = (parts.iter().filter_map(now).collect(), parts);
        if conditions.len() > 1 {
            parts.retain(|&part| !self.duties.is_condition(part));
            parts.insert(0, self.now(quantifier, conditions));
        }
        if let [only] = parts[..] { only } else { self.duties.add(Duty::Join(quantifier, parts)) }
    }

    fn now(&mut self, quantifier: Quantifier, conditions: Vec<ConditionId>) -> DutyId {
        let condition = self.duties.conditions.add(Condition::Join(quantifier, conditions));
        self.duties.add(Duty::Now(condition))
    }

    fn stay(&mut self, (from, to): (u32, u32), of: DutyId) -> DutyId {
        match self.duties[of].clone() {
            Duty::Stay { from: later, to: longer, of } => {
                self.stay((from.saturating_add(later), to.saturating_add(longer)), of)
            }
            Duty::Join(Every, parts) => {
                let stays = parts.into_iter().map(|part| self.stay((from, to), part)).collect();
                self.duties.add(Duty::Join(Every, stays))
            }
            _ => {
                let parts = self.split(of);
                let stays =
                    parts.into_iter().map(|of| self.duties.add(Duty::Stay { from, to, of })).collect();
                self.join(Every, stays)
            }
        }
    }

    /// What a condition asks of places, and what of speeds. The one is routed around, and the other slowed down for.
    fn split(&mut self, duty: DutyId) -> Vec<DutyId> {
        let Duty::Now(whole) = self.duties[duty] else { return vec![duty] };
        let (mut open, mut kinds) = (vec![whole], [Vec::new(), Vec::new(), Vec::new()]);
        while let Some(condition) = open.pop() {
            let reads = self.duties.conditions.reads[condition];
            match &self.duties.conditions.list[condition] {
                Condition::Join(Every, parts) => open.extend(parts),
                _ => kinds[if reads.speed() { 1 + usize::from(reads.position()) } else { 0 }].push(condition),
            }
        }
        let kinds: Vec<_> = kinds.into_iter().filter(|kind| !kind.is_empty()).collect();
        if kinds.len() < 2 {
            return vec![duty];
        }
        let part = |kind| {
            let part = self.now(Every, kind);
            self.join_for(duty, vec![part])
        };
        kinds.into_iter().map(part).collect()
    }

    fn reach(&mut self, (from, to): (u32, u32), hold: Option<DutyId>, goal: DutyId) -> DutyId {
        let later = |by: u32, until: u32| (from.saturating_add(by), to.saturating_add(until));
        match (hold, self.duties[goal].clone()) {
            (None, _) if from == to => self.stay((from, to), goal),
            (None, Duty::Reach { from, to, hold: None, goal }) => self.reach(later(from, to), None, goal),
            // The goal then asks something of its first tick, which says where to go.
            (None, Duty::Stay { from: by @ 1.., to, of }) => {
                let at_once = self.stay((0, if to == FOREVER { to } else { to - by }), of);
                let at_once = self.join_for(goal, vec![at_once]);
                self.reach(later(by, by), None, at_once)
            }
            _ => self.duties.add(Duty::Reach { from, to, hold, goal }),
        }
    }

    /// `kept` holds throughout the window, or up to and at a tick where `release` does.
    fn release(&mut self, (from, to): (u32, u32), release: DutyId, kept: DutyId) -> DutyId {
        let rest = (0, if to == FOREVER { to } else { to - from });
        let both = self.join_for(release, vec![release, kept]);
        let options = vec![self.stay(rest, kept), self.reach(rest, Some(kept), both)];
        let within = self.join(Any, options);
        let Some(before) = from.checked_sub(1) else { return within };
        let options = vec![self.stay((from, from), within), self.reach((0, before), None, release)];
        self.join(Any, options)
    }

    fn step(&mut self, ensure: &[FormulaId], goal: FormulaId, then: Option<FormulaId>) -> DutyId {
        let (ensure, goal): (Vec<_>, _) = (ensure.iter().map(|&it| self.duty(it)).collect(), self.duty(goal));
        let hold = (!ensure.is_empty()).then(|| self.join(Every, ensure));
        let mut parts = Vec::from_iter([goal].into_iter().chain(hold));
        if let Some(then) = then {
            let of = self.duty(then);
            parts.push(self.duties.add(Duty::Stay { from: 1, to: 1, of }));
        }
        let goal = self.join_for(goal, parts);
        self.duties.add(Duty::Reach { from: 0, to: FOREVER, hold, goal })
    }

    fn condition(&mut self, formula: FormulaId) -> ConditionId {
        if let Some(&condition) = self.conditions.get(&formula) {
            return condition;
        }
        let condition = self.new_condition(formula).unwrap_or_else(|gap| {
            self.gap.get_or_insert(gap);
            Condition::Join(Every, Vec::new())
        });
        let condition = self.duties.conditions.add(condition);
        self.conditions.insert(formula, condition);
        condition
    }

    fn new_condition(&mut self, formula: FormulaId) -> Result<Condition, String> {
        let arena = self.arena;
        Ok(match arena[formula] {
            Formula::Bool(value) => Condition::Join(if value { Every } else { Any }, Vec::new()),
            Formula::Compare(comparison, left, right) => {
                conditions::comparison((self.mission, arena, self.start), formula, (comparison, left, right))?
            }
            Formula::Join(quantifier, ref operands) => {
                Condition::Join(quantifier, operands.iter().map(|&it| self.condition(it)).collect())
            }
            Formula::Window { quantifier, direction: Past, bounds, operand } => {
                Condition::Past { quantifier, bounds, hold: None, goal: self.track(operand) }
            }
            Formula::Chain { quantifier, direction: Past, bounds, hold, goal } => {
                Condition::Past { quantifier, bounds, hold: Some(self.track(hold)), goal: self.track(goal) }
            }
            Formula::Edge { quantifier, now, before } => {
                let (quantifier, bounds) = (quantifier.dual(), Bounds { from: 1, to: Some(1) });
                let before = Condition::Past { quantifier, bounds, hold: None, goal: self.track(before) };
                Condition::Join(quantifier, vec![self.condition(now), self.duties.conditions.add(before)])
            }
            _ => return Err("it has a future operator inside a past one".to_owned()),
        })
    }

    fn track(&mut self, formula: FormulaId) -> usize {
        let condition = self.condition(formula);
        self.duties.conditions.tracked.push(condition);
        self.duties.conditions.tracked.len() - 1
    }
}
