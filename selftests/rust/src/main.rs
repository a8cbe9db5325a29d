// SPDX-License-Identifier: MIT
//! The Rust side of the tests in this folder.

mod arithmetic;
mod claims;
mod prover;
mod stand_in;

/// A test, which panics if it fails.
type Test = (&'static str, fn());

#[macro_export]
macro_rules! tests {
    ($($test:expr),* $(,)?) => {
        pub const TESTS: &[$crate::Test] = &[$((stringify!($test), $test)),*];
    };
}

fn run(tests: &[Test]) {
    println!("1..{}", tests.len());
    for (number, (name, test)) in (1..).zip(tests) {
        let verdict = if std::panic::catch_unwind(test).is_ok() {
            "ok"
        } else {
            "not ok"
        };
        println!("{verdict} {number} {name}");
    }
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["crates"] => run(&[claims::TESTS, arithmetic::TESTS, stand_in::TESTS].concat()),
        ["arithmetic"] => run(arithmetic::TESTS),
        ["set-up", circuit, path] => prover::set_up(circuit, path),
        ["prove", circuit, path, ref flags @ ..] => prover::prove(circuit, path, flags),
        _ => panic!(
            "usage: crates | arithmetic | set-up CIRCUIT FILE | prove CIRCUIT FILE [FLAG...]"
        ),
    }
}
