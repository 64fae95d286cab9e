//! The real ELF under QEMU. `scripts/test` builds it, and runs these.

use std::net::TcpListener;
use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use mcu_host::{Connection, Feed, Port};
use no_std_embedded::Refusal;
use no_std_embedded::link::{Deframer, Frame, FromChip, Off, Purpose, Report};
use shield::Mode;
use spec_compiler::Chip;
use tempfile::TempDir;

use crate::rig::{ESTOP, MISSION, chip};

struct Qemu {
    process: Child,
    folder: TempDir,
    address: String,
}

impl Qemu {
    /// An instruction takes `2^shift` nanoseconds.
    fn start(image: &[u8], shift: u32) -> Self {
        let variable =
            |name| env::var(name).unwrap_or_else(|_| panic!("{name} is not set; run scripts/test"));
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("image"), image).unwrap();
        let options = format!(
            "-M netduinoplus2 -display none -monitor none -icount shift={shift} -d unimp -D log \
             -serial tcp:{address},server=on,wait=off,nodelay=on -device loader,file=image,addr=0x08060000,force-raw=on"
        );
        let mut command = Command::new(variable("STLSHIELD_QEMU"));
        command.args(options.split(' ')).arg("-kernel").arg(variable("STLSHIELD_FIRMWARE"));
        Self {
            process: command.current_dir(&folder).spawn().unwrap(),
            folder,
            address: format!("tcp://{address}"),
        }
    }

    fn port(&self) -> Port {
        let open =
            |_| mcu_host::open(&self.address).inspect_err(|_| thread::sleep(Duration::from_millis(50))).ok();
        (0..400).find_map(open).expect("QEMU listens")
    }

    /// The levels that PB0 has gone through. QEMU has no GPIO, but logs each write to it.
    fn enable_line(&self) -> Vec<bool> {
        let log = fs::read_to_string(self.folder.path().join("log")).unwrap();
        let writes =
            log.lines().filter(|line| line.starts_with("GPIOB") && line.contains("offset 0x018, value"));
        let mut levels: Vec<_> =
            writes.filter(|it| it.ends_with(')')).map(|it| it.ends_with("0x00000001)")).collect();
        levels.dedup();
        levels
    }
}

impl Drop for Qemu {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

type Wire = Box<dyn FnMut(Frame)>;

/// Acts at each report. It keeps the chip's time, so the speed of the emulator does not matter.
struct Host {
    reader: Box<dyn std::io::Read + Send>,
    deframer: Deframer,
    feed: Feed<Wire>,
    now_ns: i64,
}

impl Host {
    fn new(chip: &Chip, Port { reader, mut writer }: Port) -> Self {
        let wire: Wire = Box::new(move |frame| writer.write_all(&frame).unwrap());
        Self {
            reader,
            deframer: Deframer::default(),
            feed: Feed::new(chip, |id| id.0 as usize, wire),
            now_ns: 0,
        }
    }

