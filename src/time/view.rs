//! The view: which picture of the past a client has on screen.

use super::{SUBTICKS, Tick};

/// A moment on a room's clock, to 1/256 of a tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ViewTime(pub(crate) i64);

impl ViewTime {
    /// The last tick at or before this moment; tick 0 for an earlier moment.
    pub fn tick(self) -> Tick {
        Tick((self.0.max(0) / SUBTICKS) as u64)
    }

    /// How far past [`tick`](Self::tick) this moment is, in 256ths.
    pub fn fraction(self) -> u8 {
        (self.0.max(0) % SUBTICKS) as u8
    }

    /// This moment moved by `ticks`, which may be negative or fractional.
    pub fn shifted(self, ticks: f32) -> ViewTime {
        ViewTime(self.0.saturating_add((ticks * SUBTICKS as f32) as i64))
    }

    /// Ticks from `earlier` to this moment.
    pub fn since(self, earlier: ViewTime) -> f64 {
        self.0.saturating_sub(earlier.0) as f64 / SUBTICKS as f64
    }
}

impl From<Tick> for ViewTime {
    fn from(tick: Tick) -> Self {
        ViewTime((tick.0 as i64).saturating_mul(SUBTICKS))
    }
}

/// A picture of the past: two ticks and the fraction between them.
///
/// After a lost snapshot the two ticks are not neighbours, so a bare timestamp would name a different picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias("interpolation time", "render time"))]
pub struct View {
    from: Tick,
    span: u8,
    fraction: u8,
}

impl View {
    /// The most ticks that a view may blend across.
    pub const MAX_SPAN: u8 = 12;

    /// The picture `fraction`/256 of the way from `from` to `to`. `None` if `to` is before `from`, or more than
    /// [`MAX_SPAN`](Self::MAX_SPAN) after it.
    pub fn new(from: Tick, to: Tick, fraction: u8) -> Option<View> {
        let span = u8::try_from(to.since(from)).ok().filter(|&span| span <= View::MAX_SPAN)?;
        Some(View { from, span, fraction: if span == 0 { 0 } else { fraction } })
    }

    /// The picture at `time`, between neighbouring ticks.
    pub fn at(time: impl Into<ViewTime>) -> View {
        let time = time.into();
        View { from: time.tick(), span: u8::from(time.fraction() != 0), fraction: time.fraction() }
    }

    /// The earlier tick.
    pub fn from(self) -> Tick {
        self.from
    }

    /// The later tick.
    pub fn to(self) -> Tick {
        self.from + u64::from(self.span)
    }

    /// How far from the earlier tick to the later, in 256ths.
    pub fn fraction(self) -> u8 {
        self.fraction
    }

    /// The moment that the picture shows.
    pub fn time(self) -> ViewTime {
        ViewTime(ViewTime::from(self.from).0.saturating_add(i64::from(self.span) * i64::from(self.fraction)))
    }

    /// Its time, in ticks since tick 0.
    pub(crate) fn in_ticks(self) -> f64 {
        self.time().since(ViewTime::default())
    }

    pub(crate) fn span(self) -> u8 {
        self.span
    }

    /// The same blend, `ticks` later.
    pub(crate) fn later(self, ticks: u64) -> View {
        View { from: self.from + ticks, ..self }
    }
}
