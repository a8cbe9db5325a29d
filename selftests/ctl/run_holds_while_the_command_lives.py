#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""The supervisor: a card never moves on while anything of the command can still use it."""

import os
import select
import signal

import tap
from host import CTL, PATIENCE, HostCase, Process, is_alive, read_line, tell, until

# Prints the pid of a daemon that ignores SIGTERM, and waits for a line.
WITH_DAEMON = "trap '' TERM; setsid sleep 600 >/dev/null & echo $!; read _"


class Supervisor(HostCase):
    cards = 1

    def queue_witness(self, pid: int) -> Process:
        """The next in line says whether the process was still there at its grant."""
        script = f"test -e /proc/{pid} && echo overlap || echo alone"
        witness = self.start(CTL, "run", "--name", "witness", "sh", "-c", script)
        self.claim("witness", "waiting")
        return witness

    def test_the_claim_outlives_a_killed_wrapper(self) -> None:
        script = "echo $$; read _; gpuschedctl run -n echo inner; read _"
        wrapper, command = self.hold(script=script)
        witness = self.queue_witness(command)
        wrapper.kill()
        wrapper.wait()
        tell(wrapper)
        self.assertEqual(read_line(wrapper), "inner")
        self.ctl("run", "-n", "true", expect=1)
        tell(wrapper)
        self.assertEqual(read_line(witness), "alone")

    def test_what_the_command_leaves_behind_is_ended_before_the_release(self) -> None:
        wrapper, daemon = self.hold(script=WITH_DAEMON)
        witness = self.queue_witness(daemon)
        tell(wrapper)
        self.assertEqual(read_line(witness), "alone")
        self.assertEqual(wrapper.wait(PATIENCE), 0)

    def test_killing_the_whole_job_still_ends_its_daemons_first(self) -> None:
        wrapper, daemon = self.hold(script=WITH_DAEMON)
        witness = self.queue_witness(daemon)
        until(lambda: os.getsid(daemon) == daemon)
        os.killpg(wrapper.pid, signal.SIGKILL)
        self.assertEqual(read_line(witness), "alone")

    def test_a_killed_supervisor_takes_the_command_with_it(self) -> None:
        wrapper, daemon = self.hold("--name", "job", script=WITH_DAEMON)
        os.kill(self.claim("job", "held")["pid"], signal.SIGKILL)
        self.assertEqual(wrapper.wait(PATIENCE), -signal.SIGKILL)
        self.assertFalse(is_alive(daemon))

    def test_a_child_that_the_wrapper_inherited_is_spared(self) -> None:
        script = "sleep 600 >/dev/null & echo $!; exec gpuschedctl run sh -c 'kill -KILL $$'"
        shell = self.start("sh", "-c", script)
        bystander = int(read_line(shell))
        self.assertEqual(shell.wait(PATIENCE), -signal.SIGKILL)
        self.assertTrue(is_alive(bystander))

    def test_eviction_wakes_a_stopped_command_and_lets_it_end_cleanly(self) -> None:
        script = "trap 'exit 3' TERM; echo $$; kill -STOP $$; read _"
        wrapper, _ = self.hold("--name", "job", script=script)
        until(lambda: " stopped\n" in self.ctl().stdout)
        self.ctl("evict", self.claim("job", "held")["id"])
        self.assertEqual(wrapper.wait(PATIENCE), 3)

    def test_eviction_kills_a_stubborn_command_before_the_card_moves_on(self) -> None:
        self.configure("grace 3s")
        wrapper, daemon = self.hold("--name", "job", script=WITH_DAEMON)
        witness = self.queue_witness(daemon)
        self.ctl("evict", f"#{self.claim('job', 'held')['id']}")
        self.assertEqual(read_line(witness), "alone")
        self.assertEqual(wrapper.wait(PATIENCE), -signal.SIGKILL)

    def test_a_stalled_log_does_not_hold_up_an_eviction(self) -> None:
        self.configure("grace 6s")
        script = "trap '' TERM; sleep 600 & echo $! >&3; yes >&2"
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, writer)
        run = 'exec gpuschedctl run --name job sh -c "$0" 3>&1 2>"$1"'
        wrapper = self.start("sh", "-c", run, script, f"/proc/{os.getpid()}/fd/{writer}")
        child = int(read_line(wrapper))
        until(lambda: not select.select([], [writer], [], 0)[1])
        witness = self.queue_witness(child)
        wrapper.kill()  # so that only the supervisor can end the child
        self.ctl("evict", self.claim("job", "held")["id"])
        self.assertEqual(read_line(witness), "alone")

    def test_a_lease_that_runs_out_ends_the_command(self) -> None:
        result = self.ctl("run", "--lease", "200ms", "sleep", "600", expect=-signal.SIGTERM)
        self.assertIn("lease", result.stderr)

    def test_renew_starts_the_lease_afresh(self) -> None:
        script = "echo $$; read _; gpuschedctl renew; read _"
        wrapper, _ = self.hold("--name", "job", "--lease", "1h", script=script)

        def lease_from_grant() -> float:
            claim = self.claim("job", "held")
            return float(claim["seconds"] + claim["lease_seconds"])

        until(lambda: self.claim("job", "held")["seconds"] > 0.2)
        self.assertAlmostEqual(lease_from_grant(), 3600, delta=0.1)
        tell(wrapper)
        until(lambda: lease_from_grant() > 3600.15)
        self.assertIn("only inside", self.ctl("renew", expect=1).stderr)

    def test_a_request_to_yield_becomes_the_chosen_signal(self) -> None:
        script = "trap 'exit 4' USR2; echo $$; while sleep .05; do :; done"
        wrapper, _ = self.hold("--on-yield", "usr2", script=script)
        self.queue("equal")
        self.assertIsNone(wrapper.poll())
        self.ctl("run", "--priority", "urgent", "true")
        self.assertEqual(wrapper.wait(PATIENCE), 4)

    def test_an_old_prover_with_the_priority_file_asks_it_to_yield_too(self) -> None:
        script = "trap 'exit 4' USR2; echo $$; while sleep .05; do :; done"
        wrapper, _ = self.hold("--on-yield", "USR2", script=script)
        self.start("flock", self.tmpdir / "bellman.priority.lock", "cat")
        self.assertEqual(wrapper.wait(PATIENCE), 4)

    def test_the_claim_outlives_a_killed_broker(self) -> None:
        wrapper, command = self.hold()
        self.broker.kill()
        self.broker.wait()
        self.start_broker()
        witness = self.queue_witness(command)
        tell(wrapper)
        self.assertEqual(read_line(witness), "alone")
        self.assertEqual(wrapper.wait(PATIENCE), 0)

    def test_a_command_whose_card_went_to_another_is_ended(self) -> None:
        wrapper, _ = self.hold("--name", "job")
        supervisor = self.claim("job", "held")["pid"]
        os.kill(supervisor, signal.SIGSTOP)
        self.broker.kill()
        self.broker.wait()
        os.unlink(f"{self.socket}.state")
        self.start_broker()
        self.hold()
        os.kill(supervisor, signal.SIGCONT)
        self.assertEqual(wrapper.wait(PATIENCE), -signal.SIGTERM)


tap.main()
