"""What `--overwrite` preserves, and which directories it may replace."""

import os
import stat
import struct
from pathlib import Path

from support import CommandTest, write_file

SIDE_FILE_JOB = "-input in.txt -output out -mapper 'sh mapper.sh' -file mapper.sh --overwrite"


def get_permissions(path):
    status = os.stat(path)
    return stat.S_IMODE(status.st_mode), status.st_gid


class OverwriteTest(CommandTest):
    def setUp(self):
        super().setUp()
        write_file("in.txt", "b\na\nc\n")
        write_file(
            "mapper.sh",
            'cat; cd "${mapreduce_task_output_dir#file:}"; mkdir logs; '
            "echo x >logs/$mapreduce_task_partition",
        )
        # A group other than the default one, if the user has any.
        other_groups = [4242] if os.geteuid() == 0 else set(os.getgroups()) - {os.getegid()}
        self.group = min(other_groups, default=os.getegid())

    def set_permissions(self, path, mode):
        os.chown(path, -1, self.group)
        os.chmod(path, mode)

    def test_file_keeps_mode_and_group(self):
        self.get_output("millrace sort in.txt -o result")
        for job, path in [
            ("sort in.txt", "out.txt"),
            ("wordcount in.txt", "out.h5"),
            ("report result", "page.html"),
        ]:
            with self.subTest(path):
                write_file(path, "old")
                self.set_permissions(path, 0o640)
                self.get_output(f"millrace {job} -o {path} --overwrite")
                self.assertNotEqual(Path(path).read_bytes(), b"old")
                self.assertEqual(get_permissions(path), (0o640, self.group))

    def test_file_keeps_its_access_control_list(self):
        # The kernel's encoding of user::rw-, user:4242:r--, group::---, mask::r--, other::---.
        entries = [(1, 6, -1), (2, 4, 4242), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
        acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
        write_file("out.txt", "old")
        os.setxattr("out.txt", "system.posix_acl_access", acl)
        self.get_output("millrace sort in.txt -o out.txt --overwrite")
        self.assertEqual(os.getxattr("out.txt", "system.posix_acl_access"), acl)

    def test_directory_and_parts_keep_mode_and_group(self):
        self.get_output("millrace sort in.txt -o out --parts 2")
        modes = {".": 0o2750, "part-00000": 0o660, "part-00001": 0o640, "_report.json": 0o600}
        for name, mode in modes.items():
            self.set_permissions(Path("out", name), mode)
        self.get_output("millrace sort in.txt -o out --parts 3 --overwrite", rank_count=2)
        for name, mode in {**modes, "part-00002": 0o640}.items():
            self.assertEqual(get_permissions(Path("out", name)), (mode, self.group), name)

    def test_staging_directory_is_private(self):
        Path(".out.millrace").mkdir(mode=0o755)
        staging_directory = os.path.abspath(".out.millrace")
        write_file("mapper.sh", f"cat >/dev/null; stat -c %a {staging_directory}")
        self.get_output(f"millrace streaming {SIDE_FILE_JOB}")
        self.assertEqual(set(Path("out/part-00000").read_text().split()), {"700"})

    def test_side_files_are_replaced(self):
        no_marker = "-D mapreduce.fileoutputcommitter.marksuccessfuljobs=false"
        for options in ["", no_marker, ""]:
            self.get_output(f"millrace streaming {options} {SIDE_FILE_JOB}", rank_count=2)
            self.assertEqual(Path("out/logs/0").read_text(), "x\n")
            self.assertEqual(Path("out/_SUCCESS").exists(), not options)

    def test_user_files_beside_side_files_are_never_replaced(self):
        self.get_output(f"millrace streaming {SIDE_FILE_JOB}")
        for name in ["notes", "logs/notes", "logs/part-00000"]:
            write_file(Path("out", name), "mine")
            self.assert_fails("millrace sort in.txt -o out --overwrite", f"it contains {name}")
            Path("out", name).unlink()
        self.assert_fails("millrace sort out/logs/0 -o out --overwrite", "the job reads")
