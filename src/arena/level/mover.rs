//! A lift or a door: a mesh that slides along a line. Its place is a pure function of the tick, and for one that is
//! triggered, of the [`MoverRun`] that the server last published.

use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::region::Region;
use crate::geometry::{Level, from_mm};
use crate::rewind::MoverRun;
use crate::time::{SUBTICKS, TICK_RATE, Tick, ViewTime};

pub(crate) const MAX_MOVERS: usize = 64;
/// No wait, delay or journey is longer: a day.
const LONGEST_TICKS: u32 = 86_400 * TICK_RATE;

/// A lift or a door. It stops players and shots, and carries whoever stands on it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "MoverData", into = "MoverData")]
pub struct Mover {
    pub(crate) data: MoverData,
    mesh: Arc<Level>,
    /// The box around all the places where it can be.
    pub(crate) reach: [Vec3; 2],
}

/// A mover as it travels in the rules.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct MoverData {
    pub(crate) name: String,
    pub(crate) vertices_mm: Vec<[i32; 3]>,
    pub(crate) faces: Vec<[u16; 3]>,
    pub(crate) travel_mm: [i32; 3],
    pub(crate) travel_ticks: u32,
    /// At each end; for a triggered one, at the far end.
    pub(crate) wait_ticks: u32,
    /// How far through its cycle a timed one is at tick 0.
    pub(crate) phase_ticks: u32,
    /// From the trigger to the start.
    pub(crate) delay_ticks: u32,
    /// A timed one has none.
    pub(crate) trigger: Option<Trigger>,
}

/// What starts a mover, besides the rules.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Trigger {
    /// A player in this box.
    Region(Region),
    /// A player who stands on it.
    Rider,
    Rules,
}

impl TryFrom<MoverData> for Mover {
    type Error = String;

    fn try_from(data: MoverData) -> Result<Mover, String> {
        let times = [data.travel_ticks.wrapping_sub(1), data.wait_ticks, data.phase_ticks, data.delay_ticks];
        if times.into_iter().any(|ticks| ticks > LONGEST_TICKS) {
            return Err("one of its times is over a day".into());
        }
        let corner = |index: u16| data.vertices_mm.get(usize::from(index)).map(|&mm| from_mm(mm).to_array());
        let triangles = data.faces.iter().map(|&[a, b, c]| Some([corner(a)?, corner(b)?, corner(c)?]));
        let triangles = triangles.collect::<Option<Vec<_>>>().ok_or("a face names no vertex")?;
        let mesh = Arc::new(Level::new(&triangles).map_err(|error| error.to_string())?);
        let ([min, max], travel) = (mesh.bounds().map(Vec3::from), from_mm(data.travel_mm));
        Ok(Mover { reach: [min.min(min + travel), max.max(max + travel)], mesh, data })
    }
}

impl From<Mover> for MoverData {
    fn from(mover: Mover) -> MoverData {
        mover.data
    }
}

impl Mover {
    /// Its node's name.
    pub fn name(&self) -> &str {
        &self.data.name
    }

    /// Its triangles, where the level has them.
    pub fn mesh(&self) -> &Level {
        &self.mesh
    }

    /// Its offset at the far end of its way.
    pub fn travel(&self) -> [f32; 3] {
        from_mm(self.data.travel_mm).into()
    }

    pub(crate) fn trigger(&self) -> Option<&Trigger> {
        self.data.trigger.as_ref()
    }

    /// The same mover, which stays wherever its run puts it.
    pub(crate) fn untimed(&self) -> Mover {
        Mover { data: MoverData { trigger: Some(Trigger::Rules), ..self.data.clone() }, ..self.clone() }
    }

    /// Has a timed one do everything `ticks` later.
    pub(crate) fn delay(&mut self, ticks: u64) {
        let cycle = 2 * (u64::from(self.data.travel_ticks) + u64::from(self.data.wait_ticks));
        self.data.phase_ticks = ((u64::from(self.data.phase_ticks) + cycle - ticks % cycle) % cycle) as u32;
    }

    /// The box around all the places where it can be.
    pub(crate) fn sweep(&self) -> [Vec3; 2] {
        self.reach
    }

    /// In seconds, its journey, and all that it can wait before setting out.
    pub(crate) fn timing(&self) -> (f32, f32) {
        let seconds = |ticks: u32| ticks as f32 / TICK_RATE as f32;
        (seconds(self.data.travel_ticks), seconds(self.data.wait_ticks + self.data.delay_ticks))
    }

    /// The lowest that any of it ever is.
    pub(crate) fn lowest(&self) -> f32 {
        self.reach[0].y
    }

    /// In metres a second.
    pub(crate) fn speed(&self) -> f32 {
        from_mm(self.data.travel_mm).length() * TICK_RATE as f32 / self.data.travel_ticks as f32
    }

