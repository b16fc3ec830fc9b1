//! Converts notices to JSON. A notice is an event that every kind of room has, such as a join, a match's end or chat.
//!
//! The web client hands notices to the game among its other events, both in a shooter and in a relay room (a rollback
//! room whose game only the clients simulate). `web/client/types/connection.ts` describes the JSON as `Notice` and
//! `Player`.

use serde_json::{Value, json};
use tickback::protocol::{Audience, Notice, Player, Winner};

/// Returns a player's id, name and team, and whether the player is a bot.
pub(crate) fn player_to_json(player: &Player) -> Value {
    json!({"id": player.id, "name": player.name, "team": player.team, "isBot": player.is_bot})
}

/// Returns `notice` as an object whose `type` names it, or `None` for a kind of notice that this crate does not know.
/// `left` means that a player has gone for good, and its `code` says why. `dropped` means that a player has lost the
/// connection but keeps the slot, and `returned` that the player has reconnected. The `scores` of `matchEnded` are by
/// player id.
pub(crate) fn notice_to_json(notice: &Notice) -> Option<Value> {
    Some(match notice {
        Notice::Joined(player) => json!({"type": "joined", "player": player_to_json(player)}),
        Notice::TeamChanged(player) => json!({"type": "teamChanged", "player": player_to_json(player)}),
        Notice::Left(id, code) => json!({"type": "left", "id": id, "code": code.name()}),
        Notice::Dropped(id) => json!({"type": "dropped", "id": id}),
        Notice::Returned(id) => json!({"type": "returned", "id": id}),
        Notice::MatchStarted(id) => json!({"type": "matchStarted", "matchId": id}),
        Notice::MatchEnded(reason, scores) => {
            let scores = Value::from_iter(scores.iter().map(|(id, score)| json!({"id": id, "score": score})));
            json!({"type": "matchEnded", "reason": reason.name(), "scores": scores})
        }
        Notice::Won(Winner::Team(team)) => json!({"type": "won", "team": team, "player": null}),
        Notice::Won(Winner::Player(id)) => json!({"type": "won", "team": null, "player": id}),
        Notice::Chat(chat) => {
            let audience = match chat.audience {
                Audience::Everyone => "everyone",
                Audience::Team => "team",
                _ => "spectators",
            };
            json!({"type": "chat", "from": chat.from, "name": chat.name, "text": chat.text, "audience": audience})
        }
        Notice::ChatRefused(refusal) => json!({"type": "chatRefused", "reason": refusal.to_string()}),
        _ => return None,
    })
}
