"""The manual page and the completion script, beside the help that comes from the same tables."""

import re
import subprocess

from support import ProgramTest


class HelpTest(ProgramTest):
    def commands(self):
        listing = self.call("--help").stdout.split("Commands")[1].split("\n\n")[0]
        return re.findall(r"^  (\w+)", listing, re.MULTILINE)

    def options_of(self, command):
        return re.findall(r"^  (--[\w-]+)", self.call(command, "--help").stdout, re.MULTILINE)

    def complete(self, *words):
        """What bash offers at the end of the last word."""
        self.write("completion.bash", self.call("--completion").stdout)
        script = """source completion.bash
            COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
            _fp16bench fp16bench "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
            printf '%s\\n' "${COMPREPLY[@]}" """
        command = ["bash", "-c", script, "bash", "fp16bench", *words]
        offered = subprocess.check_output(command, cwd=self.folder, encoding="utf-8")
        return [line for line in offered.splitlines() if line]

    def test_the_manual_page_has_every_command_and_option(self):
        page = self.call("--man").stdout.replace("\\-", "-")
        terms = re.findall(r'^\.B "([\w-]+)', page, re.MULTILINE)
        self.assertIn("predict", self.commands())
        for command in self.commands():
            self.assertLessEqual({command, *self.options_of(command)}, set(terms))

    def test_each_command_completes_its_own_options(self):
        self.assertCountEqual(self.complete(""), self.commands())
        for command in self.commands():
            self.assertCountEqual(self.complete(command, "--"), self.options_of(command))
        self.assertCountEqual(self.complete("--"), self.options_of("run"))

    def test_help_and_the_manual_page_explain_every_choice_of_precision(self):
        help_text = self.call("--help").stdout.split("\nPrecisions\n")[1].split("\n\n")[0]
        page = self.call("--man").stdout.replace("\\-", "-").split(".SH PRECISIONS")[1]
        offered = self.complete("--precision", "")
        self.assertEqual([line.split()[0] for line in help_text.splitlines()], offered)
        self.assertEqual(re.findall(r'\.B "(.+)"', page.split(".SH")[0]), offered)

    def test_values_are_completed(self):
        self.write("my shapes.csv", "")
        for words, offered in {
            ("--suite", "pa"): ["pascal"],
            ("--suite", "=", "pa"): ["pascal"],
            ("--precision", "a"): ["all"],
            ("--impl", "b"): ["builtin"],
            ("--precision", "fp32,tensor-acc1"): ["fp32,tensor-acc16"],
            ("predict", "--gpu", "p100,t4"): ["p100,t4"],
            ("--shapes", "my"): ["my shapes.csv"],
            ("report", "my"): ["my shapes.csv"],
            ("--threads", ""): [],
        }.items():
            with self.subTest(words):
                self.assertEqual(self.complete(*words), offered)
