//! Ticks with several samples, or none.

use monitor_core::Verdict::{self, Pending, Satisfied, Unknown, Violated};

use crate::harness::{check, check_text, mission, rule};

fn verdict(kind: &str, formula: &str, rows: &str) -> Verdict {
    check_text(&rule(kind, formula, "warn").unwrap(), rows).verdict
}

#[test]
fn a_spike_between_ticks_counts_for_and_against() {
    let rows = "0,0,0,0 0.3,9,, 0.6,0,, 2,0,0,0";
    let spike = &check_text(&rule("always", "x < 5", "warn").unwrap(), rows).violations[0];
    assert_eq!((spike.start, spike.end, spike.robustness), (1.0, 1.0, -4.0));
    assert_eq!(spike.cause, "x < 5 failed by 4 at 1.00 s (x = 9)");
    assert_eq!(verdict("from_start", "eventually x > 5", rows), Satisfied);
    assert_eq!(verdict("from_start", "not eventually x > 5", rows), Violated);
    assert_eq!(verdict("from_start", "not always x < 5", rows), Satisfied);
    assert_eq!(verdict("always", "not once x > 5", rows), Violated);
    assert_eq!(verdict("task", "achieve x > 5", rows), Satisfied);
    assert_eq!(verdict("task", "achieve x > 5 ensuring x > -1", rows), Satisfied);
    assert_eq!(verdict("task", "achieve y == 0; achieve y == 0 ensuring x < 5", rows), Violated);
}

#[test]
fn a_condition_is_judged_whole_at_each_sample() {
    let rows = "0,1,0,0 0.3,0,1, 0.6,1,0, 1,0,1,";
    assert_eq!(verdict("always", "x > 0 or y > 0", rows), Satisfied);
    assert_eq!(verdict("from_start", "eventually (x > 0 and y > 0)", rows), Violated);
}

#[test]
fn one_sample_of_each_signal_is_one_state_in_any_order() {
    assert_eq!(verdict("always", "x > 0 or y > 0", "0,1,0,0 0.3,0,, 0.6,,1, 1,,,0"), Satisfied);
    let beside_a_repeated_signal = "0,1,0,0 0.3,0,,1 0.6,,1,2 1,,,0";
    assert_eq!(verdict("always", "(x > 0 or y > 0) and prev z < 9", beside_a_repeated_signal), Satisfied);
}

#[test]
fn an_unknown_sample_between_ticks_is_not_skipped() {
    let report = check_text(&rule("always", "x < 5", "warn").unwrap(), "0,0,0,0 0.3,nan,, 0.6,0,, 2,0,0,0");
    assert_eq!(
        (report.verdict, report.unknown[0].start, &report.unknown[0].signals),
        (Unknown, 1.0, &vec!["x".to_owned()])
    );
}

#[test]
fn until_and_since_respect_the_order_within_a_tick() {
    let (goal_first, break_first) =
        ("0,1,0,0 0.3,1,1, 0.6,0,0, 1,0,0,1", "0,1,0,0 0.3,0,0, 0.6,1,1, 1,1,1,1");
    for until in ["x > 0 until y > 0", "x > 0 until[0, 1] y > 0", "not (x <= 0 release y <= 0)"] {
        assert_eq!(verdict("from_start", until, goal_first), Satisfied, "{until}");
        assert_eq!(verdict("from_start", until, break_first), Violated, "{until}");
    }
    assert_eq!(verdict("from_start", "x <= 0 release y <= 0", break_first), Satisfied);
    assert_eq!(verdict("from_start", "next (x > 0 since y > 0)", goal_first), Violated);
    assert_eq!(verdict("from_start", "next (x > 0 since[0, 1] y > 0)", break_first), Satisfied);
}

#[test]
fn the_order_counts_too_where_only_one_operand_has_several_samples() {
    for (formula, rows, expected) in [
        ("x > 0 until y > 0", "0,1,0,0 0.2,0,, 0.4,1,, 0.6,,1, 1,,,0", Violated),
        ("x > 0 until y > 0", "0,1,0,0 0.2,,1, 0.4,0,, 0.6,1,, 1,,,0", Satisfied),
        ("next (x > 0 since y > 0)", "0,1,0,0 0.2,,1, 0.4,,0, 0.6,0,, 1,,,0", Violated),
        ("next (x > 0 since y > 0)", "0,1,0,0 0.2,0,, 0.4,,1, 0.6,1,, 0.8,,0, 1,,,0", Satisfied),
        // The goal's old value is no sample of this tick.
        ("next (x > 0 since[0, 0] y > 0)", "0,1,1,0 0.2,1,, 0.4,1,, 0.6,,0, 1,,,0", Violated),
    ] {
        assert_eq!(verdict("from_start", formula, rows), expected, "{formula} on {rows}");
    }
}

