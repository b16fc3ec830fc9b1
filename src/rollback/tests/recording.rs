//! Tests that the records which a refereed room writes are enough to replay its match.

use serde_json::json;

use super::Mixer;
use super::rig::Rig;
use crate::protocol::Messages;
use crate::rollback::record::{self, Key, Step};
use crate::rollback::wire::{Cell, Row};
use crate::rollback::{Game, Refereed};

#[test]
fn each_segment_replays_alone_to_the_recorded_hashes() {
    let mut rig = Rig::<Mixer>::new(&Refereed::<Mixer>::new("mixer"), json!({}), &[(1, 0.0), (4, 0.0)]);
    let (mut frames, mut replaced) = (0, 0);
    for second in 0..5 {
        rig.link(1).frozen = second == 3;
        let out = &mut rig.room.live.out;
        (out.records, out.is_key_frame) = (Some(Vec::new()), true);
        rig.run(1);
        rig.room.live.out.is_key_frame = false;
        rig.run(59);
        let mut records = Messages::new(rig.room.live.out.records.as_ref().unwrap()).map(Result::unwrap);
        let key: Key<'_> = records.next().filter(|first| first.tag == record::KEY).unwrap().decode().unwrap();
        let mut game: Mixer = postcard::from_bytes(key.state.unwrap().0).unwrap();
        for (index, step) in (1..).zip(records) {
            let Step { frame, row: mut cells, hash } = step.decode().unwrap();
            let row = Row::take(&mut &*cells.0, key.players.into()).unwrap();
            game.step(row.inputs());
            assert_eq!((frame, hash), (key.frame + index, Some(game.state_hash().to_le_bytes())));
            frames += 1;
            replaced += (0..key.players).map(|_| u64::from(Cell::take(&mut cells.0).unwrap().replaced)).sum::<u64>();
        }
    }
    // The newest frames are still waiting for the inputs of the player who is four ticks away.
    assert_eq!((frames, replaced), (300 - 45 - 4, rig.counted("replaced_inputs")));
    assert!(replaced > 50);
}
