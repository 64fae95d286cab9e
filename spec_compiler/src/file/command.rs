//! The `type` and `fields` of a command source or of the output.

use shield::Model;

use super::schema;
use super::shapes::Entries;
use super::signals::message_type;
use super::{Place, Sourced, Text};
use crate::command::is_position_topic;
use crate::{
    CommandFields, CommandFormat, Error, POSITION_HAZARD, Robot, is_position_field, is_position_type,
};

/// The types that need no robot, since all six of their numbers can be stopped as they are.
const TWISTS: [&str; 2] = ["geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"];
const VELOCITIES: &str = "velocities";
const NAMES: &str = "names";

pub(super) struct Keys<'a> {
    pub layer: &'a Sourced<schema::Shield>,
    pub topic: &'a Text,
    pub message_type: &'a Option<Text>,
    pub fields: &'a Option<Entries<Text>>,
    pub is_output: bool,
}

impl Keys<'_> {
    pub fn resolve(&self, robot: Option<&Robot>) -> Result<CommandFormat, Error> {
        let topic = self.layer.at(self.topic);
        if is_position_topic(topic.value()) {
            return Err(position_error(topic, "the topic of a position controller"));
        }
        let message_type =
            self.message_type.as_ref().map(|text| resolve_type(self.layer.at(text), robot)).transpose()?;
        let fields = match (self.fields, robot) {
            (None, _) => CommandFields::Usual,
            (Some(_), None) => return Err(topic.error("`fields` maps a robot's axes, so it needs a `robot`")),
            (Some(_), _) if message_type.is_none() => {
                return Err(topic.error("`fields` needs the topic's `type`"));
            }
            (Some(Entries(entries)), Some(robot)) => self.resolve_fields(entries, robot)?,
        };
        Ok(CommandFormat { message_type, fields, unused_is_nan: false })
    }

    fn resolve_fields(&self, entries: &[(Text, Text)], robot: &Robot) -> Result<CommandFields, Error> {
        let path =
            |key: &str| entries.iter().find(|entry| entry.0.value == key).map(|entry| entry.1.value.clone());
        let velocities = path(VELOCITIES).filter(|_| robot.dynamics.model == Model::Joints);
        let axes = robot.axes.iter().map(String::as_str);
        let known = if velocities.is_some() { vec![VELOCITIES, NAMES] } else { axes.clone().collect() };
        for (index, (key, field)) in entries.iter().enumerate() {
            let place = self.layer.at(field);
            // A steering angle is a position that a stop leaves alone.
            let is_steering = key.value == "steer" && robot.dynamics.model != Model::Joints;
            let mut parts = field.value.split(['.', '[']).map(str::trim);
            if !known.contains(&key.value.as_str()) {
                let error = self.layer.at(key).error(format!("`{}` is not an axis of this robot", key.value));
                return Err(error.suggest(&key.value, known));
            } else if !is_steering && parts.any(is_position_field) {
                return Err(position_error(place, "a position"));
            } else if entries[..index].iter().any(|earlier| earlier.1.value == field.value) {
                return Err(place.error("this field already stands for another axis"));
            }
        }
        if let Some(velocities) = velocities {
            return Ok(CommandFields::Array { velocities, names: path(NAMES) });
        }
        match axes.clone().find(|axis| path(axis).is_none()) {
            Some(axis) if self.is_output || entries.is_empty() => {
                Err(self.layer.at(self.topic).error(format!("the `fields` of this topic lack `{axis}`")))
            }
            _ => Ok(CommandFields::Each(axes.map(path).collect())),
        }
    }
}

fn resolve_type(place: Place, robot: Option<&Robot>) -> Result<String, Error> {
    let name = message_type(place)?;
    if is_position_type(&name) {
        Err(position_error(place, "a position command"))
    } else if robot.is_none() && !TWISTS.contains(&name.as_str()) {
        Err(place.error(format!("without a `robot`, `{name}` is not a command type")).suggest(&name, TWISTS))
    } else {
        Ok(name)
    }
}

fn position_error(place: Place, what: &str) -> Error {
    place
        .error(format!("`{}` is {what}: {POSITION_HAZARD}", place.value()))
        .help("put the shield in front of a velocity controller")
}
