//! Tests that the stock pawn needs only the public API, by compiling its source outside the crate and playing with it.

#[path = "../../src/arena/movement/pawn/stock.rs"]
#[expect(unreachable_pub)]
mod stock;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tickback::arena::{Arena, Objective, Pawn};
use tickback::bots::{Script, Sim};
use tickback::config::Config;
use tickback::mode::Modes;

/// An objective whose only change to the arena is to use this crate's copy of the stock pawn.
#[derive(Clone, Serialize, Deserialize)]
struct CopiedPawnRules {}

impl Objective for CopiedPawnRules {
    const NAME: &'static str = "arena";

    fn pawn(&self) -> Option<Arc<dyn Pawn>> {
        Some(Arc::new(stock::StockPawn))
    }
}

#[test]
fn a_copy_of_the_stock_pawn_in_a_users_crate_plays_the_shipped_course() {
    let modes = Modes::default().with(Arena::<CopiedPawnRules>::default());
    let root = env!("CARGO_MANIFEST_DIR");
    let config = Config::load(format!("{root}/config/parkour.toml"), &modes).unwrap();
    let report =
        Sim::new(config).run(&Script::load(format!("{root}/scripts/bots/acrobats.toml"), &modes).unwrap()).unwrap();
    assert!(report.failures().is_empty() && report.get("scout", "walked_m") > Some(500.0), "{report}");
}
