"""The contents of the part files."""

import bz2
import collections
import gzip
import os
import random
import subprocess
import sys
import zlib
from pathlib import Path

from support import (
    HADOOP_LIB,
    ONE_MAP,
    StreamingTest,
    read_counters,
    read_parts,
    write_file,
)

CHECKOUT = Path(__file__).resolve().parents[2]
EXAMPLES = CHECKOUT / "apps/examples"
COMPARATOR = f"-D mapreduce.job.output.key.comparator.class={HADOOP_LIB}KeyFieldBasedComparator"


def hash_text(key):
    result = 1
    for byte in key.encode():
        result = 31 * result + byte
    return result & 0x7FFFFFFF


class InputTest(StreamingTest):
    def run_map_only(self, flags=""):
        return self.run_job(f"{flags} -reducer NONE")

    def test_lines_are_raw_bytes_keyed_by_offset(self):
        write_file("in", b"\xef\xbb\xbfa\r\n\rb\xff\nc")
        self.assertEqual(self.run_map_only(ONE_MAP), ["0\ta\n6\t\n7\tb\xff\n10\tc\n"])
        write_file("in", b"\x1f\x8bPK\n")
        self.assertEqual(self.run_map_only(ONE_MAP), ["0\t\x1f\x8bPK\n"])

    def test_a_mapper_reads_a_long_file_with_only_its_line_ends_changed(self):
        half = "".join(f"{number}\tx\n" for number in range(90_000))
        write_file("in", f"\ufeff{half}a\tb\r\n{half}c\td")
        for maps in (1, 3):
            actual = self.run_job(f"-D mapred.map.tasks={maps} -mapper cat -reducer NONE")
            self.assertCountEqual(
                "".join(actual).split("\n"), f"{half}a\tb\n{half}c\td\n".split("\n")
            )

    def test_a_line_on_a_boundary_belongs_to_the_earlier_split(self):
        write_file("in", "aa\nbb\ncc\ndd\n")
        self.assertEqual(self.run_map_only(), ["0\taa\n3\tbb\n6\tcc\n", "9\tdd\n"])
        self.assertEqual(len(self.run_map_only("-D dfs.blocksize=3")), 4)
        self.assertEqual(len(self.run_map_only("-D mapred.min.split.size=11")), 1)
        self.assertEqual(len(self.run_map_only("-jt local")), 1)

    def test_map_only_parts_are_largest_first_and_include_empty_files(self):
        for name, text in {"a": "1\n", "b": "", "c": "333\n", "_d": "4\n", ".e": "5\n"}.items():
            write_file(f"in/{name}", text)
        flags = f"{ONE_MAP} -mapper cat -numReduceTasks 0"
        self.assertEqual(self.run_job(flags, ranks=2), ["333\t\n", "1\t\n", ""])

    def test_lists_and_globs(self):
        for name in ("d/a1", "d/b1", "d/c2", "d/sub/e", "f*"):
            write_file(name, name + "\n")
        (actual,) = self.run_job(r"-input 'd/{a,{b,x}}?,d/[!ab]2' 'f\*' --input d/a1 -mapper cat")
        self.assertEqual(actual.split(), ["d/a1", "d/a1", "d/b1", "d/c2", "f*"])
        flags = f"-D mapred.input.dir.recursive=true -input file:{self.directory}/d -mapper cat"
        self.assertIn("d/sub/e", self.run_job(flags)[0])
        os.mkdir("in")
        self.assertEqual(self.run_job("-mapper cat -numReduceTasks 2"), ["", ""])
        self.assertEqual(self.run_map_only(), [])

    def test_codec_is_selected_by_extension(self):
        write_file("in/a.GZ", gzip.compress(b"a\n") + gzip.compress(b"b\n"))
        write_file("in/b.bz2", bz2.compress(b"c\n"))
        write_file("in/c.deflate", zlib.compress(b"d\n"))
        self.assertEqual(self.run_job("-mapper cat"), ["a\t\nb\t\nc\t\nd\t\n"])
        write_file("in/c.deflate", zlib.compress(b"d\n")[:-2])
        self.assert_fails("-mapper cat", "c.deflate as zlib: it is truncated")

    def test_delimited_records_are_independent_of_split_boundaries(self):
        text = "a\nb\n\n\nc\n\n\n\nd\re\n\n\n\n\nf"
        write_file("in", text)
        for size in (1, 2, 3, 5, 100):
            flags = f"-D 'textinputformat.record.delimiter=\n\n' -D dfs.blocksize={size}"
            expected = "0\ta\nb\n5\t\nc\n9\t\n11\td\re\n16\t\n18\t\nf\n"
            self.assertEqual(self.run_job(flags), [expected])

    def test_long_lines_can_be_skipped(self):
        write_file("in", "ab\nabc\nabc")
        self.assertEqual(
            self.run_job("-D mapred.linerecordreader.maxlength=4"), ["0\tab\n7\tabc\n"]
        )

    def test_key_value_and_n_line_formats_send_keys(self):
        write_file("in", "b,1,2\na\nc,\n")
        flags = "-D key.value.separator.in.input.line=,; -inputformat KeyValueTextInputFormat"
        self.assertEqual(self.run_job(f"{flags} -reducer cat"), ["a\t\nb\t1,2\nc\t\n"])
        flags = (
            f"-D mapred.line.input.format.linespermap=2 -inputformat {HADOOP_LIB}NLineInputFormat"
        )
        self.assertEqual(self.run_map_only(f"{flags} -mapper cat"), ["0\tb,1,2\n6\ta\n", "8\tc,\n"])
        self.assertEqual(
            self.run_map_only(f"-D stream.map.input.ignoreKey=true {flags} -mapper cat")[1],
            "c,\t\n",
        )


