//! The header of an ARFF or KEEL file. Real ones vary in case, spacing and spelling, so it is read
//! liberally.

use std::borrow::Cow;

use memchr::memchr;

use super::arff_outputs::Outputs;
use super::cells::{Dialect, Quoting, Separator, Token};
use crate::fault::{Cause, Flaw, Parsed};
use crate::text::{decode, is_space, line_end, lines, parse_number, strip_prefix_any_case, trim};

const SPACED: Dialect = Dialect { separator: Separator::Spaces, quoting: Quoting::Arff };
const TYPES: [&str; 6] = ["real", "integer", "numeric", "string", "date", "relational"];

pub enum Kind {
    Numeric,
    Text,
    Nominal(Vec<Vec<u8>>),
}

#[derive(Default)]
pub struct Header {
    pub names: Vec<String>,
    pub kinds: Vec<Kind>,
    pub outputs: Outputs,
    /// The position of the first row.
    pub start: usize,
}

/// `None` if the text ends before the rows start.
pub fn header(text: &[u8]) -> Parsed<Option<Header>> {
    let (mut header, mut lines) = (Header::default(), lines(text).peekable());
    // Where each relational attribute starts that is not yet ended. Its own are no columns.
    let mut relations = Vec::new();
    while let Some((at, line)) = lines.next() {
        let after = |keyword| strip_prefix_any_case(line, keyword);
        if let Some(rest) = after("@attribute") {
            // A long list of values may run over several lines.
            let mut parts = vec![trim(rest)];
            while let Some((_, more)) = lines.next_if(|(_, line)| !line.starts_with(b"@")) {
                header.read_remark(more);
                parts.push(more);
            }
            if lines.peek().is_none() {
                break;
            }
            let declaration = parts.join(&b'\n');
            let (name, rest) = named(trim(&declaration));
            let rest: Vec<_> = self::lines(rest).map(|(_, it)| without_comment(it, true)).collect();
            let rest = rest.join(&b' ');
            if relations.is_empty() {
                header.names.push(name);
                header.kinds.push(kind(trim(&rest)).map_err(|flaw| Flaw { at, ..flaw })?);
            }
            relations.extend(strip_prefix_any_case(trim(&rest), "relational").map(|_| at));
        } else if after("@end").is_some() {
            relations.pop();
        } else if let Some(rest) = after("@relation") {
            header.outputs.relation = decode(without_comment(rest, false));
        } else if let Some(rest) = after("@inputs").or(after("@input")) {
            header.outputs.inputs = Some(decode(without_comment(rest, false)));
        } else if let Some(rest) = after("@outputs").or(after("@output")) {
            header.outputs.listed = Some(decode(without_comment(rest, false)));
        } else if let Some(rest) = after("@data") {
            if let Some(&at) = relations.first() {
                return Err(Flaw::new(at, Cause::OpenRelational));
            }
            let has_row = rest.first().is_some_and(|&it| is_space(it) || b"{'\"".contains(&it))
                && rest.iter().any(|&byte| byte != b',' && !is_space(byte));
            let indent = memchr(b'@', &text[at..]).unwrap_or(0);
            header.start = if has_row { at + indent + "@data".len() } else { line_end(text, at) };
            return Ok(Some(header));
        } else {
            header.read_remark(line);
        }
    }
    Ok(None)
}

impl Header {
    /// The data sets that come with Weka say `% CLASSINDEX: last`.
    fn read_remark(&mut self, line: &[u8]) {
        let marks = line.iter().take_while(|&&byte| byte == b'%' || is_space(byte)).count();
        if let Some(rest) = strip_prefix_any_case(&line[marks..], "classindex")
            && let [b':' | b'=', rest @ ..] = trim(rest)
        {
            let word = trim(rest).split(|&it| is_space(it) || b",.;(".contains(&it)).next();
            self.outputs.class_index = word.map(|word| decode(word).to_ascii_lowercase());
        }
    }
}

