//! Runs all the bots of a script on one timeline, and gathers their report.
//!
//! Each bot is a tokio task. The script's clock starts when every bot without a `join_s` (a delayed start) has joined
//! or failed. The run ends when the script is over and every bot is *settled*, which means that the server has answered
//! its last shots. `Sim`, `tickback bots` and `tickback demo` all call `Destination::run`. A *script* is the TOML file
//! that tells test bots how to behave.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep};

use super::destination::{BotNumber, Destination};
use super::report::{GroupTotals, Report};
use super::script::Script;
use super::task::{BotTask, RunSignals};
use crate::{Rng, lock};

/// The pause between starting one bot and the next, so that a crowd does not connect in one burst of packets.
const JOIN_STAGGER: Duration = Duration::from_millis(2);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

impl Destination {
    /// Plays `script` to its end, with every random choice taken from `seed`. `progress` is called regularly with the
    /// time since the script's clock started.
    pub(crate) async fn run(self, script: &Script, seed: u64, mut progress: impl FnMut(Duration)) -> Report {
        let simulated_server = self.simulated_server.clone();
        let destination = Arc::new(self);
        let script = Arc::new(script.clone());
        let mut rng = Rng::new(seed);
        let (start_tx, start) = watch::channel(None);
        let (over_tx, over) = watch::channel(false);
        // Nothing is sent on these two channels. Each `recv` returns when the last bot has dropped its sender.
        let (arriving, mut all_arrived) = mpsc::channel(1);
        let (unsettled, mut all_settled) = mpsc::channel(1);
        let totals: Vec<Arc<Mutex<GroupTotals>>> = script.plan.bot.iter().map(|_| Arc::default()).collect();
        let mut tasks = Vec::new();
        for (index, group) in script.plan.bot.iter().enumerate() {
            for in_group in 0..group.count {
                let bot = BotTask {
                    script: Arc::clone(&script),
                    group_index: index,
                    number: BotNumber { in_group, in_script: tasks.len() },
                    rng: Rng::new(rng.next_u64()),
                    totals: Arc::clone(&totals[index]),
                    signals: RunSignals {
                        start: start.clone(),
                        arriving: Some(arriving.clone()),
                        unsettled: Some(unsettled.clone()),
                        over: over.clone(),
                    },
                };
                tasks.push(tokio::spawn(bot.play(Arc::clone(&destination))));
                sleep(if group.join_s > 0.0 { Duration::ZERO } else { JOIN_STAGGER }).await;
            }
        }
        drop((arriving, unsettled));
        all_arrived.recv().await;
        let started = Instant::now();
        start_tx.send_replace(Some(started));
        while tokio::time::timeout(PROGRESS_INTERVAL, all_settled.recv()).await.is_err() {
            progress(started.elapsed());
        }
        // The bots are about to leave one after another, and the last bot must not win by forfeit.
        simulated_server.inspect(|server| server.announce_stop());
        over_tx.send_replace(true);

        let mut report = Report::default();
        for task in tasks {
            if let Err(error) = task.await {
                report.fail(format!("a bot panicked: {error}"));
            }
        }
        script.plan.bot.iter().zip(&totals).for_each(|(group, totals)| report.add(group, &lock(totals)));
        report
    }
}
