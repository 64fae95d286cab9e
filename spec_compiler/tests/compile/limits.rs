//! A mission that is too large is refused at once, and one just within a limit is not.

use spec_compiler::Mission;

use crate::support::{assert_refused, refusal, rule, with};

fn joined(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

#[test]
fn formulas_nest_256_deep_and_no_deeper() {
    for (open, close) in [("(", ")"), ("not ", ""), ("once[0, 1] ", ""), ("y -> ", "")] {
        for atom in ["x > 0", "x"] {
            let nested =
                |depth| rule("always", &format!("{}{atom}{}", open.repeat(depth), close.repeat(depth)));
            assert!(nested(256).is_ok(), "{open}{atom}");
            for depth in [257, 100_000] {
                assert!(refusal(nested(depth)).contains("nested more than 256 deep"), "{open}{atom}");
            }
        }
    }
    let task = |depth| rule("task", &format!("{}achieve x > 0{}", "(".repeat(depth), ")".repeat(depth)));
    assert!(task(256).is_ok());
    assert!(refusal(task(257)).contains("256 deep"));
}

#[test]
fn nesting_counts_through_definitions_tasks_and_yaml() {
    for (name, next) in [(0, 1), (1, 0)] {
        let chain = joined(2000, ", ", |n| format!("d{}: not d{}", n + name, n + next));
        let text = format!("define: {{d{}: x, {chain}}}\nrules: {{r: {{always: d7}}}}", 2000 * next);
        // Resolved from the innermost, a chain of `not` leaves nothing nested.
        assert_eq!(with(&text).is_ok(), next == 0);
    }
    let chain = joined(2000, ", ", |n| format!("d{}: once d{n}", n + 1));
    assert!(
        refusal(with(&format!("define: {{d0: x, {chain}}}\nrules: {{r: {{always: x}}}}")))
            .contains("256 deep")
    );
    assert!(refusal(rule("task", &format!("{}achieve x", "(".repeat(100_000)))).contains("256 deep"));
    assert!(with(&format!("include: {}", "[".repeat(100_000))).is_err());
}

#[test]
fn a_long_flat_formula_is_not_nesting() {
    assert!(rule("always", &joined(2000, " and ", |n| format!("x > {n}"))).is_ok());
    assert!(rule("always", &format!("{} > 0", joined(2000, " + ", |_| "x".to_owned()))).is_ok());
}

#[test]
fn state_over_256_mib_is_refused_at_the_rule_that_passes_it() {
    let text = "rules:\n  small: {always: x}\n  large:\n    always: historically[0, 1000h] x > 0";
    assert_refused(with(text), "historically[0, 1000h] x > 0", "rule `large` is too large");
    assert!(refusal(with(text)).contains("256 MiB"));
    assert_refused(rule("always", "once[0, 100000h] x"), "100000h", "a bound must be under");
}

#[test]
fn conditions_past_the_work_limit_are_refused_at_the_rule_that_passes_it() {
    let signals = "signals: {a: {as: vector, size: 65535}, b: {as: vector, size: 65535}}";
    let rules = joined(1100, "\n", |n| format!("  r{n}: {{always: 'distance(a, b) > {n}'}}"));
    let report = refusal(Mission::parse(&format!("mission: m\nperiod: 1s\n{signals}\nrules:\n{rules}")));
    assert!(report.contains("rule `r1023` is too large: with its conditions"), "{report}");
    assert!(report.contains("fewer conditions") && !report.contains("windows"), "{report}");
}

#[test]
fn samples_past_the_memory_limit_are_refused_at_the_signal_that_passes_it() {
    let signals = joined(600, ", ", |n| format!("s{n}: {{as: vector, size: 65535}}"));
    let rules = "rules: {r: {always: 'distance(s0, s1) > 1'}}";
    let report = refusal(Mission::parse(&format!("mission: m\nperiod: 1s\nsignals: {{{signals}}}\n{rules}")));
    assert!(report.contains("signal `s512` is too large"), "{report}");
}

#[test]
fn an_automaton_past_the_cap_is_refused_by_rule_and_subformula() {
    let wide = joined(24, " and ", |n| format!("eventually x > {n}"));
    for (formula, culprit) in [
        ("always (x > 0 -> eventually[5, 100] eventually y > 0)", "`eventually[5, 100] eventually y > 0`"),
        (&wide, "`eventually x > 0 and"),
    ] {
        let report = refusal(rule("from_start", formula));
        assert!(report.contains(&format!("rule `r` is too large: the automaton for {culprit}")), "{report}");
    }
}

#[test]
fn rules_and_task_steps_are_counted() {
    let rules =
        |count| with(&format!("rules:\n{}", joined(count, "\n", |n| format!("  r{n}: {{always: x}}"))));
    assert_eq!(rules(4096).unwrap().rules().len(), 4096);
    assert_refused(rules(4097), "r4096", "at most 4096 rules");
    let task = |steps| rule("task", &joined(steps, "; ", |n| format!("achieve x > {n}")));
    assert!(task(256).is_ok());
    assert!(refusal(task(257)).contains("at most 256 steps"));
}

#[test]
fn vectors_have_a_largest_size_and_must_agree_in_it() {
    let sized = |size: usize, other: &str| {
        let signals = format!("signals: {{a: {{as: vector, size: {size}}}}}");
        let rules = format!("rules: {{r: {{always: 'cosine_distance(a, {other}) < 1'}}}}");
        Mission::parse(&format!(
            "mission: m\nperiod: 1s\nconstants: {{b: [1, 2], o: [0, 0]}}\n{signals}\n{rules}"
        ))
    };
    assert_eq!(sized(65_535, "a").unwrap().row_width(), 65_535);
    assert_refused(sized(65_536, "a"), "65536", "from 1 to 65535");
    assert_refused(sized(3, "b"), "cosine_distance(a, b)", "3 and 2 elements");
    assert_refused(sized(2, "o"), "o", "has no direction");
}

#[test]
fn many_rules_may_share_an_anchor_and_aliases_that_multiply_are_refused() {
    let shared = joined(200, "\n", |n| format!("  r{n}: {{<<: *usual, always: x > {n}}}"));
    let mission = with(&format!("rules:\n  first: &usual {{always: x, else: warn}}\n{shared}"));
    assert_eq!(mission.unwrap().rules().len(), 201);
    let copies = joined(1400, "\n", |n| format!("  d{n}: *long"));
    let report = refusal(with(&format!("define:\n  d: &long {}\n{copies}", "x".repeat(50_000))));
    assert!(report.contains("with its aliases expanded, the file is too large"), "{report}");
}

#[test]
fn a_text_has_the_limit_of_a_file() {
    assert!(refusal(Mission::parse(&" ".repeat((4 << 20) + 1))).contains("larger than 4 MiB"));
}

/// A mission with `count` zones, all of them the mask whose picture is given.
fn masked(picture: &[u8], count: usize) -> Result<Mission, spec_compiler::Error> {
    let folder = tempfile::tempdir().unwrap();
    let map = "{image: map.pgm, resolution: 1, origin: [0, 0, 0], negate: 0, occupied_thresh: 0.5}";
    let zones = joined(count, ", ", |n| format!("z{n}: {{mask: map.yaml}}"));
    let text = format!(
        "mission: m\nperiod: 1s\nsignals: {{x: {{}}}}\nzones: {{{zones}}}\nrules: {{r: {{always: 'outside(z0, x, x)'}}}}"
    );
    for (name, content) in [("map.pgm", picture), ("map.yaml", map.as_bytes()), ("m.yaml", text.as_bytes())] {
        std::fs::write(folder.path().join(name), content).unwrap();
    }
    Mission::load(folder.path().join("m.yaml"), &Default::default())
}

/// A row of specks, each of which has four edges.
fn specks(count: usize) -> Vec<u8> {
    [format!("P5 {} 1 255 ", 2 * count).as_bytes(), &[0, 255].repeat(count)].concat()
}

#[test]
fn a_mask_is_refused_by_its_header_or_for_its_edges() {
    for size in ["8193 8192", "1048577 1"] {
        let report = refusal(masked(format!("P5 {size} 255 ").as_bytes(), 1));
        assert!(report.contains("more than 67108864 pixels, or 1048576 in a row"), "{report}");
    }
    assert!(masked(&specks(1 << 16), 1).is_ok());
    assert!(refusal(masked(&specks((1 << 16) + 1), 1)).contains("more than 262144 edges"));
}

#[test]
fn zones_are_refused_at_the_one_that_passes_their_total_of_numbers() {
    assert_refused(masked(&specks(1 << 16), 9), "z3", "4194304 numbers in all");
}
