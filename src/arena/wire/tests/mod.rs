//! Tests of the arena's messages, and the helpers that those tests share.
//!
//! `golden` ties the bytes to the examples in `docs/protocol-arena.md`. `malformed` gives the decoders bytes that no
//! encoder writes. The other files write seeded random values, and check that the same values are read back.

mod bit_stream;
mod golden;
mod inputs;
mod malformed;
mod own_state;
mod snapshots;

use serde_json::{Value, json};

use super::{Baseline, SnapshotHead, SnapshotReader, SnapshotWriter};
use crate::arena::ArenaClient;
use crate::arena::hitreg::interest::PlayerSet;
use crate::arena::rules::{REVISION, Rules, SlotCounts};
use crate::protocol::{Malformed, Welcome};
use crate::rewind::{BodyState, History, MoverRun};
use crate::time::{Tick, View};

const PAGE: &str = include_str!("../../../../docs/protocol-arena.md");
/// The slots of the room that the page's examples come from.
const PAGE_SLOTS: SlotCounts = SlotCounts { players: 4, entities: 2 };

/// Returns the example of the rules' JSON that the page shows.
fn rules_on_the_page() -> Value {
    serde_json::from_str(PAGE.split_once("```json").unwrap().1.split_once("```").unwrap().0).unwrap()
}

/// Returns the client of player 0, in a room that has the page's rules and the built-in level.
fn client_of_the_page() -> ArenaClient {
    let level = Some(Rules::for_test(json!({})).level.clone());
    let rules_json = rules_on_the_page().to_string();
    ArenaClient::new(&Welcome { level, rules_json, revision: REVISION, ..Welcome::default() }).unwrap()
}

fn view(from: u64, to: u64, fraction: u8) -> View {
    View::new(Tick(from), Tick(to), fraction).unwrap()
}

/// All that one snapshot says, as plain values.
#[derive(Clone, Debug, PartialEq)]
struct Snapshot {
    head: SnapshotHead,
    /// Every mover's run, whether or not it has changed.
    runs: Vec<MoverRun>,
    /// Each listed slot with its body, in the order of the list.
    listed: Vec<(usize, Option<BodyState>)>,
    deferred: PlayerSet,
}

impl Snapshot {
    /// Returns a spectator's snapshot that lists nothing.
    fn empty(tick: u64, baseline: Option<u64>) -> Snapshot {
        let head = SnapshotHead { tick: Tick(tick), baseline: baseline.map(Tick), own: None };
        Snapshot { head, runs: Vec::new(), listed: Vec::new(), deferred: PlayerSet::NONE }
    }

    /// Returns the snapshot's bytes. `baseline_of` gives the tick in `history` that a slot is written against. A slot
    /// that is empty at that tick gets no baseline.
    fn encode(
        &self,
        slots: SlotCounts,
        history: &History,
        mut baseline_of: impl FnMut(usize) -> Option<Tick>,
    ) -> Vec<u8> {
        let mut bytes = Vec::new();
        let baseline_runs = self.head.baseline.map_or(&[][..], |tick| history.runs(tick));
        let mut writer = SnapshotWriter::new(&mut bytes, slots, &self.head, &self.runs, baseline_runs);
        for (slot, state) in &self.listed {
            let baseline = baseline_of(*slot).and_then(|tick| {
                Some(Baseline { age: self.head.tick.since(tick) as u8, state: history.body(tick, *slot)? })
            });
            writer.put(*slot, state.as_ref(), baseline);
        }
        writer.finish(self.deferred);
        bytes
    }

    /// Reads a snapshot's `body` against the baselines in `history`.
    fn decode(body: &[u8], slots: SlotCounts, history: &History) -> Result<Snapshot, Malformed> {
        let reader = SnapshotReader::new(body)?;
        let head = reader.head;
        let mut runs = Vec::new();
        let mut listed = Vec::new();
        let deferred = reader.read_world(slots, history, &mut runs, |slot, state| listed.push((slot, state)))?;
        Ok(Snapshot { head, runs, listed, deferred })
    }
}

fn empty_history(slots: SlotCounts) -> History {
    History::with_entities(slots.players, slots.entities)
}
