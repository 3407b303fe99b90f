//! Numbers as the C library reads them: the longest prefix that makes sense, and the rest.

fn leading(text: &str, accepts: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !accepts(c)).unwrap_or(text.len()))
}

fn sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['+', '-']).unwrap_or(text))
}

/// A decimal integer, which saturates far outside 64 bits.
pub(crate) fn integer(text: &str) -> Option<(i128, &str)> {
    let (negative, unsigned) = sign(text.trim_ascii_start());
    let (digits, rest) = leading(unsigned, |c| c.is_ascii_digit());
    let magnitude = digits.parse().unwrap_or(i128::MAX);
    (!digits.is_empty()).then_some((if negative { -magnitude } else { magnitude }, rest))
}

/// What `strtod` takes: decimal, hexadecimal, `inf` and `nan`.
pub(crate) fn float(text: &str) -> Option<(f64, &str)> {
    let (negative, unsigned) = sign(text.trim_ascii_start());
    let (magnitude, rest) =
        hexadecimal(unsigned).or_else(|| decimal(unsigned)).or_else(|| named(unsigned))?;
    Some((if negative { -magnitude } else { magnitude }, rest))
}

fn strip_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(word.len())?;
    head.eq_ignore_ascii_case(word).then_some(rest)
}

/// The digits before and after the point, the exponent, and the rest.
fn parts<'a>(text: &'a str, radix: u32, marker: &str) -> Option<(&'a str, &'a str, i128, &'a str)> {
    let (whole, rest) = leading(text, |c| c.is_digit(radix));
    let (fraction, rest) = match rest.strip_prefix('.') {
        Some(after_point) => leading(after_point, |c| c.is_digit(radix)),
        None => ("", rest),
    };
    let exponent = strip_word(rest, marker).filter(|rest| !rest.starts_with(char::is_whitespace));
    let (exponent, rest) = exponent.and_then(integer).unwrap_or((0, rest));
    (!whole.is_empty() || !fraction.is_empty()).then_some((whole, fraction, exponent, rest))
}

fn decimal(text: &str) -> Option<(f64, &str)> {
    let (.., rest) = parts(text, 10, "e")?;
    Some((text[..text.len() - rest.len()].parse().ok()?, rest))
}

fn hexadecimal(text: &str) -> Option<(f64, &str)> {
    let (whole, fraction, exponent, rest) = parts(strip_word(text, "0x")?, 16, "p")?;
    let digits = whole.chars().chain(fraction.chars()).filter_map(|c| c.to_digit(16));
    let mantissa = digits.fold(0.0, |sum, digit| sum * 16.0 + f64::from(digit));
    let exponent = exponent.saturating_sub(4 * fraction.len() as i128).clamp(-2046, 2046) as i32;
    // In two steps, since the power alone may be out of range when the product is not.
    Some((mantissa * 2_f64.powi(exponent / 2) * 2_f64.powi(exponent - exponent / 2), rest))
}

fn named(text: &str) -> Option<(f64, &str)> {
    [("infinity", f64::INFINITY), ("inf", f64::INFINITY), ("nan", f64::NAN)]
        .into_iter()
        .find_map(|(word, value)| Some((value, strip_word(text, word)?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_float_is_the_longest_prefix_that_c_takes() {
        assert_eq!(float("-1.5e2f"), Some((-150.0, "f")));
        assert_eq!(float("1e"), Some((1.0, "e")));
        assert_eq!(float("1e 2"), Some((1.0, "e 2")));
        assert_eq!(float("5."), Some((5.0, "")));
        assert_eq!(float("0x1.8p1"), Some((3.0, "")));
        assert_eq!(float("0xg"), Some((0.0, "xg")));
        assert_eq!(float("-Infinity!"), Some((f64::NEG_INFINITY, "!")));
        assert_eq!(float("."), None);
        assert_eq!(float("--1"), None);
    }

    #[test]
    fn an_integer_is_decimal_and_saturates() {
        assert_eq!(integer("+010x"), Some((10, "x")));
        assert_eq!(integer(&"9".repeat(50)), Some((i128::MAX, "")));
        assert_eq!(integer("-"), None);
    }
}
