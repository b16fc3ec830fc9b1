//! Who may come in: tokens, each good for one use, bans, and the rejoin keys of those who were removed.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use sha2::{Digest, Sha256};
use tokio::sync::oneshot;

use super::ledger::{Ban, Entry, Ledger, MAX_BANS, MAX_SPENT_TOKENS, TokenId};
use super::state::StateFile;
use super::token;
use crate::config::Secret;
use crate::hosting::Applicant;
use crate::lock;
use crate::protocol::{CloseCode, Goodbye, Hello, RejoinKey};

/// Past this many, the oldest is told only that its slot is no longer held.
const MAX_REVOKED_KEYS: usize = 4096;

/// Hears once a change is in the state file. It is `None` if there is no such file.
pub(super) type Saved = Option<oneshot::Receiver<()>>;

pub(super) struct Gate {
    keys: Vec<Secret>,
    server_id: String,
    /// Its spent tokens include those that are in use.
    ledger: Mutex<Ledger>,
    state: Option<StateFile>,
    /// The hash of each key, so that comparing tells nothing of it, and why it was revoked.
    revoked: Mutex<VecDeque<([u8; 32], Goodbye)>>,
}

/// A token that is in use. Unless it is spent on a place in a room, it can be tried again.
pub(super) struct Pass<'a>(&'a Gate, Option<TokenId>);

impl Pass<'_> {
    pub(super) fn spend(mut self) {
        self.1.take().and_then(|id| self.0.save(Entry::Spent(id)));
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        if let Some(id) = &self.1 {
            lock(&self.0.ledger).spent.remove(id);
        }
    }
}

impl Gate {
    pub(super) fn new(keys: Vec<Secret>, server_id: String, state: Option<(StateFile, Ledger)>) -> Gate {
        let (state, ledger) = state.unzip();
        Gate { keys, server_id, ledger: Mutex::new(ledger.unwrap_or_default()), state, revoked: Mutex::default() }
    }

    pub(super) fn check(&self, hello: &Hello, now_s: i64) -> Result<(Pass<'_>, Applicant), Goodbye> {
        let name = if hello.name.is_empty() { "player" } else { &hello.name };
        let (room, role, key) = (hello.room.clone(), hello.role, hello.rejoin_key);
        let mut applicant = Applicant {
            room,
            account: name.into(),
            name: name.into(),
            team: None,
            role,
            key,
            proven: false,
            is_bot: false,
        };
        // A rejoin key is its own proof.
        let needs_token = key.is_none() && !self.keys.is_empty();
        let pass = if needs_token { self.take_token(hello, &mut applicant, now_s)? } else { Pass(self, None) };
        self.objection(&applicant, now_s).map_or(Ok((pass, applicant)), Err)
    }

    /// What a moderator has against an applicant. A ban removes the player, and so revokes its key.
    pub(super) fn objection(&self, applicant: &Applicant, now_s: i64) -> Option<Goodbye> {
        let Some(hash) = applicant.key.map(Sha256::digest) else {
            return lock(&self.ledger).bans.get(&applicant.account).filter(|ban| ban.holds_at(now_s)).map(Ban::goodbye);
        };
        lock(&self.revoked).iter().find(|(revoked, _)| hash == *revoked).map(|(_, goodbye)| goodbye.clone())
    }

    /// Remembers why a key's holder was removed, since it may not have been there to hear.
    pub(super) fn revoke(&self, key: RejoinKey, goodbye: Goodbye) {
        let mut revoked = lock(&self.revoked);
        revoked.truncate(MAX_REVOKED_KEYS - 1);
        revoked.push_front((Sha256::digest(key).into(), goodbye));
    }

    /// `None` if there are too many bans to keep another.
    pub(super) fn ban(&self, account: Arc<str>, ban: Ban, now_s: i64) -> Option<Saved> {
        let mut ledger = lock(&self.ledger);
        if ledger.bans.len() >= MAX_BANS {
            ledger.forget_expired_bans(now_s);
        }
        let fits = ledger.bans.len() < MAX_BANS || ledger.bans.contains_key(&account);
        fits.then(|| self.enter(&mut ledger, Entry::Ban(account, ban)))
    }

    /// `None` if there was no ban.
    pub(super) fn pardon(&self, account: Arc<str>) -> Option<Saved> {
        let mut ledger = lock(&self.ledger);
        ledger.bans.contains_key(&account).then(|| self.enter(&mut ledger, Entry::Pardon(account)))
    }

    pub(super) fn bans(&self, now_s: i64) -> Vec<(Arc<str>, Ban)> {
        let ledger = lock(&self.ledger);
        let bans = ledger.bans.iter().filter(|(_, ban)| ban.holds_at(now_s));
        bans.map(|(account, ban)| (Arc::clone(account), ban.clone())).collect()
    }

    pub(super) fn close(&self, deadline: Instant) {
        if let Some(state) = &self.state {
            state.close(deadline);
        }
    }

    fn enter(&self, ledger: &mut Ledger, entry: Entry) -> Saved {
        ledger.apply(entry.clone());
        self.save(entry)
    }

    fn save(&self, entry: Entry) -> Saved {
        self.state.as_ref().map(|state| state.save(entry))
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
        let mut ledger = lock(&self.ledger);
        ledger.forget_expired_tokens(now_s);
        if ledger.spent.len() >= MAX_SPENT_TOKENS {
            return Err(Goodbye::new(CloseCode::SERVER_FULL, "too many tokens are in use"));
        }
        if !ledger.spent.insert(id) {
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
            is_bot: false,
        };
        Ok(Pass(self, Some(id)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ban_ends_at_its_time_or_never() {
        let gate = Gate::new(Vec::new(), String::new(), None);
        for (account, until_s) in [("ada", Some(100)), ("bob", None)] {
            assert!(gate.ban(account.into(), Ban { until_s, reason: "aimbot".into() }, 0).is_some());
        }
        let refusal = |name: &str, now_s| gate.check(&Hello { name: name.into(), ..Hello::default() }, now_s).err();
        assert_eq!(refusal("ada", 99).unwrap().reason, "banned until 1970-01-01T00:01:40.000Z: aimbot");
        assert_eq!(refusal("ada", 100), None);
        assert_eq!(refusal("bob", i64::MAX).unwrap().reason, "banned: aimbot");
        assert_eq!(gate.bans(100).len(), 1);
    }
}
