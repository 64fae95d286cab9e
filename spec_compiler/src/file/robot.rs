//! The `robot` of the `shield` section.

use std::time::Duration;

use monitor_core::{SignalId, Spread};
use shield::{Axis, MAX_AXES, Model};

use super::schema::{self, Constant};
use super::shapes::{Entries, Loose};
use super::{Place, Sourced, Text, zones};
use crate::logic::Lowering;
use crate::{Error, Footprint, Reading, Robot, Signal};

const DEFAULT_FRAME: &str = "base_link";
/// The speed of recovery, as a share of an axis's limit.
const DEFAULT_RECOVERY: f64 = 0.1;
const MAX_FOOTPRINT_CORNERS: usize = 64;
/// The longest latency, and the oldest sample that a prediction may start from.
pub(crate) const LONGEST_DELAY: Duration = Duration::from_secs(10);
/// The longest that braking from full speed may take, in seconds.
const LONGEST_STOP: f64 = 120.0;
/// The widest steering angle, in radians. At a right angle, a bicycle would spin infinitely fast.
const WIDEST_STEERING: f64 = 1.4;
/// In `limits`, `accel`, `brake` and `recover`, it stands for each linear axis or joint without a key of its own.
const ANY_SPEED: &str = "v";

const PLANAR: &[&str] = &["x", "y", "yaw"];
/// A model, its positions and its axes. Those of `joints` are the mission's own.
type Layout = (Model, &'static [&'static str], &'static [&'static str]);
pub(super) const MODELS: [(&str, Layout); 5] = [
    ("unicycle", (Model::Unicycle, PLANAR, &["v", "w"])),
    ("omni", (Model::Omni, PLANAR, &["vx", "vy", "w"])),
    ("bicycle", (Model::Bicycle { wheelbase: 0.0 }, PLANAR, &["v", "steer"])),
    ("point3", (Model::Point3, &["x", "y", "z"], &["vx", "vy", "vz"])),
    ("joints", (Model::Joints, &[], &[])),
];

struct Reader<'a, 'b> {
    layer: &'a Sourced<schema::Shield>,
    keys: &'a schema::Robot,
    signals: &'b [Signal],
    lowering: &'b mut Lowering<'a>,
    model: Model,
    axes: Vec<&'a str>,
}

/// The robot of the last file that has one.
pub(crate) fn resolve<'a>(
    layers: &'a [Sourced<schema::Shield>],
    signals: &[Signal],
    lowering: &mut Lowering<'a>,
) -> Result<Option<Robot>, Error> {
    let Some((layer, keys)) = super::shield::newest(layers, |shield| &shield.robot) else { return Ok(None) };
    let (model, positions, axes) = layer.at(&keys.model).choose("a robot model", &MODELS)?;
    let mut reader = Reader { layer, keys, signals, lowering, model, axes: axes.to_vec() };
    reader.take_own_keys()?;
    let (positions, speeds) = reader.state(positions)?;
    let axes = (0..speeds.len()).map(|index| reader.axis(index, speeds[index])).collect::<Result<_, _>>()?;
    reader.lowering.begin_shape();
    let footprint = reader.footprint()?;
    reader.lowering.end_shape();

    let latency =
        reader.required(&keys.latency, "`latency`, the time from publishing a command to obeying it")?;
    let latency_ns = match reader.lowering.duration_or_zero(latency)? {
        time if time > LONGEST_DELAY => {
            return Err(latency.error(format!("a latency is at most {LONGEST_DELAY:?}")));
        }
        time => time.as_nanos() as i64,
    };
    let signal = |id: &SignalId| &signals[id.0 as usize];
    let max_age =
        positions.iter().chain(&speeds).filter_map(|id| signal(id).max_age).max().unwrap_or_default();
    let dynamics = shield::Robot {
        model: reader.model,
        axes,
        yaw_wraps: model.is_planar() && signal(&positions[2]).reading.is_yaw(),
        positions: positions.into_iter().collect(),
        latency_ns,
        max_age_ns: max_age.as_nanos() as i64,
        lever: footprint
            .as_ref()
            .filter(|it| matches!(it, Footprint::Polygon(_)))
            .map_or(0.0, Footprint::reach),
    };
    let recovers = match keys.recover.as_ref().and_then(|recover| recover.texts().first()) {
        Some(word) => layer.at(word).choose("a way to recover", &[("off", false), ("false", false)])?,
        None => true,
    };
    let frame = keys.frame.as_ref().map_or(DEFAULT_FRAME, |frame| &frame.value).to_owned();
    Ok(Some(Robot {
        dynamics,
        axes: reader.axes.into_iter().map(str::to_owned).collect(),
        footprint,
        frame,
        recovers,
    }))
}

