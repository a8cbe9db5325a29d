// SPDX-License-Identifier: MIT
//! Rows of MSM. Every call's sum, on either side, is compared with the one that the points' known
//! logarithms give.

use std::mem::{size_of, size_of_val, transmute_copy};
use std::slice;
use std::time::Instant;

use ark_ec::short_weierstrass::Affine;
use blst::{blst_p1_affine, blst_p1_to_affine, MultiPoint};
use reference::device::{Device, PointSource, Source};
use reference::groups::{unpack, Group, Point, Scalar};
use reference::inputs::{self, Points, Spread};
use reference::Result;

use crate::row::{largest_count, Placement, Row};
use crate::sppark::{host_address, Memory, Sppark};
use crate::timing::{report_check, time, time_ours};

const BLS12_381_SCALAR_BITS: usize = 255;

struct Case<'a, G: Group> {
    row: &'a Row,
    points: &'a [Point<G>],
    scalars: &'a [Scalar],
    expected: Vec<Affine<G>>,
}

impl<G: Group> Case<'_, G> {
    fn run_ours(&self, device: &Device) -> Result<()> {
        let (bases, buffer);
        let mut points = PointSource::Packed(self.points);
        let mut scalars = Source::Host(self.scalars);

        if self.row.placement != Placement::Host {
            bases = device.bases::<G>(self.points)?;
            if self.row.tables {
                let start = Instant::now();
                let bytes = device.precompute(&bases)?;
                println!("tables {bytes} {}", start.elapsed().as_secs_f64() * 1e3);
                // What building them took is no part of the sums' memory.
                device.trim()?;
            }
            points = PointSource::Resident(&bases);
        }
        if self.row.placement == Placement::Device {
            buffer = device.buffer(self.scalars)?;
            scalars = Source::Device(&buffer);
        }
        let sums = || device.msm_batch(&points, &scalars, self.row.batch);
        let mut right = sums()? == self.expected;
        time_ours(device, self.row, || {
            right &= sums()? == self.expected;
            Ok(())
        })?;
        report_check("ours", right);
        Ok(())
    }

    /// The peers have no batches, so they make only the first sum.
    fn run_peer(&self, msm: impl Fn() -> Result<Affine<G>>) -> Result<()> {
        let mut right = msm()? == self.expected[0];

        time("peer", self.row, || {
            right &= msm()? == self.expected[0];
            Ok(())
        })?;
        report_check("peer", right);
        Ok(())
    }

    /// `resident` holds all the rows' points, since sppark uploads slowly.
    fn run_sppark(&self, library: Sppark, resident: Option<&Memory>) -> Result<()> {
        let placement = self.row.placement;
        let points = resident.map_or(host_address(self.points), |memory| memory.address);
        let uploaded = (placement == Placement::Device).then(|| library.upload(self.scalars));
        let uploaded = uploaded.transpose()?;
        let scalars = uploaded
            .as_ref()
            .map_or(host_address(self.scalars), |memory| memory.address);
        let plan = library.plan_msm(self.row.count())?;

        self.run_peer(|| plan.msm(placement, points, scalars))?;
        plan.free()
    }

    fn run_blst(&self) -> Result<()> {
        if size_of::<Point<G>>() != size_of::<blst_p1_affine>() {
            return Err("blst is measured on BLS12-381's G1 only".into());
        }
        // SAFETY: both layouts are blst's.
        let (points, scalars): (&[blst_p1_affine], &[u8]) = unsafe {
            (
                slice::from_raw_parts(self.points.as_ptr().cast(), self.points.len()),
                slice::from_raw_parts(self.scalars.as_ptr().cast(), size_of_val(self.scalars)),
            )
        };
        self.run_peer(|| {
            let mut sum = blst_p1_affine::default();
            // SAFETY: as above.
            unsafe {
                blst_p1_to_affine(&mut sum, &points.mult(scalars, BLS12_381_SCALAR_BITS));
                Ok(unpack(transmute_copy(&sum)))
            }
        })
    }
}

fn spread(row: &Row) -> Result<Spread> {
    match row.variant.as_str() {
        "uniform" => Ok(Spread::Uniform),
        "witness" => Ok(Spread::Witness),
        "equal" => Ok(Spread::Equal),
        other => Err(format!("there are no {other} scalars")),
    }
}

pub fn measure<G: Group>(device: &Device, rows: &[Row]) -> Result<()> {
    let points = Points::<G>::new(largest_count(rows));
    let mut resident = None;

    for rows in rows.chunk_by(|a, b| a.variant == b.variant) {
        let most = largest_count(rows) * rows[0].batch;
        let scalars = inputs::scalars::<G::Curve>(spread(&rows[0])?, most);

        for row in rows {
            let scalars = &scalars[..row.count() * row.batch];
            let expected = scalars
                .chunks(row.count())
                .map(|each| points.sum(each))
                .collect();
            let case = Case {
                row,
                points: &points.packed[..row.count()],
                scalars,
                expected,
            };

            case.run_ours(device)?;
            device.trim()?;
            if row.peer == "blst" {
                case.run_blst()?;
            } else if row.peer == "sppark" {
                let library = Sppark::load(row)?;
                let wanted = row.placement != Placement::Host;
                if wanted && resident.is_none() {
                    resident = Some(library.upload(&points.packed)?);
                }
                case.run_sppark(library, resident.as_ref().filter(|_| wanted))?;
            }
            println!("done");
        }
    }
    Ok(())
}
