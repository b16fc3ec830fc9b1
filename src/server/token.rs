//! Join tokens: JWTs signed with HS256.
//!
//! The JWT libraries bring RSA and curves that this never uses, or take their cryptography from a provider for the
//! whole process, which a server inside a game must not set. HS256 alone is one HMAC, from the library that TLS uses.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::hmac;
use serde::{Deserialize, Deserializer, Serialize};

use crate::config::Secret;
use crate::protocol::{CloseCode, Goodbye, Role, text};

/// A used token is remembered until it expires, so its life must be bounded.
const LONGEST_LIFE_S: f64 = 24.0 * 3600.0;
/// For clocks that differ, on `nbf` alone. An expiry is exact.
const CLOCK_LEEWAY_S: f64 = 30.0;
const HEADER: &str = r#"{"typ":"JWT","alg":"HS256"}"#;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Claims {
    /// The account.
    pub(crate) sub: String,
    pub(crate) room: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) team: Option<u8>,
    #[serde(default, deserialize_with = "role_or_null")]
    pub(crate) role: Role,
    /// The server's id, or a list that holds it.
    pub(crate) aud: serde_json::Value,
    pub(crate) exp: serde_json::Number,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) nbf: Option<f64>,
    /// Makes a token differ from another with the same claims. Any claim does, since the signature is what is spent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) jti: Option<serde_json::Value>,
}

fn role_or_null<'a, D: Deserializer<'a>>(claim: D) -> Result<Role, D::Error> {
    Option::deserialize(claim).map(Option::unwrap_or_default)
}

impl Claims {
    /// A player of no team.
    pub(crate) fn new(account: &str, room: &str, server: &str, expires_s: i64, unique: u64) -> Claims {
        let jti = Some(format!("{unique:016x}").into());
        Claims {
            sub: account.into(),
            room: room.into(),
            team: None,
            role: Role::Player,
            aud: server.into(),
            exp: expires_s.into(),
            nbf: None,
            jti,
        }
    }

    pub(super) fn expires_s(&self) -> f64 {
        self.exp.as_f64().unwrap_or_default()
    }
}

pub(crate) fn sign(claims: &Claims, key: &Secret) -> Result<String, String> {
    let claims = serde_json::to_vec(claims).map_err(|error| format!("cannot sign a token: {error}"))?;
    let signed = [HEADER.as_bytes(), &claims].map(|part| URL_SAFE_NO_PAD.encode(part)).join(".");
    let signature = URL_SAFE_NO_PAD.encode(hmac::sign(&hs256(key), signed.as_bytes()));
    Ok(format!("{signed}.{signature}"))
}

fn hs256(key: &Secret) -> hmac::Key {
    hmac::Key::new(hmac::HMAC_SHA256, key.bytes())
}

/// The claims of a token that one of `keys` signed for `server`, and that is valid at `now_s`. No error quotes it.
pub(super) fn verify(token: &str, keys: &[Secret], server: &str, now_s: f64) -> Result<Claims, Goodbye> {
    let invalid = |why: &str| Goodbye::new(CloseCode::TOKEN_INVALID, format!("the token {why}"));
    let claims: Claims = serde_json::from_value(signed_claims(token, keys)?)
        .map_err(|_| invalid("needs the claims sub, room, aud and exp, and a valid team and role if it has them"))?;
    if claims.sub.is_empty() || text::name(&claims.sub) != claims.sub {
        return Err(invalid("has a sub that is not 1 to 64 bytes of plain text"));
    }
    if claims.expires_s() <= now_s {
        return Err(Goodbye::new(CloseCode::TOKEN_EXPIRED, "the token has expired"));
    }
    if claims.expires_s() > now_s + LONGEST_LIFE_S + CLOCK_LEEWAY_S {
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

fn signed_claims(token: &str, keys: &[Secret]) -> Result<serde_json::Value, Goodbye> {
    let refusal = |code, why: &str| Goodbye::new(code, format!("the token {why}"));
    let foreign = || refusal(CloseCode::TOKEN_INVALID, "is not a JWT signed with HS256");
    let decode = |part: &str| URL_SAFE_NO_PAD.decode(part).map_err(|_| foreign());
    let json = |part: &str| serde_json::from_slice::<serde_json::Value>(&decode(part)?).map_err(|_| foreign());
    if token.ends_with('.') {
        return Err(refusal(CloseCode::TOKEN_SIGNATURE, "is unsigned"));
    }
    let (signed, signature) = token.rsplit_once('.').ok_or_else(foreign)?;
    let (header, claims) = signed.rsplit_once('.').ok_or_else(foreign)?;
    if !is_plain_hs256(&json(header)?) {
        return Err(foreign());
    }
    let signature = decode(signature)?;
    if !keys.iter().any(|key| hmac::verify(&hs256(key), signed.as_bytes(), &signature).is_ok()) {
        return Err(refusal(CloseCode::TOKEN_SIGNATURE, "is signed by a key that this server does not have"));
    }
    json(claims)
}

/// RFC 7515 has a token refused if its `crit` names an extension that is not understood. The only one that is, `b64`,
/// may only say what is so by default.
fn is_plain_hs256(header: &serde_json::Value) -> bool {
    let (critical, is_encoded) = (&header["crit"], header.get("b64"));
    header["alg"] == "HS256"
        && is_encoded.is_none_or(|it| it == true)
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
            let signed = [&format!(r#"{{"alg":"HS256"{more}}}"#), "{}"].map(|it| URL_SAFE_NO_PAD.encode(it)).join(".");
            let signature = URL_SAFE_NO_PAD.encode(hmac::sign(&hs256(&key), signed.as_bytes()));
            signed_claims(&format!("{signed}.{signature}"), std::slice::from_ref(&key)).err().map(|it| it.code)
        };
        assert_eq!(["", r#","kid":"1""#, r#","crit":["b64"],"b64":true"#].map(refusal), [None; 3]);
        let refused = [r#","crit":["x"],"x":1"#, r#","crit":[]"#, r#","crit":["b64"]"#, r#","b64":false"#];
        assert_eq!(refused.map(refusal), [Some(CloseCode::TOKEN_INVALID); 4]);
    }
}
