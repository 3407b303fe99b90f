use bw_runtime::login::LoginStatus;

/// A login's refusal, as the client is told it.
///
/// ```
/// let refusal = bw_server::Refusal::because("banned until Monday");
/// assert_eq!(refusal.status, bw_runtime::login::LoginStatus::CUSTOM_DEFINED_ERROR);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The reason as a number.
    pub status: LoginStatus,
    /// Words for the user. They travel in the clear, and at most 200 bytes of them.
    pub message: String,
}

impl Refusal {
    /// A refusal for a reason of the game's own.
    pub fn because(message: impl Into<String>) -> Self {
        Self { status: LoginStatus::CUSTOM_DEFINED_ERROR, message: message.into() }
    }
}

impl From<LoginStatus> for Refusal {
    fn from(status: LoginStatus) -> Self {
        Self { status, message: String::new() }
    }
}
