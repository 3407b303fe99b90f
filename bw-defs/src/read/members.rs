//! One property or one method, before it has a place in an entity.

use std::collections::HashSet;

use super::Reader;
use super::defaults::Placement;
use super::types::TypeWithDefault;
use crate::xml::Element;
use crate::{
    Arg, Error, Exposure, Flags, Method, MethodKind, Property, ReplayExposure, StreamSize, Type,
    limits,
};

/// The id of the caller, which the server puts before the arguments of an exposed cell method.
const CALLER_ID_BYTES: usize = 4;

impl Reader<'_> {
    /// `None` for an `EDITOR_ONLY` property, which is checked and then dropped.
    pub(super) fn property(&mut self, node: Element<'_>) -> Result<Option<Property>, Error> {
        let type_node = node.required_child("Type")?;
        let TypeWithDefault { ty, mut default } = self.member_type(type_node)?;
        let choices = Flags::ALL.map(|flags| (flags.name(), Some(flags)));
        let choices = [&choices[..], &[("EDITOR_ONLY", None)]].concat();
        let flags = choose(node.required_child("Flags")?, &choices)?;
        let is_client = flags.is_some_and(Flags::is_client);
        if is_client {
            self.check_sendable(&ty, type_node)?;
        }
        if let Some(own) = node.child("Default") {
            default = self.default(&ty, Some(own), Placement::Elsewhere)?;
        }
        self.check_default(&default, node)?;

        let persistent = self.flag(node, "Persistent", false);
        let identifier = self.flag(node, "Identifier", false);
        let indexed = self.flag(node, "Indexed", identifier);
        if indexed && !persistent {
            return Err(node
                .diagnostic(format!("`{}` is indexed but not persistent", node.name()))
                .with_help("add `<Persistent> true </Persistent>`"));
        }
        let unique =
            node.child("Indexed").map_or(identifier, |tag| self.flag(tag, "Unique", identifier));
        let header_width = self.header_width(node, is_client)?;
        let Some(flags) = flags else { return Ok(None) };

        Ok(Some(Property {
            name: node.checked_name()?,
            component: None,
            stream_size: StreamSize::new(ty.size(), header_width),
            ty,
            flags,
            index: 0,
            client_index: None,
            message_id: None,
            header_width,
            detail_level: None,
            default,
            persistent,
            identifier,
            indexed,
            unique: indexed && unique,
            database_length: self.integer(node, "DatabaseLength", 65_535).clamp(0, i32::MAX.into())
                as usize,
            send_latest_only: self.flag(node, "SendLatestOnly", false),
            reliable: self.flag(node, "IsReliable", true),
            exposed_for_replay: is_client
                && self.flag(node, "ExposedForReplay", flags.is_other_client()),
            origin: node.origin(),
            comment: node.comment(),
        }))
    }

    pub(super) fn method(&mut self, node: Element<'_>, kind: MethodKind) -> Result<Method, Error> {
        let exposure = self.errors.recover(exposure(node, kind))?.unwrap_or(Exposure::None);
        let is_exposed = exposure != Exposure::None;
        let args = match node.child("Args") {
            Some(list) => self.named_args(list, is_exposed)?,
            None => self.bare_args(node, is_exposed)?,
        };
        if args.iter().map(|arg| arg.ty.min_size() as u64).sum::<u64>() > limits::VALUE_BYTES as u64
        {
            let limit = limits::VALUE_BYTES;
            let message = format!("the arguments are larger than the limit of {limit} bytes");
            return Err(node.diagnostic(message));
        }
        let args_size: Option<usize> = args.iter().map(|arg| arg.ty.size()).sum();
        let added = if is_exposed && kind == MethodKind::Cell { CALLER_ID_BYTES } else { 0 };
        let header_width = self.header_width(node, kind == MethodKind::Client)?;
        let replay_exposure = match node.child("ReplayExposureLevel") {
            None => ReplayExposure::OtherClients,
            Some(tag) => choose(
                tag,
                &[
                    ("NONE", ReplayExposure::None),
                    ("OTHER_CLIENTS", ReplayExposure::OtherClients),
                    ("ALL_CLIENTS", ReplayExposure::AllClients),
                ],
            )?,
        };
        let detail_distance = self.float(node.child("DetailDistance"), f64::INFINITY) as f32;

        Ok(Method {
            name: node.checked_name()?,
            kind,
            components: Vec::new(),
            args,
            return_values: node
                .child("ReturnValues")
                .map(|list| self.named_args(list, false))
                .transpose()?,
            exposure,
            index: 0,
            exposed_index: None,
            message_id: None,
            sub_id: None,
            stream_size: StreamSize::new(args_size.map(|size| size + added), header_width),
            args_size,
            header_width,
            detail_distance: detail_distance.is_finite().then_some(detail_distance),
            send_latest_only: self.flag(node, "SendLatestOnly", false),
            reliable: self.flag(node, "IsReliable", true),
            replay_exposure,
            origin: node.origin(),
            comment: node.comment(),
        })
    }

    fn named_args(&mut self, list: Element<'_>, is_sent: bool) -> Result<Vec<Arg>, Error> {
        let mut names = HashSet::new();
        let mut args = Vec::new();
        for node in list.children() {
            if !names.insert(node.name()) && node.name() != "Arg" {
                let message = format!("two arguments are named `{}`", node.name());
                self.errors.report(node.diagnostic(message))?;
            }
            args.push(self.arg(node, Some(node.checked_name()?), is_sent)?);
        }
        Ok(args)
    }

    fn bare_args(&mut self, method: Element<'_>, is_sent: bool) -> Result<Vec<Arg>, Error> {
        let mut args = Vec::new();
        for node in method.children().filter(|node| node.name() == "Arg") {
            let name = match node.filled_child("ArgName") {
                Some(tag) if self.rules.has_arg_name => Some(tag.value_as_name()?),
                _ => None,
            };
            args.push(self.arg(node, name, is_sent)?);
        }
        Ok(args)
    }

    fn arg(
        &mut self,
        node: Element<'_>,
        name: Option<String>,
        is_sent: bool,
    ) -> Result<Arg, Error> {
        let TypeWithDefault { ty, default } = self.member_type(node)?;
        self.check_default(&default, node)?;
        if is_sent {
            self.check_sendable(&ty, node)?;
        }
        Ok(Arg { name, ty, default, comment: node.comment() })
    }

    fn check_sendable(&mut self, ty: &Type, node: Element<'_>) -> Result<(), Error> {
        if ty.measure().has_mailbox && !self.rules.sends_mailboxes {
            let message = "a MAILBOX cannot be sent to or from a client, also inside another type";
            self.errors.report(node.value_diagnostic(message).by_dialect())?;
        }
        Ok(())
    }

    fn header_width(&mut self, member: Element<'_>, goes_to_client: bool) -> Result<u8, Error> {
        const TAG: &str = "VariableLengthHeaderSize";
        let Some(tag) = member.child(TAG) else { return Ok(1) };
        if !goes_to_client {
            let message =
                format!("<{TAG}> is allowed only on client methods and client properties");
            return Err(tag.diagnostic(message));
        }
        if let Some(level) = tag.child("WarnLevel") {
            choose(level, &["none", "log", "callstack", "exception"].map(|word| (word, ())))?;
        }
        match self.integer(member, TAG, 1) {
            width @ 1..=4 => Ok(width as u8),
            _ => Err(tag.value_diagnostic(format!("<{TAG}> must be 1, 2, 3 or 4"))),
        }
    }
}