    pub(crate) fn offset_mm(&self, run: MoverRun, tick: Tick) -> [i32; 3] {
        let (done, all) = (self.progress(run, tick), i64::from(self.data.travel_ticks));
        self.data.travel_mm.map(|mm| (i64::from(mm) * done / all) as i32)
    }

    /// Between two ticks it is on the line between them, as a rider is.
    pub(crate) fn offset(&self, run: MoverRun, time: ViewTime) -> Vec3 {
        let from = from_mm(self.offset_mm(run, time.tick()));
        if time.fraction() == 0 {
            return from;
        }
        from + (from_mm(self.offset_mm(run, time.tick() + 1)) - from) * (f32::from(time.fraction()) / SUBTICKS as f32)
    }

    /// Its run once it is triggered in tick `now`. Nothing up to `now` changes.
    pub(crate) fn triggered(&self, run: MoverRun, now: Tick) -> MoverRun {
        let MoverData { travel_ticks, wait_ticks, delay_ticks, .. } = self.data;
        let opens = now + delay_ticks.into();
        if run != MoverRun::default() && now <= run.closes {
            return MoverRun { closes: run.closes.max(opens + wait_ticks.into()), ..run };
        }
        let left = i64::from(travel_ticks) - self.progress(run, opens);
        MoverRun { closed: run.closes, opens, closes: opens + left as u64 + wait_ticks.into() }
    }

    /// The tick whose snapshot first told of this run.
    pub(crate) fn announced(&self, run: MoverRun) -> Tick {
        run.opens - self.data.delay_ticks.into()
    }

    /// The tick at which a run has brought it back.
    pub(crate) fn home(&self, run: MoverRun) -> Tick {
        run.closes + self.data.travel_ticks.into()
    }

    /// How many ticks of its way it is from its place in the level.
    fn progress(&self, run: MoverRun, tick: Tick) -> i64 {
        let (travel, wait) = (i64::from(self.data.travel_ticks), i64::from(self.data.wait_ticks));
        let returning =
            |since: Tick, tick: Tick| if since == Tick(0) { 0 } else { travel - tick.since(since).clamp(0, travel) };
        match self.data.trigger {
            None => {
                let within = ((tick + self.data.phase_ticks.into()).0 % (2 * (travel + wait)) as u64) as i64;
                (within - wait).min(2 * (travel + wait) - within).clamp(0, travel)
            }
            Some(_) if tick <= run.opens => returning(run.closed, tick),
            Some(_) if tick <= run.closes => travel.min(returning(run.closed, run.opens) + tick.since(run.opens)),
            Some(_) => returning(run.closes, tick),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    /// It goes 1 m up in 10 ticks, and waits for 5.
    fn mover(trigger: Option<Trigger>, delay_ticks: u32) -> Mover {
        let (vertices_mm, faces) = (vec![[0; 3], [1000, 0, 0], [0, 0, 1000]], vec![[0, 1, 2]]);
        let (name, travel_mm) = (String::new(), [0, 1000, 0]);
        let (travel_ticks, wait_ticks, phase_ticks) = (10, 5, 0);
        let data = MoverData {
            name,
            vertices_mm,
            faces,
            travel_mm,
            travel_ticks,
            wait_ticks,
            phase_ticks,
            delay_ticks,
            trigger,
        };
        data.try_into().unwrap()
    }

    #[test]
    fn a_timed_mover_waits_and_goes_and_waits_and_returns() {
        let heights =
            [0, 5, 6, 15, 20, 21, 30, 36].map(|tick| mover(None, 0).offset_mm(MoverRun::default(), Tick(tick))[1]);
        assert_eq!(heights, [0, 0, 100, 1000, 1000, 900, 0, 100]);
    }

    #[test]
    fn however_it_is_triggered_it_never_jumps_and_gets_there_and_comes_home() {
        for (seed, delay) in (0..60).zip([0, 3, 18].into_iter().cycle()) {
            let (mover, mut rng) = (mover(Some(Trigger::Rules), delay), Rng::new(seed));
            let (mut run, mut heights, mut last_trigger) = (MoverRun::default(), vec![0], 0);
            for now in 1..600 {
                if now < 500 && rng.below(seed as u32 + 1) == 0 {
                    (run, last_trigger) = (mover.triggered(run, Tick(now)), now as usize);
                }
                heights.push(mover.offset_mm(run, Tick(now))[1]);
                assert_eq!(mover.offset_mm(run, Tick(now - 1))[1], heights[now as usize - 1], "{seed} {now} {run:?}");
            }
            assert!(heights.windows(2).all(|pair| (pair[1] - pair[0]).abs() <= 100), "{seed}");
            assert!(heights[last_trigger..].contains(&1000) && heights[599] == 0, "{seed}");
        }
    }
}
