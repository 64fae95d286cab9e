//! Decides what becomes of a request that the switch has let through, for a robot with a model.
//!
//! A command passes only if every `prevent` rule is certain to hold while the robot obeys the commands in
//! flight, then that command until the next decision, then the backup, and then stands still. So whatever
//! happens next, the backup is known to be safe.

mod backup;
mod history;
mod intervention;
mod nearest;
mod predictor;
mod proof;
mod recovery;
mod scene;
mod screen;
mod speeds;
mod tube;
mod watchdog;

use backup::Ramp;
use history::History;
use monitor_core::{Full, Health, Monitor, Real, Spread, Storage};
use predictor::Predictor;
pub use predictor::Prevention;
pub use scene::Role;
pub use screen::Screen;
use serde::{Deserialize, Serialize};
pub use tube::Reach;
use watchdog::Watchdog;

use crate::hold::Hold;
use crate::robot::seconds;
use crate::{Axes, Axis, Cause, Decision, Fault, Model, Robot};

/// A command is taken to stand for this many periods: one until the next tick, and one for that to be late.
const HOLD_PERIODS: i64 = 2;
/// After an intervention, a command must have this much room to go on, in metres or radians. That keeps the
/// robot from inching up to a limit, and the mode from chattering there.
const STANDOFF: f64 = 0.03;
/// The longest that a prediction can take a command to stand.
pub const LONGEST_HOLD_NS: i64 = 1_000_000_000;

/// How a pilot intervenes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Policy {
    /// Whether an unsafe request gives way to the nearest safe command, and not to the backup.
    pub nearest: bool,
    /// Whether slow commands may lead the robot out of a violation.
    pub recovers: bool,
    /// Whether the robot gets the request whatever is decided.
    pub shadow: bool,
    /// How long a cause must be gone before its intervention ends.
    pub resume_after_ns: i64,
}

/// An intervention, which outlasts its cause.
#[derive(Clone, Copy, Debug)]
struct Lingering(Hold, Cause);

impl Lingering {
    const NONE: Self = Self(Hold::Released, Cause::Idle);

    /// Takes the cause at `now_ns`, and returns the one in force.
    fn update(&mut self, now_ns: i64, cause: Option<Cause>, resume_after_ns: i64) -> Option<Cause> {
        match cause {
            Some(cause) => *self = Self(Hold::Tripped { at_ns: now_ns }, cause),
            None => self.0.relax(now_ns, resume_after_ns),
        }
        self.cause()
    }

    fn cause(self) -> Option<Cause> {
        self.0.is_held().then_some(self.1)
    }
}

/// What a pilot wants the robot to do.
enum Plan<R> {
    /// A command whose backup has been checked.
    Go(Axes<R>, Option<Cause>),
    /// The backup of the last such command.
    Ramp(Cause),
    /// Zero at once.
    Halt(Cause),
}

/// The predictive half of the shield.
#[derive(Clone)]
pub struct Pilot<R: Real, S: Storage> {
    robot: Robot<R>,
    policy: Policy,
    allowance: u32,
    hold_ns: i64,
    wary_hold_ns: i64,
    predictor: Predictor<R, S>,
    watchdog: Watchdog<R>,
    commands: History<R, S>,
    speeds: History<R, S>,
    backup: Ramp<R>,
    /// The source whose rules the backup was checked against, until another takes over.
    backed_source: Option<usize>,
    distrusted: Lingering,
    stopped: Lingering,
    recovering: Lingering,
    limited: Lingering,
}

impl<R: Real, S: Storage> Pilot<R, S> {
    /// A pilot for the mission that `monitor` has loaded, with a role for each of its signals. Nothing
    /// allocates after this.
    pub fn new(
        robot: Robot<R>,
        policy: Policy,
        monitor: &Monitor<R, S>,
        preventions: &[Prevention],
        roles: &[Role<R>],
    ) -> Result<Self, Full> {
        let mut pilot = Self::unloaded(robot, policy, u32::MAX);
        pilot.load(monitor, preventions, roles).map(|()| pilot)
    }

