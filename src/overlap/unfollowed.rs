//! Imports that lead nowhere in a world, and yet look meant for what the other side changed.

use super::meetings::is_product_code;
use super::{Comparison, Graph, Side};
use crate::code::{Binding, Name, Sym, file_name};

/// A meeting that a setting which quietclash cannot read may hide.
pub struct Unfollowed {
    pub user: Sym,
    pub specifier: Name,
    pub likely: Sym,
}

pub fn unfollowed_imports(comparison: &Comparison, graph: &Graph, author: Side) -> Vec<Unfollowed> {
    let merge = comparison.merge();
    let missing = |user: &Sym| -> Vec<_> {
        let bound = user.uses.iter().map(|used| merge.bind_in(user, &used.reference));
        let missing = bound.filter_map(|it| match it {
            Binding::MissingModule(specifier, path) if !specifier.starts_with('.') => Some((specifier, path)),
            _ => None,
        });
        missing.collect()
    };
    let likely = |user: &Sym| {
        let language = user.language()?;
        missing(user).into_iter().find_map(|(specifier, path)| {
            let word = language.specifier_word(&specifier).unwrap_or(file_name(&specifier));
            let word = word.split('.').next().unwrap_or_default();
            let files =
                comparison.files(author.other()).filter(|file| language.import_words(file).iter().any(|it| it == word));
            // A wrapper that is named after the package that it wraps imports that package itself.
            let is_wrapper = |file: &&str| {
                language.specifiers(&merge.files.text(file).unwrap_or_default()).iter().any(|it| **it == *specifier)
            };
            let named = files
                .filter(|file| !is_wrapper(file))
                .find_map(|file| merge.bind_export(file, path.first()?).symbol())?;
            let mut reached = graph.reach(&named, &[]).steps.into_iter().map(|step| step.symbol);
            let likely = reached.find(|it| comparison.has_changed(author.other(), it) && !comparison.is_new(it))?;
            Some(Unfollowed { user: user.clone(), specifier, likely })
        })
    };
    comparison.changed(author).filter(|it| is_product_code(it)).filter_map(likely).collect()
}
