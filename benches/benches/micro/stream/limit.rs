//! The same bytes from code written for each message alone. Lengths must be below 255, and a
//! failure has no explanation.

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
    #[inline(always)]
    pub(crate) fn encode(&(id, speaker, text): &(u32, &str, &str), buffer: &mut [u8]) -> usize {
        let length = 6 + speaker.len() + text.len();
        let (first, second) = buffer[..length].split_at_mut(5 + speaker.len());
        first[..4].copy_from_slice(&id.to_le_bytes());
        first[4] = speaker.len() as u8;
        first[5..].copy_from_slice(speaker.as_bytes());
        second[0] = text.len() as u8;
        second[1..].copy_from_slice(text.as_bytes());
        length
    }

    #[inline(always)]
    pub(crate) fn decode(bytes: &[u8]) -> Option<(u32, &str, &str)> {
        let (&id, [length, rest @ ..]) = bytes.split_first_chunk()? else { return None };
        let (speaker, [length, text @ ..]) = rest.split_at_checked((*length).into())? else {
            return None;
        };
        let text = text.get(..(*length).into())?;
        Some((u32::from_le_bytes(id), str::from_utf8(speaker).ok()?, str::from_utf8(text).ok()?))
    }
}

pub(super) mod inventory {
    use super::super::Slot;

    #[inline(always)]
    pub(crate) fn encode(slots: &[Slot], buffer: &mut [u8]) -> usize {
        let out = &mut buffer[..1 + 8 * slots.len()];
        out[0] = slots.len() as u8;
        for (slot, out) in slots.iter().zip(out[1..].as_chunks_mut::<8>().0) {
            out[0..2].copy_from_slice(&slot.kind.to_le_bytes());
            out[2..6].copy_from_slice(&slot.serial.to_le_bytes());
            out[6..8].copy_from_slice(&slot.count.to_le_bytes());
        }
        out.len()
    }

    #[inline(always)]
    pub(crate) fn decode(bytes: &[u8]) -> Option<Vec<Slot>> {
        let (&count, rest) = bytes.split_first()?;
        let slot = |&[a, b, c, d, e, f, g, h]: &[u8; 8]| Slot {
            kind: u16::from_le_bytes([a, b]),
            serial: u32::from_le_bytes([c, d, e, f]),
            count: u16::from_le_bytes([g, h]),
        };
        Some(rest.as_chunks().0.get(..count.into())?.iter().map(slot).collect())
    }
}
