//! Movers: lifts and doors, which are meshes that slide along a straight line from a home position to a far end and
//! back. A timed mover cycles for ever, and its position is a pure function of the tick. A triggered mover's position
//! also depends on its latest `MoverRun`, the timetable that the server publishes when the mover is triggered. The
//! server and its clients therefore compute the same positions, which `Solids` uses for collision.
//!
//! In a `MoverRun`, `opens` is the tick at which the mover sets out, `closes` is the tick at which it starts back, and
//! `previous_closes` is the `closes` of the run before. The default run means that the mover was never triggered.

use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::region::Region;
use crate::geometry::{Level, from_mm};
use crate::rewind::MoverRun;
use crate::time::{SUBTICKS, TICK_RATE, Tick, ViewTime};

/// The most movers that a room can have.
pub(crate) const MAX_MOVERS: usize = 64;
/// The longest that a mover's wait, delay or journey can be, which is one day.
const MAX_DURATION_TICKS: u32 = 86_400 * TICK_RATE;

/// A lift or a door. It stops players and shots, and carries whoever stands on it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "MoverData", into = "MoverData")]
pub struct Mover {
    /// The mover's description, which is the only part that is serialised.
    pub(crate) data: MoverData,
    /// The collision mesh, at the home position.
    mesh: Arc<Level>,
    /// The lowest and highest corners of the box around every position that the mesh can have.
    pub(crate) path_bounds: [Vec3; 2],
}

/// The serialised form of a mover, which the server sends to clients in the room's rules.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct MoverData {
    pub(crate) name: String,
    /// The mesh's vertices in the world, at the home position.
    pub(crate) vertices_mm: Vec<[i32; 3]>,
    /// The mesh's triangles, as indices into `vertices_mm`.
    pub(crate) faces: Vec<[u16; 3]>,
    /// The offset from the home position to the far end.
    pub(crate) travel_mm: [i32; 3],
    /// The duration of a journey in one direction, which is at least 1.
    pub(crate) travel_ticks: u32,
    /// How long a timed mover waits at each end, or a triggered mover waits at the far end.
    pub(crate) wait_ticks: u32,
    /// How far through its cycle a timed mover is at tick 0.
    pub(crate) phase_ticks: u32,
    /// The time from when the mover is triggered until it starts.
    pub(crate) delay_ticks: u32,
    /// The event that starts the mover, or `None` for a timed mover.
    pub(crate) trigger: Option<MoverTrigger>,
}

/// The event that starts a triggered mover. The game's own rules (its objective) can also start any triggered mover.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum MoverTrigger {
    /// A player is in this box.
    Region(Region),
    /// A player stands on the mover.
    Rider,
    /// Only the game's objective starts the mover.
    Rules,
}

impl TryFrom<MoverData> for Mover {
    type Error = String;

    /// Validates `data` and builds the collision mesh. Fails if a time is out of range or the mesh is malformed.
    fn try_from(data: MoverData) -> Result<Mover, String> {
        // A `travel_ticks` of 0 wraps around, and so is refused too.
        let times = [data.travel_ticks.wrapping_sub(1), data.wait_ticks, data.phase_ticks, data.delay_ticks];
        if times.into_iter().any(|ticks| ticks > MAX_DURATION_TICKS) {
            return Err("one of its times is over a day".into());
        }
        let corner = |index: u16| data.vertices_mm.get(usize::from(index)).map(|&mm| from_mm(mm).to_array());
        let triangles = data.faces.iter().map(|&[a, b, c]| Some([corner(a)?, corner(b)?, corner(c)?]));
        let triangles = triangles.collect::<Option<Vec<_>>>().ok_or("a face names no vertex")?;
        let mesh = Arc::new(Level::new(&triangles).map_err(|error| error.to_string())?);
        let [min, max] = mesh.bounds().map(Vec3::from);
        let travel = from_mm(data.travel_mm);
        Ok(Mover { path_bounds: [min.min(min + travel), max.max(max + travel)], mesh, data })
    }
}

impl From<Mover> for MoverData {
    fn from(mover: Mover) -> MoverData {
        mover.data
    }
}

