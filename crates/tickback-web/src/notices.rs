//! Converts notices to JSON. A notice is an event that every kind of room has, such as a join, a match's end or chat.
//!
//! The clients of shooters and of relay rooms both return notices among their events. `web/client/types.ts` describes
//! the JSON as `Notice` and `Player`.

use serde_json::{Value, json};
use tickback::protocol::{Audience, Notice, Player, Winner};

/// Describes a member of the room.
pub(crate) fn player_to_json(player: &Player) -> Value {
    json!({"id": player.id, "name": player.name, "team": player.team, "isBot": player.is_bot})
}

/// Returns `notice` as an object whose `type` names it, or `None` for a kind of notice that this crate does not know.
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
