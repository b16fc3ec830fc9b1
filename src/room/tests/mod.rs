//! Tests of the room machine and its parts, with no server around them.

mod machine;
mod members;
mod stages;

use std::time::Duration;

use super::members::Members;
use super::standings::Match;
use super::*;
use crate::protocol::{PlayerId, Role};

fn s(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

fn applicant(account: &str) -> Applicant {
    Applicant { account: account.into(), name: account.into(), ..Applicant::default() }
}

/// Adds a member whose key is its id, sixteen times.
fn add(members: &mut Members, applicant: &Applicant) -> (u16, Option<u8>) {
    let player = members.place(applicant);
    members.add(player.clone(), applicant.account.clone(), [player.id.0 as u8; 16], None);
    (player.id.0, player.team)
}
