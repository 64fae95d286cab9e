//! A mission as the chip takes it: `STLC`, a version byte, the length of the whole in four bytes, the
//! [`Settings`] in postcard encoding, the monitor's own [image](monitor_core::image), and the CRC-32 of all that.

use heapless::Vec;
use monitor_core::image::CHECKSUM;
use monitor_core::{RuleId, SignalId};
use serde::{Deserialize, Serialize};
use shield::{Axis, Guard, MAX_AXES, Model, Policy, Prevention, Robot, Role};

use crate::capacity::{IMAGE_BYTES, RULES, SIGNALS};
use crate::{Refusal, Wiring};

/// How an image begins.
pub const MAGIC: [u8; 4] = *b"STLC";
/// The format that this build writes and reads.
pub const VERSION: u8 = 1;
/// The longest tick. The shortest is a millisecond, and each is a whole number of those.
pub const LONGEST_PERIOD_NS: i64 = 10_000_000_000;
/// The longest timeout, latency or age of a state.
pub const LONGEST_WAIT_NS: i64 = 60_000_000_000;

const HEADER_BYTES: usize = 9;
const CHECKSUM_BYTES: usize = 4;

/// All of a mission that the monitor does not hold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    /// What the firmware keeps at hand.
    pub setup: Setup,
    /// One for each rule that acts.
    pub guards: Vec<Guard, RULES>,
    /// For a mission with a `prevent` rule.
    pub prediction: Option<Prediction>,
}

/// The pins, the timeouts and the like.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Setup {
    /// Identifies the mission.
    pub hash: u64,
    /// The pins.
    pub wiring: Wiring,
    /// Nothing that the host issued longer ago than this counts.
    pub link_timeout_ns: i64,
    /// How long a cause must be gone before the robot may move again.
    pub resume_after_ns: i64,
    /// How long the robot may roll on after the last command to move.
    pub stopping_ns: i64,
    /// How many numbers a command has. With none, the chip only holds the enable line.
    pub axes: u8,
    /// The rules that drop the enable line.
    pub cut_power: Vec<RuleId, RULES>,
}

/// What a [pilot](shield::Pilot) is made from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[expect(missing_docs, reason = "these are the pilot's arguments")]
pub struct Prediction {
    pub robot: Robot<f32>,
    pub policy: Policy,
    pub allowance: u32,
    pub preventions: Vec<Prevention, RULES>,
    pub roles: Vec<Role<f32>, SIGNALS>,
}

/// Writes an image into `buffer`.
pub fn write<'a>(
    settings: &Settings,
    program: &[u8],
    buffer: &'a mut [u8; IMAGE_BYTES],
) -> Result<&'a [u8], Refusal> {
    let mut fill = || {
        let (header, body) = buffer.split_at_mut(HEADER_BYTES);
        let used = postcard::to_slice(settings, body).ok()?.len();
        body.get_mut(used..used + program.len())?.copy_from_slice(program);
        let len = HEADER_BYTES + used + program.len() + CHECKSUM_BYTES;
        postcard::to_slice(&(MAGIC, VERSION, (len as u32).to_le_bytes()), header).ok()?;
        let (checked, checksum) = buffer.get_mut(..len)?.split_last_chunk_mut()?;
        *checksum = CHECKSUM.checksum(checked).to_le_bytes();
        Some(len)
    };
    fill().and_then(|len| buffer.get(..len)).ok_or(Refusal::TooLarge)
}

/// Checks the frame of the image that `bytes` begin with, and returns what lies inside it.
pub(crate) fn open(bytes: &[u8]) -> Result<&[u8], Refusal> {
    let (&version, rest) =
        bytes.strip_prefix(&MAGIC).and_then(<[u8]>::split_first).ok_or(Refusal::NoImage)?;
    if version != VERSION {
        return Err(Refusal::Version(version));
    }
    let len = u32::from_le_bytes(*rest.first_chunk().ok_or(Refusal::Checksum)?) as usize;
    if len > IMAGE_BYTES {
        return Err(Refusal::TooLarge);
    }
    let parts = bytes.get(..len).and_then(<[u8]>::split_last_chunk);
    let whole = parts.filter(|(checked, sum)| CHECKSUM.checksum(checked) == u32::from_le_bytes(**sum));
    whole.and_then(|(checked, _)| checked.get(HEADER_BYTES..)).ok_or(Refusal::Checksum)
}

/// The settings and the program of the image that `bytes` begin with.
// Decoding takes 6 KiB of stack, which must be given back before the pilot loads.
#[inline(never)]
pub fn read(bytes: &[u8]) -> Result<(Settings, &[u8]), Refusal> {
    postcard::take_from_bytes(open(bytes)?).map_err(|_| Refusal::Invalid)
}

fn is_wait(nanoseconds: i64) -> bool {
    (0..=LONGEST_WAIT_NS).contains(&nanoseconds)
}

impl Settings {
    /// Whether they make sense for a program with this many signals and rules.
    pub(crate) fn are_valid(&self, signals: usize, rules: usize) -> bool {
        let Self { setup, guards, prediction } = self;
        let is_guarded = |rule: &RuleId| guards.iter().any(|guard| guard.rule() == *rule);
        signals <= SIGNALS
            && setup.wiring.is_valid()
            && setup.wiring.inputs.iter().all(|input| (input.signal as usize) < signals)
            && [setup.link_timeout_ns, setup.resume_after_ns, setup.stopping_ns].into_iter().all(is_wait)
            && usize::from(setup.axes) <= MAX_AXES
            && guards.iter().all(|guard| (guard.rule().0 as usize) < rules && guard.restrains(0))
            && setup.cut_power.iter().all(is_guarded)
            && prediction.as_ref().is_none_or(|it| {
                it.is_valid(signals)
                    && it.robot.axes.len() == usize::from(setup.axes)
                    && it.preventions.iter().all(|it| is_guarded(&it.rule) && it.sources.contains(0))
            })
    }
}

impl Prediction {
    fn is_valid(&self, signals: usize) -> bool {
        let Self { robot, policy, roles, .. } = self;
        let exists = |signal: &SignalId| (signal.0 as usize) < signals;
        let is_size = |value: f32| (0.0..f32::INFINITY).contains(&value);
        let is_rate = |value: f32| is_size(value) && value > 0.0;
        let is_axis = |axis: &Axis<f32>| {
            exists(&axis.signal)
                && [-axis.limits.lo, axis.limits.hi, axis.recover].into_iter().all(is_size)
                && is_rate(axis.accel)
                && axis.brake.is_none_or(is_rate)
        };
        let has_its_shape = match (robot.model, robot.axes.len(), robot.positions.len()) {
            (Model::Unicycle, 2, 3) | (Model::Omni | Model::Point3, 3, 3) => true,
            (Model::Bicycle { wheelbase }, 2, 3) => is_rate(wheelbase),
            (Model::Joints, axes, positions) => axes == positions,
            _ => false,
        };
        has_its_shape
            && robot.axes.iter().all(is_axis)
            && robot.positions.iter().all(exists)
            && is_size(robot.lever)
            && is_size(robot.braking_time(robot.axes.iter().map(|axis| axis.limits.magnitude())))
            && [robot.latency_ns, robot.max_age_ns, policy.resume_after_ns].into_iter().all(is_wait)
            && !policy.shadow
            && roles.len() == signals
            && roles
                .iter()
                .all(|role| !matches!(*role, Role::Bounded(it) | Role::Obstacles(it) if !is_size(it)))
    }
}
