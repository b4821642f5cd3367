// CheckpointStore: round trips, deduplication, checksums and abandoned writes.
#include "millrace/checkpoint/checkpoint_store.hpp"

#include <fstream>

#include "millrace/shuffle/shuffle_context.hpp"
#include "support/support.hpp"

namespace millrace::test {
namespace {

class CheckpointStoreTest : public InTempDirectory {
 protected:
  using Run = millrace::Run;  // Hides testing::Test::Run().

  ~CheckpointStoreTest() override {
    run_on_root([] {});
  }  // A barrier before rank 0 deletes the files.

  Run make_run(std::string_view bytes) {
    const auto buffer = std::make_shared<SpillBuffer>(shuffle_context_.spill_pool);
    buffer->append(bytes);
    buffer->seal();
    return {{}, buffer, 0, bytes.size(), {}};
  }

  static Run slice_run(const Run& run, std::uint64_t begin, std::uint64_t end) {
    return {{}, run.spill_buffer, run.begin + begin, run.begin + end, {}};
  }

  /// Loads with a new store, as a later attempt would.
  Strings load_bytes(const std::vector<SavedBytes>& saved) {
    Strings contents;
    for (const Run& run :
         CheckpointStore(directory_, get_test_rank(), shuffle_context_).load(saved))
      run.spill_buffer->read(run.begin, contents.emplace_back(run.size(), '\0'));
    return contents;
  }

  fs::path get_path(const SavedBytes& saved) const { return directory_.path() / saved.blob.file; }

  Communicator communicator_;
  ShuffleContext shuffle_context_{.spill_pool = {ScratchSpace("."), Tuning()}};
  StagingDirectory directory_{communicator_, fs::current_path() / "out", "out"};
  CheckpointStore store_{directory_, get_test_rank(), shuffle_context_};
};

TEST_F(CheckpointStoreTest, LoadsWhatEachRankSaved) {
  Random random(static_cast<std::uint64_t>(get_test_rank()));
  Strings expected;
  std::vector<SavedBytes> saved;
  for (const std::size_t size : {1UZ, 0UZ, 256_KiB, 256_KiB + 1, 700'000UZ}) {
    saved.push_back(store_.save(make_run(expected.emplace_back(random.bytes(size, "abc\0"sv)))));
    if (size == 256_KiB) store_.sync();
  }
  store_.sync();
  EXPECT_TRUE(load_bytes(saved) == expected);
  for (const SavedBytes& bytes : saved) EXPECT_TRUE(store_.verify_checksum(bytes.blob));
}

TEST_F(CheckpointStoreTest, DoesNotRewriteAPartOfASavedOrLoadedRun) {
  const Run run = make_run("0123456789");
  const SavedBytes original = store_.save(run);
  store_.sync();
  const SavedBytes suffix = store_.save(slice_run(run, 4, 10));
  const Run loaded = store_.load(std::vector{suffix}).front();
  const SavedBytes middle = store_.save(slice_run(loaded, 1, 3));
  store_.sync();
  EXPECT_EQ(suffix.blob.file, original.blob.file);
  EXPECT_EQ(middle.blob.file, original.blob.file);
  EXPECT_EQ(load_bytes({suffix, middle}), (Strings{"456789", "56"}));
}

TEST_F(CheckpointStoreTest, WritesARunThatExtendsBeyondTheSavedRange) {
  const Run run = make_run("0123456789");
  store_.save(slice_run(run, 2, 6));
  const std::vector saved{store_.save(slice_run(run, 4, 8)), store_.save(slice_run(run, 0, 3))};
  store_.sync();
  EXPECT_EQ(load_bytes(saved), (Strings{"4567", "012"}));
}

TEST_F(CheckpointStoreTest, SavesOnlyTheNewBytesOfAGrowingFile) {
  const std::string name = std::format("1/fragment-{}", get_test_rank());
  File::open_for_writing(directory_.path() / name).write("header,first,second");
  EXPECT_EQ(store_.save_in_place(name, 7, 13).size(), 1);
  EXPECT_EQ(store_.save_in_place(name, 7, 13).size(), 1);
  const std::vector<SavedBytes> saved = store_.save_in_place(name, 7, 19);
  EXPECT_EQ(load_bytes(saved), (Strings{"first,", "second"}));
  for (const SavedBytes& bytes : saved) {
    EXPECT_EQ(bytes.blob.file, name);
    EXPECT_TRUE(store_.verify_checksum(bytes.blob));
  }
}

TEST_F(CheckpointStoreTest, DetectsAModifiedTruncatedOrMissingFile) {
  const std::vector<std::function<void(const fs::path&)>> faults{
      [](const fs::path& path) { std::fstream(path).seekp(10).put('?'); },
      [](const fs::path& path) { std::fstream(path).seekp(299'999).put('?'); },
      [](const fs::path& path) { fs::resize_file(path, 299'999); },
      [](const fs::path& path) { fs::remove(path); }};
  for (const auto& inject_fault : faults) {
    const SavedBytes saved = store_.save(make_run(std::string(300'000, 'x')));
    store_.sync();
    EXPECT_TRUE(store_.verify_checksum(saved.blob));
    inject_fault(get_path(saved));
    EXPECT_FALSE(store_.verify_checksum(saved.blob));
  }
}

TEST_F(CheckpointStoreTest, AbandonDeletesOnlyUnsyncedData) {
  const SavedBytes synced = store_.save(make_run("synced"));
  store_.sync();
  const SavedBytes unsynced = store_.save(make_run("unsynced"));
  store_.abandon();
  EXPECT_FALSE(fs::exists(get_path(unsynced)));
  EXPECT_EQ(load_bytes({synced}), Strings{"synced"});
}

}  // namespace
}  // namespace millrace::test
