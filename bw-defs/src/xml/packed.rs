//! Packed binary XML, read back to the text that it was packed from.

use base64ct::{Base64, Encoding as _};

use super::node::{Node, name_too_long, nested_too_deep};
use crate::limits;

const NESTED: u32 = 0;
const TEXT: u32 = 1;
const INTEGER: u32 = 2;
const FLOATS: u32 = 3;
const BOOLEAN: u32 = 4;
const BASE64: u32 = 5;

/// `body` is what follows the magic number. Children never overlap, so the work is linear.
pub(super) fn parse(mut body: &[u8]) -> Result<Node, String> {
    let [_version] = take(&mut body)?;
    let mut names = Vec::new();
    loop {
        let len = body.iter().position(|&byte| byte == 0).ok_or("the name table has no end")?;
        if len > limits::NAME_BYTES {
            return Err(name_too_long());
        }
        let name = String::from_utf8_lossy(&body[..len]).into_owned();
        body = &body[len + 1..];
        if name.is_empty() {
            return node(NESTED, body, &names, 0);
        }
        names.push(name);
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], &'static str> {
    let (taken, rest) = bytes.split_first_chunk().ok_or("the data is cut short")?;
    *bytes = rest;
    Ok(*taken)
}

fn node(kind: u32, data: &[u8], names: &[String], depth: usize) -> Result<Node, String> {
    let value = match kind {
        NESTED => return branch(data, names, depth),
        TEXT => data.to_vec(),
        INTEGER => integer(data)?.to_string().into_bytes(),
        FLOATS if data.len() == 48 => return matrix(data),
        FLOATS => floats(data)?,
        BOOLEAN => (!data.is_empty()).to_string().into_bytes(),
        // The packer stores any text that happens to be Base64 this way, such as `INT8`.
        BASE64 => Base64::encode_string(data).into_bytes(),
        _ => return Err(format!("a value is of the unknown or encrypted kind {kind}")),
    };
    Ok(Node { value, ..Node::default() })
}

fn branch(mut data: &[u8], names: &[String], depth: usize) -> Result<Node, String> {
    if depth >= limits::XML_DEPTH {
        return Err(nested_too_deep());
    }
    let count = usize::try_from(i16::from_le_bytes(take(&mut data)?))
        .map_err(|_| "an element has a negative number of children")?;
    let own = take(&mut data)?;
    let (records, area) = data.split_at_checked(count * 6).ok_or("the data is cut short")?;

    let mut start = 0;
    let mut next = |descriptor: [u8; 4]| {
        let descriptor = u32::from_le_bytes(descriptor);
        let end = (descriptor & 0x0FFF_FFFF) as usize;
        let data = area.get(start..end).ok_or("a value lies outside its element")?;
        start = end;
        node(descriptor >> 28, data, names, depth + 1)
    };
    let mut branch = next(own)?;
    for &[low, high, descriptor @ ..] in records.as_chunks::<6>().0 {
        let name = names.get(usize::from(u16::from_le_bytes([low, high])));
        let name = name.ok_or("an element's name is not in the name table")?.clone();
        branch.children.push(Node { name, ..next(descriptor)? });
    }
    Ok(branch)
}

fn integer(mut data: &[u8]) -> Result<i64, String> {
    Ok(match data.len() {
        0 => 0,
        1 => i8::from_le_bytes(take(&mut data)?).into(),
        2 => i16::from_le_bytes(take(&mut data)?).into(),
        4 => i32::from_le_bytes(take(&mut data)?).into(),
        8 => i64::from_le_bytes(take(&mut data)?),
        len => return Err(format!("an integer is {len} bytes long")),
    })
}

fn floats(data: &[u8]) -> Result<Vec<u8>, String> {
    match data.as_chunks() {
        (floats, []) if (1..=4).contains(&floats.len()) => {
            let texts = floats.iter().map(|&bytes| format!("{:.6}", f32::from_le_bytes(bytes)));
            Ok(texts.collect::<Vec<_>>().join(" ").into_bytes())
        }
        _ => Err(format!("a list of floats is {} bytes long", data.len())),
    }
}

fn matrix(data: &[u8]) -> Result<Node, String> {
    let mut matrix = Node::default();
    for (number, row) in data.chunks(12).enumerate() {
        let name = format!("row{number}");
        matrix.children.push(Node { name, value: floats(row)?, ..Node::default() });
    }
    Ok(matrix)
}

#[cfg(test)]
mod tests;
