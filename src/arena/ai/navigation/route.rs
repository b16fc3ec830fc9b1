//! Searches of a graph: the quickest way between two places, and which places lead to which.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec3;

use super::{Graph, Link, PlaceId};
use crate::Rng;

/// One search looks at no more places, and then makes do with the one that came nearest.
const MAX_SEARCHED: usize = 25_000;
/// A search takes the way ahead to be this much longer than a straight walk. That keeps it narrow.
const HASTE: f32 = 1.3;
/// Routes keep a little away from walls and edges.
const CRAMPED_SECONDS: f32 = 0.08;
/// The most groups of spawns that are compared.
const MAX_GROUPS: usize = 32;
const STROLL_LINKS: usize = 30;

impl Graph {
    /// The links from `from` to `to`, or part of the way if that is far. `cost` gives what a link is worth to this
    /// traveller from what it is worth to any, and `None` if it cannot be taken.
    pub(crate) fn route(
        &self,
        from: PlaceId,
        to: PlaceId,
        cost: impl Fn(PlaceId, &Link, f32) -> Option<f32>,
    ) -> Option<Vec<Link>> {
        let still_to_go =
            |id: PlaceId| HASTE * self.place(id).feet.distance(self.place(to).feet) / self.speed.max(0.01);
        let may_be_trapped = self.place(from).is_trap || self.place(to).is_trap;
        // By place: the least cost so far, and the place and the link that it was reached by.
        let mut best = vec![(f32::MAX, from, 0u16); self.places.len()];
        let (mut open, mut nearest) = (BinaryHeap::from([Reverse((still_to_go(from).to_bits(), from))]), from);
        best[from as usize].0 = 0.0;
        for _ in 0..MAX_SEARCHED {
            let (id, spent) = loop {
                let Reverse((estimate, id)) = open.pop()?;
                let spent = best[id as usize].0;
                if estimate == (spent + still_to_go(id)).to_bits() {
                    break (id, spent);
                }
            };
            if id == to || still_to_go(id) < still_to_go(nearest) {
                nearest = id;
            }
            if id == to {
                break;
            }
            for (number, link) in (0..).zip(&self.place(id).links) {
                let next = self.place(link.to);
                let usual = link.seconds + link.toll + if next.is_open { 0.0 } else { CRAMPED_SECONDS };
                let total = cost(id, link, usual).filter(|_| may_be_trapped || !next.is_trap).map(|it| spent + it);
                if let Some(total) = total.filter(|&total| total < best[link.to as usize].0) {
                    best[link.to as usize] = (total, id, number);
                    open.push(Reverse(((total + still_to_go(link.to)).to_bits(), link.to)));
                }
            }
        }
        let mut links = Some(Vec::new()).filter(|_| nearest == to || nearest != from)?;
        while nearest != from {
            let (_, before, number) = best[nearest as usize];
            links.push(self.place(before).links[usize::from(number)]);
            nearest = before;
        }
        links.reverse();
        Some(links)
    }

    /// Where some links that are taken at random lead from the place by `feet`.
    pub(crate) fn stroll(&self, feet: Vec3, rng: &mut Rng) -> Option<PlaceId> {
        let start = self.around(feet, 1).min_by_key(|&id| self.place(id).feet.distance(feet).to_bits())?;
        let next = |id: PlaceId, _| {
            let links = &self.place(id).links;
            links.get(rng.below(links.len() as u32) as usize).filter(|it| !it.is_doubtful).map_or(id, |link| link.to)
        };
        Some((0..STROLL_LINKS).fold(start, next))
    }

    /// By place, whether `from` leads to it.
    pub(crate) fn reached(&self, from: PlaceId) -> Vec<bool> {
        self.flood(from, |id| self.place(id).links.iter().map(|link| link.to))
    }

    /// By place, whether it leads to `to`.
    pub(crate) fn reaching(&self, to: PlaceId) -> Vec<bool> {
        let mut sources = vec![Vec::new(); self.places.len()];
        for (id, place) in (0..).zip(&self.places) {
            place.links.iter().for_each(|link| sources[link.to as usize].push(id));
        }
        self.flood(to, |id| sources[id as usize].iter().copied())
    }

    /// One of the largest group of `starts` that all lead to each other. Between equals, it is one that most lead to.
    pub(crate) fn hub(&self, starts: &[Option<PlaceId>]) -> Option<PlaceId> {
        let (mut rest, mut groups): (Vec<PlaceId>, Vec<_>) = (starts.iter().flatten().copied().collect(), Vec::new());
        while let Some(&first) = rest.first().filter(|_| groups.len() < MAX_GROUPS) {
            let (reached, reaching, before) = (self.reached(first), self.reaching(first), rest.len());
            rest.retain(|&id| !(reached[id as usize] && reaching[id as usize]));
            groups.push((before - rest.len(), reaching.into_iter().filter(|&it| it).count(), Reverse(first)));
        }
        groups.into_iter().max().map(|(_, _, Reverse(id))| id)
    }

    fn flood<I: Iterator<Item = PlaceId>>(&self, from: PlaceId, next: impl Fn(PlaceId) -> I) -> Vec<bool> {
        let (mut found, mut open) = (vec![false; self.places.len()], vec![from]);
        found[from as usize] = true;
        while let Some(id) = open.pop() {
            open.extend(next(id).filter(|&id| !std::mem::replace(&mut found[id as usize], true)));
        }
        found
    }
}
