"""The command line, the configuration, and a task's environment and working directory."""

import os
import subprocess
import tarfile
import zipfile
from pathlib import Path

from support import HADOOP_LIB, ONE_MAP, StreamingTest, read_counters, write_file


class FlagsTest(StreamingTest):
    def setUp(self):
        super().setUp()
        write_file("in", "a\n")

    def run_mapper(self, flags):
        """Runs one map task, and returns its output lines."""
        (part,) = self.run_job(f"{ONE_MAP} -D stream.map.output=keyonlytext {flags} -reducer NONE")
        return part.splitlines()

    def get_environment(self, flags=""):
        return dict(line.partition("=")[::2] for line in self.run_mapper(f"{flags} -mapper env"))

    def test_errors_name_the_cause_and_use_hadoop_exit_statuses(self):
        write_file("deep/sub/x", "")
        write_file("x.snappy", "")
        write_file("_hidden", "")
        write_file("dos.py", "#!/usr/bin/env python3\r\n")
        for flags, expected_text, status in (
            ("-mapper cat extra", "unexpected argument 'extra'", 1),
            ("-mapper cat -D a=b", "-D is a generic option", 1),
            ("-input in -output out -mapper", "-mapper needs a value", 1),
            ("-numReduceTasks many", "must be an integer, not 'many'", 1),
            ("-numReduceTasks 100001", "up to 100000", 1),
            ("-mapper org.example.Count", "`org.example.Count`: it is a Java class", 1),
            (
                f"-mapper cat -reducer {HADOOP_LIB}LongSumReducer",
                "LongSumReducer`: it is a Java class",
                1,
            ),
            ("-mapper absent.R", "absent.R is neither shipped nor on PATH", 1),
            ("-file dos.py -mapper dos.py", "its #! line ends in CR", 1),
            ("-io typedbytes", "typedbytes is not supported", 1),
            ("-inputformat SequenceFileInputFormat", "SequenceFileInputFormat is not supported", 1),
            ("-outputformat my.Format", "my.Format is not supported", 1),
            ("-inputreader StreamXmlRecord,begin=a", "-inputreader StreamXmlRecord", 1),
            (f"-partitioner {HADOOP_LIB}TotalOrderPartitioner", "TotalOrderPartitioner is not", 1),
            ("-D mapred.output.value.groupfn.class=G", "group.comparator.class G", 1),
            ("-D mapred.output.compress=true -D mapred.output.compression.codec=Lzo", "Lzo", 1),
            ("-D a=${a}x -mapper cat", "more than 20 substitutions", 1),
            ("-reducer cat", "add -mapper cat", 1),
            ("-inputformat KeyValueTextInputFormat", "add -mapper cat", 1),
            ("-files absent", "cannot ship absent", 1),
            ("-files in#/a", "cannot be named '/a'", 1),
            ("-files in#a,dos.py#a", "two shipped files are named 'a'", 1),
            ("-cacheFile in", "takes FILE#NAME", 1),
            ("-cacheFile absent#a", "cannot ship absent", 2),
            ("-input in,absent -input _hidden", "'absent', '_hidden'", 5),
            ("-input deep", "deep/sub: it is a nested directory", 5),
            ("-input x.snappy", "the .snappy codec", 5),
            ("-input hdfs:///in", "hdfs:///in is not a local path", 5),
        ):
            with self.subTest(flags):
                self.assert_fails(flags, expected_text, status)
        self.assert_fails("-input absent", "'absent'", 5, ranks=2)

    def test_property_precedence(self):
        write_file(
            "site.xml",
            "<configuration><property><name>x</name><value>&lt;1</value></property>"
            "<property><name>y</name><value>1</value></property></configuration>",
        )
        actual = self.get_environment(
            "-conf site.xml -Dy=2 -D z=1 -D z=a=${y} -D ignored -D w=1 -libjars x.jar "
            "-D mapreduce.job.name=new -D mapred.job.name=old -D mapreduce.map.memory.mb=9 "
            """-D mapreduce.map.env=V=$PWD/v -jobconf w=2 -cmdenv 'A=b c' -cmdenv '"B=d"' """
        )
        expected = {"x": "<1", "y": "2", "z": "a=2", "w": "2", "A": "b", "B": "d"}
        expected |= {"mapred_job_name": "new", "mapred_job_map_memory_mb": "9"}
        self.assertEqual(actual, actual | expected | {"V": actual["PWD"] + "/v"})
        self.assertEqual(len(self.run_job("-D mapred.reduce.tasks=3 -numReduceTasks 2")), 2)

    def test_task_environment_variables(self):
        actual = self.get_environment()
        job = actual["mapreduce_job_id"].removeprefix("job")
        self.assertRegex(job, r"^_\d+_\d{4}$")
        expected = {
            "mapreduce_map_input_file": f"file:{self.directory}/in",
            "map_input_file": f"file:{self.directory}/in",
            "mapreduce_map_input_start": "0",
            "mapreduce_map_input_length": "2",
            "mapreduce_task_partition": "0",
            "mapreduce_task_ismap": "true",
            "mapreduce_job_reduces": "0",
            "mapred_tip_id": f"task{job}_m_000000",
            "mapred_task_id": f"attempt{job}_m_000000_0",
            "TMPDIR": actual["PWD"] + "/tmp",
        }
        self.assertEqual(actual, actual | expected)
        self.assertEqual(actual["LD_LIBRARY_PATH"].split(":")[0], actual["PWD"])

    def test_command_is_split_without_a_shell(self):
        actual = self.run_mapper(
            r"""-mapper "printf [%s]\\n -F'a b'c '' \"'\" | $HOME *" -mapper no"""
        )
        self.assertEqual(actual, ["[-F]", "[a b]", "[c]", "[']", "[|]", "[$HOME]", "[*]"])

    def test_files_and_archives_are_linked_by_name(self):
        for name in ("a", "b", "tree/c", "lists/d"):
            write_file(name, name + "\n")
        with zipfile.ZipFile("x.zip", "w") as archive:
            archive.writestr("bin/run", "cat a named tree/c d old t/b y/b; ls -L x.tgz")
        with tarfile.open("x.tgz", "w:gz") as archive:
            archive.add("b")
        actual = self.run_mapper(
            "-D mapred.cache.files=lists/* -files a,b#named,tree,x.tgz -archives x.zip,x.tgz#t "
            f"-cacheFile file://{self.directory}/a#old -cacheArchive x.tgz#y -mapper x.zip/bin/run"
        )
        self.assertEqual(actual, ["a", "b", "tree/c", "lists/d", "a", "b", "b", "x.tgz"])

    def test_program_search_order(self):
        write_file("bin/cat", "echo shipped")
        self.assertEqual(self.run_mapper("-file bin/cat -mapper bin/cat"), ["shipped"])
        self.assertEqual(self.run_mapper("-files bin/cat -mapper cat"), ["shipped"])
        self.assertEqual(self.run_mapper("-mapper 'sh bin/cat'"), ["shipped"])
        write_file("plain", "echo copied")
        self.assertEqual(self.run_mapper("-mapper ./plain"), ["copied"])
        self.assertFalse(os.access("plain", os.X_OK))

    def test_reporter_lines(self):
        lines = [
            "counter:g,n,5",
            "counter:g,n,-2 ",
            "counter:g,n, 1",
            "counter:g,down,-4",
            "status:x",
        ]
        write_file("in", "".join(f"reporter:{line}\n" for line in lines) + "plain")
        self.run_mapper("""-mapper "sh -c 'cat >&2'" """)
        self.assertEqual(read_counters()["g"], {"n": 3, "down": -4})
        subprocess.run([os.environ["MILLRACE"], "report", "out", "-o", "page.html"], check=True)
        self.assertIn("down</bdi><td>-4", Path("page.html").read_text())
        warning = "millrace: warning: cannot parse reporter:counter:g,n, 1"
        self.assertEqual(self.stderr.splitlines(), [warning, "plain"])
