#include "streaming/file_distribution.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <format>
#include <set>

#include "streaming/exit_status.hpp"
#include "streaming/flags.hpp"
#include "streaming/module_search.hpp"
#include "streaming/program_search.hpp"

namespace apps::streaming {
namespace {

namespace fs = std::filesystem;

std::vector<Program*> list_programs(Plan& plan) {
  std::vector<Program*> programs;
  for (std::optional<Program>* program : {&plan.map.program, &plan.combiner, &plan.reduce.program})
    if (*program) programs.push_back(&**program);
  return programs;
}

std::string get_first_component(const fs::path& relative) {
  return relative.empty() ? "" : *relative.lexically_normal().begin();
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

std::vector<std::string> find_absolute_input_paths(std::string_view word) {
  std::vector<std::string> paths;
  if (word.starts_with('/')) paths = {std::string(word), split_words(word, " ").front()};
  constexpr std::string_view delimiters = " \t\n=,;|&<>()'\"`";
  for (std::size_t offset = 1; (offset = word.find('/', offset)) != std::string_view::npos;
       ++offset) {
    const std::size_t previous = word.find_last_not_of(" '\"", offset - 1);
    const bool is_written = previous != std::string_view::npos && word[previous] == '>';
    if (delimiters.find(word[offset - 1]) != std::string_view::npos && !is_written)
      paths.emplace_back(word.substr(offset, word.find_first_of(delimiters, offset) - offset));
  }
  return paths;
}

/// The absolute directories that the search path variable `name` may list in a task, separated by
/// colons: those of -cmdenv, then those of the job's settings, then the inherited ones.
std::string collect_search_path(const std::string& name, const mr::Arguments& arguments,
                                const Configuration& settings) {
  std::vector<std::string> assignments;
  for (const std::string& list : arguments.values("-cmdenv"))
    assignments.append_range(split_words(list, " "));
  std::ranges::reverse(assignments);
  for (const auto& [key, value] : settings.get_all()) {
    if (key.ends_with(".env")) assignments.append_range(split_words(value, ","));
    if (key.ends_with(".env." + name)) assignments.push_back(std::format("{}={}", name, value));
  }
  if (const char* const inherited = std::getenv(name.c_str()))
    assignments.push_back(std::format("{}={}", name, inherited));
  std::vector<std::string> directories;
  for (const std::string& assignment : assignments)
    if (assignment.starts_with(name + '='))
      directories.append_range(split_words(assignment.substr(name.size() + 1), ":"));
  std::erase_if(directories, [](const std::string& path) { return !path.starts_with('/'); });
  return mr::join_strings(directories, ":");
}

/// Built on rank 0 and broadcast, since only rank 0 needs access to the shipped files.
struct Manifest {
  std::vector<mr::DistributedFile> shipped_files;
  /// Name and absolute path.
  std::vector<std::pair<std::string, std::string>> unshipped_files;
  /// The executable of each program, in the order of list_programs().
  std::vector<std::string> programs;
  /// Digests of shared libraries and of the system files that the commands refer to. They are part
  /// of the job's fingerprint because every result of Job::from_root() is.
  std::vector<std::size_t> digests;
};

class ManifestBuilder {
 public:
  ManifestBuilder(const mr::Job& job, const Configuration& settings)
      : job_(job),
        library_path_(collect_search_path("LD_LIBRARY_PATH", job.arguments(), settings)),
        module_search_(resolve_uri(get_first_value(job.arguments(), "-output").value_or(""))) {
    for (const char* name : {"PYTHONPATH", "PERL5LIB", "RUBYLIB", "NODE_PATH"})
      for (const std::string& directory :
           split_words(collect_search_path(name, job.arguments(), settings), ":"))
        module_search_.add_directory(directory);
    add_flag_lists("-files", false);
    add_flag_lists("-archives", true);
    for (const std::string& file : job.arguments().values("-file"))
      add_file(resolve_uri(file), "", false, 1);
    add_aliased_lists("-cacheFile", false);
    add_aliased_lists("-cacheArchive", true);
    add_list(settings.get_string("mapreduce.job.cache.files").value_or(""), false,
             exit_cache_file_missing);
    add_list(settings.get_string("mapreduce.job.cache.archives").value_or(""), true,
             exit_cache_file_missing);
  }

  void add_program(const Program& program) {
    const std::string executable = resolve_executable(program.arguments.front());
    manifest_.programs.push_back(executable);
    link_if_unshipped(executable);
    for (const std::string& word : std::span(program.arguments).subspan(1)) link_if_unshipped(word);

    const bool is_linked = is_shipped(get_first_component(executable)) || is_file(executable);
    if (!is_linked) depend_on(find_on_path(executable).value_or(""));
    if (fs::path(executable).is_absolute()) depend_on(executable);
    // Includes the paths inside a shell command, except for the targets of output redirections.
    for (const std::string& word : program.arguments)
      for (const std::string& path : find_absolute_input_paths(word)) depend_on(path);
  }

  Manifest finish() && {
    // Tasks run a copy of a shipped file, so the modules beside the original are not visible.
    for (const mr::DistributedFile& file : manifest_.shipped_files)
      if (is_file(file.path)) depend_on_libraries(file.path);
    for (const std::string& path : std::move(module_search_).find_modules()) depend_on_file(path);
    return std::move(manifest_);
  }

 private:
  void add_flag_lists(const std::string& flag, bool is_archive) {
    const auto lists = job_.arguments().values(flag);
    if (lists.size() > 1)
      job_.warn(std::format("only the first {} is used; separate files with commas", flag));
    if (!lists.empty()) add_list(lists.front(), is_archive, 1);
  }

  void add_aliased_lists(const std::string& flag, bool is_archive) {
    for (const std::string& list : job_.arguments().values(flag)) {
      if (list.find('#') == std::string::npos)
        throw mr::Error(std::format("{} takes FILE#NAME, not '{}'", flag, list));
      add_list(list, is_archive, exit_cache_file_missing);
    }
  }

  void add_list(const std::string& list, bool is_archive, int exit_status) {
    for (const std::string& uri : split_words(list, ",")) {
      const std::size_t fragment_offset = uri.find('#');
      std::string path = resolve_uri(uri.substr(0, fragment_offset), exit_status);
      if (uri.starts_with("file:")) path = mr::resolve_local_path(std::format("file://{}", path));
      add_file(path, fragment_offset == std::string::npos ? "" : uri.substr(fragment_offset + 1),
               is_archive, exit_status);
    }
  }

  void add_file(const std::string& path, std::string name, bool is_archive, int exit_status) {
    const fs::path absolute_path = fs::absolute(path.empty() ? "." : path).lexically_normal();
    if (exit_status == exit_cache_file_missing && absolute_path.filename() == "*" && name.empty() &&
        fs::is_directory(absolute_path.parent_path())) {
      for (const auto& entry : fs::directory_iterator(absolute_path.parent_path()))
        add_file(entry.path(), "", is_archive, exit_status);
      return;
    }
    if (access(path.c_str(), R_OK) != 0) {
      const std::string reason = std::generic_category().message(errno);
      throw mr::Error(std::format("cannot ship {}: {}", path, reason), exit_status);
    }
    if (name.empty())
      name =
          (absolute_path.has_filename() ? absolute_path : absolute_path.parent_path()).filename();
    const bool is_duplicate =
        std::ranges::any_of(manifest_.shipped_files, [&](const mr::DistributedFile& other) {
          return other.name == name && other.is_archive == is_archive &&
                 fs::equivalent(other.path, path);
        });
    if (!is_duplicate) manifest_.shipped_files.push_back({path, name, is_archive});
  }

  /// Returns the argv[0] for the executable `word`, which is valid in a task's working directory.
  std::string resolve_executable(const std::string& word) {
    if (!is_file(word)) return word;
    for (const std::string& file : job_.arguments().values("-file"))
      if (fs::equivalent(resolve_uri(file), word)) return fs::path(resolve_uri(file)).filename();
    if (fs::path(word).is_absolute() || is_shipped(get_first_component(word))) return word;
    // Ships a copy, which is executable, so that the mode of the user's file stays unchanged.
    if (access(word.c_str(), X_OK) != 0 &&
        fs::path(word).lexically_normal() == get_first_component(word))
      add_file(word, "", false, 1);
    return get_first_component(word) == ".." ? fs::absolute(word).string() : word;
  }

  void link_if_unshipped(const std::string& word) {
    if (!is_file(word) || fs::path(word).is_absolute()) return;
    const std::string first_component = get_first_component(word);
    if (first_component == ".." || is_shipped(first_component)) return;
    manifest_.unshipped_files.emplace_back(first_component, fs::absolute(first_component));
    depend_on(word);
  }

  /// Adds a file that a command names to the fingerprint, with the code that it may load.
  void depend_on(const std::string& path) {
    if (!is_file(path) || path.starts_with("/proc/") || path.starts_with("/sys/") ||
        path.starts_with("/dev/"))
      return;
    if (!named_files_.insert(path).second) return;
    depend_on_file(path);
    depend_on_libraries(path);
    module_search_.add_script(path);
  }

  void depend_on_libraries(const std::string& path) {
    manifest_.digests.push_back(
        mr::digest_shared_libraries(mr::list_shared_libraries(path, library_path_)));
  }

  /// A system file is fingerprinted by content, since its timestamps differ among nodes.
  void depend_on_file(const std::string& path) {
    constexpr std::array system_directories{"/bin/", "/etc/", "/opt/", "/sbin/", "/usr/"};
    if (access(path.c_str(), R_OK) != 0 ||
        std::ranges::none_of(system_directories,
                             [&](const char* prefix) { return path.starts_with(prefix); }))
      return job_.depend_on(path);
    std::size_t& digest = manifest_.digests.emplace_back();
    mr::File::open(path).read_blocks([&](std::string_view block) {
      digest = 31 * digest + std::hash<std::string_view>()(block);
    });
  }

  bool is_shipped(const std::string& first_component) const {
    return std::ranges::any_of(manifest_.shipped_files, [&](const mr::DistributedFile& file) {
      return get_first_component(file.name) == first_component;
    });
  }

  const mr::Job& job_;
  std::string library_path_;
  ModuleSearch module_search_;
  std::set<std::string> named_files_;
  Manifest manifest_;
};

void set_cache_properties(const std::vector<mr::DistributedFile>& shipped_files,
                          const std::string& directory, Configuration& settings) {
  std::map<std::string, std::vector<std::string>> lists;
  for (const auto& [path, name, is_archive] : shipped_files) {
    const std::string kind = is_archive ? "archives" : "files";
    lists[kind].push_back(std::format("file:{}#{}", fs::absolute(path).string(), name));
    lists["local." + kind].push_back(std::format("{}/{}", directory, name));
  }
  for (const auto& [kind, list] : lists)
    settings.set("mapreduce.job.cache." + kind, mr::join_strings(list, ","));
}

}  // namespace

SymlinkMap ship_files(mr::Job& job, Configuration& settings, Plan& plan) {
  const std::vector<Program*> programs = list_programs(plan);
  const Manifest manifest = job.from_root([&] {
    ManifestBuilder builder(job, settings);
    for (const Program* const program : programs) builder.add_program(*program);
    return std::move(builder).finish();
  });
  SymlinkMap links(manifest.unshipped_files.begin(), manifest.unshipped_files.end());
  if (!manifest.shipped_files.empty()) {
    const std::string directory = job.ship(manifest.shipped_files);
    for (const mr::DistributedFile& file : manifest.shipped_files)
      links[get_first_component(file.name)] = fs::path(directory) / get_first_component(file.name);
    set_cache_properties(manifest.shipped_files, directory, settings);
  }
  for (std::size_t i = 0; i < programs.size(); ++i) {
    programs[i]->arguments.front() = manifest.programs[i];
    programs[i]->path = find_program(*programs[i], links);
  }
  return links;
}

}  // namespace apps::streaming
