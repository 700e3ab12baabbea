//! Times rivals in turns, so that a slow moment of the machine hits them all.

use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

static BEST: AtomicBool = AtomicBool::new(false);

/// Does one run, and gives its time in milliseconds.
pub type Rival<'a> = Box<dyn FnMut() -> f64 + 'a>;

pub fn report_best(best: bool) {
    BEST.store(best, Ordering::Relaxed);
}

/// Dropping the result is not counted.
pub fn time<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    let _result = black_box(work());
    start.elapsed().as_secs_f64() * 1e3
}

pub fn rival<'a, T>(mut work: impl FnMut() -> T + 'a) -> Rival<'a> {
    Box::new(move || time(&mut work))
}

/// Each rival's median over at least five rounds and two seconds, in a new order each round.
pub fn race(mut rivals: Vec<Rival<'_>>) -> Vec<f64> {
    let mut times = vec![Vec::new(); rivals.len()];
    let mut order: Vec<_> = (0..rivals.len()).collect();
    let mut dice = fastrand::Rng::with_seed(1);
    let start = Instant::now();
    while times[0].len() < 5 || start.elapsed() < Duration::from_secs(2) {
        dice.shuffle(&mut order);
        for &index in &order {
            times[index].push(rivals[index]());
        }
    }
    let pick = |mut times: Vec<f64>| {
        times.sort_by(f64::total_cmp);
        times[if BEST.load(Ordering::Relaxed) {
            0
        } else {
            times.len() / 2
        }]
    };
    times.into_iter().map(pick).collect()
}

/// A folder on the disk that holds the project, since `/tmp` may be in memory.
pub fn scratch() -> tempfile::TempDir {
    tempfile::tempdir_in(env!("CARGO_MANIFEST_DIR")).unwrap()
}
