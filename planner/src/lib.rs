//! Plans a motion of a mission's robot that satisfies some of its rules, and keeps its `always` rules.
//!
//! A rule becomes `duties`, which an `agenda` flattens into things to reach and to stay in. The `schedule` chooses
//! what to reach next, and goes back at a dead end. For each choice it finds a `spot` and a `route` there, and a `leg`
//! drives that `course` tick by tick. The monitor judges the whole `plan` before it is returned.
//!
//! ```
//! use planner::Request;
//! use spec_compiler::{Mission, Options};
//!
//! let mission = Mission::load("../config/courier.yaml", &Options::default())?;
//! let start = vec![("x".to_owned(), 1.0), ("y".to_owned(), 1.0)];
//! let plan = planner::plan(&mission, &Request::new(vec![mission.find_rule("deliver")?.id], start))?;
//! assert!(plan.robustness > 0.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod agenda;
mod attempt;
mod body;
mod conditions;
mod course;
mod duties;
mod leg;
mod lowering;
mod plan;
mod route;
mod schedule;
mod spot;
mod start;

use std::time::{Duration, Instant};

use monitor_core::{RuleId, Verdict};
use spec_compiler::{Mission, RuleKind};

use crate::agenda::Agenda;
use crate::attempt::Attempt;
use crate::body::Body;
use crate::duties::{Duties, Root};
pub use crate::plan::{Judged, Milestone, Plan};
use crate::schedule::DeadEnd;
use crate::start::Start;

/// The most ticks in a plan.
pub const MAX_TICKS: u32 = 1_000_000;
/// How long the search may take, unless the request says otherwise.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// The shares of each condition's full margin that are asked for, in turn.
const SHARES: [f64; 4] = [0.8, 0.4, 0.12, 0.004];
/// How often all shares are tried, each time with a finer and longer search.
const EFFORTS: u32 = 4;

/// What to plan.
#[derive(Clone, Debug)]
pub struct Request {
    /// The rules to satisfy, besides the mission's `always` rules.
    pub rules: Vec<RuleId>,
    /// The robot's first state, and the values at which other signals are held, by name.
    pub start: Vec<(String, f64)>,
    /// The least that the plan lasts, however short the rules' horizon is.
    pub duration: Duration,
    /// How long the search may take. It does not change which plan is found.
    pub timeout: Duration,
}

impl Request {
    /// With no least duration, and the default timeout.
    pub fn new(rules: Vec<RuleId>, start: Vec<(String, f64)>) -> Self {
        Self { rules, start, duration: Duration::ZERO, timeout: DEFAULT_TIMEOUT }
    }
}

/// Why there is no plan.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The planner cannot handle the request.
    #[error("{0}")]
    Refused(String),
    /// The search found none, which does not prove that there is none.
    #[error("{0}")]
    NotFound(String),
}

/// Plans a motion. The same request gives the same plan.
pub fn plan(mission: &Mission, request: &Request) -> Result<Plan, Error> {
    let deadline = Instant::now().checked_add(request.timeout);
    let body = Body::new(mission)?;
    let start = Start::new(mission, &body, &request.start)?;
    let mut duties = Duties::default();
    let roots = roots(mission, request, &start, &mut duties)?;
    let horizon = horizon(mission, request, &roots, &duties)?;
    duties.calibrate(&body, &start.state, &roots);
    let name = |rule: RuleId| &mission.rules()[rule.0 as usize].name;
    let is_broken = |root: &&Root| Agenda::is_broken_at_once(&duties, &start.state, root);
    if let Some(root) = roots.iter().find(is_broken) {
        return Err(Error::NotFound(format!("no plan exists: the start breaks rule `{}`", name(root.rule))));
    }

    let (mut cause, mut is_late) = (String::new(), false);
    for (effort, share) in (0..EFFORTS).flat_map(|effort| SHARES.map(|share| (effort, share))) {
        duties.conditions.share = share;
        let attempt = Attempt::new(&duties, &body, effort, horizon, deadline);
        let outcome = schedule::search(&attempt, &start.state, &roots);
        is_late = attempt.is_late();
        match outcome {
            Ok(motion) => {
                let plan = Plan::judge(mission, &request.rules, (&start, &duties, &roots), motion);
                let Some((root, verdict)) = plan.failure(&roots) else { return Ok(plan) };
                if let (Some(gap), Verdict::Violated) = (&root.gap, verdict) {
                    return Err(Error::Refused(format!("cannot keep rule `{}`: {gap}", name(root.rule))));
                }
                cause = format!("at the end of the best attempt, rule `{}` was {verdict}", name(root.rule));
            }
            // An attempt that was cut short knows less than the one before.
            Err(_) if is_late && !cause.is_empty() => {}
            Err(dead_end) => cause = describe(mission, &duties, &dead_end),
        }
        if is_late {
            break;
        }
    }
    let limit = if is_late { format!(" within {:?}", request.timeout) } else { String::new() };
    Err(Error::NotFound(format!("found no plan{limit}: {cause}")))
}

/// The duties of the rules that are asked for, and of each `always` rule.
fn roots(
    mission: &Mission,
    request: &Request,
    start: &Start,
    duties: &mut Duties,
) -> Result<Vec<Root>, Error> {
    if request.rules.is_empty() {
        return Err(Error::Refused("name a rule to plan".to_owned()));
    }
    let mut roots = Vec::new();
    for rule in mission.rules() {
        let is_asked = request.rules.contains(&rule.id);
        if is_asked || rule.kind == RuleKind::Always {
            let root = duties.lower(mission, rule, start);
            if let Some(gap) = root.gap.as_ref().filter(|_| is_asked) {
                return Err(Error::Refused(format!("cannot plan rule `{}`: {gap}", rule.name)));
            }
            roots.push(root);
        }
    }
    Ok(roots)
}

/// The earliest tick that may be a plan's last.
fn horizon(mission: &Mission, request: &Request, roots: &[Root], duties: &Duties) -> Result<u32, Error> {
    let asked = roots.iter().filter(|root| request.rules.contains(&root.rule));
    let least = request.duration.as_nanos().div_ceil(mission.period().as_nanos());
    let ticks = asked.map(|root| u128::from(duties.horizon(root.duty))).fold(least, u128::max);
    u32::try_from(ticks).ok().filter(|&ticks| ticks < MAX_TICKS).ok_or_else(|| {
        Error::Refused(format!(
            "the plan would have over {MAX_TICKS} ticks of {:?}: shorten it, or lengthen the `period`",
            mission.period()
        ))
    })
}

fn describe(mission: &Mission, duties: &Duties, dead_end: &DeadEnd) -> String {
    let seconds = |tick| (mission.period() * tick).as_secs_f64();
    let what = dead_end.reach.map_or("keep the rules to the end".to_owned(), |reach| {
        let is_bounded = reach.to != duties::FOREVER;
        let by = if is_bounded { format!(" by {:.2} s", seconds(reach.to)) } else { String::new() };
        format!("reach `{}`{by}", duties.label(reach.goal))
    });
    format!("the best attempt got to {:.2} s, and from there found no way to {what}", seconds(dead_end.tick))
}