    /// The first half of [`new`](Self::new), for a stack that has no room for copies of a pilot: put it where it
    /// is to stay, and [`load`](Self::load) it there.
    ///
    /// A decision evaluates conditions at most `allowance` times. What that leaves in doubt counts as unsafe.
    #[inline(always)]
    pub fn unloaded(robot: Robot<R>, policy: Policy, allowance: u32) -> Self {
        Self {
            robot,
            policy,
            allowance,
            hold_ns: 0,
            wary_hold_ns: 0,
            predictor: Predictor::empty(),
            watchdog: Watchdog::NEW,
            commands: History::EMPTY,
            speeds: History::EMPTY,
            backup: Ramp::AT_REST,
            backed_source: None,
            distrusted: Lingering::NONE,
            stopped: Lingering::NONE,
            recovering: Lingering::NONE,
            limited: Lingering::NONE,
        }
    }

    /// The second half. Call it once, before the first decision.
    #[inline(never)]
    pub fn load(
        &mut self,
        monitor: &Monitor<R, S>,
        preventions: &[Prevention],
        roles: &[Role<R>],
    ) -> Result<(), Full> {
        let robot = &mut self.robot;
        let hold_ns = HOLD_PERIODS * monitor.period_ns();
        // A sample is found stale only at a tick.
        robot.max_age_ns += monitor.period_ns();
        let lunge = |axis: &Axis<R>| {
            let (accel, brake) = (axis.accel.to_f64(), axis.brake?.to_f64());
            let squared = 2.0 * STANDOFF / (accel * (1.0 + accel / brake));
            Some((squared.unary(monitor_core::program::Unary::Sqrt) * 1e9) as i64)
        };
        let lunge_ns = robot.axes.iter().filter_map(lunge).max().unwrap_or(0);
        self.hold_ns = hold_ns;
        self.wary_hold_ns = (lunge_ns - robot.latency_ns).min(LONGEST_HOLD_NS / 2).max(hold_ns);
        let span_ns = robot.max_age_ns + robot.latency_ns + hold_ns;
        self.commands = History::new(robot.axes.len(), span_ns, monitor.period_ns())?;
        self.speeds.clone_from(&self.commands);
        self.predictor.load(robot, monitor, (preventions, roles), LONGEST_HOLD_NS.max(hold_ns))
    }

    /// The robot that it predicts.
    pub fn robot(&self) -> &Robot<R> {
        &self.robot
    }

    /// Gives up the rest of the backup's ramp, as the robot has been stopped by other means.
    pub fn halt(&mut self) {
        self.backup.length = R::ZERO;
    }

    /// Amends the switch's decision. The robot must be sent the result, unless this is a shadow.
    pub fn decide(
        &mut self,
        now_ns: i64,
        monitor: &Monitor<R, S>,
        decision: Decision<Axes<R>>,
    ) -> Decision<Axes<R>> {
        self.predictor.scene.allowance = self.allowance;
        let doubt = self.take_samples(now_ns, monitor);
        let is_judged = decision.source.is_none_or(|source| self.predictor.select(source));
        self.backed_source.take_if(|backed| decision.source.is_some_and(|source| source != *backed));
        let plan = match (decision.cause, doubt) {
            (Some(cause @ (Cause::Latched(_) | Cause::Failing(_))), _) => Plan::Halt(cause),
            // A ramp runs on the clock, and would stand still with it.
            (Some(cause @ Cause::Fault(Fault::NoClock | Fault::ClockStopped | Fault::ClockJumped)), _) => {
                Plan::Halt(cause)
            }
            (Some(cause), _) => Plan::Ramp(cause),
            (None, Some(cause)) if is_judged => Plan::Ramp(cause),
            (None, _) => {
                let request = self.robot.confine(&decision.command, |axis| axis.limits);
                let cause = (request != decision.command).then_some(Cause::BeyondLimits);
                if is_judged { self.judge(now_ns, monitor, request, cause) } else { Plan::Go(request, cause) }
            }
        };
        if decision.cause.is_some() || doubt.is_some() || !is_judged {
            // No request is at fault, so an earlier intervention runs out meanwhile.
            for lingering in [&mut self.stopped, &mut self.recovering, &mut self.limited] {
                lingering.update(now_ns, None, self.policy.resume_after_ns);
            }
        }
        let can_see = !matches!(doubt, Some(Cause::Blind(_) | Cause::NoState(_)));
        let (command, cause) = match plan {
            Plan::Go(command, cause) => {
                self.backup = self.predictor.ramp(&self.robot, &command, self.hold_ns);
                self.backed_source = decision.source;
                (command, cause)
            }
            // Something may have come up since the backup was checked.
            Plan::Ramp(cause) if !(can_see && self.must_halt(now_ns, monitor)) => {
                (self.backup.command(&self.robot, now_ns), Some(cause))
            }
            Plan::Ramp(cause) | Plan::Halt(cause) => {
                self.halt();
                (self.stop(), Some(cause))
            }
        };
        let sent = if self.policy.shadow { decision.request.unwrap_or(self.stop()) } else { command };
        self.commands.record(now_ns, sent.map(Spread::exactly));
        Decision { command, cause, ..decision }
    }

