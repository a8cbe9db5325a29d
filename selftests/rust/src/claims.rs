// SPDX-License-Identifier: MIT
//! Claims and events, at an arbiter with two cards.

use std::io::ErrorKind;
use std::thread;
use std::time::Duration;

use blstrs::{G1Affine, Scalar};
use gpusched::{EventKind, Events, Phase, Priority, Request, Runtime, RuntimeOptions};
use group::prime::PrimeCurveAffine;

const NOW: Option<Duration> = Some(Duration::ZERO);
const PATIENCE: Option<Duration> = Some(Duration::from_secs(60));

crate::tests![
    a_drop_releases_the_cards,
    a_panic_releases_the_cards,
    a_runtime_holds_its_claim,
    a_waiter_keeps_its_place_after_a_time_out,
    bad_requests_name_their_cause,
    events_follow_a_claim,
    resident_bases_survive_a_yield,
];

fn all() -> Request {
    Request::new().all_cards()
}

fn all_are_free() -> bool {
    all().acquire(NOW).is_ok()
}

fn a_drop_releases_the_cards() {
    let claim = Request::new().among(&[1]).acquire(PATIENCE).unwrap();
    let cards = claim.cards();
    assert_eq!(cards.iter().map(|card| card.id).collect::<Vec<_>>(), [1]);
    assert!(cards[0].uuid.starts_with("GPU-") && cards[0].memory > 0);
    assert_eq!(
        all().acquire(NOW).unwrap_err().kind(),
        ErrorKind::WouldBlock
    );
    assert_eq!(all().acquire(None).unwrap_err().kind(), ErrorKind::Deadlock);
    drop(claim);
    assert_eq!(all().acquire(NOW).unwrap().cards().len(), 2);
}

fn a_panic_releases_the_cards() {
    let prover = thread::spawn(|| {
        let _claim = all().acquire(PATIENCE).unwrap();
        std::panic::resume_unwind(Box::new(7u8))
    });
    assert!(prover.join().is_err_and(|panic| panic.is::<u8>()) && all_are_free());
}

fn a_runtime_holds_its_claim() {
    let runtime = Runtime::open(all().acquire(PATIENCE).unwrap(), &RuntimeOptions::default());
    assert_eq!(runtime.as_ref().unwrap().devices(), 2);
    assert!(!all_are_free());
    drop(runtime);
    assert!(all_are_free());
}

fn a_waiter_keeps_its_place_after_a_time_out() {
    let holder = all().acquire(PATIENCE).unwrap();
    let (mut first, mut second) = (all().submit().unwrap(), all().submit().unwrap());
    let error = first.wait(Some(Duration::from_millis(5))).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TimedOut);
    assert!(first.cards().is_empty());
    drop(holder);
    first.wait(PATIENCE).unwrap();
    assert_eq!(
        (first.update(), second.update()),
        (Ok(Phase::Held), Ok(Phase::Waiting))
    );
}

fn bad_requests_name_their_cause() {
    let cause = |request: Request| request.acquire(NOW).unwrap_err().to_string();
    assert!(cause(Request::new().name("a\0b")).contains("name has a zero byte"));
    assert!(cause(Request::new().group("absent")).contains("group"));
    assert!(cause(Request::new().cards(3, 3)).contains("card"));
}

fn events_follow_a_claim() {
    let mut events = Events::open().unwrap();
    let id = Request::new().among(&[1]).acquire(PATIENCE).unwrap().id();
    let events = std::iter::repeat_with(|| events.read(PATIENCE).unwrap());
    let mut own = events.filter(|event| event.claim == Some(id) && event.kind != EventKind::Queued);
    let (granted, ended) = (own.next().unwrap(), own.next().unwrap());
    assert_eq!((granted.kind, granted.cards), (EventKind::Granted, vec![1]));
    assert_eq!(
        (ended.kind, ended.sequence),
        (EventKind::Ended, granted.sequence + 1)
    );
}

fn resident_bases_survive_a_yield() {
    let claim = all().can_yield().acquire(PATIENCE).unwrap();
    let runtime = Runtime::open(claim, &RuntimeOptions::default()).unwrap();
    let mut stream = runtime.stream(0).unwrap();
    let bases = stream.upload(&[G1Affine::generator(); 5]).unwrap();
    let urgent = thread::spawn(|| all().priority(Priority::Urgent).acquire(PATIENCE).map(drop));
    while !urgent.is_finished() {
        runtime.yield_if_asked().unwrap();
        thread::sleep(Duration::from_millis(1));
    }
    assert_eq!((urgent.join().unwrap(), runtime.yields()), (Ok(()), 1));
    let sum = stream
        .msm_resident(&bases, 0, &[Scalar::from(3); 5])
        .unwrap();
    assert_eq!(sum, (G1Affine::generator() * Scalar::from(15)).into());
}
