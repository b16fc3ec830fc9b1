//! The server's access control: join tokens, bans, and the rejoin keys of members whom a moderator removed.
//!
//! Each connection task asks the [`Gate`] about its client's hello, and the admin API adds and lifts bans. A token is
//! good for one use. Bans and spent tokens are kept in the state file, if the server has one.
//!
//! A *join token* is a matchmaker's signed permission to join, and a *rejoin key* is the secret with which a client
//! returns to its slot. The *hello* is a client's first message, and a *goodbye* is the code and reason that refuse it.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use indexmap::IndexMap;
use sha2::{Digest, Sha256};
use tokio::sync::oneshot;

use super::ledger::{Ban, Ledger, LedgerEntry, MAX_BANS, MAX_SPENT_TOKENS, TokenId};
use super::state::StateFile;
use super::token;
use crate::config::Secret;
use crate::lock;
use crate::protocol::{CloseCode, Goodbye, Hello, RejoinKey, Role};
use crate::room::Applicant;

/// The most revoked keys that are remembered. The holder of an older key is told only that its slot has gone.
const MAX_REVOKED_KEYS: usize = 4096;

/// A channel that completes once a change is in the state file. It is `None` if the server has no state file.
pub(super) type Saved = Option<oneshot::Receiver<()>>;

/// The server's record of who may join.
pub(super) struct Gate {
    /// The keys that may sign tokens. With no keys, clients need no token.
    keys: Vec<Secret>,
    /// The name that a token's audience claim, `aud`, must have.
    server_id: String,
    /// The bans and the spent tokens. A token counts as spent here while its client is still joining.
    ledger: Mutex<Ledger>,
    state: Option<StateFile>,
    /// Each revoked rejoin key, oldest first, with its goodbye. Keys are hashed, so that a comparison's duration
    /// reveals nothing about them.
    revoked: Mutex<IndexMap<[u8; 32], Goodbye>>,
}

/// A joining client's claim on its token, which stops any other client from using that token. If the hold is dropped
/// before it is [spent](Self::spend), the token can be used again.
pub(super) struct TokenHold<'a> {
    gate: &'a Gate,
    /// `None` if the client needed no token.
    token: Option<TokenId>,
}

impl TokenHold<'_> {
    /// Uses the token up for good, because its client has got into its room.
    pub(super) fn spend(mut self) {
        if let Some(id) = self.token.take() {
            self.gate.save(LedgerEntry::Spent(id));
        }
    }
}

impl Drop for TokenHold<'_> {
    fn drop(&mut self) {
        if let Some(id) = &self.token {
            lock(&self.gate.ledger).spent.remove(id);
        }
    }
}

impl Gate {
    /// Returns a gate. `state` is the state file, with the ledger that was read from it.
    pub(super) fn new(keys: Vec<Secret>, server_id: String, state: Option<(StateFile, Ledger)>) -> Gate {
        let (state, ledger) = state.unzip();
        Gate { keys, server_id, ledger: Mutex::new(ledger.unwrap_or_default()), state, revoked: Mutex::default() }
    }

    /// Checks the token in `hello`, and the bans, at the Unix time `now_s`. Returns the hold on the token and the
    /// client's identity, or the goodbye that refuses the client.
    pub(super) fn check(&self, hello: &Hello, now_s: i64) -> Result<(TokenHold<'_>, Applicant), Goodbye> {
        // A rejoin key is its own proof.
        let needs_token = hello.rejoin_key.is_none() && !self.keys.is_empty();
        let (hold, applicant) = if needs_token {
            self.check_token(hello, now_s)?
        } else {
            let name = if hello.name.is_empty() { "player" } else { &hello.name };
            let applicant = Applicant {
                room: hello.room.clone(),
                account: name.into(),
                name: name.into(),
                role: hello.role,
                guests: if hello.role == Role::Player { hello.guests } else { 0 },
                rejoin_key: hello.rejoin_key,
                ..Applicant::default()
            };
            (TokenHold { gate: self, token: None }, applicant)
        };
        self.moderation_refusal(&applicant, now_s).map_or(Ok((hold, applicant)), Err)
    }

    /// Returns the goodbye for an applicant whose account is banned or whose rejoin key is revoked. A ban removes the
    /// member and revokes its key, so only the key is checked for an applicant that has one.
    pub(super) fn moderation_refusal(&self, applicant: &Applicant, now_s: i64) -> Option<Goodbye> {
        let Some(hash) = applicant.rejoin_key.map(Sha256::digest) else {
            return lock(&self.ledger)
                .bans
                .get(&applicant.account)
                .filter(|ban| ban.is_active_at(now_s))
                .map(Ban::goodbye);
        };
        lock(&self.revoked).get(&hash[..]).cloned()
    }

