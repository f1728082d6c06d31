//! What the name of a file or a folder says of it.

use std::sync::LazyLock;

use lrid_read::file_names;
use regex::{Regex, RegexBuilder};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    /// A picture, a sound or a video.
    Media,
    /// It may be a table.
    Data,
    /// It is no table, though a layout may use it: a README, code, settings.
    Other,
    /// A hidden file, or the bookkeeping of a system. No layout uses it.
    Hidden,
}

type Verdict = (Kind, &'static str);

const DATA: Verdict = (Kind::Data, "it is not part of a data set");
const MEDIA: Verdict = (Kind::Media, "it is a picture, a sound or a video with no label");
const HIDDEN: Verdict = (Kind::Hidden, "it is a hidden file");
const BOOKKEEPING: Verdict = (Kind::Hidden, "it is a program's bookkeeping");
const DOCUMENT: Verdict = (Kind::Other, "it is a document");
const NAMES: Verdict = (Kind::Other, "it is a list of names, not of samples");
const CODE: Verdict = (Kind::Other, "it is code");
const MODEL: Verdict = (Kind::Other, "it is a model");
const SETTINGS: Verdict = (Kind::Other, "it holds settings");
const LOG: Verdict = (Kind::Other, "it is a log");
const BACKUP: Verdict = (Kind::Other, "it is a backup or a temporary file");
const CHECKSUMS: Verdict = (Kind::Other, "it holds checksums");

/// The patterns of whole names. The first that matches decides.
const BY_NAME: [(&str, Verdict); 8] = [
    (
        r"~\$.* | _success | _(common_)?metadata | _(committed|started)_.* | _delta_log | thumbs\.db
        | icon\r | cache-[0-9a-f]{16}.*\.arrow | __macosx | __pycache__",
        BOOKKEEPING,
    ),
    (
        r"read[-_ ]?me([^a-z0-9].*)?|.*[-_.]readme(\.txt)?|.*\.(info|doc)\.txt|summary_stats\.tsv
        | .*(data[-_ ]?dict(ionary)?|codebook)\.(csv|xlsx?|txt)
        | (licen[cs]e|copying|notice|changelog|changes|citation|authors|index|manifest|description)
          (\.txt)?",
        DOCUMENT,
    ),
    (
        r"(makefile|procfile|pipfile|cmakelists|robots|gradlew|(\w+[-_])?requirements)(\.txt)? | dockerfile(\..*)? | requirements[-_.].*\.txt",
        CODE,
    ),
    (r"(md5|sha\d+)sums?(\.txt)?", CHECKSUMS),
    (r"((class|label)_)?names(\.txt)?|.*(\.names?|-names)\.txt", NAMES),
    (r"(vocab(ulary)?([-_]\w+)?|merges|((class|label)_)?mapping)\.txt", NAMES),
    (r"checkpoint|(firebase|package(-lock)?|[jt]sconfig(\.\w+)?|vercel)\.json", SETTINGS),
    (r".*~", BACKUP),
];

/// What programs keep for themselves: unfinished output, logs, and installed packages.
#[rustfmt::skip]
const TOOL_FOLDERS: [&str; 12] = [
    "__macosx", "__pycache__", "_temporary", "_delta_log", "_spark_metadata", "node_modules",
    "site-packages", "mlruns", "mlartifacts", "wandb", "lightning_logs", "catboost_info",
];
#[rustfmt::skip]
const OUTPUTS: [&str; 31] = [
    "pred", "preds", "predict", "predicted", "predictions", "result", "results", "output", "outputs",
    "submission", "submissions", "submit", "log", "logs", "history", "metrics", "scores", "report",
    "reports", "comparison", "runs", "oof", "outs", "summary", "confusion", "wrong", "mistakes",
    "misclassified", "hyperparameters", "hyperparams", "shap",
];

/// The longest extension that is known.
const EXTENSION_BYTES: usize = 12;

pub fn of_name(name: &str) -> Kind {
    verdict(name).0
}

/// Why a file that no data set has claimed is skipped. It reads after "skipped: ".
pub fn reason(name: &str) -> &'static str {
    verdict(name).1
}

/// Whether the walk enters a folder that it has discovered.
pub fn enters(name: &str) -> bool {
    !name.starts_with('.') && !TOOL_FOLDERS.iter().any(|it| it.eq_ignore_ascii_case(name))
}

/// Whether a name has one of these words, in any case. A word ends at a mark, or where the case does.
pub(crate) fn has_word(name: &str, words: &[&str]) -> bool {
    let is_whole = |word: &&[u8]| words.iter().any(|it| it.as_bytes().eq_ignore_ascii_case(word));
    let is_joined = |a: &u8, b: &u8| {
        a.is_ascii_alphanumeric()
            && b.is_ascii_alphanumeric()
            && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
    };
    name.as_bytes().chunk_by(is_joined).any(|word| {
        let letters = word.iter().rposition(|it| !it.is_ascii_digit()).map_or(0, |last| last + 1);
        is_whole(&word) || (letters < word.len() && is_whole(&&word[..letters]))
    })
}

