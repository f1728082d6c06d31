//! The words that the folders of pictures and annotations are named with.

use std::sync::OnceLock;

use lrid_read::splits::split_in;
use lrid_read::text::grouped;
use regex::bytes::Regex;

/// A regular expression that ignores ASCII case, and is compiled when it is first used.
pub struct Pattern {
    source: &'static str,
    is_whole: bool,
    compiled: OnceLock<Regex>,
}

impl Pattern {
    /// It must match the whole text.
    pub const fn whole(source: &'static str) -> Self {
        Self { source, is_whole: true, compiled: OnceLock::new() }
    }

    /// It may match anywhere in the text.
    pub const fn anywhere(source: &'static str) -> Self {
        Self { source, is_whole: false, compiled: OnceLock::new() }
    }

    pub fn matches(&self, text: impl AsRef<[u8]>) -> bool {
        self.regex().is_match(text.as_ref())
    }

    pub(crate) fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            let (start, end) = if self.is_whole { ("^", "$") } else { ("", "") };
            let source = format!("(?i-u){start}(?:{}){end}", self.source);
            Regex::new(&source).expect("the patterns are constants")
        })
    }
}

/// Words that say what kind of files a folder has, and nothing of which data set they belong to.
pub static FILLER: Pattern = Pattern::whole(
    "(?:annotat(?:ions?|ed)|annots?|anns?|labels?|masks?|segmentations?|segs?|semantic|class(?:es)?\
     |gt(?:fine|coarse)?|ground_?truths?|jpe?g|png|npy|images?|imgs?|pictures?|photos?|frames|left\
     |bit|obj(?:ects?)?|data|dir|xmls?|txts?|raw|aug|visualizations?|panoptic|lists?|ids|zip|tar|t?gz\
     |[[:punct:] 0-9])*",
);
/// The name of all the splits together.
pub static WHOLE: Pattern = Pattern::whole("all|full|whole|complete|total|combined");
/// Beside such a folder, one named `mask` is a class of faces.
pub static UNMASKED: Pattern = Pattern::anywhere("^(no[nt]?|un|with(out)?|incorrect)[-_ ]?mask");
/// A folder with none of these in its path holds no masks.
pub static MASK_HINT: Pattern = Pattern::anywhere("mask|ann|label|seg|semantic|gt|truth|trimap");

/// These may follow a split word with nothing between, as in `trainannot`.
const GLUED: [&str; 9] =
    ["annot", "annotation", "annotations", "label", "labels", "mask", "masks", "image", "images"];

/// The split that a name tells.
#[derive(Debug, Clone)]
pub struct Word {
    pub split: &'static str,
    /// The name, with a star for the split.
    pub pattern: String,
    /// Whether the name says nothing else, as `test_run` does.
    pub is_sure: bool,
}

pub fn word_in(name: &str) -> Option<Word> {
    let start = GLUED.iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name);
    let found = split_in(start)?;
    let pattern = [found.before, "*", found.after, &name[start.len()..]].concat();
    Some(Word { split: found.split, is_sure: pattern == "*" || FILLER.matches(&pattern), pattern })
}

/// The split of a name such as `train` or `val2017_images`.
pub fn sure_split(name: &str) -> Option<&'static str> {
    word_in(name).filter(|word| word.is_sure).map(|word| word.split)
}

pub fn stem(name: &str) -> &str {
    name.rsplit_once('.').map(|it| it.0).filter(|stem| !stem.is_empty()).unwrap_or(name)
}

/// The stem of the picture that a mask is named after: `a` for `a_mask`.
pub fn without_mask_ending(stem: &str) -> Option<&str> {
    let (picture, ending) = stem.rsplit_once(['_', '-', '.', ' '])?;
    let endings = ["mask", "gt", "label", "seg", "segmentation"];
    endings.iter().any(|known| known.eq_ignore_ascii_case(ending)).then_some(picture)
}

/// `extension` is in lower case, and has no dot.
pub fn has_extension(name: &str, extension: &str) -> bool {
    let (name, length) = (name.as_bytes(), extension.len());
    name.len() > length
        && name[name.len() - length - 1] == b'.'
        && name[name.len() - length..].eq_ignore_ascii_case(extension.as_bytes())
}

/// As `1 picture` or `1,200 pictures`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count as u64), if count == 1 { "" } else { "s" })
}