/// The name in a declaration, and what follows it.
fn named(declaration: &[u8]) -> (String, &[u8]) {
    let (name, rest) = if let [quote @ (b'\'' | b'"'), inner @ ..] = declaration {
        let is_close = |&at: &usize| inner[at] == *quote && !inner[..at].ends_with(b"\\");
        let length = (0..inner.len()).find(is_close).unwrap_or(inner.len());
        let token = Token { text: &inner[..length], is_quoted: true, quoting: Quoting::Arff };
        (token.value(), inner.get(length + 1..).unwrap_or_default())
    } else {
        // KEEL has names with spaces, and names with no space after them.
        let starts_type = |&at: &usize| {
            let is_type = |name| {
                strip_prefix_any_case(&declaration[at..], name)
                    .is_some_and(|rest| !rest.first().is_some_and(u8::is_ascii_alphanumeric))
            };
            declaration[at] == b'{'
                || (is_space(declaration[at - 1]) && TYPES.into_iter().any(is_type))
        };
        let first_gap = || declaration.iter().position(|&byte| is_space(byte) || byte == b'[');
        let length = (1..declaration.len()).find(starts_type).or_else(first_gap);
        let (name, rest) = declaration.split_at(length.unwrap_or(declaration.len()));
        (Cow::Borrowed(trim(name)), rest)
    };
    (decode(&name), rest)
}

fn kind(text: &[u8]) -> Parsed<Kind> {
    let is = |name| strip_prefix_any_case(text, name).is_some();
    Ok(if text.starts_with(b"{") {
        // An attribute may have a weight too.
        let unweighted = without_weight(text).map(|(rest, _)| rest);
        let list = &unweighted.filter(|rest| rest.ends_with(b"}")).unwrap_or(text)[1..];
        let length = list.iter().rposition(|&byte| byte == b'}');
        Kind::Nominal(levels(&list[..length.unwrap_or(list.len())])?)
    } else if is("string") || is("date") || is("relational") {
        Kind::Text
    } else {
        Kind::Numeric
    })
}

fn levels(list: &[u8]) -> Parsed<Vec<Vec<u8>>> {
    let mut tokens = Vec::new();
    let dialect = if list.contains(&b',') { Dialect::ARFF } else { SPACED };
    dialect.split(list, 0, &mut tokens)?;
    tokens.retain(|token| token.is_quoted || !token.text.is_empty());
    Ok(tokens.into_iter().map(|token| token.value().into_owned()).collect())
}

/// What stands before a `{weight}` that ends the text, and the weight.
pub fn without_weight(text: &[u8]) -> Option<(&[u8], f64)> {
    let inner = text.strip_suffix(b"}")?;
    let open = memchr::memrchr(b'{', inner)?;
    let (before, weight) = (trim(&inner[..open]), parse_number(trim(&inner[open + 1..]))?);
    Some((trim(before.strip_suffix(b",").unwrap_or(before)), weight))
}

/// Leaves out a comment at the end of a line. KEEL has bare values such as `10%`, so a `%` inside a
/// word starts one only `in_levels`, and there only if it does not look like part of a value.
pub fn without_comment(line: &[u8], in_levels: bool) -> &[u8] {
    if memchr(b'%', line).is_none() {
        return line;
    }
    let last_brace = memchr::memrchr(b'}', line).unwrap_or(0);
    let (mut quote, mut is_escaped, mut previous) = (None, false, b' ');
    for (at, &byte) in line.iter().enumerate() {
        let is_in_value =
            || !in_levels || at < last_brace || matches!(trim(&line[at + 1..]), [] | [b',', ..]);
        match (quote, byte) {
            _ if is_escaped => is_escaped = false,
            (Some(_), b'\\') => is_escaped = true,
            (Some(open), _) if byte == open => quote = None,
            (None, b'\'' | b'"') if b",{".contains(&previous) || is_space(previous) => {
                quote = Some(byte);
            }
            (None, b'%') if is_space(previous) || b"}'\"".contains(&previous) || !is_in_value() => {
                return trim(&line[..at]);
            }
            _ => {}
        }
        previous = byte;
    }
    line
}
