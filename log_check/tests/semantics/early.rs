//! Verdicts while windows are still open.

use fastrand::Rng;
use monitor_core::Verdict;
use spec_compiler::outline::Detection;

use crate::harness::{Margins, RULE, check_rows, plain, rule};
use crate::naive::{Formula, Grammar, Row, Run, Value, random_rows};

/// `known[now][tick]`: what the rows up to `now` say of `tick`.
fn knowledge(formula: &Formula, rows: &[Row], margins: Margins) -> Vec<Vec<Value>> {
    let at = |now| {
        let run = Run::so_far(&rows[..=now]);
        (0..=now).map(|tick| margins.expect(run.value(formula, tick))).collect()
    };
    (0..rows.len()).map(at).collect()
}

/// Holds the live verdicts and the report's `detected` against the naive ones.
fn assert_on_time(
    (seed, margins): (u64, Margins),
    formula: &Formula,
    rows: &[Row],
    action: &str,
) -> Detection {
    let (mission, known) =
        (margins.rule("always", formula, action).unwrap(), knowledge(formula, rows, margins));
    let (mut monitor, delay) = (mission.monitor(), mission.outline(RULE).delay as usize);
    for (now, row) in rows.iter().enumerate() {
        monitor.step(row);
        let (status, open) = (monitor.status(RULE), &known[now][now.saturating_sub(delay)..]);
        let context = format!("seed {seed}, tick {now}: {formula} is {status:?}");
        assert!(margins != Margins::Dropped || !status.robustness.is_finite(), "{context}");
        let worst = open.iter().filter(|value| !value.possible).map(|value| value.hi).reduce(f64::min);
        assert_eq!(status.verdict == Verdict::Violated, worst.is_some(), "{context}");
        if let Some(worst) = worst {
            assert!(status.robustness < 0.0 && plain(status.robustness) >= worst, "{context}");
            continue;
        }
        let unsettled = now >= delay && !open[0].is_decided();
        let blind = formula.is_blind(row) && open.iter().any(|value| !value.is_decided());
        assert_eq!(status.verdict == Verdict::Unknown, unsettled || blind, "{context}");
        assert!(status.verdict != Verdict::Satisfied || status.robustness >= 0.0, "{context}");
    }
    for violation in check_rows(&mission, rows).violations {
        let (start, end) = (violation.start as usize, violation.end as usize);
        let first =
            (start..rows.len()).find(|&now| known[now][start..=end.min(now)].iter().any(|it| !it.possible));
        assert_eq!(Some(violation.detected as usize), first, "seed {seed}: {formula}");
    }
    mission.outline(RULE).detection
}

#[test]
fn any_nesting_is_violated_as_soon_as_that_is_certain() {
    let searched = Margins::cases(1500).filter(|&(seed, margins)| {
        let mut rng = Rng::with_seed(seed);
        let formula = Formula::random(&mut rng, Grammar { depth: 3, window: 5, unbounded_future: false });
        let rows = random_rows(&mut rng, 25, 1 + seed as u32 % 8);
        assert_on_time((seed, margins), &margins.apply(formula, seed), &rows, "stop") == Detection::Search
    });
    assert!(searched.count() > 1000);
}

#[test]
fn so_are_windows_that_span_several_words() {
    for (seed, margins) in Margins::cases(20) {
        let mut rng = Rng::with_seed(seed);
        let formula = Formula::random(&mut rng, Grammar { depth: 2, window: 140, unbounded_future: false });
        let formula = Formula::Unary("eventually", (1, Some(rng.usize(1..40))), Box::new(formula));
        assert_on_time(
            (seed, margins),
            &margins.apply(formula, seed),
            &random_rows(&mut rng, 330, 50),
            "stop",
        );
    }
}

/// One common shape, or with an odd seed the `and` of two, and rows for it.
fn common_case(seed: u64, margins: Margins) -> (Formula, Vec<Row>) {
    let mut rng = Rng::with_seed(seed);
    let mut conjunct = || {
        let (shape, bounds, has_trigger) = (rng.usize(..4), (0, Some(rng.usize(..7))), rng.u32(..4) > 0);
        let mut condition =
            || Formula::random(&mut rng, Grammar { depth: 0, window: 0, unbounded_future: false });
        let response = match shape {
            0 => condition(),
            1 => Formula::Binary("until", bounds, Box::new([condition(), condition()])),
            _ => Formula::Unary(["always", "eventually"][shape - 2], bounds, Box::new(condition())),
        };
        let trigger = Formula::Step(["rise", "prev"][shape % 2], Box::new(condition()));
        if has_trigger { Formula::Boolean("->", Box::new([trigger, response])) } else { response }
    };
    let formula = if seed.is_multiple_of(2) {
        conjunct()
    } else {
        Formula::Boolean("and", Box::new([conjunct(), conjunct()]))
    };
    (margins.apply(formula, seed), random_rows(&mut rng, 30, 1 + seed as u32 % 8))
}

