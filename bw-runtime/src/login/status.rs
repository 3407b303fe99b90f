use std::fmt;

/// A LoginApp's verdict. A game's own scripts may use numbers that have no name here.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LoginStatus(pub u8);

macro_rules! statuses {
    ($($number:literal $name:ident $text:literal)+) => {
        impl LoginStatus {
            $(
                #[doc = concat!("Status ", $number, ": ", $text, ".")]
                pub const $name: Self = Self($number);
            )+

            fn name_and_text(self) -> Option<(&'static str, &'static str)> {
                match self.0 {
                    $($number => Some((stringify!($name), $text)),)+
                    _ => None,
                }
            }
        }
    };
}

statuses! {
    1 LOGGED_ON "logged on"
    64 MALFORMED_REQUEST "the server could not read the request, perhaps for a wrong public key"
    65 BAD_PROTOCOL_VERSION "the server speaks another version of the protocol"
    66 CHALLENGE_ISSUED "the server has set a challenge"
    67 NO_SUCH_USER "there is no such user"
    68 INVALID_PASSWORD "the password is wrong"
    69 ALREADY_LOGGED_IN "the account is logged in already"
    70 BAD_DIGEST "the server has other entity definitions"
    71 DB_GENERAL_FAILURE "the server's database failed"
    72 DB_NOT_READY "the server's database is not ready"
    73 ILLEGAL_CHARACTERS "the name or password has illegal characters"
    74 SERVER_NOT_READY "the server is starting or stopping"
    75 UPDATER_NOT_READY "the updater is not ready"
    76 NO_BASEAPPS "the server has no BaseApp"
    77 BASEAPP_OVERLOAD "the server is full"
    78 CELLAPP_OVERLOAD "the server's CellApps are overloaded"
    79 BASEAPP_TIMEOUT "a BaseApp did not answer the server"
    80 BASEAPPMGR_TIMEOUT "the BaseAppMgr did not answer the server"
    81 DBAPP_OVERLOAD "the server's database is overloaded"
    82 LOGINS_NOT_ALLOWED "the server is not taking logins"
    83 RATE_LIMITED "too many logins are being tried"
    84 BAN "the account is banned"
    85 CHALLENGE_ERROR "the challenge was not passed"
    86 AUTH_SERVICE_NO_SUCH_ACCOUNT "the account service knows no such account"
    87 AUTH_SERVICE_LOGIN_DISALLOWED "the account service forbids this login"
    88 AUTH_SERVICE_UNREACHABLE "the account service cannot be reached"
    89 AUTH_SERVICE_INVALID_RESPONSE "the account service gave an invalid answer"
    90 AUTH_SERVICE_GENERAL_FAILURE "the account service failed"
    244 IP_ADDRESS_BAN "this address is banned"
    245 INACCESSIBLE_REALM "the realm is not accessible"
    246 REGISTRATION_NOT_ALLOWED "registration is not allowed"
    247 REGISTRATION_NOT_CONFIRMED "the registration is not confirmed"
    248 NOT_REGISTERED "the account is not registered"
    249 ACTIVATING "the account is being activated"
    250 UNABLE_TO_PARSE_JSON "the server could not parse the request's JSON"
    251 USERS_LIMIT "the server has reached its limit of users"
    252 LOGIN_QUEUE "the login is in a queue"
    254 CUSTOM_DEFINED_ERROR "the game refused the login"
}

impl fmt::Display for LoginStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.name_and_text().map_or("the server refused the login", |(_, text)| text);
        write!(f, "{text} (status {})", self.0)
    }
}

impl fmt::Debug for LoginStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name_and_text() {
            Some((name, _)) => f.write_str(name),
            None => write!(f, "LoginStatus({})", self.0),
        }
    }
}
