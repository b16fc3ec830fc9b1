//! The server's record of the bans in force and of the join tokens that have been used.
//!
//! A join token is good for one use, so a spent token is remembered until it expires. The code that admits clients
//! consults the ledger, and the state file keeps the ledger across restarts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::net::rfc3339;
use crate::protocol::{CloseCode, Goodbye};

/// The most spent tokens that are remembered. While there are this many, further tokens are refused.
pub(super) const MAX_SPENT_TOKENS: usize = 1 << 20;
pub(super) const MAX_BANS: usize = 100_000;

/// Identifies a join token by its expiry, in seconds since 1970, and the SHA-256 of its signed part. The expiry comes
/// first, so that expired tokens sort first.
pub(super) type TokenId = (i64, [u8; 32]);

/// A ban on one account.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Ban {
    /// The end of the ban, in seconds since 1970. If unset, the ban lasts until it is lifted or the ledger is lost.
    pub(super) until_s: Option<i64>,
    pub(super) reason: String,
}

impl Ban {
    /// Returns the end of the ban as RFC 3339 text, or `None` if the ban has no end.
    pub(super) fn until(&self) -> Option<String> {
        self.until_s.map(|until| rfc3339(until.saturating_mul(1_000_000)))
    }

    /// Returns the close code and reason that the banned player is sent.
    pub(super) fn goodbye(&self) -> Goodbye {
        let until = self.until().map(|until| format!(" until {until}")).unwrap_or_default();
        Goodbye::new(CloseCode::BANNED, format!("banned{until}: {}", self.reason))
    }

    /// Returns whether the ban is in force at `now_s`, in seconds since 1970.
    pub(super) fn is_active_at(&self, now_s: i64) -> bool {
        self.until_s.is_none_or(|until| now_s < until)
    }
}

/// One change to a ledger.
#[derive(Clone, Debug)]
pub(super) enum LedgerEntry {
    /// The account is banned.
    Ban(Arc<str>, Ban),
    /// The account's ban is lifted.
    Pardon(Arc<str>),
    /// The token has been used.
    Spent(TokenId),
}

/// The bans, by account, and the spent tokens. Either may include expired items that have not yet been forgotten.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Ledger {
    pub(super) bans: BTreeMap<Arc<str>, Ban>,
    pub(super) spent: BTreeSet<TokenId>,
}

impl Ledger {
    pub(super) fn apply(&mut self, entry: LedgerEntry) {
        match entry {
            LedgerEntry::Ban(account, ban) => _ = self.bans.insert(account, ban),
            LedgerEntry::Pardon(account) => _ = self.bans.remove(&account),
            LedgerEntry::Spent(id) => _ = self.spent.insert(id),
        }
    }

    /// Returns the entries that would rebuild this ledger from an empty ledger.
    pub(super) fn entries(&self) -> impl Iterator<Item = LedgerEntry> {
        let bans = self.bans.iter().map(|(account, ban)| LedgerEntry::Ban(Arc::clone(account), ban.clone()));
        bans.chain(self.spent.iter().copied().map(LedgerEntry::Spent))
    }

    /// Returns the number of bans and spent tokens together.
    pub(super) fn len(&self) -> usize {
        self.bans.len() + self.spent.len()
    }

    /// Removes the tokens that expired before `now_s`, in seconds since 1970, since nobody can use them again.
    pub(super) fn forget_expired_tokens(&mut self, now_s: i64) {
        while self.spent.first().is_some_and(|&(expires_s, _)| expires_s < now_s) {
            self.spent.pop_first();
        }
    }

    pub(super) fn forget_expired_bans(&mut self, now_s: i64) {
        self.bans.retain(|_, ban| ban.is_active_at(now_s));
    }
}
