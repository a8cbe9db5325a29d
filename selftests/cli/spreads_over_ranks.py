#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Ranks that run one command: its bytes, its refusals, and its claims."""

import json
import secrets
import shutil
import socket
import subprocess
import unittest

import tap
from command import (
    DEADLINE_SECONDS,
    CommandTest,
    lines,
    needs_simulator,
    ntt_text,
    simulated_cards,
    stop,
)
from reference import BN254, BN_G1

VALUES = [pow(3, 100 + i, BN254.r) for i in range(64)]
POINTS = BN_G1.points(6)
NTT = ["ntt", "--curve", "bn254", "--coset", "values"]
MSM = ["msm", *BN_G1.options, "points", "scalars"]
TRANSFORM = ntt_text(BN254.ntt(VALUES, coset=True)).encode()
SUM = f"{BN_G1.encode(BN_G1.msm(POINTS, VALUES[:6]))}\n".encode()
# The provider's default buffers would take most of a short test to fill.
FABRIC = {"FI_PROVIDER": "tcp", "FI_OFI_RXM_MSG_RX_SIZE": "64"}


def installed(package):
    return subprocess.run(["pkg-config", "--exists", package], check=False).returncode == 0


class JobTest(CommandTest):
    def setUp(self):
        self.save("values", lines(VALUES))
        self.save("points", lines(map(BN_G1.encode, POINTS)))
        self.save("scalars", lines(VALUES[:6]))

    def start(self, *command, **options):
        process = self.spawn(*command, **options)
        self.addCleanup(stop, process)
        return process

    def start_job(self, commands, addresses=None, hosts=None):
        secret = secrets.token_hex(16)
        addresses = addresses or [f"{self.folder}/{secret[:6]}{i}" for i in range(len(commands))]
        job = {"GPUSCHED_ADDRESSES": ",".join(addresses), "GPUSCHED_SECRET": secret}
        return [
            self.start(
                *("gpusched", *command),
                stdin=subprocess.DEVNULL,
                variables=job | {"GPUSCHED_RANK": str(rank)} | (hosts[rank] if hosts else {}),
            )
            for rank, command in enumerate(commands)
        ]

    def expect_job(self, job, expected):
        results = [process.communicate(timeout=DEADLINE_SECONDS) for process in job]
        self.assertEqual([process.returncode for process in job], [0] * len(job), results)
        self.assertEqual([output for output, _ in results], [expected] + [b""] * (len(job) - 1))

    def expect_failure(self, job, message):
        results = [process.communicate(timeout=DEADLINE_SECONDS) for process in job]
        self.assertEqual([process.returncode for process in job], [1] * len(job), results)
        self.assertEqual(results[0][0], b"")
        self.assertRegex(results[0][1].decode(), message)
        self.assertEqual(results[1:], [(b"", b"")] * (len(job) - 1))

    def hold_cards(self, host=None):
        command = ["gpuschedctl", "run", "--gpus", "all", "--", "sh", "-c", "echo; cat"]
        holder = self.start(*command, variables=host)
        holder.stdout.readline()
        return holder

    def claims(self, host=None):
        run = self.execute("gpuschedctl", "status", "--json", variables=host)
        return None if run.returncode else json.loads(run.stdout)["claims"]