/// Whether a file or folder is named like what a model or its training has written.
pub(crate) fn names_output(name: &str) -> bool {
    has_word(name, &OUTPUTS)
}

fn verdict(name: &str) -> Verdict {
    if name.starts_with('.') {
        return HIDDEN;
    }
    let mut buffer = [0; EXTENSION_BYTES];
    let (stem, extension) = parted(name, &mut buffer);
    if matches!(extension, b"gz" | b"bz2" | b"xz" | b"zst" | b"zstd" | b"z") {
        return match by_extension(parted(stem, &mut buffer).1) {
            // No layout opens a packed picture.
            Some((Kind::Media, reason)) => (Kind::Other, reason),
            verdict => verdict.unwrap_or_else(|| by_name(stem)),
        };
    }
    match by_extension(extension) {
        Some(verdict) => verdict,
        // Most of a million label files are told by this.
        None if extension == b"txt" && is_numbered(stem) => DATA,
        None => by_name(name),
    }
}

fn is_numbered(stem: &str) -> bool {
    stem.starts_with(|c: char| c.is_ascii_digit()) && stem.ends_with(|c: char| c.is_ascii_digit())
}

/// The stem, and the extension in lower case. One that is too long to be known is left empty.
fn parted<'a, 'b>(name: &'a str, buffer: &'b mut [u8; EXTENSION_BYTES]) -> (&'a str, &'b [u8]) {
    let dot = name.bytes().rposition(|byte| byte == b'.');
    let (stem, extension) = dot.map_or((name, ""), |at| (&name[..at], &name[at + 1..]));
    let extension = if extension.ends_with("-journal") { "tmp" } else { extension };
    let Some(lowered) = buffer.get_mut(..extension.len()) else { return (stem, b"") };
    lowered.copy_from_slice(extension.as_bytes());
    lowered.make_ascii_lowercase();
    (stem, lowered)
}

#[rustfmt::skip]
fn by_extension(extension: &[u8]) -> Option<Verdict> {
    Some(match extension {
        _ if file_names::MEDIA.iter().any(|known| known.as_bytes() == extension) => MEDIA,
        b"info" | b"doc" | b"docx" | b"md" | b"rst" | b"pdf" | b"ps" | b"rtf" | b"tex" | b"bib"
        | b"htm" | b"html" | b"odt" | b"ppt" | b"pptx" | b"svg" | b"ico" | b"eps" | b"cff"
        | b"lnk" | b"url" => DOCUMENT,
        b"py" | b"pyc" | b"pyi" | b"ipynb" | b"r" | b"rmd" | b"m" | b"c" | b"h" | b"cpp" | b"java"
        | b"js" | b"css" | b"sh" | b"bat" | b"pl" | b"lisp" | b"jsx" | b"tsx" | b"ui" | b"qrc"
        | b"cmd" | b"ps1" | b"sln" | b"vcxproj" | b"qm" | b"lua" | b"rs" | b"go" | b"rb" | b"php"
        | b"cs" | b"cc" | b"hpp" | b"cu" | b"scala" | b"kt" | b"swift" | b"jl" | b"sql" | b"vue"
        | b"scss" | b"jinja" | b"sty" | b"proto" | b"jar" | b"so" | b"dll" | b"exe"
        | b"whl" | b"cmake" | b"gradle" | b"tmpl" | b"mjs" | b"cjs" => CODE,
        b"safetensors" | b"ckpt" | b"onnx" | b"tflite" | b"gguf" | b"keras" | b"pb" | b"weights"
        | b"caffemodel" => MODEL,
        b"yaml" | b"yml" | b"toml" | b"ini" | b"cfg" | b"lock" | b"config" | b"prototxt"
        | b"pbtxt" => SETTINGS,
        b"name" | b"names" => NAMES,
        b"log" => LOG,
        b"bak" | b"tmp" => BACKUP,
        b"crc" | b"md5" | b"sha1" | b"sha224" | b"sha256" | b"sha384" | b"sha512" => CHECKSUMS,
        _ => return None,
    })
}

fn by_name(name: &str) -> Verdict {
    static ANY: LazyLock<Regex> = LazyLock::new(|| whole(&BY_NAME.map(|it| it.0).join("|")));
    static EACH: LazyLock<Vec<Regex>> =
        LazyLock::new(|| BY_NAME.iter().map(|(pattern, _)| whole(pattern)).collect());
    if !ANY.is_match(name) {
        return DATA;
    }
    EACH.iter().position(|it| it.is_match(name)).map_or(DATA, |nth| BY_NAME[nth].1)
}

/// Matches whole names, in any case. Spaces in the pattern count only within brackets, and `\w` and
/// `\d` are ASCII, which compiles in a fraction of the time.
pub(crate) fn whole(pattern: &str) -> Regex {
    let pattern =
        pattern.replace(" ]", r"\x20]").replace(r"\w", "[a-z0-9_]").replace(r"\d", "[0-9]");
    let mut builder = RegexBuilder::new(&format!("^(?:{pattern})$"));
    builder.case_insensitive(true).ignore_whitespace(true).dot_matches_new_line(true);
    builder.build().expect("the patterns are constants")
}
