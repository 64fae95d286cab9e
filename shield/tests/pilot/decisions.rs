//! What the robot is sent, and what a policy is told beforehand.

use std::collections::VecDeque;

use fastrand::Rng;
use monitor_core::{RuleId, SignalId};
use shield::{Cause, Fault, Mode};

use crate::rig::*;

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64]) {
    let is_near =
        found.iter().zip(command(expected)).all(|(found, expected)| (found - expected).abs() < 1e-9);
    assert!(is_near, "{:?} is not {expected:?}", &found[..3]);
}

#[test]
fn a_command_beyond_the_limits_shrinks_along_its_path_for_every_source() {
    let closed = (
        DISC.0,
        "model: unicycle, limits: {v: [0, 1], w: 2}, accel: {v: 1, w: 1}, brake: {v: 1, w: 1}, latency: 0s",
    );
    for (build, request, sent) in [
        (DISC, [3.0, 1.0], [1.5, 0.5]),
        (DISC, [-1.6, 10.0], [-0.4, 2.5]),
        (DISC, [-1.6, 0.0], [-0.8, 0.0]),
        (CAR, [4.0, 0.6], [2.0, 0.6]),
        (CAR, [1.0, -1.4], [1.0, -0.7]),
        (closed, [-1.0, 1.0], [0.0, 1.0]),
    ] {
        for source in [JOYSTICK, PLANNER] {
            let mut rig = Rig::new(build, &["x < 1000"], "stop");
            rig.sample(|_| true);
            let decision = rig.ask(source, &request);
            assert_near(&decision.command, &sent);
            assert_eq!(decision.cause, Some(Cause::BeyondLimits));
        }
    }
}

#[test]
fn the_backup_ramps_down_along_the_arc_from_no_more_than_the_robot_can_have_reached() {
    // The robot, its speeds, its last command, and the start and the length of the ramp.
    for (build, speeds, last, from, seconds) in [
        (DISC, [1.0, 0.25], [1.0, 0.25], [1.0, 0.25], 0.5),
        (DISC, [-0.2, -1.0], [-0.2, -1.0], [-0.2, -1.0], 0.8),
        (DISC, [0.0, 0.0], [1.5, 0.0], [0.48, 0.0], 0.24),
        (CAR, [0.0, 0.0], [-1.0, 0.5], [-0.4, 0.5], 0.4 / 3.0),
    ] {
        let mut rig = Rig::new(build, &["x < 1000"], "stop");
        rig.cruise(&speeds);
        rig.tick(&last);
        for tick in 1..50 {
            rig.sample(|_| true);
            let (decision, share) = (rig.decide(), (1.0 - f64::from(tick) * PERIOD / seconds).max(0.0));
            let turn = from[1] * if build == CAR { 1.0 } else { share };
            assert_near(&decision.command, &[from[0] * share, turn]);
            assert_eq!(decision.cause, Some(Cause::TimedOut(PLANNER)));
            rig.obey(&decision.command);
        }
        assert!(rig.decide().command[0].is_sign_positive(), "a stop is never -0.0");
    }
}

#[test]
fn the_ramp_gives_way_to_a_stop_at_once_when_it_can_no_longer_be_trusted() {
    type Event = fn(&mut Rig);
    let cases: [(Event, bool); 7] = [
        (|rig| rig.shield.switch.trip(rig.now_ns, Fault::Late), true),
        (|rig| rig.row[4] = f64::NAN, true),
        (|rig| rig.shield.switch.trip(rig.now_ns, Fault::ClockJumped), false),
        (|rig| _ = rig.shield.switch.latch(RuleId(0)), false),
        (|rig| rig.key_and_person()[1] = f64::NAN, false),
        (|rig| rig.see(&[[0.6, 0.0]]), false),
        (|rig| (rig.pilot().0.halt(), rig.shield.switch.trip(rig.now_ns, Fault::Late)).0, false),
    ];
    for (index, (event, ramps)) in cases.into_iter().enumerate() {
        let mut rig = Rig::new(DISC, &["clearance(seen) > 0 and person > -100"], "stop");
        rig.cruise(&[1.0, 0.0]);
        event(&mut rig);
        let decision = rig.tick(&[1.0]);
        assert_eq!(decision.command[0] > 0.0, ramps, "case {index}: {decision:?}");
        assert!(decision.command[0] < 1.0 && decision.cause.is_some(), "case {index}: {decision:?}");
    }
}

#[test]
fn a_heading_that_does_not_wrap_is_predicted_past_pi() {
    let keys = format!("state: {{yaw: turned}}, {}", DISC.1).leak();
    let mut rig = Rig::new(("x y turned v w", keys), &["turned < 7"], "stop");
    rig.place([0.0, 0.0, 6.99]);
    assert_eq!([1.0, -1.0].map(|turn| rig.clone().tick(&[0.0, turn]).mode()), [Mode::Stop, Mode::Pass]);
}

