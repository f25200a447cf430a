// One request and its answer, between two processes of one user. Nothing is left on a disk.
#pragma once

#include <optional>
#include <string>

namespace cuguard {

// Returns the descriptor of a socket that listens under that name, or -1.
int listen_at(const std::string& name);

// Nothing if no process of this user listens there.
std::optional<std::string> ask_at(const std::string& name, std::string_view request);

// The id of the process at the other end, if it is of this user; otherwise zero.
int peer_of(int socket);

std::string read_until_closed(int descriptor);

}  // namespace cuguard
