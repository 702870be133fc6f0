//! Which files import a file, found by one scan of the world and no parsing.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::code::{Resolved, World, decode, folder, is_dependency, language_of};

pub struct Importers<'w> {
    world: &'w World,
    files: Vec<String>,
    /// Relative specifiers by the word that they end in, each with the file that has it.
    by_word: FxHashMap<String, Vec<(usize, String)>>,
    /// The importers through every other kind of specifier.
    by_target: FxHashMap<String, Vec<usize>>,
}

impl<'w> Importers<'w> {
    pub fn scan(world: &'w World) -> Self {
        let mut sources = world.files.tree.files();
        sources.retain(|(path, _)| language_of(path).is_some() && !is_dependency(path));
        // Packed blobs are deltas of their neighbours, so reading in order keeps the bases cached.
        let scanned: Vec<Vec<String>> = sources
            .par_iter()
            .with_min_len(64)
            .map(|(path, blob)| {
                let text = decode(&world.repo().blob(*blob).unwrap_or_default());
                language_of(path).iter().flat_map(|language| language.specifiers(&text)).collect()
            })
            .collect();
        let files: Vec<_> = sources.into_iter().map(|(path, _)| path).collect();
        let (mut by_word, mut unresolved) = (FxHashMap::<_, Vec<_>>::default(), BTreeMap::<_, Vec<_>>::new());
        for (index, specifiers) in scanned.into_iter().enumerate() {
            for specifier in specifiers {
                match language_of(&files[index]).and_then(|language| language.specifier_word(&specifier)) {
                    Some(word) => by_word.entry(word.to_owned()).or_default().push((index, specifier)),
                    None => unresolved.entry((folder(&files[index]), specifier)).or_default().push(index),
                }
            }
        }
        let resolve =
            |((_, specifier), users): ((_, String), Vec<usize>)| (world.resolve(&files[users[0]], &specifier), users);
        let mut by_target = FxHashMap::<_, Vec<_>>::default();
        for (resolved, users) in unresolved.into_par_iter().map(resolve).collect::<Vec<_>>() {
            if let Resolved::File(target) = resolved {
                by_target.entry(target).or_default().extend(users);
            }
        }
        Self { world, files, by_word, by_target }
    }

    pub fn of(&self, file: &str) -> BTreeSet<&str> {
        let words = language_of(file).unwrap_or(&crate::code::js::JavaScript).import_words(file);
        let candidates = words.iter().filter_map(|word| self.by_word.get(word)).flatten();
        let leads_here = |(index, specifier): &&(usize, String)| matches!(self.world.resolve(&self.files[*index], specifier), Resolved::File(target) if target == file);
        let users =
            candidates.filter(leads_here).map(|(index, _)| index).chain(self.by_target.get(file).into_iter().flatten());
        users.map(|&index| self.files[index].as_str()).collect()
    }

    /// `files` and all that import them at any depth, each with its distance.
    pub fn above<'f>(&'f self, files: impl Iterator<Item = &'f str>) -> BTreeMap<&'f str, usize> {
        let mut found: BTreeMap<_, _> = files.map(|file| (file, 0)).collect();
        let mut frontier: Vec<_> = found.keys().copied().collect();
        for distance in 1.. {
            let next: BTreeSet<_> = frontier.iter().flat_map(|file| self.of(file)).collect();
            frontier = next.into_iter().filter(|file| !found.contains_key(file)).collect();
            if frontier.is_empty() {
                break;
            }
            found.extend(frontier.iter().map(|&file| (file, distance)));
        }
        found
    }
}