class Ranks(JobTest):
    def test_any_count_of_ranks_gives_the_same_bytes(self):
        for ranks in range(1, 9):
            with self.subTest(ranks=ranks):
                self.expect_job(self.start_job([MSM] * ranks), SUM)
                self.expect_job(self.start_job([NTT] * ranks), TRANSFORM)

    def test_fewer_values_than_ranks_in_raw_form(self):
        self.save("raw", BN254.raw_scalars([5, 3], montgomery=True))
        job = self.start_job([["ntt", "--curve", "bn254", "--raw", "raw"]] * 5)
        self.expect_job(job, ntt_text([8, 2]).encode())

    def test_each_rank_reads_only_its_part(self):
        self.save("first", lines(VALUES[:32] + ["spoilt"] * 32))
        self.save("second", lines(["spoilt"] * 32 + VALUES[32:]))
        self.expect_job(self.start_job([[*NTT[:-1], "first"], [*NTT[:-1], "second"]]), TRANSFORM)

    def test_a_refusal_on_one_rank_ends_all_with_its_cause(self):
        self.save("values", lines([*VALUES[:63], BN254.r]))
        self.expect_failure(self.start_job([NTT] * 3), "rank 2: values: line 64: .* not under r")
        self.expect_failure(self.start_job([MSM, [*MSM[:-1], "gone"]]), "rank 1: gone: No such")
        self.expect_failure(self.start_job([[*MSM, "--gpus", 4]] * 2), "cards")
        self.expect_failure(self.start_job([[*NTT[:-1], "-"]] * 2), "standard input")

    def test_a_failure_amid_the_exchange_ends_all_with_its_cause(self):
        self.save("values", lines(range(2**13)))
        job = self.start_job([NTT, [*NTT, "--memory", "16K"], NTT])
        self.expect_failure(job, "rank 1: .*(memory|bytes)")

    def test_ranks_with_different_work_are_refused(self):
        job = self.start_job([NTT, [*NTT, "--inverse"]])
        self.expect_failure(job, "the ranks differ: .*rank 1 has the inverse")

    def test_one_claim_serves_all_the_ranks_of_a_host(self):
        holder = self.hold_cards()
        job = self.start_job([MSM] * 4)
        self.assertIn(b"waits", job[0].stderr.readline())
        self.assertEqual({claim["pid"] for claim in self.claims()[1:]}, {job[0].pid})
        last = self.claims()[-1]["id"]
        holder.stdin.close()
        holder.stdin = None
        self.expect_job(job, SUM)
        self.hold_cards()
        self.assertEqual(self.claims()[0]["id"], last + 1)

    def test_a_rank_that_dies_is_named(self):
        self.hold_cards()
        job = self.start_job([MSM] * 3)
        job[0].stderr.readline()
        job[0].kill()
        for process in job[1:]:
            self.assertRegex(process.communicate(timeout=DEADLINE_SECONDS)[1], b"rank 0 ")
            self.assertEqual(process.returncode, 1)

    def test_borrowers_leave_the_cards_when_the_lender_dies(self):
        for name, size in (("points", 64), ("scalars", 32)):
            with open(self.folder / name, "wb") as sparse:
                sparse.truncate(size << 28)
        job = self.start_job([[*MSM, "--raw", "--progress", "--threads", 1]] * 2)
        shown = b""
        while b"summing" not in shown:
            shown += job[0].stderr.read1() or self.fail(shown)
        job[0].kill()
        self.assertRegex(job[1].communicate(timeout=DEADLINE_SECONDS)[1], b"rank 0 ")
        self.assertEqual(job[1].returncode, 1)

    def start_host(self, name):
        host = FABRIC | {"GPUSCHED_HOST": name, "GPUSCHED_SOCKET": f"{self.folder}/{name}"}
        self.start("gpuschedd", "--socket", host["GPUSCHED_SOCKET"], "--virtual-gpus", 1)
        self.wait_until(lambda: self.claims(host) is not None)
        return host

    def reserve_address(self):
        holder = self.enterContext(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{holder.getsockname()[1]}"

    @unittest.skipUnless(installed("libfabric"), "libfabric-dev is not installed")
    def test_two_jobs_with_hosts_in_opposite_orders_do_not_deadlock(self):
        first, second = self.start_host("a"), self.start_host("b")
        holder = self.hold_cards(first)
        jobs = [
            self.start_job([command] * 2, [self.reserve_address() for _ in hosts], hosts)
            for command, hosts in ((MSM, (first, second)), (NTT, (second, first)))
        ]
        self.wait_until(lambda: len(self.claims(first)) == 3)
        self.assertEqual(self.claims(second), [])
        holder.stdin.close()
        holder.stdin = None
        self.expect_job(jobs[0], SUM)
        self.expect_job(jobs[1], TRANSFORM)

    @unittest.skipUnless(shutil.which("mpirun") and installed("pmix"), "no mpirun or libpmix-dev")
    def test_under_mpirun(self):
        mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
        mpirun += ["--mca", "oob_tcp_if_include", "lo", "-n"]
        for ranks, command, expected in ((3, MSM, SUM), (5, NTT, TRANSFORM)):
            run = self.execute(*mpirun, ranks, "gpusched", *command)
            self.assertEqual((run.returncode, run.stdout), (0, expected), run.stderr)
        self.save("values", lines([*VALUES[:63], "spoilt"]))
        run = self.execute(*mpirun, 2, "gpusched", *NTT)
        self.assertEqual((run.returncode, run.stdout), (1, b""))
        self.assertEqual(run.stderr.count("values: line 64"), 1, run.stderr)


@needs_simulator
class SimulatedCards(JobTest):
    broker_options = ()
    extra_environment = simulated_cards(2)

    def test_three_ranks_share_two_cards(self):
        self.expect_job(self.start_job([[*NTT, "--backend", "cuda"]] * 3), TRANSFORM)


tap.main()
