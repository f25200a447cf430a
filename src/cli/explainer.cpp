#include "cli/explainer.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/child.hpp"
#include "cli/outputs.hpp"
#include "os/files.hpp"
#include "os/local_socket.hpp"
#include "report/text_report.hpp"
#include "text/strings.hpp"

namespace cuguard::cli {
namespace {

class Explainer {
 public:
  Explainer(const Options& options, const std::string& path) : outputs_(options), ledger_(path) {}

  std::string answer(FindingId first) {
    const ledger::Ledger& ledger = ledger_.catch_up(first);
    pid_ = ledger.header.pid;
    report::Builder builder(store_, {});
    builder.add_recent(ledger, first);
    const std::string_view end("\0", 1);
    std::string fields;
    for (const report::Finding& finding : outputs_.failing(std::move(builder).finish().findings)) {
      const report::Frame top =
          finding.stack->top() != nullptr ? *finding.stack->top() : report::Frame{};
      fields += fmt::format("{}{}{}{}{}{}{}{}", name_of(finding.kind), end, top.file, end, top.line,
                            end, render_finding(finding), end);
    }
    return fields + "end";
  }

  void serve(int listener) {
    constexpr int kIdleMilliseconds = 1000;
    for (pollfd waiting{listener, POLLIN, 0}; poll(&waiting, 1, kIdleMilliseconds) > 0;) {
      const int client = accept(listener, nullptr, nullptr);
      if (client < 0) return;
      if (peer_of(client) == pid_) {
        const auto first = parse_number(read_until_closed(client)).value_or(0);
        write_all(client, answer(static_cast<FindingId>(first)));
      }
      close(client);
    }
  }

 private:
  Outputs outputs_;
  ledger::Follower ledger_;
  report::StackStore store_;
  int pid_ = 0;
};

}  // namespace

void explain(const Options& options, const std::string& ledger, FindingId first,
             const std::string& name) {
  if (!name.empty() && !stay_behind()) return;
  const int listener = name.empty() ? -1 : listen_at(name);
  Explainer explainer(options, ledger);
  print(explainer.answer(first));
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(STDIN_FILENO, stream);
  if (listener >= 0) explainer.serve(listener);
}

}  // namespace cuguard::cli
