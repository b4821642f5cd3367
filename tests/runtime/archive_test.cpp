#include "support/support.hpp"

namespace millrace::test {
namespace {

class Archive : public InTempDirectory {
 protected:
  Archive() {
    write_file("in", "");
    write_directory("tree", {{"lists/stop wörds", "a b\n"}, {"keys", "c\n"}, {"empty", ""}});
  }

  /// Collective: runs `command` in the directory `tree`, to create the archive `../a`.
  static void create_archive(const std::string& command) {
    run_on_root(
        [&] { pipe_through_command("rm -f a; cd tree; export LC_ALL=C.UTF-8; " + command, ""); });
  }

  static Result run_with_archive(const std::function<void(Job&)>& body) {
    return run_job({"in", "--archive", "a#kit"}, body);
  }

  static testing::AssertionResult is_rejected(const std::string& command, std::string_view reason) {
    create_archive(command);
    return failed(run_with_archive([](Job&) {}), 1, reason);
  }
};

TEST_F(Archive, HasItsMembersInMemoryByName) {
  create_archive("ln -s ../keys lists/soft; ln keys hard");
  for (const std::string command : {"zip -qry - . >../a", "tar cf ../a .", "tar czf ../a *",
                                    "tar c --format=pax . | xz -1 >../a"}) {
    SCOPED_TRACE(command);
    create_archive(command);
    EXPECT_TRUE(wrote(run_with_archive([](Job& job) {
                        EXPECT_EQ(
                            job.archive("kit").names(),
                            (Strings{"empty", "hard", "keys", "lists/soft", "lists/stop wörds"}));
                        EXPECT_TRUE(job.cache("kit/lists/stop wörds").as_word_set().contains("b"));
                        EXPECT_FALSE(job.broadcast("kit/keys").as_word_set().contains("b"));
                        for (const auto* name : {"keys", "hard", "lists/soft"})
                          EXPECT_EQ(job.archive("kit").member(name).bytes(), "c\n");
                      }),
                      ""));
  }
  EXPECT_TRUE(failed(run_with_archive([](Job& job) { job.cache("kit/key"); }), 1,
                     "it has: empty, hard, keys"));
  EXPECT_TRUE(failed(run_with_archive([](Job& job) { job.archive("tools"); }), 2, "(known: kit)"));
}

TEST_F(Archive, IsExtractedOnceOnANodeAndThenRemoved) {
  create_archive("chmod +x keys; ln -s lists link; tar cf ../a .");
  std::string directory;
  EXPECT_TRUE(wrote(run_with_archive([&](Job& job) {
                      directory = job.archive("kit").folder();
                      EXPECT_EQ(read_file(directory + "/link/stop wörds"), "a b\n");
                      EXPECT_NE(
                          fs::status(directory + "/keys").permissions() & fs::perms::owner_exec,
                          fs::perms::none);
                    }),
                    ""));
  EXPECT_EQ(directory, all_gather_strings(directory).front());
  EXPECT_FALSE(fs::exists(directory));
}

TEST_F(Archive, IsRejectedIfAMemberWouldLeaveItsDirectory) {
  EXPECT_TRUE(is_rejected("tar cPf ../a ../in", "../in would be extracted outside"));
  EXPECT_TRUE(is_rejected("zip -q - ../in >../a", "../in would be extracted outside"));
  EXPECT_TRUE(is_rejected("tar cPf ../a \"$PWD/keys\"", "would be extracted outside"));
  EXPECT_TRUE(is_rejected("ln -s ../in up; tar cf ../a up", "up is a link to ../in, outside"));
  EXPECT_TRUE(is_rejected("ln -s . here; ln -s here/.. round; tar cf ../a here round", "outside"));
  EXPECT_TRUE(is_rejected("tar cf ../a here here/keys", "here/keys is below here"));
}

TEST_F(Archive, IsRejectedIfCorruptOrTooLarge) {
  EXPECT_TRUE(is_rejected("cp keys ../a", "not a complete zip or tar archive"));
  EXPECT_TRUE(
      is_rejected("zip -q - keys | head -c -30 >../a", "not a complete zip or tar archive"));
  EXPECT_TRUE(is_rejected("zip -q0 ../a.zip lists/*; sed 's/a b/a c/' ../a.zip >../a", "CRC"));
  EXPECT_TRUE(is_rejected("tar cz keys | head -c -4 >../a", "truncated"));
  EXPECT_TRUE(is_rejected("tar cf ../a keys; tar rf ../a keys", "two members are named keys"));
  EXPECT_TRUE(is_rejected("truncate -s 33G hole; tar cSf ../a hole", "limit of 32 GiB"));
}

TEST_F(Archive, CannotShareItsName) {
  create_archive("tar cf ../a keys; cp ../a ../b");
  for (const auto* other : {"--cache", "--archive"}) {
    EXPECT_TRUE(failed(run_job({"in", other, "b#a", "--archive", "a"}, [](Job&) {}), 2,
                       "b and a are both cached as 'a'"));
  }
}

}  // namespace
}  // namespace millrace::test
