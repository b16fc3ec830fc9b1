//! Runs all of a script's bots on one timeline, and gathers their report.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep};

use super::destination::Destination;
use super::report::{Report, Totals};
use super::script::Script;
use super::task::{BotTask, RunSignals};
use crate::{Rng, lock};

/// Between one bot's connecting and the next's, so that a crowd does not come in one packet burst.
const STAGGER: Duration = Duration::from_millis(2);
const PROGRESS_EVERY: Duration = Duration::from_millis(100);

impl Destination {
    /// Plays `script` to its end. `progress` is told the script's time now and then.
    pub(crate) async fn run(self, script: &Script, seed: u64, mut progress: impl FnMut(Duration)) -> Report {
        let simulated_server = self.simulated_server.clone();
        let (destination, script, mut rng) = (Arc::new(self), Arc::new(script.clone()), Rng::new(seed));
        let ((start_tx, start), (over_tx, over)) = (watch::channel(None), watch::channel(false));
        let ((arriving, mut arrivals), (unsettled, mut settling)) = (mpsc::channel(1), mpsc::channel(1));
        let totals: Vec<Arc<Mutex<Totals>>> = script.plan.bot.iter().map(|_| Arc::default()).collect();
        let mut tasks = Vec::new();
        for (index, group) in script.plan.bot.iter().enumerate() {
            for number in 0..group.count {
                let (arriving, unsettled) = (Some(arriving.clone()), Some(unsettled.clone()));
                let signals = RunSignals { start: start.clone(), arriving, unsettled, over: over.clone() };
                let (script, totals, rng) = (Arc::clone(&script), Arc::clone(&totals[index]), Rng::new(rng.next_u64()));
                let bot = BotTask { script, group: index, number: (number, tasks.len()), rng, totals, signals };
                tasks.push(tokio::spawn(bot.play(Arc::clone(&destination))));
                sleep(if group.join_s > 0.0 { Duration::ZERO } else { STAGGER }).await;
            }
        }
        drop((arriving, unsettled));
        arrivals.recv().await;
        let started = Instant::now();
        start_tx.send_replace(Some(started));
        while tokio::time::timeout(PROGRESS_EVERY, settling.recv()).await.is_err() {
            progress(started.elapsed());
        }
        // The bots now leave one after another, and the last of them must not win by forfeit.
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
