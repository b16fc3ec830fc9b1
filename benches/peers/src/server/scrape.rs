//! Reads a tickback server's `/metrics`, which is in Prometheus's text format.
//! `server::measure` scrapes the server before and after its window, and works with the difference.

use std::collections::BTreeMap;
use std::io::Write;
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use anyhow::Result;

/// The value of each series at one moment, by the series' name with its labels.
pub struct Scrape(BTreeMap<String, f64>);

/// A histogram's buckets in rising order. Each is an upper bound, and the number of samples up to that bound.
pub struct Histogram(Vec<(f64, f64)>);

impl Scrape {
    /// Fetches the metrics from the server's `admin` address.
    pub fn fetch(admin: SocketAddr) -> Result<Scrape> {
        let mut stream = TcpStream::connect(admin)?;
        stream.set_read_timeout(Some(Duration::from_secs(10)))?;
        stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n")?;
        let parse_sample = |line: &str| {
            line.rsplit_once(' ').and_then(|(series, value)| Some((series.to_owned(), value.parse().ok()?)))
        };
        Ok(Scrape(std::io::read_to_string(stream)?.lines().filter_map(parse_sample).collect()))
    }

    /// Returns how much each series has grown since the `earlier` scrape.
    pub fn since(&self, earlier: &Scrape) -> Scrape {
        Scrape(self.0.iter().map(|(series, value)| (series.clone(), value - earlier.get(series))).collect())
    }

    /// Returns the value of `series`, or 0 if the server did not report that series.
    pub fn get(&self, series: &str) -> f64 {
        self.0.get(series).copied().unwrap_or_default()
    }

    /// Collects the buckets of the histogram `name`.
    pub fn histogram(&self, name: &str) -> Histogram {
        let prefix = format!("{name}_bucket{{le=\"");
        let bound = |series: &str| series.strip_prefix(&prefix)?.strip_suffix("\"}")?.parse::<f64>().ok();
        let mut buckets: Vec<_> = self.0.iter().filter_map(|(series, &count)| Some((bound(series)?, count))).collect();
        buckets.sort_by(|a, b| a.0.total_cmp(&b.0));
        Histogram(buckets)
    }
}

impl Histogram {
    /// Returns the value below which `share` of the samples lie, interpolated within its bucket as Prometheus does.
    pub fn quantile(&self, share: f64) -> f64 {
        let rank = share * self.count_within(f64::INFINITY);
        let mut lower_bound = 0.0;
        let mut count_below = 0.0;
        for &(bound, count) in &self.0 {
            if count >= rank {
                return lower_bound + (bound - lower_bound) * (rank - count_below) / (count - count_below);
            }
            lower_bound = bound;
            count_below = count;
        }
        f64::NAN
    }

    /// Returns the number of samples in the buckets that lie wholly at or below `limit`.
    pub fn count_within(&self, limit: f64) -> f64 {
        self.0.iter().rfind(|&&(bound, _)| bound <= limit).map_or(0.0, |&(_, count)| count)
    }
}
