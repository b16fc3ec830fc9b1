//! A harness whose clients are bots that keep every frame that they confirm.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::harness::Harness;
use crate::mode::{Bot, ClientHalf, Incompatible, Mode, Orders, Uplink};
use crate::protocol::{EndReason, MAX_PLAYERS, Malformed, Message, PlayerId, Role, Welcome};
use crate::rollback::bot::RollbackBot;
use crate::rollback::{Frame, Game, Stats};
use crate::time::Clock;

type Seen<G> = BTreeMap<Frame, (Vec<Option<<G as Game>::Input>>, u64)>;

pub(super) struct Client<G: Game> {
    pub(super) bot: RollbackBot<G>,
    pub(super) orders: Orders,
    pub(super) welcome: Welcome,
    seen: Arc<Mutex<Seen<G>>>,
}

impl<G: Game> Client<G> {
    fn new(welcome: &Welcome) -> Result<Client<G>, Incompatible> {
        let (mut bot, seen) =
            (RollbackBot::<G>::new(welcome, welcome.player.id.0.into())?, Arc::<Mutex<Seen<G>>>::default());
        let log = Arc::clone(&seen);
        bot.half.on_confirmed(move |confirmed| {
            log.lock().unwrap().insert(confirmed.frame, (confirmed.inputs.to_vec(), confirmed.game.state_hash()));
        });
        let orders = Orders { movement: "fight".into(), ..Orders::default() };
        Ok(Client { bot, orders, welcome: welcome.clone(), seen })
    }

    pub(super) fn stats(&self) -> Stats {
        self.bot.half.stats()
    }

    /// The inputs and hash of each frame that the game was told of.
    pub(super) fn seen(&self) -> Seen<G> {
        self.seen.lock().unwrap().clone()
    }
}

impl<G: Game> ClientHalf for Client<G> {
    fn receive(&mut self, message: Message<'_>) -> Result<(), Malformed> {
        self.bot.half.receive(message)
    }

    fn update(&mut self, clock: &Clock, uplink: &mut Uplink) {
        self.bot.half.update(clock, uplink);
    }

    /// It comes back as a new process would, remembering nothing.
    fn rejoined(&mut self) {
        *self = Client::new(&self.welcome).unwrap();
    }
}

pub(super) struct Rig<G: Game> {
    harness: Harness<Client<G>>,
    /// Those who are held to be in step.
    pub(super) ids: BTreeSet<u16>,
}

impl<G: Game> Deref for Rig<G> {
    type Target = Harness<Client<G>>;

    fn deref(&self) -> &Self::Target {
        &self.harness
    }
}

impl<G: Game> DerefMut for Rig<G> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.harness
    }
}

impl<G: Game> Rig<G> {
    /// A match that has been started, between players on links of these one-way ticks and losses.
    pub(super) fn new(mode: &impl Mode, mut table: Value, links: &[(u64, f32)]) -> Self {
        table["max_players"] = links.len().into();
        let mut rig = Rig { harness: Harness::new(mode, &table).unwrap(), ids: BTreeSet::new() };
        (0..).zip(links).for_each(|(id, &link)| rig.join(id, link));
        rig.start();
        rig
    }

    pub(super) fn join(&mut self, id: u16, (one_way_ticks, loss): (u64, f32)) {
        let role = if usize::from(id) < MAX_PLAYERS { Role::Player } else { Role::Spectator };
        assert_eq!(self.harness.join(role, None, Client::new), Ok(PlayerId(id)));
        let link = self.link(id);
        (link.one_way_ticks, link.loss) = (one_way_ticks, loss);
        self.ids.insert(id);
    }

    pub(super) fn leave(&mut self, id: u16) {
        self.ids.remove(&id);
        self.harness.leave(PlayerId(id));
    }

    pub(super) fn client(&mut self, id: u16) -> &mut Client<G> {
        self.half(PlayerId(id))
    }

    pub(super) fn link(&mut self, id: u16) -> &mut crate::harness::Conditions {
        self.conditions(PlayerId(id))
    }

    pub(super) fn stream_bytes(&mut self, id: u16) -> usize {
        self.event_bytes(PlayerId(id))
    }

    pub(super) fn counted(&self, name: &str) -> u64 {
        let known = ["desyncs", "replaced_inputs", "refused_inputs", "oversized_events"];
        assert!(known.contains(&name), "a room does not count {name}");
        self.harness.counted(name).unwrap_or(0)
    }

    /// Why the match ended, and the first two scores.
    pub(super) fn ended(&self) -> Option<(EndReason, [i32; 2])> {
        self.ending().map(|ending| (ending.reason, [0, 1].map(|id| ending.scores.get(id).map_or(0, |it| it.1))))
    }

    pub(super) fn run(&mut self, ticks: u64) {
        self.run_with(ticks, |_, client, now| client.bot.act(&client.orders, now.elapsed()));
    }

    /// Asserts that every client has nearly caught up, and agrees with the first on each frame that both confirmed.
    pub(super) fn assert_in_step(&mut self) {
        let logs: Vec<_> = self.ids.clone().into_iter().map(|id| self.client(id).seen()).collect();
        let newest = |log: &Seen<G>| log.keys().last().unwrap().0;
        for log in &logs {
            assert!(newest(log).abs_diff(newest(&logs[0])) < 30, "{} and {}", newest(log), newest(&logs[0]));
            assert!(log.iter().all(|(frame, seen)| logs[0].get(frame).is_none_or(|first| first == seen)));
        }
    }
}
