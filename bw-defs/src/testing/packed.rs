//! Small files of packed XML.

const NAMES: [&str; 7] = ["Properties", "x", "Type", "Flags", "Default", "Persistent", "row0"];

/// The kind of a value, and its data.
type Packed = (u32, Vec<u8>);

pub(crate) fn text(value: &str) -> Packed {
    (1, value.into())
}

pub(crate) fn element(children: &[(&str, Packed)]) -> Packed {
    let mut bytes = (children.len() as u16).to_le_bytes().to_vec();
    bytes.extend((1_u32 << 28).to_le_bytes());
    let mut end = 0;
    for (name, (kind, data)) in children {
        end += data.len() as u32;
        bytes.extend((NAMES.iter().position(|known| known == name).unwrap() as u16).to_le_bytes());
        bytes.extend((kind << 28 | end).to_le_bytes());
    }
    bytes.extend(children.iter().flat_map(|(_, (_, data))| data));
    (0, bytes)
}

pub(crate) fn file((_, root): Packed) -> Vec<u8> {
    [b"\x45\x4E\xA1\x62\0", NAMES.join("\0").as_bytes(), b"\0\0", &root].concat()
}

pub(crate) fn with_property(ty: Packed, default: Packed) -> Vec<u8> {
    let x = [
        ("Type", ty),
        ("Flags", text("OWN_CLIENT")),
        ("Default", default),
        ("Persistent", (4, vec![1])),
    ];
    file(element(&[("Properties", element(&[("x", element(&x))]))]))
}

pub(crate) fn sample() -> Vec<u8> {
    // `INT8` happens to be Base64, so the packer stores these three bytes.
    with_property((5, vec![0x20, 0xD4, 0xFC]), (2, vec![0xFB]))
}
