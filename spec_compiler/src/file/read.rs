//! Reads a mission file and merges what it includes.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{fs, io};

use indexmap::IndexMap;

use super::schema;
use super::shapes::{Entries, Loose};
use super::{Place, Text, yaml};
use crate::error::{Error, Source};

/// The largest mission file or vector file, in bytes.
const MAX_FILE_BYTES: u64 = 4 << 20;
/// The most files that one mission may read, counting a file each time that it is included.
const MAX_INCLUDES: usize = 64;
const MAX_INCLUDED_BYTES: usize = 16 << 20;

/// A value and the file that it came from.
pub(crate) struct Sourced<T> {
    pub source: Rc<Source>,
    pub value: T,
}

impl<T> Sourced<T> {
    /// A scalar of the same file.
    pub fn at<'a>(&'a self, text: &'a Text) -> Place<'a> {
        Place { source: &self.source, text }
    }
}

impl Sourced<Text> {
    pub fn place(&self) -> Place<'_> {
        self.at(&self.value)
    }
}

/// A section's entry: its name and its body.
pub(crate) type Entry<T> = Sourced<(Text, T)>;

impl<T> Entry<T> {
    pub fn name(&self) -> Place<'_> {
        self.at(&self.value.0)
    }

    pub fn body(&self) -> &T {
        &self.value.1
    }
}

/// A mission file merged over its includes.
#[derive(Default)]
pub(crate) struct Document {
    pub mission: Option<Sourced<Text>>,
    pub period: Option<Sourced<Text>>,
    pub startup: Option<Sourced<Text>>,
    pub tf_topic: Option<Sourced<Text>>,
    pub constants: IndexMap<String, Entry<schema::Constant>>,
    pub signals: IndexMap<String, Entry<Option<schema::Signal>>>,
    pub zones: IndexMap<String, Entry<schema::Zone>>,
    pub define: IndexMap<String, Entry<Text>>,
    pub rules: IndexMap<String, Entry<schema::Rule>>,
    /// Each file's `shield`, in the order in which they override each other.
    pub shields: Vec<Sourced<schema::Shield>>,
    /// The last file's `mcu`. Pins are not merged, since a mixture of two boards would be neither.
    pub mcu: Option<Sourced<schema::Mcu>>,
    pub black_box: Option<Sourced<Loose<schema::BlackBox>>>,
    included: Vec<PathBuf>,
    included_bytes: usize,
    being_read: HashSet<PathBuf>,
}

impl Source {
    pub fn read(path: &Path) -> io::Result<Self> {
        let mut bytes = Vec::new();
        fs::File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(io::Error::other(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20)));
        }
        Ok(Self {
            name: path.display().to_string(),
            folder: path.parent().unwrap_or(path).to_owned(),
            text: encoding_rs::UTF_8.decode(&bytes).0.into_owned(),
        })
    }
}

impl Document {
    pub fn merge(&mut self, source: Source) -> Result<(), Error> {
        if source.text.len() as u64 > MAX_FILE_BYTES {
            return Err(Error::new(format!("{} is larger than {} MiB", source.name, MAX_FILE_BYTES >> 20)));
        }
        let file = yaml::parse(&source)?;
        let source = Rc::new(source);
        for text in file.include.iter().flat_map(|list| &list.0) {
            self.include(Place { source: &source, text })?;
        }
        for (key, value) in [
            (&mut self.mission, file.mission),
            (&mut self.period, file.period),
            (&mut self.startup, file.startup),
            (&mut self.tf_topic, file.tf_topic),
        ] {
            *key = value.map(|value| Sourced { source: source.clone(), value }).or(key.take());
        }
        merge_entries(&mut self.constants, file.constants, &source);
        merge_entries(&mut self.signals, file.signals, &source);
        merge_entries(&mut self.zones, file.zones, &source);
        merge_entries(&mut self.define, file.define, &source);
        merge_entries(&mut self.rules, file.rules, &source);
        self.mcu = file.mcu.map(|value| Sourced { source: source.clone(), value }).or(self.mcu.take());
        self.black_box =
            file.black_box.map(|value| Sourced { source: source.clone(), value }).or(self.black_box.take());
        self.shields.extend(file.shield.map(|value| Sourced { source, value }));
        Ok(())
    }

    /// The other files that the mission reads.
    pub fn files(&self) -> Vec<PathBuf> {
        let vectors = self.constants.values().filter_map(|entry| match entry.body() {
            schema::Constant::Mapping(keys) => Some(entry.source.folder.join(&keys.file.value)),
            _ => None,
        });
        self.included.iter().cloned().chain(vectors).collect()
    }

    fn include(&mut self, place: Place) -> Result<(), Error> {
        let path = place.source.folder.join(place.value());
        let unreadable = |error| place.error(format!("cannot read {}: {error}", path.display()));
        let identity = path.canonicalize().map_err(unreadable)?;
        if !self.being_read.insert(identity.clone()) {
            return Err(
                place.error(format!("{} includes itself, directly or through another file", path.display()))
            );
        }
        self.included.push(path.clone());
        if self.included.len() > MAX_INCLUDES {
            return Err(place.error(format!("a mission may have at most {MAX_INCLUDES} includes")));
        }
        let source = Source::read(&path).map_err(unreadable)?;
        self.included_bytes += source.text.len();
        if self.included_bytes > MAX_INCLUDED_BYTES {
            return Err(
                place.error(format!("a mission may include at most {} MiB", MAX_INCLUDED_BYTES >> 20))
            );
        }
        self.merge(source)?;
        self.being_read.remove(&identity);
        Ok(())
    }
}

fn merge_entries<T>(
    section: &mut IndexMap<String, Entry<T>>,
    entries: Option<Entries<T>>,
    source: &Rc<Source>,
) {
    for value in entries.into_iter().flat_map(|entries| entries.0) {
        section.insert(value.0.value.clone(), Sourced { source: source.clone(), value });
    }
}