class ShuffleTest(StreamingTest):
    def test_parts_match_hadoop_at_any_rank_count_and_values_keep_input_order(self):
        rng = random.Random(7)
        pairs = [(f"k{rng.randrange(300)}", rng.random()) for _ in range(40_000)]
        write_file("in", "".join(f"{key}\t{value}\n" for key, value in pairs))
        expected = [""] * 5
        for key, value in sorted(pairs, key=lambda pair: pair[0]):
            expected[hash_text(key) % 5] += f"{key}\t{value}\n"
        job = "-D mapred.map.tasks=7 -mapper cat -reducer cat -numReduceTasks 5"
        self.assertEqual(self.run_job(job), expected)
        spilling = "-D millrace.run_bytes=4096 -D millrace.table_bytes=65536"
        self.assertEqual(self.run_job(f"{spilling} {job} -combiner cat", ranks=3), expected)
        self.assertEqual(read_counters()["Map-Reduce Framework"]["Reduce input groups"], 300)

    def test_secondary_sort(self):
        write_file("in", "11.12.1.2\n11.14.2.3\n11.11.4.1\n11.12.10.1\n11.14.2.2\n")
        actual = self.run_job(
            f"{COMPARATOR} -D stream.map.output.field.separator=. "
            "-D stream.num.map.output.key.fields=4 -D map.output.key.field.separator=. "
            "-D mapred.text.key.partitioner.options=-k1,2 "
            "-D 'mapred.text.key.comparator.options=-k1,2 -k3,3nr' "
            f"-partitioner {HADOOP_LIB}KeyFieldBasedPartitioner -mapper cat -reducer cat -numReduceTasks 3"
        )
        self.assertEqual(
            sorted(part.split() for part in actual),
            [[], ["11.11.4.1", "11.14.2.3", "11.14.2.2"], ["11.12.10.1", "11.12.1.2"]],
        )

    def test_comparator_options_do_nothing_without_the_class(self):
        write_file("in", "9\n10\n")
        options = "-D mapreduce.partition.keycomparator.options=-n -mapper cat"
        self.assertEqual(self.run_job(options), ["10\t\n9\t\n"])
        self.assertEqual(self.run_job(f"{COMPARATOR} {options}"), ["9\t\n10\t\n"])

    def test_the_identity_mapper_sorts_and_partitions_offsets_as_numbers(self):
        write_file("in", "abcdefgh\n\ni\nj\n")
        self.assertEqual(self.run_job(""), ["0\tabcdefgh\n9\t\n10\ti\n12\tj\n"])
        self.assertEqual(self.run_job("-numReduceTasks 2")[1], "9\t\n")

    def test_separators(self):
        write_file("in", "b::1::x\na\n\n")
        flags = "-D stream.map.output.field.separator=:: -mapper cat -reducer cat"
        self.assertEqual(self.run_job(flags), ["\t\na\t\nb\t1::x\n"])
        more = "-D stream.reduce.input.field.separator=, -D stream.reduce.output.field.separator=,"
        actual = self.run_job(f"{more} -D mapred.textoutputformat.separator== {flags}")
        self.assertEqual(actual, ["=\na=\nb=1::x\n"])

    def test_command_output_is_split_at_any_line_ending(self):
        write_file("in", "")
        self.assertEqual(self.run_job(r"""-mapper 'printf c\r\nb\ra'"""), ["a\t\nb\t\nc\t\n"])

    def test_keyonlytext(self):
        write_file("in", "b\t1\na\n")
        self.assertEqual(self.run_job("-io keyonlytext -mapper cat -reducer cat"), ["0\n4\n"])
        flags = "-D stream.reduce.output=keyonlytext -mapper cat -reducer 'cut -f1'"
        self.assertEqual(self.run_job(flags), ["a\nb\n"])
        self.assertEqual(
            self.run_job("-D stream.map.output=keyonlytext -mapper cat"), ["a\nb\t1\n"]
        )

    def test_output_of_a_reducer_without_input_is_ignored(self):
        write_file("in", "a\n")
        reducer = "sh -c 'cat; echo end; echo reporter:counter:g,n,1 >&2'"
        actual = self.run_job(f'-mapper cat -reducer "{reducer}" -numReduceTasks 2')
        self.assertEqual((actual, read_counters()["g"]), (["a\t\nend\t\n", ""], {"n": 1}))
        self.assert_fails("-mapper cat -reducer 'grep a' -numReduceTasks 2", "partition 1 of 2")

    def test_aggregate(self):
        values = {
            "LongValueSum:a": [2**63 - 1, "+1"],
            "longvaluesum:a": [5],
            "LongValueMax:b": [-3, -2],
            "LongValueMin:c:d": [3, 2],
            "DoubleValueSum:e": [" 5e6", "5e6 "],
            "StringValueMax:f": ["x", "y"],
            "StringValueMin:g": ["y", "x"],
            "UniqValueCount:h": ["x", "y", "x"],
            "ValueHistogram:i": ["a", "b\t3", "a", "c\t7", "d"],
        }
        write_file("in", "".join(f"{key}\t{value}\n" for key in values for value in values[key]))
        expected = (
            f"e\t1.0E7\nb\t-2\nc:d\t2\na\t{-(2**63)}\nf\ty\ng\tx\nh\t2\n"
            "i\t4\t1\t3\t7\t3.25\t2.277608394786075\na\t5\n"
        )
        self.assertEqual(self.run_job("-mapper cat -reducer AGGREGATE"), [expected])
        for line, expected_text in {
            "Sum:a\t1": "'Sum:a'",
            "LongValueSum:a\t 1": "not ' 1'",
        }.items():
            write_file("in", line)
            self.assert_fails("-mapper cat -reducer aggregate", expected_text)

    def test_the_stop_word_example(self):
        text, stopwords = EXAMPLES / "data/mill.txt", EXAMPLES / "data/stopwords.txt"
        words = collections.Counter(text.read_text().split())
        skipped = sum(words.pop(word, 0) for word in stopwords.read_text().split())
        launcher = f"{os.environ['MILLRACE_MPIEXEC']} -np 2"
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        subprocess.run(
            ["slurm/streaming.sbatch", text, stopwords, self.directory / "out"],
            cwd=CHECKOUT,
            env={**os.environ, "MILLRACE_LAUNCHER": launcher, "PATH": path},
            stdin=subprocess.DEVNULL,
            check=True,
        )
        actual = "".join(read_parts()).splitlines()
        self.assertCountEqual(actual, [f"{word}\t{count}" for word, count in words.items()])
        self.assertEqual(read_counters()["words"], {"skipped": skipped})
        combined = read_counters()["Map-Reduce Framework"]
        self.assertLess(combined["Combine output records"], combined["Combine input records"])


