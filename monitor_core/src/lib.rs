//! An incremental STL and LTL robustness monitor that needs no heap.
//!
//! A [`Monitor`] runs an [image] that the mission compiler wrote. The image is a flat, negation-free
//! [program] that looks only into the past, so a tick is one pass over a few tables. The caller
//! supplies the [`Storage`] and the time. Nothing here allocates or panics, and a tick's work is [bounded](Cost).
//!
//! # In your own firmware
//!
//! Write the mission on a computer, and compile it with `stlshield compile cart.yaml -o cart.image`, or with the
//! `spec_compiler` crate in a build script. Signals and rules are numbered in the order of the file.
//!
//! ```
//! use monitor_core::{Inline, Monitor, RuleId, Verdict};
//!
//! # let mission = spec_compiler::Mission::parse(concat!(
//! #     "mission: cart\nperiod: 100ms\nsignals: {v: {}, bumper: {}}\nrules:\n",
//! #     "  slow: {always: abs(v) <= 1.5}\n",
//! #     "  stops: {always: 'bumper -> eventually[0, 200ms] abs(v) < 0.1'}",
//! # ))?;
//! # let image = mission.image();
//! // period: 100ms
//! // signals: {v: {}, bumper: {}}
//! // rules:
//! //   slow:  {always: abs(v) <= 1.5}
//! //   stops: {always: "bumper -> eventually[0, 200ms] abs(v) < 0.1"}
//! const SLOW: RuleId = RuleId(0);
//! const STOPS: RuleId = RuleId(1);
//!
//! // Room for 16 instructions and operators, 32 numbers, and 64 ticks of windows. It may as well be a `static`.
//! let mut monitor = Monitor::<f32, Inline<16, 32, 64>>::EMPTY;
//! monitor.load(image)?; // include_bytes!("cart.image")
//!
//! // Once a period, with a sample of each signal.
//! monitor.step(&[1.0, 0.0]);
//! assert_eq!(monitor.status(SLOW).robustness, 0.5);
//!
//! // The bumper is hit, and the cart rolls on until its time is up.
//! for expected in [Verdict::Pending, Verdict::Pending, Verdict::Violated] {
//!     monitor.step(&[1.0, 1.0]);
//!     assert_eq!(monitor.status(STOPS).verdict, expected);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Samples that come when they will
//!
//! [`step`](Monitor::step) takes every sample as fresh, so it cannot notice a dead sensor. Give messages to
//! [`receive`](Monitor::receive) and [`tick`](Monitor::tick) on a timer, and a signal that outlives its `max_age` is
//! unknown. Let the robot move only on the verdicts that you name: a fault of the monitor is unknown too.
//!
//! ```
//! use monitor_core::{Inline, Monitor, RuleId, SignalId, Verdict};
//!
//! # let text = "mission: cart\nperiod: 100ms\nsignals: {v: {max_age: 150ms}}\nrules: {slow: {always: v <= 1.5}}";
//! # let mission = spec_compiler::Mission::parse(text)?;
//! # let image = mission.image();
//! // signals: {v: {max_age: 150ms}}
//! // rules: {slow: {always: v <= 1.5}}
//! const MS: i64 = 1_000_000;
//! let mut monitor = Monitor::<f32, Inline<16, 32, 64>>::EMPTY;
//! monitor.load(image)?;
//! let may_drive = |verdict| matches!(verdict, Verdict::Satisfied | Verdict::Pending);
//!
//! monitor.tick(0);
//! assert_eq!(monitor.status(RuleId(0)).verdict, Verdict::Waiting);
//!
//! monitor.receive(30 * MS, &[SignalId(0)], &[0.5]);
//! monitor.tick(100 * MS);
//! assert!(may_drive(monitor.status(RuleId(0)).verdict));
//!
//! monitor.tick(200 * MS);
//! assert_eq!(monitor.status(RuleId(0)).verdict, Verdict::Unknown);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![no_std]
#![deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod automaton;
mod bits;
mod code;
mod conditions;
mod counters;
mod fused;
mod geometry;
pub mod image;
mod interval;
mod load;
mod monitor;
mod nodes;
mod outlook;
pub mod program;
mod real;
mod rollout;
mod rules;
mod signals;
mod spread;
mod status;
mod storage;
mod supposition;
mod verdict;
mod watch;
mod window;

use serde::{Deserialize, Serialize};

pub use code::compare;
pub use geometry::{Edges, MAX_RANK, Points, Tree, footprint, measure};
pub use interval::Interval;
pub use load::{Cost, LoadError, MAX_STATE_BYTES, MAX_WORK, Part};
pub use monitor::Monitor;
pub use real::Real;
pub use rollout::{Certainty, Rollout};
pub use signals::{Health, SignalStatus};
pub use spread::Spread;
pub use storage::{Full, Inline, Storage, Table};
pub use supposition::Supposition;
pub use verdict::{Status, Verdict};

/// A signal's position in its mission.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SignalId(pub u32);

/// A rule's position in its mission.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RuleId(pub u32);
