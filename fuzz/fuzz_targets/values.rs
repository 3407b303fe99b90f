//! Values of every type, whole, nested and as arguments. Generated and loaded types must agree.

#![no_main]

use bw_fuzz::DYNAMIC;
use bw_fuzz::arena::{Entities, Sampler};
use bw_runtime::Value;
use bw_runtime::schema::{Call, EntityType, Schema};
use bw_runtime::stream::Reader;
use bw_runtime::support::Edit;

const TYPE: u16 = Sampler::TYPE_ID;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut typed = Entities.create(TYPE).unwrap();
    let mut loaded = DYNAMIC.create(TYPE).unwrap();
    for piece in bw_fuzz::pieces(input) {
        let ours = read(&Entities, &mut typed, &piece);
        let theirs = read(&*DYNAMIC, &mut loaded, &piece);
        // As text, since a NaN differs from itself.
        assert_eq!(format!("{ours:?}"), format!("{theirs:?}"));
        if let [0, index, ..] = &piece[..]
            && let Some(values) = ours
        {
            let property = DYNAMIC.entity_at(TYPE).unwrap().property_at((*index).into()).unwrap();
            let bytes = property.encode(&values[0]).unwrap();
            assert_eq!(
                format!("{:?}", property.decode(&bytes).unwrap()),
                format!("{:?}", values[0])
            );
        }
    }
});

/// A piece is a kind (property, method, nested change, slice), an index for the first two, and bytes.
fn read<S: Schema>(schema: &S, properties: &mut S::Properties, piece: &[u8]) -> Option<Vec<Value>> {
    let count = schema.info().get(TYPE).unwrap().properties.len();
    let (index, mut edit) = match piece {
        [0, index, value @ ..] => ((*index).into(), Edit::whole(value)),
        [1, index, args @ ..] => {
            let call =
                Reader::whole(args, |reader| schema.decode_call(TYPE, (*index).into(), reader));
            return Some(call.ok()?.describe().1);
        }
        [kind, change @ ..] => Edit::nested(change, kind & 1 == 1, count).ok()?,
        [] => return None,
    };
    let value = |properties: &S::Properties| Some(schema.property(properties, index)?.to_value());
    let before = value(properties);
    if schema.edit(properties, index, &mut edit).is_err() {
        assert_eq!(
            format!("{:?}", value(properties)),
            format!("{before:?}"),
            "an error changed it"
        );
        return None;
    }
    Some(vec![value(properties)?])
}
