//! Finds a graph, by trying manoeuvres from each place in the order in which the places were found.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::devices::{through_volumes, with_its_wait};
use super::manoeuvre::{Gait, Manoeuvre};
use super::trial::{Landing, Trials};
use super::{Graph, Link, Place, PlaceId, Stop};
use crate::arena::Step;
use crate::arena::level::Mover;
use crate::arena::rules::Rules;
use crate::geometry::Ray;

const MAX_PLACES: usize = 100_000;
/// In steps among a usual number of triangles. It is about ten seconds' worth.
const MAX_WORK: u64 = 8_000_000;
/// A step among this many triangles costs as much again, and a place among too many is not left.
const USUAL_TRIANGLES: u64 = 200;
const TOO_MANY_TRIANGLES: u64 = 20_000;
/// A level is surveyed in cells of a metre, unless that would make more than this many.
const USUAL_CELLS: f32 = 100_000.0;
/// Two places that are this near are one.
const SAME_M: f32 = 0.3;
/// Of one cell, at about one height: it may have a thin wall across it.
const MAX_ALIKE: usize = 3;
const DIRECTIONS: [[f32; 2]; 8] =
    [[1., 0.], [0., 1.], [-1., 0.], [0., -1.], [1., 1.], [-1., 1.], [-1., -1.], [1., -1.]];

pub(crate) struct Survey<'a> {
    trials: Trials<'a>,
    health: u32,
    pub(crate) graph: Graph,
    /// The place of each start, unless it is over nothing.
    pub(crate) starts: Vec<Option<PlaceId>>,
    /// How many places have their links.
    done: usize,
    work: u64,
    /// Whether any place has been left out.
    pub(crate) is_partial: bool,
}

impl<'a> Survey<'a> {
    pub(crate) fn new(rules: &'a Rules, class: u8, starts: &[[f32; 3]]) -> Survey<'a> {
        let (trials, health) = (Trials::new(rules, class), rules.class(class).health);
        let seen_from_above = |[a, b, c]: [Vec3; 3]| (b - a).xz().perp_dot((c - a).xz()).abs() / 2.0;
        let area: f32 = rules.level.triangles().map(|it| seen_from_above(it.map(Vec3::from))).sum();
        let [min, max] = rules.level.bounds().map(Vec3::from);
        let cell = (area.min(4.0 * (max - min).xz().element_product()) / USUAL_CELLS).sqrt().clamp(1.0, 4.0);
        let (cell, speed) = (cell.max(2.0 * trials.movement().radius), trials.movement().speed);
        let graph = Graph { places: Vec::new(), cell, by_cell: Default::default(), speed };
        let mut survey = Survey { trials, health, graph, starts: Vec::new(), done: 0, work: 0, is_partial: false };
        for &start in starts {
            let landing = survey.weigh(start.into()).and_then(|_| survey.trials.settle(start.into()));
            let place = landing.and_then(|mut landing| survey.place_for(&mut landing));
            survey.starts.push(place);
        }
        survey
    }

    /// Goes on until this many places have their links. Returns false if there is no more to do.
    pub(crate) fn advance(&mut self, places: usize) -> bool {
        while self.done < self.graph.places.len().min(places) {
            if self.work > MAX_WORK {
                self.is_partial = true;
                return false;
            }
            let (id, steps) = (self.done as PlaceId, self.trials.steps);
            if let Some(weight) = self.weigh(self.graph.place(id).feet) {
                self.explore(id);
                self.work += (self.trials.steps - steps) * weight;
            }
            self.done += 1;
        }
        self.done < self.graph.places.len()
    }

    pub(crate) fn finish(mut self) -> Graph {
        let hub = self.graph.hub(&self.starts);
        let returns = hub.map(|hub| self.graph.reaching(hub)).unwrap_or_default();
        for (place, returns) in self.graph.places.iter_mut().zip(returns) {
            place.is_trap = !returns;
            place.links.shrink_to_fit();
        }
        self.graph
    }

    /// What a step costs at `feet`, unless that is too much.
    fn weigh(&mut self, feet: Vec3) -> Option<u64> {
        let mut triangles = 0;
        self.trials.rules.level.gather([feet - 1.0, feet + 1.0], |_| triangles += 1);
        self.work += triangles / 16;
        self.is_partial |= triangles > TOO_MANY_TRIANGLES;
        (triangles <= TOO_MANY_TRIANGLES).then_some(1 + triangles / USUAL_TRIANGLES)
    }

    fn movers(&self) -> &'a [Mover] {
        &self.trials.rules.data.devices.movers
    }

