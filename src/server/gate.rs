//! Who may come in: tokens, each good for one use, and bans.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use sha2::{Digest, Sha256};

use super::token;
use crate::config::Secret;
use crate::hosting::Applicant;
use crate::lock;
use crate::net::rfc3339;
use crate::protocol::{CloseCode, Goodbye, Hello};

const MAX_SPENT_TOKENS: usize = 1 << 20;
const MAX_BANS: usize = 100_000;

/// A token's expiry and the hash of what was signed. In this order, the expired ones come first.
type TokenId = (i64, [u8; 32]);

#[derive(Clone, Debug)]
pub(super) struct Ban {
    /// In seconds since 1970. Without one, it lasts until a restart.
    pub(super) until_s: Option<i64>,
    pub(super) reason: String,
}

impl Ban {
    pub(super) fn goodbye(&self) -> Goodbye {
        let until = self
            .until_s
            .map(|until| format!(" until {}", rfc3339(until.saturating_mul(1_000_000))))
            .unwrap_or_default();
        Goodbye::new(CloseCode::BANNED, format!("banned{until}: {}", self.reason))
    }

    fn holds_at(&self, now_s: i64) -> bool {
        self.until_s.is_none_or(|until| now_s < until)
    }
}

pub(super) struct Gate {
    keys: Vec<Secret>,
    server_id: String,
    spent: Mutex<BTreeSet<TokenId>>,
    bans: Mutex<BTreeMap<Arc<str>, Ban>>,
}

/// A token that is in use. Unless it is spent on a place in a room, it can be tried again.
pub(super) struct Pass<'a>(&'a Gate, Option<TokenId>);

impl Pass<'_> {
    pub(super) fn spend(mut self) {
        self.1 = None;
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        self.1.inspect(|id| _ = lock(&self.0.spent).remove(id));
    }
}

impl Gate {
    pub(super) fn new(keys: Vec<Secret>, server_id: String) -> Gate {
        Gate { keys, server_id, spent: Mutex::default(), bans: Mutex::default() }
    }

    pub(super) fn check(&self, hello: &Hello, now_s: i64) -> Result<(Pass<'_>, Applicant), Goodbye> {
        let name = if hello.name.is_empty() { "player" } else { &hello.name };
        let (room, role, key) = (hello.room.clone(), hello.role, hello.rejoin_key);
        let mut applicant =
            Applicant { room, account: name.into(), name: name.into(), team: None, role, key, proven: false };
        // A rejoin key is its own proof. A ban removes the player, which voids the key.
        if key.is_some() {
            return Ok((Pass(self, None), applicant));
        }
        let pass = if self.keys.is_empty() { Pass(self, None) } else { self.take_token(hello, &mut applicant, now_s)? };
        self.ban_on(&applicant.account, now_s).map_or(Ok((pass, applicant)), Err)
    }

    pub(super) fn ban_on(&self, account: &str, now_s: i64) -> Option<Goodbye> {
        lock(&self.bans).get(account).filter(|ban| ban.holds_at(now_s)).map(Ban::goodbye)
    }

    /// Returns false if there are too many bans to keep another.
    pub(super) fn ban(&self, account: Arc<str>, ban: Ban, now_s: i64) -> bool {
        let mut bans = lock(&self.bans);
        if bans.len() >= MAX_BANS {
            bans.retain(|other, ban| *other != account && ban.holds_at(now_s));
        }
        let fits = bans.len() < MAX_BANS;
        bans.extend(fits.then_some((account, ban)));
        fits
    }

    /// Returns whether there was a ban.
    pub(super) fn pardon(&self, account: &str) -> bool {
        lock(&self.bans).remove(account).is_some()
    }

    pub(super) fn bans(&self, now_s: i64) -> Vec<(Arc<str>, Ban)> {
        lock(&self.bans)
            .iter()
            .filter(|(_, ban)| ban.holds_at(now_s))
            .map(|(account, ban)| (Arc::clone(account), ban.clone()))
            .collect()
    }

    fn take_token(&self, hello: &Hello, applicant: &mut Applicant, now_s: i64) -> Result<Pass<'_>, Goodbye> {
        let missing = || Goodbye::new(CloseCode::TOKEN_MISSING, "this server needs a join token");
        let token = hello.token.as_deref().ok_or_else(missing)?.trim();
        let claims = token::verify(token, &self.keys, &self.server_id, now_s as f64)?;
        if !hello.room.is_empty() && hello.room != claims.room {
            return Err(Goodbye::new(CloseCode::TOKEN_ROOM, "the token is for another room"));
        }
        // The signature is left out, since it may have more than one spelling.
        let signed = token.rsplit_once('.').map_or(token, |(signed, _)| signed);
        let id = (claims.expires_s().ceil() as i64, Sha256::digest(signed).into());
        let mut spent = lock(&self.spent);
        while spent.first().is_some_and(|&(expires_s, _)| expires_s < now_s) {
            spent.pop_first();
        }
        if spent.len() >= MAX_SPENT_TOKENS {
            return Err(Goodbye::new(CloseCode::SERVER_FULL, "too many tokens are in use"));
        }
        if !spent.insert(id) {
            return Err(Goodbye::new(CloseCode::TOKEN_USED, "the token has been used"));
        }
        let name = if hello.name.is_empty() { claims.sub.clone() } else { hello.name.clone() };
        *applicant = Applicant {
            room: claims.room,
            account: claims.sub.into(),
            name,
            team: claims.team,
            role: claims.role,
            key: None,
            proven: true,
        };
        Ok(Pass(self, Some(id)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ban_ends_at_its_time_or_never() {
        let gate = Gate::new(Vec::new(), String::new());
        for (account, until_s) in [("ada", Some(100)), ("bob", None)] {
            assert!(gate.ban(account.into(), Ban { until_s, reason: "aimbot".into() }, 0));
        }
        let refusal = |name: &str, now_s| gate.check(&Hello { name: name.into(), ..Hello::default() }, now_s).err();
        assert_eq!(refusal("ada", 99).unwrap().reason, "banned until 1970-01-01T00:01:40.000Z: aimbot");
        assert_eq!(refusal("ada", 100), None);
        assert_eq!(refusal("bob", i64::MAX).unwrap().reason, "banned: aimbot");
        assert_eq!(gate.bans(100).len(), 1);
    }
}