#[test]
fn an_intervention_is_named_after_what_is_done_and_ends_with_it() {
    for (overriding, fence, cause) in [
        ("stop", "x < 0.01", Cause::Preventing(RuleId(0))),
        ("nearest", "x < 0.001", Cause::Preventing(RuleId(0))),
        ("nearest", "x < 0.08", Cause::Limiting(RuleId(0))),
    ] {
        let mut rig = Rig::new(DISC, &[fence], overriding);
        rig.cruise(&[0.0, 0.0]);
        assert_eq!(rig.tick(&[1.5]).cause, Some(cause), "{overriding} at {fence}");
        let causes: Vec<_> = (0..=RESUME_TICKS).map(|_| rig.tick(&[]).cause).collect();
        assert_eq!((causes[0], causes[RESUME_TICKS]), (Some(cause), None), "{overriding} at {fence}");
    }
}

#[test]
fn the_last_stop_leaves_the_steering_where_it_is() {
    let mut rig = Rig::new(CAR, &["x < 1000"], "stop");
    // A simulated clock may be at zero.
    rig.now_ns = -PERIOD_NS;
    rig.tick(&[1.0, 0.5]);
    assert_eq!(rig.shield.stop(), command(&[0.0, 0.5]));
}

#[test]
fn a_screen_accepts_what_a_decision_would_pass_in_any_order() {
    for (build, rule) in [(DISC, "x < 0"), (CAR, "x + y < 0"), (DRONE, "x + y + z < 0")] {
        let (fresh, mut verdicts) = (Rig::new(build, &[rule], "stop"), [0; 2]);
        for seed in 0..40 {
            let (mut rig, mut rng) = (fresh.clone(), Rng::with_seed(seed));
            rig.place([within(&mut rng, -0.4, 0.1) * if build == DRONE { 3.0 } else { 0.4 }, 0.0, 0.0]);
            rig.cruise(&[0.0; 3]);
            rig.sample(|_| true);
            let before = rig.clone();
            let mut screen = rig.screen(PERIOD_NS).unwrap();
            for _ in 0..12 {
                let request = before.any_command(&mut rng).map(|value| 1.2 * value);
                let passes = before.clone().ask(PLANNER, &request).mode() != Mode::Stop;
                let found = (screen.accepts(&request), screen.margin(&request) >= 0.0);
                assert_eq!(found, (passes, passes), "{rule}, seed {seed}: {:?}", &request[..3]);
                verdicts[usize::from(passes)] += 1;
            }
            assert!(!screen.accepts(&command(&[f64::NAN])) && screen.margin(&command(&[f64::NAN])) < 0.0);
        }
        assert!(verdicts.iter().all(|&count| count > 50), "{rule}: {verdicts:?}");
    }
}

#[test]
fn a_screen_gives_the_margin_that_is_left_after_the_whole_hold_and_the_stop() {
    let mut rig = Rig::new(DISC, &["x < 0.6", "x < 9", "once[0, 1s] x < 9"], "stop");
    rig.cruise(&[1.0, 0.0]);
    rig.sample(|_| true);
    for ticks in [1, 5, 30] {
        let margin = rig.screen(ticks * PERIOD_NS).unwrap().margin(&command(&[1.0]));
        // The latency, the hold and a tick, half a second of braking, and 2 mm that any motion is taken to overrun.
        assert_near(&command(&[margin]), &[0.6 - 0.12 - (ticks + 1) as f64 * PERIOD - 0.25 - 0.002]);
    }
}

#[test]
fn there_is_no_screen_while_every_command_would_be_stopped() {
    type Event = fn(&mut Rig);
    let cases: [(Event, bool); 7] = [
        (|_| {}, true),
        (|rig| rig.shield.switch.trip(rig.now_ns, Fault::Miswired), false),
        (|rig| rig.shield.switch.reject(rig.now_ns, PLANNER), false),
        (|rig| rig.shield.switch.request(rig.now_ns + PERIOD_NS, JOYSTICK, command(&[])), false),
        (|rig| rig.row[0] = f64::NAN, false),
        (|rig| rig.row[4] = f64::NAN, false),
        (|rig| rig.row[4] = 2.0, false),
    ];
    for (index, (event, passes)) in cases.into_iter().enumerate() {
        let mut rig = Rig::new(DISC, &["x < 1000"], "stop");
        rig.cruise(&[0.0; 2]);
        event(&mut rig);
        rig.sample(|_| true);
        assert_eq!(rig.screen(PERIOD_NS).is_some(), passes, "case {index}");
        assert_eq!(rig.ask(PLANNER, &[1.0]).command[0] == 1.0, passes, "case {index}");
    }
}

#[test]
fn a_command_that_only_a_temporal_rule_refuses_has_a_negative_margin() {
    let mut rig = Rig::new(DISC, &["x < 9", "once[0, 1s] x < 0.02"], "stop");
    rig.tick(&[]);
    assert_eq!(rig.screen(PERIOD_NS).unwrap().margin(&command(&[1.0])), f64::NEG_INFINITY);
    let (pilot, monitor) = rig.pilot();
    let verdicts = [1.0, -0.5, f64::NAN].map(|speed| pilot.is_safe(monitor, &command(&[speed])));
    assert_eq!(verdicts, [false, true, false]);
}

