//! The expressions that generate a parameter, such as `user[A-Z0-9]{3}`.

/// OpenShift's limit on one `{count}`.
const MAX_COUNT: usize = 255;
const MAX_LENGTH: usize = 4096;

/// For each character of the value, the characters that it may be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expression(Vec<Vec<char>>);

impl Expression {
    pub fn parse(text: &str) -> Result<Expression, String> {
        let too_long = || format!("is over the limit of {MAX_LENGTH} characters");
        if text.len() > MAX_LENGTH {
            return Err(too_long());
        }
        let mut places = Vec::new();
        let mut rest = text;
        while let Some(first) = rest.chars().next() {
            if let Some((class, count, after)) = repeat(rest) {
                let count = count.parse().ok().filter(|count| (1..=MAX_COUNT).contains(count));
                let count = count.ok_or(format!("needs a count from 1 to {MAX_COUNT}"))?;
                places.extend(std::iter::repeat_n(alphabet(class)?, count));
                rest = after;
            } else {
                places.push(vec![first]);
                rest = &rest[first.len_utf8()..];
            }
            if places.len() > MAX_LENGTH {
                return Err(too_long());
            }
        }
        Ok(Expression(places))
    }

    /// The number of characters in every value.
    pub fn length(&self) -> usize {
        self.0.len()
    }

    /// Draws on the system's secure generator, since most values are passwords.
    pub fn random(&self) -> anyhow::Result<String> {
        let pick = |choices: &Vec<char>| match getrandom::u64() {
            Ok(number) => Ok(choices[(number % choices.len() as u64) as usize]),
            Err(error) => Err(anyhow::anyhow!("cannot get random numbers: {error}")),
        };
        self.0.iter().map(pick).collect()
    }

    /// A value that fits, and is the same every time.
    pub fn example(&self) -> String {
        self.0.iter().filter_map(|choices| choices.last()).collect()
    }
}

/// Splits a leading `[class]{count}`. Anything else is literal text.
fn repeat(text: &str) -> Option<(&str, &str, &str)> {
    let (class, rest) = text.strip_prefix('[')?.split_once(']')?;
    let (count, rest) = rest.strip_prefix('{')?.split_once('}')?;
    (!class.contains('[')).then_some((class, count, rest))
}

fn alphabet(class: &str) -> Result<Vec<char>, String> {
    let ascii = |keep: fn(&char) -> bool| ('!'..='~').filter(keep);
    let mut choices = Vec::new();
    let class: Vec<char> = class.chars().collect();
    let mut rest = class.as_slice();
    loop {
        let used = match *rest {
            [] => break,
            ['\\', name, ..] => {
                choices.extend(match name {
                    'w' => ascii(|c| c.is_ascii_alphanumeric() || *c == '_'),
                    'd' => ascii(char::is_ascii_digit),
                    // OpenShift's \a has digits too.
                    'a' => ascii(char::is_ascii_alphanumeric),
                    'A' => ascii(char::is_ascii_punctuation),
                    _ => return Err(format!("has \\{name}; the classes are \\w, \\d, \\a and \\A")),
                });
                2
            }
            [from, '-', to, ..] if from.is_ascii_alphanumeric() && to.is_ascii_alphanumeric() => {
                if from > to {
                    return Err(format!("has the range {from}-{to}, which runs backwards"));
                }
                choices.extend((from..=to).filter(char::is_ascii_alphanumeric));
                3
            }
            [single, ..] => {
                choices.push(single);
                1
            }
        };
        rest = &rest[used..];
    }
    choices.sort_unstable();
    choices.dedup();
    if choices.is_empty() { Err("has an empty []".into()) } else { Ok(choices) }
}
