#include "cli/command_line.hpp"
#include "cli/outputs.hpp"
#include "os/console.hpp"
#include "text/error.hpp"

int main(int argc, char** argv) {
  using namespace cuguard;
  try {
    const cli::Words arguments(argv + 1, argv + argc);
    if (arguments.size() > 1 && arguments[0] == "internal") {
      return cli::serve_library({arguments.begin() + 1, arguments.end()});
    }

    const cli::CommandLine line = cli::parse_command_line(arguments, options_from_environment());
    if (!line.wants_help && !line.wants_version) {
      return line.command->run(line.options, line.operands);
    }
    cli::print(line.wants_help ? cli::help_text(*line.command) : "cuguard " CUGUARD_VERSION "\n");
    return 0;
  } catch (const std::exception& error) {
    say(error.what());
    return kUsageStatus;
  }
}
