//! Folders of logs, the files written for CI, and the help.

use std::fs;
use std::process::Command;

use crate::support::{Folder, Outcome};

fn with_logs() -> Folder {
    let folder = Folder::with_mission(
        "signals: {v: {}}\nrules: {slow: {always: v < 1}, sane: {always: v < 5 and v > -9, else: stop}}",
    );
    for (name, speed) in
        [("a", "0.25"), ("b", "2"), ("day 2/c", "0.75"), ("day 2/d", "7"), ("e", "nan"), ("f", "?")]
    {
        folder.write(&format!("logs/{name}.csv"), format!("time,v\n0,0\n0.1,{speed}\n"));
    }
    folder.write("logs/notes.txt", "").write("logs/._a.csv", "");
    folder
}

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

#[test]
fn a_folder_is_searched_and_its_logs_are_ranked() {
    let table = "  verdict          margin  rule  log
  violated             -6  slow  logs/day 2/d.csv
  violated             -1  slow  logs/b.csv
  unknown               1  slow  logs/e.csv
  satisfied          0.25  slow  logs/day 2/c.csv
  satisfied          0.75  slow  logs/a.csv
  unreadable                     logs/f.csv

6 logs: 2 violated, 1 unknown, 2 satisfied, 1 unreadable\n";
    let folder = with_logs();
    std::os::unix::fs::symlink("..", folder.path("logs/day 2/up")).unwrap();
    folder.run("check m.yaml logs").expect(2, &[table, "f.csv, line 3"]);
    let logs = folder.run("check m.yaml logs --json").json()["logs"].take();
    assert_eq!([&logs[0]["path"], &logs[3]["path"]], ["logs/a.csv", "logs/day 2/d.csv"]);
}

#[test]
fn junit_has_a_case_for_each_rule_and_agrees_with_the_exit_code() {
    let folder = with_logs();
    folder.run("check m.yaml logs --junit j.xml").expect(2, &[]);
    let xml = text(&folder, "j.xml");
    for part in [
        r#"<testsuites name="test" tests="11" failures="3" errors="3" skipped="0">"#,
        r#"<failure message="violated, margin -6" type="violated">at 0.10 s: v &lt; 1 failed by 6"#,
        r#"<testcase name="the log is whole" classname="logs/f.csv">"#,
    ] {
        assert!(xml.contains(part), "no {part} in {xml}");
    }
    folder.run("check m.yaml logs/b.csv --junit j.xml --fail-on stop").expect(0, &[]);
    assert!(text(&folder, "j.xml").contains(r#"tests="2" failures="0" errors="0" skipped="1""#));
}

#[test]
fn names_stay_text_in_xml_and_html() {
    let (folder, name) = (with_logs(), "<!--<b>\"&\u{1}.csv");
    folder
        .write(name, "time,v\n0,0\n")
        .run(&format!("check m.yaml {name} --junit j.xml --report r.html"))
        .expect(0, &[]);
    assert!(text(&folder, "j.xml").contains("name=\"&lt;!--&lt;b&gt;&quot;&amp;\u{fffd}.csv\""));
    assert!(
        !text(&folder, "r.html").contains("<!--") && text(&folder, "r.html").contains(r"\u003c!--\u003cb>")
    );
}

#[test]
fn an_output_replaces_no_log_and_an_old_one_only_when_it_is_whole() {
    let folder = with_logs();
    folder.write("other.dat", mcap::MAGIC);
    for option in ["--report", "--junit"] {
        for name in ["m.yaml", "logs/a.csv", "logs/b.csv", "other.dat"] {
            let before = folder.read(name);
            folder.run(&format!("check m.yaml logs/a.csv {option} {name}")).expect(2, &["would overwrite"]);
            assert_eq!(folder.read(name), before);
        }
        assert_eq!(
            folder.run(&format!("check m.yaml logs {option} gone/r")).expect(2, &["gone/r"]).stdout,
            ""
        );
    }
    folder.run("check m.yaml logs --report r --junit ./r").expect(2, &["two outputs"]);

    folder.write("out/t.csv", "old").write("out/r.html", "old");
    folder.run("check m.yaml logs/f.csv --trace out/t.csv --report out/r.html").expect(2, &["line 3"]);
    assert_eq!([text(&folder, "out/t.csv"), text(&folder, "out/r.html")], ["old", "old"]);
    assert_eq!(fs::read_dir(folder.path("out")).unwrap().count(), 2);
    folder.run("check m.yaml logs/a.csv --trace /dev/stdout").expect(0, &["time,slow.lo"]);
}

#[test]
fn every_command_has_an_example_and_completions() {
    let folder = Folder::with_mission("");
    let help = folder.run("--help").stdout;
    let lines =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<_> = lines
        .filter_map(|line| line[2..].split(' ').next())
        .filter(|it| !["", "help"].contains(it))
        .collect();
    assert!(commands.contains(&"check"), "{help}");
    for command in &commands {
        folder.run(&format!("{command} --help")).expect(0, &["Example", &format!("stlshield {command} ")]);
    }
    for shell in ["bash", "zsh", "fish"] {
        folder.run(&format!("completions {shell}")).expect(0, &commands).expect(0, &["fail-on"]);
    }
}

#[test]
fn the_published_schema_is_that_of_the_types() {
    let schema = Folder::with_mission("").run("schema").expect(0, &["max_age", "unicycle"]).stdout;
    assert!(
        schema == include_str!("../../../docs/mission.schema.json"),
        "run `cargo run -- schema > docs/mission.schema.json`"
    );
}

#[test]
fn logs_are_checked_within_a_gibibyte_against_the_largest_state() {
    let folder =
        Folder::with_mission("signals: {x: {}}\nrules: {r: {always: 'historically[0, 460h] x > 0'}}");
    folder.write("a.csv", "time,x\n0,1\n1,-1\n").write("b.csv", "time,x\n0,1\n1,2\n");
    let mut capped = Command::new("sh");
    capped.args([
        "-c",
        r#"ulimit -d 1048576 && exec "$0" check m.yaml a.csv b.csv"#,
        env!("CARGO_BIN_EXE_stlshield"),
    ]);
    Outcome::of(capped.current_dir(folder.path(""))).expect(1, &["violated", "satisfied"]);
}
