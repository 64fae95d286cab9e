//! Rolls a command out through the monitor, and tells which rules it is certain to keep.

use monitor_core::{Full, Monitor, Real, Rollout, RuleId, Spread, Storage, Table};
use serde::{Deserialize, Serialize};

use super::backup::Ramp;
use super::history::History;
use super::proof::Proof;
use super::recovery::Recovery;
use super::scene::{Role, Scene};
use super::speeds::{STEPS, Speeds};
use super::tube::{Reach, Tube};
use crate::robot::seconds;
use crate::{Axes, Axis, Robot, SourceSet};

/// A robot this close to breaking a rule, in metres or radians, has no room left in which to prove anything.
const NO_ROOM: f64 = 1e-4;
/// The most halvings in space for a request, and for the backup. With those of a search, they bound the time
/// of a decision.
const BUDGET: u32 = 192;
/// The most for all the candidates of a search, and for one of them.
const SEARCH_BUDGET: u32 = 320;
const CANDIDATE_BUDGET: u32 = 64;
/// Predicting the speeds, drawing the tube and rolling out a temporal rule each take as long as this many
/// evaluations of a condition.
const PREDICTION_COST: u32 = 2;
/// A rollout has room for a robot that is this much over its limits.
const OVERSPEED: f64 = 1.25;

/// A rule that commands must not break.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Prevention {
    /// The rule.
    pub rule: RuleId,
    /// The sources whose commands it judges.
    pub sources: SourceSet,
}

#[derive(Clone, Copy)]
struct Entry {
    prevention: Prevention,
    /// Whether it judges the present request.
    applies: bool,
    /// Whether it reads anything but the robot's own state.
    reads_surroundings: bool,
    /// Whether it fails even if the robot stops at once.
    is_broken: bool,
    /// The time of the oldest sample that says where the robot is, for this rule.
    origin_ns: i64,
}

#[derive(Clone)]
pub(super) struct Predictor<R: Real, S: Storage> {
    entries: S::Members<Entry>,
    pub speeds: Speeds<R>,
    pub scene: Scene<R, S>,
    tube: Tube<R>,
    rollout: Rollout<R, S>,
    /// How many ticks a rollout may have.
    ticks: u64,
    budget: u32,
    search_budget: u32,
}

impl<R: Real, S: Storage> Predictor<R, S> {
    #[inline(always)]
    pub fn empty() -> Self {
        Self {
            entries: Table::EMPTY,
            speeds: Speeds::NEW,
            scene: Scene::EMPTY,
            tube: Tube::NEW,
            rollout: Rollout::EMPTY,
            ticks: 0,
            budget: 0,
            search_budget: 0,
        }
    }

    pub fn load(
        &mut self,
        robot: &Robot<R>,
        monitor: &Monitor<R, S>,
        (preventions, roles): (&[Prevention], &[Role<R>]),
        longest_hold_ns: i64,
    ) -> Result<(), Full> {
        for &prevention in preventions {
            let mut signals = monitor.conditions_of(prevention.rule).flat_map(|it| monitor.signals_of(it));
            let reads_surroundings =
                signals.any(|it| !matches!(roles.get(it.0 as usize), Some(Role::Position | Role::Speed)));
            let entry =
                Entry { prevention, applies: false, reads_surroundings, is_broken: false, origin_ns: 0 };
            self.entries.append(1, entry)?;
        }
        let braking = robot.braking_time(robot.axes.iter().map(Axis::top)).to_f64() * OVERSPEED;
        let waiting_ns = 2 * robot.max_age_ns + robot.latency_ns + longest_hold_ns;
        self.ticks = ticks_in(waiting_ns.saturating_add((braking * 1e9) as i64), monitor.period_ns()) + 2;
        self.rollout = Rollout::new(monitor, self.ticks)?;
        self.scene.load(monitor, roles)
    }

    /// Chooses the rules that judge a source, and says whether there are any.
    pub fn select(&mut self, source: usize) -> bool {
        self.entries.iter_mut().for_each(|entry| entry.applies = entry.prevention.sources.contains(source));
        self.entries.iter().any(|entry| entry.applies)
    }

    /// Whether something that the robot does not do can undo a proof of the chosen rules.
    pub fn can_be_surprised(&self) -> bool {
        self.entries.iter().any(|entry| entry.applies && entry.reads_surroundings)
    }

