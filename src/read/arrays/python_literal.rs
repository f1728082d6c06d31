//! The few Python literals that the header of a NumPy array is written in.

const MAX_DEPTH: usize = 32;

#[derive(Debug, Clone, PartialEq)]
pub enum Literal {
    Text(String),
    Number(usize),
    Truth(bool),
    /// A list, a tuple, or the keys and values of a dict in turn.
    Items(Vec<Self>),
}

impl Literal {
    /// The value of a dict's key.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Items(items) = self else { return None };
        let is_key = |it: &Self| matches!(it, Self::Text(text) if text == key);
        items.chunks(2).find(|pair| is_key(&pair[0]))?.get(1)
    }

    pub fn numbers(&self) -> Option<Vec<usize>> {
        let Self::Items(items) = self else { return None };
        items.iter().map(|it| if let Self::Number(it) = it { Some(*it) } else { None }).collect()
    }
}

pub fn parse(mut text: &str) -> Option<Literal> {
    literal(&mut text, MAX_DEPTH).filter(|_| text.trim().is_empty())
}

fn literal(rest: &mut &str, depth: usize) -> Option<Literal> {
    // Python 2 marks Unicode text with a `u`, and long numbers with an `L`.
    let start = rest.trim_start();
    let start = start.strip_prefix('u').unwrap_or(start);
    let mut characters = start.chars();
    let first = characters.next()?;
    *rest = characters.as_str();
    let close = match first {
        '\'' | '"' => return text(rest, first).map(Literal::Text),
        '(' => ')',
        '[' => ']',
        '{' => '}',
        _ => {
            let word;
            (word, *rest) = start.split_at(start.find(|c: char| !c.is_ascii_alphanumeric())?);
            return match word {
                "True" | "False" => Some(Literal::Truth(word == "True")),
                _ => word.trim_end_matches('L').parse().ok().map(Literal::Number),
            };
        }
    };
    let mut items = Vec::new();
    while !rest.trim_start().starts_with(close) {
        items.push(literal(rest, depth.checked_sub(1)?)?);
        let after = rest.trim_start();
        *rest = after.strip_prefix([',', ':']).or(after.starts_with(close).then_some(after))?;
    }
    *rest = &rest.trim_start()[1..];
    Some(Literal::Items(items))
}

fn text(rest: &mut &str, quote: char) -> Option<String> {
    let (mut characters, mut text) = (rest.chars(), String::new());
    loop {
        text.push(match characters.next()? {
            end if end == quote => break,
            '\\' => match characters.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                mark @ ('x' | 'u' | 'U') => {
                    let length = if mark == 'x' { 2 } else { 4 << usize::from(mark == 'U') };
                    let digits: String = characters.by_ref().take(length).collect();
                    char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?
                }
                other => other,
            },
            other => other,
        });
    }
    *rest = characters.as_str();
    Some(text)
}