    /// Near movers, it tries everything with them at home and then at their far ends.
    fn explore(&mut self, id: PlaceId) {
        let Place { feet, aboard, .. } = *self.graph.place(id);
        let gap = |mover: &Mover| feet.distance(feet.clamp(mover.sweep()[0], mover.sweep()[1]));
        let mut near: Vec<_> =
            (0..).zip(self.movers()).filter(|(_, it)| gap(it) < 2.0 * self.graph.cell + 1.0).collect();
        near.sort_by_key(|&(number, mover)| (gap(mover).to_bits(), number));
        let links = match (aboard, near.first()) {
            (Some(stop), _) => self.links_with(id, &[stop]).into_iter().chain(self.ride(id, stop)).collect(),
            (None, None) => self.links_with(id, &[]),
            (None, Some(&(mover, _))) => {
                let [home, far] = [false, true].map(|is_far| {
                    self.links_with(id, &Vec::from_iter(near.iter().map(|&(mover, _)| Stop { mover, is_far })))
                });
                let is_in = |links: &[Link], link: &Link| {
                    links.iter().any(|it| (it.to, it.is_plain) == (link.to, link.is_plain))
                };
                let only = |link: &Link, is_far| Link { needs: link.needs.or(Some(Stop { mover, is_far })), ..*link };
                let at_home = home.iter().map(|link| if is_in(&far, link) { *link } else { only(link, false) });
                at_home.chain(far.iter().filter(|link| !is_in(&home, link)).map(|link| only(link, true))).collect()
            }
        };
        let links: Vec<_> =
            links.into_iter().map(|link| with_its_wait(&self.trials, self.graph.place(id), link)).collect();
        let place = &mut self.graph.places[id as usize];
        place.is_open = links.iter().filter(|link| link.is_plain && link.toll == 0.0).count() >= DIRECTIONS.len();
        place.links = links;
    }

    fn links_with(&mut self, id: PlaceId, stops: &[Stop]) -> Vec<Link> {
        self.trials.arrange(stops);
        let (&Place { feet, aboard, .. }, mut links) = (self.graph.place(id), Vec::new());
        if self.trials.is_buried(feet, aboard) {
            return links;
        }
        let (cell, own) = (self.graph.cell, Vec2::from(self.graph.cell_of(feet).map(|it| it as f32)));
        for direction in DIRECTIONS.map(Vec2::from) {
            self.go_towards(id, (own + direction) * cell, &mut links);
        }
        for manoeuvre in through_volumes(&self.trials, feet, cell) {
            self.attempt(id, manoeuvre, &mut links);
        }
        links
    }

