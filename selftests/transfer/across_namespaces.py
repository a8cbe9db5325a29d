#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Rounds between hosts, which are network namespaces on a bridge that this test makes."""

import subprocess
import time
import unittest

import jobs
import tap
from jobs import RANK, arguments, needs_fabric

HOSTS = 3


def ip(command: str, *prefix: str) -> None:
    subprocess.run([*prefix, "ip", *command.split()], check=True)


class Host:
    """A namespace lasts as long as its cat, which ends with this script's end of the pipe."""

    def __init__(self, number: int) -> None:
        self.address = f"192.0.2.{number + 1}"
        self.port = f"port{number}"
        command = ["unshare", "--net", "sh", "-c", "echo; exec cat"]
        self.keeper = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.keeper.stdout is not None
        self.keeper.stdout.readline()
        self.enter = ["nsenter", f"--net=/proc/{self.keeper.pid}/ns/net"]
        ip(f"link add name {self.port} type veth peer name eth0 netns {self.keeper.pid}")
        ip(f"link set {self.port} master switch up")
        ip(f"address add {self.address}/24 dev eth0", *self.enter)
        ip(f"address add 198.51.100.{number + 1}/24 dev eth0", *self.enter)
        ip("link set eth0 up", *self.enter)
        ip("link set lo up", *self.enter)

    def listening(self) -> set[str]:
        command = [*self.enter, "ss", "--no-header", "--numeric", "--listening", "--tcp", "--udp"]
        lines = subprocess.check_output(command, text=True).splitlines()
        return {line.split()[4].rpartition(":")[0] for line in lines}


@needs_fabric
@unittest.skipUnless(jobs.ISOLATED, "network namespaces can't be made here")
class AcrossNamespaces(jobs.JobTest):
    hosts: list[Host]

    @classmethod
    def setUpClass(cls) -> None:
        try:
            ip("link add name switch up type bridge")
            cls.hosts = [Host(number) for number in range(HOSTS)]
        except subprocess.CalledProcessError as error:
            raise unittest.SkipTest("the kernel has no bridge or no veth") from error

    @classmethod
    def tearDownClass(cls) -> None:
        for host in cls.hosts:
            host.keeper.communicate()

    def start(self, places: list[int], command: list[str]) -> jobs.Job:
        hosts = [self.hosts[place] for place in places]
        addresses = [f"{host.address}:{7000 + rank}" for rank, host in enumerate(hosts)]
        job = jobs.Job(addresses, {"FI_PROVIDER": "tcp"})
        for rank, host in enumerate(hosts):
            job.start(rank, [*host.enter, RANK, *command])
        return job

    def test_2_to_8_ranks_exchange(self) -> None:
        for ranks, largest in ((2, jobs.EVERY_SIZE), (5, 70001), (8, 70001)):
            places = [rank % HOSTS for rank in range(ranks)]
            with self.start(places, arguments("exchange", largest=largest)) as job:
                reports = job.reports()
            self.assert_completed(reports, ranks, 6)
            between_hosts = [path.startswith("tcp") for path in reports[0]["transports"]]
            self.assertEqual(between_hosts, [place != 0 for place in places])

    def test_two_jobs_put_hosts_in_the_same_order(self) -> None:
        orders = []
        for places in ([0, 1, 2, 1], [2, 2, 0, 1]):
            with self.start(places, ["describe"]) as job:
                for report in job.reports().values():
                    self.assertEqual(report["hosts"], HOSTS)
                    orders.append(set(zip(places, report["host_of"], strict=True)))
        self.assertEqual(len(orders[0]), HOSTS)
        self.assertEqual(orders, orders[:1] * len(orders))

    def test_ranks_listen_only_on_their_given_address(self) -> None:
        with self.start(
            [0, 1], arguments("exchange", victim=0, phase="send", action="pause")
        ) as job:
            job.await_pause(0)
            for host in self.hosts[:2]:
                self.assertEqual(host.listening(), {host.address})
            job.resume(0)
            self.assert_completed(job.reports(), 2, 6)

    def test_a_rank_killed_in_the_middle_of_a_buffer(self) -> None:
        with self.start([0, 1, 2, 0], arguments("exchange", victim=1, phase="pull")) as job:
            self.assert_blamed(job.reports(but=1), 1, "ECONNRESET")

    def partition(self, phase: str) -> None:
        cut = self.hosts[2].port
        command = arguments("exchange", victim=2, phase=phase, action="pause", timeout_ms=3000)
        with self.start([0, 1, 2], command) as job:
            job.await_pause(2)
            ip(f"link set {cut} nomaster")  # drops packets, and tells neither side
            self.addCleanup(ip, f"link set {cut} master switch")
            job.resume(2)
            start = time.monotonic()
            alone = job.report(2)
            self.assert_blamed(job.reports(), 2, "ETIMEDOUT")
            self.assertLess(time.monotonic() - start, 30)
        self.assertIn(alone["culprit"], (0, 1))
        self.assert_blamed({2: alone}, alone["culprit"], "ETIMEDOUT")

    def test_a_partition_before_a_barrier_names_a_rank_beyond_it(self) -> None:
        self.partition("send")

    def test_a_partition_in_the_middle_of_a_buffer_names_a_rank_beyond_it(self) -> None:
        self.partition("serve")


if __name__ == "__main__":
    jobs.isolate()
    tap.main()