class OutputTest(StreamingTest):
    def test_each_codec_is_readable_by_its_standard_library(self):
        text = "".join(f"a\t{number}\n" for number in range(100_000))
        write_file("in", text)
        codecs = {"Default": ("deflate", zlib), "Gzip": ("gz", gzip), "BZip2": ("bz2", bz2)}
        for codec, (extension, module) in codecs.items():
            self.run_job(
                "-D mapred.output.compress=true -D mapred.output.compression.codec="
                f"org.apache.hadoop.io.compress.{codec}Codec -mapper cat -numReduceTasks 2"
            )
            compressed = [Path(f"out/part-0000{n}.{extension}").read_bytes() for n in (0, 1)]
            self.assertEqual([module.decompress(part) for part in compressed], [text.encode(), b""])

    def test_other_jobs_read_the_default_codec(self):
        write_file("in", "b\ta\n")
        self.run_job("-D mapred.output.compress=true -mapper cat")
        words = subprocess.check_output([os.environ["MILLRACE"], "wordcount", "out", "--quiet"])
        self.assertEqual(words, b"a\t1\nb\t1\n")

    def test_lazy_output_no_marker_and_side_files(self):
        write_file("in", "b\n")
        write_file("map", 'cat; cd "${mapreduce_task_output_dir#file:}"; mkdir d; echo x >d/side')
        self.run_job(
            f"{ONE_MAP} -D mapreduce.fileoutputcommitter.marksuccessfuljobs=false -file map "
            "-mapper map -numReduceTasks 2 -lazyOutput"
        )
        self.assertEqual(sorted(os.listdir("out")), ["_report.json", "d", "part-00001"])
        self.assertEqual(Path("out/d/side").read_text(), "x\n")

    def test_output_is_a_directory_and_is_valid_input(self):
        write_file("in", "b\na\n")
        self.run_job("-mapper cat -output first.txt")
        self.assertEqual(self.run_job("-input first.txt -mapper cat"), ["a\t\nb\t\n"])
        self.assertIn("out exists", self.wait_for_job(self.start_job("-mapper rev"), 5))
        self.assertIn(
            "the job reads",
            self.wait_for_job(self.start_job("-input out -mapper cat --overwrite"), 1),
        )
        self.wait_for_job(self.start_job("-mapper 'tr ab cd' --overwrite"), 0)
        self.assertEqual(read_parts(), ["c\t\nd\t\n"])
