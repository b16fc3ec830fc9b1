//! The bans in force, and the tokens that have been spent.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::net::rfc3339;
use crate::protocol::{CloseCode, Goodbye};

pub(super) const MAX_SPENT_TOKENS: usize = 1 << 20;
pub(super) const MAX_BANS: usize = 100_000;

/// A token's expiry and the hash of what was signed. In this order, the expired ones come first.
pub(super) type TokenId = (i64, [u8; 32]);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Ban {
    /// In seconds since 1970. Without one, it lasts until it is lifted or forgotten.
    pub(super) until_s: Option<i64>,
    pub(super) reason: String,
}

impl Ban {
    pub(super) fn until(&self) -> Option<String> {
        self.until_s.map(|until| rfc3339(until.saturating_mul(1_000_000)))
    }

    pub(super) fn goodbye(&self) -> Goodbye {
        let until = self.until().map(|until| format!(" until {until}")).unwrap_or_default();
        Goodbye::new(CloseCode::BANNED, format!("banned{until}: {}", self.reason))
    }

    pub(super) fn holds_at(&self, now_s: i64) -> bool {
        self.until_s.is_none_or(|until| now_s < until)
    }
}

/// One change to a ledger.
#[derive(Clone, Debug)]
pub(super) enum Entry {
    Ban(Arc<str>, Ban),
    Pardon(Arc<str>),
    Spent(TokenId),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Ledger {
    pub(super) bans: BTreeMap<Arc<str>, Ban>,
    pub(super) spent: BTreeSet<TokenId>,
}

impl Ledger {
    pub(super) fn apply(&mut self, entry: Entry) {
        match entry {
            Entry::Ban(account, ban) => _ = self.bans.insert(account, ban),
            Entry::Pardon(account) => _ = self.bans.remove(&account),
            Entry::Spent(id) => _ = self.spent.insert(id),
        }
    }

    /// The entries that would make it again.
    pub(super) fn entries(&self) -> impl Iterator<Item = Entry> {
        let bans = self.bans.iter().map(|(account, ban)| Entry::Ban(Arc::clone(account), ban.clone()));
        bans.chain(self.spent.iter().copied().map(Entry::Spent))
    }

    pub(super) fn len(&self) -> usize {
        self.bans.len() + self.spent.len()
    }

    pub(super) fn forget_expired_tokens(&mut self, now_s: i64) {
        while self.spent.first().is_some_and(|&(expires_s, _)| expires_s < now_s) {
            self.spent.pop_first();
        }
    }

    pub(super) fn forget_expired_bans(&mut self, now_s: i64) {
        self.bans.retain(|_, ban| ban.holds_at(now_s));
    }
}