impl Mover {
    /// Returns the name of the level's node that the mover was made from.
    pub fn name(&self) -> &str {
        &self.data.name
    }

    /// Returns the mover's triangles at its home position, which is where the level's file has them.
    pub fn mesh(&self) -> &Level {
        &self.mesh
    }

    /// Returns the offset from the mover's home position to the far end of its path, in metres.
    pub fn travel(&self) -> [f32; 3] {
        from_mm(self.data.travel_mm).into()
    }

    /// Returns the event that starts the mover, or `None` for a timed mover.
    pub(crate) fn trigger(&self) -> Option<&MoverTrigger> {
        self.data.trigger.as_ref()
    }

    /// Returns a copy of the mover that neither a timer nor a player starts, so that only its `MoverRun` decides its
    /// position. The navigation graph's builder uses the copy to hold a mover still.
    pub(crate) fn without_timer(&self) -> Mover {
        Mover { data: MoverData { trigger: Some(MoverTrigger::Rules), ..self.data.clone() }, ..self.clone() }
    }

    /// Shifts a timed mover's cycle so that every part of the cycle happens `ticks` later. A spectator who watches with
    /// a delay needs this shift.
    pub(crate) fn delay_cycle(&mut self, ticks: u64) {
        let cycle = 2 * (u64::from(self.data.travel_ticks) + u64::from(self.data.wait_ticks));
        self.data.phase_ticks = ((u64::from(self.data.phase_ticks) + cycle - ticks % cycle) % cycle) as u32;
    }

    /// Returns the lowest and highest corners of the box around every position that the mover can have.
    pub(crate) fn path_bounds(&self) -> [Vec3; 2] {
        self.path_bounds
    }

    /// Returns two times in seconds: the duration of a journey in one direction, and the mover's wait plus its delay,
    /// which is the longest that the mover pauses before a journey.
    pub(crate) fn travel_and_wait_seconds(&self) -> (f32, f32) {
        let seconds = |ticks: u32| ticks as f32 / TICK_RATE as f32;
        (seconds(self.data.travel_ticks), seconds(self.data.wait_ticks + self.data.delay_ticks))
    }

    /// Returns the lowest Y that any part of the mover ever has, in metres.
    pub(crate) fn lowest_y(&self) -> f32 {
        self.path_bounds[0].y
    }

    /// Returns the mover's speed while it travels, in metres a second.
    pub(crate) fn speed(&self) -> f32 {
        from_mm(self.data.travel_mm).length() * TICK_RATE as f32 / self.data.travel_ticks as f32
    }

    /// Returns how far the mover is from its home position at `tick`, in millimetres. A timed mover ignores `run`.
    pub(crate) fn offset_mm(&self, run: MoverRun, tick: Tick) -> [i32; 3] {
        let progress_ticks = self.progress_ticks(run, tick);
        let travel_ticks = i64::from(self.data.travel_ticks);
        self.data.travel_mm.map(|mm| (i64::from(mm) * progress_ticks / travel_ticks) as i32)
    }

    /// Returns the mover's velocity in the tick that ends at `tick`, in millimetres a second. The velocity is the same
    /// throughout a journey, although the mover's position is rounded in each tick.
    pub(crate) fn velocity_mm_per_s(&self, run: MoverRun, tick: Tick) -> [i32; 3] {
        let direction = self.progress_ticks(run, tick) - self.progress_ticks(run, tick - 1);
        let travel_ticks = i64::from(self.data.travel_ticks);
        self.data.travel_mm.map(|mm| (i64::from(mm) * direction * i64::from(TICK_RATE) / travel_ticks) as i32)
    }

    /// Returns how far the mover is from its home position at `time`, in metres. The position is interpolated linearly
    /// between two ticks, just as a rider's position is.
    pub(crate) fn offset(&self, run: MoverRun, time: ViewTime) -> Vec3 {
        let from = from_mm(self.offset_mm(run, time.tick()));
        if time.fraction() == 0 {
            return from;
        }
        from + (from_mm(self.offset_mm(run, time.tick() + 1)) - from) * (f32::from(time.fraction()) / SUBTICKS as f32)
    }

