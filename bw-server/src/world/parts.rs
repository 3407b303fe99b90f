//! Changes to a part of an array or a dict, which travel as just that part.

use std::ops::{Deref, Range};

use bw_runtime::stream::{Encode, LongVec, Rest};
use bw_runtime::support::{PathWriter, length_size};

use super::entities::checked_size;

/// The body of a message that changes a part of a property.
pub(crate) enum PartChange {
    /// It replaces one element or field.
    Nested(Vec<u8>),
    /// It replaces a range of elements.
    Slice(Vec<u8>),
}

/// An edit whose changes are made, and not yet replicated.
#[derive(Default)]
pub(super) struct PendingEdit {
    /// The entity's slot.
    pub(super) slot: usize,
    /// The property's index.
    pub(super) index: usize,
    pub(super) edit: Edit,
}

/// The changes that have been made to one property, and its length in bytes after them.
#[derive(Default)]
pub(super) struct Edit {
    pub(super) changes: Vec<PartChange>,
    pub(super) size: usize,
}

impl Edit {
    /// Notes a change that is about to put `added` bytes in the place of `removed`.
    fn note(&mut self, change: PartChange, added: usize, removed: usize) {
        self.size = checked_size((self.size + added).saturating_sub(removed));
        self.changes.push(change);
    }
}

/// A value's place in its container: the way to the container, its index, and the number of places.
#[derive(Clone, Default)]
pub(super) struct PartPath {
    pub(super) path: PathWriter,
    pub(super) index: usize,
    pub(super) count: usize,
}

impl PartPath {
    fn inside(&self) -> PathWriter {
        self.path.clone().enter(self.index, self.count)
    }
}

/// A property or a part of one. It reads as a `V`, and each change to it is replicated alone.
///
/// ```
/// # bw_runtime::bw_entities!("../bw-runtime/doc-res", server);
/// fn tidy(avatar: &mut server::avatar::Mut<'_>) {
///     avatar.edit_inventory(|inventory| {
///         inventory.push(7);
///         if let Some(mut first) = inventory.at(0) {
///             first.set(8);
///         }
///     });
/// }
/// ```
pub struct PartMut<'a, V> {
    value: &'a mut V,
    place: PartPath,
    edit: &'a mut Edit,
}

/// One field of a generated dict, such as `Item::COUNT`.
pub struct Field<D, V> {
    index: usize,
    count: usize,
    find: fn(&mut D) -> &mut V,
}

/// The field at `index` of a dict that has `count`, which `find` leads to.
pub const fn new_field<D, V>(
    index: usize,
    count: usize,
    find: fn(&mut D) -> &mut V,
) -> Field<D, V> {
    Field { index, count, find }
}

impl<'a, V> PartMut<'a, V> {
    pub(super) fn new(value: &'a mut V, place: PartPath, edit: &'a mut Edit) -> Self {
        Self { value, place, edit }
    }

    /// Replaces it, and returns what it was.
    pub fn set(&mut self, value: V) -> V
    where
        V: Encode,
    {
        let PartPath { path, index, count } = self.place.clone();
        let body = encode((path.replace(index, count), &value));
        self.edit.note(PartChange::Nested(body), value.encoded_len(), self.value.encoded_len());
        std::mem::replace(self.value, value)
    }

    /// One field of a dict.
    pub fn field<F>(&mut self, Field { index, count, find }: Field<V, F>) -> PartMut<'_, F> {
        PartMut::new(
            find(self.value),
            PartPath { path: self.place.inside(), index, count },
            self.edit,
        )
    }

    fn element<T>(
        &mut self,
        index: usize,
        elements: fn(&mut V) -> &mut [T],
    ) -> Option<PartMut<'_, T>> {
        let elements = elements(self.value);
        let place = PartPath { path: self.place.inside(), index, count: elements.len() };
        Some(PartMut::new(elements.get_mut(index)?, place, self.edit))
    }
}

impl<V> Deref for PartMut<'_, V> {
    type Target = V;

    fn deref(&self) -> &V {
        self.value
    }
}

impl<T> PartMut<'_, Option<T>> {
    /// The dict, unless it is None.
    pub fn some(&mut self) -> Option<SomeMut<'_, T>> {
        Some(SomeMut(PartMut::new(self.value.as_mut()?, self.place.clone(), self.edit)))
    }
}

/// A dict that may be None and is not. Only its fields can be changed this way.
pub struct SomeMut<'a, T>(PartMut<'a, T>);

impl<T> SomeMut<'_, T> {
    /// One of its fields.
    pub fn field<F>(&mut self, field: Field<T, F>) -> PartMut<'_, F> {
        self.0.field(field)
    }
}

impl<T, const N: usize> PartMut<'_, [T; N]> {
    /// One element.
    pub fn at(&mut self, index: usize) -> Option<PartMut<'_, T>> {
        self.element(index, |array| array)
    }
}

macro_rules! growable {
    ($($list:ident: $count_size:expr),+) => {$(
        impl<T: Encode> PartMut<'_, $list<T>> {
            /// One element.
            pub fn at(&mut self, index: usize) -> Option<PartMut<'_, T>> {
                self.element(index, |list| list)
            }

            /// Replaces a range of elements, and returns them.
            ///
            /// # Panics
            ///
            /// If the range is not within the array.
            pub fn splice(&mut self, range: Range<usize>, new: impl IntoIterator<Item = T>) -> Vec<T> {
                let new: Vec<T> = new.into_iter().collect();
                let bytes: Vec<u8> = new.iter().flat_map(encode).collect();
                let path = self.place.inside().slice(range.clone(), self.value.len());
                let body = encode((path, Rest(&bytes)));
                let removed: usize = self.value[range.clone()].iter().map(T::encoded_len).sum();
                let count = self.value.len();
                let size_of_count: fn(usize) -> usize = $count_size;
                let before = size_of_count(count);
                let after = size_of_count(count - range.len() + new.len());
                self.edit.note(PartChange::Slice(body), bytes.len() + after, removed + before);
                self.value.splice(range, new).collect()
            }

            /// Adds an element at the end.
            pub fn push(&mut self, element: T) {
                let end = self.value.len();
                self.splice(end..end, [element]);
            }

            /// Takes an element out, if there is one at `index`.
            pub fn remove(&mut self, index: usize) -> Option<T> {
                if index >= self.value.len() {
                    return None;
                }
                self.splice(index..index + 1, []).pop()
            }
        }
    )+};
}

growable!(Vec: length_size, LongVec: |_| size_of::<u32>());

fn encode(value: impl Encode) -> Vec<u8> {
    value.to_bytes().expect("a change is over 16 MiB")
}
