//! A connection to a room of any kind, behind `TickbackConnection`.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use godot::prelude::*;
use tickback::arena::ArenaClient;
use tickback::client::{Client, Join, SimulatedLink, Status, Trust};
use tickback::geometry::Level;
use tickback::protocol::{Audience, ChatRefusal, Notice, Winner};
use tickback::rollback::RelayHalf;

use crate::plain::{Plain, list, or_null, problem, record, table};
use crate::{endings, objectives};

enum AnyClient {
    Arena(Box<Client<ArenaClient>>),
    Relay(Box<Client<RelayHalf>>),
}

/// What `$then` gives for the client, whichever half it has. It is `None` with no client.
macro_rules! with_client {
    ($any:expr, |$client:ident| $then:expr) => {
        match $any {
            Some(AnyClient::Arena($client)) => Some($then),
            Some(AnyClient::Relay($client)) => Some($then),
            None => None,
        }
    };
}

#[derive(GodotClass)]
#[class(init)]
pub(crate) struct TickbackNativeConnection {
    client: Option<AnyClient>,
    link: SimulatedLink,
    levels: Vec<Arc<Level>>,
}

#[godot_api]
impl TickbackNativeConnection {
    #[func]
    fn offer_level(&mut self, bytes: PackedByteArray) -> GString {
        problem(Level::from_bytes(bytes.as_slice()).map(|level| self.levels.push(Arc::new(level))))
    }

    /// `node` has the properties of a `TickbackConnection`.
    #[func]
    fn open_arena(&mut self, node: VarDictionary) -> GString {
        let client = self.join(&node).and_then(|join| Ok(Client::connect(join, objectives::client)?));
        problem(client.map(|client| self.client = Some(AnyClient::Arena(Box::new(client)))))
    }

    #[func]
    fn open_relay(&mut self, node: VarDictionary) -> GString {
        let client = self.join(&node).and_then(|join| Ok(Client::connect(join, RelayHalf::new)?));
        problem(client.map(|client| self.client = Some(AnyClient::Relay(Box::new(client)))))
    }

    #[func]
    fn close(&mut self) {
        with_client!(self.client.take(), |client| endings::CLIENTS.begin(|| client.leave()));
    }

    #[func]
    fn simulate(&self, round_trip_ms: f64, jitter_ms: f64, loss: f32) {
        let time = |ms: f64| Duration::try_from_secs_f64(ms / 1000.0).unwrap_or_default();
        self.link.set(time(round_trip_ms), time(jitter_ms), loss);
    }

    /// Returns a `TickbackConnection.Status`.
    #[func]
    fn update(&mut self) -> i64 {
        match with_client!(&mut self.client, |client| client.update()) {
            None | Some(Status::Closed(_)) => 0,
            Some(Status::Joined) => 2,
            Some(Status::Loading) => 3,
            Some(Status::Reconnecting) => 4,
            Some(_) => 1,
        }
    }

    #[func]
    fn goodbye(&self) -> Variant {
        match with_client!(&self.client, |client| client.status()) {
            Some(Status::Closed(goodbye)) => record! { code: goodbye.code.name(), reason: goodbye.reason },
            _ => Variant::nil(),
        }
    }

    #[func]
    fn download(&self) -> Variant {
        let download = with_client!(&self.client, |client| client.download()).flatten();
        or_null(download.map(|it| record! { received: it.received, total: it.total }))
    }

    #[func]
    fn welcome(&self) -> Variant {
        or_null(with_client!(&self.client, |client| client.welcome()).flatten().map(|welcome| {
            record! {
                id: welcome.player.id,
                room: welcome.room,
                mode: welcome.mode,
                map: welcome.map.as_deref(),
            }
        }))
    }

    #[func]
    fn players(&self) -> Variant {
        with_client!(&self.client, |client| list(client.players())).unwrap_or_else(|| VarArray::new().to_variant())
    }