    /// Remembers why the holder of `key` was removed, since that member may have had no connection at the time.
    pub(super) fn revoke(&self, key: RejoinKey, goodbye: Goodbye) {
        let mut revoked = lock(&self.revoked);
        revoked.insert(Sha256::digest(key).into(), goodbye);
        if revoked.len() > MAX_REVOKED_KEYS {
            revoked.shift_remove_index(0);
        }
    }

    /// Bans `account`. Returns `None` if, at the Unix time `now_s`, too many bans are in force to keep another.
    pub(super) fn ban(&self, account: Arc<str>, ban: Ban, now_s: i64) -> Option<Saved> {
        let mut ledger = lock(&self.ledger);
        if ledger.bans.len() >= MAX_BANS {
            ledger.forget_expired_bans(now_s);
        }
        let fits = ledger.bans.len() < MAX_BANS || ledger.bans.contains_key(&account);
        fits.then(|| self.apply_and_save(&mut ledger, LedgerEntry::Ban(account, ban)))
    }

    /// Lifts the ban on `account`. Returns `None` if there was no ban.
    pub(super) fn pardon(&self, account: Arc<str>) -> Option<Saved> {
        let mut ledger = lock(&self.ledger);
        ledger.bans.contains_key(&account).then(|| self.apply_and_save(&mut ledger, LedgerEntry::Pardon(account)))
    }

    /// Returns the bans that are in force at the Unix time `now_s`, each with its account.
    pub(super) fn bans(&self, now_s: i64) -> Vec<(Arc<str>, Ban)> {
        let ledger = lock(&self.ledger);
        let bans = ledger.bans.iter().filter(|(_, ban)| ban.is_active_at(now_s));
        bans.map(|(account, ban)| (Arc::clone(account), ban.clone())).collect()
    }

    /// Closes the state file, and waits until `deadline` at most for its last writes.
    pub(super) fn close(&self, deadline: Instant) {
        if let Some(state) = &self.state {
            state.close(deadline);
        }
    }

    /// Applies `entry` to the ledger, and saves it.
    fn apply_and_save(&self, ledger: &mut Ledger, entry: LedgerEntry) -> Saved {
        ledger.apply(entry.clone());
        self.save(entry)
    }

    /// Queues `entry` for the state file, if there is one.
    fn save(&self, entry: LedgerEntry) -> Saved {
        self.state.as_ref().map(|state| state.save(entry))
    }

    /// Verifies the token in `hello` and puts a hold on it. Returns the hold, and the identity that the token gives.
    fn check_token(&self, hello: &Hello, now_s: i64) -> Result<(TokenHold<'_>, Applicant), Goodbye> {
        let missing = || Goodbye::new(CloseCode::TOKEN_MISSING, "this server needs a join token");
        let token = hello.token.as_deref().ok_or_else(missing)?.trim();
        let claims = token::verify(token, &self.keys, &self.server_id, now_s as f64)?;
        if !hello.room.is_empty() && hello.room != claims.room {
            return Err(Goodbye::new(CloseCode::TOKEN_ROOM, "the token is for another room"));
        }
        let guests = if claims.role == Role::Player { hello.guests } else { 0 };
        let allowed_players = claims.local_players.unwrap_or(1);
        if guests >= allowed_players {
            let asked = u16::from(guests) + 1;
            let reason = format!("the token's local_players is {allowed_players}, and the client asks for {asked}");
            return Err(Goodbye::new(CloseCode::TOKEN_INVALID, reason));
        }
        // The token's id leaves the signature out, since a signature may have more than one spelling.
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
        let applicant = Applicant {
            room: claims.room,
            account: claims.sub.into(),
            name,
            team: claims.team,
            role: claims.role,
            guests,
            rejoin_key: None,
            is_authenticated: true,
            is_bot: false,
        };
        Ok((TokenHold { gate: self, token: Some(id) }, applicant))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_admits_only_as_many_local_players_as_it_names() {
        let key = Secret::key(&"k".repeat(32), "test").unwrap();
        let gate = Gate::new(vec![key.clone()], "server".into(), None);
        let guests_admitted = |local_players, guests| {
            let claims = token::Claims { local_players, ..token::Claims::new("ada", "duel", "server", 100, 0) };
            let hello = Hello { token: token::sign(&claims, &key).ok(), guests, ..Hello::default() };
            gate.check(&hello, 0).map(|(_, applicant)| applicant.guests).map_err(|goodbye| goodbye.reason)
        };
        assert_eq!(
            [guests_admitted(None, 0), guests_admitted(Some(2), 0), guests_admitted(Some(2), 1)],
            [Ok(0), Ok(0), Ok(1)]
        );
        assert_eq!(guests_admitted(None, 1).unwrap_err(), "the token's local_players is 1, and the client asks for 2");
        assert!(guests_admitted(Some(2), u8::MAX).is_err());
    }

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