    /// Returns the timetable that replaces `run` when the mover is triggered at tick `now`. A mover that has not yet
    /// started back keeps its run, and may wait longer at the far end. The mover's positions up to `now` never change.
    pub(crate) fn run_after_trigger(&self, run: MoverRun, now: Tick) -> MoverRun {
        let MoverData { travel_ticks, wait_ticks, delay_ticks, .. } = self.data;
        let opens = now + delay_ticks.into();
        if run != MoverRun::default() && now <= run.closes {
            return MoverRun { closes: run.closes.max(opens + wait_ticks.into()), ..run };
        }
        let ticks_to_far_end = i64::from(travel_ticks) - self.progress_ticks(run, opens);
        MoverRun { previous_closes: run.closes, opens, closes: opens + ticks_to_far_end as u64 + wait_ticks.into() }
    }

    /// Returns the tick at which `run` was triggered, which is the tick of the first snapshot that carried the run.
    pub(crate) fn trigger_tick(&self, run: MoverRun) -> Tick {
        run.opens - self.data.delay_ticks.into()
    }

    /// Returns the tick at which the mover is back at its home position after `run`.
    pub(crate) fn return_tick(&self, run: MoverRun) -> Tick {
        run.closes + self.data.travel_ticks.into()
    }

    /// Returns how far along its path the mover is at `tick`, from 0 at home to `travel_ticks` at the far end.
    fn progress_ticks(&self, run: MoverRun, tick: Tick) -> i64 {
        let travel = i64::from(self.data.travel_ticks);
        let wait = i64::from(self.data.wait_ticks);
        // This gives the progress at `tick` of a mover that started back at `since`. Tick 0 means that it never left
        // home.
        let returning =
            |since: Tick, tick: Tick| if since == Tick(0) { 0 } else { travel - tick.since(since).clamp(0, travel) };
        match self.data.trigger {
            None => {
                // A cycle is a wait at home, the journey out, a wait at the far end, and the journey back.
                let cycle = 2 * (travel + wait);
                let tick_in_cycle = ((tick + self.data.phase_ticks.into()).0 % cycle as u64) as i64;
                (tick_in_cycle - wait).min(cycle - tick_in_cycle).clamp(0, travel)
            }
            Some(_) if tick <= run.opens => returning(run.previous_closes, tick),
            Some(_) if tick <= run.closes => {
                travel.min(returning(run.previous_closes, run.opens) + tick.since(run.opens))
            }
            Some(_) => returning(run.closes, tick),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    /// Returns a mover that rises 1 m in 10 ticks, and waits for 5 ticks.
    fn mover(trigger: Option<MoverTrigger>, delay_ticks: u32) -> Mover {
        let data = MoverData {
            name: String::new(),
            vertices_mm: vec![[0; 3], [1000, 0, 0], [0, 0, 1000]],
            faces: vec![[0, 1, 2]],
            travel_mm: [0, 1000, 0],
            travel_ticks: 10,
            wait_ticks: 5,
            phase_ticks: 0,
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
    fn a_mover_that_is_triggered_at_any_times_moves_smoothly_to_the_far_end_and_comes_home() {
        for (seed, delay) in (0..60).zip([0, 3, 18].into_iter().cycle()) {
            let (mover, mut rng) = (mover(Some(MoverTrigger::Rules), delay), Rng::new(seed));
            let (mut run, mut heights, mut last_trigger) = (MoverRun::default(), vec![0], 0);
            for now in 1..600 {
                if now < 500 && rng.below(seed as u32 + 1) == 0 {
                    run = mover.run_after_trigger(run, Tick(now));
                    last_trigger = now as usize;
                }
                heights.push(mover.offset_mm(run, Tick(now))[1]);
                assert_eq!(mover.offset_mm(run, Tick(now - 1))[1], heights[now as usize - 1], "{seed} {now} {run:?}");
            }
            assert!(heights.windows(2).all(|pair| (pair[1] - pair[0]).abs() <= 100), "{seed}");
            assert!(heights[last_trigger..].contains(&1000) && heights[599] == 0, "{seed}");
        }
    }
}
