//! The keys of a mission file. Scalars stay text, since any number may be an expression over constants.
//!
//! The comments on the keys become the descriptions in the JSON Schema, which editors show.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Text;
use super::shapes::{Entries, Loose, OneOrMany};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct File {
    /// A name for reports.
    pub mission: Option<Text>,
    /// The length of a tick, such as `20ms`.
    pub period: Option<Text>,
    /// How long a rule may wait for its first samples in a log. The default is `5s`.
    pub startup: Option<Text>,
    /// The topic of tf. That of static transforms has `_static` after it.
    pub tf_topic: Option<Text>,
    /// Other mission files to start from.
    pub include: Option<OneOrMany>,
    /// Named numbers and vectors. `mine` or `mine LOW..HIGH` leaves one open for `stlshield mine`.
    pub constants: Option<Entries<Constant>>,
    /// The inputs, by name.
    pub signals: Option<Entries<Option<Signal>>>,
    /// Named regions.
    pub zones: Option<Entries<Zone>>,
    /// Named formulas and expressions.
    pub define: Option<Entries<Text>>,
    /// What must hold, by name.
    pub rules: Option<Entries<Rule>>,
    /// The command topics to guard.
    pub shield: Option<Shield>,
    /// The safety microcontroller.
    pub mcu: Option<Mcu>,
    /// What the node records around each incident, or `off`.
    pub black_box: Option<Loose<BlackBox>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct BlackBox {
    /// Where recordings go. The default is under `~/.local/state`.
    pub folder: Option<Text>,
    /// How much is kept from before an incident. The default is `10s`.
    pub before: Option<Text>,
    /// How much is recorded after it. The default is `2s`.
    pub after: Option<Text>,
    /// The most that the recordings take on the disk. The default is `200MB`.
    pub budget: Option<Text>,
    /// The most that waiting messages take in memory.
    pub memory: Option<Text>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Signal {
    /// Without a leading `/`, it is relative to the namespace.
    pub topic: Option<Text>,
    /// The message type, such as `nav_msgs/msg/Odometry`.
    #[serde(rename = "type")]
    pub message_type: Option<Text>,
    /// A path such as `twist.twist.linear.x` or `position[name=lift]`.
    pub field: Option<Text>,
    /// A CSV column. The default is the signal's name.
    pub column: Option<Text>,
    /// Two frames, as in `[map, base_link]`: the signal is a `field` of the second within the first.
    pub tf: Option<Vec<Text>>,
    /// How the field or message becomes a sample.
    #[schemars(extend("enum" = super::json_schema::readings()))]
    #[serde(rename = "as")]
    pub reading: Option<Text>,
    /// The sample is 1 where the field is this text or number, and 0 elsewhere.
    pub equals: Option<Text>,
    /// The length of a vector, or the most points of obstacles.
    pub size: Option<Text>,
    /// A field of the same message that must be true.
    pub valid: Option<Text>,
    /// A sample is `raw * scale + offset`.
    pub scale: Option<Text>,
    /// A sample is `raw * scale + offset`.
    pub offset: Option<Text>,
    /// `[lowest, highest]`. A sample outside it is unknown.
    pub range: Option<Vec<Text>>,
    /// How long a sample holds, or `never`. The default is `1s`.
    pub max_age: Option<Text>,
    /// The value before the first sample.
    pub initial: Option<Text>,
    /// The most that it changes in a second.
    pub max_rate: Option<Text>,
    /// Where the sensor is on the robot: `[x, y, yaw]` or `[x, y, z, yaw]`.
    pub mount: Option<Vec<Text>>,
    /// `[lowest, highest]` of the points that count.
    pub height: Option<Vec<Text>>,
    /// How many points make an obstacle.
    pub min_points: Option<Text>,
    /// Zones with `frame: robot` whose points do not count.
    pub ignore: Option<OneOrMany>,
    /// An input pin of the MCU, such as `PB12`.
    pub pin: Option<Text>,
    /// The level at which the pin reads 1.
    #[schemars(extend("enum" = ["high", "low"]))]
    pub active: Option<Text>,
    /// The pin's resistor.
    #[schemars(extend("enum" = ["up", "down", "none"]))]
    pub pull: Option<Text>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Mcu {
    /// The rules that run on the chip. The default is all.
    pub rules: Option<OneOrMany>,
    /// High while the motors may run.
    pub enable_pin: Option<Text>,
    /// A button to ground that clears latches.
    pub reset_pin: Option<Text>,
    /// How old a command may be.
    pub link_timeout: Option<Text>,
    /// Where the shielded command goes.
    #[schemars(extend("enum" = ["uart2"]))]
    pub output: Option<Text>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Zone {
    /// `[[x_min, y_min], [x_max, y_max]]`, or the same with z.
    #[serde(rename = "box")]
    pub corners: Option<Vec<Vec<Text>>>,
    /// `[[x, y], ...]`, in order.
    pub polygon: Option<Vec<Vec<Text>>>,
    pub circle: Option<Ball>,
    pub sphere: Option<Ball>,
    /// The YAML file of a Nav2 map or filter mask.
    pub mask: Option<Text>,
    /// `robot` for a zone that moves with the robot.
    #[schemars(extend("enum" = ["map", "robot"]))]
    pub frame: Option<Text>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Ball {
    pub center: Vec<Text>,
    pub radius: Text,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rule {
    /// A formula that must hold at every tick.
    pub always: Option<Text>,
    /// A formula that must hold at the first tick.
    pub from_start: Option<Text>,
    /// A sequence of goals, such as `achieve a; achieve b`.
    pub task: Option<Text>,
    /// What happens when it fails.
    #[schemars(extend("enum" = ["warn", "stop", "prevent", "cut_power"]))]
    #[serde(rename = "else")]
    pub action: Option<Text>,
    /// Whether a stop holds until a reset.
    #[schemars(extend("enum" = [true, false, "at_start"]))]
    pub latch: Option<Text>,
    /// `false` keeps only whether it holds, which saves memory.
    #[schemars(extend("enum" = [true, false]))]
    pub margin: Option<Text>,
    /// The command topics that it may stop. The default is all.
    pub applies_to: Option<OneOrMany>,
    /// A `Trigger` service to call when it is violated.
    pub call: Option<Text>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Shield {
    /// `shadow` decides and reports, but publishes no command.
    #[schemars(extend("enum" = ["enforce", "shadow"]))]
    pub mode: Option<Text>,
    /// The sources of commands, highest priority first.
    pub commands: Option<Vec<Command>>,
    /// The topic that the base obeys.
    pub output: Option<Output>,
    /// What replaces a command that could break a rule.
    #[schemars(extend("enum" = ["nearest", "stop"]))]
    #[serde(rename = "override")]
    pub overriding: Option<Text>,
    /// How long the cause of a stop must be gone before commands pass again.
    pub resume_after: Option<Text>,
    /// The model that `prevent` rules predict with.
    pub robot: Option<Robot>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Robot {
    /// How it moves.
    #[schemars(extend("enum" = super::json_schema::models()))]
    pub model: Text,
    /// The signal that measures each part of its state.
    pub state: Option<Entries<Constant>>,
    /// The frame that is fixed to it.
    pub frame: Option<Text>,
    /// Its outline, if that is round.
    pub radius: Option<Text>,
    /// The corners of its outline.
    pub footprint: Option<Vec<Vec<Text>>>,
    /// What may be commanded on each axis.
    pub limits: Option<Entries<Constant>>,
    /// The most that each axis speeds up in a second.
    pub accel: Option<Entries<Text>>,
    /// The least that each axis can be trusted to slow down in a second.
    pub brake: Option<Entries<Text>>,
    /// From publishing a command to the robot obeying it.
    pub latency: Option<Text>,
    /// The speeds at which it may leave a violation, or `off`.
    pub recover: Option<Loose<Entries<Text>>>,
    /// From a bicycle's rear axle to its front one.
    pub wheelbase: Option<Text>,
    /// How fast a bicycle steers.
    pub steer_rate: Option<Text>,
    /// The joints, in the order of a command.
    pub names: Option<Vec<Text>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Command {
    pub topic: Text,
    #[serde(rename = "type")]
    pub message_type: Option<Text>,
    /// Where the message has each axis.
    pub fields: Option<Entries<Text>>,
    /// How long a command stays in force. The default is `500ms`.
    pub timeout: Option<Text>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Output {
    pub topic: Text,
    #[serde(rename = "type")]
    pub message_type: Option<Text>,
    /// Where the message has each axis.
    pub fields: Option<Entries<Text>>,
    /// Whether other nodes may publish on it too.
    #[serde(default)]
    pub shared: bool,
    /// `nan` fills the floats that are no axis with NaN.
    pub unused: Option<Text>,
    /// A signal that must be true for anything to be published.
    pub when: Option<Text>,
    /// Publish nothing once stopped with no live source for this long.
    pub silent_after: Option<Text>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct VectorFile {
    /// A JSON list of numbers.
    pub file: Text,
}

pub(crate) type Constant = Loose<VectorFile>;
