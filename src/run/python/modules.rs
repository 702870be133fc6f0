//! Answers the runner's questions about a world's modules and files.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use crate::code::python::{Resolver, checkpoint_count, checkpoints};
use crate::code::{Files, Found, MOUNT, World, unmount};
use crate::git::Id;
use crate::memo::Memo;
use crate::run::Unit;

#[derive(Default)]
pub struct Modules {
    resolvers: Memo<Id, Arc<Resolver>>,
    /// The first checkpoint of each version of a file.
    firsts: Memo<(Id, String), u32>,
    units: Memo<u32, Arc<Unit>>,
    next: AtomicU32,
}

fn inside(path: &Value) -> Option<String> {
    unmount(path.as_str()?.as_ref())
}

impl Modules {
    pub fn resolver(&self, world: &World) -> Arc<Resolver> {
        self.resolvers.get(world.commit, || Arc::new(Resolver::new(world.files.tree.clone())))
    }

    fn first(&self, world: &World, file: &str) -> Option<u32> {
        let count = || checkpoint_count(&world.files.text(file).unwrap_or_default()) as u32;
        Some(self.firsts.get((world.blob(file)?, file.into()), || self.next.fetch_add(count(), Ordering::Relaxed)))
    }

    pub fn unit(&self, world: &World, file: &str) -> Option<Arc<Unit>> {
        let first = self.first(world, file)?;
        let unit = || Unit { first, checkpoints: checkpoints(&world.files.text(file).unwrap_or_default()) };
        Some(self.units.get(first, || Arc::new(unit())))
    }

    pub fn answer(&self, world: &World, question: &Value, sent: &mut FxHashSet<u32>) -> Option<Value> {
        if let Some(file) = question["nameOf"].as_str() {
            return Some(self.resolver(world).name_of(file).0.into());
        }
        if question["ask"] == "module" {
            return self.module(world, question, sent);
        }
        let path = inside(&question["path"])?;
        let top = path.is_empty().then(|| (String::new(), Found::Folder));
        Some(match top.or_else(|| Files::follow(&path, |part| world.files.find(part)))? {
            (folder, Found::Folder) => world.files.list(&folder).into(),
            (file, _) => world.files.read(&file)?.into_iter().map(char::from).collect::<String>().into(),
        })
    }

    /// A file with its source, unless the runner has that already; or the folders of a namespace package.
    fn module(&self, world: &World, question: &Value, sent: &mut FxHashSet<u32>) -> Option<Value> {
        let (resolver, name) = (self.resolver(world), question["name"].as_str()?.rsplit('.').next()?);
        let places: Vec<_> = match question["within"].as_array() {
            Some(folders) => folders.iter().filter_map(inside).map(|folder| format!("{folder}/{name}")).collect(),
            None => resolver.places(&inside(&question["importer"])?, name),
        };
        let Some(file) = places.iter().find_map(|place| resolver.module_at(place)) else {
            let folders = places.iter().filter(|place| world.files.find(place) == Some(Found::Folder));
            let folders: Vec<_> = folders.map(|folder| format!("{MOUNT}/{folder}")).collect();
            return (!folders.is_empty()).then(|| json!({ "folders": folders }));
        };
        let unit = self.first(world, &file)?;
        let mut answer = json!({ "file": format!("{MOUNT}/{file}"), "unit": unit });
        if sent.insert(unit) {
            answer["source"] = world.files.text(&file)?.into();
        }
        Some(answer)
    }
}