    /// Takes the newest samples, all of which must be known.
    pub fn begin(
        &mut self,
        robot: &Robot<R>,
        monitor: &Monitor<R, S>,
        histories: (&History<R, S>, &History<R, S>),
        now_ns: i64,
    ) {
        let measured = |signal| monitor.received_ns(signal).unwrap_or(now_ns);
        let placed_ns = robot.positions.iter().map(|&signal| measured(signal)).fold(now_ns, i64::min);
        let mut oldest_ns = robot.axes.iter().map(|axis| measured(axis.signal)).fold(now_ns, i64::min);
        for entry in self.entries.iter_mut() {
            let signals = monitor.conditions_of(entry.prevention.rule).flat_map(|it| monitor.signals_of(it));
            let origins = signals.map(|signal| match self.scene.role(signal) {
                Role::Position => placed_ns,
                Role::Obstacles(_) => measured(signal),
                _ => now_ns,
            });
            // An older sample is stale, which the rule's own verdict will say.
            entry.origin_ns = origins.fold(now_ns, i64::min).max(now_ns - robot.max_age_ns);
            (oldest_ns, entry.is_broken) = (oldest_ns.min(entry.origin_ns), false);
        }
        self.scene.begin(robot, monitor);
        self.speeds.begin(robot, monitor, histories, (oldest_ns, now_ns));
        self.search_budget = SEARCH_BUDGET;
    }

    /// The backup that follows a command which may be held for `hold_ns`.
    pub fn ramp(&self, robot: &Robot<R>, command: &Axes<R>, hold_ns: i64) -> Ramp<R> {
        Ramp::after(
            robot,
            command,
            self.speeds.axes.iter().map(|course| course.present),
            seconds(hold_ns + robot.latency_ns),
            self.speeds.now_ns,
        )
    }

    fn roll_out(&mut self, robot: &Robot<R>, command: &Axes<R>, hold_ns: i64, budget: u32) {
        self.roll_out_with(robot, command, (hold_ns, &self.ramp(robot, command, hold_ns)), budget);
    }

    fn roll_out_with(
        &mut self,
        robot: &Robot<R>,
        command: &Axes<R>,
        (hold_ns, ramp): (i64, &Ramp<R>),
        budget: u32,
    ) {
        (self.tube.origin_ns, self.budget) = (None, budget);
        // Without an allowance nothing can be proved of these speeds.
        if self.scene.spend(PREDICTION_COST) {
            self.speeds.predict(robot, command, seconds(hold_ns), ramp);
        }
    }

    /// The first rule that a command might break, if it is held for `hold_ns` and the backup follows. A rule
    /// that is [broken](Self::find_broken) already must only get no worse.
    pub fn objection(
        &mut self,
        robot: &Robot<R>,
        monitor: &Monitor<R, S>,
        command: &Axes<R>,
        hold_ns: i64,
    ) -> Option<RuleId> {
        self.roll_out(robot, command, hold_ns, BUDGET);
        self.first_in_doubt(robot, monitor, command)
    }

    /// A lower bound on the margins of the rules with no temporal operator, under the command that was rolled out last.
    pub fn margin(&mut self, robot: &Robot<R>, monitor: &Monitor<R, S>) -> R {
        let Self { entries, speeds, scene, tube, budget, .. } = self;
        let margins = entries.iter().filter(|entry| entry.applies).filter_map(|entry| {
            let condition = monitor.invariant(entry.prevention.rule)?;
            tube.draw(robot, speeds, entry.origin_ns);
            Some(Proof { robot, monitor, scene, speeds, tube, padding: R::ZERO, budget }.margin(condition))
        });
        margins.fold(R::INFINITY, R::lesser)
    }

    /// Where a command may take the robot from its last known place.
    pub fn reach(
        &mut self,
        robot: &Robot<R>,
        monitor: &Monitor<R, S>,
        command: &Axes<R>,
        hold_ns: i64,
    ) -> Option<Reach<R>> {
        let placed_ns = monitor.received_ns(*robot.positions.first()?)?.min(self.speeds.now_ns);
        self.roll_out(robot, command, hold_ns, 0);
        self.tube.draw(robot, &mut self.speeds, placed_ns);
        let [first, second, third, ..] = &self.tube.shifts;
        Some(core::array::from_fn(|step| {
            [first, second, third].map(|it| it.get(step).copied().unwrap_or(Spread::NAN))
        }))
    }

