// SPDX-License-Identifier: MIT
//! Prints what the host's arbiter does, until it is interrupted.

fn main() -> gpusched::Result<()> {
    let mut events = gpusched::Events::open()?;
    loop {
        let event = events.read(None)?;
        println!(
            "{:?}: claim {:?}, cards {:?}",
            event.kind, event.claim, event.cards
        );
    }
}
