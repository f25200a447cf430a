#include "checks/twins/flights.hpp"

namespace cuguard::checks {
namespace {

// Launches have the ids from 1, and nodes those from here.
constexpr std::uint32_t kFirstNode = twin::Record::kLaunches / 2;
constexpr std::uint32_t kLaunchIds = kFirstNode - Flights::kRemembered;

std::uint64_t hash_of_launch(const track::Kernel& kernel, const Arguments& arguments,
                             const Geometry& geometry) {
  std::uint64_t hash =
      mix(mix(hash_text(kernel.symbol), geometry.grid.pack()), geometry.block.pack());
  for (std::size_t index = 0; index < kernel.parameters.size(); ++index) {
    hash = mix(hash, hash_text(bytes_of(arguments, index, kernel.parameters[index])));
  }
  return hash;
}

}  // namespace

void Flights::add(Flight& flight) {
  const auto tables = tables_.lock();
  const std::uint64_t number = tables->launches++;
  flight.serial = 2 * number;
  flight.id = number % kLaunchIds + 1;
  if (number < kRemembered) tables->recent.emplace_back();
  tables->recent[number % kRemembered] = flight;
}

bool Flights::add_node(std::uint64_t executable, std::uint64_t node, Flight& flight) {
  const auto tables = tables_.lock();
  if (tables->nodes.size() - tables->retired.size() >= kMostNodes) return false;
  do {
    flight.serial = 2 * tables->nodes_added + 1;
    flight.id = kFirstNode + tables->nodes_added++ % kFirstNode;
  } while (!tables->nodes.try_emplace(flight.id, flight).second);
  tables->graphs[executable].ids.emplace(node, flight.id);
  return true;
}

void Flights::note_capture(const track::Kernel& kernel, const Arguments& arguments,
                           const Geometry& geometry, Capture capture) {
  const std::uint64_t hash = hash_of_launch(kernel, arguments, geometry);
  const auto tables = tables_.lock();
  if (tables->captures.size() == kMostNodes) tables->captures.clear();
  // Two launches that look alike may have had two tensors at one address. The larger is safe.
  Capture& known = tables->captures[hash];
  for (Bound& tensor : capture.tensors) {
    const auto earlier = std::ranges::find(known.tensors, tensor.word, &Bound::word);
    if (earlier != known.tensors.end() && earlier->high > tensor.high) tensor = *earlier;
  }
  known = std::move(capture);
}

std::optional<Capture> Flights::capture_of(const track::Kernel& kernel, const GraphNode& node) {
  const std::uint64_t hash = hash_of_launch(kernel, node.arguments, node.geometry);
  const auto tables = tables_.lock();
  return tables->captures.contains(hash) ? std::optional(tables->captures.at(hash)) : std::nullopt;
}

void Flights::Tables::retire(std::uint32_t id) {
  retired.push_back(id);
  if (retired.size() <= kRemembered) return;
  nodes.erase(retired.front());
  retired.pop_front();
}

std::shared_ptr<Replay> Flights::forget_nodes(std::uint64_t executable,
                                              std::optional<std::uint64_t> node) {
  const auto tables = tables_.lock();
  Graph& graph = tables->graphs[executable];
  const auto [first, last] =
      node ? graph.ids.equal_range(*node) : std::pair(graph.ids.begin(), graph.ids.end());
  for (auto each = first; each != last; ++each) tables->retire(each->second);
  graph.ids.erase(first, last);
  return graph.replay;
}

void Flights::forget_graph(std::uint64_t executable) {
  forget_nodes(executable, std::nullopt);
  tables_->graphs.erase(executable);
}

std::shared_ptr<Replay> Flights::replay_of(std::uint64_t executable) {
  const auto tables = tables_.lock();
  const auto graph = tables->graphs.find(executable);
  return graph != tables->graphs.end() && !graph->second.ids.empty() ? graph->second.replay
                                                                     : nullptr;
}

std::optional<Flight> Flights::find(std::uint32_t id) {
  const auto tables = tables_.lock();
  if (tables->nodes.contains(id)) return tables->nodes.at(id);
  const std::size_t place = (id - 1) % kRemembered;
  if (place < tables->recent.size() && tables->recent[place].id == id) return tables->recent[place];
  return std::nullopt;
}

}  // namespace cuguard::checks
