//! The `black_box` section.

use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;

use super::schema;
use super::shapes::Loose;
use super::{Place, Sourced};
use crate::logic::Lowering;
use crate::{Error, Reading, Sensor, Signal};

const MEMORY_BYTES: std::ops::RangeInclusive<u64> = 1_000_000..=8_000_000_000;

/// What the node records around each violation or intervention.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlackBox {
    /// Where, if not in the user's state folder.
    pub folder: Option<PathBuf>,
    /// How much is kept from before an incident, besides what its verdicts depend on.
    pub before: Duration,
    /// How long recording goes on after one.
    pub after: Duration,
    /// The most that the recordings may take on the disk.
    pub budget_bytes: u64,
    /// The most that the messages may take in memory.
    pub memory_bytes: usize,
}

pub(crate) fn resolve<'a>(
    section: Option<&'a Sourced<Loose<schema::BlackBox>>>,
    signals: &[Signal],
    lowering: &mut Lowering<'a>,
) -> Result<Option<BlackBox>, Error> {
    let is_cloud = |it: &Signal| matches!(&it.reading, Reading::Obstacles(it) if it.sensor == Sensor::Points);
    let usual = BlackBox {
        folder: None,
        before: Duration::from_secs(10),
        after: Duration::from_secs(2),
        budget_bytes: 200_000_000,
        memory_bytes: if signals.iter().any(is_cloud) { 128_000_000 } else { 16_000_000 },
    };
    let Some(section) = section else { return Ok(Some(usual)) };
    let keys = match &section.value {
        Loose::Mapping(keys) => keys,
        Loose::Scalar(text) => {
            let switches = [("on", true), ("off", false), ("true", true), ("false", false)];
            return Ok(section.at(text).choose("a setting of the black box", &switches)?.then_some(usual));
        }
        Loose::List(_) => {
            return Err(Error::new(format!("{}: `black_box` is not a list", section.source.name)));
        }
    };
    let place = |text: &'a Option<_>| text.as_ref().map(|text| section.at(text));
    let mut duration = |text, usual| place(text).map_or(Ok(usual), |it| lowering.duration_or_zero(it));
    let memory = |place: Place| match bytes(place)? {
        bytes if MEMORY_BYTES.contains(&bytes) => Ok(bytes as usize),
        _ => Err(place.error("the black box's `memory` is from 1MB to 8GB")),
    };
    let folder = |place: Place| match place.value() {
        name if name.starts_with('~') => Err(place.error("only a shell knows `~`: write the folder out")),
        name => Ok(section.source.folder.join(name)),
    };
    Ok(Some(BlackBox {
        folder: place(&keys.folder).map(folder).transpose()?,
        before: duration(&keys.before, usual.before)?,
        after: duration(&keys.after, usual.after)?,
        budget_bytes: place(&keys.budget).map_or(Ok(usual.budget_bytes), bytes)?,
        memory_bytes: place(&keys.memory).map_or(Ok(usual.memory_bytes), memory)?,
    }))
}

/// A bare number is refused, since it is seldom meant as bytes.
fn bytes(place: Place) -> Result<u64, Error> {
    let size =
        place.value().parse::<ByteSize>().ok().filter(|_| place.value().ends_with(char::is_alphabetic));
    size.map(|size| size.as_u64()).ok_or_else(|| place.error("a size reads like `500MB` or `2GiB`"))
}
