//! Our wire format from code written for each message alone, with every trick that the library uses.
//! Lengths must be below 255, and a failure has no explanation.

#[path = "../../../../bw-runtime/src/stream/copy.rs"]
mod copy;
#[path = "../../../../bw-runtime/src/stream/utf8.rs"]
#[cfg_attr(test, allow(dead_code, unused_imports))]
mod utf8;

pub(super) mod fixed {
    use super::super::Hit;

    #[inline(always)]
    pub(crate) fn encode(hit: &Hit, buffer: &mut [u8]) -> usize {
        let out = &mut buffer[..19];
        out[0..4].copy_from_slice(&hit.target.to_le_bytes());
        out[4..16].copy_from_slice(hit.place.to_array().map(f32::to_le_bytes).as_flattened());
        out[16..18].copy_from_slice(&hit.damage.to_le_bytes());
        out[18] = hit.kind;
        19
    }

    #[inline(always)]
    pub(crate) fn decode(bytes: &[u8]) -> Option<Hit> {
        let (&[target, x, y, z], &[low, high, kind]) = bytes.as_chunks::<4>() else { return None };
        Some(Hit {
            target: u32::from_le_bytes(target),
            place: [x, y, z].map(f32::from_le_bytes).into(),
            damage: u16::from_le_bytes([low, high]),
            kind,
        })
    }
}

pub(super) mod chat {
    use super::copy::copy;
    use super::utf8;

    #[inline(always)]
    pub(crate) fn encode(&(id, speaker, text): &(u32, &str, &str), buffer: &mut [u8]) -> usize {
        // Lengths that are known to be small need no check for overflow.
        let [speaker, text] =
            [speaker, text].map(|it| &it.as_bytes()[..usize::from(it.len() as u8)]);
        let length = 6 + speaker.len() + text.len();
        let (first, second) = buffer[..length].split_at_mut(5 + speaker.len());
        first[..4].copy_from_slice(&id.to_le_bytes());
        first[4] = speaker.len() as u8;
        copy(speaker, &mut first[5..]);
        second[0] = text.len() as u8;
        copy(text, &mut second[1..]);
        length
    }

    #[inline(always)]
    pub(crate) fn decode(bytes: &[u8]) -> Option<(u32, &str, &str)> {
        let (&id, [length, rest @ ..]) = bytes.split_first_chunk()? else { return None };
        let (speaker, [length, text @ ..]) = rest.split_at_checked((*length).into())? else {
            return None;
        };
        let text = text.get(..(*length).into())?;
        Some((u32::from_le_bytes(id), utf8::check(speaker)?, utf8::check(text)?))
    }
}

/// A slot goes by value and as one word, which lets the compiler work on several at once.
pub(super) mod inventory {
    use super::super::Slot;

    fn pack(slot: Slot) -> [u8; 8] {
        let [kind, serial, count] =
            [slot.kind.into(), slot.serial, slot.count.into()].map(u64::from);
        (kind | serial << 16 | count << 48).to_le_bytes()
    }

    fn unpack(bytes: [u8; 8]) -> Slot {
        let word = u64::from_le_bytes(bytes);
        Slot { kind: word as u16, serial: (word >> 16) as u32, count: (word >> 48) as u16 }
    }

    #[inline(always)]
    pub(crate) fn encode(slots: &[Slot], buffer: &mut [u8]) -> usize {
        let out = &mut buffer[..1 + 8 * slots.len()];
        out[0] = slots.len() as u8;
        for (bytes, out) in slots.iter().copied().map(pack).zip(out[1..].as_chunks_mut().0) {
            *out = bytes;
        }
        out.len()
    }

    #[inline(always)]
    pub(crate) fn decode(bytes: &[u8]) -> Option<Vec<Slot>> {
        let (&count, rest) = bytes.split_first()?;
        Some(rest.as_chunks().0.get(..count.into())?.iter().copied().map(unpack).collect())
    }
}