fn exposure(method: Element<'_>, kind: MethodKind) -> Result<Exposure, Error> {
    match (kind, method.child("Exposed")) {
        (MethodKind::Client, None) => Ok(Exposure::AllClients),
        (MethodKind::Client, Some(tag)) => {
            Err(tag.diagnostic("a client method cannot be <Exposed>"))
        }
        (_, None) => Ok(Exposure::None),
        (_, Some(tag)) if tag.bytes().is_empty() => Ok(Exposure::Default),
        (MethodKind::Base, Some(tag)) if tag.bytes() == b"ALL_CLIENTS" => {
            Err(tag.value_diagnostic("only a cell method can be exposed to ALL_CLIENTS"))
        }
        (_, Some(tag)) => choose(
            tag,
            &[("OWN_CLIENT", Exposure::OwnClient), ("ALL_CLIENTS", Exposure::AllClients)],
        )
        .map_err(|error| error.with_help("or leave the tag empty: `<Exposed/>`")),
    }
}

/// The meaning of the word that is the value of `tag`.
pub(super) fn choose<T: Copy>(tag: Element<'_>, choices: &[(&str, T)]) -> Result<T, Error> {
    if let Some(&(_, meaning)) = choices.iter().find(|(word, _)| word.as_bytes() == tag.bytes()) {
        return Ok(meaning);
    }
    let words: Vec<_> = choices.iter().map(|&(word, _)| word).collect();
    Err(tag
        .value_diagnostic(format!("{} is not a value of <{}>", tag.quoted(), tag.name()))
        .with_help(format!("write one of {}", words.join(", "))))
}
