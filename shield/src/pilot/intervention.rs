//! Chooses between a request, the nearest safe command, a way out of a violation and the backup.

use monitor_core::{Monitor, Real, RuleId, Spread, Storage};

use super::{LONGEST_HOLD_NS, Lingering, Pilot, Plan, Policy, STANDOFF, nearest};
use crate::{Axes, Cause, MAX_AXES};

/// A speed counts as slow within this share of its limit above the speed of recovery.
const SLOW: f64 = 0.05;

impl<R: Real, S: Storage> Pilot<R, S> {
    /// `clamped` is the cause to give if the request passes.
    pub(super) fn judge(
        &mut self,
        now_ns: i64,
        monitor: &Monitor<R, S>,
        request: Axes<R>,
        clamped: Option<Cause>,
    ) -> Plan<R> {
        let (hold_ns, slowed) = (self.present_hold_ns(), self.slowed(&request));
        let request = if self.recovering.cause().is_some() { slowed } else { request };

        let objection = self.predictor.objection(&self.robot, monitor, &request, hold_ns);
        let broken = objection.and_then(|_| self.predictor.find_broken(&self.robot, monitor, &self.stop()));
        let is_slow = self.is_slow();
        let found = match (objection, broken) {
            (None, _) => Some(request),
            (Some(_), Some(_)) if is_slow && self.policy.recovers => {
                let is_allowed = self.robot.is_stop(&slowed)
                    || self.predictor.objection(&self.robot, monitor, &slowed, self.hold_ns).is_none();
                if is_allowed { Some(slowed) } else { self.nearest(monitor, &slowed, self.hold_ns) }
            }
            (Some(_), Some(_)) => None,
            (Some(_), None) => self.nearest(monitor, &request, self.wary_hold_ns),
        };

        // `nearest` may brake as hard as it can for a tick, and carry on at the next.
        let is_stopped = found.is_none() && (is_slow || !self.policy.nearest);
        let rule = broken.or(objection);
        let update = |lingering: &mut Lingering, rule: Option<RuleId>, cause: fn(RuleId) -> Cause| {
            lingering.update(now_ns, rule.map(cause), self.policy.resume_after_ns)
        };
        let stopped = update(&mut self.stopped, rule.filter(|_| is_stopped), Cause::Preventing);
        let recovering = update(&mut self.recovering, broken.filter(|_| found.is_some()), Cause::Recovering);
        let is_limited = self.policy.nearest && !is_stopped && (broken.is_none() || found.is_none());
        let limited = update(&mut self.limited, rule.filter(|_| is_limited), Cause::Limiting);
        match (stopped.or(limited.filter(|_| found.is_none())), found) {
            (None, Some(command)) => Plan::Go(command, recovering.or(limited).or(clamped)),
            // A stop that is safe is the nearest command left.
            (Some(cause), None) if self.policy.nearest && broken.is_none() => Plan::Halt(cause),
            (cause, _) => Plan::Ramp(cause.unwrap_or(Cause::Idle)),
        }
    }

    pub(super) fn present_hold_ns(&self) -> i64 {
        let is_wary = [self.stopped, self.recovering, self.limited].iter().any(|it| it.cause().is_some());
        if is_wary { self.wary_hold_ns } else { self.hold_ns }
    }

    /// A command within the speeds of recovery.
    pub(super) fn slowed(&self, command: &Axes<R>) -> Axes<R> {
        self.robot.confine(command, |axis| Spread::ZERO.widened(axis.recover))
    }

    pub(super) fn is_slow(&self) -> bool {
        self.robot.axes.iter().zip(&self.predictor.speeds.axes).all(|(axis, course)| {
            axis.brake.is_none()
                || course.present.magnitude() <= axis.recover + axis.top() * R::from_f64(SLOW)
        })
    }

    fn nearest(&mut self, monitor: &Monitor<R, S>, request: &Axes<R>, hold_ns: i64) -> Option<Axes<R>> {
        let Self { robot, predictor, policy: Policy { nearest: true, .. }, .. } = self else { return None };
        // To end a stop, a slow command too must have room to cover the standoff.
        let is_stopped = self.stopped.cause().is_some();
        let hold_for = |command: &Axes<R>| {
            let speeds = robot.axes.iter().zip(command).filter(|(axis, _)| axis.brake.is_some());
            let speed = speeds.map(|(_, speed)| speed.to_f64().abs()).fold(0.0, f64::max);
            if is_stopped {
                ((STANDOFF / speed * 1e9) as i64).min(LONGEST_HOLD_NS).max(hold_ns)
            } else {
                hold_ns
            }
        };
        let mut rest = [R::ZERO; MAX_AXES];
        for (value, axis) in rest.iter_mut().zip(&robot.axes).filter(|(_, axis)| axis.brake.is_none()) {
            *value = monitor.signal(axis.signal).value.greater(axis.limits.lo).lesser(axis.limits.hi);
        }
        nearest::search(robot, (request, &rest), |command| {
            predictor.accepts(robot, monitor, command, hold_for(command))
        })
    }
}
