"""Known binary formats are decoded or rejected by name, and similar text is still text."""

import gzip
import lzma
import random
import struct
import zlib
from collections import Counter

from support import CommandTest, write_file


def generate_text(word_count):
    generator = random.Random(word_count)
    return b"".join(b"w%d\n" % generator.randrange(500) for _ in range(word_count))


def compress_zlib(data, level, window_bits=15):
    compressor = zlib.compressobj(level, wbits=window_bits)
    return compressor.compress(data) + compressor.flush()


def make_bgzf_block(data):
    payload = compress_zlib(data, 6, -15)
    header = b"\x1f\x8b\x08\x04" + bytes(5) + b"\xff"
    extra_field = struct.pack("<H2sHH", 6, b"BC", 2, len(payload) + 25)
    return header + extra_field + payload + struct.pack("<II", zlib.crc32(data), len(data))


class BinaryFormatsTest(CommandTest):
    def assert_files_contain(self, files, texts):
        """Asserts that the words of the byte strings `files` are those of `texts`."""
        for index, content in enumerate(files):
            write_file(f"in/{index}", content)
        counts = Counter(word for text in texts for word in text.split())
        expected = b"".join(b"%s\t%d\n" % item for item in sorted(counts.items()))
        self.assert_output("millrace wordcount in", expected.decode(errors="surrogateescape"))

    def test_zlib_is_read_at_every_level_and_window_size(self):
        # The last length makes a stored block's header valid UTF-8.
        samples = (b"", b"a\n", generate_text(2000), b"mill\n" * 3000, b"a\n" * (0x4D3C // 2))
        cases = [(text, level, bits) for text in samples for level in range(10) for bits in (9, 15)]
        self.assert_files_contain(
            [compress_zlib(*case) for case in cases], [text for text, _, _ in cases]
        )

    def test_damaged_zlib_fails(self):
        for level in (1, 3, 9):
            data = compress_zlib(generate_text(2000), level)
            for damaged in (data[:40], data[:-5], data[:2] + b"\x07" + data[3:]):
                write_file("in", damaged)
                self.assert_fails("millrace wordcount in", "cannot read in as zlib")

    def test_text_that_starts_like_a_binary_format_is_text(self):
        prefixes = [b"x^", b"x\x01", b"x\xda\xa9", b"x\xda", b"HK", b"hC", b"8O", b"(S", b"X\t"]
        prefixes += [b"ORC", b"SEQ\x01", b"Obj\x01", b"BAM\x01", b"]"]
        suffixes = [b"", b"2\n", b"2 + y^2 = r^2\n" * 40, b"K" * 400, generate_text(100)]
        suffixes += [" m\u00fchle und rad".encode(codec) * 30 for codec in ("utf-8", "latin-1")]
        texts = [prefix + suffix for prefix in prefixes for suffix in suffixes]
        # Not UTF-8, and the valid beginning of a zlib stream.
        texts.remove(b"x\xda" + b"K" * 400)
        self.assert_files_contain(texts, texts)

    def test_lzma_is_read(self):
        text = generate_text(300)
        files = [lzma.compress(text, lzma.FORMAT_ALONE, preset=preset) for preset in (0, 3, 6)]
        files.append(files[0][:5] + struct.pack("<Q", len(text)) + files[0][13:])
        self.assert_files_contain(files, [text] * len(files))
        write_file("truncated", files[0][:-20])
        self.assert_fails("millrace wordcount truncated", "as lzma: it is truncated")

    def test_bgzf_requires_its_end_marker(self):
        blocks = make_bgzf_block(b"a b\n") + make_bgzf_block(b"b\n")
        write_file("in.gz", (blocks + make_bgzf_block(b"")) * 2)
        self.assert_output("millrace wordcount in.gz", "a\t2\nb\t4\n")
        for truncated in (blocks, blocks + make_bgzf_block(b"") + blocks):
            write_file("in.gz", truncated)
            self.assert_fails("millrace wordcount in.gz", "BGZF end-of-file marker is missing")

    def test_unsupported_formats_are_rejected_by_name(self):
        snappy_chunk = b"\x0a\x24mill race\n"
        cases = [
            ("LZ4", b"\x02\x21\x4c\x18\x0b\0\0\0\xa0mill race\n"),
            ("Snappy", b"\xff\x06\0\0sNaPpY\x01\x0e\0\0crc!mill race\n"),
            ("Snappy", struct.pack(">II", 10, len(snappy_chunk)) + snappy_chunk),
            ("Snappy", b"\x82SNAPPY\0" + struct.pack(">III", 1, 1, 12) + snappy_chunk),
            ("LZO", b"\x89LZO\0\r\n\x1a\n\x10\x40 mill race\n"),
            ("SequenceFile", b"SEQ\x06\x19org.apache.hadoop.io.Text mill race\n"),
            ("Avro", b'Obj\x01\x02\x16avro.schema\x10"string"\0 mill race\n'),
            ("ORC", b"ORC\n\x0b\n\x03\0\0\0\x12\x04 mill race\n"),
            ("ORC", gzip.compress(b"ORC\x11\0\0\n\x06\x12\x04 mill race\n")),
        ]
        for name, content in cases:
            with self.subTest(content):
                write_file("in", content)
                self.assert_fails("millrace wordcount in", name)

    def test_formats_without_a_magic_number_are_rejected_by_extension(self):
        for path, name in (("in.lz4", "LZ4"), ("in.lzo_deflate", "LZO"), ("in.snappy", "Snappy")):
            write_file(path, struct.pack(">II", 10, 11) + b"\xa0mill race\n")
            self.assert_fails(f"millrace wordcount {path}", f"is compressed with {name}")
            write_file(path, "mill\n")
            self.assert_output(f"millrace wordcount {path}", "mill\t1\n")
