//! Signs and verifies join tokens, which are JSON Web Tokens (JWTs) signed with HS256. A studio's backend gives a
//! player a token, and the server checks the token when the player joins.
//!
//! No JWT library is used. Those libraries bring RSA and elliptic curves that are never needed here, or take their
//! cryptography from a process-wide provider, which a server inside a game must not set. HS256 alone is one HMAC, from
//! the library that TLS uses.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::hmac;
use serde::{Deserialize, Deserializer, Serialize};

use crate::config::Secret;
use crate::protocol::{CloseCode, Goodbye, Role, text};

/// The furthest that a token's expiry may be in the future. A used token is remembered until it expires, so its
/// lifetime must be bounded.
const MAX_LIFETIME_S: f64 = 24.0 * 3600.0;
/// The allowance for clock skew, on `nbf` and on the longest lifetime. A token's expiry is exact.
const CLOCK_LEEWAY_S: f64 = 30.0;
const HEADER: &str = r#"{"typ":"JWT","alg":"HS256"}"#;

/// The payload of a join token. The short names are JWT's standard claims.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Claims {
    /// The player's account.
    pub(crate) sub: String,
    /// The name of the room (one running game) that the token admits the player to.
    pub(crate) room: String,
    /// The team that the player must join, counted from 0, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) team: Option<u8>,
    /// Whether the account joins as a player or as a spectator.
    #[serde(default, deserialize_with = "role_or_null")]
    pub(crate) role: Role,
    /// The most players that may share the account's connection. If unset, the account plays alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) local_players: Option<u8>,
    /// The audience: the server's id, or a list that holds the id.
    pub(crate) aud: serde_json::Value,
    /// The expiry time, in seconds since 1970.
    pub(crate) exp: serde_json::Number,
    /// The time before which the token is not valid, in seconds since 1970.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) nbf: Option<f64>,
    /// A value that makes this token differ from another token with the same claims. Any other claim would do as well,
    /// since a token works only once, and a used token is remembered by the hash of all of its signed text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) jti: Option<serde_json::Value>,
}

/// Deserialises a role, and treats `null` as the default role.
fn role_or_null<'a, D: Deserializer<'a>>(claim: D) -> Result<Role, D::Error> {
    Option::deserialize(claim).map(Option::unwrap_or_default)
}

impl Claims {
    /// Returns the claims for a player with no assigned team. `server` is the id of the server that will accept the
    /// token, `expires_s` is in seconds since 1970, and `unique` becomes the `jti`.
    pub(crate) fn new(account: &str, room: &str, server: &str, expires_s: i64, unique: u64) -> Claims {
        let jti = Some(format!("{unique:016x}").into());
        Claims {
            sub: account.into(),
            room: room.into(),
            team: None,
            role: Role::Player,
            local_players: None,
            aud: server.into(),
            exp: expires_s.into(),
            nbf: None,
            jti,
        }
    }

    /// Returns the expiry time, in seconds since 1970.
    pub(super) fn expires_s(&self) -> f64 {
        self.exp.as_f64().unwrap_or_default()
    }
}

/// Returns a token that holds `claims` and is signed with `key`.
pub(crate) fn sign(claims: &Claims, key: &Secret) -> Result<String, String> {
    let claims = serde_json::to_vec(claims).map_err(|error| format!("cannot sign a token: {error}"))?;
    let signed = [HEADER.as_bytes(), &claims].map(|part| URL_SAFE_NO_PAD.encode(part)).join(".");
    let signature = URL_SAFE_NO_PAD.encode(hmac::sign(&hs256_key(key), signed.as_bytes()));
    Ok(format!("{signed}.{signature}"))
}

fn hs256_key(key: &Secret) -> hmac::Key {
    hmac::Key::new(hmac::HMAC_SHA256, key.bytes())
}

