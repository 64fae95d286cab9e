//! Samples just within what a robot has declared, and just beyond it.

use monitor_core::SignalId;
use shield::{Breach, Cause};

use crate::rig::*;

const HAIR: f64 = 1e-3;

fn cruising(build: Build, speeds: &[f64]) -> Rig {
    let mut rig = Rig::new(build, &["x < 1000"], "stop");
    rig.cruise(&command(speeds));
    rig
}

/// The cause, when the next sample of the state comes `ticks` later with `value` in one signal.
fn cause_at(rig: &Rig, (signal, value): (usize, f64), ticks: usize, request: &[f64]) -> Option<Cause> {
    let mut rig = rig.clone();
    for _ in 1..ticks {
        rig.sample(|_| false);
        rig.ask(JOYSTICK, request);
    }
    rig.row[signal] = value;
    rig.tick(request).cause
}

#[track_caller]
fn assert_edge(rig: &Rig, (signal, edge): (usize, f64), ticks: usize, request: &[f64], breach: Breach) {
    let beyond = HAIR.copysign(edge - rig.row[signal]);
    let causes = [edge - beyond, edge + beyond].map(|value| cause_at(rig, (signal, value), ticks, request));
    let expected = [None, Some(Cause::Unmodelled(SignalId(signal as u32), breach))];
    assert_eq!(causes, expected, "{:?}: signal {signal} at {edge} after {ticks} ticks", rig.robot.model);
}

/// A twentieth of the limit, and what the speed can change by in a tick, up to as much again.
fn tolerance(rig: &Rig, axis: usize) -> f64 {
    let axis = rig.robot.axes[axis];
    let noise = axis.limits.magnitude() / 20.0;
    noise + noise.min(axis.accel.max(axis.brake.unwrap_or(0.0)) * PERIOD)
}

#[test]
fn a_speed_may_pass_its_limit_or_its_command_by_the_tolerance_and_no_more() {
    for build in [DISC, OMNI, CAR, DRONE, ARM] {
        let still = cruising(build, &[]);
        for (index, axis) in still.robot.axes.iter().enumerate() {
            for limit in [axis.limits.lo, axis.limits.hi] {
                let (mut request, noise) = ([0.0; 3], tolerance(&still, index).copysign(limit));
                // A steering angle need not return, so the noise in its first sample stays in doubt too.
                let unasked = if axis.brake.is_some() { noise } else { 2.0 * noise };
                assert_edge(&still, (3 + index, unasked), 1, &request, Breach::Brake);
                request[index] = limit;
                assert_edge(
                    &cruising(build, &request),
                    (3 + index, limit + noise),
                    1,
                    &request,
                    Breach::Limit,
                );
            }
        }
    }
}

#[test]
fn a_speed_may_rise_at_its_acceleration_and_no_faster() {
    for (build, sign, ticks) in [(DISC, 1.0, 1), (DISC, -1.0, 3), (DRONE, 1.0, 10), (ARM, -1.0, 2)] {
        let (mut rig, request) = (cruising(build, &[]), [sign * 0.8]);
        rig.tick(&request);
        let edge = rig.robot.axes[0].accel * PERIOD * ticks as f64 + tolerance(&rig, 0);
        let breach = if edge < 0.8 { Breach::Accel } else { Breach::Brake };
        assert_edge(&rig, (3, sign * edge), ticks, &request, breach);
    }
}

#[test]
fn a_surge_towards_a_command_that_is_still_in_flight_is_blamed_on_the_acceleration() {
    let mut rig = cruising(DISC, &[]);
    for request in [0.8, 0.0, 0.0] {
        rig.tick(&[request]);
    }
    assert_eq!(cause_at(&rig, (3, 0.7), 1, &[]), Some(Cause::Unmodelled(SignalId(3), Breach::Accel)));
}

#[test]
fn a_brake_that_is_a_little_too_weak_is_caught_as_the_error_adds_up() {
    for (share, sign) in [(1.0, 1.0), (1.0, -1.0), (0.7, 1.0), (0.7, -1.0), (0.0, 1.0)] {
        let mut rig = cruising(DRONE, &[sign * 4.0]);
        // The seconds of braking at a tick, for a robot that takes all its latency.
        let braked = |tick: usize| (tick as f64 * PERIOD - 0.18).max(0.0);
        let caught = (0..80).find(|&tick| {
            rig.speeds()[0] = sign * (4.0 - share * 5.0 * braked(tick)).max(0.0);
            let cause = rig.tick(&[]).cause;
            cause.inspect(|&cause| assert_eq!(cause, Cause::Unmodelled(SignalId(3), Breach::Brake))).is_some()
        });
        // The watchdog allows for a command being a tick late, and tells its time to half a tick.
        let is_due =
            |tick| 5.0 * (braked(tick) - 2.0 * PERIOD - share * braked(tick)) > tolerance(&rig, 0) + HAIR;
        let due = (0..50).find(|&tick| is_due(tick));
        assert!(caught <= due && due <= caught.map(|tick| tick + 1), "{share}: {caught:?}, and not {due:?}");
    }
}

#[test]
fn a_position_may_jump_a_quarter_beyond_what_the_top_speed_explains() {
    let cases: [(_, &[f64]); 5] = [
        (DISC, &[1.5; 2]),
        (OMNI, &[2.0; 2]),
        (CAR, &[2.0; 2]),
        (DRONE, &[4.0, 3.0, 2.0]),
        (ARM, &[1.5, 3.0, 2.0]),
    ];
    for (build, tops) in cases {
        let rig = cruising(build, &[]);
        for (position, top) in tops.iter().enumerate() {
            for (ticks, sign) in [(1, 1.0), (10, -1.0)] {
                let seconds = (rig.robot.latency_ns + (ticks + 1) * PERIOD_NS) as f64 / 1e9;
                assert_edge(
                    &rig,
                    (position, sign * (top * seconds + 0.25)),
                    ticks as usize,
                    &[],
                    Breach::Jump,
                );
            }
        }
    }
    assert_eq!(cause_at(&cruising(DISC, &[]), (2, -3.1), 1, &[]), None, "a yaw may wrap");
}

#[test]
fn a_sample_is_not_held_against_one_from_before_a_gap() {
    let mut rig = cruising(DISC, &[]);
    for _ in 0..20 {
        rig.sample(|_| false);
        rig.ask(JOYSTICK, &[]);
    }
    (rig.row[0], rig.row[3]) = (50.0, 1.0);
    for _ in 0..RESUME_TICKS {
        rig.sample(|_| true);
        rig.ask(JOYSTICK, &[1.0]);
    }
    assert_eq!(rig.tick(&[1.0]).cause, None);
}
