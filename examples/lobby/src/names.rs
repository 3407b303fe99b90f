//! The login rule.

use bw_server::extensions::{Component, Context, Login, LoginHandler};
use bw_server::{GameError, Refusal};

/// Refuses some names, and gives everyone else a `nickname`.
pub(crate) struct NameRule {
    reserved: String,
    longest: usize,
}

impl NameRule {
    pub(crate) fn start(cx: &mut Context<'_>) -> Result<Self, GameError> {
        let longest = cx.variables().get::<i64>("longest")?.try_into()?;
        Ok(Self { reserved: cx.variables().get("reserved")?, longest })
    }
}

impl Component for NameRule {}

impl LoginHandler for NameRule {
    fn on_login(&mut self, _: &mut Context<'_>, login: &mut Login<'_>) -> Result<(), Refusal> {
        if login.name.eq_ignore_ascii_case(&self.reserved) {
            return Err(Refusal::because("that name is reserved"));
        }
        // With only one way to write each name, no two users have the same nickname.
        if login.name.len() > self.longest || !login.name.bytes().all(|it| it.is_ascii_lowercase())
        {
            return Err(Refusal::because(format!(
                "a name is up to {} small letters",
                self.longest
            )));
        }
        login.variables.set("nickname", login.name[..1].to_uppercase() + &login.name[1..]);
        Ok(())
    }
}
