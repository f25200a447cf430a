#include "harness.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "os/files.hpp"
#include "os/process.hpp"
#include "text/strings.hpp"

namespace cuguard::test {
namespace {

using nlohmann::json;

Finding read_finding(const json& entry) {
  Finding finding{entry.at("kind"),
                  entry.at("severity"),
                  entry.at("message"),
                  entry.at("fix"),
                  entry.at("count"),
                  entry.value("bytes", std::uint64_t{0}),
                  entry.value("ranks", std::vector<int>{}),
                  {}};
  for (const char* field :
       {"stack", "allocated_at", "freed_at", "launched_at", "failed_at", "kernel_stack",
        "raced_with", "stream_made_at", "raced_stream_made_at", "kept_by"}) {
    for (const json& frame : entry.value(field, json::array())) {
      const auto text = [&](const char* name) {
        return frame.at(name).is_null() ? "" : frame.at(name).get<std::string>();
      };
      finding.stacks[field].push_back(
          {text("function"), text("file"),
           frame.at("line").is_null() ? 0 : frame.at("line").get<int>()});
    }
  }
  return finding;
}

}  // namespace

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

bool Finding::passes(const std::string& file, int line, const std::string& field) const {
  return stacks.contains(field) &&
         std::any_of(stacks.at(field).begin(), stacks.at(field).end(), [&](const Frame& frame) {
           return frame.file.ends_with(file) && frame.line == line;
         });
}

bool Finding::passes_mark(const std::string& file, const std::string& mark,
                          const std::string& field) const {
  return passes(file, marked_line(file, mark), field);
}

Words Report::kinds() const {
  Words kinds;
  for (const Finding& finding : findings) {
    if (finding.severity != "note") kinds.push_back(finding.kind);
  }
  return kinds;
}

Words Report::kinds_and_growth() const {
  Words all;
  for (const Finding& finding : findings) {
    if (finding.severity != "note" || finding.kind == "growth") all.push_back(finding.kind);
  }
  return all;
}

std::vector<Finding> Report::of_kind(const std::string& kind) const {
  std::vector<Finding> chosen = findings;
  std::erase_if(chosen, [&](const Finding& finding) { return finding.kind != kind; });
  return chosen;
}

std::string json_at(const std::string& text, const std::string& pointer) {
  const json value = json::parse(text).value(json::json_pointer(pointer), json());
  return value.is_string() ? value.get<std::string>() : value.dump();
}

int marked_line(const std::string& file, const std::string& mark) {
  const std::string text = read_required_file(kSource + "/" + file);
  const std::size_t at = text.find("=> " + mark + "\n");
  EXPECT_NE(at, std::string::npos) << file << " has no mark " << mark;
  return static_cast<int>(split(std::string_view(text).substr(0, at), "\n").size());
}

Background::Background(const Words& command, const fs::path& folder) {
  std::array<std::array<int, 2>, 3> pipes{};
  for (auto& ends : pipes) EXPECT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
  pid_ = fork();
  if (pid_ == 0) {
    for (int stream = 0; stream < 3; ++stream) dup2(pipes.at(stream)[stream == 0 ? 0 : 1], stream);
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    // NOLINTNEXTLINE(concurrency-mt-unsafe): a forked child has one thread.
    setenv("TMPDIR", (folder / "tmp").c_str(), 1);
    if (chdir(folder.c_str()) == 0) execvp(command[0].c_str(), to_argv(command).data());
    _exit(127);
  }
  for (int stream = 0; stream < 3; ++stream) close(pipes.at(stream)[stream == 0 ? 0 : 1]);
  input_ = pipes[0][1];
  output_ = pipes[1][0];
  errors_ = pipes[2][0];
}

Background::~Background() {
  if (input_ < 0) return;
  kill(pid_, SIGKILL);
  finish();
}

std::string Background::read_line() {
  std::string line;
  for (char letter = 0; ::read(output_, &letter, 1) == 1 && letter != '\n';) line += letter;
  return line;
}

std::string Background::ask(const std::string& line) {
  write_all(input_, line + "\n");
  return read_line();
}

Result Background::finish() {
  close(std::exchange(input_, -1));
  Result result;
  std::array<pollfd, 2> streams{{{output_, POLLIN, 0}, {errors_, POLLIN, 0}}};
  while ((streams[0].fd >= 0 || streams[1].fd >= 0) &&
         poll(streams.data(), streams.size(), -1) > 0) {
    for (pollfd& stream : streams) {
      if (stream.revents == 0) continue;
      std::array<char, 65536> buffer{};
      const ssize_t got = ::read(stream.fd, buffer.data(), buffer.size());
      (stream.fd == output_ ? result.out : result.err)
          .append(buffer.data(), std::max<ssize_t>(got, 0));
      if (got <= 0) close(std::exchange(stream.fd, -1));
    }
  }
  int status = 0;
  waitpid(pid_, &status, 0);
  result.status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  return result;
}

bool has_gpu() {
  static const bool kHasGpu =
      contains(Background({kLauncher, "doctor"}, "/").finish().out, "GPU 0:");
  return kHasGpu;
}

bool has_program(const std::string& name) {
  return Background({"sh", "-c", "command -v " + name}, "/").finish().status == 0;
}

bool has_browser() {
  return fs::exists(kSource + "/node_modules/playwright-core") && has_program("chromium");
}

Words with_little_torch(const std::string& version) {
  return {"env", "POOL=" + kBuild + "/tests/site-packages/torch_" + version + "/libc10_cuda.so",
          "EXTENSION=" + kBuild + "/tests/libextension.so", "PYTHONDONTWRITEBYTECODE=1"};
}

Words tensor_user(const Words& arguments, const std::string& version) {
  return with_little_torch(version) + Words{"python3", kSource + "/tests/programs/tensor_user.py"} +
         arguments;
}

Words pytest(const std::string& python) {
  const char* path = std::getenv("PATH");
  return Words{"env", "PATH=" + kBuild + "/bin:" + (path != nullptr ? path : ""),
               "PYTHONPATH=" + kSource + "/python", "PYTHONDONTWRITEBYTECODE=1"} +
         Words{python, "-m", "pytest", "-v", "-p", "cuguard.plugin", "-p", "no:cacheprovider"};
}

Words flags_for(Device device) {
  if (device == Device::gpu) return {};
  return {device == Device::simulated ? "--simulate" : "--emulate"};
}

System::System() {
  std::string name = temporary_folder() + "/cuguard-test-XXXXXX";
  folder = mkdtemp(name.data());
  fs::create_directory(folder / "tmp");
  for (const char* variable : {"CUGUARD_OPTIONS", "GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX"}) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread runs between tests.
    unsetenv(variable);
  }
}