    /// Walks to the next cell. If that is blocked it jumps or crouches, and if it is a drop it leaps too.
    fn go_towards(&mut self, id: PlaceId, middle: Vec2, links: &mut Vec<Link>) {
        let (feet, movement) = (self.graph.place(id).feet, self.trials.movement());
        let alike = self
            .alike(middle.extend(feet.y).xzy())
            .min_by_key(|&it| self.graph.place(it).feet.distance(feet).to_bits());
        if let Some(link) = alike.and_then(|other| self.walk_back(id, other)) {
            return add(link, links);
        }
        let via = alike.map_or(middle, |other| self.graph.place(other).feet.xz());
        let end = self.attempt(id, Manoeuvre { gait: Gait::Walk, via }, links);
        let heading = (via - feet.xz()).normalize_or_zero().extend(0.0).xzy();
        let is_clear = |survey: &Survey<'_>, height: f32, metres: f32| {
            let ray = Ray { origin: (feet + Vec3::Y * height).into(), direction: heading.into() };
            survey.trials.solids().cast(&ray, metres).is_none()
        };
        let (reach, hop) = (via.distance(feet.xz()), movement.jump_speed / movement.gravity.max(0.1));
        let jumps = f32::from(movement.air_jumps.min(3)) + 1.0;
        let highest = jumps * movement.jump_speed * hop / 2.0;
        if end.is_none_or(|end| end.y < feet.y - 1.0) {
            let farthest = (jumps * 2.0 * hop * movement.speed + reach).min(12.0);
            let cell = self.graph.cell;
            for metres in (2..).map(|cells| cells as f32 * cell).take_while(|&metres| metres < farthest) {
                let down =
                    Ray { origin: (feet + heading * metres + Vec3::Y * highest).into(), direction: [0.0, -1.0, 0.0] };
                if self.trials.solids().cast(&down, highest + 1.0).is_some() && is_clear(self, highest + 0.2, metres) {
                    let via = (feet + heading * (metres + movement.radius)).xz();
                    if self
                        .attempt(id, Manoeuvre { gait: Gait::Leap, via }, links)
                        .is_some_and(|it| it.y > feet.y - 1.0)
                    {
                        break;
                    }
                }
            }
        } else if end.is_some_and(|end| end.xz().distance(via) > SAME_M) {
            if movement.gravity > 0.0 && is_clear(self, highest + movement.radius, reach) {
                self.attempt(id, Manoeuvre { gait: Gait::Jump, via }, links);
            }
            if is_clear(self, movement.crouch_height / 2.0, reach + movement.radius) {
                self.attempt(id, Manoeuvre { gait: Gait::Crouch, via }, links);
            }
        }
    }

    /// A level walk in the open can be taken the other way, with no trial.
    fn walk_back(&self, id: PlaceId, other: PlaceId) -> Option<Link> {
        let (here, there) = (self.graph.place(id), self.graph.place(other));
        let link = there.links.iter().find(|link| link.to == id && there.is_open && link.is_plain)?;
        let manoeuvre = Manoeuvre { gait: Gait::Walk, via: there.feet.xz() };
        ((here.feet.y - there.feet.y).abs() < 0.02).then_some(Link { to: other, manoeuvre, ..*link })
    }

    /// Adds the link that a manoeuvre makes, if any, and returns where it ends.
    fn attempt(&mut self, id: PlaceId, manoeuvre: Manoeuvre, links: &mut Vec<Link>) -> Option<Vec3> {
        let Place { feet, crouched, aboard, .. } = *self.graph.place(id);
        let start = self.trials.standing(feet, crouched, manoeuvre);
        let mut landing = self.trials.play(start, manoeuvre).filter(|landing| landing.damage < self.health)?;
        let end = Vec3::from(landing.state.position());
        let is_a_walk = matches!(manoeuvre.gait, Gait::Walk | Gait::Crouch) && !landing.has_left_the_ground;
        if end.distance(feet) > SAME_M
            && let Some(to) = self.place_for(&mut landing).filter(|&to| to != id)
        {
            let (needs, there) = (self.graph.place(to).aboard.or(aboard), self.graph.place(to).feet);
            let is_plain = is_a_walk && manoeuvre.gait == Gait::Walk && end.distance(there) < SAME_M;
            let seconds =
                if is_plain { feet.distance(there) / self.graph.speed } else { landing.ticks as f32 * Step::SECONDS };
            let toll = 30.0 * landing.damage as f32 / self.health as f32 + if is_a_walk { 0.0 } else { 0.4 };
            add(Link { to, manoeuvre, seconds, toll, is_plain, needs, is_doubtful: false }, links);
        }
        Some(end)
    }

    /// From well inside a lift to the same spot at its other stop.
    fn ride(&mut self, id: PlaceId, stop: Stop) -> Option<Link> {
        let (mover, feet) = (&self.movers()[usize::from(stop.mover)], self.graph.place(id).feet);
        let (travel, [min, max]) = (Vec3::from(mover.travel()), mover.mesh().bounds().map(Vec3::from));
        let (at_home, there) = if stop.is_far { (feet - travel, feet - travel) } else { (feet, feet + travel) };
        let margin = ((max - min).xz() / 2.0 - self.graph.cell / 2.0).min(Vec2::splat(self.trials.movement().radius));
        if at_home.xz().cmplt(min.xz() + margin).any() || at_home.xz().cmpgt(max.xz() - margin).any() {
            return None;
        }
        let up = Vec3::Y * self.trials.movement().height;
        let needs = Some(Stop { is_far: !stop.is_far, ..stop });
        self.trials.arrange(needs.as_slice());
        let mut landing = self.trials.settle(there).filter(|it| self.trials.aboard(&it.state) == needs)?;
        let is_clear =
            |share: f32| !self.trials.rules.level.blocks((feet + up * share).into(), (there + up * share).into());
        let to = [0.3, 1.0].into_iter().all(is_clear).then_some(()).and_then(|()| self.place_for(&mut landing))?;
        let (manoeuvre, (seconds, _)) = (Manoeuvre { gait: Gait::Ride, via: there.xz() }, mover.timing());
        Some(Link { to, manoeuvre, seconds, toll: 0.0, is_plain: false, needs, is_doubtful: false })
    }

    /// The place where a manoeuvre has ended: one that is there, or is a few more steps away in its cell, or a new one.
    fn place_for(&mut self, landing: &mut Landing) -> Option<PlaceId> {
        let (feet, aboard) = (Vec3::from(landing.state.position()), self.trials.aboard(&landing.state));
        let is_here =
            |&id: &PlaceId| self.graph.place(id).feet.distance(feet) < SAME_M && self.graph.place(id).aboard == aboard;
        if let Some(id) = self.alike(feet).find(is_here) {
            return Some(id);
        }
        let alike: Vec<_> = self.alike(feet).filter(|&id| self.graph.place(id).aboard == aboard).collect();
        for &id in &alike {
            let there = self.graph.place(id).feet;
            let more = self.trials.play(landing.state, Manoeuvre { gait: Gait::Walk, via: there.xz() });
            if let Some(more) =
                more.filter(|it| !it.has_left_the_ground && there.distance(it.state.position().into()) < SAME_M)
            {
                landing.ticks += more.ticks;
                return Some(id);
            }
        }
        self.is_partial |= self.graph.places.len() == MAX_PLACES;
        if alike.len() >= MAX_ALIKE || self.graph.places.len() == MAX_PLACES {
            return None;
        }
        let (id, crouched) = (self.graph.places.len() as PlaceId, landing.state.crouched);
        self.graph.places.push(Place { feet, crouched, aboard, links: Vec::new(), is_open: false, is_trap: false });
        self.graph.by_cell.entry(self.graph.cell_of(feet)).or_default().push(id);
        Some(id)
    }

    /// The places of the cell of `point` that are at about its height, with the movers as they are arranged.
    fn alike(&self, point: Vec3) -> impl Iterator<Item = PlaceId> {
        self.graph.around(point, 0).filter(move |&id| {
            let place = self.graph.place(id);
            (place.feet.y - point.y).abs() < self.graph.cell && place.aboard.is_none_or(|stop| self.trials.is_at(stop))
        })
    }
}

/// Keeps the best link to each place.
fn add(link: Link, links: &mut Vec<Link>) {
    let rank = |link: &Link| (!link.is_plain, (link.seconds + link.toll).to_bits());
    match links.iter_mut().find(|other| other.to == link.to) {
        Some(other) if rank(&link) < rank(other) => *other = link,
        Some(_) => {}
        None => links.push(link),
    }
}
