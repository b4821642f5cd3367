"""Resuming a job that was stopped during a task."""

import os
import shutil
import signal
from pathlib import Path

from support import StreamingTest, read_counters, read_parts, write_file

# A task blocks while the file `hold` contains its ID.
SCRIPT = """
task=${mapred_tip_id#*_0001_}
echo $task >>"$TEST_DIR/runs"
while grep -qsx $task "$TEST_DIR/hold"; do touch "$TEST_DIR/held"; sleep 0.02; done
echo reporter:counter:user,tasks,1 >&2
echo $task >"${mapreduce_task_output_dir#file:}/side-$task"
exec cat
"""


class ResumeTest(StreamingTest):
    def setUp(self):
        super().setUp()
        write_file("in", "".join(f"{number % 37}\t{number}\n" for number in range(600)))
        write_file("script", SCRIPT)

    def make_flags(self, roles):
        return f"-D mapreduce.job.maps=4 {roles} -cmdenv TEST_DIR={self.directory}"

    def stop_during_task(self, task, flags):
        shutil.rmtree("out", ignore_errors=True)
        write_file("hold", task)
        job = self.start_job(f"{flags} --checkpoint-every 0")
        self.wait_until(Path("held").exists)
        job.send_signal(signal.SIGUSR1)
        self.wait_for_job(job, 75)
        self.assertFalse(Path("out").exists())
        for name in ("hold", "held", "runs"):
            os.remove(name)

    def read_executed_tasks(self):
        return sorted(Path("runs").read_text().split())

    def test_finished_tasks_are_not_run_again_on_another_rank_count(self):
        reducers = "-file script -mapper script -reducer script -numReduceTasks 3"
        for roles, task, remaining_tasks in (
            (reducers, "m_000002", ["m_000002", "m_000003", "r_000000", "r_000001", "r_000002"]),
            (reducers, "r_000001", ["r_000001", "r_000002"]),
            ("-file script -mapper script -reducer NONE", "m_000002", ["m_000002", "m_000003"]),
        ):
            with self.subTest(task=task, roles=roles):
                flags = self.make_flags(roles)
                baseline = self.run_job(flags), read_counters(), sorted(os.listdir("out"))
                self.stop_during_task(task, flags)
                self.run_job(flags, ranks=3)
                self.assertEqual(
                    (read_parts(), read_counters(), sorted(os.listdir("out"))), baseline
                )
                self.assertEqual(self.read_executed_tasks(), remaining_tasks)

    def test_checkpoint_is_discarded_if_a_script_or_the_input_changed(self):
        for roles, changed in (
            ("-file script -mapper script", "script"),
            ("-mapper 'sh script'", "script"),
            (f"""-mapper "sh -c 'cat | sh {self.directory}/script'" """, "script"),
            ("-file script -mapper script", "in"),
        ):
            with self.subTest(roles=roles, changed=changed):
                self.stop_during_task("m_000002", self.make_flags(roles))
                write_file(changed, Path(changed).read_text() + "\n")
                self.run_job(self.make_flags(roles))
                self.assertEqual(
                    self.read_executed_tasks(), [f"m_00000{task}" for task in range(4)]
                )
