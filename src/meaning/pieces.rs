//! BERT's uncased WordPiece, which needs only the list of pieces.

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The model was trained on no longer texts.
const MOST_PIECES: usize = 128;
const LONGEST_WORD: usize = 100;

pub struct Vocabulary {
    ids: FxHashMap<Box<str>, u32>,
    unknown: u32,
    start: u32,
    end: u32,
}

impl Vocabulary {
    /// `listed` has one piece on each line.
    pub fn new(listed: &str) -> Option<Self> {
        let ids: FxHashMap<Box<str>, u32> = listed.lines().map(Box::from).zip(0..).collect();
        Some(Self { unknown: *ids.get("[UNK]")?, start: *ids.get("[CLS]")?, end: *ids.get("[SEP]")?, ids })
    }

    pub fn encode(&self, text: &str) -> Vec<u32> {
        let mut spaced = String::new();
        for letter in text.nfd().filter(|letter| !is_combining_mark(*letter)).flat_map(char::to_lowercase) {
            let stands_alone = !letter.is_alphanumeric() || ('\u{3400}'..='\u{9fff}').contains(&letter);
            if stands_alone { spaced.extend([' ', letter, ' ']) } else { spaced.push(letter) }
        }
        let pieces = spaced.split_whitespace().flat_map(|word| self.split(word).unwrap_or_else(|| vec![self.unknown]));
        [self.start].into_iter().chain(pieces.take(MOST_PIECES - 2)).chain([self.end]).collect()
    }

    /// The longest known piece first.
    fn split(&self, word: &str) -> Option<Vec<u32>> {
        let (mut rest, mut pieces) = (Some(word).filter(|word| word.len() <= LONGEST_WORD)?, Vec::new());
        while !rest.is_empty() {
            let prefix = if pieces.is_empty() { "" } else { "##" };
            let mut ends = (1..=rest.len()).rev().filter(|&end| rest.is_char_boundary(end));
            let (end, id) = ends.find_map(|end| Some((end, *self.ids.get(&*format!("{prefix}{}", &rest[..end]))?)))?;
            pieces.push(id);
            rest = &rest[end..];
        }
        Some(pieces)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_split_into_the_longest_pieces() {
        let vocabulary = Vocabulary::new("[UNK]\n[CLS]\n[SEP]\ncafe\nca\n##s\n,\n日").unwrap();
        assert_eq!(vocabulary.encode("CAFÉS, cat\t日日"), [1, 3, 5, 6, 0, 7, 7, 2]);
    }
}
