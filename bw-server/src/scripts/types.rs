//! The game's types as scripts need them: members by name, with their layouts.

use std::sync::OnceLock;

use bw_runtime::dynamic::Codec;
use bw_runtime::protocol::Side;
use bw_runtime::stream::Name;
use foldhash::HashMap;
use heck::ToSnakeCase;
use mlua::{Error, Function, Result};

use crate::definitions::Signature;
use crate::layout::{Layout, Part};
use crate::{Definitions, State};

pub(super) struct Types {
    definitions: Definitions,
    /// Each is made when it is first needed.
    kinds: Vec<OnceLock<Type>>,
}

pub(super) struct Type {
    pub(super) name: Name,
    pub(super) properties: Members<Property>,
    pub(super) client_methods: Members<Method>,
    pub(super) base_methods: Vec<Method>,
    pub(super) cell_methods: Vec<Method>,
    /// How many properties clients know.
    pub(super) client_count: usize,
}

pub(super) struct Property {
    pub(super) name: Name,
    pub(super) layout: Layout,
    pub(super) codec: Codec,
    pub(super) client_index: Option<u8>,
}

pub(super) struct Method {
    pub(super) name: Name,
    /// A dict of its arguments.
    layout: Layout,
    pub(super) codec: Codec,
    pub(super) arg_codecs: Vec<Codec>,
    /// What a mailbox gives for it.
    pub(super) sender: OnceLock<Function>,
}

/// A member is found by its name in the definitions, or by that in snake case.
pub(super) struct Members<T> {
    pub(super) list: Vec<T>,
    by_name: HashMap<Vec<u8>, usize>,
}

impl<T> Members<T> {
    fn new(list: Vec<T>, name: fn(&T) -> &str) -> Self {
        let names = || list.iter().map(name).zip(0..);
        let snake = names().map(|(name, index)| (name.to_snake_case().into_bytes(), index));
        let by_name = snake.chain(names().map(|(name, index)| (name.into(), index))).collect();
        Self { list, by_name }
    }

    #[inline]
    pub(super) fn find(&self, name: &[u8]) -> Option<(usize, &T)> {
        self.by_name.get(name).map(|&index| (index, &self.list[index]))
    }
}

impl Method {
    pub(super) fn args(&self) -> &[(String, Part)] {
        match &self.layout {
            Layout::Dict(args) => args,
            _ => &[],
        }
    }
}

impl Type {
    pub(super) fn exposed(&self, side: Side) -> &[Method] {
        match side {
            Side::Base => &self.base_methods,
            Side::Cell => &self.cell_methods,
        }
    }
}

impl Types {
    pub(super) fn new(definitions: &Definitions) -> Self {
        let kinds = definitions.kinds.iter().map(|_| OnceLock::new()).collect();
        Self { definitions: definitions.clone(), kinds }
    }

    #[inline]
    pub(super) fn get(&self, kind: usize) -> &Type {
        self.kinds[kind].get_or_init(|| self.make(kind))
    }

    pub(super) fn has_long_counts(&self) -> bool {
        self.definitions.has_long_counts
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.definitions.kinds.iter().map(|kind| &*kind.name)
    }

    pub(super) fn find(&self, name: &str) -> Result<usize> {
        let kind = self.names().position(|other| other == name);
        kind.ok_or_else(|| Error::runtime(format!("there is no entity type {name:?}")))
    }

    pub(super) fn defaults(&self, kind: usize) -> Result<Box<dyn State>> {
        let state = (self.definitions.defaults.0)(kind);
        state.ok_or_else(|| {
            Error::runtime(format!("a {} is too large to make", self.get(kind).name))
        })
    }

    fn make(&self, index: usize) -> Type {
        let kind = &self.definitions.kinds[index];
        let parse = |layout: &str, defaults: &str| {
            let layout = match layout {
                "" => Layout::Dict(Vec::new()),
                _ => Layout::parse(layout, defaults)
                    .expect("the definitions give only valid layouts"),
            };
            let codec = layout.codec(self.definitions.has_long_counts);
            (layout, codec)
        };
        let properties = kind.properties.iter().map(|rule| {
            let (layout, codec) = parse(&rule.layout, &rule.part_defaults);
            Property { name: rule.name.clone(), layout, codec, client_index: rule.client_index }
        });
        let method = |(name, signature): (&Name, &Signature)| {
            let (layout, codec) = parse(&signature.layout, &signature.part_defaults);
            let mut method = Method {
                name: name.clone(),
                layout,
                codec,
                arg_codecs: Vec::new(),
                sender: OnceLock::new(),
            };
            let args =
                method.args().iter().map(|(_, arg)| arg.layout.codec(self.has_long_counts()));
            method.arg_codecs = args.collect();
            method
        };
        let info = self.definitions.client_type(index);
        let [client, base, cell] = &kind.signatures;
        let exposed = |side, signatures| {
            let names = info.into_iter().flat_map(|it| it.exposed(side)).map(|it| &it.name);
            names.zip(signatures).map(method).collect()
        };
        let client_names = info.into_iter().flat_map(|it| &*it.client_methods).map(|it| &it.name);
        Type {
            name: kind.name.clone(),
            properties: Members::new(properties.collect(), |it| &it.name),
            client_methods: Members::new(client_names.zip(client).map(method).collect(), |it| {
                &it.name
            }),
            base_methods: exposed(Side::Base, base),
            cell_methods: exposed(Side::Cell, cell),
            client_count: info.map_or(0, |it| it.properties.len()),
        }
    }
}