    /// The command that stops the robot at once, and leaves its steering where it is.
    pub fn stop(&self) -> Axes<R> {
        Ramp { length: R::ZERO, ..self.backup }.command(&self.robot, 0)
    }

    /// Whether a command is certain to keep every `prevent` rule of the last decision's source, at that
    /// decision's time. It changes nothing.
    pub fn is_safe(&mut self, monitor: &Monitor<R, S>, command: &Axes<R>) -> bool {
        self.distrusted.cause().is_none()
            && command.iter().all(|value| value.is_finite())
            && self.predictor.objection(&self.robot, monitor, command, self.hold_ns).is_none()
    }

    /// Where the robot may go under a command and its backup, at the last decision's time. It changes nothing.
    pub fn reach(&mut self, monitor: &Monitor<R, S>, command: &Axes<R>) -> Option<Reach<R>> {
        let is_placed = self.robot.model != Model::Joints && self.distrusted.cause().is_none();
        is_placed.then(|| self.predictor.reach(&self.robot, monitor, command, self.hold_ns)).flatten()
    }

    /// Begins a prediction, and tells what it lacks of the robot's state.
    #[inline(always)]
    fn begin(&mut self, now_ns: i64, monitor: &Monitor<R, S>) -> Option<Cause> {
        let robot = &self.robot;
        let state = || robot.positions.iter().copied().chain(robot.axes.iter().map(|axis| axis.signal));
        let is_usable = |&signal: &_| {
            let (status, received) = (monitor.signal(signal), monitor.received_ns(signal));
            status.health == Health::Known
                && status.value.is_finite()
                && received.is_some_and(|time| now_ns.saturating_sub(time) <= robot.max_age_ns)
        };
        let missing = state().find(|&signal| monitor.received_ns(signal).is_none());
        let blind = state().find(|signal| !is_usable(signal));
        if blind.is_none() {
            self.predictor.begin(robot, monitor, (&self.commands, &self.speeds), now_ns);
        } else {
            self.predictor.speeds.now_ns = now_ns;
            self.predictor
                .speeds
                .axes
                .iter_mut()
                .zip(&robot.axes)
                .for_each(|(course, axis)| course.present = axis.limits);
        }
        missing.map(Cause::NoState).or(blind.map(Cause::Blind))
    }

    /// Begins a decision's prediction, and tells why none can be trusted.
    fn take_samples(&mut self, now_ns: i64, monitor: &Monitor<R, S>) -> Option<Cause> {
        let (lack, robot) = (self.begin(now_ns, monitor), &self.robot);
        let present = self.predictor.speeds.axes.iter().map(|course| course.present);
        // Until the next decision, the robot can gain a little more.
        let bounds = present.zip(&robot.axes).enumerate().map(|(index, (speed, axis))| {
            let told = self.commands.between(index, now_ns - robot.latency_ns, now_ns);
            speed.hull(axis.respond(speed, told, seconds(self.hold_ns)))
        });
        self.speeds.record(now_ns, bounds);
        if let Some(Cause::NoState(_)) = lack {
            return lack;
        }
        let breach =
            self.watchdog.check(robot, monitor, &self.commands).map(|(id, it)| Cause::Unmodelled(id, it));
        self.distrusted.update(now_ns, lack.or(breach), self.policy.resume_after_ns)
    }

    /// Whether the ramp must give way to a stop at once. Unless its own proof still stands, that is a tick before
    /// such a stop would come too late.
    fn must_halt(&mut self, now_ns: i64, monitor: &Monitor<R, S>) -> bool {
        let ramping = self.backup.command(&self.robot, now_ns);
        let is_proven = self.backed_source.is_some() && !self.predictor.can_be_surprised();
        let (command, hold_ns) = if is_proven { (self.stop(), 0) } else { (ramping, self.hold_ns) };
        !self.robot.is_stop(&ramping)
            && !self.predictor.can_halt_after(&self.robot, monitor, &command, hold_ns)
    }
}
