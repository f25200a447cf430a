#include "os/local_socket.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>

#include "os/cancellation.hpp"

namespace cuguard {
namespace {

// `join` is bind or connect.
int socket_at(const std::string& name, int (*join)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{AF_UNIX, {}};
  name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  const int made = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (made < 0 || join(made, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
    return made;
  }
  close(made);
  return -1;
}

}  // namespace

int listen_at(const std::string& name) {
  const int made = socket_at(name, bind);
  if (made >= 0) listen(made, SOMAXCONN);
  return made;
}

std::optional<std::string> ask_at(const std::string& name, std::string_view request) {
  const NoCancellation no_cancellation;
  const int made = socket_at(name, connect);
  if (made < 0) return std::nullopt;
  std::optional<std::string> answer;
  if (peer_of(made) != 0 && send(made, request.data(), request.size(), MSG_NOSIGNAL) >= 0) {
    shutdown(made, SHUT_WR);
    answer = read_until_closed(made);
  }
  close(made);
  return answer;
}

int peer_of(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  const bool is_known = getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
  return is_known && peer.uid == geteuid() ? peer.pid : 0;
}

std::string read_until_closed(int descriptor) {
  std::string text;
  std::array<char, 4096> buffer{};
  for (ssize_t got = 0;
       (got = TEMP_FAILURE_RETRY(read(descriptor, buffer.data(), buffer.size()))) > 0;) {
    text.append(buffer.data(), got);
  }
  return text;
}

}  // namespace cuguard