    /// Whether one of a search's candidates meets no [objection](Self::objection).
    pub fn accepts(
        &mut self,
        robot: &Robot<R>,
        monitor: &Monitor<R, S>,
        command: &Axes<R>,
        hold_ns: i64,
    ) -> bool {
        let granted = self.search_budget.min(CANDIDATE_BUDGET);
        self.roll_out(robot, command, hold_ns, granted);
        let doubt = self.first_in_doubt(robot, monitor, command);
        self.search_budget -= granted - self.budget;
        doubt.is_none()
    }

    fn first_in_doubt(
        &mut self,
        robot: &Robot<R>,
        monitor: &Monitor<R, S>,
        command: &Axes<R>,
    ) -> Option<RuleId> {
        (0..self.entries.len()).find_map(|index| {
            let entry = *self.entries.get(index).filter(|entry| entry.applies)?;
            let is_kept = self.keeps(robot, monitor, entry, R::ZERO)
                || (entry.is_broken
                    && self.scene.allowance > 0
                    && Recovery { robot, monitor, scene: &mut self.scene, speeds: &self.speeds }
                        .allows(entry.prevention.rule, command));
            (!is_kept).then_some(entry.prevention.rule)
        })
    }

    /// Whether every rule is certain to be kept if a command is held for `hold_ns`, and a stop at once follows.
    pub fn can_halt_after(
        &mut self,
        robot: &Robot<R>,
        monitor: &Monitor<R, S>,
        command: &Axes<R>,
        hold_ns: i64,
    ) -> bool {
        self.roll_out_with(robot, command, (hold_ns, &Ramp { from: *command, ..Ramp::AT_REST }), BUDGET);
        (0..self.entries.len()).all(|index| {
            let entry = self.entries.get(index).copied().filter(|entry| entry.applies);
            entry.is_none_or(|entry| self.keeps(robot, monitor, entry, R::from_f64(NO_ROOM)))
        })
    }

    /// Marks the rules that not even `stop` is certain to keep, and returns the first.
    pub fn find_broken(
        &mut self,
        robot: &Robot<R>,
        monitor: &Monitor<R, S>,
        stop: &Axes<R>,
    ) -> Option<RuleId> {
        self.roll_out(robot, stop, 0, BUDGET);
        for index in 0..self.entries.len() {
            let entry = *self.entries.get(index)?;
            let is_broken = entry.applies && !self.keeps(robot, monitor, entry, R::from_f64(NO_ROOM));
            self.entries.get_mut(index)?.is_broken = is_broken;
        }
        self.entries.iter().find(|entry| entry.is_broken).map(|entry| entry.prevention.rule)
    }

    fn keeps(&mut self, robot: &Robot<R>, monitor: &Monitor<R, S>, entry: Entry, padding: R) -> bool {
        let rule = entry.prevention.rule;
        let Self { speeds, scene, tube, rollout, budget, .. } = self;
        let invariant = monitor.invariant(rule);
        let steps = u32::from(tube.origin_ns != Some(entry.origin_ns)) + u32::from(invariant.is_none());
        if !scene.spend(steps * PREDICTION_COST) {
            return false;
        }
        tube.draw(robot, speeds, entry.origin_ns);
        let speeds = &*speeds;
        let mut proof = Proof { robot, monitor, scene, speeds, tube, padding, budget };
        if let Some(condition) = invariant {
            return proof.always(condition);
        }
        // A tick sees the samples of its own period, or with none an older one that is not yet stale.
        let (period_ns, lag_ns) = (monitor.period_ns(), robot.max_age_ns);
        let since_tick = |step: usize| speeds.end_ns(step.wrapping_sub(1)).saturating_sub(monitor.time_ns());
        let first_after = |step| ticks_in(since_tick(step).saturating_add(lag_ns), period_ns).max(1);
        let ticks = first_after(STEPS) + 1;
        ticks <= self.ticks
            && rollout.keeps(monitor, rule, ticks, |condition, certainty| {
                if proof.scene.needs(robot, monitor, condition).place {
                    certainty.doubt_recoveries();
                }
                let mut run = 0..0;
                proof.whenever(condition, |steps| {
                    run = if run.end == steps.start { run.start } else { steps.start }..steps.end;
                    let first = if run.start == 0 { 1 } else { first_after(run.start) };
                    let last = since_tick(run.end).max(0).checked_div(period_ns).unwrap_or(0) as u64;
                    certainty.add(first..=if run.end == STEPS { u64::MAX } else { last });
                });
            })
    }
}

/// How many ticks it takes to cover a time.
fn ticks_in(time_ns: i64, period_ns: i64) -> u64 {
    time_ns.max(0).unsigned_abs().div_ceil(period_ns.unsigned_abs().max(1))
}
