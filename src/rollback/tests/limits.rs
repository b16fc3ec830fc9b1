//! Tests of inputs and states that are too large to send.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::rig::Rig;
use crate::Rng;
use crate::mode::SyncTest;
use crate::protocol::PlayerId;
use crate::rollback::{Game, Refereed, synctest};
use crate::sans_io::Status;

/// A game that breaks the size limits that its settings choose.
#[derive(Clone, Serialize, Deserialize)]
struct Oversized {
    frame: u32,
    settings: OversizedSettings,
    padding: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct OversizedSettings {
    /// Whether the state is 700 kB from frame 100 to frame 299.
    state: bool,
    /// The frame from which the bots make an input of 43 bytes.
    input_from: Option<u32>,
}

impl Game for Oversized {
    type Input = Option<([u8; 32], [u8; 10])>;
    type Settings = OversizedSettings;

    fn new(settings: &OversizedSettings, _: usize, _: u64) -> Oversized {
        Oversized { frame: 0, settings: settings.clone(), padding: String::new() }
    }

    fn step(&mut self, _: &[Option<Self::Input>]) {
        self.frame += 1;
        self.padding = "x".repeat(if self.settings.state && (100..300).contains(&self.frame) { 700_000 } else { 0 });
    }

    fn state_hash(&self) -> u64 {
        self.frame.into()
    }

    fn bot_input(&self, _: PlayerId, _: Self::Input, _: &mut Rng) -> Self::Input {
        self.settings.input_from.filter(|&from| self.frame + 1 >= from).map(|_| Default::default())
    }
}

/// Runs the sync test with `settings`, and returns the text of its divergence.
fn sync_test_error(settings: OversizedSettings) -> String {
    synctest::<Oversized>(&settings, 2, &SyncTest { frames: 110, ..SyncTest::default() })
        .divergence
        .unwrap()
        .to_string()
}

#[test]
fn the_sync_test_names_the_limit_that_an_input_or_a_state_outgrows() {
    assert_eq!(
        sync_test_error(OversizedSettings { state: false, input_from: Some(50) }),
        "frame 50 of seed 0: an input encodes to 43 bytes, and the limit is 32"
    );
    assert_eq!(
        sync_test_error(OversizedSettings { state: true, input_from: None }),
        "frame 100 of seed 0: the state encodes to 700006 bytes, and the limit is 262080"
    );
}

#[test]
fn a_client_that_makes_too_long_an_input_is_closed_with_the_limit() {
    let mut rig =
        Rig::<Oversized>::new(&Refereed::<Oversized>::new("swollen"), json!({"input_from": 50}), &[(1, 0.0); 2]);
    rig.run(120);
    let Status::Closed(goodbye) = rig.status(PlayerId(0)) else { panic!("it plays on") };
    assert_eq!(goodbye.reason, "an input encodes to 43 bytes, and the limit is 32");
}

#[test]
fn a_state_too_large_to_send_is_counted_and_the_joiner_waits_until_it_has_shrunk() {
    let mut rig = Rig::<Oversized>::new(&Refereed::<Oversized>::new("swollen"), json!({"state": true}), &[(1, 0.0); 2]);
    rig.run(200);
    rig.join(128, (1, 0.0));
    rig.run(100);
    assert_eq!(*rig.status(PlayerId(128)), Status::Joined);
    assert_eq!((rig.client(128).stats().frames, rig.counted("oversized_events")), (0, 2));
    rig.run(150);
    rig.assert_in_step();
}