System::~System() { fs::remove_all(folder); }

Report System::with_report(const Words& command) const {
  fs::remove(folder / "report.json");
  Report report{run(command), {}};
  EXPECT_TRUE(fs::exists(folder / "report.json")) << report.err;
  const json document = json::parse(read_file(folder / "report.json").value_or("{}"));
  for (const json& entry : document.value("findings", json::array())) {
    report.findings.push_back(read_finding(entry));
  }
  return report;
}

Report System::check(const Words& program, const Words& options, Device device) const {
  return with_report(Words{kLauncher, "--json", "report.json"} + flags_for(device) + options +
                     Words{"--"} + program);
}

void System::expect_no_allocator_in(const std::string& library) const {
  const std::string imports = run({"nm", "--dynamic", "--undefined-only", library}).out;
  EXPECT_TRUE(has(imports, " mmap@"));
  for (const char* allocator : {"alloc@", "memalign@", "dup@", " _Zn"}) {
    EXPECT_FALSE(has(imports, allocator));
  }
}

std::string System::read(const fs::path& file) const { return read_required_file(folder / file); }

void System::write(const fs::path& file, const std::string& text) const {
  write_file(folder / file, text);
}

testing::AssertionResult has(const std::string& text, const std::string& part) {
  if (contains(text, part)) {
    return testing::AssertionSuccess() << "found '" << part << "' in:\n" << text;
  }
  return testing::AssertionFailure() << "no '" << part << "' in:\n" << text;
}

testing::AssertionResult is_refused(const Result& result, const std::string& cause, int status) {
  if (result.status != status || !result.out.empty() || split(result.err, "\n").size() != 2) {
    return testing::AssertionFailure() << "status " << result.status << ", stdout:\n"
                                       << result.out << "stderr:\n"
                                       << result.err;
  }
  return has(result.err, cause);
}

}  // namespace cuguard::test
