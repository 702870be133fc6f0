//! What a language's own functions and methods say about the values that pass through them.

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Builtin {
    /// Takes text and gives nearly the same text.
    Tidy,
    Split,
    /// Gives the text before a separator, the separator, and the text after it.
    Partition,
    /// Gives a copy of a table, or a table of a list of pairs.
    Table,
    /// Looks for its first argument in text, or replaces it.
    Search,
    /// Takes a pattern and text.
    Matches,
    /// Any other use of text.
    Text,
    Length,
    /// Gives a part of text or of a list.
    Slice,
    /// Looks for its argument in text or in a list.
    Includes,
    /// Gives a list of what its callback returns.
    Map,
    /// Gives a list of some of the items.
    Keep,
    /// Gives one item.
    Pick,
    /// Hands each item to a callback.
    Visit,
    Fold,
    /// Takes a list of numbers, and gives one.
    Sum,
    /// Gives the least or greatest of its arguments, or of the items of its only one.
    Extreme,
    /// Gives each item after its position.
    Enumerate,
    /// Gives the items of its arguments side by side.
    Zip,
    /// Takes a pattern, a replacement and text.
    Substitute,
    /// Adds the items of its argument to a list.
    Extend,
    /// Gives the value at a key, or else its second argument.
    Lookup,
    Join,
    /// Adds its arguments to a list or set.
    Append,
    /// Reorders a list in place.
    Reorder,
    /// Removes an item in place, and gives it.
    Take,
    Get,
    Put,
    Remove,
    Keys,
    Values,
    Entries,
    /// Takes and gives numbers.
    Number,
    ParseNumber,
    ParseJson,
    ParseDate,
    ParseUrl,
    Date,
    /// Gives its argument, or a copy.
    Same,
    /// Gives a list or set of its argument's items.
    Collect,
    NewMap,
    IsList,
    Then,
    /// Calls its receiver with the arguments after the first.
    Forward,
    /// Calls its first argument later.
    Defer,
    Request,
    Environment,
    ReadStore,
    WriteStore,
}

impl Builtin {
    pub fn mutates(self) -> bool {
        matches!(self, Self::Append | Self::Extend | Self::Reorder | Self::Take | Self::Put | Self::Remove)
    }
}
