//! The `World`'s methods about the level: its geometry, nodes, volumes (boxes that act on the players inside them) and
//! movers (lifts and doors).
//!
//! An objective (a game's own rules) also finds here the scene queries, with and without lag compensation, and the
//! methods that show visual effects to clients.

use super::World;
use crate::arena::hitreg::cues::{Cue, ShotEnd};
use crate::arena::hitreg::interest::PlayerSet;
use crate::arena::hitreg::probe::{Probe, Viewpoint};
use crate::arena::hitreg::rewound_world::RewoundWorld;
use crate::arena::hitreg::trace::Struck;
use crate::arena::level::{Mover, Pickup, Surface, Volume};

use crate::geometry::{Level, Ray, to_mm};
use crate::mode::{Node, Spawn};
use crate::protocol::PlayerId;
use crate::rewind::{HISTORY_TICKS, MoverRun};
use crate::time::View;

/// The most visual effects that an objective can ask for in one tick. This is far more than a client is sent.
const MAX_CUES: usize = 1024;

impl World {
    /// Returns the level's static collision mesh.
    pub fn level(&self) -> &Level {
        &self.rules.level
    }

    /// Returns the room's spawn points.
    pub fn spawns(&self) -> &[Spawn] {
        self.spawns.all()
    }

    /// Returns the definitions of the room's pickups, indexed by pickup number, whether or not each is present.
    pub fn pickups(&self) -> &[Pickup] {
        &self.rules.data.devices.pickups
    }

    /// Returns every node of the level's glTF file that has a name or is marked. A marked node, such as a door, is kept
    /// out of the static collision mesh.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// Returns the level's first node that is called `name`.
    pub fn node(&self, name: &str) -> Option<&Node> {
        self.nodes.iter().find(|node| node.name == name)
    }

    /// Returns the volumes that a player is touching. A dead player touches none.
    pub fn volumes_at(&self, id: PlayerId) -> impl Iterator<Item = &Volume> {
        let state =
            self.character(id).filter(|character| character.died.is_none()).map(|character| &character.avatar.state);
        let touches = move |volume: &&Volume| {
            state.is_some_and(|state| {
                volume.region.is_touched_between(&self.rules.class(state.class).movement, state, state)
            })
        };
        self.rules.data.devices.volumes.iter().filter(touches)
    }

    /// Returns the room's movers, such as lifts and doors, indexed by mover number.
    pub fn movers(&self) -> &[Mover] {
        &self.rules.data.devices.movers
    }

    /// Returns a mover's current displacement from its position in the level, in metres.
    pub fn mover_offset(&self, mover: u8) -> [f32; 3] {
        self.rules.solids(&self.runs, self.now).mover_offset(mover).into()
    }

    /// Starts every mover called `name` that is not on a timer, or holds the mover at its far end if it is already
    /// there. Call this in every tick to keep a door open. Returns whether there is any such mover.
    pub fn trigger(&mut self, name: &str) -> bool {
        let mut bits = 0u64;
        for (number, mover) in self.movers().iter().enumerate() {
            if mover.name() == name && mover.trigger().is_some() {
                bits |= 1 << number;
            }
        }
        self.triggered |= bits;
        bits != 0
    }

    /// Returns the first surface of the level or of a mover that `ray` hits within `range` metres. Movers are at their
    /// current positions. Players and entities are ignored: use [`probe`](Self::probe) for those.
    pub fn cast(&self, ray: &Ray, range: f32) -> Option<Surface> {
        self.rules.solids(&self.runs, self.now).cast(ray, range)
    }

    /// Returns a probe for ray casts and overlap tests against the level, players and entities, as they were at the end
    /// of the last recorded tick.
    pub fn probe(&self) -> Probe<'_> {
        let newest = self.history.newest().map(View::at);
        let rewound_world = newest.and_then(|view| RewoundWorld::new(&self.rules, &self.history, view, view.time()));
        Probe { rules: &self.rules, world: rewound_world, viewer: None, visible: PlayerSet::ALL }
    }

    /// Returns a probe of the world as a player saw it when sending the message that `viewpoint` came with, without
    /// that player's own body. This gives an ability of your own lag compensation. About a second after a viewpoint
    /// arrives, it has left the history, and its probe hits nothing.
    pub fn seen_from(&self, viewpoint: &Viewpoint) -> Probe<'_> {
        let rewound_world = RewoundWorld::new(&self.rules, &self.history, viewpoint.view, viewpoint.moment);
        Probe { rules: &self.rules, world: rewound_world, viewer: Some(viewpoint.player), visible: viewpoint.visible }
    }

    /// Shows clients a tracer of `weapon` along `ray`. The tracer ends at `struck`, the result of a cast, or else at
    /// the weapon's range. It is only a visual effect, and harms nobody.
    pub fn show_ray(&mut self, weapon: u8, ray: &Ray, struck: Option<Struck>) {
        let end = struck.map_or(ray.at(self.rules.weapon(weapon).range), |struck| struck.point);
        self.queue_cue(Cue::Tracer { weapon, from_mm: to_mm(ray.origin.into()), end: ShotEnd::new(end, struck) });
    }

    /// Shows clients an explosion of `weapon` at `centre`. It is only a visual effect, and harms nobody.
    pub fn show_blast(&mut self, weapon: u8, centre: [f32; 3]) {
        self.queue_cue(Cue::Blast { weapon, centre_mm: to_mm(centre.into()) });
    }

    /// Queues a visual effect for this tick's datagrams, unless there are already too many.
    fn queue_cue(&mut self, cue: Cue) {
        if self.cues.len() < MAX_CUES {
            self.cues.push(cue);
        }
    }

    /// Gives each triggered mover its run (timetable). Also clears each run that ended so long ago that neither a late
    /// input nor lag compensation can still refer to it.
    pub(crate) fn start_movers(&mut self) {
        let triggered = std::mem::take(&mut self.triggered);
        for (number, (run, mover)) in self.runs.iter_mut().zip(&self.rules.data.devices.movers).enumerate() {
            if triggered >> number & 1 == 1 {
                *run = mover.run_after_trigger(*run, self.now);
            } else if self.now > mover.return_tick(*run) + HISTORY_TICKS as u64 {
                *run = MoverRun::default();
            }
        }
    }
}