#[test]
fn a_dip_within_a_tick_is_a_new_rise() {
    let rows = "0,0,0,0 0.9,1,, 1.9,1,, 2.3,0,, 2.6,1,, 3.5,1,, 4.5,1,,";
    let report = check_text(&rule("always", "not rise(x)", "warn").unwrap(), rows);
    assert_eq!(report.violations.iter().map(|it| it.start).collect::<Vec<_>>(), [1.0, 3.0]);
}

#[test]
fn a_pulse_within_a_tick_rises_and_falls_once() {
    for (edge, rows) in [
        ("rise(x)", "0,0,0,0 1.3,1,, 1.6,0,, 2.5,0,, 3.5,0,,"),
        ("rise(x)", "0,0,0,0 1.3,0,, 1.6,1,, 2.5,1,, 3.5,1,,"),
        ("fall(x)", "0,1,0,0 1.3,0,, 1.6,1,, 2.5,1,, 3.5,1,,"),
        ("fall(x)", "0,1,0,0 0.9,1,, 1.3,0,, 1.4,1,, 1.6,0,, 2.5,0,, 3.5,0,,"),
    ] {
        let report = check_text(&rule("always", format!("not {edge}"), "warn").unwrap(), rows);
        assert_eq!(
            report.violations.iter().map(|it| (it.start, it.end)).collect::<Vec<_>>(),
            [(2.0, 2.0)],
            "{rows}"
        );
    }
}

#[test]
fn the_last_sample_holds_until_it_is_too_old() {
    let mission = mission("period: 100ms\nsignals: {x: {max_age: 300ms}}\nrules: {r: {always: x < 5}}");
    let report = check_text(&mission, "0,1,, 1,2,,");
    assert_eq!((report.verdict, report.robustness), (Unknown, Some(3.0)));
    assert_eq!((report.unknown[0].start, report.unknown[0].end), (0.4, 0.9));
    assert_eq!(report.unknown[0].cause, "x is older than its max_age of 300ms");
}

#[test]
fn a_deadline_expires_while_no_sample_arrives() {
    let signals = "signals: {x: {max_age: never}, y: {max_age: never}}";
    let mission =
        mission(&format!("period: 100ms\n{signals}\nrules: {{r: {{always: 'rise(x) -> F[0, 2s] y'}}}}"));
    let violation = &check_text(&mission, "0,0,0, 1,1,, 9,,,0").violations[0];
    assert_eq!((violation.start, violation.detected), (1.0, 3.0));
}

#[test]
fn a_rule_waits_for_its_own_signals_but_not_for_long() {
    let mission = mission(
        "period: 1s\nsignals: {x: {max_age: never}, y: {}}\nrules: {r: {always: H x < y}, other: {always: x < 2}}",
    );
    let rules = |rows: &str| check(&mission, &format!("time,x,y\n0,1,\n{rows}\n")).rules;
    let prompt = rules("4.2,0,\n4.4,1,\n5,,3");
    assert_eq!((prompt[0].verdict, prompt[0].started, prompt[1].started), (Satisfied, Some(5.0), Some(0.0)));
    let late = rules("6,,3").swap_remove(0);
    assert_eq!((late.verdict, late.unknown[0].cause.as_str()), (Unknown, "y has had no sample"));
    assert_eq!(rules("6,,0")[0].verdict, Violated);
    assert_eq!((rules("9,1,")[0].verdict, rules("2,1,")[0].verdict), (Unknown, Pending));
}

#[test]
fn windows_that_reach_past_the_end_stay_open() {
    let response = rule("always", "x > 0 -> eventually[0, 5] y > 0", "warn").unwrap();
    let report = check_text(&response, "0,-1,0,0 1,1,0,0 2,1,0,0");
    assert_eq!((report.verdict, report.open), (Satisfied, 2.0));
    let report = check_text(&response, "0,1,0,0 1,1,0,0");
    assert_eq!((report.verdict, report.robustness), (Pending, None));
    assert_eq!(check_text(&response, "0,-1,0,0 1,1,nan,0").verdict, Unknown);
}
