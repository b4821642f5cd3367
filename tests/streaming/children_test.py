"""Commands that fail, hang, fill their pipes or leave orphan processes."""

import os
import signal
from pathlib import Path

from support import ONE_MAP, StreamingTest, read_counters, read_parts, write_file

MANY_LINES = "".join(f"{number:07}\tvalue\n" for number in range(150_000))


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class ChildrenTest(StreamingTest):
    def setUp(self):
        super().setUp()
        write_file("in", "a\n")

    def write_script(self, text):
        """Writes `script`, and returns the flags that ship it to a job with one map task."""
        write_file("script", text)
        return f"{ONE_MAP} -files script -cmdenv TEST_DIR={self.directory}"

    def test_full_pipes_do_not_deadlock(self):
        write_file("in", MANY_LINES)
        flags = self.write_script(
            "yes b | head -n 300000; yes reporter:status:x | head -n 50000 >&2; cat"
        )
        self.assertEqual(self.run_job(f"{flags} -mapper script"), [MANY_LINES + "b\t\n" * 300_000])
        flags = self.write_script(
            "yes b | head -n 1500000; yes reporter:status:x | head -n 50000 >&2; cat"
        )
        actual = self.run_job(f"{flags} -mapper cat -reducer script")
        self.assertEqual(actual, ["b\t\n" * 1_500_000 + MANY_LINES])

    def test_child_inherits_no_launcher_state(self):
        flags = self.write_script(
            "ls /proc/self/fd; env | grep -cE '^(OMPI|PMIX|PMI|PRTE|HFI|IPATH)_'; nproc\n"
            "grep SigIgn /proc/self/status | tail -c 8"
        )
        self.wait_for_job(
            self.start_job(f"{flags} -mapper script -reducer NONE", 1, "--bind-to core"), 0
        )
        cpus = str(len(os.sched_getaffinity(0)))
        self.assertEqual(read_parts()[0].split(), ["0", "1", "2", "3", "0", cpus, "0000000"])

    def test_failure_message_has_command_input_and_stderr_tail(self):
        flags = self.write_script(
            "echo reporter:status:busy >&2; seq 30 >&2; printf last >&2; exit 3"
        )
        self.assert_fails(f"{flags} -mapper 'script x'", "(attempt 1 of 4)", ranks=2)
        lines = "".join(f"    {line}\n" for line in [*range(12, 31), "last"])
        self.assertIn(
            "millrace: map task 0 failed (attempt 4 of 4): the mapper `script x` exited with "
            "status 3\n  input: in, bytes 0 to 2\n  last status: busy\n"
            f"  the end of its standard error:\n{lines}",
            self.stderr,
        )
        self.assert_fails(
            f"{self.write_script('kill -SEGV $$')} -mapper script", "killed by signal 11"
        )
        self.assertEqual(
            self.run_job("-D stream.non.zero.exit.is.failure=false -mapper false"), [""]
        )

    def test_output_truncated_by_external_signal_is_not_committed(self):
        flags = self.write_script("echo half; kill -TERM $$")
        ignore_status = "-D stream.non.zero.exit.is.failure=false"
        self.assert_fails(f"{ignore_status} {flags} -mapper script", "killed by signal 15")

    def test_failed_attempt_has_no_side_effects(self):
        write_file("in", MANY_LINES)
        flags = self.write_script(
            "[ -e leftover ] && exit 1; touch leftover; echo reporter:counter:g,runs,1 >&2\n"
            "case $mapred_task_id in *_2) exec cat;; esac\n"
            'touch "${mapreduce_task_output_dir#file:}/side"; head -n 50000; exit 1'
        )
        for roles, runs in {
            "-mapper script -reducer NONE": 1,
            "-mapper script -reducer script": 2,
            "-mapper cat -combiner script": 1,
        }.items():
            self.assertEqual(self.run_job(f"{flags} {roles}"), [MANY_LINES])
            self.assertEqual(read_counters()["g"], {"runs": runs})
            self.assertEqual(read_counters()["Map-Reduce Framework"]["Map input records"], 150_000)
            self.assertNotIn("side", os.listdir("out"))
        self.assert_fails(f"-D mapred.map.max.attempts=2 {flags} -mapper script", "attempt 2 of 2")

    def test_failures_up_to_maxpercent_are_tolerated(self):
        for name in "abcd":
            write_file(f"files/{name}", name + "\n")
        job = f"{ONE_MAP} -D mapreduce.map.failures.maxpercent=25 -input files -mapper"
        self.assertEqual(self.run_job(f"{job} 'grep [abc]'", ranks=2), ["a\t\nb\t\nc\t\n"])
        self.assert_fails(f"{job} 'grep [bc]'", "failed", ranks=2)

    def test_a_child_may_stop_reading_only_near_the_end(self):
        job = f"{ONE_MAP} -D stream.non.zero.exit.is.failure=false -mapper 'head -n 1'"
        write_file("in", MANY_LINES[:100_000])
        self.assertEqual(self.run_job(job), ["0000000\tvalue\n"])
        write_file("in", MANY_LINES[:200_000])
        self.assert_fails(job, "exited before reading all its input")
        self.run_job(f"-D stream.minRecWrittenToEnableSkip_=1 {job}")
        write_file("in", MANY_LINES)
        self.assert_fails("-mapper cat -reducer 'head -n 1'", "exited before reading all")

    def test_only_a_silent_child_times_out(self):
        limits = "-D mapred.map.max.attempts=1 -D mapreduce.task.timeout"
        self.assert_fails(f"{limits}=100 -mapper 'sleep 600'", "`sleep 600` timed out")
        flags = self.write_script("for i in $(seq 15); do sleep 0.1; echo still here >&2; done")
        self.run_job(f"{limits}=1000 {flags} -mapper script")

    def assert_children_exit(self):
        pids = Path("pids").read_text().split()
        self.assertGreater(len(pids), 1)
        self.wait_until(lambda: not any(map(is_running, pids)))

    def test_descendants_are_killed_when_the_task_ends(self):
        flags = self.write_script(
            'sleep 600 & echo $! >"$TEST_DIR/pids"; setsid sleep 600 & echo $! >>"$TEST_DIR/pids"; cat'
        )
        self.assertEqual(self.run_job(f"{flags} -mapper script"), ["a\t\n"])
        self.assert_children_exit()

    def test_exited_orphans_are_reaped(self):
        flags = self.write_script(
            "orphan=$(true & echo $!)\n"
            "for i in $(seq 500); do [ -e /proc/$orphan ] || exit 0; sleep 0.02; done; exit 1"
        )
        self.run_job(f"-D mapred.map.max.attempts=1 {flags} -mapper script")

    def test_killed_rank_leaves_no_child_or_directory(self):
        flags = self.write_script(
            "sleep 600 & first=$!; timeout 600 sleep 600 &\n"
            'echo $$ $first $! >"$TEST_DIR/new"; mv "$TEST_DIR/new" "$TEST_DIR/pids"; wait'
        )
        for number in (signal.SIGKILL, signal.SIGTERM):
            Path("pids").unlink(missing_ok=True)
            job = self.start_job(f"{flags} -mapper script")
            self.wait_until(Path("pids").exists)
            self.assertTrue(os.listdir("scratch"))
            job.send_signal(number)
            job.communicate(timeout=60)
            self.assertNotEqual(job.returncode, 0)
            self.assert_children_exit()
            self.wait_until(lambda: not os.listdir("scratch"))
