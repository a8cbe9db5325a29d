#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""scan and the configuration file, and the commands that change cards and rules."""

import fcntl
import json
import os
import re
from pathlib import Path

import tap
from host import BUILD, HostCase, read_line

CLEAN = "# Sealing, in Zürich\ngroup seal 0-1 3\ngroup post 2\nreserve high 2\n"
CLEAN_RULES = [(["seal"], None), (["seal"], None), (["post"], "high"), (["seal"], None)]


class RulesCase(HostCase):
    cards = 4

    def rules(self) -> list[tuple[list[str], str | None]]:
        return [(card["groups"], card["reserved_for"]) for card in self.status()["gpus"]]


class Configuration(RulesCase):
    def test_groups_and_reservations_decide_grants(self) -> None:
        self.configure(CLEAN)
        show = ("--gpus", "all", "printenv", "GPUSCHED_GPUS")
        self.assertEqual(self.ctl("run", "--group", "seal", *show).stdout, "0,1,3\n")
        self.ctl("run", "--group", "post", *show, expect=125)
        self.assertEqual(self.ctl("run", "--group=post", "--priority=high", *show).stdout, "2\n")

    def test_files_as_people_save_them_read_like_the_clean_one(self) -> None:
        for variant in (
            CLEAN.encode(),
            CLEAN.encode("utf-8-sig"),
            CLEAN.encode("utf-16"),
            CLEAN.encode("latin-1"),
            CLEAN.replace("\n", "\r\n"),
            CLEAN.replace("\n", "\r"),
            CLEAN.replace(" ", "\t").rstrip(),
            CLEAN.replace(" ", "\u00a0"),
            CLEAN.replace("\n", " # note\n\n  "),
            'GROUP "seal" = 0, 1\ngroup seal 3\ngroup post 2\nReserve HIGH 2',
        ):
            with self.subTest(variant):
                self.configure("")
                self.assertEqual(self.rules(), [([], None)] * 4)
                self.configure(variant)
                self.assertEqual(self.rules(), CLEAN_RULES)

    def test_cards_go_by_uuid_and_by_any_spelling_of_their_address(self) -> None:
        self.call(BUILD / "tests/ctl-add-card", "model")
        uuid = self.status()["gpus"][1]["uuid"]
        self.configure(f"group a {uuid} 3B:00.0\ngroup b {uuid[4:].upper()} 00000000:3b:00.0")
        self.assertEqual(json.loads(self.ctl("group", "--json").stdout), {"a": [1, 4], "b": [1, 4]})

    def test_a_mistake_is_named_with_its_line_and_changes_nothing(self) -> None:
        self.configure(CLEAN)
        for line, cause in (
            ("grop a 1", "'grop' is not a setting"),
            ("group a", "no card"),
            ("group 0 1", "name before"),
            ("group a\x1b[2J 1", r"a\x1b[2J"),
            ("group " + "a" * 32 + " 1", "1 to 31"),
            ("group a 9", "'9'"),
            ("group a 3-1", "upwards"),
            ("group a 0-4000000000", "64"),
            ("group a " + "1" * 5000, "no card's"),
            ("reserve soon 1", "'soon' is not a priority"),
            ("reserve high 0", "reserved for urgent already"),
            ("permit urgent nobody-of-this-name", "no user"),
            ("permit urgent @no-such-group", "no group"),
            ("permit urgent" + " 0" * 33, "limit of 32"),
            ("open-priority background", "must stay open"),
            ("grace", "no value"),
            ("grace 0", "between"),
            ("grace 1,5", "'5' follows"),
            ("claims-per-user -1", "'-1'"),
            ("virtual-gpus 1", "line 1 already"),
            ("register 0000:ff:1f.7", "no card was found"),
        ):
            with self.subTest(line[:40]):
                result = self.configure(f"virtual-gpus 5\nreserve urgent 0\n\n{line}\n", expect=1)
                self.assertRegex(result.stderr, rf"gpusched\.conf:4: .*{re.escape(cause)}")
                self.assertEqual(self.rules(), CLEAN_RULES)

    def test_what_is_no_configuration_is_refused(self) -> None:
        self.assertIn("NUL", self.configure(b"group a 1\0", expect=1).stderr)
        groups = "".join(f"group g{i} 0\n" for i in range(33))
        self.assertIn(":33: ", self.configure(groups, expect=1).stderr)
        for path, cause in (("/dev/zero", "limit"), ("/", "directory"), ("/none", "No such file")):
            self.assertIn(cause, self.ctl("scan", "--check", "-c", path, expect=1).stderr)

    def test_check_applies_nothing(self) -> None:
        (self.folder / "new.conf").write_text(CLEAN)
        self.ctl("scan", "--check", "--config", self.folder / "new.conf")
        self.assertEqual(self.rules(), [([], None)] * 4)

    def test_the_shipped_examples_apply(self) -> None:
        self.call(BUILD / "tests/ctl-add-card", "model")
        text = Path("packaging/system/gpusched.conf").read_text()
        text = re.sub(r"(?m)^#(?!register)(?=\w)", "", text)
        self.configure(text.replace("lotus", "root").replace("@provers", "@root"))
        self.assertEqual(self.rules()[2:], [(["sealing"], None), ([], None), ([], "high")])

    def test_root_opens_lock_files_to_all_without_replacing_them_or_following_links(self) -> None:
        if os.geteuid():
            self.skipTest("only root makes the lock files")
        left, private = self.tmpdir / "bellman.gpu.lock", self.folder / "private"
        private.touch(0o600)
        (self.tmpdir / "bellman.priority.lock").symlink_to(private)
        with left.open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            os.chown(left, 12345, 12345)
            self.assertIn("symbolic link", self.configure("").stderr)
            self.assertTrue(os.path.samestat(os.fstat(file.fileno()), left.stat()))
        files = [path.stat() for path in self.tmpdir.glob("bellman.gpu.lock*")]
        self.assertEqual([(file.st_uid, file.st_mode) for file in files], [(0, 0o100666)] * 5)
        self.assertEqual(private.stat().st_mode, 0o100600)


