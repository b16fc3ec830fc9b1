//! The [`World`]'s level and movers, and ways to look at it all.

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

/// Far more than a client is sent in one tick.
const MAX_CUES: usize = 1024;

impl World {
    /// The level's mesh.
    pub fn level(&self) -> &Level {
        &self.rules.level
    }

    /// The room's spawn points.
    pub fn spawns(&self) -> &[Spawn] {
        self.spawns.all()
    }

    /// The room's pickups, by number.
    pub fn pickups(&self) -> &[Pickup] {
        &self.rules.data.devices.pickups
    }

    /// Every node of the level's file that has a name or is marked.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The first node of this name.
    pub fn node(&self, name: &str) -> Option<&Node> {
        self.nodes.iter().find(|node| node.name == name)
    }

    /// The volumes that a living player is touching.
    pub fn volumes_at(&self, id: PlayerId) -> impl Iterator<Item = &Volume> {
        let state = self.character(id).filter(|it| it.died.is_none()).map(|it| &it.avatar.state);
        let touches = move |volume: &&Volume| {
            state.is_some_and(|it| volume.region.is_crossed(&self.rules.class(it.class).movement, it, it))
        };
        self.rules.data.devices.volumes.iter().filter(touches)
    }

    /// The room's lifts and doors, by number.
    pub fn movers(&self) -> &[Mover] {
        &self.rules.data.devices.movers
    }

    /// How far a mover now is from its place in the level.
    pub fn mover_offset(&self, mover: u8) -> [f32; 3] {
        self.rules.solids(&self.runs, self.now).offset(mover).into()
    }

    /// Starts each mover of this name that is not on a timer, or holds it at its far end. Call it in every tick to keep
    /// a door open. Returns whether there is any.
    pub fn trigger(&mut self, name: &str) -> bool {
        let named = (0..).zip(self.movers()).filter(|(_, mover)| mover.name() == name && mover.trigger().is_some());
        let bits = named.fold(0, |bits, (number, _): (u32, _)| bits | 1 << number);
        self.triggered |= bits;
        bits != 0
    }

    /// The first surface of the level or a mover on `ray` within `range`, as they are now.
    pub fn cast(&self, ray: &Ray, range: f32) -> Option<Surface> {
        self.rules.solids(&self.runs, self.now).cast(ray, range)
    }

    /// Everything as the last tick left it, to cast or overlap against.
    pub fn probe(&self) -> Probe<'_> {
        let newest = self.history.newest().map(View::at);
        let sight = newest.and_then(|view| RewoundWorld::new(&self.rules, &self.history, view, view.time()));
        Probe { rules: &self.rules, sight, viewer: None, visible: PlayerSet::ALL }
    }

    /// Everything as a player saw it, itself aside: lag compensation for an ability of your own. A second after it
    /// came, a viewpoint is out of the history, and nothing is met.
    pub fn seen_from(&self, viewpoint: &Viewpoint) -> Probe<'_> {
        let sight = RewoundWorld::new(&self.rules, &self.history, viewpoint.view, viewpoint.moment);
        Probe { rules: &self.rules, sight, viewer: Some(viewpoint.player), visible: viewpoint.visible }
    }

    /// Shows everyone a ray of `weapon` that ends in what a cast has `struck`, or else at the weapon's range. It harms
    /// nobody.
    pub fn show_ray(&mut self, weapon: u8, ray: &Ray, struck: Option<Struck>) {
        let end = struck.map_or(ray.at(self.rules.weapon(weapon).range), |it| it.point);
        self.show(Cue::Tracer { weapon, from_mm: to_mm(ray.origin.into()), end: ShotEnd::new(end, struck) });
    }

    /// Shows everyone a blast of `weapon`. It harms nobody.
    pub fn show_blast(&mut self, weapon: u8, centre: [f32; 3]) {
        self.show(Cue::Blast { weapon, centre_mm: to_mm(centre.into()) });
    }

    fn show(&mut self, cue: Cue) {
        if self.cues.len() < MAX_CUES {
            self.cues.push(cue);
        }
    }

    /// Publishes the runs of the movers that have been triggered, and forgets those that nobody can still be playing.
    pub(crate) fn start_movers(&mut self) {
        let triggered = std::mem::take(&mut self.triggered);
        for (number, (run, mover)) in self.runs.iter_mut().zip(&self.rules.data.devices.movers).enumerate() {
            if triggered >> number & 1 == 1 {
                *run = mover.triggered(*run, self.now);
            } else if self.now > mover.home(*run) + HISTORY_TICKS as u64 {
                *run = MoverRun::default();
            }
        }
    }
}