#[test]
fn common_shapes_are_on_time_without_a_search_even_if_they_only_warn() {
    for (seed, margins) in Margins::cases(1200) {
        let (formula, rows) = common_case(seed, margins);
        assert_eq!(
            assert_on_time((seed, margins), &formula, &rows, "warn"),
            Detection::Constant,
            "{formula}"
        );
    }
}

#[test]
fn a_common_shape_is_pending_just_while_an_open_tick_is_undecided() {
    let mut counts = [0; 2];
    for seed in 0..1500 {
        let (formula, rows) = common_case(seed, Margins::Kept);
        let conjuncts = match &formula {
            Formula::Boolean("and", both) => &both[..],
            only => std::slice::from_ref(only),
        };
        let mission = rule("always", &formula, "warn").unwrap();
        let (mut monitor, delay) = (mission.monitor(), mission.outline(RULE).delay as usize);
        for (now, row) in rows.iter().enumerate() {
            monitor.step(row);
            let (verdict, run) = (monitor.status(RULE).verdict, Run::so_far(&rows[..=now]));
            let is_undecided = |conjunct: &Formula| {
                // Once it has a margin, a bare `always` owes nothing but the samples that it has seen.
                let owed = match conjunct {
                    Formula::Unary("always", _, condition) if now >= delay => condition,
                    _ => conjunct,
                };
                (now.saturating_sub(delay)..=now).any(|tick| !run.value(owed, tick).is_decided())
            };
            if matches!(verdict, Verdict::Satisfied | Verdict::Pending) {
                let is_pending = verdict == Verdict::Pending;
                assert_eq!(
                    is_pending,
                    conjuncts.iter().any(is_undecided),
                    "seed {seed}, tick {now}: {formula}"
                );
                counts[usize::from(is_pending)] += 1;
            }
        }
    }
    assert!(counts.iter().all(|&count| count > 3000), "{counts:?}");
}

#[test]
fn an_early_margin_is_that_of_the_newest_tick_that_fails() {
    for (formula, rows, margins) in [
        ("always[0, 9] x > 0", [[-2.0, 0.0], [-1.0, 0.0], [5.0, 0.0]], [-2.0, -1.0, -1.0]),
        ("y > 0 -> always[0, 9] x > 0", [[-2.0, 9.0], [-3.0, -1.0], [-1.0, -1.0]], [-2.0, -3.0, -3.0]),
        ("always[0, 9] x > 0 and y > 0", [[-2.0, 1.0], [-3.0, -4.0], [1.0, -1.0]], [-2.0, -4.0, -1.0]),
    ] {
        let mut monitor = rule("always", formula, "stop").unwrap().monitor();
        let found = rows.map(|[x, y]| {
            monitor.step(&[x, y, 0.0]);
            monitor.status(RULE).robustness
        });
        assert_eq!(found, margins, "{formula}");
    }
}

#[test]
fn a_nested_rule_that_only_warns_is_late_by_its_delay() {
    let mission = rule("always", "always[0, 3] eventually[0, 1] x > 0", "warn").unwrap();
    let rows = [1.0, -1.0, -1.0, 1.0, 1.0, 1.0, 1.0].map(|x| [x, 0.0, 0.0]);
    let mut monitor = mission.monitor();
    let first = rows.iter().position(|row| {
        monitor.step(row);
        monitor.status(RULE).verdict == Verdict::Violated
    });
    assert_eq!((first, check_rows(&mission, &rows).violations[0].detected), (Some(4), 4.0));
}

#[test]
fn a_trigger_is_pending_until_it_is_answered() {
    let mut monitor = rule("always", "x > 0 -> eventually[0, 2] y > 0", "stop").unwrap().monitor();
    let verdicts = [[0, 0], [1, 0], [0, 1], [1, 0], [0, 0], [0, 0], [0, 0]].map(|[x, y]| {
        monitor.step(&[x.into(), y.into(), 0.0]);
        monitor.status(RULE).verdict.as_str()
    });
    assert_eq!(
        verdicts,
        ["satisfied", "pending", "satisfied", "pending", "pending", "violated", "satisfied"]
    );
}
