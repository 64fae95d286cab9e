//! The keys of the `rules` section that say what a failure does.

use monitor_core::RuleId;

use super::shapes::OneOrMany;
use super::{Entry, Place, schema};
use crate::logic::{Motion, Requirement};
use crate::{Action, Error, Latch, Rule, RuleKind, Shield};

/// Checks a rule but for its formula, and returns the formula's place. The rule's signals are left empty.
pub(crate) fn resolve<'a>(
    entry: &'a Entry<schema::Rule>,
    id: RuleId,
    shield: Option<&Shield>,
) -> Result<(Rule, Place<'a>), Error> {
    let (name, keys) = (entry.name(), entry.body());
    if !(crate::syntax::is_identifier(name.value()) && name.value().is_ascii()) {
        let error =
            name.error(format!("`{}` cannot name a rule, because it becomes part of a topic", name.value()));
        return Err(error.help("use letters, digits and `_`, and start with a letter"));
    }
    let (kind, formula) = match (&keys.always, &keys.from_start, &keys.task) {
        (Some(formula), None, None) => (RuleKind::Always, formula),
        (None, Some(formula), None) => (RuleKind::FromStart, formula),
        (None, None, Some(task)) => (RuleKind::Task, task),
        _ => return Err(name.error("a rule has exactly one of `always`, `from_start` and `task`")),
    };
    let action = match keys.action.as_ref().map(|text| entry.at(text)) {
        None if shield.is_some() => Action::Stop,
        None => Action::Warn,
        Some(place) => place.choose(
            "an action",
            &[Action::Warn, Action::Stop, Action::Prevent, Action::CutPower].map(|it| (it.as_str(), it)),
        )?,
    };
    let latches = [("false", Latch::Off), ("true", Latch::On), ("at_start", Latch::AtStart)];
    let latch =
        keys.latch.as_ref().map_or(Ok(Latch::Off), |text| entry.at(text).choose("a latch", &latches))?;
    if let Some(text) =
        keys.latch.as_ref().filter(|_| latch != Latch::Off && keys.action.is_some() && action == Action::Warn)
    {
        return Err(entry.at(text).error("a rule that only warns has no stop to latch"));
    }
    let answers = [("true", true), ("false", false)];
    let margin =
        keys.margin.as_ref().map_or(Ok(true), |text| entry.at(text).choose("true or false", &answers))?;
    let applies_to = keys.applies_to.as_ref().map(|list| sources(entry, list, shield)).transpose()?;
    let call = keys.call.as_ref().map(|text| service(entry.at(text))).transpose()?;
    let (name, text) = (name.value().to_owned(), formula.value.trim().to_owned());
    Ok((
        Rule { id, name, text, kind, action, latch, margin, applies_to, call, signals: Vec::new() },
        entry.at(formula),
    ))
}

/// The action of a rule whose formula is known. Unless it says otherwise, a rule on the robot's state is prevented.
pub(crate) fn settle_action(
    entry: &Entry<schema::Rule>,
    rule: &Rule,
    requirement: &Requirement,
    motion: Option<Motion>,
) -> Result<Action, Error> {
    let formula = requirement.formula;
    match (entry.body().action.as_ref().map(|text| entry.at(text)), motion) {
        (None, Some(motion)) if !requirement.at_start && motion.is_on_the_state(formula) => {
            Ok(Action::Prevent)
        }
        (Some(place), None) if rule.action == Action::Prevent => Err(place
            .error("to `prevent` a violation, the shield must know how the robot moves")
            .help("add `robot` under `shield`, or say `else: stop` to brake once the rule is violated")),
        (Some(place), Some(motion)) if rule.action == Action::Prevent => {
            match motion.obstacle_to_prediction(formula) {
                Some(reason) => Err(place.error(format!("this rule cannot be prevented: {reason}"))),
                None => Ok(Action::Prevent),
            }
        }
        _ => Ok(rule.action),
    }
}

fn service(place: Place) -> Result<String, Error> {
    let name = place.value();
    let mut parts = name.strip_prefix("~/").or(name.strip_prefix('/')).unwrap_or(name).split('/');
    if parts.all(|part| part.is_ascii() && crate::syntax::is_identifier(part)) {
        return Ok(name.to_owned());
    }
    Err(place
        .error(format!("`{name}` cannot name a service"))
        .help("write a name such as `land` or `/bot1/dock`"))
}

fn sources(
    entry: &Entry<schema::Rule>,
    list: &OneOrMany,
    shield: Option<&Shield>,
) -> Result<Vec<usize>, Error> {
    if list.0.is_empty() {
        return Err(entry.name().error("with an empty `applies_to`, this rule would stop nothing"));
    }
    let topics = shield.iter().flat_map(|shield| &shield.commands).map(|command| command.topic.as_str());
    let position = |place: Place| {
        topics.clone().position(|topic| topic == place.value()).ok_or_else(|| {
            let error = place.error(format!("`{}` is not one of the shield's `commands`", place.value()));
            error.suggest(place.value(), topics.clone())
        })
    };
    list.0.iter().map(|text| position(entry.at(text))).collect()
}
