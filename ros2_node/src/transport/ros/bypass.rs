//! A second way in for a switch such as an e-stop, and for any other topic that never ages.
//!
//! Fast DDS receives all of a node's topics on one port, and drops what finds that full. A reliable publisher sends it
//! again only after its next heartbeat, up to 3 s later. So these topics are also heard on a port of their own. The
//! ordinary subscription stays, since a firewall may block that port.

use std::sync::{Arc, Mutex};

use super::rcl::{self, Subscription};
use super::sequence::Sequences;
use crate::office::lock;
use crate::{Error, Inlet, Topic};

/// Fast DDS never gives back such a port or its threads, so a mission leaves its subscriptions to later ones.
#[derive(Default)]
pub(super) struct Spares(Mutex<Vec<Line>>);

struct Line {
    topic: String,
    type_name: String,
    subscription: Subscription,
}

pub(super) struct Bypass {
    line: Option<Line>,
    spares: Arc<Spares>,
}

impl Bypass {
    pub fn new(spares: Arc<Spares>) -> Self {
        Self { line: None, spares }
    }

    /// The topic's other subscriptions must have this type, or be gone.
    pub fn set_type(&mut self, node: &Arc<rcl::Node>, topic: &Topic, type_name: &str) -> Result<(), Error> {
        self.line = None;
        let mut spares = lock(&self.spares.0);
        spares.retain(|it| it.topic != topic.name || it.type_name == type_name);
        let is_switch =
            type_name == "std_msgs/msg/Bool" || topic.signals.iter().any(|it| it.max_age.is_none());
        if !(topic.feeds_a_guard && is_switch) {
            return Ok(());
        }
        let mut line = match spares.iter().position(|it| it.topic == topic.name) {
            Some(index) => spares.swap_remove(index),
            None => Line {
                topic: topic.name.clone(),
                type_name: type_name.to_owned(),
                subscription: Subscription::on_its_own_port(node, &topic.written_name, type_name)?,
            },
        };
        // What a spare has collected is old.
        (0..Subscription::DEPTH).find(|_| !matches!(line.subscription.take(), Ok(Some(_))));
        self.line = Some(line);
        Ok(())
    }

    pub fn subscription(&self) -> Option<&Subscription> {
        self.line.as_ref().map(|line| &line.subscription)
    }

    /// Passes on each message that is its publisher's next, and says whether there was one. Gaps are for the
    /// ordinary subscription to fill or to report.
    pub fn drain(&mut self, most: usize, inlet: Option<&Inlet>, sequences: &mut Sequences) -> bool {
        let mut has_heard = false;
        for _ in 0..most {
            let Some(Ok(Some((cdr, origin)))) = self.line.as_mut().map(|it| it.subscription.take()) else {
                break;
            };
            if let Some((inlet, origin)) = inlet.zip(origin)
                && sequences.is_next(origin)
            {
                sequences.missing_before(origin);
                inlet.deliver(cdr);
                has_heard = true;
            }
        }
        has_heard
    }
}

impl Drop for Bypass {
    fn drop(&mut self) {
        lock(&self.spares.0).extend(self.line.take());
    }
}
