"""A checkpoint is reused only if the modules and shared libraries of the job are unchanged."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from support import CommandTest, write_file

# The second map task fails while the file `fail` exists, after the first has been checkpointed.
TASK_SCRIPT = """#!/bin/sh
[ "$mapreduce_task_partition" = 1 ] && [ -e "$HERE/fail" ] && exit 1
echo "$mapreduce_task_partition" >>"$HERE/tasks"
cat >/dev/null
exec "$@"
"""


def compile_cpp(source, *arguments):
    command = [os.environ.get("CXX", "c++"), "-xc++", "-", "-xnone", *arguments]
    subprocess.run(command, input=source, text=True, check=True)


def build_library(path, value):
    compile_cpp(f"int get_value() {{ return {value}; }}", "-shared", "-fPIC", "-o", path)


class FingerprintTest(CommandTest):
    def setUp(self):
        super().setUp()
        write_file("in/a", "a\n")
        write_file("in/b", "b\n")
        write_file("wrapper/task", TASK_SCRIPT)
        os.chmod("wrapper/task", 0o755)

    def resume_after(self, change, mapper, flags="", **environment):
        """Returns the output and the number of tasks of the run that follows `change()`."""
        shutil.rmtree("out", ignore_errors=True)
        command = (
            f"millrace streaming -D mapreduce.map.maxattempts=1 -input in -output out {flags} "
            f"-mapper 'wrapper/task {mapper}' -reducer NONE -cmdenv HERE={os.getcwd()} "
            "--checkpoint-every 0"
        )
        environment |= {"MILLRACE_CHECKPOINT_PERCENT": "100", "PYTHONDONTWRITEBYTECODE": ""}
        write_file("fail", "")
        self.assertNotEqual(self.run_command(command, **environment).returncode, 0)
        os.remove("fail")
        os.remove("tasks")
        change()
        self.get_output(command, **environment)
        parts = sorted(Path("out").glob("part-*"))
        return [part.read_text().strip() for part in parts], len(Path("tasks").read_text().split())

    def test_an_edited_module_invalidates_the_checkpoint(self):
        for path, module, flags in (
            ("helper.py", "helper", ""),
            ("package/inner/helper.py", "package.inner.helper", ""),
            ("site/extra.py", "extra", f"-cmdenv PYTHONPATH={os.getcwd()}/site"),
        ):
            with self.subTest(path=path):
                write_file("mapper.py", f"import {module}\nprint({module}.VALUE)\n")
                write_file(path, "VALUE = 1\n")
                result = self.resume_after(
                    lambda path=path: write_file(path, "VALUE = 22\n"),
                    f"{sys.executable} mapper.py",
                    flags,
                )
                self.assertEqual(result, (["22", "22"], 2))

    def test_other_files_beside_the_script_do_not_invalidate_it(self):
        write_file("mapper.py", "import helper\nprint(helper.VALUE)\n")
        write_file("helper.py", "VALUE = 1\n")
        other_paths = ("slurm-7.out", "__pycache__/old.pyc", "archive/old.py", ".hidden.py")
        for path in other_paths:
            write_file(path, "")

        def change_other_files():
            for path in (*other_paths, "new.py"):
                write_file(path, "# changed\n")

        result = self.resume_after(change_other_files, f"{sys.executable} mapper.py")
        self.assertEqual(result, (["1", "1"], 1))

    def test_a_rebuilt_library_of_the_mapper_invalidates_it(self):
        os.mkdir("lib")
        build_library("lib/libvalue.so", 1)
        source = 'int get_value(); int main() { __builtin_printf("%d\\n", get_value()); }'
        compile_cpp(source, "-o", "mapper", "-Llib", "-lvalue")
        flags = f"-cmdenv LD_LIBRARY_PATH={os.getcwd()}/lib"
        self.assertEqual(self.resume_after(lambda: None, "./mapper", flags), (["1", "1"], 1))
        result = self.resume_after(lambda: build_library("lib/libvalue.so", 2), "./mapper", flags)
        self.assertEqual(result, (["2", "2"], 2))

    def test_a_changed_library_of_the_running_program_invalidates_it(self):
        program = os.path.join(os.environ["MILLRACE_BIN_DIR"], "millrace")
        words = subprocess.check_output(["ldd", program], text=True).split()
        os.mkdir("lib")
        library = shutil.copy(next(word for word in words if "/libbz2." in word), "lib")
        environment = {"LD_LIBRARY_PATH": os.path.abspath("lib")}

        def extend_library():
            with open(library, "ab") as file:
                file.write(b"\0")

        self.assertEqual(self.resume_after(lambda: None, "echo 1", **environment)[1], 1)
        self.assertEqual(self.resume_after(extend_library, "echo 1", **environment)[1], 2)
