//! The stock pawn's own source, compiled outside the crate, where only the public API can be reached.

#[path = "../../src/arena/movement/pawn/stock.rs"]
#[expect(unreachable_pub)]
mod stock;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tickback::arena::{Arena, Objective, Pawn};
use tickback::bots::{Script, Sim};
use tickback::config::Config;
use tickback::mode::Modes;

#[derive(Clone, Serialize, Deserialize)]
struct Outsider {}

impl Objective for Outsider {
    const NAME: &'static str = "arena";

    fn pawn(&self) -> Option<Arc<dyn Pawn>> {
        Some(Arc::new(stock::StockPawn))
    }
}

#[test]
fn a_copy_of_the_stock_pawn_in_a_users_crate_plays_the_shipped_course() {
    let (modes, root) = (Modes::default().with(Arena::<Outsider>::default()), env!("CARGO_MANIFEST_DIR"));
    let config = Config::load(format!("{root}/config/parkour.toml"), &modes).unwrap();
    let report =
        Sim::new(config).run(&Script::load(format!("{root}/scripts/bots/acrobats.toml"), &modes).unwrap()).unwrap();
    assert!(report.failures().is_empty() && report.get("scout", "walked_m") > Some(500.0), "{report}");
}