    #[func]
    fn link_stats(&self) -> Variant {
        or_null(with_client!(&self.client, |client| client.link_stats()).flatten().map(|link| {
            record! {
                round_trip_ms: link.round_trip.as_secs_f64() * 1000.0,
                sent_packets: link.sent_packets,
                lost_packets: link.lost_packets,
                sent_bytes: link.sent_bytes,
                received_bytes: link.received_bytes,
            }
        }))
    }

    #[func]
    fn say(&mut self, text: String, to_team: bool) -> GString {
        let audience = if to_team { Audience::Team } else { Audience::Everyone };
        let said = with_client!(&mut self.client, |client| client.say(audience, &text));
        problem(said.unwrap_or(Err(ChatRefusal::NotConnected)))
    }
}

impl TickbackNativeConnection {
    pub(crate) fn arena(&mut self) -> Option<&mut ArenaClient> {
        if let Some(AnyClient::Arena(client)) = &mut self.client { client.half() } else { None }
    }

    pub(crate) fn relay(&mut self) -> Option<&mut RelayHalf> {
        if let Some(AnyClient::Relay(client)) = &mut self.client { client.half() } else { None }
    }

    pub(crate) fn is_of_mode(&self, mode: &str) -> bool {
        with_client!(&self.client, |client| client.welcome()).flatten().is_some_and(|welcome| welcome.mode == mode)
    }

    fn join(&mut self, node: &VarDictionary) -> Result<Join, Box<dyn Error>> {
        let text = |key: &str| node.get(key).map(|value| value.to_string().trim().to_owned()).unwrap_or_default();
        let flag = |key: &str| node.get(key).is_some_and(|value| value.booleanize());
        let trust = match (text("fingerprint"), text("authority")) {
            (fingerprint, _) if !fingerprint.is_empty() => Trust::fingerprint(&fingerprint)?,
            (_, authority) if !authority.is_empty() => Trust::authority(authority.as_bytes())?,
            _ if flag("insecure") => Trust::insecure()?,
            _ => Err("set `fingerprint` to the cert-sha256 that the server prints, or `insecure` for a test")?,
        };
        let mut join = Join::new(text("server"), trust, text("room")).name(text("player_name")).build(text("build"));
        if !text("token").is_empty() {
            join = join.token(text("token"));
        }
        if flag("spectator") {
            join = join.spectator();
        }
        if flag("simulates") {
            join = join.simulate(&self.link);
        }
        Ok(self.levels.drain(..).fold(join, Join::level))
    }
}

impl Drop for TickbackNativeConnection {
    fn drop(&mut self) {
        self.close();
    }
}

impl Plain for Notice {
    fn plain(&self) -> Variant {
        match self {
            Notice::Joined(player) => record! { type: "joined", player: player },
            Notice::TeamChanged(player) => record! { type: "team_changed", player: player },
            Notice::Left(id, code) => record! { type: "left", id: id, code: code.name() },
            Notice::Dropped(id) => record! { type: "dropped", id: id },
            Notice::Returned(id) => record! { type: "returned", id: id },
            Notice::MatchStarted(id) => record! { type: "match_started", id: id },
            Notice::MatchEnded(reason, scores) => {
                record! { type: "match_ended", reason: reason.name(), scores: table(scores.iter().copied()) }
            }
            Notice::Won(Winner::Team(team)) => record! { type: "won", team: team, player: -1 },
            Notice::Won(Winner::Player(id)) => record! { type: "won", team: -1, player: id },
            Notice::Chat(chat) => {
                let audience =
                    [Audience::Everyone, Audience::Team].iter().take_while(|&&it| it != chat.audience).count();
                let chat = record! { from: chat.from, name: chat.name, text: chat.text, audience: audience };
                record! { type: "chat", chat: chat }
            }
            Notice::ChatRefused(refusal) => record! { type: "chat_refused", reason: refusal.to_string() },
            _ => record! { type: "unknown" },
        }
    }
}