impl<'a> Reader<'a, '_> {
    fn lacks(&self, what: impl std::fmt::Display) -> Error {
        self.layer.at(&self.keys.model).error(format!("this robot needs {what}"))
    }

    fn required(&self, text: &'a Option<Text>, what: &str) -> Result<Place<'a>, Error> {
        text.as_ref().map(|text| self.layer.at(text)).ok_or_else(|| self.lacks(what))
    }

    fn positive(&mut self, place: Place, otherwise: &str) -> Result<f64, Error> {
        let value = self.lowering.finite(place)?;
        if value > 0.0 { Ok(value) } else { Err(place.error(format!("this must be above zero{otherwise}"))) }
    }

    /// The keys that only some models have.
    fn take_own_keys(&mut self) -> Result<(), Error> {
        let keys = self.keys;
        let names = keys.names.as_deref().unwrap_or_default();
        let (is_bicycle, is_arm) = (matches!(self.model, Model::Bicycle { .. }), self.model == Model::Joints);
        let steering = keys.wheelbase.iter().chain(&keys.steer_rate).filter(|_| !is_bicycle);
        if let Some(stray) = steering.chain(names.iter().filter(|_| !is_arm)).next() {
            return Err(self
                .layer
                .at(stray)
                .error(format!("a robot of model `{}` has no such key", keys.model.value)));
        }
        if is_bicycle {
            self.model = Model::Bicycle {
                wheelbase: self.positive(self.required(&keys.wheelbase, "its `wheelbase`")?, "")?,
            };
        } else if is_arm && !(1..=MAX_AXES).contains(&names.len()) {
            return Err(
                self.lacks(format_args!("the `names` of 1 to {MAX_AXES} joints, in the order of a command"))
            );
        }
        for name in names {
            if self.axes.contains(&name.value.as_str()) {
                return Err(self.layer.at(name).error(format!("`{}` is listed twice", name.value)));
            }
            self.axes.push(&name.value);
        }
        let braked = self.axes.iter().copied().filter(|&axis| !self.is_steering(axis));
        let known: Vec<_> = braked.chain([ANY_SPEED]).collect();
        [keys.accel.as_ref(), keys.brake.as_ref(), self.caps()]
            .into_iter()
            .flatten()
            .try_for_each(|it| self.check_keys(it, &known))?;
        keys.limits
            .iter()
            .try_for_each(|limits| self.check_keys(limits, &[&self.axes[..], &[ANY_SPEED]].concat()))
    }

    fn caps(&self) -> Option<&'a Entries<Text>> {
        if let Some(Loose::Mapping(caps)) = &self.keys.recover { Some(caps) } else { None }
    }

    fn is_steering(&self, axis: &str) -> bool {
        matches!(self.model, Model::Bicycle { .. }) && axis == "steer"
    }

    fn check_keys<T>(&self, entries: &Entries<T>, known: &[&str]) -> Result<(), Error> {
        let Some((key, _)) = entries.0.iter().find(|(key, _)| !known.contains(&key.value.as_str())) else {
            return Ok(());
        };
        let error = self.layer.at(key).error(format!("`{}` does not belong here for this robot", key.value));
        Err(error.suggest(&key.value, known.iter().copied()))
    }

    /// The signals of the positions, and those of the axes.
    fn state(&self, positions: &[&'a str]) -> Result<(Vec<SignalId>, Vec<SignalId>), Error> {
        let is_arm = self.model == Model::Joints;
        let keys = if is_arm { vec!["positions", "velocities"] } else { [positions, &self.axes].concat() };
        self.keys.state.iter().try_for_each(|state| self.check_keys(state, &keys))?;
        let mut ids = Vec::new();
        for key in keys {
            let count = if is_arm { self.axes.len() } else { 1 };
            let names: Vec<(&str, Place)> = match find(self.keys.state.as_ref(), key).map(Constant::texts) {
                Some(texts) if texts.len() == count => {
                    texts.iter().map(|it| (&*it.value, self.layer.at(it))).collect()
                }
                None if !is_arm && self.signals.iter().any(|signal| signal.name == key) => {
                    vec![(key, self.layer.at(&self.keys.model))]
                }
                _ if is_arm => {
                    return Err(
                        self.lacks(format_args!("`state: {{{key}: [...]}}`, with a signal for each joint"))
                    );
                }
                _ => {
                    return Err(self
                        .lacks(format_args!("a signal for its `{key}`, as in `state: {{{key}: SIGNAL}}`")));
                }
            };
            for (name, place) in names {
                let id = self.state_signal(name, place)?;
                if ids.contains(&id) {
                    return Err(place.error(format!("`{name}` already stands for another part of the state")));
                }
                ids.push(id);
            }
        }
        let speeds = ids.split_off(ids.len() - self.axes.len());
        Ok((ids, speeds))
    }

    fn state_signal(&self, name: &str, place: Place) -> Result<SignalId, Error> {
        let Some(signal) = self.signals.iter().find(|signal| signal.name == name) else {
            let known = self.signals.iter().map(|signal| signal.name.as_str());
            return Err(place.error(format!("unknown signal `{name}`")).suggest(name, known));
        };
        let fault = match signal {
            Signal {
                reading: Reading::Number | Reading::Yaw | Reading::Transform(_),
                initial: None,
                max_rate: None,
                max_age,
                ..
            } => max_age
                .is_none_or(|age| age > LONGEST_DELAY)
                .then(|| format!("have a `max_age` over {LONGEST_DELAY:?}")),
            Signal { initial: Some(_), .. } => {
                Some("have an `initial` value in place of a measured one".to_owned())
            }
            Signal { max_rate: Some(_), .. } => {
                Some("have a `max_rate`: the model says how it changes".to_owned())
            }
            _ => Some("be anything but a number".to_owned()),
        };
        fault.map_or(Ok(signal.id), |fault| {
            Err(place.error(format!("`{name}` is the robot's state, so it cannot {fault}")))
        })
    }

    fn for_axis<T>(&self, entries: Option<&'a Entries<T>>, axis: &str) -> Option<&'a T> {
        let is_linear = !self.model.is_planar() || axis.starts_with('v');
        find(entries, axis).or(find(entries, ANY_SPEED).filter(|_| is_linear))
    }

    fn rate(
        &mut self,
        entries: &'a Option<Entries<Text>>,
        key: &str,
        axis: &str,
        why: &str,
    ) -> Result<(f64, Place<'a>), Error> {
        let text = self
            .for_axis(entries.as_ref(), axis)
            .ok_or_else(|| self.lacks(format_args!("`{key}: {{{axis}: ...}}`")))?;
        Ok((self.positive(self.layer.at(text), why)?, self.layer.at(text)))
    }

    fn limits(&mut self, axis: &str) -> Result<Spread, Error> {
        let texts = self.for_axis(self.keys.limits.as_ref(), axis).map(Constant::texts).unwrap_or_default();
        let (place, limits) = match *texts.iter().map(|text| self.layer.at(text)).collect::<Vec<_>>() {
            [top] => (top, Spread::ZERO.widened(self.positive(top, "")?)),
            [low, high] => (low, Spread { lo: self.lowering.finite(low)?, hi: self.lowering.finite(high)? }),
            _ => return Err(self.lacks(format_args!("`limits: {{{axis}: [lowest, highest]}}`"))),
        };
        if limits.lo >= limits.hi {
            Err(place.error("limits are `[lowest, highest]`"))
        } else if !limits.contains(0.0) {
            Err(place.error("these limits leave out zero, so the robot could never be stopped"))
        } else if self.is_steering(axis) && limits.magnitude() > WIDEST_STEERING {
            Err(place
                .error(format!("a steering angle is at most {WIDEST_STEERING} radians"))
                .help("write degrees as `30deg`"))
        } else {
            Ok(limits)
        }
    }

    fn axis(&mut self, index: usize, signal: SignalId) -> Result<Axis, Error> {
        let (name, keys) = (self.axes[index], self.keys);
        let limits = self.limits(name)?;
        let top = limits.magnitude();
        if self.is_steering(name) {
            let accel = self.positive(self.required(&keys.steer_rate, "its `steer_rate`")?, "")?;
            return Ok(Axis { signal, limits, accel, brake: None, recover: top });
        }
        let (accel, _) = self.rate(&keys.accel, "accel", name, "")?;
        let (brake, place) =
            self.rate(&keys.brake, "brake", name, ", or the robot could never be stopped")?;
        if top / brake > LONGEST_STOP {
            return Err(
                place.error(format!("with this brake, a stop from {top} could take over {LONGEST_STOP} s"))
            );
        }
        let cap = self.for_axis(self.caps(), name).map(|text| self.layer.at(text));
        let recover = cap.map_or(Ok(top * DEFAULT_RECOVERY), |cap| self.positive(cap, ""))?;
        Ok(Axis { signal, limits, accel, brake: Some(brake), recover: recover.min(top) })
    }

    fn footprint(&mut self) -> Result<Option<Footprint>, Error> {
        let model = self.layer.at(&self.keys.model);
        match (&self.keys.radius, &self.keys.footprint) {
            (None, None) => Ok(None),
            (Some(radius), Some(_)) => {
                Err(self.layer.at(radius).error("a robot has either a `radius` or a `footprint`"))
            }
            _ if self.model == Model::Joints => Err(model.error("a robot of joints has no outline")),
            (Some(radius), None) => match self.lowering.finite(self.layer.at(radius))? {
                ..0.0 => Err(self.layer.at(radius).error("a radius cannot be negative")),
                radius => Ok(Some(Footprint::Round(radius))),
            },
            (None, Some(_)) if !self.model.is_planar() => {
                Err(model.error("this robot has no heading, so give it a `radius`"))
            }
            (None, Some(corners)) => {
                let corners =
                    zones::polygon(self.layer, model, corners, MAX_FOOTPRINT_CORNERS, self.lowering)?;
                Ok(Some(Footprint::Polygon(corners)))
            }
        }
    }
}

fn find<'a, T>(entries: Option<&'a Entries<T>>, key: &str) -> Option<&'a T> {
    entries?.0.iter().find(|entry| entry.0.value == key).map(|entry| &entry.1)
}
