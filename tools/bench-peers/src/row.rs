// SPDX-License-Identifier: MIT
//! A row of the table: WORK/CURVE/GROUP/PLACEMENT/VARIANT/LOG_SIZE/BATCH/REPEATS/PEER.

use std::str::FromStr;

use reference::Result;

/// Where the inputs lie. sppark/msm.cu has the same numbers.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub enum Placement {
    Host,
    Resident,
    Device,
}

pub struct Row {
    pub work: String,
    pub curve: String,
    pub group: String,
    pub placement: Placement,
    /// We precompute; the peer cannot.
    pub tables: bool,
    /// The kind of scalars, or the order of an NTT's output.
    pub variant: String,
    pub log_size: u32,
    /// How many sums one call of ours makes.
    pub batch: usize,
    pub repeats: usize,
    /// sppark, blst or none.
    pub peer: String,
}

impl Row {
    pub fn count(&self) -> usize {
        1 << self.log_size
    }
}

pub fn largest_count(rows: &[Row]) -> usize {
    rows.iter().map(Row::count).max().unwrap_or(0)
}

impl FromStr for Row {
    type Err = String;

    fn from_str(text: &str) -> Result<Row> {
        let bad = || format!("{text} is no row");
        let fields: Vec<&str> = text.split('/').collect();
        let [work, curve, group, placement, variant, log_size, batch, repeats, peer] = fields[..]
        else {
            return Err(bad());
        };

        Ok(Row {
            work: work.into(),
            curve: curve.into(),
            group: group.into(),
            placement: match placement {
                "host" => Placement::Host,
                "resident" => Placement::Resident,
                "device" | "tables" => Placement::Device,
                _ => return Err(bad()),
            },
            tables: placement == "tables",
            variant: variant.into(),
            log_size: log_size.parse().map_err(|_| bad())?,
            batch: batch.parse().map_err(|_| bad())?,
            repeats: repeats.parse().map_err(|_| bad())?,
            peer: peer.into(),
        })
    }
}