    fn until(
        &mut self,
        mut act: impl FnMut(&mut Feed<Wire>, i64),
        mut is_done: impl FnMut(&Report) -> bool,
    ) -> Report {
        let (deadline, mut last) = (Instant::now() + Duration::from_secs(60), None);
        while Instant::now() < deadline {
            let Some(&byte) = Port::read_some(&mut self.reader, &mut [0]).unwrap().first() else { continue };
            let Some(Ok((sequence, message))) = self.deframer.push(byte) else { continue };
            if let FromChip::Report(report) = &message {
                self.now_ns = i64::from(report.clock_us) * 1000;
            }
            self.feed.hear(self.now_ns, self.now_ns, sequence, &message);
            let FromChip::Report(report) = message else { continue };
            act(&mut self.feed, self.now_ns);
            if is_done(&report) {
                return report;
            }
            last = Some(report);
        }
        panic!("gave up at {last:?}");
    }
}

fn drive(feed: &mut Feed<Wire>, now_ns: i64) {
    feed.command(now_ns, &[0.5, 0.0, 0.0, 0.0, 0.0, 0.0]);
}

/// A busy computer must not look like a silent host.
fn patient(mission: &str) -> Chip {
    chip(&mission.replace("link_timeout: 100ms", "link_timeout: 2s"))
}

#[test]
#[ignore = "needs the firmware and QEMU"]
fn the_enable_line_is_off_from_reset_and_drops_on_a_rule_and_on_silence() {
    let chip = patient(&MISSION.replace("else: stop", "else: cut_power"));
    let qemu = Qemu::start(&chip.image, 3);
    let mut host = Host::new(&chip, qemu.port());
    host.until(|_, _| {}, |report| report.clock_us > 300_000);
    assert_eq!(qemu.enable_line(), [false]);

    host.until(drive, |report| report.mode == Mode::Pass);
    host.feed.sample(host.now_ns, 0, &[ESTOP], &[0.0, 1.0]);
    host.until(drive, |report| report.off == Some(Off::Rule(0)));
    assert!(qemu.enable_line().ends_with(&[true, false]));

    host.feed.sample(host.now_ns, 0, &[ESTOP], &[0.0, 0.0]);
    host.until(drive, |report| report.off.is_none());
    host.until(|_, _| {}, |report| report.off == Some(Off::LinkSilent));
    assert!(qemu.enable_line().ends_with(&[true, false, true, false]));
}

#[test]
#[ignore = "needs the firmware and QEMU"]
fn a_corrupt_image_never_raises_the_enable_line() {
    let mut chip = chip(MISSION);
    chip.image[25] ^= 1;
    let qemu = Qemu::start(&chip.image, 3);
    let report = Host::new(&chip, qemu.port()).until(drive, |report| report.clock_us > 500_000);
    assert_eq!((report.off, qemu.enable_line()), (Some(Off::NoMission(Refusal::Checksum)), vec![]));
}

/// The example's robot at `x`, facing the fence at 20 m, and told to go on.
fn charge(chip: &Chip, x: f64) -> impl FnMut(&mut Feed<Wire>, i64) {
    move |feed, now_ns| {
        feed.sample(now_ns, 0, &chip.origins[..5], &[x, 6.0, 0.3, 0.0, 0.0]);
        feed.command(now_ns, &[1.5, 0.5]);
    }
}

const ROVER: &str = include_str!("../../../config/mcu.yaml");

#[test]
#[ignore = "needs the firmware and QEMU"]
fn a_search_that_overruns_its_tick_drops_the_enable_line() {
    let chip = patient(ROVER);
    // At four million instructions a second there is time to pass a command, but not to search for one.
    let qemu = Qemu::start(&chip.image, 8);
    let mut host = Host::new(&chip, qemu.port());
    host.until(charge(&chip, 19.5), |report| report.mode == Mode::Pass);
    host.until(charge(&chip, 19.69), |report| report.off == Some(Off::MissedTick));
    assert!(qemu.enable_line().starts_with(&[false, true, false]));
}

#[test]
#[ignore = "needs the firmware and QEMU"]
fn twenty_rules_and_a_shield_keep_to_their_work_bound_and_their_stack() {
    let rule = |n| format!("  r{n}: {{always: 'v > 0.{n} -> once[0, 300ms] abs(w) < 1.{n}', else: stop}}\n");
    let rules = format!("rules:\n{}  bumper:", (1..=17).map(rule).collect::<String>());
    let mission = ROVER.replace("rules:\n  bumper:", &rules).replace("period: 20ms", "period: 10ms");
    let mission =
        mission.replace("  rules: [bumper, overspeed, fence]\n", "").replace("  battery: {always", "#");
    let chip = patient(&mission);
    assert_eq!(chip.mission.rules().len(), 20);
    let qemu = Qemu::start(&chip.image, 0);
    // The stack is deepest during an upload.
    Connection::open(qemu.port()).unwrap().install(&chip.image, Purpose::Try).unwrap();
    let mut host = Host::new(&chip, qemu.port());
    for (x, mode) in [(19.5, Mode::Pass), (19.69, Mode::Limit), (19.75, Mode::Recover)] {
        host.until(charge(&chip, x), |report| report.mode == mode);
        let mut ticks = 0..20;
        let instructions =
            1000 * u64::from(host.until(charge(&chip, x), |_| ticks.next().is_none()).busiest_us);
        println!("up to mode {mode}: {instructions} instructions, of {:?}", chip.work);
        assert!(instructions <= chip.work.total());
    }
    drop(host);
    let stack_bytes = Connection::open(qemu.port()).unwrap().stack_bytes();
    println!("stack: {stack_bytes} bytes");
    assert!((1024..24 * 1024).contains(&stack_bytes));
}
