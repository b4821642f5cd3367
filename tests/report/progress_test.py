"""The progress display of a running job, on a terminal and in a log."""

import concurrent.futures
import contextlib
import os
import pty
import re
import subprocess
import termios

from support import ProgramTest

LIVE_LINE = r"\r\x1b\[K(\d:\d\d [^\r\n]*)\r"
COLUMNS = 72


def make_slow_command(uses_mpirun, *options):
    """Each input line `sleep` takes at least 5 ms."""
    launcher = [os.environ["MILLRACE_MPIEXEC"], "-np", "2"] if uses_mpirun else []
    program = os.path.join(os.environ["MILLRACE_BIN_DIR"], "tests/faulty_job")
    return [*launcher, program, "-D", "millrace.read_bytes=60", *options]


def run_on_terminal(command, **redirections):
    primary, secondary = pty.openpty()
    termios.tcsetwinsize(secondary, (24, COLUMNS))
    streams = {
        "stdin": subprocess.DEVNULL,
        "stdout": secondary,
        "stderr": secondary,
        **redirections,
    }
    shown = b""
    with subprocess.Popen(command, env={**os.environ, "TERM": "xterm"}, **streams):
        os.close(secondary)
        with contextlib.suppress(OSError):
            while block := os.read(primary, 4096):
                assert shown or b"millrace: done" not in block, "no progress was shown"
                shown += block
    os.close(primary)
    return shown.decode()


class ProgressTest(ProgramTest):
    def assert_live_progress(self, shown):
        lines = re.findall(LIVE_LINE, shown)
        self.assertLess(max(map(len, lines)), COLUMNS)
        matches = re.findall(
            r"map (\d+)% of [\d.]+ KiB, [\d.]+ \w+/s, \d+ s left", "\n".join(lines)
        )
        percents = [int(percent) for percent in matches]
        self.assertEqual(percents, sorted(percents))
        self.assertGreater(len(set(percents)), 2)
        self.assertGreater(percents[-1], 60, "one of two ranks can do only half")
        return re.sub(LIVE_LINE, "", shown)

    def test_launcher_of_another_mpi_is_rejected(self):
        self.write_file("short", "sleep\n")
        environment = {**os.environ, "PMI_SIZE": "3", "PMI_RANK": "0"}
        command = make_slow_command(False, "short", "-o", "out")
        result = subprocess.run(
            command, env=environment, capture_output=True, text=True, check=False
        )
        self.assertEqual((result.returncode, os.listdir()), (2, ["short"]))
        self.assertIn("3 processes, but MPI_COMM_WORLD has size 1", result.stderr)

    def test_terminals_get_a_live_line_and_logs_get_plain_ones(self):
        self.write_file("short", "sleep\n" * 400)
        self.write_file("long", "sleep\n" * 1100)
        self.write_file("long2", "sleep\n" * 1100)
        # The jobs only sleep, so they run concurrently.
        with concurrent.futures.ThreadPoolExecutor(4) as pool, open("log", "w+") as log:
            standalone = pool.submit(run_on_terminal, make_slow_command(False, "short"))
            quiet = pool.submit(
                run_on_terminal, make_slow_command(False, "short", "-o", "quiet", "--quiet")
            )
            logged = pool.submit(
                run_on_terminal, make_slow_command(True, "long", "long2", "-o", "a"), stderr=log
            )
            standalone.result()  # Two mpiruns that start together can race on their session directory.
            launched = run_on_terminal(make_slow_command(True, "long", "long2", "-o", "b"))
            self.assertEqual(logged.result(), "")
            log.seek(0)
            lines = log.read().splitlines()

        self.assertRegex(
            self.assert_live_progress(launched), r"^\r\x1b\[Kmillrace: done in .* on 2 ranks"
        )
        self.assertRegex(
            self.assert_live_progress(standalone.result()), r"^\r\x1b\[K(sleep\r\n){400}millrace: "
        )
        self.assertEqual(quiet.result(), "")
        self.assertRegex(lines[0], r"^millrace: \[0:0\d\] map \d+% of 12.9 KiB, .*/s, \d+ s left$")
        self.assertIn("  input: bytes 13200, files 2, lines 2200", lines)
        self.assertNotIn("\x1b", "".join(lines))