/// Returns the claims of `token` if one of `keys` signed it, it is meant for the server whose id is `server`, and it is
/// valid at `now_s`, in seconds since 1970. The caller checks the room, and that the token is unused. An error is the
/// refusal to send to the client, and never quotes the token.
pub(super) fn verify(token: &str, keys: &[Secret], server: &str, now_s: f64) -> Result<Claims, Goodbye> {
    let invalid = |why: &str| Goodbye::new(CloseCode::TOKEN_INVALID, format!("the token {why}"));
    let claims: Claims = serde_json::from_value(verify_signature(token, keys)?).map_err(|_| {
        invalid("needs the claims sub, room, aud and exp, and a valid team, role and local_players if it has them")
    })?;
    if claims.sub.is_empty() || text::name(&claims.sub) != claims.sub {
        return Err(invalid("has a sub that is not 1 to 64 bytes of plain text"));
    }
    if claims.expires_s() <= now_s {
        return Err(Goodbye::new(CloseCode::TOKEN_EXPIRED, "the token has expired"));
    }
    if claims.expires_s() > now_s + MAX_LIFETIME_S + CLOCK_LEEWAY_S {
        return Err(invalid("expires more than 24 hours from now; exp is in seconds"));
    }
    if claims.nbf.is_some_and(|nbf| nbf > now_s + CLOCK_LEEWAY_S) {
        return Err(invalid("is not valid yet"));
    }
    if claims.aud != server && !claims.aud.as_array().is_some_and(|servers| servers.iter().any(|other| other == server))
    {
        return Err(Goodbye::new(CloseCode::TOKEN_SERVER, "the token is for another server"));
    }
    Ok(claims)
}

/// Checks the token's header and that one of `keys` signed the token, and returns its claims as unchecked JSON.
fn verify_signature(token: &str, keys: &[Secret]) -> Result<serde_json::Value, Goodbye> {
    let refusal = |code, why: &str| Goodbye::new(code, format!("the token {why}"));
    let not_a_jwt = || refusal(CloseCode::TOKEN_INVALID, "is not a JWT signed with HS256");
    let decode = |part: &str| URL_SAFE_NO_PAD.decode(part).map_err(|_| not_a_jwt());
    let json = |part: &str| serde_json::from_slice::<serde_json::Value>(&decode(part)?).map_err(|_| not_a_jwt());
    if token.ends_with('.') {
        return Err(refusal(CloseCode::TOKEN_SIGNATURE, "is unsigned"));
    }
    let (signed, signature) = token.rsplit_once('.').ok_or_else(not_a_jwt)?;
    let (header, claims) = signed.rsplit_once('.').ok_or_else(not_a_jwt)?;
    if !is_plain_hs256(&json(header)?) {
        return Err(not_a_jwt());
    }
    let signature = decode(signature)?;
    if !keys.iter().any(|key| hmac::verify(&hs256_key(key), signed.as_bytes(), &signature).is_ok()) {
        return Err(refusal(CloseCode::TOKEN_SIGNATURE, "is signed by a key that this server does not have"));
    }
    json(claims)
}

/// Returns whether a token's header asks for HS256 and nothing unusual. RFC 7515 requires a token to be refused if its
/// `crit` names an extension that is not understood. The only extension understood here is `b64`, with its default
/// value of true.
fn is_plain_hs256(header: &serde_json::Value) -> bool {
    let (critical, is_encoded) = (&header["crit"], header.get("b64"));
    header["alg"] == "HS256"
        && is_encoded.is_none_or(|value| value == true)
        && (critical.is_null() || (*critical == serde_json::json!(["b64"]) && is_encoded.is_some()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_optional_claim_that_is_null_counts_as_left_out() {
        let claims = r#"{"sub":"a","room":"b","aud":"c","exp":1,"role":null,"team":null,"nbf":null,"jti":null}"#;
        let claims: Claims = serde_json::from_str(claims).unwrap();
        assert_eq!((claims.role, claims.team, claims.nbf), (Role::Player, None, None));
    }

    #[test]
    fn a_well_signed_token_is_refused_if_its_header_asks_for_what_is_not_understood() {
        let key = Secret::key(&"k".repeat(32), "test").unwrap();
        let refusal = |more: &str| {
            let signed =
                [&format!(r#"{{"alg":"HS256"{more}}}"#), "{}"].map(|part| URL_SAFE_NO_PAD.encode(part)).join(".");
            let signature = URL_SAFE_NO_PAD.encode(hmac::sign(&hs256_key(&key), signed.as_bytes()));
            verify_signature(&format!("{signed}.{signature}"), std::slice::from_ref(&key))
                .err()
                .map(|goodbye| goodbye.code)
        };
        assert_eq!(["", r#","kid":"1""#, r#","crit":["b64"],"b64":true"#].map(refusal), [None; 3]);
        let refused = [r#","crit":["x"],"x":1"#, r#","crit":[]"#, r#","crit":["b64"]"#, r#","b64":false"#];
        assert_eq!(refused.map(refusal), [Some(CloseCode::TOKEN_INVALID); 4]);
    }
}