#[test]
fn a_state_that_is_missing_or_not_finite_stops_only_the_sources_that_rules_bind() {
    let yaw = SignalId(2);
    for (value, cause) in [
        (None, Cause::NoState(yaw)),
        (Some(f64::NAN), Cause::Blind(yaw)),
        (Some(f64::INFINITY), Cause::Blind(yaw)),
    ] {
        let mut rig = Rig::new(DISC, &["x < 1000"], "stop");
        rig.row[2] = value.unwrap_or(0.0);
        rig.sample(|signal| signal != 2 || value.is_some());
        assert_eq!([PLANNER, JOYSTICK].map(|source| rig.ask(source, &[1.0]).cause), [Some(cause), None]);
    }
}

#[test]
fn after_a_hand_over_the_command_is_zero_when_only_a_stop_at_once_is_safe() {
    // The latency takes 0.12 m, and braking 0.25 m.
    for (overriding, fence, speed, cause) in [
        ("nearest", "x < 0.371", 0.0, Cause::Limiting(RuleId(0))),
        ("stop", "x < 0.371", 0.0, Cause::Preventing(RuleId(0))),
        ("stop", "x < 0.405", 0.96, Cause::Preventing(RuleId(0))),
    ] {
        let mut rig = Rig::new(DISC, &[fence], overriding);
        rig.cruise(&[1.0, 0.0]);
        let decision = rig.tick(&[1.0]);
        assert_near(&decision.command, &[speed]);
        assert_eq!(decision.cause, Some(cause));
    }
}

/// Where a drone that is told to keep its speeds comes to rest in `x`, if it obeys as late and brakes as weakly as it may.
fn rest_under(rig: &mut Rig, request: &[f64]) -> f64 {
    let (mut in_flight, mut x) = (VecDeque::from([command(request); 9]), 0.0);
    for _ in 0..45 {
        let before = rig.speeds()[0];
        rig.place([x, 0.0, 0.0]);
        in_flight.push_back(rig.tick(request).command);
        rig.obey(&in_flight.pop_front().unwrap());
        x += (before + rig.speeds()[0]) / 2.0 * PERIOD;
    }
    assert_eq!(rig.speeds()[0], 0.0);
    x
}

#[test]
fn a_ramp_keeps_every_limit_that_a_stop_at_once_would_have_kept() {
    // Such a stop takes 0.28 m. The ramp takes longer, as it waits for the faster axis.
    let request = [1.0, 3.0];
    for limit in (0..8).map(|step| 0.282 + 0.003 * f64::from(step)) {
        // The limit comes into force by a hand-over, or by a change in the surroundings.
        for (rule, is_handed_over) in [(format!("x < {limit}"), true), ("x < key".to_owned(), false)] {
            let mut rig = Rig::new(DRONE, &[&rule], "stop");
            rig.key_and_person()[0] = 100.0;
            rig.cruise(&[1.0, 3.0, 0.0]);
            if !is_handed_over {
                assert_eq!(rig.tick(&request).cause, None);
            }
            rig.key_and_person()[0] = limit;
            let rest = rest_under(&mut rig, &request);
            assert!(rest < limit, "under {rule} the robot rests at {rest}, past {limit}");
        }
    }
}

#[test]
fn an_intervention_runs_out_while_no_request_is_judged() {
    type Pause = fn(&mut Rig) -> Option<Cause>;
    let pauses: [Pause; 2] = [|rig| rig.decide().cause, |rig| rig.ask(JOYSTICK, &[]).cause];
    for pause in pauses {
        for ticks in [RESUME_TICKS - 1, RESUME_TICKS] {
            let mut rig = Rig::new(DISC, &["x < 0.01"], "stop");
            assert_eq!(rig.tick(&[1.0]).mode(), Mode::Stop);
            for _ in 0..ticks {
                rig.sample(|_| true);
                pause(&mut rig);
            }
            assert_eq!(rig.tick(&[-0.5]).cause.is_none(), ticks == RESUME_TICKS);
        }
    }
}

#[test]
fn after_an_intervention_a_command_needs_three_centimetres_of_room() {
    let gentle = (
        DISC.0,
        "model: unicycle, limits: {v: 1, w: 1}, accel: {v: 0.8, w: 50}, brake: {v: 0.5, w: 50}, latency: 20ms",
    );
    let mut rig = Rig::new(gentle, &["x < 0.001"], "stop");
    assert_eq!(rig.tick(&[1.0]).mode(), Mode::Stop);
    let needed = 0.001 - rig.screen(PERIOD_NS).unwrap().margin(&command(&[1.0]));
    assert!((0.03..0.033).contains(&needed), "{needed}");
}
