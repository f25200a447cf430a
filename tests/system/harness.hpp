// Runs the built launcher and programs, as a user would.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace cuguard::test {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

inline const std::string kSource = CUGUARD_SOURCE_DIR;
inline const std::string kBuild = CUGUARD_BINARY_DIR;
inline const std::string kLauncher = kBuild + "/bin/cuguard";
inline const std::string kLibrary = kBuild + "/lib/libcuguard.so";
inline const std::string kActor = kBuild + "/tests/actor";
inline const std::string kActorSource = "tests/programs/actor.cu";

Words operator+(Words first, const Words& second);

struct Result {
  int status = 0;  // The negative of the signal, if one ended it.
  std::string out;
  std::string err;
};

struct Frame {
  std::string function;
  std::string file;
  int line = 0;
};

struct Finding {
  std::string kind;
  std::string severity;
  std::string message;
  std::string fix;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  std::vector<int> ranks;
  std::map<std::string, std::vector<Frame>> stacks;  // By JSON field.

  [[nodiscard]] bool passes(const std::string& file, int line,
                            const std::string& field = "stack") const;
  // At the line that `marked_line` gives.
  [[nodiscard]] bool passes_mark(const std::string& file, const std::string& mark,
                                 const std::string& field = "stack") const;
};

struct Report : Result {
  std::vector<Finding> findings;

  // Of the errors and warnings, in order.
  [[nodiscard]] Words kinds() const;
  [[nodiscard]] Words kinds_and_growth() const;
  [[nodiscard]] std::vector<Finding> of_kind(const std::string& kind) const;
};

// The value at a JSON pointer such as "/summary/errors": a string's text, or else its JSON.
std::string json_at(const std::string& text, const std::string& pointer);

// The line of a file under the source folder that ends in `=> mark`.
int marked_line(const std::string& file, const std::string& mark);

// A process that runs beside the test, with pipes for its input and output.
class Background {
 public:
  Background(const Words& command, const fs::path& folder);
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;
  ~Background();

  // Sends a line and waits for one.
  std::string ask(const std::string& line);
  std::string read_line();

  // Closes its input, and waits for it and for whatever still has its output open.
  Result finish();

  [[nodiscard]] int pid() const { return pid_; }

 private:
  int pid_ = 0;
  int input_ = -1;
  int output_ = -1;
  int errors_ = -1;
};

// Starts a command with the libraries that tests/programs/little_torch.py needs.
Words with_little_torch(const std::string& version = "known");

// Runs a program of tests/programs/tensor_user.py.
Words tensor_user(const Words& arguments, const std::string& version = "known");

// Runs pytest with the plugin, and with the launcher on the PATH.
Words pytest(const std::string& python);

enum class Device { simulated, emulated, gpu };
bool has_gpu();
bool has_program(const std::string& name);
bool has_browser();
Words flags_for(Device device);

// Each test works in an empty folder of its own, whose "tmp" is TMPDIR.
class System : public testing::Test {
 protected:
  System();
  ~System() override;

  Result run(const Words& command) const { return Background(command, folder).finish(); }
  Result cuguard(const Words& arguments) const { return run(Words{kLauncher} + arguments); }

  // Runs a command that writes report.json, and reads that.
  Report with_report(const Words& command) const;
  Report check(const Words& program, const Words& options = {},
               Device device = Device::simulated) const;
  Report act(const Words& steps, const Words& options = {}) const {
    return check(Words{kActor} + steps, options);
  }
  Report report_on(const std::string& target) const {
    return with_report({kLauncher, "report", target, "--json", "report.json"});
  }
  // The value at a JSON pointer in the last report.json.
  std::string reported(const std::string& pointer) const {
    return json_at(read("report.json"), pointer);
  }

  // It must import nothing that would give it memory of the program's.
  void expect_no_allocator_in(const std::string& library) const;

  [[nodiscard]] std::string read(const fs::path& file) const;
  void write(const fs::path& file, const std::string& text) const;

  fs::path folder;
};

#define SKIP_WITHOUT(device) \
  if ((device) == Device::gpu && !has_gpu()) GTEST_SKIP() << "needs a GPU"

testing::AssertionResult has(const std::string& text, const std::string& part);

// Exit status 2 and one line on stderr, which has `cause`; and nothing on stdout.
testing::AssertionResult is_refused(const Result& result, const std::string& cause, int status = 2);

}  // namespace cuguard::test
