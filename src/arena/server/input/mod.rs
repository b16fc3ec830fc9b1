//! The server's handling of one player's inputs. `ClientState`, the server's record of one client, calls these modules.
//!
//! - `queue` holds each input until the tick that the input is for.
//! - `catch_up` lets a player whose inputs came late take two movement steps in one tick, to clear the backlog.
//! - `lag` validates the *view* that each input claims for lag compensation, which is the past moment that was on the
//!   player's screen. A view must be about as far in the past as the player's recent views were.
//! - `loss_allowance` excuses old views and late shots while the connection is losing packets.

pub(crate) mod catch_up;
pub(crate) mod lag;
pub(crate) mod loss_allowance;
pub(crate) mod queue;
