//! Just enough of a C lexer to see what a file would leak into the files merged after it.
//!
//! This runs unoptimised over megabytes of source, hence the plain byte loops.

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Word,
    /// A string, character or number.
    Literal,
    /// One byte of punctuation; `->` counts as `.`.
    Mark(u8),
    /// The `#` that starts a directive.
    Directive,
}

#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
    pub in_directive: bool,
}

fn is_word_byte(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | 128..)
}

pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let (bytes, end) = (text.as_bytes(), text.len());
    let (mut found, mut at, mut in_directive) = (Vec::new(), 0, false);
    while at < end {
        let (start, byte) = (at, bytes[at]);
        at += 1;
        let next = if at < end { bytes[at] } else { 0 };
        let kind = match (byte, next) {
            (b' ' | b'\t' | b'\r', _) => continue,
            (b'\n', _) => {
                in_directive = false;
                continue;
            }
            (b'\\', b'\n') => {
                at += 1;
                continue;
            }
            (b'/', b'*') => {
                at = text[at + 1..].find("*/").map_or(end, |length| at + length + 3);
                continue;
            }
            (b'/', b'/') => {
                at = text[at..].find('\n').map_or(end, |length| at + length);
                continue;
            }
            (b'"' | b'\'', _) => {
                while at < end && bytes[at] != byte && bytes[at] != b'\n' {
                    at += if bytes[at] == b'\\' { 2 } else { 1 };
                }
                at = if at < end && bytes[at] == byte { at + 1 } else { at.min(end) };
                Kind::Literal
            }
            (b'#', _) if !in_directive => {
                in_directive = true;
                Kind::Directive
            }
            (b'-', b'>') => {
                at += 1;
                Kind::Mark(b'.')
            }
            _ if is_word_byte(byte) => {
                while at < end && is_word_byte(bytes[at]) {
                    at += 1;
                }
                if byte.is_ascii_digit() { Kind::Literal } else { Kind::Word }
            }
            _ => Kind::Mark(byte),
        };
        found.push(Token { kind, text: &text[start..at], start, in_directive });
    }
    found
}

/// The names that a file declares `static` at file scope.
pub fn statics<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    statics_to_depth(tokens, 0)
}

/// As [`statics`], with those inside functions.
pub fn statics_anywhere<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    statics_to_depth(tokens, usize::MAX)
}

fn statics_to_depth<'a>(tokens: &[Token<'a>], deepest: usize) -> Vec<&'a str> {
    let mut code = Vec::with_capacity(tokens.len());
    let (mut starts, mut depth) = (Vec::new(), 0);
    for token in tokens {
        match token.kind {
            _ if token.in_directive => continue,
            Kind::Mark(b'{') => depth += 1,
            Kind::Mark(b'}') if depth > 0 => depth -= 1,
            Kind::Word if depth <= deepest && token.text == "static" => starts.push(code.len()),
            _ => {}
        }
        code.push(token);
    }
    let mut names: Vec<&str> =
        starts.into_iter().flat_map(|start| declared(&code[start + 1..])).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// The names in one declaration, which `code` starts with.
fn declared<'a>(code: &[&Token<'a>]) -> Vec<&'a str> {
    let (mut names, mut named, mut initialised, mut depth) = (Vec::new(), false, false, 0);
    let kind_at = |index: usize| code.get(index).map(|token| token.kind);
    for (index, token) in code.iter().enumerate() {
        match token.kind {
            Kind::Mark(b'{')
                if depth == 0 && !initialised && index > 0 && code[index - 1].text == ")" =>
            {
                break;
            }
            Kind::Mark(b';') if depth == 0 => break,
            Kind::Mark(b'(' | b'[' | b'{') => depth += 1,
            Kind::Mark(b')' | b']' | b'}') => depth -= 1,
            Kind::Mark(b'=') if depth == 0 => initialised = true,
            Kind::Mark(b',') if depth == 0 => (named, initialised) = (false, false),
            Kind::Word if !named && !initialised => {
                let is_pointer_name = depth == 1
                    && index > 1
                    && code[index - 1].text == "*"
                    && code[index - 2].text == "(";
                named = is_pointer_name
                    || depth == 0
                        && match kind_at(index + 1) {
                            Some(Kind::Mark(b'[' | b'=' | b';' | b',')) => {
                                !is_attribute(token.text)
                            }
                            Some(Kind::Mark(b'(')) => {
                                !is_macro(token.text)
                                    && kind_at(index + 2) != Some(Kind::Mark(b'*'))
                                    && !is_type_macro(&code[index + 1..])
                            }
                            _ => false,
                        };
                if named {
                    names.push(token.text);
                }
            }
            _ => {}
        }
    }
    names
}

/// Whether what follows these parentheses rules out a function, as in `static table_of(int) name`.
fn is_type_macro(code: &[&Token]) -> bool {
    let mut after = code.iter().skip_while(|token| token.text != ")").skip(1);
    after.next().is_some_and(|next| {
        matches!(next.text, "*" | "=") || next.kind == Kind::Word && !is_attribute(next.text)
    })
}

fn is_attribute(word: &str) -> bool {
    word.contains("_attribute")
}

fn is_macro(word: &str) -> bool {
    is_attribute(word)
        || word.contains("typeof")
        || !word.bytes().any(|byte| byte.is_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    const PIECES: [(&str, &[&str]); 13] = [
        ("static int count;", &["count"]),
        ("static const char FUNC_NAME[] = \"static int no; {\";", &["FUNC_NAME"]),
        ("static int a = f(1, b), *c, d[2] = {e, g};", &["a", "c", "d"]),
        ("static int (*hook)(int arg);", &["hook"]),
        ("static inline int twice(int x) { static int calls; return 2 * x; }", &["twice"]),
        ("static __attribute__((unused)) void quiet(void) {}", &["quiet"]),
        ("static struct { int member; } pair = {1};", &["pair"]),
        ("static CLASS(name, parent);", &[]),
        ("static table_of(key) table;", &["table"]),
        ("int global = '}';", &[]),
        ("/* static int commented; */ // static int too;", &[]),
        ("#define LATER static int \\\n  hidden;", &[]),
        ("#if 0\nit's not C\n#endif", &[]),
    ];

    #[test]
    fn statics_are_found_whatever_surrounds_them() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..300 {
            let mut pieces = PIECES.to_vec();
            random.shuffle(&mut pieces);
            pieces.truncate(random.usize(..=PIECES.len()));
            let text: String = pieces.iter().map(|(code, _)| format!("{code}\n")).collect();
            let mut expected: Vec<&str> =
                pieces.iter().flat_map(|(_, names)| names.iter().copied()).collect();
            expected.sort_unstable();
            assert_eq!(statics(&tokens(&text)), expected, "{text}");
        }
    }

    #[test]
    fn tokens_are_ordered_slices_of_any_text() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..2000 {
            let pieces = [
                "\"", "'", "\\", "/", "*", "\n", "#", "é", "x", "(", "{", "}", "static ", "-", ">",
            ];
            let text: String =
                (0..random.usize(..14)).map(|_| random.choice(pieces).unwrap()).collect();
            let found = tokens(&text);
            assert!(
                found.windows(2).all(|pair| pair[0].start + pair[0].text.len() <= pair[1].start),
                "{text}"
            );
            assert!(statics(&found).iter().all(|name| text.contains(name)));
        }
    }
}