class Commands(RulesCase):
    def test_group_sets_lists_and_deletes(self) -> None:
        self.ctl("group", "a", "3")
        self.ctl("group", "a", "0", "1", "2")
        self.ctl("group", "b", "3")
        self.ctl("group", "b", "0", "9", expect=1)
        self.assertEqual(self.ctl("group").stdout, "a 0-2\nb 3\n")
        self.ctl("group", "--delete", "a")
        self.assertEqual(self.ctl("group").stdout, "b 3\n")
        self.assertIn("no group 'a'", self.ctl("group", "a", expect=1).stderr)

    def test_reserve_sets_and_clears(self) -> None:
        self.ctl("reserve", "urgent", "1", "2")
        self.ctl("reserve", "none", "2")
        self.assertEqual([level for _, level in self.rules()], [None, "urgent", None, None])

    def test_a_drained_card_is_granted_only_after_resume(self) -> None:
        self.ctl("drain", "2", "9", expect=1)
        self.assertEqual(self.status()["gpus"][2]["state"], "free")
        self.ctl("drain", "2")
        waiter = self.queue("waiter", "--gpu", "2")
        self.ctl("resume", "2")
        self.assertEqual(read_line(waiter), "ran")

    def test_only_a_card_that_nobody_holds_is_removed(self) -> None:
        self.hold("--gpu", "0")
        self.ctl("remove", "0", expect=1)
        self.ctl("remove", "1")
        self.assertEqual([card["id"] for card in self.status()["gpus"]], [0, 2, 3])

    def test_mistakes_in_usage_give_2(self) -> None:
        for words in (
            "nope",
            "--nope",
            "status x",
            "drain",
            "evict",
            "evict x",
            "evict 1 2",
            "group -d",
            "reserve high",
            "top -d 0",
            "metrics -o",
            "scan --virtual-gpus 65",
        ):
            result = self.ctl(*words.split(), expect=2)
            self.assertEqual(result.stdout, "")
            self.assertIn("--help", result.stderr)
        self.assertIn("77", self.ctl("evict", "77", expect=1).stderr)

    def test_the_manual_has_every_command_and_option_of_the_help(self) -> None:
        manual = Path("docs/man/gpuschedctl.1").read_text().replace("\\-", "-")
        commands = re.findall(r"(?m)^  ([a-z]+)  ", self.ctl("--help").stdout.split("Examples")[0])
        self.assertIn("doctor", commands)
        for command in commands:
            self.assertRegex(manual, rf"(?m)^\.SS .*\b{command}\b")
            usage, _ = self.ctl(command, "--help").stdout.split("Example")
            for option in re.findall(r"--[a-z][a-z-]+", usage):
                self.assertIn(option, manual)

    def test_completion_offers_commands_options_and_live_values(self) -> None:
        self.ctl("group", "seal", "0")
        self.hold()
        script = """. tools/gpuschedctl/completion.bash; COMP_WORDS=("$0" "$@"); COMP_CWORD=$#
            _gpuschedctl "$0" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}" """
        for typed, offered in (
            ("d", "drain doctor"),
            ("run --gp", "--gpu --gpus"),
            ("run --priority u", "urgent"),
            ("run --group ", "seal"),
            ("drain ", "0 1 2 3"),
            ("evict ", "1"),
        ):
            result = self.call("bash", "-c", script, "gpuschedctl", *typed.split(" "))
            self.assertEqual(result.stdout.strip(), offered)


class Containers(HostCase):
    def test_cdi_mounts_the_brokers_folder(self) -> None:
        self.ctl("cdi", "-o", self.folder / "spec.json")
        spec = json.loads((self.folder / "spec.json").read_text())
        edits = spec["devices"][0]["containerEdits"]
        self.assertEqual(edits["env"], ["GPUSCHED_SOCKET=/run/gpusched/socket"])
        mounts = [(mount["hostPath"], mount["containerPath"]) for mount in edits["mounts"]]
        self.assertEqual(mounts, [(str(self.socket.parent.resolve()), "/run/gpusched")])
        self.assertIn("none", self.ctl("cdi", "-o", self.folder / "none/spec", expect=1).stderr)

    def test_cdi_keeps_a_folder_with_other_files_out_of_the_container(self) -> None:
        self.socket = self.folder / "other.sock"
        self.env["GPUSCHED_SOCKET"] = str(self.socket)
        self.start_broker()
        mount = json.loads(self.ctl("cdi").stdout)["devices"][0]["containerEdits"]["mounts"][0]
        self.assertEqual(mount["hostPath"], str(self.socket.resolve()))
        self.assertEqual(mount["containerPath"], "/run/gpusched/other.sock")


tap.main()
