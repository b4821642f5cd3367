#include "millrace/io/archive_reader.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <clocale>
#include <exception>
#include <filesystem>
#include <format>
#include <map>
#include <memory>
#include <optional>

#include "millrace/io/codec_detection.hpp"
#include "millrace/util/limits.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

/// libarchive converts names to the thread's locale, and drops those that it cannot.
class Utf8Locale {
 public:
  Utf8Locale() = default;
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() {
    uselocale(previous_);
    if (utf8_locale_ != nullptr) freelocale(utf8_locale_);
  }

 private:
  locale_t utf8_locale_ = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t previous_ = uselocale(utf8_locale_);
};

/// Whether `path`, relative to a directory `depth` levels below the archive's root, stays inside
/// the root. `..` is allowed only at its start, since a later one could follow a symbolic link.
bool is_inside_root(const fs::path& path, std::ptrdiff_t depth) {
  const auto first_name =
      std::ranges::find_if(path, [](const fs::path& name) { return name != ".."; });
  return path.is_relative() && std::distance(path.begin(), first_name) <= depth &&
         std::find(first_name, path.end(), "..") == path.end();
}

std::string normalize_member_path(const fs::path& path) {
  fs::path normal;
  for (const fs::path& name : path)
    if (name != "." && !name.empty()) normal /= name;
  return normal;
}

class ArchiveReader {
 public:
  ArchiveReader(const std::string& path, const std::function<void(std::string_view)>& consume)
      : file_(File::open(path)), source_(make_file_source(path)), consume_(consume) {
    if (!archive_) throw std::bad_alloc();
    archive_read_support_format_tar(archive_.get());
    // A zip file is read by its central directory, which requires an uncompressed, seekable file.
    if (!is_encoded(source_)) {
      archive_read_support_format_zip_seekable(archive_.get());
      check_status(archive_read_open_fd(archive_.get(), file_.descriptor(), Stream::block_size));
      return;
    }
    // libarchive's gzip decoder ignores the checksum, so it receives decoded bytes.
    stream_ = open_decoded(source_);
    check_status(archive_read_open(archive_.get(), this, nullptr, read_decoded, nullptr));
  }

  std::vector<ArchiveMember> read_members() && {
    archive_entry* entry = nullptr;
    while (check_status(archive_read_next_header(archive_.get(), &entry)) != ARCHIVE_EOF)
      add_entry(entry);
    if (stream_) stream_->skip(max_archive_size);
    std::vector<ArchiveMember> members;
    for (const auto& [path, member] : members_) {
      check_parents(path);
      members.push_back(member);
    }
    return members;
  }

 private:
  static la_ssize_t read_decoded(archive* /*archive*/, void* self, const void** bytes) {
    ArchiveReader& reader = *static_cast<ArchiveReader*>(self);
    try {
      reader.stream_->skip(reader.previous_block_size_);
      const std::string_view block = reader.stream_->peek(Stream::block_size);
      *bytes = block.data();
      return static_cast<la_ssize_t>(reader.previous_block_size_ = block.size());
    } catch (...) {
      reader.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  [[noreturn]] void reject_archive(std::string_view reason) const {
    throw Error(std::format("cannot extract {}: {}", source_.name, reason));
  }

  /// A wrong checksum is only a warning to libarchive, so warnings fail too.
  template <class Status>
  Status check_status(Status status) const {
    if (failure_) std::rethrow_exception(failure_);
    if (status >= 0) return status;
    const char* const reason = archive_error_string(archive_.get());
    reject_archive(std::format("it is not a complete zip or tar archive ({})",
                               reason != nullptr ? reason : "corrupt"));
  }

  void add_entry(archive_entry* entry) {
    const char* const name = archive_entry_pathname(entry);
    if (name == nullptr) reject_archive("a member has no name");
    if (++entry_count_ > max_archive_members)
      reject_archive(std::format("it has more members than the limit of {}", max_archive_members));
    if (!is_inside_root(name, 0))
      reject_archive(std::format("{} would be extracted outside the destination directory", name));
    ArchiveMember member = read_member(entry, normalize_member_path(name));
    const bool is_directory = member.kind == ArchiveMember::Kind::directory;
    if (member.path.empty() && is_directory) return;
    const auto [existing, is_new] = members_.try_emplace(member.path, member);
    if (member.path.empty() || (!is_new && (!is_directory || existing->second.kind != member.kind)))
      reject_archive(std::format("two members are named {}", name));
  }

  ArchiveMember read_member(archive_entry* entry, const fs::path& path) {
    ArchiveMember member;
    if (const char* const original = archive_entry_hardlink(entry)) {
      const auto found = members_.find(normalize_member_path(original));
      if (found == members_.end() || found->second.kind != ArchiveMember::Kind::file)
        reject_archive(std::format("{} is a link to {}, which is not a file in the archive",
                                   path.string(), original));
      member = found->second;
    } else if (const char* const target = archive_entry_symlink(entry)) {
      member.kind = ArchiveMember::Kind::link;
      member.target = normalize_member_path(target);
      if (!is_inside_root(member.target, std::distance(path.begin(), path.end()) - 1))
        reject_archive(std::format("{} is a link to {}, outside the destination directory",
                                   path.string(), target));
      if (member.target.empty()) member.target.push_back('.');
    } else if (archive_entry_filetype(entry) == AE_IFDIR) {
      member.kind = ArchiveMember::Kind::directory;
    } else if (archive_entry_filetype(entry) == AE_IFREG) {
      member.is_executable = (archive_entry_perm(entry) & 0100) != 0;
      member.offset = size_;
      read_contents(static_cast<std::uint64_t>(archive_entry_size(entry)));
      member.size = size_ - member.offset;
    } else {
      reject_archive(std::format("{} is neither a file, a directory nor a link", path.string()));
    }
    member.path = path;
    return member;
  }

  void read_contents(std::uint64_t declared_size) {
    while (std::max(size_, declared_size) <= max_archive_size) {
      const auto count = static_cast<std::size_t>(
          check_status(archive_read_data(archive_.get(), block_.data(), block_.size())));
      if (count == 0) return;
      consume_({block_.data(), count});
      size_ += count;
    }
    reject_archive("its extracted size exceeds the limit of 32 GiB");
  }

  /// Extracting a member below a symbolic link would write to the link's target.
  void check_parents(const fs::path& path) const {
    for (fs::path parent = path.parent_path(); !parent.empty(); parent = parent.parent_path()) {
      const auto found = members_.find(parent);
      if (found != members_.end() && found->second.kind != ArchiveMember::Kind::directory)
        reject_archive(
            std::format("{} is below {}, which is not a directory", path.string(), found->first));
    }
  }

  Utf8Locale locale_;
  File file_;
  ByteSource source_;
  const std::function<void(std::string_view)>& consume_;
  std::optional<Stream> stream_;
  std::size_t previous_block_size_ = 0;
  /// The exception of read_decoded(), which cannot propagate through libarchive.
  std::exception_ptr failure_;
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(),
                                                                  archive_read_free};
  AlignedBuffer block_{Stream::block_size};
  std::map<std::string, ArchiveMember> members_;
  std::size_t entry_count_ = 0;
  std::uint64_t size_ = 0;
};

}  // namespace

std::vector<ArchiveMember> read_archive(const std::string& path,
                                        const std::function<void(std::string_view)>& consume) {
  std::error_code ignored;
  if (fs::exists(path, ignored) && !fs::is_regular_file(path))
    throw Error(std::format("cannot extract {}: it is not a file", path));
  return ArchiveReader(path, consume).read_members();
}

}  // namespace millrace
