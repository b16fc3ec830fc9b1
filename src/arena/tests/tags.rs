//! Tests that a game cannot send a message with a tag below 64, since tickback reserves those tags for itself.

use super::*;
use crate::arena::wire::FIRST_OBJECTIVE_TAG;
use crate::sans_io::Status;

#[test]
fn an_objectives_message_with_a_reserved_tag_is_refused_and_harms_no_client() {
    let mut yard = Yard::new(json!({}), &[[0.0; 3]]);
    yard.events(A);
    for tag in 0..=FIRST_OBJECTIVE_TAG {
        let is_sent = yard.with_world(move |_, out| {
            out.broadcast(tag, &7u8);
            out.event(A, tag, &7u8);
            out.record(tag, &7u8);
            out.datagram(A, tag, &7u8)
        });
        assert_eq!(is_sent, tag == FIRST_OBJECTIVE_TAG);
    }
    yard.0.run(3 * ONE_WAY_TICKS);
    assert_eq!(*yard.0.status(A), Status::Joined);
    let events = yard.events(A);
    assert!(events.len() == 3 && events.iter().all(|event| matches!(event, Event::Custom { .. })), "{events:?}");
    // Each of the four calls was refused for each of the 64 reserved tags.
    assert_eq!(yard.0.counted("refused_tags"), Some(4 * 64));
}

#[test]
fn a_client_that_sends_a_reserved_tag_is_told_which_tags_are_allowed() {
    let mut yard = Yard::new(json!({}), &[[0.0; 3]]);
    yard.0.half(A).send(20, &7u8);
    yard.0.run(1);
    let Status::Closed(goodbye) = yard.0.status(A) else { panic!("the client is still open") };
    assert_eq!(goodbye.reason, "a message's tag must be from 64 to 255, and not 20");
}
