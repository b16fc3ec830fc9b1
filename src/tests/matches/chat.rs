//! Tests of chat: who hears each line, and how many lines get through.

use super::*;
use crate::protocol::{Audience, ChatRefusal, Role, Say};

impl Guest {
    async fn chat(&self, audience: Audience, text: &str) {
        self.client.lock().unwrap().say(audience, text).unwrap();
        wait(0.25).await;
    }

    /// Returns each line or refusal that this client has received since the last call.
    fn heard(&self) -> Vec<Result<String, ChatRefusal>> {
        let line = |notice| match notice {
            Notice::Chat(chat) => Some(Ok(format!("{}: {}", chat.name, chat.text))),
            Notice::ChatRefused(refusal) => Some(Err(refusal)),
            _ => None,
        };
        self.client.lock().unwrap().half().unwrap().notices.drain(..).filter_map(line).collect()
    }
}

#[tokio::test(start_paused = true)]
async fn a_line_reaches_its_audience_as_plain_text_and_a_spectators_reaches_no_player() {
    let venue = Venue::new("chat = true");
    let (ada, amy, bob) = (venue.enter("ada", 0).await, venue.enter("amy", 0).await, venue.enter("bob", 1).await);
    let eve = venue.present(&Claims { role: Role::Spectator, ..venue.claims("eve", "honour/final") }).await;
    ada.chat(Audience::Everyone, "hello\x1b[2J").await;
    ada.chat(Audience::Team, "left").await;
    eve.chat(Audience::Everyone, "she is on the left").await;
    bob.chat(Audience::Everyone, "cheat!").await;
    bob.chat(Audience::Everyone, "  ").await;
    let [hello, left, tip] =
        ["ada: hello\u{fffd}[2J", "ada: left", "eve: she is on the left"].map(|it| Ok(it.to_owned()));
    assert_eq!([ada.heard(), amy.heard()], [[hello.clone(), left.clone()], [hello.clone(), left]]);
    assert_eq!([bob.heard(), eve.heard()], [[hello.clone(), Err(ChatRefusal::NotAllowed)], [hello, tip]]);
    assert_eq!(ada.client.lock().unwrap().say(Audience::Team, &"x".repeat(257)), Err(ChatRefusal::TooLong));

    let silent = Venue::new("");
    let ada = silent.enter("ada", 0).await;
    ada.chat(Audience::Everyone, "hello").await;
    assert_eq!(ada.heard(), [Err(ChatRefusal::Off)]);
}

#[tokio::test(start_paused = true)]
async fn a_flood_gets_four_lines_and_then_the_rate_through_even_if_it_reconnects() {
    let venue = Venue::new("chat = true\nchat_per_minute = 6");
    let (ada, bob) = (venue.enter("ada", 0).await, venue.enter("bob", 1).await);
    let (mut said, long) = (Vec::new(), "x".repeat(4000));
    Say { audience: Audience::Everyone, text: &long }.put(&mut said);
    ada.client.lock().unwrap().half().unwrap().unsent.push((said[0], said[3..].to_vec()));
    wait(0.25).await;
    assert_eq!(ada.heard(), [Err(ChatRefusal::TooLong)]);
    // The flood lasts for 65 s.
    for _ in 0..13 {
        (0..100).for_each(|_| ada.client.lock().unwrap().say(Audience::Everyone, "buy now").unwrap());
        wait(1.0).await;
        ada.drop_for(1).await;
        wait(3.75).await;
    }
    assert_eq!((bob.heard().len(), ada.status()), (4 + 6, Status::Joined));
}
