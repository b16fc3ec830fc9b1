//! What every kind of room tells its clients.

use serde_json::{Value, json};
use tickback::protocol::{Audience, Notice, Player, Winner};

pub(crate) fn player(player: &Player) -> Value {
    json!({"id": player.id, "name": player.name, "team": player.team, "isBot": player.is_bot})
}

/// `None` for one that is newer than this crate.
pub(crate) fn notice(notice: &Notice) -> Option<Value> {
    Some(match notice {
        Notice::Joined(who) => json!({"type": "joined", "player": player(who)}),
        Notice::TeamChanged(who) => json!({"type": "teamChanged", "player": player(who)}),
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
